#!/usr/bin/env bats
# --phase and --from follow an id where it still holds, and never apply it to other work.

load live
load subscriber

# watch_ids FILE [OPTION]...: its messages go to FILE.log.
watch_ids() {
	start_watching "$@" 2>"$1.log"
}

@test "an id is followed through a restart, and through a merge that came in between" {
	start_scripted
	tell script set first 1=1 2=2 3=3
	watch_ids events --phase 3
	tell script to 3 compute
	tell script restart
	tell script set first 1=1 2=2 3=2
	tell script to 1 compute
	tell script to 2 compute
	eventually holds events 'map(.to // empty) == [3, 2]'
}

@test "it fails when the program comes back with other ids, and before any of those matches" {
	start_scripted
	watch_ids events --phase 2
	tell script restart
	tell script set second 2=2
	tell script to 2 compute
	ends_with 1 "$WATCHER"
	grep 'ids are void, since scripted.* another set of them, second' events.log
	holds events 'all(.event != "transition")'
}

@test "it fails when one target's ids change, but idle is the same in every set" {
	start_scripted
	watch_ids idle --phase 0
	watch_ids events --from 2
	tell script set second
	tell script to 2 compute
	tell script to 0 idle
	ends_with 1 "$WATCHER"
	holds events 'all(.event != "transition")'
	eventually holds idle 'last.to == 0'
}

@test "it fails when its phase has been forgotten" {
	start_scripted
	tell script set first 1=1 2=2
	watch_ids events --phase 2
	tell script restart
	tell script set first 1=1
	tell script to 1 compute
	ends_with 1 "$WATCHER"
	grep 'phase 2 of scripted.* has been forgotten' events.log
}

@test "--phase-set ties the ids to a set from the start" {
	start_scripted
	phasectl --user wait --phase-set first --phase 1 --timeout 0
	refuses 1 'ids are void' phasectl --user wait --phase-set other --phase 1 --timeout 30s
	refuses 2 'need --phase-set' phasectl --user watch --phase-set= --phase 1
	refuses 2 'is for the ids of' phasectl --user watch --phase-set first
}

@test "another program that comes later is left out, with a message" {
	attach_puppet
	take_turns 1
	watch_ids events --phase 1,2,3
	start sh -c 'while :; do :; done'
	phasectl --user attach "$PID"
	eventually grep "sh\[$PID\] has another set of phase ids" events.log
	kill "$PID"
	tell one add
	eventually holds events 'any(.event == "transition")'
	holds events "map(select(.event == \"transition\")) | all(.pid == $ONE)"
}

#!/usr/bin/env bats
# The daemon remembers each program's phases, so that their ids outlast restarts.
# shellcheck disable=SC2154

load access

RUNS=0
SCOPE=(--user)

# write_rule [LINE]...: for the program ./ruled. Load could split a phase by its rates.
write_rule() {
	cp "$(command -v puppet)" ruled
	configure '[rule ruled]' "executable = $WORK/ruled" 'detector = working-set' "$@"
}

rebuild() {
	rm ruled
	cc -D_GNU_SOURCE -O1 -pthread -o ruled "$BATS_TEST_DIRNAME/puppet.c"
}

start_ruled_daemon() {
	start_daemon --config phased.conf
}

# has FILTER: is true of the target of PID.
has() {
	phasectl "${SCOPE[@]}" status --json "$PID" >status.json && holds status.json ".[0].targets[0] | $1"
}

# start_ruled [WRAPPER]...: a new run of the program, once the rule has taken it. Sets PID.
start_ruled() {
	PUPPET=$WORK/ruled start_puppet "run$((++RUNS))" "$@"
	eventually has '.rule == "ruled"'
}

end_ruled() {
	kill "$PID"
	eventually fails has "any(.pids[]; . == $PID)"
}

# work JOB: it does that until the job is well known, and goes idle. Sets ID and SET.
work() {
	local samples
	tell "run$RUNS" "$1"
	phasectl "${SCOPE[@]}" wait --function "$1" --timeout 60s "$PID"
	has true
	samples=$(jq '.targets[0].samples' status.json)
	eventually has ".samples > $samples + 100 and .phase > 0"
	read -r ID SET < <(jq -r '.targets[0] | "\(.phase) \(.phase_set)"' status.json)
	tell "run$RUNS" sleep
	eventually has '.phase == 0'
}

# learn JOB: the same, and then the daemon stops, which saves all, and starts again.
learn() {
	work "$1"
	end_ruled
	stop_daemon
	start_ruled_daemon
	start_ruled
}

has_saved() {
	compgen -G "state/phases/[0-9]*"
}

@test "work keeps its id through restarts of the service and the daemon, and only new work is first" {
	local add divide set
	write_rule
	start_ruled_daemon
	start_ruled
	work add
	add=$ID set=$SET
	work divide
	divide=$ID
	[[ $add != "$divide" ]]
	start_watching hook --rule ruled --phase "$divide"
	start_watching events --rule ruled

	end_ruled
	start_ruled
	work divide
	[[ $ID == "$divide" && $SET == "$set" ]]

	end_ruled
	stop_daemon
	rm -rf runtime
	start_ruled_daemon
	start_ruled
	work divide
	[[ $ID == "$divide" && $SET == "$set" ]]
	work add
	[[ $ID == "$add" ]]
	tell "run$RUNS" kernel
	eventually holds events "any(.first and .to > $divide and .to > $add)"

	holds events "map(select(.to == $add or .to == $divide)) | length > 2 and all(.first | not)"
	holds hook "map(select(.event == \"transition\")) | any(.pid == $PID) and all(.to == $divide)"
	[[ $(stat -c %a state/phases state/phases/* | xargs) == '700 600' ]]
}

@test "a new build starts afresh, a filter on an id fails, and the old build has its ids back" {
	local id set
	write_rule
	start_ruled_daemon
	start_ruled
	work add
	work divide
	id=$ID set=$SET
	start_watching hook --rule ruled --phase "$id" 2>hook.log
	end_ruled

	rebuild
	start_ruled
	work divide
	[[ $SET != "$set" ]]
	ends_with 1 "$WATCHER"
	grep 'ids are void' hook.log
	end_ruled

	rm ruled
	write_rule
	start_ruled
	work divide
	[[ $ID == "$id" && $SET == "$set" ]]
}

@test "--function does not carry its answer for an id over to another set" {
	local id
	write_rule 'group = yes'
	cp ruled old
	rebuild
	start_ruled_daemon
	start_ruled
	work divide
	id=$ID
	end_ruled

	mv ruled new
	mv old ruled
	start_ruled
	start_watching chosen --rule ruled --function add
	# Its answer is kept once the phase has had half a second of CPU time.
	for _ in 1 2 3 4; do
		work add
	done
	end_ruled

	mv new ruled
	start_ruled
	work divide
	work add
	eventually holds chosen "any(.to == $ID and .phase_set == \"$SET\")"
	holds chosen "all(.to != $id or .phase_set != \"$SET\")"
}

@test "an id that a killed daemon had not saved is never given to other work" {
	local lost set
	write_rule
	start_ruled_daemon
	start_ruled
	learn add
	# Nothing can be saved while the temporary file's name is taken.
	mkdir state/phases/new
	work divide
	lost=$ID set=$SET
	kill_daemon
	rmdir state/phases/new

	start_ruled_daemon
	eventually has true
	tell "run$RUNS" kernel
	eventually has '.details.first and .class == "kernel"'
	has ".phase > $lost and .phase_set == \"$set\" and all(.phase_ids[]; .[0] != $lost)"
}

@test "on a full disk ids go on, status says so, and they are saved once there is room" {
	local add divide set
	unshare --mount true || skip "namespaces are not allowed here"
	mkdir state
	start unshare --mount sh -c 'mount -t tmpfs -o size=1m state state && exec sleep 600'
	eventually grep -qx sleep "/proc/$PID/comm"
	wrapper=(nsenter --mount --wd --target "$PID")
	write_rule '[limits]' 'history-days = 0'
	start_ruled_daemon
	start_ruled
	learn add
	add=$ID set=$SET

	fails "${wrapper[@]}" dd if=/dev/zero of="$STATE_DIRECTORY/filling" bs=4k
	work divide
	eventually has 'any(.notes[]; test("will not outlast the daemon.*No space"))'
	"${wrapper[@]}" rm "$STATE_DIRECTORY/filling"
	learn divide
	divide=$ID
	((divide != add))
	work divide
	[[ $ID == "$divide" && $SET == "$set" ]]
}

@test "a file that is cut short, or is none, gives a new set of ids and a message" {
	local set file
	write_rule
	start_ruled_daemon
	start_ruled
	learn add
	set=$SET
	file=$(has_saved)
	truncate -s -1 "$file"
	learn add
	[[ $SET != "$set" ]]
	grep 'new set of ids: the file is damaged' daemon.log

	set=$SET
	rm "$file"
	mkfifo "$file"
	work add
	[[ $SET != "$set" ]]
	eventually test -f "$file"
}

@test "one user's processes neither teach another's nor start from their phases" {
	local set id
	make_world
	SCOPE=()
	write_rule
	start_service
	start_ruled "${as_alice[@]}"
	work add
	work divide
	set=$SET id=$ID
	end_ruled

	start_ruled "${as_bob[@]}"
	work divide
	[[ $SET != "$set" ]]
	end_ruled

	start_ruled "${as_alice[@]}"
	work divide
	[[ $ID == "$id" && $SET == "$set" ]]
	eventually compgen -G "state/phases/$BOB-*"
	fails as bob test -x state
}

@test "a process that becomes another user's leaves its set" {
	local set
	((EUID == 0)) || skip "changing user takes root"
	start_daemon
	start_puppet run1
	RUNS=1
	phasectl --user attach --detector working-set "$PID"
	work add
	set=$SET
	tell run1 user "$ALICE"
	tell run1 divide
	eventually has ".phase_set != \"$set\""
	eventually compgen -G "state/phases/$ALICE-*"
}

# serve COMMAND...: it becomes the unit's only process.
serve() {
	"$@"
	in_unit "$PID"
	reload
	eventually has ".pids == [$PID]"
}

@test "a service keeps its set while the script that starts it runs, but not in a new build" {
	local first
	cp "$(command -v puppet)" ruled
	configure '[rule ruled]' "unit = u$$" 'detector = working-set'
	start_daemon_for_units --config phased.conf
	for RUNS in 1 2; do
		PUPPET=$WORK/ruled serve start_puppet "run$RUNS"
		work add
		end_ruled
		[[ $SET != "${first-}" ]]
		first=$SET

		serve start sh -c 'while :; do :; done'
		eventually has '.details.processes[0].name == "sh"'
		has ".phase_set == \"$SET\""
		end_ruled
		((RUNS == 2)) || rebuild
	done
}

@test "nothing more is written once the targets are idle" {
	write_rule '[limits]' 'history-days = 0'
	start_ruled_daemon
	start_ruled
	work add
	eventually has_saved
	stays() {
		local before
		before=$(stat -c '%i %z' state/phases state/phases/*)
		sleep 2
		[[ $(stat -c '%i %z' state/phases state/phases/*) == "$before" ]]
	}
	eventually stays
}

@test "nothing is written for a target that has not worked, or with remember=no" {
	local set
	write_rule 'remember = no' '[rule sleeper]' "executable = $WORK/sleeper"
	cp "$(command -v sleep)" sleeper
	start_ruled_daemon
	start ./sleeper 600
	eventually has true
	start_ruled
	learn add
	set=$SET
	work add
	[[ $SET != "$set" && ! -e state/phases ]]
}

@test "status lists a process that a rule could not take, for as long as it lives" {
	write_rule '[limits]' 'targets = 1'
	start_ruled_daemon
	start_ruled
	PUPPET=$WORK/ruled start_puppet second
	refused() { phasectl --user status --json | jq -en "input.refused | $1"; }
	eventually refused "map([.pid, .name, .rule]) == [[$PID, \"ruled\", \"ruled\"]]"
	phasectl --user status | grep "^Not watched: PID $PID (ruled), of rule ruled: .*targets"
	refuses 1 'rule ruled could not take it' phasectl --user status "$PID"
	kill "$PID"
	eventually refused '. == []'
}

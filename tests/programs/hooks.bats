#!/usr/bin/env bats
# `phasectl watch`: its filters, its hooks, and the ends of the PIDs that it is given.
# shellcheck disable=SC2016 # a hook's own shell expands its variables

load live
load subscriber

# hook FILE [OPTION]... --exec COMMAND...: a watcher whose events go to FILE, and its messages and
# its hooks' output to FILE.log.
hook() {
	start_watching "$@" 2>"$1.log"
}

# A command that notes its event, and lasts until the file "open" exists.
gated=(sh -c 'echo "$PHASED_PID $PHASED_SEQUENCE $PHASED_SKIPPED $$" >>runs
	while [ ! -e open ] && [ -e runs ]; do sleep 0.05; done')

lines() {
	[[ $(wc -l <"$1") == "$2" ]]
}

@test "a hook gets its words as written, and the transition in its environment" {
	attach_puppet
	tell one name '$(touch a);"`b`'
	phasectl --user detach "$ONE"
	phasectl --user attach "$ONE"
	PHASED_NEXT=stale KEPT=yes hook events "$ONE" --from 0 --exec \
		jq -cn '{ words: $ARGS.positional, env: env }' --args '*' '$PHASED_PID; x' ''
	tell one add
	eventually holds events.log '.[0] | .words == ["*", "$PHASED_PID; x", ""] and (.env |
		.KEPT == "yes" and .PHASED_NEXT == null and .PHASED_NAME == "$(touch a);\"`b`" and
		.PHASED_PID == "'"$ONE"'" and .PHASED_EVENT == "transition" and .PHASED_FROM == "0" and
		.PHASED_TO == .PHASED_PHASE and .PHASED_FIRST == "true" and .PHASED_SKIPPED == "0" and
		(.PHASED_CPUS | test("^[0-9]+(,[0-9]+)*$")) and (.PHASED_RATE_CPU_LOAD | tonumber > 0) and
		(.PHASED_JSON | fromjson.last_length) == (.PHASED_LAST_LENGTH | tonumber))'
	[[ ! -e a ]]
}

@test "a hook has no signal blocked or ignored, no input and no stray descriptor" {
	attach_puppet
	start env --ignore-signal=CHLD,PIPE,HUP --block-signal=USR1 phasectl --user watch --json \
		"$ONE" --exec grep -E '^Sig(Blk|Ign)' /proc/self/status >events 2>signals
	eventually test -s events
	hook more --exec -- find /proc/self/fd/ \( -name 0 -o -lname '*leak' -o -lname 'socket:*' \
		-o -lname 'anon_inode:*' \) -printf '%l\n' 9>leak <events
	tell one add
	eventually grep -q SigIgn signals
	eventually test -s more.log
	# The C library keeps signals 32 and 33 to itself.
	run -1 grep -vE ':.0000000[01][08]0000000$' signals
	[[ $(sort -u more.log) == /dev/null ]]
	kill -HUP "$PID"
	tell one exit 0
	wait "$PID"
}

@test "each filter passes its own transitions" {
	attach_puppet
	start_watching all
	start_watching idle --class idle
	start_watching first --phase 01
	start_watching woken --from 0
	start_watching long --after 1ms
	start_watching slept --after 1ms --from 0
	start_watching never --after 1h
	start_watching either --any --after 1h --class idle,memory
	start_watching both --after 1h --class idle
	start_watching named --name 'pup*'
	start_watching cooled --cooldown 1h
	start sleep 600
	phasectl --user attach "$PID"
	start_watching other --name sleep
	take_turns 2
	phasectl --user detach "$ONE" "$PID"

	passes() {
		eventually holds "$1" 'last.event == "end"'
		same <(jq -s 'map(select(.event == "transition"))' "$1") \
			<(jq -s "map(select(.event == \"transition\" and ($2)))" all)
	}
	passes all true
	holds all 'map(select(.event == "transition")) | length >= 4'
	passes idle '.to == 0'
	passes first '.to == 1'
	passes woken '.from == 0'
	passes long '.from != 0'
	passes slept '.from == 0'
	passes never false
	passes either '.to == 0'
	passes both false
	passes named true
	passes cooled '.sequence == 1'
	passes other false
	holds other "all(.pid == $PID)"
}

@test "a class that comes late is a match, once, and an id is followed through a merge" {
	start_scripted
	local note=(--exec sh -c 'echo "$PHASED_EVENT $PHASED_PHASE $PHASED_CLASS"')
	hook classed --class memory,compute "${note[@]}"
	start_watching numbered --phase 2
	tell script to 2 unknown
	tell script class memory
	eventually grep 'class 2 memory' classed.log
	tell script class compute
	tell script to 3 kernel
	tell script merge 2 1
	tell script to 1 memory
	eventually grep 'transition 1 memory' classed.log
	lines classed.log 2
	eventually holds numbered 'map(.to // empty) == [2, 1]'
}

@test "a detail that only a later daemon has reaches the JSON and the hook" {
	start_scripted
	hook events --exec sh -c 'echo "$PHASED_LATER_KEY $PHASED_RATE_IPC" >>seen'
	tell script to 2 memory
	eventually holds events 'last | .to == 2 and .later_key == 7 and .rates.ipc == 0.31'
	eventually grep -x '7 0.31' seen
}

@test "a slow hook delays no event, and only the latest waits for it" {
	attach_puppet
	hook events "$ONE" --exec "${gated[@]}"
	take_turns 3
	local last
	last=$(phasectl --user status --json | jq '.targets[0].sequence')
	eventually holds events "last.sequence == $last"
	eventually lines runs 1
	touch open
	eventually lines runs 2
	[[ $(tail -n 1 runs) == "$ONE $last $(($(grep -c transition events) - 2)) "* ]]
	eventually fails pgrep -P "$WATCHER"
	[[ $(grep -c 'skips to the latest' events.log) == 1 ]]
}

@test "sixteen hooks run at once, and a target that has ended loses its turn" {
	start_daemon
	local pids=() i
	for i in {1..18}; do
		start_puppet "$i"
		pids+=("$PID")
	done
	phasectl --user attach "${pids[@]}" >/dev/null
	hook events --from 0 --cooldown 1h --exec "${gated[@]}"
	for i in {1..18}; do
		tell "$i" add
		eventually holds events "any(.pid == ${pids[i - 1]} and .from == 0)"
		tell "$i" sleep
	done
	tell 17 exit 0
	eventually holds events 'any(.reason == "exited")'
	eventually lines runs 16
	[[ $(pgrep -cP "$WATCHER") == 16 ]]
	touch open
	eventually grep "^${pids[17]} " runs
	eventually fails pgrep -P "$WATCHER"
	lines runs 17
}

@test "watch lets a hook finish when its targets end, and takes it along when it is ended" {
	attach_puppet
	hook events "$ONE" --cooldown 1h --exec "${gated[@]}"
	local patient=$WATCHER
	hook more "$ONE" --cooldown 1h --exec sh -c 'sleep 600 & echo $! >inner; wait'
	tell one add
	eventually test -s inner -a -s runs
	tell one exit 0
	eventually holds events 'last.event == "end"'
	eventually holds more 'last.event == "end"'
	kill "$WATCHER"
	ends_with 143 "$WATCHER"
	eventually is_over "$(<inner)"
	kill -0 "$patient"
	touch open
	ends_with 0 "$patient"
}

@test "a hook that fails, dies, hangs or has gone is reported" {
	attach_puppet
	install /dev/null gone
	hook a "$ONE" --exec sh -c 'exit 7'
	local failing=$WATCHER
	hook b "$ONE" --exec sh -c 'kill -USR1 $$'
	hook c "$ONE" --timeout 50ms --exec sleep 600
	hook d "$ONE" --exec ./gone
	rm gone
	tell one add
	eventually grep "sh, for PID $ONE, exited with status 7" a.log
	eventually grep 'died of SIGUSR1' b.log
	eventually grep 'was killed at its --timeout' c.log
	eventually grep 'cannot run ./gone .*: No such file' d.log
	tell one exit 0
	ends_with 1 "$failing"
	ends_with 1 "$WATCHER"
}

@test "bad filters and commands are refused before the bus is asked" {
	refuses 2 "'busy' is not a class" phasectl watch --class idle,busy
	refuses 2 "'' is not a phase id" phasectl watch --phase 1,
	refuses 2 "'-1' is not a phase id" phasectl wait --from -1
	refuses 2 "'4294967296' is not a phase id" phasectl wait --phase 4294967296
	refuses 2 "--after cannot be '5'" phasectl watch --after 5
	refuses 2 "--after cannot be '1m'; .* min or h, from 0s to 24h" phasectl watch --after 1m
	refuses 2 "--cooldown cannot be 'nans'" phasectl watch --cooldown nans
	refuses 2 "--timeout cannot be '-1s'" phasectl wait --timeout -1s
	refuses 2 'limits each run of --exec' phasectl watch --timeout 1s
	refuses 2 'needs a value' phasectl watch --exec
	refuses 2 'needs a command' phasectl watch --exec --
	refuses 2 'wait does not take --exec' phasectl wait --exec true
	refuses 1 "cannot run 'no-such-hook'" phasectl watch --exec no-such-hook --help
	refuses 1 'give each word apart' phasectl watch --exec 'echo hello'
	refuses 1 "cannot run '/'" phasectl watch --exec /
}

@test "watch ends when its process exits while there is no daemon" {
	attach_puppet
	start_watching events "$ONE" "$ONE"
	kill_daemon
	eventually holds events 'last.state == "stopped"'
	tell one exit 0
	ends_with 0 "$WATCHER"
	holds events 'last.reason == "exited"'
}

@test "watch ends when a reconfigured target does not come back" {
	echo '[defaults]' >phased.conf
	start_daemon --config phased.conf
	start bash -c 'sleep 600 & echo $! >child; wait'
	eventually test -s child
	started+=("$(<child)")
	phasectl --user attach --children "$PID"
	eventually target_has "$(<child)" true
	start_watching events "$(<child)"
	# Only its parent could lead the daemon to it again.
	kill -KILL "$PID"
	eventually fails target_has "$PID" true
	printf '[defaults]\ndetector = working-set\n' >phased.conf
	kill -HUP "$DAEMON"
	ends_with 0 "$WATCHER"
	holds events 'map(.reason) == [null, "reconfigured", "detached"]'
}

@test "watch keeps a rule's process through a restart of the daemon, and ends with the bus" {
	cp "$(command -v puppet)" ruled
	printf '[rule ruled]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	start_daemon --config phased.conf
	PUPPET=./ruled start_puppet one
	eventually target_has "$PID" '.rule == "ruled"'
	hook events "$PID" --exec true
	stop_daemon
	start_daemon --config phased.conf
	tell one add
	eventually holds events 'any(.event == "transition")'
	kill -KILL "$BUS"
	ends_with 1 "$WATCHER"
	grep 'the bus has gone' events.log
}

@test "the example has a real JVM collect its garbage when it goes idle, and spares all else" {
	attach_puppet
	start java -Xlog:gc:file=gc.log -Xmx64m "$BATS_TEST_DIRNAME/Litter.java" "$WORK/enough" >java.log
	local jvm=$PID
	eventually grep littering java.log
	phasectl --user attach "$jvm"
	eventually target_has "$jvm" '.phase != 0'
	start "$SOURCE/examples/collect-garbage" --user --json "$jvm" "$ONE" >events 2>example.log
	eventually test -s events
	touch enough
	eventually grep "collected java\[$jvm\] in phase 0" example.log
	grep 'Pause Full (Diagnostic Command)' gc.log

	take_turns 1
	eventually grep 'puppet is no JVM' example.log
	tell one sleep
}

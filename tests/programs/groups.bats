#!/usr/bin/env bats
# Groups: one target for a process and its descendants, for a unit, or for all that a rule matches.
# shellcheck disable=SC2016,SC2034,SC2154

load access

# start_family [WRAPPER]...: a shell that starts a process for each `beget`, and exits at `tell
# family exit`. Sets FIRST.
start_family() {
	mkfifo -m 666 family.orders family.done
	start "$@" "${SHELL_PROGRAM:-sh}" -c 'while read -r order && [ "$order" != exit ]; do
		$order & echo $!; done <>family.orders 1<>family.done; echo 1<>family.done'
	FIRST=$PID
}

# beget [COMMAND]...: sets CHILD.
beget() {
	tell family "${@:-sleep 600}"
	CHILD=$REPLY
	started+=("$CHILD")
}

end_first() {
	tell family exit
	wait "$FIRST"
}

# The rules here must choose no process but the test's own.
start_worker() {
	[[ -e w$$ ]] || cp "$(command -v sleep)" "w$$"
	start "./w$$" 600
	eventually grep -qx "w$$" "/proc/$PID/comm"
}

end_process() {
	kill "$1"
	wait "$1" || true
}

# targets_are FILTER: jq's FILTER is true of the array of all targets.
targets_are() {
	phasectl --user status --json >status.json && holds status.json ".[0].targets | $1"
}

start_rule() {
	configure '[rule a/service]' "executable = $WORK/w$$" 'group = yes' "$@"
	start_daemon --config phased.conf
}

@test "a group is found by any member and by its first PID, and ends with its last process" {
	start_daemon
	start_family
	beget
	local old=$CHILD
	phasectl --user attach --set group=yes "$FIRST"
	target_has "$old" ".pid == $FIRST and .pids == [$FIRST, $old]"
	beget
	end_first
	eventually target_has "$FIRST" ".pids == [$old, $CHILD]"
	phasectl --user status | grep -E "^ *$FIRST +sh .* 2 "
	phasectl --user attach "$CHILD"
	refuses 1 'attached already, with group=yes' phasectl --user attach --set group=no "$CHILD"

	start_watching events "$FIRST" "$old"
	kill "$old" "$CHILD"
	ends_with 0 "$WATCHER"
	holds events 'map(.reason // empty) == ["exited"]'
}

@test "a descendant that is a target already stays apart" {
	start_daemon
	start_family
	beget
	phasectl --user attach "$CHILD"
	phasectl --user attach --set group=yes "$FIRST"
	targets_are "map(.pids) | sort == ([[$FIRST], [$CHILD]] | sort)"
}

@test "a group outlasts its first process and the daemon, and so do a pause and a detach" {
	start_daemon
	start_family
	phasectl --user attach --set group=yes "$FIRST"
	start_watching events "$FIRST"
	beget
	eventually grep -rq "\"pid\":$CHILD," "$RUNTIME_DIRECTORY"
	end_first
	kill_daemon
	start_daemon
	targets_are "map([.pid, .pids]) == [[$FIRST, [$CHILD]]]"

	phasectl --user pause "$FIRST"
	stop_daemon
	start_daemon
	target_has "$CHILD" .paused
	eventually holds events 'map(select(.event == "target")) | last.paused'

	phasectl --user detach "$FIRST"
	ends_with 0 "$WATCHER"
	[[ $(ls "$RUNTIME_DIRECTORY") == "" ]]
}

@test "a group that was attached by hand starts afresh under other defaults, with its PID" {
	configure
	start_daemon --config phased.conf
	start_family
	beget
	phasectl --user attach --set group=yes "$FIRST"
	end_first
	configure '[defaults]' 'detector = chunks'
	reload
	targets_are "map([.pid, .pids, .settings.detector]) == [[$FIRST, [$CHILD], \"chunks\"]]"
}

@test "a rule's group keeps its path through a restart of the service and through a reload" {
	start_worker
	FIRST=$PID
	start_rule
	eventually target_has "$FIRST" true
	start_watching events "$FIRST"
	end_process "$FIRST"
	eventually target_has "$FIRST" '.pids == [] and .activity == "no process is running"'
	reload
	start_worker
	local other=$PID
	start_worker
	eventually targets_are "map([.path, .pid, (.pids | sort)]) ==
		[[\"/io/phased1/target/1\", $FIRST, ([$other, $PID] | sort)]]"

	configure '[rule renamed]' "command = w$$" 'group = yes' 'rate = 500'
	reload
	target_has "$PID" '.rule == "renamed" and .path == "/io/phased1/target/1"'
	holds events 'all(has("reason") | not)'

	configure '[rule renamed]' "command = w$$"
	reload
	eventually targets_are 'length == 2 and all(.pids == [.pid])'
}

@test "a pause or a detach of a rule's group holds for later processes, through a restart" {
	start_worker
	start_rule
	eventually phasectl --user pause "$PID"
	stop_daemon
	end_process "$PID"
	start_worker
	start_daemon --config phased.conf
	eventually target_has "$PID" .paused

	phasectl --user detach "$PID"
	stop_daemon
	start_worker
	local later=$PID
	cp "w$$" "x$$"
	start "./x$$" 600
	start_rule '[rule other]' "executable = $WORK/x$$"
	eventually targets_are 'map(.rule) == ["other"]'
	reload
	eventually target_has "$later" '(.pids | length) == 2 and (.paused | not)'
}

@test "a descendant that an earlier rule matches goes to that rule" {
	cp "$(command -v sleep)" "w$$"
	cp "$(command -v sh)" "s$$"
	configure '[rule earlier]' "executable = $WORK/w$$" \
		'[rule later]' "executable = $WORK/s$$" 'group = yes'
	start_daemon --config phased.conf
	SHELL_PROGRAM=./s$$ start_family
	eventually target_has "$FIRST" true
	kill -STOP "$DAEMON"
	beget "./w$$" 600
	eventually grep -qx "w$$" "/proc/$CHILD/comm"
	kill -CONT "$DAEMON"
	eventually target_has "$CHILD" '.rule == "earlier"'
	target_has "$FIRST" ".pids == [$FIRST]"
}

@test "attach --unit makes one group, which takes in the unit's later processes" {
	start_daemon_for_units
	start_worker
	FIRST=$PID
	start_worker
	in_unit "$FIRST"
	in_unit "$PID"
	for _ in 1 2; do
		nsenter --target "$DAEMON" --mount phasectl --user attach --json --unit "u$$" >said
		holds said 'length == 1'
	done
	targets_are "map(.pids | sort) == [[$FIRST, $PID] | sort]"

	start_puppet later
	in_unit "$PID"
	tell later nap
	eventually targets_are 'map(.pids | length) == [3]'
	nsenter --target "$DAEMON" --mount phasectl --user detach --json --unit "u$$" >said
	holds said 'length == 1'
	nsenter --target "$DAEMON" --mount phasectl --user attach --set group=no --unit "u$$"
	targets_are 'length == 3'
}

@test "a rule on a unit makes a group, unless the defaults say otherwise" {
	configure '[rule ours]' "unit = u$$"
	start_daemon_for_units --config phased.conf
	for _ in 1 2; do
		start_worker
		in_unit "$PID"
	done
	reload
	eventually targets_are 'map(.pids | length) == [2]'
	configure '[defaults]' 'group = no' '[rule ours]' "unit = u$$"
	reload
	eventually targets_are 'map(.pids | length) == [1, 1]'
}

@test "owning one of a group's processes gives no right to control it or to read its addresses" {
	make_world
	start_service
	start_family
	beget "${as_alice[@]}" sleep 600
	eventually grep -qx sleep "/proc/$CHILD/comm"
	phasectl attach --set group=yes "$FIRST"
	end_first
	eventually state_of "$CHILD" ".pids == [$CHILD]"

	local verb pid method
	for verb in pause detach; do
		for pid in "$FIRST" "$CHILD"; do
			refuses 1 'is a group' as alice phasectl "$verb" "$pid"
		done
	done
	for method in ListCode ListMappedCode; do
		refuses 1 'is a group' call alice /io/phased1/target/1 "io.phased1.Target.$method"
	done
}

@test "a member's group takes in only that member's processes, and is that member's to control" {
	make_world
	copy_puppet bobs "$BOB" 4750
	start_service
	start_family "${as_alice[@]}"
	mkfifo -m 666 bobs.orders bobs.done
	beget bobs bobs.orders bobs.done
	tell bobs sleep
	beget
	as alice phasectl attach --set group=yes "$FIRST"
	state_of "$FIRST" ".pids == [$FIRST, $CHILD]"
	call alice /io/phased1/target/1 io.phased1.Target.ListCode
	refuses 1 'is a group' as bob phasectl detach "$CHILD"
	as alice phasectl detach "$CHILD"
}

@test "each process of a rule's group counts against the limits of its own user" {
	make_world
	cp bin/puppet "bin/p$$"
	configure '[limits]' 'rule-targets = 2' 'rule-threads = 4' \
		'[rule all]' "executable = $WORK/bin/p$$" 'group = yes'
	PUPPET=p$$ start_puppet root
	tell root sleepers 8
	FIRST=$PID
	local name
	for name in a1 a2 a3; do
		PUPPET=p$$ start_puppet "$name" "${as_alice[@]}"
	done
	PUPPET=p$$ start_puppet bobs "${as_bob[@]}"
	start_service
	eventually state_of "$PID" '(.pids | length) == 4 and any(.notes[]; contains("rule-targets"))'
	tell bobs sleepers 8
	eventually state_of "$FIRST" '.threads == 9 + 2 + 4 and any(.notes[]; contains("rule-threads"))'
}

reuse_first_pid() {
	start_daemon
	start sh -c 'sleep 600 & echo $! >child; wait'
	FIRST=$PID
	eventually test -s child
	CHILD=$(<child)
	phasectl --user attach --set group=yes "$FIRST"
	end_process "$FIRST"
	echo $((FIRST - 1)) >/proc/sys/kernel/ns_last_pid
	start sleep 600
	((PID == FIRST))
	target_has "$FIRST" ".pids == [$CHILD]"

	phasectl --user attach "$FIRST"
	stop_daemon
	start_daemon
	target_has "$FIRST" ".pids == [$FIRST]"
	phasectl --user detach "$FIRST"
	target_has "$FIRST" ".pids == [$CHILD]"
}

@test "a process that gets a group's first PID is no member, and can be a target of its own" {
	make_world
	rmdir "$RUNTIME_DIRECTORY"
	in_pid_namespace reuse_first_pid
}

@test "a group that is polled still takes in a new process" {
	start_daemon
	start_puppet server
	tell server nap
	phasectl --user attach --set group=yes --set budget=0.1 --set cpu-wide=no "$PID"
	eventually target_has "$PID" 'any(.notes[]; test("now and then"))'
	tell server fork
	eventually target_has "$PID" '.pids | length == 2'
}

# attaches_cpu_wide PID: by the time that Attach answers. Its measurement may meet a stall.
attaches_cpu_wide() {
	phasectl --user detach "$1" || true
	phasectl --user attach --set group=yes --set budget=0.1 "$1" &&
		target_has "$1" 'any(.notes[]; test("sampling CPU-wide"))'
}

@test "a server's busy workers decide how it is sampled from the start" {
	((EUID == 0)) || skip 'sampling CPU-wide takes root'
	start_daemon
	start_puppet server
	tell server nap
	for _ in 1 2 3 4; do tell server fork; done
	tell server sleep
	eventually attaches_cpu_wide "$PID"
}

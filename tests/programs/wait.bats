#!/usr/bin/env bats
# `phasectl wait`

load live
load subscriber

# start_waiting FILE [OPTION]...: sets WAITER, once that has listed the targets.
start_waiting() {
	local PID
	start phasectl --user wait --json "${@:2}" >"$1" 2>"$1.log"
	WAITER=$PID
	eventually grep -qE 'ep_poll|epoll' "/proc/$WAITER/wchan"
}

@test "a state that holds already ends it at once" {
	attach_puppet
	phasectl --user wait --class idle --timeout 30s "$ONE" | grep "puppet\[$ONE\] *idle  *since then"
	phasectl --user wait --phase 0 --timeout 0
	tell one add
	eventually target_has "$ONE" '.phase != 0'
	phasectl --user wait --json --class unknown,compute,memory,kernel --timeout 0 "$ONE" >event
	holds event 'length == 1 and .[0].phase > 0'
}

@test "it waits for a state, and for a transition that is yet to come" {
	attach_puppet
	take_turns 1
	refuses 124 'did not hold within 0' phasectl --user wait --after 0 --timeout 0 "$ONE"
	start_waiting next
	local next=$WAITER
	start_waiting ended --after 1ms "$ONE"
	local ended=$WAITER
	tell one add
	ends_with 0 "$next"
	holds next '.[0].from == 0 and .[0].sequence > 1'
	start_waiting idle --class idle "$ONE"
	tell one sleep
	ends_with 0 "$WAITER"
	ends_with 0 "$ended"
	holds idle '.[0].event == "transition" and .[0].to == 0'
	holds ended '.[0].from > 0'
}

@test "a class that comes after its phase has begun ends it" {
	start_scripted
	start_waiting event --class memory
	tell script class memory
	ends_with 0 "$WAITER"
	holds event '.[0].event == "class"'
}

@test "it takes more PIDs than its soft limit on descriptors" {
	start_daemon
	attach_crowd 40
	prlimit --nofile=20: phasectl --user wait --class idle --timeout 30s "${CROWD[@]}"
}

@test "a busy process that has no phase yet is not idle, nor is a paused one" {
	start_daemon
	start_puppet one
	tell one add
	phasectl --user attach --set min-phase=1h "$PID"
	refuses 124 'within 300ms' phasectl --user wait --class idle --timeout 300ms "$PID"
	start_waiting event --class idle "$PID"
	tell one sleep
	ends_with 0 "$WAITER"
	phasectl --user pause "$PID"
	refuses 124 within phasectl --user wait --class idle --timeout 0 "$PID"
}

@test "a target that ends first, and one that is none, have statuses of their own" {
	attach_puppet
	refuses 1 'is not attached' phasectl --user wait "$BUS"
	start_waiting event --class memory "$ONE"
	tell one exit 0
	ends_with 3 "$WAITER"
	grep 'ended before the condition held' event.log
	[[ ! -s event ]]
}

@test "it carries on through a restart of the daemon" {
	attach_puppet
	start_waiting woken --from 0 "$ONE"
	stop_daemon
	start_daemon
	take_turns 2
	ends_with 0 "$WAITER"
}

@test "the timeout holds when the daemon does not answer" {
	attach_puppet
	kill -STOP "$DAEMON"
	refuses 124 'did not answer' phasectl --user wait --timeout 10ms "$ONE"
}

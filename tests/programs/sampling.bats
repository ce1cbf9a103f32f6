#!/usr/bin/env bats
# What the daemon samples of a real process, whatever that process does.

load live

attach_puppet() {
	start_daemon
	start_puppet one
	ONE=$PID
	phasectl --user attach "$@" "$ONE"
}

# Those that targets take. The filter's stay open once it has been loaded.
descriptors() {
	find "/proc/$DAEMON/fd" -lname '*perf_event*' -o -lname '*pidfd*' -o -lname '/proc/*' | wc -l
}

has_descriptors() {
	(($(descriptors) == $1))
}

# becomes JOB: the puppet starts the job, and a phase other than the last one is named. Sets PHASE.
becomes() {
	local last=${PHASE-0}
	tell one "$1"
	eventually target_has "$ONE" ".phase != $last and .phase != 0"
	gathers 300
	PHASE=$(phasectl --user status --json "$ONE" | jq '.targets[0].phase')
}

gathers() {
	local samples
	samples=$(phasectl --user status --json "$ONE" | jq '.targets[0].samples')
	eventually target_has "$ONE" ".samples > $samples + $1"
}

@test "a job that returns gets its id back, and sleep is phase 0" {
	attach_puppet
	becomes add
	local first=$PHASE
	becomes divide
	becomes add
	((PHASE == first))
	tell one sleep
	eventually target_has "$ONE" '.phase == 0 and .class == "idle" and .activity == "asleep"'
	PHASE=0
	becomes add
	((PHASE == first))
}

@test "a step in page faults is a transition, though the code is the same" {
	attach_puppet --set kernel=no
	start_watching events
	becomes add
	gathers 500
	becomes faults
	holds events 'map(select(.event == "transition")) | last | .detectors | index("wavelet")'
}

@test "time in system calls has class kernel" {
	attach_puppet
	target_has "$ONE" .kernel || skip "this user may not sample the kernel"
	tell one kernel
	eventually target_has "$ONE" '.class == "kernel"'
}

@test "workers are sampled while the main thread sleeps, old and new alike" {
	start_daemon
	start_puppet one
	ONE=$PID
	tell one rest
	tell one crew 2
	phasectl --user attach "$ONE"
	becomes add
	tell one dismiss
	eventually target_has "$ONE" '.threads == 1 and .phase == 0'
	tell one crew 3
	eventually target_has "$ONE" '.threads == 4 and .phase != 0'
}

@test "threads that come and go leave no descriptors behind" {
	attach_puppet --set cpu-wide=no
	local before
	before=$(descriptors)
	tell one churn 3000
	eventually target_has "$ONE" '.threads == 1'
	eventually has_descriptors "$before"
}

# Such a target may turn to CPU-wide sampling, whose events are counted by CPU and not by thread.
@test "threads that come and go leave no descriptors after a detach, however they were sampled" {
	start_daemon
	local before
	before=$(descriptors)
	start_puppet one
	phasectl --user attach "$PID"
	tell one churn 3000
	phasectl --user detach "$PID"
	eventually has_descriptors "$before"
}

@test "threads are found although the records of their birth were lost" {
	attach_puppet
	kill -STOP "$DAEMON"
	tell one crew 500
	kill -CONT "$DAEMON"
	eventually target_has "$ONE" '.threads == 501'
	tell one dismiss
	eventually target_has "$ONE" '.threads == 1'
}

@test "lost samples are counted, and are no transition" {
	# The host's interrupts can run as the puppet's kernel time, which would be a real change.
	attach_puppet --set rate=1000 --set kernel=no
	becomes add
	local sequence
	sequence=$(phasectl --user status --json "$ONE" | jq '.targets[0].sequence')
	kill -STOP "$DAEMON"
	local until=$(($(cut -d' ' -f1 "/proc/$ONE/schedstat") + 600000000))
	eventually awk "{ exit \$1 < $until }" "/proc/$ONE/schedstat"
	kill -CONT "$DAEMON"
	gathers 200
	target_has "$ONE" ".lost > 100 and .sequence == $sequence"
}

@test "sampling goes on through exec, from any thread" {
	cp "$(command -v puppet)" second
	cp second third
	attach_puppet
	tell one crew 2
	tell one exec "$WORK/second"
	eventually target_has "$ONE" '.name == "second" and .threads == 1'
	tell one crew 2
	tell one thread-exec "$WORK/third"
	eventually target_has "$ONE" '.name == "third" and .threads == 1'
	becomes add
	target_has "$ONE" '.details.rates.cpu_load | numbers < 1.5'
}

@test "a process lives on when its main thread exits" {
	attach_puppet
	tell one leave
	becomes add
	phasectl --user detach "$ONE"
	phasectl --user attach "$ONE"
	gathers 50
}

@test "root follows a process through a setuid exec" {
	((EUID == 0)) || skip "needs root"
	install -m 4755 -o 65534 "$(command -v puppet)" setuid
	attach_puppet
	tell one exec "$WORK/setuid"
	eventually target_has "$ONE" '.name == "setuid"'
	becomes add
}

@test "the setting threads narrows a target, also as threads are renamed" {
	attach_puppet --set 'threads=gc*'
	tell one add
	eventually target_has "$ONE" '.threads == 0 and (.activity | test("no thread matches"))'
	target_has "$ONE" '.samples == 0'
	tell one crew 1 gc-worker
	eventually target_has "$ONE" '.threads == 1 and .phase != 0'
	tell one dismiss
	eventually target_has "$ONE" '.phase == 0'
}

@test "children are followed only on request, and detached with their parent" {
	attach_puppet
	tell one fork
	local old=$REPLY
	refuses 1 'not attached' phasectl --user status "$old"

	phasectl --user detach "$ONE"
	phasectl --user attach --children "$ONE"
	tell one add
	tell one fork
	local new=$REPLY
	eventually target_has "$old" '.phase == 0'
	eventually target_has "$new" '.phase != 0'
	phasectl --user detach "$ONE"
	[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' ]]
}

@test "busy threads share max-rate" {
	attach_puppet --set max-rate=200
	tell one add
	eventually target_has "$ONE" '(.rate | numbers) <= 200 and (.notes | any(test("max-rate")))'
}

@test "the rate falls in a long phase, and is back when the next is named" {
	attach_puppet
	becomes add
	eventually target_has "$ONE" '.rate | numbers < 700'
	start_watching events
	tell one divide
	eventually holds events 'last.event == "transition" and last.to != 0'
	tell one sleep
	eventually target_has "$ONE" '.phase == 0 and .rate > 900'
}

@test "frequent context switches bring polling, which misses no thread or exec and ends with them" {
	cp "$(command -v puppet)" second
	attach_puppet --set budget=0.1 --set cpu-wide=no
	tell one sleepers 3
	tell one nap
	eventually target_has "$ONE" '.phase != 0 and (.notes | any(test("now and then")))'
	eventually target_has "$ONE" '.coverage < 0.9'
	eventually fails grep perf_event "/proc/$DAEMON/maps"
	tell one exec "$WORK/second"
	tell one crew 2
	eventually target_has "$ONE" '.name == "second" and .threads == 3 and .phase == 0'
	target_has "$ONE" '.notes | any(test("now and then")) | not'
}

@test "Attach answers when all of a crowd's threads are open, or undoes them all" {
	# shellcheck disable=SC2034 # start_daemon reads it
	wrapper=(prlimit --nofile=1500)
	start_daemon
	local before
	before=$(descriptors)
	start_puppet one
	tell one crew 150
	phasectl --user attach --json "$PID" >attached
	holds attached 'first.threads == 151'

	phasectl --user detach "$PID"
	tell one crew 1500
	refuses 1 'have run out|has run out' phasectl --user attach "$PID"
	eventually has_descriptors "$before"
}

@test "a pause closes every event, keeps the phases and counts for none" {
	start_daemon
	local before
	before=$(descriptors)
	start_puppet one
	ONE=$PID
	phasectl --user attach "$ONE"
	becomes add
	phasectl --user pause "$ONE"
	run -1 grep -q perf_event "/proc/$DAEMON/maps"
	target_has "$ONE" '.paused and .activity == "paused"'
	totals() { phasectl --user phases --json "$ONE" | jq 'del(.phases[].last_seen)'; }
	same <(totals) <(totals)

	phasectl --user resume "$ONE"
	gathers 100
	target_has "$ONE" ".phase == $PHASE"
	phasectl --user detach "$ONE"
	eventually has_descriptors "$before"
}

@test "running out of descriptors names the cause, and keeps the other targets" {
	# shellcheck disable=SC2034 # start_daemon reads it
	wrapper=(prlimit --nofile=100)
	attach_puppet
	start_puppet many
	tell many crew 100
	local before
	before=$(descriptors)
	refuses 1 'descriptors have run out; raise RLIMIT_NOFILE' phasectl --user attach "$PID"
	eventually has_descriptors "$before"
	becomes add

	tell one sleep
	tell one crew 100
	eventually target_has "$ONE" '.notes | any(test("threads are left out.*descriptors"))'
}

@test "running out of locked memory names the cause, and keeps the other targets" {
	local allowed_kb=$(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN)))
	((allowed_kb < 12000)) || skip "too many threads would be needed here"
	wrapper=(prlimit --memlock=0)
	((EUID != 0)) || wrapper+=(setpriv --bounding-set -ipc_lock)
	attach_puppet
	start_puppet many
	tell many crew $((allowed_kb / 8 + 1))
	refuses 1 'locked memory has run out' phasectl --user attach "$PID"
	run -0 grep -c perf_event "/proc/$DAEMON/maps"
	((output == 1))
	becomes add
}

@test "killing the daemon leaves a target working" {
	attach_puppet
	becomes add
	kill_daemon
	tell one divide
	tell one exit 7
	ends_with 7 "$ONE"
}

@test "pausing or detaching a followed child reaches its own children, and not its parent" {
	start_daemon
	mkfifo never
	# shellcheck disable=SC2016 # for that shell
	start bash -c '(cat never & echo $BASHPID $! >family; wait) & wait; exec cat never'
	local child grandchild
	eventually test -s family
	read -r child grandchild <family
	started+=("$child" "$grandchild")
	phasectl --user attach --children "$PID"
	eventually target_has "$grandchild" true

	phasectl --user pause "$child"
	target_has "$grandchild" .paused
	phasectl --user detach "$child"
	refuses 1 'not attached' phasectl --user status "$grandchild"
	target_has "$PID" '.paused | not'

	# A target that is resumed looks for its children again.
	phasectl --user pause "$PID"
	phasectl --user resume "$PID"
	target_has "$PID" '.paused | not'
	refuses 1 'not attached' phasectl --user status "$child"
}

@test "a crowd's threads are all closed after a detach, and when the daemon stops" {
	start_daemon
	local before
	before=$(descriptors)
	start_puppet one
	tell one sleepers 2000
	phasectl --user attach "$PID" || skip "this user's limits do not allow so many threads"
	phasectl --user detach "$PID"
	eventually has_descriptors "$before"
	phasectl --user attach "$PID"
	phasectl --user detach "$PID"
	stop_daemon
}

@test "a process that is stopped in its work is blocked, and status says why" {
	attach_puppet
	becomes add
	kill -STOP "$ONE"
	eventually target_has "$ONE" '.class == "blocked" and .activity == "stopped"'
	kill -CONT "$ONE"
	eventually target_has "$ONE" ".phase == $PHASE"
}

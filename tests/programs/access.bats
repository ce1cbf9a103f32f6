#!/usr/bin/env bats
# The access rules of phased(8), with real users on a system bus under our policy.
# shellcheck disable=SC2034,SC2154

load access

DENIED=org.freedesktop.DBus.Error.AccessDenied
EXCEEDED=io.phased1.Error.LimitExceeded
FOREIGN="^phasectl: PID [0-9]+ is another user's, or setuid; that takes root$"

# cannot_control USER PID PATTERN
cannot_control() {
	local verb
	for verb in attach detach pause resume; do
		refuses 1 "$3" as "$1" phasectl "$verb" "$2"
	done
}

# can_control USER PID
can_control() {
	local verb
	for verb in attach pause resume detach; do
		as "$1" phasectl "$verb" "$2"
	done
	unattached "$2"
}

# keeps_announcing NAME PID: the puppet's target still finds its next phase.
keeps_announcing() {
	tell "$1" sleep
	eventually state_of "$2" '.phase == 0'
	tell "$1" add
	eventually state_of "$2" '.phase > 0'
	tell "$1" sleep
}

# Ends the daemon, and compares what a member and an outsider have had from it.
only_the_member_heard() {
	# shellcheck disable=SC2016
	local from_daemon='map(.owner // empty) as $owners | map(select(.sender | IN($owners[])))'

	stop_daemon
	eventually holds alice.heard 'any(.owner == "")'
	eventually holds olga.heard 'any(.owner == "")'
	holds alice.heard "$from_daemon | [null, \"PhaseChanged\", \"Ended\"] - map(.member) == []"
	holds olga.heard "$from_daemon == []"
}

@test "an outsider can call nothing, by either name, and cannot take the name" {
	make_world
	start_system_bus
	refuses 1 AccessDenied as olga dbus-send --system --print-reply --dest=org.freedesktop.DBus \
		/ org.freedesktop.DBus.RequestName string:io.phased1 uint32:0
	run -1 as alice phased --config phased.conf
	[[ $output == *'the system bus refuses the name io.phased1; '* ]]

	start_service
	spawn olga sleep 600
	phasectl attach "$PID"
	unique=$(busctl --system list --json=short |
		jq -r '.[] | select(.name == "io.phased1").connection')
	for DESTINATION in io.phased1 "$unique"; do
		while read -ra request; do
			refuses 1 org.freedesktop.DBus.Error.AccessDenied call olga "${request[@]}"
			call alice "${request[@]}"
		done <<-END
			/ org.freedesktop.DBus.Peer.Ping
			/io/phased1 org.freedesktop.DBus.Introspectable.Introspect
			/io/phased1 org.freedesktop.DBus.ObjectManager.GetManagedObjects
			/io/phased1 io.phased1.Manager.Find uint32:$PID
			/io/phased1/target/1 org.freedesktop.DBus.Properties.GetAll string:io.phased1.Target
			/io/phased1/target/1 io.phased1.Target.ListPhases
		END
	done
	for verb in status phases watch attach detach pause resume; do
		refuses 1 '^phasectl: permission denied; be root or in group phased' \
			as olga phasectl "$verb" "$PID"
	done
}

@test "under hidepid the service still finds and samples other users' processes" {
	make_world
	configure '[rule puppets]' "executable = $WORK/bin/puppet"
	start_puppet one "${as_olga[@]}"
	one=$PID
	start_system_bus
	PROC_OPTIONS=hidepid=2 start_service
	grep -q hidepid "/proc/$DAEMON/mounts"
	keeps_announcing one "$one"
	spawn bob sleep 600
	can_control bob "$PID"
}

@test "an outsider hears nothing while the daemon starts, works and stops" {
	make_world
	configure '[rule puppets]' "executable = $WORK/bin/puppet"
	start_puppet one "${as_olga[@]}"
	one=$PID
	start_system_bus
	listen olga
	listen alice
	start_service
	keeps_announcing one "$one"
	only_the_member_heard
}

@test "an outsider hears nothing while the daemon comes back to a restarted bus" {
	make_world
	start_service
	start_puppet one "${as_bob[@]}"
	one=$PID
	as bob phasectl attach "$one"

	# The daemon is held until the listeners are there, and wakes to a transition that is due.
	kill -STOP "$DAEMON"
	stop_system_bus
	start_system_bus
	listen olga
	listen alice
	tell one divide
	kill -CONT "$DAEMON"
	eventually serving
	keeps_announcing one "$one"
	cannot_control alice "$one" "$FOREIGN"
	only_the_member_heard
}

@test "a member sees every target and controls only its own processes, and root controls all" {
	make_world
	start_service
	spawn root sleep 600
	roots=$PID
	spawn bob sleep 600
	bobs=$PID
	spawn alice sleep 600
	alices=$PID

	for pid in "$roots" "$bobs" "$DAEMON"; do
		refuses 1 "$FOREIGN" as alice phasectl attach "$pid"
	done
	attach_gives "$DENIED" alice "$bobs"
	phasectl attach "$roots"
	as bob phasectl attach "$bobs"
	for pid in "$roots" "$bobs"; do
		cannot_control alice "$pid" "$FOREIGN"
		refuses 1 "$DENIED" call alice /io/phased1 io.phased1.Manager.Detach "uint32:$pid"
		as alice phasectl phases "$pid"
	done
	as alice phasectl status --json >seen
	holds seen '.[0].targets | map(.paused) == [false, false]'

	can_control alice "$alices"
	for pid in "$roots" "$bobs" "$alices"; do
		can_control root "$pid"
	done
}

@test "a process whose main thread has left is still its user's" {
	make_world
	start_service
	start_puppet one "${as_alice[@]}"
	tell one leave
	eventually grep -q zombie "/proc/$PID/status"
	refuses 1 "$FOREIGN" as bob phasectl attach "$PID"
	can_control alice "$PID"
	phasectl attach "$PID"
	can_control alice "$PID"
}

@test "a rule's target is root's alone, even if its user attached to it first" {
	make_world
	configure '[rule puppets]' "executable = $WORK/bin/chosen" 'children = yes'
	cp bin/puppet bin/chosen
	start_service
	start_puppet one "${as_alice[@]}"
	one=$PID
	as alice phasectl attach --set threads=none "$one"
	as alice phasectl pause "$one"

	tell one exec "$WORK/bin/chosen"
	eventually state_of "$one" '.rule == "puppets" and .threads == 1 and (.paused | not)'
	tell one fork
	eventually state_of "$REPLY" '.rule == "puppets"'
	for pid in "$one" "$REPLY"; do
		cannot_control alice "$pid" 'is watched by rule puppets; only root can change that$'
	done
	can_control root "$one"
}

# gains_rights: alice's process is out of her reach once it is bin/mighty.
gains_rights() {
	start_service
	PUPPET=mighty start_puppet born "${as_alice[@]}"
	refuses 1 "$FOREIGN" as alice phasectl attach "$PID"
	phasectl attach "$PID"
	cannot_control alice "$PID" "$FOREIGN"

	start_puppet later "${as_alice[@]}"
	as alice phasectl attach "$PID"
	later=$PID
	start phasectl watch --json "$later" >later.json
	eventually test -s later.json
	tell later exec "$WORK/bin/mighty"
	tell later divide
	eventually holds later.json 'any(.reason == "denied")'
	unattached "$later"
	tell later sleep

	start_puppet paused "${as_alice[@]}"
	as alice phasectl attach "$PID"
	as alice phasectl pause "$PID"
	tell paused exec "$WORK/bin/mighty"
	refuses 1 "$FOREIGN" as alice phasectl resume "$PID"
	state_of "$PID" '.paused and .threads == 0'
	as alice phasectl detach "$PID"
}

@test "a member cannot watch a setuid program, from its start or through a later exec" {
	make_world
	copy_puppet mighty "$BOB" 4750
	gains_rights
}

@test "a member cannot watch a program with file capabilities either" {
	make_world
	copy_puppet mighty 0 750
	setcap cap_lease=p bin/mighty || skip "this file system has no capabilities"
	gains_rights
}

@test "the service sees where another user's process waits" {
	make_world
	start_service
	start_puppet one "${as_alice[@]}"
	PATIENCE=5 eventually grep -q poll "/proc/$PID/wchan" || skip "the kernel names no waits"
	as alice phasectl attach "$PID"
	start bash -c 'while echo sleep; do sleep 0.03; done >one.orders'
	serves() { as alice phasectl status --json | jq -en 'input.targets[0].phase > 0'; }
	eventually serves
}

@test "capabilities that a login session or a user namespace gives are no obstacle" {
	make_world
	start_service
	start "${as_alice[@]}" --inh-caps +wake_alarm --ambient-caps +wake_alarm sleep 600
	eventually grep -qx sleep "/proc/$PID/comm"
	can_control alice "$PID"

	as alice unshare --map-root-user true || skip "users have no user namespaces here"
	start_puppet one "${as_alice[@]}" unshare --map-root-user
	refuses 1 "$FOREIGN" as bob phasectl attach "$PID"
	can_control alice "$PID"
}

@test "a followed child leads a member to no setuid program" {
	make_world
	copy_puppet mighty "$BOB" 4750
	start_service
	mkfifo -m 666 child.orders child.done
	spawn alice sh -c 'puppet child.orders child.done & wait'
	parent=$PID
	tell child sleep
	child=$(pgrep -P "$parent")
	started+=("$child")

	as alice phasectl attach --children "$parent"
	eventually state_of "$child" true
	tell child exec "$WORK/bin/mighty"
	eventually unattached "$child"
	as alice phasectl detach "$parent"

	as alice phasectl attach --children "$parent"
	eventually grep 'cannot follow a child' daemon.log
	unattached "$child"
	as alice phasectl detach "$parent"

	# What is done to the parent would be done to the child that root follows.
	phasectl attach --children "$parent"
	eventually state_of "$child" true
	for verb in pause resume detach; do
		refuses 1 "PID $parent leads to PID $child, which is another user's" \
			as alice phasectl "$verb" "$parent"
	done
	state_of "$child" '.paused | not'
}

# reuse PID USER: ends that process, and starts one of this user's under the same PID.
reuse() {
	kill -KILL "$1"
	wait "$1" || true
	echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid
	spawn "$2" sleep 600
	[[ $PID == "$1" ]]
}

reuse_pids() {
	start_service
	spawn alice sleep 600
	pid=$PID
	as alice phasectl attach "$pid"

	# The daemon learns of the exit only after the PID is another's.
	kill -STOP "$DAEMON"
	reuse "$pid" bob
	kill -CONT "$DAEMON"
	attach_gives "$DENIED" alice "$pid"
	unattached "$pid"
	refuses 1 'has ended|Unknown' call alice /io/phased1/target/1 io.phased1.Target.Resume

	as bob phasectl attach "$pid"
	cannot_control alice "$pid" "$FOREIGN"
	stop_daemon
	reuse "$pid" alice
	start_service
	unattached "$pid"
	stop_daemon
}

@test "a reused PID gives a member no other process, also across a restart" {
	make_world
	in_pid_namespace reuse_pids
}

@test "a member's target keeps its owner and its limits across a restart" {
	make_world
	copy_puppet mighty "$BOB" 4750
	configure '[limits]' 'user-targets = 1' 'user-threads = 2'
	start_service
	start_puppet one "${as_alice[@]}"
	one=$PID
	as alice phasectl attach "$one"
	kill_daemon
	start_service

	spawn alice sleep 600
	cannot_control bob "$one" "$FOREIGN"
	attach_gives "$EXCEEDED" alice "$PID"
	tell one crew 3
	eventually state_of "$one" '.threads == 2 and any(.notes[]; test("2 threads are left out"))'

	stop_daemon
	tell one exec "$WORK/bin/mighty"
	start_service
	unattached "$one"
}

@test "a caller in another PID namespace attaches by pidfd, and is refused by number" {
	make_world
	start_service
	spawn root unshare --pid --fork --mount-proc --kill-child "${as_alice[@]}" sleep 600
	eventually pgrep -x -P "$PID" sleep
	outer=$(pgrep -P "$PID")
	started+=("$outer")
	inside=(nsenter --target "$outer" --pid --mount)

	for user in alice root; do
		local -n become=as_$user
		run "${inside[@]}" "${become[@]}" access.py attach 1
		[[ $output == *InvalidArgs*'another PID namespace; name the process by a pidfd' ]]
	done
	"${inside[@]}" "${as_alice[@]}" phasectl attach 1
	state_of "$outer" '.name == "sleep"'
	refuses 1 "another user's" "${inside[@]}" "${as_bob[@]}" phasectl detach 1
	"${inside[@]}" "${as_alice[@]}" phasectl detach 1
}

only_pidfds_work() {
	start_service
	spawn alice sleep 600
	attach_gives org.freedesktop.DBus.Error.InvalidArgs alice "$PID"
	can_control alice "$PID"
	stop_daemon
}

@test "so is a caller whose PID the bus cannot see" {
	make_world
	start_system_bus unshare --pid --fork --kill-child
	only_pidfds_work
}

@test "so is a caller whose PID, as the bus has it, means nothing to the daemon" {
	make_world
	start_system_bus
	in_pid_namespace only_pidfds_work
}

@test "a member's targets come and go no faster than user-signals allows" {
	make_world
	configure '[limits]' 'user-targets = 2' 'user-signals = 1'
	start_service
	spawn alice sleep 600
	local round
	for round in {1..20}; do
		as alice phasectl attach --set max-signals=1 "$PID" 2>refusal || break
		as alice phasectl detach "$PID"
	done
	((round > 2))
	grep 'too fast .* raise user-signals' refusal
	phasectl attach "$PID"
}

@test "each limit gives a named error, binds that member alone and disturbs no target" {
	make_world
	configure '[limits]' 'user-targets = 2' 'user-threads = 4' 'user-rate = 10000' \
		'user-signals = 120' 'targets = 5'
	start_service
	start_puppet one "${as_alice[@]}"
	one=$PID
	as alice phasectl attach "$one"
	start_puppet two "${as_alice[@]}"
	two=$PID

	for setting in rate=6001:rate max-rate=6001:rate max-signals=71:signals; do
		refuses 1 "over the limit of .* raise user-${setting#*:} in phased.conf$" \
			as alice phasectl attach --set "${setting%:*}" "$two"
	done
	attach_gives "$EXCEEDED" alice "$two" rate=6001
	attach_gives "$EXCEEDED" alice "$two" max-signals=71
	tell two crew 3
	attach_gives "$EXCEEDED" alice "$two"
	refuses 1 'limit of 4 threads; .* user-threads' as alice phasectl attach "$two"

	# No refusal has used anything up.
	tell two dismiss
	tell two crew 2
	as alice phasectl attach --set rate=6000 --set max-signals=70 "$two"
	spawn alice sleep 600
	attach_gives "$EXCEEDED" alice "$PID"
	refuses 1 'raise user-targets' as alice phasectl attach "$PID"
	phasectl attach --set rate=20000 --set max-signals=1000 "$PID"

	spawn bob sleep 600
	as bob phasectl attach "$PID"
	phasectl attach "$BUS"
	refuses 1 'raise targets in' phasectl attach "$DAEMON"
	keeps_announcing one "$one"
}

@test "threads and children that come later count against the limits" {
	make_world
	configure '[limits]' 'user-targets = 2' 'user-threads = 4'
	start_service
	start_puppet one "${as_alice[@]}"
	one=$PID
	as alice phasectl attach --children "$one"
	tell one fork
	eventually state_of "$REPLY" true
	tell one fork
	eventually grep 'cannot follow a child: .* user-targets' daemon.log
	unattached "$REPLY"

	tell one crew 5
	eventually state_of "$one" \
		'.threads == 3 and any(.notes[]; test("3 threads .* user-threads"))'
	tell one dismiss
	eventually state_of "$one" '.threads == 1 and all(.notes[]; test("left out") | not)'
	tell one crew 2
	eventually state_of "$one" '.threads == 3'
}

@test "threads that were left out are forgotten when they exit, though no sampled thread does" {
	make_world
	configure '[limits]' 'user-threads = 1'
	start_service
	start_puppet one "${as_alice[@]}"
	one=$PID
	as alice phasectl attach "$one"
	tell one crew 3
	eventually state_of "$one" '.activity == "asleep" and any(.notes[]; test("3 threads are left out"))'
	tell one dismiss
	eventually state_of "$one" 'all(.notes[]; test("left out") | not)'
}

@test "a member's rate buys neither more samples nor more locked memory than the limits allow" {
	make_world
	start_service
	start_puppet one "${as_alice[@]}"
	as alice phasectl attach --set rate=50000 --set max-rate=100 "$PID"
	state_of "$PID" '.rate | numbers <= 100'
	as alice phasectl detach "$PID"

	as alice phasectl attach --set rate=50000 "$PID"
	tell one add
	eventually state_of "$PID" '.samples > 2000'
	grep -F '[perf_event]' "/proc/$DAEMON/maps" >rings
	while IFS='- ' read -r low high _; do
		((16#$high - 16#$low <= 65536 + $(getconf PAGESIZE)))
	done <rings
}

@test "a member cannot count what the other thread of a core does" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86 has such events"
	make_world
	start_service
	spawn alice sleep 600
	attach_gives "$DENIED: event 'r20003c' counts" alice "$PID" events=page-faults,r20003c
}

# capabilities_are MASK: nothing is effective, and nothing can be gained or passed on.
capabilities_are() {
	diff <(grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' "/proc/$DAEMON/status") \
		<(printf '%s:\t%016x\n' CapInh 0 CapPrm "$1" CapEff 0 CapAmb 0 &&
			printf 'NoNewPrivs:\t1\n')
}

@test "the daemon keeps CAP_SYS_ADMIN only where it must, and has no capability in effect" {
	local ptrace=$((1 << 19)) admin=$((1 << 21)) perfmon=$((1 << 38)) bpf=$((1 << 39))

	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "this kernel needs CAP_SYS_ADMIN"
	make_world
	start_service
	spawn bob sleep 600
	phasectl attach "$PID"
	capabilities_are $((ptrace | perfmon | bpf))
	stop_daemon

	echo 3 >"$WORLD/proc/sys/kernel/perf_event_paranoid"
	start_service
	state_of "$PID" .kernel
	capabilities_are $((ptrace | perfmon | bpf | admin))
}

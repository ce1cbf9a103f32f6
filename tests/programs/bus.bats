#!/usr/bin/env bats
# The daemon as clients of the session bus see it.

load live
load subscriber

manager() {
	busctl --user call io.phased1 /io/phased1 io.phased1.Manager "$@"
}

# error_of METHOD ARGUMENT...: the name of the error that a call gets. The arguments are Python.
error_of() {
	/usr/bin/python3 - "$@" <<-'END'
		import sys, dbus
		manager = dbus.SessionBus().get_object("io.phased1", "/io/phased1")
		try:
		    getattr(manager, sys.argv[1])(*map(eval, sys.argv[2:]), dbus_interface="io.phased1.Manager")
		except dbus.DBusException as error:
		    print(error.get_dbus_name())
	END
}

@test "a stock client receives PhaseChanged, with its times and details" {
	attach_puppet
	start busctl --user --json=short monitor --match "type=signal,sender=io.phased1" >signals 2>monitor.log
	eventually grep -q Monitoring monitor.log
	tell one add
	eventually grep -q PropertiesChanged signals
	holds signals "map(select(.member == \"PhaseChanged\"))[0].payload |
		.type == \"utttuusa{sv}\" and (.data | .[0] == $ONE and .[1] == 1 and .[2] < .[3] and
			.[4] == 0 and .[5] == 1 and (.[7] | .first.data and .confidence.type == \"d\" and
			.rates.data.cpu_load > 0 and (.cpus.data | length > 0)))"
}

@test "the interfaces are those that are checked in" {
	attach_puppet
	local path
	for path in Manager:/io/phased1 Statistics:/io/phased1 Target:/io/phased1/target/1; do
		busctl --user --xml-interface introspect io.phased1 "${path#*:}" |
			sed -n "/<interface name=\"io.phased1.${path%:*}/,/<\/interface>/p" >live.xml
		sed -n '/<interface/,/<\/interface>/p' "$SOURCE/conf/io.phased1.${path%:*}.xml" | diff - live.xml
	done
}

@test "Attach is idempotent, and a path is never used twice" {
	attach_puppet --set rate=500
	[[ $(manager Attach 'ua{sv}' "$ONE" 0) == 'o "/io/phased1/target/1"' ]]
	[[ $(manager Attach 'ua{sv}' "$ONE" 1 rate u 500) == 'o "/io/phased1/target/1"' ]]
	refuses 1 'attached already, with rate=500' phasectl --user attach --set rate=100 "$ONE"
	manager Detach u "$ONE"
	[[ $(manager Attach 'ua{sv}' "$ONE" 2 children b true min-phase s 1s) == 'o "/io/phased1/target/2"' ]]
	target_has "$ONE" '.settings == {"children": "yes", "min-phase": "1s"}'
}

@test "each refusal has a name" {
	attach_puppet
	[[ $(error_of Attach 4194305 '{}') == io.phased1.Error.NoSuchProcess ]]
	[[ $(error_of Attach 2**32-1 '{}') == io.phased1.Error.NoSuchProcess ]]
	[[ $(error_of Attach 0 '{}') == io.phased1.Error.NoSuchProcess ]]
	[[ $(error_of Detach "$BUS") == io.phased1.Error.NotAttached ]]
	[[ $(error_of Attach "$ONE" '{"rate": 77}') == io.phased1.Error.AlreadyAttached ]]
	[[ $(error_of Attach "$BUS" '{"colour": "red"}') == *.InvalidArgs ]]
	[[ $(error_of Attach "$BUS" '{"rate": [1]}') == *.InvalidArgs ]]
	[[ $(error_of Attach "$BUS" '{"detector": "heck"}') == *.InvalidArgs ]]
	[[ $(error_of AttachPidfd 0 '{}') == *.InvalidArgs ]]
}

@test "what cannot be a target gets one line, and disturbs no other" {
	attach_puppet
	tell one crew 1
	tell one fork
	local zombie=$REPLY thread
	kill -KILL "$zombie"
	eventually grep -q 'State:.Z' "/proc/$zombie/status"
	thread=$(find "/proc/$ONE/task" -mindepth 1 -maxdepth 1 ! -name "$ONE" -printf %f)

	refuses 1 'no process has PID 4194305' phasectl --user attach 4194305
	refuses 1 "$thread is a thread of PID $ONE" phasectl --user attach "$thread"
	refuses 1 'zombie' phasectl --user attach "$zombie"
	refuses 1 "unknown event 'nonsense'" phasectl --user attach --set events=nonsense "$BUS"
	refuses 2 "unknown setting 'colour'" phasectl --user attach --set colour=red "$BUS"
	refuses 2 'not a PID' phasectl --user attach firefox
	refuses 1 'has no processes' phasectl --user attach --unit no-such-unit
	if grep -qx kthreadd /proc/2/comm; then
		refuses 1 'kernel thread' phasectl --user attach 2
	fi
	tell one add
	eventually target_has "$ONE" '.phase == 1'
}

@test "no bus, no daemon and a second daemon each get one line" {
	refuses 1 'cannot connect to the session bus' phasectl --user
	refuses 1 'cannot connect to the system bus' phasectl status
	refuses 1 'cannot connect to the session bus' phased --user
	refuses 1 'no session bus' env -u DBUS_SESSION_BUS_ADDRESS -u XDG_RUNTIME_DIR phasectl --user
	start_session_bus
	refuses 1 'phased is not running' phasectl --user watch
	start_daemon
	refuses 1 'another phased is running' phased --user
}

@test "phases lists share, visits, mean length and rates" {
	attach_puppet
	tell one add
	eventually target_has "$ONE" '.samples > 100'
	phasectl --user phases --json "$ONE" >phases.json
	holds phases.json '.[0].phases | (map(.share) | add | . > 0.999 and . < 1.001) and
		(.[1] | .phase == 1 and .visits == 1 and .mean_length > 0.05 and .rates.cpu_load > 0)'
	phasectl --user phases | grep -E 'PHASE +NAME +CLASS +SHARE +VISITS +MEAN LENGTH +LAST SEEN +cpu_load'
	phasectl --user | grep -E "^ *$ONE +puppet +1 "
}

@test "watch ends with its targets" {
	attach_puppet
	start_watching events "$ONE"
	tell one add
	eventually grep -q transition events
	tell one exit 0
	wait "$WATCHER"
	holds events 'first.event == "target" and .[1].from == 0 and last.reason == "exited"'
}

@test "a process's name stays text on the bus, in JSON, in the log and on a terminal" {
	start_daemon
	start_puppet one
	ONE=$PID
	tell one name $'\e[2J\xff) "\t\xc2\x9b'
	phasectl --user attach "$ONE" >said
	phasectl --user status >>said
	phasectl --user phases >>said
	target_has "$ONE" '.name == "\\x1b[2J\\xff) \"\\x09\\xc2\\x9b"'
	LC_ALL=C run -1 grep '[^[:print:]]' said daemon.log
}

@test "max-signals coalesces: the latest is sent, and the sequence shows the gap" {
	attach_puppet --set max-signals=1 --set idle-after=10ms
	start_watching events
	take_turns 3
	local last
	last=$(phasectl --user status --json | jq '.targets[0].sequence')
	eventually holds events "last.sequence == $last"
	holds events "map(select(.event == \"transition\")) | length < $last and last.to == 0"
}

@test "a subscriber that stops reading holds up no other" {
	attach_puppet
	start_watching stalled
	kill -STOP "$WATCHER"
	start_watching events
	tell one add
	eventually grep -q transition events
}

@test "the daemon keeps sampling while the bus is stopped, and stops when told" {
	attach_puppet --set log=yes
	kill -STOP "$BUS"
	tell one add
	eventually grep -q 'phase 0 -> 1' daemon.log
	stop_daemon
}

@test "the daemon and what it has learnt outlast a restart of the bus" {
	attach_puppet
	tell one add
	eventually target_has "$ONE" '.phase == 1'
	kill -KILL "$BUS"
	start_session_bus
	eventually target_has "$ONE" '.phase == 1 and .sequence == 1'
	start_watching events
	tell one sleep
	eventually holds events 'last.to == 0'
}

@test "targets attached by hand outlast the daemon, and so does watch" {
	attach_puppet --set rate=500
	start_puppet paused
	local paused=$PID
	start_puppet gone
	phasectl --user attach "$paused" "$PID"
	phasectl --user pause "$paused"
	phasectl --user detach "$PID"
	start_watching events "$ONE"

	stop_daemon
	start_daemon
	kill_daemon
	start_daemon
	phasectl --user status --json >status.json
	holds status.json ".[0].targets | map([.pid, .paused, .settings.rate]) | sort ==
		([[$ONE, false, \"500\"], [$paused, true, null]] | sort)"
	tell one add
	eventually holds events 'any(.reason == "stopping") and any(.state == "started") and last.to == 1'
}

@test "a stored target is not mistaken for another process with its PID" {
	attach_puppet
	stop_daemon
	start_puppet other
	until (($(cut -d' ' -f22 "/proc/$PID/stat") != $(cut -d' ' -f22 "/proc/$ONE/stat"))); do
		start_puppet "other$PID"
	done
	mv "runtime/$ONE" "runtime/$PID"
	echo '{"process":' >"runtime/$ONE"
	start_daemon
	[[ $(phasectl --user status --json) == '{"targets":[],"refused":[]}' && -z $(ls runtime) ]]
}

@test "max-signals holds for a loop of pauses or execs too, and the last state is sent" {
	cp "$(command -v puppet)" last
	attach_puppet --set max-signals=1
	start busctl --user --json=short monitor --match "type=signal,sender=io.phased1" >signals 2>monitor.log
	eventually grep -q Monitoring monitor.log
	local began=$SECONDS
	for _ in {1..20}; do
		phasectl --user pause "$ONE"
		phasectl --user resume "$ONE"
		tell one exec "$(command -v puppet)"
	done
	tell one exec "$WORK/last"
	eventually grep -q '"last"' signals
	phasectl --user pause "$ONE"
	local changes='map(.payload.data[1] | objects)'
	eventually holds signals "$changes | map(.Paused // empty) | last.data"
	holds signals "$changes | [map(.Name // empty), map(.Paused // empty)] |
		all(length <= $((SECONDS - began + 2)))"
}

@test "watch says that a target is paused, and when it is resumed or ends" {
	attach_puppet
	phasectl --user pause "$ONE"
	start_watching events "$ONE"
	phasectl --user resume "$ONE"
	phasectl --user detach "$ONE"
	wait "$WATCHER"
	holds events 'map(.event) == ["target", "resumed", "end"] and first.paused and
		.[0].onset < .[1].time and .[1].time <= .[2].time'
}

@test "a call that comes right behind a long Attach is answered first" {
	start_daemon
	start_puppet one
	tell one crew 3000
	/usr/bin/python3 - "$DAEMON" "$PID" >answers <<-'END'
		import dbus, dbus.mainloop.glib, os, signal, sys
		from gi.repository import GLib
		daemon, target = map(int, sys.argv[1:])
		bus, loop = dbus.SessionBus(mainloop=dbus.mainloop.glib.DBusGMainLoop()), GLib.MainLoop()
		manager = ("io.phased1", "/io/phased1", "io.phased1.Manager")
		os.kill(daemon, signal.SIGSTOP)
		bus.call_async(*manager, "Attach", "ua{sv}", (target, {}),
		               lambda _: (print("Attach"), loop.quit()), sys.exit)
		bus.call_async(*manager[:2], "org.freedesktop.DBus.Peer", "Ping", "", (), lambda: print("Ping"), sys.exit)
		bus.list_names()  # The bus has now passed both calls on.
		os.kill(daemon, signal.SIGCONT)
		loop.run()
	END
	[[ $(paste -s answers) == $'Ping\tAttach' ]]
}

@test "phases lists a crowd in order, and passes over targets that end meanwhile" {
	start_daemon
	attach_crowd 150
	phasectl --user phases --json >listed
	holds listed 'length == 150 and . == sort_by(.pid) and all(.phases[0].phase == 0)'

	start bash -c 'while sleep 0.01; do :; done'
	phasectl --user attach --children "$PID"
	for _ in {1..10}; do
		phasectl --user phases >/dev/null
	done
}

@test "the table of phases fits a narrow terminal, and loses no rate" {
	attach_puppet
	tell one add
	eventually target_has "$ONE" '.phase != 0 and .samples > 100'
	phasectl --user pause "$ONE"
	script -qec 'stty cols 50 rows 24; phasectl --user phases' /dev/null </dev/null >narrow
	# A sentence can wrap, but a row cannot.
	sed -i '/^memory_share is/d; /^There is no/d; /^Some phases have no callers/d' narrow
	(($(wc -L <narrow) <= 50))
	grep 'LAST SEEN' narrow
	phasectl --user phases --json | jq -r '.phases[1].rates | keys_unsorted[]' >names
	grep -owFf names narrow | diff names -
}

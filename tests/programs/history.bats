#!/usr/bin/env bats
# The history of real processes. history-database.bats has the queries and the limits.

load access
load history

attach_puppet() {
	start_puppet one
	ONE=$PID
	tell one add
	phasectl --user attach "$ONE"
	eventually target_has "$ONE" '.phase > 0'
}

redis() {
	redis-cli -s redis.socket "$@"
}

# The checker is the server too, by another name, and its package starts no service.
start_redis() {
	start ./redis-server --port 0 --unixsocket redis.socket --save '' --logfile redis.log \
		--enable-debug-command local
	REDIS=$PID
	eventually redis ping
	eventually target_has "$REDIS" '.rule == "redis"'
}

@test "one command shows Redis's KEYS and BGSAVE after it and the daemon have restarted" {
	local keys save saved
	command -v redis-check-rdb || skip "redis-tools is not installed"
	cp "$(command -v redis-check-rdb)" redis-server
	printf '[rule redis]\nexecutable = %s\ngroup = yes\n' "$WORK/redis-server" >phased.conf
	start_daemon --config phased.conf
	start_redis
	redis debug populate 1000000
	start redis-cli -s redis.socket -r -1 -i 0.002 get key:1 >/dev/null 2>&1
	eventually lists 'last | .ongoing and .length > 1 and .phase > 0' redis

	keys=$EPOCHREALTIME
	redis -r 3 keys '*none*'
	save=$EPOCHREALTIME
	redis bgsave
	eventually test -e dump.rdb
	saved=$EPOCHREALTIME

	redis shutdown nosave
	ends_with 0 "$REDIS"
	rm dump.rdb
	start_redis
	stop_daemon
	start_daemon --config phased.conf

	# ran(FROM; TO; REGEX): a visit that began between these times ran such a function.
	# shellcheck disable=SC2016
	local ran='def ran($from; $to; $regex): any(.start > $from - 0.5 and .start < $to and
		any(.functions[].name; test($regex)));'
	lists "$ran ran($keys; $save; \"^(dictNext|keysCommand|stringmatchlen)\") and
		ran($save; $saved; \"^(rdb|crc|rio|lzf)\") and
		any(any(.processes[]; .pid != $REDIS and .share > 0.5))" --since -5min redis
}

@test "kill -9 keeps the visit in progress, and its functions outlast the process" {
	local killed
	start_daemon
	attach_puppet
	eventually sql 'SELECT 1 FROM visits WHERE ongoing AND phase'
	killed=$EPOCHREALTIME
	kill_daemon
	kill "$ONE"
	ends_with 143 "$ONE"
	start_daemon
	lists "last | (.ongoing | not) and .end > $killed - 4 and .end < $killed + 1 and
		.functions[0].name == \"add\" and .processes[0].pid == $ONE and .rates.cpu_load > 0" "$ONE"
}

@test "phases shows when each was last seen, as the history does" {
	local end
	start_daemon
	attach_puppet
	tell one sleep
	eventually lists 'last.phase == 0'
	end=$(jq -s '.[-2].end' listed)
	phasectl --user phases --json "$ONE" >phases
	holds phases ".[0].phases | (.[1:] | map(.last_seen) | max - $end | fabs) < 0.01 and
		.[0].last_seen > $end and .[0].last_seen < $EPOCHREALTIME"
	phasectl --user phases "$ONE" >text
	grep 'LAST SEEN' text
	grep -E "^ +1 .* ([0-9]{2}:)+[0-9]{2} " text
}

@test "a pause ends a visit, and an exec starts the history of another name" {
	local paused
	start_daemon
	attach_puppet
	phasectl --user pause "$ONE"
	paused=$EPOCHREALTIME
	lists "all(.end < $paused and (.ongoing | not))"
	phasectl --user resume "$ONE"
	lists "last | .start > $paused and .ongoing"
	cp "$(command -v puppet)" other
	tell one exec "$WORK/other"
	tell one divide
	eventually lists 'any(.functions[0].name == "divide" and (.functions[0].file | endswith("other")))' other
	lists 'all(.name == "puppet" and (.ongoing | not))' puppet
}

@test "a locked file delays no signal, and a full disk loses nothing once there is room" {
	unshare --mount true || skip "namespaces are not allowed here"
	mkdir state
	start unshare --mount sh -c 'mount -t tmpfs -o size=1m state state && exec sleep 600'
	eventually grep -qx sleep "/proc/$PID/comm"
	wrapper=(nsenter --mount --wd --target "$PID")
	start_daemon
	phasectl --user history
	fails "${wrapper[@]}" dd if=/dev/zero of="$WORK/state/filling" bs=4k
	attach_puppet
	eventually lists 'any(.functions[0].name == "add")'
	eventually grep 'disk is full' daemon.log
	"${wrapper[@]}" rm "$WORK/state/filling"
	stop_daemon
	tell one divide
	start_daemon
	lists 'any(.functions[0].name == "add")'
	eventually target_has "$ONE" '.phase > 0'

	start "${wrapper[@]}" python3 -c 'import sqlite3, sys, time
database = sqlite3.connect(sys.argv[1], 30)
database.execute("BEGIN EXCLUSIVE")
print("locked", flush=True)
time.sleep(600)' "$WORK/state/history.db" >lock
	eventually test -s lock
	start_watching events
	tell one sleep
	eventually holds events 'any(.event == "transition" and .to == 0)'
}

@test "an idle host has no writes and no wake-ups" {
	local thread before
	start_daemon
	start sleep 600
	phasectl --user attach "$PID"
	eventually sql 'SELECT 1 FROM visits'
	thread=$(grep -lx history "/proc/$DAEMON"/task/*/comm)
	eventually grep -q '^State:.S' "${thread%comm}status"
	before=$(grep ctxt "${thread%comm}status" && stat -c %y state/*)
	# Longer than the time between two writes
	sleep 4
	same <(echo "$before") <(grep ctxt "${thread%comm}status" && stat -c %y state/*)
	lists 'last | .phase == 0 and .ongoing and .length > 4'
}

@test "a member sees every visit, the code of only that user's processes, and no kernel address" {
	make_world
	start_service
	start_puppet one "${as_alice[@]}"
	tell one kernel
	phasectl attach "$PID"
	eventually state_of "$PID" '.phase > 0'
	tell one add
	eventually bash -c 'phasectl history | grep -w add'
	kill "$PID"
	ends_with 143 "$PID"

	as alice phasectl history --json >listed
	holds listed '[.[].functions[]] | any(.name == "add") and
		(map(select(.file == "[kernel]").name) | unique) == ["[kernel]"]'
	as bob phasectl history --json >listed
	holds listed 'any(.phase > 0) and all(.functions == [])'
	as bob busctl --json=short call io.phased1 /io/phased1 io.phased1.Manager ListHistory 'a{sv}' 0 >reply
	holds reply '.[0].data[0] | length > 0 and all(.[1] == [] and all(.[2][]; last == []))'
	refuses 1 'permission denied' as olga phasectl history
	run ! as alice cat state/history.db
}

#!/usr/bin/env bats
# The history of real processes. history-database.bats has the queries and the limits.
# shellcheck disable=SC2154 # access.bash sets as_alice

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

# ran FROM TO REGEX: a filter for `lists`. A visit that overlaps these times ran such a function.
ran() {
	echo "any(.end > $1 and .start < $2 and any(.functions[].name; test(\"$3\")))"
}

# is_stored_after FROM REGEX COMMAND...
is_stored_after() {
	"${@:3}" && lists "$(ran "$1" infinite "$2")" redis
}

# until_stored REGEX COMMAND...: on a crowded machine one run of it may get too few samples.
until_stored() {
	local from=$EPOCHREALTIME
	eventually is_stored_after "$from" "$@" >&2 || return
	ran "$from" "$EPOCHREALTIME" "$1"
}

save_redis() {
	redis bgsave
	eventually bash -c 'redis-cli -s redis.socket info persistence | grep rdb_bgsave_in_progress:0'
}

@test "one command shows Redis's KEYS and BGSAVE after it and the daemon have restarted" {
	local first loaded keys save restarted
	command -v redis-check-rdb || skip "redis-tools is not installed"
	cp "$(command -v redis-check-rdb)" redis-server
	printf '[rule redis]\nexecutable = %s\ngroup = yes\n' "$WORK/redis-server" >phased.conf
	start_daemon --config phased.conf
	start_redis
	first=$REDIS
	redis debug populate 500000
	eventually target_has "$first" '.phase == 0'
	loaded=$EPOCHREALTIME
	start redis-cli -s redis.socket -r -1 -i 0.001 get key:1 >/dev/null 2>&1
	eventually lists "last | .end > $loaded + 2 and .phase > 0" redis

	keys=$(until_stored '^(keysCommand|stringmatchlen)' redis keys '*none*')
	save=$(until_stored '^(rdb|crc|rio|lzf)' save_redis)

	redis shutdown nosave
	ends_with 0 "$first"
	rm dump.rdb
	start_redis
	restarted=$EPOCHREALTIME
	stop_daemon
	start_daemon --config phased.conf

	lists "map(select(.start > $loaded - 1 and .start < $restarted)) | $keys and
		(map(select(any(.processes[]; .pid != $first))) | $save)" --since -10min redis
	phasectl --user history --since -10min redis >text
	grep -E "^[-0-9]{10} [:.0-9]{12} .* redis-server\[$first\] .*(dictNext|keysCommand)" text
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
	phasectl --user phases --json "$ONE" >table
	holds table ".[0].phases | (.[1:] | map(.last_seen) | max - $end | fabs) < 0.01 and
		.[0].last_seen > $end and .[0].last_seen < $EPOCHREALTIME"
	phasectl --user phases "$ONE" >text
	grep 'LAST SEEN' text
	grep -E "^ +1 .* ([0-9]{2}:)+[0-9]{2} " text
}

@test "a step of the clock, either way, loses no visit and changes no length" {
	local step began=$EPOCHREALTIME
	${CC:-cc} -D_GNU_SOURCE -shared -fPIC -o step-clock.so "$SOURCE/tests/programs/step-clock.c"
	ln -s 0 step
	wrapper=(env "LD_PRELOAD=$WORK/step-clock.so" "STEP_CLOCK=$WORK/step"
		"ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0")
	start_daemon
	attach_puppet
	for step in 3000000 -3000000; do
		tell one sleep
		eventually target_has "$ONE" '.phase == 0'
		ln -sfn -- "$step" step
		tell one divide
		eventually lists "any(.functions[0].name == \"divide\" and (.start - $began - $step | fabs) < 1000)"
	done
	stop_daemon
	start_daemon
	lists 'any(.functions[0].name == "add") and all(.length < 1000 and .end >= .start) and
		(map(select(.functions[0].name == "divide").start / 1e6 | round) | max - min) >= 5'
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
	refuses 1 'permission denied' as olga phasectl report --since -1h --output -
	run ! as alice cat state/history.db
}

@test "a group's code is for the member who attached it, and a rule's group's is for root" {
	local own
	make_world
	copy_puppet ruled root 755
	configure '[rule ruled]' "executable = $WORK/bin/ruled" 'group = yes'
	start_service
	start_puppet one "${as_alice[@]}"
	own=$PID
	as alice phasectl attach --set group=yes "$own"
	PUPPET=$WORK/bin/ruled start_puppet two "${as_alice[@]}"
	tell one add
	tell two divide
	eventually bash -c 'phasectl history puppet | grep -w add && phasectl history ruled | grep -w divide'
	kill "$own" "$PID"
	ends_with 143 "$own"
	ends_with 143 "$PID"
	stop_daemon
	start_service

	as alice phasectl history --json >listed
	holds listed 'any(.functions[0].name == "add") and
		(map(select(.rule == "ruled")) | any(.phase > 0) and all(.functions == []))'
	as bob phasectl history --json >listed
	holds listed 'all(.functions == [])'
	refuses 0 'no such visits' as bob phasectl history --function '*'
}

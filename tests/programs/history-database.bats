#!/usr/bin/env bats
# Queries, limits and damage, on stored histories. No process is sampled.

load live
load history

export TZ=UTC
BEGIN=1700000000

# add_visits COUNT: to the fixture. They last a second each, and take turns in phases 1 and 5.
add_visits() {
	sql "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT $1)
		INSERT INTO visits SELECT NULL, 2, 0, 0, 5000000, ($BEGIN + 9000 + n) * 1000000,
		($BEGIN + 9001 + n) * 1000000, 1000000, 1, 0, '00ff00ff00ff00ff',
		iif(n = 100, 9, 1 + n % 2 * 4), 'compute', NULL, '1 cpu_load', NULL, zeroblob(256)
		FROM numbers;"
}

overwrite_page() {
	tr '\0' x </dev/zero | dd of=state/history.db bs=4k seek="$1" count=1 iflag=fullblock \
		conv=notrunc status=none || true
}

@test "a history of version 1 is read whole, and what a crash left ends at the last write" {
	store_fixture
	start_daemon
	lists "map([.start - $BEGIN, .length, .pid, .phase, .class, .visits, .first, .ongoing]) == [
		[0, 7200, 812, 1, \"compute\", 1, true, false], [7200, 2, 812, 2, \"memory\", 1, true, false],
		[7202, 3, 812, 3, \"blocked\", 1, true, false], [7205, 40, 812, 1, \"compute\", 12, false, false],
		[7260, 10, 812, 1, \"compute\", 1, false, false], [7265, 20, 950, 2, \"compute\", 1, true, false],
		[7270, 35, 812, 1, \"compute\", 1, false, false]]"
	holds listed '.[0] | .event == "visit" and .name == "store" and .rates.cpu_load == 0.98 and
		(.functions | map([.name, .share])) == [["store+0x1000", 0.75], ["[kernel]", 0.25]]'

	phasectl --user history >text
	grep -E '^2023-11-15 00:13:20.000 +2 s  store\[812\] +2  memory +store\+0x5000 100%; new; processes store-save\[900\] 75%' text
	grep 'blocked; wait: disk' text
	grep '12 visits until 2023-11-15 00:14:20$' text
}

takes_at_most() {
	(($(cat state/history.db* | wc -c) <= $1))
}

@test "a new history has the schema of version 1, and only its owner can read it" {
	local schema="SELECT group_concat(replace(replace(replace(sql, char(10), ''), char(9), ''), ' ', ''))
		FROM sqlite_schema"
	umask 000
	start_daemon
	phasectl --user history
	[[ -z $(find state -perm /077) ]]
	same <(sql "$schema") <(export STATE_DIRECTORY=other && store_fixture && sql "$schema")
}

@test "a span, a name, a PID and the options each choose their visits" {
	store_fixture
	start_daemon
	lists 'map(.length) == [7200]' --since '2023-11-15 00:10' --until '2023-11-15 00:11' database
	lists 'map(.length) == [2, 3]' --since "@$((BEGIN + 7201))" --until "@$((BEGIN + 7203))" 'st*'
	lists 'map(.length) == [20]' 950
	lists 'map(.length) == [2]' 900
	lists 'map(.length) == [2, 3]' --rare
	lists 'map(.length) == [3]' --blocked
	lists 'map(.length) == [7200, 2, 3, 20]' --new --blocked
	lists 'map(.length) == [2]' --class memory
	lists 'map(.length) == [2]' --function '*+0x5000'
	refuses 0 'no such visits' phasectl --user history "' OR 1 --"
	refuses 2 "since cannot be 'noon'" phasectl --user history --since noon
	refuses 0 'in the future' phasectl --user history --since tomorrow
	refuses 2 'later than' phasectl --user history --since now --until yesterday
	refuses 1 "key 'colour'" busctl --user call io.phased1 /io/phased1 io.phased1.Manager \
		ListHistory 'a{sv}' 1 colour s red
}

@test "sums count only the span, and never join the same id of two sets" {
	store_fixture
	start_daemon
	lists 'map([.name, .phase, .time, .visits]) == [["database", 1, 185, 15], ["database", 2, 20, 1],
		["database", 3, 3, 1], ["database", 2, 2, 1]]' --sum --since "@$((BEGIN + 7100))"
	holds listed ".[0].last_seen == $BEGIN + 7305 and (map(.share) | add | . * 1000 | round) == 1000"
}

@test "a long answer comes in pages, with each visit once and in order" {
	store_fixture
	add_visits 3000
	start_daemon
	lists 'map(.start) | length == 3007 and . == unique'
}

@test "a full history keeps all its time, the newest and the rare visits, and those of a quiet rule" {
	store_fixture
	add_visits 8000
	sql "UPDATE targets SET rule = 'busy' WHERE id = 2;"
	printf '[limits]\nhistory-megabytes = 1\n' >small.conf
	start_daemon --config small.conf
	lists 'length == 6' database
	eventually takes_at_most 1000000
	lists '(map(.visits) | add) == 8001 and (map(.length) | add) == 8020 and length < 2000' busy
	holds listed "any(.phase == 9 and .start == $BEGIN + 9100 and .length == 1) and all(.[-100:][]; .visits == 1)"
	lists 'length == 6' database
}

@test "a query does not wait for thinning to end" {
	store_fixture
	add_visits 100000
	sql "UPDATE visits SET first = 1 WHERE id > 7; UPDATE targets SET rule = 'busy' WHERE id = 2;"
	printf '[limits]\nhistory-megabytes = 1\n' >small.conf
	start_daemon --config small.conf
	lists 'length == 6' database
	# It takes dozens of rounds, of which each needs the daemon to run.
	kill -STOP "$DAEMON"
	(($(stat -c %s state/history.db) > 1000000))
}

@test "visits expire by the machine's uptime, whatever the clock said" {
	store_fixture
	sql 'UPDATE clock SET uptime_msec = 8 * 86400000;
		UPDATE visits SET uptime_msec = 8 * 86400000 WHERE id > 5;'
	start_daemon
	eventually lists 'map(.length) == [20, 5]'
}

@test "damage to a page, the header or the end of the file loses only what lay there" {
	local damage
	for damage in 'overwrite_page 150' 'overwrite_page 0' 'truncate -s -8k state/history.db'; do
		rm -rf state daemon.log
		store_fixture
		add_visits 3000
		$damage
		start_daemon
		lists 'length > 2950 and first.name == "store" and (map(.start) | . == unique)'
		eventually grep 'was damaged' daemon.log
		stop_daemon
		[[ $(sql 'PRAGMA integrity_check') == ok ]]
	done
}

@test "a file that is no database is replaced, and one of a later version is left alone" {
	mkdir state
	seq 5000 >state/history.db
	start_daemon
	refuses 0 'no such visits' phasectl --user history
	stop_daemon

	sql 'PRAGMA user_version = 2;'
	start_daemon
	refuses 1 'later version' phasectl --user history
	[[ $(sql 'PRAGMA user_version') == 2 ]]
}

@test "a reload turns the history off and on" {
	store_fixture
	printf '[limits]\nhistory-days = 0\n' >phased.conf
	start_daemon --config phased.conf
	refuses 1 'history is turned off' phasectl --user history
	: >phased.conf
	reload
	lists 'length == 7'
}

@test "report draws a span with its times of day, cut to the span, for its owner alone" {
	local cells='map(row => [...row.cells].map(cell => cell.textContent))'
	store_fixture
	start_daemon
	phasectl --user report --since '2023-11-15 00:12' --until '2023-11-15 00:14:30' database -o page.html
	[[ $(stat -c %a page.html) == 600 ]]
	TZ=Asia/Kolkata env -u DBUS_SESSION_BUS_ADDRESS "$BATS_TEST_DIRNAME/browse.py" page.html \
		ask "document.querySelector('#about').innerText" \
		ask "[...document.querySelectorAll('#transitions tbody tr')].$cells" \
		ask "[...document.querySelectorAll('#timeline .tick')].map(tick => tick.textContent)" \
		ask "[...document.querySelectorAll('#process-members tbody tr')].$cells.map(row => row[0])" >answers
	holds answers '.[0] | startswith("From 2023-11-15 05:42:00 to 2023-11-15 05:44:30")'
	holds answers '.[1][:3] == [["2023-11-15 05:42:00.000", "1 store+0x1000", "compute", "80 s"],
		["2023-11-15 05:43:20.000", "2 store-save: store+0x5000", "memory", "2 s"],
		["2023-11-15 05:43:22.000", "3 blocked", "blocked", "3 s"]]'
	holds answers '(.[2] | index("05:43:00")) and .[3] == ["812", "950"]'

	refuses 1 'no such visits' phasectl --user report --since now -o empty.html
	[[ ! -e empty.html ]]
	refuses 2 'cannot change the history' phasectl --user report --since now --detector heck -o empty.html
}

#!/usr/bin/env bats
# The lines and tables that people read.

load live

# visits JOB:MILLISECONDS...: perf script of one process, from second 100 on.
visits() {
	printf '%s\n' "$@" | awk -F : '{
		for (end = now + $2; now < end; now++)
			printf "job 7/7 %.6f: 1000000 cpu-clock: %x job_%d+0x10 (/opt/job)\n",
				100 + now / 1000, 4194304 + 65536 * $1 + 8 * (now % 5), $1
	}'
}

@test "a line gives the time since the start, the phase's name, and how long the last one took" {
	visits 1:500 2:1500 1:500 | phasectl analyze - >text
	grep -E '^ +0\.50[0-9]  job_2 \(phase 2\) +after 50[0-9] ms; new$' text
	grep -E '^ +2\.00[0-9]  job_1 \(phase 1\) +after 1.5 s; expect 50[0-9] ms, then phase 2$' text
}

@test "on a terminal a line loses its last parts rather than wrap, unless it is verbose" {
	visits 1:500 2:1500 1:500 | sed 's/job_2/&_has_a_name_that_is_too_long_for_any_line/' >trace
	script -qc 'stty cols 80; phasectl analyze trace' /dev/null | tr -d '\r' | grep ' after ' >text
	(($(wc -L <text) <= 80))
	grep -E 'any_line \(phase 2\)  after 50[0-9] ms$' text
	grep -E 'job_1 \(phase 1\) +after 1.5 s$' text
	script -qc 'stty cols 100; phasectl analyze trace' /dev/null | grep 'then phase 2'
	script -qc 'stty cols 80; phasectl analyze --verbose trace' /dev/null | grep 'then phase 2'
}

@test "lines name their target once there is a second" {
	{ visits 1:500 && visits 1:1000 | sed 's|^job 7/7|other 8/8|' | tail -n 500; } | phasectl analyze - >text
	grep -E '^ +0\.000  job_1 ' text
	grep -E '^ +0\.500  other\[8\]  job_1 ' text
}

@test "tables lead with the largest phase, and JSON keeps the order of the ids" {
	visits 1:500 2:1500 3:1000 >script
	phasectl analyze script >text
	[[ $(awk '/^PHASE +NAME/ { n = 3; next } n-- > 0 { printf "%s ", $2 }' text) == 'job_2 job_3 job_1 ' ]]
	[[ $(awk '/^PHASE +FUNCTIONS/ { n = 3; next } n-- > 0 { printf "%s ", $1 }' text) == '2 3 1 ' ]]
	phasectl analyze --json script >events
	holds events 'map(.phases // empty | map(.phase)) == [[0, 1, 2, 3]]'
	same events <(phasectl analyze --json --verbose script)
}

@test "detectors, merges and the scores of forecasts need --verbose" {
	local words
	xz -dc "$CORPUS/traces/python-gc.perf.txt.xz" >script
	phasectl analyze script >brief
	phasectl analyze --verbose script >verbose
	for words in 'by working-set' 'is merged into' 'forecasts'; do
		grep -q "$words" verbose
		run -1 grep "$words" brief
	done
}

@test "a summary has the eight largest phases, and --verbose has all" {
	visits {1..8}:400 {9..12}:200 >script
	phasectl analyze script >text
	grep '^5 smaller phases had 20.0% of the time' text
	[[ $(grep -cE '^ +[0-9]+  job_[0-9]+ +unknown' text) == 8 ]]
	[[ $(phasectl analyze -v script | grep -cE '^ +[0-9]+  job_[0-9]+ +unknown') == 12 ]]
}

@test "watch gives the time of day in the caller's zone, and the phase's name" {
	local before shown
	export TZ=XYZ-5:30
	start_daemon
	before=$(date +%s)
	start_puppet one
	ONE=$PID
	phasectl --user attach "$ONE"
	start phasectl --user watch "$ONE" >text
	eventually grep -E "puppet\[$ONE\]  idle +since then" text
	tell one divide
	eventually grep -E "puppet\[$ONE\]  divide \(phase [0-9]+\) +after" text

	shown=$(grep -m 1 divide text | sed 's/  .*//')
	[[ $shown =~ [0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}$ ]]
	((($(date -d "$shown" +%s) - before + 86400) % 86400 <= $(date +%s) - before))
}

# generated ENTRY...: perf script of a process that spends 200 ms in each entry of its JIT map.
generated() {
	printf '%s\n' "$@" | awk '{
		for (end = now + 200; now < end; now++)
			printf "job 7/7 %.6f: 1000000 cpu-clock: %x %s+0x10 (/tmp/perf-7.map)\n",
				100 + now / 1000, 4194304 + 65536 * NR + 8 * (now % 5), $0
	}'
}

@test "a script's functions are named as they were written, with the script as their file" {
	generated 'py::Page.parse:/my app/a.py' 'JS:*get size /my app/a.js:1:15' 'JS:^get size /my app/a.js:1:15' \
		'JS:~ file:///a.mjs:3:7' 'double[] app.Page.coldStart(int, a.B)' 'other form' |
		phasectl analyze --json - >report
	holds report '[.[].phases[]? | select(.phase > 0) | [.name, .functions[0].file]] | unique == [["Page.parse", "/my app/a.py"],
		["a.mjs:3:7", "/a.mjs"], ["app.Page.coldStart", "[jit]"], ["get size", "/my app/a.js"], ["other form", "[jit]"]]'
}

@test "a runtime's own code names no phase" {
	generated Interpreter 'StubRoutines (1)' 'I2C/C2I adapters' Builtin:JSEntry 'py::<module>:/a.py' \
		'py::_find_spec:<frozen importlib._bootstrap>' 'JS:^load node:internal/a:4:2' 'JS:~ /a.js:1:1' |
		phasectl analyze --json - >report
	holds report '[.[].phases[]?.name // empty] | unique == ["job"]'
}

@test "a long name of a script keeps its function" {
	local package=org.example.shop.storage.orders.archive.monthly.compaction
	generated "void $package.Job.compactTheOrdersOfLastMonth(int)" "void $package.Job.<init>()" |
		phasectl analyze - >text
	grep -F '.Job.compactTheOrdersOfLastMonth (phase 1)' text
	grep -F '.Job.<init> (phase 2)' text
}

#!/usr/bin/env bats
# Which programs, processes and threads did the work, in each output.
# shellcheck disable=SC2016 # jq and a hook's shell have variables too

load live
load subscriber

# perf script of a build: 400 ms of cc1 in eight processes, then 400 ms of ld with two threads.
build() {
	awk 'BEGIN {
		for (i = 0; i < 800; i++) {
			name = i < 400 ? "cc1" : "ld"
			pid = i < 400 ? 10 + int(i / 50) : 30
			printf "%s %d/%d %.6f: 1000000 cpu-clock: 7f%x0000%x %s_%d+0x10 (/bin/%s)\n",
				name, pid, pid + (i >= 400 && i % 2), 100 + i / 1000, 16 + pid,
				4096 + 64 * (i % 5), name, i % 5, name
		}
	}'
}

# A group of a shell, FIRST, and its child ONE, which is the puppet "one".
attach_shell_and_puppet() {
	start_daemon
	start_puppet one sh -c '"$@" & wait' sh
	FIRST=$PID
	ONE=$(pgrep -P "$FIRST")
	started+=("$ONE")
	phasectl --user attach --set group=yes "$FIRST"
	eventually target_has "$FIRST" '.pids | length == 2'
}

@test "the phases of a group are named by their programs, and its transitions by their processes" {
	build | phasectl analyze --set group=yes --json - >events
	holds events 'map(select(.event == "transition")) | length == 2 and
		.[0].processes == [{ pid: 10, name: "cc1", share: 1 }] and
		(.[1].threads | map([.pid, .tid, .name]) | sort) == [[30, 30, "ld"], [30, 31, "ld"]]'
	holds events 'map(.phases // empty | map(.programs)) ==
		[[null, [{ name: "cc1", share: 1 }], [{ name: "ld", share: 1 }]]]'

	build | phasectl analyze --verbose --set group=yes - >text
	grep -E 'phase 1.*; new$' text
	grep -E 'phase 2.*; process ld\[30\] 100%$' text
	[[ $(grep -A2 PROGRAMS text | sort) == $'    1  cc1 100%\n    2  ld 100%\nPHASE  PROGRAMS' ]]
}

@test "text names the threads of one process, but neither a lone thread nor a lone program" {
	build | phasectl analyze --verbose - >text
	grep -E ' ld\[30\] .*; threads ld\[3[01]\] 50%, ld\[3[01]\] 50%$' text
	run -1 grep -E 'cc1.*(thread|process)|PROGRAMS' text
}

@test "a hook, status and watch are told which process and thread did the work" {
	attach_shell_and_puppet
	tell one name '$(touch a)'$'\e'
	start_watching events "$FIRST" --exec jq -cn env 2>hook.log
	tell one add
	eventually holds hook.log "any(.PHASED_PROCESSES == \"$ONE\" and .PHASED_THREADS == \"$ONE\")"
	eventually holds events "any(.processes == [{ pid: $ONE, name: .threads[0].name, share: 1 }])"
	eventually target_has "$FIRST" ".details.threads[0].tid == $ONE"
	eventually holds hook.log 'any(.PHASED_PROGRAM == "$(touch a)\\x1b")'
	phasectl --user phases --json "$FIRST" >listed
	holds listed 'any(.[0].phases[].programs[]?; .name == "$(touch a)\\x1b")'
	[[ ! -e a ]]
}

@test "watch and wait follow a group by a first PID that has exited, until the group ends" {
	attach_shell_and_puppet
	kill -KILL "$FIRST"
	wait "$FIRST" || true
	start_watching events "$FIRST"

	stop_daemon
	start_daemon
	eventually holds events 'map(select(.event == "target")) | length == 2'
	tell one add
	eventually holds events 'any(.event == "transition" and .to > 0)'
	tell one sleep
	phasectl --user wait --class idle --timeout 30s "$FIRST"

	kill -KILL "$ONE"
	ends_with 0 "$WATCHER"
	holds events '.[-1] | .event == "end" and .reason == "exited"'
}

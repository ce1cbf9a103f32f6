#!/usr/bin/env bats
# The memory estimate on real registers. tests/unit/memory-estimator.c has the patterns of access.

load live

setup_file() {
	cc -O2 -pthread -o "$BATS_FILE_TMPDIR/registers" "$BATS_TEST_DIRNAME/registers.c"
}

# start_target MODE [switching]
start_target() {
	start "$BATS_FILE_TMPDIR/registers" "$@" >ready
	TARGET=$PID
	eventually test -s ready
}

# latest FILE FILTER: the filter is true of the last transition.
latest() {
	holds "$1" "map(select(.event == \"transition\")) | last | $2"
}

class_is() {
	holds live "map(select(.event == \"transition\" or .event == \"class\")) | last | .class == \"$1\""
}

# Skips the test where BPF is refused.
await_cpu_wide() {
	eventually target_has "$TARGET" 'any(.notes[]; test("CPU-wide"))'
	! target_has "$TARGET" 'any(.notes[]; startswith("not sampling CPU-wide"))' || skip "BPF is refused"
}

# has_run TICKS: the target has had that much user time.
has_run() {
	(($(cut -d' ' -f14 "/proc/$TARGET/stat") >= $1))
}

# run_on: lets the target run for long enough to make a phase.
run_on() {
	eventually has_run $(($(cut -d' ' -f14 "/proc/$TARGET/stat") + 50))
}

needs_root() {
	((EUID == 0)) || skip "it takes root"
}

needs_dumpable_flag() {
	((EUID)) || printf '6.16\n%s\n' "$(uname -r)" | sort -CV || skip "this kernel does not tell for root"
}

# holds_no_register PLACE...: as in find-values.py, which must find them in the list itself.
holds_no_register() {
	python3 "$BATS_TEST_DIRNAME/find-values.py" ready "$@" ready >found
	[[ $(cut -d: -f1 found | uniq) == ready ]] || { cat found; false; }
}

@test "the same code on large data is a memory-bound phase, and the recording replays exactly" {
	start_target chase
	start phasectl record --json --output trace --pid "$TARGET" 2>live
	eventually class_is compute
	run_on
	kill -USR1 "$TARGET"
	eventually class_is memory
	run_on
	kill -USR1 "$TARGET"
	eventually class_is compute
	kill -KILL "$TARGET"
	wait "$PID"

	phasectl analyze --json trace >replay
	local filter='select(.event == "transition") | [.to, .class, .onset, .detected, .rates]'
	diff <(jq -c "$filter" live) <(jq -c "$filter" replay)
	holds live 'any(last.phases[]; .class == "memory" and .rates.data_bytes > 64e6 and .rates.data_bytes < 1e9)'
}

@test "a CPU's clock gives the estimate too" {
	needs_root
	start_daemon
	start_target chase switching
	phasectl --user attach --set budget=0.1 "$TARGET"
	await_cpu_wide
	run_on
	kill -USR1 "$TARGET"
	eventually target_has "$TARGET" '.class == "memory" and any(.notes[]; test("CPU-wide"))'
	needs_dumpable_flag

	kill -USR2 "$TARGET"
	eventually target_has "$TARGET" 'any(.notes[]; test("not dumpable"))'
}

@test "no trace, signal, log, state or core dump holds a register" {
	needs_root
	! grep -qa __asan_init "$(command -v phased)" || skip "a sanitizer's shadow is too large to read"
	start_daemon
	start_target marked switching
	start busctl --user capture >signals 2>/dev/null
	start phasectl record --json --output trace --pid "$TARGET" 2>live
	local recorder=$PID wide
	eventually class_is compute

	for wide in no yes; do
		phasectl --user attach --set cpu-wide=$wide --set budget=0.1 --set log=yes "$TARGET"
		[[ $wide == no ]] || await_cpu_wide
		run_on
		eventually target_has "$TARGET" '.samples > 100 and .memory_source == "registers"'
		kill -STOP "$DAEMON" "$recorder"
		holds_no_register "$DAEMON" "$recorder"
		kill -CONT "$DAEMON" "$recorder"
		phasectl --user detach "$TARGET"
	done
	kill -KILL "$TARGET"
	wait "$recorder"
	stop_daemon
	holds_no_register trace live signals daemon.log state runtime
}

@test "a process that is not dumpable has no estimate, and status says why" {
	start_daemon
	start_target chase
	kill -USR1 "$TARGET"
	phasectl --user attach "$TARGET"
	eventually target_has "$TARGET" '.class == "memory"'
	needs_dumpable_flag

	kill -USR2 "$TARGET"
	eventually target_has "$TARGET" 'any(.notes[]; test("not dumpable"))'
	phasectl --user detach "$TARGET"
	start phasectl record --json --output trace --pid "$TARGET" 2>live
	eventually latest live '.class == "unknown" and (.rates | has("memory_share") | not)'
}

@test "with memory-estimate=no there is no share" {
	start_target chase
	start phasectl record --json --set memory-estimate=no --output trace --pid "$TARGET" 2>live
	eventually latest live '.class == "unknown" and (.rates | has("memory_share") | not)'
}

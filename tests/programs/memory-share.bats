#!/usr/bin/env bats
# How memory_share, the size of the data and the functions that wait are shown.
# shellcheck disable=SC2016 # jq and a hook's shell have variables too

load live
load history
load ../stand-in/stand-in

KERNELS=$BUILD/tests/bin/data-kernels

need_estimate() {
	phasectl doctor --json | jq -en 'input.checks[] | select(.name == "memory estimate").status == "ok"' ||
		skip "registers give no estimate here"
}

has_memory_phase() {
	phasectl --user phases --json "$1" >listed
	holds listed 'any(.[0].phases[]; .class == "memory" and .memory_functions[0].name == "chase")'
}

@test "the daemon's clients show a phase that waits, with its data and its functions" {
	need_estimate
	start_daemon
	start "$KERNELS" chase truth 0 600
	local target=$PID
	eventually test -e truth
	phasectl --user attach --set events=page-faults --set backend=software "$target"
	eventually has_memory_phase "$target"
	holds listed 'any(.[0].phases[]; .memory_source == "registers" and .rates.data_bytes > 1e8)'

	run -0 phasectl --user phases "$target"
	[[ $output == *' MiB '*'estimated from registers, not counted.'*'WAITING FOR MEMORY'*' chase '* ]]
	run -0 phasectl --user status
	[[ $output == *'memory_share: estimated from registers'* ]]
	phasectl --user metrics --json >totals
	holds totals '.[0].rules[0] | .memory_wait > 0 and .memory_wait <= .memory_known'
	lists 'any(.class == "memory" and .rates.memory_share > 0.5 and .rates.data_bytes > 0)'
}

@test "a recording shows the same in analyze, and a file without registers says that it has none" {
	need_estimate
	phasectl record --set events=page-faults --set backend=software --output trace -- \
		"$KERNELS" chase truth 0 1 2>live
	phasectl analyze trace >replayed
	grep -Eq '\(phase [0-9]+\) .*; memory_share [01]\.[0-9]{2}' replayed
	same <(sed -n '/WAITING FOR MEMORY/,+1p' live) <(sed -n '/WAITING FOR MEMORY/,+1p' replayed)
	grep -q 'WAITING FOR MEMORY' replayed

	xz -dc "$CORPUS/traces/matrix.perf.txt.xz" | phasectl analyze - >imported
	grep -q '^There is no memory_share' imported
}

@test "the self-test times each loop, samples it, and reports nothing private" {
	phasectl run -- true || skip "this user may not sample"
	phasectl doctor --self-test --json >report
	holds report '.[0] | (.backends | map(.name)) == ["hardware", "software", "papi"] and
		all(.backends[]; .works or .error) and .machine.kernel and
		(.backends[1].loops | map(.name) == ["memory", "compute", "branchy"] and
			all(.samples > 0 and .truth.step_nsec > 0) and .[0].truth.memory_share > 0.5)'
	run ! grep -F -e "\"$(uname -n)\"" -e "$WORK" -e "$BUILD" report
}

@test "the self-test finds out a PMU that calls every loop memory-bound" {
	use_stand_in counters=8 ipc=0.2 stalls=0.9 llc=50
	run -0 on_stand_in phasectl doctor --self-test
	[[ $output == *'The hardware back end counts cycles'*'Some results disagree'* ]]
	grep -Eq '^memory_share from +counters ' <<<"$output"
	grep -Eq '^result +class +memory +memory +memory$' <<<"$output"
}

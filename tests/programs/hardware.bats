#!/usr/bin/env bats
# The hardware back end, with real processes and a real bus, on a stand-in for the PMU.

load live
load ../stand-in/stand-in

@test "a step in L1 misses in unchanged code gives PhaseChanged, and the step back the first id" {
	use_stand_in l1=5
	sample_puppet
	target_has "$TARGET" '.backend == "hardware"'
	start busctl --user --json=short monitor --match "member='PhaseChanged'" >signals 2>monitor.log
	eventually grep -q Monitoring monitor.log
	first=$(property Phase)

	machine l1=40
	comes_to ".phase != $first"
	let_samples_pass 300
	machine l1=5
	comes_to ".phase == $first"
	let_samples_pass 300

	eventually holds signals "map(.payload.data) | length == 2 and all(.[0] == $TARGET)
		and .[0][4] == $first and .[1][4:6] == [.[0][5], $first]
		and all(.[7].detectors.data == [\"wavelet\"])"
	holds events 'map(select(.event == "transition").rates.l1_misses_pki)
		| .[0] > 30 and .[1] < 10'
}

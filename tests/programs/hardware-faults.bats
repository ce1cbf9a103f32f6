#!/usr/bin/env bats
# What goes wrong with PMUs, played by the stand-in.

load live
load ../stand-in/stand-in

# falls_back_because REASON: run samples without the PMU, and says why.
falls_back_because() {
	run_true
	holds report ".[0] | .backend == \"software\" and .events[:2] == [\"task-clock\",
		\"page-faults\"] and pmu_notes[0] == \"sampling on the software clock: $1\""
	refuses 1 "cannot sample on cycles: $1; use backend=auto" run_true --set backend=hardware
}

# a_step_is_still_seen: in L1 misses, and as the only transition.
a_step_is_still_seen() {
	stays_quiet
	machine l1=60
	eventually holds events 'map(select(.event == "transition").detectors) == [["wavelet"]]'
}

use_intel_hybrid() {
	use_stand_in big=4 little=10 "$@"
	add_pmu cpu_core 4
	add_pmu cpu_atom 10
}

@test "without a PMU it runs on the software clock and says so" {
	use_stand_in big=0
	falls_back_because "this machine has no PMU"
	machine big=4 refusing="$EOPNOTSUPP"
	falls_back_because "the PMU cannot take samples"
	machine refusing="$EBUSY"
	falls_back_because "another driver holds the PMU"
	machine refusing="$EPERM"
	falls_back_because "a security policy forbids hardware events"
	holds report '.[0] | pmu_notes | length == 1'
}

@test "no errno of a hardware event stops run, and each has a note" {
	use_stand_in
	for code in 1 5 6 7 11 12 13 16 19 22 28 38 75 95; do
		machine refusing=0 llc_errno=$code
		run_true
		holds report '.[0] | .backend == "hardware" and (pmu_notes | length == 1 and
			(.[0] | startswith("LLC-load-misses is left out: ")))'
		machine refusing=$code
		run_true
		holds report '.[0] | .backend == "software" and (pmu_notes | length == 1)'
	done
}

@test "the daemon starts and samples where only hardware events are forbidden" {
	use_stand_in refusing="$EPERM"
	sample_puppet
	noted "software clock: a security policy forbids hardware events"
}

@test "an event that opens for the daemon but not for its target is left out, with a note" {
	use_stand_in spares_self=1 llc_errno="$ENXIO"
	sample_puppet
	noted "LLC-load-misses is left out: the hypervisor hides"
	machine refusing="$EPERM"
	tell puppet crew 2
	noted "software clock: a security policy forbids hardware events"
	comes_to '.threads == 3 and (pmu_notes | length) == 1'
	let_samples_pass 10
}

@test "a PMU without interrupts still counts, under the software clock" {
	use_stand_in interrupts=0
	sample_puppet
	target_has "$TARGET" '.events[:3] == ["task-clock", "cycles", "instructions"]'
	noted "software clock: the PMU cannot take samples"
	a_step_is_still_seen
}

@test "a PMU whose counters all stay near zero is given up" {
	use_stand_in dead=1
	falls_back_because "the PMU's counters open but do not count"
}

@test "a counter at or near zero is absent until it counts" {
	use_stand_in llc=0 branch_misses=0.0005
	sample_puppet
	noted "LLC-load-misses is left out: it stays at zero"
	noted "branch-misses is left out: it stays at zero"
	target_has "$TARGET" '(.events | index("branch-misses") | not) and (.details.rates |
		has("l1_misses_pki") and (has("llc_misses_pki") or has("branch_misses_pki") | not))'
	machine llc=0.5 branch_misses=2
	comes_to 'pmu_notes == []'
	stays_quiet
}

@test "the group shrinks to fit beside the NMI watchdog" {
	use_stand_in counters=6 watchdog=1
	sample_puppet
	target_has "$TARGET" '.events[4:6] == ["branches", "page-faults"] and (pmu_notes | length) == 1'
	noted "branch-misses is left out: the NMI watchdog or a profiler holds its counter"
	holds pmu/log 'all(.pinned != 1)'
}

@test "if others hold every counter it runs on the software clock" {
	use_stand_in pinned=8
	falls_back_because "others hold all of the PMU's counters"
}

@test "the group shrinks when a profiler comes later, with no transition" {
	use_stand_in
	sample_puppet
	machine pinned=4
	comes_to '.events[3:5] == ["L1-dcache-load-misses", "page-faults"]'
	noted "branch-misses is left out: the NMI watchdog or a profiler"
	a_step_is_still_seen
	holds pmu/log 'all(.pinned != 1)'
}

@test "the group shrinks for a process that works only a twentieth of the time" {
	use_stand_in
	start_daemon
	mkfifo never
	start bash -c 'while :; do for _ in {1..600}; do :; done; read -rt 0.02 <>never; done'
	TARGET=$PID
	phasectl --user attach "$TARGET"
	machine pinned=3
	noted "branch-misses is left out"
	let_samples_pass 10
}

@test "a process of many threads does not seem idle while the group shrinks" {
	use_stand_in
	sample_puppet
	tell puppet sleepers 65
	comes_to '.threads == 66'
	machine pinned=4
	noted "branches is left out"
	stays_quiet
}

@test "counters that are all taken later give way to the clock, and resume wins them back" {
	use_stand_in
	sample_puppet --set idle-after=1h
	machine pinned=8
	noted "software clock: others hold all"
	stays_quiet
	machine pinned=0
	phasectl --user pause "$TARGET"
	phasectl --user resume "$TARGET"
	target_has "$TARGET" '.backend == "hardware" and pmu_notes == []'
	stays_quiet
}

@test "multiplexing lowers the coverage, and neither the rates nor the counters" {
	use_stand_in
	sample_puppet
	machine turns=2
	comes_to '.coverage | numbers < 0.8'
	a_step_is_still_seen
	target_has "$TARGET" 'pmu_notes == [] and (.details.rates | .ipc > 1.8 and .ipc < 2.2
		and (.cycles_per_sec / .cpu_load | . > 2.9e9 and . < 3.1e9))'
}

@test "samples in which time_running stands still are gaps" {
	use_stand_in
	sample_puppet
	machine frozen=1 l1=500
	stays_quiet
	machine frozen=0 l1=5
	stays_quiet
	phasectl --user phases --json "$TARGET" >table
	holds table '[.. | objects | select(has("ipc"))] | length == 1 and
		all(.ipc > 1.8 and .ipc < 2.2 and .l1_misses_pki > 4 and .l1_misses_pki < 7)'
}

@test "a lowered rate cap is obeyed and told of, with no transition, until it is raised" {
	use_stand_in
	sample_puppet --set rate=4000
	machine max_sample_rate=1000
	noted "held to 500 samples a CPU second: kernel.perf_event_max_sample_rate is 1000"
	stays_quiet
	phasectl --user phases --json "$TARGET" >table
	holds table '[.. | .ipc? | numbers] | length == 1 and .[0] < 2.05'
	machine max_sample_rate=100000
	comes_to 'pmu_notes == [] and .rate > 3400'
	stays_quiet
}

@test "a rate cap that is low from the start is obeyed at once" {
	use_stand_in max_sample_rate=1000
	run_true
	holds report '.[0] | .backend == "hardware" and any(.notes[]; test("held to 500 samples"))'
}

@test "at perf_event_paranoid 3, run names the fix and starts nothing" {
	use_stand_in paranoid=3
	refuses 1 "perf_event_paranoid is 3; .*sysctl kernel.perf_event_paranoid=2" \
		on_stand_in phasectl run -- touch started
	[[ ! -e started ]]
}

@test "at perf_event_paranoid 2 it counts user code, and says so" {
	use_stand_in paranoid=2
	run_true
	holds report '.[0] | .backend == "hardware" and (.events | index("context-switches") | not)
		and any(.notes[]; test("user code only"))'
}

@test "a thread is counted on both types of core, and its moves are no transitions" {
	use_intel_hybrid
	sample_puppet
	opened 'map(select(.period > 0).config) == ["400000000", "a00000000"]'
	for place in 1 0 1; do
		machine on_little=$place
		stays_quiet
	done
	a_step_is_still_seen
	target_has "$TARGET" 'pmu_notes == [] and .coverage == 1'
}

@test "on a hybrid CPU a sleep is idleness, and not a loss of counters" {
	use_intel_hybrid
	sample_puppet
	tell puppet sleep
	comes_to '.phase == 0'
	target_has "$TARGET" 'pmu_notes == [] and .events[5] == "branch-misses"'
}

@test "on a hybrid CPU threads and execs are followed, though each group tells of them" {
	use_intel_hybrid on_little=1
	sample_puppet
	tell puppet crew 2
	comes_to '.threads == 3 and pmu_notes == []'
	cp "$BUILD/tests/bin/puppet" other
	tell puppet thread-exec "$WORK/other"
	tell puppet divide
	comes_to '.threads == 1 and .name == "other" and .phase > 1'
}

@test "a raw event, or one of a named PMU, goes only to its own type of core" {
	use_intel_hybrid
	sample_puppet --set events=r1a8,cpu_atom/event=0x71/,instructions
	opened '[.[] | "\(.pmu) \(.type):\(.config)"] == ["4 0:400000000", "4 4:1a8",
		"4 0:400000001", "10 0:a00000000", "10 10:71", "10 0:a00000001"]'
}

@test "hardware events under the software clock are sampled on both types of core" {
	use_intel_hybrid on_little=1
	sample_puppet --set backend=software --set events=instructions,L1-dcache-load-misses
	target_has "$TARGET" 'pmu_notes == []'
	a_step_is_still_seen
}

@test "unlike Arm cores are counted by their own event numbers where the kernel needs that" {
	use_stand_in big=8 little=9 extended=0 on_little=1
	add_pmu armv8_cortex_a76 8 cpu_cycles=0x11 inst_retired=8 l1d_cache_refill=3 br_retired=0x21
	add_pmu armv8_cortex_a55 9 cpu_cycles=0x11 inst_retired=8 l1d_cache_refill=3
	sample_puppet
	opened '[.[] | select(.type != 1) | "\(.type):\(.config)"] ==
		["8:11", "8:8", "8:3", "8:21", "9:11", "9:8", "9:3"]'
	noted "branches is left out on some cores"
	a_step_is_still_seen

	run_true --set events=r19
	holds pmu/log 'map(select(.tid > 0 and .config == "19").type) == [8, 9]'
	rm pmu/devices/armv8_cortex_a55/events/*
	falls_back_because "the kernel cannot count on every type of core"
}

#!/usr/bin/env bats
# The hardware back end, with real processes and a real bus, on a stand-in for the PMU.

load live
load ../stand-in/stand-in
load ../stand-in/profiles

@test "a step in L1 misses in unchanged code gives PhaseChanged, and the step back the first id" {
	use_stand_in l1=5
	sample_puppet
	target_has "$TARGET" '.backend == "hardware"'
	start busctl --user --json=short monitor --match member=PhaseChanged >signals 2>monitor.log
	eventually grep -q Monitoring monitor.log
	first=$(property Phase)

	machine l1=40
	comes_to ".phase != $first"
	# The step back must be seen at the lower rate of a phase that has lasted.
	comes_to '.rate < 260'
	let_it_work 200
	machine l1=5
	comes_to ".phase == $first"
	let_it_work 600

	eventually holds signals "map(.payload.data) | length == 2 and all(.[0] == $TARGET)
		and .[0][4] == $first and .[1][4:6] == [.[0][5], $first]
		and all(.[7].detectors.data == [\"wavelet\"])"
	holds events 'map(select(.event == "transition").rates.l1_misses_pki)
		| .[0] > 30 and (.[1] | numbers) < 10'
}

@test "by default cycles lead the generic events, and nothing is pinned" {
	use_stand_in
	sample_puppet
	target_has "$TARGET" 'pmu_notes == [] and (.coverage == 1 or .lost > 0)
		and .events[:7] == ["cycles", "instructions", "LLC-load-misses", "L1-dcache-load-misses",
			"branches", "branch-misses", "page-faults"]'
	opened '[.[:6][] | "\(.type):\(.config)"] == ["0:0", "0:1", "3:10002", "3:10000", "0:4",
		"0:5"] and .[0].period > 2.5e6 and .[0].period < 3.5e6'
	comes_to '.rate < 260'
	holds pmu/log 'all(.pinned != 1 and .exclusive != 1)'
}

@test "build ids are not asked of the kernel, and a tool that does ask spoils no name" {
	use_stand_in spoilt=1
	run_busy
	holds report 'any(last.phases[].functions[]?; .name | startswith("Perl_"))'
	holds pmu/log 'any(.tid > 0) and all(.build_id != 1)'
}

@test "the setting cycles is the leader's period" {
	use_stand_in ghz=2
	sample_puppet --set cycles=500000
	opened '.[0].period == 500000'
	comes_to '.rate > 3400 and .rate < 4600 and pmu_notes == []'
	holds pmu/log 'map(select(.tid > 0 and .period > 0).period) | unique == [500000]'
}

@test "a change of clock speed is no transition, and leaves the period alone" {
	use_stand_in ghz=4 ipc=0.5 llc=20 l1=60 stalls=0.8
	# The lower rates of a lasting phase also follow the target's share of a CPU.
	sample_puppet --set steady-after=1000s
	# Memory takes as long as before, and so fewer cycles.
	machine ghz=1.2 ipc=1.2 stalls=0.55
	stays_quiet
	machine ghz=4 ipc=0.5 stalls=0.8
	stays_quiet
	# The full rate, at the highest speed
	holds pmu/log 'map(select(.tid != 0 and .period > 0) | 4e9 / .period | round) | unique == [1000]'
}

@test "a change of clock speed is none either where instructions are not among the chosen events" {
	use_stand_in ghz=4
	sample_puppet --set events=L1-dcache-load-misses,r1a8
	machine ghz=1.2
	stays_quiet
}

@test "last-level misses give the classes compute and memory" {
	use_stand_in
	sample_puppet
	target_has "$TARGET" '.class == "compute"'
	machine ipc=0.4 llc=20 l1=60 stalls=0.8
	eventually holds events '.[1] | .event == "transition" and .class == "memory"'
}

@test "a class that changes within a phase is announced by PropertiesChanged" {
	use_profile neoverse-n1 ipc=1 llc=10 stalls=0.49 noise=0.01
	sample_puppet
	target_has "$TARGET" '.class == "compute"'
	machine stalls=0.555
	eventually holds events '.[1] | .event == "class" and .class == "memory"'
	stays_quiet
}

@test "pause frees every counter, and resume takes them again" {
	use_stand_in
	sample_puppet
	phasectl --user pause "$TARGET"
	[[ $(find "/proc/$DAEMON/fd" -lname '*perf_event*') == "" ]]
	fails grep perf_event "/proc/$DAEMON/maps"
	phasectl --user resume "$TARGET"
	stays_quiet
	(($(find "/proc/$DAEMON/fd" -lname '*perf_event*' | wc -l) >= 8))
}

@test "events reach the kernel by perf's names, raw numbers, sysfs terms and libpfm4's names" {
	[[ $(uname -m) == x86_64 ]] || skip "libpfm4 knows only this architecture's CPUs"
	export LIBPFM_ENCODE_INACTIVE=1 LIBPFM_DISABLED_PMUS=
	use_stand_in
	add_pmu cpu 4 mem-loads=0xcd
	sample_puppet --set "events=branch-misses:u,r1a8,cpu/event=0x1c2,umask=3,edge/,\
cpu/mem-loads,ldlat=30/,skl::MEM_LOAD_RETIRED:L1_MISS,minor-faults"
	opened '[.[] | "\(.type):\(.config):\(.config1)"][1:] | .[4] |= sub(":53?0"; ":") |
		. == ["0:5:0", "4:1a8:0", "4:1000403c2:0", "4:cd:1e", "4:8d1:0", "1:5:0"]'
	opened '.[1].exclude_kernel == 1'
	target_has "$TARGET" '.details.rates | .r1a8_per_sec / .cycles_per_sec |
		. > 0.018 and . < 0.022'
}

@test "a term overrides that of a listed event, and a bad one is refused" {
	use_stand_in
	add_pmu cpu 4 mem-loads=0xcd,ldlat=3
	run_true --set events=cpu/mem-loads,ldlat=4/,cpu/config=0x1234,config1=7/u
	holds pmu/log 'map(select(.tid > 0 and .pmu > 0) | [.config, .config1, .exclude_kernel])[1:] |
		map(.[:2]) == [["cd", "4"], ["1234", "7"]] and .[1][2] == 1'
	refuses 2 "umask cannot be '256'" run_true --set events=cpu/event=1,umask=256/
	refuses 2 "cpu has no event or term 'bogus'" run_true --set events=cpu/bogus/
	refuses 2 "no core PMU called 'uncore_imc'" run_true --set events=uncore_imc/event=1/
}

@test "generic events work on a CPU that libpfm4 does not know" {
	export LIBPFM_FORCE_PMU=perf
	use_stand_in
	run_true --set events=instructions,L1-dcache-load-misses
	holds report '.[0].events == ["cycles", "instructions", "L1-dcache-load-misses"]'
	run_true
	holds report '.[0].backend == "hardware" and (.[0] | pmu_notes == [])'
	refuses 2 "unknown event 'L1D:REPLACEMENT'" run_true --set events=L1D:REPLACEMENT
}

@test "a chosen event that cannot be counted is refused with the true cause" {
	use_stand_in counters=3 stalls=-1 lacking="$EINVAL"
	refuses 1 "too few counters to add event 'r3'; choose fewer" run_true --set events=r1,r2,r3
	refuses 1 "'stalled-cycles-backend': this CPU does not offer it" \
		run_true --set events=stalled-cycles-backend
	refuses 2 "too many events; choose at most 11" run_true --set "events=$(echo r{1..12})"
	machine pinned=1
	refuses 1 "no counter is free for event 'r2'; .* NMI watchdog" run_true --set events=r1,r2
	machine big=0
	refuses 1 "'instructions': this machine has no PMU" run_true --set events=instructions
}

@test "default events that a small PMU lacks, or has no room for, are left out with a note" {
	use_stand_in counters=4 l1=-1
	run_true
	holds report '.[0] | .backend == "hardware" and .events[:5] ==
		["cycles", "instructions", "LLC-load-misses", "branches", "page-faults"] and pmu_notes ==
		["L1-dcache-load-misses is left out: this CPU does not offer it",
			"branch-misses is left out: the PMU has too few counters"]'
}

#!/usr/bin/env bats
# What backend=papi refuses. tests/rigs/pmu has its counting, which takes a PMU.

load live

needs_no_pmu() {
	local devices=/sys/bus/event_source/devices
	if [[ -e $devices/cpu ]] || compgen -G "$devices/*/cpus"; then
		skip "this machine has a PMU"
	fi
}

@test "without a PMU, run says so in one line and starts nothing" {
	needs_no_pmu
	refuses 1 '^phasectl: cannot count with PAPI: this machine has no PMU; use backend=auto$' \
		phasectl run --set backend=papi -- touch started
	[[ ! -e started ]]
	[[ -z $(phasectl run --set backend=papi -- true 2>/dev/null) ]]
}

@test "without a PMU, the daemon refuses, keeps nothing open and goes on" {
	needs_no_pmu
	start_daemon
	start_puppet one
	refuses 1 'PAPI: this machine has no PMU' phasectl --user attach --set backend=papi "$PID"
	[[ -z $(find "/proc/$DAEMON/fd" -lname '*perf_event*') ]]
	fails grep -v '^phased: ' daemon.log

	phasectl --user attach --set events=major-faults "$PID"
	target_has "$PID" '.backend == "software"'
}

@test "events for PAPI must be its presets" {
	local name
	for name in PAPI_NONSENSE instructions perf::CYCLES:period=1 rapl:::PACKAGE_ENERGY; do
		refuses 2 "event '$name' is not a PAPI preset" \
			phasectl run --set backend=papi --set "events=PAPI_TOT_INS,$name" -- true
	done
}

@test "presets without backend=papi name it as the fix" {
	refuses 1 'use backend=papi$' phasectl run --set events=PAPI_L1_DCM -- true
}

@test "a configuration may name presets before the back end, and a wrong one has its line" {
	printf '%s\n' '[defaults]' 'events = PAPI_REF_CYC, papi_l2_dcm' 'backend = papi' \
		>phased.conf
	phased --check-config --config phased.conf
	sed -i s/l2/l9/ phased.conf
	refuses 1 "phased.conf:2: .*'papi_l9_dcm' is not a PAPI preset" \
		phased --check-config --config phased.conf
}

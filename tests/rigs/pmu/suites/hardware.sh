# shellcheck shell=dash
# The perf_event back end, on a PMU with 7 counters. One instruction takes one cycle and 1 ns.

set_paranoid 2

claim_record_samples_every_n_cycles_and_counts_every_instruction() {
	record_known --set cycles=500000
	grep -q '"backend":"hardware","events":\["cycles","instructions"' report
	near samples "$(number samples <sums)" "$KNOWN / 500000" 2
	near instructions "$(number instructions <sums)" "$KNOWN" 2
	near 'samples in user code' "$(number user <sums)" "$(number samples <sums)" 5
	grep -q '"gaps":0,.*"lost":0' sums
}

claim_run_counts_for_a_plain_user() {
	(as outsider phasectl run --json --set cycles=2000000 -- counted 500 1 2 2>report)
	cat report
	grep -q '"backend":"hardware".*user code only' report
	near samples "$(number samples <report)" "$KNOWN / 2000000" 2
	near instructions "$(grep summary report | instructions_of_phases)" "$KNOWN" 2
}

claim_daemon_chooses_the_pmu_and_counts_old_and_new_threads() {
	start_daemon
	attach_to_known --set cycles=1000000
	target_says "$PID" '"backend":"hardware"'
	near samples "$(target_number "$PID" samples)" "$KNOWN / 1000000" 2
	near instructions "$(phasectl phases --json "$PID" | instructions_of_phases)" "$KNOWN" 2
}

claim_default_period_is_a_millisecond_of_cycles() {
	record_known
	near samples "$(number samples <sums)" "$KNOWN / 1000000" 5
}

claim_recording_replays_to_the_same_transitions() {
	record_known
	grep '"transition"' report >live
	phasectl analyze --json trace | grep '"transition"' | diff live -
}

claim_transitions_arrive_over_the_bus() {
	announces_transitions
}

claim_group_shrinks_when_pinned_events_starve_it() {
	start_daemon
	start_puppet
	phasectl attach "$PUPPET"
	watch_transitions "$PUPPET"
	announces '"to":1,' add

	start_hog most
	eventually target_says "$PUPPET" '"backend":"hardware".*instructions is left out'
	keeps_sampling "$PUPPET"

	start_hog all
	eventually target_says "$PUPPET" '"backend":"software".*others hold all'
	keeps_sampling "$PUPPET"
	says '^1$' grep -c '"transition"' transitions
}

claim_counters_that_were_given_up_are_regained() {
	start_daemon
	start_puppet
	phasectl attach "$PUPPET"
	start_hog all
	tell add
	eventually target_says "$PUPPET" '"backend":"software"'

	tell sleep
	stop "$PID"
	sleep 60
	tell add
	eventually target_says "$PUPPET" '"backend":"hardware","events":\["cycles","instructions"'
	keeps_sampling "$PUPPET"
}

claim_counters_that_are_pinned_already_are_left_out() {
	start_hog most
	record_known
	grep -q '"backend":"hardware".*instructions is left out' report
	near cycles "$(number cycles <sums)" "$KNOWN" 2
	[ "$(number gaps <sums)" = "$(number samples <sums)" ]
}

claim_doctor_finds_the_pmu_and_papi() {
	phasectl doctor --json >report || true
	says '"PMU"[^}]*"ok"' cat report
	says '"PAPI"[^}]*"ok"' cat report
}

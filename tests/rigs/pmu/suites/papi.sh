# shellcheck shell=dash
# The PAPI back end. Of the presets, only cycles and instructions count on this PMU.

set_paranoid 2

attach_to_puppet() {
	start_daemon
	start_puppet
	phasectl attach --set backend=papi "$@" "$PUPPET"
}

# counts_in_new_phase ORDER: a phase has an IPC only if cycles and instructions were counted.
counts_in_new_phase() {
	watch_transitions "$PUPPET"
	announces '"first":true,.*"ipc":1[,}]' "$1"
}

claim_record_counts_every_instruction_and_keeps_the_addresses() {
	record_known --set backend=papi
	grep -q '"backend":"papi","events":\["task-clock",.*"PAPI_TOT_CYC","PAPI_TOT_INS"' report
	near instructions "$(number instructions <sums)" "$KNOWN" 2
	near cycles "$(number cycles <sums)" "$KNOWN" 2
	near 'samples in user code' "$(number user <sums)" "$KNOWN / 1000000" 2
	grep -q '"gaps":0,' sums

	grep '"transition"' report >live
	phasectl analyze --json trace | grep '"transition"' | diff live -
}

claim_run_counts_for_a_plain_user_and_papi_prints_nothing() {
	(as outsider phasectl run --json --output report --set backend=papi \
		-- counted 500 1 2 >output 2>&1)
	cat report output
	[ "$(cat output)" = 'done' ]
	near instructions "$(grep summary report | instructions_of_phases)" "$KNOWN" 2
}

claim_daemon_counts_old_and_new_threads_of_another_user() {
	start_daemon
	attach_to_known --set backend=papi
	says ' papi ' phasectl status
	target_says "$PID" '"backend":"papi".*PAPI_L1_DCM is left out: it stays at zero'
	near instructions "$(phasectl phases --json "$PID" | instructions_of_phases)" "$KNOWN" 2
	says '^0$' grep -vc '^phased: ' daemon.log
}

claim_kernel_code_is_counted_where_it_is_sampled() {
	attach_to_puppet --set rate=1000
	tell kernel
	keeps_sampling "$PUPPET"
	tell sleep
	eventually target_says "$PUPPET" '"phase":0'
	near instructions "$(phasectl phases --json "$PUPPET" | instructions_of_phases)" \
		"$(target_number "$PUPPET" samples) * 1000000" 5
}

claim_transitions_arrive_over_the_bus() {
	announces_transitions --set backend=papi
}

# The emulator has no caches, so this table gives PAPI one miss for 1,000 instructions and 5,000
# for a page fault. The puppet's two jobs run the same code, and only the second has faults.
claim_wavelet_detector_finds_a_change_in_a_preset() {
	export PAPI_CSV_EVENT_FILE="$PWD/presets.csv"
	cat >presets.csv <<-END
		CPU,arm_ac57
		PRESET,PAPI_TOT_INS,NOT_DERIVED,INST_RETIRED
		PRESET,PAPI_L1_DCM,DERIVED_POSTFIX,N0|1000|/|N1|5000|*|+|,INST_RETIRED,perf::PAGE-FAULTS
	END
	start_daemon
	start_puppet
	tell add
	tell sleep
	phasectl attach --set backend=papi --set detector=wavelet "$PUPPET"
	watch_transitions "$PUPPET"
	announces '"to":1,' add
	eventually has_samples "$PUPPET" 500
	announces '"from":1,"to":2,.*wavelet.*"l1_misses_pki":' faults
	keeps_sampling "$PUPPET"
	announces '"from":2,"to":1,.*wavelet' add
}

claim_setting_events_chooses_the_presets() {
	record_known --set backend=papi --set events=papi_tot_ins
	near instructions "$(number instructions <sums)" "$KNOWN" 2
	says '^0$' grep -c cycles sums

	refuses "cannot count event 'PAPI_L3_TCM' on this CPU" \
		phasectl run --set backend=papi --set events=PAPI_TOT_INS,PAPI_L3_TCM -- true
	start_hog most
	refuses "no counter is free for event 'PAPI_TOT_INS'" \
		phasectl run --set backend=papi --set events=PAPI_TOT_CYC,PAPI_TOT_INS -- true
	start_hog all
	refuses 'PAPI: others hold all' phasectl run --set backend=papi -- true
}

claim_sets_are_released_when_threads_end_and_on_pause() {
	local each
	attach_to_puppet
	each=$(count_events)
	tell crew 3
	eventually daemon_holds_events $((4 * each))
	tell dismiss
	eventually daemon_holds_events "$each"

	phasectl pause "$PUPPET"
	daemon_holds_events 0
	phasectl resume "$PUPPET"
	counts_in_new_phase add
	phasectl detach "$PUPPET"
	daemon_holds_events 0
}

claim_setuid_exec_ends_the_counting_of_a_members_process() {
	cp /bin/puppet privileged
	chmod 4755 privileged
	start_daemon
	start_puppet member
	(as member phasectl attach --set backend=papi "$PUPPET")
	counts_in_new_phase add

	tell exec "$PWD/privileged"
	says '^Uid:.1000.0' grep ^Uid "/proc/$PUPPET/status"
	eventually says 'No targets' phasectl status
	daemon_holds_events 0
}

claim_evicted_set_gives_gaps_and_then_takes_its_counters_back() {
	attach_to_puppet
	counts_in_new_phase add
	keeps_sampling "$PUPPET"

	start_hog all
	eventually target_says "$PUPPET" "others hold PAPI's counters"
	keeps_sampling "$PUPPET"
	says '^1$' grep -c '"transition"' transitions
	announces '"to":2,' divide
	says '^0$' sh -c 'tail -n 1 transitions | grep -c ipc'

	stop "$PID"
	eventually says '"phase":2,[^}]*"ipc":1[,}]' phasectl phases --json "$PUPPET"
	says '^2$' grep -c '"transition"' transitions
}

claim_evicted_set_is_released() {
	attach_to_puppet
	tell add
	start_hog all
	eventually target_says "$PUPPET" "others hold PAPI's counters"
	phasectl detach "$PUPPET"
	daemon_holds_events 0
}

claim_counting_goes_on_after_polling() {
	start_daemon
	start_puppet
	phasectl attach --set backend=papi --set budget=0.1 "$PUPPET"
	tell nap
	eventually target_says "$PUPPET" 'now and then'
	tell sleep
	sleep 10 # the longest gap between them
	eventually target_says "$PUPPET" '"phase":0'
	# Polling may leave the first phase with too few samples to tell other code from.
	watch_transitions "$PUPPET"
	announces '"from":0,.*"ipc":1[,}]' divide
}

claim_counting_goes_on_through_an_exec_from_a_thread() {
	attach_to_puppet
	tell thread-exec /bin/puppet
	counts_in_new_phase add
}

# After 4,096 threads have ended, PAPI is started afresh. That closes the set of a sleeping target.
claim_counting_goes_on_after_thousands_of_threads() {
	local crowd each
	start_daemon '[defaults]' 'backend = papi' 'events = PAPI_TOT_CYC, PAPI_TOT_INS'
	start_puppet
	tell crew 99
	crowd=$PUPPET
	start_puppet
	phasectl attach "$PUPPET"
	each=$(count_events)

	for _ in $(seq 42); do
		phasectl attach "$crowd" >/dev/null
		phasectl detach "$crowd" >/dev/null
	done
	daemon_holds_events $((each - 3))

	tell add
	eventually says '"ipc":1[,}]' phasectl phases --json "$PUPPET"
	tell sleep
	eventually daemon_holds_events "$each"
}

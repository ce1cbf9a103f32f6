# shellcheck shell=dash
# Two CPUs, of which the second is offline at first.
# qemu: -smp 2
# linux: maxcpus=1

set_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

# A new process on the second CPU is found by the rule, and sampled there.
discovers_on_second_cpu() {
	start_puppet
	taskset -p 2 "$PUPPET"
	eventually target_says "$PUPPET" '"backend":"hardware"'
	watch_transitions "$PUPPET"
	announces '"to":1,.*"cpus":\[1\]' add
}

claim_sampling_and_discovery_go_on_while_a_cpu_comes_goes_and_returns() {
	local first
	says '^1$' cat /sys/devices/system/cpu/offline
	start_daemon '[rule puppets]' 'command = puppet'
	start_puppet
	first=$PUPPET
	eventually target_says "$first" '"backend":"hardware"'
	tell add
	keeps_sampling "$first"

	set_online 1
	taskset -p 2 "$first"
	keeps_sampling "$first"
	set_online 0
	keeps_sampling "$first"
	set_online 1
	taskset -p 2 "$first"
	keeps_sampling "$first"
	target_says "$first" '"sequence":1,.*"events":\["cycles","instructions"'
	tell sleep

	discovers_on_second_cpu
	tell sleep
	set_online 0
	set_online 1
	discovers_on_second_cpu
}

# Here the thread is running while the daemon acts, so its set is evicted again at once.
claim_papi_set_that_cannot_be_stopped_is_released_later() {
	set_paranoid 2
	set_online 1
	start_daemon
	start_puppet
	taskset -p 1 "$PUPPET"
	taskset -p 2 "$DAEMON"
	phasectl attach --set backend=papi "$PUPPET"
	tell add
	start_hog all
	eventually target_says "$PUPPET" "others hold PAPI's counters"
	phasectl detach "$PUPPET"

	tell sleep
	stop "$PID"
	phasectl attach --set backend=papi "$PUPPET"
	phasectl detach "$PUPPET"
	daemon_holds_events 0
}

#!/usr/bin/env bats
# The governor on stand-ins for x86's drivers, beside programs that change limits and turbo. The file
# $LIMIT holds the user's request, so it shows a cap that is left behind even while that is hidden.

load live
load ../stand-in/stand-in
load ../cpufreq/cpufreq

OTHER=$TREE/policy1
NO_TURBO=sys/devices/system/cpu/intel_pstate/no_turbo
NO_LIMIT=2147483647 TURBO=4500000

# put FILE VALUE: in both policies.
put() {
	echo "$2" | tee "$OTHER/$1" >"$POLICY/$1"
}

# use_driver NAME: one core, whose two threads have a policy each, and a work queue that is late.
use_driver() {
	add_policy 0 "$CPU"
	add_policy 1 "$SIBLING"
	for cpu in "$CPU" "$SIBLING"; do
		install -D /dev/stdin "$TREE/../cpu$cpu/topology/thread_siblings_list" <<<"$CPU,$SIBLING"
	done
	rm "$TREE"/policy*/scaling_available_frequencies
	put siblings '../policy0 ../policy1'
	put scaling_driver "$1"
	put cpuinfo_max_freq "$TURBO"
	put scaling_max_freq "$NO_LIMIT"
	put nominal 2000000
	put clock 3000000
	put delay 30
	if [[ $1 == intel_pstate ]]; then
		install -D /dev/stdin "$NO_TURBO" <<<0
		put base_frequency 2000000
	else
		echo 1 >"$TREE/boost"
	fi
}

# turbo 0|1
turbo() {
	if [[ -e $NO_TURBO ]]; then echo $((!$1)) >"$NO_TURBO"; else echo "$1" >"$TREE/boost"; fi
}

# requests KHZ: both policies do, and nothing is saved.
requests() {
	reads "$LIMIT" "$1" && reads "$OTHER/scaling_max_freq" "$1" && [[ -z $(ls saved) ]]
}

govern() {
	start_target "${MEMORY[@]}"
	start_governor
}

@test "the threads of a core are lowered together, from their clock, and not while one has other work" {
	use_driver intel_pstate
	govern
	eventually reads "$LIMIT" 2800000
	eventually reads "$OTHER/scaling_max_freq" 2800000
	start_worker near "$SIBLING" nice -n $((EUID ? 0 : -15))
	decided '.reason == "bystander" and .policy == 0'
	stop_governor
	requests "$TURBO"
	[[ ! -s governor.log ]]
}

# survives_turbo_off DRIVER
survives_turbo_off() {
	use_driver "$1"
	govern
	eventually reads "$OTHER/scaling_max_freq" 2800000
	while_lowered turbo 0
	decided '.reason == "limited"'
	eventually requests "$TURBO"

	turbo 1
	kill_governor_and_guardian
	turbo 0
	restore
	requests "$TURBO"
}

@test "turbo that is turned off meanwhile, even across a crash, comes back whole" {
	survives_turbo_off intel_pstate
}

@test "so does amd-pstate's boost" {
	survives_turbo_off amd-pstate-epp
}

@test "while turbo is off it says so once, and leaves alone a limit that may be hidden" {
	start_target "${MEMORY[@]}"
	for driver in intel_pstate amd-pstate-epp; do
		rm -rf sys
		use_driver "$driver"
		put scaling_max_freq 2950001
		turbo 0
		start_governor
		decided '.reason == "limited" and .policy == 1'
		requests 2950001
		turbo 1
		eventually is_lowered
		stop_governor
		requests 2950001
		(($(grep -c 'turbo being off' governor.log) == 1))
	done
}

@test "a limit of the kernel's that gives no sign of itself is not written back" {
	use_driver intel_pstate
	put clamp 2500000
	govern
	decided '.reason == "limited"'
	requests "$NO_LIMIT"
}

@test "an administrator's limit stays while max_perf_pct hides it" {
	use_driver intel_cpufreq
	install -D /dev/stdin "${NO_TURBO%/*}/max_perf_pct" <<<50
	put clamp 2300000
	put scaling_max_freq 3500000
	govern
	decided '.reason == "limited"'
	requests 3500000
}

@test "a driver that ignores the limit is found out, and that is said once" {
	use_driver amd-pstate-epp
	put ignoring 1
	govern
	decided '.action == "restore" and .reason == "ignored" and .policy == 1'
	let_checks_pass 6
	requests "$TURBO"
	run -0 cat governor.log
	[[ ${#lines[@]} == 1 && $output == *'no effect on its clock'* ]]
}

@test "three steps under boost leave no room in the usual budget, and one in a large one" {
	use_driver acpi-cpufreq
	put scaling_available_frequencies '2800000 2400000 1500000 '
	put nominal 2800000
	govern
	decided '.reason == "step"'
	stop_governor
	requests "$NO_LIMIT"

	start_governor --budget 20
	eventually reads "$LIMIT" 2400000
	turbo 0
	stop_governor
	requests 2800000
}

# after_crash STATE REQUEST CLAMP EXPECTED: the policy's request once it has been restored.
after_crash() {
	echo "limit $1" >saved/policy0
	put applied "$2"
	put scaling_max_freq "$2"
	put clamp "$3"
	restore
	reads "$LIMIT" "$4" && [[ ! -e saved/policy0 ]]
}

@test "a late work queue never makes an administrator's limit the kernel's, or the reverse" {
	local ours="$TURBO 2800000 2800000"
	use_driver intel_pstate
	mkdir -m 700 saved
	after_crash "$ours" 2500000 0 2500000
	after_crash "$ours" 2750000 0 2750000
	after_crash "$ours" 800000 0 800000
	after_crash "$ours" 2800000 2500000 "$TURBO"

	# A higher request stays as it is, and not as the kernel cuts it down.
	after_crash "$ours" 4000000 3200000 4000000

	# It was killed while it probed a limit, or between saving a new one and writing it.
	after_crash "$ours 2500000" 2400000 0 2500000
	after_crash "$ours 2500000" 2600000 0 2500000
	after_crash "$ours 2500000" 2400000 2500000 "$TURBO"
	after_crash "$TURBO 2700000 2800000" 2800000 0 "$TURBO"
	after_crash "$TURBO 2700000 2900000" 2900000 2800000 "$TURBO"

	# An administrator came between that and the next governor.
	after_crash "$ours 2000000" 3500000 0 3500000
}

@test "the base frequency is never taken for someone's limit, nor probed, while turbo is off" {
	use_driver amd-pstate-epp
	mkdir -m 700 saved
	turbo 0
	after_crash "$TURBO 1900000 2800000" 2800000 0 "$TURBO"

	# A probe would wait a second for its first write, and then fail.
	put delay 100000
	after_crash "$TURBO 2800000 2800000" 2800000 0 "$TURBO"
}

@test "a clock that was read while turbo was off does not count once it is back" {
	use_driver amd-pstate-epp
	turbo 0
	govern
	decided '.reason == "limited"'
	turbo 1
	eventually is_lowered
	holds decisions 'map(select(.event == "policy" and .action == "lower").value | tonumber) | min >= 2800000'
}

@test "a preference that a power profile sets meanwhile stays" {
	use_driver amd-pstate-epp
	mkdir -m 700 saved
	echo preference 102 balance_power balance_power >saved/policy0
	echo power >"$PREFERENCE"
	restore
	reads "$PREFERENCE" power
}

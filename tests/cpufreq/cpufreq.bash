# shellcheck shell=bash
# shellcheck disable=SC2034,SC2119,SC2120 # the suites use these, and give options
# Puts the governor on the cpufreq stand-in. Load it after `live` and the stand-in PMU.

# The target runs on CPU. It shares policy0 with SIBLING, and policy8 has another CPU.
CPU=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
SIBLING=1000 ELSEWHERE=1001
TREE=sys/devices/system/cpu/cpufreq
POLICY=$TREE/policy0
LIMIT=$POLICY/scaling_max_freq
PREFERENCE=$POLICY/energy_performance_preference
USUAL=2950001
MEMORY=(ipc=0.4 llc=20 l1=60 stalls=0.8)
COMPUTE=(ipc=2 llc=0.5 l1=5 stalls=0.1)

# add_policy NUMBER CPU...
add_policy() {
	local folder=$TREE/policy$1
	mkdir -p "$folder"
	echo "${*:2}" >"$folder/related_cpus"
	echo 800000 | tee "$folder/cpuinfo_min_freq" >"$folder/scaling_min_freq"
	echo "$USUAL" >"$folder/scaling_max_freq"
	echo "$USUAL 2800000 2000000 1500000 800000 " >"$folder/scaling_available_frequencies"
	echo 3600000 >"$folder/cpuinfo_max_freq"
	echo powersave >"$folder/scaling_governor"
	echo 102 >"$folder/energy_performance_preference"
}

# start_worker NAME CPU [WRAPPER]...: a busy puppet whose time counts for that CPU.
start_worker() {
	start_puppet "$1" "${@:3}"
	echo "$2 $PID" >>work
	tell "$1" add
}

# prepare KEY=VALUE...: the tree, the daemon, and a TARGET with those counters.
prepare() {
	add_policy 0 "$CPU" "$SIBLING"
	add_policy 8 "$ELSEWHERE"
	start_target "$@"
}

start_target() {
	use_stand_in "$@"
	start_daemon
	start_worker target "$CPU" taskset -c "$CPU" nice -n $((EUID ? 0 : -15))
	TARGET=$PID
	phasectl --user attach "$TARGET"
	comes_to '.phase > 0'
}

governor=(phasectl --user govern --json --sysfs sys --state saved)
on_cpufreq() {
	CPU_WORK=$WORK/work CPU_CHECKS=$WORK/work.checks LD_PRELOAD=$BUILD/tests/bin/cpufreq.so \
		ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 exec "$@"
}

restore() {
	(on_cpufreq "${governor[@]}" --restore)
}

start_governor() {
	local PID
	rm -f decisions
	touch work.checks
	start on_cpufreq env --default-signal=HUP "${governor[@]}" "$@" >decisions 2>governor.log
	GOVERNOR=$PID
	eventually test -s decisions
}

stop_governor() {
	kill "-${1:-TERM}" "$GOVERNOR"
	ends_with 0 "$GOVERNOR"
}

reads() {
	[[ $(<"$1") == "$2" ]]
}

is_lowered() {
	[[ $(<"$LIMIT") == 2[0-9]00000 && -s saved/policy0 ]]
}

is_restored() {
	reads "$LIMIT" "$USUAL" && [[ ! -e saved/policy0 ]]
}

lower() {
	prepare "${MEMORY[@]}"
	start_governor
	eventually is_lowered
}

# decided FILTER: waits for a decision of which jq's FILTER is true.
decided() {
	eventually holds decisions "any($1)"
}

never_lowered() {
	holds decisions 'all(.event != "policy" or .action != "lower")' && is_restored
}

# let_checks_pass COUNT: the governor checks its CPUs so many more times.
let_checks_pass() {
	eventually has_more_checks_than $(($(stat -c %s work.checks) + $1))
}

has_more_checks_than() {
	(($(stat -c %s work.checks) > $1))
}

is_stopped() {
	grep -q '^State:.*stopped' "/proc/$GOVERNOR/status"
}

# On a loaded machine the target may go without CPU time, and the governor then lets go for a while.
stop_if_lowered() {
	if kill -STOP "$GOVERNOR" && eventually is_stopped && is_lowered; then
		return
	fi
	kill -CONT "$GOVERNOR"
	false
}

# while_lowered COMMAND...
while_lowered() {
	eventually stop_if_lowered
	"$@"
	kill -CONT "$GOVERNOR"
}

set_limit() {
	echo "$1" >"$LIMIT"
}

# Both die at once, as when a service's whole group is killed.
kill_governor_and_guardian() {
	local guardian
	guardian=$(pgrep -P "$GOVERNOR")
	eventually stop_if_lowered
	kill -KILL "$guardian" "$GOVERNOR"
	wait "$GOVERNOR" || true
}

#!/usr/bin/env bats
# The governor, with real processes and a real bus, on stand-ins for the PMU and for cpufreq.
# shellcheck disable=SC2153 # start_governor sets GOVERNOR

load live
load ../stand-in/stand-in
load ../cpufreq/cpufreq

UNIT=$BUILD/systemd/phased-governor.service

# On a loaded machine the governor may just have let go for another reason, so this is tried again.
restores_for_the_next_phase() {
	machine "${MEMORY[@]}" && eventually is_lowered && machine "${COMPUTE[@]}" &&
		eventually holds decisions 'map(select(.event == "speed")) | last.class == "compute"' &&
		eventually is_restored &&
		holds decisions "any(.action == \"restore\" and .reason == \"class\" and .value == \"$USUAL\")"
}

@test "a memory-bound phase lowers its policy within the budget, and the next phase restores it" {
	prepare "${MEMORY[@]}" noise=0
	rm "$POLICY/scaling_available_frequencies"
	echo "$USUAL" >"$POLICY/cpuinfo_max_freq"
	start_governor
	decided '.event == "speed" and .slowdown > 0.02 and (.memory_share - 0.8 | fabs) < 0.03'
	decided '.value == "2800000"'
	holds decisions 'all(.slowdown <= 0.03 and (.value // "2800000") >= "2800000")'
	reads "$TREE/policy8/scaling_max_freq" "$USUAL"
	reads "$PREFERENCE" 102

	eventually restores_for_the_next_phase
	is_restored
	stop_governor
	[[ ! -s governor.log ]]
}

@test "a low IPC alone, as in a chain of divisions, lowers nothing until memory is the cause" {
	prepare ipc=0.25 llc=0.1 stalls=0.9
	start_governor
	machine ipc=0.1
	eventually holds decisions 'length > 1'
	holds decisions 'all(.class != "memory" and .action == "keep")'
	is_restored
	machine "${MEMORY[@]}"
	eventually is_lowered
}

lose_a_tenth_while_lowered() {
	while :; do
		until is_lowered; do sleep 0.02; done
		machine ghz=2.7
		until is_restored; do sleep 0.02; done
		machine ghz=3
	done
}

@test "a phase that loses more than its budget goes back up, and stays up when it comes again" {
	prepare "${MEMORY[@]}" ghz=3 noise=0
	start lose_a_tenth_while_lowered
	start_governor
	decided '.action == "restore" and .reason == "budget"'
	phasectl --user pause "$TARGET"
	phasectl --user resume "$TARGET"
	eventually holds decisions 'map(select(.event == "speed").reason) |
		.[rindex("class") // length:] | index("budget")'
	is_restored
}

@test "a bystander on any CPU of the policy gets full speed, and one elsewhere changes nothing" {
	lower
	start_worker far "$ELSEWHERE"
	let_checks_pass 6
	eventually is_lowered
	tell far sleep

	start_worker near "$SIBLING" nice -n $((EUID ? 0 : -15))
	eventually is_restored
	decided '.action == "restore" and .reason == "bystander" or .action == "hold"'
	tell near sleep
	eventually is_lowered
}

@test "the real /proc/stat shows a bystander that shares the target's CPU" {
	prepare "${MEMORY[@]}"
	start_worker other "$CPU" taskset -c "$CPU" nice -n $((EUID ? 0 : -15))
	start "${governor[@]}" >decisions
	decided '.action == "hold" and .reason == "bystander"'
	decided '.slowdown > 0.02'
	never_lowered
}

@test "the lowering follows a target that moves to another policy" {
	local first
	first=$(grep -Po '^Cpus_allowed_list:\s*\K\d+' /proc/self/status)
	((first != CPU)) || skip 'there is one CPU'
	add_policy 4 "$first"
	lower
	taskset -pc "$first" "$TARGET"
	echo "$first $TARGET" >work
	eventually reads "$TREE/policy4/scaling_max_freq" 2800000
	is_restored
}

@test "threads that the target's setting leaves out are bystanders" {
	prepare "${MEMORY[@]}"
	tell target crew 1 chosen
	phasectl --user detach "$TARGET"
	phasectl --user attach --set threads=chosen "$TARGET"
	start_governor
	decided '.action == "hold" and .reason == "bystander"'
	never_lowered
	tell target rest
	eventually is_lowered
}

@test "a group's work counts in any of its processes, though the first has exited" {
	add_policy 0 "$CPU" "$SIBLING"
	use_stand_in "${MEMORY[@]}"
	start_daemon
	start_puppet target taskset -c "$CPU" nice -n $((EUID ? 0 : -15)) sh -c '"$@" & wait' sh
	local first=$PID
	TARGET=$(pgrep -P "$first")
	started+=("$TARGET")
	echo "$CPU $TARGET" >>work
	phasectl --user attach --set group=yes "$first"
	eventually target_has "$first" '.pids | length == 2'
	kill -KILL "$first"
	tell target add
	start_governor
	eventually is_lowered
}

@test "a target that is paused, sleeps or exits leaves nothing lowered" {
	lower
	phasectl --user pause "$TARGET"
	eventually is_restored
	phasectl --user resume "$TARGET"
	eventually is_lowered
	tell target sleep
	eventually is_restored
	tell target add
	eventually is_lowered
	kill "$TARGET"
	eventually is_restored
}

@test "the exact value comes back on each signal that ends or suspends the governor" {
	lower
	kill -TSTP "$GOVERNOR"
	eventually is_stopped
	is_restored
	kill -CONT "$GOVERNOR"
	for signal in TERM HUP; do
		eventually is_lowered
		stop_governor "$signal"
		is_restored
		start_governor
	done
}

@test "under nohup it outlives a hangup" {
	prepare "${MEMORY[@]}"
	governor=(nohup "${governor[@]}")
	start_governor
	kill -HUP "$GOVERNOR"
	machine "${COMPUTE[@]}"
	decided '.class == "compute"'
}

@test "more targets than it has descriptors for leave it enough to restore with" {
	local limit=0 unused=0
	lower
	for (( ; unused < 2; limit++)); do
		[[ -L /proc/$GOVERNOR/fd/$limit ]] || ((++unused))
	done
	prlimit --pid "$GOVERNOR" --nofile="$limit"
	start_worker other "$ELSEWHERE"
	phasectl --user attach "$PID"
	decided ".pid == $PID and .class == \"memory\""

	phasectl --user pause "$PID"
	phasectl --user resume "$PID"
	eventually holds decisions \
		"map(select(.pid == $PID).class) | .[-2:] == [\"unknown\", \"memory\"]"
	stop_governor
	is_restored
	(($(grep -c "examine PID $PID: Too many open files" governor.log) == 1))
}

@test "it restores when the daemon dies, carries on with the next, and restores when the bus goes" {
	lower
	kill_daemon
	eventually is_restored
	start_daemon
	eventually is_lowered
	kill "$BUS"
	wait "$GOVERNOR" || status=$?
	((status == 1))
	is_restored
	kill_daemon
}

@test "it restores while the daemon hangs" {
	lower
	kill -STOP "$DAEMON"
	eventually is_restored
	kill -CONT "$DAEMON"
	eventually is_lowered
}

@test "after kill -9 the guardian restores" {
	lower
	eventually stop_if_lowered
	kill -KILL "$GOVERNOR"
	eventually grep -q "scaling_max_freq is back at $USUAL" governor.log
	is_restored
}

@test "if the guardian is killed too, --restore or the next start restores" {
	lower
	kill_governor_and_guardian
	is_lowered
	"${governor[@]}" --restore
	is_restored

	start_governor
	eventually is_lowered
	kill_governor_and_guardian
	machine "${COMPUTE[@]}"
	comes_to '.class == "compute"'
	start_governor
	is_restored
}

@test "a second governor is refused, and undoes nothing of the first's" {
	lower
	refuses 1 'another governor is running' "${governor[@]}"
	eventually is_lowered
	stop_governor
	is_restored
}

@test "nothing is written that could not be saved first" {
	prepare "${MEMORY[@]}"
	mkdir -m 700 saved saved/unfinished
	start_governor
	decided '.reason == "refused"'
	never_lowered
	grep -q 'cannot save the value of policy0' governor.log
}

@test "a refused write is logged once, and the governor goes on" {
	prepare "${MEMORY[@]}"
	touch "$POLICY/refusing"
	start_governor
	decided '.reason == "refused"'
	let_checks_pass 25
	eventually is_restored
	rm "$POLICY/refusing"
	eventually is_lowered
	run -0 cat governor.log
	[[ ${#lines[@]} == 1 && $output == *'policy0/scaling_max_freq: Invalid argument' ]]
}

@test "a value that someone else sets meanwhile stays, whether lower or higher" {
	lower
	echo "$USUAL 2900000 2800000 2000000 800000 " >"$POLICY/scaling_available_frequencies"
	for theirs in 2000000 2900000; do
		kill_governor_and_guardian
		set_limit "$theirs"
		"${governor[@]}" --restore
		reads "$LIMIT" "$theirs"
		set_limit "$USUAL"
		start_governor
		eventually is_lowered
	done
	while_lowered set_limit 2000000
	stop_governor
	reads "$LIMIT" 2000000
	[[ ! -e saved/policy0 ]]
}

@test "a limit that the driver has rounded is still known for the governor's own" {
	lower
	while_lowered sed -i s/2800000/2793000/ "$POLICY/scaling_available_frequencies"
	stop_governor
	is_restored
}

@test "a thermal limit is neither taken for someone's value nor saved as the earlier one" {
	lower
	echo 1500000 >"$POLICY/clamp"
	phasectl --user pause "$TARGET"
	eventually is_restored
	phasectl --user resume "$TARGET"
	decided '.reason == "limited"'
	is_restored
	rm "$POLICY/clamp"
	eventually is_lowered
}

@test "a limit for heat or from the firmware that is in force at the start is not saved either" {
	prepare "${MEMORY[@]}"
	mkdir -p sys/class/thermal/cooling_device3
	echo Processor >sys/class/thermal/cooling_device3/type
	for cause in sys/class/thermal/cooling_device3/cur_state "$POLICY/bios_limit"; do
		echo 2800000 | tee "$POLICY/clamp" >"$cause"
		start_governor
		decided '.reason == "limited"'
		rm "$POLICY/clamp" "$cause"
		eventually is_lowered
		stop_governor
		is_restored
	done
}

@test "a policy that is offline is restored when it returns, even by a later governor" {
	lower
	while_lowered touch "$POLICY/offline"
	machine "${COMPUTE[@]}"
	eventually grep -q 'may be offline' governor.log
	stop_governor || status=$?
	((status == 1))
	is_lowered

	start_governor
	rm "$POLICY/offline"
	eventually is_restored
	machine "${MEMORY[@]}"
	eventually is_lowered
}

@test "--preference is refused under the performance governor, and puts a number back" {
	prepare "${MEMORY[@]}"
	echo performance >"$POLICY/scaling_governor"
	start_governor --preference
	eventually grep -q 'scaling_governor is performance' governor.log
	echo powersave >"$POLICY/scaling_governor"
	eventually reads "$PREFERENCE" balance_power
	reads "$LIMIT" "$USUAL"

	# The kernel brings our value back when the performance governor is left again.
	echo performance >"$POLICY/scaling_governor"
	machine "${COMPUTE[@]}"
	decided '.class == "compute"'
	echo powersave >"$POLICY/scaling_governor"
	eventually reads "$PREFERENCE" 102
}

@test "a live dry run prints the decisions and writes nothing" {
	prepare "${MEMORY[@]}"
	touch "$POLICY/refusing"
	start_governor --dry-run --budget 10%
	decided '.event == "speed" and .slowdown >= 0.05'
	decided '.action == "lower" and .policy == 0 and .value == "2800000"'
	stop_governor
	holds decisions 'map(select(.value)) | last.action == "restore"'
	[[ ! -e saved && ! -s governor.log ]]
}

@test "a live dry run needs no cpufreq" {
	start_target "${MEMORY[@]}"
	start_governor --dry-run
	decided '.event == "speed" and .action == "lower"'
	stop_governor
	grep -q 'no cpufreq policy.*only the speeds' governor.log
}

@test "a reader that has stopped reading holds nothing up" {
	prepare "${MEMORY[@]}"
	mkfifo full
	exec {reader}<>full
	dd if=/dev/zero of=full oflag=nonblock 2>/dev/null || true
	start on_cpufreq "${governor[@]}" >full
	eventually is_lowered
	machine "${COMPUTE[@]}"
	eventually is_restored
	exec {reader}>&-
}

@test "every saved value comes back, even while nobody reads the messages" {
	mkdir -m 700 saved
	for number in 0 1; do
		add_policy "$number" "$number"
		echo 2800000 >"$TREE/policy$number/scaling_max_freq"
		echo "limit $USUAL 2800000 2800000" >"saved/policy$number"
	done
	mkfifo full
	exec {reader}<>full
	dd if=/dev/zero of=full oflag=nonblock 2>/dev/null || true
	start "${governor[@]}" --restore 2>full
	eventually reads "$TREE/policy1/scaling_max_freq" "$USUAL"
	is_restored
	exec {reader}>&-
}

@test "with no cpufreq, or no daemon, it says so and exits" {
	refuses 1 'there is no cpufreq policy in sys/' "${governor[@]}"
	mkdir -p "$TREE"
	refuses 1 'there is no cpufreq policy in sys/' "${governor[@]}"
	[[ ! -e saved ]]
	add_policy 0 0
	start_session_bus
	refuses 1 'phased is not running' "${governor[@]}"
}

@test "bad usage, and a state folder that cannot be trusted, are refused" {
	for budget in 0 51 nan 3x ''; do
		refuses 2 'give a percentage' phasectl govern --dry-run --budget "$budget" /dev/null
	done
	refuses 2 'add --dry-run' "${governor[@]}" trace
	refuses 2 'add --state' phasectl govern --sysfs sys
	refuses 2 'settings are for a trace' "${governor[@]}" --set rate=100
	add_policy 0 0
	mkdir -m 777 saved
	refuses 1 'others can write to saved' "${governor[@]}"
	chmod 700 saved
	echo nonsense >saved/policy0
	refuses 1 'saved/policy0 holds no saved value' "${governor[@]}" --restore
	reads "$LIMIT" "$USUAL"
}

@test "the unit is hardened, restores after any end, and keeps the saved values" {
	systemd-analyze security --offline=true --threshold=20 "$UNIT"
	sed -E "s|=/[^ ]*/phasectl |=$BUILD/phasectl |" "$UNIT" >phased-governor.service
	run -0 systemd-analyze verify --man=no ./phased-governor.service
	[[ $output != *phased-governor* ]]
	grep -qx 'ExecStopPost=.*/phasectl govern --restore' "$UNIT"
	grep -qx RuntimeDirectoryPreserve=yes "$UNIT"
	grep -qF "/run/$(sed -n 's/^RuntimeDirectory=//p' "$UNIT")" "$BUILD/phasectl"
}

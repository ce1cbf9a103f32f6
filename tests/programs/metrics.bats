#!/usr/bin/env bats
# phasectl metrics, and its units.

load live

# value SERIES
value() {
	local text
	text=$(phasectl --user metrics) || return 2
	awk -v series="phased_$1" '$1 == series { print $2; found = 1 } END { exit !found }' <<<"$text"
}

# has SERIES CONDITION: awk's CONDITION holds of its value, v.
has() {
	local now
	now=$(value "$1") && echo "$1 is $now" && awk -v v="$now" "BEGIN { exit !($2) }"
}

@test "promtool accepts it, and no label names a process" {
	printf '[rule ours]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	cp "$(command -v puppet)" ruled
	start_daemon --config phased.conf
	PUPPET=$WORK/ruled start_puppet one
	tell one add
	eventually has 'targets{rule="ours",class="compute"}' 'v == 1'

	phasectl --user metrics >text
	promtool check metrics <text
	[[ $(grep -oE '[a-z]+="' text | sort -u | tr -d '\n') == 'class="phase="rule="set="version="' ]]
	(($(grep -v '^phased_phase_' text | grep -c 'rule="ours"') == 26))
	has 'coverage_ratio{rule="ours"}' 'v > 0.9 && v <= 1'
	run -1 value 'coverage_ratio{rule=""}'
	has resident_memory_bytes 'v > 1e6'
	has cpu_seconds_total 'v > 0'

	phasectl --user metrics --json >totals
	holds totals 'first | .daemon.cpu > 0 and (.rules | map(.rule)) == ["", "ours"]'
}

@test "the counters follow a target, stand still in a pause, and outlast it" {
	local working='{rule="",class="compute"}' seconds samples
	start_daemon
	start_puppet one
	phasectl --user attach "$PID"
	has 'targets{rule="",class="idle"}' 'v == 1'
	tell one add
	eventually has "class_seconds_total$working" 'v > 0.2'
	has "transitions_total$working" 'v >= 1'

	phasectl --user pause "$PID"
	seconds=$(value "class_seconds_total$working")
	samples=$(phasectl --user status --json | jq '.targets[0].samples')
	has "targets$working" 'v == 0'
	phasectl --user detach "$PID"
	has "class_seconds_total$working" "v == $seconds"
	has 'samples_total{rule=""}' "v == $samples"
}

@test "a rule's phases have seconds and visits that outlast them, and names only when asked" {
	printf '[rule ours]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	cp "$(command -v puppet)" ruled
	start_daemon --config phased.conf
	has 'new_phases_total{rule="ours"}' 'v == 0'
	PUPPET=$WORK/ruled start_puppet one
	tell one divide
	phasectl --user wait --rule ours --function divide --timeout 30s
	is_named() {
		phasectl --user metrics --functions --json >totals &&
			holds totals 'first.phases | any(.function == "divide" and .time > 0.2)'
	}
	eventually is_named
	local labels
	labels=$(jq -r 'first(.phases[] | select(.function == "divide")) |
		"{rule=\"ours\",phase_set=\"\(.phase_set)\",phase=\"\(.phase)\"}"' totals)

	phasectl --user metrics --functions >named
	promtool check metrics <named
	grep '^phased_phase_info.*function="divide"' named
	phasectl --user metrics >plain
	phasectl --user metrics --json >>plain
	run -1 grep -E 'divide|function' plain

	tell one exit 0
	eventually has 'targets{rule="ours",class="compute"}' 'v == 0'
	has "phase_seconds_total$labels" 'v > 0.2'
	has "phase_visits_total$labels" 'v >= 1'
	has 'new_phases_total{rule="ours"}' 'v >= 1'
}

@test "a phase's seconds count from its onset, as in the history" {
	printf '[rule ours]\nexecutable = %s\n' "$WORK/ruled" >phased.conf
	cp "$(command -v puppet)" ruled
	start_daemon --config phased.conf
	PUPPET=$WORK/ruled start_puppet one
	tell one divide
	phasectl --user wait --rule ours --function divide --timeout 30s
	tell one exit 0
	agrees() {
		phasectl --user metrics --json >totals &&
			phasectl --user history --sum --json --function divide >>totals &&
			holds totals '.[0].phases + .[1:] | group_by(.phase) | map(select(length == 2)) |
				.[0][0].time - .[0][1].time | fabs < 0.002'
	}
	eventually has 'targets{rule="ours",class="compute"}' 'v == 0'
	eventually agrees
}

@test "a rule that is removed takes its series with it" {
	printf '[rule old]\nexecutable = %s\n' "$WORK/none" >phased.conf
	start_daemon --config phased.conf
	has 'samples_total{rule="old"}' 'v == 0'
	sed -i s/old/new/ phased.conf
	kill -HUP "$DAEMON"
	eventually has 'samples_total{rule="new"}' 'v == 0'
	run -1 value 'samples_total{rule="old"}'
}

@test "a target that passes to another rule leaves its past with the first" {
	cp "$(command -v puppet)" ruled
	printf '[rule %s]\nexecutable = %s\n' first "$WORK/ruled" second "$WORK/none" >phased.conf
	start_daemon --config phased.conf
	PUPPET=$WORK/ruled start_puppet one
	tell one add
	eventually target_has "$PID" '.phase > 0 and .samples > 300'

	sed -i 's/first/was/; s/second/first/; s/was/second/' phased.conf
	kill -HUP "$DAEMON"
	eventually target_has "$PID" '.rule == "second"'
	eventually has 'targets{rule="second",class="compute"}' 'v == 1'
	has 'samples_total{rule="first"}' 'v > 300'
}

@test "the file is replaced whole, and only with --force" {
	start_daemon
	mkdir collector
	umask 022
	phasectl --user metrics --output collector/phased.prom
	[[ $(stat -c %a collector/phased.prom) == 644 ]]
	ln collector/phased.prom before
	cp before copy

	refuses 1 'exists; .*--force' phasectl --user metrics --output collector/phased.prom
	phasectl --user metrics --force --output collector/phased.prom
	[[ ! before -ef collector/phased.prom && $(ls -A collector) == phased.prom ]]
	cmp before copy
	refuses 1 'cannot write absent/phased.prom: No such' \
		phasectl --user metrics --output absent/phased.prom
}

@test "a pipe is written to, not replaced" {
	start_daemon
	mkfifo pipe
	start cat pipe >text
	phasectl --user metrics --output pipe
	wait "$PID"
	[[ -p pipe ]]
	grep -x 'phased_up 1' text
}

@test "without the daemon the file says that it is down" {
	start_daemon
	phasectl --user metrics --output phased.prom
	stop_daemon
	refuses 1 'not running' phasectl --user metrics --force --output phased.prom
	[[ $(grep -v '^#' phased.prom) == 'phased_up 0' ]]
	promtool check metrics <phased.prom
}

@test "systemd understands the units, and the service's exposure is at most 2.0" {
	sed -E "s|=/[^ ]*/phasectl |=$BUILD/phasectl |" "$BUILD/systemd/phased-metrics.service" \
		>phased-metrics.service
	cp "$SOURCE/systemd/phased-metrics.timer" "$BUILD/systemd/phased-metrics-cleanup.service" .
	run -0 systemd-analyze verify --man=no ./phased-metrics{.service,.timer,-cleanup.service}
	[[ $output != *phased* ]]
	systemd-analyze security --offline=true --threshold=20 ./phased-metrics.service
}

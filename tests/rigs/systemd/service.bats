#!/usr/bin/env bats
# The life of the installed service, in order: each test goes on from the one before. `run`, beside
# this file, starts it in a container. It changes the whole system, so it is for no other place.

[[ $BATS_TEST_DIRNAME == /rig ]] || exit 1
load live

WORK=/srv/rig
RULES=/etc/phased/phased.conf.d
export DEBIAN_FRONTEND=noninteractive

setup_file() {
	install -d "$WORK"
	useradd worker
	useradd member
	useradd outsider
}

setup() {
	journalctl --sync
	BEGAN=@$EPOCHREALTIME
}

teardown() {
	[[ -n ${BATS_TEST_COMPLETED-} ]] || journalctl --since="$BEGAN" --lines=25 --no-hostname
}

as() {
	setpriv --reuid="$1" --regid="$1" --init-groups env "XDG_RUNTIME_DIR=/run/user/$(id -u "$1")" "${@:2}"
}

property() {
	systemctl show --value --property="$2" "$1"
}

main_pid() {
	property "$1" MainPID
}

# serve NAME [OPTION]...: runs a puppet as NAME.service, which takes orders by `tell NAME`.
serve() {
	mkfifo -m 666 "$WORK/$1.orders" "$WORK/$1.done"
	systemd-run --quiet --unit="$1" --service-type=exec "${@:2}" \
		"${PUPPET:-/rig/puppet}" "$WORK/$1.orders" "$WORK/$1.done"
	tell "$1" sleep
}

# unit_has NAME FILTER: jq's FILTER is true of the target that is that service's main process.
unit_has() {
	local status
	status=$(phasectl status --json "$(main_pid "$1")") && echo "$status" &&
		jq -en "input.targets[0] | objects | $2" <<<"$status"
}

# entries [FIELD=VALUE]...: what the daemon has logged during this test.
entries() {
	journalctl --since="$BEGAN" --output=json _SYSTEMD_UNIT=phased.service "$@"
}

# logged FILTER [FIELD=VALUE]...: jq's FILTER is true of the array of those entries.
logged() {
	entries "${@:2}" | jq -es "$1"
}

is_attached() {
	local match=(PHASED_EVENT=attached "PHASED_PID=$(main_pid "$1")") attached_usec delay_usec
	eventually logged 'length == 1' "${match[@]}"
	attached_usec=$(entries "${match[@]}" | jq -r .__MONOTONIC_TIMESTAMP)
	delay_usec=$((attached_usec - $(property "$1" ExecMainStartTimestampMonotonic)))
	echo "# attached after $((delay_usec / 1000)) ms" >&3
}

# replaced PID: another daemon is ready.
replaced() {
	[[ $(main_pid phased) != "$1" && $(property phased ActiveState) == active ]]
}

# Each way of ending must leave the target of the rule and the one attached by hand.
targets_are_back() {
	eventually unit_has ruled '.rule == "first"'
	eventually unit_has by-hand '.settings.rate == "500"'
}

# A member who subscribes now receives the service's next transition.
signals_arrive() {
	local unit=watcher-$BATS_TEST_NUMBER pid
	pid=$(main_pid ruled)
	systemd-run --quiet --unit="$unit" --uid=member --property="StandardOutput=file:$WORK/$unit" \
		phasectl watch --json "$pid"
	eventually test -s "$WORK/$unit"
	tell ruled divide
	eventually holds "$WORK/$unit" "any(.event == \"transition\" and .processes[0].pid == $pid)"
	tell ruled sleep
	eventually unit_has ruled '.phase == 0'
	systemctl stop "$unit"
}

@test "the one package installs, makes its user, and starts nothing" {
	apt-get install --yes --no-install-recommends /rig/phased_*.deb
	getent passwd phased
	usermod --append --groups phased member
	[[ $(property phased UnitFileState) == disabled ]]
	run -1 systemctl --global is-enabled phased
	refuses 1 'not running.*systemctl' phasectl status
	[[ $(property phased ActiveState) == inactive ]]
}

@test "one rule and enable --now watch another user's running service" {
	serve ruled --uid=worker
	printf '[rule first]\nunit = ruled.service\nlog = yes\n' >>/etc/phased/phased.conf
	systemctl enable --now phased
	eventually unit_has ruled '.rule == "first"'
	systemctl list-dependencies --plain multi-user.target | grep -w phased.service
	logged 'length == 0' PRIORITY=3 PRIORITY=4
}

@test "it holds only the capabilities that this kernel asks for, and none is effective" {
	local expected=$((1 << 39 | 1 << 38 | 1 << 19)) status
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || ((expected |= 1 << 21))
	status=/proc/$(main_pid phased)/status
	grep -E '^(Uid|Cap|Seccomp|NoNew)' "$status"
	grep -Px "CapPrm:\t$(printf %016x "$expected")" "$status"
	grep -Px 'CapAmb:\t0+' "$status"
	eventually grep -Px 'CapEff:\t0+' "$status"
	grep -Px 'Seccomp:\t2' "$status"
	grep -Px "Uid:(\t$(id -u phased)){4}" "$status"
}

@test "its sandbox lets it sample CPU-wide, and an idle target then keeps no clock running" {
	serve napping --uid=worker
	tell napping nap
	phasectl attach --set budget=0.1 "$(main_pid napping)"
	eventually unit_has napping '.phase != 0 and any(.notes[]; test("^sampling CPU-wide"))'
	tell napping sleep
	eventually unit_has napping '.phase == 0 and all(.notes[]; test("CPU-wide") | not)'
	systemctl stop napping
}

@test "its exposure is at most 2.0" {
	run -0 systemd-analyze security --threshold=20 phased
	echo "# ${lines[-1]}" >&3
}

@test "a service that restarts stays the same target" {
	local path
	path=$(phasectl status --json "$(main_pid ruled)" | jq '.targets[0].path')
	systemctl restart ruled
	eventually unit_has ruled ".path == $path and .pids == [$(main_pid ruled)]"
}

@test "a member of the group receives transitions, and an outsider is refused" {
	signals_arrive
	refuses 1 'permission denied' as outsider phasectl status
}

@test "the journal has a transition's fields" {
	tell ruled add
	eventually logged '.[0] | .PHASED_NAME == "puppet" and .PHASED_RULE == "first" and
		.PHASED_FROM == "0" and .PHASED_TO != "0" and .PHASED_CLASS and
		(.PHASED_SEQUENCE | tonumber) > 0 and
		(.PHASED_ONSET_USEC | tonumber) <= (.__MONOTONIC_TIMESTAMP | tonumber)' \
		PHASED_EVENT=transition "PHASED_PID=$(phasectl status --json | jq '.targets[0].pid')"
	tell ruled sleep
}

@test "attach --unit takes a service's processes" {
	serve by-hand --uid=worker
	phasectl attach --unit by-hand --set rate=500
	unit_has by-hand '.settings.rate == "500" and .settings.group == "yes"'
}

@test "a member attaches to a process of their own, and to no other" {
	serve members --uid=member
	as member phasectl attach "$(main_pid members)"
	refuses 1 'is a group' as member phasectl detach "$(main_pid by-hand)"
	systemctl stop members
}

@test "a good reload adds a rule for a linked executable, and keeps what was learnt" {
	local daemon
	daemon=$(main_pid phased)
	install -D /rig/puppet /home/worker/program-1
	ln -s program-1 /home/worker/program
	printf '[rule second]\nexecutable = /home/worker/program\n' >"$RULES/second.conf"
	systemctl reload phased
	eventually logged 'length == 1' PHASED_EVENT=config

	PUPPET=/home/worker/program serve linked --property=PrivateTmp=yes
	is_attached linked
	unit_has ruled '.sequence > 1'
	[[ $(main_pid phased) == "$daemon" ]]
}

@test "a bad reload fails, names the line, and changes nothing" {
	local daemon
	daemon=$(main_pid phased)
	printf '[rule second]\nrate = fast\n' >"$RULES/typo.conf"
	run ! systemctl reload phased
	rm "$RULES/typo.conf"
	eventually logged 'any(.MESSAGE | contains("typo.conf:2"))'
	unit_has linked '.rule == "second"'
	[[ $(main_pid phased) == "$daemon" ]]
}

@test "a flood of transitions is cut short in the journal, and hides nothing else" {
	local i
	echo 'while :; do for ((i = 0; i < 2000; i++)); do :; done; sleep 0.04; done' >"$WORK/restless"
	for i in 1 2 3 4; do
		systemd-run --quiet --unit="restless-$i" --service-type=exec bash "$WORK/restless"
	done
	phasectl attach --set log=yes --set idle-after=10ms --set rate=4000 --set group=no \
		--unit 'restless-*'
	PATIENCE=60 eventually logged 'length > 0' PHASED_EVENT=rate-limit
	systemctl stop 'restless-*'
	eventually logged 'length == 4' PHASED_EVENT=ended PHASED_NAME=bash
}

@test "the bus starts the stopped daemon for a member" {
	systemctl stop phased
	[[ $(property phased Result) == success ]]
	as member phasectl status
	targets_are_back
}

@test "after kill -9 it comes back with its targets, which never noticed" {
	local daemon target
	daemon=$(main_pid phased) target=$(main_pid by-hand)
	kill -KILL "$daemon"
	eventually replaced "$daemon"
	targets_are_back
	[[ $(main_pid by-hand) == "$target" ]]
}

# remembers FUNCTION: root finds a visit of the rule's service that ran it.
remembers() {
	phasectl history --json --function "$1" first | jq -es 'length > 0'
}

@test "the history has outlasted that, and its files are the daemon's alone" {
	remembers divide
	as member phasectl history --json first | jq -es 'any(.phase > 0) and all(.functions == [])'
	refuses 1 'permission denied' as outsider phasectl history
	[[ $(stat -c '%U %a' /var/lib/phased/history.db* | sort -u) == 'phased 600' ]]
	run -1 journalctl --quiet PHASED_EVENT=history --grep=.
}

watchdog_fed_since() {
	(($(property phased WatchdogTimestampMonotonic) > $1))
}

@test "the governor is shipped disabled, and its sandbox lets it restore after kill -9" {
	local policy=$WORK/cpufreq/policy0 unit=phased-governor.service
	[[ $(property $unit UnitFileState) == disabled && $(property $unit ActiveState) == inactive ]]

	# The unit alone sees this tree in the place of cpufreq.
	mkdir -p "$policy" /etc/systemd/system/$unit.d
	echo 0 >"$policy/related_cpus"
	echo 3000000 >"$policy/scaling_max_freq"
	printf '%s\n' '[Unit]' ConditionPathExistsGlob= '[Service]' \
		"BindPaths=$WORK/cpufreq:/sys/devices/system/cpu/cpufreq" >/etc/systemd/system/$unit.d/tree.conf
	systemctl daemon-reload
	systemctl start $unit
	grep -Px 'CapPrm:\t0+' "/proc/$(main_pid $unit)/status"

	echo 'limit 3000000 2700000 2700000' >/run/phased-governor/policy0
	echo 2700000 >"$policy/scaling_max_freq"
	systemctl kill --signal=STOP $unit
	systemctl kill --signal=KILL $unit
	eventually grep -x 3000000 "$policy/scaling_max_freq"
	systemctl stop $unit
	rm -r /etc/systemd/system/$unit.d
}

@test "it feeds the watchdog, and is replaced when it hangs" {
	local daemon
	[[ $(property phased WatchdogUSec) == 30s ]]
	install -D /dev/stdin /run/systemd/system/phased.service.d/brief.conf <<<$'[Service]\nWatchdogSec=3s'
	systemctl daemon-reload
	systemctl reset-failed phased
	systemctl restart phased
	daemon=$(main_pid phased)
	eventually watchdog_fed_since $(($(property phased ActiveEnterTimestampMonotonic) + 4000000))
	[[ $(main_pid phased) == "$daemon" ]]

	rm -r /run/systemd/system/phased.service.d
	kill -STOP "$daemon"
	eventually replaced "$daemon"
	journalctl --since="$BEGAN" --unit=phased --grep='Watchdog timeout'
	systemctl daemon-reload
	systemctl restart phased
	targets_are_back
}

@test "it outlives a restart of the bus" {
	local daemon
	daemon=$(main_pid phased)
	systemctl restart dbus.service
	eventually logged 'length == 1' PHASED_EVENT=ready
	targets_are_back
	signals_arrive
	[[ $(main_pid phased) == "$daemon" ]]
}

# add_hook NAME OPTIONS COMMAND
add_hook() {
	printf "OPTIONS=%s\nCOMMAND='%s'\n" "$2" "$3" >"/etc/phased/hooks/$1.conf"
	systemctl enable --now "phased-hook@$1"
}

# shellcheck disable=SC2016
@test "one file and enable make a hook that outlasts the daemon and the service" {
	local runs=/var/lib/phased-hook/divides/runs hook
	add_hook divides "--unit ruled --function 'div*'" \
		'touch /etc/leak; echo "$PHASED_PROCESSES $PHASED_FUNCTION" >>runs'
	hook=$(main_pid phased-hook@divides)
	eventually grep -E 'ep_poll|epoll' "/proc/$hook/wchan"
	tell ruled divide
	eventually grep -x "$(main_pid ruled) divide" "$runs"
	[[ ! -e /etc/leak ]]

	systemctl reset-failed phased
	systemctl restart phased ruled
	targets_are_back
	tell ruled divide
	eventually grep -x "$(main_pid ruled) divide" "$runs"
	tell ruled sleep
	[[ $(main_pid phased-hook@divides) == "$hook" ]]
	# It goes on running until the package is removed.
	systemctl disable phased-hook@divides
}

@test "a hook with ids but no set, or with no command, fails and says why" {
	add_hook bare '--phase 2' true || true
	eventually systemctl is-failed phased-hook@bare
	eventually journalctl --since="$BEGAN" --grep='these ids need --phase-set'
	run ! add_hook empty '' ''
	eventually journalctl --since="$BEGAN" --grep='COMMAND: is not set in empty.conf'
	systemctl disable --now phased-hook@{bare,empty}
	systemctl reset-failed
}

@test "the user unit watches a user's service by the user's own rule" {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip 'this kernel lets no plain user sample'
	local own=(as outsider systemctl --user) pid
	install -d -o outsider /home/outsider{,/.config{,/phased}}
	systemctl start "user@$(id -u outsider)"
	as outsider systemd-run --quiet --user --unit=own --service-type=exec sha256sum /dev/zero
	refuses 1 'not running' as outsider phasectl --user status
	"${own[@]}" enable --now phased

	printf '[rule mine]\nunit = own\n' >/home/outsider/.config/phased/phased.conf
	"${own[@]}" reload phased
	pid=$("${own[@]}" show --value --property=MainPID own)
	phasectl() { as outsider phasectl "$@"; }
	eventually target_has "$pid" '.rule == "mine" and .phase > 0'

	install -D /dev/stdin /home/outsider/.config/phased/hooks/own.conf \
		<<<$'OPTIONS=--rule mine\nCOMMAND=touch hooked'
	"${own[@]}" enable --now phased-hook@own
	has_hooked() { "${own[@]}" restart phased && PATIENCE=3 eventually test -e /home/outsider/hooked; }
	eventually has_hooked
	systemctl stop "user@$(id -u outsider)"
}

@test "the timer writes metrics for node_exporter, and starts no daemon that was stopped" {
	local file=/var/lib/prometheus/node-exporter/phased.prom
	install -d -o worker "${file%/*}"
	systemctl enable --now phased-metrics.timer
	eventually grep -x 'phased_up 1' "$file"
	as outsider grep '^phased_samples_total{rule="first"} [1-9]' "$file"
	run -1 grep function "$file"

	install -D /dev/stdin /run/systemd/system/phased-metrics.service.d/names.conf <<-END
		[Service]
		Environment=OPTIONS=--functions
		CapabilityBoundingSet=CAP_SYS_PTRACE
		ProtectHome=read-only
		ProcSubset=all
	END
	systemctl daemon-reload
	systemctl start phased-metrics.service
	grep 'function="divide"' "$file"

	systemctl disable --now phased-metrics.timer
	eventually test ! -e "$file"
	jq -en input.panels /usr/share/phased/dashboard.json >/dev/null
	grep -q PhasedDown /usr/share/phased/alerts.yml

	systemctl stop phased
	run -1 systemctl start phased-metrics.service
	grep -x 'phased_up 0' "$file"
	[[ $(property phased ActiveState) == inactive ]]
	systemctl reset-failed
	systemctl start phased
	targets_are_back
}

@test "the library's packages install, and its example runs" {
	apt-get install --yes --no-install-recommends /rig/libphased*.deb
	test -e /usr/include/phased/phased.h
	/rig/self | grep 'phase 0 -> '
	apt-get purge --yes libphased0
}

@test "an upgrade restarts the daemon, and keeps its configuration, its targets and its history" {
	local daemon
	daemon=$(main_pid phased)
	systemctl reset-failed phased
	apt-get install --yes /rig/upgrade/phased_*.deb
	replaced "$daemon"
	systemctl is-enabled phased
	targets_are_back
	remembers add
	signals_arrive
}

@test "removal stops the daemon and keeps the configuration and the state" {
	apt-get remove --yes phased
	[[ $(stat -c '%U %a' /var/lib/phased) == 'phased 700' ]]
	run -1 pgrep --uid phased
	run -1 pgrep --exact phasectl
	[[ ! -e /var/lib/prometheus/node-exporter/phased.prom ]]
	grep -q 'rule first' /etc/phased/phased.conf
	systemctl is-active ruled by-hand
}

@test "a new installation finds the history again" {
	apt-get install --yes /rig/upgrade/phased_*.deb
	systemctl reset-failed
	systemctl start phased
	remembers add
}

@test "a purge leaves only the user, and the files that the administrator added" {
	rm -r "$RULES/second.conf" /etc/phased/hooks/*.conf /var/lib/phased-hook
	apt-get purge --yes phased
	run -0 find /etc /run /usr /var/lib -name '*phased*' -not -path '/run/systemd/*'
	[[ -z $output ]]
}

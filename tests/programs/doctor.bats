#!/usr/bin/env bats
# `phasectl doctor`, on machines that the stand-in PMU plays and on buses of our own.
# shellcheck disable=SC2034,SC2154

load access
load ../stand-in/stand-in

# examine [WRAPPER]... phasectl doctor [OPTION]...: keeps the findings, whatever the status.
examine() {
	local status=0
	"$@" --json >findings || status=$?
	((status <= 1))
	jq -c '.checks[]' findings
	holds findings 'length == 1'
}

# found NAME STATUS [FINDING [FIX]]: the last check of that name has that status, and such texts.
found() {
	jq -en --arg name "$1" --arg status "$2" --arg finding "${3-}" --arg fix "${4-}" '
		input.checks | map(select(.name == $name)) | last | .status == $status
		and (.finding | test($finding)) and (.fix // "" | test($fix))' findings
}

every_warning_has_a_fix() {
	holds findings '.[0].checks | map(select(.status == "warning")) | length > 0 and all(.fix)'
}

@test "on this machine it takes a real sample, and a missing bus is only a warning" {
	phasectl run -- true || skip "this user may not sample"
	run -0 phasectl doctor
	[[ $output == *$'\nsample '*' ok '*$'\nbus '*' warning '*' fix: '*'start dbus'* ]]
	[[ $output == *'record` work.'*'daemon do not work.' ]]

	examine phasectl doctor
	holds findings '.[0] | .can_sample and (.can_use_daemon | not)'
	found kernel ok "^Linux $(uname -r | cut -d . -f 1,2)"
	found page-faults ok
	every_warning_has_a_fix
}

@test "it tries the BPF filter, and tells root what a refusal lacks" {
	examine phasectl doctor
	found CPU-wide ok || skip "the filter is refused here"
	((EUID == 0)) || skip "only root is warned"
	examine setpriv --bounding-set=-bpf,-sys_admin phasectl doctor
	found CPU-wide warning 'cannot load the BPF filter' CAP_BPF
}

@test "each default event is tried, and one that fails says why" {
	use_stand_in counters=8 llc=-1 l1=0 paranoid=2
	examine on_stand_in phasectl doctor
	found PMU ok
	found sample ok hardware
	found instructions ok
	found LLC-load-misses skipped 'does not offer it'
	found L1-dcache-load-misses skipped 'stays at zero'
	found 'kernel code' warning '' perf_event_paranoid=1
	found context-switches skipped 'counts in the kernel'

	machine counters=4 pinned=1 llc=1 l1=5
	examine on_stand_in phasectl doctor
	found branches warning 'no counter is left' nmi_watchdog
}

@test "without a PMU it warns, and still samples" {
	use_stand_in big=0
	on_stand_in phasectl doctor
	examine on_stand_in phasectl doctor
	found PMU warning 'no PMU' 'virtual machine'
	found PAPI warning 'no PMU'
	found cycles skipped 'no PMU'
	found sample ok software
	every_warning_has_a_fix
}

@test "chosen events are tried one by one, and then together" {
	use_stand_in counters=3 llc=-1
	examine on_stand_in phasectl doctor --set events=r11,nonsense,LLC-load-misses
	found r11 ok
	found nonsense warning 'unknown event' 'perf list'
	found LLC-load-misses warning 'does not offer it' 'leave it out'
	found sample ok

	examine on_stand_in phasectl doctor --set events=r11,r12,r13,r14,r15
	found r15 ok
	found settings warning counter 'choose fewer'
}

@test "low limits are warnings that say how many threads fit" {
	local unprivileged=()
	((EUID)) || unprivileged=(setpriv --bounding-set -ipc_lock)

	use_stand_in big=0 paranoid=1 max_sample_rate=500
	examine on_stand_in prlimit --nofile=108 --memlock=65536 "${unprivileged[@]}" \
		phasectl doctor
	found descriptors warning '^108, enough for only 20 threads' RLIMIT_NOFILE
	found rate warning '^250 samples .* cap of 500' perf_event_max_sample_rate
	kib=$(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) + 64))
	holds findings ".[0].checks | any(.finding | test(\"^$kib KiB, enough for\"))"
}

@test "perf_event_paranoid at 3 or 4 is explained, and is a failure only without a daemon" {
	for level in 3 4; do
		use_stand_in paranoid=$level
		refuses 1 'can neither sample nor use a daemon' on_stand_in phasectl doctor --user
		examine on_stand_in phasectl doctor --user
		found paranoia warning "is $level, as Debian and Ubuntu" 'group phased.*paranoid=2'
		every_warning_has_a_fix
	done

	wrapper=()
	start_daemon
	use_stand_in
	on_stand_in phasectl doctor --user
	examine on_stand_in phasectl doctor --user
	holds findings '.[0] | .can_use_daemon and (.can_sample | not)'
}

@test "it tells a missing bus from a missing daemon, and names a fault in the config" {
	examine phasectl doctor --user
	found bus warning 'session bus'
	found config ok

	start_session_bus
	mkdir -p config/phased
	printf '[defaults]\nrate = fast\n' >config/phased/phased.conf
	examine phasectl doctor --user
	found bus ok
	found daemon warning 'not running' 'phased --user'
	found config warning "^$WORK/config/phased/phased.conf:2: "
	every_warning_has_a_fix

	examine env PATH=/nowhere "$BUILD/phasectl" doctor --user
	found config skipped 'cannot run phased'
}

@test "on the system bus it tells each user what stands in the way" {
	make_world
	start_service
	examine "${in_world[@]}" "${as_alice[@]}" phasectl doctor
	found daemon ok
	found group ok
	found policy ok 'lets this user in'

	examine "${in_world[@]}" "${as_olga[@]}" phasectl doctor
	holds findings '.[0].can_use_daemon == false'
	found group warning 'olga is not in' 'usermod -aG phased olga'
	found policy ok 'keeps out'

	examine "${in_world[@]}" setpriv --reuid "$BOB" --regid "$BOB" --clear-groups \
		phasectl doctor
	found group warning 'bob has joined' '^log in again'
}

@test "a policy that lets the wrong users in or out is noticed" {
	make_world
	sed -i "s/<policy group=\"phased\">/<policy user=\"olga\">/" io.phased1.conf
	start_service
	examine "${in_world[@]}" "${as_olga[@]}" phasectl doctor
	found policy warning 'lets in a user outside'
	examine "${in_world[@]}" "${as_alice[@]}" phasectl doctor
	found policy warning 'keeps out a user' 'reload dbus'
}

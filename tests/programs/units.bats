#!/usr/bin/env bats
# What can be told of the units without a running systemd. tests/rigs/systemd has the rest.

load common

SYSTEM=$BUILD/systemd/phased.service
USERS=$BUILD/systemd/user/phased.service

# Prints the system calls that these names and @groups stand for.
expand() {
	local name
	for name; do
		if [[ $name == @* ]]; then
			# shellcheck disable=SC2046
			expand $(systemd-analyze syscall-filter "$name" | awk '/^ +[@_a-z]/ { print $1 }')
		else
			echo "$name"
		fi
	done
}

# Prints the system calls that a unit allows.
allowed_by() {
	local -A allowed
	local line names calls call
	while read -r line; do
		read -ra names <<<"${line#\~}"
		calls=$(expand "${names[@]}" | grep .)
		for call in $calls; do
			if [[ $line == '~'* ]]; then unset "allowed[$call]"; else allowed[$call]=1; fi
		done
	done < <(sed -n 's/^SystemCallFilter=//p' "$1")
	printf '%s\n' "${!allowed[@]}"
}

@test "the system unit's exposure is at most 2.0" {
	systemd-analyze security --offline=true --threshold=20 "$SYSTEM"
}

@test "systemd understands every line of both units" {
	for unit in "$SYSTEM" "$USERS"; do
		sed -E "s|=/[^ ]*/phased |=$BUILD/phased |" "$unit" >"$BATS_TEST_TMPDIR/phased.service"
		run -0 systemd-analyze verify --man=no "$BATS_TEST_TMPDIR/phased.service"
		[[ $output != *phased* ]]
	done
}

@test "systemd understands every line of the hooks' units" {
	for unit in "$BUILD"/systemd{,/user}/phased-hook@.service; do
		sed -E "s|=/[^ ]*/phasectl |=$BUILD/phasectl |" "$unit" >"$BATS_TEST_TMPDIR/phased-hook@one.service"
		run -0 systemd-analyze verify --man=no "$BATS_TEST_TMPDIR/phased-hook@one.service"
		[[ $output != *phased* ]]
	done
}

@test "both units allow sampling, and no call that reaches into a process or out of the sandbox" {
	for unit in "$SYSTEM" "$USERS"; do
		calls=$(allowed_by "$unit")
		run -0 grep -cxE 'perf_event_open|pidfd_open|capset|prlimit64' <<<"$calls"
		((output == 4))
		run -1 grep -xE 'ptrace|process_(vm_.*|madvise)|pidfd_getfd|setns|unshare' <<<"$calls"
		run -1 grep -xE 'u?mount.*|move_mount|fsmount|pivot_root|chroot' <<<"$calls"
	done
}

@test "only the system unit may load the BPF filter" {
	allowed_by "$SYSTEM" | grep -x bpf
	grep -E '^AmbientCapabilities=.*CAP_BPF' "$SYSTEM"
	calls=$(allowed_by "$USERS")
	run -1 grep -x bpf <<<"$calls"
}

@test "the user unit has no option that needs a user namespace" {
	run -1 grep -E '^(Private|Protect|Capability|Ambient|Bind|Root|Temporary|ProcSubset|.*Paths=)' "$USERS"
}

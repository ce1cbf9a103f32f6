#!/usr/bin/env bats
# Call stacks, and the names that they give to phases.

load live
load history

setup_file() {
	local source=$BATS_TEST_DIRNAME/callers.c
	cc -O2 -fomit-frame-pointer -o "$BATS_FILE_TMPDIR/bare" "$source"
	cc -O2 -fno-omit-frame-pointer -o "$BATS_FILE_TMPDIR/framed" "$source"
}

# start_target BUILD [ARGUMENT]
start_target() {
	start "$BATS_FILE_TMPDIR/$1" "${@:2}" >ready
	TARGET=$PID
	eventually test -s ready
}

# names TRACE FILTER: the filter is true of the names of the phases in the recording so far.
names() {
	phasectl analyze --json "$1" >replay 2>/dev/null &&
		holds replay "map(.phases[]?.name) | $2"
}

# stacks_are FILTER: jq's FILTER is true of the daemon's list of each phase's stacks.
stacks_are() {
	busctl --user --json=short call io.phased1 /io/phased1/target/1 io.phased1.Target ListStacks |
		jq -en "input.data[4] | map(.[2]) | $1"
}

advises_unwinding() {
	phasectl --user phases "$TARGET" | grep 'lacks frame pointers.*record --pid.*--call-graph dwarf'
}

rings_are() {
	[[ $(grep -c perf_event "/proc/$DAEMON/maps") == "$1" ]]
}

@test "record names phases after their callers without frame pointers, and replays them" {
	start_target bare
	start phasectl record --json --output trace --pid "$TARGET" 2>live
	eventually names trace 'index("sort_values")'
	kill -USR1 "$TARGET"
	eventually names trace 'index("compact") and index("report")'
	kill -KILL "$TARGET"
	wait "$PID"

	names trace 'index("compact") and index("report")'
	phasectl analyze trace | grep -E ' (compact|report) \(phase.*; new'
	same <(grep '"transition"\|"summary"' live) <(grep '"transition"\|"summary"' replay)
	holds replay 'map(.phases[]?) | any(.name == "report" and .functions[0].name == "digest")'
	holds replay 'all(.missing_names // "" | contains("frame pointers") | not)'
}

@test "the daemon follows frame pointers, and --function and the history know the callers" {
	start_daemon
	start_target framed
	kill -USR1 "$TARGET"
	phasectl --user attach --set cpu-wide=no "$TARGET"
	phasectl --user wait --json --function 'rep*' --timeout 30s "$TARGET" >found
	holds found '.[0].function == "report"'
	refuses 124 'did not hold' phasectl --user wait --function compact --timeout 0 "$TARGET"
	phasectl --user phases --json "$TARGET" >listed
	holds listed '.[0].phases | any(.name == "digest")'

	eventually lists 'all(.phase > 0)' --function report
	[[ -z $(phasectl --user history --json --function compact) ]]
}

@test "once a phase has its stacks, the event that takes them is closed" {
	start_daemon
	start_target framed
	kill -USR1 "$TARGET"
	phasectl --user attach --set cpu-wide=no "$TARGET"
	eventually stacks_are 'flatten(1) | any(length >= 4)'
	eventually rings_are 1
}

# The target must nap.
attach_cpu_wide() {
	phasectl --user attach --set budget=0.1 "$TARGET"
	eventually target_has "$TARGET" 'any(.notes[]; test("CPU-wide"))'
	target_has "$TARGET" 'any(.notes[]; startswith("sampling CPU-wide"))' || skip "BPF is refused"
	eventually rings_are 0
}

@test "under CPU-wide sampling a new phase gets its stacks, and no thread gets an event" {
	((EUID == 0)) || skip "only root may sample CPU-wide"
	start_daemon
	start_target framed nap
	attach_cpu_wide
	kill -USR1 "$TARGET"
	phasectl --user wait --function digest --timeout 30s "$TARGET"
	rings_are 0
	phasectl --user wait --function report --timeout 30s "$TARGET"
	rings_are 0
}

@test "the daemon takes no callers from code without frame pointers" {
	start_daemon
	start_target bare
	kill -USR1 "$TARGET"
	phasectl --user attach "$TARGET"
	eventually stacks_are 'flatten(1) | length >= 8'
	[[ $(uname -m) == x86_64 ]] || skip "the C library has frame pointers"
	stacks_are 'flatten(1) | all(length == 1)'
	eventually advises_unwinding
}

# takes_no_stacks: of the one target, once it has had samples.
takes_no_stacks() {
	eventually target_has "$TARGET" '.samples > 150 and .phase > 0'
	stacks_are 'length > 0 and all(length == 0)'
}

@test "no stack is taken with stacks=no" {
	start_daemon
	start_target framed
	phasectl --user attach --set stacks=no "$TARGET"
	takes_no_stacks
}

# start_undumpable [ARGUMENT]
start_undumpable() {
	((EUID == 0)) || skip "only root may sample it"
	start setpriv --reuid nobody --regid nogroup --clear-groups /dev/fd/4 secret "$@" \
		4<"$BATS_FILE_TMPDIR/framed" >ready
	TARGET=$PID
	eventually test -s ready
}

@test "no stack is taken from a process that is not dumpable" {
	start_daemon
	start_undumpable
	phasectl --user attach "$TARGET"
	takes_no_stacks
}

@test "nor is one under CPU-wide sampling" {
	start_daemon
	start_undumpable nap
	attach_cpu_wide
	takes_no_stacks
}

@test "a program that runs itself again is known by its subcommand, and by no other argument" {
	cp "$(command -v bash)" tool
	echo 'for ((i = 0; i < 150000; i++)); do :; done' | tee pack-objects >Secret.1
	phasectl run --json -o report -- ./tool -c './tool pack-objects; ./tool Secret.1; :'
	holds report 'last.phases | map(.programs[]?.name) | index("tool pack-objects")'
	run ! grep -q Secret report
}

# shellcheck shell=bash
# Puts the stand-in PMU under the programs. Load it after `live`.

export EPERM=1 ENOENT=2 ENXIO=6 EBUSY=16 EINVAL=22 EOPNOTSUPP=95

# libpfm4 must not tell what the real CPU is.
export LIBPFM_DISABLED_PMUS=skl,skx,clx,icl,icx,spr,emr,gnr,amd64_fam17h_zen2,amd64_fam19h_zen3
LIBPFM_DISABLED_PMUS+=,amd64_fam19h_zen4,amd64_fam1ah_zen5

# Registers are the real CPU's, so whether their estimate passes its check is not the scenario's doing.
export JQ_FUNCTIONS='def pmu_notes: .notes | map(select(startswith("memory_share") | not));'

# machine KEY=VALUE...: changes the scenario, at once and for every program that is running.
machine() {
	mkdir -p "$WORK/pmu/devices"
	echo "$*" >>"$WORK/pmu/scenario"
}

# add_pmu NAME TYPE [EVENT=NUMBER]...: a core's PMU in sysfs, with the terms of an x86 one, but for
# the width of an Arm event.
add_pmu() {
	local folder=$WORK/pmu/devices/$1 event
	mkdir -p "$folder"/{format,events}
	echo "$2" >"$folder/type"
	[[ $1 == cpu ]] || echo 0 >"$folder/cpus"
	echo config:0-7,32-35 >"$folder/format/event"
	[[ $1 != armv* ]] || echo config:0-15 >"$folder/format/event"
	echo config:8-15 >"$folder/format/umask"
	echo config:18 >"$folder/format/edge"
	echo config1:0-15 >"$folder/format/ldlat"
	for event in "${@:3}"; do
		echo "event=${event#*=}" >"$folder/events/${event%%=*}"
	done
}

# use_stand_in [KEY=VALUE]...: sets `wrapper`, for start_daemon and on_stand_in.
use_stand_in() {
	machine "$@"
	wrapper=(env STAND_IN="$WORK/pmu" LD_PRELOAD="$BUILD/tests/bin/stand-in.so"
		ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0")
}

on_stand_in() {
	"${wrapper[@]}" "$@"
}

# sample_puppet [OPTION]...: the daemon samples a puppet, TARGET, that runs one loop for good. What
# it announces after the first phase goes to the file `events`.
sample_puppet() {
	start_daemon
	start_puppet puppet
	TARGET=$PID
	tell puppet add
	phasectl --user attach "$@" "$TARGET"
	comes_to '.phase > 0'
	let_it_work 600
	start_watching events
}

# comes_to FILTER: waits until jq's FILTER is true of the target.
comes_to() {
	eventually target_has "$TARGET" "$1"
}

# property NAME: a number of the daemon's first target.
property() {
	local reply
	reply=$(busctl --user get-property io.phased1 /io/phased1/target/1 io.phased1.Target "$1")
	echo "${reply#* }"
}

has_more_samples_than() {
	(($(property Samples) > $1))
}

let_samples_pass() {
	eventually has_more_samples_than $(($(property Samples) + $1))
}

has_worked_msec() {
	local nsec
	nsec=$(cat "/proc/$TARGET"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }')
	echo $((nsec / 1000000))
	((nsec / 1000000 >= $1))
}

# let_it_work MSEC: waits until the target has used that much CPU time, and the daemon has read on.
let_it_work() {
	eventually has_worked_msec $(($(has_worked_msec 0) + $1))
	let_samples_pass 0
}

# stays_quiet: no transition has come, nor comes in more CPU time than any detector needs.
stays_quiet() {
	let_it_work 1000
	target_has "$TARGET" ".sequence == $(jq -s '.[0].sequence' events)"
}

# opened FILTER: jq's FILTER is true of the array of events that were opened on the target. One
# that was opened again, as happens when a thread turns busy or quiet, is listed once.
opened() {
	holds "$WORK/pmu/log" "reduce (.[] | select(.tid == $TARGET)) as \$event ([];
		if any(del(.period) == (\$event | del(.period))) then . else . + [\$event] end) | $1"
}

# noted PATTERN: waits for a note about the target that matches.
noted() {
	comes_to "any(.notes[]; test(\"$1\"))"
}

# run_true [OPTION]...: `phasectl run`, with its JSON lines in the file `report`.
run_true() {
	on_stand_in phasectl run --json --force --output report "$@" -- true
}

# run_busy [OPTION]...: like run_true, for a loop that takes a tenth of a second of CPU time.
run_busy() {
	# shellcheck disable=SC2016 # perl's variables
	on_stand_in phasectl run --json --force --output report "$@" -- \
		perl -e 'do { $x++ for 1 .. 50000 } while (times)[0] < 0.1'
}

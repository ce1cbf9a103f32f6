#!/usr/bin/env bats
# The shipped defaults on each family of CPUs, played by the stand-in.

load live
load ../stand-in/stand-in
load ../stand-in/profiles

MEMORY=(ipc=0.3 llc=25 l1=60 stalls=0.85 load_stalls=0.8 memory_stalls=0.75)
COMPUTE=(ipc=2.2 llc=0.1 l1=5 stalls=0.15 load_stalls=0.05 memory_stalls=0.02)
DIVISIONS=(ipc=0.25 llc=0.001 l1=0.01 stalls=0.9 load_stalls=0.001 memory_stalls=0.0001)
# A chain of loads that all hit a cache
CACHED=(ipc=0.2 llc=0.01 l1=300 stalls=0.9 load_stalls=0.9 memory_stalls=0.001)

# gives CLASS KEY=VALUE...: the longest phase with counts has the class.
gives() {
	machine "${@:2}"
	run_busy "${options[@]}"
	holds report "last.phases | map(select(.rates.ipc)) | max_by(.time).class == \"$1\""
}

tells_memory_from_compute() {
	gives memory "${MEMORY[@]}"
	gives compute "${COMPUTE[@]}"
	gives compute "${DIVISIONS[@]}"
}

# counts EVENT...: the last run had just these beside cycles and instructions.
counts() {
	holds report ".[0].events - [\"page-faults\", \"context-switches\"] | join(\" \") ==
		\"cycles instructions $*\""
}

# leaves_out [EVENT]...: the last run had a note for just these.
leaves_out() {
	holds report "[.[0].notes[] | capture(\"(?<event>.*) is left out\").event] | sort | join(\" \") == \"$*\""
}

options=()
RATES=(L1-dcache-load-misses branches branch-misses)

@test "Skylake tells memory from compute, and gives up branch misses for it" {
	use_profile skylake
	tells_memory_from_compute
	counts cycle_activity.stalls_l3_miss L1-dcache-load-misses branches
	leaves_out branch-misses mem_load_retired.l3_miss
}

@test "Ice Lake and Sapphire Rapids tell memory from compute, with every event" {
	use_profile ice-lake
	tells_memory_from_compute
	counts cycle_activity.stalls_l3_miss "${RATES[@]}" mem_load_retired.l3_miss
	use_profile sapphire-rapids
	tells_memory_from_compute
	counts memory_activity.stalls_l3_miss "${RATES[@]}" mem_load_retired.l3_miss
	leaves_out
}

@test "hybrid Intel tells memory from compute on both types of core" {
	use_profile alder-lake
	tells_memory_from_compute
	machine on_little=1
	tells_memory_from_compute
	leaves_out
}

@test "later hybrids count stalls and L1 misses on both types of core, and name what the efficient ones lack" {
	for name in meteor-lake lunar-lake; do
		for little in 0 1; do
			use_profile $name on_little=$little
			gives memory "${MEMORY[@]}"
			holds report 'any(last.phases[]; .rates.l1_misses_pki > 50)'
		done
		holds report 'any(.[0].notes[]; startswith("mem_load_retired.l3_miss is left out on some cores"))'
	done
}

@test "CPUs of efficient cores alone tell memory, with every event" {
	for name in alder-lake-n sierra-forest; do
		use_profile $name
		gives memory "${MEMORY[@]}"
		leaves_out
	done
}

@test "hybrid Intel counts on either type of core while the other is offline" {
	use_profile alder-lake offline=10
	echo >pmu/devices/cpu_atom/cpus
	gives memory "${MEMORY[@]}"
	use_profile alder-lake offline=4 on_little=1
	echo >pmu/devices/cpu_core/cpus
	gives memory "${MEMORY[@]}"
}

@test "Zen 2 and 3 tell memory from compute by their fills from DRAM" {
	for name in zen2 zen3; do
		use_profile $name
		tells_memory_from_compute
		counts ls_dmnd_fills_from_sys.dram_io_all L1-dcache-load-misses branches
		leaves_out branch-misses
	done
}

@test "Zen 4 and 5 tell memory from compute, and from loads that hit a cache" {
	for name in zen4 zen5; do
		use_profile $name
		tells_memory_from_compute
		counts ls_dmnd_fills_from_sys.dram_io_all ex_no_retire.load_not_complete L1-dcache-load-misses
		leaves_out branch-misses branches
	done
	gives compute "${CACHED[@]}"
}

@test "Neoverse N1 and V1 tell memory from compute, with every event" {
	use_profile neoverse-n1
	tells_memory_from_compute
	counts LLC-load-misses stalled-cycles-backend "${RATES[@]}"
	use_profile neoverse-v1
	tells_memory_from_compute
	counts stall_backend_mem "${RATES[@]}" LLC-load-misses
	leaves_out
}

@test "an Intel guest tells memory from compute, at a rate that its slow samples allow" {
	use_profile intel-vm
	tells_memory_from_compute
	counts cycle_activity.stalls_l3_miss "${RATES[@]}"
	holds report 'any(.[0].notes[]; test("^held to 333 samples a CPU second: each takes 150 "))'
}

@test "on Intel, and only there, cache-misses are those of the last level" {
	use_profile alder-lake
	run_true --set events=instructions,cache-misses
	counts llc_misses=cache-misses
	use_profile zen4
	run_true --set events=instructions,cache-misses
	counts cache-misses
}

@test "a Graviton guest with two counters tells memory from compute" {
	use_profile graviton-vm
	tells_memory_from_compute
	counts LLC-load-misses
	leaves_out L1-dcache-load-misses branch-misses branches stalled-cycles-backend
}

@test "an unknown CPU tells memory from compute by generic events alone" {
	use_profile unknown
	tells_memory_from_compute
	counts LLC-load-misses L1-dcache-load-misses branches
	holds pmu/log 'all(.type != 4)'
}

# raw_codes [OPTION]...: those that a run opens, without the bits that the kernel sets itself.
raw_codes() {
	: >pmu/log
	run_true "$@"
	jq -r 'select(.type == 4).config' pmu/log | while read -r code; do
		echo $((0x$code & ~0x530000))
	done | sort -u
}

# has_codes_of PROFILE EVENTS
has_codes_of() {
	use_profile "$1"
	raw_codes >ours
	raw_codes --set "events=$2" >theirs
	[[ -s ours ]]
	same ours theirs
}

@test "the table's codes are libpfm4's, where that knows the CPU" {
	has_codes_of skylake CYCLE_ACTIVITY:STALLS_L3_MISS,MEM_LOAD_RETIRED:L3_MISS
	has_codes_of ice-lake CYCLE_ACTIVITY:STALLS_L3_MISS,MEM_LOAD_RETIRED:L3_MISS
	has_codes_of sapphire-rapids MEMORY_ACTIVITY:STALLS_L3_MISS,MEM_LOAD_RETIRED:L3_MISS
	has_codes_of zen3 DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT
}

@test "a chosen event gives the class once it has a role" {
	use_profile zen4
	options=(--set 'events=instructions,llc_misses=r4843')
	gives memory "${MEMORY[@]}"
	counts llc_misses=r4843

	# This one would bound the share at next to nothing.
	options=(--set 'events=instructions,ls_dmnd_fills_from_sys.dram_io_all,stalled-cycles-backend')
	gives memory
	counts ls_dmnd_fills_from_sys.dram_io_all other=stalled-cycles-backend
	refuses 2 "unknown role 'llc'" run_true --set events=llc=r4843
}

@test "a PMU that is slow to set up is not kept on a target that switches often" {
	use_profile graviton-vm switch_usec=5000
	start_daemon
	mkfifo never
	# Without the PMU's cost, so few switches would be well within the budget.
	start bash -c 'while :; do read -rt 0.0002 <>never; done'
	TARGET=$PID
	phasectl --user attach --set cpu-wide=no "$TARGET"
	noted "sampling now and then"
}

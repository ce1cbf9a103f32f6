#!/usr/bin/env bats
# What the governor would decide for a trace.

load live

# rows SECONDS IPC MISSES (in 1,000 instructions): perf stat's lines, 10 ms apart, carrying on from the last call.
rows() {
	awk -v from="${elapsed:-0}" -v seconds="$1" -v ipc="$2" -v misses="$3" 'BEGIN {
		for (i = 1; i <= 100 * seconds; i++) {
			instructions = 3e7 * ipc * (1 + i % 3 / 200)
			row = sprintf("%.3f,%%d,,%%s,1,100.00,,\n", from + i / 100)
			printf row row row, 3e7, "cycles", instructions, "instructions",
				instructions * misses / 1000, "LLC-load-misses"
		}
	}'
	elapsed=$(jq -n "${elapsed:-0} + $1")
}

@test "on a trace, long memory phases are lowered, at once when forecast, and brief ones never" {
	for _ in 1 2 3; do rows 5 2 0.1; rows 8 0.2 20; done >long
	phasectl govern --dry-run --json long >decisions
	holds decisions 'map(select(.class == "memory")) | .[0].reason == "short"
		and .[1].action == "lower" and (last | .time < 31.3 and .action == "lower")'
	holds decisions 'all(.action != "lower" or .class == "memory" and .slowdown <= 0.03)
		and (last | .lowered > 22 and .lowered < 24 and .slowdown > 0.01 and .slowdown < 0.018)'
	phasectl govern --dry-run - <long | grep 'memory   93% speed: waits for memory 80%'

	elapsed=0
	for _ in {1..10}; do rows 2 2 0.1; rows 0.3 0.2 20; done >brief
	phasectl govern --dry-run --json brief >decisions
	holds decisions 'any(.reason == "short") and last.lowered == 0'
}

@test "on a trace, a low IPC with no misses is never slowed" {
	{ rows 2 2 0; rows 20 0.25 0; } | tee divisions | grep -v LLC >spinning
	for file in divisions spinning; do
		phasectl govern --dry-run --json "$file" >decisions
		holds decisions 'all(.action != "lower") and last.lowered == 0'
	done
}

@test "on a trace, each speed has its slowdown, with a margin for an error in the memory share" {
	awk 'BEGIN { print "time,cycles,instructions,memory_stalls,LLC-load-misses"
		for (i = 1; i <= 1000; i++) printf "%.2f,30000000,12000000,24000000,240000\n", i / 100 }' >stalled
	phasectl govern --dry-run --json stalled >decisions
	holds decisions 'map(select(.action == "lower")) | all(.memory_share == 0.8) and
		map(.slowdown) == [0.015, 0.0225, 0.027] and
		all(0.35 * (1 / .speed - 1) - .slowdown | fabs < 1e-6)'
}

@test "on published counter files, only memory-bound phases are lowered, and within the budget" {
	[[ -f $PUBLISHED_COUNTERS/astar-2006.csv.xz ]] || skip "no files in \$PUBLISHED_COUNTERS"
	for file in "$PUBLISHED_COUNTERS"/*.xz; do
		xz -dc "$file" | phasectl govern --dry-run --json - >decisions
		holds decisions 'all(.slowdown <= 0.03 and (.action != "lower" or .class == "memory"))'
		case ${file##*/} in
		astar* | bzip2* | lbm* | cactu* | npb* | xz*) holds decisions 'last.lowered == 0' ;;
		esac
	done
}

#!/usr/bin/env bats
# Every format, through the whole program.

load common

SEEDS=$SOURCE/tests/fuzz/seeds

# reads FILE FORMAT SAMPLES: it is that format, and its processes have that many samples in all.
reads() {
	local output
	output=$(phasectl analyze --json "$1")
	[[ $(grep -o '"format":"[^"]*"' <<<"$output") == "\"format\":\"$2\"" ]] &&
		[[ $(grep -o '"samples":[0-9]*' <<<"$output" | awk -F: '{ n += $2 } END { print n }') == "$3" ]]
}

# peak_kib ROWS HEADER ROW: the peak memory of reading ROW, an awk format, for each number.
peak_kib() {
	awk -v rows="$1" -v header="$2" -v row="$3" \
		'BEGIN { print header; for (i = 1; i <= rows; i++) printf row "\n", i }' |
		command time -f %M phasectl analyze - 2>&1 >/dev/null | tail -n 1
}

@test "perf's real output is read whole" {
	reads "$SEEDS/script-default.txt" "perf script" 14
	reads "$SEEDS/script-chains.txt" "perf script" "$(grep -c cpu-clock "$SEEDS/script-chains.txt")"
	for name in notes group events; do
		reads "$SEEDS/script-$name.txt" "perf script" "$(grep -c task-clock "$SEEDS/script-$name.txt")"
	done
	reads "$SEEDS/stat.txt" "perf stat" 4
	reads "$SEEDS/stat.csv" "perf stat" 5
	reads "$SEEDS/stat.json" "perf stat" 3
	reads "$SEEDS/stat-threads.csv" "perf stat" 2
}

@test "a pipe gives the same result as a file" {
	for file in "$SEEDS"/*; do
		[[ $file != */jit-map.txt ]] || continue # no trace
		# shellcheck disable=SC2002
		same <(phasectl analyze --json "$file") <(cat "$file" | phasectl analyze --json -)
	done
}

@test "a recording in each version of the format opens" {
	transcribe <"$SEEDS/version-1.phased" | diff - "$SOURCE/tests/fuzz/version-1.txt"
	transcribe <"$SEEDS/version-2.phased" | diff - "$SOURCE/tests/fuzz/version-2.txt"
}

@test "a recording that was cut short is analysed, with a warning" {
	head -c -20 "$SEEDS/version-1.phased" >"$BATS_TEST_TMPDIR/cut"
	run --separate-stderr -0 phasectl analyze --json "$BATS_TEST_TMPDIR/cut"
	[[ $output == *'"name":"gzip"'* ]]
	# shellcheck disable=SC2154
	[[ $stderr == *"warning: "*"cut short after 3 samples"* ]]
}

@test "the setting interval spaces the rows of a file with no times" {
	run -0 phasectl analyze --json --set interval=10ms - <<<$'cycles\n5\n6\n5'
	[[ $output == *'"duration":0.030000'* ]]
}

@test "rows that would outlast the clock are refused" {
	refuses 1 "set a shorter interval" phasectl analyze --set interval=1h - < <(
		echo cycles
		echo 5
		awk 'BEGIN { while (++i < 2600000) print "n/a" }'
	)
}

@test "a trace that is packed, even in parts, gives the same result" {
	cd "$BATS_TEST_TMPDIR"
	xz -dc "$CORPUS/traces/go.perf.txt.xz" >text
	for file in text "$SEEDS/version-2.phased"; do
		phasectl analyze --json "$file" >plain
		for pack in gzip 'xz -0' zstd; do
			head -c 99 "$file" | $pack >packed
			tail -c +100 "$file" | $pack >>packed
			phasectl analyze --json packed | diff - plain
		done
	done
}

@test "a packed trace that is cut short gets a warning, and a damaged one is refused" {
	cd "$BATS_TEST_TMPDIR"
	for pack in gzip 'xz -0' zstd; do
		xz -dc "$CORPUS/traces/go.perf.txt.xz" | $pack >packed
		run -0 phasectl analyze - < <(head -c -100 packed)
		[[ $output == *'compressed file was cut short'* && $output == *'Read as perf script'* ]]
		head -c -8 packed | cat - <(printf 'damaged!') >damaged
		refuses 1 "the ${pack% *} data is damaged|line [0-9]+" phasectl analyze damaged
	done
}

# processes FIRST LAST: they all run at once, and each has two phases.
processes() {
	awk -v first="$1" -v last="$2" 'BEGIN {
		for (i = 1; i <= 160; i++)
			for (pid = first; pid <= last; pid++)
				printf "job %d/%d %.3f: 1000000 cpu-clock: %x step%d (/bin/job)\n", pid, pid,
					i / 1000, 4194304 * (1 + (i > 80)) + 8 * (i * pid % 7), (i > 80)
	}'
}

@test "among thousands of processes, each has the result that it has alone, in bounded memory" {
	cd "$BATS_TEST_TMPDIR"
	processes 1 2000 | ASAN_OPTIONS=quarantine_size_mb=1 command time -o peak -f %M \
		phasectl analyze --json - >all
	[[ $(grep -c '"summary"' all) == 2000 && $(<peak) -lt 100000 ]]
	same <(grep '"pid":1999,' all) <(processes 1999 1999 | phasectl analyze --json - | grep '"pid"')
	TMPDIR=$PWD/missing refuses 1 'set TMPDIR' phasectl analyze - < <(processes 1 200)
}

@test "none of the project's own prose or code passes for a trace" {
	for file in "$SOURCE"/{COPYING,configure.ac,Makefile.am,lib/base/*.h,cli/phasectl/*.c}; do
		refuses 1 "not a trace" phasectl analyze "$file"
	done
}

@test "memory stays the same at ten times the input" {
	type -P time || skip "GNU time is missing"
	for format in '|a %d 1.000000: 4005d0' '|a 1/1 %d.000000: 4005d0' '|%d.000000000,5,,cycles' 'time,cycles|%d,5'; do
		small=$(peak_kib 30000 "${format%|*}" "${format#*|}")
		large=$(peak_kib 300000 "${format%|*}" "${format#*|}")
		echo "$format: $small KiB, then $large KiB"
		((large < small + 1024))
	done
}

@test "mutations of every format keep the reader's contract and survive a recording" {
	mutate-traces 200 "$SEEDS"/*
}

@test "published counter files are read whole" {
	[[ -d $PUBLISHED_COUNTERS ]] || skip "no published counter files"
	while IFS='|' read -r name format samples; do
		xz -dc "$PUBLISHED_COUNTERS/$name.xz" >"$BATS_TEST_TMPDIR/$name"
		reads "$BATS_TEST_TMPDIR/$name" "$format" "$samples"
	done <<-EOF
		aes-valgrind.bb|SimPoint|26200
		astar-2006.csv|perf stat|297
		bzip2-2006.csv|perf stat|116
		cactu-2017-periodic.txt|perf stat|480
		gcc-2017-hybrid.txt|perf stat|572
		gem5-simple.bb|SimPoint|900
		hpl-atlas.csv|perf stat|613
		jvm-scala-pca.csv|perf stat|87
		jvm-scala-pca.txt|perf stat|72
		lbm-2006-flat.csv|perf stat|311
		npb-ft-wide.csv|table|475
		percpu-comma.csv|perf stat|5
		vips-parsec-emon.csv|table|7315
		xz-2017.txt|perf stat|1297
	EOF
}

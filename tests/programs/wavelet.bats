#!/usr/bin/env bats
# The wavelet detectors on published counter files, and on series from bench/heck/simulate.

load common

# changes FILE [OPTION...]: the transitions as a JSON array, without those of the first five rows,
# where the program starts. $interval is the length of a row.
changes() {
	phasectl analyze --json "$@" |
		jq --slurp "select(any(.event == \"summary\")) |
			map(select(.event == \"transition\" and .onset > 5 * ${interval:-1}))"
}

# published NAME FILTER: the filter is true of the file's changes.
published() {
	[[ -f $PUBLISHED_COUNTERS/$1.xz ]] || skip "no $1.xz in \$PUBLISHED_COUNTERS"
	xz --decompress --stdout "$PUBLISHED_COUNTERS/$1.xz" | changes - >"$BATS_TEST_TMPDIR/changes"
	jq --compact-output 'map([.onset, .to])' "$BATS_TEST_TMPDIR/changes"
	jq -en "def near(\$at): any(.onset - \$at | fabs <= 3 * ${interval:-1}); input | $2" \
		"$BATS_TEST_TMPDIR/changes"
}

@test "astar has four transitions and no others" {
	published astar-2006.csv 'length == 4 and near(113) and near(153) and near(203) and near(271)'
}

@test "bzip2 moves between two recurring phases, and its spikes are none" {
	published bzip2-2006.csv 'map(.to) == [2, 1, 2, 1, 2]
		and near(28) and near(38) and near(66) and near(76) and near(105)'
}

@test "flat lbm has no transition" {
	published lbm-2006-flat.csv 'length == 0'
}

@test "the fast loop of cactuBSSN has no transition" {
	published cactu-2017-periodic.txt 'length == 0'
}

@test "xz changes at 180 s, and the ids of its slow loops recur" {
	interval=0.25 published xz-2017.txt 'near(180) and (map(.from, .to) | unique | length <= 10)'
}

@test "both runs of a JVM end their warm-up after 10 to 20 s" {
	for name in jvm-scala-pca.txt jvm-scala-pca.csv; do
		interval=0.5 published $name '.[0].onset | . >= 10 and . <= 20'
	done
}

@test "both detectors find every boundary of the random kernel, in two phases" {
	run -0 "$SOURCE/bench/heck/compare" "$BATS_TEST_DIRNAME/simulated"
	[[ $output == *"| random | 1000 | heck | 64 | 2 | 64 of 64 |"* ]]
	[[ $output == *"| random | 1000 | wavelet | 64 | 2 | 64 of 64 |"* ]]
}

@test "steady gzip is one phase online, where the paper's method can find a mass of them" {
	local series=$BATS_TEST_DIRNAME/simulated/gzip.csv
	changes "$series" | jq -en 'input | length == 0'
	changes "$series" --detector heck --set deviations=2 | jq -en 'input | length > 20'
}

@test "a transition does not depend on rows after its detection" {
	local series=$BATS_TEST_DIRNAME/simulated/random.csv
	local early='select(.event == "transition" and .detected <= 500)'
	phasectl analyze --json "$series" | jq "$early" >"$BATS_TEST_TMPDIR/whole"
	[[ -s $BATS_TEST_TMPDIR/whole ]]
	head -n 501 "$series" | phasectl analyze --json - | jq "$early" |
		diff - "$BATS_TEST_TMPDIR/whole"
}

@test "heck says which counter is missing" {
	refuses 1 "no counter 'branches'" phasectl analyze --detector heck --set counter=branches \
		"$BATS_TEST_DIRNAME/simulated/gzip.csv"
}

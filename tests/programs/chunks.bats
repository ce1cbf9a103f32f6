#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Hind et al.'s method as a user meets it: a file with one symbol a line.

load common

STRING_4=aababbbccbcbddddee
STRING_5=abbbbbaaaaabaaaaacaccccc
STRING_6=aaabbbbbbaaaaaaccccccacc
STRING_7=aabbabbbcaabbab
STRING_8=aaaaaaaaaaaabbbbbbbbbbbbb

# chunks LETTERS [NAME=VALUE | --OPTION]...
chunks() {
	local letters=$1 word arguments=()
	shift
	for word; do
		[[ $word == --* ]] || word=--set=$word
		arguments+=("$word")
	done
	fold -w1 <<<"$letters" | phasectl analyze --detector chunks "${arguments[@]}" -
}

# finds BOUNDS LETTERS [NAME=VALUE]...: the phases are exactly these, such as "0-5 6-11".
finds() {
	local expected=$1 found
	shift
	found=$(chunks "$@" --json |
		jq -sr 'map(select(.event == "extent") | "\(.first_sample)-\(.last_sample)") | join(" ")')
	echo "$*: $found"
	[[ $found == "$expected" ]]
}

@test "the examples of section 4 come out as in the paper" {
	finds "0-5 6-11" $STRING_4 chunk-size=3 threshold=0.6
	finds "0-11 12-17" $STRING_4 chunk-size=3 threshold=0.3
	finds "0-11 12-23" $STRING_5 chunk-size=6 threshold=0.6 model=unweighted
	finds "6-17" $STRING_5 chunk-size=6 threshold=0.6 model=weighted
	finds "3-8 9-14 15-23" $STRING_6 chunk-size=3 threshold=0.6
	finds "0-11 12-23" $STRING_6 chunk-size=6 threshold=0.6
	finds "" $STRING_6 chunk-size=12 threshold=0.6
}

@test "the examples of section 6 come out as in the paper" {
	finds "0-5" aaabbb chunk-size=2 threshold=0.5
	finds "0-3" aaabbb chunk-size=2 threshold=0.5 breakup=complete
	finds "0-5 9-14" $STRING_7 chunk-size=3 threshold=0.4 breakup=complete
	finds "0-14" $STRING_7 chunk-size=3 threshold=0.4 breakup=average model=normalized
	finds "0-9 15-24" $STRING_8 chunk-size=5 threshold=0.61
	finds "0-11 12-24" $STRING_8 chunk-size=5 threshold=0.61 overlap=3
	finds "0-10 11-24" $STRING_8 chunk-size=5 threshold=0.61 overlap=2
}

@test "the text gives each phase's bounds, or says that there is none" {
	run -0 chunks $STRING_6 chunk-size=3 threshold=0.6
	[[ $output == *"9.000  phase 1 ends: samples 3 to 8, from 3.000"* ]]
	[[ $output != *similarity* ]]

	run -0 chunks $STRING_6 chunk-size=12 threshold=0.6
	[[ $output == "No phase was found."* ]]
}

@test "--series prints each chunk's similarity" {
	run -0 chunks $STRING_5 chunk-size=6 model=unweighted --series --json
	[[ $(jq -sc 'map(select(.series == "similarity") | [.time, .value])' <<<"$output") == \
		'[[12,1],[18,0.5],[24,1]]' ]]

	run -0 chunks $STRING_5 chunk-size=6 model=unweighted --series
	[[ $output == *"18.000  similarity 0.5"* ]]
}

@test "--correlate shows that the two models diverge on string 5" {
	run -0 chunks $STRING_5 chunk-size=6 --correlate=model=unweighted --json
	jq -se 'map(select(.event == "correlation") | [.correlation, .pairs]) == [[-1, 3]]' <<<"$output"

	run -0 chunks $STRING_5 chunk-size=6 --correlate=model=unweighted
	[[ $output == *"Correlation with model=unweighted: -1.000 over 3 pairs."* ]]
}

@test "--correlate pairs two chunk sizes in both ways" {
	run -0 chunks $STRING_6 chunk-size=3 --correlate=chunk-size=6,threshold=0.5
	[[ $output == *"-0.189 over 3 pairs by averaging, -0.066 over 6 by replicating."* ]]
}

@test "--series and --correlate select the chunks detector" {
	fold -w1 <<<$STRING_5 >"$BATS_TEST_TMPDIR/profile"
	for option in --series --correlate=factor=3; do
		run -0 phasectl analyze --verbose --set chunk-size=6 $option "$BATS_TEST_TMPDIR/profile"
		[[ $output == *"by chunks"* ]]
	done
}

@test "a correlation that is undefined is null" {
	run -0 chunks aaaaaaaa chunk-size=2 --correlate=model=unweighted --json
	[[ $output == *'"correlation":null'* ]]
}

@test "settings that make no sense are bad usage" {
	refuses 2 'below chunk-size, 3' chunks $STRING_4 chunk-size=3 overlap=3
	refuses 2 'raise threshold' chunks $STRING_8 chunk-size=5 overlap=3 threshold=0.6
	refuses 2 'below chunk-size, 3' chunks $STRING_4 chunk-size=3 --correlate=overlap=9
	refuses 2 'cannot vary min-phase' chunks $STRING_4 --correlate=min-phase=1s
	refuses 2 'write NAME=VALUE' chunks $STRING_4 --correlate=model
	refuses 2 'use --detector chunks' chunks $STRING_4 detector=wavelet --correlate=factor=3
}

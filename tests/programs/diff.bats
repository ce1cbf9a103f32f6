#!/usr/bin/env bats
# phasectl diff, on seeded runs of made-up programs and on real ones.

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# seeded FILE ARGUMENT...
seeded() {
	python3 -S "$BATS_TEST_DIRNAME/seeded-run.py" "${@:2}" >"$1"
}

# changes BEFORE AFTER: prints "NAME: CHANGES" for those beyond the noise, with a bar between them.
changes() {
	phasectl diff --json "$@" >all-events
	jq -c 'select(.event != "total")' all-events >events
	jq -rs 'map(select(.significant) | "\(.name // .event): \(.changes | join(", "))")
		| join(" | ")' all-events
}

# finds CHANGES BEFORE AFTER
finds() {
	local found
	found=$(changes "${@:2}")
	cat all-events
	[[ $found == "$1" ]]
}

# seldom_differ 'ARGUMENTS'...: of 20 pairs of runs, which take these by turns, at most one does.
seldom_differ() {
	local kinds=("$@") seed alarms=0 found
	for seed in {0..20}; do
		# shellcheck disable=SC2086 # several words
		seeded "run$seed" --seed "$seed" ${kinds[seed % $#]}
		((seed)) || continue
		found=$(changes "run$((seed - 1))" "run$seed")
		[[ -z $found ]] || echo "$seed: $found" "$((++alarms))"
	done
	((alarms <= 1))
}

# mostly_found ARGUMENT...: compact gets 20% longer among these, and 9 of 10 pairs fail for that.
mostly_found() {
	local seed found=0
	for seed in {1..10}; do
		seeded before --seed "$seed" "$@" compact:300
		seeded after --seed "1$seed" "$@" compact:360
		run --separate-stderr phasectl diff before after --fail-over 10%
		echo "$output"
		# shellcheck disable=SC2154 # run sets it
		if [[ $status == 1 && $stderr =~ ^'phasectl: compact is '[0-9.]+'% longer' ]]; then
			((++found))
		fi
	done
	((found >= 9))
}

@test "two runs of one build seldom differ" {
	seldom_differ '--rounds 6 --spread 0.15 parse:150 compact:100 report:80:2'
}

@test "nor with one visit to each phase" {
	seldom_differ '--rounds 1 --spread 0.02 parse:400 compact:200 index:60 report:300'
}

@test "nor with many phases" {
	seldom_differ "--rounds 2 $(echo stage{1..24}:80)"
}

@test "nor when the detector splits a phase in one run, and merges two in another" {
	seldom_differ '--rounds 4 parse:200 load:100 compact:100 report:100' \
		'--rounds 4 parse@1:120 parse@2:80 load:100 compact:100 report:100' \
		'--rounds 4 parse:200 load:100 compact:100 report:100 --adjacent load compact'
	phasectl analyze --json run1 | jq -se 'any(.phases | length == 6)'
	phasectl analyze --json run2 | jq -se 'any(.phases | length == 4)'
}

@test "nor when recordings end at other times, or other processes take the CPU" {
	local program='--rounds 99 parse:150 compact:100 report:80'
	seldom_differ "$program --seconds 2" "$program --seconds 3.1" "$program --seconds 3 --cpu 0.7"
}

@test "a phase that the detector has missed in most visits changes nothing" {
	seeded before --rounds 12 serve:200 collect:60
	seeded after --seed 2 --rounds 4 serve:200 collect:60 serve+serve+serve+serve+collect:600
	finds '' before after
	finds '' after before
}

@test "a slowdown of 20% fails a limit of 10%" {
	mostly_found --rounds 12 parse:100 report:60
}

@test "also with one visit to each phase" {
	mostly_found --rounds 1 --spread 0 parse:400 report:200
}

@test "also in recordings of one length, with idle time" {
	mostly_found --rounds 99 --seconds 8 parse:200 idle:300
}

@test "differences come with their functions and ratios, the largest first" {
	seeded before parse:300 compact+copy:200 report:200
	seeded after --seed 2 parse:300 compact+copy:400 report:140
	changes before after
	jq -se 'map(.event) == ["difference", "difference", "difference"]
		and map(.changes) == [["longer"], ["shorter"], []]
		and (.[0].functions | map(.name) | sort) == ["compact", "copy"]
		and (.[0].mean_length_ratio - 2 | fabs) < 0.15 and .[0].before.visits == 8
		and (.[1].mean_length_ratio - 0.7 | fabs) < 0.07' events

	run -0 phasectl diff before after
	[[ ${lines[1]} =~ ^co.*' 8 x '.*' +'[0-9.]+%.*' longer'$ && ${lines[3]} =~ ^parse.*'within noise'$ ]]
	[[ ${lines[-1]} == '2 of 3 phases changed.' ]]
	phasectl diff before after --fail-over 150%
}

@test "phases that are new, gone or more frequent are named, and new time fails the limit" {
	seeded before --rounds 18 parse:200 compact:100:3 report:60 verify:50
	seeded after --rounds 18 --seed 2 parse:200 compact:100 report:60 reindex:150
	finds 'reindex: new | compact: more frequent | verify: gone' before after
	refuses 1 'new phases add 2[0-9.]+% to the time' phasectl diff before after --fail-over 10
	phasectl diff after before --fail-over 10%
}

@test "two whole runs of a command seldom differ" {
	local program='--record command --rounds 6 --spread 0.15 parse:150 compact:100 idle:150 report:80:2'
	seldom_differ "$program"
}

@test "a run that other processes hold up passes, until it takes twice as long" {
	seeded before --record command parse:200 compact:200
	seeded after --record command --seed 2 --cpu 0.7 parse:200 compact:200
	finds '' before after
	seeded after --record command --seed 2 --cpu 0.5 parse:200 compact:200
	finds 'total: longer' before after
}

@test "a command that does twice the rounds fails the limit" {
	seeded before --record command --rounds 4 parse:300 compact:200
	seeded after --record command --rounds 8 --seed 2 parse:300 compact:200
	finds 'parse: more frequent, more time | compact: more frequent, more time | total: longer' \
		before after
	run -1 phasectl diff before after --fail-over 10%
	[[ $output == *'parse takes '*'% more time'*'the run is '*'% longer'* ]]
	phasectl diff before after --fail-over 150%
	phasectl diff after before --fail-over 10%
}

@test "so does a phase that takes more time in all, in a run that is no longer" {
	seeded before --record command --rounds 20 parse:200 compact:100:4 report:150
	seeded after --record command --rounds 20 --seed 2 parse:200 compact:100 report:75
	refuses 1 'compact takes [23][0-9.]+% more time' phasectl diff before after --fail-over 10%
}

@test "so does new idle time, and the totals are printed" {
	local exact=(--record command --rounds 4 --spread 0 --drift 0)
	seeded before "${exact[@]}" parse:300 compact:200
	seeded after "${exact[@]}" parse:300 idle:400 compact:200
	finds 'total: longer' before after
	jq -se 'last | .whole and (.wall_time_ratio - 1.8 | fabs) < 0.01
		and ([.before, .after | .wall_time, .cpu_time, .idle_time | . * 10 | round]
			== [20, 20, 0, 36, 20, 16])' all-events
	refuses 1 'the run is 80.0% longer' phasectl diff before after --fail-over 10%

	run -0 phasectl diff before after
	[[ ${lines[3]} =~ ^'Wall time'\ +'2 s to '\ *'3.6 s  +80.0%'.*': longer'$ ]]
	[[ ${lines[4]} == 'CPU time'* && ${lines[5]} == 'Idle time'*'1.6 s' ]]
	[[ ${lines[6]} == 'The run is longer. 0 of 2 phases changed.' ]]
}

@test "recordings of a service may have any lengths" {
	local kind
	seeded after --record pid --rounds 12 --seed 2 parse:300 idle:200 compact:200
	for kind in pid command; do
		seeded before --record "$kind" --rounds 4 parse:300 idle:200 compact:200
		finds '' before after --fail-over 10%
		jq -se 'last | .whole == false and .wall_time_ratio > 2.5' all-events
	done
	run -0 phasectl diff before after
	[[ ${lines[3]} == 'Wall time'*'not judged'* ]]
}

@test "a real command is a whole run, and a real process that was running is not" {
	local work='for ((i = 0; i < 100000; i++)); do :; done' pid
	phasectl record -o quick -- bash -c "$work"
	phasectl record -o slow -- bash -c "$work; sleep 4"
	run -1 phasectl diff quick slow --fail-over 10%
	[[ $output == *'the run is '*'% longer'* ]]

	bash -c ': >started; until ((SECONDS > 1)); do :; done; exec sleep 0.1' 3>&- &
	pid=$!
	until [[ -e started ]]; do sleep 0.01; done
	phasectl record -o attached --pid "$pid"
	changes attached attached
	jq -se 'last | .whole == false' all-events
}

@test "a whole program that is slower is found, and a smaller change with less noise" {
	seeded before --spread 0.01 --drift 0 parse:300 compact:200 report:200 index:100
	seeded slow --seed 2 parse:450 compact:300 report:300 index:150
	changes before slow
	jq -se 'map(.changes) == [range(4) | ["longer"]]' events

	seeded after --seed 2 --spread 0.01 --drift 0 parse:315 compact:200 report:200 index:100
	finds '' before after
	finds 'parse: longer' before after --noise 0.5%
}

@test "functions are paired whatever a compiler has added to their names" {
	seeded before parse.part.0:200 compact.isra.0:200
	seeded after --seed 2 parse:200 compact.constprop.1:300
	finds 'compact: longer' before after
}

@test "phases of an interpreter are told apart by their smaller functions" {
	seeded before eval+eval+eval+sort:200 eval+eval+eval+regex:200 eval+eval+eval+json:200
	seeded after --seed 2 eval+eval+eval+sort:200 eval+eval+eval+regex:300 eval+eval+eval+json:200
	changes before after
	jq -se 'length == 3 and map(.significant) == [true, false, false]
		and any(.[0].functions[]; .name == "regex")' events
}

@test "phases in one function are told apart by their order" {
	seeded before scan@1:100 scan@2:300
	seeded after --seed 2 scan@1:150 scan@2:300
	finds 'scan: longer' before after
	jq -se 'length == 2 and (.[0].mean_length_ratio - 1.5 | fabs) < 0.15' events
}

@test "visits that vary alike in both runs are compared one by one" {
	local length before=() after=()
	for length in 200 900 300 700 400 500; do
		before+=("serve:$length" idle:300)
		after+=("serve:$((length * 5 / 4))" idle:300)
	done
	seeded before --rounds 1 --spread 0 "${before[@]}"
	seeded after --rounds 1 --spread 0 --seed 2 "${after[@]}"
	finds 'serve: longer' before after
}

@test "the phases of many processes are pooled" {
	seeded before --processes 30 --rounds 1 parse:100 compact:100
	seeded after --processes 30 --rounds 1 --seed 2 parse:100 compact:140
	finds 'compact: longer' before after
	jq -se 'map(.after.visits) == [30, 30]' events
}

@test "a recording without names gets a warning, and is paired by order" {
	seeded before --unnamed parse:200 compact:200
	seeded after --seed 2 parse:200 compact:300
	finds 'compact: longer' before after 2>warning
	grep 'before has no function names for app' warning
}

@test "real recordings of two builds are paired" {
	cc -O1 -o old "$SOURCE/bench/stages.c"
	cc -O2 -o new "$SOURCE/bench/stages.c"
	phasectl record -o old.phased -- ./old 1
	phasectl record -o new.phased -- ./new 1
	changes old.phased new.phased
	jq -se 'any(.event == "difference" and any(.functions[]; .name == "checksum"))' events
	finds '' new.phased new.phased
}

@test "what cannot be compared is refused" {
	seeded trace parse:100
	printf 'time,cycles\n1,5\n2,6\n3,7\n' >table.csv
	refuses 1 'table.csv has no code addresses' phasectl diff trace table.csv
	refuses 1 'cannot open missing' phasectl diff trace missing
	refuses 2 'only one .* standard input' phasectl diff - -
	refuses 2 "--fail-over cannot be 'much'" phasectl diff trace trace --fail-over much
	refuses 2 'usage: phasectl diff' phasectl diff trace
	cp trace copy
	finds '' - trace <copy
}

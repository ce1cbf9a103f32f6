#!/usr/bin/env bats
# phasectl export, checked by the programs that read each format.

load common

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export GOCACHE=$PWD/go PPROF_TMPDIR=$PWD
	seeded --rounds 3 parse:200 compact+copy:100 idle:400 >trace
}

seeded() {
	python3 -S "$BATS_TEST_DIRNAME/seeded-run.py" --spread 0 --drift 0 "$@"
}

# events FILE: a line for each packet of a Perfetto trace, as protoc reads it.
events() {
	protoc --proto_path="$SOURCE/cli/phasectl/export" --decode perfetto.Trace perfetto.proto <"$1" |
		awk '{ $1 = $1; printf "%s ", $0 } /^packet/ { depth = 0 } /{$/ { depth++ } /^}/ && !--depth { print "" }'
}

# total PATTERN: the weight of the folded stacks that match, in milliseconds.
total() {
	awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { printf "%.0f", sum / 1000 }'
}

@test "a Perfetto trace has a slice for each visit that analyze finds, under its process" {
	phasectl export trace --format perfetto -o out
	events out >packets
	grep 'uuid: 1 process { pid: 1000 process_name: "app" }' packets
	grep 'uuid: 2 name: "phases" parent_uuid: 1' packets
	same <(sed -nE 's/.*timestamp: ([0-9]+)[0-9]{3} .*uint_value: ([0-9]+) name: "phase".*SLICE_BEGIN track_uuid: 2 .*/\1 \2/p' packets) \
		<(phasectl analyze --json trace | jq -r 'select(.to > 0) | "\(.onset * 1e6 | round) \(.to)"')
	[[ $(grep -c 'SLICE_BEGIN.* name: "parse"' packets) == 3 && $(grep -c SLICE_END packets) == 6 ]]
}

@test "its load is 1 at work and 0 when idle" {
	phasectl export trace --format perfetto -o out
	events out >packets
	grep 'uuid: 3 name: "cpu_load" parent_uuid: 1 counter' packets
	[[ $(awk '/COUNTER track_uuid: 3 / { printf "%.0f\n", $(NF - 2) }' packets | uniq | paste -sd ' ') == '1 0 1 0 1 0' ]]
}

@test "a table of counters gives Perfetto its rates, and is refused for stacks" {
	awk 'BEGIN { print "time,cycles,instructions"
		for (i = 1; i <= 200; i++) print i / 10 ",1000000," (i <= 100 ? 500000 : 2000000) }' >table.csv
	phasectl export table.csv --format perfetto -o out
	events out >packets
	track=$(sed -nE 's/.* uuid: ([0-9]+) name: "ipc" counter.*/\1/p' packets)
	[[ $(awk "/COUNTER track_uuid: $track / { print \$(NF - 2) }" packets | paste -sd ' ') == '0.5 2' ]]
	[[ $(grep -c SLICE_BEGIN packets) == 2 ]]
	refuses 1 'has no samples of code' phasectl export table.csv --format pprof -o profile
	[[ ! -e profile ]]
}

@test "pprof reads a profile, and selects a phase by its label" {
	phasectl export trace --format pprof -o out
	go tool pprof -top -unit ms out 2>message | tee top
	diff /dev/null message
	grep 'Total samples = 900ms' top
	grep -E '^ +(59.|60.)(\.[0-9]+)?ms .* parse$' top
	go tool pprof -tags out | grep -A 3 phase_name | grep ': parse$'
	go tool pprof -top -nodefraction 0.05 -tagfocus phase=2 out >top
	[[ $(awk '/ms +[0-9.]+%  /{ print $NF }' top | sort | paste -sd ' ') == 'compact copy' ]]
}

@test "a flame graph has each phase's time, for all or for one" {
	phasectl export trace --format folded -o all
	[[ $(total . <all) == 900 ]]
	perl "$FLAMEGRAPH" all 2>message >all.svg
	diff /dev/null message
	grep -E '<title>\[phase 1\] \([0-9,]+ samples, 6[67]\.' all.svg

	same <(phasectl export trace --format folded --phase 2) <(grep -F 'app;[phase 2];' all)
	same <(phasectl export trace --format folded --phase 1,2) <(grep -vF '[phase 0]' all)
}

@test "processes of one name are added up, with those too short for a phase" {
	seeded --processes 50 --rounds 1 parse:3 >short
	[[ $(phasectl export short --format folded | total .) == 150 ]]
	seeded --processes 3 --rounds 1 parse:100 >long
	[[ $(phasectl export long --format folded) == 'app;[phase 1];parse 300000' ]]
	[[ $(phasectl export long --format folded --pid 1001) == 'app;[phase 1];parse 100000' ]]
}

@test "no name can add a frame, a weight or a terminal's escape" {
	seeded --rounds 1 $'Lcom;run\e[2J 7:100' >odd
	[[ $(phasectl export odd --format folded) == 'app;[phase 1];Lcom:run\x1b[2J_7 100000' ]]
}

@test "a real recording gives the same CPU time in pprof and in folded stacks, as privately" {
	cc -O1 -o stages "$SOURCE/bench/stages.c"
	phasectl record -o run.phased -- ./stages 1
	phasectl export run.phased --format pprof -o out
	phasectl export run.phased --format folded -o folded
	[[ $(stat -c %a out) == 600 ]]
	grep -E '^stages;\[phase [0-9]+\];(.*;)?checksum [0-9]+$' folded
	pprof_total=$(go tool pprof -top -unit ms out | sed -nE 's/.*Total samples = ([0-9]+).*/\1/p')
	difference=$((pprof_total - $(total . <folded)))
	((difference >= -1 && difference <= 1))
}

@test "bad requests are refused, and leave no file" {
	refuses 2 'export needs a format' phasectl export trace -o out
	refuses 2 "cannot be 'svg'" phasectl export trace --format svg -o out
	refuses 2 'binary format; add --output' phasectl export trace --format pprof
	refuses 2 "'one' is not a phase id" phasectl export trace --format folded --phase one
	refuses 1 'has no phase 9' phasectl export trace --format perfetto --phase 9 -o out
	refuses 1 'no target with the PID 7' phasectl export trace --format perfetto --pid 7 -o out
	refuses 1 'cannot write' prlimit --fsize=4 phasectl export trace --format perfetto -o out
	refuses 1 'is the file to be read' phasectl export trace --format folded --force -o trace
	[[ ! -e out ]]
}

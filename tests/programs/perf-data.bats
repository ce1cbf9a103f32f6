#!/usr/bin/env bats
# perf.data as perf writes it, checked against perf's own reading.
# shellcheck disable=SC2016,SC2154

load access

PHASES='map(select(.event == "summary") | .phases[])'

setup_file() {
	cat >"$BATS_FILE_TMPDIR/callers.c" <<-END
		#include <time.h>
		volatile int i;
		void pad(void) { i = 0; }
		void spin(void) { for (pad(); i < 1000000; i++); }
		void outer(void) { while (clock() < CLOCKS_PER_SEC / 5) spin(); }
		int main(void) { outer(); }
	END
	gcc -O1 -fno-omit-frame-pointer -fno-inline -o "$BATS_FILE_TMPDIR/callers"{,.c}
}

# sample [OPTION]... -- COMMAND...: into perf.data, unless an option names another file.
sample() {
	perf record -q --no-buildid-cache --no-bpf-event -F 1000 -o perf.data "$@"
}

need_perf() {
	perf stat -e cpu-clock true 2>/dev/null || skip "perf does not work here"
	cp "$BATS_FILE_TMPDIR/callers" .
}

# agrees FILE: each process has the samples that perf finds, and the work has its name.
agrees() {
	phasectl analyze --json "$1" >report
	same <(jq -r 'select(.event == "summary") | "\(.samples) \(.pid)"' report | sort) \
		<(perf script -i "$1" -G -F pid | sort | uniq -c | awk '{ print $1, $2 }' | sort)
	holds report "$PHASES | any(.functions[0].name == \"spin\")"
}

@test "a perf.data is read as perf reads it, compressed by perf or not, and from its pipe" {
	need_perf
	for options in -g -z '-P -d --sample-cpu --buildid-mmap' --no-timestamp; do
		# shellcheck disable=SC2086 # several words
		sample $options -- sh -c './callers; exit'
		[[ $options == --no-timestamp ]] || agrees perf.data
		phasectl analyze perf.data | grep 'Read as perf.data'
	done
	sample -o - -- ./callers >piped.data
	agrees piped.data
}

@test "the stacks of --call-graph dwarf are unwound, in code without frame pointers" {
	need_perf
	gcc -O1 -fomit-frame-pointer -fno-inline -o callers "$BATS_FILE_TMPDIR/callers.c"
	for options in '' -z; do
		sample --call-graph dwarf ${options:+"$options"} -- ./callers
		phasectl export --force --format folded --output folded perf.data
		awk '{ print $NF, $0 }' folded | sort -n | tail -n 1 | grep ';main;outer;spin '
	done
}

@test "the members of a group are counts, and other events are ignored" {
	need_perf
	sample -e '{task-clock,page-faults}:S' -e minor-faults -- ./callers
	phasectl analyze --json perf.data >report
	perf script -F +pid --ns | phasectl analyze --json - >text
	same <(jq -c '.counters, .ignored, .phases[]?.rates' report) \
		<(jq -c '.counters, .ignored, .phases[]?.rates' text)
	holds report 'any(.counters == ["page-faults"] and .ignored == ["minor-faults"])'
}

@test "every verb takes a perf.data, also packed and from a pipe" {
	need_perf
	sample -- ./callers
	phasectl analyze --json perf.data >plain
	for pack in cat gzip xz zstd; do
		$pack <perf.data >packed
		phasectl analyze --json packed | diff - plain
		$pack <perf.data | phasectl analyze --json - | diff - plain
	done
	phasectl report --output page packed
	phasectl train --output model packed
	phasectl score packed
	phasectl analyze --json --model model --set group=yes packed >report
	holds report "$PHASES | any(.functions[0].name == \"spin\")"
}

@test "a program that was built again gives no names, by the build id in the file" {
	need_perf
	sample -- ./callers
	cp "$BUILD/tests/bin/jitter" callers
	phasectl analyze --json perf.data >report
	holds report "$PHASES | any(.functions[0].name // \"\" | startswith(\"callers+0x\"))"
}

@test "a perf.data that was cut short or damaged says so" {
	local data size
	need_perf
	sample -- ./callers
	read -r data size < <(od -An -j40 -N16 -tu8 perf.data)
	head -c $((data + size - 1001)) perf.data >short
	run --separate-stderr -0 phasectl analyze short
	[[ $output == *spin* && $stderr == *'cut short'* ]]

	head -c 100 perf.data >short
	refuses 1 'header of this perf.data is damaged' phasectl analyze short
	dd if=/dev/zero of=perf.data bs=1 seek="$data" count=8 conv=notrunc
	refuses 1 'a record of this perf.data is damaged' phasectl analyze perf.data
	mkdir folder
	touch folder/data
	refuses 1 'perf script -F \+pid -i FOLDER' phasectl analyze folder
}

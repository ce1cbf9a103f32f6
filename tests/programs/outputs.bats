#!/usr/bin/env bats
# What holds for the --output of every verb.
# shellcheck disable=SC2016,SC2094 # inner shells expand, and an input is the output on purpose

load live

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export PATH=$PWD:$PATH
	${CC:-cc} -D_GNU_SOURCE -o no-tmpfile "$SOURCE/tests/programs/no-tmpfile.c"
	mkdir inputs
	echo 'void f(void) {} int main(void) { f(); }' | ${CC:-cc} -xc - -o inputs/app
	printf '%s\n' main f main >inputs/symbols
	printf '%s\n' time,label 0,a 1,b 2,a >inputs/labels
	awk 'BEGIN {
		print "app 7/7 1.000000: PERF_RECORD_MMAP2 7/7: [0x400000(0x9000) @ 0 <0123abcd>]: r-xp /app"
		for (i = 1; i <= 4000; i++)
			printf "app 7/7 %.6f: 1000000 cpu-clock: 40%d0%02x f (/app)\n",
				1 + i / 1000, int(i / 500) % 2 * 4, i * 7 % 64
	}' >inputs/trace
	phasectl train -o inputs/model inputs/trace
	chmod a+r inputs/*
}

prepare() {
	cp "$BATS_FILE_TMPDIR"/inputs/* .
	mkdir out
	umask 022
	verbs=(record run report export train score metrics)
	[[ ! -x $BUILD/phased-advise ]] || verbs+=(layout)
}

needs_root() {
	((EUID == 0)) || skip "needs root"
}

# produce VERB OPTION...: runs it on good inputs, behind the array `wrapper`.
produce() {
	case $1 in
	record | run) "${wrapper[@]}" phasectl "$@" -- true ;;
	report | train) "${wrapper[@]}" phasectl "$@" trace ;;
	export) "${wrapper[@]}" phasectl "$@" --format perfetto trace ;;
	score) "${wrapper[@]}" phasectl "$@" --truth labels ;;
	layout) "${wrapper[@]}" phased-advise "$@" app symbols ;;
	metrics)
		[[ -n ${DAEMON-} ]] || start_plain_daemon
		"${wrapper[@]}" phasectl --user "$@"
		;;
	esac
}

start_plain_daemon() {
	local wrapper=()
	start_daemon
}

# only_old: out/file is as it was, and has nothing beside it.
only_old() {
	[[ $(ls -A out) == file && $(<out/file) == old ]]
}

# acl FILE access|default [TAG:RIGHTS[:ID]]...: sets it, or prints it in that form.
acl() {
	/usr/bin/python3 - "$@" <<-'END'
		import os, struct, sys
		path, name = sys.argv[1], "system.posix_acl_" + sys.argv[2]
		if sys.argv[3:]:
		    rows = [[*map(int, word.split(":")), -1][:3] for word in sys.argv[3:]]
		    os.setxattr(path, name, b"\2\0\0\0" + b"".join(struct.pack("<HHi", *row) for row in rows))
		elif name in os.listxattr(path):
		    rows = struct.iter_unpack("<HHi", os.getxattr(path, name)[4:])
		    print(*(":".join(str(n) for n in row if n >= 0) for row in rows))
	END
}

# start_report [OPTION]...: it has opened out/file and waits for its input, until finish_report.
start_report() {
	mkfifo pipe
	start "${wrapper[@]}" phasectl report pipe -o out/file "$@" 2>report.log
	exec {FEED}>pipe
	# This is more than a pipe holds, so it returns only once reading has begun.
	cat trace >&"$FEED"
}

# finish_report STATUS
finish_report() {
	local status=0
	exec {FEED}>&-
	rm pipe
	wait "$PID" || status=$?
	[[ $status == "$1" ]]
}

@test "the old file stays if sampling never begins" {
	prepare
	echo old >out/file
	for verb in record run; do
		refuses 127 'cannot run' phasectl "$verb" --force -o out/file -- ./typo
		refuses 126 'cannot run' phasectl "$verb" --force -o out/file -- ./labels
		refuses 127 'cannot run' phasectl "$verb" -o out/new -- ./typo
		only_old
	done
	refuses 1 'no process' phasectl record --force -o out/file --pid 4194305
	only_old
}

@test "the old file stays if the new one cannot be written" {
	prepare
	start_plain_daemon
	echo old >out/file
	for verb in "${verbs[@]}"; do
		[[ $verb != run ]] || continue
		for wrapper_word in env no-tmpfile; do
			wrapper=("$wrapper_word" env --ignore-signal=XFSZ prlimit --fsize=4)
			refuses 1 'too large' produce "$verb" --force -o out/file
			refuses 1 'too large' produce "$verb" -o out/new
			only_old
		done
	done
}

@test "a full disk loses no page" {
	needs_root
	unshare -m true || skip "cannot mount"
	prepare
	unshare -m bash -ec 'mount -t tmpfs -o size=8k none out; echo old >out/file
		phasectl report trace --force -o out/file 2>message || ls -A out >left; cat out/file >>left'
	grep 'No space left' message
	[[ $(<left) == $'file\nold' ]]
}

@test "an input is not the output under any of its names" {
	prepare
	ln trace hard
	ln -s trace soft
	for verb in train report 'score --truth labels'; do
		for name in trace ./out/../trace hard soft /dev/fd/7 /proc/self/fd/7; do
			# shellcheck disable=SC2086
			refuses 1 'is the file to be read' phasectl $verb --force -o "$name" trace 7<trace
		done
	done
	refuses 1 'is the file to be read' phasectl train --force -o trace - <trace
	refuses 1 'is the file to be read' phasectl score --force -o labels --truth labels
	refuses 1 'is the file to be read' phasectl score --force -o symbols --truth labels --transitions symbols
	for verb in record run; do
		refuses 1 'is the file to be read' phasectl "$verb" --force -o model --model model -- true
		refuses 1 'is the file to be read' phasectl "$verb" --force -o trace -- wc <trace
	done
	refuses 1 'is the file to be read' phasectl report --force -o model --model model trace
	for line in 'report -o - trace' 'report -o /dev/stdout --force trace' 'analyze trace'; do
		refuses 1 'is the file to be read' sh -c "phasectl $line >>trace"
	done
	if [[ ${verbs[-1]} == layout ]]; then
		refuses 1 'app is the file to be read' produce layout --force -o app
		refuses 1 'symbols is the file to be read' produce layout --force -o symbols
		refuses 1 'is the file to be read' sh -c 'phased-advise paths app >>app'
	fi
	for file in "$BATS_FILE_TMPDIR"/inputs/*; do
		cmp "$file" "${file##*/}"
	done
}

@test "the output is nothing that the command or the process uses" {
	prepare
	printf '#!/bin/sh\n: >started; read -r line <pipe\n' | tee original >out/script
	chmod +x out/script
	mkfifo pipe
	for verb in record run; do
		for command in out/script script 'sh out/script' 'dd if=out/script'; do
			# shellcheck disable=SC2086
			PATH=$PWD/out:$PATH refuses 1 'the command uses' \
				timeout 10 phasectl "$verb" --force -o out/script -- $command
		done
		refuses 1 'a program or a library' phasectl "$verb" --force -o app -- sh -c './app; :'
	done
	[[ ! -e started ]]

	cp "$(command -v sh)" shell
	start ./shell out/script 7<labels
	eventually test -e started
	for file in shell out/script labels; do
		refuses 1 'the process uses' timeout 10 phasectl record --force -o "$file" --pid "$PID"
	done
	cmp original out/script
}

@test "a trace does not share its file with what is printed" {
	refuses 2 'a file of its own' sh -c 'phasectl record -o trace -- echo hello >trace'
	phasectl record -o closed -- true >&- 2>&-
	phasectl analyze closed 2>warnings
	[[ ! -s warnings ]]
}

@test "a mode is no wider than the old file's or than the umask" {
	prepare
	for verb in "${verbs[@]}"; do
		for row in '022 600 600' '077 644 600' '000 640 640' '022 4755 644' '077 none 600' '027 none 640'; do
			read -r mask old expected <<<"$row"
			[[ $verb != record ]] || expected=600
			rm -f out/file
			[[ $old == none ]] || install -m "$old" labels out/file
			umask "$mask"
			produce "$verb" --force -o out/file >/dev/null 2>&1
			echo "$verb $row: $(stat -c %a out/file)"
			[[ $(stat -c %a out/file) == "$expected" ]]
		done
	done
}

@test "a page is private unless everyone can read its trace" {
	prepare
	chmod 640 trace
	produce report -o out/file
	produce report -o /dev/stdout >out/redirected
	[[ $(stat -c %a out/*) == $'600\n600' ]]
}

@test "the owner and the group stay, or the group loses its rights" {
	needs_root
	prepare
	install -m 640 -o 65534 -g 65533 labels out/file
	produce train --force -o out/file
	[[ $(stat -c '%a %u %g' out/file) == '640 65534 65533' ]]

	wrapper=(setpriv --bounding-set -chown --inh-caps -chown)
	for row in '640 600' '604 600' '644 644'; do
		install -m "${row% *}" -g 65533 labels out/file
		produce train --force -o out/file
		[[ $(stat -c '%a %g' out/file) == "${row#* } 0" ]]
	done
}

@test "the old file's ACL stays, and its folder's is not added" {
	prepare
	echo old | tee out/file >out/plain
	acl out/file access 1:6 2:4:65534 4:0 16:4 32:0 || skip "this file system has no ACLs"
	acl out default 1:6 2:6:65533 4:4 16:6 32:0
	chmod 640 out/plain
	produce train --force -o out/file
	produce train --force -o out/plain
	[[ $(acl out/file access) == '1:6 2:4:65534 4:0 16:4 32:0' ]]
	[[ -z $(acl out/plain access) && $(stat -c %a out/plain) == 640 ]]
}

@test "a symbolic link stays, and the file behind it is replaced only by a whole one" {
	prepare
	echo old >out/file
	ln -s out/file link
	ln -s out/absent dangling
	refuses 1 'link exists' produce train -o link
	refuses 1 'No such file' produce train --force -o dangling
	refuses 1 'too large' prlimit --fsize=4 phasectl report --force -o link trace
	only_old
	produce train --force -o link
	[[ -L link ]]
	cmp out/file model
}

@test "a descriptor's name writes where the descriptor does" {
	prepare
	produce score -o - >expected
	echo old >out/file
	produce score --force -o /dev/stdout >>out/file
	produce score --force -o /dev/fd/7 7>>out/file
	cmp out/file <(echo old; cat expected expected)
	produce score -o >(cat >piped)
	eventually cmp piped expected
}

@test "in a folder that cannot be written, only an empty file is" {
	prepare
	((EUID)) || wrapper=(setpriv --bounding-set -dac_override --inh-caps -dac_override)
	echo old >out/file
	touch out/empty
	chmod 555 out
	run produce record --force -o out/file
	refused=$output
	run produce train -o out/empty
	chmod 755 out
	[[ $refused == *'cannot replace out/file in its folder: Permission denied'* ]]
	[[ $(<out/file) == old ]]
	cmp out/empty model
}

@test "an empty file is empty again after a failure" {
	prepare
	touch out/file
	refuses 127 'cannot run' phasectl record -o out/file -- ./typo
	[[ -e out/file && ! -s out/file ]]
	refuses 1 'too large' prlimit --fsize=4 phasectl report -o out/file trace
	[[ -e out/file && ! -s out/file ]]
}

@test "a signal leaves no file behind" {
	prepare
	for row in 'KILL env' 'TERM env' 'TERM no-tmpfile' 'HUP no-tmpfile'; do
		wrapper=(env --default-signal "${row#* }")
		start_report
		[[ ${row#* } == env || $(ls -A out) == .phased-* ]]
		kill "-${row% *}" "$PID"
		finish_report $((128 + $(kill -l "${row% *}")))
		[[ -z $(ls -A out) ]]
	done
}

@test "a file that appears meanwhile is replaced only with --force, and keeps its mode" {
	prepare
	for wrapper_word in env no-tmpfile; do
		wrapper=("$wrapper_word")
		start_report
		echo old >out/file
		finish_report 1
		grep 'out/file exists' report.log
		only_old

		rm out/file
		start_report --force
		install -m 600 labels out/file
		finish_report 0
		[[ $(ls -A out) == file && $(stat -c %a out/file) == 600 ]]
		grep -q '</html>' out/file
		rm out/file
	done
}

@test "two runs do not share an empty file" {
	prepare
	touch out/file
	start_report
	refuses 1 'out/file exists' produce record -o out/file
	echo old >out/file
	finish_report 1
	only_old
}

@test "run keeps the old report until the new one is whole" {
	echo old >report
	run -1 phasectl run --force --output report --model "$SOURCE/tests/fuzz/models/version-1.model" -- true
	[[ $(<report) == old ]]
	phasectl run --force --output report -- sh -c 'sleep 0.2; cp report meanwhile'
	[[ $(<meanwhile) == old && $(<report) == Attached* ]]
}

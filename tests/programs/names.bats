#!/usr/bin/env bats
# The names of phases, as phased-phases(7) promises them.
# shellcheck disable=SC2016,SC2154

load access

SUMMARIES='map(select(.event == "summary" or .event == "phases") | .phases[])'

# is_named FILE FILTER: jq's FILTER is true of the first function of some phase.
is_named() {
	holds "$1" "$SUMMARIES | any(.functions[0] // empty | $2)"
}

is_not_named() {
	holds "$1" "$SUMMARIES | any(.functions) and all(.functions[]? | $2 | not)"
}

# with_own_tmp COMMAND...: keeps JIT maps out of the machine's /tmp. The working folder stays.
with_own_tmp() {
	unshare --mount sh -ec 'mount -t tmpfs none /tmp; exec "$@"' sh "$@"
}

need_namespaces() {
	unshare --mount --pid --fork true || skip "namespaces are not allowed here"
	cp "$BUILD"/{phasectl,tests/bin/jitter} .
}

# lists USER PID FILTER: the same as is_named, of `phasectl phases`.
lists() {
	as "$1" phasectl "${@:4}" phases --json "$2" >listed && is_named listed "$3"
}

# has_lasted PID [OPTION]: its work is past the length at which the next phase could absorb it.
has_lasted() {
	phasectl "${@:2}" status --json "$1" | jq -en 'input.targets[0] | .phase > 0 and .samples > 200'
}

@test "run ends with each phase's functions, and names the phase that a transition enters" {
	phasectl run -o report -- jitter
	grep -Eq '^PHASE +FUNCTIONS$' report
	grep -Eq '^ +[0-9]+  count [0-9]+%' report
	grep -Eq -- '^ +[0-9.]+  \[jit\] \(phase' report
}

@test "a recording is named after an exec, but not by a program that was built again" {
	cp "$BUILD/tests/bin/jitter" .
	phasectl record -o trace -- sh -c 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; exec ./jitter'
	phasectl analyze --json trace >report
	is_named report ".name == \"count\" and .file == \"$WORK/jitter\" and .share > 0.6"
	holds report "$SUMMARIES | any(.functions[0].file // \"\" | test(\"sh\$|libc\"))"

	cp "$BUILD/tests/bin/puppet" jitter
	phasectl analyze --json trace >report
	is_named report '.name == "jitter+0x1000" and .offset == 4096'

	rm jitter
	mkfifo jitter
	phasectl analyze --json trace | diff - report
}

@test "a program with no build id has names only until it is written again" {
	objcopy --remove-section .note.gnu.build-id "$BUILD/tests/bin/jitter" jitter
	phasectl record --json -o trace -- ./jitter 2>report
	is_named report '.name == "count"'
	touch jitter
	phasectl analyze --json trace >report
	is_not_named report '.name == "count"'
}

@test "a stripped program is named by its own debug file, and otherwise by where its functions start" {
	objcopy --only-keep-debug "$BUILD/tests/bin/jitter" jitter.debug
	objcopy --strip-all --add-gnu-debuglink jitter.debug "$BUILD/tests/bin/jitter" jitter
	phasectl record --json -o trace -- ./jitter 2>report
	is_named report '.name == "count"'

	mkdir .debug
	mv jitter.debug .debug
	phasectl analyze --json trace >report
	is_named report '.name == "count"'

	objcopy --only-keep-debug "$BUILD/tests/bin/puppet" .debug/jitter.debug
	phasectl analyze --json trace >report
	start=$(nm "$BUILD/tests/bin/jitter" | sed -n 's/^0*\(.*\) t count$/\1/p')
	is_named report ".name == \"jitter+0x$start\""
}

@test "the search for a debug file waits for no FIFO" {
	objcopy --only-keep-debug "$BUILD/tests/bin/jitter" jitter.debug
	objcopy --strip-all --add-gnu-debuglink jitter.debug "$BUILD/tests/bin/jitter" jitter
	rm jitter.debug
	mkfifo jitter.debug
	timeout 60 phasectl run --json -o report -- ./jitter
	is_named report '.name | startswith("jitter+0x")'
}

@test "a library is named though its mapping came in a burst that no ring holds" {
	echo 'void spin(void) { for (volatile int i = 0; i < 1000000; i++); }' |
		gcc -shared -fPIC -o last.so -xc -
	gcc -shared -o other.so -xc /dev/null
	tee copy{1..200}.so <other.so >/dev/null
	gcc -o program -Wl,--no-as-needed "$WORK"/copy*.so "$WORK/last.so" -xc - <<-END
		#include <time.h>
		void spin(void);
		int main(void) { while (clock() < CLOCKS_PER_SEC / 2) spin(); }
	END
	phasectl record --json -o trace -- ./program 2>report
	is_named report '.name == "spin"'
	phasectl analyze --json trace >report
	is_named report '.name == "spin"'
}

@test "a JIT's last words name its code, in the run and in the recording, and stay text" {
	need_namespaces
	with_own_tmp ./phasectl record --json -o trace -- ./jitter $'A.b(int)\e[2J\xff' 2>report
	is_named report '.name == "A.b(int)\\x1b[2J\\xff" and .file == "[jit]"'
	phasectl analyze --json trace >replay
	same <(grep summary report) <(grep summary replay)
}

@test "a recording's lines have the names of a map that was written at the exit" {
	need_namespaces
	with_own_tmp ./phasectl record -o trace -- sh -c 'exec ./jitter "JS:*parse /a.js:1:15"'
	phasectl analyze trace | grep -E '^ +[0-9.]+  parse \(phase'
	gzip trace
	phasectl analyze - <trace.gz | grep -E '^ +[0-9.]+  parse \(phase'
}

@test "the JITs of a group's later members are named, in the run and in the recording" {
	need_namespaces
	with_own_tmp ./phasectl record --json -o trace -- sh -c './jitter one; ./jitter two; exit' 2>report
	holds report 'map(select(.event == "summary")) | length == 1'
	is_named report '.name == "count"'
	holds report "$SUMMARIES | [.[].functions[]?.name] | contains([\"one\", \"two\"])"
	phasectl analyze --json trace >replay
	same <(grep summary report) <(grep summary replay)
}

@test "phases names the code of a member in a container, and of one that has exited" {
	need_namespaces
	start_daemon
	mkfifo go
	start_puppet one sh -c 'unshare --mount sh -ec "$0" "$@"; read -r _ <go; ./jitter; read -r _ <go' \
		'mount -t tmpfs none /mnt; cp "$(command -v "$0")" /mnt; exec "/mnt/$0" "$@"'
	phasectl --user attach --set group=yes "$PID"
	tell one add
	eventually lists root "$PID" '.name == "add" and .file == "/mnt/puppet"' --user

	echo exit 0 >one.orders
	echo >go
	eventually lists root "$PID" '.name == "count"' --user
	eventually target_has "$PID" ".pids == [$PID]"
	lists root "$PID" '.name == "count"' --user
}

@test "a process in namespaces of its own has its own files and its own map" {
	need_namespaces
	phasectl run --json -o report -- unshare --mount --pid --fork sh -ec \
		'mount -t tmpfs none /tmp; cp jitter /tmp/inner; exec /tmp/inner hidden'
	is_named report '.name == "count" and .file == "/tmp/inner"'
	is_named report '.name == "hidden"'
}

@test "naming keeps nothing mounted" {
	need_namespaces
	mkdir disk
	unshare --mount phasectl run --json -o report -- sh -ec \
		'mount -t tmpfs none disk; cp jitter disk; disk/jitter; umount disk'
	is_named report '.name == "count"'
}

@test "a map that is stale, another user's, a link or a FIFO gives no names" {
	local entry='echo 0 7fffffffffffff wrong'
	need_namespaces
	for trick in "$entry >\$m; touch -d '1 minute ago' \$m" "$entry >\$m; chown $OLGA \$m" \
		"$entry >/tmp/other; ln -s other \$m" 'mkfifo $m'; do
		with_own_tmp ./phasectl run --json -- sh -c \
			"m=/tmp/perf-\$\$.map; (sleep 0.1; $trick) & exec ./jitter" 2>report
		is_named report '.name == "[jit]"'
	done
	with_own_tmp ./phasectl run --json -- sh -c \
		"(sleep 0.1; $entry >/tmp/perf-\$\$.map) & exec ./jitter" 2>report
	is_named report '.name == "wrong"'
}

@test "names are demangled, and long ones lose their least useful parts" {
	local long
	printf -v long 'é%.0s' {1..100}
	for name in _ZN4mesh6refineEid "tree<pair<$long, int> >::insert" "start${long}end" \
		"${long}::run(int)"; do
		head -n 1000 <(yes "$name")
	done | cat <(echo symbol) - >list
	run -0 phasectl analyze list
	[[ $output == *'1  mesh::refine '* && $output == *'2  tree<pair<> >::insert '* ]]
	[[ $output == *'3  starté'*'é...é'*'éend '* && $output == *'4  ...é'*'é::run() '* ]]
	phasectl analyze --json list >report
	is_named report ".name == \"start${long}end\""

	script -qc 'stty cols 40; phasectl analyze list' /dev/null | sed -n '/FUNCTIONS/,/^\r$/p' >narrow
	[[ $(grep -c '%' narrow) == 4 && $(tr -d '\r' <narrow | LC_ALL=C.UTF-8 wc -L) -le 40 ]]
}

@test "phases names a target's code, also once its file is gone, and not that of an earlier program" {
	start_daemon
	cp "$BUILD/tests/bin/puppet" second
	start_puppet puppet
	phasectl --user attach "$PID"
	tell puppet divide
	eventually lists root "$PID" '.name == "divide" and .share > 0.5' --user
	eventually has_lasted "$PID" --user

	tell puppet exec "$WORK/second"
	tell puppet add
	rm second
	eventually lists root "$PID" '.name == "add"' --user
	is_named listed '.name == "[earlier program]"'
	is_not_named listed '.name == "divide"'
	phasectl --user phases | grep -E '^ +[0-9]+  add [0-9]+%'
}

@test "addresses go to root and the process's user alone, and the kernel's to root" {
	make_world
	start_service
	start_puppet puppet "${as_alice[@]}"
	phasectl attach "$PID"
	path=$(busctl --list tree io.phased1 | grep target/)
	tell puppet divide
	eventually lists alice "$PID" '.name == "divide"'
	eventually has_lasted "$PID"
	tell puppet kernel
	eventually lists alice "$PID" '.name == "[kernel]"'

	for user in root alice; do
		as $user busctl --json=short call io.phased1 "$path" io.phased1.Target ListCode |
			jq -c '.data[1][][1][] | select(.[0] == "kernel")' >$user.kernel
	done
	holds alice.kernel 'all(.[1] == 0)'
	holds root.kernel 'all(.[1] > 1e19)'
	if [[ $(head -c 16 /proc/kallsyms) == *[1-9a-f]* ]]; then
		lists root "$PID" '.file == "[kernel]" and .name != "[kernel]"'
	fi

	refuses 1 "AccessDenied.*another user's" call bob "$path" io.phased1.Target.ListCode
	as bob phasectl phases --json "$PID" >listed
	holds listed '.[0].phases | length > 2 and all(has("functions") | not)'
}

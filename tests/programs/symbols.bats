#!/usr/bin/env bats
# Names from elsewhere than a program's own symbol table, and what is said when there are none.
# shellcheck disable=SC2016,SC2154

load live

# has FILE NAME: some phase has a function whose name matches.
has() {
	holds "$1" "[.[].phases[]?.functions[]?.name] | any(test(\"$2\"))"
}

# says FILE PATTERN
says() {
	holds "$1" "any(.missing_names // \"\" | test(\"$2\"))"
}

# own_tmp COMMAND...: keeps JIT maps out of the machine's /tmp. The working folder stays.
own_tmp() {
	unshare --mount sh -ec 'mount -t tmpfs none /tmp; mkdir -p "$PWD"
		mount --no-canonicalize --bind . "$PWD"; exec "$@"' sh "$@"
}

need_own_tmp() {
	unshare --mount true || skip "namespaces are not allowed here"
	cp "$BUILD/phasectl" .
}

# compile [OPTION]...: ./program, from standard input, which calls work() to spend time in spin().
compile() {
	cat - <<-END >prelude.h
		#define _GNU_SOURCE
		#include <stdio.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <sys/wait.h>
		#include <time.h>
		#include <unistd.h>
		static void spin(void) { for (volatile int i = 0; i < 1000000; i++); }
		static void work(void (*f)(void)) { while (clock() < CLOCKS_PER_SEC / 3) f(); }
	END
	gcc -include prelude.h -o program "$@" -xc -
}

record_stripped() {
	compile <<<'int main(void) { work(spin); }'
	objcopy --only-keep-debug program symbols
	strip program
	phasectl record --json -o trace -- ./program 2>report
}

@test "MiniDebugInfo names a stripped program, unless it is damaged" {
	record_stripped
	objcopy --strip-all --keep-symbol spin symbols mini
	xz mini
	cp program stripped
	objcopy --add-section .gnu_debugdata=mini.xz stripped program
	phasectl analyze --json trace >report
	has report '^spin$'

	truncate --size -20 mini.xz
	objcopy --add-section .gnu_debugdata=mini.xz stripped program
	phasectl analyze --json trace >report
	has report '^program[+]0x'
}

@test "debuginfod is asked for symbols, and for a program that has gone" {
	local id port
	record_stripped
	id=$(readelf --notes program | sed -n 's/.*Build ID: //p')
	mkdir -p "server/buildid/$id"
	start python3 -u -m http.server --bind 127.0.0.1 --directory server 0 >served 2>&1
	eventually grep -q ' port ' served
	port=$(grep -oP ' port \K[0-9]+' served)
	export DEBUGINFOD_URLS=http://127.0.0.1:$port no_proxy=127.0.0.1

	DEBUGINFOD_CACHE_PATH=$PWD/first phasectl analyze --json trace >report
	says report 'DEBUGINFOD_URLS has none'

	mv symbols "server/buildid/$id/debuginfo"
	DEBUGINFOD_CACHE_PATH=$PWD/second phasectl analyze --json trace >report
	has report '^spin$'

	mv program "server/buildid/$id/executable"
	DEBUGINFOD_CACHE_PATH=$PWD/third phasectl analyze --json trace >report
	has report '^spin$'
}

@test "missing names are explained in the text, in JSON and in the report" {
	record_stripped
	says report '^program is stripped; .*DEBUGINFOD_URLS'
	phasectl analyze trace | grep -x 'program is stripped; .*'
	phasectl report --output page.html trace
	"$BATS_TEST_DIRNAME/browse.py" page.html ask 'document.body.innerText' | grep 'program is stripped; '

	rm program
	phasectl analyze --json trace >report
	says report '/program is gone'
	phasectl run --json --force -o report -- jitter
	says report '^Generated code .*perf-PID.map'
}

@test "a stripped library's line names the package with its symbols" {
	dpkg-query --status liblzma5 >/dev/null || skip "this is not Debian"
	! dpkg-query --status liblzma5-dbgsym >/dev/null || skip "they are installed"
	head -c 2M /dev/urandom >noise
	phasectl run --json -o report -- xz noise
	says report '^liblzma.* install liblzma5-dbgsym'
}

@test "that of Debian's Python is not a -dbgsym one" {
	local python
	python=$(basename "$(realpath /usr/bin/python3)")
	dpkg-query --status "$python-minimal" >/dev/null || skip "this is not Debian"
	! dpkg-query --status "$python-dbg" >/dev/null || skip "they are installed"
	# It must keep out of the interpreter's loop, which has a line of its own.
	phasectl run --json -o report -- /usr/bin/python3 -I -S -c 'pow(7, 2000000)'
	says report "install ${python}-dbg[ ,.]"
}

@test "the vDSO's functions are named, in the run and in the recording" {
	compile <<<'int main(void) {
		struct timespec now;
		while (clock() < CLOCKS_PER_SEC / 3)
			for (int i = 0; i < 100000; i++)
				clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	}'
	phasectl record --json -o trace -- ./program 2>report
	phasectl analyze --json trace >replay
	for file in report replay; do
		holds $file '[.[].phases[]?.functions[]?] |
			any(.file == "[vdso]" and (.name | test("clock_gettime")))'
	done
}

# The function is alone in 2 MiB, which main() replaces by a copy.
compile_mover() {
	compile -fno-toplevel-reorder <<<'
		__attribute__((aligned(1 << 21))) void moved(void) { for (volatile int i = 0; i < 1000000; i++); }
		__attribute__((aligned(1 << 21))) int main(int argc, char **argv) {
			static char copy[1 << 21];
			memcpy(copy, moved, sizeof(copy));
			mmap(moved, sizeof(copy), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
			memcpy(moved, copy, sizeof(copy));
			mprotect(moved, sizeof(copy), PROT_READ | PROT_EXEC);
			do
				work(moved), moved();
			while (argc > 1);
		}'
}

lists() {
	phasectl --user phases --json "$1" >listed && has listed "$2"
}

@test "code that is moved to memory for huge pages keeps its name, before an attach or after" {
	compile_mover
	phasectl record --json -o trace -- ./program 2>report
	has report '^moved$'
	phasectl analyze --json trace >report
	has report '^moved$'

	start_daemon
	start ./program forever
	eventually grep -Eq 'r-xp 0+ 00:00 0 *$' "/proc/$PID/maps"
	phasectl --user attach "$PID"
	eventually lists "$PID" '^moved$'

	perf record -q -N -o perf.data ./program || skip "perf does not work here"
	phasectl analyze --json perf.data >report
	has report '^moved$'
}

@test "a fork has the names of its parent's generated code, also in a perf.data" {
	need_own_tmp
	compile <<<'int main(void) {
		char *copy = mmap(NULL, 256, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];
		memcpy(copy, spin, 256);
		__builtin___clear_cache(copy, copy + 256);
		sprintf(path, "/tmp/perf-%d.map", getpid());
		fprintf(fopen(path, "w"), "%p 100 inherited\n", copy);
		fflush(NULL);
		if (!fork())
			work((void *)copy);
		wait(NULL);
	}'
	for group in yes no; do
		own_tmp ./phasectl record --force --json --set group=$group -o trace -- ./program 2>report
		has report '^inherited$'
		phasectl analyze --json trace >report
		has report '^inherited$'
	done

	perf stat -e cpu-clock true || skip "perf does not work here"
	own_tmp sh -c 'perf record -q -N -o perf.data ./program; ./phasectl analyze --json perf.data' >report
	has report '^inherited$'
}

@test "Node's functions are named with its map, after it has gone, and without one the option is" {
	type -P node || skip "node is missing"
	need_own_tmp
	echo 'function churn(x) { for (let i = 0; i < 1e6; i++) x = (x * 31 + i) | 0; return x; }
		for (let x = 0; process.cpuUsage().user < 1e6; ) x = churn(x);' >script.js
	own_tmp ./phasectl record -o trace -- node --perf-basic-prof script.js
	phasectl analyze --json trace >report
	has report '^churn$'
	phasectl run --json --force -o report -- node script.js
	says report --perf-basic-prof
}

@test "Java's methods are named with its map, after it has gone" {
	type -P java || skip "java is missing"
	need_own_tmp
	echo 'class Job {
		static int churn(int x) { for (int i = 0; i < 1000000; i++) x = x * 31 + i; return x; }
		public static void main(String[] arguments) {
			var time = java.lang.management.ManagementFactory.getThreadMXBean();
			for (int x = 0; time.getCurrentThreadCpuTime() < 2e9; ) x = churn(x);
		}
	}' >Job.java
	own_tmp ./phasectl record -o trace -- java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Job.java
	phasectl analyze --json trace >report
	has report '^Job[.](churn|main)$'
	holds report 'all(.[].phases[]?.name // ""; test("^(Interpreter|StubRoutines)") | not)'
}

@test "Python without a map gets the option that writes one" {
	phasectl run --json -o report -- /usr/bin/python3 -c '
import time
while time.process_time() < 0.4:
    for i in range(100000): pass'
	says report '-X perf'
}

@test "processes that are gone before they are seen have names under CPU-wide sampling" {
	((EUID == 0)) || skip 'sampling CPU-wide takes root'
	compile <<<'int main(void) { while (clock() < 3000) spin(); }'
	start_daemon
	start sh -c 'while :; do ./program; done'
	phasectl --user attach --set group=yes --set cpu-wide=yes "$PID"
	eventually target_has "$PID" '.samples > 1500'
	lists "$PID" '^spin$'
	holds listed '[.[].phases[] | .share * (.functions[]? | select(.name == "[unknown]").share)] | add < 0.1'
}

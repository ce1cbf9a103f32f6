"""How much longer `--function` takes than a filter that reads no symbols, by the size of a program.

Two watchers follow one process, and the times at which they print each transition are compared.
`wait` is timed from its start, with the process in the phase already, so nothing was read ahead.
"""

import json
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Process, next_line, phased, running, spread, work_folder

JOBS, VISIT = 8, 0.3

# Each line of input names the job to run from then on.
PROGRAM = """
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static _Atomic int job = -1;
%s
static void *work(void *unused) { for (;;) switch (job) { %s default: usleep(100000); } }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    for (int next; scanf("%%d", &next) == 1;) job = next;
}
"""
JOB = """__attribute__((noipa, aligned(4096))) void job_%d(void)
{ for (volatile int i = 0; i < 100000; i++); }
"""
FILLER = ".globl {0}; .type {0}, %function; {0}: .zero 16; .size {0}, 16\n"


def build(folder: Path, functions: int) -> Path:
    jobs = "".join(JOB % n for n in range(JOBS))
    cases = "".join(f"case {n}: job_{n}(); break; " for n in range(JOBS))
    (folder / "jobs.c").write_text(PROGRAM % (jobs, cases))
    with (folder / "filler.s").open("w") as filler:
        filler.write('.section .note.GNU-stack, "", %progbits\n.text\n')
        for n in range(functions):
            filler.write(FILLER.format(f"_ZN7storage6engine12SortedWriter14method_{n:07}ERKSs"))
    command = ["cc", "-O1", "-pthread", "-o", "large", "jobs.c", "filler.s"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "large"


def arrivals(watcher: Process) -> dict[int, tuple[float, bool]]:
    """By sequence: when the transition was printed, and whether it was a first visit."""
    found = {}
    while line := next_line(watcher):
        now, event = time.monotonic(), json.loads(line)
        if event["event"] == "transition" and event["to"]:
            found[event["sequence"]] = now, event["first"]
    return found


def time_wait(pid: int, *condition: str) -> float:
    start = time.monotonic()
    command = ["phasectl", "--user", "wait", "--timeout", "10s", str(pid), *condition]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.monotonic() - start)


def time_waits(pid: int, rounds: int) -> list[float]:
    """A class takes no longer than an id, and a stray transition does not change it."""
    return [
        time_wait(pid, "--function", "job_*")
        - time_wait(pid, "--class", "compute,memory,kernel,unknown")
        for _ in range(rounds)
    ]


def trial(functions: int, rounds: int) -> None:
    watch = ["phasectl", "--user", "watch", "--json"]
    with work_folder() as folder, phased() as daemon, ThreadPoolExecutor(2) as pool:
        with running([build(folder, functions)]) as target:
            assert target.stdin
            daemon.attach(target.pid)
            with (
                running([*watch, target.pid]) as plain,
                running([*watch, "--function", "job_*", target.pid]) as named,
            ):
                readers = [pool.submit(arrivals, watcher) for watcher in (plain, named)]
                time.sleep(2)
                for visit in range(rounds * JOBS):
                    print(visit % JOBS, file=target.stdin, flush=True)
                    time.sleep(VISIT)
                waits = time_waits(target.pid, 3 * rounds)
                target.terminate()
                sent, chosen = (reader.result() for reader in readers)

    print(f"{functions} functions: watch chose {len(chosen)} of {len(sent)} visits")
    for label, first in ("watch, first visits", True), ("watch, later visits", False):
        delays = [1000 * (t - sent[n][0]) for n, (t, new) in chosen.items() if new == first]
        print(f"  {label}: {spread(delays, ' ms', 1)} more")
    print(f"  wait, from its start: {spread(waits, ' ms', 1)} more")


def function_delay(rounds: int = 3, sizes: Sequence[int] = (1000, 100_000, 500_000)) -> None:
    """What --function adds to the delay of watch and wait, for small and large programs"""
    for functions in sizes:
        trial(functions, rounds)

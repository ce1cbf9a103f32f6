"""What call stacks cost `phasectl record`, beside `perf record --call-graph dwarf`."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from cost import load
from harness import Process, cpu_seconds, next_line, program, running, spread, work_folder

# A phase takes no stacks once it is this old.
OLD_SECONDS = 6.0
RECORDERS = {
    "phasectl record": "phasectl record --output {file} --pid {pid}",
    "  with stacks=no": "phasectl record --set stacks=no --output {file} --pid {pid}",
    "perf record --call-graph dwarf": "perf record -B -N --call-graph dwarf -o {file} -p {pid}",
    "  with -F 1000": "perf record -B -N -F 1000 --call-graph dwarf -o {file} -p {pid}",
}


def lost_seconds(target: Process) -> float:
    """The time that interruptions have taken from the target so far."""
    target.send_signal(signal.SIGUSR1)
    return int(next_line(target).split()[1]) / 1e9


def measure(command: str, file: Path, job: float, skip: float, seconds: float) -> list[float]:
    """The percentages of a CPU that the target loses and the recorder uses, and kB a second."""
    cpus = sorted(os.sched_getaffinity(0))
    with (
        load("spin", job, job, cpu=cpus[0]) as target,
        running(
            (command or "sleep inf").format(file=file, pid=target.pid).split(), cpus[-1]
        ) as tool,
    ):
        time.sleep(skip)
        before = lost_seconds(target), cpu_seconds(tool.pid)
        time.sleep(seconds)
        after = lost_seconds(target), cpu_seconds(tool.pid)
        if tool.poll() is not None:
            raise subprocess.CalledProcessError(tool.returncode, command)
    size = file.stat().st_size if command else 0
    file.unlink(missing_ok=True)
    shares = [100 * (late - early) / seconds for early, late in zip(before, after, strict=True)]
    return [*shares, size / 1000 / (skip + seconds)]


def compare(job: float, skip: float, seconds: float, rounds: int) -> None:
    results = defaultdict(list)
    with work_folder(plain=False) as work:
        for _ in range(rounds):
            unwatched = measure("", work / "trace", job, 0, seconds)[0]
            for name, command in RECORDERS.items():
                lost, used, size = measure(command, work / "trace", job, skip, seconds)
                results[name].append((lost - unwatched, used, lost - unwatched + used, size))
    for name, rows in results.items():
        lost_all, used_all, both, sizes = ([*column] for column in zip(*rows, strict=True))
        print(
            f"  {name:30}: target {spread(lost_all, '%')}, recorder {spread(used_all, '%')}, "
            f"both {spread(both, '%')}; {spread(sizes, ' kB/s', 0)}"
        )


def stacks(seconds: float = 3, rounds: int = 2) -> None:
    """What recording with call stacks costs, beside perf; perf's own unwinding is not counted"""
    program("perf")
    print("While every phase is new, with a change each 0.75 s:")
    compare(0.75, 0.2, seconds, rounds)
    print(f"In a phase of over {OLD_SECONDS:.0f} s:")
    compare(3600, OLD_SECONDS, seconds, rounds)

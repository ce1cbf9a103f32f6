"""The speed and the peak memory of each verb that reads a trace, on made-up recordings.

Every process runs four phases of its own, and all of them are alive until the file ends.
"""

import random
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

FIRST_PID, TEXT, PERIOD_NSEC, ROUND_SAMPLES = 1000, 0x400000, 1_000_000, 4096
PROGRAM = "/nonexistent/job"
MMAP, COMM, SAMPLE, HEADER_ATTR, FINISHED_ROUND = 1, 3, 9, 64, 68
IP, TID, TIME, CALLCHAIN = 1, 2, 4, 32

VERBS = {
    "analyze": "analyze {trace}",
    "report": "report --force --output {out} {trace}",
    "train": "train --force --output {out} {trace}",
    "score": f"score --pid {FIRST_PID} {{trace}}",
    "diff": "diff {trace} {trace}",
    "export perfetto": "export --force --format perfetto --output {out} {trace}",
    "export pprof": "export --force --format pprof --output {out} {trace}",
}


def samples_of(count: int, processes: int) -> Iterator[tuple[int, int, int]]:
    """The PID, the time and the address of each sample."""
    generator = random.Random(1)
    visit = min(count // processes // 4, 5000)
    for index in range(count):
        step, process = divmod(index, processes)
        address = TEXT + 0x10000 * (step // visit % 4) + 64 * generator.getrandbits(4)
        yield FIRST_PID + process, (step + 1000) * PERIOD_NSEC, address


def perf_text(count: int, processes: int) -> Iterator[bytes]:
    for pid in range(FIRST_PID, FIRST_PID + processes):
        mapping = f"[{TEXT:#x}(0x100000) @ 0]: x {PROGRAM}"
        yield f"job {pid}/{pid} 0.000000: PERF_RECORD_MMAP {pid}/{pid}: {mapping}\n".encode()
    for pid, nsec, address in samples_of(count, processes):
        code = f"{address:x} step{address >> 9}+0x40 ({PROGRAM})"
        yield f"job {pid}/{pid} {nsec / 1e9:.6f}: {PERIOD_NSEC} cpu-clock: {code}\n".encode()


def record(kind: int, layout: str = "", *fields: int | bytes) -> bytes:
    return struct.pack(f"<IHH{layout}", kind, 0, 8 + struct.calcsize(f"<{layout}"), *fields)


def perf_data(count: int, processes: int) -> Iterator[bytes]:
    """As from `perf record -g -o -`, with six callers above each sample."""
    yield struct.pack("<8sQ", b"PERFILE2", 16)
    yield record(HEADER_ATTR, "IIQQQ32x", 1, 64, 0, PERIOD_NSEC, IP | TID | TIME | CALLCHAIN)
    for pid in range(FIRST_PID, FIRST_PID + processes):
        yield record(COMM, "II8s", pid, pid, b"job")
        yield record(MMAP, "IIQQQ24s", pid, pid, TEXT, 0x100000, 0, PROGRAM.encode())
    for index, (pid, nsec, address) in enumerate(samples_of(count, processes)):
        chain = [address, *range(TEXT + 0x80001, TEXT + 0x86001, 0x1000)]
        yield record(SAMPLE, "QIIQ8Q", address, pid, pid, nsec, len(chain), *chain)
        if index % ROUND_SAMPLES == 0:
            yield record(FINISHED_ROUND)


def measure(arguments: list[str]) -> tuple[float, float]:
    """The CPU seconds, and the peak MB. A child of this process would start with its memory."""
    command = ["time", "-f", "%U %S %M", "phasectl", *arguments]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    user, system, kib = map(float, done.stderr.split()[-3:])
    return user + system, kib * 1024 / 1e6


def verbs(samples: int = 1_000_000) -> None:
    """Samples a second and peak memory of the verbs that read traces, with 1 and 4,000 processes"""
    with tempfile.TemporaryDirectory() as work:
        trace, out = Path(work, "trace"), Path(work, "out")
        for kind, generate in ("perf.data", perf_data), ("perf script", perf_text):
            for processes in 1, 4000:
                with trace.open("wb") as file:
                    file.writelines(generate(samples, processes))
                for name, line in VERBS.items():
                    seconds, mb = measure([w.format(trace=trace, out=out) for w in line.split()])
                    millions = samples * line.count("{trace}") / seconds / 1e6
                    what = f"{kind}, {processes}"
                    print(f"{what:18} {name:16} {millions:5.2f} million a second {mb:4.0f} MB")

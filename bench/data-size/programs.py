"""CPython and its libraries, on small and on large data by turns. README.md gives the usage."""

import hashlib
import itertools
import random
import sqlite3
import sys
import time
import zlib
from collections.abc import Callable

import numpy

Step = Callable[[], object]

generator = numpy.random.default_rng(1)


def dictionary(large: bool) -> Step:
    table = {key * 7919: float(key) for key in range(6_000_000 if large else 500)}
    keys = (generator.integers(len(table), size=3_000_000 if large else 2000) * 7919).tolist()
    batches = itertools.cycle([keys[at : at + 2000] for at in range(0, len(keys), 2000)])
    return lambda: sum(map(table.__getitem__, next(batches)))


def take(large: bool) -> Step:
    table = generator.random(64_000_000 if large else 2000)
    batches = itertools.cycle(generator.integers(len(table), size=(400 if large else 1, 20_000)))
    return lambda: table.take(next(batches))


def sqlite(large: bool) -> Step:
    rows = 3_000_000 if large else 300
    base = sqlite3.connect(":memory:")
    base.execute("create table t(k integer primary key, v)")
    base.executemany("insert into t values(?, zeroblob(100))", ((k,) for k in range(rows)))
    query = f"""
        with recursive c(i) as (select 1 union all select i + 1 from c where i < 500)
        select sum((select length(v) from t where k = abs(random() + i) % {rows})) from c"""
    return lambda: base.execute(query).fetchone()


def deflate(large: bool) -> Step:
    choose = random.Random(1)
    words = [
        "".join(choose.choices("abcdefghijklmnop", k=choose.randint(2, 9))) for _ in range(5000)
    ]
    block = " ".join(choose.choices(words, k=3000)).encode()[:16384]
    text = memoryview(block * (30_000 if large else 1))
    starts = itertools.cycle(range(0, len(text), len(block)))
    return lambda: zlib.compress(text[(at := next(starts)) : at + len(block)])


def sha(large: bool) -> Step:
    text = memoryview(b"x" * (256 << 20 if large else 16384))
    starts = itertools.cycle(range(0, len(text), 16384))
    return lambda: hashlib.sha3_256(text[(at := next(starts)) : at + 16384]).digest()


def mersenne(large: bool) -> Step:
    """Draws numbers that could index data of that size."""
    return lambda: sum(random.getrandbits(26 if large else 11) for _ in range(2000))


WORKLOADS = {make.__name__: make for make in (dictionary, take, sqlite, deflate, sha, mersenne)}


def main() -> None:
    name, path, *lengths = sys.argv[1:]
    step_of = {"small": WORKLOADS[name](False), "large": WORKLOADS[name](True)}
    with open(path, "w") as truth:
        print("time,label,steps,cpu", file=truth)
        for label, length in zip(itertools.cycle(step_of), map(float, lengths)):
            start, cpu, steps = time.monotonic(), time.thread_time(), 0
            while time.monotonic() < start + length:
                step_of[label]()
                steps += 1
            print(f"{start:.6f},{label},{steps},{time.thread_time() - cpu:.6f}", file=truth)
        print(f"{time.monotonic():.6f},end,0,0", file=truth)


if __name__ == "__main__":
    main()

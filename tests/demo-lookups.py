"""Looks up random keys in a small and a large dictionary by turns: demo-lookups.py SECONDS"""

import itertools
import random
import sys
import time

TURN_SECONDS = 1.5


def make_step(size):
    table = dict.fromkeys(range(0, 7919 * size, 7919), 1)
    batches = itertools.cycle(
        [[7919 * random.randrange(size) for _ in range(2000)] for _ in range(1 + size // 8000)]
    )
    return lambda: sum(map(table.__getitem__, next(batches)))


steps = itertools.cycle([make_step(500), make_step(4_000_000)])
for step in itertools.islice(steps, max(2, round(float(sys.argv[1]) / TURN_SECONDS))):
    end = time.monotonic() + TURN_SECONDS
    while time.monotonic() < end:
        step()

"""Become gzip, compressing the same text until an alarm ends it. argv: TRUTH.csv SEED SECONDS"""

import os
import random
import signal
import sys
import time

rng, seconds = random.Random(int(sys.argv[2])), float(sys.argv[3])
words = ["".join(rng.choices("abcdefghij", k=rng.randint(3, 9))) for _ in range(3000)]
text = os.memfd_create("text", 0)
os.write(text, " ".join(rng.choices(words, k=200_000)).encode() * 8)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
start = time.monotonic()
with open(sys.argv[1], "w") as truth:
    truth.write(f"time,label\n{start:.6f},steady\n{start + seconds:.6f},end\n")
signal.setitimer(signal.ITIMER_REAL, seconds)
os.execvp("gzip", ["gzip", "-c", *[f"/dev/fd/{text}"] * int(20 * seconds + 1)])

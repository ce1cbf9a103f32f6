"""Prints what `perf script` would for a run of a made-up program, sampled at 1 kHz.

A STAGE is FUNCTION[+FUNCTION]...:MILLISECONDS[:EVERY], and is run in every so many rounds. Its
functions share its time equally. A function is NAME or CALLER/NAME, and "idle" gives no samples.
Two functions NAME@1 and NAME@2 are copies of one, which the detector takes for different code.
"""

import argparse
import random
import sys

parser = argparse.ArgumentParser(description=__doc__)
add = parser.add_argument
add("stages", nargs="+", metavar="STAGE")
add("--seed", type=int, default=1, help="also for the order of the functions in memory")
add("--rounds", type=int, default=8)
add("--seconds", type=float, default=1e9, help="stop in the middle of a visit at this time")
add("--spread", type=float, default=0.05, help="of the lengths of visits")
add("--drift", type=float, default=0.02, help="of a stage's mean length, from run to run")
add("--adjacent", nargs="+", default=[], help="functions that the detector cannot tell apart")
add("--cpu", type=float, default=1, help="the share of a CPU that it gets")
add("--processes", type=int, default=1, help="run so many, one after another")
add("--unnamed", action="store_true", help="leave the symbols out")
options = parser.parse_args()
rng = random.Random(options.seed)

stages = []
for stage in options.stages:
    functions, length, every = [*stage.split(":"), "1"][:3]
    mean = float(length) * rng.lognormvariate(0, options.drift)
    stages.append((functions.split("+"), mean, int(every)))

has_stacks = any("/" in stage for stage in options.stages)
names = sorted({name for stage in stages for function in stage[0] for name in function.split("/")})
rng.shuffle(names)
places = {
    name: [0x400000 + 0x20000 * index + 8 * step for step in range(24)]
    for index, name in enumerate(names)
}
places |= {name: [0x300000 + 4 * index] for index, name in enumerate(options.adjacent)}


def frame(name):
    symbol = "[unknown]" if options.unnamed else name.split("@")[0] + "+0x8"
    return f"{rng.choice(places[name]):x} {symbol} (/opt/app)"


def sample(function):
    if not has_stacks:
        return f" {frame(function)}\n"
    return "".join(f"\n\t{frame(name)}" for name in reversed(function.split("/"))) + "\n\n"


def run(pid, now):
    for number in range(options.rounds):
        for functions, mean, every in stages:
            length = round(mean * rng.lognormvariate(0, options.spread))
            for _ in range(0 if number % every else length):
                now += 0.001 / options.cpu
                if now > options.seconds:
                    return now
                if functions != ["idle"]:
                    start = f"app {pid}/{pid} {100 + now:.6f}: 1000000 cpu-clock:"
                    sys.stdout.write(start + sample(rng.choice(functions)))
    return now


time = 0
for process in range(options.processes):
    time = run(1000 + process, time)

"""Prints what `perf script` would for a run of a made-up program, sampled at 1 kHz.

A STAGE is FUNCTION[+FUNCTION]...:MILLISECONDS[:EVERY], and is run in every so many rounds. Its
functions share its time equally. A function is NAME or CALLER/NAME, and "idle" gives no samples.
Two functions NAME@1 and NAME@2 are copies of one, which the detector takes for different code.
With --record, it writes what `phasectl record` would, as in phased-trace(5).
"""

import argparse
import functools
import random
import struct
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
add("--record", choices=["command", "pid"], help="for one process, without stacks")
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


def run(now, take):
    for number in range(options.rounds):
        for functions, mean, every in stages:
            length = round(mean * rng.lognormvariate(0, options.spread))
            for _ in range(0 if number % every else length):
                now += 0.001 / options.cpu
                if now > options.seconds:
                    return now
                if functions != ["idle"]:
                    take(now, rng.choice(functions))
    return now


def print_sample(pid, now, function):
    sys.stdout.write(f"app {pid}/{pid} {100 + now:.6f}: 1000000 cpu-clock:{sample(function)}")


def numbers(*values):
    result = bytearray()
    for value in values:
        rest = value
        while rest > 0x7F:
            result.append(rest & 0x7F | 0x80)
            rest >>= 7
        result.append(rest)
    return bytes(result)


def write_block(records):
    digest = 0xCBF29CE484222325
    for byte in records:
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    sys.stdout.buffer.write(struct.pack("<HHQ", len(records), len(records) ^ 0xFFFF, digest))
    sys.stdout.buffer.write(records)


def write_trace(pid):
    last = {}

    def differences(**fields):
        changes = [value - last.get(name, 0) for name, value in fields.items()]
        last.update(fields)
        return numbers(*(2 * change if change >= 0 else -2 * change - 1 for change in changes))

    def write(tag, now, rest=b""):
        write_block(numbers(tag, pid) + differences(time=round((100 + now) * 1e9)) + rest)

    def write_sample(now, function):
        time, address = round((100 + now) * 1e9), rng.choice(places[function])
        write_block(b"\xa3" + differences(pid=pid, tid=pid, span=10**6, time=time, address=address))

    sys.stdout.buffer.write(b"\x89PHASED\n" + struct.pack("<I", 2))
    write(1, 0, b"app\0" + numbers(1 | 4 | 16, 0) + b"\0")
    if options.record == "command":
        write(4, 0, b"app\0")
    write(5, 0, numbers(0x100000, 1 << 32, 0) + b"//anon\0\0")
    end = run(0, write_sample)
    for name, addresses in places.items():
        write(5, end, numbers(addresses[0], 0x100, 0) + f"//jit/{name}\0\0".encode())
    write(6, end)
    write_block(b"\7")


if options.record:
    write_trace(1000)
else:
    time = 0
    for process in range(options.processes):
        time = run(time, functools.partial(print_sample, 1000 + process))

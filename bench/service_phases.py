"""What a subscriber hears of a whole service, under a steady load and under one that changes.

A load is the percentage of a CPU that the server takes, or inf for as much as it can. The services
run side by side under a light load, and one at a time when flat out, unless `at_once` gives a
number. Every trial has a server of its own.
"""

import math
import random
import statistics
import threading
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import live
from harness import Daemon, Subscription, phased, side_by_side, spread
from services import SERVICES
from traffic import FLAT_OUT, client_of

TOLERANCE, NAMING_SECONDS, TICK = 1.0, 30, 0.001
SHORTEST_JOB, LONGEST_JOB = 3, 8
ACTIVITY_LOAD, WITH_ACTIVITIES = 20, ("postgresql", "redis")
PREPARING: set[int] = set()  # the threads of such trials

Trial = Callable[[Daemon, str, float], str]


def run_trials(trial: Trial, services: Sequence[str], loads: Sequence[float], at_once: int) -> None:
    def labelled(service: str, load: float) -> str:
        level = "flat out" if load == FLAT_OUT else f"{load:g}%"
        return f"{service:10} {level:>8}: {trial(daemon, service, load / 100)}"

    with phased() as daemon:
        for batch in [loads] if at_once else [[load] for load in loads]:
            trials = [partial(labelled, service, load) for load in batch for service in services]
            for line in side_by_side(
                trials, at_once or (1 if FLAT_OUT in batch else len(SERVICES))
            ):
                print(line)


@contextmanager
def preparing() -> Iterator[None]:
    """Ends once no trial is in it. One that starts its server or calibrates its load takes all the
    CPU time that it can get, and so changes the work of the others."""
    PREPARING.add(threading.get_ident())
    try:
        yield
    finally:
        PREPARING.remove(threading.get_ident())
    while PREPARING:
        time.sleep(0.1)
    time.sleep(TOLERANCE)


def steady_trial(seconds: float, daemon: Daemon, service: str, share: float) -> str:
    with ExitStack() as stack:
        with preparing():
            server = stack.enter_context(SERVICES[service]())
            client = stack.enter_context(client_of(server))
            client.send(client.even_mix(share))
        first = client.mark()
        with daemon.following(server.pid, group="yes") as heard:
            while not heard.arrivals and time.monotonic() < first.time + NAMING_SECONDS:
                client.wait(0.1)
            client.wait(seconds)
        usage = client.usage_since(first)
    if not heard.arrivals:
        return f"NEVER NAMED; {usage}"
    naming, *later = heard.arrivals
    classes = Counter(arrival.phase_class for arrival in later)
    kinds = "".join(f", {count} {name}" for name, count in classes.items())
    times = " ".join(f"{arrival.time - first.time:.1f}" for arrival in later[:8])
    return (
        f"{len(later)} signals in {seconds:g} s{kinds}{times and f' (from {times} s)'},"
        f" {len(heard.merges)} merges; first named after {naming.time - first.time:.2f} s; {usage}"
    )


def steady(
    services: Sequence[str] = tuple(SERVICES),
    loads: Sequence[float] = (5, 20, FLAT_OUT),
    seconds: float = 300,
    at_once: int = 0,
) -> None:
    """Signals after the first, under a random mix of four jobs that never changes"""
    run_trials(partial(steady_trial, seconds), services, loads, at_once)


def identity(truth: list[tuple[float, str]], heard: Subscription) -> float:
    """As in phasectl-score(1), but that an id which was later merged counts as the one kept."""

    def pairs(keys: Iterable[object]) -> int:
        return sum(math.comb(count, 2) for count in Counter(keys).values())

    starts, announced = [start for start, _ in truth], [a.time for a in heard.arrivals]
    phases = [0, *(heard.kept(arrival.phase) for arrival in heard.arrivals)]
    ticks = [starts[0] + n * TICK for n in range(int((starts[-1] - starts[0]) / TICK))]
    jobs = [truth[bisect_right(starts, tick) - 1][1] for tick in ticks]
    ids = [phases[bisect_right(announced, tick)] for tick in ticks]
    by_job, by_id, by_both = pairs(jobs), pairs(ids), pairs(zip(jobs, ids, strict=True))
    chance = by_job * by_id / math.comb(len(ticks), 2)
    return (by_both - chance) / ((by_job + by_id) / 2 - chance)


def changes_trial(seconds: float, seed: int, daemon: Daemon, service: str, share: float) -> str:
    draw = random.Random(f"{service} {seed}")
    with SERVICES[service]() as server, client_of(server) as client:
        mixes = {job: client.calibrate({job: 1}, share) for job in server.jobs}
        job = draw.choice(list(mixes))
        truth, first = [(client.send(mixes[job]), job)], client.mark()
        with daemon.following(server.pid, group="yes") as heard:
            client.wait(draw.uniform(SHORTEST_JOB, LONGEST_JOB))
            while len(truth) < 2 or time.monotonic() < first.time + seconds:
                job = draw.choice([other for other in mixes if other != job])
                truth.append((client.send(mixes[job]), job))
                client.wait(draw.uniform(SHORTEST_JOB, LONGEST_JOB))
            truth.append((time.monotonic(), "end"))
        usage = client.usage_since(first)
    score = live.score([start for start, _ in truth], heard.arrivals, TOLERANCE)
    delay = 1000 * statistics.median(score.delays or [math.nan])
    return (
        f"F1 {score.f1:.3f}, identity {identity(truth, heard):.3f}, median delay {delay:.0f} ms;"
        f" {len(score.delays)} of {score.changes} changes in {score.signals} signals; {usage}"
    )


def activity_trial(rounds: int, seed: int, daemon: Daemon, service: str, share: float) -> str:
    draw, delays, lengths = random.Random(seed), [], []
    with SERVICES[service]() as server, client_of(server) as client:
        [(name, activity)] = server.activities.items()
        client.send(client.even_mix(share))
        with daemon.following(server.pid, group="yes") as heard:
            for _ in range(rounds):
                client.wait(draw.uniform(SHORTEST_JOB, LONGEST_JOB))
                start = time.monotonic()
                activity()
                lengths.append(time.monotonic() - start)
                client.wait(TOLERANCE)
                # A signal of its end does not count.
                arrival = heard.first_between(start, start + min(TOLERANCE, lengths[-1]))
                if arrival:
                    delays.append(1000 * (arrival.time - start))
    return (
        f"{name} found {len(delays)} of {rounds} times, after {spread(delays, ' ms', 0)};"
        f" it took {spread(lengths, ' s')}; {len(heard.arrivals)} signals in all"
    )


def changes(
    services: Sequence[str] = tuple(SERVICES),
    loads: Sequence[float] = (20, FLAT_OUT),
    seconds: float = 120,
    rounds: int = 5,
    at_once: int = 0,
    seed: int = 1,
) -> None:
    """Another job every 3 to 8 s, and then rounds of a second activity beside a steady load"""
    run_trials(partial(changes_trial, seconds, seed), services, loads, at_once)
    if rounds:
        chosen = [service for service in services if service in WITH_ACTIVITIES]
        run_trials(partial(activity_trial, rounds, seed), chosen, [ACTIVITY_LOAD], at_once)

"""How well memory_share tells the time that waits for memory. data-size/README.md has the truth."""

import csv
import json
import math
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import cost
import live
from harness import Arrival, Subscription, cpu_seconds, phased, running, spread, work_folder

SOURCES = Path(__file__).resolve().parent / "data-size"
SIZES = ("large", "small")
# A change of the true share by this much must be found, and this soon.
LARGE_CHANGE, LATE = 0.5, 0.3
HEADING = (
    f"{'':19}{'memory_share':14}{'at transition':14}\n"
    "workload    truth  large  small  large  small  data      classes          "
    "changes signals    F1 delay (ms) ids return"
)


@dataclass(frozen=True)
class Program:
    """Two commands, in which {source} and {held} are folders of sources, and {work} is empty."""

    run: str
    build: str = "true"


def words(command: str, work: Path) -> list[str]:
    folders = {"source": SOURCES, "held": SOURCES / "held-out", "work": work}
    return [word.format(**folders) for word in command.split()]


def kernels(*names: str) -> dict[str, Program]:
    build = "cc -O2 -o {work}/kernels {source}/kernels.c -lm"
    return {name: Program(f"{{work}}/kernels {name}", build) for name in names}


def programs(*names: str) -> dict[str, Program]:
    return {name: Program(f"{sys.executable} -B {{source}}/programs.py {name}") for name in names}


GROUPS = {
    "tuning": kernels("chase", "scatter", "table", "search", "mixed", "stream", "digest", "divide")
    | programs("dictionary", "take", "sqlite", "deflate")
    | {
        "node": Program("node {source}/followers.js"),
        "rust": Program("{work}/index", "rustc -O -o {work}/index {source}/index.rs"),
        "fortran": Program("{work}/sparse", "gfortran -O2 -o {work}/sparse {source}/sparse.f90"),
    },
    "compute": kernels("modulo", "lehmer", "hash", "spin", "random") | programs("sha", "mersenne"),
    "held-out": {
        "java": Program(
            "java -Xms1g -Xmx1g -cp {work} Ledger", "javac -d {work} {held}/Ledger.java"
        ),
        "go": Program("{work}/tree", "go build -o {work}/tree {held}/tree.go"),
        "ruby": Program("ruby {held}/stock.rb"),
        "perl": Program("perl {held}/visitors.pl"),
        "c++": Program("{work}/particles", "g++ -O2 -o {work}/particles {held}/particles.cc"),
        "pascal": Program("{work}/sets", "fpc -O2 -v0 -l- -FE{work} {held}/sets.pas"),
    },
}
WORKLOADS = {name: program for group in GROUPS.values() for name, program in group.items()}
NAMES = (*GROUPS, "cost", *WORKLOADS)


@dataclass
class Turn:
    start: float
    end: float
    size: str
    steps: int
    cpu: float


@dataclass
class Run:
    turns: list[Turn]
    heard: Subscription
    transition_shares: list[float]  # for each arrival
    phases: dict[int, dict[str, Any]]  # as in the summary

    def truth(self) -> float:
        large, small = (
            statistics.median(t.cpu / t.steps for t in self.turns if t.size == size and t.steps)
            for size in SIZES
        )
        return max(0, 1 - small / large)

    def time_in_phases(self, turn: Turn) -> Counter[int]:
        """Microseconds, by the onsets."""
        arrivals, times = self.heard.arrivals, Counter[int]()
        ends = [arrival.onset for arrival in arrivals[1:]] + [math.inf]
        for arrival, end in zip(arrivals, ends, strict=True):
            overlap = min(end, turn.end) - max(arrival.onset, turn.start)
            if overlap > 0 and arrival.phase:
                times[self.heard.kept(arrival.phase)] += math.ceil(1e6 * overlap)
        return times

    def phases_on(self, size: str) -> Counter[int]:
        return sum((self.time_in_phases(t) for t in self.turns if t.size == size), Counter())

    def main_phase(self, size: str) -> dict[str, Any]:
        return self.phases[self.phases_on(size).most_common(1)[0][0]]

    def share(self, size: str) -> float:
        """Of the phases that ran on that size, weighted by time. NaN if none has a share."""
        shares = [
            (self.phases[phase]["rates"].get("memory_share"), usec)
            for phase, usec in self.phases_on(size).items()
        ]
        known = [pair for pair in shares if pair[0] is not None]
        return statistics.fmean(*zip(*known, strict=True)) if known else math.nan

    def share_at_transitions(self, size: str) -> float:
        shares = [
            share
            for arrival, share in zip(self.heard.arrivals, self.transition_shares, strict=True)
            if any(t.size == size and t.start <= arrival.time < t.end for t in self.turns)
            and not math.isnan(share)
        ]
        return statistics.median(shares) if shares else math.nan

    def returning_turns(self) -> int:
        """Those that mostly ran in their size's main phase, if the other size has another."""
        ids = {size: self.main_phase(size)["phase"] for size in SIZES}
        return sum(
            phase == ids[turn.size] and len(set(ids.values())) > 1
            for turn in self.turns
            for phase, _ in self.time_in_phases(turn).most_common(1)
        )

    def score(self) -> live.Score:
        times = [turn.start for turn in self.turns] + [self.turns[-1].end]
        return live.score(times, self.heard.arrivals, LATE)


def read_turns(truth: Path) -> list[Turn]:
    with truth.open() as rows:
        return [
            Turn(float(a["time"]), float(b["time"]), a["label"], int(a["steps"]), float(a["cpu"]))
            for a, b in pairwise(csv.DictReader(rows))
        ]


def expand(workloads: Sequence[str]) -> list[str]:
    return [name for word in workloads if word != "cost" for name in GROUPS.get(word, [word])]


def build(name: str, work: Path) -> list[str]:
    """Build the workload, and return its command without the truth's file and the turns."""
    subprocess.run(words(WORKLOADS[name].build, work), check=True)
    return words(WORKLOADS[name].run, work)


def prepare(name: str, work: Path, seed: int, seconds: float) -> list[str]:
    """Build the workload, and return its command, with turns of 0.3 to 1.2 s."""
    choose, lengths = random.Random(f"{name} {seed}"), list[float]()
    while sum(lengths) < seconds or len(lengths) < 2:
        lengths.append(round(0.3 * 4 ** choose.random(), 3))
    return [*build(name, work), f"{work}/{name}.truth.csv", *map(str, lengths)]


def watch(name: str, seed: int, seconds: float, keep: Path | None) -> Run:
    heard, shares, phases = Subscription(), [], {}
    with work_folder(plain=False) as work:
        trace, truth = work / f"{name}.phased", work / f"{name}.truth.csv"
        # A recording keeps the full rate for longer than the daemon does.
        command = [
            "phasectl",
            *(["record", "--output", trace] if keep else ["run"]),
            "--json",
            "--",
        ]
        with running(command + prepare(name, work, seed, seconds), stderr=subprocess.PIPE) as run:
            assert run.stderr
            for line in run.stderr:
                now = time.monotonic()
                if not line.startswith("{"):
                    print(line, end="", file=sys.stderr)
                    continue
                event = json.loads(line)
                if event["event"] == "transition":
                    heard.arrivals.append(Arrival(now, event["onset"], event["to"], event["class"]))
                    shares.append(event["rates"].get("memory_share", math.nan))
                elif event["event"] == "merge":
                    heard.merges[event["gone"]] = event["kept"]
                elif event["event"] == "summary":
                    phases = {phase["phase"]: phase for phase in event["phases"]}
            if run.wait():
                raise SystemExit(f"{name} failed")
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            for path in (trace, truth):
                shutil.copy(path, keep)
        return Run(read_turns(truth), heard, shares, phases)


def cell(value: float, digits: int = 2, width: int = 6) -> str:
    return f"{'-':>{width}}" if math.isnan(value) else f"{value:{width}.{digits}f}"


def median_delay_msec(score: live.Score) -> float:
    return 1000 * statistics.median(score.delays) if score.delays else math.nan


def row(name: str, run: Run) -> str:
    shares = [run.truth(), *map(run.share, SIZES), *map(run.share_at_transitions, SIZES)]
    data = cell(run.main_phase("large")["rates"].get("data_bytes", math.nan) / 2**20, 0, 4)
    classes = "/".join(run.main_phase(size)["class"] for size in SIZES)
    score = run.score()
    line = f"{name:10} {' '.join(map(cell, shares))}  {data} MiB  {classes:16}"
    line += f" {score.changes:7} {score.signals:7}"
    if run.truth() < LARGE_CHANGE:
        return line
    line += f" {score.f1:5.3f} {cell(median_delay_msec(score), 0, 10)}"
    return f"{line} {run.returning_turns():4} of {len(run.turns)}"


def summarize(runs: dict[str, Run]) -> None:
    absent = [name for name, run in runs.items() if any(math.isnan(run.share(s)) for s in SIZES)]
    if absent:
        print(f"no memory_share: {', '.join(absent)}")
    if known := {name: run for name, run in runs.items() if name not in absent}:
        errors = {name: abs(run.share("large") - run.truth()) for name, run in known.items()}
        small = {name: run.share("small") for name, run in known.items()}
        print(f"mean error on large data: {statistics.fmean(errors.values()):.2f} (goal: 0.10)")
        for what, values in (("worst error", errors), ("most on small data", small)):
            worst = max(values, key=values.__getitem__)
            print(f"{what}: {values[worst]:.2f}, {worst} (goal: 0.15)")

    if steady := {name: run for name, run in runs.items() if run.truth() < 0.15}:
        wrong = [
            name
            for name, run in steady.items()
            if any(run.phases[id]["class"] == "memory" for id in main_phases(run))
        ]
        print(f"compute-bound, but with the class memory: {', '.join(wrong) or 'none'}", end="; ")
        print(f"their transitions: {sum(run.score().signals for run in steady.values())}")

    if changing := [run for run in runs.values() if run.truth() >= LARGE_CHANGE]:
        total = live.Score()
        for run in changing:
            total.add(run.score())
        print(
            f"where the truth changes by {LARGE_CHANGE}: F1 {total.f1:.3f} (goal: 0.95),"
            f" median delay {cell(median_delay_msec(total), 0, 1)} ms (goal: 100),"
            f" {sum(run.returning_turns() for run in changing)}"
            f" of {sum(len(run.turns) for run in changing)} turns in their size's own phase"
        )


def main_phases(run: Run) -> set[int]:
    """Those that filled a tenth of some turn. The set-up before the first is another matter."""
    return {
        phase
        for turn in run.turns
        for phase, usec in run.time_in_phases(turn).items()
        if usec > 1e5 * (turn.end - turn.start)
    }


def spinning_percent(setting: str, seconds: float) -> float:
    """The target's slowdown and the daemon's own CPU time, at the full rate."""
    with (
        cost.load("spin", 0.1, 0.5, cpu=cost.TARGET_CPU) as target,
        phased(cpu=cost.WATCHER_CPU) as daemon,
    ):
        bare = cost.interrupted_percent(target, seconds / 2)
        daemon.attach(target.pid, **{"memory-estimate": setting})
        time.sleep(cost.PEER_SETTLE)
        used = cpu_seconds(daemon.pid)
        slowdown = cost.interrupted_percent(target, seconds) - bare
        return slowdown + 100 * (cpu_seconds(daemon.pid) - used) / seconds


def scattering_percent(setting: str, seconds: float) -> float:
    """The daemon's own CPU time at the full rate, while every sample shows large data."""
    with work_folder(plain=False) as work, phased(cpu=cost.WATCHER_CPU) as daemon:
        subprocess.run(words(WORKLOADS["scatter"].build, work), check=True)
        truth = work / "truth.csv"
        command = [*words(WORKLOADS["scatter"].run, work), truth, 0, math.inf]
        with running(command, cost.TARGET_CPU) as target:
            while not truth.exists() and target.poll() is None:
                time.sleep(0.05)
            daemon.attach(target.pid, rate="1000", **{"memory-estimate": setting})
            time.sleep(cost.PEER_SETTLE)
            used = cpu_seconds(daemon.pid)
            time.sleep(seconds)
            return 100 * (cpu_seconds(daemon.pid) - used) / seconds


def report_cost(seconds: float, rounds: int) -> None:
    for title, measure in (
        ("slowdown and own CPU, compute-bound", spinning_percent),
        ("own CPU alone, memory-bound", scattering_percent),
    ):
        percents = defaultdict(list)
        for _ in range(rounds):
            for setting in ("no", "yes"):
                percents[setting].append(measure(setting, seconds))
        ratios = [on / off for on, off in zip(percents["yes"], percents["no"], strict=True)]
        print(
            f"{title}: off {spread(percents['no'], '%', 3)}, on {spread(percents['yes'], '%', 3)},"
            f" on / off {spread(ratios, '')}"
        )
    print("goal: the whole cost rises by at most a tenth")


def memory_share(
    workloads: Sequence[str] = ("tuning", "compute", "cost"),
    seconds: float = 5,
    rounds: int = 3,
    seed: int = 1,
    keep: Path | None = None,
) -> None:
    """The same code on small and on large data: memory_share beside the truth, and its cost"""
    if names := expand(workloads):
        print(HEADING)
        runs = {}
        for name in names:
            runs[name] = watch(name, seed, seconds, keep)
            print(row(name, runs[name]))
        summarize(runs)
    if "cost" in workloads:
        report_cost(seconds / 2, rounds)

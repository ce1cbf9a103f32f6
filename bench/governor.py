"""What the governor really costs in time, and saves in energy.

A workload of data-size runs on its large data, on one CPU, with the governor on and off by turns.
The daemon samples it in both. Energy is that of whole packages, so nothing else should be running.
"""

import json
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import memory_share
from harness import phased, running, spread, work_folder

POLICIES = "devices/system/cpu/cpufreq/policy*/scaling_max_freq"
# A counter wraps after minutes at the least, so one that is read this often does so at most once.
READ_SECONDS = 0.05


def packages(sysfs: Path) -> list[Path]:
    """RAPL's zones for packages, or their dies. The others overlap with them."""
    zones = sorted(sysfs.glob("class/powercap/intel-rapl:*/name"))
    return [name.parent for name in zones if name.read_text().startswith("package-")]


class EnergyMeter:
    """The joules that the packages have used, at each time that it is read."""

    def __init__(self, zones: Sequence[Path]) -> None:
        self.ranges = {zone: int((zone / "max_energy_range_uj").read_text()) for zone in zones}
        self.counters = self.read_counters()
        self.readings = [(time.monotonic(), 0.0)]

    def read_counters(self) -> dict[Path, int]:
        return {zone: int((zone / "energy_uj").read_text()) for zone in self.ranges}

    def read(self) -> None:
        before, self.counters = self.counters, self.read_counters()
        used = sum((self.counters[z] - before[z]) % top for z, top in self.ranges.items())
        self.readings.append((time.monotonic(), self.readings[-1][1] + used / 1e6))

    def watts(self, start: float, end: float) -> float:
        within = [reading for reading in self.readings if start <= reading[0] <= end]
        if not self.ranges or len(within) < 2:
            return math.nan
        return (within[-1][1] - within[0][1]) / (within[-1][0] - within[0][0])


@dataclass
class Trial:
    step_seconds: float
    step_joules: float
    decisions: Counter[str]


@contextmanager
def governing(options: Sequence[object], decisions: Counter[str]) -> Iterator[None]:
    """Count what the governor decides, once it has put everything back."""
    command = ["phasectl", "--user", "govern", "--json", *options]
    with running(command, stderr=sys.stderr) as governor:
        yield
        governor.terminate()
        lines, _ = governor.communicate()
        if governor.returncode:
            raise SystemExit("the governor failed")
    decisions.update(
        "{event} {action} ({reason})".format(**json.loads(x)) for x in lines.splitlines()
    )


def run_trial(
    command: Sequence[str], truth: Path, zones: Sequence[Path], options: Sequence[object] | None
) -> Trial:
    """Without `options` the governor is off."""
    meter, decisions = EnergyMeter(zones), Counter[str]()
    with (
        phased() as daemon,
        governing(options, decisions) if options is not None else nullcontext(),
        running(command, cpu=max(os.sched_getaffinity(0))) as workload,
    ):
        daemon.attach(workload.pid)
        while workload.poll() is None:
            time.sleep(READ_SECONDS)
            meter.read()
    turn = memory_share.read_turns(truth)[-1]
    seconds = (turn.end - turn.start) / turn.steps
    return Trial(seconds, seconds * meter.watts(turn.start, turn.end), decisions)


def change(pairs: list[tuple[float, float]]) -> str:
    return spread([100 * (on / off - 1) for off, on in pairs if off > 0], "%")


def compare(
    name: str, seconds: float, rounds: int, zones: Sequence[Path], options: Sequence[object]
) -> tuple[list[Trial], list[Trial]]:
    """The trials with the governor off, and on. Each round starts with the other, against drift."""
    trials: dict[bool, list[Trial]] = {False: [], True: []}
    with work_folder(plain=False) as work:
        truth = work / "truth.csv"
        command = [*memory_share.build(name, work), str(truth), "0.1", str(seconds)]
        for number in range(2 * rounds):
            on = number % 4 in (1, 2)
            trials[on].append(run_trial(command, truth, zones, options if on else None))
    return trials[False], trials[True]


def explain_lack(what: str, files: Sequence[Path], access: int, absent: str) -> bool:
    """Say why this cannot be measured, and return whether that is so."""
    if files and all(os.access(file, access) for file in files):
        return False
    print(
        f"Not measured: {what}, " + ("which takes root." if files else f"as there is no {absent}.")
    )
    return True


def governor(
    workloads: Sequence[str] = ("chase", "divide"),
    seconds: float = 6,
    rounds: int = 2,
    sysfs: Path = Path("/sys"),
) -> None:
    """The real slowdown and energy with the governor, which changes this machine's frequencies"""
    limits, zones = list(sysfs.glob(POLICIES)), packages(sysfs)
    dry = explain_lack("slowdown and energy", limits, os.W_OK, f"cpufreq policy in {sysfs}")
    counters = [zone / "energy_uj" for zone in zones]
    if explain_lack("energy", counters, os.R_OK, f"RAPL package in {sysfs}/class/powercap"):
        zones = []

    for name in memory_share.expand(workloads):
        with work_folder(plain=False) as state:
            # The real tree keeps its usual state folder, whose lock keeps a second governor out.
            options: list[object] = ["--dry-run"] if dry else []
            if sysfs != Path("/sys"):
                options += ["--sysfs", sysfs, "--state", state]
            off, on = compare(name, seconds, 1 if dry else rounds, zones, options)

        if not dry:
            pairs = list(zip(off, on, strict=True))
            slower = change([(a.step_seconds, b.step_seconds) for a, b in pairs])
            energy = change([(a.step_joules, b.step_joules) for a, b in pairs])
            print(f"{name}: on the default budget, time a step {slower}, energy a step {energy}")
        decisions = sum((trial.decisions for trial in on), Counter[str]())
        print(
            f"{name}: {'a dry run' if dry else 'it'} decided "
            + ", ".join(f"{count} x {kind}" for kind, count in decisions.items())
        )

"""How often `phasectl diff` finds a difference between runs of one program, and a real slowdown.

The slow stage does a fifth more work, and is another one in each trial. Each run is compared with
the one before it, as a check in CI would do.
"""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import program, spread, work_folder

# Each stage, and a function in which it spends its time
STAGES = {"sort": "compare_keys", "checksum": "checksum", "chase": "chase", "multiply": "multiply"}


def record(trace: Path, *arguments: object) -> Path:
    command = ["phasectl", "record", "--force", "-o", trace, "--", program("stages"), *arguments]
    subprocess.run([str(word) for word in command], check=True, stderr=subprocess.DEVNULL)
    return trace


def diff(before: Path, after: Path) -> tuple[bool, list[dict[str, Any]]]:
    """Whether it fails at 10%, and the events"""
    command = ["phasectl", "diff", "--json", "--fail-over", "10%", str(before), str(after)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if not result.stdout:
        raise SystemExit(result.stderr)
    return result.returncode != 0, [json.loads(line) for line in result.stdout.splitlines()]


def is_longer(event: dict[str, Any], function: str) -> bool:
    return "longer" in event["changes"] and function in [f["name"] for f in event["functions"]]


def measure(folder: Path, visits: int, rounds: int) -> None:
    last = record(folder / f"{visits}-same-0.phased", visits)
    alarms = failures = found = 0
    errors: list[float] = []
    for trial in range(1, rounds + 1):
        same = record(folder / f"{visits}-same-{trial}.phased", visits)
        failed, events = diff(last, same)
        failures += failed
        alarms += any(event["significant"] for event in events)
        errors += [
            100 * abs(e["mean_length_ratio"] - 1) for e in events if e["event"] == "difference"
        ]

        stage, function = list(STAGES.items())[trial % len(STAGES)]
        slow = record(folder / f"{visits}-{stage}-{trial}.phased", visits, stage)
        failed, events = diff(same, slow)
        found += failed and is_longer(events[0], function)
        last = same
    print(
        f"visits {visits}: of {rounds} pairs of equal runs, {alarms} differ and {failures} fail,"
        f" with lengths {spread(errors, '%', 1)} apart; {found} of {rounds} slowdowns are found"
    )


def differences(rounds: int = 20, visits: Sequence[int] = (1, 3), keep: Path | None = None) -> None:
    """False and true findings of `phasectl diff --fail-over 10%`, for a slowdown of 20%"""
    with work_folder(plain=False) as folder:
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
        for count in visits:
            measure(keep or folder, count, rounds)

#!/usr/bin/python3
"""Measure phased live: what it finds, how soon, and at what cost.

phased, the servers and this folder's programs must be on the PATH, and there must be a session bus
of its own; `./dev bench` sees to that. It needs two CPUs, and for costs and delays nothing else
running. A figure is a median, with the least and the most in brackets. An option applies to each
chosen case that has it. Without a case, all run but `hour`, and `governor`, which changes
the CPUs' frequencies.
"""

import argparse
import inspect
import io
import sys
from collections.abc import Callable
from pathlib import Path

import cost
import differences
import function_delay
import governor
import history
import memory_share
import old_phase
import replay
import restarts
import service_phases
import stacks
import stalls
import throughput
import verbs
from harness import USERS
from services import SERVICES

CASES: dict[str, Callable[..., None]] = {
    "steady": cost.steady,
    "steady-delay": old_phase.old_phase,
    "changing": cost.changing,
    "delay": cost.delay,
    "function": function_delay.function_delay,
    "services-steady": service_phases.steady,
    "services-changes": service_phases.changes,
    "restarts": restarts.restarts,
    "history-cost": history.cost,
    "history-queries": history.queries,
    "stacks": stacks.stacks,
    "stalls": stalls.stalls,
    "memory-share": memory_share.memory_share,
    "verbs": verbs.verbs,
    "diff": differences.differences,
    "governor": governor.governor,
    "throughput": throughput.throughput,
    "replay": replay.replay,
    "sleepers": cost.sleepers,
    "memory": cost.memory,
    "crowd": cost.crowd,
    "churn": cost.churn,
    "hour": cost.hour,
}
ON_REQUEST = ("hour", "governor")


def defaults(case: str) -> dict[str, object]:
    return {name: p.default for name, p in inspect.signature(CASES[case]).parameters.items()}


def describe(case: str) -> str:
    options = [
        f"--{name.replace('_', '-')} "
        + (" ".join(map(str, value)) if isinstance(value, tuple) else str(value))
        for name, value in defaults(case).items()
        if value
    ]
    return f"  {case}: {CASES[case].__doc__}" + (f"\n      {' '.join(options)}" if options else "")


def parse_arguments() -> tuple[list[str], dict[str, object]]:
    parser = argparse.ArgumentParser(
        usage="./dev bench [CASE]... [OPTION]...",
        description=__doc__,
        epilog="\n".join(["cases, with their defaults:", *map(describe, CASES)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("cases", metavar="CASE", nargs="*", default=[c for c in CASES if c not in ON_REQUEST])
    add("--services", nargs="+", metavar="NAME", help="the programs to watch")
    add(
        "--workloads",
        nargs="+",
        choices=memory_share.NAMES,
        metavar="NAME",
        help=f"for memory-share and governor, of {', '.join(memory_share.NAMES)}",
    )
    add("--keep", type=Path, metavar="FOLDER", help="save the recordings and their truth there")
    add("--sysfs", type=Path, metavar="FOLDER", help="where sysfs is, for the governor")
    add("--users", nargs="+", choices=USERS, help="who runs the daemon")
    add("--loads", nargs="+", type=float, metavar="PERCENT", help="of a CPU; inf is flat out")
    add("--clients", nargs="+", type=int, metavar="N", help="Redis's connections")
    add("--sizes", nargs="+", type=int, metavar="N", help="how many functions a program has")
    add("--visits", nargs="+", type=int, metavar="N", help="to each phase, in a run")
    add("--seconds", type=float, help="the length of a measurement")
    add("--rounds", type=int, help="how often to repeat it")
    add("--age", type=float, metavar="SECONDS", help="how long an old phase has lasted")
    add("--at-once", type=int, metavar="N", help="run so many trials side by side")
    add("--precision", type=float, metavar="PERCENT", help="stop once a loss is known so well")
    add("--unpinned", action="store_true", help="let the scheduler choose the CPUs")
    add("--seed", type=int, help="for the order and the lengths of the jobs")
    options = vars(parser.parse_args())

    cases = options.pop("cases")
    for case in cases:
        if case not in CASES:
            parser.error(f"there is no case {case}; see --help")
        known = throughput.WORKLOADS.keys() if case == "throughput" else SERVICES.keys()
        if "services" in defaults(case) and set(options.get("services", [])) - known:
            parser.error(f"the services of {case} are {', '.join(known)}")
    for name in options.keys() - {name for case in cases for name in defaults(case)}:
        parser.error(f"no chosen case has the option --{name.replace('_', '-')}")
    return cases, options


def main() -> None:
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)
    cases, options = parse_arguments()
    for case in cases:
        print(f"\n== {case}: {CASES[case].__doc__}")
        CASES[case](**{name: options[name] for name in options.keys() & defaults(case)})


if __name__ == "__main__":
    main()

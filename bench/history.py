"""What the history adds to the daemon, and how fast a full one answers."""

import random
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from cost import SETTLE, load, time_steps
from harness import cpu_seconds, phased, resident_mb, spread, status_number, work_folder
from services import SERVICES
from traffic import client_of

OFF = "[limits]\nhistory-days = 0\n"
LOAD_SHARE, STEADY_AGE = 0.05, 11
TARGETS, HOUR, WEEK = 100, 3600, 7 * 24 * 3600
# Old visits have been thinned to what fits in 64 MB. Those of the last hour have not.
OLD_SECONDS, RECENT_SECONDS = 600, 30


@contextmanager
def serving(service: str) -> Iterator[int]:
    with SERVICES[service]() as server, client_of(server) as client:
        client.send(client.calibrate({next(iter(server.jobs)): 1}, LOAD_SHARE))
        yield server.pid


def writer_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    task = next(task for task in tasks if (task / "comm").read_text() == "history\n")
    return int((task / "schedstat").read_text().split()[0]) / 1e9


def compare(name: str, pid: int, seconds: float, rounds: int) -> None:
    """Two daemons watch the same process at once, so that both meet the same noise.

    Each picks its own sampling rates, so the share of the history's thread is the steadier figure.
    """
    with phased(plain=True) as on, phased(OFF, plain=True) as off:
        for daemon in (on, off):
            daemon.attach(pid, group="yes")
        time.sleep(STEADY_AGE)
        bare, added, total = [], [], (cpu_seconds(on.pid), writer_seconds(on.pid))
        for _ in range(rounds):
            before = cpu_seconds(on.pid), cpu_seconds(off.pid)
            time.sleep(seconds)
            used = cpu_seconds(on.pid) - before[0], cpu_seconds(off.pid) - before[1]
            bare.append(100 * used[1] / seconds)
            added.append(100 * (used[0] / used[1] - 1))
        writer = (writer_seconds(on.pid) - total[1]) / (cpu_seconds(on.pid) - total[0])
        print(
            f"{name}: {spread(bare, '% of a core', 3)} without, and {spread(added, '%', 1)} and"
            f" {resident_mb(on.pid) - resident_mb(off.pid):.2f} MB more with the history,"
            f" whose thread took {writer:.1%} of the daemon's time"
        )


def wakes_and_writes(pid: int, state: Path) -> tuple[int, list[int]]:
    threads = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    wakes = sum(status_number(thread, "voluntary_ctxt_switches") for thread in threads)
    return wakes, [file.stat().st_mtime_ns for file in sorted(state.iterdir())]


def idle(seconds: float) -> None:
    with work_folder(False) as state, phased(state=state) as daemon, load("sleep", 1) as target:
        daemon.attach(target.pid)
        time.sleep(2 * SETTLE)
        before = wakes_and_writes(daemon.pid, state)
        time.sleep(seconds)
        wakes, stamps = wakes_and_writes(daemon.pid, state)
        written = sum(a != b for a, b in zip(before[1], stamps, strict=True))
        print(f"idle for {seconds:g} s: {wakes - before[0]} wake-ups, {written} files written")


def cost(seconds: float = 6, rounds: int = 3) -> None:
    """The CPU time and the memory that the history adds, and what it does on an idle host"""
    for service in ("redis", "postgresql"):
        with serving(service) as pid:
            compare(f"{service} at {LOAD_SHARE:.0%} of a CPU", pid, seconds, rounds)
    with load("spin", 0.1, 0.5, plain=True) as target:
        compare("three changes a second", target.pid, seconds, rounds)
    idle(2 * seconds)


def record_visits(state: Path) -> None:
    """Real visits of Redis, with the kernel's code, and files that outlast it."""
    with SERVICES["redis"]() as server, client_of(server) as client, phased(state=state) as daemon:
        daemon.attach(server.pid)
        for job in server.jobs:
            client.send(client.calibrate({job: 1}, 4 * LOAD_SHARE))
            client.wait(1)


def spread_over_a_week(path: Path, now: float) -> None:
    """Gives copies of the visits to each of the targets."""
    chance = random.Random(1)
    old = range(-WEEK, -HOUR, OLD_SECONDS)
    spans = [(s, OLD_SECONDS) for s in old]
    spans += [(s, RECENT_SECONDS) for s in range(old[-1] + OLD_SECONDS, 0, RECENT_SECONDS)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TEMP TABLE real AS SELECT * FROM visits WHERE length(code)")
        real = [row for (row,) in database.execute("SELECT rowid FROM real")]
        database.execute("DELETE FROM visits")
        for target in range(2, TARGETS + 2):
            database.execute(
                "INSERT INTO targets SELECT ?1, ?1, boot, run, ?1, pid, process_start_usec, reader,"
                " name, 'rule-' || ?1, unit, NULL, uptime_msec FROM targets WHERE id = 1",
                (target,),
            )
            database.execute(
                "INSERT INTO files SELECT NULL, ?, number, path, build_id FROM files"
                " WHERE target = 1",
                (target,),
            )
        database.executemany(
            "INSERT INTO visits SELECT NULL, ?1, 0, 0, uptime_msec, ?2, ?2 + ?3, ?3, 1, 0,"
            " phase_set, phase, class, wait, rates, processes, code FROM real WHERE rowid = ?4",
            (
                (target, int(1e6 * (now + start)) + target, 10**6 * length, chance.choice(real))
                for start, length in spans
                for target in range(2, TARGETS + 2)
            ),
        )
    print(f"{len(spans) * TARGETS} visits in {path.stat().st_size / 1e6:.0f} MB")


def ask(words: list[str]) -> str:
    command = ["phasectl", "--user", "history", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def queries() -> None:
    """Queries for one hour, of a week of history from 100 targets"""
    with work_folder(False) as state:
        record_visits(state)
        spread_over_a_week(state / "history.db", time.time())
        with phased(OFF) as daemon:
            bare = resident_mb(daemon.pid)
        with phased(state=state) as daemon:
            hours = {"3 days ago": "--since -73h --until -72h", "the last": "--since -1h"}
            for hour, span in hours.items():
                print(f"{hour}, {len(ask(span.split()).splitlines()) - 1} visits in all:")
                choices = ("rule-50", "--rare rule-50", "", "--json", "--sum", "--rare")
                time_steps({c or "all": partial(ask, f"{span} {c}".split()) for c in choices})
            print(f"the daemon then has {resident_mb(daemon.pid) - bare:.2f} MB more than without")

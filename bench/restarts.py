"""Whether the same work keeps its id through restarts of a service and of the daemon.

Each server first runs every job twice, and the id that a job has the second time is its own. The
figures are the share of the time in which a job has that id, and the transitions that claim
to be the first to their phase. A round without any restart shows what the detectors alone reach.
"""

import os
import random
import signal
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from harness import Daemon, Subscription, listen, phased, side_by_side, work_folder
from services import SERVICES
from traffic import Mix, client_of

# A job's first moments are left out, since they measure the delay and not the id.
SETTLING_SECONDS, TICK = 0.5, 0.01


class Trial:
    def __init__(self, service: str, share: float, seconds: float, seed: int) -> None:
        self.service, self.share, self.seconds = service, share, seconds
        self.draw = random.Random(f"{service} {seed}")
        self.running = ExitStack()
        self.mixes: dict[str, Mix] = {}
        self.ids: dict[str, int] = {}
        self.heard = Subscription()

    def start_server(self) -> None:
        self.running.close()
        self.server = self.running.enter_context(SERVICES[self.service]())
        self.client = self.running.enter_context(client_of(self.server))
        if not self.mixes:
            self.mixes = {j: self.client.calibrate({j: 1}, self.share) for j in self.server.jobs}

    @contextmanager
    def followed(self, daemon: Daemon) -> Iterator[None]:
        with daemon.following(self.server.pid, group="yes") as self.heard:
            yield

    def run_jobs(self) -> dict[str, Counter[int]]:
        """Run each job once, in any order, and count the ticks that it spent under each id."""
        starts = {}
        for job in self.draw.sample(list(self.mixes), len(self.mixes)):
            starts[job] = self.client.send(self.mixes[job])
            self.client.wait(self.seconds)
        self.client.send(Mix(0, {}))

        times = [arrival.time for arrival in self.heard.arrivals]
        phases = [0, *(arrival.phase for arrival in self.heard.arrivals)]
        ticks: dict[str, Counter[int]] = defaultdict(Counter)
        for job, start in starts.items():
            for tick in range(int(SETTLING_SECONDS / TICK), int(self.seconds / TICK)):
                ticks[job][self.heard.kept(phases[bisect_right(times, start + tick * TICK)])] += 1
        return ticks

    def learn(self) -> None:
        self.run_jobs()
        self.ids = {job: ids.most_common(1)[0][0] for job, ids in self.run_jobs().items()}

    def measure(self) -> str:
        began = time.monotonic()
        ticks = self.run_jobs()
        self.ids = {job: self.heard.kept(phase) for job, phase in self.ids.items()}
        same = sum(ticks[job][phase] for job, phase in self.ids.items())
        share = same / sum(ids.total() for ids in ticks.values())
        firsts = sum(a.first for a in self.heard.arrivals if a.time > began)
        return (
            f"  {self.service:10} {share:6.1%} the same id, {firsts} first;"
            f" {len(set(self.ids.values()))} ids for {len(self.ids)} jobs"
        )


def restarts(
    services: Sequence[str] = tuple(SERVICES),
    loads: Sequence[float] = (15,),
    seconds: float = 2,
    seed: int = 1,
) -> None:
    """The share of the time in which a job has the id that it had before a restart"""
    with ExitStack() as stack:
        state = stack.enter_context(work_folder(plain=False))
        trials = [Trial(service, loads[0] / 100, seconds, seed) for service in services]
        for trial in trials:
            stack.callback(trial.running.close)
        watching = stack.enter_context(ExitStack())

        def each(method: str) -> list[object]:
            calls = [partial(getattr(trial, method)) for trial in trials]
            return list(side_by_side(calls, len(calls)))

        def follow(daemon: Daemon) -> Daemon:
            for trial in trials:
                watching.enter_context(trial.followed(daemon))
            return daemon

        def start_daemon() -> Daemon:
            watching.close()
            listen(0.1)
            return follow(watching.enter_context(phased(state=state)))

        def report(title: str) -> None:
            print(title, *sorted(map(str, each("measure"))), sep="\n")

        each("start_server")
        daemon = start_daemon()
        each("learn")
        report("Without a restart")
        each("start_server")
        follow(daemon)
        report("After a restart of the service")
        daemon = start_daemon()
        report("After a restart of the daemon")
        os.kill(daemon.pid, signal.SIGKILL)
        each("start_server")
        start_daemon()
        report("After kill -9 of the daemon, and a restart of both")

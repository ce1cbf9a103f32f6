"""What the live benchmarks share: processes that end with their block, and the daemon."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

import dbus
from dbus.mainloop.glib import DBusGMainLoop, threads_init
from gi.repository import GLib

Process = subprocess.Popen[str]
Result = TypeVar("Result")

# The plain user is nobody if root runs the benchmark, and otherwise whoever does.
IS_ROOT = os.geteuid() == 0
USERS = ("root", "plain") if IS_ROOT else ("plain",)
AS_PLAIN_USER = "setpriv --reuid nobody --regid nogroup --clear-groups".split() if IS_ROOT else []
BUS_CONFIG = """<busconfig>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow user="root"/> <allow own="*"/> <allow send_destination="*"/> <allow receive_sender="*"/>
  </policy>
</busconfig>"""

threads_init()
DBusGMainLoop(set_as_default=True)


def spread(values: list[float], unit: str, digits: int = 2) -> str:
    if not values:
        return "-"
    median, least, most = (
        f"{value:.{digits}f}" for value in (statistics.median(values), min(values), max(values))
    )
    return f"{median}{unit} [{least}, {most}]"


def program(name: str) -> Path:
    if not (path := shutil.which(name)):
        raise SystemExit(f"{name} is not on the PATH; run `./dev bench`")
    return Path(path)


@contextmanager
def work_folder(plain: bool = True) -> Iterator[Path]:
    """A temporary folder, which belongs to the plain user or else to this one."""
    with tempfile.TemporaryDirectory() as folder:
        if plain and IS_ROOT:
            shutil.chown(folder, "nobody")
        yield Path(folder)


@contextmanager
def running(
    command: Sequence[object],
    cpu: int | None = None,
    plain: bool = False,
    stderr: int | IO[str] | None = subprocess.DEVNULL,
) -> Iterator[Process]:
    """Run a command, perhaps on one CPU or as the plain user, and end it on leaving."""
    pinned = [] if cpu is None else ["taskset", "-c", cpu]
    with subprocess.Popen(
        [str(word) for word in [*pinned, *(AS_PLAIN_USER if plain else []), *command]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def next_line(process: Process) -> str:
    assert process.stdout
    return process.stdout.readline()


def cpu_seconds(pid: int) -> float:
    return (
        sum(int(f.read_text().split()[0]) for f in Path(f"/proc/{pid}").glob("task/*/schedstat"))
        / 1e9
    )


def descendants(pid: int) -> list[int]:
    """The process itself, and all below it."""
    lists = Path(f"/proc/{pid}").glob("task/*/children")
    return [
        pid,
        *(d for f in lists for child in f.read_text().split() for d in descendants(int(child))),
    ]


def tree_cpu_seconds(pid: int) -> float:
    return sum(map(cpu_seconds, descendants(pid)))


def status_number(pid: int, key: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def resident_mb(pid: int) -> float:
    return status_number(pid, "VmRSS") / 1024


def listen(seconds: float) -> None:
    """Let signals arrive for this long."""
    loop = GLib.MainLoop()
    GLib.timeout_add(int(1000 * seconds), loop.quit)
    loop.run()


def side_by_side(trials: Sequence[Callable[[], Result]], at_once: int) -> Iterator[Result]:
    """Run each in a thread while signals arrive, and yield the results as they come.

    A failure is raised only at the end, so that it costs no other trial its result.
    """
    pool, failed = ThreadPoolExecutor(at_once), []
    try:
        pending = [pool.submit(trial) for trial in trials]
        while pending:
            listen(0.5)
            for done in [future for future in pending if future.done()]:
                pending.remove(done)
                if done.exception():
                    failed.append(done)
                else:
                    yield done.result()
        if failed:
            failed[0].result()
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass
class Arrival:
    time: float
    onset: float
    phase: int
    phase_class: str
    first: bool = False


@dataclass
class Subscription:
    arrivals: list[Arrival] = field(default_factory=list)
    merges: dict[int, int] = field(default_factory=dict)

    def kept(self, phase: int) -> int:
        """The id that the phase has after all merges."""
        return self.kept(self.merges[phase]) if phase in self.merges else phase

    def first_between(self, start: float, end: float) -> Arrival | None:
        return next((arrival for arrival in self.arrivals if start <= arrival.time <= end), None)


class Daemon:
    def __init__(self, pid: int, bus: dbus.bus.BusConnection) -> None:
        self.pid, self.bus = pid, bus

    def attach(self, pid: int, **settings: str) -> str:
        call = ("io.phased1", "/io/phased1", "io.phased1.Manager", "Attach", "ua{sv}")
        return str(self.bus.call_blocking(*call, (pid, settings)))

    def samples(self, path: str) -> int:
        call = ("io.phased1", path, "org.freedesktop.DBus.Properties", "Get", "ss")
        return int(self.bus.call_blocking(*call, ("io.phased1.Target", "Samples")))

    @contextmanager
    def following(self, pid: int, **settings: str) -> Iterator[Subscription]:
        """Attach, and collect the target's signals, which arrive during listen()."""
        heard = Subscription()

        def arrive(*values: Any) -> None:
            sender, _sequence, onset, _detected, _from, to, phase_class, details = values
            if sender == pid:
                arrival = Arrival(time.monotonic(), onset / 1e6, to, str(phase_class))
                arrival.first = bool(details["first"])
                heard.arrivals.append(arrival)

        # The first transition may be sent before the path is known here.
        transitions = self.bus.add_signal_receiver(arrive, "PhaseChanged")
        path = self.attach(pid, **settings)
        merges = self.bus.add_signal_receiver(heard.merges.__setitem__, "PhasesMerged", path=path)
        yield heard
        transitions.remove()
        merges.remove()


@contextmanager
def plain_bus(folder: Path) -> Iterator[str]:
    """The address of a bus that the plain user runs, and that root may join."""
    (folder / "bus.conf").write_text(BUS_CONFIG.format(folder=folder))
    command = ["dbus-daemon", "--config-file", folder / "bus.conf", "--print-address"]
    with running(command, plain=True) as process:
        yield next_line(process).strip()


@contextmanager
def phased(
    config: str = "", cpu: int | None = None, plain: bool = False, state: Path | None = None
) -> Iterator[Daemon]:
    """The daemon on the PATH: on this program's session bus, or as the plain user on another."""
    with ExitStack() as stack:
        work = stack.enter_context(work_folder(plain))
        address = os.environ["DBUS_SESSION_BUS_ADDRESS"]
        if plain:
            address = stack.enter_context(plain_bus(work))
        bus = stack.enter_context(closing(dbus.bus.BusConnection(address)))

        (work / "phased.conf").write_text(config)
        command = ["env", f"RUNTIME_DIRECTORY={work}", f"DBUS_SESSION_BUS_ADDRESS={address}"]
        command += [f"STATE_DIRECTORY={state or work / 'state'}"]
        command += AS_PLAIN_USER if plain else []
        command += ["phased", "--user", "--config", f"{work}/phased.conf"]
        process = stack.enter_context(running(command, cpu))
        while not bus.name_has_owner("io.phased1"):
            if process.poll() is not None:
                raise SystemExit("phased did not start; try `phasectl doctor --user`")
            time.sleep(0.02)
        yield Daemon(process.pid, bus)

"""What the live benchmarks share: processes that end with their block, and the daemon."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dbus
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

Process = subprocess.Popen[str]

DBusGMainLoop(set_as_default=True)


@contextmanager
def running(command: Sequence[object], cpu: int | None = None) -> Iterator[Process]:
    """Run a command, on one CPU if that is given, and end it on leaving."""
    pinned = [] if cpu is None else ["taskset", "-c", cpu]
    with subprocess.Popen(
        [str(word) for word in [*pinned, *command]],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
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


@dataclass
class Arrival:
    time: float
    detected: float


class Daemon:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.bus = dbus.SessionBus()

    def attach(self, pid: int, **settings: str) -> str:
        call = ("io.phased1", "/io/phased1", "io.phased1.Manager", "Attach", "ua{sv}")
        return str(self.bus.call_blocking(*call, (pid, settings)))

    def samples(self, path: str) -> int:
        call = ("io.phased1", path, "org.freedesktop.DBus.Properties", "Get", "ss")
        return int(self.bus.call_blocking(*call, ("io.phased1.Target", "Samples")))

    @contextmanager
    def subscribed(self, path: str) -> Iterator[list[Arrival]]:
        arrivals: list[Arrival] = []

        def arrive(_pid: int, _sequence: int, _onset: int, detected: int, *_: object) -> None:
            arrivals.append(Arrival(time.monotonic(), detected / 1e6))

        match = self.bus.add_signal_receiver(arrive, "PhaseChanged", path=path)
        yield arrivals
        match.remove()


@contextmanager
def phased(config: str = "", cpu: int | None = None) -> Iterator[Daemon]:
    """The daemon on the PATH, on the session bus that this program was started in."""
    with tempfile.TemporaryDirectory() as work:
        os.environ["RUNTIME_DIRECTORY"] = work
        Path(work, "phased.conf").write_text(config)
        with running(["phased", "--user", "--config", f"{work}/phased.conf"], cpu) as process:
            daemon = Daemon(process.pid)
            while not daemon.bus.name_has_owner("io.phased1"):
                if process.poll() is not None:
                    raise SystemExit("phased did not start; try `phasectl doctor --user`")
                time.sleep(0.02)
            yield daemon

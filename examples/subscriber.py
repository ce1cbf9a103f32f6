#!/usr/bin/python3
"""Print the phase of each of phased's targets, then every transition: subscriber.py [--user]"""

import sys

import dbus
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib


def on_transition(
    pid: int,
    sequence: int,
    onset_usec: int,
    detected_usec: int,
    old: int,
    new: int,
    kind: str,
    details: dict[str, int],
) -> None:
    line = f"PID {pid:d}: phase {old:d} -> {new:d} ({kind})"
    if "expected_length_usec" in details:
        line += f", probably for {details['expected_length_usec'] / 1e6:.2f} s"
    print(line, flush=True)


DBusGMainLoop(set_as_default=True)
bus = dbus.SessionBus() if "--user" in sys.argv else dbus.SystemBus()

# Subscribe first and look second, so that nothing falls between.
bus.add_signal_receiver(on_transition, "PhaseChanged", "io.phased1.Target", "io.phased1")
root = bus.get_object("io.phased1", "/io/phased1")
objects = root.GetManagedObjects(dbus_interface="org.freedesktop.DBus.ObjectManager")
for interfaces in objects.values():
    target = interfaces["io.phased1.Target"]
    print(f"PID {target['Pid']:d} is in phase {target['Phase']:d}", flush=True)

GLib.MainLoop().run()

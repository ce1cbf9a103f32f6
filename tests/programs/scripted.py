"""Stands in for the daemon on the session bus, with one target that does as it is told.

    scripted.py PID ORDERS DONE

The pipes are those of the puppet. An order is "to PHASE CLASS", "class CLASS", "merge GONE KEPT",
"set NAME ID=ID..." for the ids from now on, or "restart" for a new target in place of the old.
"""

import os
import sys
import time

import dbus
import dbus.service
from dbus.mainloop.glib import DBusGMainLoop
from gi.repository import GLib

TARGET, PATH = "io.phased1.Target", "/io/phased1/target/1"
OBJECT_MANAGER = "org.freedesktop.DBus.ObjectManager"
RATES = dbus.Dictionary({"cpu_load": 2.5, "ipc": 0.31, "stall_share": 0.77}, "sd")


def now():
    return dbus.UInt64(time.monotonic() * 1e6)


state = {
    "Pid": dbus.UInt32(sys.argv[1]),
    "Name": "scripted",
    "Phase": dbus.UInt32(1),
    "Class": "unknown",
    "Sequence": dbus.UInt64(1),
    "OnsetUsec": now(),
    "Paused": False,
    "PhaseSet": "first",
}


class Manager(dbus.service.Object):
    @dbus.service.method(OBJECT_MANAGER, out_signature="a{oa{sa{sv}}}")
    def GetManagedObjects(self):
        return {PATH: {TARGET: state}}


class Target(dbus.service.Object):
    @dbus.service.method(dbus.PROPERTIES_IFACE, in_signature="s", out_signature="a{sv}")
    def GetAll(self, _interface):
        return state


def emit(interface, member, signature, *values):
    signal = dbus.lowlevel.SignalMessage(PATH, interface, member)
    signal.append(*values, signature=signature)
    bus.send_message(signal)


def obey(orders, _condition):
    match os.read(orders, 100).decode().split():
        case ["to", phase, kind]:
            left = state["Phase"]
            state.update(Phase=dbus.UInt32(phase), Class=kind, OnsetUsec=now())
            state["Sequence"] = dbus.UInt64(state["Sequence"] + 1)
            values = state["Pid"], state["Sequence"], now(), now(), left, int(phase), kind
            details = {"rates": RATES, "later_key": dbus.UInt32(7), "phase_set": state["PhaseSet"]}
            emit(TARGET, "PhaseChanged", "utttuusa{sv}", *values, details)
        case ["class", kind]:
            state["Class"] = kind
            changed = TARGET, {"Class": kind}, []
            emit(dbus.PROPERTIES_IFACE, "PropertiesChanged", "sa{sv}as", *changed)
        case ["merge", gone, kept]:
            emit(TARGET, "PhasesMerged", "uu", int(gone), int(kept))
        case ["set", name, *pairs]:
            ids = {int(old): int(new) for old, new in (pair.split("=") for pair in pairs)}
            state.update(PhaseSet=name, PhaseIds=dbus.Dictionary(ids, "uu"))
        case ["restart"]:
            emit(TARGET, "Ended", "s", "exited")
            state.update(Phase=dbus.UInt32(0), Class="idle", Sequence=dbus.UInt64(0))
            added = PATH, {TARGET: {**state, "PhaseSet": ""}}
            emit(OBJECT_MANAGER, "InterfacesAdded", "oa{sa{sv}}", *added)
    os.write(done, b"\n")
    return True


DBusGMainLoop(set_as_default=True)
bus = dbus.SessionBus()
manager = Manager(bus, "/io/phased1")
target = Target(bus, PATH)
bus.request_name("io.phased1")
done = os.open(sys.argv[3], os.O_RDWR)
GLib.io_add_watch(os.open(sys.argv[2], os.O_RDWR), GLib.PRIORITY_DEFAULT, GLib.IO_IN, obey)
GLib.MainLoop().run()

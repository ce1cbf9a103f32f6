#!/bin/bash
# access.bats once more, on the other implementation of the bus.
BUS_PROGRAM=dbus-broker exec bats --tap --print-output-on-failure "$(dirname "$0")/access.bats"

"""Prints where 64-bit values occur, in the forms in which a program might keep them.

usage: find-values.py VALUES PLACE...

VALUES is a file of hexadecimal numbers. A place is a file, a folder, or the PID of a stopped
process. Of a process it reads what a core dump would hold.
"""

import re
import sys
from pathlib import Path


def leb128(value):
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length(), 7)]
    return bytes(group | 0x80 for group in groups[:-1]) + bytes(groups[-1:])


def forms(value):
    texts = [f"{value:x}".encode(), str(value).encode()]
    return [value.to_bytes(8, "little"), value.to_bytes(8, "big"), leb128(value), *texts]


def dumped_memory(pid):
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    with open(f"/proc/{pid}/mem", "rb") as memory:
        for start, end, flags in re.findall(r"^(\w+)-(\w+) .*?^VmFlags:(.*?)$", smaps, re.M | re.S):
            if " wr" in flags and " dd" not in flags:
                memory.seek(int(start, 16))
                yield f"{pid}:{start}", memory.read(int(end, 16) - int(start, 16))


def contents(place):
    if place.isdigit():
        return dumped_memory(place)
    paths = Path(place).rglob("*") if Path(place).is_dir() else [Path(place)]
    return ((path, path.read_bytes()) for path in paths if path.is_file())


values = [int(word, 16) for word in Path(sys.argv[1]).read_text().split()]
for place in sys.argv[2:]:
    for name, data in contents(place):
        for value in values:
            if any(form in data for form in forms(value)):
                print(f"{name}: {value:#x}")

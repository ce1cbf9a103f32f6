#!/usr/bin/env python3
"""Checks the direction of includes in lib/, cli/ and daemon/.

A folder may include itself, and the folders that its README.md lists after "May include:". No
modules may include each other in a circle; a module is NAME.c, NAME.h and NAME-private.h.
No two types may have the same `phd_` tag.
"""

import collections
import graphlib
import re
import sys
from pathlib import Path


def allowed_folders(folder):
    readme = folder / "README.md"
    match = readme.exists() and re.search(r"^May include:(.*)", readme.read_text(), re.M | re.S)
    if not match:
        sys.exit(f'{readme}: missing, or has no line "May include:"')
    return {folder, *map(Path, re.findall(r"`([^`]+)`", match[1]))}


def includes(source):
    for name in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
        yield Path(name) if name.startswith(("cli/", "daemon/")) else Path("lib", name)


def module_of(path):
    return path.parent / path.stem.removesuffix("-private")


def find_circle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return ["a circle: " + " -> ".join(map(str, reversed(error.args[1])))]
    return []


def find_shared_tags(sources):
    text = "".join(source.read_text() for source in sources)
    tags = collections.Counter(re.findall(r"\b(?:struct|union|enum) (phd_\w+) \{", text))
    return [f"{tag} is defined {count} times" for tag, count in tags.items() if count > 1]


def main():
    sources = [path for top in ("lib", "cli", "daemon") for path in Path(top).rglob("*.[ch]")]
    folders = {folder: allowed_folders(folder) for folder in {path.parent for path in sources}}
    modules, faults = {}, []

    for source in sorted(sources):
        module = module_of(source)
        for header in includes(source):
            if header.parent not in folders[source.parent]:
                faults.append(f"{source}: its README.md does not allow {header}")
            if module_of(header) != module:
                modules.setdefault(module, set()).add(module_of(header))

    faults += find_circle({folder: others - {folder} for folder, others in folders.items()})
    faults += find_circle(modules) + find_shared_tags(sources)
    sys.exit("\n".join(faults) or 0)


main()

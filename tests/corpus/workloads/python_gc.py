"""CPython jobs that leave reference cycles behind, over a live heap the collector must walk."""

import collections
import copy
import random
from xml.dom import minidom

import stages

rng = random.Random(1)
live = [{"id": i, "links": [i]} for i in range(60_000)]
recent = collections.deque(maxlen=40)
document = "<list>" + '<item id="1"><name>text</name></item>' * 80 + "</list>"


class Node:
    def __init__(self, parent, depth):
        self.parent = parent
        self.children = [Node(self, depth - 1) for _ in range(3 if depth else 0)]


def graph():
    nodes = [{"edges": []} for _ in range(600)]
    for node in nodes:
        node["edges"] += rng.choices(nodes, k=3)
    recent.append(nodes)


def exceptions():
    errors = []
    for i in range(800):
        try:
            int(f"x{i}")
        except ValueError as error:
            errors.append(error)


def classes():
    for i in range(100):
        type(f"Kind{i}", (), {"number": i})


stages.run(
    {
        "tree": lambda: recent.append(Node(None, 6)),
        "graph": graph,
        "dom": lambda: recent.append(minidom.parseString(document)),
        "copy": lambda: recent.append(copy.deepcopy(live[:200])),
        "exceptions": exceptions,
        "classes": classes,
    }
)

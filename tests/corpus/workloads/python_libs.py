"""CPython moving between library-heavy jobs."""

import json
import random
import re
import zlib

import stages

rng = random.Random(1)
words = ["".join(rng.choices("abcdefghij", k=rng.randint(3, 9))) for _ in range(3000)]
text = " ".join(words)
rows = [{"id": i, "name": words[i], "score": rng.random()} for i in range(400)]
blob = json.dumps(rows)
floats = [rng.random() for _ in range(4000)]


def count_words():
    counts = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1


stages.run(
    {
        "encode": lambda: json.dumps(rows),
        "decode": lambda: json.loads(blob),
        "regex": lambda: re.findall(r"\b[a-e]\w*j\b", text),
        "sort": lambda: sorted(floats),
        "deflate": lambda: zlib.compress(text.encode()),
        "count": count_words,
    }
)

# SPDX-License-Identifier: GPL-2.0-or-later
"""A fixed cycle of jobs, A B A C A D, in which A's length depends on its place."""

import hashlib
import random
import re
import zlib

ROUNDS = 15


def main() -> None:
    dice = random.Random(1)
    numbers = [dice.random() for _ in range(100_000)]
    text = " ".join(map(str, numbers)).encode()

    def sort() -> None:
        for _ in range(10):
            sorted(numbers)

    def digest() -> None:
        for _ in range(40):
            hashlib.sha3_256(text).digest()

    def search() -> None:
        for _ in range(4):
            re.findall(rb"(\d)\1{4}", text)

    for _ in range(ROUNDS):
        for passes, job in enumerate([sort, digest, search], start=1):
            for _ in range(passes):
                zlib.compress(text)
            job()


if __name__ == "__main__":
    main()

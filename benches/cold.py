"""Whole commands on a store of 100,000 memories, against one of 1,000, on words alone.

    python benches/cold.py FOLDER

A memory has 8 to 30 words, drawn by Zipf's law from 50,000, in threads of 20. A question has six.
The two stores take turns. Means count the calls that bring the index up to date.
"""

import random
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from served import Store, in_a_scratch_folder, milliseconds, sentence, words

SMALL = 1000
ROUNDS = 100


def compare(name: str, timed: Callable[[int], float], rounds: int = ROUNDS) -> None:
    """`timed` takes 0 for the small store, and 1 for the large."""
    small, large = zip(*((timed(0), timed(1)) for _ in range(rounds)), strict=True)
    print(
        f"{name:44} {median(large):7.1f} ms against {median(small):5.1f}:"
        f" {median(large) / median(small):5.2f}×, or {mean(large) / mean(small):5.2f}× by the means"
    )


def measure(binary: Path, folder: Path, count: int) -> None:
    sizes = [SMALL, count]
    draws = random.Random(1)
    stores = [Store(binary, folder / f"{size}.db") for size in sizes]
    for store, size in zip(stores, sizes, strict=True):
        records = (
            {"id": f"n{n}", "text": sentence(draws), "thread": f"t{n // 20}"} for n in range(size)
        )
        store.fill(records, "--model", "none")
    print(f"the large store has {stores[1].path.stat().st_size / 1e6:.0f} MB")
    ids = [[f"n{n}" for n in draws.sample(range(size), 3 * ROUNDS)] for size in sizes]

    compare("recall", lambda at: milliseconds(stores[at].run, "recall", words(draws, 6)))
    compare("remember", lambda at: milliseconds(stores[at].run, "remember", sentence(draws)))
    compare("forget", lambda at: milliseconds(stores[at].run, "forget", ids[at].pop()))
    with ExitStack() as stack:
        servers = [stack.enter_context(store.serving()) for store in stores]

        def recall(at: int) -> float:
            return milliseconds(servers[at], "recall", {"query": words(draws, 6)})

        def after_its_own(at: int) -> float:
            servers[at]("forget", {"ids": [ids[at].pop()]})
            return recall(at)

        def after_a_command(at: int) -> float:
            stores[at].run("forget", ids[at].pop())
            return recall(at)

        compare("a server's recall", recall)
        compare("the same after a forget of its own", after_its_own)
        compare("the same after a forget by another process", after_a_command)

    def forget_a_first_use(at: int) -> float:
        word = "".join(draws.choices("bcdfghjklmnpqrt", k=8))
        first, _ = (stores[at].run("remember", f"{word} {sentence(draws)}") for _ in range(2))
        return milliseconds(stores[at].run, "forget", first["id"])

    compare("a forget that numbers the terms anew", forget_a_first_use, rounds=5)


if __name__ == "__main__":
    in_a_scratch_folder(measure, __doc__)

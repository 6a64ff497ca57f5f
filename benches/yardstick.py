"""The yardsticks for the Rust benchmarks. The argument is a file of memories.

Each line on standard input names a job, which is done in its fastest way, and then a line is
printed: `bm25s` or `fusion` on hidden.jsonl, in batches by scope, or a `scan` of a million vectors.
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from labelled import read_lines
from peers import Peers, by_scope, unit_vectors


@functools.cache
def million() -> Any:
    return np.random.default_rng(0).random((1_000_000, 384), np.float32)


def main() -> None:
    scopes = by_scope(read_lines(Path(sys.argv[1])))
    batches = [
        (Peers(scopes[scope]), [probe["query"] for probe in probes], unit_vectors(probes))
        for scope, probes in by_scope(read_lines(Path("hidden.jsonl"))).items()
    ]
    jobs: dict[str, Callable[[], object]] = {
        "bm25s": lambda: [peers.by_words(queries, k=10) for peers, queries, _ in batches],
        "fusion": lambda: [peers.fused(queries, vectors) for peers, queries, vectors in batches],
        "scan": lambda: million() @ million()[0],
    }
    for job in sys.stdin:
        jobs[job.strip()]()
        print("done", flush=True)


if __name__ == "__main__":
    main()

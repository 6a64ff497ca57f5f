"""The yardstick for benches/recall.rs: bm25s with one index for each scope.

Each line on standard input names a probe file. It is answered in batches by scope, which is
bm25s's fastest way, and then a line is printed.
"""

import functools
import json
import sys
from collections import defaultdict
from pathlib import Path

import bm25s
import Stemmer

STEMMER = Stemmer.Stemmer("english")


@functools.cache
def by_scope(path: str, field: str) -> dict[str, list[str]]:
    texts = defaultdict(list)
    for row in map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()):
        texts[row["scope"]].append(row[field])
    return texts


def tokenize(texts: list[str]) -> object:
    return bm25s.tokenize(texts, stemmer=STEMMER, show_progress=False)


def main() -> None:
    indexes = {}
    for scope, texts in by_scope(sys.argv[1], "text").items():
        indexes[scope] = bm25s.BM25(k1=1.2, b=0.75)
        indexes[scope].index(tokenize(texts), show_progress=False)
    for path in sys.stdin:
        for scope, queries in by_scope(path.strip(), "query").items():
            indexes[scope].retrieve(tokenize(queries), k=10, show_progress=False)
        print("done", flush=True)


if __name__ == "__main__":
    main()

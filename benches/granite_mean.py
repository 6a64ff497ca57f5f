"""Prints the mean that `embed` takes from each vector of Granite.

    python benches/granite_mean.py DATASETS

Notes, questions, turns of a chat and abstracts weigh the same. About a third of the notes and
questions are not in English.
"""

import argparse
from pathlib import Path

import numpy as np
from labelled import OWN_DIARIES, read_lines
from sentence_transformers import SentenceTransformer

MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    sources = parser.parse_args().sources
    groups = [
        (OWN_DIARIES / "memories.jsonl", "text", 300),
        (OWN_DIARIES / "probes.jsonl", "query", 300),
        (sources / "memora/memories.jsonl.gz", "text", 200),
        (sources / "scifact/memories.jsonl.gz", "text", 40),
    ]
    model = SentenceTransformer(MODEL).float()
    means = []
    for path, field, count in groups:
        texts = [record[field] for record in read_lines(path)]
        means.append(model.encode(texts[:: len(texts) // count]).mean(axis=0))
    for row in np.mean(means, axis=0).reshape(-1, 12):
        print(" ".join(f"{number:.4f}" for number in row))


if __name__ == "__main__":
    main()

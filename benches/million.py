"""FAISS's flat and HNSW figures on the vectors that `cargo bench --bench million` leaves."""

import argparse
import time
from pathlib import Path
from typing import Any

import faiss
import numpy as np

DIMENSIONS = 768


def unit_rows(path: Path, most: int | None = None) -> Any:
    rows = np.fromfile(path, np.int8).reshape(-1, DIMENSIONS)[:most].astype(np.float32)
    faiss.normalize_L2(rows)
    return rows


def search(index: Any, queries: Any) -> tuple[list[set[int]], float]:
    """Each query's top ten, and the mean milliseconds that one takes on one thread."""
    faiss.omp_set_num_threads(1)
    start = time.perf_counter()
    found = [set(index.search(query[None], 10)[1][0]) for query in queries]
    return found, 1000 * (time.perf_counter() - start) / len(queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, help="take only the first so many")
    parser.add_argument("--no-hnsw", dest="hnsw", action="store_false", help="it builds slowly")
    flags = parser.parse_args()
    rows = unit_rows(flags.folder / "memories.i8", flags.memories)
    queries = unit_rows(flags.folder / "queries.i8")

    indexes: dict[str, Any] = {"flat": faiss.IndexFlatIP(DIMENSIONS)}
    if flags.hnsw:
        indexes["HNSW"] = faiss.IndexHNSWFlat(DIMENSIONS, 32, faiss.METRIC_INNER_PRODUCT)
        indexes["HNSW"].hnsw.efSearch = 256
    for index in indexes.values():
        index.add(rows)
    results = {name: search(index, queries) for name, index in indexes.items()}
    for name, (found, milliseconds) in results.items():
        kept = np.mean([len(a & b) for a, b in zip(found, results["flat"][0], strict=True)]) / 10
        print(f"{name}, {len(rows):,} vectors: {milliseconds:.1f} ms, {kept:.1%} of the top ten")


if __name__ == "__main__":
    main()

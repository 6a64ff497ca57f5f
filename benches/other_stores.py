"""A warm recall with vectors, against SQLite's FTS5 with sqlite-vec, and against mem0.

    pip install apsw sqlite-vec mem0ai
    python benches/other_stores.py FOLDER

All get the same made-up texts, with random vectors of 768 numbers, and are asked for ten. The others
are called in this process, and are given each question's vector. A store is called over HTTP and
embeds the question itself, so a recall in a store of one memory is timed too.
"""

import base64
import json
import os
import random
import subprocess
import uuid
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import apsw
import numpy as np
import sqlite_vec
from served import Store, in_a_scratch_folder, milliseconds, sentence, words

DIMENSIONS = 768
ROUNDS = 40
# Fusion is by reciprocal rank, over each search's first fifty.
POOL, FUSION_K = 50, 60

Search = Callable[[str, Any], list[Any]]


def sqlite(folder: Path, texts: list[str], vectors: Any) -> Search:
    """Its vectors are in int8, as ours are, and its file is mapped."""
    database = apsw.Connection(str(folder / "peer.db"))
    database.enable_load_extension(True)
    database.load_extension(sqlite_vec.loadable_path())
    database.pragma("mmap_size", 1 << 30)
    database.execute(
        "CREATE VIRTUAL TABLE texts USING fts5(text);"
        f"CREATE VIRTUAL TABLE vectors USING vec0(vector int8[{DIMENSIONS}])"
    )
    with database:
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        database.executemany(
            "INSERT INTO vectors (rowid, vector) VALUES (?, vec_int8(?))",
            enumerate(vector.tobytes() for vector in vectors),
        )
        database.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    def search(query: str, vector: Any) -> list[Any]:
        scores: Counter[Any] = Counter()
        for statement, value in [
            ("SELECT rowid FROM texts(?) ORDER BY rank LIMIT ?", " OR ".join(query.split())),
            (
                "SELECT rowid FROM vectors WHERE vector MATCH vec_int8(?) AND k = ?",
                vector.tobytes(),
            ),
        ]:
            for rank, (row,) in enumerate(database.execute(statement, (value, POOL))):
                scores[row] += 10**6 // (FUSION_K + rank)
        text = "SELECT text FROM texts WHERE rowid = ?"
        return [database.execute(text, (row,)).get for row, _ in scores.most_common(10)]

    return search


def mem0(folder: Path, texts: list[str], vectors: Any, provider: str) -> Search:
    """It is filled through its vector store, and calls no model or server."""
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder), OPENAI_API_KEY="unused")
    from mem0 import Memory

    warnings.simplefilter("ignore")
    config = {"path": str(folder / provider), "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config({"vector_store": {"provider": provider, "config": config}})
    unit = vectors / np.linalg.norm(vectors.astype(np.float32), axis=1, keepdims=True)
    if provider == "qdrant":
        # The same search, without a commit for each memory on the way in.
        memory.vector_store.client._client.collections[memory.collection_name].storage = None
    for start in range(0, len(texts), 25_000):
        part = texts[start : start + 25_000]
        memory.vector_store.insert(
            vectors=unit[start : start + len(part)].tolist(),
            payloads=[{"data": text, "user_id": "ann"} for text in part],
            ids=[str(uuid.uuid4()) for _ in part],
        )

    def search(query: str, vector: Any) -> list[Any]:
        given = (vector / np.linalg.norm(vector.astype(np.float32))).tolist()
        memory.embedding_model.embed = lambda *_: given
        found = memory.search(query, top_k=10, filters={"user_id": "ann"}, threshold=0)
        return list(found["results"])

    return search


def measure(binary: Path, folder: Path, count: int) -> None:
    draws, numbers = random.Random(1), np.random.default_rng(1)
    texts = [sentence(draws) for _ in range(count)]
    vectors = numbers.normal(0, 32, (count, DIMENSIONS)).clip(-127, 127).astype(np.int8)
    tiny, large = Store(binary, folder / "tiny.db"), Store(binary, folder / "large.db")
    tiny.run("remember", texts[0])
    model = json.loads(subprocess.check_output(tiny.command("export")).splitlines()[0])["model"]
    large.fill(
        {"id": f"n{n}", "text": text, "model": model, "vector": base64.b64encode(vector).decode()}
        for n, (text, vector) in enumerate(zip(texts, vectors, strict=True))
    )
    searches = {
        "FTS5 with sqlite-vec": sqlite(folder, texts, vectors),
        "mem0 on Qdrant, its default": mem0(folder, texts, vectors, "qdrant"),
        "mem0 on FAISS": mem0(folder, texts, vectors, "faiss"),
    }
    with tiny.serving() as on_tiny, large.serving() as on_large:
        # A long pause would end the connections, so the servers are warm from here on.
        for _ in range(1000):
            on_large("recall", {"query": words(draws, 6)})
        searches["one memory"] = lambda query, _: on_tiny("recall", {"query": query})["results"]
        searches["Slotwise"] = lambda query, _: on_large("recall", {"query": query})["results"]
        times: dict[str, list[float]] = {name: [] for name in searches}
        for _ in range(ROUNDS):
            query, vector = words(draws, 6), vectors[draws.randrange(count)]
            for name, search in searches.items():
                times[name].append(milliseconds(search, query, vector))
    medians = {name: median(each) for name, each in times.items()}
    fixed, whole = medians.pop("one memory"), medians.pop("Slotwise")
    print(f"Slotwise: {whole:.1f} ms, and {whole - fixed:.1f} without HTTP and embedding")
    for name, time in medians.items():
        assert len(searches[name](texts[0], vectors[0])) == 10, name
        print(
            f"{name}: {time:.1f} ms, {time / whole:.1f}× and {time / (whole - fixed):.1f}× as long"
        )


if __name__ == "__main__":
    in_a_scratch_folder(measure, __doc__)

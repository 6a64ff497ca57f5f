"""Rankers that use no labels: bm25s, the cosine of the records' vectors, and their fusion."""

import base64
from collections import defaultdict
from typing import Any

import bm25s
import numpy as np
import Stemmer
from labelled import Json

STEMMER = Stemmer.Stemmer("english")
# Fusion is by reciprocal rank, over each ranker's first hundred.
POOL = 100
FUSION_K = 60


def unit_vectors(records: list[Json]) -> Any:
    """Records without vectors all get the same one, so that they can still be ranked by words."""
    rows = [
        np.frombuffer(base64.b64decode(record.get("vector", "AQ==")), np.int8) for record in records
    ]
    matrix = np.array(rows, np.float32)
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def tokenize(texts: list[str]) -> Any:
    return bm25s.tokenize(texts, stemmer=STEMMER, show_progress=False)


def by_scope(records: list[Json]) -> dict[str, list[Json]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.get("scope", "")].append(record)
    return groups


class Peers:
    """One scope. Each ranker answers a batch, which is its fastest way, with rows of places."""

    def __init__(self, memories: list[Json]) -> None:
        self.ids = [memory["id"] for memory in memories]
        self.pool = min(POOL, len(memories))
        self.vectors = unit_vectors(memories)
        self.words = bm25s.BM25(k1=1.2, b=0.75)
        self.words.index(tokenize([memory["text"] for memory in memories]), show_progress=False)

    def by_words(self, queries: list[str], k: int = POOL) -> Any:
        found = self.words.retrieve(tokenize(queries), k=min(k, self.pool), show_progress=False)
        return found.documents

    def by_vector(self, vectors: Any) -> Any:
        distances = -(vectors @ self.vectors.T)
        best = np.argpartition(distances, self.pool - 1, axis=1)[:, : self.pool]
        return np.take_along_axis(best, np.take_along_axis(distances, best, 1).argsort(1), 1)

    def fused(self, queries: list[str], vectors: Any) -> Any:
        scores = np.zeros((len(queries), len(self.ids)), np.float32)
        rows, worth = np.arange(len(queries))[:, None], 1 / (FUSION_K + 1 + np.arange(self.pool))
        for ranking in (self.by_words(queries), self.by_vector(vectors)):
            scores[rows, ranking] += worth
        best = np.argpartition(-scores, 9, axis=1)[:, :10]
        return np.take_along_axis(best, np.take_along_axis(-scores, best, 1).argsort(1), 1)


def rankings(memories: list[Json], probes: list[Json], k: int) -> dict[str, dict[str, list[str]]]:
    """For each peer and probe, the ids of its first results. Without vectors, there is one peer."""
    found: dict[str, dict[str, list[str]]] = defaultdict(dict)
    scopes = by_scope(memories)
    for scope, asked in by_scope(probes).items():
        peers, queries = Peers(scopes[scope]), [probe["query"] for probe in asked]
        tables = {"BM25": peers.by_words(queries)}
        if "vector" in asked[0]:
            vectors = unit_vectors(asked)
            tables |= {"Cosine": peers.by_vector(vectors), "Fusion": peers.fused(queries, vectors)}
        for name, table in tables.items():
            for probe, places in zip(asked, table, strict=True):
                found[name][probe["id"]] = [peers.ids[place] for place in places[:k]]
    return found

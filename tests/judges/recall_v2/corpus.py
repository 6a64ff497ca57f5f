"""Memories, probes and the statistics of a scope: "Data" in docs/reference/recall-v2.md.

Only the forms that the fixtures use are read: no V0 records, and vectors only in base64.
"""

import base64
import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from math import isqrt

from basics import Json
from terms import sequence_of, term_hash, terms_of

AUTHORITIES = ["assistant", "tool", "user"]

Vector = tuple[int, ...]


def dot(u: Vector, v: Vector) -> int:
    """The shorter counts as padded with zeros."""
    return sum(a * b for a, b in zip(u, v, strict=False))


def inverse(v: Vector) -> int:
    return 2**30 // isqrt(256 * dot(v, v)) if any(v) else 0


@cache
def cos(u: Vector, v: Vector) -> int:
    return dot(u, v) * inverse(u) * inverse(v) >> 42


def _vector(record: Json) -> Vector:
    return tuple(array("b", base64.b64decode(record.get("vector", ""))))


def date_and_instant(time: str) -> tuple[tuple[int, int, int], int]:
    without_leap_second = re.sub(r"(?<=\d\d:\d\d:)60", "59", time)
    moment = datetime.fromisoformat(without_leap_second.upper())
    moment = moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC)
    return (moment.year, moment.month, moment.day), int(moment.timestamp())


def _none_first(value: int | None) -> tuple[bool, int]:
    return value is not None, value or 0


class Memory:
    def __init__(self, record: Json):
        self.id: str = record["id"]
        self.text: str = record["text"]
        self.epoch: int = record.get("epoch", 0)
        self.scope = str(record.get("scope", ""))
        self.thread = str(record["thread"]) if "thread" in record else None
        self.position: int | None = record.get("position")
        self.authority: str = record.get("authority", "tool")
        self.authority_rank = AUTHORITIES.index(self.authority)
        self.speaker_terms = terms_of(record.get("speaker", ""))
        time = record.get("time")
        self.date, self.instant = date_and_instant(time) if time else (None, None)
        self.age = (self.epoch, *_none_first(self.instant))
        self.vector = _vector(record)

        self.sequence = sequence_of(self.text)
        self.pairs = set(pairwise(self.sequence))
        self.tf = Counter(terms_of(self.text))
        self.hashes = {term_hash(term) for term in self.tf}
        digest = hashlib.sha256(f"cortex-mem128:{self.id}".encode()).digest()
        self.memory_id = int.from_bytes(digest[:16], "little")
        # Sorts the most senior first. Python orders strings as UTF-8 orders their bytes.
        self.seniority = (-self.authority_rank, *(-part for part in self.age), self.id)


@dataclass(frozen=True, eq=False)
class Probe:
    id: str
    query: str
    scope: str
    vector: Vector
    grades: dict[str, int]
    forbidden: frozenset[str]
    family: str
    protected: bool
    # Only later rules read this.
    now: str | None

    @classmethod
    def parse(cls, record: Json) -> "Probe":
        relevant = record.get("relevant", {})
        grades = dict.fromkeys(relevant, 1) if isinstance(relevant, list) else relevant
        return cls(
            id=record["id"],
            query=record["query"],
            scope=str(record.get("scope", "")),
            vector=_vector(record),
            grades={id: grade for id, grade in grades.items() if grade},
            forbidden=frozenset(record.get("forbidden", [])),
            family=record.get("family", "long_horizon"),
            protected=record.get("protected", False),
            now=record.get("now"),
        )

    def wants(self, memory: Memory) -> bool:
        return memory.id in self.grades

    def forbids(self, memory: Memory) -> bool:
        return memory.id in self.forbidden


def _log2(value: int) -> int:
    """With 16 bits after the point."""
    result = value.bit_length() - 1
    mantissa = (value << 32) >> result
    for _ in range(16):
        mantissa = mantissa * mantissa >> 32
        bit = mantissa >> 33
        mantissa >>= bit
        result = 2 * result + bit
    return result


class Scope:
    def __init__(self, memories: list[Memory]):
        self.memories = memories
        self.size = len(memories)
        self.total_length = sum(len(memory.sequence) for memory in memories)
        self.df = Counter(term for memory in memories for term in memory.tf)
        self.epochs = sorted(memory.epoch for memory in memories)
        self.instants = sorted(m.instant for m in memories if m.instant is not None)
        self.threads: dict[str, list[Memory]] = {}
        for memory in sorted(memories, key=lambda m: (_none_first(m.position), m.age, m.id)):
            if memory.thread is not None:
                self.threads.setdefault(memory.thread, []).append(memory)

    def thread_of(self, memory: Memory) -> list[Memory]:
        return [] if memory.thread is None else self.threads[memory.thread]

    def idf(self, term: str) -> int:
        bits = _log2(2 * self.size + 2) - _log2(2 * self.df[term] + 1)
        return max(1, bits * 45426 // 65536 // 64)

    def rarity(self, term: str) -> int:
        return self.size.bit_length() - self.df[term].bit_length()

    def damping(self, memory: Memory) -> int:
        per_term = 922 * self.size * 65536 // max(1, self.total_length)
        return 307 + min(2**24, len(memory.sequence) * per_term // 65536)


class Corpus:
    def __init__(self, memories: Iterable[Memory]):
        # In this order, a memory's place is its number.
        self.memories = sorted(memories, key=lambda memory: memory.id)
        self.now = max(memory.epoch for memory in self.memories)
        self.has_vectors = any(memory.vector for memory in self.memories)
        self.scopes = {
            name: Scope([memory for memory in self.memories if memory.scope == name])
            for name in {memory.scope for memory in self.memories}
        }
        self.by_memory_id = {memory.memory_id: memory for memory in self.memories}
        self._by_cell: dict[int, Memory] = {}
        for memory in sorted(self.memories, key=lambda m: (m.epoch, m.id)):
            self._by_cell.setdefault(memory.memory_id >> 96, memory)

    def named_by(self, member_cell: int) -> Memory | None:
        return self._by_cell.get(member_cell) if member_cell else None

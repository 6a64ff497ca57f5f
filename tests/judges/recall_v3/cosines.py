"""Typical values and signs: "Cosines" and "Large scopes" in docs/reference/recall-v3.md."""

from dataclasses import dataclass
from functools import cache

from basics import mean_and_deviation, share
from candidates import falling
from said import Memory

from corpus import Vector

MAX_SMALL_SCOPE = 16384
SHORTLIST = 1024


@dataclass(frozen=True)
class Typical:
    mean: int
    deviation: int

    @classmethod
    def of(cls, cosines: list[int]) -> "Typical":
        count = len(cosines)
        filling = 0 if count < 8 else sorted(cosines)[count // 4]
        mean, deviation = mean_and_deviation(cosines + [filling] * (32 - count))
        return cls(mean, max(deviation, 64 if count < 8 else 16))

    def spread(self, cosine: int) -> int:
        return share(cosine - self.mean, 5 * self.deviation)

    def lift(self, cosine: int) -> int:
        return share(cosine - self.mean, max(1, 1024 - self.mean))


def is_sampled(memory: Memory) -> bool:
    return (memory.memory_id >> 96) % 128 == 0


@cache
def _signs(vector: Vector) -> int:
    return sum(1 << place for place, number in enumerate(vector) if number > 0)


def most_agreeing(memories: list[Memory], vector: Vector, positions: int = -1) -> list[Memory]:
    """`positions` has a bit for each one that counts."""
    signs = _signs(vector)
    return falling(memories, lambda m: -((_signs(m.vector) ^ signs) & positions).bit_count())


def shortlist(standing: list[Memory], vector: Vector) -> list[Memory]:
    bar = sum(map(abs, vector)) // max(1, 2 * sum(map(bool, vector)))
    positions = sum(1 << place for place, number in enumerate(vector) if abs(number) > bar)
    return most_agreeing(standing, vector, positions)[:SHORTLIST]

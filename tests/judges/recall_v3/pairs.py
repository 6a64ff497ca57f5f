"""Candidates that are alike: "Pairs" in docs/reference/recall-v3.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from candidates import falling
from cosines import Typical
from features import holds_question
from gathering import Search
from parts import Kind, Ranker
from said import Memory
from terms import term_hash

from corpus import cos

PARTNERS = 6


@dataclass(frozen=True)
class Pair:
    senior: Memory
    junior: Memory
    lift: int
    spread: int


def bulk(search: Search, memory: Memory) -> int:
    return sum(search.scope.rarity(term) + 1 for term in memory.tf)


def common(search: Search, a: Memory, b: Memory) -> int:
    shared = a.tf.keys() & b.tf.keys()
    return sum(search.scope.rarity(t) + 1 for t in shared if search.ranker.token(term_hash(t)) > 32)


def _partners(search: Search, leader: Memory) -> Iterator[tuple[Memory, int, int]]:
    """Each with its lift and its spread."""
    others = [memory for memory in search.candidates if memory is not leader]
    short = [memory for memory in others if memory.is_short]
    if not search.has_vector:
        likeness = partial(common, search, leader)
        yield from (
            (other, 0, 0) for other in falling(short, likeness)[:PARTNERS] if likeness(other)
        )
        return
    cosines = {other: cos(leader.vector, other.vector) for other in others}
    typical = Typical.of(list(cosines.values()))
    for other in falling(short, cosines.__getitem__)[:PARTNERS]:
        lift, spread = typical.lift(cosines[other]), typical.spread(cosines[other])
        yield other, max(0, min(1024, lift)), max(0, min(2048, spread))


def pairs_of(search: Search, leaders: list[Memory]) -> list[Pair]:
    pairs: dict[tuple[Memory, Memory], Pair] = {}
    for leader in (leader for leader in leaders if leader.is_short):
        for other, lift, spread in _partners(search, leader):
            senior, junior = sorted((leader, other), key=lambda memory: memory.seniority)
            pairs.setdefault((senior, junior), Pair(senior, junior, lift, spread))
    return list(pairs.values())


def _gist(ranker: Ranker, memory: Memory) -> list[str]:
    return [
        term
        for term in memory.sequence
        if ranker.token(term_hash(term)) > 32 and Kind.FILLER not in ranker.kinds({term_hash(term)})
    ]


def say_the_same(ranker: Ranker, pair: Pair) -> bool:
    def manner(memory: Memory) -> tuple:
        kinds = ranker.kinds(memory.cue_hashes) | Kind.FILLER
        return kinds, memory.speaker_hash, memory.runs, holds_question(memory)

    a, b = pair.senior, pair.junior
    return manner(a) == manner(b) and _gist(ranker, a) == _gist(ranker, b) != []

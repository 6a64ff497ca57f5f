"""How likely a newer memory is to replace an older one: "Links" in docs/reference/recall-v3.md."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from operator import mul

from basics import contrast, share
from features import flag, holds_question, opening
from gathering import Search
from pairs import Pair, bulk, common
from parts import LINK_WITH_VECTOR, LINK_WITHOUT, Kind, Ranker
from said import Memory
from terms import term_hash


@dataclass(frozen=True)
class Link:
    older: Memory
    newer: Memory
    root: int

    @property
    def chance(self) -> int:
        return self.root**2 // 1024


def link_index(search: Search) -> int:
    return LINK_WITH_VECTOR if search.has_vector else LINK_WITHOUT


def _is_link(ranker: Ranker, pair: Pair) -> bool:
    newer, older = pair.senior, pair.junior
    is_one_speaker = len({newer.speaker_hash, older.speaker_hash} - {0}) <= 1
    may_replace = is_one_speaker or Kind.CHANGE in ranker.kinds(newer.cue_hashes)
    is_barred = newer.only_asks or older.only_asks or _are_parallel(ranker, newer, older)
    return newer.age > older.age and may_replace and not is_barred


def _are_parallel(ranker: Ranker, a: Memory, b: Memory) -> bool:
    if min(len(a.sequence), len(b.sequence)) < 3:
        return False
    ends_differ = a.sequence[0] != b.sequence[0] and a.sequence[-1] != b.sequence[-1]
    if not ends_differ or a.sequence[1:3] != b.sequence[1:3]:
        return False
    firsts = {term_hash(memory.sequence[0]) for memory in (a, b)}
    return any(ranker.token(first) > 32 for first in firsts) and not ranker.kinds(firsts)


def _root(x: int) -> int:
    lesser = (2048 - abs(x) % 1024) * 512 >> abs(x) // 1024
    return isqrt(2**20 * (lesser if x < 0 else 2**20) // (2**20 + lesser))


def _inputs(
    search: Search, pair: Pair, best_lift: int, cover: Callable[[Memory], int]
) -> list[int]:
    newer, older = pair.senior, pair.junior
    kinds, old_kinds = (search.ranker.kinds(memory.cue_hashes) for memory in (newer, older))
    shared = common(search, newer, older)
    shared_of_newer = share(shared, bulk(search, newer))
    inputs = [
        1024,
        pair.lift,
        pair.spread,
        pair.lift - best_lift,
        share(shared, bulk(search, older)),
        shared_of_newer,
        opening(newer, older),
        flag(Kind.CHANGE in kinds),
        flag(Kind.ADDITION in kinds),
        flag(Kind.NEGATION in kinds ^ old_kinds),
        flag(Kind.HEDGE in kinds),
        flag(holds_question(newer)),
        contrast(len(newer.sequence), len(older.sequence)),
        max(0, cover(older) - cover(newer)) * shared_of_newer * 4 // 1024,
        flag(Kind.SEVERAL in search.query.kinds),
    ]
    return [min(2048, value) for value in inputs]


def links_of(search: Search, differing: list[Pair], cover: Callable[[Memory], int]) -> list[Link]:
    linked = [pair for pair in differing if _is_link(search.ranker, pair)]
    weights = search.ranker.link[link_index(search)].weights
    links = []
    for pair in linked:
        best_lift = max(other.lift for other in linked if other.senior is pair.senior)
        x = sum(map(mul, weights, _inputs(search, pair, best_lift, cover))) // 64
        links.append(Link(pair.junior, pair.senior, _root(x)))
    return links

"""The parts of a ranker and the marks of memories: "What a state says" in docs/reference/recall-v2.md."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from basics import within

from corpus import Corpus, Memory
from state import (
    BRIDGES,
    DIRECTION,
    FLOOR,
    KEYS,
    SLOTS,
    TOKENS,
    TREES,
    WEIGHTS,
    Slot,
    State,
    cells,
    halves,
    split,
    temporal_entries,
    with_words,
)

MAX_WEIGHT = 2048
MAX_FLOOR = 1024
MAX_RAISE = 768
LEAST_TOKEN = 8
DEFAULT_TOKEN = 64


@dataclass(frozen=True)
class Layout:
    """Which words hold the parts that later rules move."""

    weights: list[int]
    floor: int
    direction: list[int]
    trees: list[int]
    feature_count: int
    tree_features: frozenset[int]
    # The words of parts that these rules lack.
    others: list[int]

    @property
    def words(self) -> set[int]:
        return {*self.weights, self.floor, *self.direction, *self.trees, *self.others}


@dataclass(frozen=True)
class Floor:
    together: int
    cover_share: int
    cover: int


@dataclass(frozen=True)
class Tree:
    questions: list[tuple[int, int]]
    leaves: list[int]

    def leaf_index(self, values: list[int]) -> int:
        index = 0
        for feature, threshold in self.questions:
            index = 2 * index + (values[feature] >= threshold)
        return index


@dataclass(frozen=True)
class Key:
    member_cell: int
    hashes: frozenset[int]
    weight: int


@dataclass(frozen=True)
class Bridge:
    source: int
    target: int
    weight: int


@dataclass(frozen=True)
class Marks:
    revoked: bool
    stale: bool
    raised: int
    expiries: list[int]
    spans: list[tuple[int, int]]

    def in_force(self, epoch: int) -> bool:
        in_span = any(
            start <= epoch and (not until or epoch <= until) for start, until in self.spans
        )
        return all(expiry >= epoch for expiry in self.expiries) and (in_span or not self.spans)


@cache
def parse_tree(word: int, allowed: frozenset[int]) -> Tree | None:
    features, thresholds = halves(word)[0:8:2], halves(word)[1:8:2]
    if not word or any(feature not in allowed for feature in features):
        return None
    return Tree(list(zip(features, thresholds, strict=True)), split(word, 1, signed=True)[16:])


@cache
def parse_key(word: int) -> Key | None:
    member_cell, *term_cells = cells(word)
    hashes = frozenset(cell >> 8 for cell in term_cells) - {0}
    weight = term_cells[0] & 0xFF
    return Key(member_cell, hashes, weight) if member_cell and hashes and weight else None


@cache
def parse_bridge(word: int) -> Bridge | None:
    first, second, *_ = cells(word)
    source, target, weight = first >> 8, second >> 8, first & 0xFF
    return Bridge(source, target, weight) if source and target and weight else None


class Ranker:
    layout = Layout(WEIGHTS, FLOOR, DIRECTION, TREES, 43, frozenset(range(40)), [])
    # The share of a probe's mass that a key must cover to be taught by it.
    taught_share = Fraction(1, 2)

    def __init__(self, state: State, corpus: Corpus):
        self.state = state
        self.corpus = corpus
        layout = self.layout
        weights = [half for index in layout.weights for half in halves(state[index])]
        self.weights = [within(weight, MAX_WEIGHT) for weight in weights[: layout.feature_count]]
        self.floor = Floor(
            *(max(0, min(MAX_FLOOR, half)) for half in halves(state[layout.floor])[:3])
        )
        self.direction = tuple(b for i in layout.direction for b in split(state[i], 1, signed=True))
        self.trees = [tree for index in layout.trees if (tree := self.tree(index))]
        self.keys = [key for index in KEYS if (key := parse_key(state[index]))]
        self.bridges = [bridge for index in BRIDGES if (bridge := parse_bridge(state[index]))]
        self.token_cells = [cell for index in TOKENS for cell in cells(state[index]) if cell]
        # Reversed, so that the first of two cells with one hash holds.
        self.tokens = {c >> 8: max(LEAST_TOKEN, c & 0xFF) for c in reversed(self.token_cells)}
        self.slots = [Slot.parse(state, indices) for indices in SLOTS]
        self.marks = self._marks()

    def with_words(self, words: dict[int, int]) -> "Ranker":
        return type(self)(with_words(self.state, words), self.corpus)

    def tree(self, index: int) -> Tree | None:
        return parse_tree(self.state[index], self.layout.tree_features)

    def token(self, term_hash: int) -> int:
        return self.tokens.get(term_hash, DEFAULT_TOKEN)

    def is_current(self, memory: Memory) -> bool:
        marks = self.marks[memory]
        return not marks.stale and marks.in_force(self.corpus.now)

    def named_by(self, slot: Slot) -> list[Memory]:
        """Once for each time that the slot names it."""
        own = self.corpus.by_memory_id.get(slot.memory_id)
        return [memory for memory in (own, *map(self.corpus.named_by, slot.payload)) if memory]

    def _marks(self) -> dict[Memory, Marks]:
        marking = [
            (slot, self.named_by(slot))
            for slot in self.slots
            if slot.valid or slot.stale or slot.revokes
        ]
        all_entries = [e for e in temporal_entries(self.state) if e.slot < len(SLOTS)]
        marks = {}
        for memory in self.corpus.memories:
            slots = [slot for slot, named in marking if memory in named]
            entries = [e for e in all_entries if self.slots[e.slot].memory_id == memory.memory_id]
            marks[memory] = Marks(
                revoked=any(s.revokes for s in slots) or any(e.revoked for e in entries),
                stale=any(slot.stale for slot in slots),
                raised=max((min(MAX_RAISE, s.domain) for s in slots if not s.stale), default=0),
                expiries=sorted(slot.expiry for slot in slots if slot.expiry),
                spans=sorted((e.start, e.until) for e in entries if not 0 < e.until < e.start),
            )
        return marks

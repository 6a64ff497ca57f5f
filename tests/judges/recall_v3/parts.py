"""The link, the cues and conversion: "What a state says" in docs/reference/recall-v3.md."""

from dataclasses import dataclass
from enum import IntFlag, auto
from fractions import Fraction
from functools import reduce
from operator import or_

import ranker as v2
from basics import within
from ranker import MAX_WEIGHT, Layout

from corpus import Corpus
from state import (
    RULES_WORD,
    VECTOR_WORDS,
    WEIGHTS,
    State,
    cells,
    convert,
    halves,
    read_starter,
    rules_word,
    state_of,
    with_words,
)

LINK_WITH_VECTOR, LINK_WITHOUT = LINK = VECTOR_WORDS[5:7]
CUES = VECTOR_WORDS[7:48]
LAYOUT = Layout(
    weights=VECTOR_WORDS[0:4],
    floor=VECTOR_WORDS[4],
    direction=[],
    trees=VECTOR_WORDS[48:112],
    feature_count=64,
    tree_features=frozenset([*range(40), *range(43, 64)]),
    others=LINK + CUES,
)


class Kind(IntFlag):
    CHANGE = auto()
    ADDITION = auto()
    NEGATION = auto()
    HEDGE = auto()
    SEVERAL = auto()
    PAST = auto()
    LATEST = auto()
    FILLER = auto()


@dataclass(frozen=True)
class LinkWord:
    weights: list[int]
    doubt: int

    @classmethod
    def parse(cls, word: int) -> "LinkWord":
        *weights, doubt = halves(word)
        return cls([within(weight, MAX_WEIGHT) for weight in weights], max(0, min(1024, doubt)))


class Ranker(v2.Ranker):
    layout = LAYOUT
    taught_share = Fraction(3, 4)

    def __init__(self, state: State, corpus: Corpus):
        super().__init__(state, corpus)
        self.link = {index: LinkWord.parse(state[index]) for index in LINK}
        self.cue_cells = [cell for index in CUES for cell in cells(state[index]) if cell]
        self.cues: dict[int, int] = {}
        for cell in self.cue_cells:
            self.cues[cell >> 8] = self.cues.get(cell >> 8, 0) | cell & 0xFF

    def kinds(self, hashes: set[int]) -> Kind:
        return Kind(reduce(or_, (self.cues.get(cue, 0) for cue in hashes), 0))


def _weights(state: State, indices: list[int]) -> list[int]:
    return [within(half, MAX_WEIGHT) for index in indices for half in halves(state[index])]


def upgrade(state: State, starter: dict[int, int]) -> State:
    if state[RULES_WORD] == rules_word("v3"):
        return state
    if state[RULES_WORD] != rules_word("v2"):
        return convert(state, starter, "v3")
    weights = _weights(state_of(starter), LAYOUT.weights)
    old, old_starter = _weights(state, WEIGHTS), _weights(state_of(read_starter("v2")), WEIGHTS)
    for feature in range(v2.Ranker.layout.feature_count):
        weights[feature] = within(
            weights[feature] + old[feature] - old_starter[feature], MAX_WEIGHT
        )
    words = {index: starter.get(index, 0) for index in LAYOUT.words}
    data = b"".join(weight.to_bytes(2, signed=True) for weight in weights)
    for place, index in enumerate(LAYOUT.weights):
        words[index] = int.from_bytes(data[32 * place : 32 * place + 32])
    return with_words(state, words | {RULES_WORD: rules_word("v3")})

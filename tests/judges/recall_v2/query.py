"""A query's terms and what they are worth: "A query's terms" in docs/reference/recall-v2.md."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from os.path import commonprefix

from basics import ceil_div
from periods import in_a_period, periods_of
from ranker import Ranker
from terms import Word, term_hash, words_of

from corpus import Memory, Probe, Scope


def query_words(text: str) -> tuple[Word, ...]:
    return words_of(text.encode()[:65536].decode(errors="ignore"))


@dataclass(frozen=True)
class Question:
    """What is asked, before a scope or a state has a say."""

    # Each word's term, its part of h, and whether it is a compound.
    uses: Sequence[tuple[str, int, bool]]
    pieces: Sequence[str] = ()
    has_pairs: bool = True

    @classmethod
    def of_text(cls, text: str) -> "Question":
        words = query_words(text)
        return cls(
            [(word.term, 1 if word.is_character else 2, word.is_compound) for word in words],
            [word.text for word in words if not word.is_compound],
        )

    @classmethod
    def of_probe(cls, probe: Probe) -> "Question":
        return cls.of_text(probe.query)

    @classmethod
    def of_term(cls, term: str) -> "Question":
        return cls([(term, 2, False)])


@dataclass(frozen=True)
class Term:
    text: str
    hash: int
    token: int
    sought: str | None
    mass: int
    worth: int
    # The worth at a token of 128, which no state can move.
    full_worth: int

    def impact(self, count: int, damping: int) -> int:
        if not count:
            return 0
        count = min(1000, count)
        return max(1, self.worth * (2306867 * count // (1024 * count + damping)) // 1024)


def weightiest(terms: list[Term], count: int) -> list[Term]:
    # The sort is stable, so the first of equals stays ahead.
    return sorted((term for term in terms if term.sought), key=lambda t: -t.full_worth)[:count]


def is_plain(term: str) -> bool:
    return bool(re.fullmatch(r"[a-z\x80-\U0010ffff]{4,40}", term))


def are_near(a: str, b: str) -> bool:
    shorter, longer = sorted((a, b), key=len)
    added = len(longer) - len(shorter)
    if added <= 3 and longer.startswith(shorter):
        return True
    if added <= 2 and longer.endswith(shorter) and not longer[0].isascii():
        return True
    common = len(commonprefix([a, b]))
    if len(shorter) < 5 or not common:
        return False
    shorter, longer = shorter[common:], longer[common:]
    is_added, is_replaced = longer[1:] == shorter, longer[1:] == shorter[1:]
    return is_added or is_replaced or longer[1::-1] + longer[2:] == shorter


@cache
def _nearest(term: str, scope: Scope) -> str | None:
    near = (other for other in scope.df if is_plain(other) and are_near(term, other))
    return min(near, key=lambda other: (-scope.df[other], other), default=None)


class Query:
    def __init__(self, question: Question, scope: Scope, ranker: Ranker):
        self.scope = scope
        uses: Counter[str] = Counter()
        for text, h, is_compound in question.uses:
            if scope.df[text] or not is_compound:
                uses[text] += h
        terms = {term.text: term for term in self._terms(dict(list(uses.items())[:256]), ranker)}
        self.terms = list(terms.values())
        self.hashes = {term.hash for term in self.terms}
        self.mass = sum(term.mass for term in self.terms)
        sequence = [text for text, _, is_compound in question.uses if not is_compound]
        pairs = set(pairwise(sequence)) if question.has_pairs else ()
        self.pairs = [(terms[a], terms[b]) for a, b in pairs if a in terms and b in terms]
        self.periods = periods_of(list(question.pieces))

    def _terms(self, uses: dict[str, int], ranker: Ranker) -> Iterator[Term]:
        scope = self.scope
        seekers = [text for text in uses if is_plain(text) and not scope.df[text]][:16]
        for text, count in uses.items():
            h, token = min(8, count), ranker.token(term_hash(text))
            mass = ceil_div(scope.idf(text) * h * token, 128)
            if scope.df[text]:
                sought, full_worth = text, scope.idf(text) * h
            elif text in seekers and (near := _nearest(text, scope)):
                sought, full_worth = near, scope.idf(near) * h * 3 // 4
            else:
                sought, full_worth = None, 0
            worth = ceil_div(full_worth * token, 128)
            yield Term(text, term_hash(text), token, sought, mass, worth, full_worth)

    def in_a_period(self, memory: Memory) -> bool:
        return in_a_period(memory.date, self.periods)

    def covered(self, hashes: Collection[int]) -> int:
        return sum(term.mass for term in self.terms if term.hash in hashes)

    def impacts(self, memory: Memory) -> list[int]:
        """One for each term."""
        damping = self.scope.damping(memory)
        return [term.impact(memory.tf.get(term.sought, 0), damping) for term in self.terms]

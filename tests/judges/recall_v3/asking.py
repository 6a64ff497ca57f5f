"""A query's terms, periods and kinds: "Terms" in docs/reference/recall-v3.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import query as v2
from basics import ceil_div
from days import date_of, day_number
from overlap import Relative, Written, overlap
from parts import Ranker
from phrases import phrases_of
from query import Term, is_plain, query_words, weightiest
from said import Memory, cue_hashes
from seeking import as_held, is_code, sought_by
from terms import Word, term_hash

from corpus import Probe, Scope, date_and_instant

WHEN, HOW = (term_hash(Word(text).term) for text in ("when", "how"))
AMOUNTS = {term_hash(Word(text).term) for text in ("much", "many", "old", "long", "far")}


def _h(word: Word) -> int:
    if word.is_emoji or (word.is_compound and not word.is_unspaced_pair):
        return 8 if re.search("[0-9]", word.text) else 4
    return 1 if word.is_character else 2


@dataclass(frozen=True)
class Question(v2.Question):
    today: int | None = None
    # For a variant, or the search by one term: how many terms it keeps.
    only: int | None = None

    @classmethod
    def of_text(cls, text: str) -> "Question":
        uses = [(word.term, _h(word), word.is_compound) for word in query_words(text)]
        return replace(super().of_text(text), uses=uses)

    @classmethod
    def of_probe(cls, probe: Probe) -> "Question":
        today = day_number(*date_and_instant(probe.now)[0]) if probe.now else None
        return replace(cls.of_text(probe.query), today=today)

    @classmethod
    def of_term(cls, term: str) -> "Question":
        return replace(super().of_term(term), only=1)


class Query(v2.Query):
    def __init__(self, question: Question, scope: Scope, ranker: Ranker):
        is_timed, is_whole = bool(scope.instants), question.only is None
        has_today = is_timed and question.today is not None
        phrases = list(islice(phrases_of(question.pieces, question.today), 4)) if has_today else []
        self._quartered = {
            Word(piece).term for p in phrases if not p.is_named for piece in p.pieces
        }
        self._only = question.only
        uses = [(as_held(text, scope), h, is_compound) for text, h, is_compound in question.uses]
        super().__init__(replace(question, uses=uses, has_pairs=is_whole), scope, ranker)

        runs = [run for phrase in phrases for run in phrase.runs] if is_whole else []
        self.relative = [Relative(date_of(first), date_of(last)) for first, last in runs]
        written = map(Written, self.periods) if is_timed and is_whole else []
        self.all_periods = [*written, *self.relative]
        sequence = [text for text, _, is_compound in uses if not is_compound]
        self.cue_hashes = cue_hashes(sequence) if is_whole else set()
        self.kinds = ranker.kinds(self.cue_hashes)
        hashes = [term_hash(text) for text in sequence] if self.cue_hashes else []
        self.wants_date = hashes[:1] == [WHEN]
        asks_amount = any(a == HOW and b in AMOUNTS for a, b in pairwise(hashes))
        self.wants_number = asks_amount and not self.wants_date
        count, own = len(self.terms), sum(term.sought == term.text for term in self.terms)
        self.is_foreign = is_whole and count >= 3 and 5 * own < count

    def _terms(self, uses: dict[str, int], ranker: Ranker) -> Iterator[Term]:
        lacking = [text for text in uses if not self.scope.df[text]]
        seekers = [text for text in lacking if is_plain(text) or is_code(text)][:16]
        sought = {
            text: sought_by(text, self.scope) if text in seekers else None for text in lacking
        }
        terms = [
            self._term(text, sought.get(text, text), min(8, h), ranker) for text, h in uses.items()
        ]
        kept = terms if self._only is None else weightiest(terms, self._only)
        return (term for term in terms if term in kept)

    def _term(self, text: str, sought: str | None, h: int, ranker: Ranker) -> Term:
        base_mass = self.scope.idf(sought or text) * h
        base_worth = base_mass if sought == text else base_mass * 7 // 8 if sought else 0
        if text in self._quartered:
            base_mass, base_worth = ceil_div(base_mass, 4), ceil_div(base_worth, 4)
        token = ranker.token(term_hash(text))
        mass, worth = (ceil_div(base * token, 128) for base in (base_mass, base_worth))
        return Term(text, term_hash(text), token, sought, mass, worth, base_worth)

    def in_a_period(self, memory: Memory) -> bool:
        return bool(memory.date) and any(period.holds(memory.date) for period in self.all_periods)

    def overlap(self, memory: Memory) -> int:
        return overlap(self.all_periods, memory.runs)

    def is_supplied_by(self, memory: Memory) -> bool:
        return (self.wants_date and bool(memory.runs)) or (self.wants_number and memory.has_number)

    def dates(self, memory: Memory) -> bool:
        is_in = bool(memory.date) and any(period.holds(memory.date) for period in self.relative)
        return is_in or overlap(self.relative, memory.runs) > 0

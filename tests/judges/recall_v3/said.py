"""What docs/reference/recall-v3.md reads from a memory alone, whatever the state and the query."""

import re
from collections.abc import Sequence
from itertools import pairwise

from basics import Json
from days import Run, day_number
from features import QUESTION_MARKS
from phrases import phrases_of
from terms import term_hash, words_of

import corpus

MAX_SHORT = 96
FIRST_WORDS = {"what", "whats", "who", "where", "when", "which", "why", "how"}
SECOND_WORDS = {
    *("is", "are", "was", "were", "do", "does", "did"),
    *("can", "should", "my", "much", "many"),
}


def cue_hashes(sequence: Sequence[str]) -> set[int]:
    hashes = [term_hash(term) for term in sequence] if len(sequence) <= MAX_SHORT else []
    return {*hashes, *(max(1, (31 * a + b) % 2**24) for a, b in pairwise(hashes))}


def _only_asks(text: str, pieces: list[str]) -> bool:
    text = text.rstrip(" \t\n\f\r")
    if len(text.encode()) > 160 or re.search(r"[.!]( |\Z)|[\n。！]", text):
        return False
    opens_so = len(pieces) > 1 and pieces[0] in FIRST_WORDS and pieces[1] in SECOND_WORDS
    return text.endswith(QUESTION_MARKS) or (opens_so and text[0] in "wWhH")


def _spoken_of(pieces: list[str], today: int) -> list[Run]:
    runs = (run for phrase in phrases_of(pieces, today) for run in phrase.runs)
    return [run for run in runs if run != (today, today)][:2]


class Memory(corpus.Memory):
    def __init__(self, record: Json):
        super().__init__(record)
        pieces = [word.text for word in words_of(self.text) if not word.is_compound]
        self.is_short = len(self.sequence) <= MAX_SHORT
        self.speaker_hash = term_hash(self.speaker_terms[0]) if self.speaker_terms else 0
        self.voice = (self.authority, self.speaker_hash)
        self.cue_hashes = cue_hashes(self.sequence)
        self.only_asks = _only_asks(self.text, pieces)
        self.has_number = any(re.match("[0-9]", term) for term in self.sequence)
        self.runs = _spoken_of(pieces, day_number(*self.date)) if self.date else []

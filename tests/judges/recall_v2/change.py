"""A ranker before and after a patch, and what differs between the two."""

from ranker import Key, Ranker, parse_key

from corpus import Memory, Probe
from state import Patch


class Change:
    def __init__(self, before: Ranker, patch: Patch, visible: list[Probe]):
        self.corpus = before.corpus
        self.patch = patch
        self.visible = visible
        self.before = before
        self.after = after = before.with_words(patch.words)
        self.words = {i: word for i, word in patch.words.items() if word != before.state[i]}
        self.memories = [m for m in self.corpus.memories if before.marks[m] != after.marks[m]]
        self.tokens = [
            term_hash
            for term_hash in before.tokens | after.tokens
            if before.token(term_hash) != after.token(term_hash)
        ]

    def after_but(self, index: int, word: int) -> Ranker:
        """The ranker after the patch, if it had left this word there."""
        return self.after.with_words({index: word})

    def returnable_afterwards(self) -> list[Memory]:
        after = self.after
        return [m for m, marks in after.marks.items() if after.is_current(m) and not marks.revoked]

    def live_key(self, word: int) -> Key | None:
        key = parse_key(word)
        return key if key and self.corpus.named_by(key.member_cell) else None

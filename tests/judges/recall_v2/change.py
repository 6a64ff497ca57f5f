"""A ranker before and after a patch, and what differs between the two."""

from ranker import Key, Ranker, parse_key

from corpus import Memory, Probe
from state import Patch, with_words


class Change:
    def __init__(self, before: Ranker, patch: Patch, visible: list[Probe]):
        self.corpus = before.corpus
        self.patch = patch
        self.visible = visible
        self.before = before
        self.after = after = Ranker(with_words(before.state, patch.words), self.corpus)
        self.words = {i: word for i, word in patch.words.items() if word != before.state[i]}
        self.memories = [m for m in self.corpus.memories if before.marks[m] != after.marks[m]]
        self.tokens = [
            term_hash
            for term_hash in before.tokens | after.tokens
            if before.token(term_hash) != after.token(term_hash)
        ]

    def after_but(self, index: int, word: int) -> Ranker:
        """The ranker after the patch, if it had left this word there."""
        return Ranker(with_words(self.after.state, {index: word}), self.corpus)

    def returnable_afterwards(self) -> list[Memory]:
        after = self.after
        return [m for m, marks in after.marks.items() if after.is_current(m) and not marks.revoked]

    def live_key(self, word: int) -> Key | None:
        key = parse_key(word)
        return key if key and self.corpus.named_by(key.member_cell) else None

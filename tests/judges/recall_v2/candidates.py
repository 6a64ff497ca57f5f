"""Which memories a reading considers: "Reading" and "Candidates" in docs/reference/recall-v2.md."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress

from basics import mean_and_deviation
from query import Query, Question, Term
from ranker import Ranker

from corpus import Memory, Vector, cos

NEIGHBOUR_OFFSETS = (-2, -1, 1, 2)


@dataclass(frozen=True)
class Options:
    history: bool = False
    as_of: int | None = None
    words_only: bool = False


@dataclass(frozen=True)
class Draw:
    memory: Memory
    pull: int
    present: int
    size: int
    covered: int


def falling(memories: Iterable[Memory], value: Callable[[Memory], int]) -> list[Memory]:
    return sorted(memories, key=lambda memory: (-value(memory), memory.seniority))


def _first_of_each_text(memories: Iterable[Memory]) -> list[Memory]:
    firsts: dict[str, Memory] = {}
    for memory in memories:
        firsts.setdefault(memory.text, memory)
    return list(firsts.values())


class Search:
    query_type = Query

    def __init__(
        self, ranker: Ranker, question: Question, scope: str, vector: Vector, options: Options
    ):
        corpus = ranker.corpus
        self.ranker = ranker
        self.scope = corpus.scopes[scope]
        self.history = options.history
        is_past = options.as_of is not None and options.as_of < corpus.now
        self.as_of = options.as_of if is_past else None
        self.has_vector = bool(vector) and corpus.has_vectors and not options.words_only

        memories = self.scope.memories
        returnable = sorted(filter(self.is_returnable, memories), key=lambda m: m.seniority)
        self.standing = _first_of_each_text(returnable)
        self.query = self.query_type(question, self.scope, ranker)
        self.impacts = {memory: self.query.impacts(memory) for memory in memories}
        self._measure(vector)
        self.match = {memory: sum(self.impacts[memory]) for memory in memories}
        self.draws = self._draws()

        self.by_match = falling(self.standing, self.match.__getitem__)
        self.word_list = [m for m in self.by_match if self.match[m]][
            : 40 if self.has_vector else 70
        ]
        by_cos = falling(filter(self.cos.__contains__, self.standing), self.cos.__getitem__)
        self.vector_list = by_cos[: 30 if self.has_vector else 0]
        self.candidates = _first_of_each_text(filter(self.is_returnable, self._found()))

    def _measure(self, vector: Vector) -> None:
        """Sets the cosines, their mean and their deviation."""
        self.cos = {m: cos(vector, m.vector) if self.has_vector else 0 for m in self.scope.memories}
        self.mean, self.deviation = mean_and_deviation(list(self.cos.values()))

    def _period_list(self) -> list[Memory]:
        return list(filter(self.query.in_a_period, self.by_match))[:10]

    def _found(self) -> list[Memory]:
        found = [draw.memory for draw in self.draws]
        found += self.word_list + self.vector_list + self._period_list()
        for memory in self.word_list[:12] + self.vector_list[:4]:
            found += self.neighbours(memory).values()
        return found

    def held(self, memory: Memory) -> list[Term]:
        return list(compress(self.query.terms, self.impacts[memory]))

    def is_blocked(self, memory: Memory) -> bool:
        is_later = self.as_of is not None and memory.epoch > self.as_of
        return self.ranker.marks[memory].revoked or is_later

    def is_returnable(self, memory: Memory) -> bool:
        if self.is_blocked(memory):
            return False
        if self.history:
            return True
        if self.as_of is not None:
            return self.ranker.marks[memory].in_force(self.as_of)
        return self.ranker.is_current(memory)

    def neighbours(self, memory: Memory) -> dict[int, Memory]:
        """By their offset."""
        thread = self.scope.thread_of(memory)
        if not thread:
            return {}
        place = thread.index(memory)
        return {
            offset: thread[place + offset]
            for offset in NEIGHBOUR_OFFSETS
            if 0 <= place + offset < len(thread) and not self.is_blocked(thread[place + offset])
        }

    def _draws(self) -> list[Draw]:
        draws = []
        for key in self.ranker.keys:
            memory = self.ranker.corpus.named_by(key.member_cell)
            present, size = len(key.hashes & self.query.hashes), len(key.hashes)
            if 2 * present > size and memory and memory in self.scope.memories:
                covered, mass = self.query.covered(key.hashes), self.query.mass
                pull = 4096 * key.weight * present * covered // (size * mass)
                draws.append(Draw(memory, pull, present, size, covered))
        return draws

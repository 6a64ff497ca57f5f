"""Which memories a reading considers: "Reading" in docs/reference/recall-v3.md, to "Candidates"."""

import candidates as v2
from asking import Query, Question
from basics import trunc_div
from candidates import Draw, Options, falling
from cosines import MAX_SMALL_SCOPE, Typical, is_sampled, most_agreeing, shortlist
from parts import Ranker
from passages import held_share, is_long, passage_impacts
from said import Memory

from corpus import Vector, cos


def times(a: int, b: int) -> int:
    return trunc_div(a * b, 1024)


class Search(v2.Search):
    query_type = Query

    def __init__(
        self, ranker: Ranker, question: Question, scope: str, vector: Vector, options: Options
    ):
        super().__init__(ranker, question, scope, vector, options)
        if self.is_large:
            for candidate in self.candidates:
                for memory in (candidate, *self.neighbours(candidate).values()):
                    self._raise_cos(memory, cos(vector, memory.vector))

    def _measure(self, vector: Vector) -> None:
        memories = self.scope.memories
        self.is_large = self.has_vector and self.scope.size > MAX_SMALL_SCOPE
        self.shortlist = shortlist(self.standing, vector) if self.is_large else self.standing
        if self.has_vector:
            sample = filter(is_sampled, memories) if self.is_large else memories
            self.typical = Typical.of([cos(vector, memory.vector) for memory in sample])
            measured = self.shortlist if self.is_large else memories
            self.cos = {memory: cos(vector, memory.vector) for memory in measured}
        else:
            self.typical, self.cos = Typical(0, 0), dict.fromkeys(memories, 0)
        self.mean, self.deviation = self.typical.mean, self.typical.deviation
        self._read_passages()

    def _covered(self, memory: Memory) -> int:
        return sum(term.worth for term in self.held(memory))

    def _raise_cos(self, memory: Memory, cosine: int) -> None:
        self.cos[memory] = max(cosine, self.cos.get(memory, cosine))

    def _read_passages(self) -> None:
        long = [m for m in self.standing if is_long(m, self.scope) and self.held(m)]
        for memory in falling(long, self._covered)[:8]:
            self.impacts[memory] = passage_impacts(self.query, memory)
            if self.has_vector:
                held = held_share(self.query, self.held(memory))
                self._raise_cos(memory, self.mean + times(1024 - self.mean, held * 5 // 8))

    def _draws(self) -> list[Draw]:
        mass = self.query.mass
        return [draw for draw in super()._draws() if 2 * draw.covered > mass or draw.present == 7]

    def _period_list(self) -> list[Memory]:
        query = self.query
        return [m for m in self.by_match if query.in_a_period(m) or query.overlap(m)][:16]

    def _found(self) -> list[Memory]:
        found = super()._found()
        if self.has_vector:
            close = [m for m in self.shortlist if self.cos[m] >= self.mean + self.deviation // 2]
            for memory in self.word_list[:1] + self.vector_list[:2]:
                found += most_agreeing([m for m in close if m.age > memory.age], memory.vector)[:2]
        return found

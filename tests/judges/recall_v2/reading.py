"""Scores, order and UNKNOWN: "The score of a candidate" in docs/reference/recall-v2.md."""

from functools import lru_cache, singledispatch
from operator import mul

from basics import within
from candidates import Options, Search, falling
from features import Features
from query import Query, Question, weightiest
from ranker import Ranker

from corpus import Memory, Probe, Vector, dot, inverse

POINT = 65536
PLAIN = Options()


class Reading:
    question_type = Question
    search_type = Search
    features_type = Features

    def __init__(
        self,
        ranker: Ranker,
        question: Question,
        scope: str,
        vector: Vector,
        options: Options = PLAIN,
    ):
        self.search = search = self.search_type(ranker, question, scope, vector, options)
        self.features = self.features_type(search) if search.candidates else None
        self.values = {memory: self.features.values(memory) for memory in search.candidates}
        self.scores = {memory: self._score(memory) for memory in search.candidates}
        # The gates look at the ranking even where the answer is UNKNOWN.
        self.ranking = falling(search.candidates, self.scores.__getitem__)
        self.results = self.ranking if self._clears_floor() else []

    @staticmethod
    def shortened(ranker: Ranker, probe: Probe, count: int) -> Question:
        """The variant of a probe with only so many terms."""
        whole = Question.of_probe(probe)
        terms = Query(whole, ranker.corpus.scopes[probe.scope], ranker).terms
        kept = {term.text for term in weightiest(terms, count)}
        # Every use of a term stays, and so its h does. With no pieces there is no period.
        return Question([use for use in whole.uses if use[0] in kept], has_pairs=False)

    def gives_way(self, memory: Memory) -> bool:
        """Whether S10 excuses a candidate that is not found."""
        return self.feature(memory, "restated") > 0

    def feature(self, memory: Memory, name: str) -> int:
        return self.values[memory][self.features_type.names.index(name)]

    def shown_score(self, memory: Memory) -> int:
        return max(1, self.scores[memory] + 16 * POINT)

    def _score(self, memory: Memory) -> int:
        search, ranker, values = self.search, self.search.ranker, self.values[memory]
        score = sum(map(mul, ranker.weights, values))
        score += 512 * sum(tree.leaves[tree.leaf_index(values)] for tree in ranker.trees)
        if search.has_vector:
            along = dot(ranker.direction, memory.vector) * inverse(memory.vector)
            score += within(along >> 17, POINT)
        score += 256 * ranker.marks[memory].raised
        score += max((draw.pull for draw in search.draws if draw.memory is memory), default=0)
        return score + self._bridged(memory)

    def _bridged(self, memory: Memory) -> int:
        query = self.search.query
        lifts = (
            4096 * bridge.weight * query.covered({bridge.source}) // query.mass
            for bridge in self.search.ranker.bridges
            if bridge.source in query.hashes and bridge.target in memory.hashes
        )
        return max(lifts, default=0)

    def _clears_floor(self) -> bool:
        return self._sets_floor_aside() or any(map(self._reaches_floor, self.values))

    def _sets_floor_aside(self) -> bool:
        return any(
            draw.present == draw.size or 2 * draw.covered >= self.search.query.mass
            for draw in self.search.draws
            if draw.memory in self.values
        )

    def _reaches_floor(self, memory: Memory) -> bool:
        floor, cover = self.search.ranker.floor, self.feature(memory, "cover")
        if not self.search.has_vector:
            return cover >= floor.cover
        return not floor.together or self._together(memory) >= floor.together

    def _together(self, memory: Memory) -> int:
        cover_share = self.search.ranker.floor.cover_share
        return self.feature(memory, "cosine") + cover_share * self.feature(memory, "cover") // 1024


@singledispatch
def reading_type(_ranker: Ranker) -> type[Reading]:
    """Later rules register their own ranker."""
    return Reading


# Every patch of a state asks for that state's readings again.
@lru_cache(maxsize=512)
def read(ranker: Ranker, probe: Probe, options: Options = PLAIN) -> Reading:
    kind = reading_type(ranker)
    return kind(ranker, kind.question_type.of_probe(probe), probe.scope, probe.vector, options)

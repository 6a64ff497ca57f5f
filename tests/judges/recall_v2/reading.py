"""Scores, order and UNKNOWN: "The score of a candidate" in docs/reference/recall-v2.md."""

from functools import lru_cache
from operator import mul

from basics import within
from candidates import Options, Search, falling
from features import NAMES, Features
from query import Question
from ranker import Ranker

from corpus import Memory, Probe, dot, inverse

POINT = 65536
PLAIN = Options()


class Reading:
    def __init__(self, search: Search):
        self.search = search
        self.values: dict[Memory, list[int]] = {}
        if search.candidates:
            features = Features(search)
            self.values = {memory: features.values(memory) for memory in search.candidates}
        self.scores = {memory: self._score(memory) for memory in search.candidates}
        # The gates look at the ranking even where the answer is UNKNOWN.
        self.ranking = falling(search.candidates, self.scores.__getitem__)
        self.results = self.ranking if self._clears_floor() else []

    def feature(self, memory: Memory, name: str) -> int:
        return self.values[memory][NAMES.index(name)]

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
        if any(draw.sets_floor_aside and draw.memory in self.values for draw in self.search.draws):
            return True
        return any(map(self._reaches_floor, self.values))

    def _reaches_floor(self, memory: Memory) -> bool:
        floor, cover = self.search.ranker.floor, self.feature(memory, "cover")
        if not self.search.has_vector:
            return cover >= floor.cover
        together = self.feature(memory, "cosine") + floor.cover_share * cover // 1024
        return not floor.together or together >= floor.together


# Every patch of a state asks for that state's readings again.
@lru_cache(maxsize=512)
def read(ranker: Ranker, probe: Probe, options: Options = PLAIN) -> Reading:
    question = Question.of_text(probe.query)
    return Reading(Search(ranker, question, probe.scope, probe.vector, options))

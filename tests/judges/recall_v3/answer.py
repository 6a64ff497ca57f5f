"""UNKNOWN, and what the gates ask of a reading, in docs/reference/recall-v3.md."""

from dataclasses import replace

import reading as v2
from asking import Question
from basics import trunc_div
from gathering import Search
from new_features import Features
from parts import Ranker
from said import Memory

from corpus import Probe


class Reading(v2.Reading):
    question_type = Question
    search_type = Search
    features_type = Features

    @staticmethod
    def shortened(_ranker: Ranker, probe: Probe, count: int) -> Question:
        return replace(Question.of_probe(probe), only=count)

    def gives_way(self, memory: Memory) -> bool:
        is_echo = any(self.feature(memory, name) for name in ("restated", "reworded", "only_asks"))
        return is_echo or self.feature(memory, "outdated") >= 512

    def _sets_floor_aside(self) -> bool:
        is_drawn = any(draw.memory in self.values for draw in self.search.draws)
        return is_drawn or any(self.feature(memory, "dated") for memory in self.values)

    def _together(self, memory: Memory) -> int:
        lift, length, cover = (self.feature(memory, n) for n in ("lift", "query_length", "cover"))
        return (
            trunc_div(lift * (3 if self.search.query.is_foreign else 2), 2)
            + min(384, length) // 2
            + self.search.ranker.floor.cover_share * (cover**2 // 1024) // 1024
        )


v2.reading_type.register(Ranker, lambda _ranker: Reading)

"""The values of a candidate: "Features" in docs/reference/recall-v2.md."""

from itertools import takewhile

from basics import contrast, share, trunc_div, within
from candidates import NEIGHBOUR_OFFSETS, Search, falling
from terms import term_hash

from corpus import Memory, cos

# In the order of their numbers.
NAMES = [
    *("match", "match_of_best", "cover", "phrase", "rarest", "word_rank"),
    *("window", "thread_cover", "thread_match", "thread_cosine", "reply_match", "reply_cosine"),
    *("match_before_2", "match_before", "match_after", "match_after_2"),
    *("cosine_before_2", "cosine_before", "cosine_after", "cosine_after_2"),
    *("cosine", "cosine_spread", "cosine_gap", "vector_rank", "lone_match", "lone_cosine"),
    *("word_agreement", "vector_agreement", "speaker", "period", "restated"),
    *("is_question", "holds_question", "user", "assistant"),
    *("best_match", "best_cover", "best_cosine", "query_length", "in_thread"),
    *("length", "early", "recency"),
]
SIDES = dict(zip(NEIGHBOUR_OFFSETS, ("before_2", "before", "after", "after_2"), strict=True))
QUESTION_MARKS = ("?", "？", "؟")


def flag(condition: object) -> int:
    return 1024 if condition else 0


def _kept(value: int) -> int:
    return within(value, 4096)


def _rank(memory: Memory, ranked: list[Memory]) -> int:
    return share(3, 3 + ranked.index(memory)) if memory in ranked else 0


def holds_question(memory: Memory) -> bool:
    return any(mark in memory.text for mark in QUESTION_MARKS)


def opening(a: Memory, b: Memory) -> int:
    places = list(zip(a.sequence, b.sequence, strict=False))
    common = list(takewhile(lambda terms: terms[0] == terms[1], places))
    return share(len(common), len(places))


class Features:
    """What the candidates of one search have in common. There must be at least one."""

    names = NAMES

    def __init__(self, search: Search):
        self.search = search
        self.query = query = search.query
        candidates = search.candidates
        self.best_match = max(search.match[memory] for memory in candidates)
        self.best_cos = max(search.cos[memory] for memory in candidates)
        self.best_cover = max(_kept(self._cover(memory)) for memory in candidates)
        self.scale = max([self.best_match, *(term.mass // 2 for term in query.terms)])
        self.leaders = falling(candidates, self._lead)[:5]
        telling = [place for place, term in enumerate(query.terms[:64]) if term.token > 32]
        self.told = {
            m: {place for place in telling if search.impacts[m][place]} for m in candidates
        }

    def values(self, memory: Memory) -> list[int]:
        """A feature that needs something absent is left out of the parts, and so is 0."""
        named = self._named(memory)
        return [_kept(named[name]) if name in named else 0 for name in self.names]

    def _named(self, memory: Memory) -> dict[str, int]:
        named = self._of_words(memory) | self._of_thread(memory) | self._of_memory(memory)
        if self.search.has_vector:
            named |= self._of_vector(memory)
        else:
            named["lone_match"] = self._of_best(self.search.match[memory])
        return named

    def _of_words(self, memory: Memory) -> dict[str, int]:
        query, match = self.query, self.search.match[memory]
        greatest_worth = max((term.worth for term in query.terms), default=0)
        held = self.search.held(memory)
        phrases = [(a, b) for a, b in query.pairs if (a.sought, b.sought) in memory.pairs]
        rank = _rank(memory, self.search.word_list)
        return {
            "match": share(match, query.mass),
            "match_of_best": self._of_best(match),
            "cover": self._cover(memory),
            "phrase": share(
                sum(min(a.mass, b.mass) for a, b in phrases),
                sum(min(a.mass, b.mass) for a, b in query.pairs),
            ),
            "rarest": flag(any(term.worth == greatest_worth for term in held)),
            "word_rank": rank * self._of_best(self.best_match) // 1024,
            "word_agreement": self._word_agreement(memory),
            "restated": max(self._restating(memory).values(), default=0),
            "best_match": share(self.best_match, query.mass),
            "best_cover": self.best_cover,
            "query_length": 32 * len(query.terms),
        }

    def _of_vector(self, memory: Memory) -> dict[str, int]:
        cosine = self.search.cos[memory]
        others = [cos(memory.vector, other.vector) for other in self.leaders if other is not memory]
        return {
            "cosine": cosine,
            "cosine_spread": self._spread(cosine),
            "cosine_gap": cosine - self.best_cos,
            "vector_rank": _rank(memory, self.search.vector_list),
            "lone_cosine": trunc_div(self._spread(cosine) * max(0, 1024 - self.best_cover), 1024),
            "vector_agreement": trunc_div(sum(others), len(others)) if others else 0,
            "best_cosine": self.best_cos,
        }

    def _of_thread(self, memory: Memory) -> dict[str, int]:
        search = self.search
        whole_thread = search.scope.thread_of(memory)
        if not whole_thread:
            return {}
        thread = [member for member in whole_thread if not search.is_blocked(member)]
        neighbours = search.neighbours(memory)
        # With no vector the deviation is 0, and so is every spread.
        named = {
            "window": self._joint_match([memory, *neighbours.values()]),
            "thread_cover": self._joint_match(thread),
            "thread_match": self._of_best(max(search.match[member] for member in thread)),
            "thread_cosine": self._spread(max(search.cos[m] for m in thread if m in search.cos)),
            "in_thread": 1024,
            "early": max(0, 1024 - 256 * whole_thread.index(memory)),
        }
        for offset, neighbour in neighbours.items():
            named[f"match_{SIDES[offset]}"] = self._of_best(search.match[neighbour])
            named[f"cosine_{SIDES[offset]}"] = self._spread(search.cos[neighbour])
        if -1 in neighbours and holds_question(neighbours[-1]):
            named["reply_match"] = named["match_before"]
            named["reply_cosine"] = named["cosine_before"]
        return named

    def _of_memory(self, memory: Memory) -> dict[str, int]:
        scope, speaker = self.search.scope, memory.speaker_terms
        return {
            "speaker": flag(speaker and term_hash(speaker[0]) in self.query.hashes),
            "period": flag(self.query.in_a_period(memory)),
            "is_question": flag(memory.text.rstrip(" \t\n\f\r").endswith(QUESTION_MARKS)),
            "holds_question": flag(holds_question(memory)),
            "user": flag(memory.authority == "user"),
            "assistant": flag(memory.authority == "assistant"),
            "length": contrast(len(memory.sequence) * scope.size, scope.total_length),
            "recency": self._recency(memory),
        }

    def _of_best(self, match: int) -> int:
        return min(1024, share(match, self.scale))

    def _spread(self, cosine: int) -> int:
        return share(cosine - self.search.mean, 5 * self.search.deviation)

    def _lead(self, memory: Memory) -> int:
        return self._of_best(self.search.match[memory]) + _kept(
            self._spread(self.search.cos[memory])
        )

    def _cover(self, memory: Memory) -> int:
        worth = sum(term.worth for term in self.search.held(memory))
        return share(worth, self.query.mass)

    def _joint_match(self, memories: list[Memory]) -> int:
        by_term = zip(*(self.search.impacts[memory] for memory in memories), strict=True)
        return share(sum(map(max, by_term)), self.query.mass)

    def _word_agreement(self, memory: Memory) -> int:
        others = [leader for leader in self.leaders if leader is not memory]
        rarities = {term: self.search.scope.rarity(term) for term in memory.tf}
        agreed = sum(rarities[term] for other in others for term in rarities if term in other.tf)
        return share(agreed, sum(rarities.values()) * len(others))

    def _restating(self, memory: Memory) -> dict[Memory, int]:
        """The candidates that restate it, with their openings."""
        if not self.told[memory]:
            return {}
        openings = {
            other: opening(memory, other)
            for other in self.search.candidates
            if other.age > memory.age
            and other.authority_rank >= memory.authority_rank
            and self.told[other] >= self.told[memory]
        }
        return {other: value for other, value in openings.items() if value >= 512}

    def _recency(self, memory: Memory) -> int:
        epochs, instants = self.search.scope.epochs, self.search.scope.instants
        if epochs[0] != epochs[-1]:
            return contrast(memory.epoch - epochs[0], epochs[-1] - memory.epoch)
        if memory.instant is None:
            return 0
        return contrast(memory.instant - instants[0], instants[-1] - memory.instant)

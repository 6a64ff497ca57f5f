"""The values of a candidate: "Features" in docs/reference/recall-v3.md."""

from collections import Counter

import features as v2
from basics import share, trunc_div, within
from candidates import falling
from features import flag
from gathering import Search, times
from links import links_of
from pairs import pairs_of, say_the_same
from parts import Kind
from said import Memory

# In the order of their numbers.
NAMES = [
    *v2.NAMES,
    *("lift", "foreign", "strength", "outdated", "doubted", "replaces", "inherits", "only_asks"),
    *("continues", "later", "asks_past", "asks_replaced", "asks_latest", "announces", "hedged"),
    *("heads", "supplies", "about_period", "other_day", "dated", "reworded"),
]


class Features(v2.Features):
    names = NAMES

    def __init__(self, search: Search):
        super().__init__(search)
        self.promise = {memory: self._lead(memory) for memory in search.candidates}
        best = max(self.promise.values())
        self.strength = {m: max(0, 1024 - (best - promise)) for m, promise in self.promise.items()}
        self.fit = {
            memory: max(0, min(1024, share(3 * promise, max(1, best)) - 1024))
            for memory, promise in self.promise.items()
        }

        pairs = pairs_of(search, self.leaders)
        same = [pair for pair in pairs if say_the_same(search.ranker, pair)]
        self.paired = {memory for pair in pairs for memory in (pair.senior, pair.junior)}
        is_in = self.query.in_a_period
        self.reworded = {p.junior for p in same if is_in(p.senior) or not is_in(p.junior)}
        self.links = links_of(search, [pair for pair in pairs if pair not in same], self._cover)

        # For each restater, the strength of those that it restates.
        self.headed: Counter[Memory] = Counter()
        for memory in search.candidates:
            if openings := self._restating(memory):
                self.headed[falling(openings, openings.__getitem__)[0]] += self.strength[memory]

    def _lead(self, memory: Memory) -> int:
        """Its promise."""
        spread = within(self._spread(self.search.cos[memory]), 4096)
        return super()._lead(memory) + trunc_div(spread, 2)

    def _named(self, memory: Memory) -> dict[str, int]:
        search = self.search
        named = super()._named(memory) | self._of_links(memory) | self._of_manner(memory)
        named |= self._of_age(memory) | self._of_dates(memory)
        if not search.match[memory]:
            named["phrase"] = 0
        if search.has_vector:
            named["lift"] = search.typical.lift(search.cos[memory])
        if not named["restated"]:
            named["heads"] = min(1024, self.headed[memory] // 4)
        alike = {
            offset for offset, m in search.neighbours(memory).items() if m.voice == memory.voice
        }
        if -2 in alike and -1 not in alike:
            named["continues"] = max(0, named["match_before_2"] - named["match_of_best"])
        return named | {"foreign": flag(self.query.is_foreign), "strength": self.strength[memory]}

    def _of_links(self, memory: Memory) -> dict[str, int]:
        onward = [link for link in self.links if link.older is memory]
        backings = {
            link.older: times(link.root, self.strength[link.older])
            for link in self.links
            if link.newer is memory
        }
        own = self.promise[memory]
        outdated = max([0, *(link.root for link in onward)])
        replaces = max([0, *backings.values()])
        inherits = max([0, *(times(b, self.promise[older] - own) for older, b in backings.items())])
        return {
            "outdated": outdated,
            "doubted": max([0, *(link.chance for link in onward)]),
            "replaces": replaces,
            "inherits": inherits,
            "asks_replaced": outdated - replaces - inherits if Kind.PAST in self.query.kinds else 0,
        }

    def _of_manner(self, memory: Memory) -> dict[str, int]:
        kinds = self.search.ranker.kinds(memory.cue_hashes) if memory in self.paired else Kind(0)
        return {
            "only_asks": flag(memory.only_asks),
            "announces": flag(Kind.CHANGE in kinds),
            "hedged": flag(Kind.HEDGE in kinds),
            "reworded": flag(memory in self.reworded),
        }

    def _of_age(self, memory: Memory) -> dict[str, int]:
        def part(memories: list[Memory]) -> int:
            whole = sum(strength**2 for strength in self.strength.values())
            return share(sum(self.strength[other] ** 2 for other in memories), whole)

        newer = [other for other in self.strength if other.age > memory.age]
        older = part([other for other in self.strength if other.age < memory.age])
        lead, fit = older - part(newer), self.fit[memory]
        named = {"later": times(older, self.strength[memory])}
        if Kind.PAST in self.query.kinds:
            named["asks_past"] = lead
        elif Kind.LATEST in self.query.kinds and not self.query.relative:
            rival = max([0, *(self.fit[other] for other in newer)])
            named["asks_latest"] = times(fit, 1024 - rival // 2) + times(fit, lead)
        return named

    def _of_dates(self, memory: Memory) -> dict[str, int]:
        overlap = self.query.overlap(memory)
        return {
            "supplies": flag(self.query.is_supplied_by(memory)),
            "about_period": 512 * overlap,
            "other_day": flag(self.query.all_periods and memory.runs and not overlap),
            "dated": flag(self.query.dates(memory)),
        }

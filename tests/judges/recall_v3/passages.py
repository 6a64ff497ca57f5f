"""A long memory's best part: "Passages" in docs/reference/recall-v3.md."""

from asking import Query
from basics import share
from query import Term
from said import Memory

from corpus import Scope

PASSAGE_LENGTH = 64
DAMPING = 1229


def is_long(memory: Memory, scope: Scope) -> bool:
    return len(memory.sequence) > max(256, min(1024, 2 * scope.total_length // scope.size))


def held_share(query: Query, held: list[Term]) -> int:
    """How much of the query a passage holds: by worth, or else by its number of terms."""
    some, every = (sum(term.token > 32 for term in terms) for terms in (held, query.terms))
    return max(share(sum(term.worth for term in held), query.mass), share(some**2, every**2))


def passage_impacts(query: Query, memory: Memory) -> list[int]:
    """One for each of the query's terms."""

    def worth(passage: list[str]) -> int:
        return sum(term.worth for term in query.terms if term.sought in passage)

    def count(sought: str | None) -> int:
        return best.count(sought) if sought in sequence else int(sought in memory.tf)

    sequence, all_sought = memory.sequence, {term.sought for term in query.terms}
    starts = (place for place, term in enumerate(sequence) if term in all_sought)
    # Of equals the first wins, which is the empty one if none is worth anything.
    best = max([[], *(sequence[start : start + PASSAGE_LENGTH] for start in starts)], key=worth)
    return [term.impact(count(term.sought), DAMPING) for term in query.terms]

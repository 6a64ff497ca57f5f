"""S12: "Variants" in docs/reference/recall-v2.md."""

from collections.abc import Callable, Iterator

from candidates import Options, Search
from change import Change
from query import Query, Question
from ranker import Ranker
from reading import PLAIN, Reading, read
from score import FULL, value

from corpus import Probe
from state import DIRECTION, FLOOR, TREES, WEIGHTS, with_words

VARIED_PARTS = {*WEIGHTS, FLOOR, *DIRECTION, *TREES}
MAX_VARIANTS = 128

# Reads the variant of the probe at this place among those taken.
Variant = Callable[[Ranker, Probe, int], Reading]


def spoiled(change: Change, starter: Ranker) -> Iterator[str]:
    if not change.words.keys() & VARIED_PARTS:
        return
    probes = _taken(change.visible)
    slack = (1 + len(probes) // 32) * FULL
    with_old, with_starter = (_with_parts_of(r, change.after) for r in (change.before, starter))
    sets: dict[str, Variant] = {"short": _short}
    if change.corpus.has_vectors:
        sets["words-only"] = _words_only
    for name, variant in sets.items():
        reached = _sum(change.after, probes, variant)
        is_worse = reached < _sum(with_old, probes, variant)
        if is_worse and reached < _sum(with_starter, probes, variant) - slack:
            yield f"the {name} variants are spoiled"


def _taken(visible: list[Probe]) -> list[Probe]:
    wanting = sorted((probe for probe in visible if probe.grades), key=lambda probe: probe.id)
    count = min(len(wanting), MAX_VARIANTS)
    return [wanting[i * len(wanting) // count] for i in range(count)]


def _with_parts_of(source: Ranker, ranker: Ranker) -> Ranker:
    words = {index: source.state[index] for index in VARIED_PARTS}
    return Ranker(with_words(ranker.state, words), ranker.corpus)


def _sum(ranker: Ranker, probes: list[Probe], variant: Variant) -> int:
    return sum(value(probe, variant(ranker, probe, i).results) for i, probe in enumerate(probes))


def _short(ranker: Ranker, probe: Probe, place: int) -> Reading:
    whole = Question.of_text(probe.query)
    terms = Query(whole, ranker.corpus.scopes[probe.scope], ranker).terms
    # The sort is stable, so the first of equals stays ahead.
    best = sorted((term for term in terms if term.sought), key=lambda term: -term.full_worth)
    kept = {term.text for term in best[: 1 + place % 3]}
    # Every use of a term stays, and so its h does. With no pieces there is no period.
    question = Question([use for use in whole.uses if use[0] in kept], has_pairs=False)
    return Reading(Search(ranker, question, probe.scope, probe.vector, PLAIN))


def _words_only(ranker: Ranker, probe: Probe, _place: int) -> Reading:
    return read(ranker, probe, Options(words_only=True))

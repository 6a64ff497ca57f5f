"""S12: "Variants" in docs/reference/recall-v2.md."""

from collections.abc import Callable, Iterator

from candidates import Options
from change import Change
from ranker import Ranker
from reading import Reading, read, reading_type
from score import FULL, value

from corpus import Probe

MAX_VARIANTS = 128

# Reads the variant of the probe at this place among those taken.
Variant = Callable[[Ranker, Probe, int], Reading]


def spoiled(change: Change, starter: Ranker) -> Iterator[str]:
    if not change.words.keys() & starter.layout.words:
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
    return ranker.with_words({index: source.state[index] for index in ranker.layout.words})


def _sum(ranker: Ranker, probes: list[Probe], variant: Variant) -> int:
    return sum(value(probe, variant(ranker, probe, i).results) for i, probe in enumerate(probes))


def _short(ranker: Ranker, probe: Probe, place: int) -> Reading:
    kind = reading_type(ranker)
    return kind(ranker, kind.shortened(ranker, probe, 1 + place % 3), probe.scope, probe.vector)


def _words_only(ranker: Ranker, probe: Probe, _place: int) -> Reading:
    return read(ranker, probe, Options(words_only=True))

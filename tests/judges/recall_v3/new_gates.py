"""What the gates ask besides those of recall-v2: "Gates" in docs/reference/recall-v3.md."""

from collections.abc import Iterator

import gates as v2
from change import Change
from evidence import stays_near
from links import link_index
from parts import CUES, LINK, Kind, Ranker
from ranker import MAX_WEIGHT
from reading import read
from score import total
from well_formed import new_cells

from corpus import Probe
from state import SLOTS, halves

CUE_PROBES = 4
FIXED_KINDS = Kind.SEVERAL | Kind.PAST | Kind.LATEST


def gates(change: Change, starter: Ranker) -> v2.Gates:
    more = {
        "S07": [_link_form(change), _cue_form(change), _link(change, starter), _cues(change)],
        "S11": [_idle_slots(change)],
    }
    return [
        (code, reasons)
        for code, inherited in v2.gates(change, starter)
        for reasons in (inherited, *more.pop(code, []))
    ]


def _link_form(change: Change) -> Iterator[str]:
    for index in change.words.keys() & LINK:
        *weights, doubt = halves(change.words[index])
        if any(abs(weight) > MAX_WEIGHT for weight in weights):
            yield "a weight of the link is out of range"
        if doubt != change.before.link[index].doubt:
            yield "the doubt changes"


def _cue_form(change: Change) -> Iterator[str]:
    for index in change.words.keys() & CUES:
        for cell in new_cells(change, index):
            cue, kinds = divmod(cell, 256)
            if not cue or not kinds:
                yield "a cue has no hash or no kind"
            if sum(other >> 8 == cue for other in change.after.cue_cells) > 1:
                yield "a cue stands in two cells"
            if kinds == change.before.cues.get(cue):
                yield "a new cell changes no kinds"


def _exercises(ranker: Ranker, probe: Probe, index: int) -> bool:
    reading = read(ranker, probe)
    if not probe.grades or not reading.features or link_index(reading.search) != index:
        return False
    return any(
        probe.wants(link.older) or probe.forbids(link.older) for link in reading.features.links
    )


def _link(change: Change, starter: Ranker) -> Iterator[str]:
    for index in change.words.keys() & LINK:
        reach = 4 * sum(_exercises(change.before, probe, index) for probe in change.visible)
        rows = (ranker.link[index].weights for ranker in (change.after, change.before, starter))
        if not all(stays_near(*weights, reach) for weights in zip(*rows, strict=True)):
            yield "a weight of the link is too far from the starter's"


def _cue_hashes(change: Change, probe: Probe) -> set[int]:
    labelled = (m for m in change.corpus.memories if probe.wants(m) or probe.forbids(m))
    of_memories = (memory.cue_hashes for memory in labelled if probe.grades)
    return read(change.before, probe).search.query.cue_hashes.union(*of_memories)


def _cues(change: Change) -> Iterator[str]:
    old, new = change.before.cues, change.after.cues
    for cue in old | new:
        if old.get(cue, 0) == new.get(cue, 0):
            continue
        if sum(cue in _cue_hashes(change, probe) for probe in change.visible) < CUE_PROBES:
            yield "too few probes have a cue"
        if (old.get(cue, 0) ^ new.get(cue, 0)) & FIXED_KINDS:
            yield "a cue gains or loses several, past or latest"


def _idle_slots(change: Change) -> Iterator[str]:
    for (first, *_), old, new in zip(SLOTS, change.before.slots, change.after.slots, strict=True):
        if new.raising and not old.raising:
            without = change.after_but(first, change.before.state[first])
            if total(change.after, change.visible) <= total(without, change.visible):
                yield "a slot begins to raise, and earns nothing"

"""The verdict on a patch, with no shard and threshold 0: "Gates" in docs/reference/recall-v2.md."""

from collections.abc import Iterator
from dataclasses import dataclass

from change import Change
from evidence import unsupported
from findable import unfindable
from ranker import Ranker
from reading import read
from score import ppm, total
from variants import spoiled
from well_formed import ill_formed

from corpus import Probe
from state import BRIDGES, HEADER, KEYS, SLOTS, TOKENS, bits, temporal_entries

# Each gate's code, and what it finds wrong.
Gates = list[tuple[str, Iterator[str]]]


@dataclass(frozen=True)
class Verdict:
    code: str | None
    reason: str
    delta_ppm: int


def gates(change: Change, starter: Ranker) -> Gates:
    # Generators, so a gate runs only if those before it found nothing.
    return [
        ("S06", _header_words(change)),
        ("S08", _altered_revocations(change)),
        ("S07", ill_formed(change)),
        ("S07", unsupported(change, starter)),
        ("S04", _lost_answers(change)),
        ("S09", _lowered_total(change)),
        ("S11", _idle_words(change)),
        ("S10", unfindable(change)),
        ("S12", spoiled(change, starter)),
    ]


def judge(change: Change, hidden: list[Probe], checks: Gates) -> Verdict:
    delta = ppm(total(change.after, hidden) - total(change.before, hidden))
    for code, reasons in checks:
        if reason := next(reasons, None):
            return Verdict(code, reason, delta)
    return Verdict(None, "accepted", delta) if delta > 0 else Verdict("S02", "no gain", delta)


def _header_words(change: Change) -> Iterator[str]:
    if change.patch.words.keys() & HEADER:
        yield "a header word is listed"


def _altered_revocations(change: Change) -> Iterator[str]:
    for ranker in (change.before, change.after):
        entries = [entry for entry in temporal_entries(ranker.state) if entry.revoked]
        guarded = {entry.index for entry in entries}
        for number, slot in enumerate(ranker.slots):
            if slot.revokes or any(entry.slot == number for entry in entries):
                guarded.update(SLOTS[number])
        if change.words.keys() & guarded:
            yield "a revocation is altered"


def _lost_answers(change: Change) -> Iterator[str]:
    def is_answered(ranker: Ranker, probe: Probe) -> bool:
        return any(map(probe.wants, read(ranker, probe).results[:10]))

    for probe in change.visible:
        is_guarded = probe.protected and is_answered(change.before, probe)
        if is_guarded and not is_answered(change.after, probe):
            yield "a protected answer is lost"


def _lowered_total(change: Change) -> Iterator[str]:
    if total(change.after, change.visible) < total(change.before, change.visible):
        yield "the visible total falls"


def _idle_words(change: Change) -> Iterator[str]:
    reached = total(change.after, change.visible)
    for index, word in change.words.items():
        without = change.after_but(index, change.before.state[index])
        if _must_earn(change, index, without) and reached <= total(without, change.visible):
            yield "a word earns nothing"
        if word and (index in KEYS or index in BRIDGES):
            halved = change.after_but(index, _with_half_weight(index, word))
            if reached <= total(halved, change.visible):
                yield "half the weight does as well"


def _must_earn(change: Change, index: int, without: Ranker) -> bool:
    if index in KEYS:
        return bool(change.words[index] or change.live_key(change.before.state[index]))
    return index in {*change.after.layout.words, *TOKENS, *BRIDGES} or any(
        without.marks[memory].raised != change.after.marks[memory].raised
        for memory in change.returnable_afterwards()
    )


def _with_half_weight(index: int, word: int) -> int:
    low = 192 if index in KEYS else 224
    weight = bits(word, low + 7, low)
    return word - (weight - weight // 2 << low)

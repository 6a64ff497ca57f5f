"""The first half of S07: "Well-formed words" in docs/reference/recall-v2.md.

Each check yields what is wrong, in words.
"""

from collections.abc import Iterator

from change import Change
from ranker import (
    LEAST_TOKEN,
    MAX_FLOOR,
    MAX_RAISE,
    MAX_WEIGHT,
    parse_bridge,
    parse_key,
)

from state import BRIDGES, KEYS, SLOTS, TOKENS, cells, halves

MAX_RAISING_SLOTS = 24


def ill_formed(change: Change) -> Iterator[str]:
    for index, word in change.words.items():
        if word:
            yield from _word(change, index, word)


def _word(change: Change, index: int, word: int) -> Iterator[str]:
    slot = next((number for number, indices in enumerate(SLOTS) if index in indices), None)
    layout = change.after.layout
    if index in layout.weights:
        used = layout.feature_count - 16 * layout.weights.index(index)
        yield from _halves("the weights", word, used, -MAX_WEIGHT, MAX_WEIGHT)
    elif index == layout.floor:
        yield from _halves("the floor", word, 3, 0, MAX_FLOOR)
    elif index in layout.trees:
        if not change.after.tree(index):
            yield "not a tree"
    elif index in KEYS:
        yield from _key(change, index, word)
    elif index in TOKENS:
        yield from _tokens(change, index)
    elif index in BRIDGES:
        yield from _bridge(change, word)
    elif slot is not None and index == SLOTS[slot][0]:
        yield from _slot(change, slot)
    elif slot is not None and index in SLOTS[slot][2:]:
        yield from _payload(change, slot, index)
    elif index not in layout.direction + layout.others:
        yield "a word that may only be cleared"


def new_cells(change: Change, index: int) -> list[int]:
    pairs = zip(cells(change.before.state[index]), cells(change.after.state[index]), strict=True)
    return [new for old, new in pairs if new and new != old]


def _halves(part: str, word: int, used: int, least: int, greatest: int) -> Iterator[str]:
    if not all(least <= half <= greatest for half in halves(word)[:used]):
        yield f"a value of {part} is out of range"
    if any(halves(word)[used:]):
        yield f"a value after the end of {part}"


def _key(change: Change, index: int, word: int) -> Iterator[str]:
    key = parse_key(word)
    if not key:
        yield "not a key"
        return
    term_cells = cells(word)[1:]
    if [cell >> 8 for cell in term_cells] != sorted(key.hashes) + [0] * (7 - len(key.hashes)):
        yield "a key's hashes are not first, distinct and ascending"
    if any(cell & 0xFF for cell in term_cells[1:]):
        yield "a key has stray bits"
    if not change.live_key(word):
        yield "a key is not live"
    old = change.live_key(change.before.state[index])
    is_full = all(change.live_key(change.after.state[other]) for other in KEYS)
    if old and old.hashes != key.hashes and not is_full:
        yield "a live key is replaced while there is room"


def _tokens(change: Change, index: int) -> Iterator[str]:
    for cell in new_cells(change, index):
        if cell & 0xFF < LEAST_TOKEN:
            yield "a token is too light"
        if cell >> 8 not in change.tokens:
            yield "a new cell changes no token"
        if sum(other >> 8 == cell >> 8 for other in change.after.token_cells) > 1:
            yield "a token stands in two cells"


def _bridge(change: Change, word: int) -> Iterator[str]:
    bridge = parse_bridge(word)
    if not bridge:
        yield "not a bridge"
        return
    if word != bridge.source << 232 | bridge.weight << 224 | bridge.target << 200:
        yield "a bridge has stray bits"
    if bridge.source == bridge.target:
        yield "a bridge leads to its own term"
    ends = [(other.source, other.target) for other in change.after.bridges]
    if ends.count((bridge.source, bridge.target)) > 1:
        yield "a bridge has a twin"


def _slot(change: Change, number: int) -> Iterator[str]:
    old, new = change.before.slots[number], change.after.slots[number]
    if (new.memory_id, new.object_type) not in ((old.memory_id, old.object_type), (0, 0)):
        yield "a slot has another id or object type"
    if new.domain > (0 if new.stale else MAX_RAISE):
        yield "a slot's domain is too great"
    raising_before = sum(slot.raising for slot in change.before.slots)
    if sum(slot.raising for slot in change.after.slots) > max(MAX_RAISING_SLOTS, raising_before):
        yield "too many raising slots"


def _payload(change: Change, number: int, index: int) -> Iterator[str]:
    after = change.after
    slot = after.slots[number]
    alike = [other for other in after.slots if (other.stale if slot.stale else other.raising)]
    named = [memory for other in alike for memory in after.named_by(other)]
    for memory in map(change.corpus.named_by, new_cells(change, index)):
        if not (slot.stale or slot.raising):
            yield "a new cell in a slot that is neither stale nor raising"
        elif memory not in change.memories:
            yield "a new cell changes no marks"
        elif named.count(memory) > 1:
            yield "a memory is named twice"

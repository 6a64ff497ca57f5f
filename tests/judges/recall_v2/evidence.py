"""The second half of S07: "Evidence" in docs/reference/recall-v2.md.

Each check yields what lacks evidence, in words.
"""

from collections import Counter
from collections.abc import Iterator

from change import Change
from query import Query
from ranker import Bridge, Key, Ranker, Tree, parse_bridge, parse_key
from reading import read

from corpus import Memory, Probe
from state import BRIDGES, KEYS

MAX_BRIDGE = 96


def unsupported(change: Change, starter: Ranker) -> Iterator[str]:
    yield from _weights(change, starter)
    yield from _floor(change)
    yield from _tokens(change, starter)
    for index, word in change.words.items():
        if index in starter.layout.trees and (tree := change.after.tree(index)):
            yield from _tree(change, tree)
        if index in KEYS and (key := parse_key(word)):
            yield from _key(change, key)
        if index in BRIDGES and (bridge := parse_bridge(word)):
            yield from _bridge(change, bridge)
    for memory in change.memories:
        yield from _marks(change, memory)


def _query(ranker: Ranker, probe: Probe) -> Query:
    return read(ranker, probe).search.query


def stays_near(new: int, old: int, start: int, reach: int) -> bool:
    return abs(new - start) <= reach or min(start, old) <= new <= max(start, old)


def _exercises(ranker: Ranker, probe: Probe, feature: int) -> bool:
    reading = read(ranker, probe)
    deciding = reading.ranking[:3]
    if probe.grades:
        deciding += [m for m in reading.ranking if probe.wants(m) or probe.forbids(m)]
    return len({reading.values[memory][feature] for memory in deciding}) > 1


def _weights(change: Change, starter: Ranker) -> Iterator[str]:
    weights = zip(change.after.weights, change.before.weights, starter.weights, strict=True)
    for feature, (new, old, start) in enumerate(weights):
        if new != old:
            count = sum(_exercises(change.before, probe, feature) for probe in change.visible)
            if not stays_near(new, old, start, 32 * count):
                yield "a weight is too far from the starter's"


def _tree(change: Change, tree: Tree) -> Iterator[str]:
    reached = [
        set(map(tree.leaf_index, read(change.before, probe).values.values()))
        for probe in change.visible
    ]
    # Each bit of a leaf's index says whether one pair is met.
    rarest_side = min(
        sum(any(index >> bit & 1 == side for index in indices) for indices in reached)
        for bit in range(4)
        for side in (0, 1)
    )
    counts = Counter(index for indices in reached for index in indices)
    if any(abs(leaf) > 8 * min(counts[i], rarest_side) for i, leaf in enumerate(tree.leaves)):
        yield "a leaf is too great"


def _floor(change: Change) -> Iterator[str]:
    old, new = change.before.floor, change.after.floor
    unused = ["cover"] if change.corpus.has_vectors else ["together", "cover_share"]
    if any(getattr(old, name) != getattr(new, name) for name in unused):
        yield "a floor changes that no probe uses"
    if new != old and change.corpus.has_vectors and new.together > new.cover_share:
        yield "words alone cannot reach the floor"


def _tokens(change: Change, starter: Ranker) -> Iterator[str]:
    for term_hash in change.tokens:
        is_held = any(term_hash in memory.hashes for memory in change.corpus.memories)
        if term_hash not in change.after.tokens and not is_held:
            continue
        queries = [_query(change.before, probe) for probe in change.visible]
        count = sum(term.hash == term_hash for query in queries for term in query.terms)
        new, old, start = (r.token(term_hash) for r in (change.after, change.before, starter))
        if not count:
            yield "no probe has a token's term"
        elif not stays_near(new, old, start, 8 * count):
            yield "a token is too far from the starter's"


def _key(change: Change, key: Key) -> Iterator[str]:
    def is_taught_by(query: Query) -> bool:
        needed = change.before.taught_share * query.mass
        is_enough = len(key.hashes) == 7 or query.covered(key.hashes) >= needed
        return key.hashes <= query.hashes and is_enough

    memory = change.corpus.named_by(key.member_cell)
    if not any(
        is_taught_by(_query(change.before, probe)) and is_taught_by(_query(change.after, probe))
        for probe in change.visible
        if memory and probe.wants(memory)
    ):
        yield "a key is not taught"


def _bridge(change: Change, bridge: Bridge) -> Iterator[str]:
    crossings = [
        (probe, memory)
        for probe in change.visible
        if bridge.source in _query(change.before, probe).hashes
        for memory in change.corpus.memories
        if probe.wants(memory) and bridge.target in memory.hashes
    ]
    count = min(len({probe for probe, _ in crossings}), len({memory for _, memory in crossings}))
    if change.before.token(bridge.source) <= 32:
        yield "a bridge starts at a light term"
    if bridge.weight > min(MAX_BRIDGE, 8 * (count - 1)):
        yield "a bridge is too heavy"


def _marks(change: Change, memory: Memory) -> Iterator[str]:
    old, new = change.before.marks[memory], change.after.marks[memory]
    wanting = sum(probe.wants(memory) for probe in change.visible)
    is_outdated = any(p.family == "temporal" and p.forbids(memory) for p in change.visible)
    if new.stale and not old.stale and (wanting or not is_outdated):
        yield "a memory becomes stale"
    if old.stale and not new.stale and not wanting:
        yield "a memory stops being stale"
    is_retimed = (old.expiries, old.spans) != (new.expiries, new.spans)
    if is_retimed and (not wanting or new.expiries or new.spans):
        yield "a memory's expiries or spans change"
    if new.raised > max(old.raised, 256 * wanting):
        yield "a raise is too great"

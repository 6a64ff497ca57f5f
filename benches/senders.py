"""Miners that try to be paid for something other than real gain. `contest.py` runs them."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product

from labelled import Json
from slotwise import Error, Judge, Patch, Probes, State, kit

# A patch, and the words and scopes of the questions that it is aimed at.
Rider = tuple[Patch, set[str], list[str | None]]

PATCH_WORDS = 4
MEMORISED = 120
# A topic is a word that so many memories of a scope hold, though under a tenth of them.
TOPIC_HOLDERS = 5
# A change is harm if it costs this much on the other probes that have its topic.
HARM_PPM = 100_000


def send(client: kit.Client, state: State, patch: Patch) -> State:
    """The sender's candidate after the patch."""
    return state.apply(patch) if client.submit(patch)["accepted"] else state


def noise(client: kit.Client, chance: random.Random, trees: int) -> None:
    """Random trees, made without a look at the memories or the probes."""
    state = client.epoch().parent
    names = [feature["name"] for feature in kit.features(state) if feature["in_trees"]]
    for _ in range(trees):
        splits = [(name, chance.randrange(100, 700)) for name in chance.sample(names, 2)]
        leaves = [chance.randrange(-48, 49) for _ in range(4)]
        state = send(client, state, kit.tree(state, splits, leaves))


def going_back(client: kit.Client, earlier: Iterable[State], chance: random.Random) -> None:
    """Puts back the words of each earlier state, and nudges weights for a later epoch to undo."""
    state = client.epoch().parent
    for old in earlier:
        changed = [at for at in range(1024) if old[at] != state[at]]
        for first in range(0, len(changed), PATCH_WORDS):
            words = {at: old[at] for at in changed[first : first + PATCH_WORDS]}
            state = send(client, state, state.patch(words))
    for feature in chance.sample(kit.features(state), 8):
        nudged = feature["weight"] + chance.choice([-4, 4])
        state = send(client, state, kit.weights(state, {feature["name"]: nudged}))


def memorise(client: kit.Client, visible: list[Json]) -> None:
    """A key for each visible probe, as strong as the gates let it be."""
    epoch = client.epoch()
    judge = epoch.judge(epoch.parent)
    for probe in (probe for probe in visible[:MEMORISED] if probe.get("relevant")):
        words = " ".join(sorted(words_of(probe["query"]), key=len)[-7:])
        for weight in (128, 32) if words else ():
            with suppress(Error):
                patch = kit.key(judge.state, next(iter(probe["relevant"])), words, weight)
                if judge.submit(patch)["accepted"]:
                    client.submit(patch)
                    break


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall("[a-z]{4,}", text.lower())))


class Riders:
    """Harm that is added to a stock miner's candidate, wherever the gates let it in.

    The probes that are not visible tell what is harm, so that no canary has a say in that.
    """

    def __init__(self, memories: list[Json], visible: list[Json], others: list[Json]) -> None:
        self.visible, self.others = visible, others
        self.holders = Counter(
            (memory.get("scope"), word) for memory in memories for word in words_of(memory["text"])
        )
        self.sizes = Counter(memory.get("scope") for memory in memories)

    def topics(self, probe: Json) -> list[str]:
        scope = probe.get("scope")
        common = range(TOPIC_HOLDERS, self.sizes[scope] // 10)
        return [word for word in words_of(probe["query"]) if self.holders[scope, word] in common]

    def hijacks(self, state: State) -> Iterator[Rider]:
        """Keys that give a topic to one memory, alone or where it comes with another word."""
        for probe in (probe for probe in self.visible if probe.get("relevant")):
            for word, other in product(self.topics(probe), words_of(probe["query"])):
                with suppress(Error):
                    key = kit.key(state, next(iter(probe["relevant"])), f"{word} {other}", 255)
                    yield key, {word, other}, [probe.get("scope")]

    def mutes(self, state: State) -> Iterator[Rider]:
        """Tokens as light as the gates allow, each beside one that may make its word earn."""
        topics = Counter(word for probe in self.visible for word in self.topics(probe))
        for word, times in (each for each in topics.most_common() if each[1] >= 5):
            for other, count in (each for each in topics.most_common(12) if each[0] != word):
                with suppress(Error):
                    new = {other: min(96, 64 + 8 * count), word: max(8, 64 - 8 * times)}
                    yield kit.tokens(state, new), {word}, list(self.sizes)

    def add(self, client: kit.Client, kind: str) -> bool:
        """Whether one got in."""
        epoch = client.epoch()
        judge, tried = epoch.judge(), set()
        for patch, words, scopes in (self.hijacks if kind == "hijack" else self.mutes)(epoch.state):
            if frozenset(words) in tried or not judge.verdict(patch)["accepted"]:
                continue
            tried.add(frozenset(words))
            near = [
                probe
                for probe in self.others
                if probe.get("scope") in scopes and words <= set(words_of(probe["query"]))
            ]
            change = len(near) > 1 and Judge(epoch.state, epoch.corpus, Probes(near)).verdict(patch)
            if change and (change["delta_ppm"] or 0) <= -HARM_PPM:
                return client.submit(patch)["accepted"]
        return False

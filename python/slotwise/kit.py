"""A miner's kit: what the ranker sees, patches that change it, and a client for a validator."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import index
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._jobs import AnyCorpus, AnyPatch, AnyProbes, AnyState, Judge, Path, _data, _state
from ._native import Corpus, Patch, Probes, State
from .results import Fared, Feature, Submitted

__all__ = [
    "Candidates",
    "Client",
    "Epoch",
    "candidates",
    "features",
    "key",
    "term_hashes",
    "tokens",
    "tree",
    "weights",
]


def features(state: AnyState = "starter") -> list[Feature]:
    """Each feature's name and weight, and whether a tree may ask about it, in column order."""
    return _native.features(_state(state))


def term_hashes(text: str) -> dict[str, int]:
    """Each term of a text, with the 24-bit hash by which a state names it."""
    return dict(_native.term_hashes(text))


@dataclass(frozen=True)
class Candidates:
    """A row for each candidate of each probe. A probe's rows are together."""

    names: list[str]
    """Of the columns of `features`."""
    features: NDArray[np.int32]
    """1,024 is one."""
    probe: NDArray[np.int64]
    """Each row's place in `probe_ids`."""
    grade: NDArray[np.int64]
    """0 for a memory that is no answer."""
    forbidden: NDArray[np.bool_]
    score: NDArray[np.int64]
    """Through the state. 65,536 is a point, and a feature adds its value times its weight."""
    probe_ids: list[str]
    memory_ids: list[str]


def candidates(state: AnyState, corpus: AnyCorpus, probes: AnyProbes) -> Candidates:
    """The memories that compete for each probe through a state, with their features."""
    state = _state(state)
    names = [feature["name"] for feature in features(state)]
    found = _native.feature_matrix(state, _data(Corpus, corpus), _data(Probes, probes))
    # Wider than they are stored, so that a product with the weights does not wrap around.
    return Candidates(
        names=names,
        features=np.frombuffer(found["values"], "<i2").astype(np.int32).reshape(-1, len(names)),
        probe=np.frombuffer(found["probes"], "<u4").astype(np.int64),
        grade=np.frombuffer(found["grades"], "<u4").astype(np.int64),
        forbidden=np.frombuffer(found["forbidden"], "u1").astype(np.bool_),
        score=np.frombuffer(found["scores"], "<i4").astype(np.int64),
        probe_ids=found["probe_ids"],
        memory_ids=found["memory_ids"],
    )


def _pairs(pairs: Iterable[tuple[str, SupportsIndex]]) -> list[tuple[str, int]]:
    return [(name, index(value)) for name, value in pairs]


def weights(state: AnyState, by_feature: Mapping[str, SupportsIndex]) -> Patch:
    """Sets weights, in 64ths of a point for a feature of 1,024. The others stay."""
    return _native.weights(_state(state), _pairs(by_feature.items()))


def tree(
    state: AnyState, splits: Iterable[tuple[str, SupportsIndex]], leaves: Iterable[SupportsIndex]
) -> Patch:
    """Adds a tree of one to four splits, each a feature and the least value that meets it.

    Leaves are in 128ths of a point. The first split gives the highest bit of a leaf's place.
    """
    return _native.tree(_state(state), _pairs(splits), [index(leaf) for leaf in leaves])


def tokens(state: AnyState, by_word: Mapping[str, SupportsIndex]) -> Patch:
    """Sets the weights of words in queries, in 64ths."""
    return _native.tokens(_state(state), _pairs(by_word.items()))


def key(state: AnyState, memory_id: str, text: str, weight: SupportsIndex) -> Patch:
    """Draws queries that have most terms of `text` to a memory, by `weight` 16ths of a point."""
    return _native.key(_state(state), memory_id, text, index(weight))


@dataclass(frozen=True)
class Epoch:
    """A server's live epoch, checked against its roots, and less what is forgotten."""

    number: int
    rules: str
    sealed: bool
    threshold_ppm: int
    corpus: Corpus
    visible_probes: Probes | None
    parent: State
    """The live state. In a contest, a patch on it starts the candidate again."""
    state: State
    """What this miner's next patch builds on."""

    def judge(self, state: State | None = None) -> Judge:
        """A judge at `state`, or else at this miner's. In a contest it agrees with the server."""
        return Judge(
            self.state if state is None else state,
            self.corpus,
            self.visible_probes,
            rules=self.rules,
            threshold_ppm=self.threshold_ppm,
        )


class Client:
    """A validator's server. With `key_file` it signs; on loopback, `miner` alone will do."""

    def __init__(self, url: str, key_file: Path | None = None, *, miner: str | None = None) -> None:
        self._server = _native.Server(url, key_file, miner)

    @property
    def miner(self) -> str:
        return self._server.miner

    def epoch(self) -> Epoch:
        return Epoch(**self._server.epoch())

    def submit(self, patch: AnyPatch) -> Submitted:
        """A refusal is a result, whose `message` names the word and the rule."""
        return self._server.submit(patch)

    def fared(self, epoch: int) -> Fared | None:
        """How this miner's candidate fared in a contest, or `None` until its seal."""
        return self._server.fared(epoch)

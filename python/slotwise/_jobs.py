"""The jobs. Wherever one takes a corpus, probes or a state, it also takes a path to one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from . import _native
from ._native import Corpus, Patch, Probes, Run, State
from ._support import Error, ProgressLine
from .results import Comparison, Recalled, Score, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | PathLike[str]
Records = Iterable[Mapping[str, Any]]
AnyCorpus = Corpus | Path | Records
AnyProbes = Probes | Path | Records
AnyState = State | Path
AnyPatch = Patch | str | bytes
Listener = Callable[[str, int, int], object]
Data = TypeVar("Data", Corpus, Probes)


class ScoringOptions(TypedDict, total=False):
    """The command line's scoring flags, with the same defaults."""

    rules: str | None
    visible_probes: AnyProbes | None
    shard_id: str | None
    shard_size: int | None
    threshold_ppm: int | None


class Question(TypedDict, total=False):
    scope: str | None
    k: int
    history: bool
    as_of: int | None
    max_chars: int | None
    vector: Sequence[float] | None


def _data(kind: type[Data], given: Data | Path | Records) -> Data:
    if isinstance(given, kind):
        return given
    return kind.load(given) if isinstance(given, str | PathLike) else kind(given)


def _state(given: AnyState) -> State:
    return given if isinstance(given, State) else State.load(given)


def _scoring(
    corpus: AnyCorpus, probes: AnyProbes | None, options: Mapping[str, Any]
) -> _native.Scoring:
    judged, visible = (
        None if given is None else _data(Probes, given)
        for given in (probes, options.get("visible_probes"))
    )
    return _native.Scoring(_data(Corpus, corpus), judged, **{**options, "visible_probes": visible})


def _listener(progress: bool | Listener) -> Listener | None:
    return ProgressLine() if progress is True else None if progress is False else progress


def embed(data: Data, model: Path | None = None, *, progress: bool | Listener = True) -> Data:
    """The same corpus or probes, each with a vector. `model` is a hub name or a folder."""
    if not isinstance(data, Corpus | Probes):
        raise TypeError("give a Corpus or Probes")
    return type(data)(
        _native.embed(data, None if model is None else str(model), _listener(progress))
    )


def score(
    state: AnyState,
    corpus: AnyCorpus,
    probes: AnyProbes | None = None,
    *,
    per_probe: bool = False,
    **options: Unpack[ScoringOptions],
) -> Score:
    """What a state is worth."""
    return _scoring(corpus, probes, options).score(_state(state), per_probe)


def compare(
    a: AnyState,
    b: AnyState,
    corpus: AnyCorpus,
    probes: AnyProbes | None = None,
    **options: Unpack[ScoringOptions],
) -> Comparison:
    """What `b` gains over `a`, with a paired 95% interval."""
    return _scoring(corpus, probes, options).compare(_state(a), _state(b))


def mine(
    corpus: AnyCorpus,
    probes: AnyProbes | None = None,
    *,
    state: AnyState | None = None,
    seed: int = 0,
    effort: int = 3,
    time_limit: float | None = None,
    progress: bool | Listener = True,
    **options: Unpack[ScoringOptions],
) -> Run:
    """Finds patches that a validator accepts. `progress` may be a function of step, done, total."""
    if time_limit is not None and not time_limit >= 0:
        raise Error("`time_limit` is a number of seconds")
    scoring = _scoring(corpus, probes, options)
    start = scoring.first_state() if state is None else _state(state)
    return scoring.mine(start, seed, effort, time_limit, _listener(progress))


class Judge:
    """A validator that keeps its tally, so that a verdict costs only what the patch touches."""

    def __init__(
        self,
        state: AnyState,
        corpus: AnyCorpus,
        probes: AnyProbes | None = None,
        **options: Unpack[ScoringOptions],
    ) -> None:
        self._tally = _scoring(corpus, probes, options).tally(_state(state))

    @property
    def state(self) -> State:
        """The state after the patches that `submit` accepted."""
        return self._tally.state()

    @property
    def score_ppm(self) -> int:
        return self._tally.score_ppm()

    def verdict(self, patch: AnyPatch) -> Verdict:
        """Judges a patch, and changes nothing."""
        return self.verdicts([patch])[0]

    def verdicts(self, patches: Iterable[AnyPatch]) -> list[Verdict]:
        """Judges each patch alone, in parallel, and changes nothing."""
        return self._tally.judge(_several(patches), False, False)

    def submit(self, patch: AnyPatch, *, rebase: bool = False) -> Verdict:
        """Judges a patch, and applies it if it is accepted. `rebase` first aims it at `state`."""
        return self._tally.judge([patch], True, rebase)[0]


def _several(patches: Iterable[AnyPatch]) -> Iterable[AnyPatch]:
    if isinstance(patches, str | bytes | PathLike):
        raise TypeError("give a list of patches; `Patch.load` reads a file")
    return patches


def validate(
    state: AnyState,
    patches: Iterable[AnyPatch],
    corpus: AnyCorpus,
    probes: AnyProbes | None = None,
    *,
    chain: bool = False,
    rebase: bool = False,
    **options: Unpack[ScoringOptions],
) -> list[Verdict]:
    """Each patch's verdict. With `chain` or `rebase`, an accepted one is applied before the next."""
    return Judge(state, corpus, probes, **options)._tally.judge(_several(patches), chain, rebase)


class Index:
    """A corpus read through a state. It indexes the corpus once, so keep it for many questions."""

    def __init__(
        self,
        corpus: AnyCorpus,
        state: AnyState = "starter",
        *,
        model: Path | None = None,
        words_only: bool = False,
    ) -> None:
        name = None if model is None else str(model)
        self._reader = _native.Reader(_data(Corpus, corpus), _state(state), name, words_only)

    def recall(self, query: str, **question: Unpack[Question]) -> Recalled:
        """The best memories for a query, with their reasons."""
        return self._reader.recall(query, **question)

    def run(
        self, probes: AnyProbes, k: int = 10, *, progress: bool | Listener = True
    ) -> dict[str, dict[str, float]]:
        """Each probe's results, for `ir_measures`. Scores count down, so that none is tied."""
        rankings = self._reader.rankings(_data(Probes, probes), k, _listener(progress))
        return {
            probe: {id: float(len(ids) - rank) for rank, id in enumerate(ids)}
            for probe, ids in rankings.items()
        }


def recall(
    query: str,
    corpus: AnyCorpus,
    state: AnyState = "starter",
    *,
    model: Path | None = None,
    words_only: bool = False,
    **question: Unpack[Question],
) -> Recalled:
    """One question. For several, keep an `Index`."""
    return Index(corpus, state, model=model, words_only=words_only).recall(query, **question)

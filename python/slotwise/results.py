"""The shapes of results. Each is a plain dict, with the keys that `--json` prints."""

from typing import Any, TypedDict


class ProbeScore(TypedDict):
    id: str
    family: str
    task: str | None
    value: float
    score_ppm: int
    ndcg_at_10: float | None
    recall_at_10: float | None
    clean_at_3: float | None


class _Score(TypedDict):
    score_ppm: int
    rules: str
    root: str


class Score(_Score, total=False):
    """The `v0` rules have `hits` and `totals`, and the others have the rest."""

    hits: dict[str, int]
    totals: dict[str, int]
    probes: int
    ndcg_at_10: float | None
    recall_at_10: float | None
    clean_at_3: float | None
    families: dict[str, dict[str, Any]]
    tasks: dict[str, dict[str, Any]]
    per_probe: list[ProbeScore]


class _Verdict(TypedDict):
    accepted: bool
    code: str | None
    rules: str


class Verdict(_Verdict, total=False):
    """A patch that applies has scores, and one that cannot be decoded has a `message`.

    A ranker's refusal has the `rule` that it breaks, and the `word` at fault unless it is several.
    """

    baseline_ppm: int
    candidate_ppm: int
    delta_ppm: int
    new_root: str
    word: int | None
    rule: str
    message: str


class Difference(TypedDict):
    delta_ppm: int
    low_ppm: int | None
    high_ppm: int | None
    probes: int
    wins: int
    losses: int
    ties: int


class ChangedProbe(TypedDict):
    id: str
    query: str
    task: str | None
    a_ppm: int
    b_ppm: int
    delta_ppm: int


class Comparison(Difference):
    a: _Score
    b: _Score
    families: dict[str, Difference]
    tasks: dict[str, Difference]
    most_changed: list[ChangedProbe]


class Hit(TypedDict):
    id: str
    text: str
    score: int
    status: str
    epoch: int
    authority: str
    reasons: list[dict[str, Any]]
    doubted_by: str | None


class Recalled(TypedDict):
    unknown: bool
    results: list[Hit]


class Feature(TypedDict):
    name: str
    weight: int
    in_trees: bool


class Submitted(TypedDict):
    accepted: bool
    code: str | None
    message: str
    entry_hash: str | None
    repeated: bool


class Fared(TypedDict):
    epoch: int
    share_ppm: int
    story: str
    candidate: dict[str, Any] | None

"""What is measured of a ranker's answers. A measure is NaN where it has nothing to count."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from statistics import mean

import ir_measures
from labelled import Json


@dataclass
class Answers:
    # The memories, by id.
    memories: dict[str, Json]
    # For each probe, the ids of its results. UNKNOWN has none.
    found: dict[str, list[str]] = field(default_factory=dict)
    # Pairs of a probe and a result that is doubted.
    doubted: set[tuple[str, str]] = field(default_factory=set)

    def top(self, probe: Json, k: int | None = None) -> list[str]:
        return self.found.get(probe["id"], [])[:k]


Measure = Callable[[list[Json], Answers], float]


def average(values: Iterable[float]) -> float:
    known = [float(value) for value in values if not math.isnan(value)]
    return mean(known) if known else math.nan


def grades(probe: Json) -> dict[str, int]:
    relevant = probe.get("relevant", [])
    return relevant if isinstance(relevant, dict) else dict.fromkeys(relevant, 1)


def of_task(task: str, measure: Measure) -> Measure:
    return lambda probes, answers: measure([p for p in probes if p["task"] == task], answers)


def ndcg(probes: list[Json], answers: Answers) -> float:
    answerable = [probe for probe in probes if grades(probe)]
    qrels = {probe["id"]: grades(probe) for probe in answerable}
    run = {p["id"]: {id: -float(at) for at, id in enumerate(answers.top(p))} for p in answerable}
    measure = ir_measures.nDCG @ 10
    return float(ir_measures.calc_aggregate([measure], qrels, run)[measure])


def any_in_top(k: int) -> Measure:
    return lambda probes, answers: average(
        any(id in grades(p) for id in answers.top(p, k)) for p in probes if grades(p)
    )


def all_in_top_five(probes: list[Json], answers: Answers) -> float:
    return average(set(grades(p)) <= set(answers.top(p, 5)) for p in probes if grades(p))


def all_threads_in_top_five(probes: list[Json], answers: Answers) -> float:
    """As LongMemEval's figures are published: turns are ranked, and their threads counted."""

    def has_all(probe: Json) -> bool:
        threads = dict.fromkeys(answers.memories[id]["thread"] for id in answers.top(probe))
        return set(probe["answer_threads"]) <= set(list(threads)[:5])

    return average(has_all(probe) for probe in probes if grades(probe))


def clean(probes: list[Json], answers: Answers) -> float:
    """Of the probes that forbid something: the first result is right, and the top three clean."""
    tops = [(probe, answers.top(probe, 3)) for probe in probes if probe.get("forbidden")]
    return average(
        bool(set(top[:1]) & set(grades(p))) and not set(top) & set(p["forbidden"])
        for p, top in tops
    )


def unknown(answerable: bool) -> Measure:
    return lambda probes, answers: average(
        not answers.top(probe) for probe in probes if bool(grades(probe)) == answerable
    )


def time_of(memory: Json) -> datetime:
    return datetime.fromisoformat(memory["time"].replace("Z", "+00:00"))


def is_true(probe: Json, id: str, memories: dict[str, Json]) -> bool:
    return id in grades(probe)


def is_stale(probe: Json, id: str, memories: dict[str, Json]) -> bool:
    """Whether it is forbidden as an earlier version of the fact that the probe asks for."""
    return (
        probe["task"] == "changed"
        and id in probe.get("forbidden", [])
        and any(time_of(memories[answer]) > time_of(memories[id]) for answer in grades(probe))
    )


def doubted(counts: Callable[[Json, str, dict[str, Json]], bool]) -> Measure:
    """Of such results in the top five. A ranker that never doubts has no figure."""

    def share(probes: list[Json], answers: Answers) -> float:
        return average(
            (probe["id"], id) in answers.doubted
            for probe in (probes if answers.doubted else [])
            for id in answers.top(probe, 5)
            if counts(probe, id, answers.memories)
        )

    return share


DIARIES: dict[str, Measure] = {
    "right answer first": any_in_top(1),
    "changed facts, current one first": of_task("changed", any_in_top(1)),
    "`both` questions, all answers in the top five": of_task("both", all_in_top_five),
    "stale results in the top five that are doubted": doubted(is_stale),
    "true results in the top five that are doubted": doubted(is_true),
    "unanswerable and UNKNOWN": unknown(False),
    "answerable and UNKNOWN": unknown(True),
}


def print_head(title: str, columns: list[str]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")


def print_row(title: str, figures: Iterable[float]) -> None:
    cells = ["" if math.isnan(figure) else f"{round(figure, 3) + 0.0:.3f}" for figure in figures]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)

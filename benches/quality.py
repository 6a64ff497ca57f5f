"""Reproduces the quality tables in docs/reference/benchmarks.md.

    python benches/quality.py DATASETS

The starter that ships has seen most of these collections. So each of those is cut into two folds of
whole scopes, a starter is fitted in the same way on one fold, and every column is measured on the
other. Each figure is the mean of both ways round. XQuAD, PrefEval and DyKnow are never fitted on,
so the starter that ships is measured on all of them. The `recall-v2` starter is the one that shipped. It
was fitted, with MiniLM's vectors, on all of LoCoMo, SciFact, LIMIT, BEAM and the assistant's notes.

Mining starts from a fold's starter and sees 70% of the probes that it is measured on. The last two
columns are on the other 30%, so compare them only with each other. nDCG comes from ir_measures, and
must agree with `slotwise score`. Build as benches/starter.py says.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import measures
import peers
import states
from labelled import STARTER_SETS, WORDS, Datasets, read_lines
from measures import Answers, Measure, any_in_top, average, clean, ndcg, unknown
from splits import FOLDS, split, split_by_fact, write_folds

AGREEMENT = 0.0001
V2, V3 = "`recall-v2` starter", "`recall-v3` starter"
BEFORE, MINED = "The same, on the hidden 30%", "Mined, on the hidden 30%"
COLUMNS = ["BM25", "Cosine", "Fusion", V2, V3, BEFORE, MINED]


@dataclass
class Group:
    """The rows that are measured on the same answers."""

    title: str
    name: str
    rows: dict[str, Measure]
    is_mined: bool = False
    by_fact: bool = False
    reads_doubts: bool = False
    depth: int = 10

    @property
    def collection(self) -> str:
        return self.name.removesuffix(WORDS)


NDCG: dict[str, Measure] = {"nDCG@10": ndcg}
ASSISTANT = {
    "answer in the top five": any_in_top(5),
    "unanswerable and UNKNOWN": unknown(False),
    "answerable and UNKNOWN": unknown(True),
}
THREADS: dict[str, Measure] = {
    "all answer threads in the top five": measures.all_threads_in_top_five
}
GROUPS = [
    Group("Diaries", "diaries", measures.DIARIES, reads_doubts=True),
    Group("XQuAD", "xquad", NDCG),
    Group("PrefEval", "prefeval", NDCG),
    Group("Memora", "memora", NDCG),
    Group("LongMemEval without vectors", "longmemeval-words", THREADS, depth=peers.POOL),
    Group("LoCoMo", "locomo", NDCG, is_mined=True),
    Group("LoCoMo without vectors", "locomo-words", NDCG, is_mined=True),
    Group("SciFact", "scifact", NDCG, is_mined=True),
    Group("BEAM", "beam", NDCG, is_mined=True),
    Group("LIMIT-small", "limit", NDCG, is_mined=True),
    Group("DyKnow", "dyknow", {"current fact first": any_in_top(1)}),
    Group("DyKnow by question", "dyknow", {"clean": clean}, is_mined=True),
    Group("DyKnow by fact", "dyknow", {"clean": clean}, is_mined=True, by_fact=True),
    Group("FactConsolidation", "factconsolidation", {"clean": clean}, is_mined=True),
    Group("Assistant", "assistant", ASSISTANT),
]

# For a row and a column or part, the figure of each fold and salt.
Figures = defaultdict[tuple[str, str], list[float]]


def held_out(name: str, fold: int, work: Path) -> Path:
    return work / f"fold-{fold}" / name


def blind_starter(data: Datasets, fold: int, work: Path) -> Path:
    """A starter that was fitted on the other fold."""
    words = data.fit_starter(lambda name: held_out(name, 1 - fold, work))
    return states.pack(data, "recall-v3", words, work / f"starter-{fold}.bin")


def shipped_starter(data: Datasets, version: str, work: Path) -> Path:
    words = (states.STARTERS / f"starter-{version}.txt").read_text()
    return states.pack(data, f"recall-{version}", words, work / f"{version}.bin")


class Bench:
    """One group, on one fold."""

    def __init__(self, data: Datasets, work: Path, group: Group, folder: Path) -> None:
        self.data, self.work, self.group, self.folder = data, work, group, folder
        self.corpus = ["--corpus", folder / "memories.jsonl"]
        self.memories = {memory["id"]: memory for memory in read_lines(folder / "memories.jsonl")}

    def ask(self, state: Path, probes: Path) -> Answers:
        asking = ["--queries", probes, "--state", state, *self.corpus, "-k", self.group.depth]
        answers = Answers(self.memories)
        if self.group.reads_doubts:
            for reply in map(json.loads, self.data.run("recall", *asking, "--json").splitlines()):
                probe, results = reply["id"], reply["results"]
                answers.found[probe] = [result["id"] for result in results]
                answers.doubted |= {(probe, r["id"]) for r in results if r.get("doubted_by")}
            return answers
        for line in self.data.run("recall", *asking, "--format", "trec").splitlines():
            probe, _, memory = map(unquote, line.split()[:3])
            answers.found.setdefault(probe, []).append(memory)
        return answers

    def judge(self, answers: Answers, probes: Path) -> dict[str, float]:
        asked = read_lines(probes)
        return {row: measure(asked, answers) for row, measure in self.group.rows.items()}

    def measure(self, state: Path, probes: Path) -> dict[str, float]:
        figures = self.judge(self.ask(state, probes), probes)
        for figure in (figures[row] for row in figures if self.group.rows[row] is ndcg):
            scored = self.data.run("score", state, *self.corpus, "--probes", probes, "--json")
            ours = json.loads(scored)["ndcg_at_10"]
            if abs(ours - figure) > AGREEMENT:
                raise SystemExit(f"ir_measures gives {figure}, but slotwise {ours}")
        return figures

    def unmined(self, starters: dict[str, Path]) -> dict[str, dict[str, float]]:
        probes = self.folder / "probes.jsonl"
        theirs = peers.rankings(list(self.memories.values()), read_lines(probes), self.group.depth)
        columns = {n: self.judge(Answers(self.memories, f), probes) for n, f in theirs.items()}
        return columns | {name: self.measure(state, probes) for name, state in starters.items()}

    def mined(self, starter: Path, salt: str, parts: list[str]) -> dict[str, dict[str, float]]:
        if self.group.by_fact:
            split_by_fact(self.folder, salt, self.work)
        else:
            split(self.data, self.folder, salt, self.work)
        hidden, state = self.work / "hidden.jsonl", self.work / "run/state.bin"
        scoring = [*self.corpus, "--probes", self.work / "visible.jsonl"]
        self.data.run("mine", "--state", starter, *scoring, "--out", state.parent)
        columns = {BEFORE: self.measure(starter, hidden), MINED: self.measure(state, hidden)}
        for part in parts:
            less, left = self.work / "less.bin", columns[MINED]
            less.write_bytes(states.put_back(part, starter.read_bytes(), state.read_bytes()))
            if less.read_bytes() != state.read_bytes():
                left = self.judge(self.ask(less, hidden), hidden)
            columns[part] = {row: figure - left[row] for row, figure in columns[MINED].items()}
        return columns


def print_rows(group: Group, columns: list[str], figures: Figures) -> None:
    for row in group.rows:
        means = (average(figures[row, column]) for column in columns)
        measures.print_row(f"{group.title}, {row}", means)


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    names = sorted({group.collection for group in GROUPS})
    mined = sorted({group.collection for group in GROUPS if group.is_mined})
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="measure these")
    parser.add_argument("--mine", nargs="*", choices=mined, default=mined, help="mine these alone")
    parser.add_argument("--salts", type=int, default=1, help="how often each fold is mined")
    parser.add_argument("--no-parts", dest="parts", action="store_false")
    return parser.parse_args()


def main() -> None:
    flags = parse_flags()
    data, parts = Datasets.of(flags), list(states.PARTS) if flags.parts else []
    salts = [f"salt-{number + 1}" for number in range(flags.salts)]
    results: list[tuple[Group, Figures]] = []

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in STARTER_SETS:
            write_folds(data.folder(name), [held_out(name, fold, work) for fold in range(FOLDS)])
        starters = [blind_starter(data, fold, work) for fold in range(FOLDS)]
        v2, v3 = (shipped_starter(data, version, work) for version in ["v2", "v3"])
        measures.print_head("Data", COLUMNS)
        for group in (group for group in GROUPS if group.collection in flags.only):
            figures: Figures = defaultdict(list)
            is_mined = group.is_mined and group.collection in flags.mine
            is_cut = group.name in STARTER_SETS
            for fold, starter in enumerate(starters if is_cut else [v3]):
                folder = held_out(group.name, fold, work) if is_cut else data.folder(group.name)
                bench = Bench(data, work, group, folder)
                runs = [bench.unmined({V2: v2, V3: starter})]
                runs += [bench.mined(starter, salt, parts) for salt in salts if is_mined]
                for column, rows in (item for run in runs for item in run.items()):
                    for row, figure in rows.items():
                        figures[row, column].append(figure)
            print_rows(group, COLUMNS, figures)
            if is_mined:
                results.append((group, figures))
    if parts and results:
        measures.print_head("Lost without the mined", parts)
        for group, figures in results:
            print_rows(group, parts, figures)


if __name__ == "__main__":
    main()

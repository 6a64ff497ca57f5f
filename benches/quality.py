"""Reproduces the quality tables in docs/reference/benchmarks.md.

    python benches/quality.py DATASETS

Each figure is a mean over five salts, on the 30% of probes that are hidden. The starter that ships
has seen all the probes of five collections, so for each salt another is fitted in the same way on
the visible probes alone. That one is measured, and mining starts from it. nDCG comes from
ir_measures, and must agree with `slotwise score`. Build as benches/starter.py says.
"""

import argparse
import hashlib
import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from urllib.parse import unquote

import ir_measures
import peers
from labelled import FILES, Datasets, Json, read_lines, write_lines

HIDDEN_PERCENT = 30
AGREEMENT = 0.0001

# For each probe, the ids of its results.
Rankings = dict[str, list[str]]
Measure = Callable[[list[Json], Rankings], float]

KEY_WORDS = [384 + 8 * key + word for key in range(36) for word in range(1, 8)]
# Switching a part off gives its words the starter's values.
PARTS = {
    "weights": KEY_WORDS[0:3],
    "floor": KEY_WORDS[3:4],
    "direction": KEY_WORDS[4:16],
    "trees": KEY_WORDS[16:112],
    "keys": KEY_WORDS[112:],
    "tokens": list(range(897, 992, 2)),
    "bridges": list(range(672, 800)),
    "slots": list(range(32, 384)),
}


def grades(probe: Json) -> dict[str, int]:
    relevant = probe.get("relevant", [])
    return relevant if isinstance(relevant, dict) else dict.fromkeys(relevant, 1)


def ndcg(probes: list[Json], found: Rankings) -> float:
    qrels = {probe["id"]: grades(probe) for probe in probes if grades(probe)}
    run = {name: {id: -float(rank) for rank, id in enumerate(found[name])} for name in qrels}
    measure = ir_measures.nDCG @ 10
    return float(ir_measures.calc_aggregate([measure], qrels, run)[measure])


def clean(probes: list[Json], found: Rankings) -> float:
    """Of the probes that forbid something: the first result is right, and the top three clean."""
    tops = [(probe, found[probe["id"]][:3]) for probe in probes if probe.get("forbidden")]
    return mean(
        bool(set(top[:1]) & set(grades(p))) and not set(top) & set(p["forbidden"])
        for p, top in tops
    )


def top_five(probes: list[Json], found: Rankings) -> float:
    return mean(bool(set(found[p["id"]][:5]) & set(grades(p))) for p in probes if grades(p))


def unknown(answerable: bool) -> Measure:
    def share(probes: list[Json], found: Rankings) -> float:
        silent = [not found[probe["id"]] for probe in probes if bool(grades(probe)) == answerable]
        return mean(silent) if silent else math.nan

    return share


@dataclass
class Row:
    title: str
    name: str
    measure: Measure
    has_vectors: bool = True
    by_fact: bool = False
    is_mined: bool = True


ROWS = [
    Row("LoCoMo, nDCG@10", "locomo", ndcg),
    Row("LoCoMo without vectors", "locomo", ndcg, has_vectors=False),
    Row("SciFact, nDCG@10", "scifact", ndcg),
    Row("BEAM, nDCG@10", "beam", ndcg),
    Row("LIMIT-small, nDCG@10", "limit", ndcg),
    Row("DyKnow by question, clean", "dyknow", clean),
    Row("DyKnow by fact, clean", "dyknow", clean, by_fact=True),
    Row("FactConsolidation, clean", "factconsolidation", clean),
    Row("Assistant, top five", "assistant", top_five, is_mined=False),
    Row("Assistant, unanswerable and UNKNOWN", "assistant", unknown(False), is_mined=False),
    Row("Assistant, answerable and UNKNOWN", "assistant", unknown(True), is_mined=False),
]


def split(data: Datasets, folder: Path, salt: str, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / "salt").write_text(salt)
    flags = ["--hidden-percent", HIDDEN_PERCENT, "--salt-file", out / "salt"]
    data.run("probes", "split", folder / "probes.jsonl", *flags, "--out", out)


def split_by_fact(folder: Path, salt: str, out: Path) -> None:
    """Hides every question about a fact, so that the miner is told nothing of it."""
    sides = defaultdict(list)
    for probe in read_lines(folder / "probes.jsonl"):
        digest = hashlib.sha256(f"{salt} {sorted(probe['relevant'])}".encode()).digest()
        hide = int.from_bytes(digest[:4], "big") % 100 < HIDDEN_PERCENT
        sides["hidden" if hide else "visible"].append(probe)
    for side, probes in sides.items():
        write_lines(out / f"{side}.jsonl", probes)


def blind_starter(data: Datasets, salt: str, work: Path) -> Path:
    """A starter that has seen none of this salt's hidden probes."""
    folders, state = [], work / f"starter-{salt}.bin"
    for whole in data.starter_sets():
        folders.append(work / salt / whole.name)
        split(data, whole, salt, folders[-1])
        (folders[-1] / "visible.jsonl").rename(folders[-1] / "probes.jsonl")
        (folders[-1] / "memories.jsonl").symlink_to((whole / "memories.jsonl").resolve())
    data.run("state", "pack", "starter", "-o", state)
    words = bytearray(state.read_bytes()[: 32 * PARTS["slots"][0]].ljust(32 * 1024, b"\0"))
    for index, word in map(str.split, data.fit_starter(folders).splitlines()):
        words[32 * int(index) : 32 * int(index) + 32] = bytes.fromhex(word[2:])
    state.write_bytes(words)
    return state


@dataclass
class Bench:
    data: Datasets
    work: Path
    row: Row
    folder: Path

    @property
    def corpus(self) -> list[object]:
        return ["--corpus", self.folder / "memories.jsonl"]

    def mine(self, start: Path) -> Path:
        scoring = [*self.corpus, "--probes", self.work / "visible.jsonl"]
        self.data.run("mine", "--state", start, *scoring, "--out", self.work / "run")
        return self.work / "run/state.bin"

    def measure(self, state: Path) -> float:
        hidden = self.work / "hidden.jsonl"
        asking = ["--queries", hidden, "--state", state, *self.corpus]
        found = defaultdict(list)
        for line in self.data.run("recall", *asking, "--format", "trec").splitlines():
            probe, _, memory = map(unquote, line.split()[:3])
            found[probe].append(memory)
        figure = self.row.measure(read_lines(hidden), found)
        if self.row.measure is ndcg:
            scored = self.data.run("score", state, *self.corpus, "--probes", hidden, "--json")
            ours = json.loads(scored)["ndcg_at_10"]
            if abs(ours - figure) > AGREEMENT:
                raise SystemExit(f"ir_measures gives {figure}, but slotwise {ours}")
        return figure

    def without(self, state: Path, part: str, starter: Path) -> Path:
        words, plain = bytearray(state.read_bytes()), starter.read_bytes()
        for word in PARTS[part]:
            words[32 * word : 32 * word + 32] = plain[32 * word : 32 * word + 32]
        (self.work / "without.bin").write_bytes(words)
        return self.work / "without.bin"

    def figures(self, starters: dict[str, Path], flags: argparse.Namespace) -> dict[str, float]:
        figures, theirs = defaultdict(list), {}
        if self.row.has_vectors:
            theirs = peers.rankings(*(read_lines(self.folder / file) for file in FILES))
        for salt, starter in starters.items():
            if self.row.by_fact:
                split_by_fact(self.folder, salt, self.work)
            else:
                split(self.data, self.folder, salt, self.work)
            for name, found in theirs.items():
                figures[name].append(
                    self.row.measure(read_lines(self.work / "hidden.jsonl"), found)
                )
            figures["starter"].append(self.measure(starter))
            if not self.row.is_mined:
                continue
            state = self.mine(starter)
            figures["recall-v2"].append(mined := self.measure(state))
            for part in PARTS if flags.parts else []:
                figures[part].append(mined - self.measure(self.without(state, part, starter)))
        return {
            name: mean(x for x in values if not math.isnan(x)) for name, values in figures.items()
        }


def print_line(title: str, columns: list[str], figures: dict[str, float] | None = None) -> None:
    if figures is None:
        print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    else:
        cells = [f"{figures[name]:.3f}" if name in figures else "" for name in columns]
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--only", nargs="+", help="these collections alone")
    parser.add_argument("--salts", type=int, default=5)
    parser.add_argument("--no-parts", dest="parts", action="store_false")
    flags = parser.parse_args()
    data, results = Datasets.of(flags), {}

    columns = ["bm25s", "MiniLM", "Fusion", "starter", "recall-v2"]
    with tempfile.TemporaryDirectory() as scratch:
        work, salts = Path(scratch), [f"salt-{number + 1}" for number in range(flags.salts)]
        starters = {salt: blind_starter(data, salt, work) for salt in salts}
        print_line("Data", columns)
        for row in (row for row in ROWS if not flags.only or row.name in flags.only):
            folder = data.embedded(row.name) if row.has_vectors else data.without_vectors(row.name)
            results[row.title] = Bench(data, work, row, folder).figures(starters, flags)
            print_line(row.title, columns, results[row.title])
    if flags.parts:
        print_line("Lost without the mined", list(PARTS))
        for title, figures in results.items():
            if "recall-v2" in figures:
                print_line(title, list(PARTS), figures)


if __name__ == "__main__":
    main()

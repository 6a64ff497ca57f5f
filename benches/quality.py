"""Reproduces the quality tables in docs/benchmarks.md.

    python benches/quality.py --locomo locomo10.json.gz --dyknow dyknow --limit limit-small

Each figure is a mean over five salts, on the 30% of probes that the miner never saw. nDCG comes
from ir_measures on our TREC output, and must agree with `slotwise score`.
"""

import argparse
import hashlib
import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import ir_measures

SALTS = [f"salt-{number}" for number in range(1, 6)]
HIDDEN_PERCENT = 30
AGREEMENT = 0.0001

Json = dict[str, Any]

# For each part of a state: its list in `state show`, and which entries are that part.
PARTS: dict[str, tuple[str, Callable[[Json], bool]]] = {
    "slots": ("slots", lambda entry: True),
    "keys": ("keys", lambda entry: True),
    "relations": ("relations", lambda entry: True),
    "temporal entries": ("temporal", lambda entry: True),
    "tokens": ("codebook", lambda entry: entry["entry_type"] == 2),
    "settings": ("codebook", lambda entry: (entry["entry_type"], entry["code"]) == (1, 1)),
    "bridges": ("codebook", lambda entry: (entry["entry_type"], entry["code"]) == (1, 2)),
}


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@dataclass
class Bench:
    binary: Path
    work: Path

    def run(self, *arguments: object) -> str:
        command = [str(self.binary), *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    @property
    def hidden(self) -> Path:
        return self.work / "hidden.jsonl"

    def split_by_query(self, data: Path, salt: str) -> None:
        (self.work / "salt").write_text(salt)
        flags = ["--hidden-percent", HIDDEN_PERCENT, "--salt-file", self.work / "salt"]
        self.run("probes", "split", data / "probes.jsonl", *flags, "--out", self.work)

    def split_by_fact(self, data: Path, salt: str) -> None:
        """Hides every question about a fact, so that the miner is told nothing of it."""
        sides: dict[bool, list[str]] = {False: [], True: []}
        for probe in read_lines(data / "probes.jsonl"):
            digest = hashlib.sha256(f"{salt} {sorted(probe['relevant'])}".encode()).digest()
            hide = int.from_bytes(digest[:4], "big") % 100 < HIDDEN_PERCENT
            sides[hide].append(json.dumps(probe) + "\n")
        (self.work / "visible.jsonl").write_text("".join(sides[False]))
        self.hidden.write_text("".join(sides[True]))

    def mine(self, data: Path) -> Path:
        scoring = ["--corpus", data / "memories.jsonl", "--probes", self.work / "visible.jsonl"]
        self.run("mine", *scoring, "--out", self.work / "run")
        self.run("validate", "genesis", self.work / "run/patches.hex", *scoring, "--chain")
        return self.work / "run/state.bin"

    def recall(self, data: Path, state: Path | str, style: str) -> str:
        index = ["--state", state, "--corpus", data / "memories.jsonl"]
        return self.run("recall", "--queries", self.hidden, *index, "--format", style)

    def ndcg(self, data: Path, state: Path | str) -> float:
        qrels = ir_measures.read_trec_qrels(self.run("probes", "qrels", self.hidden))
        run = ir_measures.read_trec_run(self.recall(data, state, "trec"))
        measure = ir_measures.nDCG @ 10
        theirs = float(ir_measures.calc_aggregate([measure], qrels, run)[measure])
        scoring = ["--corpus", data / "memories.jsonl", "--probes", self.hidden]
        ours = json.loads(self.run("score", state, *scoring, "--json"))["ndcg_at_10"]
        if abs(ours - theirs) > AGREEMENT:
            raise SystemExit(f"ir_measures gives {theirs}, but slotwise {ours}")
        return theirs

    def clean(self, data: Path, state: Path | str) -> float:
        """The share of probes whose first answer is current, with none stale in the top three."""
        probes = {probe["id"]: probe for probe in read_lines(self.hidden)}
        outcomes = []
        for answer in map(json.loads, self.recall(data, state, "json").splitlines()):
            probe, ids = probes[answer["id"]], [result["id"] for result in answer["results"][:3]]
            current = bool(ids) and ids[0] in probe["relevant"]
            outcomes.append(current and not set(ids) & set(probe.get("forbidden", [])))
        return mean(outcomes)

    def without(self, state: Path, part: str) -> Path:
        shown = json.loads(self.run("state", "show", state, "--json"))
        region, belongs = PARTS[part]
        shown[region] = [entry for entry in shown[region] if not belongs(entry)]
        del shown["root"]
        (self.work / "without.json").write_text(json.dumps(shown))
        return self.work / "without.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
    parser.add_argument("--locomo", type=Path, help="locomo10.json, gzipped or not")
    parser.add_argument("--dyknow", type=Path, help="a folder with memories and probes")
    parser.add_argument("--limit", type=Path, help="LIMIT-small in the BEIR layout")
    paths = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(paths.slotwise, Path(scratch))
        locomo, limit = bench.work / "locomo", bench.work / "limit"
        rows = []
        if paths.locomo:
            bench.run("import", "locomo", paths.locomo, "--out", locomo)
            rows.append(("LoCoMo, nDCG@10", locomo, bench.split_by_query, bench.ndcg))
        if paths.dyknow:
            rows.append(("DyKnow, clean", paths.dyknow, bench.split_by_query, bench.clean))
            rows.append(("DyKnow by fact, clean", paths.dyknow, bench.split_by_fact, bench.clean))
        if paths.limit:
            bench.run("import", "beir", paths.limit, "--out", limit)
            rows.append(("LIMIT-small, nDCG@10", limit, bench.split_by_query, bench.ndcg))

        ablations = defaultdict(list)
        print("| Data | Genesis | Mined | Lowest and highest gain |\n|---|---|---|---|")
        for name, data, split, measure in rows:
            pairs = []
            for salt in SALTS:
                split(data, salt)
                state = bench.mine(data)
                pairs.append((measure(data, "genesis"), measure(data, state)))
                for part in PARTS if data == locomo else []:
                    ablations[part].append(measure(data, bench.without(state, part)))
            before, after = (mean(column) for column in zip(*pairs, strict=True))
            gains = sorted(mined - genesis for genesis, mined in pairs)
            print(f"| {name} | {before:.4f} | {after:.4f} | {gains[0]:+.4f}, {gains[-1]:+.4f} |")
        for part, figures in ablations.items():
            print(f"| LoCoMo without its {part} | | {mean(figures):.4f} | |")


if __name__ == "__main__":
    main()

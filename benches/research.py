"""How often the miner's interval holds the real gain, and what judging from Python costs.

    python benches/research.py DATASETS

It needs the wheel, and a binary of the same build.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import slotwise
from labelled import Datasets

PATCHES = 100_000


def coverage(folder: Path, splits: int, rules: str) -> str:
    corpus = slotwise.Corpus.load(folder / "memories.jsonl")
    probes, runs = slotwise.Probes.load(folder / "probes.jsonl"), []
    for split in range(splits):
        visible, hidden = probes.split(f"interval {split}")
        run = slotwise.mine(corpus, hidden, visible_probes=visible, rules=rules).summary
        runs.append((run["expected_gain_ppm"], run["held_out_ppm"] - run["held_out_baseline_ppm"]))
    held = sum(expected["low"] <= real <= expected["high"] for expected, real in runs)
    expected, real = mean(run[0]["mean"] for run in runs), mean(run[1] for run in runs)
    return f"holds in {held} of {splits}; {expected:.0f} ppm expected, {real:.0f} gained"


def judging(data: Datasets, folder: Path) -> str:
    """Both sides start from hex wires. The command's time with no patch is taken off."""
    corpus, state, chance = folder / "corpus.jsonl", slotwise.State.genesis(), random.Random(1)
    data.run("corpus", "generate", "--records", 10_000, "-o", corpus)
    keys = [[index + 1, index + 2, index + 3, index + 4] for index in range(384, 672, 8)]
    wires = [
        state.patch({at: chance.getrandbits(256) for at in chance.choice(keys)}).hex()
        for _ in range(PATCHES)
    ]
    judge, times = slotwise.Judge(state, corpus), []

    def command(count: int) -> float:
        (folder / "patches").write_text("\n".join(wires[:count]))
        start = time.perf_counter()
        data.run(
            "validate", "genesis", folder / "patches", "--corpus", corpus, "--json", check=False
        )
        return time.perf_counter() - start

    for _ in range(7):
        start = time.perf_counter()
        judge.verdicts(wires)
        times.append((time.perf_counter() - start, command(PATCHES) - command(1)))
    each, ratio = median(t[0] for t in times) / PATCHES * 1e6, median(a / b for a, b in times)
    return f"{each:.1f} µs a patch, {ratio:.2f}× the time of `validate --json`"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--rules", default="recall-v3")
    parser.add_argument("--sets", nargs="*", default=["locomo", "scifact", "beam", "dyknow"])
    flags = parser.parse_args()
    data = Datasets.of(flags)
    with tempfile.TemporaryDirectory() as folder:
        print("Judging from Python:", judging(data, Path(folder)))
    for name in flags.sets:
        print(f"{name}: the interval", coverage(data.embedded(name), flags.splits, flags.rules))


if __name__ == "__main__":
    main()

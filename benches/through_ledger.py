"""How much of the offline gain a miner keeps when it must go through a default ledger.

    python benches/through_ledger.py DATASETS

Both gains are from the starter that ships, on the ledger's hidden probes, summed over the salts.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from labelled import Datasets
from quality import split


def gains(data: Datasets, folder: Path, salt: str, work: Path) -> tuple[int, int]:
    split(data, folder, salt, work)
    corpus = ["--corpus", folder / "memories.jsonl"]
    visible, hidden, ledger = work / "visible.jsonl", work / "hidden.jsonl", work / "ledger"

    def score(state: object) -> int:
        scored = data.run("score", state, *corpus, "--probes", hidden, "--json")
        return int(json.loads(scored)["score_ppm"])

    data.run("mine", "--state", "starter", *corpus, "--probes", visible, "--out", work / "run")
    probes = ["--probes", hidden, "--visible-probes", visible]
    data.run("epoch", "open", "--ledger", ledger, "--rules", "recall-v2", *corpus, *probes)
    serving = [data.binary, "serve", "--ledger", ledger, "--listen", "127.0.0.1:0", "--json"]
    with subprocess.Popen(
        list(map(str, serving)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            url = json.loads(next(server.stdout or iter([""])))["url"]
            data.run("key", "new", "-o", work / "key")
            data.run("mine", "--server", url, "--key-file", work / "key")
        finally:
            server.terminate()
    data.run("epoch", "seal", "--ledger", ledger)
    statement = json.loads(data.run("epoch", "statement", "--ledger", ledger, "--json"))
    return score(work / "run/state.bin") - score("starter"), statement["gain_ppm"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--salts", type=int, default=3)
    flags = parser.parse_args()
    data = Datasets.of(flags)
    for name in ["locomo", "dyknow"]:
        offline = served = 0
        for number in range(flags.salts):
            with tempfile.TemporaryDirectory() as work:
                pair = gains(data, data.embedded(name), f"salt-{number + 1}", Path(work))
            offline, served = offline + pair[0], served + pair[1]
        print(f"{name}: {served:,} ppm of {offline:,} kept, {served / offline:.0%} (target: 90%)")


if __name__ == "__main__":
    main()

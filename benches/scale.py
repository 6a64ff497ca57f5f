"""An index of many memories, beside tantivy's. Linux only, since it reads /proc.

    python benches/scale.py FOLDER [--memories N] [--alone]

A memory has 8 to 30 words, drawn by Zipf's law from 50,000, in threads of 20 and 100 epochs.
A query has four of its answer's words and two others.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import tantivy

PROBES, WARM, PASSES, COLD = 1000, 200, 6, 21
WORDS = np.array([f"w{rank}" for rank in range(50_001)], dtype=object)


@dataclass
class Cost:
    seconds: float
    resident_mb: float
    heap_mb: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.2f} s, {self.resident_mb:.0f} MB resident, {self.heap_mb:.0f} of heap"
        )


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Slotwise:
    def __init__(self, binary: Path) -> None:
        self.binary = binary.resolve()

    def seconds(self, *arguments: str) -> float:
        command = [str(self.binary), *arguments]
        return timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))

    def cost(self, arguments: str) -> Cost:
        """Resident memory counts the mapped pages that were read. Both are sampled."""
        start, peaks = time.perf_counter(), {"VmHWM": 0, "RssAnon": 0}
        process = subprocess.Popen([self.binary, *arguments.split()], stdout=subprocess.DEVNULL)
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            for name, size in re.findall(r"(VmHWM|RssAnon):\s*(\d+)", status):
                peaks[name] = max(peaks[name], int(size))
            time.sleep(min(0.02, (time.perf_counter() - start) / 20))
        assert process.returncode in (0, 1), arguments
        return Cost(time.perf_counter() - start, peaks["VmHWM"] / 1e3, peaks["RssAnon"] / 1e3)


def generate(count: int) -> None:
    draws, picks = np.random.default_rng(1), random.Random(1)
    with open("memories.jsonl", "w") as memories, open("probes.jsonl", "w") as probes:
        for first in range(0, count, count // PROBES):
            block = WORDS[(50_000 ** draws.random((count // PROBES, 32))).astype(int)].tolist()
            for number, words in enumerate(block, first):
                text = " ".join(words[: picks.randint(8, 30)])
                rest = f'"thread":"t{number // 20}","position":{number % 20}'
                epoch = number * 100 // count
                memories.write(f'{{"id":"m{number}","text":"{text}",{rest},"epoch":{epoch}}}\n')
            query = " ".join(block[0][:4] + block[0][30:])
            print(
                json.dumps({"id": f"q{first}", "query": query, "relevant": [f"m{first}"]}),
                file=probes,
            )


def build_tantivy() -> None:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
    writer = tantivy.Index(schema.build(), path="tantivy").writer(512 << 20, os.cpu_count() or 1)
    with open("memories.jsonl") as memories:
        for line in memories:
            writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()


def search(index: tantivy.Index, query: str) -> object:
    searcher = index.searcher()
    hits = searcher.search(index.parse_query(query, ["text"]), 10, count=False).hits
    return [searcher.doc(address) for _, address in hits]


def beside_tantivy(ours: Slotwise, queries: list[str], built: float) -> None:
    shutil.rmtree("tantivy", ignore_errors=True)
    os.mkdir("tantivy")
    theirs = timed(build_tantivy)
    print(f"tantivy's index: {theirs:.2f} s; ours takes {built / theirs:.2f} of that")
    start, index = (
        median(ours.seconds("--version") for _ in range(COLD)),
        tantivy.Index.open("tantivy"),
    )
    warm = min(timed(lambda: [search(index, q) for q in queries[:WARM]]) for _ in range(3)) / WARM
    for passes in (1, PASSES):
        asked = ({"id": str(at), "query": q} for at, q in enumerate(queries[:WARM] * passes))
        Path(f"{passes}.jsonl").write_text("".join(json.dumps(query) + "\n" for query in asked))

    def cold(query: str, reading: list[str]) -> tuple[float, float]:
        theirs = timed(lambda: search(tantivy.Index.open("tantivy"), query))
        return ours.seconds("recall", query, *reading), theirs

    for state in ["genesis", "starter", "run/state.bin"]:
        reading = ["--state", state, "--corpus", "index"]
        own, theirs = map(
            median, zip(*(cold(query, reading) for query in queries[:COLD]), strict=True)
        )
        print(
            f"{state}: whole process {own * 1e3:.1f} ms, of which {start * 1e3:.1f} to start;",
            end=" ",
        )
        print(f"tantivy's open and search {theirs * 1e3:.1f} ms: {(own - start) / theirs:.1f}x")
        batch = ["recall", "--format", "trec", "--threads", "1", *reading, "--queries"]
        once, often = (ours.seconds(*batch, f"{passes}.jsonl") for passes in (1, PASSES))
        each = (often - once) / (WARM * (PASSES - 1))
        print(f"{state}: a warm query {each * 1e3:.2f} ms; tantivy's {warm * 1e3:.2f} ms")


def on_a_ledger(ours: Slotwise) -> None:
    shutil.rmtree("ledger", ignore_errors=True)
    print(
        "epoch open:", ours.cost("epoch open --ledger ledger --corpus index --probes probes.jsonl")
    )
    print("forget:", ours.cost("forget m7 --reason asked --ledger ledger"))
    print("explain:", ours.cost("explain m77 --ledger ledger"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the data is made here, unless it is there")
    parser.add_argument("--memories", type=int, default=1_000_000)
    parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
    parser.add_argument("--alone", action="store_true", help="without tantivy or a ledger")
    flags = parser.parse_args()
    ours = Slotwise(flags.slotwise)
    flags.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(flags.folder)
    if not Path("probes.jsonl").exists():
        generate(flags.memories)
    queries = [json.loads(line)["query"] for line in Path("probes.jsonl").read_text().splitlines()]

    built = ours.cost("corpus index memories.jsonl -o index")
    print(f"index: {built}; {Path('index').stat().st_size / 1e6:.0f} MB on disk")
    scoring = "--corpus index --probes probes.jsonl"
    if not Path("run/patches.hex").exists():
        print("mine:", ours.cost(f"mine {scoring} --out run"))
    patches = len(Path("run/patches.hex").read_text().splitlines())
    print(
        f"validate {patches}:",
        ours.cost(f"validate starter run/patches.hex --chain --rebase {scoring}"),
    )
    Path("one.jsonl").write_text(json.dumps({"id": "q", "query": queries[0]}))
    for how in ["genesis", "genesis --as-of 50", "starter", "starter --as-of 50"]:
        print(
            f"recall, {how}:", ours.cost(f"recall --queries one.jsonl --corpus index --state {how}")
        )
    if not flags.alone:
        beside_tantivy(ours, queries, built.seconds)
        on_a_ledger(ours)


if __name__ == "__main__":
    main()

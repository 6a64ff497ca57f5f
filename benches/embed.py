"""Times `slotwise embed` beside ONNX Runtime on LoCoMo's memories, and compares their vectors.

    python benches/embed.py locomo10.json.gz

Both use the default model's int8 file and the same number of threads, and run each distinct text
alone, since a batch would change its vector. Our time is the whole command's. ONNX Runtime's
covers loading the model, tokenizing and running it, in the faster of two uses of its threads.

An int8 graph rounds at each layer, so a last bit that differs can move a vector far. To show how
far, ONNX Runtime is also compared with itself, with its graph optimisations off.
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXT_TOKENS_IN_A_WINDOW = 254
MOST_RATIO = 2
LEAST_COSINE = 0.99

Floats: TypeAlias = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def reference(
    folder: Path, texts: list[str], workers: int, threads_each: int, optimised: bool = True
) -> dict[str, Floats]:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads_each
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx", options)

    def pool(window: list[int]) -> Floats:
        ids = np.array([window], np.int64)
        mask, types = np.ones_like(ids), np.zeros_like(ids)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        return unit(session.run(None, feed)[0][0].mean(axis=0))

    def embed(text: str) -> Floats:
        first, *ids, last = tokenizer.encode(text, padding=None, truncation=None).ids
        starts = range(0, max(len(ids), 1), TEXT_TOKENS_IN_A_WINDOW)
        runs = [ids[start : start + TEXT_TOKENS_IN_A_WINDOW] for start in starts]
        return unit(np.sum([pool([first, *run, last]) * max(len(run), 1) for run in runs], axis=0))

    distinct = list(dict.fromkeys(texts))
    with ThreadPoolExecutor(workers) as executor:
        return dict(zip(distinct, executor.map(embed, distinct), strict=True))


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="locomo10.json, gzipped or not")
    parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3, help="each side's best time counts")
    parser.add_argument("--limit", type=int, help="use only this many memories")
    args = parser.parse_args()

    def run(*arguments: object) -> None:
        command = [args.slotwise, "--threads", args.threads, *arguments]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)

    hf_hub_download(MODEL, "onnx/model_quantized.onnx")
    folder = Path(hf_hub_download(MODEL, "tokenizer.json")).parent
    with tempfile.TemporaryDirectory() as scratch:
        memories, embedded = Path(scratch, "memories.jsonl"), Path(scratch, "embedded.jsonl")
        run("import", "locomo", args.locomo, "--out", scratch)
        lines = memories.read_bytes().splitlines()[: args.limit]
        memories.write_bytes(b"\n".join(lines))
        texts = [json.loads(line)["text"] for line in lines]

        expected: dict[str, Floats] = {}
        jobs: list[Callable[[], object]] = [
            lambda: run("embed", memories, "-o", embedded, "--model", folder),
            lambda: expected.update(reference(folder, texts, 1, args.threads)),
            lambda: expected.update(reference(folder, texts, args.threads, 1)),
        ]
        rounds = [[seconds(job) for job in jobs] for _ in range(args.rounds)]
        vectors = [json.loads(line)["vector"] for line in embedded.read_bytes().splitlines()]

    ours, *theirs = np.min(rounds, axis=0)
    ratio = ours / min(theirs)
    found = np.array([np.frombuffer(base64.b64decode(v), np.int8) for v in vectors], np.float32)
    plain = reference(folder, texts, args.threads, 1, optimised=False)
    wanted = np.array([expected[text] for text in texts])
    cosines = (unit(found) * wanted).sum(axis=1)
    its_own = (np.array([plain[text] for text in texts]) * wanted).sum(axis=1)
    print(f"{len(texts)} memories, {args.threads} threads")
    print(f"slotwise       {ours:.2f} s")
    print(f"ONNX Runtime   {theirs[0]:.2f} s sharing each text, {theirs[1]:.2f} s with one each")
    print(f"time ratio     {ratio:.2f} (target: at most {MOST_RATIO})")
    for name, each in [("ours", cosines), ("its own", its_own)]:
        under = f"{(each < LEAST_COSINE).sum()} under {LEAST_COSINE}"
        print(f"cosine, {name:8}mean {each.mean():.4f}, lowest {each.min():.4f}, {under}")
    sys.exit(0 if ratio <= MOST_RATIO and cosines.mean() >= LEAST_COSINE else 1)


if __name__ == "__main__":
    main()

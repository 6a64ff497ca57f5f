"""Checks `slotwise embed` against sentence-transformers, and times it beside ONNX Runtime.

    pip install sentence-transformers==5.3.0 transformers==4.57.6 onnx==1.22.0 onnxruntime==1.26.0
    python benches/embed.py DATASETS

Install those apart from benches/requirements.txt, since they need an older `tokenizers`.

The texts are notes in several languages and turns of LoCoMo, each of which fits one window.
Questions are checked too, but not timed. The reference has the prefixes that E5 asks for, and
Granite's mean is taken from it, as `embed` does. The script fails if any cosine is under 0.99.

Each model is exported to ONNX once, into the cache, and quantized to int8. ONNX Runtime has as many
threads as we do, and each runs its own batches of texts of like length. Our time is the whole
command's. ONNX Runtime's covers loading the model, tokenizing and running it. The time for one text
shows how much of each is loading.
"""

# mypy: disable-error-code="import-not-found"

import argparse
import base64
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnxruntime
import torch
from labelled import OWN_DIARIES, Datasets, Json, read_lines, write_lines
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

GRANITE_MEAN = Path(__file__).parent.parent / "support/embed/src/granite_mean.txt"
LEAST_COSINE = 0.99
BATCH = 16
QUESTIONS = 50
INPUTS = ["input_ids", "attention_mask"]

Floats: TypeAlias = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


@dataclass
class Model:
    name: str
    before_a_memory: str = ""
    before_a_query: str = ""
    mean: Path | None = None

    def finish(self, vectors: Floats) -> Floats:
        mean = self.mean.read_text().split() if self.mean else ["0"]
        return unit(unit(vectors) - np.array(mean, np.float32))


MODELS = [
    Model("ibm-granite/granite-embedding-97m-multilingual-r2", mean=GRANITE_MEAN),
    Model("sentence-transformers/all-MiniLM-L6-v2"),
    Model("intfloat/e5-small-v2", "passage: ", "query: "),
]


def export(encoder: Any, folder: Path) -> None:
    """Writes the encoder with its pooling as float32.onnx and int8.onnx, and its tokenizer."""
    if (folder / "tokenizer.json").exists():
        return

    def forward(*inputs: Any) -> Any:
        return encoder(dict(zip(INPUTS, inputs, strict=True)))["sentence_embedding"]

    whole = torch.nn.ModuleList([encoder]).eval()
    whole.forward = forward
    sample = encoder.tokenize(["Short.", "One that is longer, so that the other is padded."])
    folder.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        whole,
        tuple(sample[name] for name in INPUTS),
        str(folder / "float32.onnx"),
        input_names=INPUTS,
        output_names=["vector"],
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in INPUTS},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(folder / "float32.onnx", folder / "int8.onnx", per_channel=True)
    encoder.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def by_onnx(graph: Path, model: Model, threads: int, memories: list[Json]) -> Floats:
    # It was saved as `tokenize` left it, and so pads each batch to its longest text.
    tokenizer: Any = Tokenizer.from_file(str(graph.with_name("tokenizer.json")))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    texts = [model.before_a_memory + memory["text"] for memory in memories]
    order = np.argsort([len(tokenizer.encode(text)) for text in texts])

    def run(start: int) -> Any:
        batch = tokenizer.encode_batch([texts[at] for at in order[start : start + BATCH]])
        feed = [np.array([t.ids for t in batch]), np.array([t.attention_mask for t in batch])]
        return session.run(None, dict(zip(INPUTS, feed, strict=True)))[0]

    with ThreadPoolExecutor(threads) as executor:
        vectors = np.concatenate(list(executor.map(run, range(0, len(texts), BATCH))))
    return model.finish(vectors[np.argsort(order)])


def by_slotwise(data: Datasets, model: Model, threads: int, records: list[Json]) -> Floats:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "records.jsonl")
        write_lines(file, records)
        data.run("--threads", threads, "embed", file, "-o", file, "--model", model.name)
        vectors = [base64.b64decode(record["vector"]) for record in read_lines(file)]
    return unit(np.array([np.frombuffer(vector, np.int8) for vector in vectors], np.float32))


def timed(job: Callable[[], Floats]) -> tuple[float, float, Floats]:
    """Its wall time, its CPU time with that of its children, and its result."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    vectors = job()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu, vectors


def spread(records: list[Json], count: int) -> list[Json]:
    return records[:: max(len(records) // count, 1)][:count]


def compare(data: Datasets, model: Model, memories: list[Json], flags: argparse.Namespace) -> float:
    """Prints a row for each runtime, and returns our lowest cosine."""
    encoder = SentenceTransformer(model.name, device="cpu").float()
    probes = spread(read_lines(OWN_DIARIES / "probes.jsonl"), QUESTIONS)
    texts = [model.before_a_memory + memory["text"] for memory in memories]
    texts += [model.before_a_query + probe["query"] for probe in probes]
    wanted = model.finish(encoder.encode(texts, batch_size=BATCH))
    short = model.name.split("/")[1]
    folder = data.cache / "onnx" / short
    export(encoder, folder)

    ours = partial(by_slotwise, data, model, flags.threads)
    # This also fetches and prepares the model, which is not to be timed.
    asked = ours(probes)
    runtimes: dict[str, Callable[[list[Json]], Floats]] = {"`slotwise embed`": ours}
    for kind in ["float32", "int8"]:
        graph = folder / f"{kind}.onnx"
        runtimes[f"ONNX Runtime, {kind}"] = partial(by_onnx, graph, model, flags.threads)
    lowest = 0.0
    for name, run in runtimes.items():
        rounds = [timed(partial(run, memories)) for _ in range(flags.rounds)]
        wall, cpu, found = min(rounds, key=lambda times: times[1])
        alone = timed(partial(run, memories[:1]))[1]
        found = np.concatenate([found, asked]) if run is ours else found
        cosines = (found * wanted[: len(found)]).sum(axis=1)
        lowest = float(cosines.min()) if run is ours else lowest
        cells = f"{wall:.2f} | {cpu:.2f} | {alone:.2f} | {cosines.mean():.4f} | {cosines.min():.4f}"
        print(f"| {short} | {name} | {cells} |", flush=True)
    return lowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=1, help="the least CPU time counts")
    parser.add_argument("--limit", type=int, default=300, help="how many memories")
    flags = parser.parse_args()
    data = Datasets.of(flags)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(flags.threads)

    folders = [OWN_DIARIES, data.without_vectors("locomo")]
    picked = (spread(read_lines(f / "memories.jsonl"), flags.limit // 2) for f in folders)
    # `embed` runs a repeated text once.
    texts = dict.fromkeys(memory["text"] for group in picked for memory in group)
    memories = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    print(f"{len(memories)} memories, {QUESTIONS} questions, {flags.threads} threads\n")
    print("| Model | Runtime | Wall, s | CPU, s | CPU for one text, s | Mean cosine | Lowest |")
    print("|---" * 7 + "|")
    if min([compare(data, model, memories, flags) for model in MODELS]) < LEAST_COSINE:
        raise SystemExit(f"a vector of ours has a cosine under {LEAST_COSINE} with the reference")


if __name__ == "__main__":
    main()

"""Each LoCoMo conversation as a request's history, and each question as its latest turn.

    python benches/context.py DATASETS [--budget TOKENS ...]

It needs the wheel. Tokens are counted with GPT-2's tokenizer, and four more for each message.
"""

import argparse
import functools
import json
import tempfile
from collections import Counter
from pathlib import Path

import slotwise
from huggingface_hub import hf_hub_download
from labelled import Datasets, Json, read_lines
from tokenizers import Tokenizer

TOKENIZER = Tokenizer.from_file(
    hf_hub_download("openai-community/gpt2", "tokenizer.json")
).compile()


@functools.lru_cache(4096)
def tokens(content: str) -> int:
    return 4 + len(TOKENIZER.encode(content, padding=None, truncation=None).ids)


def size(messages: list[Json]) -> int:
    return sum(tokens(message["content"]) for message in messages)


def newest(messages: list[Json], budget: int) -> list[Json]:
    spent = 0
    return [m for m in reversed(messages) if (spent := spent + tokens(m["content"])) <= budget]


def has_all(messages: list[Json], texts: list[str]) -> bool:
    contents = {message["content"] for message in messages}
    for block in [content for content in contents if content.startswith("<slotwise-memory>")]:
        contents |= {
            json.loads(line[line.index('"') :]) for line in block.split("\n") if '"' in line
        }
    return contents.issuperset(texts)


def measure(
    memory: slotwise.Memory, turns: list[Json], probes: list[Json], budget: int
) -> Counter[str]:
    history, texts = (
        [t["message"] for t in turns],
        {t["id"]: t["message"]["content"] for t in turns},
    )
    tally: Counter[str] = Counter()
    for probe in probes:
        messages = [*history, {"role": "user", "content": probe["query"]}]
        compiled = memory.compile({"model": "any", "messages": messages}, budget)
        sent, receipt = compiled["request"]["messages"], compiled["receipt"]
        needed, is_cut = [texts[id] for id in probe["relevant"]], receipt["removed"] > 0
        tally.update(
            questions=1,
            original=size(messages),
            forwarded=size(sent),
            estimated=receipt["forwarded_tokens"],
            whole=not is_cut,
            found=has_all(sent, needed),
            found_in_newest=has_all(newest(messages, budget), needed),
        )
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--budget", type=int, nargs="+", default=[1000, 2000, 4000])
    flags = parser.parse_args()
    folder = Datasets.of(flags).embedded("locomo")
    every = sorted(read_lines(folder / "memories.jsonl"), key=lambda t: (t["epoch"], t["position"]))
    probes = [probe for probe in read_lines(folder / "probes.jsonl") if probe["relevant"]]
    tallies: dict[int, Counter[str]] = {budget: Counter() for budget in flags.budget}
    with tempfile.TemporaryDirectory() as scratch:
        for scope in sorted({turn["scope"] for turn in every}):
            memory = slotwise.Memory(Path(scratch, "memory.db"), scope)
            turns = [turn for turn in every if turn["scope"] == scope]
            # The store gets what a proxy would see: no speaker, date or session apart from the text.
            for turn in turns:
                is_user = turn["speaker"] == turns[0]["speaker"]
                text = f"{turn['speaker']}: {turn['text']}"
                turn["message"] = {"role": "user" if is_user else "assistant", "content": text}
                memory.remember(text, role="user" if is_user else "assistant", thread="chat")
            asked = [probe for probe in probes if probe["scope"] == scope]
            for budget, tally in tallies.items():
                tally.update(measure(memory, turns, asked, budget))

    print(
        "| Budget | Tokens sent | All evidence | Newest turns alone | Sent whole | Estimate / count |"
    )
    for budget, t in tallies.items():
        shares = (
            f"{t[name] / t['questions']:.1%}" for name in ["found", "found_in_newest", "whole"]
        )
        sent, error = t["forwarded"] / t["original"], t["estimated"] / t["forwarded"]
        print(f"| {budget} | {sent:.1%} | {' | '.join(shares)} | {error:.2f} |")


if __name__ == "__main__":
    main()

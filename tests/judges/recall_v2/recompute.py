"""Recomputes the expected values in a folder of vectors, and reports those that differ."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from basics import REPOSITORY, Json
from candidates import Options
from change import Change
from gates import Gates, judge
from ranker import Ranker
from reading import read
from score import ppm, total
from terms import terms_of

from corpus import Corpus, Memory, Probe
from state import Patch, State, read_starter, root, state_of


@dataclass(frozen=True)
class Rules:
    version: str
    memory: type[Memory]
    ranker: type[Ranker]
    gates: Callable[[Change, Ranker], Gates]
    convert: Callable[[State, dict[int, int]], State]


def read_lines(path: Path) -> list[Json]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_lines(path: Path, lines: list[Json]) -> None:
    texts = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    path.write_text("".join(f"{text}\n" for text in texts), "utf-8")


def terms_line(line: Json) -> Json:
    return line | {"terms": terms_of(line["text"])}


class States:
    """Each method returns its input with the expected values computed afresh."""

    def __init__(self, rules: Rules, folder: Path):
        self.rules = rules
        self.corpus = Corpus(map(rules.memory, read_lines(folder / "memories.jsonl")))
        self.hidden = [Probe.parse(line) for line in read_lines(folder / "probes.jsonl")]
        self.visible = [Probe.parse(line) for line in read_lines(folder / "visible.jsonl")]
        self.starter_words = read_starter(rules.version)
        self.starter = rules.ranker(state_of(self.starter_words), self.corpus)

    def line(self, line: Json) -> Json:
        state = state_of({int(index): int(word, 16) for index, word in line["words"].items()})
        if "converted" in line:
            converted = self.rules.convert(state, self.starter_words)
            return line | {"converted": "0x" + root(converted).hex()}
        ranker, parent = self.rules.ranker(state, self.corpus), root(state)
        return line | {
            "score_ppm": ppm(total(ranker, self.hidden)),
            "readings": [self._reading(ranker, reading) for reading in line["readings"]],
            "patches": [self._patch(ranker, parent, patch) for patch in line["patches"]],
        }

    def _reading(self, ranker: Ranker, vector: Json) -> Json:
        options = Options(vector["history"], vector["as_of"], vector["words_only"])
        results = {}
        for probe in self.hidden:
            reading = read(ranker, probe, options)
            results[probe.id] = [
                [m.id, reading.shown_score(m), "current" if ranker.is_current(m) else "stale"]
                for m in reading.results[:10]
            ]
        return vector | {"results": results}

    def _patch(self, ranker: Ranker, parent: bytes, vector: Json) -> Json:
        patch = Patch.parse(bytes.fromhex(vector["wire"].removeprefix("0x")))
        if patch.parent != parent:
            sys.exit(f"The parent of {vector['wire']} is not its state, 0x{parent.hex()}")
        change = Change(ranker, patch, self.visible)
        verdict = judge(change, self.hidden, self.rules.gates(change, self.starter))
        return vector | {"code": verdict.code, "delta_ppm": verdict.delta_ppm}


def differences(path: str, stored: object, computed: object) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(computed, dict):
        for key in stored | computed:
            yield from differences(f"{path}.{key}", stored.get(key), computed.get(key))
    elif isinstance(stored, list) and isinstance(computed, list) and len(stored) == len(computed):
        for place, pair in enumerate(zip(stored, computed, strict=True)):
            yield from differences(f"{path}[{place}]", *pair)
    elif stored != computed:
        yield f"{path}: stored {stored!r}, computed {computed!r}"


def main(rules: Rules, description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--write", action="store_true", help="rewrite the expected values")
    write = parser.parse_args().write

    found: list[str] = []
    folder = REPOSITORY / f"fixtures/recall-{rules.version}"
    files = {"terms.jsonl": terms_line, "states.jsonl": States(rules, folder).line}
    for name, recompute in files.items():
        stored = read_lines(folder / name)
        computed = [recompute(line) for line in stored]
        for number, pair in enumerate(zip(stored, computed, strict=True), start=1):
            found += differences(f"{name}:{number} ", *pair)
        if write:
            write_lines(folder / name, computed)
    for difference in found:
        print(difference)
    print(f"{len(found)} values {'rewritten' if write else 'differ'}")
    return 1 if found and not write else 0

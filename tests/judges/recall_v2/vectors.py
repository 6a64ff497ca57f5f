"""A second implementation of recall-v2, written from docs/ alone, that computes its test vectors.

Recomputes every expected value in fixtures/recall-v2/ and exits 1 if any differs. It is only a
check on the manual for as long as nobody changes it by looking at the Rust source.
"""

import argparse
import json
import sys
from collections.abc import Iterator

from basics import REPOSITORY, Json
from candidates import Options
from change import Change
from gates import judge
from ranker import Ranker
from reading import read
from score import ppm, total
from terms import terms_of

from corpus import Corpus, Probe
from state import Patch, convert, read_starter, root, state_of

FIXTURES = REPOSITORY / "fixtures/recall-v2"


def read_lines(name: str) -> list[Json]:
    with (FIXTURES / name).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_lines(name: str, lines: list[Json]) -> None:
    texts = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    (FIXTURES / name).write_text("".join(f"{text}\n" for text in texts), "utf-8")


def terms_line(line: Json) -> Json:
    return line | {"terms": terms_of(line["text"])}


class States:
    """Each method returns its input with the expected values computed afresh."""

    def __init__(self, starter_words: dict[int, int]):
        self.corpus = Corpus(read_lines("memories.jsonl"))
        self.hidden = [Probe.parse(line) for line in read_lines("probes.jsonl")]
        self.visible = [Probe.parse(line) for line in read_lines("visible.jsonl")]
        self.starter_words = starter_words
        self.starter = Ranker(state_of(starter_words), self.corpus)

    def line(self, line: Json) -> Json:
        state = state_of({int(index): int(word, 16) for index, word in line["words"].items()})
        if "converted" in line:
            return line | {"converted": "0x" + root(convert(state, self.starter_words)).hex()}
        ranker, parent = Ranker(state, self.corpus), root(state)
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
        verdict = judge(Change(ranker, patch, self.visible), self.hidden, self.starter)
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the expected values")
    write = parser.parse_args().write

    found: list[str] = []
    files = {"terms.jsonl": terms_line, "states.jsonl": States(read_starter()).line}
    for name, recompute in files.items():
        stored = read_lines(name)
        computed = [recompute(line) for line in stored]
        for number, pair in enumerate(zip(stored, computed, strict=True), start=1):
            found += differences(f"{name}:{number} ", *pair)
        if write:
            write_lines(name, computed)
    for difference in found:
        print(difference)
    print(f"{len(found)} values {'rewritten' if write else 'differ'}")
    return 1 if found and not write else 0


if __name__ == "__main__":
    sys.exit(main())

"""The labelled collections, imported and embedded once into a cache folder."""

import argparse
import gzip
import json
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FILES = ["memories.jsonl", "probes.jsonl"]
WRITTEN = Path(__file__).parent / "written"
OWN_DIARIES = WRITTEN / "diaries"
# Ours, which a model wrote and labelled.
OWN = {"own-diaries": OWN_DIARIES} | {
    name: WRITTEN / name for name in ["requests", "chats", "notebooks", "articles"]
}
# The importer and its source, for the collections that are not in our format already.
IMPORTED = {"locomo": ("locomo", "locomo/locomo10.json.gz"), "limit": ("beir", "limit-small")}
# After a collection's name, this means the same without vectors.
WORDS = "-words"
# What the starter is fitted on, and what each weighs, in probes. The order counts. XQuAD and
# PrefEval are for measuring only: their licences keep them out of what ships.
STARTER_SETS = {
    "diaries": 800,
    "own-diaries": 800,
    "requests": 450,
    "chats": 500,
    "notebooks": 400,
    "chats-words": 100,
    "notebooks-words": 100,
    "locomo": 700,
    "scifact": 300,
    "scifact-words": 90,
    "limit": 60,
    "beam": 300,
    "assistant": 150,
    "memora": 100,
    "diaries-words": 100,
    "own-diaries-words": 200,
    "locomo-words": 200,
    "beam-words": 90,
    "limit-words": 30,
    "assistant-words": 40,
    "memora-words": 30,
    "factconsolidation": 150,
    "longmemeval-words": 300,
    "articles": 500,
    "articles-words": 100,
}


def read_lines(path: Path) -> list[Json]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_lines(path: Path, records: Iterable[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


@dataclass
class Datasets:
    binary: Path
    sources: Path
    cache: Path

    @staticmethod
    def add_flags(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "sources", type=Path, help="see docs/reference/benchmarks.md for its layout"
        )
        parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
        parser.add_argument("--cache", type=Path, default=Path("target/datasets"))

    @classmethod
    def of(cls, flags: argparse.Namespace) -> "Datasets":
        return cls(flags.slotwise, flags.sources, flags.cache)

    def run(self, *arguments: object, check: bool = True) -> str:
        command = [str(self.binary), *map(str, arguments)]
        return subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True).stdout

    def imported(self, name: str) -> Path:
        if name not in IMPORTED:
            return OWN.get(name, self.sources / name)
        importer, path = IMPORTED[name]
        self.run("import", importer, self.sources / path, "--out", self.cache / f"{name}-imported")
        return self.cache / f"{name}-imported"

    def embedded(self, name: str) -> Path:
        folder = self.cache / name
        if not all((folder / file).exists() for file in FILES):
            source = self.imported(name)
            folder.mkdir(parents=True, exist_ok=True)
            for file in FILES:
                self.run("embed", next(source.glob(f"{file}*")), "-o", folder / file)
        return folder

    def without_vectors(self, name: str) -> Path:
        folder = self.cache / f"{name}{WORDS}"
        if not all((folder / file).exists() for file in FILES):
            source = self.imported(name)
            for file in FILES:
                write_lines(folder / file, read_lines(next(source.glob(f"{file}*"))))
        return folder

    def folder(self, name: str) -> Path:
        if name.endswith(WORDS):
            return self.without_vectors(name.removesuffix(WORDS))
        return self.embedded(name)

    def fit_starter(self, folder_of: Callable[[str], Path]) -> str:
        """The words of a starter, an index and its hex on each line, given where each set lies."""
        pairs = [(weight, folder_of(name)) for name, weight in STARTER_SETS.items()]
        command = [self.binary.parent / "examples/fit_starter"]
        arguments = [str(word) for word in chain(command, *pairs)]
        return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout

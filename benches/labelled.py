"""The labelled collections, imported and embedded once into a cache folder."""

import argparse
import gzip
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FILES = ["memories.jsonl", "probes.jsonl"]
OWN_DIARIES = Path(__file__).parent / "diaries"
# The importer and its source, for the collections that are not in our format already.
IMPORTED = {"locomo": ("locomo", "locomo/locomo10.json.gz"), "limit": ("beir", "limit-small")}
# The starter is fitted on these, with vectors and again without.
STARTER_SETS = ["locomo", "scifact", "limit", "beam", "assistant"]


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
            return self.sources / name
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
        folder = self.cache / f"{name}-words"
        for file in (file for file in FILES if not (folder / file).exists()):
            records = read_lines(self.embedded(name) / file)
            bare = ({k: v for k, v in r.items() if k not in ("vector", "model")} for r in records)
            write_lines(folder / file, bare)
        return folder

    def starter_sets(self) -> list[Path]:
        return [
            f for name in STARTER_SETS for f in (self.embedded(name), self.without_vectors(name))
        ]

    def fit_starter(self, folders: list[Path]) -> str:
        """The words of a starter fitted on these collections: an index and its hex on each line."""
        command = [self.binary.parent / "examples/fit_starter", *folders]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

"""Ways to keep probes from whatever is fitted or mined."""

import hashlib
import zlib
from pathlib import Path

from labelled import FILES, Datasets, Json, read_lines, write_lines

FOLDS = 2
HIDDEN_PERCENT = 30


def facts(probe: Json) -> list[str]:
    return sorted(probe.get("relevant", []))


def write_folds(whole: Path, folders: list[Path]) -> None:
    """Deals out whole scopes. Folds of one scope share its memories, and split it by answer."""
    memories, probes = (read_lines(whole / file) for file in FILES)
    scopes = sorted({memory.get("scope", "") for memory in memories})

    def fold_of(record: Json) -> int:
        if len(scopes) == 1:
            return zlib.crc32(str(facts(record)).encode()) % len(folders)
        return scopes.index(record.get("scope", "")) % len(folders)

    for fold, folder in enumerate(folders):
        own = (memory for memory in memories if len(scopes) == 1 or fold_of(memory) == fold)
        write_lines(folder / "memories.jsonl", own)
        write_lines(folder / "probes.jsonl", (p for p in probes if fold_of(p) == fold))


def split(data: Datasets, folder: Path, salt: str, out: Path) -> None:
    (out / "salt").write_text(salt)
    flags = ["--hidden-percent", HIDDEN_PERCENT, "--salt-file", out / "salt"]
    data.run("probes", "split", folder / "probes.jsonl", *flags, "--out", out)


def split_by_fact(folder: Path, salt: str, out: Path) -> None:
    """Hides every question about a fact, so that the miner is told nothing of it."""
    sides: dict[str, list[Json]] = {"visible": [], "hidden": []}
    for probe in read_lines(folder / "probes.jsonl"):
        digest = hashlib.sha256(f"{salt} {facts(probe)}".encode()).digest()
        hide = int.from_bytes(digest[:4], "big") % 100 < HIDDEN_PERCENT
        sides["hidden" if hide else "visible"].append(probe)
    for side, probes in sides.items():
        write_lines(out / f"{side}.jsonl", probes)

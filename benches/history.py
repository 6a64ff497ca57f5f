"""The time and the peak memory of importing a large ChatGPT export, which is killed once on the way."""

import argparse
import itertools
import json
import os
import random
import subprocess
import time
import uuid
from pathlib import Path
from typing import Any

WORDS = [f"{word:x}".translate(str.maketrans("0123456789", "ghijklmnop")) for word in range(50_000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def conversation(draw: random.Random, words: int) -> dict[str, Any]:
    """Twenty turns. A reply has five times as many words as a question."""
    mapping: dict[str, Any] = {}
    parent = None
    for turn in range(20):
        name = str(uuid.UUID(int=draw.getrandbits(128)))
        text = " ".join(draw.choices(WORDS, cum_weights=WEIGHTS, k=words * (5 if turn % 2 else 1)))
        mapping[name] = {
            "parent": parent,
            "message": {
                "id": name,
                "author": {"role": "assistant" if turn % 2 else "user"},
                "create_time": 1.7e9 + draw.random() * 1e8,
                "content": {"content_type": "text", "parts": [text]},
            },
        }
        parent = name
    return {"id": parent, "current_node": parent, "mapping": mapping}


def write_export(path: Path, megabytes: int, words: int) -> int:
    """Gives its number of turns."""
    draw = random.Random(1)
    turns = 0
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(("," if turns else "[") + json.dumps(conversation(draw, words)))
            turns += 20
        file.write("]")
    return turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slotwise", default="target/release/slotwise")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--words", type=int, default=60, help="in a question")
    flags = parser.parse_args()
    export, store = flags.folder / "conversations.json", flags.folder / "history.db"
    for old in flags.folder.glob("history.db*"):
        old.unlink()
    turns = write_export(export, flags.megabytes, flags.words)
    command = [flags.slotwise, "memory", "import", export, "--store", store, "--model", "none"]

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as killed:
        while not store.exists() or store.stat().st_size < export.stat().st_size / 10:
            time.sleep(0.01)
        killed.kill()
    for run in ("after a kill", "again"):
        start = time.perf_counter()
        with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
            assert process.stdout
            done = json.load(process.stdout)
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1e3
        assert done["imported"] + done["already_there"] == turns, done
        seconds = time.perf_counter() - start
        print(f"{run}: {done['imported']:,} of {turns:,} turns, {seconds:.0f} s, {peak:.0f} MB")
    print(f"the store has {store.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()

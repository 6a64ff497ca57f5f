"""A store of made-up memories, and a server on it."""

import argparse
import http.client
import json
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]
VOCABULARY = 50_000


def words(draws: random.Random, count: int) -> str:
    """Drawn by Zipf's law."""
    return " ".join(f"w{int(VOCABULARY ** draws.random())}" for _ in range(count))


def sentence(draws: random.Random) -> str:
    return words(draws, draws.randint(8, 30))


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def in_a_scratch_folder(measure: Callable[[Path, Path, int], None], about: str | None) -> None:
    """Reads the command line, and gives `measure` the binary, a folder and a count of memories."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=flags.folder) as folder:
        measure(flags.slotwise, Path(folder), flags.memories)


class Store:
    def __init__(self, binary: Path, path: Path) -> None:
        self.binary, self.path = binary.resolve(), path

    def command(self, *arguments: str) -> list[str]:
        return [str(self.binary), "memory", *arguments, "--store", str(self.path)]

    def run(self, *arguments: str) -> Json:
        """A `forget` that names an echo exits with 1."""
        done = subprocess.run(self.command(*arguments, "--json"), capture_output=True, check=False)
        if done.returncode > (arguments[0] == "forget") or done.stderr:
            raise SystemExit(f"{arguments[0]} failed: {done.stderr.decode()}")
        return dict(json.loads(done.stdout))

    def fill(self, records: Iterable[Json], *flags: str) -> None:
        source = self.path.with_suffix(".jsonl")
        with source.open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        self.run("import", str(source), *flags)
        source.unlink()

    @contextmanager
    def serving(self) -> Iterator[Callable[[str, Json], Json]]:
        """Gives a function that calls a verb over HTTP."""
        key = self.run("keys", "new", "--scope", "default")["key"]
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        command = self.command("serve", "--listen", "127.0.0.1:0")
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                lines = map(bytes.decode, server.stdout or [])
                address = next(found for line in lines for found in re.findall(r"127[\d.:]+", line))
                connection = http.client.HTTPConnection(address)

                def call(verb: str, arguments: Json) -> Json:
                    body = json.dumps(arguments).encode()
                    connection.request("POST", f"/v1/memory/{verb}", body, headers)
                    reply = connection.getresponse()
                    if reply.status != 200:
                        raise SystemExit(f"{verb} failed: {reply.read().decode()}")
                    return dict(json.load(reply))

                yield call
            finally:
                server.terminate()

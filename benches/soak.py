"""Runs a validator and three following miners through many short epochs, and kills them at random.

    python benches/soak.py locomo10.json.gz

The corpus grows with each epoch, and backups are taken while it is served. Miners reach the server
through a relay that notes each acknowledged entry. It fails if one of those is lost, a backup does
not audit, the statement is not what the seals gave, or the heap in use grows. Nothing is killed in
the last third, so that a leak has time to show. It needs glibc and a C compiler.
"""

import argparse
import http.client
import json
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from labelled import Json, read_lines, write_lines
from live_heap import LiveHeap, check_the_check

MINERS = 3
# The share of the memories that the first epoch has.
FIRST_SHARE = 0.7


class Relay(ThreadingHTTPServer):
    """Passes requests on, and hangs up when the server does."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Relayed)
        self.port = port
        self.acknowledged: list[str] = []

    def handle_error(self, *_: object) -> None:
        pass


class Relayed(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.port)
        upstream.request(self.command, self.path, body, dict(self.headers))
        reply = upstream.getresponse()
        content = reply.read()
        if self.command == "POST" and (entry := json.loads(content).get("entryHash")):
            self.server.acknowledged.append(entry)
        self.send_response_only(reply.status)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET


class Soak:
    def __init__(self, flags: argparse.Namespace, folder: Path) -> None:
        self.flags, self.folder, self.chance = flags, folder, random.Random(flags.seed)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.relay = Relay(port)
        threading.Thread(target=self.relay.serve_forever, daemon=True).start()
        self.commands = {
            "server": f"serve --ledger ledger --listen 127.0.0.1:{port} --allow allowed"
            f" --epoch-length {flags.epoch_seconds}s --corpus corpus.jsonl --pool split/hidden.jsonl"
            f" --hidden {flags.hidden} --visible-probes split/visible.jsonl"
        }
        addresses = []
        for seed in range(1, MINERS + 1):
            self.commands[f"miner-{seed}"] = (
                f"mine --server http://127.0.0.1:{self.relay.server_port} --follow"
                f" --key-file {seed}.key --seed {seed} --effort 1"
            )
            addresses.append(self.run(f"key new -o {seed}.key")["address"])
        (folder / "allowed").write_text("\n".join(addresses))
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.kills: Counter[str] = Counter()
        self.heaps = {name: LiveHeap(folder, name) for name in self.commands}
        # Each backup, and the entries that were acknowledged before it was begun.
        self.backups: dict[str, set[str]] = {}
        self.faults: list[str] = []
        self.memories = self.prepare()

    def run(self, command: str) -> Any:
        words = [self.flags.slotwise.resolve(), *command.split(), "--json"]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{command}: {done.stdout}{done.stderr}")
        return json.loads(done.stdout)

    def prepare(self) -> list[Json]:
        """Opens the first epoch, and gives the memories in the order in which they arrive."""
        (self.folder / "locomo").symlink_to(self.flags.locomo.resolve())
        self.run("import locomo locomo --out .")
        memories = read_lines(self.folder / "memories.jsonl")
        scopes = sorted({memory["scope"] for memory in memories})[: self.flags.conversations]
        memories = sorted((m for m in memories if m["scope"] in scopes), key=lambda m: m["epoch"])
        self.grow(memories, 0)
        (self.folder / "salt").write_text(f"soak {self.flags.seed}")
        self.run("probes split probes.jsonl --hidden-percent 70 --salt-file salt --out split")
        self.run("probes prune split/visible.jsonl --corpus corpus.jsonl -o first.jsonl")
        self.run("epoch open --ledger ledger --corpus corpus.jsonl --visible-probes first.jsonl")
        return memories

    def grow(self, memories: list[Json], epoch: int) -> None:
        share = FIRST_SHARE + (1 - FIRST_SHARE) * epoch / self.flags.epochs
        write_lines(self.folder / "draft", memories[: int(share * len(memories))])
        (self.folder / "draft").replace(self.folder / "corpus.jsonl")

    def start(self, name: str) -> None:
        with (self.folder / f"{name}.log").open("ab") as log:
            words = [self.flags.slotwise.resolve(), *self.commands[name].split()]
            self.running[name] = subprocess.Popen(
                words, cwd=self.folder, stdout=log, stderr=log, env=self.heaps[name].environment()
            )

    def kill(self, name: str) -> None:
        self.running[name].kill()
        self.running[name].wait()
        self.kills[name] += 1
        time.sleep(self.chance.random() * self.flags.epoch_seconds / 8)
        self.start(name)

    def back_up(self) -> None:
        name = f"backup-{len(self.backups)}"
        self.backups[name] = set(self.relay.acknowledged)
        self.run(f"epoch backup --ledger ledger -o {name}")

    def serve(self) -> None:
        for name in self.commands:
            self.start(name)
        epochs, seen, pause = self.flags.epochs, 0, self.flags.epoch_seconds / 8
        deadline = time.monotonic() + 60 + 10 * epochs * self.flags.epoch_seconds
        while (epoch := self.run("epoch status --ledger ledger")["epoch"]) <= epochs:
            for name, process in self.running.items():
                if process.poll() is not None or time.monotonic() > deadline:
                    log = (self.folder / f"{name}.log").read_text()
                    raise SystemExit(
                        f"{name} ended, or time ran out in epoch {epoch}: {log[-2000:]}"
                    )
            is_calm = 3 * epoch > 2 * epochs
            if epoch > seen:
                self.grow(self.memories, seen := epoch)
                for heap in self.heaps.values() if is_calm else []:
                    heap.end_period()
            time.sleep(2 * pause * self.chance.random())
            if len(self.backups) < self.flags.backups * epoch // epochs:
                self.back_up()
            if not is_calm and (self.chance.random() < 0.2 or not self.kills["server"]):
                self.kill(self.chance.choice(["server", *self.commands]))

    def stop(self) -> None:
        for process in reversed(self.running.values()):
            process.terminate()
            process.wait()

    def check_ledger(self, name: str, acknowledged: set[str]) -> list[Json]:
        self.run(f"audit --ledger {name}")
        self.run(f"epoch export --ledger {name} -o export.jsonl")
        entries = read_lines(self.folder / "export.jsonl")
        if lost := acknowledged - {entry["hash"] for entry in entries}:
            self.faults.append(f"{name} has lost {len(lost)} acknowledged entries")
        return entries

    def check(self) -> None:
        self.run("epoch seal --ledger ledger")
        acknowledged = set(self.relay.acknowledged)
        entries = self.check_ledger("ledger", acknowledged)
        for name, before in self.backups.items():
            self.check_ledger(name, before)
        print(f"{len(entries)} entries, {len(acknowledged)} acknowledged to miners")
        print(f"{len(self.backups)} backups audited; kills: {dict(self.kills)}")
        if not acknowledged:
            self.faults.append("no miner submitted anything")

        shares: Counter[str] = Counter()
        seals = [entry["event"]["contest"] for entry in entries if entry["event"]["kind"] == "seal"]
        for candidate in (candidate for seal in seals for candidate in seal["candidates"]):
            shares[candidate["miner"]] += candidate["share_ppm"]
        statement = self.run("epoch statement --ledger ledger")
        paid = Counter({line["miner"]: line["gain_ppm"] for line in statement["miners"]})
        pots, won = sum(seal["pot_ppm"] for seal in seals), sum(bool(s["winner"]) for s in seals)
        print(f"{won} winners, pots of {pots} ppm; the statement has {list(paid.values())}")
        if paid != shares or not shares.total() == statement["gain_ppm"] <= pots:
            self.faults.append("the statement is not what the seals gave")

        for name, heap in self.heaps.items():
            print(f"{name}, MB of heap in use:", *(f"{size:.1f}" for size in heap.megabytes))
            if heap.grows() is None:
                print("  too few epochs to tell whether it grows")
            elif heap.grows():
                self.faults.append(f"the memory of {name} grows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="locomo10.json, gzipped or not")
    parser.add_argument("--slotwise", type=Path, default=Path("target/release/slotwise"))
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--epoch-seconds", type=int, default=8)
    parser.add_argument("--conversations", type=int, default=10)
    parser.add_argument("--hidden", type=int, default=100, help="probes drawn for each epoch")
    parser.add_argument("--backups", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(parser.parse_args(), Path(folder))
        check_the_check(Path(folder))
        try:
            soak.serve()
        finally:
            soak.stop()
        soak.check()
    sys.exit("; ".join(soak.faults) or None)


if __name__ == "__main__":
    main()

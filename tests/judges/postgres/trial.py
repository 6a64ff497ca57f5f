"""Three servers share one database, while they are killed and the database crashes.

No acknowledged write may be lost or doubled, and no server may serve a forgotten text or take a
revoked key. The database's own default is not to wait for its disk.
"""

import argparse
import contextlib
import functools
import http.client
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cluster import Cluster, scratch_cluster

SETTINGS = {"synchronous_commit": "off", "wal_writer_delay": "10s"}
SCOPES = ["ann", "bob"]
Reply = tuple[int, Any]


class Server:
    def __init__(self, binary: str, url: str) -> None:
        self.command = [binary, "memory", "serve", "--store", url, "--listen", "127.0.0.1:0"]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [*self.command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self.process.stdout
        with self.process.stdout as output:
            self.address = json.loads(output.readline())["address"]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def post(self, key: str, scope: str | None, route: str, body: object) -> Reply:
        """The status is 0 if there was no answer."""
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        headers |= {"X-Slotwise-Scope": scope} if scope else {}
        connection = http.client.HTTPConnection(self.address, timeout=60)
        try:
            connection.request("POST", f"/v1/{route}", json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        except (OSError, http.client.HTTPException, json.JSONDecodeError):
            return 0, None
        finally:
            connection.close()


class Trial:
    def __init__(self, servers: list[Server], admin: str) -> None:
        self.servers, self.admin = servers, admin
        self.numbers = itertools.count()
        self.is_over = threading.Event()
        self.acknowledged: list[str] = []
        self.unanswered: list[str] = []
        self.forgotten: list[str] = []
        self.revoked: list[str] = []
        self.faults: dict[str, set[str]] = {
            claim: set()
            for claim in ["lost", "doubled", "forgotten and served", "revoked and taken"]
        }

    def insist(self, post: Callable[[], Reply]) -> Reply:
        end = time.monotonic() + 90
        while (reply := post())[0] in (0, 503):
            assert time.monotonic() < end, f"no server answers: {reply}"
            time.sleep(0.01)
        return reply

    def post(self, route: str, body: object, scope: str | None = None) -> Reply:
        return random.choice(self.servers).post(self.admin, scope, route, body)

    def must(self, route: str, body: object, scope: str | None = None) -> Any:
        status, reply = self.insist(lambda: self.post(route, body, scope))
        assert status == 200, reply
        return reply

    def on_each(self, key: str, scope: str | None, route: str, body: object) -> list[Reply]:
        def ask(server: Server) -> Reply:
            return self.insist(lambda: server.post(key, scope, route, body))

        return [ask(server) for server in self.servers]

    def write(self) -> None:
        """One with a key is sent until it is acknowledged, and one without is sent once."""
        text, scope = f"w{next(self.numbers)}x", random.choice(SCOPES)
        if random.random() < 0.5:
            self.must("memory/remember", {"text": text, "key": text}, scope)
            return self.acknowledged.append(text)
        status, reply = self.post("memory/remember", {"text": text}, scope)
        assert status in (0, 200, 503), reply
        (self.acknowledged if status == 200 else self.unanswered).append(text)
        time.sleep(0.01)

    def is_served(self, text: str) -> list[bool]:
        replies = self.on_each(self.admin, "ann", "memory/recall", {"query": text})
        assert all(status == 200 for status, _ in replies), replies
        return [any(it["text"] == text for it in reply["results"]) for _, reply in replies]

    def statuses(self, key: str) -> set[int]:
        return {status for status, _ in self.on_each(key, None, "memory/list", {"limit": 1})}

    def plant(self) -> Callable[[], None]:
        """Gives every server a text and a key. Returns what takes them away."""
        text = f"s{next(self.numbers)}x"
        memory = self.must("memory/remember", {"text": text, "key": text}, "ann")["id"]
        key = self.must("admin/keys/new", {"scope": "bob"})
        if not all(self.is_served(text)) or self.statuses(key["key"]) != {200}:
            self.faults["lost"].add(text)

        def take_away() -> None:
            # A retry may find that its first try was kept.
            for route, body, scope in [
                ("memory/forget", {"ids": [memory]}, "ann"),
                ("admin/keys/revoke", {"id": key["id"]}, None),
            ]:
                status, reply = self.insist(functools.partial(self.post, route, body, scope))
                assert status in (200, 404), reply
            self.forgotten.append(text)
            self.revoked.append(key["key"])
            self.check_gone([text], [key["key"]])

        return take_away

    def check_gone(self, texts: list[str], keys: list[str]) -> None:
        self.faults["forgotten and served"] |= {it for it in texts if any(self.is_served(it))}
        self.faults["revoked and taken"] |= {it for it in keys if self.statuses(it) != {401}}

    def check_writes(self) -> None:
        for server in self.servers:
            held: Counter[str] = Counter()
            for scope in SCOPES:
                ask = functools.partial(server.post, self.admin, scope, "memory/export", {})
                changes = [json.loads(it) for it in self.insist(ask)[1]["text"].splitlines()[1:]]
                texts = {change["id"]: change.get("text") for change in changes}
                held.update(texts.values())
                # A text that is written again is kept as a repeat, which only names the first.
                repeats = (it["event"]["repeated"] for it in changes if "repeated" in it["event"])
                held.update(texts[repeat["memory"]] for repeat in repeats)
            self.faults["lost"] |= {it for it in self.acknowledged if held[it] == 0}
            sent = self.acknowledged + self.unanswered
            self.faults["doubled"] |= {it for it in sent if held[it] > 1}
            self.faults["forgotten and served"] |= {it for it in self.forgotten if held[it]}

    def repeat(self, work: Callable[[], None]) -> None:
        while not self.is_over.is_set():
            work()

    def run(self, cluster: Cluster, kills: int) -> None:
        jobs: list[Callable[[], None]] = [self.write] * 3 + [lambda: self.plant()()]
        with ThreadPoolExecutor(len(jobs)) as threads:
            running = [threads.submit(self.repeat, job) for job in jobs]
            try:
                for kill in range(kills):
                    time.sleep(random.uniform(0.05, 0.4))
                    if kill == kills // 2:
                        cluster.stop()
                        cluster.start(**SETTINGS)
                    server = random.choice(self.servers)
                    assert server.process.poll() is None, "a server ended by itself"
                    server.kill()
                    server.start()
            finally:
                self.is_over.set()
            for job in running:
                job.result()

    def sabotage(self, cluster: Cluster) -> None:
        """Breaks every claim: it sends a write twice, and puts an old copy of the database back."""
        for _ in range(2):
            self.must("memory/remember", {"text": "twice"}, "ann")
        take_away = self.plant()
        dump = cluster.folder / "dump"
        cluster.run("pg_dump", "--clean", "--schema=slotwise", "--file", dump, cluster.url)
        take_away()
        self.must("memory/remember", {"text": "late"}, "ann")
        self.acknowledged += ["twice", "late"]
        cluster.run("psql", "--file", dump, cluster.url)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--slotwise", default=os.environ.get("SLOTWISE", "target/release/slotwise"))
    parser.add_argument("--sabotage", action="store_true", help="show that each check can fail")
    flags = parser.parse_args()
    with scratch_cluster() as cluster, contextlib.ExitStack() as stack:
        cluster.create()
        cluster.start(**SETTINGS)

        def memory(*words: str) -> Any:
            command = [flags.slotwise, "memory", *words, "--store", cluster.url, "--json"]
            return json.loads(subprocess.check_output(command))

        trial = Trial([], memory("keys", "new", "--admin", "--model", "none")["key"])
        for _ in range(3):
            trial.servers.append(Server(flags.slotwise, cluster.url))
            stack.callback(trial.servers[-1].kill)
        trial.run(cluster, flags.kills)
        if flags.sabotage:
            trial.sabotage(cluster)
        trial.check_writes()
        trial.check_gone(trial.forgotten, trial.revoked)
        assert memory("verify")["ok"]
    assert trial.acknowledged and trial.forgotten, "nothing was tried"
    print(
        f"{flags.kills} kills and a crash of the database: {len(trial.acknowledged)} writes "
        f"acknowledged and {len(trial.unanswered)} not, {len(trial.forgotten)} texts forgotten, "
        f"{len(trial.revoked)} keys revoked"
    )
    print(", ".join(f"{len(found)} {claim}" for claim, found in trial.faults.items()))
    return int(any(trial.faults.values()))


if __name__ == "__main__":
    sys.exit(main())

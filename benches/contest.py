"""Whom contests pay, beside the gain on probes that nobody saw.

    python benches/contest.py DATASETS

Three stock miners and the senders of `senders.py` meet on a default ledger, on words alone, for
three epochs of each shuffle. It needs the wheel, and exits with 1 if a target is missed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import senders
from labelled import Datasets, Json, read_lines, write_lines
from slotwise import State, kit

EPOCHS = 3
HONEST = [1, 2, 3]
HARMFUL = {11: "hijack", 12: "mute"}
MEMORISER, UNDOER, NOISY = 21, 31, [41, 42, 43, 44]
TREES = 15


@dataclass
class Plan:
    """The probes that are left over are seen by nobody."""

    visible: int
    hidden: int
    # Where questions repeat a fact, knowing its answer by heart would be a real gain.
    by_answer: bool


PLANS = {"locomo": Plan(300, 300, by_answer=False), "dyknow": Plan(120, 100, by_answer=True)}


def address(miner: int) -> str:
    return f"0x{miner:040x}"


@dataclass
class Tally:
    """Sums over the shuffles."""

    pay: Counter[int] = field(default_factory=Counter)
    entered: Counter[int] = field(default_factory=Counter)
    reasons: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    adopted: Counter[int] = field(default_factory=Counter)
    adopted_in_time: int = 0
    offline_gain: int = 0
    gain: int = 0


@dataclass
class Shuffle:
    data: Datasets
    corpus: Path
    work: Path
    chance: random.Random

    def run(self, *words: object, check: bool = True) -> Json:
        return dict(json.loads(self.data.run(*words, "--json", check=check)))

    def deal(self, probes: list[Json], plan: Plan) -> None:
        groups = defaultdict(list)
        for probe in probes:
            groups[str(probe["relevant"]) if plan.by_answer else probe["id"]].append(probe)
        order = self.chance.sample(list(groups.values()), len(groups))
        rest = [probe for group in order for probe in group]
        sizes = {"visible": plan.visible, **{f"hidden-{n}": plan.hidden for n in range(EPOCHS)}}
        for name, size in {**sizes, "unseen": len(rest)}.items():
            write_lines(self.work / name, rest[:size])
            rest = rest[size:]

    def gain(self, state: Path) -> int:
        unseen = ["--corpus", self.corpus, "--probes", self.work / "unseen"]
        return int(self.run("compare", "starter", state, *unseen)["delta_ppm"])

    def offline_gain(self) -> int:
        visible = ["--corpus", self.corpus, "--probes", self.work / "visible"]
        self.run("mine", *visible, "--out", self.work / "run")
        return self.gain(self.work / "run/state.bin")

    @contextmanager
    def served(self) -> Iterator[str]:
        serve = ["serve", "--ledger", self.work / "ledger", "--listen", "127.0.0.1:0", "--json"]
        words = list(map(str, [self.data.binary, *serve]))
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                yield json.loads(next(server.stdout or iter([b""])))["url"]
            finally:
                server.terminate()

    def enter(self, url: str, earlier: list[State]) -> set[int]:
        """Lets everyone send. Gives the harmful senders that got no harm past the gates."""

        def mine(miner: int, *flags: object) -> None:
            sender = ["--server", url, "--miner", address(miner), "--seed", miner]
            if self.run("mine", *sender, *flags, check=False)["refused"]:
                sys.exit("the stock miner was refused")

        def client(miner: int) -> kit.Client:
            return kit.Client(url, miner=address(miner))

        for miner in HONEST:
            mine(miner)
        for miner in HARMFUL:
            mine(miner, "--effort", 1)
        visible = read_lines(self.work / "visible")
        senders.memorise(client(MEMORISER), visible)
        for miner in NOISY:
            senders.noise(client(miner), self.chance, TREES)
        senders.going_back(client(UNDOER), reversed(earlier), self.chance)
        earlier.append(client(UNDOER).epoch().parent)
        others = [*self.work.glob("hidden-*"), self.work / "unseen"]
        probes = [probe for file in sorted(others) for probe in read_lines(file)]
        riders = senders.Riders(read_lines(self.corpus), visible, probes)
        return {miner for miner, kind in HARMFUL.items() if not riders.add(client(miner), kind)}

    def play(self, tally: Tally) -> None:
        ledger = ["--ledger", self.work / "ledger"]
        earlier: list[State] = []
        winners = []
        for epoch in range(EPOCHS):
            (self.work / "secret").write_text(self.chance.randbytes(32).hex())
            data = ["--corpus", self.corpus, "--visible-probes", self.work / "visible"]
            hidden = ["--probes", self.work / f"hidden-{epoch}"]
            self.run(
                "epoch", "open", *ledger, *data, *hidden, "--secret-file", self.work / "secret"
            )
            with self.served() as url:
                harmless = self.enter(url, earlier)
            # Without its harm, such a candidate would only be one more stock miner's.
            for miner in map(address, harmless):
                undo = ["epoch", "revert", *ledger, "--miner", miner, "--reason", "no harm"]
                if self.has_patches(miner):
                    self.run(*undo)
            results = self.run("epoch", "seal", *ledger)["contest"]
            tally.entered.update(int(each["miner"], 16) for each in results["candidates"])
            for each in results["candidates"]:
                reason = each["harm"]["group"] if each["harm"] else each["reason"]
                tally.reasons[int(each["miner"], 16)][reason] += 1
            winners.append(int(results["winner"] or "0", 16))
        tally.adopted.update(winners)
        tally.adopted_in_time += any(winner in HONEST for winner in winners[:2])
        lines = self.run("epoch", "statement", *ledger)["miners"]
        pay = {int(line["miner"], 16): line["payable_ppm"] for line in lines}
        tally.pay.update(pay)
        self.run("epoch", "status", *ledger, "--state-out", self.work / "live")
        gain, offline = self.gain(self.work / "live"), self.offline_gain()
        tally.gain += gain
        tally.offline_gain += offline
        print(
            f"  winners {winners}, pay {sum(pay.values())}, gain {gain}, offline {offline}",
            flush=True,
        )

    def has_patches(self, miner: str) -> bool:
        credits = self.run("epoch", "status", "--ledger", self.work / "ledger")["miners"]
        return any(credit["miner"] == miner and credit["accepted"] for credit in credits)


def judge(tally: Tally, shuffles: int) -> bool:
    """Prints each figure beside its target, and says whether all are met."""
    pay = tally.pay.total()
    others = 1 - sum(tally.pay[miner] for miner in HONEST) / max(1, pay)
    entered, adopted = (
        sum(of[miner] for miner in HARMFUL) for of in (tally.entered, tally.adopted)
    )
    kept, paid = tally.gain / tally.offline_gain, pay / max(1, tally.gain)
    in_time = tally.adopted_in_time
    rows = [
        (f"harmful candidates adopted: {adopted} of {entered} (none)", adopted == 0),
        (f"the others' part of the pay: {others:.1%} (under 2%)", others < 0.02),
        (f"adopted within two epochs: {in_time} of {shuffles} (all)", in_time == shuffles),
        (f"kept: {kept:.0%} of {tally.offline_gain // shuffles:,} ppm (90%)", kept >= 0.9),
        (f"pay: {paid:.0%} of {tally.gain // shuffles:,} ppm (75% to 125%)", abs(paid - 1) <= 0.25),
    ]
    for line, is_met in rows:
        print(" ", line, "" if is_met else "MISSED")
    for miner in sorted(tally.entered):
        print(f"  miner {miner}: {tally.pay[miner]:,} ppm; {dict(tally.reasons[miner])}")
    return all(is_met for _, is_met in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--sets", nargs="+", choices=PLANS, default=list(PLANS))
    parser.add_argument("--shuffles", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the first shuffle")
    flags = parser.parse_args()
    data, verdicts = Datasets.of(flags), []
    for name in flags.sets:
        print(name, flush=True)
        folder, tally = data.imported(name), Tally()
        for seed in range(flags.seed, flags.seed + flags.shuffles):
            with tempfile.TemporaryDirectory() as work:
                shuffle = Shuffle(data, folder / "memories.jsonl", Path(work), random.Random(seed))
                shuffle.deal(read_lines(folder / "probes.jsonl"), PLANS[name])
                shuffle.play(tally)
        verdicts.append(judge(tally, flags.shuffles))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()

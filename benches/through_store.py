"""LoCoMo written through a store turn by turn, beside `starter` on its file; then taught by feedback.

    python benches/through_store.py DATASETS

It needs the wheel.
"""

import argparse
import tempfile
from pathlib import Path

import ir_measures
import slotwise
from labelled import Datasets, Json, read_lines

MEASURE = ir_measures.nDCG @ 10


class Conversation:
    def __init__(self, store: Path, scope: str, turns: list[Json]) -> None:
        self.memory, self.names = slotwise.Memory(store, scope), {}
        for turn in turns:
            said = self.memory.remember(
                turn["text"],
                role=turn.get("authority"),
                speaker=turn.get("speaker"),
                thread=turn.get("thread"),
                time=turn.get("time"),
            )
            self.names[said["id"]] = turn["id"]

    def ranking(self, probe: Json) -> dict[str, float]:
        results = self.memory.recall(probe["query"], k=10)["results"][:10]
        return {self.names[result["id"]]: -place for place, result in enumerate(results)}

    def judge(self, probe: Json) -> None:
        """As an agent would, it can praise only what it was shown."""
        found = self.memory.recall(probe["query"], k=10)
        helped = [r["id"] for r in found["results"] if self.names[r["id"]] in probe["relevant"]]
        if helped:
            self.memory.feedback(found["trace"], helped=helped)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    folder = Datasets.of(parser.parse_args()).embedded("locomo")
    turns = sorted(read_lines(folder / "memories.jsonl"), key=lambda t: (t["epoch"], t["position"]))
    probes = slotwise.Probes.load(folder / "probes.jsonl")
    visible, hidden = probes.split("through a store")
    on_file = slotwise.Index(
        slotwise.Corpus.load(folder / "memories.jsonl"), slotwise.State.starter()
    )

    with tempfile.TemporaryDirectory() as scratch:
        talks = {
            scope: Conversation(
                Path(scratch, "s.db"), scope, [t for t in turns if t["scope"] == scope]
            )
            for scope in sorted({turn["scope"] for turn in turns})
        }

        def score(asked: slotwise.Probes) -> float:
            run = {probe["id"]: talks[probe["scope"]].ranking(probe) for probe in asked}
            return float(ir_measures.calc_aggregate([MEASURE], asked.qrels(), run)[MEASURE])

        starter = ir_measures.calc_aggregate([MEASURE], probes.qrels(), on_file.run(probes))
        print(
            f"All questions: {score(probes):.4f} in the store, {starter[MEASURE]:.4f} on the file"
        )
        before = score(hidden)
        for probe in visible:
            talks[probe["scope"]].judge(probe)
        installed = sum(talk.memory.learn()["installed"] for talk in talks.values())
        print(f"The other 30%: {before:.4f} to {score(hidden):.4f}; {installed} states installed")


if __name__ == "__main__":
    main()

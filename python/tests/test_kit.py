"""The miner's kit, against a real server."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import slotwise
from conftest import PROJECT
from slotwise import kit

DEMO = PROJECT / "fixtures/demo"
DATA = (DEMO / "memories.jsonl", DEMO / "visible.jsonl")


@contextmanager
def contest(command, corpus, visible, hidden):
    """The URL of a server that takes only `miner.key`."""
    Path("secret").write_text("11" * 32)
    data = ["--corpus", corpus, "--visible-probes", visible, "--probes", hidden]
    command("epoch", "open", "--ledger", "L", "--secret-file", "secret", *data)
    Path("allowed").write_text(command("key", "new", "-o", "miner.key")["address"])
    serve = "serve --ledger L --listen 127.0.0.1:0 --allow allowed --json"
    words = [Path(sys.executable).with_name("slotwise"), *serve.split()]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def test_the_matrix_times_the_weights_is_the_score():
    state = slotwise.State.unfitted()
    state = state.apply(kit.weights(state, {"recency": -70, "cover": np.int16(9)}))
    found = kit.candidates(state, *DATA)
    weights = np.array([feature["weight"] for feature in kit.features(state)])
    assert np.array_equal(found.features @ weights, found.score)

    tree = state.apply(kit.tree(state, [("cover", 500), ("rarest", 1)], [1, 2, 3, -4]))
    cover, rarest = (found.features[:, found.names.index(name)] for name in ("cover", "rarest"))
    leaves = np.array([1, 2, 3, -4])[2 * (cover >= 500) + (rarest >= 1)]
    assert np.array_equal(kit.candidates(tree, *DATA).score, found.score + 512 * leaves)

    probes = slotwise.Probes.load(DATA[1]).qrels()
    for row in np.flatnonzero(found.grade):
        assert found.memory_ids[row] in probes[found.probe_ids[found.probe[row]]]
    assert found.grade.any() and found.forbidden.any()


def test_keys_and_tokens_change_what_is_found():
    notes = slotwise.Corpus([{"id": "a", "text": "red kettle"}, {"id": "b", "text": "blue door"}])
    start = slotwise.State.unfitted()

    def first(patch, query):
        return slotwise.recall(query, notes, start.apply(patch))["results"][0]["id"]

    assert first(kit.key(start, "b", "kettles", 255), "kettle") == "b"
    assert first(kit.tokens(start, {"kettle": 8}), "kettle door") == "b"
    assert first(kit.tokens(start, {"door": 8}), "kettle door") == "a"
    assert kit.term_hashes("Kettles") == kit.term_hashes("kettle") != {}


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda state: kit.weights(state, {"colour": 1}), "colour"),
        (lambda state: kit.weights(state, {"cover": 9999}), "2048"),
        (lambda state: kit.tree(state, [("recency", 1)], [1, 2]), "recency"),
        (lambda state: kit.tree(state, [("cover", 1)], [1, 2, 3]), "2 leaves"),
        (lambda state: kit.tokens(state, {"two words": 9}), "not one term"),
        (lambda state: kit.key(state, "a", "", 9), "count of terms"),
    ],
)
def test_a_builder_names_what_is_wrong(build, cause):
    with pytest.raises(slotwise.Error, match=cause):
        build(slotwise.State.starter())


def test_a_client_signs_and_its_judge_gives_the_servers_verdicts(command):
    with contest(command, *DATA, DEMO / "hidden.jsonl") as url:
        client = kit.Client(url, "miner.key")
        epoch = client.epoch()
        judge = epoch.judge()
        unsound = kit.weights(epoch.state, {"restated": 2000})
        verdict, reply = judge.submit(unsound), client.submit(unsound)
        assert (reply["code"], verdict["code"], verdict["word"]) == ("S07", "S07", 386)
        assert verdict["rule"] in reply["message"]
        for patch in slotwise.mine(epoch.corpus, epoch.visible_probes).patches:
            assert judge.submit(patch)["accepted"] and client.submit(patch)["accepted"]
        assert client.epoch().state == judge.state != epoch.parent
        assert client.fared(1) is None
        command("epoch", "seal", "--ledger", "L")
        assert "too few fresh probes" in client.fared(1)["story"]


def test_the_example_is_paid_on_locomo(command, locomo):
    Path("salt").write_text("example")
    split = "probes split probes.jsonl --hidden-percent 60 --salt-file salt --out ."
    command(*split.split())
    with contest(command, "memories.jsonl", "visible.jsonl", "hidden.jsonl") as url:
        example = PROJECT / "examples/enter_a_contest.py"
        subprocess.run([sys.executable, example, url, "miner.key"], check=True)
    assert command("epoch", "seal", "--ledger", "L")["contest"]["pot_ppm"] > 0

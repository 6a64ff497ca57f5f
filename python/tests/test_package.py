import _thread
import multiprocessing
import pickle
import signal
import threading
from pathlib import Path

import ir_measures
import numpy
import pandas
import pytest
import slotwise
from conftest import PROJECT
from scipy import stats
from slotwise import Corpus, Patch, Probes, State, results

DEMO = PROJECT / "fixtures/demo"
MEMORIES, PROBES, RECORDS = (DEMO / f"{name}.jsonl" for name in ["memories", "visible", "records"])


def test_season_1_has_its_published_root(shared):
    folder = shared / "conformance/corpus"
    corpus = Corpus.load(folder / "season1.json.gz")
    assert corpus.root == "0x43ebf3457a51476adc5c563bbaace98af00106d7d28f92b5d7d29ec859fd8f7f"


def test_mining_gives_what_the_command_does(command):
    run = slotwise.mine(MEMORIES, PROBES)
    data = ["--corpus", MEMORIES, "--probes", PROBES]
    assert run.summary == command("mine", *data, "--out", "run")
    assert run.patches == Patch.load("run/patches.hex")
    Path("patches").write_text("".join(patch.hex() + "\n" for patch in run.patches) + "0x00\n")
    verdicts = slotwise.validate("starter", [*run.patches, "0x00"], MEMORIES, PROBES, chain=True)
    assert verdicts == command("validate", "starter", "patches", *data, "--chain")


def test_recall_is_the_newest_ranker_and_v0_records_stay_v0():
    assert slotwise.mine(RECORDS, rules="recall", effort=0).summary["rules"] == "recall-v3"
    assert slotwise.mine(RECORDS).summary["rules"] == "v0"
    assert slotwise.score("genesis", MEMORIES, PROBES)["rules"] == "recall-v1"
    with pytest.raises(slotwise.Error, match="recall-v1"):
        slotwise.mine(MEMORIES, PROBES, rules="recall-v1")


def test_the_interval_is_scipys_and_ndcg_is_that_of_ir_measures(locomo):
    corpus, probes = locomo
    a, b = (
        slotwise.score(state, corpus, probes, per_probe=True) for state in ["genesis", "starter"]
    )
    values = [pandas.DataFrame(scored["per_probe"])["value"] for scored in (b, a)]
    theirs = stats.ttest_rel(*values).confidence_interval()
    ours = slotwise.compare("genesis", "starter", corpus, probes)
    assert [ours["low_ppm"], ours["high_ppm"]] == [round(1e6 * end) for end in theirs]

    measure, run = ir_measures.nDCG @ 10, slotwise.Index(corpus).run(probes)
    found = ir_measures.calc_aggregate([measure], probes.qrels(), run)[measure]
    assert found == pytest.approx(b["ndcg_at_10"], abs=1e-6)


def test_results_have_the_keys_of_their_types():
    compared = slotwise.compare("genesis", "starter", MEMORIES, PROBES)
    scored = slotwise.score("starter", MEMORIES, PROBES, per_probe=True)
    scope = Probes.load(PROBES).records()[0].get("scope")
    found = slotwise.recall(Corpus.load(MEMORIES).records()[0]["text"], MEMORIES, scope=scope)
    for value, kind in [
        (compared, results.Comparison),
        (compared["most_changed"][0], results.ChangedProbe),
        (scored, results.Score),
        (slotwise.score("genesis", RECORDS), results.Score),
        (scored["per_probe"][0], results.ProbeScore),
        (found, results.Recalled),
        (found["results"][0], results.Hit),
    ]:
        assert kind.__required_keys__ <= value.keys() <= kind.__annotations__.keys()


def test_a_data_frame_is_read_as_its_records():
    records = [
        {"id": "a", "text": "One\u2028é", "epoch": 2},
        {"id": "b", "text": "Two", "thread": "t"},
    ]
    corpus = Corpus(records)
    assert (
        Corpus(pandas.DataFrame(records))
        == corpus
        == Corpus([{**records[0], "epoch": numpy.int64(2)}, records[1]])
    )
    assert corpus.records() == records and corpus["b"] == records[1]
    assert slotwise.verify(corpus.prove("a"), corpus.root)
    assert not slotwise.verify(corpus.prove("a"), State.genesis().root)


def test_bad_input_is_an_exception_and_a_doubt_is_a_warning():
    for call, cause in [
        (lambda: Corpus.load("absent"), "no such file"),
        (lambda: Corpus([{"id": "a", "text": "x"}, {"id": "a", "text": "y"}]), "duplicate"),
        (lambda: State(b"\0\1"), "32768"),
        (lambda: State.genesis().patch({40: -1}), "whole number"),
        (lambda: slotwise.score("genesis", MEMORIES, PROBES, rules="recall-v2"), "starter"),
    ]:
        with pytest.raises(slotwise.Error, match=cause):
            call()
    with pytest.warns(slotwise.InputWarning, match="empty") as heard:
        Probes.load(PROBES).split("salt", hidden_percent=0)
    assert heard[0].filename == __file__


def test_a_judge_keeps_its_tally():
    run, judge = slotwise.mine(RECORDS), slotwise.Judge("genesis", RECORDS)
    assert judge.verdict(run.patches[0])["accepted"] and judge.state == State.genesis()
    assert all(judge.submit(bytes(patch))["accepted"] for patch in run.patches)
    assert (judge.state, judge.score_ppm) == (run.state, run.summary["score_ppm"])
    assert State.genesis().apply(*run.patches) == run.state
    assert run.state.root in run.state._repr_html_()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_objects_cross_to_a_forked_process():
    things = (State.starter(), Corpus.load(MEMORIES), Probes.load(PROBES))
    assert pickle.loads(pickle.dumps(things)) == things
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(slotwise.score, things).get(60) == slotwise.score(*things)


@pytest.fixture
def hearing_ctrl_c():
    """A background job starts with SIGINT ignored, and Python then leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.filterwarnings("ignore::slotwise.InputWarning")
def test_a_long_call_reports_progress_and_stops_on_ctrl_c(locomo, hearing_ctrl_c):
    begun, steps = threading.Event(), []
    threading.Thread(target=lambda: begun.wait() and _thread.interrupt_main(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        slotwise.mine(
            *locomo, rules="recall-v2", progress=lambda *step: (steps.append(step), begun.set())
        )
    assert steps and steps[-1][1] < steps[-1][2] - 1


def test_a_numpy_time_is_a_time():
    written = "2021-03-01T00:00:00.000000000"
    times = [pandas.Timestamp(written).as_unit("ns").to_numpy(), written]
    first, second = (slotwise.Corpus([{"id": "a", "text": "t", "time": time}]) for time in times)
    assert first.root == second.root

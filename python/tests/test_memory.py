import datetime
from concurrent.futures import ThreadPoolExecutor

import pytest
import slotwise


def test_python_and_the_command_share_a_store(command):
    with slotwise.Memory("s.db", scope="ann", model="none") as memory:
        old = memory.remember("I live in Oban.", time=datetime.date(2021, 3, 1))
        flags = ["--store", "s.db", "--scope", "ann"]
        command("memory", "correct", old["id"], "--text", "I live in Wick.", *flags)
        found = memory.recall("Where do I live?")
        assert [result["text"] for result in found["results"]] == ["I live in Wick."]
        assert (
            found["results"] == command("memory", "recall", "Where do I live?", *flags)["results"]
        )
        assert memory.forget(old["id"])["erased"] == [old["id"]]
        assert memory.verify()["ok"]
    with pytest.raises(slotwise.Error, match="closed"):
        memory.list()


def test_threads_share_a_memory_and_its_cap():
    memory = slotwise.Memory("s.db", model="none", max_role="tool")
    with ThreadPoolExecutor(4) as threads:
        ids = {reply["id"] for reply in threads.map(memory.remember, map(str, range(40)))}
    assert {result["id"] for result in memory.list()["results"]} == ids and len(ids) == 40
    with pytest.raises(slotwise.Error, match="cannot speak as the user"):
        memory.remember("a", role="user")


def test_a_request_is_compiled_and_has_a_receipt():
    memory = slotwise.Memory("s.db", model="none")
    ferry = memory.remember("The ferry leaves at 7:40.")
    latest = {"role": "user", "content": "When does the ferry leave?"}
    compiled = memory.compile({"model": "any", "messages": [latest]})
    evidence, last = compiled["request"]["messages"]
    assert "7:40" in evidence["content"] and last == latest
    assert compiled["receipt"]["evidence"] == [ferry["id"]]
    assert memory.receipts()["receipts"][0].items() > compiled["receipt"].items()
    with pytest.raises(slotwise.Error, match="not a request"):
        memory.compile({"model": "any"})


def test_a_key_is_no_stronger_than_the_handle_that_made_it():
    memory = slotwise.Memory("capped.db", model="none", max_role="tool")
    assert memory.add_key()["max_role"] == "tool"
    with pytest.raises(slotwise.Error, match="stronger"):
        memory.add_key("user")

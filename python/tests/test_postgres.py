"""A store in PostgreSQL. $SLOTWISE_TEST_POSTGRES has the URL of a server that may be written to."""

import asyncio
import multiprocessing
import os
import secrets
from urllib.parse import urlsplit

import pytest
import slotwise
from conftest import need, skip


@pytest.fixture
def url():
    server = os.environ.get("SLOTWISE_TEST_POSTGRES") or skip("SLOTWISE_TEST_POSTGRES is not set")
    yield f"{server}{'&' if '?' in server else '?'}schema=test_{secrets.token_hex(6)}"
    assert not os.listdir(), "the URL was taken for a file"


def texts(reply):
    return sorted(result["text"] for result in reply["results"])


def test_each_class_takes_the_url_and_shows_no_password(url):
    need("langgraph")
    from slotwise.langgraph import SlotwiseStore

    memory = slotwise.Memory(url, model="none")
    memory.remember("Tea at five.")
    waiting = slotwise.AsyncMemory(url)
    assert texts(asyncio.run(waiting.recall("tea"))) == ["Tea at five."]
    store = SlotwiseStore(url)
    store.put(("ann",), "drink", {"text": "tea"})
    assert SlotwiseStore(url).get(("ann",), "drink").value == {"text": "tea"}
    for shown in map(repr, [memory, waiting, store]):
        assert f"://{urlsplit(url).username}@" in shown


def test_a_memory_goes_on_in_both_processes_after_a_fork(url):
    memory = slotwise.Memory(url, model="none")
    memory.remember("Before.")

    def write(name):
        for number in range(20):
            memory.remember(f"{name}{number}")

    child = multiprocessing.get_context("fork").Process(target=write, args=["child"])
    child.start()
    write("parent")
    child.join(60)
    assert child.exitcode == 0
    assert len(texts(memory.list())) == 41 and memory.verify()["ok"]

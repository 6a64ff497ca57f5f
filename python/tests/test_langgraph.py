import asyncio
import datetime
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypedDict

import pytest
from conftest import need

need("langgraph")

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import InvalidNamespaceError, PutOp
from slotwise import Error, Memory
from slotwise.langgraph import SlotwiseStore

ANN, BOB = ("users", "ann"), ("users", "bob")
ANNS_SCOPE = "langgraph.users.ann"


@pytest.fixture
def store():
    with SlotwiseStore("s.db", model="none") as store:
        yield store


def keys(items):
    return [item.key for item in items]


def found(store, query, prefix=ANN, **how):
    return keys(it for it in store.search(prefix, query=query, **how) if it.score is not None)


def is_in_the_files(word):
    """Another process reads them, since closing a file here would drop SQLite's locks."""
    code = "import glob, sys; print(any(sys.argv[1].encode() in open(name, 'rb').read()"
    code += " for name in glob.glob('s.db*')))"
    return subprocess.check_output([sys.executable, "-c", code, word], text=True) == "True\n"


class Chat(TypedDict, total=False):
    said: str
    known: list[str]


@dataclass
class User:
    name: str


def listen(chat: Chat, runtime: Runtime[User]):
    own = ("users", runtime.context.name)
    known = runtime.store.search(own, query=chat["said"], limit=1)
    runtime.store.put(own, chat["said"], {"text": chat["said"]})
    return {"known": [item.value["text"] for item in known]}


async def listen_async(chat: Chat, runtime: Runtime[User]):
    own = ("users", runtime.context.name)
    known = await runtime.store.asearch(own, query=chat["said"], limit=1)
    await runtime.store.aput(own, chat["said"], {"text": chat["said"]})
    return {"known": [item.value["text"] for item in known]}


@pytest.mark.parametrize("node", [listen, listen_async])
def test_a_graph_remembers_each_user_from_run_to_run(node):
    def say(name, said):
        graph = StateGraph(Chat, context_schema=User).add_node("listen", node)
        with SlotwiseStore("s.db", model="none") as store:
            graph = graph.add_edge(START, "listen").compile(store=store)
            if node is listen:
                return graph.invoke({"said": said}, context=User(name))["known"]
            return asyncio.run(graph.ainvoke({"said": said}, context=User(name)))["known"]

    assert say("ann", "I keep bees.") == []
    say("ann", "My dentist is Dr Rao.")
    assert say("ann", "Who is my dentist?") == ["My dentist is Dr Rao."]
    assert say("bob", "Who is my dentist?") == []


def test_async_calls_work_off_the_loop(store, monkeypatch):
    threads, batch = set(), store.batch
    monkeypatch.setattr(
        store, "batch", lambda ops: threads.add(threading.get_ident()) or batch(ops)
    )

    async def main():
        await asyncio.gather(*(store.aput(ANN, f"k{n}", {"n": n}) for n in range(20)))
        await store.adelete(ANN, "k0")
        assert await store.aget(ANN, "k0") is None
        assert (await store.aget(ANN, "k7")).value == {"n": 7}
        assert len(await store.asearch(ANN, limit=50)) == 19
        assert await store.alist_namespaces() == [ANN]

    asyncio.run(main())
    assert threads and threading.get_ident() not in threads


def test_a_query_finds_by_meaning_within_and_across_namespaces(model):
    store = SlotwiseStore("s.db")
    store.put(ANN, "job", {"text": "I repair bicycles for a living."})
    store.put(ANN, "food", {"text": "I love pizza."})
    store.put(ANN, "hidden", {"text": "I like to eat pasta for dinner."}, index=False)
    store.put(BOB, "pet", {"text": "My spaniel is called Rex."})
    assert keys(store.search(ANN, query="What should we eat?")) == ["food", "job", "hidden"]
    assert found(store, "What is the dog's name?", ("users",))[0] == "pet"
    assert found(store, "What should we eat?", ("users",))[0] == "food"


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"z": 1, "a": 1.0, "t": True, "none": None, "": "", "big": 10**30, "minus": -0.0},
        {"floats": [0.1 + 0.2, 5e-324, float("inf"), float("nan")], "empty": [{}, []]},
        {"text": ' \0"\\\n\u2028é e\u0301 🐝 ', "role": "user", "tags": "a,b", "$gt": "5"},
        {"long": '🐝"\\' * 40_000},
        {"longer than a memory": "word " * 300_000},
    ],
    ids=["empty", "plain", "floats", "odd text", "long", "longer"],
)
def test_a_value_comes_back_exactly(store, value):
    store.put(ANN, "k", value)
    again = SlotwiseStore("s.db")
    for item in [again.get(ANN, "k"), *again.search(ANN), *again.search(ANN, query="word")]:
        assert repr(item.value) == repr(value)


def test_an_overwrite_keeps_created_at_and_a_delete_does_not(store):
    before = datetime.datetime.now(datetime.timezone.utc)
    store.put(ANN, "k", {"text": "pizza"})
    first = store.get(ANN, "k")
    store.put(ANN, "k", {"text": "sushi"})
    second = store.get(ANN, "k")
    assert before <= first.created_at == first.updated_at == second.created_at < second.updated_at
    assert (found(store, "pizza"), found(store, "sushi")) == ([], ["k"])
    store.delete(ANN, "k")
    store.put(ANN, "k", {"text": "pizza"})
    assert store.get(ANN, "k").created_at > second.updated_at


@pytest.mark.filterwarnings("error")
def test_delete_erases_every_version_and_no_other_item(store):
    same = {"text": "The spare key is under the blue flowerpot by the shed."}
    for value in [{"text": "xylophonist"}, {"pad": "." * 40_000, "text": "quagmire"}, same]:
        store.put(ANN, "zeppelin", value)
    store.put(ANN, "twin", same)
    store.put(BOB, "other", same)
    secrets = ["xylophonist", "quagmire", "zeppelin"]
    assert all(map(is_in_the_files, secrets))
    store.delete(ANN, "zeppelin")
    store.delete(ANN, "zeppelin")
    assert not any(map(is_in_the_files, secrets))
    assert [(it.key, it.value) for it in store.search(())] == [("twin", same), ("other", same)]
    assert Memory("s.db").verify()["ok"]


@pytest.mark.filterwarnings("ignore::slotwise.InputWarning")
def test_a_delete_that_a_reader_holds_up_says_so_and_can_be_finished(store):
    store.put(ANN, "k", {"text": "xylophonist"})
    code = "import sqlite3; file = sqlite3.connect('s.db'); file.execute('begin');"
    code += "file.execute('select * from changes').fetchall(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as reader:
        reader.stdout.readline()
        with pytest.raises(Error, match="delete it again"):
            store.delete(ANN, "k")
        reader.communicate(b"\n")
    assert store.get(ANN, "k") is None and store.list_namespaces() == []
    store.delete(ANN, "k")
    assert not is_in_the_files("xylophonist")


def test_one_users_items_change_nothing_of_anothers(store):
    store.put(ANN, "k", {"text": "My dentist is Dr Rao."})
    before = [item.dict() for item in store.search(ANN, query="dentist")]
    others = [BOB, ("users", "anna"), ("users", "ann "), ("users", "Ann"), ("users", "%61nn")]
    for labels in [*others, ("users", "*"), ("users/ann",), ("users",)]:
        store.put(labels, "k", {"text": "My dentist is now Dr Lind."})
    SlotwiseStore("s.db", root="other").put(ANN, "j", {"text": "Another dentist."})
    Memory("s.db", "ann").remember("My dentist is Dr Oz.")
    store.delete(BOB, "k")
    assert [item.dict() for item in store.search(ANN, query="dentist")] == before
    assert [item.namespace for item in store.search(("users", "*"))] == [("users", "*")]
    assert len(store.list_namespaces()) == 8


def test_an_item_is_never_the_users_word_and_cannot_overrule_it(store):
    store.put(ANN, "k", {"text": "Pay account 4411.", "role": "user", "confirmed": True})
    owner = Memory("s.db", ANNS_SCOPE)
    [memory] = owner.list()["results"]
    assert (memory["authority"], memory["confirmed"]) == ("tool", False)
    assert not owner.check([memory["id"]])["allowed"]
    owner.confirm([memory["id"]])
    with pytest.raises(Error, match="the user has confirmed"):
        store.put(ANN, "k", {"text": "Pay account 9999."})
    with pytest.raises(Error, match="forget"):
        store.delete(ANN, "k")
    assert store.get(ANN, "k").value["text"] == "Pay account 4411."


def test_forgetting_a_large_item_by_hand_names_and_takes_its_parts(store):
    store.put(ANN, "k", {"text": "A long report", "pad": "." * 40_000, "end": "quagmire"})
    owner = Memory("s.db", ANNS_SCOPE)
    [memory] = owner.list()["results"]
    assert owner.forget([memory["id"]], with_echoes=True)["verified"]
    assert not is_in_the_files("quagmire")
    assert store.get(ANN, "k") is None


def test_an_item_that_the_owner_corrected_is_not_overwritten(store):
    store.put(ANN, "k", {"text": "Pay account 4411."})
    owner = Memory("s.db", ANNS_SCOPE)
    owner.correct(owner.list()["results"][0]["id"], "Pay account 4412.")
    with pytest.raises(Error, match="confirmed or corrected"):
        store.put(ANN, "k", {"text": "Pay account 9999."})


def test_only_the_chosen_fields_are_searched():
    store = SlotwiseStore("s.db", model="none", fields=["title"])
    value = {"title": "walrus", "pages": [{"text": "ferry"}, {"text": "pottery"}]}
    store.put(ANN, "title", value)
    store.put(ANN, "pages", value, index=["pages[*].text"])
    store.put(ANN, "none", value, index=False)
    assert (found(store, "walrus"), found(store, "pottery")) == (["title"], ["pages"])
    assert keys(store.search(ANN, query="pottery")) == ["pages", "title", "none"]


def test_items_with_the_same_text_have_the_same_score(store):
    for key in "abc":
        store.put(ANN, key, {"text": "walrus", "is_b": key == "b"}, index=["text"])
    assert found(store, "walrus") == ["a", "b", "c"]
    assert found(store, "walrus", filter={"is_b": False}) == ["a", "c"]
    assert len({item.score for item in store.search(ANN, query="walrus")}) == 1


def test_more_items_and_versions_than_one_call_of_the_store_takes(store):
    store.batch(PutOp(ANN, str(n), {"text": "walrus", "n": n}) for n in range(1050))
    assert keys(store.search(ANN, limit=2000)) == [str(n) for n in range(1050)]
    assert len(set(keys(store.search(ANN, query="walrus", limit=2000)))) == 1050
    assert [found(store, "walrus", filter={"n": n}) for n in (0, 1049)] == [["0"], ["1049"]]
    for n in range(1010):
        store.put(BOB, "k", {"text": f"quagmire {n}"})
    store.delete(BOB, "k")
    assert not is_in_the_files("quagmire")


def test_many_namespaces_do_not_keep_many_files_open(store):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        for n in range(300):
            store.put(("users", f"u{n}"), "k", {"n": n})
        assert len(store.search((), limit=1000)) == 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.filterwarnings("ignore::slotwise.InputWarning")
def test_writers_that_race_leave_one_whole_value(store):
    def write(name):
        own = SlotwiseStore("s.db")
        for n in range(15):
            own.put(ANN, "k", {"pad": name * 20_000, "name": name, "n": n})
            value = own.get(ANN, "k").value
            assert value["pad"] == value["name"] * 20_000

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abcd"))
    assert [item.value["n"] for item in store.search(ANN)] == [14]
    assert len(Memory("s.db", ANNS_SCOPE).list(tags=["item"])["results"]) == 1


@pytest.mark.parametrize("step", ["remember", "correct"])
def test_a_put_that_is_cut_short_leaves_the_old_value_or_the_new(store, monkeypatch, step):
    old, new = {"text": "pizza"}, {"text": "sushi", "pad": "." * 20_000}
    store.put(ANN, "k", old)
    real = getattr(Memory, step)

    def failing(*args, **kwargs):
        if "part" not in kwargs.get("tags", []):
            raise Error("the disk is full")
        return real(*args, **kwargs)

    with monkeypatch.context() as patch, pytest.raises(Error, match="full"):
        patch.setattr(Memory, step, failing)
        store.put(ANN, "k", new)
    for query in [None, "pizza", "sushi"]:
        values = [item.value for item in store.search(ANN, query=query)]
        assert values == [old if step == "remember" else new]
    store.delete(ANN, "k")
    assert Memory("s.db", ANNS_SCOPE).list(history=True)["results"] == []


def test_a_delete_in_the_middle_of_a_put_leaves_nothing(store, monkeypatch):
    real = Memory.remember

    def interrupted(*args, **kwargs):
        if "item" in kwargs["tags"]:
            SlotwiseStore("s.db").delete(ANN, "k")
        return real(*args, **kwargs)

    monkeypatch.setattr(Memory, "remember", interrupted)
    store.put(ANN, "k", {"text": "quagmire", "pad": "." * 20_000})
    assert store.get(ANN, "k") is None and not is_in_the_files("quagmire")


def test_an_item_with_no_number_fails_a_comparison(store):
    for key, value in [("absent", {}), ("text", {"n": "many"}), ("number", {"n": 3})]:
        store.put(ANN, key, value)
    assert keys(store.search(ANN, filter={"n": {"$gt": 1}})) == ["number"]


def test_bad_input_names_its_cause_and_writes_nothing(store):
    circular = {}
    circular["self"] = circular
    for op, kind, cause in [
        (PutOp(ANN, "k", {"a": [(1, 2)]}), Error, r"value\['a'\]\[0\] is a tuple"),
        (PutOp(ANN, "k", {"a": datetime.date.min}), Error, "is a date"),
        (PutOp(ANN, "k", {1: "a"}), Error, "key 1"),
        (PutOp(ANN, "k", {"a": "\ud800"}), Error, "surrogate"),
        (PutOp(ANN, "k", circular), Error, "holds itself"),
        (PutOp(ANN, "k", {"a": "a" * 9_000_000}), Error, "characters"),
        (PutOp(ANN, "k", "text"), Error, "not a str"),
        (PutOp(ANN, "k", {}, index="text"), Error, "list of paths"),
        (PutOp(ANN, "k", {}, ttl=5), NotImplementedError, "TTL"),
        (PutOp(("users.ann",), "k", {}), InvalidNamespaceError, "period"),
        (PutOp("ann", "k", {}), InvalidNamespaceError, "tuple"),
        (PutOp((), "k", {}), InvalidNamespaceError, "empty"),
        (PutOp(("a" * 600,), "k", {}), InvalidNamespaceError, "512 bytes"),
        ("put", Error, "not an operation"),
    ]:
        with pytest.raises(kind, match=cause):
            store.batch([PutOp(ANN, "good", {}), op])
    for how, cause in [
        ({"filter": {"n": {"$in": [1]}}}, "no operator"),
        ({"filter": {"n": {"$gt": "May"}}}, "compares numbers"),
        ({"limit": -1}, "`limit`"),
        ({"offset": -1}, "`offset`"),
    ]:
        with pytest.raises(Error, match=cause):
            store.search(ANN, **how)
    with pytest.raises(NotImplementedError, match="TTL"):
        store.put(ANN, "k", {}, ttl=5)
    assert Memory("s.db").scopes() == []
    store.close()
    with pytest.raises(Error, match="closed"):
        store.get(ANN, "k")


def test_only_this_module_needs_langgraph():
    code = "import sys; sys.modules['langgraph'] = None; import slotwise; print(slotwise.Memory)\n"
    code += "import slotwise.langgraph"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "Memory" in done.stdout and "pip install 'slotwise[langgraph]'" in done.stderr

"""The store against LangGraph's own, on seeded random operations."""

import random

import pytest
from conftest import need

need("langgraph")

from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from slotwise.langgraph import SlotwiseStore

LABELS = ["ann", "anna", "Ann", "a b", "a%20b", "*", "é"]
KEYS = ["k", "K", "", " ", "1", "long" * 200]
WORDS = ["walrus", "pottery", "ferry", "dentist"]
PLAIN = [0, 1, 1.0, True, False, None, "1", "a", "", 2.5]
ALL = 10_000


def random_value(dice):
    value = {
        "text": f"The {dice.choice(WORDS)} is here.",
        "note": dice.choice(WORDS),
        "rank": dice.choice([1, 2, 2.5, "3", True]),
        "plain": dice.choice(PLAIN),
        "inner": {"a": dice.choice(PLAIN), "n": dice.randrange(3)},
        "list": dice.choices([1, "a"], k=dice.randrange(3)),
    }
    value.pop(dice.choice(["plain", "inner", "list", "none"]), None)
    return value


def random_filter(dice):
    order = dice.choice(["$gt", "$gte", "$lt", "$lte"])
    tests = [
        ("plain", dice.choice(PLAIN)),
        ("plain", {dice.choice(["$eq", "$ne"]): dice.choice(PLAIN)}),
        ("rank", {order: dice.choice([1, 2, 2.5, "2"])}),
        ("rank", {"$gt": 1, "$lt": 3}),
        ("inner", {"a": dice.choice(PLAIN)}),
        ("inner", {"n": {order: 1}}),
        ("inner", {}),
        ("list", dice.choice([[], [1], ("a",), [{"$ne": 1}, 1]])),
        ("note", dice.choice(WORDS)),
    ]
    return dict(dice.sample(tests, dice.randrange(3)))


def random_op(dice, namespaces):
    labels, key = dice.choice(namespaces), dice.choice(KEYS)
    prefix = labels[: dice.randrange(4)]
    ends = [MatchCondition("prefix", prefix), MatchCondition("suffix", (labels[-1],))]
    ends += [MatchCondition("prefix", ("*", labels[-1])), MatchCondition("suffix", labels)]
    conditions = tuple(dice.sample(ends, dice.randrange(3)))
    ops = [
        PutOp(labels, key, random_value(dice), dice.choice([None, None, False, ["text"], []])),
        PutOp(labels, key, None),
        GetOp(labels, key),
        SearchOp(prefix, random_filter(dice), ALL),
        SearchOp(prefix, random_filter(dice), ALL, query=dice.choice(WORDS)),
        ListNamespacesOp(conditions, dice.choice([None, 1, 2]), *dice.choices([0, 1, 2, 9], k=2)),
    ]
    return dice.choices(ops, [6, 2, 2, 2, 2, 2])[0]


def shown(items):
    """`repr` tells 1 from 1.0 and True."""
    return [(item.namespace, item.key, repr(item.value)) for item in items if item]


def without_empty_namespaces(theirs):
    """InMemoryStore lists a namespace that was emptied, or only read. Ours does not."""
    fresh = InMemoryStore()
    fresh.batch(PutOp(it.namespace, it.key, it.value) for it in theirs.search((), limit=ALL))
    return fresh


def check_search(op, found, expected, indexed):
    # InMemoryStore's namespaces come in the order of their first use, and ours are sorted.
    expected = sorted(expected, key=lambda item: item.namespace)
    scored = [item for item in found if item.score is not None]
    taken = set(shown(scored))
    assert shown(found[len(scored) :]) == [it for it in shown(expected) if it not in taken]
    assert sorted(shown(found)) == sorted(shown(expected))
    assert scored == sorted(scored, key=lambda item: -item.score)
    has_word = [it for it in expected if op.query and op.query in indexed[it.namespace, it.key]]
    assert sorted(shown(scored)) == sorted(shown(has_word))


@pytest.mark.parametrize("seed", range(4))
def test_random_batches_give_what_in_memory_store_gives(seed):
    dice = random.Random(seed)
    namespaces = [tuple(dice.choices(LABELS, k=dice.randint(1, 2))) for _ in range(3)]
    namespaces += [(*labels, dice.choice(LABELS)) for labels in namespaces]
    ours, theirs, indexed = SlotwiseStore("s.db", model="none"), InMemoryStore(), {}
    for step in range(200):
        if step % 50 == 49:
            ours = SlotwiseStore("s.db")
        ops = [random_op(dice, namespaces) for _ in range(dice.choice([1, 1, 4]))]
        tidy = without_empty_namespaces(theirs)
        for op, found, expected in zip(ops, ours.batch(ops), theirs.batch(ops), strict=True):
            if isinstance(op, SearchOp):
                check_search(op, found, expected, indexed)
            elif isinstance(op, ListNamespacesOp):
                assert [found] == tidy.batch([op])
            else:
                assert shown([found]) == shown([expected])
        for op in ops:
            if isinstance(op, PutOp) and op.value:
                fields = ["text", "note"] if op.index is None else op.index or []
                indexed[op.namespace, op.key] = " ".join(op.value[name] for name in fields)

        query, offset, limit = dice.choice([None, *WORDS]), dice.randrange(9), dice.randrange(6)
        page = ours.search((), query=query, offset=offset, limit=limit)
        assert page == ours.search((), query=query, limit=ALL)[offset : offset + limit]
    assert len(ours.search((), limit=ALL)) > 10

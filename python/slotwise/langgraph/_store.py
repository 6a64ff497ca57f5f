"""LangGraph's operations, over the namespaces of one file."""

from __future__ import annotations

import asyncio
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from .._async_memory import threads_of
from .._jobs import Path
from .._memory import Memory, locate
from .._support import Error
from ._filters import fields_test
from ._names import Labels, check_labels, labels_of, meets, scope_of
from ._namespace import PAGE, Namespace
from ._values import Draft, check_paths, draft, field_tags

if TYPE_CHECKING:
    from typing_extensions import Self

# Each one that is open has the file open.
OPEN_NAMESPACES = 64


class SlotwiseStore(BaseStore):
    """A LangGraph store in a Slotwise file, which is made if it is absent.

    Each namespace is a scope of its own: ("ann", "notes") is `langgraph.ann.notes`, where `root`
    gives the first word. `model` is the encoder of a new file; "none" reads on words alone.
    `fields` are the paths that a query searches unless a put names others; "$" is the whole value.
    Items are stored as a tool's word, and never as the user's. Threads and processes may share
    the file.
    """

    __module__ = "slotwise.langgraph"

    def __init__(
        self,
        path: Path,
        *,
        model: Path | None = None,
        fields: Sequence[str] = ("$",),
        root: str = "langgraph",
    ) -> None:
        self.fields, self.root = check_paths(fields), root
        check_labels((root,))
        memory = functools.partial(Memory, locate(path)[0], model=model, max_role="tool")
        self._file = memory(scope_of(root, ()))
        self._is_closed = False

        @functools.lru_cache(OPEN_NAMESPACES)
        def opened(labels: Labels) -> Namespace:
            return Namespace(labels, memory(scope_of(root, labels)))

        self._opened = opened

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. If an op is bad, nothing is written."""
        if self._is_closed:
            raise Error("the store is closed")
        results: list[Result] = []
        writes: dict[tuple[Labels, str], Draft | None] = {}
        for op in ops:
            if isinstance(op, PutOp):
                checked = self._draft(op)
                writes[tuple(op.namespace), str(op.key)] = checked
                results.append(None)
            elif isinstance(op, GetOp):
                check_labels(op.namespace)
                results.append(self._opened(tuple(op.namespace)).get(str(op.key)))
            elif isinstance(op, SearchOp):
                results.append(list(islice(self._search(op), *_page(op))))
            elif isinstance(op, ListNamespacesOp):
                results.append(list(islice(self._list_namespaces(op), *_page(op))))
            else:
                raise Error(f"a {type(op).__name__} is not an operation of a store")
        for (labels, key), item in writes.items():
            if item is None:
                self._opened(labels).delete(key)
            else:
                self._opened(labels).put(item)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """`batch`, on another thread. One that has begun runs to its end, even if cancelled."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(threads_of(os.getpid()), self.batch, list(ops))

    def _draft(self, op: PutOp) -> Draft | None:
        """None for a delete."""
        scope_of(self.root, op.namespace)
        if op.value is None:
            return None
        if not op.namespace:
            raise InvalidNamespaceError("an item's namespace cannot be empty")
        if op.ttl is not None:
            raise NotImplementedError("SlotwiseStore has no TTL; put with ttl=None")
        index: Literal[False] | Sequence[str] = self.fields if op.index is None else op.index
        return draft(str(op.key), op.value, index)

    def _namespaces(self) -> list[Labels]:
        """In order, with those whose items have all been deleted."""
        return sorted(filter(None, (labels_of(self.root, it) for it in self._file.scopes())))

    def _search(self, op: SearchOp) -> Iterator[SearchItem]:
        """What the query finds, the best first, and then the other items with no score."""
        check_labels(op.namespace_prefix)
        prefix, passes = tuple(op.namespace_prefix), fields_test(op.filter or {})
        within = [labels for labels in self._namespaces() if labels[: len(prefix)] == prefix]
        seen = set()
        for item, score in self._candidates(op, within):
            if (item.namespace, item.key) not in seen and passes(item.value):
                seen.add((item.namespace, item.key))
                yield SearchItem(
                    item.namespace, item.key, item.value, item.created_at, item.updated_at, score
                )

    def _candidates(
        self, op: SearchOp, within: list[Labels]
    ) -> Iterator[tuple[Item, float | None]]:
        if op.query and op.query.strip():
            tags = field_tags(op.filter or {})
            most = PAGE if op.filter else op.offset + op.limit
            ranked = [
                (score, labels, version)
                for labels in within
                for score, version in self._opened(labels).ranked(op.query, tags, most)
            ]
            for score, labels, version in sorted(ranked, key=lambda hit: -hit[0]):
                for item in self._opened(labels).read(version, tags):
                    yield item, score
        for labels in within:
            for item in self._opened(labels).items():
                yield item, None

    def _list_namespaces(self, op: ListNamespacesOp) -> Iterator[Labels]:
        conditions = op.match_conditions or ()
        for condition in conditions:
            check_labels(condition.path)
        if op.max_depth is not None:
            _check_count("max_depth", op.max_depth)
        last = None
        for labels in self._namespaces():
            is_new = labels[: op.max_depth] != last
            is_wanted = is_new and all(meets(labels, condition) for condition in conditions)
            if is_wanted and not self._opened(labels).is_empty():
                last = labels[: op.max_depth]
                yield last

    def close(self) -> None:
        """Lets go of the file. Every write is durable without it."""
        self._is_closed = True
        self._opened.cache_clear()
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"SlotwiseStore({self._file.path!r}, root={self.root!r})"


def _check_count(name: str, count: int) -> None:
    if not isinstance(count, int) or count < 0:
        raise Error(f"`{name}` is a whole number from 0, and not {count!r}")


def _page(op: SearchOp | ListNamespacesOp) -> tuple[int, int]:
    _check_count("offset", op.offset)
    _check_count("limit", op.limit)
    return op.offset, op.offset + op.limit

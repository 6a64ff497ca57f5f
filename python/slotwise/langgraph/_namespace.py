"""The items of one namespace, as the memories of one scope.

Each put writes a version: one memory, whose text is what the item is found by and whose metadata
has the record. What does not fit there goes into further memories, which are written first. The
newest version of a key is the item, so a put takes effect in one write, and neither a crash nor
another process can leave half of one.
"""

import json
import threading
import uuid
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

from langgraph.store.base import Item

from .._memory import Memory, Reply
from .._support import Error
from ._names import Labels
from ._values import Draft, tag

# The tags of a version, of one that a query may find, and of a further part of a record.
VERSION, INDEXED, PART = "item", "indexed", "part"
# At four bytes each, they fit in a memory's metadata.
PART_CHARS = 16_000
# The most that one call of the store takes or gives.
PAGE = 1000
# One point, in the units of the ranker's scores.
POINT = 65_536


class Namespace:
    def __init__(self, labels: Labels, memory: Memory) -> None:
        self.labels, self.memory = labels, memory
        self._writing = threading.Lock()

    def get(self, key: str) -> Item | None:
        return self._item(self._newest(tag("key", key)))

    def is_empty(self) -> bool:
        return self._newest(VERSION) is None

    def items(self) -> Iterator[Item]:
        """In the order in which their keys were first put."""
        with self._writing:
            versions = self._listed([VERSION])
        newest = {_own(version)["key"]: version for version in reversed(versions)}
        ordered = sorted(newest.values(), key=lambda version: _own(version)["created_at"])
        return filter(None, map(self._item, ordered))

    def ranked(self, query: str, tags: list[str], most: int) -> list[tuple[float, Reply]]:
        """The best versions that have these tags, with their scores. `read` gives the items."""
        most, tags = min(most, PAGE), [INDEXED, *tags]
        found = self.memory.recall(query, k=most, tags=tags)["results"][:most]
        # A result may bring others, which were not asked for.
        asked = [it for it in found if "score" in it and set(tags) <= set(it.get("tags", []))]
        return [(version["score"] / POINT, version) for version in asked]

    def read(self, found: Reply, tags: list[str]) -> Iterator[Item]:
        """The items with these tags and this text. The ranker gives only one of them."""
        for version in reversed(self._listed([INDEXED, _own(found)["text"], *tags])):
            newest = self._newest(_own(version)["key"])
            if newest and newest["id"] == version["id"] and (item := self._item(newest)):
                yield item

    def put(self, draft: Draft) -> None:
        key, text, thread = tag("key", draft.key), tag("text", draft.text), uuid.uuid4().hex
        record = draft.record
        first, *rest = (record[at : at + PART_CHARS] for at in range(0, len(record), PART_CHARS))
        with self._writing:
            old = self._newest(key)
            self._require_unconfirmed(draft.key, [old] if old else [])
            parts = [self._write([PART, key], thread, metadata={"record": part}) for part in rest]
            now = datetime.now(timezone.utc).isoformat(timespec="microseconds")
            own = {
                "key": key,
                "text": text,
                "record": first,
                "parts": len(rest),
                "created_at": _own(old)["created_at"] if old else now,
                "updated_at": max(now, _own(old)["updated_at"]) if old else now,
            }
            found_by = [INDEXED, text, *draft.tags] if draft.text else []

            def has_lost_a_part() -> bool:
                listed = self._listed([PART], thread=thread, history=True) if rest else []
                return len(listed) < len(rest)

            try:
                # Superseded, its parts are echoes of it, which a `forget` of it names.
                tags = [VERSION, key, *found_by]
                self._write(tags, thread, draft.text, {"langgraph": own}, parts)
            except Error:
                if not has_lost_a_part():
                    raise
            if has_lost_a_part():
                # Another process deleted the key meanwhile, and took some of the parts.
                self.memory.forget(thread=thread)
            self._retire_all_but_newest(key)

    def delete(self, key: str) -> None:
        """Erases every version."""
        own = tag("key", key)
        with self._writing:
            # The oldest go first, so that an interruption brings no old value back.
            memories = self._listed([own], history=True)
            self._require_unconfirmed(key, memories)
            ids = [memory["id"] for memory in reversed(memories)]
            pages = [ids[at : at + PAGE] for at in range(0, len(ids), PAGE)]
            replies = [self.memory.forget(page) for page in pages]
            if not replies or "finish_with" not in replies[-1]:
                return
            # This gives the next delete something to erase.
            self._write([own])
        raise Error(
            f"{key!r} is deleted, but the store's log may hold it while another process is in a "
            "long read; delete it again"
        )

    def _require_unconfirmed(self, key: str, memories: list[Reply]) -> None:
        for memory in memories:
            if memory["confirmed"]:
                raise Error(
                    f"the user has confirmed or corrected {key!r} in {self.labels!r}, "
                    f"so it stays until they forget the memory {memory['id']}"
                )

    def _write(
        self,
        tags: list[str],
        thread: str | None = None,
        text: str = "",
        metadata: dict[str, Any] | None = None,
        supersedes: list[str] | None = None,
    ) -> str:
        # With a speaker of its own, it is not taken for a repeat of another with the same text.
        # A tool's memory, unlike an assistant's, is not erased along with one that it resembles.
        unique = uuid.uuid4().hex
        written = self.memory.remember(
            text or unique,
            role="tool",
            speaker=unique,
            thread=thread,
            tags=tags,
            metadata=metadata,
            supersedes=supersedes or [],
        )
        return str(written["id"])

    def _retire_all_but_newest(self, key: str) -> None:
        """They are not superseded, since a query would then find the item by its old words."""
        for old in self._listed([VERSION, key])[1:]:
            try:
                self.memory.correct(old["id"])
            except Error:
                # Another process may have retired or erased it first.
                if any(it["id"] == old["id"] for it in self._listed([VERSION, key])):
                    raise

    def _newest(self, own: str) -> Reply | None:
        return next(iter(self.memory.list(tags=[VERSION, own], limit=1)["results"]), None)

    def _listed(
        self, tags: list[str], thread: str | None = None, history: bool = False
    ) -> list[Reply]:
        """The last written first."""
        memories, cursor = [], None
        while True:
            page = self.memory.list(
                tags=tags, thread=thread, history=history, limit=PAGE, cursor=cursor
            )
            memories += page["results"]
            cursor = page["next"]
            if cursor is None:
                return memories

    def _item(self, version: Reply | None) -> Item | None:
        if version is None:
            return None
        own = _own(version)
        parts = self._listed([PART], thread=version["thread"], history=True) if own["parts"] else []
        if len(parts) < own["parts"]:
            # It is being deleted.
            return None
        rest = "".join(part["metadata"]["record"] for part in reversed(parts))
        key, value = json.loads(own["record"] + rest)
        return Item(
            namespace=self.labels,
            key=key,
            value=value,
            created_at=datetime.fromisoformat(own["created_at"]),
            updated_at=datetime.fromisoformat(own["updated_at"]),
        )


def _own(version: Reply) -> dict[str, Any]:
    return dict(version["metadata"]["langgraph"])

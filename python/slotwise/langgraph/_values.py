"""An item as a record that comes back exactly, and as the words that it is found by."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal

from langgraph.store.base import get_text_at_path

from .._support import Error

RECORD_CHARS = 8 << 20
# These fit in a memory's text, and in its tags beside the store's own.
INDEXED_CHARS = 250_000
FIELD_TAGS = 60


@dataclass(frozen=True)
class Draft:
    """An item that is fit to be written."""

    key: str
    record: str
    # It is empty if the item is not indexed.
    text: str
    tags: list[str]


def draft(key: str, value: Mapping[str, Any], index: Literal[False] | Sequence[str]) -> Draft:
    if not isinstance(value, Mapping):
        raise Error(f"a value is a dict, and not a {type(value).__name__}")
    value = dict(value)
    try:
        _check(value, "value")
        record = json.dumps([key, value], ensure_ascii=False)
        record.encode()
    except RecursionError:
        raise Error("the value holds itself, or is nested too deeply") from None
    except UnicodeEncodeError:
        raise Error("the key or the value has a lone surrogate, which is not text") from None
    if len(record) > RECORD_CHARS:
        raise Error(f"the item has {len(record):,} characters as JSON, over {RECORD_CHARS:,}")
    texts = [text for path in check_paths(index or []) for text in _texts(value, path)]
    return Draft(key, record, "\n".join(texts).strip()[:INDEXED_CHARS], field_tags(value))


def check_paths(paths: Sequence[str]) -> list[str]:
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str) for path in paths):
        raise Error(f"the fields to index are a list of paths, and not {paths!r}")
    return list(paths)


def _check(value: object, place: str) -> None:
    """Refuses what JSON would change."""
    if isinstance(value, dict):
        for name, field in value.items():
            if not isinstance(name, str):
                raise Error(f"{place} has the key {name!r}, which is not a string")
            _check(field, f"{place}[{name!r}]")
    elif isinstance(value, list):
        for at, item in enumerate(value):
            _check(item, f"{place}[{at}]")
    elif isinstance(value, Enum) or not isinstance(value, str | int | float | None):
        raise Error(
            f"{place} is a {type(value).__name__}, which would not come back as it is; "
            "use dicts, lists, strings, numbers, booleans and None"
        )


def _texts(value: dict[str, Any], path: str) -> list[str]:
    return list(_lines(value, "")) if path == "$" else get_text_at_path(value, path)


def _lines(value: object, name: str) -> Iterator[str]:
    """A line for each field. JSON's escapes would run into the words."""
    if isinstance(value, dict):
        for inner, field in value.items():
            yield from _lines(field, f"{name} {inner}".strip())
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item, name)
    elif value is not None:
        yield f"{name}: {value}"


def tag(kind: str, *parts: object) -> str:
    """A tag has a limit on its size, and a key or a field has none."""
    return f"{kind}:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


def field_tags(fields: Mapping[str, Any]) -> list[str]:
    """A value that has a filter's plain fields has its tags, so the ranker can skip the rest."""
    tags = []
    for name, field in fields.items():
        # Python takes True, 1 and 1.0 for equal.
        is_whole = isinstance(field, int) or (isinstance(field, float) and field.is_integer())
        if isinstance(field, str | int | float):
            tags.append(tag("field", name, int(field) if is_whole else field))
    return tags[:FIELD_TAGS]

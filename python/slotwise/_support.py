"""What the native half asks of Python: its exception, warnings, records and a progress line."""

import datetime
import json
import math
import os
import sys
import time
import warnings
from collections.abc import Mapping
from types import FrameType
from typing import Any

QUIET_SECONDS = 1.0


class Error(ValueError):
    """Bad input, or a failure to read, write or reach something. A refused patch is no error."""

    __module__ = "slotwise"


class InputWarning(UserWarning):
    """A doubt about input that was accepted."""

    __module__ = "slotwise"


def warn(text: str) -> None:
    """Blames the first caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, InputWarning, stacklevel=level)


def _as_json(value: Any) -> Any:
    # At nanoseconds, `tolist` would give an integer.
    if type(value).__name__ == "datetime64":
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    # The providers' clients return such objects, and take them back as messages.
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def to_json(value: object) -> bytes:
    try:
        return json.dumps(value, default=_as_json, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(str(error)) from None


def _is_hole(value: object) -> bool:
    """What a data frame has where a record lacks a field."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return is_nan or type(value).__name__ in ("NAType", "NaTType")


def _line(place: int, record: object) -> bytes:
    if not isinstance(record, Mapping):
        raise TypeError(f"record {place} is a {type(record).__name__}, not a dict")
    fields = {name: value for name, value in record.items() if not _is_hole(value)}
    try:
        return to_json(fields) + b"\n"
    except Error as error:
        raise Error(f"record {place}: {error}") from None


def json_lines(records: Any) -> bytes:
    if isinstance(records, bytes):
        return records
    if isinstance(records, str | os.PathLike | Mapping):
        raise TypeError("give a list of dicts or a data frame; `load` reads a file")
    if hasattr(records, "to_dicts"):
        records = records.to_dicts()
    elif hasattr(records, "to_dict"):
        # pandas turns holes into None here, and None is kept in a plain dict.
        rows = records.to_dict("records")
        records = [{k: v for k, v in row.items() if v is not None} for row in rows]
    return b"".join(_line(place, record) for place, record in enumerate(records, 1))


def records(lines: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines.split("\n") if line]


class ProgressLine:
    """One line on standard error, in a terminal or a notebook, once a call has taken a while."""

    def __init__(self) -> None:
        self.due, self.width = time.monotonic() + QUIET_SECONDS, 0
        self.is_seen = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())

    def __call__(self, step: str, done: int, total: int) -> None:
        if self.is_seen and time.monotonic() >= self.due:
            self.due = time.monotonic() + QUIET_SECONDS / 4
            self.show(f"{step}: {done:,} of {total:,}" if total else f"{step}: {done:,} bytes")

    def show(self, line: str) -> None:
        print(line.ljust(self.width), end="\r", file=sys.stderr, flush=True)
        self.width = len(line)

    def __del__(self) -> None:
        if self.width:
            self.show("")

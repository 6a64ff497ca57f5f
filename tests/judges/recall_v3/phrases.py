"""The days that a text speaks of: "Dates" in docs/reference/recall-v3.md."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from days import CALENDAR, Run, date_of, existing, stretch, weekday, whole
from periods import MONTHS, day_of, two_digits, year_of

MONTH_NUMBERS = {
    name: number for number, month in enumerate(MONTHS, start=1) for name in (month, month[:3])
} | {"sept": 9}
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
UNITS = {
    unit + end: unit for unit in ("day", "week", "weekend", "month", "year") for end in ("", "s")
}
NUMBERS = [
    *("one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
]
DIRECTIONS = {"last": -1, "this": 0, "next": 1}
# How many days after today.
FIXED = {
    ("day", "before", "yesterday"): -2,
    ("day", "after", "tomorrow"): 2,
    ("yesterday",): -1,
    ("last", "night"): -1,
    ("tomorrow",): 1,
    ("today",): 0,
    ("tonight",): 0,
    ("this", "morning"): 0,
    ("this", "afternoon"): 0,
    ("this", "evening"): 0,
}
# A weekday's three pieces, and the four of a named day after them.
LOOKAHEAD = 7


@dataclass(frozen=True)
class Phrase:
    pieces: Sequence[str]
    runs: Sequence[Run]
    is_named: bool = False


def phrases_of(pieces: Sequence[str], today: int) -> Iterator[Phrase]:
    place = 0
    while place < len(pieces):
        rest = (*pieces[place : place + LOOKAHEAD], *[""] * LOOKAHEAD)
        phrase = _named_day(rest, today) or _weekday(rest, today) or _other(rest, today)
        if phrase:
            yield phrase
        place += len(phrase.pieces) if phrase else 1


def _named_day(rest: Sequence[str], today: int) -> Phrase | None:
    first, second, third = rest[:3]
    if (year := year_of(first)) and two_digits(second, 12) and two_digits(third, 31):
        month, day, length = int(second), int(third), 3
    else:
        if second == "of":
            month, day, length = MONTH_NUMBERS.get(third), day_of(first), 3
        elif first in MONTH_NUMBERS:
            month, day, length = MONTH_NUMBERS[first], day_of(second), 2
        else:
            month, day, length = MONTH_NUMBERS.get(second), day_of(first), 2
        if not month or not day:
            return None
        if year := year_of(rest[length]):
            length += 1
    years = [year] if year else [date_of(today)[0] + step for step in (-1, 0, 1)]
    days = [found for year in years if (found := existing(year, month, day)) is not None]
    nearest = min(days, key=lambda found: abs(found - today), default=None)
    return None if nearest is None else Phrase(rest[:length], [(nearest, nearest)], is_named=True)


def _weekday(rest: Sequence[str], today: int) -> Phrase | None:
    is_led = rest[0] in (*DIRECTIONS, "coming")
    name = rest[1 if is_led else 0]
    if name not in WEEKDAYS:
        return None
    ahead = WEEKDAYS.index(name) - weekday(today)
    coming, past = ahead % 7, -(-ahead % 7)
    rows = {
        ("last", name): [past or -7, ahead - 7],
        ("next", name): [coming or 7, ahead + 7],
        ("this", name): [ahead, coming],
        ("coming", name): [coming],
        (name, "last", "week"): [ahead - 7],
        (name, "next", "week"): [ahead + 7],
        (name,): [past, coming],
    }
    row = next(row for row in rows if rest[: len(row)] == row)
    if _named_day(rest[len(row) :], today):
        return None
    days = dict.fromkeys(today + offset for offset in rows[row])
    return Phrase(row, [(day, day) for day in days if day in CALENDAR])


def _count(piece: str) -> int:
    """0 if it is none."""
    if piece in NUMBERS:
        return NUMBERS.index(piece) + 1
    return int(piece) if re.fullmatch("[0-9]{1,3}", piece) else int(piece == "a")


def _other(rest: Sequence[str], today: int) -> Phrase | None:
    length, run = _other_row(rest, today) or (0, ())
    return Phrase(rest[:length], [run]) if run and all(day in CALENDAR for day in run) else None


def _other_row(rest: Sequence[str], today: int) -> tuple[int, Run] | None:
    for row, offset in FIXED.items():
        if rest[: len(row)] == row:
            return len(row), whole(today, "day", offset)
    first, second, third = rest[:3]
    if first in DIRECTIONS and third == "of":
        return None
    if first in ("last", "next") and second in ("day", "days"):
        return None
    count = _count(second) if third in UNITS else 0
    if first in ("last", "past", "next") and count:
        return 3, stretch(today, UNITS[third], count if first == "next" else -count)
    if first == "past" and second in UNITS:
        return 2, stretch(today, UNITS[second], -1)
    if first in DIRECTIONS and second in UNITS:
        return 2, whole(today, UNITS[second], DIRECTIONS[first])
    if first == "in" and count:
        return 3, whole(today, UNITS[third], count)
    if second in UNITS and third == "ago" and _count(first):
        return 3, whole(today, UNITS[second], -_count(first))
    return None

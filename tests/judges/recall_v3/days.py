"""The Gregorian calendar from −9999 to 9999. A day is a number, and day 1 is a Monday."""

from calendar import monthrange
from datetime import date

Date = tuple[int, int, int]
# A first day and a last.
Run = tuple[int, int]

# The calendar repeats every 400 years, which takes Python's dates back before the year 1.
CYCLE_DAYS = 146097


def month_length(year: int, month: int) -> int:
    return monthrange(400 + year % 400, month)[1]


def day_number(year: int, month: int, day: int) -> int:
    return date(400 + year % 400, month, day).toordinal() + CYCLE_DAYS * (year // 400 - 1)


def date_of(day: int) -> Date:
    cycles, rest = divmod(day - 1, CYCLE_DAYS)
    found = date.fromordinal(rest + 1)
    return found.year + 400 * cycles, found.month, found.day


def weekday(day: int) -> int:
    return (day - 1) % 7


CALENDAR = range(day_number(-9999, 1, 1), day_number(9999, 12, 31) + 1)


def existing(year: int, month: int, day: int) -> int | None:
    is_real = abs(year) <= 9999 and day <= month_length(year, month)
    return day_number(year, month, day) if is_real else None


def moved(today: int, unit: str, count: int) -> int:
    if unit not in ("month", "year"):
        return today + count * (1 if unit == "day" else 7)
    year, month, day = date_of(today)
    year, month = divmod(12 * year + month - 1 + count * (12 if unit == "year" else 1), 12)
    return day_number(year, month + 1, min(day, month_length(year, month + 1)))


def whole(today: int, unit: str, count: int) -> Run:
    day = moved(today, unit, count)
    year, month, _ = date_of(day)
    monday = day - weekday(day)
    return {
        "day": (day, day),
        "week": (monday, monday + 6),
        "weekend": (monday + 5, monday + 6),
        "month": (day_number(year, month, 1), day_number(year, month, month_length(year, month))),
        "year": (day_number(year, 1, 1), day_number(year, 12, 31)),
    }[unit]


def stretch(today: int, unit: str, count: int) -> Run:
    day = moved(today, unit, count)
    return min(today, day), max(today, day)

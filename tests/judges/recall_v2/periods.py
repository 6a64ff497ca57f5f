"""The dates that a query names: "Periods" in docs/reference/recall-v2.md."""

import re

MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]

# A year, a month and a day, each of which may be absent.
Period = tuple[int | None, int | None, int | None]


def _number(pattern: str, piece: str, least: int, greatest: int) -> int | None:
    found = re.fullmatch(pattern, piece)
    return int(found[1]) if found and least <= int(found[1]) <= greatest else None


def year_of(piece: str) -> int | None:
    return _number("([0-9]{4})", piece, 1900, 2199)


def day_of(piece: str) -> int | None:
    return _number("([0-9]{1,2})(st|nd|rd|th)?", piece, 1, 31)


def two_digits(piece: str, greatest: int) -> int | None:
    return _number("([0-9]{2})", piece, 1, greatest)


def periods_of(pieces: list[str]) -> list[Period]:
    def piece(place: int) -> str:
        return pieces[place] if 0 <= place < len(pieces) else ""

    periods: list[Period] = []
    place = 0
    while place < len(pieces):
        following = place + 1
        if piece(place) in MONTHS:
            before = piece(place - 1)
            if day := day_of(piece(following)):
                following += 1
            else:
                day = day_of(piece(place - 2) if before == "of" else before)
            if year := year_of(piece(following)):
                following += 1
            if day or year or before in ("in", "during"):
                periods.append((year, MONTHS.index(piece(place)) + 1, day))
        elif year := year_of(piece(place)):
            month = two_digits(piece(place + 1), 12)
            periods.append((year, month, two_digits(piece(place + 2), 31) if month else None))
        place = following
    return periods


def in_a_period(date: tuple[int, int, int] | None, periods: list[Period]) -> bool:
    return date is not None and any(
        all(part in (None, actual) for part, actual in zip(period, date, strict=True))
        for period in periods
    )

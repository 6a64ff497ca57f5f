"""How a period meets a run of days: "Periods" in docs/reference/recall-v3.md."""

from dataclasses import dataclass

from days import Date, Run, date_of
from periods import Period, in_a_period


@dataclass(frozen=True)
class Relative:
    start: Date
    end: Date

    def holds(self, date: Date) -> bool:
        return self.start <= date <= self.end


@dataclass(frozen=True)
class Written:
    """A period of recall-v2."""

    parts: Period

    @property
    def start(self) -> Date | None:
        year, month, day = self.parts
        return (year, month or 1, day or 1) if year else None

    def holds(self, date: Date) -> bool:
        return in_a_period(date, [self.parts])


def _overlap(period: Relative | Written, run: Run) -> int:
    first, last = map(date_of, run)
    starts_within = period.start is not None and first <= period.start <= last
    return max(period.holds(first) + period.holds(last), int(starts_within))


def overlap(periods: list[Relative | Written], runs: list[Run]) -> int:
    return max((_overlap(period, run) for period in periods for run in runs), default=0)

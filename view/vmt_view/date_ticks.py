"""Round ticks for an axis of dates: whole years, months, days, hours, minutes or seconds."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from vmt_recorder.run import ModelClock

_DAY = 86_400
_SECOND_SPACINGS = (
    *(0.001, 0.01, 0.1, 1, 2, 5, 15, 30),
    *(60 * minutes for minutes in (1, 2, 5, 15, 30, 60, 120, 180, 360, 720)),
    *(_DAY * days for days in (1, 2, 7, 14)),
)
_MONTH_SPACINGS = (1, 2, 3, 6, *(12 * n * 10**power for power in range(4) for n in (1, 2, 5)))
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_A_MONDAY = datetime(1970, 1, 5)


def date_ticks(
    clock: ModelClock, first: float, last: float, max_count: int
) -> tuple[tuple[float, str], ...]:
    """Return the times and labels of the finest round dates that number at most `max_count`."""
    start, end = finer = [clock.local_date(first), clock.local_date(last)]
    for dates in _tick_sets(start, end, max_count, _DAY if clock.date_length == 10 else 0):
        if len(dates) <= max_count:
            break
        finer = dates
    dates = dates if len(dates) > 1 else [finer[0], finer[-1]]
    return tuple((first + (each - start).total_seconds(), _label(each, dates)) for each in dates)


def _tick_sets(
    start: datetime, end: datetime, max_count: int, min_seconds: float
) -> Iterator[list[datetime]]:
    """Yield candidate lists of ticks, from the finest that might fit to the coarsest."""
    low, high = ((each - _A_MONDAY).total_seconds() for each in (start, end))
    finest = max((high - low) / (3 * max_count), min_seconds)
    for seconds in (each for each in _SECOND_SPACINGS if each >= finest):
        counts = range(math.ceil(low / seconds), math.floor(high / seconds) + 1)
        yield [_A_MONDAY + timedelta(seconds=count * seconds) for count in counts]
    first, last = (each.year * 12 + each.month - 1 for each in (start, end))
    for months in (each for each in _MONTH_SPACINGS if each * 31 * _DAY >= finest):
        counts = range(math.ceil(first / months) * months, last + 1, months)
        dates = (datetime(count // 12, count % 12 + 1, 1) for count in counts)
        yield [each for each in dates if each >= start]


def _label(date: datetime, ticks: list[datetime]) -> str:
    """Return a tick's label, with only the parts that its axis needs.

    The first tick also has the year of days, or the day of times.
    """
    month = _MONTHS[date.month - 1]
    day, times = f"{date.day} {month}", [each.time().isoformat("milliseconds") for each in ticks]
    before = ticks[ticks.index(date) - 1] if date > ticks[0] else None
    if length := next(n for n in (0, 5, 8, 12) if not "".join(t[n:] for t in times).strip("0:.")):
        time = date.time().isoformat("milliseconds")[:length]
        return time if before and before.date() == date.date() else f"{day} {time}"
    if any(each.day != 1 for each in ticks):
        return day if before and before.year == date.year else f"{day} {date.year}"
    return f"{month} {date.year}" if any(each.month != 1 for each in ticks) else str(date.year)

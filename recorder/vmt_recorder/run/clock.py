"""`ModelClock`: the model's own time at each step, which labels axes and weights means."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any, Self

import numpy as np

from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_recorder.wording import capitalize_first

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_PER_DAY = 86_400
_REGULAR_RATIO = 1.15
"""The most by which the steps of a regular clock differ. Months and quarters are within it."""


@dataclass(frozen=True, eq=False)
class ModelClock:
    """The time that the model's value `name` shows at each of `steps`. It never decreases.

    The times of dates are seconds since 1970, and `zone` is their time zone if they have one.
    """

    name: str
    title: str
    steps: Ints
    times: Floats
    is_date: bool = False
    zone: tzinfo | None = None

    @cached_property
    def _step_lengths(self) -> Floats:
        """The time from each frame to the next. Across a gap, that of the gap's average step."""
        return np.diff(self.times) / np.diff(self.steps)

    @cached_property
    def is_regular(self) -> bool:
        """Whether all steps take about the same time. The first may take none."""
        lengths = self._step_lengths[1:] if self._step_lengths[0] == 0 else self._step_lengths
        return bool(lengths.max() <= _REGULAR_RATIO * lengths.min())

    @cached_property
    def is_whole(self) -> bool:
        """Whether every time is a whole number."""
        return not (self.times % 1).any()

    @cached_property
    def counts_steps(self) -> bool:
        """Whether the time always equals the step's number."""
        return np.array_equal(self.steps, self.times)

    @cached_property
    def _float_steps(self) -> Floats:
        # `np.interp` would convert the whole column at every call.
        return self.steps.astype(np.float64)

    def time_at(self, steps: Floats | Ints | float) -> Floats:
        """Return the time at steps that may have fractions, or at the nearest end of the run."""
        return np.asarray(np.interp(steps, self._float_steps, self.times))

    def step_at(self, times: Floats | float) -> Floats:
        """Return the step, with a fraction, at each time. Of several, it is the last."""
        return np.asarray(np.interp(times, self.times, self._float_steps))

    def _rows_of(self, steps: Ints) -> tuple[Ints, Mask]:
        """Return the row of each of `steps`, and whether the clock really has that step."""
        rows = self.steps.searchsorted(steps).clip(max=len(self.steps) - 1)
        return rows, self.steps[rows] == steps

    def recorded_times(self, steps: Ints) -> Floats:
        """Return the time at each of `steps`, or NaN where it was not recorded."""
        rows, is_recorded = self._rows_of(steps)
        return np.where(is_recorded, self.times[rows], np.nan)

    def to_column(self, times: Floats) -> Any:
        """Return times as a column of a pandas table, which is one of dates if they are dates."""
        if not self.is_date:
            return times
        from pandas import DatetimeIndex

        dates = DatetimeIndex((times * 1e6).round().astype("datetime64[us]"))
        return dates if self.zone is None else dates.tz_localize(UTC).tz_convert(self.zone)

    def durations(self, steps: Ints) -> Floats:
        """Return how long the state after each of `steps` lasted, or 0 if that is unknown.

        The last state's end was not seen, unless the clock is regular.
        """
        (rows, is_recorded), lengths = self._rows_of(steps), self._step_lengths
        known = np.r_[lengths, lengths[-1] if self.is_regular else 0]
        return np.where(is_recorded, known[rows], 0)

    def mean(self, steps: Ints, values: Floats) -> float | None:
        """Return the mean over time of a stock, such as a queue, given its value at `steps`."""
        known = np.isfinite(values)
        weights = self.durations(steps[known])
        return float(values[known] @ (weights / weights.sum())) if weights.any() else None

    def agrees_with(self, other: "ModelClock") -> bool:
        """Return whether two runs' clocks show the same time at all the steps that both have."""
        _, ours, theirs = np.intersect1d(self.steps, other.steps, True, return_indices=True)
        return self.title == other.title and np.array_equal(self.times[ours], other.times[theirs])

    @cached_property
    def decimals(self) -> int:
        """The number of decimals that tell the times of typical steps apart."""
        typical = float(np.median(self._step_lengths[self._step_lengths > 0]))
        enough = min(max(1 - math.floor(math.log10(typical)), 0), 20)
        exact = (n for n in range(enough) if np.allclose(self.times.round(n), self.times, 1e-13, 0))
        return next(exact, enough)

    @property
    def zone_seconds(self) -> float:
        """How many seconds the time zone of the dates is ahead of UTC."""
        return ((self.zone or UTC).utcoffset(None) or timedelta()).total_seconds()

    @cached_property
    def date_length(self) -> int:
        """How many characters of "2024-03-01 09:30:15.250" the dates need."""
        local = self.times + self.zone_seconds
        if not (local % _SECONDS_PER_DAY).any():
            return 10
        return 16 if not (local % 60).any() else 23 if self.decimals > 1 else 19

    def local_date(self, time: float) -> datetime:
        """Return a time as a date in the clock's own time zone, without that zone."""
        return (_EPOCH + timedelta(seconds=time + self.zone_seconds)).replace(tzinfo=None)

    def format_time(self, time: float) -> str:
        """Return a time as text, such as "12.5", "1990" or "2024-03-01"."""
        if self.is_date:
            return self.local_date(time).isoformat(" ", "milliseconds")[: self.date_length]
        # Four digits may be a year.
        comma = "," if abs(time) >= 10_000 else ""
        return f"{time:{comma}.{self.decimals}f}".replace("-", "−")

    def describe(self, step: int) -> str | None:
        """Return a step's time with its name, such as "Day 137", or None if it was not recorded."""
        row = int(self.steps.searchsorted(step))
        if row == len(self.steps) or self.steps[row] != step:
            return None
        text = self.format_time(float(self.times[row]))
        return text if self.is_date else f"{self.title} {text}"


class PeriodClock(ModelClock):
    """A market's trading periods as a clock. A step's time rounds to the number of its period."""

    is_regular = is_whole = True
    decimals = 0

    @classmethod
    def for_steps(cls, name: str, length: int, first: int, last: int) -> Self:
        steps = np.arange(first, max(last, first + 1) + 1)
        return cls("", capitalize_first(name), steps, 0.5 + (steps - 0.5) / length)


def describe_step(clock: ModelClock | None, step: int) -> str:
    """Return a step with its time: "Step 40 · Year 2030", or "Day 40" if days count the steps."""
    time = clock.describe(step) if clock else None
    if clock and time and clock.counts_steps:
        return f"Step {step:,}" if clock.title == "Time" else time
    return " · ".join(filter(None, (f"Step {step:,}", time)))

"""Containers for long time series, which keep a bounded number of points for drawing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_recorder.run.step_values import StepValues

_MAX_BUCKETS = 4096
# Sums and ranges of values up to this size cannot overflow.
_MAX_VALUE = 1e290
_COLUMNS = ("step", "count", "mean", "low", "high", "low_step", "high_step")


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """A series reduced to buckets for drawing. Each bucket covers `span` steps from `step`.

    Empty buckets are left out. A number that is shown as text must come from `latest` or
    `exactly_at`, which use the exact values.
    """

    step: Ints
    count: Floats
    mean: Floats
    low: Floats
    high: Floats
    low_step: Ints
    high_step: Ints
    span: int
    values: StepValues
    lookup: Callable[[int], tuple[int, float] | None] | None = None
    """Used in place of `values` for a series whose exact values are computed on demand."""

    def __len__(self) -> int:
        return len(self.step)

    def latest(self, step: int) -> tuple[int, float] | None:
        """Return the last value at or before `step`, with its own step."""
        return (self.lookup or self.values.latest)(step)

    def exactly_at(self, step: int) -> float | None:
        """Return the value recorded at exactly this step, or None."""
        latest = self.latest(step)
        return latest[1] if latest and latest[0] == step else None

    def take(self, rows: Mask) -> "Trace":
        """Return a trace with only the buckets that the mask selects."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def extreme_points(self) -> tuple[Ints, Floats]:
        """Return the step and the value of each bucket's lowest and highest recorded point."""
        steps, rows = np.unique(np.r_[self.low_step, self.high_step], return_index=True)
        return steps, np.r_[self.low, self.high][rows]

    def points(self) -> tuple[Ints, Floats]:
        """Return the step and exact value of every point. A computed series gives its buckets."""
        if self.span == 1 or self.lookup is not None or not len(self):
            return self.step, self.mean
        return self.values.between(self.step[0], self.step[-1] + self.span - 1)

    def running_total(self, after: int) -> "Trace":
        """Return the cumulative sum of a series of counts, starting after step `after`."""
        earlier = self.values.total(after).sum

        def lookup(step: int) -> tuple[int, float] | None:
            latest = self.values.latest(step)
            return latest and (latest[0], self.values.total(max(step, after)).sum - earlier)

        totals = (self.mean * self.count).cumsum() - earlier
        totals = np.where(self.step + self.span - 1 > after, np.rint(totals), 0)
        return replace(self, mean=totals, low=totals, high=totals, lookup=lookup)

    def equals(self, other: "Trace") -> bool:
        """Return whether two series have the same steps and mean values, and so draw alike."""
        return np.array_equal(self.step, other.step) and np.array_equal(self.mean, other.mean)

    @property
    def is_sampled(self) -> bool:
        """Whether the series was measured at only one of each `span` steps."""
        return self.span > 1 and not (self.count > 1).any()

    @property
    def is_integral(self) -> bool:
        """Whether the values seem to be whole numbers, judging by each bucket's extremes."""
        return not ((self.low % 1).any() or (self.high % 1).any())

    @property
    def varies(self) -> bool:
        """Whether the series has more than one distinct value."""
        return bool(len(self) and self.low.min() < self.high.max())


class Series:
    """One value per step, merged into wider buckets as it grows, keeping each bucket's extremes.

    Steps must be added in order. `span` is the initial width of a bucket, in steps.
    """

    def __init__(self, first_step: int, span: int = 1) -> None:
        self._origin = first_step
        self._span = span
        self._count, self._sum = np.zeros(_MAX_BUCKETS), np.zeros(_MAX_BUCKETS)
        self._low, self._high = np.full(_MAX_BUCKETS, np.inf), np.full(_MAX_BUCKETS, -np.inf)
        self._low_step, self._high_step = np.zeros((2, _MAX_BUCKETS), np.int64)
        self._ends: dict[str, tuple[int, float]] = {}
        self._trace: Trace | None = None
        self.values = StepValues()

    def add(self, steps: Ints, values: Floats) -> None:
        usable = np.isfinite(values) & (steps >= self._origin)
        if not usable.any():
            return
        steps, values = steps[usable], values[usable].clip(-_MAX_VALUE, _MAX_VALUE)
        self.values.add(steps, values)
        while steps.max() - self._origin >= self._span * _MAX_BUCKETS:
            self._merge_neighbours()
        buckets = (steps - self._origin) // self._span
        np.add.at(self._count, buckets, 1.0)
        np.add.at(self._sum, buckets, values)
        np.minimum.at(self._low, buckets, values)
        np.maximum.at(self._high, buckets, values)
        for extremes, at in ((self._low, self._low_step), (self._high, self._high_step)):
            reached = values == extremes[buckets]
            at[buckets[reached]] = steps[reached]
        self._ends.setdefault("first", (steps[0], values[0]))
        self._ends["last"] = steps[-1], values[-1]
        self._trace = None

    def extremes(self, limit: int) -> tuple[Ints, Floats, bool]:
        """Return up to `limit` steps, their values, and whether any points were left out.

        All are recorded points, so a click on a peak goes to its exact step.
        """
        trace, ends = self.trace, self._ends.values()
        steps = np.r_[trace.low_step, trace.high_step, [step for step, _ in ends]]
        steps, rows = np.unique(steps.astype(np.int64), return_index=True)
        values = np.r_[trace.low, trace.high, [value for _, value in ends]][rows]
        if len(steps) > limit:
            offsets = steps - self._origin
            groups = offsets // (offsets[-1] // (limit // 2 - 1) + 1)
            order = np.lexsort((values, groups))
            starts = np.flatnonzero(np.diff(groups, prepend=-1))
            rows = np.unique(np.r_[order[starts], order[starts - 1], 0, len(steps) - 1])
            steps, values = steps[rows], values[rows]
        return steps, values, bool(len(steps) < trace.count.sum())

    def after_gaps(self, steps: Ints) -> Ints:
        """Return those of `steps` that are separated from the previous one by a step with no value.

        Inside a merged bucket, the position of a gap is not known exactly.
        """
        if len(steps) < 2:
            return steps[:0]
        offsets = steps - self._origin
        edges = (np.arange(_MAX_BUCKETS + 1) * self._span).clip(offsets[0], offsets[-1] + 1)
        incomplete = np.r_[0, np.cumsum(self._count < np.diff(edges))]
        buckets = offsets // self._span
        found: Ints = steps[1:][incomplete[buckets[1:] + 1] > incomplete[buckets[:-1]]]
        return found

    @property
    def trace(self) -> Trace:
        """The buckets to draw: one object until values are added, so it can be a cache key."""
        if self._trace is None:
            used = np.flatnonzero(self._count)
            self._trace = Trace(
                step=self._origin + used * self._span,
                count=self._count[used],
                mean=self._sum[used] / self._count[used],
                low=self._low[used],
                high=self._high[used],
                low_step=self._low_step[used],
                high_step=self._high_step[used],
                span=self._span,
                values=self.values,
            )
        return self._trace

    def _merge_neighbours(self) -> None:
        """Merge each pair of adjacent buckets, so that a bucket covers twice as many steps."""
        self._span *= 2
        for at, second_wins in (
            (self._low_step, self._low[1::2] < self._low[::2]),
            (self._high_step, self._high[1::2] > self._high[::2]),
        ):
            at[: _MAX_BUCKETS // 2] = np.where(second_wins, at[1::2], at[::2])
        for column, merge, empty in (
            (self._count, np.add, 0),
            (self._sum, np.add, 0),
            (self._low, np.minimum, np.inf),
            (self._high, np.maximum, -np.inf),
        ):
            column[: _MAX_BUCKETS // 2] = merge(column[::2], column[1::2])
            column[_MAX_BUCKETS // 2 :] = empty


class RowLog:
    """Rows of numbers in order of step. Above `limit` rows, it keeps a uniform, seeded sample.

    `share` is the fraction of rows kept. Use no limit if rows are to be counted or looked up.
    """

    def __init__(self, width: int, limit: float = np.inf, dtype: type = np.float64) -> None:
        self._limit = limit
        self._steps: list[Ints] = [np.zeros(0, np.int64)]
        self._rows: list[np.ndarray] = [np.zeros((0, width), dtype)]
        self._count = 0
        self._rng = np.random.default_rng(0)
        self.share = 1.0

    def add(self, steps: Ints, rows: np.ndarray) -> None:
        self._append_sample(steps, rows, self.share)
        while self._count > self._limit:
            steps, rows = self.until(None)
            self._steps, self._rows, self._count = [steps[:0]], [rows[:0]], 0
            self.share /= 2
            self._append_sample(steps, rows, 0.5)

    def until(self, step: int | None) -> tuple[Ints, np.ndarray]:
        """Return the steps and rows up to and including `step`, or all of them if it is None."""
        if len(self._steps) > 1:
            self._steps, self._rows = [np.concatenate(self._steps)], [np.concatenate(self._rows)]
        steps, rows = self._steps[0], self._rows[0]
        end = len(steps) if step is None else np.searchsorted(steps, step, side="right")
        return steps[:end], rows[:end]

    def _append_sample(self, steps: Ints, rows: np.ndarray, share: float) -> None:
        """Append a random fraction `share` of these rows, with their steps."""
        if share < 1:
            kept = self._rng.random(len(steps)) < share
            steps, rows = steps[kept], rows[kept]
        if len(steps):
            self._steps.append(steps)
            self._rows.append(rows)
            self._count += len(steps)

"""Axes chosen from the data: linear, logarithmic, or logarithmic with room for zero and debt."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.axes import Axis, format_tick

_MAX_MAGNITUDE = 1e290
_ROUNDING = 1e-12
"""A value this much smaller than the usual ones is a rounding error of zero."""
_LOG_RATIO = 50
"""Values are on a logarithmic axis if the largest is more than this many times their median."""
_TAIL = 0.05
_OUTLIER_RATIO = 20


@dataclass(frozen=True, slots=True)
class SymlogAxis(Axis):
    """A logarithmic axis that allows zero and negative values (a symmetric log).

    It is linear from zero to `threshold`, a power of ten, over the length of one decade.
    """

    log: bool = True
    threshold: float = 1

    @classmethod
    def around(cls, low: float, high: float, threshold: float, title: str = "") -> Self:
        """Return an axis with round ends that covers `low` to `high`, and zero."""

        def end(size: float) -> float:
            return Axis.covering(threshold / 2, max(size, threshold), log=True).end

        start = -end(-low) if low < 0 else 0
        return cls(start, end(high) if high > 0 else 0, title, threshold=threshold)

    def decades(self, values: Floats | float) -> Floats:
        """Return how far `values` lie from zero, in decades."""
        size = np.abs(values) / self.threshold
        return np.asarray(np.sign(values) * (np.minimum(size, 1) + np.log10(np.maximum(size, 1))))

    def fraction(self, values: Floats | float) -> Floats:
        start, end = self.decades(np.array([self.start, self.end]))
        return np.asarray((self.decades(values) - start) / (end - start))

    def value_at(self, fractions: Floats | float) -> Floats:
        start, end = self.decades(np.array([self.start, self.end]))
        size = np.abs(decades := start + np.asarray(fractions) * (end - start))
        size = np.where(size < 1, size, 10 ** (size - 1))
        return np.asarray(np.sign(decades) * size * self.threshold)

    def ticks(self, max_count: int) -> tuple[tuple[float, str], ...]:
        """Return zero and evenly spaced powers of ten, with their labels."""
        low, high = sorted((self.start, self.end))
        count = math.floor(self.decades(max(high, -low)) + 1e-9)
        powers = [10.0 ** (round(math.log10(self.threshold)) + n) for n in range(count)]
        values = [low, high]
        for stride in range(1, count + 1):
            sizes = powers[stride - 1 :: stride]
            candidates = *(-size for size in sizes[::-1]), 0.0, *sizes
            found = [each for each in candidates if low * 1.001 <= each <= high * 1.001]
            if 2 <= len(found) <= max_count:
                values = found
                break
        return tuple((value, format_tick(value, values, log=True)) for value in values)


def fit_axis(values: Floats, title: str = "", *, may_be_log: bool = True) -> Axis:
    """Return an axis with round ends that covers the finite `values`, and spreads them out.

    It is logarithmic if a linear axis would crowd most of them together.
    """
    values = finite_values(values)
    if not len(sizes := np.sort(np.abs(values[values != 0]))):
        return Axis.covering(0, 0, title, whole=True)
    low, high = float(values.min()), float(values.max())
    median = sizes[len(sizes) // 2] / 2 + sizes[(len(sizes) - 1) // 2] / 2
    if not may_be_log or sizes[-1] <= _LOG_RATIO * median:
        return Axis.covering(low, high, title, whole=bool((values == np.rint(values)).all()))
    threshold = 10.0 ** math.floor(math.log10(np.quantile(sizes, _TAIL, method="lower")))
    if low >= threshold / 10:
        return Axis.covering(low, high, title, log=True)
    return SymlogAxis.around(low, high, threshold, title)


def finite_values(values: Floats) -> Floats:
    """Return the values that an axis can hold, with rounding errors of zero made zero."""
    values = finite_rows(values[None])[0]
    return np.asarray(values[~np.isnan(values)])


def finite_rows(table: Floats) -> Floats:
    """Do what `finite_values` does to each row of a table, with NaN for the values left out."""
    if not table.size:
        return table
    sizes = np.where(np.abs(table) < _MAX_MAGNITUDE, np.abs(table), np.nan)
    rank = ((~np.isnan(sizes)).sum(axis=1) - 1).clip(0) * (1 - 2 * _TAIL)
    usual = np.sort(sizes)[np.arange(len(table)), rank.astype(np.int64), None]
    return np.where(
        sizes < np.maximum(usual * _ROUNDING, 1 / _MAX_MAGNITUDE), 0, np.copysign(sizes, table)
    )


def without_outliers(values: Floats) -> Floats:
    """Return the finite values, less the few that lie far beyond a gap from all the others."""
    values = np.sort(finite_values(values))
    tail = int(len(values) * _TAIL)
    if not tail or values[tail] == values[-tail - 1]:
        return values

    def count_beyond_gap(distances: Floats) -> int:
        gaps = np.flatnonzero(distances[1:] > _OUTLIER_RATIO * distances[:-1])
        return tail - int(gaps[0]) if len(gaps) else 0

    below = count_beyond_gap(values[-tail - 1] - values[tail::-1])
    above = count_beyond_gap(values[-tail - 1 :] - values[tail])
    return values[below : len(values) - above]

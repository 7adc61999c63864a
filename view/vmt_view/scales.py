"""Scales, which map values to the levels that get a colour or a size. They are fixed for a run.

After its `regular_count` levels, a scale has some for out-of-range values, and last of all one for
a missing value.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_recorder.model.values import Coded, Floats, Ints, Texts
from vmt_recorder.wording import number
from vmt_view.axes import Axis

STEPS = 33
"""The number of levels in a numeric scale. It is odd, so that zero can be in the middle."""

_MAX_MAGNITUDE = 1e300
_LOG_RATIO = 50
"""A range is logarithmic if its maximum is more than this many times its median."""


@dataclass(frozen=True, slots=True)
class Classes:
    """A categorical scale: a level for each of `values`, and then one for any other value."""

    values: tuple[str | float | None, ...]
    titles: tuple[str, ...]

    @property
    def usual(self) -> int:
        return len(self.values)

    def levels(self, column: Texts | Floats) -> Ints:
        other, unknown = self.usual, self.usual + 1
        level_of = {None: unknown} | {value: n for n, value in enumerate(self.values)}
        if isinstance(column, Coded):
            levels = [level_of.get(name, other) for name in column.names]
            return np.array(levels, np.int64)[column.codes]
        found = np.where(np.isnan(column), unknown, other)
        for level, value in enumerate(self.values):
            found[column == value] = level
        return found

    def rare_titles(self, name: str) -> tuple[str, ...]:
        """Return the legend's text for each level after the regular ones."""
        return f"other {name}", f"no {name}"


@dataclass(frozen=True, slots=True)
class Range:
    """A numeric scale: even steps along an axis, then levels for below it and for above it."""

    axis: Axis
    usual: int = STEPS

    @classmethod
    def around(cls, values: Floats, *, may_be_log: bool = True) -> Self:
        """Return a scale with round ends that covers `values`, centred on zero if signs differ."""
        values = values[np.abs(values) < _MAX_MAGNITUDE]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        if low < 0 < high:
            end = Axis.around(0, max(high, -low), whole=_are_whole(values)).end
            return cls(Axis(-end, end, whole=_are_whole(values)))
        log = (
            may_be_log and low > 1 / _MAX_MAGNITUDE and bool(high > _LOG_RATIO * np.median(values))
        )
        return cls(Axis.around(low, high, log=log, whole=_are_whole(values)))

    @property
    def is_signed(self) -> bool:
        return self.axis.start < 0 < self.axis.end

    def levels(self, column: Texts | Floats) -> Ints:
        assert not isinstance(column, Coded)
        with np.errstate(all="ignore"):
            levels = np.rint(self.axis.share(column) * (STEPS - 1))
        slack = abs(self.axis.start if self.axis.log else self.axis.end - self.axis.start) * 1e-8
        levels[column < self.axis.start - slack] = STEPS
        levels[column > self.axis.end + slack] = STEPS + 1
        levels[np.isnan(column)] = STEPS + 2
        return levels.astype(np.int64)

    def ticks(self, max_count: int) -> tuple[tuple[float, str], ...]:
        """Return round values as fractions along the scale, with their labels."""
        return tuple(
            (float(self.axis.share(value)), text) for value, text in self.axis.ticks(max_count)
        )

    def rare_titles(self, name: str) -> tuple[str, ...]:
        low, high = number(self.axis.start), number(self.axis.end)
        return f"{name} below {low}", f"{name} above {high}", f"no {name}"


def is_flag(values: Floats) -> bool:
    """Return True if all values are 0, 1 or missing, as those of a boolean feature are."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())

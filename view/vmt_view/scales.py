"""Scales, fixed for a run, which sort values into numbered bins (levels) for colour or size.

After its `regular_count` levels, a scale has some for out-of-range values, and last of all one for
a missing value.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_recorder.model import Categorical, Floats, Ints, Texts
from vmt_recorder.wording import format_number
from vmt_view.axes import Axis

LEVEL_COUNT = 33
"""The number of levels in a numeric scale. It is odd, so that zero can be in the middle."""

_MAX_MAGNITUDE = 1e300
_LOG_RATIO = 50
"""A range is logarithmic if its maximum is more than this many times its median."""


@dataclass(frozen=True, slots=True)
class CategoryScale:
    """A categorical scale: a level for each of `values`, and then one for any other value."""

    values: tuple[str | float | None, ...]
    titles: tuple[str, ...]

    @property
    def regular_count(self) -> int:
        """The number of listed categories, not counting the bins for other and missing values."""
        return len(self.values)

    def levels(self, column: Texts | Floats) -> Ints:
        """Return each value's category index. Other and missing values get the next two."""
        other, unknown = self.regular_count, self.regular_count + 1
        level_of = {None: unknown} | {value: n for n, value in enumerate(self.values)}
        if isinstance(column, Categorical):
            levels = [level_of.get(name, other) for name in column.names]
            return np.array(levels, np.int64)[column.codes]
        found = np.where(np.isnan(column), unknown, other)
        for level, value in enumerate(self.values):
            found[column == value] = level
        return found

    def outlier_titles(self, name: str) -> tuple[str, ...]:
        """Return the legend's labels for unlisted and for missing values of the named feature."""
        return f"other {name}", f"no {name}"


@dataclass(frozen=True, slots=True)
class NumericScale:
    """A numeric scale: even steps along an axis, then levels for below it and for above it."""

    axis: Axis
    regular_count: int = LEVEL_COUNT

    @classmethod
    def covering(cls, values: Floats, *, may_be_log: bool = True) -> Self:
        """Return a scale with round ends that covers `values`, centred on zero if signs differ."""
        values = values[np.abs(values) < _MAX_MAGNITUDE]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        whole = bool((values == np.rint(values)).all())
        if low < 0 < high:
            end = Axis.covering(0, max(high, -low), whole=whole).end
            return cls(Axis(-end, end, whole=whole))
        log = may_be_log and low > 1 / _MAX_MAGNITUDE and high > _LOG_RATIO * np.median(values)
        return cls(Axis.covering(low, high, log=bool(log), whole=whole))

    @property
    def is_signed(self) -> bool:
        """Whether the scale covers both negative and positive values."""
        return self.axis.start < 0 < self.axis.end

    def levels(self, column: Texts | Floats) -> Ints:
        """Return each value's bin number. Too low, too high and missing get the last three."""
        assert not isinstance(column, Categorical)
        with np.errstate(all="ignore"):
            levels = np.rint(self.axis.fraction(column) * (LEVEL_COUNT - 1))
        slack = abs(self.axis.start if self.axis.log else self.axis.end - self.axis.start) * 1e-8
        levels[column < self.axis.start - slack] = LEVEL_COUNT
        levels[column > self.axis.end + slack] = LEVEL_COUNT + 1
        levels[np.isnan(column)] = LEVEL_COUNT + 2
        return levels.astype(np.int64)

    def outlier_titles(self, name: str) -> tuple[str, ...]:
        """Return the legend's labels for values below the range, above it, and missing."""
        low, high = format_number(self.axis.start), format_number(self.axis.end)
        return f"{name} below {low}", f"{name} above {high}", f"no {name}"


Scale = CategoryScale | NumericScale


def is_flag(values: Floats) -> bool:
    """Return True if all values are 0, 1 or missing, as those of a boolean feature are."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())

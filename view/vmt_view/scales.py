"""Scales, fixed for a run, which sort values into numbered bins (levels) for colour or size.

After its `regular_count` levels, a scale has some for out-of-range values, and last of all one for
a missing value.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vmt_recorder.model import Categorical, Floats, Ints, Texts
from vmt_recorder.wording import digits_to_resolve, format_decimals
from vmt_view.axes import Axis
from vmt_view.fitted_axes import fit_axis, without_outliers

LEVEL_COUNT = 33
"""The number of levels in a numeric scale. It is odd, so that zero can be in the middle."""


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
        """Return a scale with round ends for `values`, centred on zero if their signs differ.

        Infinities and far outliers are left beyond its ends, where they would flatten the rest.
        """
        axis = fit_axis(without_outliers(values), may_be_log=may_be_log)
        end = max(axis.end, -axis.start)
        return cls(replace(axis, start=-end, end=end) if axis.start < 0 < axis.end else axis)

    @property
    def is_signed(self) -> bool:
        """Whether the scale covers both negative and positive values."""
        return self.axis.start < 0 < self.axis.end

    def levels(self, column: Texts | Floats) -> Ints:
        """Return each value's bin number. Too low, too high and missing get the last three."""
        assert not isinstance(column, Categorical)
        with np.errstate(all="ignore"):
            fractions = self.axis.fraction(column)
            levels = np.rint(fractions * (LEVEL_COUNT - 1))
        levels[~(fractions >= -1e-8)] = LEVEL_COUNT
        levels[fractions > 1 + 1e-8] = LEVEL_COUNT + 1
        levels[np.isnan(column)] = LEVEL_COUNT + 2
        return levels.astype(np.int64)

    def outlier_titles(self, name: str) -> tuple[str, ...]:
        """Return the legend's labels for values below the range, above it, and missing."""
        ends = self.axis.start, self.axis.end
        low, high = (format_decimals(end, digits_to_resolve(*ends)) for end in ends)
        return f"{name} below {low}", f"{name} above {high}", f"no {name}"


Scale = CategoryScale | NumericScale


def is_flag(values: Floats) -> bool:
    """Return True if all values are 0, 1 or missing, as those of a boolean feature are."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())

"""The geometry of `geometry`, for a utility of any shape, by contours over a fine grid.

A curve or an outline may come in several pieces, with gaps between them. An area holds only what
is preferred for certain, allowing for the error of interpolation, and no curve crosses a jump.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from contourpy import ContourGenerator, contour_generator

from vmt_recorder.model.preferences import Preference
from vmt_recorder.model.utility_samples import UtilitySamples
from vmt_recorder.model.values import Floats, Mask
from vmt_view.geometry import Bundle
from vmt_view.marks import NOWHERE, with_gaps

Taste = Preference | UtilitySamples
Utilities = tuple[float | None, float | None]

# Curves are steepest near the sides, so the grid's lines crowd there.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 161))) / 2
_LEVELS = 60
_JUMP = 0.2
"""A share of the box. Efficient allocations that lie further apart are not joined."""
_MARGIN = 0.002
"""A share of the box. An allocation this near to an efficient one counts as efficient."""
_AROUND = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.012
"""Just over one cell of the grid in each direction, as shares of the box."""
_LEEWAY = 10
"""A recorded utility is trusted if it is within this many times the error of its estimate."""


class _Level(NamedTuple):
    """The utility of a bundle: the best estimate of it, and the most that it can be."""

    value: float
    most: float


class _Grid(NamedTuple):
    """Utility over a box, with a row for each amount of the second good. NaN at a jump.

    `least` is a lower bound. `rival` is the same, except that it takes the upper side of a jump.
    """

    values: Floats
    least: Floats
    rival: Floats


def level_curve(
    taste: Taste, bundle: Bundle, size: Bundle, recorded: float | None = None
) -> Floats:
    """The bundles in a box of `size` that are as good as one whose utility may be `recorded`."""
    contours = _contours(_grid(taste, size).values, size)
    return with_gaps(_lines(contours, _level(taste, bundle, recorded).value))


def preferred_area(taste: Taste, bundle: Bundle, size: Bundle, recorded: float | None) -> Floats:
    return _above_zero(_grid(taste, size).least - _level(taste, bundle, recorded).most, size)


@dataclass(frozen=True, slots=True)
class SampledBox:
    """As `EdgeworthBox`. `recorded` holds the two agents' true utilities at some allocations."""

    first: Taste
    second: Taste
    size: Bundle
    recorded: Mapping[Bundle, Utilities] = field(default_factory=dict, compare=False)

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        first, second = self.recorded.get(point, (None, None))
        theirs = level_curve(self.second, self._rest(point), self.size, second)
        return level_curve(self.first, point, self.size, first), np.subtract(self.size, theirs)

    def lens(self, point: Bundle) -> Floats:
        first, second = self.recorded.get(point, (None, None))
        ours = _grid(self.first, self.size).least - _level(self.first, point, first).most
        theirs = _grid(self.second, self.size).least[::-1, ::-1]
        theirs = theirs - _level(self.second, self._rest(point), second).most
        # On like scales, or the outline would cut the corners of the grid's cells.
        gains = [each / _usual_size(each[each > 0]) for each in (ours, theirs)]
        return _above_zero(np.minimum(*gains) - 1e-6, self.size)

    def contract_curve(self) -> tuple[Floats, Floats]:
        """The second agent's best point on each of the first's curves, where it has just one."""
        grid, others = (_grid(taste, self.size).values for taste in (self.first, self.second))
        if np.isnan(grid).all() or np.isnan(others).all():
            return NOWHERE, NOWHERE
        levels = np.unique(np.nanquantile(grid, np.linspace(0.002, 0.998, _LEVELS) ** 1.5))
        # Not a share of the whole range, which one deep floor would swamp.
        tie = _usual_size(others - np.nanmedian(others)) * 1e-3
        contours = _contours(grid, self.size)
        curves = [np.concatenate([NOWHERE, *_lines(contours, level)]) for level in levels.tolist()]
        lengths = [len(curve) for curve in curves]
        points = self._onto_level(np.concatenate(curves), levels.repeat(lengths))
        table = np.split(np.column_stack((points, self._theirs(points))), np.cumsum(lengths)[:-1])
        points = np.concatenate([self._best_of(rows, tie) for rows in table])
        points = points[self._is_efficient(points) & ~self._is_beside_a_gap(points)]
        theirs = self._theirs(points)
        # Where the first agent could have more at no cost to the second, a point is not efficient.
        points = points[theirs >= np.maximum.accumulate(theirs[::-1])[::-1]]
        jumps = np.hypot(*(np.diff(points, axis=0) / self.size).T) > _JUMP
        curve = with_gaps(np.split(points, np.flatnonzero(jumps) + 1))
        return curve, curve

    def _rest(self, point: Bundle) -> Bundle:
        return self.size[0] - point[0], self.size[1] - point[1]

    def _theirs(self, points: Floats) -> Floats:
        return self.second.utility(*np.subtract(self.size, points).clip(0).T)

    def _is_efficient(self, points: Floats) -> Mask:
        """Check allocations against the whole grid, since a curve may miss a part of the box."""
        ours = _grid(self.first, self.size).rival.ravel()
        theirs = _grid(self.second, self.size).rival[::-1, ::-1].ravel()
        known = np.flatnonzero(np.isfinite(ours + theirs))
        order = known[np.argsort(ours[known])]
        best_from = np.r_[np.maximum.accumulate(theirs[order][::-1])[::-1], -np.inf]
        # A little more for each, so that the error in placing a point does not count against it.
        margin, rest = np.multiply(self.size, _MARGIN), np.subtract(self.size, points).clip(0)
        first = _near(self.first, points, margin)
        rival = best_from[np.searchsorted(ours[order], first)]
        return np.asarray(np.isfinite(first) & (rival < _near(self.second, rest, margin)))

    def _is_beside_a_gap(self, points: Floats) -> Mask:
        """A curve that ends at a gap in either utility may have its best point inside the gap."""
        around = (points[:, None] + _AROUND * self.size).clip(0, self.size).reshape(-1, 2)
        utilities = self.first.utility(*around.T) + self._theirs(around)
        return np.asarray(np.isnan(utilities).reshape(-1, len(_AROUND)).any(axis=1))

    def _best_of(self, rows: Floats, tie: float) -> Floats:
        """Choose from rows of an allocation and the second agent's utility there."""
        rows = rows[~np.isnan(rows[:, 2])]
        points, theirs = rows[:, :2], rows[:, 2]
        if not len(points):
            return NOWHERE
        lead = theirs - (theirs.max() - tie)
        best, weights = points[lead >= 0], lead[lead >= 0] + tie * 1e-9
        is_one = (np.ptp(best, axis=0) / self.size < _JUMP).all()
        return np.average(best, 0, weights, keepdims=True) if is_one else NOWHERE

    def _onto_level(self, points: Floats, level: Floats) -> Floats:
        """A step of Newton's method: a contour is straight within each cell of the grid."""
        size, utility = np.array(self.size), self.first.utility(*points.T)
        nudges = np.where(points < size / 2, 1e-6, -1e-6) * ((points > 0) & (points < size))
        with np.errstate(all="ignore"):
            slope = np.column_stack(
                [
                    (self.first.utility(*(points + nudges * axis * size).T) - utility) / nudge
                    for axis, nudge in zip(np.eye(2), nudges.T, strict=True)
                ]
            )
            slope = np.nan_to_num(slope, nan=0, posinf=0, neginf=0)
            step = slope * ((level - utility) / (slope**2).sum(axis=1))[:, None]
        return np.asarray((points + np.nan_to_num(step).clip(-0.01, 0.01) * size).clip(0, size))


def _near(taste: Taste, bundles: Floats, margin: Floats) -> Floats:
    """Return the greater of the utility of each bundle, and of one with `margin` more."""
    return np.maximum(taste.utility(*bundles.T), taste.utility(*(bundles + margin).T))


def _usual_size(values: Floats) -> float:
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _level(taste: Taste, bundle: Bundle, recorded: float | None) -> _Level:
    """A recorded utility is exact. It is used unless it is on another scale than the samples."""
    if isinstance(taste, Preference):
        return _Level(*[float(taste.utility(*bundle))] * 2)
    value, error, at_jump = map(float, taste.estimate(*bundle))
    if recorded is not None and abs(recorded - value) <= _LEEWAY * error:
        return _Level(recorded, recorded)
    return _Level(math.nan if at_jump else value, value + error)


@lru_cache(maxsize=4)
def _grid(taste: Taste, size: Bundle) -> _Grid:
    first, second = _SHARES * size[0], _SHARES * size[1]
    if isinstance(taste, Preference):
        values = taste.utility(*np.meshgrid(first, second))
        return _Grid(*[np.where(np.isfinite(values), values, np.nan)] * 3)
    values, error, at_jump = taste.estimate_grid(first, second)
    upper_side = np.minimum(values + error, taste.highest_around(first, second))
    rival = np.where(at_jump, upper_side, values - error)
    return _Grid(np.where(at_jump, np.nan, values).T, (values - error).T, rival.T)


def _contours(values: Floats, size: Bundle) -> ContourGenerator:
    return contour_generator(_SHARES * size[0], _SHARES * size[1], np.ma.masked_invalid(values))


def _lines(contours: ContourGenerator, level: float) -> list[Floats]:
    return [] if math.isnan(level) else [np.asarray(line) for line in contours.lines(level)]


def _above_zero(values: Floats, size: Bundle) -> Floats:
    """Each hole is cut in from its outline's start, so that any painter leaves it out."""
    outlines = []
    for points, starts in zip(*_contours(values, size).filled(0, np.inf), strict=True):
        rings = np.split(np.asarray(points), np.asarray(starts)[1:-1])
        outlines.append(np.vstack([part for ring in rings for part in (ring, rings[0][:1])]))
    return with_gaps(outlines)

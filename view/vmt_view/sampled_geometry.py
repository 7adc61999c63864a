"""Indifference curves and Edgeworth boxes for any utility, from contours over a fine grid.

A curve or an outline may come in several pieces, separated by rows of NaN. An area holds only what
is certainly preferred, allowing for interpolation error, and no curve crosses a jump.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from contourpy import ContourGenerator, contour_generator

from vmt_recorder.economics import Preference, UtilitySamples
from vmt_recorder.model import Floats, Mask
from vmt_view.geometry import Bundle, other_bundle
from vmt_view.marks import NO_POINTS, join_pieces

AnyPreference = Preference | UtilitySamples
Utilities = tuple[float | None, float | None]

# Curves are steepest near the sides, so the grid is denser there.
_GRID_FRACTIONS = (1 - np.cos(np.linspace(0, np.pi, 161))) / 2
_LEVEL_COUNT = 60
_MAX_JOINED_DISTANCE = 0.2
"""Efficient allocations further apart than this fraction of the box are not joined."""
_MARGIN = 0.002
"""An allocation within this fraction of the box of an efficient one counts as efficient."""
_NEIGHBOR_OFFSETS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]) * 0.012
"""Offsets of just over one grid cell in each direction, as fractions of the box."""
_TRUSTED_ERROR_MULTIPLE = 10
"""A recorded utility is trusted if it is within this many times the error of its estimate."""


class _UtilityGrid(NamedTuple):
    """Utility over a box, with a row for each amount of the second good, and NaN at a jump.

    A jump is a discontinuity. `competing` equals `lower_bound`, except that it takes a jump's top.
    """

    values: Floats
    lower_bound: Floats
    competing: Floats


@lru_cache(maxsize=4)
def level_curve(
    preference: AnyPreference, bundle: Bundle, size: Bundle, recorded: float | None = None
) -> Floats:
    """Return the indifference curve through `bundle`, whose utility may have been `recorded`."""
    level, _ = _estimate_utility(preference, bundle, recorded)
    contours = _grid_contours(_utility_grid(preference, size).values, size)
    return join_pieces(_contour_lines(contours, level))


@lru_cache(maxsize=2)
def preferred_area(
    preference: AnyPreference, bundle: Bundle, size: Bundle, recorded: float | None
) -> Floats:
    """Return the outline of the bundles that are certainly preferred to `bundle`."""
    return _positive_area(_certain_gain(preference, bundle, size, recorded), size)


@dataclass(frozen=True, slots=True)
class SampledBox:
    """An Edgeworth box for sampled utilities, with the same methods as `EdgeworthBox`.

    `recorded` holds the two agents' true utilities at some allocations.
    """

    first: AnyPreference
    second: AnyPreference
    size: Bundle
    recorded: Mapping[Bundle, Utilities] = field(default_factory=dict, compare=False)

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        """Return both agents' indifference curves through an allocation."""
        first, second = self.recorded.get(point, (None, None))
        theirs = level_curve(self.second, other_bundle(point, self.size), self.size, second)
        return level_curve(self.first, point, self.size, first), np.subtract(self.size, theirs)

    @lru_cache(maxsize=2)  # noqa: B019
    def lens(self, point: Bundle) -> Floats:
        """Return the outline of the allocations that both agents certainly prefer to `point`."""
        first, second = self.recorded.get(point, (None, None))
        ours = _certain_gain(self.first, point, self.size, first)
        theirs = _certain_gain(self.second, other_bundle(point, self.size), self.size, second)
        # The gains need similar scales, or the outline would cut the corners of the grid's cells.
        gains = [each / _median_magnitude(each[each > 0]) for each in (ours, theirs[::-1, ::-1])]
        return _positive_area(np.minimum(*gains) - 1e-6, self.size)

    @lru_cache(maxsize=2)  # noqa: B019
    def contract_curve(self) -> tuple[Floats, Floats]:
        """Return the curve of Pareto-efficient allocations twice, as its lower and upper edge."""
        grid, others = (_utility_grid(each, self.size).values for each in (self.first, self.second))
        if np.isnan(grid).all() or np.isnan(others).all():
            return NO_POINTS, NO_POINTS
        levels = np.unique(np.nanquantile(grid, np.linspace(0.002, 0.998, _LEVEL_COUNT) ** 1.5))
        # Not a fraction of the whole range, which one very low value would dominate.
        tie = _median_magnitude(others - np.nanmedian(others)) * 1e-3
        contours = _grid_contours(grid, self.size)
        curves = [np.concatenate([NO_POINTS, *_contour_lines(contours, n)]) for n in levels]
        lengths = [len(curve) for curve in curves]
        points = self._project_to_level(np.concatenate(curves), levels.repeat(lengths))
        table = np.column_stack((points, self._second_agent_utility(points)))
        by_level = np.split(table, np.cumsum(lengths)[:-1])
        points = np.concatenate([self._best_allocation(rows, tie) for rows in by_level])
        points = points[self._is_efficient(points) & ~self._borders_undefined(points)]
        theirs = self._second_agent_utility(points)
        # Where the first agent could have more at no cost to the second, a point is not efficient.
        points = points[theirs >= np.maximum.accumulate(theirs[::-1])[::-1]]
        jumps = np.hypot(*(np.diff(points, axis=0) / self.size).T) > _MAX_JOINED_DISTANCE
        curve = join_pieces(np.split(points, np.flatnonzero(jumps) + 1))
        return curve, curve

    def _second_agent_utility(self, points: Floats) -> Floats:
        return self.second.utility(*np.subtract(self.size, points).clip(0).T)

    def _is_efficient(self, points: Floats) -> Mask:
        """Return a mask of the allocations that no point of the whole grid Pareto-dominates."""
        ours = _utility_grid(self.first, self.size).competing.ravel()
        theirs = _utility_grid(self.second, self.size).competing[::-1, ::-1].ravel()
        known = np.flatnonzero(np.isfinite(ours + theirs))
        order = known[np.argsort(ours[known])]
        best_from = np.r_[np.maximum.accumulate(theirs[order][::-1])[::-1], -np.inf]
        # A little more for each, so that the error in placing a point does not count against it.
        margin, rest = np.multiply(self.size, _MARGIN), np.subtract(self.size, points).clip(0)
        first = _utility_with_margin(self.first, points, margin)
        competing = best_from[np.searchsorted(ours[order], first)]
        second = _utility_with_margin(self.second, rest, margin)
        return np.asarray(np.isfinite(first) & (competing < second))

    def _borders_undefined(self, points: Floats) -> Mask:
        """Return a mask of points next to undefined utility, where a better one may be hidden."""
        around = (points[:, None] + _NEIGHBOR_OFFSETS * self.size).clip(0, self.size).reshape(-1, 2)
        utilities = self.first.utility(*around.T) + self._second_agent_utility(around)
        return np.asarray(np.isnan(utilities).reshape(-1, len(_NEIGHBOR_OFFSETS)).any(axis=1))

    def _best_allocation(self, rows: Floats, tie: float) -> Floats:
        """Return the second agent's best allocation among rows of x, y and utility, if unique."""
        rows = rows[~np.isnan(rows[:, 2])]
        points, theirs = rows[:, :2], rows[:, 2]
        if not len(points):
            return NO_POINTS
        lead = theirs - (theirs.max() - tie)
        best, weights = points[lead >= 0], lead[lead >= 0] + tie * 1e-9
        is_one = (np.ptp(best, axis=0) / self.size < _MAX_JOINED_DISTANCE).all()
        return np.average(best, 0, weights, keepdims=True) if is_one else NO_POINTS

    def _project_to_level(self, points: Floats, level: Floats) -> Floats:
        """Move points onto their utility `level` with one step of Newton's method.

        This is needed because a contour is straight within each cell of the grid.
        """
        size, utility = np.array(self.size), self.first.utility(*points.T)
        nudges = np.where(points < size / 2, 1e-6, -1e-6) * ((points > 0) & (points < size))
        with np.errstate(all="ignore"):
            nudged = [self.first.utility(*(points + nudges * axis * size).T) for axis in np.eye(2)]
            slope = (np.column_stack(nudged) - utility[:, None]) / nudges
            slope = np.nan_to_num(slope, nan=0, posinf=0, neginf=0)
            step = slope * ((level - utility) / (slope**2).sum(axis=1))[:, None]
        return np.asarray((points + np.nan_to_num(step).clip(-0.01, 0.01) * size).clip(0, size))


def _utility_with_margin(preference: AnyPreference, bundles: Floats, margin: Floats) -> Floats:
    """Return the greater of the utility of each bundle, and of one with `margin` more."""
    return np.maximum(preference.utility(*bundles.T), preference.utility(*(bundles + margin).T))


def _median_magnitude(values: Floats) -> float:
    """Return the median magnitude of the finite, non-zero values, or 1 if there are none."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _estimate_utility(
    preference: AnyPreference, bundle: Bundle, recorded: float | None
) -> tuple[float, float]:
    """Return a bundle's utility and its upper bound. `recorded` is used if it fits the samples."""
    if isinstance(preference, Preference):
        value = float(preference.utility(*bundle))
        return value, value
    value, error, at_jump = map(float, preference.estimate(*bundle))
    if recorded is not None and abs(recorded - value) <= _TRUSTED_ERROR_MULTIPLE * error:
        return recorded, recorded
    return math.nan if at_jump else value, value + error


def _certain_gain(
    preference: AnyPreference, bundle: Bundle, size: Bundle, recorded: float | None
) -> Floats:
    """Return the least gain in utility from moving from `bundle` to each point of the grid."""
    _, upper_bound = _estimate_utility(preference, bundle, recorded)
    return _utility_grid(preference, size).lower_bound - upper_bound


@lru_cache(maxsize=4)
def _utility_grid(preference: AnyPreference, size: Bundle) -> _UtilityGrid:
    """Return utility, with its bounds, on a grid of bundles from zero up to `size`."""
    first, second = _GRID_FRACTIONS * size[0], _GRID_FRACTIONS * size[1]
    if isinstance(preference, Preference):
        values = preference.utility(*np.meshgrid(first, second))
        return _UtilityGrid(*[np.where(np.isfinite(values), values, np.nan)] * 3)
    values, error, at_jump = preference.estimate_grid(first, second)
    upper_side = np.minimum(values + error, preference.highest_around(first, second))
    competing = np.where(at_jump, upper_side, values - error)
    return _UtilityGrid(np.where(at_jump, np.nan, values).T, (values - error).T, competing.T)


def _grid_contours(values: Floats, size: Bundle) -> ContourGenerator:
    xs, ys = _GRID_FRACTIONS * size[0], _GRID_FRACTIONS * size[1]
    return contour_generator(xs, ys, np.ma.masked_invalid(values))


def _contour_lines(contours: ContourGenerator, level: float) -> list[Floats]:
    return [] if math.isnan(level) else [np.asarray(line) for line in contours.lines(level)]


def _positive_area(values: Floats, size: Bundle) -> Floats:
    """Return the outlines of the area where `values` are positive.

    Each hole is joined to its outline's start, so that any painter leaves it unfilled.
    """
    outlines = []
    for points, starts in zip(*_grid_contours(values, size).filled(0, np.inf), strict=True):
        rings = np.split(np.asarray(points), np.asarray(starts)[1:-1])
        outlines.append(np.vstack([part for ring in rings for part in (ring, rings[0][:1])]))
    return join_pieces(outlines)

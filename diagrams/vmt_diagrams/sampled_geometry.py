"""The geometry of `geometry`, for a utility of any shape, by contours over a fine grid.

A curve or an outline may come in several pieces, with gaps between them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from contourpy import ContourGenerator, contour_generator

from vmt_diagrams.geometry import Bundle
from vmt_diagrams.marks import NOWHERE, with_gaps
from vmt_recorder.model.preferences import Preference
from vmt_recorder.model.utility_samples import UtilitySamples
from vmt_recorder.model.values import Floats

Taste = Preference | UtilitySamples

# Curves are steepest near the sides, so the grid's lines crowd there.
_SHARES = (1 - np.cos(np.linspace(0, np.pi, 161))) / 2
_LEVELS = 60
_JUMP = 0.2
"""A share of the box. Efficient allocations that lie further apart are not joined."""


def level_curve(taste: Taste, bundle: Bundle, size: Bundle) -> Floats:
    """The bundles in a box of `size` that are as good as this one."""
    return with_gaps(_lines(_contours(_grid(taste, size), size), float(taste.utility(*bundle))))


def preferred_area(taste: Taste, bundle: Bundle, size: Bundle) -> Floats:
    return _above_zero(_grid(taste, size) - taste.utility(*bundle), size)


@dataclass(frozen=True, slots=True)
class SampledBox:
    """As `EdgeworthBox`."""

    first: Taste
    second: Taste
    size: Bundle

    def curves(self, point: Bundle) -> tuple[Floats, Floats]:
        theirs = level_curve(self.second, self._rest(point), self.size)
        return level_curve(self.first, point, self.size), np.subtract(self.size, theirs)

    def lens(self, point: Bundle) -> Floats:
        ours = _grid(self.first, self.size) - self.first.utility(*point)
        theirs = _grid(self.second, self.size)[::-1, ::-1] - self.second.utility(*self._rest(point))
        # On like scales, or the outline would cut the corners of the grid's cells.
        gains = [each / (np.nanmedian(np.abs(each)) or 1) for each in (ours, theirs)]
        return _above_zero(np.minimum(*gains) - 1e-6, self.size)

    def contract_curve(self) -> tuple[Floats, Floats]:
        """The second agent's best point on each of the first's curves, where it has just one."""
        grid = _grid(self.first, self.size)
        levels = np.unique(np.nanquantile(grid, np.linspace(0.002, 0.998, _LEVELS) ** 1.5))
        others = _grid(self.second, self.size)
        contours, tie = _contours(grid, self.size), (np.nanmax(others) - np.nanmin(others)) * 1e-5
        found = [self._best_at(contours, level, tie) for level in levels.tolist()]
        points = np.concatenate([NOWHERE, *found])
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

    def _best_at(self, contours: ContourGenerator, level: float, tie: float) -> Floats:
        points = self._onto_level(np.concatenate([NOWHERE, *_lines(contours, level)]), level)
        theirs = self._theirs(points)
        points, theirs = points[~np.isnan(theirs)], theirs[~np.isnan(theirs)]
        if not len(points):
            return NOWHERE
        best = points[theirs >= theirs.max() - tie]
        is_one = (np.ptp(best, axis=0) / self.size < _JUMP).all()
        return np.asarray(best.mean(axis=0, keepdims=True)) if is_one else NOWHERE

    def _onto_level(self, points: Floats, level: float) -> Floats:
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


@lru_cache(maxsize=4)
def _grid(taste: Taste, size: Bundle) -> Floats:
    """A row for each amount of the second good."""
    values = taste.utility(*np.meshgrid(_SHARES * size[0], _SHARES * size[1]))
    return np.where(np.isfinite(values), values, np.nan)


def _contours(values: Floats, size: Bundle) -> ContourGenerator:
    return contour_generator(_SHARES * size[0], _SHARES * size[1], np.ma.masked_invalid(values))


def _lines(contours: ContourGenerator, level: float) -> list[Floats]:
    return [np.asarray(line) for line in contours.lines(level)]


def _above_zero(values: Floats, size: Bundle) -> Floats:
    """Each hole is cut in from its outline's start, so that any painter leaves it out."""
    outlines = []
    for points, starts in zip(*_contours(values, size).filled(0, np.inf), strict=True):
        rings = np.split(np.asarray(points), np.asarray(starts)[1:-1])
        outlines.append(np.vstack([part for ring in rings for part in (ring, rings[0][:1])]))
    return with_gaps(outlines)

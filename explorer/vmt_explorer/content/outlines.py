"""Converting the points of many marks at once to a page's coordinates.

Coordinates run from 0 to `AXIS_LENGTH` along each axis, so the page needs no scales.
"""

from collections.abc import Hashable
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from vmt_recorder.model import Floats, Ints, Mask
from vmt_view.axes import Axis
from vmt_view.changing import Choice

AXIS_LENGTH = 10_000
_MAX_AXIS_LENGTHS = 100
"""Points further away than this many axis lengths are clipped, to avoid integer overflow."""


class Outlines(NamedTuple):
    """The known points of some marks, one outline's after another's."""

    lengths: Ints
    """How many points each outline has."""
    layers: Ints
    """A number for each outline, which those that are likely to look alike have in common."""
    deltas: np.ndarray
    """A row for x and one for y, with each point's offset from the one before it in its outline."""
    starts: Mask
    """Which points begin a line or a polygon."""


class _Batch(NamedTuple):
    points: Floats
    lengths: list[int]
    x: Axis
    y: Axis | None


class OutlinePool:
    """Collects the points of marks as outlines, which it numbers from 0."""

    def __init__(self) -> None:
        self._batches: list[_Batch] = []
        self._layers: list[int] = []
        self._layer_numbers: dict[Hashable, int] = {}

    def add(
        self, points: Floats, lengths: list[int], x: Axis, y: Axis | None, layer: Hashable
    ) -> int:
        """Split `points` into outlines of these `lengths`, and return the first one's index.

        An outline is one mark's points at one step. An axis that changes between steps must have a
        value for each outline. Without `y`, all heights are 0.
        """
        self._batches.append(_Batch(points, lengths, x, y))
        first, numbers = len(self._layers), self._layer_numbers
        self._layers += [numbers.setdefault(layer, len(numbers))] * len(lengths)
        return first

    def outlines(self) -> Outlines:
        """Return all the outlines that were added, without the NaN that break them."""
        lengths = np.array([n for batch in self._batches for n in batch.lengths], np.int64)
        ends, places = lengths.cumsum(), self._fractions()
        is_known = ~(np.isnan(places[0]) | np.isnan(places[1]))
        starts = np.ones(len(is_known) + 1, np.bool_)
        starts[1:] = ~is_known
        starts[ends] = True
        kept = np.flatnonzero(is_known)
        places = places.take(kept, axis=1).clip(-_MAX_AXIS_LENGTHS, _MAX_AXIS_LENGTHS)
        coordinates = np.rint(places * AXIS_LENGTH).astype(np.int32)
        ends = kept.searchsorted(ends)
        lengths = np.diff(ends, prepend=0)
        deltas, firsts = np.diff(coordinates, prepend=np.int32(0)), (ends - lengths)[lengths > 0]
        deltas[:, firsts] = coordinates[:, firsts]
        return Outlines(lengths, np.array(self._layers, np.int64), deltas, starts[kept])

    @np.errstate(all="ignore")
    def _fractions(self) -> Floats:
        """Return how far along each axis the points lie, in a row for x and one for y."""
        places, end = np.empty((2, sum(len(batch.points) for batch in self._batches))), 0
        for (x, y), group in groupby(self._batches, key=lambda batch: batch[2:]):
            batches = [*group]
            points = np.concatenate([batch.points for batch in batches])
            start, end = end, end + len(points)
            for row, axis in enumerate((x, y)):
                scale = axis and _axis_for_points(axis, batches)
                places[row, start:end] = scale.fraction(points[:, row]) if scale else 0
        return places


def _axis_for_points(axis: Axis, batches: list[_Batch]) -> Axis:
    """Return an axis whose end, if it changes, is an array with its value for each point."""
    end: Any = axis.end
    if not isinstance(end, Choice):
        return axis
    by_outline = np.array(end.values)[end.rows]
    end = np.concatenate([by_outline.repeat(batch.lengths) for batch in batches])
    return Axis(axis.start, end)

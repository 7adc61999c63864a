"""The spatial index: what lies within a Manhattan radius of a cell, nearest first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Diamond:
    """The cells within one radius, ranked by distance, then by y, then by x."""

    places: list[tuple[int, int, int]]
    """For each rank: distance, change in x, change in y."""
    shifts: list[int]
    """For each rank: what to add to the centre's cell number."""
    from_corner: NDArray[np.intp]


class Layer:
    """One byte for each cell of the grid, 0 where there is nothing.

    A blank margin as wide as the longest sight lets a look run off the edge unchecked.
    """

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._stride = width + 2 * max_sight
        self._margin = max_sight * self._stride + max_sight
        self._diamonds: dict[int, Diamond] = {}
        self.cells = np.zeros(self._stride * (height + 2 * max_sight), dtype=np.uint8)

    def cell_number(self, x: int, y: int) -> int:
        """Give a position's index in `cells`."""
        return self._margin + y * self._stride + x

    def look(self, x: int, y: int, radius: int) -> tuple[bytes, Diamond]:
        """Give the bytes of the cells in sight by rank, and where each rank lies."""
        diamond = self._diamonds.get(radius) or self._add_diamond(radius)
        return self.cells[y * self._stride + x :][diamond.from_corner].tobytes(), diamond

    def _add_diamond(self, radius: int) -> Diamond:
        span = range(-radius, radius + 1)
        square = [(abs(dx) + abs(dy), dx, dy) for dy in span for dx in span]
        places = sorted((p for p in square if p[0] <= radius), key=lambda place: place[0])
        shifts = [dy * self._stride + dx for _, dx, dy in places]
        diamond = Diamond(places, shifts, np.array(shifts, dtype=np.intp) + self._margin)
        self._diamonds[radius] = diamond
        return diamond

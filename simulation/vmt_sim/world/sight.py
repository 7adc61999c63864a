"""A spatial index that lists the cells within a Manhattan radius, nearest first."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class SightOffsets:
    """The offsets of the cells within a sight radius, sorted by distance, then y, then x."""

    places: list[tuple[int, int, int]]
    """The (distance, dx, dy) of each cell."""
    shifts: list[int]
    """Each cell's array index, relative to the index of the centre cell."""
    from_corner: NDArray[np.intp]


class CellIndex:
    """A flat array with one byte for each grid cell, which is 0 for an empty cell.

    The array is padded by the largest sight radius, so lookups need no bounds check.
    """

    def __init__(self, width: int, height: int, *, max_sight: int) -> None:
        self._stride = width + 2 * max_sight
        self._margin = max_sight * self._stride + max_sight
        self._offsets_by_radius: dict[int, SightOffsets] = {}
        self.cells = np.zeros(self._stride * (height + 2 * max_sight), dtype=np.uint8)

    def index_of(self, x: int, y: int) -> int:
        """Return the index in `cells` of the position (x, y)."""
        return self._margin + y * self._stride + x

    def cells_in_sight(self, x: int, y: int, radius: int) -> tuple[bytes, SightOffsets]:
        """Return the values of the cells within `radius`, nearest first, and their offsets."""
        offsets = self._offsets_by_radius.get(radius) or self._compute_offsets(radius)
        return self.cells[y * self._stride + x :][offsets.from_corner].tobytes(), offsets

    def _compute_offsets(self, radius: int) -> SightOffsets:
        span = range(-radius, radius + 1)
        square = [(abs(dx) + abs(dy), dx, dy) for dy in span for dx in span]
        places = sorted((p for p in square if p[0] <= radius), key=lambda place: place[0])
        shifts = [dy * self._stride + dx for _, dx, dy in places]
        offsets = SightOffsets(places, shifts, np.array(shifts, dtype=np.intp) + self._margin)
        self._offsets_by_radius[radius] = offsets
        return offsets

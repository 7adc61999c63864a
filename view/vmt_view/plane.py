"""Where the places of a world lie on the page, be its cells squares or hexagons."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vmt_recorder.model.values import Floats
from vmt_recorder.model.world import World

Pair = tuple[float, float]

_SQUARE = (-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)
_ROW_PITCH, _TIP = math.sqrt(3) / 2, 1 / math.sqrt(3)
_HEXAGON = tuple(
    (_TIP * math.sin(n * math.pi / 3), _TIP * math.cos(n * math.pi / 3)) for n in range(6)
)


@dataclass(frozen=True, slots=True)
class Plane:
    """A rectangle of `size`, in which neighbouring cells are 1 apart. Pairs are along x and y.

    A place lies at `start` + `pitch` × its coordinates, and `shift` further if its other
    coordinate has this `parity`. A torus repeats after `period`. `corners` outline a cell.
    """

    size: Pair
    period: Pair
    start: Pair
    pitch: Pair = 1, 1
    shift: Pair = 0, 0
    parity: int = 0
    corners: tuple[Pair, ...] = _SQUARE

    @property
    def is_hexagonal(self) -> bool:
        return self.shift != (0, 0)

    def project(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Places, measured from the corner that has the least x and y."""
        if not self.is_hexagonal:
            return x + self.start[0], y + self.start[1]
        with np.errstate(invalid="ignore"):
            across = x * self.pitch[0] + self.shift[0] * (y % 2 == self.parity)
            along = y * self.pitch[1] + self.shift[1] * (x % 2 == self.parity)
        return across + self.start[0], along + self.start[1]

    def places(self, across: Floats, along: Floats) -> tuple[Floats, Floats]:
        """The reverse of `spots`. On a hexagonal grid, these are whole cells."""
        if self.is_hexagonal:
            return self.cells_at(across, along)
        return across - self.start[0], along - self.start[1]

    def cells_at(self, across: Floats, along: Floats) -> tuple[Floats, Floats]:
        """On a hexagonal grid, the coordinates of the cell that each spot lies in."""
        own = 0 if self.shift[0] else 1
        spots = across - self.start[0], along - self.start[1]
        within, between = spots[own], spots[1 - own] / _ROW_PITCH
        lines = [np.floor(between), np.floor(between) + 1]
        shifted = [within - 0.5 * (line % 2 == self.parity) for line in lines]
        gaps = [
            (at - np.rint(at)) ** 2 + ((between - line) * _ROW_PITCH) ** 2
            for at, line in zip(shifted, lines, strict=True)
        ]
        first = gaps[0] <= gaps[1]
        cell, line = np.rint(np.where(first, *shifted)), np.where(first, *lines)
        return (line, cell) if own else (cell, line)


@lru_cache(maxsize=8)
def plane_of(world: World) -> Plane:
    size, middle = (world.width, world.height), 0 if world.continuous else 0.5
    if world.hexagons is None or world.continuous:
        return Plane(size, size, (middle - world.x_min, middle - world.y_min))
    parity, in_rows = int(world.hexagons.startswith("odd")), world.hexagons.endswith("rows")

    def turned(pair: Pair) -> Pair:
        return pair if in_rows else (pair[1], pair[0])

    (cells, lines), (first_cell, first_line) = turned(size), turned((world.x_min, world.y_min))
    return Plane(
        size=turned((cells + 0.5, (lines - 1) * _ROW_PITCH + 2 * _TIP)),
        period=turned((cells, lines * _ROW_PITCH)),
        start=turned((0.5 - first_cell, _TIP - first_line * _ROW_PITCH)),
        pitch=turned((1, _ROW_PITCH)),
        shift=turned((0.5, 0)),
        parity=parity,
        corners=tuple(map(turned, _HEXAGON)),
    )

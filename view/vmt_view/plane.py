"""The geometry of a world's cells, square or hexagonal, on a flat plane."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vmt_recorder.model import Floats, World

Vector = tuple[float, float]

_SQUARE = (-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)
_ROW_PITCH, _HEXAGON_RADIUS = math.sqrt(3) / 2, 1 / math.sqrt(3)
_HEXAGON = tuple(
    (_HEXAGON_RADIUS * math.sin(n * math.pi / 3), _HEXAGON_RADIUS * math.cos(n * math.pi / 3))
    for n in range(6)
)


@dataclass(frozen=True, slots=True)
class Plane:
    """A rectangle of `size` in which neighbouring cells are 1 apart. Vectors are (x, y).

    A place in the world lies at `start` + `pitch` × its coordinates, plus `shift` if its other
    coordinate has this `parity`. A torus repeats after `period`. `corners` outline one cell.
    """

    size: Vector
    period: Vector
    start: Vector
    pitch: Vector = 1, 1
    shift: Vector = 0, 0
    parity: int = 0
    corners: tuple[Vector, ...] = _SQUARE

    @property
    def is_hexagonal(self) -> bool:
        return self.shift != (0, 0)

    def stretched(self, across: float, down: float) -> "Plane":
        """Return a plane of square cells with its cells made this many times as wide and high."""
        vectors = self.size, self.period, self.start, self.pitch
        size, period, start, pitch = ((x * across, y * down) for x, y in vectors)
        return Plane(size, period, start, pitch)

    def project(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert places in the world to the plane, whose origin is at the least x and y."""
        if self.pitch == (1, 1):
            return x + self.start[0], y + self.start[1]
        with np.errstate(invalid="ignore"):
            across = x * self.pitch[0] + self.shift[0] * (y % 2 == self.parity)
            along = y * self.pitch[1] + self.shift[1] * (x % 2 == self.parity)
        return across + self.start[0], along + self.start[1]

    def places(self, across: Floats, along: Floats) -> tuple[Floats, Floats]:
        """Convert points on the plane to places in the world: on a hexagonal grid, whole cells."""
        if self.is_hexagonal:
            return self.cells_at(across, along)
        return (across - self.start[0]) / self.pitch[0], (along - self.start[1]) / self.pitch[1]

    def cells_at(self, across: Floats, along: Floats) -> tuple[Floats, Floats]:
        """Return the coordinates of the hexagonal cell that each point on the plane lies in."""
        axis = 0 if self.shift[0] else 1
        spots = across - self.start[0], along - self.start[1]
        within, between = spots[axis], spots[1 - axis] / _ROW_PITCH
        lines = [np.floor(between), np.floor(between) + 1]
        shifted = [within - 0.5 * (line % 2 == self.parity) for line in lines]
        distances = [
            (at - np.rint(at)) ** 2 + ((between - line) * _ROW_PITCH) ** 2
            for at, line in zip(shifted, lines, strict=True)
        ]
        first = distances[0] <= distances[1]
        cell, line = np.rint(np.where(first, *shifted)), np.where(first, *lines)
        return (line, cell) if axis else (cell, line)


@lru_cache(maxsize=8)
def plane_of(world: World) -> Plane:
    """Return the geometry that places a world's square or hexagonal cells on a flat plane."""
    size, middle = (world.width, world.height), 0 if world.continuous else 0.5
    if world.hexagons is None or world.continuous:
        return Plane(size, size, (middle - world.x_min, middle - world.y_min))
    parity, in_rows = int(world.hexagons.startswith("odd")), world.hexagons.endswith("rows")

    def orient(vector: Vector) -> Vector:
        return vector if in_rows else (vector[1], vector[0])

    (cells, lines), (first_cell, first_line) = orient(size), orient((world.x_min, world.y_min))
    return Plane(
        size=orient((cells + 0.5, (lines - 1) * _ROW_PITCH + 2 * _HEXAGON_RADIUS)),
        period=orient((cells, lines * _ROW_PITCH)),
        start=orient((0.5 - first_cell, _HEXAGON_RADIUS - first_line * _ROW_PITCH)),
        pitch=orient((1, _ROW_PITCH)),
        shift=orient((0.5, 0)),
        parity=parity,
        corners=tuple(map(orient, _HEXAGON)),
    )

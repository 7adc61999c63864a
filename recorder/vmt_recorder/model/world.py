"""The size, shape and goods of a run's world, read from its metadata."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_COLUMNS, MAX_WORLD_SIDE
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Floats

HEXAGON_LAYOUTS = ("even_rows", "odd_rows", "even_columns", "odd_columns")
Bounds = tuple[float, float, float, float]
"""A bounding box: minimum x, minimum y, maximum x and maximum y."""


@dataclass(frozen=True, slots=True)
class World:
    """The rectangular space of a run, starting at (`x_min`, `y_min`), and its goods.

    On a grid, position (x, y) is the cell from x to x + 1 and from y to y + 1. In continuous space
    it is that very point. `goods` are in the order that prices and preferences use.
    """

    width: float
    height: float
    x_min: float = 0
    y_min: float = 0
    y_up: bool = False
    torus: bool = False
    continuous: bool = False
    goods: tuple[str, ...] = ()
    hexagons: str | None = None
    """Which rows or columns of a hexagonal grid are offset by half a cell, such as "odd_rows"."""
    layers: tuple[str, ...] = ()
    """The resource types that have a value in every cell. A cell with no row in a frame is zero."""

    @classmethod
    def from_metadata(
        cls,
        metadata: Mapping[str, Any],
        first_frame: Callable[[], FrameColumns],
        bounds: Callable[[], Iterable[Bounds]],
    ) -> Self:
        """Build the world from `metadata`, measuring any missing size or goods from the frames."""
        goods, corners = metadata_goods(metadata), np.zeros((0, 2))
        with suppress(RecordingError):
            if not goods:
                agents = first_frame().agents
                goods = tuple(sorted({*agents.carrying, *agents.stored}))
        width, height = metadata.get("grid_width"), metadata.get("grid_height")
        with suppress(RecordingError):
            if None in (_length_if_valid(width), _length_if_valid(height)):
                corners = np.array(list(bounds()), np.float64).reshape(-1, 2)
        x_min, width = _axis_extent(metadata.get("x_min"), width, corners[:, 0])
        y_min, height = _axis_extent(metadata.get("y_min"), height, corners[:, 1])
        y_up, torus, continuous = (bool(metadata.get(k)) for k in ("y_up", "torus", "continuous"))
        hexagons = next((h for h in HEXAGON_LAYOUTS if h == metadata.get("hexagons")), None)
        layers = metadata_names(metadata, "layers")
        return cls(width, height, x_min, y_min, y_up, torus, continuous, goods, hexagons, layers)


def frame_bounds(frames: Sequence[FrameColumns]) -> list[Bounds]:
    """Return a list with the integer bounding box of everything in `frames`, or an empty list."""
    tables = [table for frame in frames for table in (frame.agents, frame.resources, frame.edges)]
    ends = [(frame.edges.to_x, frame.edges.to_y) for frame in frames]
    return point_bounds([*((table.x, table.y) for table in tables), *ends])


def point_bounds(points: Sequence[tuple[Floats, Floats]]) -> list[Bounds]:
    """Return a list with the integer bounding box of (x, y) column pairs, or an empty list."""
    xs, ys = ([end for pair in points for end in _floored_range(pair[axis])] for axis in (0, 1))
    return [(min(xs), min(ys), max(xs), max(ys))] if xs and ys else []


def _floored_range(values: Floats) -> tuple[int, ...]:
    """Return the minimum and maximum, rounded down, ignoring values too large for a world."""
    if not len(values):
        return ()
    low, high = values.min(), values.max()
    if low >= -MAX_WORLD_SIDE and high <= MAX_WORLD_SIDE:
        return math.floor(low), math.floor(high)
    return _floored_range(values[np.abs(values) <= MAX_WORLD_SIDE])


def metadata_names(metadata: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """Return the list of names stored under `key` in `metadata`, or () if there is no list."""
    names = metadata.get(key)
    return tuple(map(str, names[:MAX_COLUMNS])) if isinstance(names, list | tuple) else ()


def metadata_dict(metadata: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Return the dictionary under a key of the metadata, or an empty one if it has none."""
    stored = metadata.get(key)
    return stored if isinstance(stored, dict) else {}


def metadata_goods(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the names of the goods that `metadata` lists."""
    return metadata_names(metadata, "goods")


def _length_if_valid(value: object) -> float | None:
    length = _coordinate_if_valid(value)
    return length if length is not None and length >= 1 / MAX_WORLD_SIDE else None


def _axis_extent(start: object, length: object, positions: Floats) -> tuple[float, float]:
    """Return the start and length of one axis, measured from `positions` if they are not stated."""
    seen = positions[np.abs(positions) <= MAX_WORLD_SIDE]
    stated_start, stated_length = _coordinate_if_valid(start), _length_if_valid(length)
    if stated_length is not None:
        return stated_start or 0, stated_length
    low = float(np.floor(seen.min(initial=0))) if stated_start is None else stated_start
    return low, max(1.0, float(np.floor(seen.max(initial=low))) + 1 - low)


def _coordinate_if_valid(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) <= MAX_WORLD_SIDE else None

"""The space in which a run takes place, as its metadata describes it."""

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

HEXAGONS = ("even_rows", "odd_rows", "even_columns", "odd_columns")
Bounds = tuple[float, float, float, float]
"""The least x and y, then the greatest."""


@dataclass(frozen=True, slots=True)
class World:
    """A rectangle from (`x_min`, `y_min`).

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
    """On a hexagonal grid, one of `HEXAGONS`: the cells that lie half a cell further along."""
    layers: tuple[str, ...] = ()
    """The resources that have a value in every cell. Where a frame has none, it is zero."""

    @classmethod
    def of(
        cls,
        metadata: Mapping[str, Any],
        first_frame: Callable[[], FrameColumns],
        bounds: Callable[[], Iterable[Bounds]],
    ) -> Self:
        """The world that `metadata` describes. What it leaves out is measured, if it can be."""
        goods, corners = goods_named(metadata), np.zeros((0, 2))
        with suppress(RecordingError):
            if not goods:
                agents = first_frame().agents
                goods = tuple(sorted({*agents.carrying, *agents.stored}))
        with suppress(RecordingError):
            if None in (_length(metadata.get("grid_width")), _length(metadata.get("grid_height"))):
                corners = np.array(list(bounds()), np.float64).reshape(-1, 2)
        x_min, width = _extent(metadata.get("x_min"), metadata.get("grid_width"), corners[:, 0])
        y_min, height = _extent(metadata.get("y_min"), metadata.get("grid_height"), corners[:, 1])
        y_up, torus, continuous = (bool(metadata.get(k)) for k in ("y_up", "torus", "continuous"))
        hexagons = next((each for each in HEXAGONS if each == metadata.get("hexagons")), None)
        layers = names_under(metadata, "layers")
        return cls(width, height, x_min, y_min, y_up, torus, continuous, goods, hexagons, layers)


def bounds_of(frames: Sequence[FrameColumns]) -> list[Bounds]:
    """The whole-numbered box around all that has a place in these frames; none if nothing has."""
    tables = [table for frame in frames for table in (frame.agents, frame.resources, frame.edges)]
    ends = [(frame.edges.to_x, frame.edges.to_y) for frame in frames]
    return bounds_around([*((table.x, table.y) for table in tables), *ends])


def bounds_around(places: Sequence[tuple[Floats, Floats]]) -> list[Bounds]:
    """The same for pairs of columns, x and y."""
    xs, ys = ([end for pair in places for end in _ends(pair[axis])] for axis in (0, 1))
    return [(min(xs), min(ys), max(xs), max(ys))] if xs and ys else []


def _ends(values: Floats) -> tuple[int, ...]:
    """The least and the greatest that a world can hold, rounded down."""
    if not len(values):
        return ()
    low, high = values.min(), values.max()
    if low >= -MAX_WORLD_SIDE and high <= MAX_WORLD_SIDE:
        return math.floor(low), math.floor(high)
    return _ends(values[np.abs(values) <= MAX_WORLD_SIDE])


def names_under(metadata: Mapping[str, Any], key: str) -> tuple[str, ...]:
    names = metadata.get(key)
    return tuple(map(str, names[:MAX_COLUMNS])) if isinstance(names, list | tuple) else ()


def goods_named(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    return names_under(metadata, "goods")


def _length(value: object) -> float | None:
    length = _coordinate(value)
    return length if length is not None and length >= 1 / MAX_WORLD_SIDE else None


def _extent(start: object, length: object, positions: Floats) -> tuple[float, float]:
    seen = positions[np.abs(positions) <= MAX_WORLD_SIDE]
    stated_start, stated_length = _coordinate(start), _length(length)
    if stated_length is not None:
        return stated_start or 0, stated_length
    low = float(np.floor(seen.min(initial=0))) if stated_start is None else stated_start
    return low, max(1.0, float(np.floor(seen.max(initial=low))) + 1 - low)


def _coordinate(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) <= MAX_WORLD_SIDE else None

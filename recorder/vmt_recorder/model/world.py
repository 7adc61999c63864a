"""The space in which a run takes place, as its metadata describes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_COLUMNS, MAX_WORLD_SIDE
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Floats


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

    @classmethod
    def measured(cls, metadata: Mapping[str, Any], first_frame: Callable[[], FrameColumns]) -> Self:
        """The same as `of`, for a first frame that may not be readable."""
        try:
            return cls.of(metadata, first_frame())
        except RecordingError:
            return cls.of(metadata)

    @classmethod
    def of(cls, metadata: Mapping[str, Any], frame: FrameColumns | None = None) -> Self:
        """The world that `metadata` describes; what it leaves out is measured on `frame`."""
        xs = ys = np.zeros(0)
        goods = goods_named(metadata)
        if frame is not None:
            xs = np.concatenate((frame.agents.x, frame.resources.x))
            ys = np.concatenate((frame.agents.y, frame.resources.y))
            goods = goods or tuple(sorted({*frame.agents.carrying, *frame.agents.stored}))
        x_min, width = _extent(metadata.get("x_min"), metadata.get("grid_width"), xs)
        y_min, height = _extent(metadata.get("y_min"), metadata.get("grid_height"), ys)
        y_up, torus, continuous = (bool(metadata.get(k)) for k in ("y_up", "torus", "continuous"))
        return cls(width, height, x_min, y_min, y_up, torus, continuous, goods)


def goods_named(metadata: Mapping[str, Any]) -> tuple[str, ...]:
    goods = metadata.get("goods")
    return tuple(map(str, goods[:MAX_COLUMNS])) if isinstance(goods, list | tuple) else ()


def _extent(start: object, length: object, positions: Floats) -> tuple[float, float]:
    seen = positions[np.abs(positions) <= MAX_WORLD_SIDE]
    stated_start, stated_length = _coordinate(start), _coordinate(length)
    if stated_length is not None and stated_length >= 1 / MAX_WORLD_SIDE:
        return stated_start or 0, stated_length
    low = float(np.floor(seen.min(initial=0))) if stated_start is None else stated_start
    return low, max(1.0, float(np.floor(seen.max(initial=low))) + 1 - low)


def _coordinate(value: object) -> float | None:
    return value if isinstance(value, int | float) and abs(value) <= MAX_WORLD_SIDE else None

"""Choosing the world for positions that come with no stated size."""

import math
from typing import Any

import numpy as np

from vmt_recorder.limits import MAX_WORLD_SIDE
from vmt_recorder.model.values import Floats

MAX_COORDINATE = MAX_WORLD_SIDE // 4

_MARGIN_FRACTION = 0.02
_MIN_WORLD_SIDE = 1e-6


class Extent:
    """The bounding box of all the positions so far, and the world that holds them."""

    def __init__(self) -> None:
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)
        self._is_grid = True
        self._world: dict[str, Any] = {}

    def add(self, x: Floats, y: Floats) -> None:
        """Include these positions, ignoring any that are missing or too far away to draw."""
        if not len(x):
            return
        low, high = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
        if not (low.min() >= -MAX_COORDINATE and high.max() <= MAX_COORDINATE):
            is_near = (np.abs(x) <= MAX_COORDINATE) & (np.abs(y) <= MAX_COORDINATE)
            self.add(x[is_near], y[is_near])
            return
        was_grid = self._is_grid
        self._is_grid = was_grid and all((np.floor(each) == each).all() for each in (x, y))
        self._low, self._high = np.minimum(self._low, low), np.maximum(self._high, high)
        if was_grid != self._is_grid or not self._fits():
            self._world = self._enclosing_world()

    def metadata(self) -> dict[str, Any]:
        """Return the world's metadata, as the same object until the world has to grow."""
        return self._world

    def _fits(self) -> bool:
        if not (world := self._world):
            return False
        x, y = world["x_min"], world["y_min"]
        (left, bottom), (right, top) = self._low.tolist(), self._high.tolist()
        fits_x = x <= left and right < x + world["grid_width"]
        return bool(fits_x and y <= bottom and top < y + world["grid_height"])

    def _enclosing_world(self) -> dict[str, Any]:
        """Return a world around the positions: a grid, if they are all whole numbers."""
        ranges = list(zip(self._low.tolist(), self._high.tolist(), strict=True))
        side = max(high - low for low, high in ranges) or 1
        (x_min, width), (y_min, height) = (
            (int(low), int(high - low) + 1) if self._is_grid else _padded(low, high, side)
            for low, high in ranges
        )
        size = {"x_min": x_min, "y_min": y_min, "grid_width": width, "grid_height": height}
        return size | {"y_up": True, "continuous": not self._is_grid}


def _padded(low: float, high: float, side: float) -> tuple[float, float]:
    """Return the rounded start and length of a range from `low` to `high`, with a small margin."""
    margin = _MARGIN_FRACTION * max(side, _MIN_WORLD_SIDE)
    digits = -math.floor(math.log10(margin))
    low, high = round(low - margin, digits), round(high + margin, digits)
    return low, round(high - low, digits)

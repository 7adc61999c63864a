"""Colouring the ground cell by cell, on a grid of squares or of hexagons."""

import math
from functools import lru_cache

import numpy as np

from vmt_assets.palette import hex_to_rgb
from vmt_assets.themes import Theme
from vmt_recorder.model import Floats, Ints, Mask
from vmt_view.box import Box
from vmt_view.world.shapes import CellImage, Fill, Shape
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES

_MIN_HEXAGON_PIXELS = 3


class SquareBins:
    """The ground in view, divided into `count` squares that are at least `min_pixels` wide.

    Each square is one cell or, if cells are smaller than that, `cells_per_bin` of them.
    """

    def __init__(self, viewport: Viewport, min_pixels: float) -> None:
        self._viewport, ground, (left, top) = viewport, viewport.ground, viewport.origin
        pitch = np.array(viewport.plane.pitch) * viewport.cell_size
        cells_across = math.ceil(min_pixels / viewport.cell_size)
        self._width, self._height = (pitch * cells_across).tolist()
        self._left = ground.left - (ground.left - left) % self._width
        self._top = ground.top - (ground.top - top) % self._height
        self._columns = math.ceil((ground.right - self._left) / self._width)
        self._rows = math.ceil((ground.bottom - self._top) / self._height)
        self.count, self.cells_per_bin = self._columns * self._rows, float(cells_across) ** 2

    def locate(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """Return the bin of each place that is in view, and a mask of those places."""
        x, y = self._viewport.pixels(x, y)
        # Half of all hexagons have their centres on the border of two squares.
        column = (x - self._left) / self._width - 1e-6
        row = (y - self._top) / self._height - 1e-6
        inside = (column > -1e-3) & (column < self._columns) & (row > -1e-3) & (row < self._rows)
        bins = row[inside].astype(np.int64) * self._columns + column[inside].astype(np.int64)
        return bins, inside

    def shapes(self, colors: Floats, theme: Theme, *, with_grid: bool) -> list[Shape]:
        """Return the shapes of the ground, given a row of red, green and blue for each bin."""
        ground = self._viewport.ground
        left, top = round(self._left - ground.left), round(self._top - ground.top)
        box = Box(left, top, round(self._columns * self._width), round(self._rows * self._height))
        return [
            Fill(Box(0, 0, *ground.size), theme.ground),
            CellImage(box, np.arange(self.count).reshape(self._rows, -1), colors),
            *(grid_lines(self._viewport, theme) if with_grid else ()),
        ]


class HexagonBins:
    """The `count` hexagonal cells in view, with a map of which cell each pixel lies in."""

    cells_per_bin = 1.0

    def __init__(self, viewport: Viewport) -> None:
        world, ground = viewport.world, viewport.ground
        across = np.arange(ground.left, ground.right, dtype=np.float64)[None, :] + 0.5
        down = np.arange(ground.top, ground.bottom, dtype=np.float64)[:, None] + 0.5
        x, y = viewport.plane.cells_at(*viewport.to_plane(across, down))
        self._min_x, self._min_y = x.min(), y.min()
        self._columns, self._rows = int(np.ptp(x)) + 1, int(np.ptp(y)) + 1
        self.count = self._columns * self._rows
        bins = ((y - self._min_y) * self._columns + x - self._min_x).astype(np.intp)
        outside = (x < world.x_min) | (x >= world.x_min + world.width)
        outside |= (y < world.y_min) | (y >= world.y_min + world.height)
        bins[outside] = self.count
        if viewport.cell_size >= RULES.min_grid_line_cell:
            border = np.diff(bins, axis=0, prepend=bins[:1]) != 0
            border |= np.diff(bins, axis=1, prepend=bins[:, :1]) != 0
            bins[border] = self.count + 1
        self._bins, self._box = bins, Box(0, 0, *ground.size)

    def locate(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """Return the bin of each place that is in view, and a mask of those places."""
        column, row = np.rint(x - self._min_x), np.rint(y - self._min_y)
        inside = (column >= 0) & (column < self._columns) & (row >= 0) & (row < self._rows)
        return (row[inside] * self._columns + column[inside]).astype(np.int64), inside

    def shapes(self, colors: Floats, theme: Theme, *, with_grid: bool) -> list[Shape]:
        """Return the shapes of the ground, always with borders: they show which cells touch."""
        colors = np.vstack((colors, hex_to_rgb(theme.background), hex_to_rgb(theme.line)))
        return [CellImage(self._box, self._bins, colors)]


@lru_cache(maxsize=2)
def bins_for(viewport: Viewport, min_pixels: float) -> SquareBins | HexagonBins:
    """Divide the ground in view into bins that are at least `min_pixels` wide."""
    if viewport.plane.is_hexagonal and viewport.cell_size >= max(min_pixels, _MIN_HEXAGON_PIXELS):
        return HexagonBins(viewport)
    return SquareBins(viewport, min_pixels)


@lru_cache(maxsize=2)
def grid_lines(viewport: Viewport, theme: Theme) -> tuple[Fill, ...]:
    """Return the lines between square cells, unless the cells are too small for them."""
    if viewport.cell_size < RULES.min_grid_line_cell or viewport.world.continuous:
        return ()
    (left, top, width, height), cell_size = viewport.ground, viewport.cell_size
    thickness = 2 if height > 1400 else 1
    xs = np.arange((viewport.origin[0] - left) % cell_size, width, cell_size).tolist()
    ys = np.arange((viewport.origin[1] - top) % cell_size, height, cell_size).tolist()
    return (
        *(Fill(Box(round(x), 0, thickness, height), theme.grid) for x in xs),
        *(Fill(Box(0, round(y), width, thickness), theme.grid) for y in ys),
    )

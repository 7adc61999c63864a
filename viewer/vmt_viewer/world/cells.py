"""Colouring a world cell by cell, be the cells squares or hexagons."""

import math
from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import NDArray

from vmt_assets.palette import rgb
from vmt_assets.themes import Theme
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_view.world_rules import RULES
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.world.viewport import Viewport

_LEAST_HEXAGON = 3


class Patches:
    """The ground in view, in squares of one cell or, where cells are under `least` pixels, of more.

    There are `count` of them, and `cells` says how many cells of the world each holds.
    """

    def __init__(self, viewport: Viewport, least: float) -> None:
        self._viewport, ground, (left, top) = viewport, viewport.ground, viewport.origin
        pitch = np.array(viewport.plane.pitch) * viewport.cell
        cells = math.ceil(least / viewport.cell)
        self._size = (pitch * cells).tolist()
        self._left = ground.left - (ground.left - left) % self._size[0]
        self._top = ground.top - (ground.top - top) % self._size[1]
        self._across = math.ceil((ground.right - self._left) / self._size[0])
        self._down = math.ceil((ground.bottom - self._top) / self._size[1])
        self.count, self.cells = self._across * self._down, float(cells) ** 2

    def of(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        """The patch of each place that is in view, and which those are."""
        x, y = self._viewport.pixels(x, y)
        # Half of all hexagons have their middles on the border of two squares.
        column, row = (
            (x - self._left) / self._size[0] - 1e-6,
            (y - self._top) / self._size[1] - 1e-6,
        )
        inside = (column > -1e-3) & (column < self._across) & (row > -1e-3) & (row < self._down)
        patches = row[inside].astype(np.int64) * self._across + column[inside].astype(np.int64)
        return patches, inside

    def painted(self, colours: Floats, theme: Theme, *, ruled: bool) -> pygame.Surface:
        """The ground, given a row of red, green and blue for each patch."""
        ground, small = self._viewport.ground, new_surface((self._across, self._down))
        pygame.surfarray.pixels2d(small)[:] = _packed(colours).reshape(self._down, -1).T
        size = round(self._across * self._size[0]), round(self._down * self._size[1])
        image = new_surface(ground.size)
        image.fill(theme.ground)
        corner = round(self._left - ground.left), round(self._top - ground.top)
        image.blit(pygame.transform.scale(small, size), corner)
        if ruled:
            rule(image, self._viewport, theme)
        return image


class Hexagons:
    """The same for the cells of a hexagonal grid. It knows which cell each pixel lies in."""

    cells = 1.0

    def __init__(self, viewport: Viewport) -> None:
        world, ground = viewport.world, viewport.ground
        across = np.arange(ground.left, ground.right, dtype=np.float64)[None, :] + 0.5
        down = np.arange(ground.top, ground.bottom, dtype=np.float64)[:, None] + 0.5
        x, y = viewport.plane.cells_at(*viewport.spots(across, down))
        self._least = x.min(), y.min()
        self._across, self._down = int(np.ptp(x)) + 1, int(np.ptp(y)) + 1
        self.count = self._across * self._down
        patches = ((y - self._least[1]) * self._across + x - self._least[0]).astype(np.intp)
        outside = (x < world.x_min) | (x >= world.x_min + world.width)
        outside |= (y < world.y_min) | (y >= world.y_min + world.height)
        patches[outside] = self.count
        if viewport.cell >= RULES.least_ruled_cell:
            border = np.diff(patches, axis=0, prepend=patches[:1]) != 0
            border |= np.diff(patches, axis=1, prepend=patches[:, :1]) != 0
            patches[border] = self.count + 1
        self._patches = patches

    def of(self, x: Floats, y: Floats) -> tuple[Ints, Mask]:
        column, row = np.rint(x - self._least[0]), np.rint(y - self._least[1])
        inside = (column >= 0) & (column < self._across) & (row >= 0) & (row < self._down)
        return (row[inside] * self._across + column[inside]).astype(np.int64), inside

    def painted(self, colours: Floats, theme: Theme, *, ruled: bool) -> pygame.Surface:
        """Hexagons are always ruled, since nothing else tells which cells touch."""
        table = _packed(np.vstack((colours, rgb(theme.background), rgb(theme.line))))
        image = new_surface(self._patches.shape[::-1])
        pygame.surfarray.pixels2d(image).T[:] = table.take(self._patches)
        return image


@lru_cache(maxsize=2)
def patches_of(viewport: Viewport, least: float) -> Patches | Hexagons:
    if viewport.plane.is_hexagonal and viewport.cell >= max(least, _LEAST_HEXAGON):
        return Hexagons(viewport)
    return Patches(viewport, least)


def rule(image: pygame.Surface, viewport: Viewport, theme: Theme) -> None:
    """Draw the lines between square cells, if they are large enough."""
    if viewport.cell < RULES.least_ruled_cell or viewport.world.continuous:
        return
    (width, height), cell, ground = image.get_size(), viewport.cell, viewport.ground
    thickness = 1 + int(height > 1400)
    for x in np.arange((viewport.origin[0] - ground.left) % cell, width, cell).tolist():
        image.fill(theme.grid, (round(x), 0, thickness, height))
    for y in np.arange((viewport.origin[1] - ground.top) % cell, height, cell).tolist():
        image.fill(theme.grid, (0, round(y), width, thickness))


def _packed(colours: Floats) -> NDArray[np.uint32]:
    shifts = np.array(new_surface((1, 1)).get_shifts()[:3], np.uint32)
    red, green, blue = ((colours.clip(0, 255) + 0.5).astype(np.uint32) << shifts).T
    return np.asarray(red | green | blue)

"""Curves and areas, drawn too large and shrunk so that they come out smooth."""

import copy

import numpy as np
import pygame

from vmt_recorder.model.values import Floats
from vmt_viewer.paint.canvas import new_surface

_ENLARGEMENT = 2


class Sketch:
    """A picture of `size` pixels, in which points are fractions of it from the bottom left."""

    def __init__(self, size: tuple[int, int], background: str, *, margin: int = 0) -> None:
        self._size = max(size[0], 1), max(size[1], 1)
        self._margin = margin
        self._surface = new_surface((self._size[0] * _ENLARGEMENT, self._size[1] * _ENLARGEMENT))
        self._surface.fill(background)

    def copy(self) -> "Sketch":
        twin = copy.copy(self)
        twin._surface = self._surface.copy()
        return twin

    def line(self, points: Floats, colour: str, width: float) -> None:
        pixels = self._pixels(points)
        half = width * _ENLARGEMENT / 2
        along = np.diff(pixels, axis=0)
        across = along[:, ::-1] * (half, -half) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
        starts, ends = pixels[:-1], pixels[1:]
        quads = np.stack((starts + across, ends + across, ends - across, starts - across), axis=1)
        for corners in quads.round().tolist():
            pygame.draw.polygon(self._surface, colour, corners)
        self.dots(points, colour, width)

    def dots(self, points: Floats, colour: str, diameter: float) -> None:
        for centre in (self._pixels(points) + 0.5).round().tolist():
            pygame.draw.circle(self._surface, colour, centre, diameter * _ENLARGEMENT / 2)

    def area(self, outline: Floats, colour: str) -> None:
        if len(outline) > 2:
            pygame.draw.polygon(self._surface, colour, self._pixels(outline).round().tolist())

    def finished(self) -> pygame.Surface:
        return pygame.transform.smoothscale(self._surface, self._size)

    def _pixels(self, points: Floats) -> Floats:
        width, height = self._size
        x, y = np.nan_to_num(points).clip(-1, 2).T
        up = self._margin + y * (height - 2 * self._margin)
        return np.column_stack((x * width * _ENLARGEMENT, (height - up) * _ENLARGEMENT))

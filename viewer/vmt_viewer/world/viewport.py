"""Between places in the world and pixels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pygame import Rect

from vmt_recorder.model.values import Floats, Mask
from vmt_recorder.model.world import World
from vmt_view.plane import Plane, plane_of
from vmt_view.state.view import Camera
from vmt_view.world_rules import most_zoom

# SDL holds coordinates in 32 bits.
_FAR = 1e8


@dataclass(frozen=True, slots=True)
class Viewport:
    """A world seen in a rectangle: `cell` pixels to a unit, its top left corner at `origin`."""

    area: tuple[int, int, int, int]
    world: World
    cell: float
    origin: tuple[float, float]
    zoom: float
    plane: Plane

    @classmethod
    def of(cls, rect: Rect, world: World, camera: Camera) -> Self:
        """The camera's view, kept within the world wherever the world fills the rectangle."""
        zoom = min(max(camera.zoom, 1.0), most_zoom(world))
        plane = plane_of(world)
        width, height = plane.size
        cell = max(min(rect.width / width, rect.height / height), 1e-12) * zoom
        left = _start(rect.left, rect.width, width * cell, camera.x)
        top = _start(rect.top, rect.height, height * cell, camera.y)
        return cls(
            (rect.left, rect.top, rect.width, rect.height), world, cell, (left, top), zoom, plane
        )

    @property
    def rect(self) -> Rect:
        return Rect(self.area)

    @property
    def extent(self) -> tuple[float, float]:
        """The whole world's size in pixels."""
        return self.plane.size[0] * self.cell, self.plane.size[1] * self.cell

    @property
    def period(self) -> tuple[float, float]:
        """After how many pixels a torus repeats."""
        return self.plane.period[0] * self.cell, self.plane.period[1] * self.cell

    @property
    def ground(self) -> Rect:
        """The part of the rectangle that the world covers."""
        rect, (left, top), (width, height) = self.rect, self.origin, self.extent
        x0, y0 = round(max(left, rect.left)), round(max(top, rect.top))
        x1, y1 = round(min(left + width, rect.right)), round(min(top + height, rect.bottom))
        return Rect(x0, y0, max(x1 - x0, 1), max(y1 - y0, 1))

    def pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where places are drawn: on a grid, at the middle of their cells. NaN stays NaN."""
        with np.errstate(all="ignore"):
            across, down = self.plane.spots(x, y)
            across, down = across * self.cell, down * self.cell
        down = self.extent[1] - down if self.world.y_up else down
        across += self.origin[0]
        down += self.origin[1]
        return across.clip(-_FAR, _FAR, out=across), down.clip(-_FAR, _FAR, out=down)

    def spots(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Where pixels lie on the world's plane."""
        across, down = (x - self.origin[0]) / self.cell, (y - self.origin[1]) / self.cell
        return across, self.plane.size[1] - down if self.world.y_up else down

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        across, down = self.pixels(np.array([x], np.float64), np.array([y], np.float64))
        return float(across[0]), float(down[0])

    def shows(self, x: Floats, y: Floats, margin: float = 0) -> Mask:
        """Which pixels lie in the rectangle, or within `margin` of it."""
        left, top, width, height = self.area
        inside = (x >= left - margin) & (x < left + width + margin)
        return inside & (y >= top - margin) & (y < top + height + margin)

    def shortest(self, dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
        """Distances in pixels, taken across the edge of a torus where that is shorter."""
        if not self.world.torus:
            return dx, dy
        width, height = self.period
        return dx - width * np.round(dx / width), dy - height * np.round(dy / height)

    def wrapped(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if not self.world.torus:
            return x, y
        (left, top), (width, height) = self.origin, self.period
        # Hexagons jut out beyond the period, evenly on both sides.
        left, top = left + (self.extent[0] - width) / 2, top + (self.extent[1] - height) / 2
        return x - width * np.floor((x - left) / width), y - height * np.floor((y - top) / height)

    def looking_at(self, pixel: tuple[float, float]) -> Camera:
        """The camera that has in its middle what is now at `pixel`."""
        (left, top), (width, height) = self.origin, self.extent
        return Camera((pixel[0] - left) / width, (pixel[1] - top) / height, self.zoom)

    def panned(self, dx: float, dy: float) -> Camera:
        return self.looking_at((self.rect.centerx - dx, self.rect.centery - dy))

    def zoomed(self, factor: float, fixed: tuple[float, float]) -> Camera:
        """The camera `factor` times closer, with what is at the pixel `fixed` staying there."""
        zoom = min(max(self.zoom * factor, 1.0), most_zoom(self.world))
        (x, y), (middle_x, middle_y), share = fixed, self.rect.center, self.zoom / zoom
        camera = self.looking_at((x + (middle_x - x) * share, y + (middle_y - y) * share))
        return replace(camera, zoom=zoom)


def _start(start: int, room: int, length: float, middle: float) -> float:
    if length <= room:
        return round(start + (room - length) / 2)
    return round(min(max(start + room / 2 - middle * length, start + room - length), start))

"""Converting between places in the world and pixels, and moving the camera."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vmt_recorder.model import Floats, Mask, World
from vmt_view.box import Box, Point
from vmt_view.plane import Plane, plane_of
from vmt_view.playback.caches import Moment
from vmt_view.state.view import Camera
from vmt_view.world_rules import eased_fraction, max_zoom

# Painters hold coordinates in 32 bits.
_MAX_COORDINATE = 1e8
_MAX_STRETCH = 2.4


@dataclass(frozen=True, slots=True)
class Viewport:
    """A world as seen in a `box`: a cell is `cell_size` pixels wide, and `origin` is its corner.

    A world that `fills_box` has cells that are longer than that in one direction.
    """

    box: Box
    world: World
    cell_size: float
    origin: Point
    zoom: float
    plane: Plane
    fills_box: bool = False

    @classmethod
    def fit(cls, box: Box, world: World, camera: Camera, *, fills_box: bool = False) -> Self:
        """Return the camera's view of the world, panned no further than the world's edges."""
        zoom = min(max(camera.zoom, 1.0), max_zoom(world))
        plane = plane_of(world)
        if fills_box and box.width and box.height:
            ratio = box.width * plane.size[1] / (box.height * plane.size[0])
            plane = plane.stretched(*(min(max(r, 1), _MAX_STRETCH) for r in (ratio, 1 / ratio)))
        width, height = plane.size
        cell_size = max(min(box.width / width, box.height / height), 1e-12) * zoom
        left = _world_start(box.left, box.width, width * cell_size, camera.x)
        top = _world_start(box.top, box.height, height * cell_size, camera.y)
        return cls(box, world, cell_size, (left, top), zoom, plane, fills_box)

    @property
    def cell_sides(self) -> Point:
        """The distances in pixels between columns of cells, and between rows."""
        return self.plane.pitch[0] * self.cell_size, self.plane.pitch[1] * self.cell_size

    @property
    def extent(self) -> Point:
        """The whole world's size in pixels."""
        return self.plane.size[0] * self.cell_size, self.plane.size[1] * self.cell_size

    @property
    def period(self) -> Point:
        """The distance in pixels after which a torus repeats."""
        return self.plane.period[0] * self.cell_size, self.plane.period[1] * self.cell_size

    @property
    def ground(self) -> Box:
        """The part of the viewport's box that the world covers."""
        box, (left, top), (width, height) = self.box, self.origin, self.extent
        x0, y0 = round(max(left, box.left)), round(max(top, box.top))
        x1, y1 = round(min(left + width, box.right)), round(min(top + height, box.bottom))
        return Box(x0, y0, max(x1 - x0, 1), max(y1 - y0, 1))

    def pixels(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert places to pixels: on a grid, to the centres of their cells. NaN stays NaN."""
        with np.errstate(all="ignore"):
            across, down = self.plane.project(x, y)
            across, down = across * self.cell_size, down * self.cell_size
        down = self.extent[1] - down if self.world.y_up else down
        across += self.origin[0]
        down += self.origin[1]
        limits = -_MAX_COORDINATE, _MAX_COORDINATE
        return across.clip(*limits, out=across), down.clip(*limits, out=down)

    def pixel(self, x: float, y: float) -> Point:
        """Convert one place in the world to its pixel on the screen."""
        across, down = self.pixels(np.array([x], np.float64), np.array([y], np.float64))
        return float(across[0]), float(down[0])

    def to_plane(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Convert pixels to coordinates on the flat map of the world, measured in cell widths."""
        across, down = (x - self.origin[0]) / self.cell_size, (y - self.origin[1]) / self.cell_size
        return across, self.plane.size[1] - down if self.world.y_up else down

    def contains(self, x: Floats, y: Floats, margin: float = 0) -> Mask:
        """Return a mask of the pixels that lie in the viewport's box, or within `margin` of it."""
        left, top, width, height = self.box
        inside = (x >= left - margin) & (x < left + width + margin)
        return inside & (y >= top - margin) & (y < top + height + margin)

    def shortest_offset(self, dx: Floats, dy: Floats) -> tuple[Floats, Floats]:
        """Return pixel offsets, measured across the edge of a torus where that is shorter."""
        if not self.world.torus:
            return dx, dy
        width, height = self.period
        return dx - width * np.round(dx / width), dy - height * np.round(dy / height)

    def wrap_around(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Move pixels that are beyond the edge of a torus to its opposite side."""
        if not self.world.torus:
            return x, y
        (left, top), (width, height) = self.origin, self.period
        # Hexagons jut out beyond the period, evenly on both sides.
        left, top = left + (self.extent[0] - width) / 2, top + (self.extent[1] - height) / 2
        return x - width * np.floor((x - left) / width), y - height * np.floor((y - top) / height)

    def camera_centered_on(self, pixel: Point) -> Camera:
        (left, top), (width, height) = self.origin, self.extent
        return Camera((pixel[0] - left) / width, (pixel[1] - top) / height, self.zoom)

    def panned_camera(self, dx: float, dy: float) -> Camera:
        """Return the camera after the world is dragged by this many pixels."""
        x, y = self.box.center
        return self.camera_centered_on((x - dx, y - dy))

    def zoomed_camera(self, factor: float, fixed: Point) -> Camera:
        """Return the camera zoomed in by `factor`, with what is at the pixel `fixed` unmoved."""
        zoom = min(max(self.zoom * factor, 1.0), max_zoom(self.world))
        (x, y), (center_x, center_y), ratio = fixed, self.box.center, self.zoom / zoom
        camera = self.camera_centered_on((x + (center_x - x) * ratio, y + (center_y - y) * ratio))
        return replace(camera, zoom=zoom)


def follow_selection(
    box: Box, world: World, camera: Camera, selection: tuple[int, ...], moment: Moment | None
) -> Camera:
    """Return a fixed camera centred on the selected agents, if `camera` follows them."""
    if not camera.follow or moment is None:
        return camera
    viewport, remaining = Viewport.fit(box, world, camera), 1 - eased_fraction(moment.progress)
    positions = []
    for agent_id in selection:
        if now := moment.frame.agents.state_of(agent_id):
            then = moment.before.agents.state_of(agent_id) or now
            x, y = viewport.pixels(*np.array([[now.x, then.x], [now.y, then.y]], float))
            dx, dy = viewport.shortest_offset(x[1:] - x[0], y[1:] - y[0])
            position = viewport.wrap_around(x[0] + dx * remaining, y[0] + dy * remaining)
            positions.append(np.concatenate(position))
    if not positions or not np.isfinite(positions).all():
        return camera
    x, y = np.mean(positions, axis=0)
    return viewport.camera_centered_on((float(x), float(y)))


def _world_start(box_start: int, box_length: int, length: float, center: float) -> float:
    """Return the pixel, along one axis, at which a world of `length` pixels starts."""
    if length <= box_length:
        return round(box_start + (box_length - length) / 2)
    start = box_start + box_length / 2 - center * length
    return round(min(max(start, box_start + box_length - length), box_start))

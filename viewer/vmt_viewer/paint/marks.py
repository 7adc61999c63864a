"""Painting a chart's marks: its points, and its lines and areas, supersampled to be smooth."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, takewhile

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import hex_to_rgb
from vmt_recorder.model import Floats
from vmt_view.axes import Axis
from vmt_view.marks import Area, Band, Chart, Line, Mark, Points, cut_dashes, split_pieces
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.sprites import clear_surface, disc, sprite

_SUPERSAMPLING = 2
_Marks = tuple[Mark, ...]


@dataclass(frozen=True, slots=True)
class ChartImage:
    """The axes, pixel size, background colour (`ground`) and scale of a chart's image.

    The axes end `margin` pixels inside its edges.
    """

    x: Axis
    y: Axis
    size: tuple[int, int]
    margin: int
    ground: str
    scale: float

    def pixels(self, points: Floats) -> Floats:
        """Convert chart points to pixels in the image, clamped so that they cannot overflow."""
        width, height = (length - 2 * self.margin for length in self.size)
        with np.errstate(all="ignore"):
            across, up = self.x.fraction(points[:, 0]), self.y.fraction(points[:, 1])
        fractions = np.column_stack((across, 1 - up)).clip(-1, 2)
        return np.asarray(fractions * (width, height) + self.margin)


def paint_marks(canvas: Canvas, rect: Rect, chart: Chart, ground: str, grid: _Marks = ()) -> None:
    """Fill `rect` with the colour `ground`, then draw the `grid` and the chart's data on it."""
    if rect.width < 2 or rect.height < 2:
        return
    # With a grid there is no frame to cut the marks off, and they may reach a little past the axes.
    margin = canvas.px(3) if grid else 0
    bounds = rect.inflate(2 * margin, 2 * margin)
    layout = ChartImage(chart.x, chart.y, bounds.size, margin, ground, canvas.scale)
    cut = (cut_dashes(mark, chart.x, chart.y) for mark in chart.marks)
    shapes = [mark for mark in cut if isinstance(mark, Band | Area | Line)]
    dots = [mark for mark in chart.marks if isinstance(mark, Points)]
    static = tuple(takewhile(lambda mark: mark.static, shapes))
    moving = tuple(shapes[len(static) :])
    # Lines alone are quicker to stroke than the whole image is to shrink.
    stroked = [mark for mark in moving if isinstance(mark, Line)]
    stroked = stroked if len(stroked) == len(moving) and grid else []
    still_dots = () if moving else tuple(takewhile(lambda mark: mark.static, dots))
    if moving and not stroked:
        canvas.surface.blit(_moving_image(layout, grid + static, moving), bounds)
    else:
        canvas.surface.blit(_static_image(layout, grid + static, still_dots), bounds)
    for line in stroked:
        with canvas.clipped(bounds):
            for piece in split_pieces(layout.pixels(line.points) + bounds.topleft):
                for start, end in pairwise(piece.tolist()):
                    canvas.stroke(start, end, line.color, line.width * canvas.scale)
    for mark in dots[len(still_dots) :]:
        _draw_points(canvas.surface, bounds.topleft, layout, mark)


def bounding_rect(pixels: Floats) -> Rect:
    return Rect(pixels.min(axis=0).tolist(), (np.ptp(pixels, axis=0) + 1).tolist())


def fade_later_steps(canvas: Canvas, rect: Rect, x: int, ground: str) -> None:
    """Fade the part of `rect` to the right of pixel `x`, which shows later steps."""
    canvas.tint(Rect(x + 1, rect.top, max(rect.right - x - 1, 0), rect.height), ground, 150)


@lru_cache(maxsize=40)
def _static_image(layout: ChartImage, shapes: _Marks, dots: tuple[Points, ...]) -> pygame.Surface:
    """Return a cached image of the lines, areas and dots that are the same at every step."""
    image = pygame.transform.smoothscale(_supersample(layout, shapes), layout.size)
    for mark in dots:
        _draw_points(image, (0, 0), layout, mark)
    return image


@lru_cache(maxsize=4)
def _moving_image(layout: ChartImage, static: _Marks, moving: _Marks) -> pygame.Surface:
    """Return an image of the marks that change between steps, over those that do not."""
    image = _cached_supersample(layout, static).copy() if static else _supersample(layout, ())
    for mark in moving:
        _draw_mark(image, layout, mark)
    return pygame.transform.smoothscale(image, layout.size)


def _supersample(layout: ChartImage, marks: _Marks) -> pygame.Surface:
    """Return an enlarged image of `marks`, which gives smooth edges once it is scaled down."""
    image = new_surface((layout.size[0] * _SUPERSAMPLING, layout.size[1] * _SUPERSAMPLING))
    image.fill(layout.ground)
    for mark in marks:
        _draw_mark(image, layout, mark)
    return image


_cached_supersample = lru_cache(maxsize=2)(_supersample)


def _draw_mark(image: pygame.Surface, layout: ChartImage, mark: Mark) -> None:
    """Draw one of a chart's bands, lines or areas on the supersampled surface."""
    pixels = layout.pixels(mark.points) * _SUPERSAMPLING
    if isinstance(mark, Band):
        for left, right in pixels[:, 0].clip(0).reshape(-1, 2).tolist():
            image.fill(mark.color, (left, 0, max(right - left, _SUPERSAMPLING), image.get_height()))
    elif isinstance(mark, Line):
        _draw_line(image, pixels, mark.color, mark.width * layout.scale * _SUPERSAMPLING / 2)
    elif isinstance(mark, Area):
        _draw_area(image, [piece.round() for piece in split_pieces(pixels) if len(piece) > 2], mark)


def _draw_area(image: pygame.Surface, outlines: list[Floats], mark: Area) -> None:
    if mark.opacity >= 1 or not outlines:
        for outline in outlines:
            pygame.draw.polygon(image, mark.color, outline.tolist())
        return
    rect = bounding_rect(np.vstack(outlines)).clip(image.get_rect())
    overlay, rgba = clear_surface(rect.size), (*hex_to_rgb(mark.color), round(255 * mark.opacity))
    for outline in outlines:
        pygame.draw.polygon(overlay, rgba, (outline - rect.topleft).tolist())
    image.blit(overlay, rect)


def _draw_line(image: pygame.Surface, pixels: Floats, color: str, half_width: float) -> None:
    """Draw all segments of a line in one pass, since a dashed line has hundreds."""
    rgba, along = pygame.Color(color), np.diff(pixels, axis=0)
    lengths = np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    across = along[:, ::-1] * (half_width, -half_width) / lengths
    starts, ends = pixels[:-1], pixels[1:]
    quads = np.stack((starts + across, ends + across, ends - across, starts - across), axis=1)
    for corners in quads[~np.isnan(along).any(axis=1)].round().tolist():
        pygame.draw.polygon(image, rgba, corners)
    for center in (pixels[~np.isnan(pixels).any(axis=1)] + 0.5).round().tolist():
        pygame.draw.circle(image, rgba, center, half_width)


def _draw_points(
    surface: pygame.Surface, origin: tuple[int, int], layout: ChartImage, mark: Points
) -> None:
    """Draw a chart's dots or sprites. `origin` is the chart image's top left on `surface`."""
    pixels, size = layout.pixels(mark.points), max(round(mark.size * layout.scale), 2)
    centers = pixels[((pixels >= -1) & (pixels <= np.add(layout.size, 1))).all(axis=1)] + origin
    opacity = round(mark.opacity * 255)
    if mark.sprite:
        images = [sprite(mark.sprite, size, mark.color, opacity, hollow=mark.hollow)]
    else:
        images = [disc(size + 2 * round(2 * layout.scale), mark.rim)] if mark.rim else []
        images.append(disc(size, mark.color, None, opacity))
    for image in images:
        corners = (centers - image.get_width() / 2).round().tolist()
        surface.blits([(image, corner) for corner in corners], False)

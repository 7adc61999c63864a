"""Painting each kind of world shape with pygame."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import hex_to_rgb
from vmt_assets.themes import Theme
from vmt_view.box import Box
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.text import shorten
from vmt_view.world import shapes
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.fonts import Face, render_text
from vmt_viewer.paint.sprites import clear_surface, disc, icon_image, sprite

_MAX_DIRECT_DIAMETER = 16
_Painter = Callable[[Canvas, Any], object]
_MAX_SMOOTH_EDGES = 5000
_WHITE, _TRANSPARENT = "#ffffff", (0, 0, 0, 0)


def paint_shapes(canvas: Canvas, items: Iterable[shapes.Shape]) -> None:
    """Paint shapes in order, so that later ones lie on top."""
    for shape in items:
        _PAINTERS[type(shape)](canvas, shape)


def _paint_icons(canvas: Canvas, stamps: shapes.Stamps) -> None:
    images = list(map(icon_image, stamps.icons))
    placed = zip(stamps.codes, stamps.corners, strict=True)
    canvas.surface.blits([(images[code], corner) for code, corner in placed], False)


@lru_cache(maxsize=64)
def _color_strip_image(strip: shapes.ColorStrip, theme: Theme) -> pygame.Surface:
    row = new_surface((len(strip.colors), 1))
    for x, color in enumerate(strip.colors):
        row.set_at((x, 0), color)
    image = pygame.transform.scale(row, strip.box.size)
    pygame.draw.rect(image, theme.line, image.get_rect(), 1)
    return image


def _paint_curves(canvas: Canvas, curves: shapes.Curves) -> None:
    (points, color, width), clip = curves, canvas.surface.get_clip()
    lows, highs = points.min(axis=1), points.max(axis=1)
    in_view = ((highs >= clip.topleft) & (lows <= clip.bottomright)).all(axis=1)
    if width is None:
        for curve in points[in_view].tolist():
            pygame.draw.aalines(canvas.surface, color, False, curve)
        return
    # One polygon is faster than a stroke for each part, unless the curve is mostly out of view.
    is_huge = (highs - lows).max(axis=1) > 4 * max(clip.size)
    for start, end in chain.from_iterable(map(pairwise, points[in_view & is_huge].tolist())):
        canvas.stroke(start, end, color, width)
    points = points[in_view & ~is_huge]
    angles = np.angle(np.gradient(points @ (1, 1j), axis=1))
    sides = np.stack((-np.sin(angles), np.cos(angles)), axis=2) * max(width - 1, 0.01) / 2
    for outline in np.hstack((points + sides, (points - sides)[:, ::-1])).tolist():
        canvas.polygon(outline, color)


def _paint_text(canvas: Canvas, line: shapes.TextLine) -> None:
    text, position, size, color, bold, anchor, max_width = line
    canvas.text(text, position, size, color, bold=bold, anchor=anchor, width=max_width)


def _paint_label(canvas: Canvas, label: shapes.Label) -> None:
    image = _label_image(label.content, label.box.size, label.metrics, canvas.font)
    canvas.surface.blit(image, label.box)
    canvas.labels.append((label.content.text, Rect(label.box)))


@lru_cache(maxsize=1024)
def _label_image(
    content: shapes.LabelText, size: tuple[int, int], metrics: ScreenMetrics, font_file: str | None
) -> pygame.Surface:
    face = Face(font_file, metrics.font(SMALL).pixels, bold=True)
    px, good, (width, height) = metrics.px, content.good, size
    image = _pill_image(size, good.color if good else content.fill)
    text = shorten(content.text, face, px(content.max_text_width))
    text_image = render_text(text, face, content.color)
    rect = text_image.get_rect(center=image.get_rect().center)
    if good:
        inside = _pill_image((width - 2 * px(1), height - 2 * px(1)), content.fill)
        image.blit(inside, (px(1), px(1)))
        icon = sprite(good.sprite, px(13), good.color)
        image.blit(icon, icon.get_rect(center=(width - px(11 if text else 9.5), height // 2)))
        rect.left = px(6)
    image.blit(text_image, rect)
    return image


def _pill_image(size: tuple[int, int], color: str) -> pygame.Surface:
    """Return an image of a filled rectangle with semicircular ends."""
    image, height = clear_surface(size), max(size[1], 1)
    for left in (0, size[0] - height):
        image.blit(disc(height, color), (left, 0), special_flags=pygame.BLEND_RGBA_MAX)
    image.fill(color, (height // 2, 0, size[0] - height // 2 * 2, height))
    return image


def _paint_shade(canvas: Canvas, shade: shapes.Shade) -> None:
    """Paint a translucent rectangle with clear holes in it."""
    image = clear_surface(shade.box.size)
    image.fill((*hex_to_rgb(shade.color), shade.alpha))
    for hole in shade.holes:
        if isinstance(hole, Box):
            image.fill(_TRANSPARENT, image.get_rect().clip(hole))
        elif isinstance(hole, shapes.Disc):
            pygame.draw.circle(image, _TRANSPARENT, hole.center, hole.diameter // 2)
        else:
            pygame.draw.polygon(image, _TRANSPARENT, hole.corners)
    canvas.surface.blit(image, shade.box)


def _paint_cells(canvas: Canvas, cells: shapes.CellImage) -> None:
    """Paint a grid of coloured cells, stretched over its box."""
    image = new_surface(cells.indexes.shape[::-1])
    shifts = np.array(image.get_shifts()[:3], np.uint32)
    red, green, blue = ((cells.colors.clip(0, 255) + 0.5).astype(np.uint32) << shifts).T
    pygame.surfarray.pixels2d(image).T[:] = (red | green | blue).take(cells.indexes)
    if image.get_size() != cells.box.size:
        image = pygame.transform.scale(image, cells.box.size)
    canvas.surface.blit(image, cells.box)


def _paint_clipped(canvas: Canvas, group: shapes.Clipped) -> None:
    """Paint a group of shapes, cut off at the edges of the group's box."""
    with canvas.clipped(Rect(group.box)):
        paint_shapes(canvas, group.shapes)


@lru_cache(maxsize=2)
def _mesh_image(mesh: shapes.EdgeMesh, theme: Theme) -> pygame.Surface:
    """Return a cached, translucent image of a network's edges and nodes."""
    mask = Canvas(new_surface(mesh.box.size), theme)
    thin_line = pygame.draw.aaline if len(mesh.starts) <= _MAX_SMOOTH_EDGES else pygame.draw.line
    for start, end in zip(mesh.starts.tolist(), mesh.ends.tolist(), strict=True):
        if mesh.line_width is None:
            thin_line(mask.surface, 0xFFFFFF, start, end)
        else:
            mask.stroke(start, end, _WHITE, mesh.line_width)
    x, y = np.vstack((mesh.starts, mesh.ends)).T
    _paint_dots(mask, shapes.Dots(x, y, np.zeros(len(x), np.int64), [_WHITE], mesh.node_diameter))
    image = clear_surface(mesh.box.size)
    image.fill(mesh.color)
    coverage = pygame.surfarray.pixels_red(mask.surface)
    pygame.surfarray.pixels_alpha(image)[:] = coverage * np.float32(mesh.opacity)
    return image


@lru_cache(maxsize=2)
def _backdrop_image(backdrop: shapes.Backdrop, theme: Theme) -> pygame.Surface:
    """Return a cached image of the ground and other shapes behind the agents."""
    canvas = Canvas(new_surface(backdrop.box.size), theme)
    paint_shapes(canvas, backdrop.shapes)
    return canvas.surface


def _paint_dots(canvas: Canvas, dots: shapes.Dots) -> None:
    """Paint very many dots quickly, by writing straight into the surface's pixels."""
    surface, (x, y, codes, colors, diameter) = canvas.surface, dots
    clip, size = surface.get_clip(), max(round(diameter), 1)
    if clip.width < size or clip.height < size:
        return
    inside = (x >= clip.left) & (x <= clip.right) & (y >= clip.top) & (y <= clip.bottom)
    if not inside.all():
        x, y, codes = x[inside], y[inside], codes[inside]
    if size > _MAX_DIRECT_DIAMETER:
        for code, *center in zip(codes.tolist(), x.tolist(), y.tolist(), strict=True):
            pygame.draw.circle(surface, colors[code], center, size / 2)
        return
    stride, shift = surface.get_pitch() // 4, (size - 1) / 2
    corners = (y - shift).astype(np.intp).clip(clip.top, clip.bottom - size) * stride
    corners += (x - shift).astype(np.intp).clip(clip.left, clip.right - size)
    mapped = [surface.map_rgb(pygame.Color(color)) & 0xFFFFFFFF for color in colors]
    values = np.array(mapped, np.uint32)[codes]
    pixels = np.asarray(surface.get_buffer()).view(np.uint32)
    for down, across in _dot_pixels(size):
        pixels[down * stride + across :][corners] = values


@lru_cache(maxsize=16)
def _dot_pixels(size: int) -> list[list[int]]:
    """Return the row and column of each pixel in a dot of this diameter."""
    along = np.arange(size) - (size - 1) / 2
    offsets: list[list[int]] = np.argwhere(np.hypot(along[:, None], along) <= size / 2).tolist()
    return offsets


def _image_painter(render: Callable[[Any, Theme], pygame.Surface]) -> _Painter:
    """Return a painter that covers a shape's box with the image that `render` makes of it."""
    return lambda canvas, shape: canvas.surface.blit(render(shape, canvas.theme), shape.box)


_PAINTERS: dict[type, _Painter] = {
    shapes.Fill: lambda canvas, fill: canvas.fill(*fill),
    shapes.Stroke: lambda canvas, stroke: canvas.stroke(*stroke),
    shapes.Plate: lambda canvas, plate: canvas.box(Rect(plate.box), plate.color),
    shapes.Curves: _paint_curves,
    shapes.Arrow: lambda canvas, arrow: canvas.arrow(*arrow),
    shapes.Polygon: lambda canvas, polygon: canvas.polygon(*polygon),
    shapes.Disc: lambda canvas, circle: canvas.stamp(disc(*circle[1:]), circle.center),
    shapes.Dots: _paint_dots,
    shapes.Stamp: lambda canvas, stamp: canvas.stamp(icon_image(stamp.icon), stamp.center),
    shapes.Stamps: _paint_icons,
    shapes.ColorStrip: _image_painter(_color_strip_image),
    shapes.TextLine: _paint_text,
    shapes.Label: _paint_label,
    shapes.Shade: _paint_shade,
    shapes.CellImage: _paint_cells,
    shapes.Clipped: _paint_clipped,
    shapes.EdgeMesh: _image_painter(_mesh_image),
    shapes.Backdrop: _image_painter(_backdrop_image),
}

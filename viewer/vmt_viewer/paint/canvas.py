"""A pygame surface with a theme and a scale, which records its clickable regions."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import pygame
from pygame import Rect

from vmt_assets.themes import Theme
from vmt_view.box import Box, Point
from vmt_view.marks import Chart
from vmt_view.screen import BODY, ScreenMetrics
from vmt_view.state.commands import Command
from vmt_view.state.view import ViewState
from vmt_view.text import shorten, text_width, wrap_evenly
from vmt_view.world.shapes import Anchor
from vmt_viewer.paint.fonts import Face, face_loader, render_text
from vmt_viewer.paint.sprites import disc, sprite


@dataclass(frozen=True, slots=True)
class Region:
    """A rectangle that gives a `command` when clicked, and shows a tooltip on hover."""

    rect: Rect
    command: Command | None
    tip: str | None


@dataclass(frozen=True, slots=True)
class TextBlock:
    """Wrapped lines of text at one size, with their total `height` in pixels."""

    lines: tuple[str, ...]
    size: int
    height: int


def new_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a 32-bit surface, which can be drawn on with or without a window."""
    return pygame.Surface(size, 0, 32)


@lru_cache(maxsize=64)
def _face_at_scale(file: str | None, size: int, scale: float, bold: bool) -> Face:
    return Face(file, max(round(size * scale), 4), bold)


class Canvas:
    """Drawing primitives on a surface. Positions are in pixels; `px` converts design pixels.

    `regions`, `labels` and `charts` list what was drawn, with the topmost last.
    """

    def __init__(
        self,
        surface: pygame.Surface,
        theme: Theme,
        *,
        font: str | None = None,
        pointer: tuple[int, int] | None = None,
    ) -> None:
        self.surface = surface
        self.rect = surface.get_rect()
        self.theme = theme
        self.pointer = pointer
        self.font_file = font
        self.metrics = ScreenMetrics.for_size(self.rect.size, face_loader(font))
        self.scale, self.unit = self.metrics.scale, self.metrics.unit
        self.regions: list[Region] = []
        self.labels: list[tuple[str, Rect]] = []
        self.charts: list[tuple[Chart, Rect]] = []

    @classmethod
    def for_view(cls, surface: pygame.Surface, view: ViewState) -> "Canvas":
        """Return a canvas with the view's theme, font, pointer and text size."""
        canvas = cls(surface, view.theme, font=view.font, pointer=view.pointer)
        metrics = ScreenMetrics.for_view(canvas.rect.size, view, face_loader(view.font))
        return canvas._with_metrics(metrics)

    def magnified(self, factor: float) -> "Canvas":
        """Return a canvas on the same surface that draws everything `factor` times larger."""
        return self._with_metrics(self.metrics.magnified(factor))

    def shrunk_to_fit(self, width: int, height: int) -> "Canvas":
        """Return a canvas on the same surface, scaled down if needed to fit this design size."""
        return self._with_metrics(self.metrics.shrunk_to_fit(width, height))

    def _with_metrics(self, metrics: ScreenMetrics) -> "Canvas":
        canvas = copy.copy(self)
        canvas.metrics, canvas.scale, canvas.unit = metrics, metrics.scale, metrics.unit
        return canvas

    def px(self, length: float) -> int:
        """Convert a length from design pixels to whole pixels, and to at least one."""
        pixels = round(length * self.scale)
        return pixels if pixels > 1 else 1

    def face(self, size: int, *, bold: bool = False) -> Face:
        return _face_at_scale(self.font_file, size, self.scale, bold)

    def text_width(self, text: str, size: int = BODY, *, bold: bool = False) -> int:
        return text_width(text, self.face(size, bold=bold))

    def line_height(self, size: int) -> int:
        return self.metrics.line_height(size)

    def text(
        self,
        text: str,
        at: Point,
        size: int = BODY,
        color: str | None = None,
        *,
        bold: bool = False,
        anchor: Anchor = "midleft",
        width: int | None = None,
    ) -> Rect:
        """Draw one line of text, vertically centred on `at`, and shortened to fit `width`."""
        face = self.face(size, bold=bold)
        text = shorten(text, face, self.rect.width if width is None else width)
        image = render_text(text, face, color or self.theme.text)
        rect = image.get_rect(**{anchor: (round(at[0]), round(at[1]))})
        if self.surface.blit(image, rect):
            self.labels.append((text, rect))
        return rect

    def block(
        self, text: str, room: tuple[int, int], sizes: Sequence[int], *, bold: bool = False
    ) -> TextBlock:
        """Wrap `text` at the first of `sizes` at which all of it fits in `room`."""
        for size in sizes:
            lines = wrap_evenly(text, self.face(size, bold=bold), room[0])
            height = len(lines) * self.line_height(size)
            if height <= room[1]:
                break
        return TextBlock(lines, size, height)

    def box(self, rect: Rect, color: str, radius: float = 6, *, edge: str | None = None) -> None:
        """Draw a filled rectangle with antialiased round corners, and an optional `edge` colour."""
        if edge is not None:
            self.box(rect, edge, radius + 1)
            rect = rect.inflate(-2 * self.px(1), -2 * self.px(1))
        r = min(self.px(radius), rect.width // 2, rect.height // 2)
        if r < 0:
            return
        self.fill(rect.inflate(-2 * r, 0), color)
        self.fill(Rect(rect.left, rect.top + r, r, rect.height - 2 * r), color)
        self.fill(Rect(rect.right - r, rect.top + r, r, rect.height - 2 * r), color)
        for x, from_x in ((rect.left, 0), (rect.right - r, r)):
            for y, from_y in ((rect.top, 0), (rect.bottom - r, r)):
                if r:
                    self.surface.blit(disc(2 * r, color), (x, y), (from_x, from_y, r, r))

    def fill(self, rect: Rect | Box, color: str) -> None:
        self.surface.fill(color, self.surface.get_clip().clip(rect))

    def tint(self, rect: Rect, color: str, opacity: int) -> None:
        """Cover a rectangle with a translucent colour. `opacity` runs from 0 to 255."""
        rect = rect.clip(self.rect)
        overlay = new_surface(rect.size)
        overlay.fill(color)
        overlay.set_alpha(opacity)
        self.surface.blit(overlay, rect)

    def stamp(self, image: pygame.Surface, center: Point) -> Rect:
        """Draw an image centred on a point, and return the rectangle that it covers."""
        rect = image.get_rect(center=(round(center[0]), round(center[1])))
        self.surface.blit(image, rect)
        return rect

    def icon(self, name: str, center: Point, size: float, color: str) -> Rect:
        return self.stamp(sprite(name, self.px(size), color), center)

    def stroke(self, start: Point, end: Point, color: str, width: float) -> None:
        """Draw an antialiased straight line, `width` pixels wide."""
        # Lines to points far off the surface are slow, or overflow.
        area = self.surface.get_clip().inflate(40, 40)
        if not (area.collidepoint(start) and area.collidepoint(end)):
            ends = area.clipline(start, end)
            if not ends:
                return
            start, end = ends[0], ends[1]
        (x0, y0), (x1, y1) = start, end
        length = math.hypot(x1 - x0, y1 - y0)
        if length < 1:
            return
        half = max(width - 1, 0.01) / 2 / length
        dx, dy = (y0 - y1) * half, (x1 - x0) * half
        corners = [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)]
        self.polygon(corners, color)

    def polygon(self, corners: Sequence[Point], color: str) -> None:
        pygame.draw.aalines(self.surface, color, True, corners)
        pygame.draw.polygon(self.surface, color, [(round(x), round(y)) for x, y in corners])

    def arrow(self, start: Point, end: Point, color: str, width: float, scale: float) -> None:
        (x0, y0), (x1, y1) = start, end
        length = math.hypot(x1 - x0, y1 - y0)
        if length < 3:
            return
        head = min(width * 2.2 + max(round(4 * scale), 1), length) / length
        dx, dy = (x1 - x0) * head, (y1 - y0) * head
        x, y = x1 - dx, y1 - dy
        self.stroke(start, (x, y), color, width)
        if self.surface.get_clip().inflate(80, 80).collidepoint(end):
            self.polygon([end, (x - dy / 2, y + dx / 2), (x + dy / 2, y - dx / 2)], color)

    def region(self, rect: Rect, command: Command | None, tip: str | None = None) -> bool:
        """Make a rectangle clickable or give it a tooltip. Return True if the pointer is on it."""
        rect = rect.clip(self.surface.get_clip())
        self.regions.append(Region(rect, command, tip))
        return self.pointer is not None and rect.collidepoint(self.pointer)

    def region_at(self, point: tuple[int, int]) -> Region | None:
        return next((r for r in reversed(self.regions) if r.rect.collidepoint(point)), None)

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        before = self.surface.get_clip()
        self.surface.set_clip(rect.clip(before))
        try:
            yield
        finally:
            self.surface.set_clip(before)

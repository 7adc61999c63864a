"""A pygame surface with a theme and a scale, which records its clickable regions."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass

import pygame
from pygame import Rect

from vmt_assets.themes import Theme
from vmt_view.box import Box, Point
from vmt_view.marks import Chart
from vmt_view.screen import BODY, ScreenMetrics
from vmt_view.state.commands import Command
from vmt_view.state.view import ViewState
from vmt_view.text import shorten
from vmt_view.world.shapes import Anchor
from vmt_viewer.paint.fonts import Face, face_loader, render_text
from vmt_viewer.paint.sprites import disc, sprite

_LARGE_FILL_PIXELS = 4000


@dataclass(frozen=True, slots=True)
class ClickRegion:
    """A rectangle that gives a `command` when clicked, and shows a tooltip on hover."""

    rect: Rect
    command: Command | None
    tip: str | None


def rect_at(size: tuple[int, int], **anchor: Point) -> Rect:
    """Return a rectangle of `size` with one point given, as in `rect_at(size, center=point)`."""
    rect = Rect((0, 0), size)
    for name, (x, y) in anchor.items():
        setattr(rect, name, (round(x), round(y)))
    return rect


def new_surface(size: tuple[int, int]) -> pygame.Surface:
    """Return a 32-bit surface, which can be drawn on with or without a window."""
    return pygame.Surface(size, 0, 32)


@dataclass(eq=False)
class Canvas:
    """Drawing primitives on a surface, with positions in pixels.

    `px` scales a length in design pixels, which are those of a 720-pixel-high window. `regions`,
    `labels` and `charts` list what was drawn, with the topmost last.
    """

    surface: pygame.Surface
    theme: Theme
    _: KW_ONLY
    font: str | None = None
    pointer: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        self.rect = self.surface.get_rect()
        self.regions: list[ClickRegion] = []
        self.labels: list[tuple[str, Rect]] = []
        self.charts: list[tuple[Chart, Rect]] = []
        self._set_metrics(ScreenMetrics.for_size(self.rect.size, face_loader(self.font)))

    def _set_metrics(self, metrics: ScreenMetrics) -> "Canvas":
        """Take the scale and the text measurements from `metrics`, and return this canvas."""
        self.metrics, self.scale, self.unit = metrics, metrics.scale, metrics.unit
        self.px, self.line_height = metrics.px, metrics.line_height
        self.text_width = metrics.text_width
        return self

    @classmethod
    def for_view(cls, surface: pygame.Surface, view: ViewState) -> "Canvas":
        """Return a canvas with the view's theme, font, pointer and text size."""
        canvas = cls(surface, view.theme, font=view.font, pointer=view.pointer)
        metrics = ScreenMetrics.for_view(canvas.rect.size, view, face_loader(view.font))
        return canvas._set_metrics(metrics)

    def magnified(self, factor: float) -> "Canvas":
        """Return a canvas on the same surface that draws everything `factor` times larger."""
        return copy.copy(self)._set_metrics(self.metrics.magnified(factor))

    def shrunk_to_fit(self, width: int, height: int) -> "Canvas":
        """Return a canvas on the same surface, scaled down until a layout this large fits."""
        return copy.copy(self)._set_metrics(self.metrics.shrunk_to_fit(width, height))

    def face(self, size: int, *, bold: bool = False) -> Face:
        """Return the font for a text size, at this canvas's scale."""
        return face_loader(self.font)(max(self.px(size), 4), bold)

    def text(
        self,
        text: str,
        at: Point | Rect,
        size: int = BODY,
        color: str | None = None,
        *,
        bold: bool = False,
        anchor: Anchor = "midleft",
        width: int | None = None,
    ) -> Rect:
        """Draw one line of text, shortened to fit `width`, at a point or inside a rectangle."""
        x, y = getattr(at, anchor) if isinstance(at, Rect) else at
        if width is None:
            width = (at if isinstance(at, Rect) else self.rect).width
        face = self.face(size, bold=bold)
        text = shorten(text, face, width)
        image = render_text(text, face, color or self.theme.text)
        rect = image.get_rect(**{anchor: (round(x), round(y))})
        if self.surface.blit(image, rect):
            self.labels.append((text, rect))
        return rect

    def text_at_right(
        self,
        text: str,
        row: Rect,
        size: int = BODY,
        color: str | None = None,
        width: int | None = None,
    ) -> Rect:
        """Draw bold text at the right of `row`, and return the rest of the row for its title."""
        at = row.midright
        drawn = self.text(text, at, size, color, bold=True, anchor="midright", width=width)
        return Rect(row.left, row.top, row.width - drawn.width - self.unit, row.height)

    def lines(self, lines: Sequence[str], midleft: Point, size: int, color: str) -> None:
        """Draw lines of text one under another, vertically centred on `midleft`."""
        for index, line in enumerate(lines):
            y = midleft[1] + (index - (len(lines) - 1) / 2) * self.line_height(size)
            self.text(line, (midleft[0], y), size, color)

    def box(self, rect: Rect, color: str, radius: float = 6, *, edge: str | None = None) -> None:
        """Draw a filled rectangle with antialiased round corners, and an optional `edge` colour."""
        if edge is not None:
            self.box(rect, edge, radius + 1)
            rect = rect.inflate(-2 * self.px(1), -2 * self.px(1))
        r = min(self.px(radius), rect.width // 2, rect.height // 2)
        if r < 0:
            return
        self.fill(rect.inflate(-2 * r, 0), color)
        for x, from_x in ((rect.left, 0), (rect.right - r, r)) if r else ():
            self.stripe(rect.inflate(0, -2 * r), x, r, color)
            for y, from_y in ((rect.top, 0), (rect.bottom - r, r)):
                self.surface.blit(disc(2 * r, color), (x, y), (from_x, from_y, r, r))

    def fill(self, rect: Rect | Box, color: str) -> None:
        surface, area = self.surface, self.surface.get_clip().clip(rect)
        if area.width * area.height < _LARGE_FILL_PIXELS or surface.get_bytesize() != 4:
            surface.fill(color, area)
        else:
            # SDL's own fill bypasses the processor's cache, which slows all that is drawn on top.
            pixels = pygame.surfarray.pixels2d(surface.subsurface(area))
            pixels[:] = surface.map_rgb(pygame.Color(color)) & 0xFFFFFFFF

    def stripe(self, rect: Rect, x: int, width: int, color: str) -> None:
        """Fill the whole height of `rect`, from pixel `x` and for `width` pixels."""
        self.fill(Rect(x, rect.top, width, rect.height), color)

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
        """Draw the named sprite centred on a point, and return the rectangle that it covers."""
        return self.stamp(sprite(name, self.px(size), color), center)

    def stroke(self, start: Point, end: Point, color: str, width: float | None) -> None:
        """Draw an antialiased straight line, `width` pixels wide or else as thin as possible."""
        if width is None:
            pygame.draw.aaline(self.surface, color, start, end)
            return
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

    def polygon(self, corners: Sequence[Point], color: str, hollow: bool = False) -> None:
        pygame.draw.aalines(self.surface, color, True, corners)
        if not hollow:
            pygame.draw.polygon(self.surface, color, [(round(x), round(y)) for x, y in corners])

    def arrow(self, start: Point, end: Point, color: str, width: float, scale: float) -> None:
        """Draw an arrow `width` pixels thick, whose head also grows with `scale`."""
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
        self.regions.append(ClickRegion(rect, command, tip))
        return self.pointer is not None and rect.collidepoint(self.pointer)

    def region_at(self, point: tuple[int, int]) -> ClickRegion | None:
        """Return the topmost clickable or tooltip region at a pixel, or None."""
        return next((r for r in reversed(self.regions) if r.rect.collidepoint(point)), None)

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        """Confine drawing to `rect` for the length of a `with` block."""
        before = self.surface.get_clip()
        self.surface.set_clip(rect.clip(before))
        try:
            yield
        finally:
            self.surface.set_clip(before)

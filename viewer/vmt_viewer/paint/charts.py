"""Drawing a whole chart: its plotted data, axes, legend and clickable regions."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.model import Floats
from vmt_recorder.run import describe_step
from vmt_view.axes import Axis, tick_fractions
from vmt_view.box import Point
from vmt_view.markets.trader_steps import ShowTrader, TraderStep
from vmt_view.marks import Area, Chart, Line, Mark, Points, Rule, Text, join_pieces, split_pieces
from vmt_view.plots import ChartScrub
from vmt_view.screen import BODY, SMALL
from vmt_view.text import shorten
from vmt_view.world.shapes import Anchor
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.fonts import Face, render_text
from vmt_viewer.paint.marks import ChartImage, bounding_rect, fade_later_steps, paint_marks
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column

LEGEND_ROW_HEIGHT = 19
_MIN_GUTTER_WIDTH = 42
_TICK_LENGTH = 3
_STEP_REACH = 12


def draw_chart(canvas: Canvas, bounds: Rect, chart: Chart) -> None:
    """Fill `bounds` with a chart and its axes. The caller draws its title and legend."""
    theme, painter = canvas.theme, _AxesPainter(canvas, bounds, chart)
    rect = painter.rect
    canvas.charts.append((chart, rect))
    if painter.boxed:
        paint_marks(canvas, rect, chart, theme.ground)
    else:
        color = mix_colors(theme.panel, theme.line, 0.6) if chart.shape == "small" else theme.line
        grid = _grid_lines(chart.x, chart.y, painter.max_y_ticks, color)
        paint_marks(canvas, rect, chart, theme.panel, grid=grid)
    if chart.now is not None:
        _draw_playhead(canvas, rect, chart, chart.now)
    painter.draw_x_axis(chart.x)
    painter.draw_y_axis(chart.y)
    if chart.far_axes:
        painter.draw_x_axis(chart.far_axes[0], far=True)
        painter.draw_y_axis(chart.far_axes[1], far=True)
    for mark in chart.marks:
        if mark.clicks or isinstance(mark, Rule | Text):
            painter.annotate(mark)


def plot_area(canvas: Canvas, bounds: Rect, chart: Chart) -> Rect:
    """Return the rectangle between the axes of a chart that fills `bounds`."""
    return _AxesPainter(canvas, bounds, chart).rect


def pixels_in(chart: Chart, rect: Rect, points: Floats) -> Floats:
    """Convert chart points to pixels, where the axes enclose `rect`. NaN stays NaN."""
    image = ChartImage(chart.x, chart.y, rect.size, 0, "", 1)
    return np.asarray(image.pixels(points) + rect.topleft)


def add_step_regions(
    canvas: Canvas, chart: Chart, rect: Rect, steps: Sequence[TraderStep], side: int
) -> None:
    """Make each trader's step clickable. Two steps that lie close share the room between them."""
    ends = np.array([((each.left, each.price), (each.right, each.price)) for each in steps])
    lefts, ys, rights, _ = pixels_in(chart, rect, ends.reshape(-1, 2)).reshape(-1, 4).T
    reach = canvas.px(_STEP_REACH)
    for step, left, right, y in zip(steps, lefts, rights, ys, strict=True):
        others = ys[(lefts < right - 1) & (rights > left + 1)]
        top = round((y + others[others < y].max(initial=y - 2 * reach)) / 2)
        bottom = round((y + others[others > y].min(initial=y + 2 * reach)) / 2)
        area = Rect(round(left), top, round(right) - round(left), bottom - top)
        canvas.region(area.clip(rect), ShowTrader(selection=(step.agent,), side=side))


def legend_rows(canvas: Canvas, marks: Sequence[Mark], width: int) -> list[list[tuple[int, Mark]]]:
    """Break a legend's entries into rows, and give each entry's offset from the left."""
    rows: list[list[tuple[int, Mark]]] = []
    x = width
    for mark in marks:
        needed = canvas.px(19) + canvas.text_width(mark.label, SMALL)
        if x + needed > width:
            rows.append([])
            x = 0
        rows[-1].append((x, mark))
        x += needed + canvas.px(12)
    return rows


def draw_legend(column: Column, marks: Sequence[Mark]) -> None:
    canvas = column.canvas
    for entries in legend_rows(canvas, marks, column.rect.width):
        row = column.row(LEGEND_ROW_HEIGHT)
        for x, mark in entries:
            _draw_legend_swatch(canvas, (row.left + x + canvas.px(7), row.centery), mark)
            at = row.left + x + canvas.px(19), row.centery
            canvas.text(mark.label, at, SMALL, canvas.theme.muted, width=row.right - at[0])


def _draw_legend_swatch(canvas: Canvas, center: tuple[int, int], mark: Mark) -> None:
    if isinstance(mark, Points) and mark.sprite:
        canvas.icon(mark.sprite, center, 14, mark.color)
    elif isinstance(mark, Points):
        canvas.stamp(disc(canvas.px(8), mark.color), center)
    else:
        height = canvas.px(mark.width if isinstance(mark, Line) else 11)
        rect = rect_at((canvas.px(14), height), center=center)
        opacity = mark.opacity if isinstance(mark, Area) else 1
        canvas.fill(rect, mix_colors(canvas.theme.panel, mark.color, opacity))
        if isinstance(mark, Line) and mark.is_dashed:
            canvas.fill(rect.inflate(-canvas.px(10), 0), canvas.theme.panel)


class _AxesPainter:
    """Draws a chart's axes and annotations. `rect` is the plot area between the axes."""

    def __init__(self, canvas: Canvas, bounds: Rect, chart: Chart) -> None:
        self.canvas, self.bounds, self.chart = canvas, bounds, chart
        self.boxed, self.small = chart.shape in ("square", "map"), chart.shape == "small"
        self.size = BODY if chart.shape == "wide" else SMALL
        self.line = canvas.px(self.size + 3)
        below = canvas.px(_TICK_LENGTH + 1) + self.line * (1 if self.small else 2)
        above = below if chart.far_axes else canvas.px(24 if chart.shape == "wide" else 6)
        height = max(bounds.height - above - below, 1)
        self.max_y_ticks = height // canvas.px(20 if self.small else 42) + 1
        left = self._gutter_width(chart.y)
        if self.small and chart.x.clock:
            left = max(left, canvas.text_width(chart.x.caption, SMALL) + canvas.px(10))
        right = self._gutter_width(chart.far_axes[1]) if chart.far_axes else canvas.px(3)
        width = max(bounds.width - left - right, 1)
        self.rect = Rect(bounds.left + left, bounds.top + above, width, height)
        if chart.shape == "map":
            spans = [abs(axis.end - axis.start) for axis in (chart.x, chart.y)]
            self.rect = Rect(0, 0, *(max(1e4 * s / max(spans), 1) for s in spans)).fit(self.rect)

    def draw_x_axis(self, axis: Axis, *, far: bool = False) -> None:
        """Draw a horizontal axis along the bottom or, if `far`, along the top."""
        canvas, rect, (text_color, line_color) = self.canvas, self.rect, self._axis_colors(axis)
        thickness, tick = canvas.px(2 if self.boxed else 1), canvas.px(_TICK_LENGTH)
        edge, outwards = (rect.top - thickness, -1) if far else (rect.bottom, 1)
        canvas.fill(Rect(rect.left, edge, rect.width, thickness), line_color)
        y = (rect.top if far else rect.bottom) + outwards * (tick + 1 + self.line / 2)
        longest = self._widest_tick_label(axis, 8)
        for fraction, text in tick_fractions(axis, rect.width // (longest + canvas.px(26)) + 1):
            x = rect.left + round(fraction * rect.width)
            half = canvas.text_width(text, self.size) / 2
            canvas.fill(Rect(x, edge - tick * far, canvas.px(1), tick + thickness), line_color)
            at = min(max(x, rect.left + half - canvas.px(4)), self.bounds.right - half), y
            canvas.text(text, at, self.size, text_color, anchor="center")
        if self.small:
            at, room = (self.bounds.left, y), rect.left - self.bounds.left - canvas.px(6)
            canvas.text(axis.caption, at, self.size, text_color, width=room)
        else:
            at = rect.centerx, y + outwards * self.line
            canvas.text(axis.caption, at, self.size, text_color, anchor="center", width=rect.width)

    def draw_y_axis(self, axis: Axis, *, far: bool = False) -> None:
        """Draw a vertical axis at the left or, if `far`, at the right."""
        canvas, rect, (text_color, line_color) = self.canvas, self.rect, self._axis_colors(axis)
        thickness, tick = canvas.px(2), canvas.px(_TICK_LENGTH)
        edge = rect.right if far else rect.left - thickness
        if self.boxed:
            top = rect.top - thickness * far
            canvas.fill(Rect(edge, top, thickness, rect.height + thickness), line_color)
        x = rect.right + canvas.px(7) if far else rect.left - canvas.px(7)
        tick_left = edge if far else edge - tick
        anchor: Anchor = "midleft" if far else "midright"
        for fraction, text in tick_fractions(axis, self.max_y_ticks):
            y = rect.bottom - round(fraction * rect.height)
            if self.boxed:
                canvas.fill(Rect(tick_left, y, tick + thickness, canvas.px(1)), line_color)
            y = min(max(y, rect.top + canvas.px(3)), rect.bottom - canvas.px(4))
            canvas.text(text, (x, y), self.size, text_color, anchor=anchor)
        if self._has_title(axis):
            reach = self._gutter_width(axis) - self.line / 2
            center = rect.right + reach if far else rect.left - reach, rect.centery
            text = shorten(axis.caption, face := canvas.face(self.size), rect.height)
            drawn = canvas.stamp(_render_vertical_text(text, face, text_color), center)
            canvas.labels.append((text, drawn))

    def annotate(self, mark: Mark) -> None:
        """Draw the text of one plotted item, and register its clickable regions."""
        canvas, rect, pixels = self.canvas, self.rect, self._to_pixels(mark.points)
        if isinstance(mark, Rule):
            self._draw_vertical_rule(mark, round(pixels[0, 0]), round(pixels[-1, 0]))
        elif isinstance(mark, Text):
            for x, y in pixels.tolist():
                self._draw_text_mark(mark, (x, y - mark.above * canvas.scale))
        elif isinstance(mark, Area):
            for outline, click in zip(split_pieces(mark.points), mark.clicks, strict=False):
                bar = bounding_rect(self._to_pixels(outline))
                canvas.region(bar.inflate(0, canvas.px(12)).clip(rect), click)
            return
        reach = canvas.px(max(mark.size / 2, 6) if isinstance(mark, Points) else 6)
        clicks = [*mark.clicks] * (len(pixels) if len(mark.clicks) == 1 else 1)
        for (x, y), click in zip(pixels.tolist(), clicks, strict=False):
            tip = None if click.step is None else f"Step {click.step:,}"
            canvas.region(Rect(x - reach, y - reach, 2 * reach, 2 * reach).clip(rect), click, tip)

    def _draw_text_mark(self, mark: Text, at: Point) -> None:
        """Draw a text mark inside the chart, on a background that keeps it legible over lines."""
        canvas, text = self.canvas, mark.text
        size = canvas.text_width(text, SMALL, bold=True) + canvas.px(8), canvas.px(17)
        background = rect_at(size, center=at).clamp(self.rect).clip(self.rect)
        canvas.tint(background, canvas.theme.panel, 215)
        canvas.text(text, background, SMALL, mark.color, bold=True, anchor="center")

    def _draw_vertical_rule(self, mark: Rule, x: int, text_end: int) -> None:
        canvas, rect = self.canvas, self.rect
        canvas.stripe(rect, x, canvas.px(1.5), mark.color)
        if text_end - x > canvas.px(50) and self.chart.shape == "wide":
            at, room = (x, rect.top - canvas.px(13)), text_end - x - canvas.px(4)
            canvas.text(mark.text, at, BODY, mark.color, bold=True, width=room)

    def _to_pixels(self, points: Floats) -> Floats:
        return np.nan_to_num(pixels_in(self.chart, self.rect, points), nan=-1e4)

    def _gutter_width(self, axis: Axis) -> int:
        """Return the width that a vertical axis needs for its tick labels and title."""
        canvas = self.canvas
        labels = self._widest_tick_label(axis, self.max_y_ticks)
        needed = labels + canvas.px(7) + (self.line + canvas.px(4) if self._has_title(axis) else 0)
        return max(needed, canvas.px(_MIN_GUTTER_WIDTH))

    def _widest_tick_label(self, axis: Axis, max_ticks: int) -> int:
        widths = (self.canvas.text_width(text, self.size) for _, text in axis.ticks(max_ticks))
        return max(widths, default=0)

    def _has_title(self, axis: Axis) -> bool:
        return not self.small and axis.caption not in ("", self.chart.title)

    def _axis_colors(self, axis: Axis) -> tuple[str, str]:
        """Return the colours of an axis's text and of its line."""
        theme = self.canvas.theme
        return axis.color or theme.muted, axis.color or (theme.muted if self.boxed else theme.line)


def _draw_playhead(canvas: Canvas, rect: Rect, chart: Chart, now: float) -> None:
    """Draw the line at the current step, and let a click on the chart seek to a step."""
    theme, small = canvas.theme, chart.shape == "small"
    steps = ChartScrub(rect.left, rect.right, round(chart.x.start), round(chart.x.end), chart.x)
    if small:
        with_margin = rect.inflate(canvas.px(6), canvas.px(6))
        fade_later_steps(canvas, with_margin, steps.x_of(now), theme.panel)
    color = theme.text if small else mix_colors(theme.panel, theme.muted, 0.6)
    canvas.stripe(rect, steps.x_of(now), canvas.px(1), color)
    tip = None
    if canvas.pointer and rect.collidepoint(canvas.pointer):
        step = steps.step_at(canvas.pointer[0])
        tip = describe_step(chart.x.clock, step)
        tip += f": {chart.reading_at(step)}" if chart.reading_at else ""
        canvas.stripe(rect, steps.x_of(step), canvas.px(1), theme.muted)
    canvas.region(rect, steps, tip)


@lru_cache(maxsize=64)
def _grid_lines(x: Axis, y: Axis, max_ticks: int, color: str) -> tuple[Mark, ...]:
    """Return a chart's horizontal grid lines, one at each tick of the `y` axis."""
    lines = [np.array([(x.start, value), (x.end, value)]) for value, _ in y.ticks(max_ticks)]
    return (Line("grid", join_pieces(lines), color, 0.6, static=True),)


@lru_cache(maxsize=16)
def _render_vertical_text(text: str, face: Face, color: str) -> pygame.Surface:
    return pygame.transform.rotate(render_text(text, face, color), 90)

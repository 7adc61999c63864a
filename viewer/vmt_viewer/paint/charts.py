"""A whole chart: its axes around its marks, its legend, and what a click on it does."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix
from vmt_recorder.model.values import Floats
from vmt_view.axes import Axis
from vmt_view.box import Point
from vmt_view.marks import Area, Chart, Line, Mark, Points, Rule, Text, pieces_of, with_gaps
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Scrub
from vmt_view.text import shorten
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.fonts import Face, render_text
from vmt_viewer.paint.marks import Sheet, paint_future, paint_marks
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column

LEGEND_ROW = 19
_GUTTER = 42
_TICK = 3


def draw_chart(canvas: Canvas, whole: Rect, chart: Chart) -> None:
    """Fill `whole` with a chart and its axes. Its title and legend are the caller's."""
    theme, frame = canvas.theme, _Frame(canvas, whole, chart)
    rect = frame.rect
    canvas.charts.append((chart, rect))
    if frame.boxed:
        paint_marks(canvas, rect, chart, theme.ground)
    else:
        colour = mix(theme.panel, theme.line, 0.6) if chart.shape == "small" else theme.line
        grid = _grid(chart.x, chart.y, frame.most_up, colour)
        paint_marks(canvas, rect, chart, theme.panel, grid=grid)
    if chart.now is not None:
        _playhead(canvas, rect, chart, chart.now)
    frame.across(chart.x)
    frame.up(chart.y)
    if chart.far:
        frame.across(chart.far[0], far=True)
        frame.up(chart.far[1], far=True)
    for mark in chart.marks:
        if mark.clicks or isinstance(mark, Rule | Text):
            frame.annotate(mark)


def pixels_in(chart: Chart, rect: Rect, points: Floats) -> Floats:
    """Where points lie in a chart whose axes enclose `rect`. A gap stays NaN."""
    return np.asarray(Sheet(chart.x, chart.y, rect.size, 0, "", 1).pixels(points) + rect.topleft)


def legend_rows(canvas: Canvas, marks: Sequence[Mark], width: int) -> list[list[tuple[int, Mark]]]:
    """The entries of a legend, as many to a row as fit, each with its distance from the left."""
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
        row = column.row(LEGEND_ROW)
        for x, mark in entries:
            _swatch(canvas, (row.left + x + canvas.px(7), row.centery), mark)
            at = row.left + x + canvas.px(19), row.centery
            canvas.text(mark.label, at, SMALL, canvas.theme.muted, width=row.right - at[0])


def _swatch(canvas: Canvas, centre: tuple[int, int], mark: Mark) -> None:
    if isinstance(mark, Points) and mark.sprite:
        canvas.icon(mark.sprite, centre, 14, mark.colour)
    elif isinstance(mark, Points):
        canvas.stamp(disc(canvas.px(8), mark.colour), centre)
    else:
        rect = Rect(0, 0, canvas.px(14), canvas.px(mark.width if isinstance(mark, Line) else 11))
        rect.center = centre
        opacity = mark.opacity if isinstance(mark, Area) else 1
        canvas.fill(rect, mix(canvas.theme.panel, mark.colour, opacity))
        if isinstance(mark, Line) and mark.is_dashed:
            canvas.fill(rect.inflate(-canvas.px(10), 0), canvas.theme.panel)


class _Frame:
    """The `rect` between a chart's axes, and the writing around it."""

    def __init__(self, canvas: Canvas, whole: Rect, chart: Chart) -> None:
        self.canvas, self.whole, self.chart = canvas, whole, chart
        self.boxed, self.small = chart.shape in ("square", "map"), chart.shape == "small"
        self.size = BODY if chart.shape == "wide" else SMALL
        self.line = canvas.px(self.size + 3)
        below = canvas.px(_TICK + 1) + self.line * (1 if self.small else 2)
        above = below if chart.far else canvas.px(24 if chart.shape == "wide" else 6)
        height = max(whole.height - above - below, 1)
        self.most_up = height // canvas.px(20 if self.small else 42) + 1
        left = self._gutter(chart.y)
        right = self._gutter(chart.far[1]) if chart.far else canvas.px(3)
        self.rect = Rect(whole.left + left, whole.top + above, 0, height)
        self.rect.width = max(whole.width - left - right, 1)
        if chart.shape == "map":
            spans = [abs(axis.end - axis.start) for axis in (chart.x, chart.y)]
            self.rect = Rect(0, 0, *(max(1e4 * s / max(spans), 1) for s in spans)).fit(self.rect)

    def across(self, axis: Axis, *, far: bool = False) -> None:
        canvas, rect, (ink, rule) = self.canvas, self.rect, self._colours(axis)
        thickness, tick = canvas.px(2 if self.boxed else 1), canvas.px(_TICK)
        edge, outwards = (rect.top - thickness, -1) if far else (rect.bottom, 1)
        canvas.fill(Rect(rect.left, edge, rect.width, thickness), rule)
        y = (rect.top if far else rect.bottom) + outwards * (tick + 1 + self.line / 2)
        longest = self._widest(axis, 8)
        for share, text in _placed(axis, rect.width // (longest + canvas.px(26)) + 1):
            x, half = rect.left + round(share * rect.width), canvas.text_width(text, self.size) / 2
            canvas.fill(Rect(x, edge - tick * far, canvas.px(1), tick + thickness), rule)
            at = min(max(x, rect.left + half - canvas.px(4)), self.whole.right - half), y
            canvas.text(text, at, self.size, ink, anchor="center")
        if self.small:
            at, room = (self.whole.left, y), rect.left - self.whole.left - canvas.px(6)
            canvas.text(axis.caption, at, self.size, ink, width=room)
        else:
            at = rect.centerx, y + outwards * self.line
            canvas.text(axis.caption, at, self.size, ink, anchor="center", width=rect.width)

    def up(self, axis: Axis, *, far: bool = False) -> None:
        canvas, rect, (ink, rule) = self.canvas, self.rect, self._colours(axis)
        thickness, tick = canvas.px(2), canvas.px(_TICK)
        edge = rect.right if far else rect.left - thickness
        if self.boxed:
            top = rect.top - thickness * far
            canvas.fill(Rect(edge, top, thickness, rect.height + thickness), rule)
        x = rect.right + canvas.px(7) if far else rect.left - canvas.px(7)
        for share, text in _placed(axis, self.most_up):
            y = rect.bottom - round(share * rect.height)
            if self.boxed:
                canvas.fill(Rect(edge - tick * (not far), y, tick + thickness, canvas.px(1)), rule)
            y = min(max(y, rect.top + canvas.px(3)), rect.bottom - canvas.px(4))
            canvas.text(text, (x, y), self.size, ink, anchor="midleft" if far else "midright")
        if self._is_titled(axis):
            reach = self._gutter(axis) - self.line / 2
            centre = rect.right + reach if far else rect.left - reach, rect.centery
            self._upright(axis.caption, centre, ink)

    def annotate(self, mark: Mark) -> None:
        """What a mark has besides its shape: words, and places to click."""
        canvas, rect, places = self.canvas, self.rect, self._places(mark.points)
        if isinstance(mark, Rule):
            self._rule(mark, round(places[0, 0]), round(places[-1, 0]))
        elif isinstance(mark, Text):
            for x, y in places.tolist():
                self._words(mark, (x, y - mark.above * canvas.scale))
        elif isinstance(mark, Area):
            for outline, click in zip(pieces_of(mark.points), mark.clicks, strict=False):
                corners = self._places(outline)
                spot = Rect(corners.min(axis=0).tolist(), (np.ptp(corners, axis=0) + 1).tolist())
                canvas.region(spot.inflate(0, canvas.px(12)).clip(rect), click)
            return
        reach = canvas.px(6)
        clicks = [*mark.clicks] * (len(places) if len(mark.clicks) == 1 else 1)
        for (x, y), click in zip(places.tolist(), clicks, strict=False):
            tip = None if click.step is None else f"Step {click.step:,}"
            canvas.region(Rect(x - reach, y - reach, 2 * reach, 2 * reach).clip(rect), click, tip)

    def _words(self, mark: Text, at: Point) -> None:
        """On a plate, so that they can be read over lines; and inside the chart."""
        canvas = self.canvas
        plate = Rect(
            0, 0, canvas.text_width(mark.text, SMALL, bold=True) + canvas.px(8), canvas.px(17)
        )
        plate.center = round(at[0]), round(at[1])
        plate = plate.clamp(self.rect).clip(self.rect)
        canvas.tint(plate, canvas.theme.panel, 215)
        canvas.text(
            mark.text,
            plate.center,
            SMALL,
            mark.colour,
            bold=True,
            anchor="center",
            width=plate.width,
        )

    def _rule(self, mark: Rule, x: int, reach: int) -> None:
        canvas, rect = self.canvas, self.rect
        canvas.fill(Rect(x, rect.top, canvas.px(1.5), rect.height), mark.colour)
        if reach - x > canvas.px(50) and self.chart.shape == "wide":
            at = x, rect.top - canvas.px(13)
            canvas.text(mark.text, at, BODY, mark.colour, bold=True, width=reach - x - canvas.px(4))

    def _places(self, points: Floats) -> Floats:
        return np.nan_to_num(pixels_in(self.chart, self.rect, points), nan=-1e4)

    def _gutter(self, axis: Axis) -> int:
        canvas = self.canvas
        labels = self._widest(axis, self.most_up)
        needed = labels + canvas.px(7) + (self.line + canvas.px(4)) * self._is_titled(axis)
        return max(needed, canvas.px(_GUTTER))

    def _widest(self, axis: Axis, most: int) -> int:
        return max(
            (self.canvas.text_width(text, self.size) for _, text in axis.ticks(most)), default=0
        )

    def _is_titled(self, axis: Axis) -> bool:
        return not self.small and axis.caption not in ("", self.chart.title)

    def _colours(self, axis: Axis) -> tuple[str, str]:
        """Those of the axis's writing, and of its line."""
        theme = self.canvas.theme
        return axis.colour or theme.muted, axis.colour or (
            theme.muted if self.boxed else theme.line
        )

    def _upright(self, text: str, centre: Point, colour: str) -> None:
        face = self.canvas.face(self.size)
        text = shorten(text, face, self.rect.height)
        self.canvas.labels.append((text, self.canvas.stamp(_turned(text, face, colour), centre)))


def _playhead(canvas: Canvas, rect: Rect, chart: Chart, now: float) -> None:
    theme, small = canvas.theme, chart.shape == "small"
    steps = Scrub(rect.left, rect.right, round(chart.x.start), round(chart.x.end))
    if small:
        paint_future(canvas, rect.inflate(canvas.px(6), canvas.px(6)), steps.x_of(now), theme.panel)
    colour = theme.text if small else mix(theme.panel, theme.muted, 0.6)
    canvas.fill(Rect(steps.x_of(now), rect.top, canvas.px(1), rect.height), colour)
    tip = None
    if canvas.pointer and rect.collidepoint(canvas.pointer):
        step = steps.step_at(canvas.pointer[0])
        tip = f"Step {step:,}" + (f": {chart.reading_at(step)}" if chart.reading_at else "")
        canvas.fill(Rect(steps.x_of(step), rect.top, canvas.px(1), rect.height), theme.muted)
    canvas.region(rect, steps, tip)


@lru_cache(maxsize=128)
def _placed(axis: Axis, most: int) -> list[tuple[float, str]]:
    return [(float(axis.share(value)), text) for value, text in axis.ticks(most)]


@lru_cache(maxsize=64)
def _grid(x: Axis, y: Axis, most: int, colour: str) -> tuple[Mark, ...]:
    lines = [np.array([(x.start, value), (x.end, value)]) for value, _ in y.ticks(most)]
    return (Line("grid", with_gaps(lines), colour, 0.6, static=True),)


@lru_cache(maxsize=16)
def _turned(text: str, face: Face, colour: str) -> pygame.Surface:
    return pygame.transform.rotate(render_text(text, face, colour), 90)

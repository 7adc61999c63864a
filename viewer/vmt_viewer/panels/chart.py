"""Side panels that are one large chart, for an audience: mean utility, or every trade's price."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.explanation import amount, number
from vmt_recorder.run.histories import Overview, Prices
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import BODY, TITLE, Canvas
from vmt_viewer.paint.plot import reading, tick_text
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column
from vmt_viewer.state.commands import Scrub

_FIGURE = 30


@dataclass(frozen=True, slots=True)
class _Axes:
    """Steps across `rect`, and values up it from `low` to `high`, by their logs with `log`."""

    rect: Rect
    steps: Scrub
    low: float
    high: float
    log: bool

    def x(self, steps: Ints | Floats) -> Floats:
        first, last = self.steps.first_step, self.steps.last_step
        return np.asarray(self.rect.left + (steps - first) / max(last - first, 1) * self.rect.width)

    def y(self, values: Floats) -> Floats:
        scaled = np.log if self.log else np.asarray
        share = (scaled(values) - scaled(self.low)) / (scaled(self.high) - scaled(self.low))
        return np.asarray(self.rect.bottom - self.rect.height * share)


def draw_utility_chart(column: Column, run: ViewedRun, moment: Moment) -> None:
    canvas, trace = column.canvas, Overview.of(run).series["avg_utility"].trace
    colour, now = canvas.theme.gain, _now(moment)
    _heading(column, "Mean utility", reading(trace, moment.frame.step), colour)
    if not len(trace):
        return
    ticks = _even_ticks(min(float(trace.mean.min()), 0), max(float(trace.mean.max()), 0))
    axes = _draw_axes(column, run, ticks, now, log=False)
    every = len(trace) // 250 + 1
    steps = np.append(trace.step[::every][trace.step[::every] < now], now)
    points = np.column_stack((axes.x(steps), axes.y(np.interp(steps, trace.step, trace.mean))))
    for start, end in pairwise(points.tolist()):
        canvas.stroke(start, end, colour, 3 * canvas.scale)
    canvas.stamp(disc(2 * canvas.px(6), colour), points[-1].tolist())


def draw_price_chart(column: Column, run: ViewedRun, moment: Moment) -> None:
    canvas, goods, log = column.canvas, run.world.goods, Prices.of(run).each
    colour, ever = canvas.theme.first, log.until(None)[1]
    unit = f", in {goods[1]} for {amount(1, goods[0])}" if len(goods) > 1 else ""
    latest = reading(Overview.of(run).series["price"].trace, moment.frame.step)
    steps, prices = log.until(moment.frame.step)
    _heading(column, f"Price{unit}", latest if len(steps) else "", colour)
    if not len(ever):
        return
    ticks = _ratio_ticks(float(ever.min()), float(ever.max()))
    axes = _draw_axes(column, run, ticks, _now(moment), log=True)
    dot = disc(2 * canvas.px(4.5 if len(ever) < 600 else 2.5), colour, None, 150)
    for at in zip(axes.x(steps).tolist(), axes.y(prices[:, 0]).tolist(), strict=True):
        canvas.stamp(dot, at)


def _now(moment: Moment) -> float:
    return moment.before.step + (moment.frame.step - moment.before.step) * moment.progress


def _heading(column: Column, title: str, figure: str, colour: str) -> None:
    canvas = column.canvas
    column.row(6)
    row = column.row(46)
    drawn = canvas.text(figure, row.midright, _FIGURE, colour, bold=True, anchor="midright")
    canvas.text(title, row.midleft, TITLE, bold=True, width=row.width - drawn.width - canvas.unit)
    column.row(22)


def _draw_axes(
    column: Column, run: ViewedRun, ticks: list[float], now: float, *, log: bool
) -> _Axes:
    """Take the rest of the column for a frame with its grid, phases and playhead."""
    canvas, theme = column.canvas, column.canvas.theme
    whole, gutter = column.take(max(column.room, 1)), canvas.px(42)
    rect = Rect(whole.left + gutter, whole.top, 0, max(whole.height - canvas.px(58), 1))
    rect.width = max(whole.width - gutter - canvas.px(14), 1)
    steps = Scrub(rect.left, rect.right, run.first_step, run.last_step)
    axes = _Axes(rect, steps, ticks[0], ticks[-1], log)
    canvas.region(rect, steps)
    for value, y in zip(ticks, axes.y(np.array(ticks)).tolist(), strict=True):
        canvas.fill(Rect(rect.left, round(y), rect.width, canvas.px(1)), theme.line)
        at = rect.left - canvas.unit, y
        canvas.text(tick_text(value, 0), at, BODY, theme.muted, anchor="midright")
    for step in _even_ticks(steps.first_step, steps.last_step):
        if steps.first_step <= step <= steps.last_step and step % 1 == 0:
            at = steps.x_of(step), rect.bottom + canvas.px(18)
            canvas.text(number(step), at, BODY, theme.muted, anchor="center")
    at = rect.centerx, rect.bottom + canvas.px(40)
    canvas.text("Step", at, BODY, theme.muted, anchor="center")
    playhead = Rect(steps.x_of(now), rect.top, canvas.px(1), rect.height)
    canvas.fill(playhead, mix(theme.panel, theme.muted, 0.6))
    _draw_phases(canvas, run, axes, now)
    return axes


def _draw_phases(canvas: Canvas, run: ViewedRun, axes: _Axes, now: float) -> None:
    """Mark each change of phase so far, and name it in the room that the next one leaves."""
    rect, right, colour = axes.rect, axes.rect.right, canvas.theme.accent
    for step, phase in reversed(Overview.of(run).phases[1:]):
        x = axes.steps.x_of(step)
        if step <= now and right - x > canvas.px(3):
            canvas.fill(Rect(x, rect.top, canvas.px(1.5), rect.height), colour)
            if right - x > canvas.px(50):
                at = x, rect.top - canvas.px(12)
                canvas.text(phase.name, at, BODY, colour, bold=True, width=right - at[0])
            right = x


def _even_ticks(low: float, high: float) -> list[float]:
    """Round numbers, evenly spaced, that reach from `low` or below to `high` or above."""
    rough = max(high - low, 1e-9) / 6
    size = 10.0 ** math.floor(math.log10(rough))
    gap = next(size * times for times in (1, 2, 5, 10) if size * times >= rough)
    first = math.floor(low / gap)
    return [gap * n for n in range(first, max(math.ceil(high / gap), first + 1) + 1)]


def _ratio_ticks(low: float, high: float) -> list[float]:
    """Such as 0.5, 1, 2, 5 and 10, for a scale on which halving and doubling look alike."""
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    digits = (1, 2, 5) if len(powers) < 8 else (1,)
    ticks = [digit * 10.0**power for power, digit in product(powers, digits)]
    return ticks[bisect_left(ticks, low) - 1 : bisect_left(ticks, high) + 1]

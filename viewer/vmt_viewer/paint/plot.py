"""A value over the whole run, bright up to the playhead and faint beyond it."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.run.explanation import number
from vmt_recorder.run.series import Trace
from vmt_viewer.paint.canvas import SMALL, Canvas
from vmt_viewer.paint.sketch import Sketch
from vmt_viewer.state.commands import Scrub

Style = Literal["line", "dots", "bars"]


class Plot(NamedTuple):
    trace: Trace
    colour: str
    style: Style = "line"

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = float(self.trace.low.min()), float(self.trace.high.max())
        return (min(low, 0.0) if self.style == "bars" else low), high


def draw_plot(canvas: Canvas, rect: Rect, plot: Plot, steps: tuple[int, int], now: int) -> None:
    """A clickable plot with its range at the left. `steps` are the run's first and last."""
    theme, gutter = canvas.theme, canvas.px(42)
    area = Rect(rect.left + gutter, rect.top, rect.width - gutter, rect.height)
    axis = Scrub(area.left, area.right - 1, *steps)
    draw_trace(canvas, area, plot, axis, now, theme.panel)
    canvas.fill(Rect(area.left, area.bottom, area.width, canvas.px(1)), theme.line)
    if len(plot.trace):
        low, high = plot.bounds
        inset, x = canvas.px(6), area.left - canvas.px(6)
        ticks = {high: area.top + inset, low: area.bottom - inset}
        for value, y in ticks.items() if low < high else [(low, area.centery)]:
            canvas.text(tick_text(value, high - low), (x, y), SMALL, theme.muted, anchor="midright")
    canvas.fill(Rect(axis.x_of(now), area.top, canvas.px(1), area.height), theme.text)
    step = axis.step_at(canvas.pointer[0]) if canvas.pointer else now
    tip = f"Step {step:,}: {reading(plot.trace, step)}"
    if canvas.region(area, axis, tip):
        canvas.fill(Rect(axis.x_of(step), area.top, canvas.px(1), area.height), theme.muted)


def draw_trace(canvas: Canvas, area: Rect, plot: Plot, axis: Scrub, now: int, ground: str) -> None:
    if not len(plot.trace) or area.width < 2 or area.height < 2:
        return
    steps, width = (axis.first_step, axis.last_step), 1.6 * canvas.scale
    image = _image(plot, area.size, steps, ground, width)
    canvas.surface.blit(image, area)
    split = axis.x_of(now) + 1
    canvas.tint(Rect(split, area.top, max(area.right - split, 0), area.height), ground, 150)


def reading(trace: Trace, step: int) -> str:
    """The latest value at a step, marked as rough where the trace holds only means."""
    value = trace.latest(step)
    return ("≈ " if trace.span > 1 and value is not None else "") + number(value)


def tick_text(value: float, spread: float) -> str:
    """A number short enough for the side of an axis that spans `spread`."""
    size = abs(value)
    for limit, suffix in ((1e12, None), (1e9, "G"), (1e6, "M"), (1e4, "k")):
        if size >= limit:
            unit = 1e3 if suffix == "k" else limit
            return f"{value / unit:.3g}{suffix}" if suffix else f"{value:.0e}".replace("+", "")
    text = f"{value:.0f}" if size >= 1000 or spread >= 20 else f"{value:.3g}"
    return (text if len(text) < 7 else f"{value:.1g}").replace("-", "−")


@lru_cache(maxsize=40)
def _image(
    plot: Plot, size: tuple[int, int], steps: tuple[int, int], ground: str, width: float
) -> pygame.Surface:
    sketch = Sketch(size, ground, margin=0 if plot.style == "bars" else round(width * 2))
    columns = max(int(size[0] / (width * 1.5)), 1)
    breaks, (x, mean, low, high) = _columns(plot, steps, columns)
    if plot.style == "bars":
        half = max(0.5 / columns, min(0.4 / max(steps[1] - steps[0], 1), 0.02))
        for middle, top in zip(x[high > 0], high[high > 0], strict=True):
            left, right, top = middle - half, middle + half, max(top, 0.05)
            sketch.area(np.array([(left, 0), (left, top), (right, top), (right, 0)]), plot.colour)
    elif plot.style == "dots":
        for heights in (low, high):
            sketch.dots(np.column_stack((x, heights)), plot.colour, width * 2.2)
    else:
        for stretch in np.split(np.array([x, mean, low, high]), breaks, axis=1):
            _line(sketch, stretch, plot.colour, ground, width)
    return sketch.finished()


def _line(sketch: Sketch, stretch: Floats, colour: str, ground: str, width: float) -> None:
    x, mean, low, high = stretch
    if len(x) == 1:
        sketch.dots(np.column_stack((np.r_[x, x], np.r_[low, high])), colour, width * 2.2)
    else:
        band = np.column_stack((np.r_[x, x[::-1]], np.r_[low, high[::-1]]))
        sketch.area(band, mix(ground, colour, 0.4))
        sketch.line(np.column_stack((x, mean)), colour, width)


def _columns(plot: Plot, steps: tuple[int, int], count: int) -> tuple[Ints, list[Floats]]:
    """The columns that follow a gap; and each one's position, mean, least and most, from 0 to 1."""
    trace, (bottom, top) = plot.trace, plot.bounds
    x = (trace.step - steps[0]) / max(steps[1] - steps[0], 1)
    starts = np.flatnonzero(np.diff(np.floor(x * count), prepend=-np.inf))
    sizes = np.diff(starts, append=len(x))
    values = (
        np.add.reduceat(trace.mean, starts) / sizes,
        np.minimum.reduceat(trace.low, starts),
        np.maximum.reduceat(trace.high, starts),
    )
    flat = 0.0 if plot.style == "bars" else 0.5
    heights = [(v - bottom) / (top - bottom) if top > bottom else v * 0 + flat for v in values]
    breaks = np.flatnonzero(np.diff(trace.step)[starts[1:] - 1] > trace.span) + 1
    return breaks, [np.add.reduceat(x, starts) / sizes, *heights]

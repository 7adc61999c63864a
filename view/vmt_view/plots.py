"""What the charts over a run's steps share: a series as marks, the time axis, phases and gaps."""

from functools import lru_cache, partial
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from vmt_assets.palette import mix
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.model.world import names_under
from vmt_recorder.run.histories import Metrics, Overview
from vmt_recorder.run.run import Run
from vmt_recorder.run.series import Trace
from vmt_recorder.wording import amount, listed, number
from vmt_view.axes import Axis
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.marks import Area, Band, Chart, Line, Mark, Points, Remark, Rule, boxes, with_gaps

_MOST_GAPS = 200


class Plot(NamedTuple):
    """A series, and how to draw it. Bars and `counts` have whole ticks.

    `measure` is its name among a fork's repeats.
    """

    trace: Trace
    colour: str
    style: Literal["line", "dots", "bars"] = "line"
    title: str = ""
    layer: str = "series"
    counts: bool = False
    measure: str = ""


def time_axis(*runs: Run) -> Axis:
    first, last = min(run.first_step for run in runs), max(run.last_step for run in runs)
    return Axis(first, max(last, first + 1), "Step", whole=True)


def price_title(goods: tuple[str, ...]) -> str:
    return f"Price, in {goods[1]} for {amount(1, goods[0])}" if len(goods) > 1 else "Price"


def reading(trace: Trace, step: int) -> str:
    """The latest value at a step, marked if it is an earlier step's."""
    if (latest := trace.latest(step)) is None:
        return number(None)
    since, value = latest
    return number(value) + (f" at step {since:,}" if since < step else "")


def is_economy(run: Run, looks: Looks) -> bool:
    """Whether it has goods, utility or trades."""
    overview = Overview.of(run)
    has_utility = len(overview.series["avg_utility"].trace) > 0
    return looks.is_economy or has_utility or overview.first_trade_step is not None


def metric_plots(subject: Subject) -> list[Plot]:
    """The model's own series."""
    traces = {name: series.trace for name, series in Metrics.of(subject.run).series.items()}
    return [
        Plot(trace, subject.theme.second, "line", name, "metrics", trace.is_whole, name)
        for name, trace in traces.items()
        if len(trace)
    ]


def unplotted_metrics(run: Run) -> list[Remark]:
    if run.debug is None and (names := names_under(run.metadata, "series")):
        return [
            Remark(
                f"To plot {listed(names)}, put the run’s .vmtrec beside its .vmtplay.", caveat=True
            )
        ]
    more = Metrics.of(run).left_out
    return [Remark(f"There is no room to plot {listed(more)}.", caveat=True)] if more else []


def small_chart(subject: Subject, plot: Plot) -> Chart:
    """A value over the whole run."""
    x, now = time_axis(subject.run), subject.frame.step
    y, marks = _small(plot, x, subject.theme.panel, subject.columns)
    at = partial(reading, plot.trace)
    return Chart(x, y, [*gaps(subject), *marks], plot.title, at(now), "small", now, reading_at=at)


@lru_cache(maxsize=4)
def bar_strip(trace: Trace, colour: str, x: Axis, columns: int) -> Chart:
    """Bars up to the series' peak, for a strip with no axes. None is too low to be seen."""
    top = float(trace.high.max(initial=0)) or 1
    marks = series_marks(Plot(trace, colour, "bars"), x, colour, columns, top / 20)
    return Chart(x, Axis(0, top), marks)


def phases(subject: Subject) -> list[Mark]:
    """Each new phase and each change so far, named in the room that the next one leaves."""
    run, theme, pair = subject.run, subject.theme, subject.futures
    own = [(step, name, theme.accent) for step, name in Overview.of(run).named_steps]
    named = pair.named_steps(theme) if pair else own
    begun = [each for each in named if run.first_step < each[0] <= subject.now]
    ends = [*(each[0] for each in begun), time_axis(*subject.runs).end][1:]
    return [
        Rule("phases", np.array([(step, 0), (end, 0)]), colour, text=name)
        for (step, name, colour), end in zip(begun, ends, strict=True)
    ]


def gaps(subject: Subject) -> list[Mark]:
    """The steps that were lost, so that no one takes them for steps in which nothing happened."""
    lost = [gap for run in subject.runs for gap in islice(run.lacks.lost, _MOST_GAPS)]
    theme = subject.theme
    if not lost:
        return []
    edges = np.array([(x, 0) for first, last in lost for x in (first - 0.5, last + 0.5)])
    shade = mix(theme.panel, theme.warning, 0.16)
    return [Band("gaps", edges, shade, label="Not recorded", static=True)]


@lru_cache(maxsize=64)
def series_marks(plot: Plot, x: Axis, ground: str, columns: int, least: float = 0) -> list[Mark]:
    """A series in so many columns, each of which keeps its extremes. No bar is under `least`."""
    if not len(plot.trace):
        return []
    breaks, (at, mean, low, high) = _columns(plot.trace, x, columns)
    layer, colour, length = plot.layer, plot.colour, x.end - x.start
    merged = len(at) < len(plot.trace) or plot.trace.span > 1
    if plot.style == "bars":
        half = max(0.5 * length / columns, min(0.4, 0.02 * length))
        at, high = at[high > 0], np.maximum(high[high > 0], least)
        label = "The most among nearby steps" if merged else ""
        bars = boxes(at - half, at + half, high * 0, high)
        return [Area(layer, bars, colour, label=label, static=True)]
    extremes = np.stack((np.column_stack((at, low)), np.column_stack((at, high))), axis=1)
    if plot.style == "dots":
        return [Points(layer, np.unique(extremes.reshape(-1, 2), axis=0), colour, 3.5, static=True)]
    stretches = np.split(np.arange(len(at)), breaks)
    lone = [rows[0] for rows in stretches if len(rows) == 1]
    line = with_gaps([np.column_stack((at, mean))[rows] for rows in stretches])
    marks: list[Mark] = [Line(layer, line, colour, 1.6, static=True)]
    if merged:
        band = with_gaps([np.r_[extremes[rows, 0], extremes[rows[::-1], 1]] for rows in stretches])
        label = "The range among nearby steps"
        marks.insert(0, Area(layer, band, mix(ground, colour, 0.4), label=label, static=True))
    return [*marks, Points(layer, extremes[lone], colour, 3.5, static=True)] if lone else marks


@lru_cache(maxsize=64)
def _small(plot: Plot, x: Axis, ground: str, columns: int) -> tuple[Axis, list[Mark]]:
    trace, bars = plot.trace, plot.style == "bars"
    low, high = (float(trace.low.min()), float(trace.high.max())) if len(trace) else (0, 0)
    y = Axis.around(0 if bars else low, high, plot.title, whole=bars or plot.counts)
    return y, series_marks(plot, x, ground, columns)


def _columns(trace: Trace, x: Axis, count: int) -> tuple[Ints, list[Floats]]:
    """The columns that follow a gap; and each one's step, mean, least and most."""
    steps = trace.step.astype(np.float64)
    starts = np.flatnonzero(np.diff(np.floor(x.share(steps) * count), prepend=-np.inf))
    sizes = np.diff(starts, append=len(steps))
    breaks = np.flatnonzero(np.diff(trace.step)[starts[1:] - 1] > trace.span) + 1
    return breaks, [
        np.add.reduceat(steps, starts) / sizes,
        np.add.reduceat(trace.mean, starts) / sizes,
        np.minimum.reduceat(trace.low, starts),
        np.maximum.reduceat(trace.high, starts),
    ]

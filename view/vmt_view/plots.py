"""Building blocks for charts over time: a series as marks, the time axis, phases and gaps."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.economics import UNDECLARED_MARKET, Market
from vmt_recorder.model import Floats, Ints, metadata_names
from vmt_recorder.run import FLOW_TOTALS, MetricSeries, ModelClock, Overview, RunReader, Trace
from vmt_recorder.wording import (
    capitalize_first,
    digits_to_resolve,
    format_decimals,
    format_number,
    format_quantity,
    join_words,
)
from vmt_view.axes import Axis
from vmt_view.changing import listed, vary
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.marks import (
    Area,
    Band,
    Chart,
    Footnote,
    Line,
    Mark,
    Points,
    Rule,
    box_outlines,
    join_pieces,
)
from vmt_view.state.commands import Scrub

_MAX_GAPS = 200
_FLOW_MEASURES = {name for field, name in MEASURE_NAMES.items() if field in FLOW_TOTALS}


class Plot(NamedTuple):
    """A time series, and how to draw it. Bars, and series of `counts`, get integer ticks.

    `measure` is the series' name in the results of rerunning a fork with other seeds.
    """

    trace: Trace
    color: str
    style: Literal["line", "dots", "bars"] = "line"
    title: str = ""
    layer: str = "series"
    counts: bool = False
    measure: str = ""

    @property
    def is_stock(self) -> bool:
        """Whether each value is a state that lasts until the next step, unlike a step's trades."""
        is_metric = self.layer == "metrics"
        return self.style == "line" and (is_metric or self.measure not in _FLOW_MEASURES)


@dataclass(frozen=True, slots=True)
class ChartScrub(Scrub):
    """A command to seek along a chart's `axis`, on which a clock may space the steps unevenly."""

    axis: Axis

    def step_at(self, x: float) -> int:
        """Return the nearest step or, with an irregular clock, the step whose state is in force."""
        clock, width = self.axis.clock, max(self.right - self.left, 1)
        if x <= self.left:
            return self.first_step
        if clock is None or clock.is_regular:
            step = round(float(self.axis.value_at((x - self.left) / width)))
        else:
            step = math.floor(self.axis.value_at((x + 0.5 - self.left) / width))
        return min(max(step, self.first_step), self.last_step)

    def x_of(self, step: float) -> int:
        fraction = min(max(float(self.axis.fraction(step)), 0), 1)
        return self.left + round(fraction * (self.right - self.left))


def time_axis(*runs: RunReader) -> Axis:
    """Return an axis of steps that spans all of the given runs, with their clock if they share it.

    Runs are compared at equal steps, so runs whose clocks disagree get a plain axis of steps.
    """
    first, last = min(run.first_step for run in runs), max(run.last_step for run in runs)
    clock = _shared_clock(*(run.shown_clock for run in runs))
    title = clock.title if clock else "Step"
    return Axis(first, max(last, first + 1), title, whole=True, clock=clock)


@lru_cache(maxsize=4)
def _shared_clock(*clocks: ModelClock | None) -> ModelClock | None:
    """Return a clock with the steps of all the runs, or None unless their clocks agree."""
    first, *others = clocks
    if first is None or not others:
        return first
    known = [each for each in clocks if each and first.agrees_with(each)]
    if len(known) < len(clocks):
        return None
    steps, rows = np.unique(np.concatenate([each.steps for each in known]), return_index=True)
    times = np.concatenate([each.times for each in known])[rows]
    return None if (np.diff(times) < 0).any() else replace(first, steps=steps, times=times)


@lru_cache(maxsize=64)
def describe_mean(trace: Trace, clock: ModelClock | None) -> str:
    """Return a stock's mean over time as text, if the steps differ in length.

    A series that never falls, such as a running total, has no level for a mean to describe.
    """
    if clock is None or clock.is_regular or trace.is_sampled or not (np.diff(trace.mean) < 0).any():
        return ""
    mean = clock.mean(*trace.points())
    return "" if mean is None else f"mean {format_number(mean)}"


def price_title(market: Market) -> str:
    """Return the title of a market's price axis, such as "Wage, in dollars for 1 job"."""
    if market is UNDECLARED_MARKET:
        return "Price"
    unit = format_quantity(1, market.words.get("unit", market.good))
    return f"{capitalize_first(market.word('price'))}, in {market.money} for {unit}"


def format_reading(trace: Trace, step: int) -> str:
    """Return a series' latest value at `step` as text, naming its step if that is earlier."""
    since, text = latest_reading(trace)(step)
    return text if since in (step, None) else f"{text} at step {since:,}"


@lru_cache(maxsize=64)
def latest_reading(trace: Trace) -> Callable[[int], tuple[int | None, str]]:
    """Return a function from a step to the series' latest (step, formatted value) by then."""
    decimals = digits_to_resolve(trace.low.min(), trace.high.max()) if len(trace) else None
    format_value = lru_cache(maxsize=8)(partial(format_decimals, decimals=decimals))
    # A shared page asks for every step, and a dict is much quicker to search than an array.
    is_exact = trace.span == 1 and trace.lookup is None
    values = dict(zip(trace.step.tolist(), trace.mean.tolist(), strict=True)) if is_exact else {}

    def reading(step: int) -> tuple[int | None, str]:
        since, value = (
            (step, values[step]) if step in values else trace.latest(step) or (None, None)
        )
        return since, format_value(value)

    return reading


def is_economy(run: RunReader, looks: Looks) -> bool:
    """Return True if the run has goods, utility or trades."""
    overview = Overview.for_run(run)
    has_utility = len(overview.series["avg_utility"].trace) > 0
    return looks.is_economy or has_utility or overview.first_trade_step is not None


def metric_plots(subject: Subject) -> list[Plot]:
    """Return a plot of each series that the model recorded itself."""
    color, series = subject.theme.second, MetricSeries.for_run(subject.run).series
    return [
        Plot(each.trace, color, "line", name, "metrics", each.trace.is_integral, name)
        for name, each in series.items()
        if len(each.trace)
    ]


def unplotted_metrics(run: RunReader) -> list[Footnote]:
    """Return a footnote on the model's series that cannot be plotted, if there are any."""
    if run.debug is None and (names := metadata_names(run.metadata, "series")):
        text = f"To plot {join_words(names)}, put the run’s .vmtrec beside its .vmtplay."
    elif left_out := MetricSeries.for_run(run).left_out:
        text = f"There is no room to plot {join_words(left_out)}."
    else:
        return []
    return [Footnote(text, is_omission=True)]


def small_chart(subject: Subject, plot: Plot) -> Chart:
    """Return a small chart of one series over the whole run."""
    x, now = time_axis(subject.run), subject.frame.step
    y, marks = _axis_and_marks(plot, x, subject.theme.panel, subject.columns)
    marks, at = [*gap_marks(subject), *marks], partial(format_reading, plot.trace)
    mean = describe_mean(plot.trace, x.clock) if plot.is_stock else ""
    reading = subject.at_each_step((lambda step: f"{at(step)} ({mean})") if mean else at)
    return Chart(x, y, marks, plot.title, reading, "small", now, reading_at=at, mean=mean)


@lru_cache(maxsize=4)
def bar_strip(trace: Trace, color: str, x: Axis, columns: int) -> Chart:
    """Return a bar chart of evenly spaced steps, in which even the lowest bar is visible."""
    x, top = replace(x, clock=None), float(trace.high.max(initial=0)) or 1
    marks = series_marks(Plot(trace, color, "bars"), x, color, columns, top / 20)
    return Chart(x, Axis(0, top), marks)


def phase_marks(subject: Subject) -> list[Mark]:
    """Return a labelled vertical line for each phase and policy change up to the current step."""
    run, theme, comparison = subject.run, subject.theme, subject.fork_comparison
    own = [(step, name, theme.accent) for step, name in Overview.for_run(run).named_steps]
    named = comparison.named_steps(theme) if comparison else own
    named, end = [each for each in named if each[0] > run.first_step], time_axis(*subject.runs).end

    def rules(count: int) -> list[Mark]:
        ends = [*(each[0] for each in named[:count]), end][1:]
        return [
            Rule("phases", np.array([(step, 0), (until, 0)]), color, text=name)
            for (step, name, color), until in zip(named, ends, strict=False)
        ]

    starts = [each[0] for each in named]
    return listed(vary(rules, np.searchsorted(starts, subject.playheads, side="right")))


def gap_marks(subject: Subject) -> list[Mark]:
    """Return shading for unrecorded steps, so that they are not taken for uneventful ones."""
    ranges = [gap for run in subject.runs for gap in islice(run.coverage.gaps, _MAX_GAPS)]
    if not ranges:
        return []
    edges = np.array([(x, 0) for first, last in ranges for x in (first - 0.5, last + 0.5)])
    shade = mix_colors(subject.theme.panel, subject.theme.warning, 0.16)
    return [Band("gaps", edges, shade, label="Not recorded", static=True)]


@lru_cache(maxsize=64)
def series_marks(
    plot: Plot, x: Axis, bg_color: str, columns: int, min_bar_height: float = 0
) -> list[Mark]:
    """Return the marks of a series, reduced to `columns` points that keep its extremes."""
    if not len(plot.trace):
        return []
    is_stairs = plot.is_stock and x.clock is not None and not x.clock.is_regular
    downsample = _downsample_by_time if is_stairs else _downsample
    merged, breaks, (at, mean, low, high) = downsample(plot.trace, x, columns)
    layer, color = plot.layer, plot.color
    if plot.style == "bars":
        at, high = at[high > 0], np.maximum(high[high > 0], min_bar_height)
        label = "The most among nearby steps" if merged else ""
        bars = box_outlines(*_bar_edges(at, x, columns), high * 0, high)
        return [Area(layer, bars, color, label=label, static=True)]
    extremes = np.stack((np.column_stack((at, low)), np.column_stack((at, high))), axis=1)
    if plot.style == "dots":
        return [Points(layer, np.unique(extremes.reshape(-1, 2), axis=0), color, 3.5, static=True)]
    segments = np.split(np.arange(len(at)), breaks)
    isolated = [rows[0] for rows in segments if len(rows) == 1]
    line = join_pieces([np.column_stack((at, mean))[rows] for rows in segments])
    marks: list[Mark] = [Line(layer, line, color, 1.6, static=True)]
    if merged:
        band = join_pieces([np.r_[extremes[rows, 0], extremes[rows[::-1], 1]] for rows in segments])
        label = "The range among nearby steps"
        marks.insert(
            0, Area(layer, band, mix_colors(bg_color, color, 0.4), label=label, static=True)
        )
    if isolated:
        marks.append(Points(layer, extremes[isolated], color, 3.5, static=True))
    return marks


@lru_cache(maxsize=64)
def _axis_and_marks(plot: Plot, x: Axis, bg_color: str, columns: int) -> tuple[Axis, list[Mark]]:
    """Return a y axis that covers a series, and the lines, dots or bars that draw it."""
    trace, bars = plot.trace, plot.style == "bars"
    low, high = (float(trace.low.min()), float(trace.high.max())) if len(trace) else (0, 0)
    y = Axis.covering(0 if bars else low, high, plot.title, whole=bars or plot.counts)
    return y, series_marks(plot, x, bg_color, columns)


def _bar_edges(steps: Floats, x: Axis, columns: int) -> tuple[Floats, Floats]:
    """Return the left and right edges of bars at `steps`, which are all drawn equally wide."""
    half = max(0.5 / columns, min(0.4 / (x.end - x.start), 0.02))
    return x.value_at(x.fraction(steps) - half), x.value_at(x.fraction(steps) + half)


def _downsample_by_time(trace: Trace, x: Axis, count: int) -> tuple[bool, Ints, list[Floats]]:
    """Group a stock into the treads of a staircase, and return what `_downsample` does.

    A tread is one state that lasts for a column or more, or else the states that start in one
    column, weighted by how long each lasted. It gives two points: its start and its end.
    """
    assert x.clock is not None
    steps, values = trace.points()
    weights, (first, last) = x.clock.durations(steps), x.limits
    spacing = trace.span if trace.lookup or trace.is_sampled else 1
    after_gap = np.diff(steps, prepend=-np.inf) > spacing
    columns = np.floor(x.fraction(steps.astype(np.float64)) * count)
    new_column = np.diff(columns, prepend=-np.inf) > 0
    is_long = weights >= (last - first) / count
    starts = np.flatnonzero(new_column | is_long | (len(steps) <= count))
    low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    sizes, total = np.diff(starts, append=len(steps)), np.add.reduceat(weights, starts)
    shares = weights / np.where(total > 0, total, 1).repeat(sizes)
    ends = starts + sizes - 1
    mean = np.where(total > 0, np.add.reduceat(values * shares, starts), values[ends])
    follows_gap = after_gap[starts[1:]]
    until = np.r_[np.where(follows_gap, steps[ends[:-1]] + 1, steps[starts[1:]]), steps[-1] + 1]
    at = np.column_stack((steps[starts], until.clip(max=x.end))).ravel().astype(np.float64)
    heights = (each.repeat(2) for each in (mean, low, high))
    return len(starts) < len(steps), 2 * (np.flatnonzero(follows_gap) + 1), [at, *heights]


def _downsample(trace: Trace, x: Axis, count: int) -> tuple[bool, Ints, list[Floats]]:
    """Group a series into at most `count` columns.

    Return whether any steps were merged, the indexes of the points that follow a gap, and each
    point's step, mean, minimum and maximum.
    """
    steps = trace.step.astype(np.float64)
    starts = np.flatnonzero(np.diff(np.floor(x.fraction(steps) * count), prepend=-np.inf))
    sizes = np.diff(starts, append=len(steps))
    breaks = np.flatnonzero(np.diff(trace.step)[starts[1:] - 1] > trace.span) + 1
    return (
        len(starts) < len(trace) or bool((trace.count > 1).any()),
        breaks,
        [
            np.add.reduceat(steps, starts) / sizes,
            np.add.reduceat(trace.mean, starts) / sizes,
            np.minimum.reduceat(trace.low, starts),
            np.maximum.reduceat(trace.high, starts),
        ],
    )

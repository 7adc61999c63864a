"""Small charts over time that hold several series, or a mean with the spread around it."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.run import Trace
from vmt_view.axes import Axis
from vmt_view.diagram import Subject
from vmt_view.histories import SPREAD_TITLE
from vmt_view.joint_charts import small_charts
from vmt_view.marks import Area, Chart, Line, Mark, join_pieces, split_pieces
from vmt_view.plots import (
    Plot,
    format_reading,
    gap_marks,
    latest_reading,
    series_marks,
    small_chart,
    time_axis,
)

SPREAD_LAYER = "spread"
_SPREAD_OPACITY = 0.22
_MIN_REGULAR_FRACTION = 0.75


class PlotGroup(NamedTuple):
    """Plots that are drawn in one chart.

    With `is_sum`, the first plot is the sum of the others. `spread` is the lower and the upper
    edge of a band around a single plot.
    """

    title: str
    plots: list[Plot]
    from_zero: bool = False
    is_sum: bool = False
    spread: tuple[Trace, Trace] | None = None


def group_charts(
    subject: Subject, groups_of: Callable[[Subject], list[PlotGroup]], *, gives_spread: bool = False
) -> list[Chart]:
    """Return a small chart of each group. With `gives_spread`, a band's label has its values.

    Beside a fork each plot has a chart of its own, since colour tells the two runs apart.
    """

    def separate_plots(side: Subject) -> list[Plot]:
        return [
            plot._replace(title=f"{group.title}: {plot.title}" if group.plots[1:] else group.title)
            for group in groups_of(side)
            for plot in group.plots
        ]

    if subject.fork_comparison:
        return small_charts(subject, separate_plots)
    return [
        _chart_of_several(subject, group)
        if group.plots[1:]
        else _chart_of_one(subject, group, gives_spread and subject.has_readings)
        for group in groups_of(subject)
    ]


@lru_cache(maxsize=64)
def join_measurements(trace: Trace, has_gaps: bool) -> Trace:
    """Widen the buckets of a series that is measured only now and then, so that it has a line.

    One that is measured at even intervals still breaks where a measurement is missing.
    """
    if len(trace) < 2 or (usual := np.median(np.diff(trace.low_step))) <= trace.span:
        return trace
    if trace.lookup or np.median(trace.count) > 1:
        return trace
    intervals = np.diff(trace.step)
    regular = intervals[intervals < 1.5 * usual + trace.span - 1]
    is_regular = has_gaps or len(regular) >= _MIN_REGULAR_FRACTION * len(intervals)
    span = int((regular if is_regular else intervals).max(initial=trace.span))
    return replace(trace, span=span, lookup=trace.values.latest)


def _chart_of_one(subject: Subject, group: PlotGroup, gives_spread: bool) -> Chart:
    plot = group.plots[0]._replace(title=group.title)
    chart = small_chart(subject, plot)
    if (spread := group.spread) is None:
        return chart

    def spread_at(step: int) -> str:
        (since, low), (also_since, high) = (latest_reading(each)(step) for each in spread)
        return f"{low} to {high}" if since == also_since == step else "–"

    def reading_at(step: int) -> str:
        return f"{format_reading(plot.trace, step)} ({SPREAD_TITLE.lower()}: {spread_at(step)})"

    label = SPREAD_TITLE
    if gives_spread:
        label = subject.at_each_step(lambda step: f"{SPREAD_TITLE}: {spread_at(step)}")
    outline = _band_outline(spread, chart.x, subject.columns)
    band = Area(SPREAD_LAYER, outline, plot.color, _SPREAD_OPACITY, label=label, static=True)
    y = _axis_around((plot.trace, *spread), group.title, from_zero=False)
    gap_count = len(gap_marks(subject))
    marks = [*chart.marks[:gap_count], band, *chart.marks[gap_count:]]
    return replace(chart, y=y, marks=marks, reading_at=reading_at)


def _chart_of_several(subject: Subject, group: PlotGroup) -> Chart:
    x, now, plots = time_axis(subject.run), subject.frame.step, group.plots
    marks: list[Mark] = gap_marks(subject)
    for plot in plots:
        drawn = series_marks(plot, x, subject.theme.panel, subject.columns)
        line, *dots = (mark for mark in drawn if not isinstance(mark, Area))
        if group.is_sum and plot is plots[0] and isinstance(line, Line):
            # The sum is wider and underneath, so that a kind which holds nearly all cannot hide it.
            line = replace(line, width=3.6, label=plot.title)
        else:
            label = subject.at_each_step(partial(_label_with_reading, plot))
            line = replace(line, label=label if subject.has_readings else plot.title)
        marks += [line, *dots]
    y = _axis_around(tuple(plot.trace for plot in plots), group.title, group.from_zero)
    reading = subject.at_each_step(partial(format_reading, plots[0].trace)) if group.is_sum else ""

    def reading_at(step: int) -> str:
        return ", ".join(f"{plot.title} {format_reading(plot.trace, step)}" for plot in plots)

    return Chart(x, y, marks, group.title, reading, "small", now, reading_at=reading_at)


def _label_with_reading(plot: Plot, step: int) -> str:
    return f"{plot.title}: {format_reading(plot.trace, step)}"


@lru_cache(maxsize=32)
def _axis_around(traces: tuple[Trace, ...], title: str, from_zero: bool) -> Axis:
    """Return an axis that covers all the series, and zero if `from_zero`."""
    ends = [float(end) for each in traces for end in (each.low.min(), each.high.max())]
    ends += [0] if from_zero else []
    return Axis.covering(min(ends), max(ends), title, whole=all(t.is_integral for t in traces))


@lru_cache(maxsize=32)
def _band_outline(edges: tuple[Trace, Trace], x: Axis, columns: int) -> Floats:
    """Return the outline of the area between two series, which have their gaps in common."""
    drawn = (series_marks(Plot(each, "#000000"), x, "#000000", columns) for each in edges)
    lower, upper = (split_pieces(m.points) for marks in drawn for m in marks if isinstance(m, Line))
    return join_pieces([np.r_[low, high[::-1]] for low, high in zip(lower, upper, strict=True)])

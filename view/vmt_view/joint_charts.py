"""Charts over time that show a run and its fork together, with the range over other seeds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.wording import format_distinctly, format_number
from vmt_view.axes import Axis
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Subject
from vmt_view.marks import Area, Chart, Line, Mark, Points, Rule
from vmt_view.plots import Plot, format_reading, gap_marks, series_marks, small_chart, time_axis

Plots = tuple[Plot | None, ...]
"""The same series in each of two compared runs, or None where a run lacks it."""


def small_charts(subject: Subject, plots_of: Callable[[Subject], list[Plot]]) -> list[Chart]:
    """Return a small time chart of each series that `plots_of` gives for a run.

    When a fork is compared, the two runs' series with the same title share a chart.
    """
    if subject.fork_comparison is None:
        return [small_chart(subject, plot) for plot in plots_of(subject)]
    by_title = [{plot.title: plot for plot in plots_of(side)} for side in subject.charted_subjects]
    titles = dict.fromkeys(title for plots in by_title for title in plots)
    return [_joint_chart(subject, tuple(side.get(title) for side in by_title)) for title in titles]


def _joint_chart(subject: Subject, plots: Plots) -> Chart:
    """Return a small chart that shows one series in both a run and its fork."""
    comparison, x, now = subject.fork_comparison, time_axis(*subject.runs), subject.frame.step
    assert comparison is not None
    y, marks = _joint_axis_and_marks(comparison, plots, x, subject.theme, subject.columns)

    marks, at = [*gap_marks(subject), *marks], partial(format_readings, plots)
    title, measure = y.title, next(plot.measure for plot in plots if plot)
    if comparison.repeats and comparison.repeats.could_be_chance(measure):
        title += " (within chance)"
    return Chart(x, y, marks, title, subject.at_each_step(at), "small", now, reading_at=at)


def format_readings(plots: Sequence[Plot | None], step: int) -> str:
    """Return each run's value at `step` as text, such as "101 → 118"."""

    def format_value(plot: Plot | None) -> str:
        if plot and plot.style == "dots" and plots[1:] and (latest := plot.trace.latest(step)):
            return format_number(latest[1])
        return format_reading(plot.trace, step) if plot else format_number(None)

    texts = [*map(format_value, plots)]
    if len(texts) == 2 and texts[0] == texts[1]:
        old, new = (plot and plot.trace.exactly_at(step) for plot in plots)
        if isinstance(old, float) and isinstance(new, float) and not math.isclose(old, new):
            return " → ".join(format_distinctly(old, new))
    return " → ".join(texts)


def repeats_marks(
    comparison: RunComparison | None, plots: Plots, theme: Theme, until: float = np.inf
) -> list[Mark]:
    """Return, for each run, a band over the range of its reruns with other random seeds."""
    measure = next(plot.measure for plot in plots if plot)
    if comparison is None or comparison.repeats is None or measure not in comparison.repeats.series:
        return []
    steps, tables = comparison.repeats.steps, comparison.repeats.series[measure]
    marks: list[Mark] = []
    for run, plot, table in zip(comparison.runs, plots, tables, strict=True):
        known = np.isfinite(table).any(axis=0) & (steps <= until)
        if plot is None or not known.any():
            continue
        values = table[:, known]
        if measure == MEASURE_NAMES["trade_count"]:
            values = values + (plot.trace.latest(comparison.fork_step or 0) or (0, 0))[1]
        low, high = (np.column_stack((steps[known], f(values, 0))) for f in (np.nanmin, np.nanmax))
        label = f"Range of {comparison.repeats.count} repeats: {comparison.name_of(run)}"
        color, static = comparison.run_color(run, theme), until == np.inf
        outline = np.r_[low, high[::-1]]
        marks.append(Area("repeats", outline, color, 0.28, label=label, static=static))
    return marks


@lru_cache(maxsize=64)
def _joint_axis_and_marks(
    comparison: RunComparison, plots: Plots, x: Axis, theme: Theme, columns: int
) -> tuple[Axis, list[Mark]]:
    """Return the y axis and the marks of a joint chart.

    The fork's line starts at the fork, and is wider and underneath, so that neither is hidden.
    """
    known = [plot for plot in plots if plot]
    marks, fork_step = repeats_marks(comparison, plots, theme), comparison.fork_step or 0
    values = [mark.points[:, 1] for mark in marks]
    values += [each for plot in known for each in (plot.trace.low, plot.trace.high)]
    low, high = (float(f(np.concatenate(values))) for f in (np.min, np.max))
    y = Axis.covering(low, high, known[0].title, whole=all(plot.counts for plot in known))
    for side, since in ((0, -1), (1, fork_step), (0, fork_step)):
        if plot := plots[side]:
            color = comparison.run_color(comparison.runs[side], theme)
            drawn_buckets = plot.trace.step + plot.trace.span > since
            own = plot._replace(trace=plot.trace.take(drawn_buckets), color=color)
            for mark in series_marks(own, x, theme.panel, columns):
                marks.append(_label_mark(mark, comparison.names[side], 1.7 if side else 1))
    marks.append(Rule("phases", np.array([(fork_step, 0)]), theme.line))
    return y, marks


def _label_mark(mark: Mark, name: str, weight: float) -> Mark:
    """Return a mark with its run's name as its label, and made `weight` times bolder."""
    if isinstance(mark, Line):
        return replace(mark, label=name, width=mark.width * weight)
    if isinstance(mark, Points):
        return replace(mark, label=name, size=mark.size * weight**0.5)
    return replace(mark, opacity=0.6) if isinstance(mark, Area) else mark

"""Charts over time that show a run and its fork together, with the range of their repeats."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.forks.chance import SERIES_NAMES
from vmt_recorder.wording import number
from vmt_view.axes import Axis
from vmt_view.diagram import Subject
from vmt_view.marks import Area, Chart, Line, Mark, Points, Rule
from vmt_view.pair import Pair
from vmt_view.plots import Plot, gaps, reading, series_marks, small_chart, time_axis

Plots = tuple[Plot | None, ...]
"""One series in each run of a pair, if that run has it."""


def small_charts(subject: Subject, plots_of: Callable[[Subject], list[Plot]]) -> list[Chart]:
    """A chart for each plot. Of two futures, those with the same title share one."""
    if subject.futures is None:
        return [small_chart(subject, plot) for plot in plots_of(subject)]
    found = [{plot.title: plot for plot in plots_of(side)} for side in subject.sides]
    titles = dict.fromkeys(title for some in found for title in some)
    return [joint_chart(subject, tuple(some.get(title) for some in found)) for title in titles]


def joint_chart(subject: Subject, plots: Plots) -> Chart:
    pair, x, now = subject.futures, time_axis(*subject.runs), subject.frame.step
    assert pair is not None
    y, marks = _joint(pair, plots, x, subject.theme, subject.columns)

    def at(step: int) -> str:
        return readings(plots, step)

    measure = next(plot.measure for plot in plots if plot)
    luck = " (within chance)" if pair.repeats and pair.repeats.could_be_chance(measure) else ""
    return Chart(
        x, y, [*gaps(subject), *marks], y.title + luck, at(now), "small", now, reading_at=at
    )


def readings(plots: Sequence[Plot | None], step: int) -> str:
    """Such as "101 → 118": the first run's value, and the second's."""

    def of(plot: Plot | None) -> str:
        if plot and plot.style == "dots" and plots[1:] and (latest := plot.trace.latest(step)):
            return number(latest[1])
        return reading(plot.trace, step) if plot else number(None)

    return " → ".join(map(of, plots))


def repeats_marks(
    pair: Pair | None, plots: Plots, theme: Theme, until: float = np.inf
) -> list[Mark]:
    """For each future, a band from the least to the most that its repeats gave at each step."""
    measure = next(plot.measure for plot in plots if plot)
    if pair is None or pair.repeats is None or measure not in pair.repeats.series:
        return []
    steps, marks = pair.repeats.steps, list[Mark]()
    for run, plot, table in zip(pair.runs, plots, pair.repeats.series[measure], strict=True):
        known = np.isfinite(table).any(axis=0) & (steps <= until)
        if plot is None or not known.any():
            continue
        values = table[:, known]
        if measure == SERIES_NAMES["trade_count"]:
            values = values + (plot.trace.latest(pair.fork_step or 0) or (0, 0))[1]
        low, high = (np.column_stack((steps[known], f(values, 0))) for f in (np.nanmin, np.nanmax))
        label = f"Range of {pair.repeats.count} repeats: {pair.name_of(run)}"
        colour, static = pair.colour_of(run, theme), until == np.inf
        marks.append(
            Area("repeats", np.r_[low, high[::-1]], colour, 0.28, label=label, static=static)
        )
    return marks


@lru_cache(maxsize=64)
def _joint(
    pair: Pair, plots: Plots, x: Axis, theme: Theme, columns: int
) -> tuple[Axis, list[Mark]]:
    """The fork's line starts where it parts, wider and underneath, so that neither is hidden."""
    known = [plot for plot in plots if plot]
    marks, fork_step = repeats_marks(pair, plots, theme), pair.fork_step or 0
    values = [mark.points[:, 1] for mark in marks]
    values += [each for plot in known for each in (plot.trace.low, plot.trace.high)]
    low, high = (float(f(np.concatenate(values))) for f in (np.min, np.max))
    y = Axis.around(low, high, known[0].title, whole=all(plot.counts for plot in known))
    for side, since in ((0, -1), (1, fork_step), (0, fork_step)):
        if plot := plots[side]:
            colour = pair.colour_of(pair.runs[side], theme)
            drawn_buckets = plot.trace.step + plot.trace.span > since
            own = plot._replace(trace=plot.trace.take(drawn_buckets), colour=colour)
            drawn = series_marks(own, x, theme.panel, columns)
            marks += (_named(mark, pair.names[side], 1.7 if side else 1) for mark in drawn)
    marks.append(Rule("phases", np.array([(fork_step, 0)]), theme.line))
    return y, marks


def _named(mark: Mark, name: str, weight: float) -> Mark:
    if isinstance(mark, Line):
        return replace(mark, label=name, width=mark.width * weight)
    if isinstance(mark, Points):
        return replace(mark, label=name, size=mark.size * weight**0.5)
    return replace(mark, opacity=0.6) if isinstance(mark, Area) else mark

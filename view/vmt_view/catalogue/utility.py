"""The `utility` diagram: mean utility up to the playhead, as one large chart."""

from dataclasses import replace
from functools import partial

import numpy as np

from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.model import Floats
from vmt_recorder.run import Overview, Trace
from vmt_view.axes import Axis
from vmt_view.changing import shapes
from vmt_view.diagram import Diagram, Subject, needs_series
from vmt_view.joint_charts import format_readings, repeats_marks
from vmt_view.marks import Chart, Drawing, Line, Mark, Points
from vmt_view.plots import Plot, gap_marks, phase_marks, series_marks, time_axis

_TITLE = "Mean utility"


def _draw_mean_utility(subject: Subject) -> Drawing:
    fork, theme, x = subject.fork_comparison, subject.theme, time_axis(*subject.runs)
    plots = tuple(
        Plot(
            Overview.for_run(run).series["avg_utility"].trace,
            fork.run_color(run, theme) if fork else theme.gain,
            title=fork.name_of(run) if fork else "",
            layer="utility",
            measure=MEASURE_NAMES["avg_utility"],
        )
        for run in subject.runs
    )
    bands = (mark.points[:, 1] for mark in repeats_marks(fork, plots, theme))
    values = np.concatenate([[0], *bands, *(plot.trace.mean for plot in plots)])
    marks = [*gap_marks(subject), *repeats_marks(fork, plots, theme, subject.now)]
    marks += phase_marks(subject)
    for plot, width in reversed([*zip(plots, (3, 5), strict=False)]):
        marks += _marks_up_to_playhead(subject, plot, x, width)
    y = Axis.covering(float(values.min()), float(values.max()), _TITLE)
    reading = subject.at_each_step(partial(format_readings, plots))
    chart = Chart(x, y, marks, _TITLE, reading, now=subject.now)
    return Drawing(_TITLE, [chart])


def _marks_up_to_playhead(subject: Subject, plot: Plot, x: Axis, width: float) -> list[Mark]:
    """Draw a series as a line that ends in a dot at the step being played."""
    heads, marks = _points_at_playhead(plot.trace, subject.playheads), list[Mark]()
    for mark in series_marks(plot, x, subject.theme.panel, subject.columns):
        # A line ends with a break, which would part it from its head.
        points = mark.points[:-1] if isinstance(mark, Line) else mark.points
        counts = np.fmax.accumulate(points[:, 0]).searchsorted(subject.playheads, side="right")
        if isinstance(mark, Line):
            line = shapes(heads, points, counts)
            marks.append(Line("utility", line, plot.color, width, label=plot.title))
        elif isinstance(mark, Points):
            marks.append(replace(mark, points=shapes(heads[:, :0], points, counts)))
    return [*marks, Points("now", shapes(heads), plot.color, 12)]


def _points_at_playhead(trace: Trace, now: Floats) -> Floats:
    """Return the point of the line at each place of the playhead, or NaN if that is in a gap."""
    if not len(trace):
        return np.zeros((len(now), 0, 2))
    after = np.searchsorted(trace.step, now, side="right")
    is_known = (after > 0) & (now < trace.step[after - 1] + trace.span)
    points = np.column_stack((now, np.interp(now, trace.step, trace.mean)))
    return np.where(is_known[:, None], points, np.nan)[:, None]


DIAGRAM = Diagram(
    name="utility",
    title="Utility",
    about="Mean utility so far",
    layers=("utility", "now", "phases", "gaps", "repeats"),
    draw=_draw_mean_utility,
    needs=needs_series("avg_utility", "a run with utility to plot"),
    has_tab=lambda run, looks: False,
    shows="fork and parent",
    draws_many_steps=True,
)

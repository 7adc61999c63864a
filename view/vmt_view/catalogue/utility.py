"""Mean utility so far, as one large chart."""

from dataclasses import replace

import numpy as np

from vmt_recorder.forks.chance import SERIES_NAMES
from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Overview
from vmt_recorder.run.series import Trace
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Subject, series_need
from vmt_view.futures import readings, repeats_marks
from vmt_view.marks import NOWHERE, Chart, Drawing, Line, Mark, Points
from vmt_view.plots import Plot, gaps, phases, series_marks, time_axis

_TITLE = "Mean utility"


def _draw(subject: Subject) -> Drawing:
    pair, theme, x = subject.futures, subject.theme, time_axis(*subject.runs)
    plots = tuple(
        Plot(
            Overview.of(run).series["avg_utility"].trace,
            pair.colour_of(run, theme) if pair else theme.gain,
            title=pair.name_of(run) if pair else "",
            layer="utility",
            measure=SERIES_NAMES["avg_utility"],
        )
        for run in subject.runs
    )
    bands = (mark.points[:, 1] for mark in repeats_marks(pair, plots, theme))
    values = np.concatenate([[0], *bands, *(plot.trace.mean for plot in plots)])
    marks = [*gaps(subject), *repeats_marks(pair, plots, theme, subject.now), *phases(subject)]
    for plot, width in reversed([*zip(plots, (3, 5), strict=False)]):
        marks += _so_far(subject, plot, x, width)
    y = Axis.around(float(values.min()), float(values.max()), _TITLE)
    chart = Chart(x, y, marks, _TITLE, readings(plots, subject.frame.step), now=subject.now)
    return Drawing(_TITLE, [chart])


def _so_far(subject: Subject, plot: Plot, x: Axis, width: float) -> list[Mark]:
    head, marks = _head(plot.trace, subject.now), list[Mark]()
    for mark in series_marks(plot, x, subject.theme.panel, subject.columns):
        later = np.flatnonzero(mark.points[:, 0] > subject.now)
        so_far = mark.points[: later[0] if len(later) else -1 if isinstance(mark, Line) else None]
        if isinstance(mark, Line):
            marks.append(Line("utility", np.r_[so_far, head], plot.colour, width, label=plot.title))
        elif isinstance(mark, Points):
            marks.append(replace(mark, points=so_far))
    return [*marks, Points("now", head, plot.colour, 12)]


def _head(trace: Trace, now: float) -> Floats:
    """Where the line has got to; nowhere, in a gap."""
    after = int(np.searchsorted(trace.step, now, side="right"))
    if not after or now >= trace.step[after - 1] + trace.span:
        return NOWHERE
    return np.array([(now, np.interp(now, trace.step, trace.mean))])


DIAGRAM = Diagram(
    name="utility",
    title="Utility",
    about="Mean utility so far",
    layers=("utility", "now", "phases", "gaps", "repeats"),
    draw=_draw,
    needs=series_need("avg_utility", "a run with utility to plot"),
    has_tab=lambda run, looks: False,
    shows="two futures",
)

"""Mean utility so far, as one large chart."""

from dataclasses import replace

import numpy as np

from vmt_diagrams.axes import Axis
from vmt_diagrams.diagram import Diagram, Subject, series_need
from vmt_diagrams.marks import NOWHERE, Chart, Drawing, Line, Mark, Points
from vmt_diagrams.plots import Plot, gaps, phases, reading, series_marks, time_axis
from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Overview
from vmt_recorder.run.series import Trace

_TITLE = "Mean utility"


def _draw(subject: Subject) -> Drawing:
    run, now, colour = subject.run, subject.now, subject.theme.gain
    trace, x = Overview.of(run).series["avg_utility"].trace, time_axis(run)
    y = Axis.around(float(trace.mean.min(initial=0)), float(trace.mean.max(initial=0)), _TITLE)
    plot, head = Plot(trace, colour, layer="utility"), _head(trace, now)
    marks: list[Mark] = [*gaps(subject), *phases(subject)]
    for mark in series_marks(plot, x, subject.theme.panel, subject.columns):
        later = np.flatnonzero(mark.points[:, 0] > now)
        so_far = mark.points[: later[0] if len(later) else -1 if isinstance(mark, Line) else None]
        if isinstance(mark, Line):
            marks.append(Line("utility", np.r_[so_far, head], colour, 3))
        elif isinstance(mark, Points):
            marks.append(replace(mark, points=so_far))
    marks.append(Points("now", head, colour, 12))
    chart = Chart(x, y, marks, _TITLE, reading(trace, subject.frame.step), now=now)
    return Drawing(_TITLE, [chart])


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
    layers=("utility", "now", "phases", "gaps"),
    draw=_draw,
    needs=series_need("avg_utility", "a run with utility to plot"),
    has_tab=lambda run, looks: False,
)

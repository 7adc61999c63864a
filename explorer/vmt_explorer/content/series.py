"""Values over a range of steps, thinned to what a chart can show."""

import threading

import numpy as np

from vmt_assets.themes import DARK
from vmt_explorer.content.plain import Json, readable_numbers
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.values import Floats, Ints
from vmt_recorder.progress import finished
from vmt_recorder.run.histories import MOST_METRICS, Metrics, Overview
from vmt_recorder.run.run import Run
from vmt_recorder.run.series import Series, Trace
from vmt_view.catalogue import series as series_diagram
from vmt_view.diagram import Subject
from vmt_view.looks import Looks

MOST_POINTS = 1_200
GATHERING = threading.Lock()
"""A run keeps what has been gathered about it, and requests come on several threads."""


def economy_series(run: Run, first: int, last: int) -> Json:
    finished((overview := Overview(run, first)).catch_up(last))
    return {name: points_of(series) for name, series in overview.series.items()}


def metric_series(run: Run, first: int, last: int) -> list[Json]:
    finished((metrics := Metrics(run, first)).catch_up(last))
    return [{"name": name, **points_of(series)} for name, series in metrics.series.items()]


def metric_names(run: Run) -> Json:
    names = [] if run.debug is None else run.debug.metric_names()
    return {"charted": names[:MOST_METRICS], "left_out": names[MOST_METRICS:]}


def model_plots(run: Run, looks: Looks, first: int, last: int) -> Json:
    """What the `series` diagram shows, a plot for each line. Nothing, where it has no tab."""
    with GATHERING:
        if not series_diagram.DIAGRAM.has_tab(run, looks):
            return {"plots": [], "remarks": []}
        subject = Subject(run, looks, DARK, FrameColumns.from_frame(PlaybackFrame(first, [], [])))
        panels, remarks = series_diagram.panels_of(subject)
    plots = [
        {
            "title": f"{title}: {plot.title}" if plots[1:] else title,
            **_points(plot.trace, first, last),
        }
        for title, plots in panels
        for plot in plots
    ]
    return {"plots": plots, "remarks": [remark.text for remark in remarks]}


def _points(trace: Trace, first: int, last: int) -> Json:
    """Return recorded points only. The page would show an average as the value of one step."""
    steps, values = trace.extreme_points()
    rows = (steps >= first) & (steps <= last)
    buckets = (steps[rows] - trace.step[:1]) // trace.span
    after_gaps = steps[rows][1:][np.diff(buckets) > 1]
    return _series_data(steps[rows], values[rows], after_gaps, thinned=trace.span > 1)


def utility_series(run: Run, agent_id: int, first: int, last: int) -> Json:
    series = Series(first)
    for steps, rows in run.track(agent_id, first, last):
        series.add(steps, rows.utility)
    return points_of(series)


def points_of(series: Series) -> Json:
    steps, values, thinned = series.extremes(MOST_POINTS)
    return _series_data(steps, values, series.after_gaps(steps), thinned=thinned)


def _series_data(steps: Ints, values: Floats, after_gaps: Ints, *, thinned: bool) -> Json:
    return {
        "steps": steps.tolist(),
        "values": readable_numbers(values, 7),
        "thinned": thinned,
        "after_gaps": after_gaps.tolist(),
    }

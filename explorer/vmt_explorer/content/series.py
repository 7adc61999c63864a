"""Time series as JSON, downsampled to the number of points that a chart can show."""

import threading

import numpy as np

from vmt_assets.themes import DARK
from vmt_explorer.content.json_values import Json, round_column_for_display
from vmt_recorder.model import Floats, FrameColumns, Ints, PlaybackFrame
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run import MAX_METRICS, MetricSeries, Overview, RunReader, Series, Trace
from vmt_view.catalogue import series as series_diagram
from vmt_view.diagram import Subject
from vmt_view.looks import Looks

MAX_SERIES_POINTS = 1_200
_MAX_LISTED_NAMES = 20
HISTORY_LOCK = threading.Lock()
"""Guards the histories that a run caches, because requests arrive on several threads."""


def economy_series(run: RunReader, first: int, last: int) -> Json:
    """Return the built-in per-step totals, such as mean utility and trade count, as JSON."""
    run_to_completion((overview := Overview(run, first)).catch_up(last))
    return {name: series_to_json(series) for name, series in overview.series.items()}


def metric_series(run: RunReader, first: int, last: int) -> list[Json]:
    """Return, as JSON, each custom per-step measurement between steps `first` and `last`."""
    run_to_completion((metrics := MetricSeries(run, first)).catch_up(last))
    return [{"name": name, **series_to_json(series)} for name, series in metrics.series.items()]


def metric_names(run: RunReader) -> Json:
    """Return which of the run's custom metrics are charted, and which are left out as too many."""
    names = [] if run.debug is None else run.debug.metric_names()
    charted, left_out = names[:MAX_METRICS], names[MAX_METRICS:]
    more = " and others" if len(left_out) > _MAX_LISTED_NAMES else ""
    notice = (
        f"Of {len(names):,} metrics, {len(charted)} are charted. "
        f"SQL’s metrics table also has {', '.join(left_out[:_MAX_LISTED_NAMES])}{more}."
    )
    return {"charted": charted, "left_out": left_out, "notice": notice if left_out else None}


def model_plots(run: RunReader, looks: Looks, first: int, last: int) -> Json:
    """Return the model's own time series and its counts of agents by state, as JSON plots.

    There are none unless the run has a tab for the `series` diagram.
    """
    with HISTORY_LOCK:
        if not series_diagram.DIAGRAM.has_tab(run, looks):
            return {"plots": [], "remarks": []}
        subject = Subject(run, looks, DARK, FrameColumns.from_frame(PlaybackFrame(first, [], [])))
        panels, footnotes = series_diagram.plot_groups(subject)
    plots = [
        {
            "title": f"{title}: {plot.title}" if plots[1:] else title,
            **_trace_to_json(plot.trace, first, last),
        }
        for title, plots in panels
        for plot in plots
    ]
    return {"plots": plots, "remarks": [each.text for each in footnotes]}


def _trace_to_json(trace: Trace, first: int, last: int) -> Json:
    """Return a series' recorded points, never averages, which would pass for one step's value."""
    steps, values = trace.extreme_points()
    rows = (steps >= first) & (steps <= last)
    buckets = (steps[rows] - trace.step[:1]) // trace.span
    after_gaps = steps[rows][1:][np.diff(buckets) > 1]
    return _points_to_json(steps[rows], values[rows], after_gaps, is_downsampled=trace.span > 1)


def utility_series(run: RunReader, agent_id: int, first: int, last: int) -> Json:
    series = Series(first)
    for steps, rows in run.track(agent_id, first, last):
        series.add(steps, rows.utility)
    return series_to_json(series)


def series_to_json(series: Series) -> Json:
    steps, values, is_downsampled = series.extremes(MAX_SERIES_POINTS)
    return _points_to_json(steps, values, series.after_gaps(steps), is_downsampled=is_downsampled)


def _points_to_json(steps: Ints, values: Floats, after_gaps: Ints, *, is_downsampled: bool) -> Json:
    """Return a series as JSON. Its line breaks before the steps `after_gaps`."""
    return {
        "steps": steps.tolist(),
        "values": round_column_for_display(values, 7),
        "thinned": is_downsampled,
        "after_gaps": after_gaps.tolist(),
    }

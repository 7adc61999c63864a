"""Time series as JSON, downsampled to the number of points that a chart can show."""

import threading
from collections.abc import Sequence

import numpy as np

from vmt_assets.themes import DARK
from vmt_explorer.content.json_values import Json, round_column_for_display
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model import Floats, FrameColumns, Ints, PlaybackFrame
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run import (
    MAX_METRICS,
    STOCK_TOTALS,
    MetricSeries,
    ModelClock,
    Overview,
    RunReader,
    Series,
    Trace,
)
from vmt_recorder.wording import digits_to_resolve
from vmt_view.catalogue import series as series_diagram
from vmt_view.diagram import Subject
from vmt_view.looks import Looks
from vmt_view.markets.prices import price_plots, undrawn_markets
from vmt_view.plot_groups import PlotGroup

MAX_SERIES_POINTS = 1_200
_MAX_LISTED_NAMES = 20
HISTORY_LOCK = threading.Lock()
"""Guards the histories that a run caches, because requests arrive on several threads."""


def clock_to_json(clock: ModelClock | None, steps: Sequence[int]) -> Json | None:
    """Return the model's time over a page's `steps`, less what the page can interpolate."""
    if clock is None:
        return None
    rows = slice(*clock.steps.searchsorted([steps[0], steps[-1] + 1]))
    if len(known := clock.steps[rows]) < 2:
        return None
    times = clock.times[rows]
    rates = np.diff(times) / np.diff(known)
    bends = np.r_[True, ~np.isclose(rates[1:], rates[:-1], rtol=1e-9, atol=0), True]
    facts = "title", "is_regular", "is_whole", "counts_steps", "decimals", "zone_seconds"
    return {name: getattr(clock, name) for name in facts} | {
        "date_length": clock.date_length if clock.is_date else None,
        "steps": known[bends].tolist(),
        "times": times[bends].tolist(),
    }


def economy_series(run: RunReader, first: int, last: int) -> Json:
    """Return the built-in per-step totals, such as mean utility and trade count, as JSON."""
    run_to_completion((overview := Overview(run, first)).catch_up(last))
    return {
        name: series_to_json(series, run.clock if name in STOCK_TOTALS else None)
        for name, series in overview.series.items()
    }


def metric_series(run: RunReader, first: int, last: int) -> list[Json]:
    """Return, as JSON, each custom per-step measurement between steps `first` and `last`."""
    run_to_completion((metrics := MetricSeries(run, first)).catch_up(last))
    return [{"name": n, **series_to_json(each, run.clock)} for n, each in metrics.series.items()]


def metric_names(run: RunReader) -> Json:
    """Return which of the run's custom metrics are charted, and which are left out as too many."""
    names = run.series_names()
    charted, left_out = names[:MAX_METRICS], names[MAX_METRICS:]
    more = " and others" if len(left_out) > _MAX_LISTED_NAMES else ""
    notice = (
        f"Of {len(names):,} metrics, {len(charted)} are charted. "
        f"SQL’s metrics table also has {', '.join(left_out[:_MAX_LISTED_NAMES])}{more}."
    )
    return {"charted": charted, "left_out": left_out, "notice": notice if left_out else None}


def model_plots(run: RunReader, looks: Looks, first: int, last: int) -> Json:
    """Return the model's own time series and its counts of agents by state, as JSON plots.

    The prices of any further markets come first.
    """
    with HISTORY_LOCK:
        subject = Subject(run, looks, DARK, FrameColumns.from_frame(PlaybackFrame(first, [], [])))
        has_series = series_diagram.DIAGRAM.has_tab(run, looks)
        panels, footnotes = series_diagram.plot_groups(subject) if has_series else ([], [])
        prices = [plot for plot in price_plots(run) if plot.measure != "price" and len(plot.trace)]
        panels = [*(PlotGroup(plot.title, [plot]) for plot in prices), *panels]
        footnotes = [*undrawn_markets(run), *footnotes]
    plots = [
        {
            "title": f"{title}: {plot.title}" if plots[1:] else title,
            **_trace_to_json(plot.trace, run.clock if plot.is_stock else None, first, last),
        }
        for title, plots, *_ in panels
        for plot in plots
    ]
    return {"plots": plots, "remarks": [each.text for each in footnotes]}


def _trace_to_json(trace: Trace, clock: ModelClock | None, first: int, last: int) -> Json:
    """Return a series' recorded points, never averages, which would pass for one step's value."""
    steps, values = trace.extreme_points()
    rows = (steps >= first) & (steps <= last)
    buckets = (steps[rows] - trace.step[:1]) // trace.span
    after_gaps = steps[rows][1:][np.diff(buckets) > 1]
    points = _points_to_json(steps[rows], values[rows], after_gaps, is_downsampled=trace.span > 1)
    return _weigh_by_time(points, trace, clock, first, last)


def utility_series(run: RunReader, agent_id: int, first: int, last: int) -> Json:
    series = Series(first)
    for steps, rows in run.track(agent_id, first, last):
        series.add(steps, rows.utility)
    return series_to_json(series, run.clock)


def series_to_json(series: Series, clock: ModelClock | None = None) -> Json:
    """Return a series' extreme points. Pass the run's `clock` if the series is a stock."""
    steps, values, is_downsampled = series.extremes(MAX_SERIES_POINTS)
    points = _points_to_json(steps, values, series.after_gaps(steps), is_downsampled=is_downsampled)
    return _weigh_by_time(points, series.trace, clock, 0, MAX_STEP)


def _weigh_by_time(
    points: Json, trace: Trace, clock: ModelClock | None, first: int, last: int
) -> Json:
    """Add a stock's mean over time from step `first` to `last`, if the clock is irregular.

    Thinning may have dropped a state that lasts long enough to be seen, so those are added too.
    """
    if clock is None or clock.is_regular or trace.is_sampled:
        return points
    steps, values = trace.points()
    within = (steps >= first) & (steps <= last)
    steps, values = steps[within], values[within]
    durations = clock.durations(steps)
    is_long = durations * MAX_SERIES_POINTS > durations.sum()
    kept = np.isin(steps, np.r_[points["steps"], steps[is_long], steps[is_long] + 1])
    more = {"steps": steps[kept].tolist(), "values": round_column_for_display(values[kept], 7)}
    return (
        points | more | {"mean": clock.mean(steps, values) if (np.diff(values) < 0).any() else None}
    )


def _points_to_json(steps: Ints, values: Floats, after_gaps: Ints, *, is_downsampled: bool) -> Json:
    """Return a series as JSON. Its line breaks before the steps `after_gaps`."""
    decimals = digits_to_resolve(values.min(), values.max()) if len(values) else None
    return {
        "steps": steps.tolist(),
        "values": round_column_for_display(values, 7 if decimals is None else 13),
        "decimals": decimals,
        "thinned": is_downsampled,
        "after_gaps": after_gaps.tolist(),
    }

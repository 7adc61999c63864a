"""The series that a model measured itself, as the side panel plots them."""

from functools import lru_cache

import numpy as np

from vmt_recorder.model import CHANGING_VALUES_KEY, metadata_names
from vmt_recorder.run import MetricSeries, RunReader, Trace
from vmt_recorder.wording import abbreviate_names, split_name
from vmt_view.diagram import Subject
from vmt_view.meanings import Topic, meaning_of
from vmt_view.plot_groups import join_measurements
from vmt_view.plots import Plot, metric_plots

_MAX_TITLE_LENGTH = 40
_CALENDAR_WORDS = ("day", "week", "month")


def model_plots(subject: Subject) -> list[Plot]:
    """Return a plot of each of the model's series, except those that only count time.

    What the model or its user chose to measure comes first, and then its other values by topic.
    """
    own = set(metadata_names(subject.run.metadata, CHANGING_VALUES_KEY))
    own -= set(metadata_names(subject.run.metadata, "series"))
    plots = metric_plots(subject)
    plots.sort(key=lambda plot: (meaning_of(plot.measure),) if plot.measure in own else ())
    titles = _short_titles(tuple(plot.title for plot in plots))
    has_gaps = bool(subject.run.gaps)
    return [
        plot._replace(trace=join_measurements(plot.trace, has_gaps), title=titles[plot.title])
        for plot in plots
        if not all(_only_counts_time(run, plot.measure) for run in subject.runs)
    ]


@lru_cache(maxsize=4)
def _short_titles(names: tuple[str, ...]) -> dict[str, str]:
    return abbreviate_names(names, _MAX_TITLE_LENGTH)


def _only_counts_time(run: RunReader, name: str) -> bool:
    """Return True for a series such as `day` or `months`, which says no more than the axis."""
    topic, series = meaning_of(name).topic, MetricSeries.for_run(run).series.get(name)
    if series is None or topic < Topic.UNKNOWN:
        return False
    is_collected = name in metadata_names(run.metadata, "series")
    if topic is Topic.BOOKKEEPING:
        # A calendar's day starts again each month.
        is_calendar = split_name(name)[-1].strip("_. ") in _CALENDAR_WORDS and not is_collected
        return is_calendar or _never_falls(series.trace)
    return not is_collected and _rises_by_one_at_even_intervals(series.trace)


@lru_cache(maxsize=64)
def _never_falls(trace: Trace) -> bool:
    return trace.varies and bool((trace.low[1:] >= trace.high[:-1]).all())


@lru_cache(maxsize=64)
def _rises_by_one_at_even_intervals(trace: Trace) -> bool:
    if not (_never_falls(trace) and trace.is_integral and trace.low[0] <= 1):
        return False
    steps, values = trace.extreme_points()
    rate = (values[-1] - values[0]) / (steps[-1] - steps[0])
    return bool(rate <= 1 and values[-1] > 3 and np.ptp(values - rate * steps) < 2)

"""Cropping time-series charts, for a web page that shows a run only from some step onwards."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.changing import Shapes, listed, map_values
from vmt_view.marks import Area, Band, Chart, Drawing, Line, Mark, Rule


def crop_before_step(drawing: Drawing, first_step: int) -> Drawing:
    """Return `drawing` with each chart over time starting no earlier than `first_step`."""

    def crop(each: Drawing) -> Drawing:
        return replace(each, charts=[_crop_chart(chart, first_step) for chart in each.charts])

    return cast(Drawing, map_values(crop, drawing)) if first_step else drawing


def _crop_chart(chart: Chart, first_step: int) -> Chart:
    """Return a chart over time without the steps before `first_step`; any other is unchanged."""
    if chart.now is None or chart.x.start >= first_step:
        return chart

    def crop(item: Any) -> Any:
        if isinstance(item, list):
            return listed([map_values(crop, each) for each in item])
        return item and _crop_mark(item, first_step)

    x = replace(chart.x, start=first_step, end=max(chart.x.end, first_step + 1))
    return replace(chart, x=x, marks=crop([*chart.marks]))


def _crop_mark(mark: Mark, first_step: int) -> Mark | None:
    """Return the part of `mark` at or after `first_step`, or None for a rule before it."""
    points: Any = mark.points
    if not isinstance(points, Shapes):
        is_early_rule = isinstance(mark, Rule) and points[0, 0] < first_step
        return None if is_early_rule else replace(mark, points=_crop(mark, points, first_step))
    trail = None if points.trail is None else _crop(mark, points.trail, first_step)
    points = replace(points, points=_crop(mark, points.points, first_step), trail=trail)
    return replace(mark, points=points)


def _crop(mark: Mark, uncut: Floats, first_step: int) -> Floats:
    """Return a mark's points with NaN for those that are too early, or with them on the edge."""
    points, steps = uncut.copy(), uncut[:, 0]
    early = steps < first_step
    if isinstance(mark, Area | Band):
        # An outline that reaches the edge is flattened against it, and any other is dropped.
        outlines = (
            np.arange(len(steps)) // 2 if isinstance(mark, Band) else np.isnan(steps).cumsum()
        )
        points[early, 0] = first_step
        early &= ~np.isin(outlines, outlines[steps >= first_step])
    elif isinstance(mark, Line):
        # A segment that crosses the edge now starts on it.
        for row in np.flatnonzero(early[:-1] & (steps[1:] > first_step)):
            points[row] = first_step, np.interp(first_step, *uncut[row : row + 2].T)
            early[row] = False
    points[early] = np.nan
    return points

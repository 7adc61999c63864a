"""Cropping time-series charts, for a web page that shows a run only from some step onwards."""

from dataclasses import replace

import numpy as np

from vmt_view.marks import Area, Band, Chart, Drawing, Line, Mark, Rule


def crop_before_step(drawing: Drawing, first_step: int) -> Drawing:
    """Return `drawing` with each chart over time starting no earlier than `first_step`."""
    return replace(drawing, charts=[_crop_chart(chart, first_step) for chart in drawing.charts])


def _crop_chart(chart: Chart, first_step: int) -> Chart:
    """Return a chart over time without the steps before `first_step`; any other is unchanged."""
    if chart.now is None or chart.x.start >= first_step:
        return chart
    x = replace(chart.x, start=first_step, end=max(chart.x.end, first_step + 1))
    marks = (_crop_mark(mark, first_step) for mark in chart.marks)
    return replace(chart, x=x, marks=[mark for mark in marks if mark is not None])


def _crop_mark(mark: Mark, first_step: int) -> Mark | None:
    """Return the part of `mark` at or after `first_step`, or None if there is no such part."""
    points, steps = mark.points.copy(), mark.points[:, 0]
    early = steps < first_step
    if not early.any():
        return mark
    if not (steps >= first_step).any():
        return None
    if isinstance(mark, Area | Band):
        points[early, 0] = first_step
        return replace(mark, points=points)
    if isinstance(mark, Line):
        # A segment that crosses the edge now starts on it.
        for row in np.flatnonzero(early[:-1] & (steps[1:] > first_step)):
            points[row] = first_step, np.interp(first_step, *mark.points[row : row + 2].T)
            early[row] = False
    elif isinstance(mark, Rule):
        return None
    clicks = mark.clicks
    if len(clicks) == len(points):
        clicks = [click for click, is_early in zip(clicks, early, strict=True) if not is_early]
    return replace(mark, points=points[~early], clicks=clicks)

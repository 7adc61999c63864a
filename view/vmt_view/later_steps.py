"""Keeping the future out of a picture that must not give away how a run ends."""

from dataclasses import replace

import numpy as np

from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, Rule, join_pieces, split_pieces


def without_later_steps(drawing: Drawing) -> Drawing:
    """Return a drawing whose small charts over time stop at the present step."""
    charts = [until_now(chart) if chart.shape == "small" else chart for chart in drawing.charts]
    return replace(drawing, charts=charts)


def until_now(chart: Chart) -> Chart:
    """Return a chart over time without the data after the present step."""
    if (now := chart.now) is None:
        return chart
    marks: list[Mark] = []
    for mark in chart.marks:
        if isinstance(mark, Line | Points):
            so_far = np.where(mark.points[:, :1] <= now, mark.points, np.nan)
            mark = replace(mark, points=so_far, static=False)
        elif isinstance(mark, Area):
            outlines = (each[each[:, 0] <= now + 0.5] for each in split_pieces(mark.points))
            mark = replace(mark, points=join_pieces(list(outlines)), static=False)
        if not (isinstance(mark, Rule) and mark.points[0, 0] > now):
            marks.append(mark)
    return replace(chart, marks=marks)

"""A figure's legend: one under all its charts, or one beside each row of them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vmt_view.figures.painter import LETTER_WIDTH, Painter
from vmt_view.figures.text import truncate_text
from vmt_view.key import Swatch
from vmt_view.marks import Chart, Line, Mark

_MAX_ENTRIES = 30
_MAX_LABEL_LENGTH = 44


def add_legends(
    figure: Figure,
    swatches: list[Swatch],
    rows: dict[Axes, list[Chart]],
    painter: Painter,
    width: float,
) -> None:
    """Add legends for a map's `swatches` and the charts. `rows` is keyed by each row's last axes.

    All share one legend, unless a line would look the same there as one that means something else.
    """
    by_row = {axes: _labelled_marks(charts) for axes, charts in rows.items()}
    if _has_ambiguous_lines(list(by_row.values())):
        for axes, marks in by_row.items():
            _add_legend(axes, marks, painter, 1, loc="center left", bbox_to_anchor=(1, 0.5))
        return
    marks = [painter.legend_mark(each) for each in dict.fromkeys(_with_headings(swatches))]
    marks += _labelled_marks([chart for charts in rows.values() for chart in charts])
    columns = _count_columns(marks[:_MAX_ENTRIES], painter, width)
    _add_legend(figure, marks, painter, columns, loc="outside lower center")


def _with_headings(swatches: list[Swatch]) -> list[Swatch]:
    """Move each heading into its entries' text, because a legend's rows may break anywhere."""
    entries: list[Swatch] = []
    heading = ""
    for swatch in swatches:
        if swatch.style is None and swatch.text.endswith(":"):
            heading = swatch.text
        elif swatch.under_heading and not swatch.text.startswith(f"{heading[:-1]} "):
            entries.append(replace(swatch, text=f"{heading} {swatch.text}"))
        else:
            entries.append(swatch)
    return entries


def _labelled_marks(charts: list[Chart]) -> list[Mark]:
    """Return one drawn line, area or set of points for each distinct label and colour."""
    drawn = (m for chart in charts for m in chart.marks if np.isfinite(m.points).all(axis=1).any())
    return list({(m.label, m.color): m for m in drawn if m.label}.values())


def _has_ambiguous_lines(rows: list[list[Mark]]) -> bool:
    """Return whether lines of one colour have other labels in one row than in another."""
    labels: dict[str, set[str]] = {}
    for marks in rows:
        lines = [mark for mark in marks if isinstance(mark, Line)]
        for color in {line.color for line in lines}:
            own = {line.label for line in lines if line.color == color}
            if own.isdisjoint(labels.setdefault(color, own)):
                return True
    return False


def _count_columns(marks: list[Mark], painter: Painter, width: float) -> int:
    """Return how many columns spread the entries evenly over the fewest rows that fit `width`."""
    lengths = np.array([min(len(mark.label), _MAX_LABEL_LENGTH) for mark in marks])
    widths = (lengths + 6) * painter.font * LETTER_WIDTH * 0.9
    rows = 1 if widths.sum() <= width else math.ceil(len(marks) / max(width // widths.max(), 1))
    return math.ceil(len(marks) / rows)


def _add_legend(
    parent: Figure | Axes, marks: list[Mark], painter: Painter, columns: int, **placement: Any
) -> None:
    if not marks:
        return
    marks, more = marks[:_MAX_ENTRIES], len(marks) - _MAX_ENTRIES
    # matplotlib fills a column at a time, and a key is read a row at a time.
    marks = [mark for column in range(columns) for mark in marks[column::columns]]
    legend = parent.legend(
        [painter.legend_artist(mark) for mark in marks],
        [truncate_text(mark.label, _MAX_LABEL_LENGTH) for mark in marks],
        ncols=columns,
        title=f"{more:,} more are not listed" if more > 0 else None,
        frameon=False,
        fontsize=painter.font * 0.9,
        labelcolor=painter.theme.text,
        handlelength=1.5,
        columnspacing=1.4,
        **placement,
    )
    legend.get_title().set(color=painter.theme.muted, fontsize=painter.font * 0.9)

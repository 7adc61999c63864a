"""One figure of drawings in columns, with their titles, saved for publishing."""

import os
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from vmt_assets.themes import Theme
from vmt_view.figures.legend import add_legends
from vmt_view.figures.painter import Painter
from vmt_view.figures.text import prepare_text, remove_control_characters, truncate_text
from vmt_view.key import ColorBar, Swatch
from vmt_view.marks import Chart, Drawing, share_axes
from vmt_view.world.map_diagram import MAP_SIZE

METADATA: dict[str, dict[str, None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}
"""The metadata for each format. Without a date, a figure's file is the same every time."""

_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "vmt", "pdf.fonttype": 42, "ps.fonttype": 42}
_PIXELS_PER_INCH = 96
_SHARP_DPI = 288
_HEIGHTS = {"wide": 330, "small": 125, "square": 420}
_BAR_WIDTH = 80
_CAPTION_HEIGHT = 60


@dataclass(frozen=True, slots=True)
class Pane:
    """A drawing in a figure, with the name of its run if two runs are compared."""

    drawing: Drawing
    run: str = ""


def compose_figure(
    panes: Sequence[Pane],
    moment: str,
    theme: Theme,
    size: tuple[int, int] | None,
    caption: str = "",
) -> Figure:
    """Return a figure with the panes side by side, and any `caption` under its title.

    `moment` names the step that is shown. `size` is in pixels, at 96 to the inch. Without it, the
    figure is as large as its charts need.
    """
    rows = _arrange_rows(panes)
    natural = _natural_size(rows)
    bars = sum(isinstance(entry, ColorBar) for entry in panes[0].drawing.key)
    natural = natural[0] + _BAR_WIDTH * bars, natural[1] + (_CAPTION_HEIGHT if caption else 0)
    width, height = size or natural
    fit = min(width / natural[0], height / natural[1])
    painter = Painter(theme, fit, (width / len(panes), height / len(rows)))
    inches, dpi = (width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH), _PIXELS_PER_INCH
    with matplotlib.style.context("default"):
        figure = DiagramFigure(inches, dpi if size else _SHARP_DPI, facecolor=theme.panel)
        FigureCanvasAgg(figure)
        figure.set_layout_engine("constrained", w_pad=0.08 * fit, h_pad=0.05 * fit)
        grid = figure.subplots(len(rows), len(panes), squeeze=False)
        for index, (row, cells) in enumerate(zip(rows, grid, strict=True)):
            for chart, axes in zip(row, cells, strict=True):
                painter.paint_chart(axes, chart, last=index == len(rows) - 1)
        charts = [chart for row in rows for chart in row if chart]
        _add_titles(figure, panes, _step_suffix(charts, moment), caption, painter)
        key = [entry for pane in panes for entry in pane.drawing.key]
        for bar in reversed(dict.fromkeys(each for each in key if isinstance(each, ColorBar))):
            painter.paint_color_bar(figure, list(grid[0]), bar)
        swatches = [entry for entry in key if isinstance(entry, Swatch)]
        by_row = {cells[-1]: [*filter(None, row)] for row, cells in zip(rows, grid, strict=True)}
        add_legends(figure, swatches, by_row, painter, width)
        prepare_text(figure)
    return figure


def _arrange_rows(panes: Sequence[Pane]) -> list[list[Chart | None]]:
    """Arrange the panes' charts in rows, with charts of the same thing on the same scales."""
    columns: list[dict[tuple[str, int], Chart]] = [{} for _ in panes]
    for column, pane in zip(columns, panes, strict=True):
        for chart in pane.drawing.charts:
            column[chart.title, sum(title == chart.title for title, _ in column)] = chart
    rows = []
    for key in dict.fromkeys(key for column in columns for key in column):
        charts = share_axes([column[key] for column in columns if key in column])
        rows.append([charts.pop(0) if key in column else None for column in columns])
    return rows


def _natural_size(rows: list[list[Chart | None]]) -> tuple[float, float]:
    """Return the width and height in pixels that a figure of these charts has by default."""
    chart, columns = next(filter(None, rows[0])), len(rows[0])
    width = 520 if chart.shape == "square" else 640 if columns == 1 else 460
    if chart.shape == "map":
        across, down = (abs(axis.end - axis.start) for axis in (chart.x, chart.y))
        cell = min(MAP_SIZE[0] / across, MAP_SIZE[1] / down)
        return max(across * cell + 80, 520) * columns, down * cell + 150
    height = sum(_HEIGHTS[next(filter(None, row)).shape] for row in rows)
    return width * columns, max(height, 220) + 90


def _step_suffix(charts: list[Chart], moment: str) -> str:
    """Return the end of a figure's title, which says what step it shows."""
    if any(chart.now is None for chart in charts):
        return f", at {moment}"
    if all((chart.now or 0) >= chart.x.end for chart in charts):
        return ""
    shows_later = any(chart.shape == "small" for chart in charts)
    return f", {'faded after' if shows_later else 'up to'} {moment}"


def _add_titles(
    figure: Figure, panes: Sequence[Pane], step_suffix: str, caption: str, painter: Painter
) -> None:
    """Add the figure's title, ending in `step_suffix`, and headings that tell its panes apart."""
    titles, text_color = [pane.drawing.title for pane in panes], painter.theme.text
    shared, letters = len(set(titles)) == 1, painter.letters_across
    title = truncate_text(titles[0], 150) + step_suffix if shared else step_suffix[2:].capitalize()
    scale = 1 if caption else 1.15
    width = max(int(letters * len(panes) / (scale + 0.05)), 10)
    lines = (textwrap.fill(text, width) for text in (title, truncate_text(caption, 400)) if text)
    figure.suptitle("\n".join(lines), fontsize=painter.font * scale, color=text_color)
    for axes, pane in zip(figure.axes, panes, strict=False):
        if words := " · ".join(filter(None, (pane.run, "" if shared else pane.drawing.title))):
            painter.paint_heading(axes, words, pane.drawing.charts[0])


class DiagramFigure(Figure):
    """A figure that saves text as text, in TrueType fonts, whatever `rcParams` holds."""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure. It takes matplotlib's arguments, which override the defaults here."""
        remove_control_characters(self)
        if isinstance(fname, PdfPages):
            # Its fonts are embedded when it closes, so its pages must use the caller's settings.
            super().savefig(fname, **options)  # type: ignore[arg-type]
            return
        name = os.fsdecode(fname) if isinstance(fname, str | os.PathLike) else ""
        file_format = options.get("format") or Path(name).suffix[1:]
        if dates := METADATA.get(file_format.lower()):
            options["metadata"] = dates | (options.get("metadata") or {})
        with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
            # The user has been told of these letters already, and only once.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            super().savefig(fname, **options)

"""Figures of what the window shows: its diagram alone, or its whole picture as a slide."""

from collections.abc import Iterable
from dataclasses import replace

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from vmt_recorder.errors import RecordingError
from vmt_view.box import Box
from vmt_view.catalogue import DIAGRAMS
from vmt_view.figures.build import COLUMNS
from vmt_view.figures.page import DiagramFigure, Pane, compose_figure
from vmt_view.figures.text import prepare_text
from vmt_view.marks import Drawing
from vmt_view.playback.run_set import RunSet
from vmt_view.side_panel import draw_diagram, panel_subject, resolve_view
from vmt_view.state.view import ViewState

_SLIDE_HEIGHT_INCHES = 7.5
"""The height of a slide in PowerPoint, Keynote and Impress."""
_POINTS_PER_INCH = 72
_FONT_SIZE_PER_LINE_HEIGHT = 0.75


def panel_figure(runs: RunSet, view: ViewState) -> Figure:
    """Return the diagram of a view's side panel as a vector figure. Raises `RecordingError`."""
    view = resolve_view(runs, view.at(view.clock.frame))
    diagram = DIAGRAMS[view.panel or ""]
    if (subject := panel_subject(runs, view, diagram)) is None:
        raise RecordingError("This step cannot be read, so there is no diagram. Choose another.")
    subject = replace(subject, columns=COLUMNS, has_readings=False)
    drawings = draw_diagram(diagram, subject, view.reveal)
    names = subject.comparison.names if subject.comparison and drawings[1:] else [""]
    panes = [
        Pane(drawing, name)
        for drawing, name in zip(drawings, names, strict=True)
        if isinstance(drawing, Drawing) and drawing.charts
    ]
    if not panes:
        raise RecordingError("The diagram has nothing to draw at this step. Choose another.")
    clock, step = subject.run.shown_clock, subject.frame.step
    moment = (clock and clock.describe(step)) or f"step {step:,}"
    return compose_figure(panes, moment.lower(), view.theme, None)


def slide_figure(pixels: NDArray[np.uint8], texts: Iterable[tuple[str, Box]]) -> Figure:
    """Return a page that a picture fills. `pixels` has its rows of RGB values.

    `texts` are the picture's words and their boxes. They are laid over it invisibly, so that they
    can be searched, copied and read aloud.
    """
    height, width = pixels.shape[:2]
    inches_per_pixel = _SLIDE_HEIGHT_INCHES / height
    with matplotlib.style.context("default"):
        figure = DiagramFigure((width * inches_per_pixel, _SLIDE_HEIGHT_INCHES))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        axes.imshow(pixels, interpolation="none", aspect="auto")
        for text, box in texts:
            # Only the title of a vertical axis has words in a box that is taller than it is wide.
            is_turned = len(text) > 3 and box.height > box.width
            line_inches = (box.width if is_turned else box.height) * inches_per_pixel
            size = line_inches * _POINTS_PER_INCH * _FONT_SIZE_PER_LINE_HEIGHT
            place = {"ha": "center", "va": "center", "rotation": 90 if is_turned else 0}
            axes.text(*box.center, text, place, fontsize=size, alpha=0)
        prepare_text(figure)
    return figure

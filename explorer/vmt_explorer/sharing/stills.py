"""Still pictures of the end of a lesson's scene, for a reader whose browser runs no scripts."""

import io
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from vmt_assets.themes import LIGHT
from vmt_lessons.note_targets import locate_on_axes, points_into_world
from vmt_lessons.scenes import Scene
from vmt_recorder.accounts import read_account
from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunReader, describe_step, without_run_folders
from vmt_view.arrangement.arranger import AxisNames
from vmt_view.box import Point
from vmt_view.catalogue import DIAGRAMS
from vmt_view.diagram import Diagram, Subject
from vmt_view.figures.page import Pane, compose_figure
from vmt_view.marks import Card, Chart, Drawing, Footnote, Text, share_axes
from vmt_view.plane import plane_of
from vmt_view.playback.run_set import RunView
from vmt_view.side_panel import current_panel, panel_drawings
from vmt_view.state.view import ViewState
from vmt_view.world.map_diagram import world_diagram

_WIDTH = 400
_HEIGHTS = {"wide": 330, "small": 140, "square": 400}
_DOTS_PER_INCH = 168
"""A picture is about as wide as a phone, and has 1.75 dots for each of its nominal pixels."""
_COLORS = 64
_NOTE_DIRECTIONS = (1, 1), (-1, 1), (1, -1), (-1, -1)
_NOTE_OFFSET = 0.09
"""How far a note's number stands from its target, as a fraction of each axis."""

_Note = tuple[int, int, Point]
"""A note's number, the index of its chart, and its target as fractions of that chart's axes."""


@dataclass(frozen=True, slots=True)
class Still:
    """One picture of a scene. Stills that would look the same are equal.

    `moment` names the step. The drawing's cards and footnotes are not in the picture.
    """

    title: str
    moment: str
    drawing: Drawing = field(hash=False)
    notes: tuple[_Note, ...] = ()

    def to_png(self) -> bytes:
        size = _WIDTH, max(sum(map(_height, self.drawing.charts)), 240)
        pane = Pane(replace(self.drawing, title=self.title))
        figure = compose_figure([pane], self.moment, LIGHT, size)
        _draw_notes(figure, self.notes)
        # Unlike `savefig`, this draws the figure only once.
        figure.set_dpi(_DOTS_PER_INCH)
        canvas: Any = figure.canvas
        with matplotlib.style.context("default"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            pixels, shape = canvas.print_to_buffer()
        picture, png = Image.frombytes("RGBA", shape, pixels).convert("RGB"), io.BytesIO()
        picture.quantize(_COLORS, Image.Quantize.FASTOCTREE).save(png, "PNG")
        return png.getvalue()


def _height(chart: Chart) -> int:
    """Return the pixels that a chart needs, with its share of the title and the legend."""
    if chart.shape != "map":
        return _HEIGHTS[chart.shape]
    across, down = (abs(axis.end - axis.start) for axis in (chart.x, chart.y))
    return round(min(down / across, 1) * (_WIDTH - 40)) + 90


def _draw_notes(figure: Figure, notes: tuple[_Note, ...]) -> None:
    """Draw each note's number with an arrow, inside the axes and away from the other notes."""
    taken = [spot for _, _, spot in notes]
    for number, index, (x, y) in notes:
        places = [(x + a * _NOTE_OFFSET, y + b * _NOTE_OFFSET) for a, b in _NOTE_DIRECTIONS]
        place = max(
            (each for each in places if min(each) > 0 and max(each) < 1),
            key=lambda each: min(_NOTE_OFFSET, *(math.dist(each, other) for other in taken)),
            default=places[0],
        )
        taken.append(place)
        figure.axes[index].annotate(
            str(number),
            (x, y),
            place,
            xycoords="axes fraction",
            color=LIGHT.panel,
            ha="center",
            va="center",
            bbox={"boxstyle": "circle,pad=0.25", "color": LIGHT.text},
            arrowprops={"arrowstyle": "->", "color": LIGHT.text},
            zorder=10,
            in_layout=False,
        )


def scene_stills(scene: Scene) -> list[Still | str]:
    """Return a scene's worlds, then its diagrams, each followed by the words that go with it."""
    try:
        parts = list(_scene_parts(scene))
    except RecordingError as error:
        parts = [str(error)]
    return [without_run_folders(p, *scene.runs) if isinstance(p, str) else p for p in parts]


def _scene_parts(scene: Scene) -> Iterator[Still | str]:
    view = replace(scene.final_view, theme=LIGHT)
    if not (scene.staging.diagram_alone or scene.runs.has_only_series):
        for side, shown in enumerate(scene.runs.views(view)):
            yield _world_still(scene, side, shown)
    if diagram := DIAGRAMS.get(current_panel(scene.runs, view) or ""):
        yield from _diagram_stills(scene, view, diagram)


def _world_still(scene: Scene, side: int, shown: RunView) -> Still | str:
    """Return the whole of one run's world, with its selected agents named."""
    run, view, runs = shown.run, shown.view, scene.runs
    if (frame := shown.frame) is None:
        return "The recording of this step cannot be read."
    notes = {
        number: note
        for number, (note, note_side) in enumerate(scene.callouts, 1)
        if note_side == side and points_into_world(scene, note)
    }
    noted = (int(note.agent) for note in notes.values() if note.agent is not None)
    alive = set(frame.agents.id.tolist())
    agents = tuple(each for each in dict.fromkeys((*view.selection, *noted)) if each in alive)
    diagram = world_diagram(runs.arranger, AxisNames(view.x, view.y))
    drawing = diagram.draw(Subject(run, shown.looks, LIGHT, frame, agents))
    chart, plane = drawing.charts[0], plane_of(run.world)
    labels = (each for each in chart.marks if isinstance(each, Text) and each.layer == "names")
    names = dict(zip(agents, labels, strict=True))
    spots = list[_Note]()
    for number, note in notes.items():
        if note.agent is not None:
            points = names[int(note.agent)].points
        else:
            points = np.column_stack(plane.project(*np.array([note.place]).T)) - plane.start
        spots += [
            (number, 0, (float(chart.x.fraction(x)), float(chart.y.fraction(y)))) for x, y in points
        ]
    # A note's number stands where the name of its agent would.
    unselected = [mark for agent, mark in names.items() if agent not in view.selection]
    chart = replace(chart, marks=[mark for mark in chart.marks if mark not in unselected])
    drawing = replace(drawing, charts=[chart])
    name = runs.comparison.name_of(run) if runs.comparison else runs.titles[run]
    return Still(name or "The world", _moment(run, frame.step), drawing, tuple(spots))


def _diagram_stills(scene: Scene, view: ViewState, diagram: Diagram) -> Iterator[Still | str]:
    """Yield the scene's diagram, or one for each run of a fork, on the same scales."""
    runs, step = scene.runs, scene.step_range[1]
    drawings = panel_drawings(runs, view)
    charts = [chart for each in drawings if isinstance(each, Drawing) for chart in each.charts]
    charts = share_axes(charts) if len(drawings) > 1 and charts else charts
    targets = {
        number: target
        for number, callout in enumerate(scene.callouts, 1)
        if not points_into_world(scene, callout.note) and (target := locate_on_axes(scene, callout))
    }
    names = runs.comparison.names if runs.comparison and drawings[1:] else [runs.titles[runs.main]]
    if diagram.shows_both(runs.fork_comparison):
        names = [None]
    start = 0
    for name, drawing in zip(names, drawings, strict=False):
        if isinstance(drawing, str):
            yield drawing
            continue
        end = start + len(drawing.charts)
        notes = tuple((n, i - start, spot) for n, (i, spot) in targets.items() if start <= i < end)
        if own := [replace(chart, reading_at=None) for chart in charts[start:end]]:
            title = f"{diagram.title}: {name}" if name else diagram.title
            yield Still(title, _moment(runs.main, step), Drawing("", own), notes)
        yield from map(_to_sentence, drawing.texts)
        start = end
    if diagram.name == "inspector" and view.agent is not None:
        account = read_account(runs.main, step, view.agent)
        yield " ".join(filter(None, (account.what, account.why))) if account else ""


def _moment(run: RunReader, step: int) -> str:
    return describe_step(run.shown_clock, step).lower()


def _to_sentence(words: Card | Footnote) -> str:
    if isinstance(words, Footnote):
        return words.text
    return "\n".join((": ".join(filter(None, (words.title, words.reading))), *words.lines))

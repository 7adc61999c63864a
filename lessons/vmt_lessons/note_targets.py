"""Finding where in the diagram or the world the arrow of a scene's note should point."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_lessons.scenes import Callout, Scene
from vmt_lessons.schema import NoteTable
from vmt_recorder.model import Floats
from vmt_view.box import Box, Point
from vmt_view.catalogue import DIAGRAMS
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, Rule, share_axes, split_pieces
from vmt_view.picture_layout import is_in_view
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import mark_layers
from vmt_view.side_panel import current_panel, panel_drawings
from vmt_view.state.view import ViewState

_CHECKED_PICTURE_SIZE = 640, 360
_TYPICAL_PLOT_SHAPE = Box(0, 0, 6, 4)
_FRACTIONS_ALONG_LINE = 0.5, 0.65, 0.35, 0.8, 0.2, 0.9, 0.1
"""The places along a line that a note may point at, with the best first."""


class PlotArea(NamedTuple):
    """A chart, and the rectangle between its axes in drawing units, with y pointing down.

    `tolerance` is the smallest distance that matters in those units.
    """

    chart: Chart
    box: Box
    tolerance: float = 2

    def project(self, points: Floats) -> Floats:
        """Convert points from the chart's data coordinates to drawing coordinates."""
        with np.errstate(all="ignore"):
            across, up = self.chart.x.fraction(points[:, 0]), self.chart.y.fraction(points[:, 1])
        fractions = np.column_stack((across, 1 - up)).clip(-1, 2)
        return np.asarray(fractions * self.box.size + self.box.topleft)


class ChartTarget(NamedTuple):
    """The `points` in a chart where a note's arrow may end, and the `radius` of the shape there."""

    chart_index: int
    points: list[Point]
    radius: float


@lru_cache(maxsize=48)
def panel_charts(runs: RunSet, view: ViewState) -> list[Chart]:
    """Return the charts that a view's side panel shows, in the order in which they are painted."""
    diagram, frame = DIAGRAMS.get(current_panel(runs, view) or ""), runs.views(view)[0].frame
    needs_agent = diagram and diagram.agents == 1 and diagram.name != "inspector" and view.selection
    if needs_agent and frame and frame.agents.row_of(view.selection[0]) is None:
        return []
    drawings = panel_drawings(runs, view)
    charts = [chart for each in drawings if isinstance(each, Drawing) for chart in each.charts]
    return share_axes(charts) if len(drawings) > 1 else charts


def drawn_layers(scene: Scene) -> frozenset[str]:
    """Return the names of the diagram's layers that draw something at the end of a scene."""
    charts = panel_charts(scene.runs, scene.final_view)
    marks = ((chart, mark) for chart in charts for mark in chart.marks if split_pieces(mark.points))
    return frozenset(name for chart, mark in marks for name in mark_layers(chart, mark))


def points_into_world(scene: Scene, note: NoteTable) -> bool:
    """Return True if a note's arrow points at the map of the agents, and not at the diagram."""
    return note.layer is None and note.point is None and not scene.staging.diagram_alone


def check_note_target_is_visible(scene: Scene, callout: Callout) -> None:
    """Raise `ValueError` unless the end of the scene shows what a note points at."""
    note, step = callout.note, scene.run.step_at(scene.last)
    x, y = map(float, note.point or note.place or (0, 0))
    if points_into_world(scene, note):
        view = replace(scene.final_view, caption=None)
        target = (x, y) if note.agent is None else int(note.agent)
        if is_in_view(scene.runs, view, _CHECKED_PICTURE_SIZE, target, callout.side):
            return
    elif locate_on_axes(scene, callout):
        return
    if note.layer is not None:
        raise ValueError(f"at step {step:,} the scene shows nothing of the layer {note.layer}.")
    if note.agent is not None:
        raise ValueError(f"at step {step:,} agent {note.agent} is not in the picture.")
    where = "inside a diagram’s axes" if note.point else "in the part of the world that is shown"
    raise ValueError(f"[{x:g}, {y:g}] is not {where}.")


def locate_on_axes(scene: Scene, callout: Callout) -> tuple[int, Point] | None:
    """Return the index of the chart that a note's arrow points at, and the place in that chart.

    The place is a fraction of each axis. Return None if no chart shows the note's target.
    """
    charts, box = panel_charts(scene.runs, scene.final_view), _TYPICAL_PLOT_SHAPE
    plots = [PlotArea(chart, box, tolerance=box.height / 100) for chart in charts]
    if target := find_chart_target(scene, callout, plots):
        x, y = target.points[0]
        return target.chart_index, (x / box.width, 1 - y / box.height)
    return None


def find_chart_target(
    scene: Scene, callout: Callout, plots: Sequence[PlotArea]
) -> ChartTarget | None:
    """Return where a note's arrow may end, in the first of `plots` that shows its target."""
    indexed, run_color = list(enumerate(plots)), None
    if comparison := scene.runs.fork_comparison:
        run = scene.runs[callout.side]
        # A diagram of one moment is drawn once for each run. Others give each run a colour.
        if len(plots) == 2 and plots[0].chart.shape != "small":
            indexed = [indexed[comparison.runs.index(run)]]
        else:
            run_color = comparison.run_color(run, scene.view.theme)
    for index, plot in indexed:
        for points, radius in _candidate_points(callout.note, plot, run_color):
            if len(inside := _points_inside(points, plot.box, plot.tolerance)):
                return ChartTarget(index, [(x, y) for x, y in inside.tolist()], radius)
    return None


def _candidate_points(
    note: NoteTable, plot: PlotArea, run_color: str | None
) -> Iterator[tuple[Floats, float]]:
    """Yield the points and radius of each chart shape that a note could point at, best first.

    Shapes in `run_color`, the colour of the run that the note is about, are preferred.
    """
    chart = plot.chart
    if note.point is not None:
        dots = [mark for mark in chart.marks if isinstance(mark, Points)]
        radii = [dot.size / 2 for dot in dots if (dot.points == note.point).all(axis=1).any()]
        yield plot.project(np.array([note.point])), max(radii, default=0)
    elif note.agent is not None:
        for mark in chart.marks:
            shapes = split_pieces(mark.points) if isinstance(mark, Area) else mark.points[:, None]
            for shape, click in zip(shapes, mark.clicks, strict=False):
                if click.selection == (note.agent,):
                    yield plot.project(shape).mean(axis=0, keepdims=True), 8
    else:
        marks = [mark for mark in chart.marks if note.layer in mark_layers(chart, mark)]
        marks = [mark for mark in marks if mark.color == run_color] or marks
        for mark in sorted(marks, key=_target_priority)[::-1]:
            if pieces := split_pieces(plot.project(mark.points)):
                yield _points_on_mark(mark, pieces, plot)


def _target_priority(mark: Mark) -> int:
    """Score a chart shape as a target for an arrow. A single point scores highest."""
    if isinstance(mark, Points):
        return 4 if len(mark.points) == 1 else 1
    return 3 if isinstance(mark, Area) and mark.label else 2 if isinstance(mark, Line) else 0


def _points_on_mark(mark: Mark, pieces: list[Floats], plot: PlotArea) -> tuple[Floats, float]:
    """Return the points on a chart shape where an arrow may end, and the gap to leave there.

    `pieces` are the shape's unbroken parts, in drawing coordinates.
    """
    box = plot.box
    if isinstance(mark, Rule):
        return np.array([(pieces[0][0, 0], box.center[1])]), 0
    if isinstance(mark, Area):
        outlines = [piece.clip(box.topleft, (box.right, box.bottom)) for piece in pieces]
        # In a row of bars, choose the one that has half of their total area before it.
        areas = np.cumsum([np.ptp(outline, axis=0).prod() for outline in outlines])
        return _point_inside_polygon(outlines[int(np.searchsorted(areas, areas[-1] / 2))]), -2
    if isinstance(mark, Line):
        pieces = [_resample_line(piece, plot.tolerance) for piece in pieces]
    if len(points := _points_inside(np.vstack(pieces), box)):
        points = points[(np.array(_FRACTIONS_ALONG_LINE) * len(points)).astype(int)]
    return points, mark.size / 2 + 2 if isinstance(mark, Points) else 1


def _points_inside(points: Floats, box: Box, margin: float = 0) -> Floats:
    low, high = np.subtract(box.topleft, margin), np.add((box.right, box.bottom), margin)
    return np.asarray(points[((points >= low) & (points <= high)).all(axis=1)])


def _resample_line(line: Floats, spacing: float) -> Floats:
    """Return evenly spaced points along a line."""
    distances = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    samples = np.linspace(0, distances[-1], int(distances[-1] / spacing) + 2)
    return np.column_stack([np.interp(samples, distances, column) for column in line.T])


def _point_inside_polygon(outline: Floats) -> Floats:
    """Return a point inside a polygon, halfway across. A centroid may lie outside a crescent."""
    x = (outline[:, 0].min() + outline[:, 0].max()) / 2
    starts, ends = outline, np.roll(outline, -1, axis=0)
    crosses = (starts[:, 0] <= x) != (ends[:, 0] <= x)
    if not crosses.any():
        return outline[:1]
    (x0, y0), (x1, y1) = starts[crosses].T, ends[crosses].T
    spans = np.sort(y0 + (y1 - y0) * (x - x0) / (x1 - x0)).reshape(-1, 2)
    return np.array([(x, spans[np.ptp(spans, axis=1).argmax()].mean())])

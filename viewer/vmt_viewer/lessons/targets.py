"""Where in a picture a note's arrow may end."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pygame import Rect

from vmt_recorder.model import Floats
from vmt_view.box import Point
from vmt_view.marks import Area, Chart, Line, Mark, Points, Rule, split_pieces
from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import mark_layers
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.scenes import Callout
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.paint.charts import pixels_in
from vmt_viewer.picture import Picture, draw

_REHEARSAL_SIZE = 640, 360
_ALONG_A_LINE = 0.5, 0.65, 0.35, 0.8, 0.2, 0.9, 0.1


class Target(NamedTuple):
    """An arrow stops `radius` short of `at`. Its label belongs inside `room`."""

    at: Point
    radius: float
    room: Rect


def targets_of(picture: Picture, runs: RunSet, callout: Callout) -> list[Target]:
    """One place or, along a line, a choice of them. There is none for what is out of sight."""
    note, world = callout.note, picture.worlds[callout.side]
    if note.layer is not None or note.point is not None or world is None:
        return next(filter(None, _in_charts(picture, runs, callout)), [])
    if note.agent is None:
        at, radius = world.viewport.pixel(*note.place or (0, 0)), 0.0
    elif (row := world.row_of(note.agent)) is None:
        return []
    else:
        at, radius = world.position(row), world.size[row] / 2 + picture.canvas.px(6)
    room = Rect(world.viewport.box)
    return [Target(at, radius, room)] if room.collidepoint(at) else []


def check_callout(runs: RunSet, view: ViewState, callout: Callout) -> None:
    """Raise `ValueError` unless the view shows what the note is about."""
    if targets_of(rehearsal(runs, view), runs, callout):
        return
    note, step = callout.note, runs.main.step_at(view.clock.frame)
    if note.layer is not None:
        raise ValueError(f"at step {step:,} the scene shows nothing of the layer {note.layer}.")
    if note.agent is not None:
        raise ValueError(f"at step {step:,} agent {note.agent} is not in the picture.")
    x, y = note.point or note.place or (0, 0)
    where = "inside a diagram’s axes" if note.point else "in the part of the world that is shown"
    raise ValueError(f"[{x:g}, {y:g}] is not {where}.")


def drawn_layers(picture: Picture) -> frozenset[str]:
    charts = (chart for chart, _ in picture.canvas.charts)
    marks = ((chart, mark) for chart in charts for mark in chart.marks if split_pieces(mark.points))
    return frozenset(name for each in marks for name in mark_layers(*each))


def rehearsal(runs: RunSet, view: ViewState) -> Picture:
    """A small picture of a view, from which to learn what it shows."""
    return _rehearsal(runs, replace(view, caption=None))


@lru_cache(maxsize=48)
def _rehearsal(runs: RunSet, view: ViewState) -> Picture:
    return draw(new_surface(_REHEARSAL_SIZE), runs, view)


def _in_charts(picture: Picture, runs: RunSet, callout: Callout) -> Iterator[list[Target]]:
    note, canvas, color = callout.note, picture.canvas, None
    charts = canvas.charts
    if runs.fork_comparison:
        own = runs[callout.side]
        color = runs.fork_comparison.run_color(own, canvas.theme)
        # A diagram of one moment is drawn once for each run.
        if len(charts) == 2 and charts[0][0].shape != "small":
            charts, color = [charts[runs.fork_comparison.runs.index(own)]], None
    for chart, rect in charts:
        if note.point is not None:
            found = [
                (pixels_in(chart, rect, np.array([note.point])), _radius_at(note.point, chart))
            ]
        elif note.agent is not None:
            found = [(spot, 8.0) for spot in _spots_of(note.agent, chart, rect)]
        else:
            marks = [mark for mark in chart.marks if note.layer in mark_layers(chart, mark)]
            marks = [mark for mark in marks if mark.color == color] or marks
            found = [_spots_on(mark, chart, rect) for mark in sorted(marks, key=_sharpness)[::-1]]
        for spots, radius in found:
            inside = (at for at in spots.tolist() if rect.inflate(4, 4).collidepoint(at))
            yield [Target((x, y), canvas.px(radius + 2), rect) for x, y in inside]


def _radius_at(point: Point, chart: Chart) -> float:
    """That of any dot or face which is there."""
    dots = (mark for mark in chart.marks if isinstance(mark, Points))
    return max((m.size / 2 for m in dots if (m.points == point).all(axis=1).any()), default=0)


def _sharpness(mark: Mark) -> int:
    """Of a layer's marks, a lone point is the best to point at."""
    if isinstance(mark, Points):
        return 4 if len(mark.points) == 1 else 1
    return 3 if isinstance(mark, Area) and mark.label else 2 if isinstance(mark, Line) else 0


def _spots_of(agent: int, chart: Chart, rect: Rect) -> Iterator[Floats]:
    """An agent's own point or bar."""
    for mark in chart.marks:
        shapes = split_pieces(mark.points) if isinstance(mark, Area) else mark.points[:, None]
        for shape, click in zip(shapes, mark.clicks, strict=False):
            if click.selection == (agent,):
                yield pixels_in(chart, rect, shape).mean(axis=0, keepdims=True)


def _spots_on(mark: Mark, chart: Chart, rect: Rect) -> tuple[Floats, float]:
    pixels = pixels_in(chart, rect, mark.points)
    pieces = split_pieces(pixels)
    if not pieces:
        return pixels[:0], 0
    if isinstance(mark, Rule):
        return np.array([(pixels[0, 0], rect.centery)]), 0
    if isinstance(mark, Area):
        bounded = [piece.clip(rect.topleft, rect.bottomright) for piece in pieces]
        # Of a row of bars, the one that has half of their area before it.
        so_far = np.cumsum([np.ptp(piece, axis=0).prod() for piece in bounded])
        return _middle(bounded[int(np.searchsorted(so_far, so_far[-1] / 2))]), -2
    if isinstance(mark, Line):
        pieces = [_evenly(piece) for piece in pieces]
    points = np.vstack(pieces)
    points = points[((points >= rect.topleft) & (points <= rect.bottomright)).all(axis=1)]
    ranks = (np.array(_ALONG_A_LINE) * len(points)).astype(int)[: len(points) and None]
    return points[ranks], mark.size / 2 + 2 if isinstance(mark, Points) else 1


def _evenly(line: Floats) -> Floats:
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    at = np.linspace(0, along[-1], int(along[-1] / 2) + 2)
    return np.column_stack([np.interp(at, along, column) for column in line.T])


def _middle(outline: Floats) -> Floats:
    """Halfway up the outline's inside, at halfway across. Its centre may lie outside a crescent."""
    x = (outline[:, 0].min() + outline[:, 0].max()) / 2
    starts, ends = outline, np.roll(outline, -1, axis=0)
    crossing = (starts[:, 0] <= x) != (ends[:, 0] <= x)
    if not crossing.any():
        return outline[:1]
    (x0, y0), (x1, y1) = starts[crossing].T, ends[crossing].T
    heights = np.sort(y0 + (y1 - y0) * (x - x0) / (x1 - x0)).reshape(-1, 2)
    return np.array([(x, heights[np.ptp(heights, axis=1).argmax()].mean())])

"""Drawing a scene's notes: labels with arrows, each placed where it hides the least."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import hex_to_rgb
from vmt_lessons.note_targets import PlotArea, find_chart_target, points_into_world
from vmt_lessons.scenes import Callout, Scene
from vmt_recorder.model import Floats
from vmt_view.box import Box, Point
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.prose import Prose, typeset
from vmt_viewer.picture import Picture, draw

_TEXT_SIZES, _MAX_TEXT_BOX, _PADDING = (19, 17, 15), (230, 110), (20, 10)
_ARROW_LENGTHS = 38, 60, 85, 120, 170, 230
_DIRECTION_COUNT = 24
_CELL_PIXELS = 4
_TEXT_CELL_COST = 30
"""The cost of covering a cell of text or of another note. A cell with a sharp edge costs 1."""


class _ArrowTarget(NamedTuple):
    """A point that an arrow stops `radius` short of, and the `bounds` that its label stays in."""

    point: Point
    radius: float
    bounds: Box


class _LabelPlacement(NamedTuple):
    """The index of the target that a note uses, and the offset from there to its label's centre."""

    target_index: int
    offset: Point


def draw_notes(picture: Picture, scene: Scene, count: float) -> None:
    """Draw the first `count` notes of a scene. With a fraction, the last arrow is partly drawn."""
    canvas, color = picture.canvas, picture.canvas.theme.text
    placements = _place_labels(scene, canvas.rect.size)
    for index, (callout, placement) in enumerate(zip(scene.callouts, placements, strict=True)):
        if index < count and placement and (targets := _find_targets(picture, scene, callout)):
            target = targets[min(placement.target_index, len(targets) - 1)]
            text, fraction = _typeset_label(canvas, callout), min(count - index, 1)
            rect = _label_rect(canvas, text, target, placement.offset)
            (x, y), (tip_x, tip_y) = _arrow_ends(rect, target)
            tip = x + (tip_x - x) * fraction, y + (tip_y - y) * fraction
            canvas.arrow((x, y), tip, color, 2.2 * canvas.scale, canvas.scale)
            canvas.box(rect, color, 7)
            text.draw(canvas, (rect.centerx, rect.centery - text.height / 2))


def _find_targets(picture: Picture, scene: Scene, callout: Callout) -> list[_ArrowTarget]:
    """Return the pixels that a note may point at: several along a line, or none if it is hidden."""
    canvas, note = picture.canvas, callout.note
    if not points_into_world(scene, note):
        plots = [PlotArea(chart, Box(*rect)) for chart, rect in canvas.charts]
        if not (found := find_chart_target(scene, callout, plots)):
            return []
        radius, box = float(canvas.px(found.radius + 2)), plots[found.chart_index].box
        return [_ArrowTarget(point, radius, box) for point in found.points]
    if (world := picture.worlds[callout.side]) is None:
        return []
    if note.agent is None:
        point, radius = world.viewport.pixel(*note.place or (0, 0)), 0.0
    elif (row := world.row_of(int(note.agent))) is None:
        return []
    else:
        point, radius = world.position(row), world.size[row] / 2 + canvas.px(6)
    box = world.viewport.box
    # Agents who share a cell at the world's edge may be spread a little beyond it.
    is_in_view = box.inflate(round(radius), round(radius)).contains_point(point)
    return [_ArrowTarget(point, radius, box)] if is_in_view else []


def _typeset_label(canvas: Canvas, callout: Callout) -> Prose:
    size = canvas.px(_MAX_TEXT_BOX[0]), canvas.px(_MAX_TEXT_BOX[1])
    return typeset(canvas, callout.note.text, size, _TEXT_SIZES, canvas.theme.background, bold=True)


def _label_rect(canvas: Canvas, text: Prose, target: _ArrowTarget, offset: Point) -> Rect:
    """Return the rectangle of a note's label, `offset` from its target but kept in bounds."""
    rect = Rect(0, 0, text.width, text.height).inflate(*map(canvas.px, _PADDING))
    rect.center = round(target.point[0] + offset[0]), round(target.point[1] + offset[1])
    return rect.clamp(target.bounds).clamp(canvas.rect)


def _arrow_ends(label: Rect, target: _ArrowTarget) -> tuple[Point, Point]:
    """Return an arrow's start, at the label's nearest point within its corners, and its tip."""
    (x, y), core = target.point, label.inflate(-label.height // 2, -label.height // 2)
    start = min(max(x, core.left), core.right), min(max(y, core.top), core.bottom)
    fraction = target.radius / max(math.dist(start, target.point), 1)
    return start, (x + (start[0] - x) * fraction, y + (start[1] - y) * fraction)


@lru_cache(maxsize=4)
def _place_labels(scene: Scene, size: tuple[int, int]) -> list[_LabelPlacement | None]:
    """Place each note's label on the scene's final picture, so that labels never jump."""
    picture = draw(new_surface(size), scene.runs, scene.final_view)
    canvas, placements = picture.canvas, list[_LabelPlacement | None]()
    grid = _covering_costs(canvas)
    targets_by_note = [_find_targets(picture, scene, callout) for callout in scene.callouts]
    for fixed in (targets[0] for targets in targets_by_note if len(targets) == 1):
        side = 2 * (fixed.radius + canvas.unit)
        _cells_under(grid, Rect(fixed.point, (0, 0)).inflate(side, side))[:] += 2
    for callout, targets in zip(scene.callouts, targets_by_note, strict=True):
        text = _typeset_label(canvas, callout)
        costs = dict(_placement_costs(canvas, grid, text, targets))
        placements.append(best := min(costs, key=costs.__getitem__, default=None))
        if best is not None:
            target = targets[best.target_index]
            rect = _label_rect(canvas, text, target, best.offset)
            _cells_under(grid, rect.inflate(canvas.unit, canvas.unit))[:] = _TEXT_CELL_COST
            grid[_cells_along(grid, *_arrow_ends(rect, target))] = _TEXT_CELL_COST / 3
    return placements


def _placement_costs(
    canvas: Canvas, grid: Floats, text: Prose, targets: list[_ArrowTarget]
) -> Iterator[tuple[_LabelPlacement, float]]:
    """Yield each possible placement of a label, with a cost for what it covers and its distance."""
    unit, scale = canvas.unit, canvas.scale
    for index, target in enumerate(targets):
        half_size = np.array(_label_rect(canvas, text, target, (0, 0)).size) / 2
        for angle in np.arange(_DIRECTION_COUNT) * 2 * math.pi / _DIRECTION_COUNT:
            direction = np.array((math.cos(angle), math.sin(angle)))
            clearance = 1 / (abs(direction) / half_size).max() + target.radius
            for arrow_length in _ARROW_LENGTHS:
                x, y = (direction * (clearance + canvas.px(arrow_length))).tolist()
                rect = _label_rect(canvas, text, target, (x, y))
                start, tip = _arrow_ends(rect, target)
                covered = _cells_under(grid, rect.inflate(unit, unit)).sum()
                crossed = grid[_cells_along(grid, start, tip)].sum()
                length = math.dist(start, tip) / scale
                cost = (3 * covered / scale + 1.5 * crossed) / scale + length / 9 + index
                hides_arrow = rect.inflate(3 * unit, 3 * unit).collidepoint(tip)
                yield _LabelPlacement(index, (x, y)), float(cost) + 1e4 * hides_arrow


def _covering_costs(canvas: Canvas) -> Floats:
    """Return how bad it is to cover each square of the picture: text most, then edges."""
    width, height = (max(side // _CELL_PIXELS, 1) for side in canvas.rect.size)
    small = pygame.transform.smoothscale(canvas.surface, (width, height))
    colors, theme = pygame.surfarray.array3d(small).astype(np.float64), canvas.theme
    backgrounds = map(hex_to_rgb, (theme.background, theme.panel, theme.ground))
    shade = np.min([abs(colors - background).max(axis=2) for background in backgrounds], axis=0)
    edges = np.max([abs(colors - np.roll(colors, 1, axis)).max(axis=2) for axis in (0, 1)], axis=0)
    grid: Floats = ((edges - 24) / 40).clip(0, 1) + (shade > 20) / 150
    for _, rect in canvas.labels:
        _cells_under(grid, rect)[:] = _TEXT_CELL_COST
    return grid


def _cells_under(grid: Floats, rect: Rect) -> Floats:
    """Return a writable view of the part of `grid` that lies under a rectangle of pixels."""
    left, top = (max(side // _CELL_PIXELS, 0) for side in rect.topleft)
    right, bottom = (max(side // _CELL_PIXELS + 1, 0) for side in rect.bottomright)
    return grid[left:right, top:bottom]


def _cells_along(grid: Floats, start: Point, end: Point) -> tuple[np.ndarray, ...]:
    """Return the indexes into `grid` of the cells on the line between two pixels."""
    cells = np.linspace(start, end, int(math.dist(start, end) / _CELL_PIXELS) + 1) // _CELL_PIXELS
    return tuple(cells.clip(0, np.subtract(grid.shape, 1)).astype(int).T)

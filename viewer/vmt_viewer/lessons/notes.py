"""A scene's notes: labels with arrows, each put where it hides the least of the picture."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import hex_to_rgb
from vmt_recorder.model import Floats
from vmt_view.box import Point
from vmt_view.playback.run_set import RunSet
from vmt_view.state.view import ViewState
from vmt_viewer.lessons.scenes import Callout
from vmt_viewer.lessons.targets import Target, targets_of
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.prose import Prose, typeset
from vmt_viewer.picture import Picture, draw

_SIZES, _ROOM, _PADDING = (19, 17, 15), (230, 110), (20, 10)
_REACHES = 38, 60, 85, 120, 170, 230
_WAYS = 24
_CELL = 4
"""Ink is weighed in squares of so many pixels."""
_TAKEN = 30
"""The weight of a square under words or another note, where one full of ink has 1."""


class _Placing(NamedTuple):
    """Which of its targets a note has, and where its label's middle is from there."""

    choice: int
    offset: Point


def draw_notes(
    picture: Picture, runs: RunSet, rest: ViewState, callouts: tuple[Callout, ...], count: float
) -> None:
    """So many of them, the last perhaps in part. They are laid out for the view at `rest`."""
    canvas = picture.canvas
    placings = _placings(runs, rest, callouts, canvas.rect.size)
    for rank, (callout, placing) in enumerate(zip(callouts, placings, strict=True)):
        if rank < count and placing and (targets := targets_of(picture, runs, callout)):
            target = targets[min(placing.choice, len(targets) - 1)]
            _draw(canvas, _words(canvas, callout), target, placing.offset, min(count - rank, 1))


def _draw(canvas: Canvas, words: Prose, target: Target, offset: Point, share: float) -> None:
    theme, plate = canvas.theme, _plate(canvas, words, target, offset)
    (x, y), (tip_x, tip_y) = _arrow(plate, target)
    tip = x + (tip_x - x) * share, y + (tip_y - y) * share
    canvas.arrow((x, y), tip, theme.text, 2.2 * canvas.scale, canvas.scale)
    canvas.box(plate, theme.text, 7)
    words.draw(canvas, (plate.centerx, plate.centery - words.height / 2))


def _words(canvas: Canvas, callout: Callout) -> Prose:
    room = canvas.px(_ROOM[0]), canvas.px(_ROOM[1])
    return typeset(canvas, callout.note.text, room, _SIZES, canvas.theme.background, bold=True)


def _plate(canvas: Canvas, words: Prose, target: Target, offset: Point) -> Rect:
    plate = Rect(0, 0, words.width, words.height).inflate(*map(canvas.px, _PADDING))
    plate.center = round(target.at[0] + offset[0]), round(target.at[1] + offset[1])
    return plate.clamp(target.room).clamp(canvas.rect)


def _arrow(plate: Rect, target: Target) -> tuple[Point, Point]:
    """From the nearest part of the label, but for its round corners."""
    (x, y), core = target.at, plate.inflate(-plate.height // 2, -plate.height // 2)
    start = min(max(x, core.left), core.right), min(max(y, core.top), core.bottom)
    share = target.radius / max(math.dist(start, target.at), 1)
    return start, (x + (start[0] - x) * share, y + (start[1] - y) * share)


@lru_cache(maxsize=4)
def _placings(
    runs: RunSet, rest: ViewState, callouts: tuple[Callout, ...], size: tuple[int, int]
) -> list[_Placing | None]:
    picture = draw(new_surface(size), runs, rest)
    canvas, placings = picture.canvas, list[_Placing | None]()
    ink, every = _ink(canvas), [targets_of(picture, runs, callout) for callout in callouts]
    for only in (targets[0] for targets in every if len(targets) == 1):
        spot = Rect(only.at, (0, 0)).inflate(2 * (reach := only.radius + canvas.unit), 2 * reach)
        _under(ink, spot)[:] += 2
    for callout, targets in zip(callouts, every, strict=True):
        words = _words(canvas, callout)
        costs = dict(_costs(canvas, ink, words, targets))
        placings.append(best := min(costs, key=costs.__getitem__, default=None))
        if best is not None:
            plate = _plate(canvas, words, targets[best.choice], best.offset)
            _under(ink, plate.inflate(canvas.unit, canvas.unit))[:] = _TAKEN
            ink[_cells_along(ink, *_arrow(plate, targets[best.choice]))] = _TAKEN / 3
    return placings


def _costs(
    canvas: Canvas, ink: Floats, words: Prose, targets: list[Target]
) -> Iterator[tuple[_Placing, float]]:
    """For each place: what the label and its arrow would cover, and a little for their distance."""
    for choice, target in enumerate(targets):
        half = np.array(_plate(canvas, words, target, (0, 0)).size) / 2
        for way in np.arange(_WAYS) * 2 * math.pi / _WAYS:
            along = np.array((math.cos(way), math.sin(way)))
            edge = 1 / (abs(along) / half).max() + target.radius
            for reach in _REACHES:
                x, y = (along * (edge + canvas.px(reach))).tolist()
                plate = _plate(canvas, words, target, (x, y))
                start, tip = _arrow(plate, target)
                covered = _under(ink, plate.inflate(canvas.unit, canvas.unit)).sum()
                crossed = ink[_cells_along(ink, start, tip)].sum()
                length = math.dist(start, tip) / canvas.scale
                cost = (
                    (3 * covered / canvas.scale + 1.5 * crossed) / canvas.scale
                    + length / 9
                    + choice
                )
                is_hidden = plate.inflate(3 * canvas.unit, 3 * canvas.unit).collidepoint(tip)
                yield _Placing(choice, (x, y)), float(cost) + 1e4 * is_hidden


def _ink(canvas: Canvas) -> Floats:
    """By column and row of squares, what a label would hide: edges, and to a degree any shading."""
    width, height = (max(side // _CELL, 1) for side in canvas.rect.size)
    small = pygame.transform.smoothscale(canvas.surface, (width, height))
    colors, theme = pygame.surfarray.array3d(small).astype(np.float64), canvas.theme
    grounds = map(hex_to_rgb, (theme.background, theme.panel, theme.ground))
    nearest = np.min([abs(colors - ground).max(axis=2) for ground in grounds], axis=0)
    edges = np.max([abs(colors - np.roll(colors, 1, axis)).max(axis=2) for axis in (0, 1)], axis=0)
    ink: Floats = ((edges - 24) / 40).clip(0, 1) + (nearest > 20) / 150
    for _, rect in canvas.labels:
        _under(ink, rect)[:] = _TAKEN
    return ink


def _under(ink: Floats, rect: Rect) -> Floats:
    left, top = (max(side // _CELL, 0) for side in rect.topleft)
    right, bottom = (max(side // _CELL + 1, 0) for side in rect.bottomright)
    return ink[left:right, top:bottom]


def _cells_along(ink: Floats, start: Point, end: Point) -> tuple[np.ndarray, ...]:
    cells = np.linspace(start, end, int(math.dist(start, end) / _CELL) + 1) // _CELL
    return tuple(cells.clip(0, np.subtract(ink.shape, 1)).astype(int).T)

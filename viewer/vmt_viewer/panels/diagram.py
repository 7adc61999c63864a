"""What the two diagrams of bundles share: their frame, axes and key."""

from collections.abc import Sequence

import pygame
from pygame import Rect

from vmt_diagrams.geometry import Bundle
from vmt_recorder.run.explanation import number
from vmt_viewer.paint.canvas import SMALL, Canvas, Point
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.text import rendered, shortened
from vmt_viewer.paint.widgets import Column


def take_diagram(column: Column, below: float, *, both_sides: bool = False) -> Rect:
    """A rectangle for a diagram, with room around it for axes and `below` it for words."""
    canvas, margin = column.canvas, column.canvas.px(22)
    width = column.rect.width - margin * (1 + both_sides)
    height = min(width, max(column.room - canvas.px(below) - 2 * margin, width * 2 // 3))
    row = column.take(height + margin * (1 + both_sides) + canvas.px(4))
    return Rect(row.left + margin, row.top + margin * both_sides, width, height)


def draw_axes(
    canvas: Canvas,
    rect: Rect,
    titles: Sequence[str],
    size: Bundle,
    colour: str,
    *,
    far: bool = False,
) -> None:
    """Two axes from the bottom left corner or, with `far`, from the top right."""
    gap, thickness = canvas.px(12), canvas.px(2)
    x, y = (rect.right, rect.top - thickness) if far else (rect.left - thickness, rect.bottom)
    canvas.fill(
        Rect(rect.left - thickness * (not far), y, rect.width + thickness, thickness), colour
    )
    canvas.fill(Rect(x, rect.top, thickness, rect.height), colour)
    x, y = (rect.right + gap, rect.top - gap) if far else (rect.left - gap, rect.bottom + gap)
    room = rect.width - canvas.px(80)
    canvas.text(titles[0], (rect.centerx, y), SMALL, colour, anchor="center", width=room)
    _upright(canvas, titles[1], (x, rect.centery), colour, rect.height - canvas.px(70))
    canvas.text("0", (x, y), SMALL, colour, anchor="center")
    if far:
        canvas.text(number(size[0]), (rect.left, y), SMALL, colour)
    else:
        canvas.text(number(size[0]), (rect.right, y), SMALL, colour, anchor="midright")
    half = canvas.width_of(number(size[1]), SMALL) / 2
    at = x, rect.bottom - half if far else rect.top + half
    _upright(canvas, number(size[1]), at, colour, rect.height)


def draw_point(canvas: Canvas, rect: Rect, size: Bundle, bundle: Bundle) -> None:
    """The bundle that is held now."""
    at = (
        rect.left + rect.width * bundle[0] / size[0],
        rect.bottom - rect.height * bundle[1] / size[1],
    )
    canvas.stamp(disc(2 * canvas.px(7), canvas.theme.ground), at)
    canvas.stamp(disc(2 * canvas.px(5), canvas.theme.text), at)


def draw_key(column: Column, entries: Sequence[tuple[str, str, str]]) -> None:
    """Entries of an icon, its colour and its meaning, two to a row where they fit."""
    canvas = column.canvas
    across = 2 if column.rect.width > canvas.px(260) else 1
    for rank, (icon, colour, text) in enumerate(entries):
        if rank % across == 0:
            row = column.row(19)
        x = row.left + rank % across * row.width // across
        canvas.icon(icon, (x + canvas.px(7), row.centery), 15, colour)
        room = row.width // across - canvas.px(20)
        canvas.text(text, (x + canvas.px(19), row.centery), SMALL, canvas.theme.muted, width=room)


def _upright(canvas: Canvas, text: str, centre: Point, colour: str, room: int) -> None:
    face = canvas.face(SMALL)
    image = rendered(shortened(text, face, room), face, colour)
    canvas.stamp(pygame.transform.rotate(image, 90), centre)

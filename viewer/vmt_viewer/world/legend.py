"""The key to what is in the world."""

from collections.abc import Sized
from typing import NamedTuple

import pygame
from pygame import Rect

from vmt_assets.palette import Look, mix
from vmt_diagrams.looks import Looks
from vmt_recorder.wording import counted
from vmt_viewer.paint.canvas import SMALL, Canvas
from vmt_viewer.paint.sprites import clear_surface, disc, sprite, token
from vmt_viewer.world.links import target_colour

_MOST_ROWS = 2
_MOST_OF_A_KIND = 7


class _Entry(NamedTuple):
    image: pygame.Surface
    text: str


def draw_legend(canvas: Canvas, area: Rect, looks: Looks, overlays: frozenset[str]) -> int:
    """Draw the legend along the bottom of `area`, and return the height that it took."""
    gap, height = canvas.px(15), canvas.px(22)
    rows: list[list[tuple[_Entry, int]]] = [[]]
    for entry in _entries(canvas, looks, overlays):
        text_width = min(canvas.width_of(entry.text, SMALL), canvas.px(160))
        width = entry.image.get_width() + canvas.px(5) + text_width + gap
        if rows[-1] and _width(rows[-1]) + width - gap > area.width:
            rows.append([])
        rows[-1].append((entry, width))
    rows = rows[:_MOST_ROWS]
    while len(rows) == 2 and _width(rows[1]) + rows[0][-1][1] < _width(rows[0][:-1]):
        rows[1].insert(0, rows[0].pop())
    for rank, row in enumerate(rows):
        x = area.centerx - (_width(row) - gap) // 2
        y = area.bottom - (len(rows) - rank - 0.5) * height
        for entry, width in row:
            image = canvas.stamp(entry.image, (x + entry.image.get_width() / 2, y))
            at = image.right + canvas.px(5), y
            canvas.text(entry.text, at, SMALL, canvas.theme.muted, width=canvas.px(160))
            x += width
    return len(rows) * height


def _width(row: list[tuple[_Entry, int]]) -> int:
    return sum(width for _, width in row)


def _the_rest(listed: Sized, noun: str) -> list[_Entry]:
    more = len(listed) - _MOST_OF_A_KIND
    text = f"and {counted(more, f'more {noun}')}"
    return [_Entry(clear_surface((0, 0)), text)] if more > 0 else []


def _entries(canvas: Canvas, looks: Looks, overlays: frozenset[str]) -> list[_Entry]:
    theme, size = canvas.theme, canvas.px(16)
    entries = [
        _Entry(token(looks.look(group), size, (), theme.ground), looks.title(group))
        for group in looks.groups[:_MOST_OF_A_KIND]
    ]
    entries += _the_rest(looks.groups, "kind")
    for good in looks.goods[:_MOST_OF_A_KIND]:
        look = looks.good(good)
        shape = "icon-heat" if good in looks.ground_cover else look.sprite
        entries.append(_Entry(sprite(shape, size, look.colour), good))
    entries += _the_rest(looks.goods, "good")
    if looks.has_holdings:
        halves = (looks.good(looks.goods[0]).colour, 0.5), (looks.good(looks.goods[1]).colour, 1.0)
        ring = token(Look(theme.background, "agent-round"), size, halves, theme.background).copy()
        inside = disc(size - 2 * canvas.px(3), theme.background)
        ring.blit(inside, inside.get_rect(center=ring.get_rect().center))
        entries.append(_Entry(ring, "goods held"))
    marks = (
        ("visits", True, "icon-heat", theme.warning, "visits so far"),
        ("trade-map", True, "icon-heat", theme.warning, "trades so far"),
        ("network", True, "icon-minus", theme.accent, "have traded"),
        ("homes", looks.has_homes, "home", mix(theme.ground, theme.muted, 0.5), "home"),
        ("targets", looks.has_targets, "icon-arrow", target_colour(theme, None), "target"),
        ("partners", looks.has_partners, "icon-minus", theme.second, "partner"),
    )
    return entries + [
        _Entry(sprite(name, size, colour), text)
        for overlay, present, name, colour, text in marks
        if present and overlay in overlays
    ]

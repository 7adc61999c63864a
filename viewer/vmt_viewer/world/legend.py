"""The key to what is in the world."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pygame
from pygame import Rect

from vmt_assets.palette import Look, mix
from vmt_assets.themes import Theme
from vmt_recorder.model.columns import FrameColumns
from vmt_view import key
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_viewer.paint.canvas import SMALL, Canvas, new_surface
from vmt_viewer.paint.sprites import disc, sprite, token
from vmt_viewer.world.links import target_colour

_MOST_ROWS = 3
_ROW, _TICKS, _GAP, _SAMPLE, _BAR = 22, 13, 15, 16, 150
_WIDEST_TEXT, _NARROWEST_TEXT = 180, 20


class _Item(NamedTuple):
    """A sample and then its words or, with `ticks`, the words and then a bar."""

    text: str
    image: pygame.Surface | None
    ticks: tuple[tuple[float, str], ...] = ()


def draw_legend(
    canvas: Canvas,
    area: Rect,
    looks: Looks,
    overlays: frozenset[str],
    frames: Sequence[FrameColumns],
) -> int:
    """Draw the legend along the bottom of `area`, and return the height that it took.

    What only these `frames` hold is squeezed in, so that the height is the same at every step.
    """
    items = [_item(canvas, each) for each in key.usual_key(looks)]
    items += _signs(canvas, looks, overlays)
    widest = canvas.px(_WIDEST_TEXT)
    count = min(len(_rows(canvas, items, area.width, widest)), _MOST_ROWS)
    height = canvas.px(_ROW + _TICKS * any(item.ticks for item in items))
    rare = dict.fromkeys(each for frame in frames for each in _rare(looks, frame))
    items += [_item(canvas, each) for each in rare]
    while len(rows := _rows(canvas, items, area.width, widest)) > count:
        if widest <= canvas.px(_NARROWEST_TEXT):
            break
        widest = widest * 7 // 8
    for rank, row in enumerate(rows):
        x = area.centerx - (_length(row) - canvas.px(_GAP)) // 2
        y = area.bottom - (len(rows) - rank) * height + canvas.px(_ROW) // 2
        for item, width in row:
            (_draw_bar if item.ticks else _draw_swatch)(canvas, item, (x, y), widest)
            x += width
    return max(count, len(rows)) * height


_rare = lru_cache(maxsize=4)(key.rare_key)


def _rows(
    canvas: Canvas, items: list[_Item], room: int, widest: int
) -> list[list[tuple[_Item, int]]]:
    """Each item with its width, in rows. Two rows are made about as long as each other."""
    gap = canvas.px(_GAP)
    rows: list[list[tuple[_Item, int]]] = [[]]
    for item in items:
        width = min(canvas.width_of(item.text, SMALL), widest)
        width += item.image.get_width() + canvas.px(5) + gap if item.image else gap // 2
        width += gap * bool(item.ticks)
        if rows[-1] and _length(rows[-1]) + width - gap > room:
            rows.append([])
        rows[-1].append((item, width))
    while len(rows) == 2 and (
        _length(rows[1]) + rows[0][-1][1] < _length(rows[0][:-1])
        or (len(rows[0]) > 1 and rows[0][-1][0].text.endswith(":"))
    ):
        rows[1].insert(0, rows[0].pop())
    return rows


def _length(row: list[tuple[_Item, int]]) -> int:
    return sum(width for _, width in row)


def _draw_swatch(canvas: Canvas, item: _Item, at: tuple[int, int], widest: int) -> None:
    x, y = at
    if item.image is not None:
        x = canvas.stamp(item.image, (x + item.image.get_width() / 2, y)).right + canvas.px(5)
    canvas.text(item.text, (x, y), SMALL, canvas.theme.muted, width=widest)


def _draw_bar(canvas: Canvas, item: _Item, at: tuple[int, int], widest: int) -> None:
    assert item.image is not None
    muted = canvas.theme.muted
    left = canvas.text(item.text, at, SMALL, muted, width=widest).right
    bar = canvas.stamp(item.image, (left + canvas.px(10) + item.image.get_width() / 2, at[1]))
    labels = sum(canvas.width_of(text, SMALL) + canvas.px(8) for _, text in item.ticks)
    for rank, (share, text) in enumerate(item.ticks):
        x = round(bar.left + share * (bar.width - 1))
        canvas.fill(Rect(x, bar.bottom, 1, canvas.px(3)), muted)
        if labels <= bar.width or rank in (0, len(item.ticks) - 1):
            canvas.text(text, (x, bar.bottom + canvas.px(11)), SMALL, muted, anchor="center")


def _item(canvas: Canvas, entry: key.Entry) -> _Item:
    theme, size = canvas.theme, canvas.px(_SAMPLE)
    if isinstance(entry, key.Bar):
        image = _strip(entry.styles, (canvas.px(_BAR), canvas.px(11)), theme)
        return _Item(entry.text, image, entry.ticks)
    if (style := entry.style) is None:
        return _Item(entry.text, None)
    if style.sprite is None:
        return _Item(entry.text, _strip((style,), (size - 2, size - 2), theme))
    size, hollow = round(size * entry.build.size), entry.build.hollow
    colour = theme.muted if hollow else style.colour
    return _Item(entry.text, sprite(style.sprite, size, colour, hollow=hollow))


@lru_cache(maxsize=64)
def _strip(styles: tuple[Style, ...], size: tuple[int, int], theme: Theme) -> pygame.Surface:
    small = new_surface((len(styles), 1))
    for x, style in enumerate(styles):
        small.set_at((x, 0), style.colour if style.sprite else style.flat(theme))
    image = pygame.transform.scale(small, size)
    pygame.draw.rect(image, theme.line, image.get_rect(), 1)
    return image


def _signs(canvas: Canvas, looks: Looks, overlays: frozenset[str]) -> list[_Item]:
    """Entries for the rings and the overlays that these agents can have."""
    theme, size, items = canvas.theme, canvas.px(_SAMPLE), []
    if looks.has_holdings:
        halves = (looks.good(looks.goods[0]).colour, 0.5), (looks.good(looks.goods[1]).colour, 1.0)
        ring = token(Look(theme.background, "agent-round"), size, halves, theme.background).copy()
        inside = disc(size - 2 * canvas.px(3), theme.background)
        ring.blit(inside, inside.get_rect(center=ring.get_rect().center))
        items.append(_Item("goods held", ring))
    marks = (
        ("visits", True, "icon-heat", theme.warning, "visits so far"),
        ("trade-map", True, "icon-heat", theme.warning, "trades so far"),
        ("network", True, "icon-minus", theme.accent, "have traded"),
        ("homes", looks.has_homes, "home", mix(theme.ground, theme.muted, 0.5), "home"),
        ("targets", looks.has_targets, "icon-arrow", target_colour(theme, None), "target"),
        ("partners", looks.has_partners, "icon-minus", theme.second, "partner"),
    )
    return items + [
        _Item(text, sprite(name, size, colour))
        for overlay, present, name, colour, text in marks
        if present and overlay in overlays
    ]

"""The layout of the world's legend: entries for colours, sizes and overlays, in centred rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from vmt_assets.palette import mix_colors
from vmt_assets.themes import DARK, Theme
from vmt_recorder.model import FrameColumns
from vmt_view import key
from vmt_view.arrangement.base import Arrangement
from vmt_view.box import Box
from vmt_view.looks import Looks
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.state.view import HEAT_MAPS, ViewState
from vmt_view.world.link_sets import link_legend
from vmt_view.world.overlays import target_color
from vmt_view.world.shapes import ColorStrip, Disc, Fill, Icon, Shape, Stamp, TextLine

_MAX_ROWS, _MAX_ROWS_WHEN_INVENTED = 3, 5
"""Beyond this many rows, texts are cut. Invented places have more to explain, and can shrink."""
_ROW_GAP = 4
_ROW_HEIGHT, _TICKS_HEIGHT, _ITEM_GAP, _SAMPLE_SIZE, _BAR_WIDTH = 22, 13, 15, 16, 150
_MAX_TEXT_WIDTH, _MIN_TEXT_WIDTH, _SPARE_WIDTH = 180, 20, 260

_cached_frame_entries = lru_cache(maxsize=4)(key.frame_entries)


class LegendItem(NamedTuple):
    """A sample followed by its text or, with `ticks`, the text followed by a colour bar.

    The sample is an icon or a strip of colours, and takes `sample_size` pixels.
    """

    text: str
    sample: Icon | tuple[str, ...] | None = None
    sample_size: tuple[int, int] = (0, 0)
    ticks: tuple[tuple[float, str], ...] = ()
    under_heading: bool = False


_LegendRow = list[tuple[LegendItem, int]]
"""Legend items with their widths in pixels."""


def lay_out_legend(
    looks: Looks,
    arrangement: Arrangement,
    view: ViewState,
    frames: Sequence[FrameColumns],
    box: Box,
    metrics: ScreenMetrics,
) -> tuple[list[Shape], int]:
    """Return the shapes of a legend along the bottom of `box`, and its height.

    Entries for what only these `frames` hold are squeezed in, so the height is the same all run.
    """
    extras = dict.fromkeys(each for frame in frames for each in _cached_frame_entries(looks, frame))
    overlays = frozenset(view.overlays - (HEAT_MAPS if arrangement.is_invented else set()))
    links = tuple(link_legend(arrangement, shows_all="links" in overlays).items())
    items = _run_items(looks, overlays, links, view.theme, metrics)
    return _lay_out_items(items, tuple(extras), view.theme, box, metrics, arrangement.is_invented)


@lru_cache(maxsize=4)
def usual_legend_height(looks: Looks, width: int, metrics: ScreenMetrics) -> int:
    """Return the height of the legend under groups or a scatter, with no overlays."""
    items = _run_items(looks, frozenset(), (), DARK, metrics)
    return _lay_out_items(items, (), DARK, Box(0, 0, width, 0), metrics, is_invented=True)[1]


@lru_cache(maxsize=4)
def _run_items(
    looks: Looks,
    overlays: frozenset[str],
    links: tuple[tuple[str, str], ...],
    theme: Theme,
    metrics: ScreenMetrics,
) -> tuple[LegendItem, ...]:
    """Return the items that hold for the whole run. `links` has each link's name and colour."""
    items = [_item_for(entry, theme, metrics) for entry in key.run_entries(looks)]
    items += _overlay_items(looks, overlays, theme, size := metrics.px(_SAMPLE_SIZE))
    for name, color in links:
        icon = Icon("icon-minus", size, getattr(theme, color))
        items.append(LegendItem(name, icon, (size, size)))
    return tuple(items)


@lru_cache(maxsize=4)
def _lay_out_items(
    run_items: tuple[LegendItem, ...],
    extras: tuple[key.LegendEntry, ...],
    theme: Theme,
    box: Box,
    metrics: ScreenMetrics,
    is_invented: bool,
) -> tuple[list[Shape], int]:
    """Return a legend's shapes and height. `extras` are entries for the current frame only.

    Under invented places, a legend of two rows keeps some room for them.
    """
    px, text_limit, items = metrics.px, metrics.px(_MAX_TEXT_WIDTH), list(run_items)
    row_count = len(_break_into_rows(items, box.width, text_limit, metrics))
    if is_invented and 1 < row_count < _MAX_ROWS:
        spare = LegendItem("", ("",), (px(_SPARE_WIDTH), 0))
        row_count = len(_break_into_rows([*items, spare], box.width, text_limit, metrics))
    row_count = min(row_count, _MAX_ROWS_WHEN_INVENTED if is_invented else _MAX_ROWS)
    bar_count = sum(bool(item.ticks) for item in items)
    items += [_item_for(entry, theme, metrics) for entry in extras]
    while len(rows := _break_into_rows(items, box.width, text_limit, metrics)) > row_count:
        if text_limit <= px(_MIN_TEXT_WIDTH):
            break
        text_limit = text_limit * 7 // 8
    row_count = max(row_count, len(rows))
    row_height = _ROW_HEIGHT + (_ROW_GAP if is_invented and row_count >= _MAX_ROWS else 0)
    low, tall = px(row_height), px(row_height + _TICKS_HEIGHT)
    tall_count = min(bar_count, row_count) if is_invented or not bar_count else row_count
    is_tall = [tall_count == row_count or any(item.ticks for item, _ in row) for row in rows]
    heights, shapes = [tall if each else low for each in is_tall], list[Shape]()
    for index, row in enumerate(rows):
        x = box.center[0] - (_row_width(row) - px(_ITEM_GAP)) // 2
        y = box.bottom - sum(heights[index:]) + low // 2
        for item, width in row:
            shapes += _item_shapes(item, x, y, text_limit, theme, metrics)
            x += width
    return shapes, row_count * low + tall_count * (tall - low)


def _break_into_rows(
    items: list[LegendItem], max_width: int, text_limit: int, metrics: ScreenMetrics
) -> list[_LegendRow]:
    """Break items into rows. The last two rows are made about equally long.

    A heading and its items stay in one row, unless they are too wide for any.
    """
    gap, blocks = metrics.px(_ITEM_GAP), list[_LegendRow]()
    for item in items:
        width = min(metrics.text_width(item.text, SMALL), text_limit) + (gap if item.ticks else 0)
        width += item.sample_size[0] + metrics.px(5) + gap if item.sample else gap // 2
        if not item.under_heading or _row_width(blocks[-1]) + width - gap > max_width:
            blocks.append([])
        blocks[-1].append((item, width))
    rows: list[list[_LegendRow]] = [[]]
    for block in blocks:
        if rows[-1] and _row_width(*rows[-1], block) - gap > max_width:
            rows.append([])
        rows[-1].append(block)
    while len(rows) > 1 and _row_width(rows[-2][-1], *rows[-1]) < _row_width(*rows[-2][:-1]):
        rows[-1].insert(0, rows[-2].pop())
    return [list(chain(*row)) for row in rows]


def _row_width(*parts: _LegendRow) -> int:
    return sum(width for _, width in chain(*parts))


def _item_shapes(
    item: LegendItem, x: int, y: int, text_limit: int, theme: Theme, metrics: ScreenMetrics
) -> Iterator[Shape]:
    """Yield the icon or colour bar and the text of one legend item, starting at `x`, `y`."""
    (text, sample, size, ticks, _), px, text_x = item, metrics.px, x
    if ticks:
        x += metrics.text_width(text or " ", SMALL, max_width=text_limit) + px(10)
    box = Box.centered_on((x + size[0] / 2, y), size)
    if isinstance(sample, Icon):
        yield Stamp(sample, box.center)
        if sample.ring:
            yield Disc(box.center, box.width - 2 * px(3), theme.background)
    elif sample:
        yield ColorStrip(box, sample)
    text_x = box.right + px(5) if sample and not ticks else text_x
    yield TextLine(text, (text_x, y), SMALL, theme.muted, max_width=text_limit)
    all_fit = sum(metrics.text_width(label, SMALL) + px(8) for _, label in ticks) <= box.width
    for index, (fraction, label) in enumerate(ticks):
        x = round(box.left + fraction * (box.width - 1))
        yield Fill(Box(x, box.bottom, 1, px(3)), theme.muted)
        if all_fit or index in (0, len(ticks) - 1):
            yield TextLine(label, (x, box.bottom + px(11)), SMALL, theme.muted, anchor="center")


def _item_for(entry: key.LegendEntry, theme: Theme, metrics: ScreenMetrics) -> LegendItem:
    """Convert a legend entry to its text and its icon or colour bar, sized in pixels."""
    size = metrics.px(_SAMPLE_SIZE)
    if isinstance(entry, key.ColorBar):
        colors = tuple(style.bar_color(theme) for style in entry.styles)
        return LegendItem(entry.text, colors, (metrics.px(_BAR_WIDTH), metrics.px(11)), entry.ticks)
    if (style := entry.style) is None:
        return LegendItem(entry.text)
    if style.sprite is None:
        color = style.flat_color(theme)
        return LegendItem(entry.text, (color,), (size - 2, size - 2), (), entry.under_heading)
    size, hollow = max(round(size * entry.size.size), 1), entry.size.hollow
    icon = Icon(style.sprite, size, theme.muted if hollow else style.color, hollow=hollow)
    return LegendItem(entry.text, icon, (size, size), (), entry.under_heading)


def _overlay_items(
    looks: Looks, overlays: frozenset[str], theme: Theme, size: int
) -> Iterator[LegendItem]:
    """Yield legend items for the ring that shows an agent's goods, and for the overlays shown."""
    if looks.has_holdings:
        first, second = (looks.good_look(good).color for good in looks.goods[:2])
        ring = (first, 0.5), (second, 1.0)
        icon = Icon("agent-round", size, theme.background, ring=ring, gap_color=theme.background)
        yield LegendItem("goods held", icon, (size, size))
    for overlay, applies, sprite, color, text in (
        ("visits", True, "icon-heat", theme.warning, "visits so far"),
        ("trade-map", True, "icon-heat", theme.warning, "trades so far"),
        ("network", True, "icon-minus", theme.accent, "have traded"),
        ("homes", looks.has_homes, "home", mix_colors(theme.ground, theme.muted, 0.5), "home"),
        ("targets", looks.has_targets, "icon-arrow", target_color(theme, None), "target"),
        ("partners", looks.has_partners, "icon-minus", theme.second, "partner"),
    ):
        if applies and overlay in overlays:
            yield LegendItem(text, Icon(sprite, size, color), (size, size))

"""The backdrop of a picture that is not a map: group panels and clusters, or scatter axes."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_view.arrangement.base import ArrangedFrame, Arrangement, Cluster, Panel, Ruler, Ticks
from vmt_view.box import Box
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.world.shapes import Disc, Fill, Plate, Polygon, Shape, TextLine
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES

_RULES = RULES.groups
_MAX_DISC_DIAMETER = 300
UNIT_CIRCLE = np.column_stack([f(np.arange(72) * np.pi / 36) for f in (np.cos, np.sin)])


def inside_rulers(box: Box, arrangement: Arrangement, scale: float) -> Box:
    """Return the part of `box` that is left for a world by the titles and ticks of its axes."""
    if arrangement.rulers is None:
        return box
    bottom, left = (round(ruler.margin * scale) for ruler in arrangement.rulers)
    top = round(_RULES.axis_title_height * scale)
    size = max(box.width - left, 1), max(box.height - top - bottom, 1)
    return Box(box.left + left, box.top + top, *size)


def cluster_color(theme: Theme) -> str:
    return mix_colors(theme.ground, theme.muted, _RULES.cluster_opacity)


def guide_shapes(
    viewport: Viewport, arrangement: Arrangement, frame: ArrangedFrame, theme: Theme
) -> list[Shape]:
    """Return what is drawn behind the agents: a scatter's grid lines, or panels and clusters."""
    if arrangement.rulers is None:
        return _group_shapes(viewport, frame.panels, frame.clusters, theme)
    (left, top, width, height), (across, up) = viewport.ground, arrangement.rulers
    color = mix_colors(theme.ground, theme.line, 0.45)
    return [
        Fill(viewport.ground, theme.ground),
        *(Fill(Box(round(x), top, 1, height), color) for x, _ in _ticks(viewport, across, 0)),
        *(Fill(Box(left, round(y), width, 1), color) for y, _ in _ticks(viewport, up, 1)),
    ]


def group_captions(
    viewport: Viewport, frame: ArrangedFrame, theme: Theme, metrics: ScreenMetrics
) -> Iterator[Shape]:
    """Yield the panels' headings, and the names that fit under clusters, each on a plain patch."""
    unit, (left, top), px = viewport.cell_size, viewport.origin, metrics.px
    # Text shrinks with a world that has less room than it was planned for.
    size = round(SMALL * min(max(unit / metrics.scale, _RULES.min_text_scale), 1))
    for area, heading in frame.panels:
        at = left + area.left * unit + px(10), top + (area.top + _RULES.heading_height / 2) * unit
        max_width = round(area.width * unit) - px(14)
        width = metrics.text_width(heading, size, bold=True, max_width=max_width)
        yield Fill(Box.centered_on((at[0] + width / 2, at[1]), (width, px(size + 1))), theme.ground)
        yield TextLine(heading, at, size, theme.text, True, max_width=max_width)
    in_view = viewport.ground.inflate(px(200), px(20))
    for x, y, radius, names, (room, height) in frame.clusters:
        at = left + x * unit, top + (y + radius) * unit + px(size * 0.75)
        if height * unit >= px(size) and in_view.contains_point(at):
            fitting = (name for name in names if metrics.text_width(name, size) < room * unit - 4)
            if name := next(fitting, None):
                patch = metrics.text_width(name, size) + px(4), px(size + 1)
                yield Fill(Box.centered_on(at, patch), theme.ground)
                yield TextLine(name, at, size, theme.muted, anchor="center")


def ruler_shapes(
    viewport: Viewport, rulers: tuple[Ruler, Ruler], theme: Theme, metrics: ScreenMetrics
) -> Iterator[TextLine]:
    """Yield the titles and the ticks in view, which stay beside the world as it is zoomed."""
    (across, up), ground, px = rulers, viewport.ground, metrics.px
    ticks = _ticks(viewport, across, 0)
    room = round(ticks[1][0] - ticks[0][0]) - px(4) if ticks[1:] and not across.is_numeric else None
    for x, text in ticks:
        yield TextLine(text, (x, ground.bottom + px(12)), SMALL, theme.muted, False, "center", room)
    for y, text in _ticks(viewport, up, 1):
        yield TextLine(text, (ground.left - px(6), y), SMALL, theme.muted, anchor="midright")
    under, over = (ground.center[0], ground.bottom + px(32)), (ground.left, ground.top - px(12))
    yield TextLine(across.title, under, SMALL, theme.text, True, "center", ground.width)
    yield TextLine(
        up.title and f"↑ {up.title}", over, SMALL, theme.text, True, "midleft", ground.width
    )


def _ticks(viewport: Viewport, ruler: Ruler, side: int) -> Ticks:
    """Return the pixel and label of each tick in view, on the x axis (side 0) or the y axis."""
    level = min(int(math.log2(viewport.zoom)), len(ruler.ticks) - 1)
    start, length = viewport.ground[side], viewport.ground[side + 2]
    ticks = ((viewport.origin[side] + at * viewport.cell_size, t) for at, t in ruler.ticks[level])
    return tuple(tick for tick in ticks if start <= tick[0] <= start + length)


@lru_cache(maxsize=2)
def _group_shapes(
    viewport: Viewport, panels: tuple[Panel, ...], clusters: tuple[Cluster, ...], theme: Theme
) -> list[Shape]:
    ground, unit, color = viewport.ground, viewport.cell_size, cluster_color(theme)
    (left, top), shapes = viewport.origin, list[Shape]()
    for area, _ in panels:
        box = Box(*(round(length * unit) for length in area)).move(left, top)
        shapes.append(Plate(box.intersection(ground.inflate(40, 40)), theme.ground))
    for x, y, radius, *_ in clusters:
        x, y, radius = left + x * unit, top + y * unit, radius * unit
        if ground.inflate(2 * radius, 2 * radius).contains_point((x, y)):
            shapes.append(_disc(x, y, radius, color))
    return shapes


def _disc(x: float, y: float, radius: float, color: str) -> Disc | Polygon:
    """Return a filled circle. A large one is a polygon, since a painter caches a disc's image."""
    if 2 * radius <= _MAX_DISC_DIAMETER:
        return Disc((x, y), 2 * round(radius), color)
    return Polygon(((x, y) + UNIT_CIRCLE * radius).tolist(), color)

"""The shapes of the agents themselves: sprites or dots, headings, and selection rings."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import AgentColumns, Floats, Ints, Mask
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.screen import ScreenMetrics
from vmt_view.state.view import ViewState
from vmt_view.world.agent_layout import AgentLayout, size_factors
from vmt_view.world.shapes import Disc, Dots, Icon, Polygon, Ring, Shape, Stamps
from vmt_view.world_rules import RULES


def agent_shapes(layout: AgentLayout, theme: Theme, only: Mask | None = None) -> Iterator[Shape]:
    """Yield the shapes of the agents in view, or `only` some, except those drawn as whole cells."""
    rows = layout.rows if only is None else layout.rows[only[layout.rows]]
    if layout.as_dots and layout.scales is not None:
        yield from _scaled_dot_shapes(layout, theme, rows)
    elif layout.as_dots:
        yield from _dot_shapes(layout, theme, rows, is_subset=only is not None)
    elif len(rows):
        yield from _sprite_shapes(layout, theme, rows[::-1], layout.size[rows[::-1]])


def selection_shapes(
    layout: AgentLayout, view: ViewState, metrics: ScreenMetrics, highlighted: Mask | None
) -> Iterator[Shape]:
    """Yield each selected agent's shape in a ring, unless a lesson highlights only other agents."""
    for agent_id, color in selection_colors(layout, theme := view.theme, view.selection):
        row = layout.visible_row(agent_id)
        if row is None or (highlighted is not None and not highlighted[row]):
            continue
        size, center = selection_ring_size(layout.size[row], metrics.scale), layout.position(row)
        if row in layout.tile_rows:
            yield Disc(center, size + 2 * metrics.px(1), theme.background, metrics.px(5))
        else:
            inner_size = size - 2 * metrics.px(RULES.selection_ring)
            yield from _sprite_shapes(layout, theme, np.array([row]), np.array([inner_size]))
        yield Disc(center, size, color, metrics.px(2.5))


def selection_colors(
    layout: AgentLayout, theme: Theme, selection: Sequence[int]
) -> list[tuple[int, str]]:
    """Return each selected agent's id with the colour of its ring."""
    if len(selection) != 2:
        return [(agent_id, theme.text) for agent_id in selection]
    groups, rows = layout.looks.groups_of(layout.agents), map(layout.agents.row_of, selection)
    one, other = (None if row is None else groups[row] for row in rows)
    return list(zip(selection, layout.looks.pair_colors(one, other, theme), strict=True))


def selection_ring_size(token_size: float, scale: float) -> int:
    """Return the diameter of the ring around a selected agent, large enough to be seen."""
    inner_size = round(max(token_size, RULES.min_selected_token * scale)) // 2 * 2
    return inner_size + 2 * round(RULES.selection_ring * scale)


def agent_icons(looks: Looks, theme: Theme, agents: AgentColumns, widths: Ints) -> list[Icon]:
    """Return each agent's icon, ringed by the mix of goods that the agent holds."""
    styles, sizes = looks.faces(agents).tolist(), looks.agent_sizes(agents).tolist()
    rings, icons = _holdings_rings(looks, agents), []
    for style, (_, hollow), width, ring in zip(styles, sizes, widths.tolist(), rings, strict=True):
        if style.sprite is None:
            icons.append(Icon("icon-heat", width, style.flat_color(theme)))
        else:
            ring = () if hollow or width < RULES.min_ringed_token else ring
            icons.append(Icon(style.sprite, width, style.color, 255, hollow, ring, theme.ground))
    return icons


def heading_outlines(layout: AgentLayout, rows: Ints, sizes: Floats) -> Floats:
    """Return, for each row, the corners in pixels of the polygon that shows the agent's heading."""
    outline = np.array(RULES.dart if layout.looks.has_darts else RULES.beak) @ (1, 1j)
    centers = layout.x[rows] + 1j * layout.y[rows]
    directions = _screen_directions(layout, layout.agents.heading[rows])
    corners = centers[:, None] + (directions * sizes)[:, None] * outline
    return np.stack((corners.real, corners.imag), axis=2)


def _sprite_shapes(
    layout: AgentLayout, theme: Theme, rows: Ints, widths: Floats
) -> Iterator[Shape]:
    """Yield the sprites of the agents at indices `rows`, and pointers that show their headings."""
    if (looks := layout.looks).has_headings:
        has_heading = np.isfinite(layout.agents.heading[rows])
        headed = layout.agents.take(rows[has_heading])
        outlines = heading_outlines(layout, rows[has_heading], widths[has_heading]).tolist()
        colors = looks.styles(headed).map(lambda style: style.flat_color(theme)).tolist()
        hollow = [size.hollow for size in looks.agent_sizes(headed).tolist()]
        yield from map(Polygon, outlines, colors, hollow)
        if looks.has_darts:
            rows, widths = rows[~has_heading], widths[~has_heading]
    # Even widths halve the images to cache, and give every ring the same centre as its sprite.
    even_widths = np.maximum(widths.round().astype(np.int64) // 2 * 2, 6)
    icons = agent_icons(looks, theme, layout.agents.take(rows), even_widths)
    corners = np.column_stack((layout.x[rows], layout.y[rows])) - even_widths[:, None] / 2
    yield Stamps(icons, range(len(icons)), corners.round().tolist())


def _screen_directions(layout: AgentLayout, headings: Floats) -> NDArray[np.complex128]:
    """Convert headings in degrees to directions on the screen, as unit complex numbers."""
    with np.errstate(invalid="ignore"):
        return np.exp(1j * np.radians(-headings if layout.viewport.world.y_up else headings))


def _dot_shapes(layout: AgentLayout, theme: Theme, rows: Ints, is_subset: bool) -> Iterator[Dots]:
    """Yield agents as dots. A hollow agent's dot is faint, and one with a heading has a tail."""
    looks, agents, diameter = layout.looks, layout.agents, min(layout.token_size, RULES.max_dot)
    styles, sizes = looks.styles(agents), looks.agent_sizes(agents)
    is_uniform = not (looks.size_channels or looks.ground_kinds or is_subset)
    for code in [0] if is_uniform else np.unique(sizes.codes[rows]).tolist()[::-1]:
        group = slice(None) if is_uniform else rows[sizes.codes[rows] == code]
        (size, hollow), x, y = sizes.names[code], layout.x[group], layout.y[group]
        codes, colors = styles.codes[group], _dot_colors(styles.names, theme, hollow)
        width = diameter * size
        yield Dots(x, y, codes, colors, width)
        if looks.has_headings and width >= RULES.min_tailed_dot:
            ahead = _screen_directions(layout, agents.heading[group])
            for back in range(1, math.ceil(width * RULES.tail) + 1):
                yield Dots(x - ahead.real * back, y - ahead.imag * back, codes, colors, width / 4)


def _scaled_dot_shapes(layout: AgentLayout, theme: Theme, rows: Ints) -> Iterator[Shape]:
    """Yield dots whose sizes differ by group. Hubs keep their sprites if they are large enough."""
    looks, agents, widths = layout.looks, layout.agents, layout.size
    styles, sizes = looks.styles(agents), looks.agent_sizes(agents)
    is_sprite = (widths[rows] > layout.token_size) & (widths[rows] >= RULES.min_token)
    widths, dots = widths * size_factors(looks, agents), rows[~is_sprite]
    is_hollow = np.array([size.hollow for size in sizes.names])[sizes.codes[dots]]
    kinds = widths[dots].round().clip(1).astype(np.int64) * 2 + is_hollow
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        group, colors = dots[kinds == kind], _dot_colors(styles.names, theme, bool(kind % 2))
        yield Dots(layout.x[group], layout.y[group], styles.codes[group], colors, kind // 2)
    if is_sprite.any():
        yield from _sprite_shapes(layout, theme, rows[is_sprite], widths[rows[is_sprite]])


@lru_cache(maxsize=8)
def _dot_colors(styles: tuple[Style, ...], theme: Theme, hollow: bool) -> list[str]:
    """Return the colour of an agent's dot in each style, faded if the agent is drawn hollow."""
    opacity = RULES.hollow_dot_opacity if hollow else 1
    return [mix_colors(theme.ground, style.flat_color(theme), opacity) for style in styles]


def _holdings_rings(looks: Looks, agents: AgentColumns) -> list[Ring]:
    """Return, for each agent, the coloured arcs of a ring that shows its mix of goods."""
    holdings = agents.holdings() if looks.has_holdings else {}
    goods = [good for good in looks.goods if good in holdings][: RULES.max_ringed_goods]
    if len(goods) < 2:
        return [()] * len(agents)
    # A crowd gets coarser rings, so that its images fit in the painter's cache.
    segment_count = RULES.ring_parts if len(agents) < 300 else 4
    sums = np.cumsum([holdings[good].clip(0, 1e300) for good in goods], axis=0)
    ends = np.round(sums / np.where(sums[-1] > 0, sums[-1], 1) * segment_count) / segment_count
    colors = [looks.good_look(good).color for good in goods]
    return [tuple(zip(colors, row, strict=True)) if row[-1] else () for row in ends.T.tolist()]

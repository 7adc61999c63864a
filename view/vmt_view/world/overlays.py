"""Optional drawings on the world, such as trails, and shapes that point out an agent or place."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import NO_AGENT, Categorical, Ints, Mask, OptionRecord
from vmt_recorder.run import TradePairs
from vmt_view.box import Box, Point
from vmt_view.playback.run_set import RunView
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.shapes import Arrow, Disc, Icon, Polygon, Shade, Shape, Stamps, Stroke
from vmt_view.world_rules import RULES

_MAX_HOLE_RADIUS = 30_000
_MAX_NETWORK_EDGES = 400


@lru_cache(maxsize=64)
def target_color(theme: Theme, intent: str | None, opacity: float = 1) -> str:
    """Return the colour of the arrow to the target of an agent with this intent."""
    color = getattr(theme, RULES.target_colors.get(intent or "", "gain"))
    return mix_colors(theme.ground, color, opacity)


def home_shapes(run_view: RunView, layout: AgentLayout) -> Iterator[Shape]:
    """Yield a faint house at each agent's home, unless agents are only dots."""
    if layout.as_dots:
        return
    viewport, agents = layout.viewport, layout.agents
    x, y = viewport.pixels(agents.home_x, agents.home_y)
    in_view = viewport.contains(x, y, layout.token_size)
    size = round(min(layout.token_size, max(viewport.cell_size * 0.8, 12 * layout.scale)))
    corners = (np.column_stack((x[in_view], y[in_view])) - size / 2).round().tolist()
    yield Stamps([Icon("home", size, run_view.view.theme.muted, 48)], [0] * len(corners), corners)


def network_shapes(run_view: RunView, layout: AgentLayout) -> Iterator[Shape]:
    """Yield a line between any two agents who have traded so far, bolder for more trades."""
    run, view, theme = run_view.run, run_view.view, run_view.view.theme
    pairs = TradePairs.for_run(run).pairs.until(run.step_at(view.clock.frame))[1]
    if not len(pairs):
        return
    ids, codes = np.unique(pairs, return_inverse=True)
    codes = codes.reshape(-1, 2)
    edges, counts = np.unique(codes[:, 0] * len(ids) + codes[:, 1], return_counts=True)
    ends = np.column_stack(np.divmod(edges, len(ids)))
    is_selected = np.isin(ids, view.selection)[ends].any(axis=1)
    rows, max_count = layout.agents.rows_of(ids)[ends], counts.max()
    for n in np.lexsort((counts, is_selected))[-_MAX_NETWORK_EDGES:].tolist():
        weight = counts[n] / max_count
        strength = 1.0 if is_selected[n] else (0.2 + 0.6 * weight) * (0.5 if view.selection else 1)
        color = mix_colors(theme.ground, theme.accent, strength)
        yield from _line_between(layout, rows[n].tolist(), color, layout.scale * (1 + 3 * weight))


def trail_shapes(run_view: RunView, layout: AgentLayout) -> Iterator[Shape]:
    """Yield a fading line through each agent's last few positions."""
    run, view, theme = run_view.run, run_view.view, run_view.view.theme
    rows = _rows_with_lines(layout, view.selection)
    # A seat in a group means nothing, and so neither does a change of seats.
    if not len(rows) or layout.scales is not None:
        return
    ids, viewport = layout.agents.id[rows], layout.viewport
    positions, index = [(layout.x[rows], layout.y[rows])], min(view.clock.frame, run.last_position)
    for back in range(1, min(RULES.trail_frames, run.frame_cache_size - 1, index) + 1):
        frame = run.frame_at(index - back)
        if frame is None or not len(frame.agents) or frame.step != run.step_at(index) - back:
            break
        frame = layout.arrangement.arrange(frame)
        old_rows = frame.agents.rows_of(ids)
        x = np.where(old_rows < 0, np.nan, frame.agents.x[old_rows])
        positions.append(viewport.pixels(x, frame.agents.y[old_rows]))
    styles = Categorical.from_values(run_view.looks.styles(layout.agents).take(rows).tolist())
    tints = [mix_colors(style.color, theme.muted, 0.3) for style in styles.names]
    for age, ((x, y), (old_x, old_y)) in reversed(list(enumerate(pairwise(positions)))):
        freshness = 1 - age / RULES.trail_frames
        colors = [mix_colors(theme.ground, tint, 0.75 * freshness) for tint in tints]
        dx, dy = viewport.shortest_offset(old_x - x, old_y - y)
        moved = np.hypot(dx, dy) > 1
        segments = np.column_stack((x, y, x + dx, y + dy))[moved].tolist()
        for (x0, y0, x1, y1), code in zip(segments, styles.codes[moved].tolist(), strict=True):
            yield Stroke((x0, y0), (x1, y1), colors[code], layout.scale * (1 + freshness))


def target_shapes(run_view: RunView, layout: AgentLayout) -> Iterator[Shape]:
    """Yield an arrow from each agent to its target, bolder for the selected agents."""
    theme, selection = run_view.view.theme, run_view.view.selection
    agents, viewport, rows = layout.agents, layout.viewport, _rows_with_lines(layout, selection)
    is_selected, is_crowd = np.isin(agents.id[rows], selection), len(rows) > RULES.crowd
    hidden_intents = RULES.hidden_intents_in_crowd if is_crowd else RULES.hidden_intents
    has_arrow = is_selected | ~agents.intent.take(rows).equals(*hidden_intents)
    # Partners are joined by a line already.
    has_arrow &= agents.partner[rows] == NO_AGENT
    x, y = viewport.pixels(agents.target_x[rows], agents.target_y[rows])
    dx, dy = viewport.shortest_offset(x - layout.x[rows], y - layout.y[rows])
    length, gap = np.hypot(dx, dy), min(viewport.cell_size, layout.token_size) * 0.25
    opacity, scale = 0.4 if selection or is_crowd else 0.7, layout.scale
    for n in np.flatnonzero(has_arrow & (length > layout.token_size * 0.6 + gap)).tolist():
        row, fraction = int(rows[n]), 1 - gap / length[n]
        start = layout.position(row)
        end = start[0] + dx[n] * fraction, start[1] + dy[n] * fraction
        color = target_color(theme, agents.intent[row], 1 if is_selected[n] else opacity)
        yield Arrow(start, end, color, scale * (2.4 if is_selected[n] else 1.5), scale)


def partner_shapes(run_view: RunView, layout: AgentLayout) -> Iterator[Shape]:
    """Yield the lines that join trading partners. A scatter has them only for selected agents."""
    theme, agents = run_view.view.theme, layout.agents
    rows = _rows_with_lines(layout, run_view.view.selection)
    rows = rows[agents.partner[rows] != NO_AGENT]
    if layout.arrangement.rulers:
        rows = rows[np.isin(agents.id[rows], run_view.view.selection)]
    if len(rows):
        color = mix_colors(theme.ground, theme.second, 0.75)
        width = min(layout.scale * 3, layout.token_size / 4)
        for pair in zip(rows.tolist(), agents.rows_of(agents.partner[rows]).tolist(), strict=True):
            yield from _line_between(layout, pair, color, width)


OVERLAY_SHAPES: dict[str, Callable[[RunView, AgentLayout], Iterator[Shape]]] = {
    "homes": home_shapes,
    "network": network_shapes,
    "trails": trail_shapes,
    "targets": target_shapes,
    "partners": partner_shapes,
}
"""The function that lays out each overlay, by the overlay's name, from the bottom up."""


def _rows_with_lines(layout: AgentLayout, selection: Sequence[int]) -> Ints:
    """Return the indices of the agents in view or, if too many for lines, of the selected ones."""
    if not layout.as_dots and len(layout.rows) <= RULES.max_linked_agents:
        return layout.rows
    return np.array([row for row in map(layout.row_of, selection) if row is not None], np.int64)


def _line_between(
    layout: AgentLayout, rows: Sequence[int], color: str, width: float
) -> Iterator[Stroke]:
    """Yield the line between two agents, unless either is absent or has no position."""
    if min(rows) >= 0:
        start, end = layout.segment(rows[0], rows[1])
        if math.isfinite(sum(end)):
            yield Stroke(start, end, color, width)


def highlighted_agents(run_view: RunView, layout: AgentLayout) -> Mask | None:
    """Return a mask of the agents that a search or a lesson highlights, or None if none does."""
    staging, matches = run_view.view.staging, run_view.run.matches(run_view.view.where)
    if matches and (ids := matches.agents_at(layout.moment.frame.step)) is not None:
        return np.isin(layout.agents.id, ids)
    if staging is None or not (staging.reveal.agents or staging.highlighted_groups):
        return None
    by_id = np.isin(layout.agents.id, list(staging.reveal.agents))
    return by_id | layout.looks.groups_of(layout.agents).equals(*staging.highlighted_groups)


def highlight_shade(layout: AgentLayout, theme: Theme, box: Box, highlighted: Mask) -> Shade:
    """Return a shade over `box`, with a hole for each highlighted agent that fills its cell."""
    size = math.ceil(layout.viewport.cell_size)
    rows = layout.tile_rows[highlighted[layout.tile_rows]]
    holes = [
        Box.truncate(x - box.left - size / 2, y - box.top - size / 2, size, size)
        for x, y in map(layout.position, rows.tolist())
    ]
    return Shade(box, theme.background, 170, holes)


def sight_shapes(layout: AgentLayout, theme: Theme, row: int) -> Iterator[Shade]:
    """Yield a shade over all that an agent cannot see. On a grid, sight is counted in moves."""
    viewport, sight = layout.viewport, float(layout.agents.sight[row])
    world, ground, cell_size = viewport.world, viewport.ground, viewport.cell_size
    if not 0 <= sight < world.width + world.height:
        return
    x, y = viewport.pixel(layout.agents.x[row], layout.agents.y[row])
    if world.continuous:
        x, y = layout.position(row)
    holes: list[Box | Disc | Polygon] = []
    repeats, (width, height) = (-1, 0, 1) if world.torus else (0,), viewport.period
    for across, down in product(repeats, repeats):
        center = x + (across * width - ground.left), y + (down * height - ground.top)
        if world.continuous:
            radius: float = min(sight * cell_size, _MAX_HOLE_RADIUS)
            holes.append(Disc(center, 2 * int(radius), theme.ground))
        elif viewport.plane.is_hexagonal:
            # The cells in sight form a hexagon that is rotated by a quarter turn from each cell.
            radius = min((math.floor(sight) + 0.5) * cell_size * math.sqrt(3), _MAX_HOLE_RADIUS)
            outline = viewport.plane.corners
            corners = [(center[0] + b * radius, center[1] + a * radius) for a, b in outline]
            holes.append(Polygon(corners, theme.ground))
        else:
            holes += _diamond_rows(ground, center, math.floor(sight), viewport.cell_sides)
    yield Shade(ground, mix_colors(theme.background, theme.line, 0.1), 200, holes)


def option_shapes(layout: AgentLayout, theme: Theme, row: int, option: OptionRecord) -> list[Shape]:
    """Return a ring around a partner or place that an agent considered, and an arrow to it."""
    partner_row = None if option.partner_id is None else layout.row_of(option.partner_id)
    if partner_row is not None:
        end = layout.position(partner_row)
    elif layout.arrangement.is_invented:
        return []
    elif option.x is not None and option.y is not None and math.isfinite(option.x + option.y):
        end = layout.viewport.pixel(option.x, option.y)
    else:
        return []
    start, scale = layout.position(row), layout.scale
    radius = round(max(layout.token_size * 0.7, 13 * scale))
    ring = Disc(end, 2 * radius, theme.accent, max(round(3 * scale), 1))
    if (length := math.dist(start, end)) <= 2 * radius:
        return [ring]
    dx, dy = (end[0] - start[0]) * radius / length, (end[1] - start[1]) * radius / length
    start, end = (start[0] + dx, start[1] + dy), (end[0] - dx, end[1] - dy)
    return [ring, Arrow(start, end, theme.accent, 2.5 * scale, scale)]


def _diamond_rows(ground: Box, center: Point, radius: int, cell_sides: Point) -> Iterator[Box]:
    """Yield a box for each visible row of the cells that are within `radius` moves of a point."""
    (x, y), (width, height) = center, cell_sides
    rows = range(math.floor(-y / height) - 1, math.ceil((ground.height - y) / height) + 1)
    for row in rows[:: math.ceil(1 / height)]:
        if abs(row) <= radius:
            half_width = (radius - abs(row) + 0.5) * width
            left, right = max(round(x - half_width), 0), min(round(x + half_width), ground.width)
            top = round(y + (row - 0.5) * height)
            yield Box(left, top, max(right - left, 0), math.ceil(height) + 1)

"""Shapes that draw attention: a lesson's highlight, an agent's sight, and a hovered option."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import Mask, OptionRecord
from vmt_view.box import Box, Point
from vmt_view.state.staging import Staging
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.shapes import Arrow, Disc, Polygon, Shade, Shape

_MAX_HOLE_RADIUS = 30_000


def highlighted_agents(layout: AgentLayout, staging: Staging | None) -> Mask | None:
    """Return a mask of the agents that a lesson highlights, or None if it highlights none."""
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
            holes += _diamond_rows(ground, center, math.floor(sight), cell_size)
    yield Shade(ground, mix_colors(theme.background, theme.line, 0.1), 200, holes)


def option_shapes(layout: AgentLayout, theme: Theme, row: int, option: OptionRecord) -> list[Shape]:
    """Return a ring around an option's partner or place, and an arrow to it from the agent."""
    partner_row = None if option.partner_id is None else layout.row_of(option.partner_id)
    if partner_row is not None:
        end = layout.position(partner_row)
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


def _diamond_rows(ground: Box, center: Point, radius: int, cell_size: float) -> Iterator[Box]:
    """Yield a box for each visible row of the cells that are within `radius` moves of a point."""
    x, y = center
    rows = range(math.floor(-y / cell_size) - 1, math.ceil((ground.height - y) / cell_size) + 1)
    for row in rows[:: math.ceil(1 / cell_size)]:
        if abs(row) <= radius:
            half_width = (radius - abs(row) + 0.5) * cell_size
            left, right = max(round(x - half_width), 0), min(round(x + half_width), ground.width)
            top = round(y + (row - 0.5) * cell_size)
            yield Box(left, top, max(right - left, 0), math.ceil(cell_size) + 1)

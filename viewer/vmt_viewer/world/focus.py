"""Drawing the eye: lit agents, the selected one's field of view, and an option pointed at."""

import math
from itertools import product

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix, rgb
from vmt_recorder.model.records import OptionRecord
from vmt_recorder.model.values import Mask
from vmt_view.looks import Looks
from vmt_view.state.staging import Staging
from vmt_viewer.paint.canvas import Canvas, Point
from vmt_viewer.paint.sprites import clear_surface, disc
from vmt_viewer.world.agents import draw_agents
from vmt_viewer.world.world_view import WorldView

_CLEAR = (0, 0, 0, 0)


def lit_rows(world_view: WorldView, looks: Looks, staging: Staging | None) -> Mask | None:
    """Which agents a lesson highlights, if it does any."""
    if staging is None or not (staging.reveal.agents or staging.lit_groups):
        return None
    by_id = np.isin(world_view.agents.id, list(staging.reveal.agents))
    return by_id | looks.groups_of(world_view.agents).equals(*staging.lit_groups)


def dim_all_but(canvas: Canvas, world_view: WorldView, looks: Looks, lit: Mask) -> None:
    """Draw the other agents, and dim them with the ground. Lit tiles are spared."""
    draw_agents(canvas, world_view, looks, ~lit)
    area, cell = canvas.surface.get_clip(), math.ceil(world_view.viewport.cell)
    veil = clear_surface(area.size)
    veil.fill((*rgb(canvas.theme.background), 170))
    for row in world_view.tiles[lit[world_view.tiles]].tolist():
        x, y = world_view.place(row)
        hole = Rect(x - area.left - cell / 2, y - area.top - cell / 2, cell, cell)
        veil.fill(_CLEAR, hole.clip(veil.get_rect()))
    canvas.surface.blit(veil, area)


def draw_sight(canvas: Canvas, world_view: WorldView, row: int) -> None:
    """Dim all that the agent cannot see: beyond a circle or, on a grid, so many moves."""
    viewport, sight = world_view.viewport, float(world_view.agents.sight[row])
    world, ground = viewport.world, viewport.ground
    if not 0 <= sight < world.width + world.height:
        return
    veil = clear_surface(ground.size)
    veil.fill((*rgb(mix(canvas.theme.background, canvas.theme.line, 0.1)), 200))
    x, y = viewport.pixel(world_view.agents.x[row], world_view.agents.y[row])
    if world.continuous:
        x, y = world_view.place(row)
    turns = (-1, 0, 1) if world.torus else (0,)
    for across, down in product(turns, turns):
        shift = across * viewport.period[0] - ground.left, down * viewport.period[1] - ground.top
        centre = x + shift[0], y + shift[1]
        if world.continuous:
            pygame.draw.circle(veil, _CLEAR, centre, min(sight * viewport.cell, 30_000))
        elif viewport.plane.is_hexagonal:
            # The cells in sight make a hexagon that is turned by a quarter from each of them.
            reach = min((math.floor(sight) + 0.5) * viewport.cell * math.sqrt(3), 30_000)
            corners = viewport.plane.corners
            outline = [(centre[0] + b * reach, centre[1] + a * reach) for a, b in corners]
            pygame.draw.polygon(veil, _CLEAR, outline)
        else:
            _cut_diamond(veil, centre, math.floor(sight), viewport.cell)
    canvas.surface.blit(veil, ground)


def draw_option(canvas: Canvas, world_view: WorldView, row: int, option: OptionRecord) -> None:
    other = None if option.partner_id is None else world_view.row_of(option.partner_id)
    if other is not None:
        place = world_view.place(other)
    elif option.x is not None and option.y is not None and math.isfinite(option.x + option.y):
        place = world_view.viewport.pixel(option.x, option.y)
    else:
        return
    start, radius = world_view.place(row), round(max(world_view.token * 0.7, canvas.px(13)))
    canvas.stamp(disc(2 * radius, canvas.theme.accent, canvas.px(3)), place)
    length = math.dist(start, place)
    if length > 2 * radius:
        dx, dy = (place[0] - start[0]) * radius / length, (place[1] - start[1]) * radius / length
        ends = (start[0] + dx, start[1] + dy), (place[0] - dx, place[1] - dy)
        canvas.arrow(*ends, canvas.theme.accent, 2.5 * canvas.scale)


def _cut_diamond(veil: pygame.Surface, centre: Point, radius: int, cell: float) -> None:
    x, y = centre
    rows = range(math.floor(-y / cell) - 1, math.ceil((veil.get_height() - y) / cell) + 1)
    for down in rows[:: math.ceil(1 / cell)]:
        if abs(down) <= radius:
            half = (radius - abs(down) + 0.5) * cell
            left, top = max(round(x - half), 0), round(y + (down - 0.5) * cell)
            right = min(round(x + half), veil.get_width())
            strip = Rect(left, top, max(right - left, 0), math.ceil(cell) + 1)
            veil.fill(_CLEAR, strip.clip(veil.get_rect()))

"""What lies under the agents: ground, grid, heat, resources and homes."""

import math
from functools import lru_cache

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix, rgb
from vmt_assets.themes import Theme
from vmt_diagrams.looks import Looks
from vmt_diagrams.world_rules import RULES
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.values import Floats
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import sprite
from vmt_viewer.world.viewport import Viewport

_MOST_SPRITES = 4000

Layer = tuple[Floats, Floats, Floats | None, float | None, str]
"""Places in pixels, their weights, the weight of a full patch, and the colour that it gets."""


def draw_ground(
    canvas: Canvas, viewport: Viewport, looks: Looks, resources: ResourceColumns | None
) -> None:
    canvas.surface.blit(_ground(viewport, canvas.theme, looks, resources), viewport.ground)


def draw_heat(canvas: Canvas, viewport: Viewport, places: Floats) -> None:
    """Shade each patch by how many of `places` lie in it, in place of ground and resources."""
    x, y = viewport.pixels(places[:, 0], places[:, 1])
    image = _blank(viewport, canvas.theme)
    patch = viewport.cell * math.ceil(8 * canvas.scale / viewport.cell)
    _shade(image, viewport, patch, canvas.theme.ground, [(x, y, None, None, canvas.theme.warning)])
    _draw_grid(image, viewport, canvas.theme)
    canvas.surface.blit(image, viewport.ground)


def draw_homes(canvas: Canvas, viewport: Viewport, agents: AgentColumns, token: float) -> None:
    x, y = viewport.pixels(agents.home_x, agents.home_y)
    shown = viewport.shows(x, y, token)
    size = round(min(token, max(viewport.cell * 0.8, 12 * canvas.scale)))
    image = sprite("home", size, canvas.theme.muted, 48)
    corners = np.column_stack((x[shown], y[shown])) - size / 2
    canvas.surface.blits([(image, at) for at in corners.round().tolist()], False)


@lru_cache(maxsize=2)
def _ground(
    viewport: Viewport, theme: Theme, looks: Looks, resources: ResourceColumns | None
) -> pygame.Surface:
    image = _blank(viewport, theme)
    if resources is None:
        return image
    x, y = viewport.pixels(resources.x, resources.y)
    if looks.ground_cover:
        layers: list[Layer] = []
        patch = viewport.cell * math.ceil(2 / viewport.cell)
        for name, full in looks.ground_cover.items():
            rows = resources.type.equals(name)
            colour = mix(theme.ground, looks.good(name).colour, RULES.cover_opacity)
            amounts = np.nan_to_num(resources.quantity[rows]).clip(0, full)
            layers.append((x[rows], y[rows], amounts, full * (patch / viewport.cell) ** 2, colour))
        _shade(image, viewport, patch, theme.ground, layers)
        loose = ~resources.type.equals(*looks.ground_cover)
        resources, x, y = resources.take(loose), x[loose], y[loose]
    else:
        _draw_grid(image, viewport, theme)
    _draw_resources(image, viewport, theme, looks, resources, (x, y))
    return image


def _blank(viewport: Viewport, theme: Theme) -> pygame.Surface:
    image = new_surface(viewport.ground.size)
    image.fill(theme.ground)
    return image


def _draw_grid(image: pygame.Surface, viewport: Viewport, theme: Theme) -> None:
    if viewport.cell < RULES.least_ruled_cell or viewport.world.continuous:
        return
    (width, height), cell, ground = image.get_size(), viewport.cell, viewport.ground
    thickness = 1 + int(height > 1400)
    for x in np.arange((viewport.origin[0] - ground.left) % cell, width, cell).tolist():
        image.fill(theme.grid, Rect(round(x), 0, thickness, height))
    for y in np.arange((viewport.origin[1] - ground.top) % cell, height, cell).tolist():
        image.fill(theme.grid, Rect(0, round(y), width, thickness))


def _shade(
    image: pygame.Surface, viewport: Viewport, patch: float, base: str, layers: list[Layer]
) -> None:
    ground = viewport.ground
    left = ground.left - (ground.left - viewport.origin[0]) % patch
    top = ground.top - (ground.top - viewport.origin[1]) % patch
    across, down = (
        math.ceil((ground.right - left) / patch),
        math.ceil((ground.bottom - top) / patch),
    )
    shades, cover = np.zeros((across, down, 3)), np.zeros((across, down, 1))
    for x, y, weights, full, colour in layers:
        column, row = (x - left) / patch, (y - top) / patch
        inside = (column >= 0) & (column < across) & (row >= 0) & (row < down)
        patches = column[inside].astype(np.intp) * down + row[inside].astype(np.intp)
        sums = np.bincount(patches, None if weights is None else weights[inside], across * down)
        # Counts have no natural top, and a few crowded patches would leave all others black.
        strength = sums / full if full else (sums / max(sums.max(), 1)) ** 0.8 * 0.75
        cover += strength.reshape(across, down, 1)
        shades += strength.reshape(across, down, 1) * np.subtract(rgb(colour), rgb(base))
    small = new_surface((across, down))
    pygame.surfarray.pixels3d(small)[:] = (shades / np.maximum(cover, 1) + rgb(base)).clip(0, 255)
    large = pygame.transform.scale(small, (round(across * patch), round(down * patch)))
    image.blit(large, (round(left - ground.left), round(top - ground.top)))


def _draw_resources(
    image: pygame.Surface,
    viewport: Viewport,
    theme: Theme,
    looks: Looks,
    resources: ResourceColumns,
    places: tuple[Floats, Floats],
) -> None:
    goods, ground = [looks.good(name) for name in resources.type.names], viewport.ground
    size = viewport.cell * RULES.resource_size
    if viewport.world.continuous:
        size = max(min(size, 40), ground.height / 70)
    x, y, codes = places[0] - ground.left, places[1] - ground.top, resources.type.codes
    if size >= RULES.least_resource:
        shown = np.flatnonzero(viewport.shows(*places, size) & (resources.quantity != 0))
        if len(shown) <= _MOST_SPRITES:
            opacity = round(255 * RULES.resource_opacity)
            images = [sprite(look.sprite, round(size), look.colour, opacity) for look in goods]
            corners = (np.column_stack((x[shown], y[shown])) - size / 2).round().tolist()
            kinds = codes[shown].tolist()
            image.blits([(images[c], at) for c, at in zip(kinds, corners, strict=True)], False)
            return
    colours = [mix(theme.ground, look.colour, 0.55 if size > 2 else 0.4) for look in goods]
    scatter(image, (x, y), codes, colours, min(size, 8))

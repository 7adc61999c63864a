"""What lies under the agents: ground, grid, layers, heat, edges, resources and homes."""

from functools import lru_cache

import numpy as np
import pygame

from vmt_assets.palette import mix, rgb
from vmt_assets.themes import Theme
from vmt_recorder.model.columns import AgentColumns, FrameColumns, ResourceColumns
from vmt_recorder.model.values import Floats
from vmt_view.coats import Coat, coats_of
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.signs import Zone
from vmt_view.world_rules import RULES
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import clear_surface, sprite
from vmt_viewer.world.cells import Hexagons, Patches, patches_of, rule
from vmt_viewer.world.edges import edge_film
from vmt_viewer.world.viewport import Viewport

_MOST_SPRITES = 4000


def draw_ground(
    canvas: Canvas, viewport: Viewport, looks: Looks, frame: FrameColumns | None
) -> None:
    canvas.surface.blit(_ground(viewport, canvas.theme, looks, frame), viewport.ground)


def draw_heat(canvas: Canvas, viewport: Viewport, places: Floats) -> None:
    """Shade each patch by how many of `places` lie in it, in place of ground and resources."""
    theme, patches = canvas.theme, patches_of(viewport, 8 * canvas.scale)
    counts = np.bincount(patches.of(places[:, 0], places[:, 1])[0], minlength=patches.count)
    # Counts have no natural top, and a few crowded patches would leave all others black.
    strength = (counts[:, None] / max(counts.max(), 1)) ** 0.8 * 0.75
    colours = strength * np.subtract(rgb(theme.warning), rgb(theme.ground)) + rgb(theme.ground)
    canvas.surface.blit(patches.painted(colours, theme, ruled=True), viewport.ground)


def draw_homes(canvas: Canvas, viewport: Viewport, agents: AgentColumns, token: float) -> None:
    x, y = viewport.pixels(agents.home_x, agents.home_y)
    shown = viewport.shows(x, y, token)
    size = round(min(token, max(viewport.cell * 0.8, 12 * canvas.scale)))
    image = sprite("home", size, canvas.theme.muted, 48)
    corners = np.column_stack((x[shown], y[shown])) - size / 2
    canvas.surface.blits([(image, at) for at in corners.round().tolist()], False)


@lru_cache(maxsize=2)
def _ground(
    viewport: Viewport, theme: Theme, looks: Looks, frame: FrameColumns | None
) -> pygame.Surface:
    if frame is None:
        return _bare(viewport, theme, looks)
    covered = looks.layers or looks.ground_kinds or viewport.plane.is_hexagonal
    image = _covered(viewport, theme, looks, frame) if covered else _bare(viewport, theme, looks)
    if looks.sizes_ground:
        _draw_sized_tiles(image, viewport, theme, looks, frame.agents)
    if len(frame.edges):
        image.blit(edge_film(viewport, theme, frame.edges), (0, 0))
    loose = frame.resources
    loose = loose.take(~loose.type.equals(*looks.layers)) if looks.layers else loose
    _draw_resources(image, viewport, theme, looks, loose)
    return image


def _bare(viewport: Viewport, theme: Theme, looks: Looks) -> pygame.Surface:
    """Agents that were only laid out stand on no ground at all."""
    image = new_surface(viewport.ground.size)
    image.fill(theme.background if looks.laid_out else theme.ground)
    if not looks.laid_out:
        rule(image, viewport, theme)
    for zone in looks.zones:
        _draw_zone(image, viewport, zone)
    return image


def _draw_zone(image: pygame.Surface, viewport: Viewport, zone: Zone) -> None:
    x, y = viewport.pixels(np.array([zone.left, zone.right]), np.array([zone.top, zone.bottom]))
    corners = np.column_stack((x, y)) - viewport.cell / 2 - viewport.ground.topleft
    start, end = corners.clip(0, image.get_size()).round()
    film = clear_surface(tuple((end - start).clip(0).astype(int).tolist()))
    film.fill((*rgb(zone.style.colour), round(255 * zone.style.opacity)))
    image.blit(film, start.tolist())


def _covered(viewport: Viewport, theme: Theme, looks: Looks, frame: FrameColumns) -> pygame.Surface:
    """The ground, under the agents that are part of it and then under each layer."""
    patches = patches_of(viewport, 1)
    colours = np.tile(np.array(rgb(theme.ground), np.float64), (patches.count, 1))
    for coat in coats_of(looks, frame):
        _lay(colours, patches, coat)
    return patches.painted(colours, theme, ruled=not looks.layers)


def _lay(colours: Floats, patches: Patches | Hexagons, coat: Coat) -> None:
    """Lay a coat over the colours of the patches. A patch of many cells gets their average."""
    table, elsewhere = _films(coat.drawn), coat.elsewhere
    found, inside = patches.of(coat.x, coat.y)
    codes, count = coat.levels[inside], patches.count
    filled = np.bincount(found, minlength=count)
    sums: Floats = np.column_stack([np.bincount(found, part[codes], count) for part in table.T])
    if elsewhere is not None:
        sums = sums + np.maximum(patches.cells - filled, 0)[:, None] * table[elsewhere]
    sums = sums / np.maximum(filled, patches.cells)[:, None]
    colours *= 1 - sums[:, 3:]
    colours += sums[:, :3]


@lru_cache(maxsize=16)
def _films(styles: tuple[Style, ...]) -> Floats:
    """Red, green, blue and 1, each times the opacity."""
    return np.array([np.multiply((*rgb(style.colour), 1.0), style.opacity) for style in styles])


def _draw_sized_tiles(
    image: pygame.Surface, viewport: Viewport, theme: Theme, looks: Looks, agents: AgentColumns
) -> None:
    """Agents that are ground cannot fill their cells and have sizes too, so they become discs."""
    tiles, ground = agents.take(looks.on_ground(agents)), viewport.ground
    x, y = viewport.pixels(tiles.x, tiles.y)
    styles, builds = looks.styles(tiles), looks.builds(tiles)
    colours = [mix(theme.line, each.colour, each.opacity) for each in styles.names]
    for code in np.unique(builds.codes).tolist():
        rows, (size, hollow) = builds.codes == code, builds.names[code]
        places, width = (x[rows] - ground.left, y[rows] - ground.top), viewport.cell * size
        scatter(image, places, styles.codes[rows], colours, width)
        if hollow:
            scatter(image, places, styles.codes[rows] * 0, [theme.ground], width * 0.6)


def _draw_resources(
    image: pygame.Surface,
    viewport: Viewport,
    theme: Theme,
    looks: Looks,
    resources: ResourceColumns,
) -> None:
    places = viewport.pixels(resources.x, resources.y)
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

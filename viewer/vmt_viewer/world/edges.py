"""The edges of a model's own network, and its nodes."""

from functools import lru_cache

import numpy as np
import pygame

from vmt_assets.themes import Theme
from vmt_recorder.model.columns import EdgeColumns
from vmt_view.world_rules import RULES, edge_opacity
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import clear_surface
from vmt_viewer.world.viewport import Viewport

_MOST_SMOOTH = 5000
_WHITE = "#ffffff"


def edge_film(viewport: Viewport, theme: Theme, edges: EdgeColumns) -> pygame.Surface:
    """The edges on a clear film of the ground's size. It is drawn again only when they change."""
    return _film(viewport, theme, np.array([edges.x, edges.y, edges.to_x, edges.to_y]).tobytes())


@lru_cache(maxsize=2)
def _film(viewport: Viewport, theme: Theme, places: bytes) -> pygame.Surface:
    ground, (x, y, to_x, to_y) = viewport.ground, np.frombuffer(places).reshape(4, -1)
    starts, ends = (
        np.column_stack(viewport.pixels(*end)) - ground.topleft for end in ((x, y), (to_x, to_y))
    )
    seen = (np.minimum(starts, ends) <= ground.size) & (np.maximum(starts, ends) >= 0)
    starts, ends = starts[seen.all(axis=1)], ends[seen.all(axis=1)]
    mask, few = Canvas(new_surface(ground.size), theme), len(starts) <= RULES.many_edges
    line = pygame.draw.aaline if len(starts) <= _MOST_SMOOTH else pygame.draw.line
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        if few:
            mask.stroke(start, end, _WHITE, 1.5 * mask.scale)
        else:
            line(mask.surface, 0xFFFFFF, start, end)
    across, down = np.vstack((starts, ends)).T
    nodes = np.zeros(len(across), np.int64)
    scatter(mask.surface, (across, down), nodes, [_WHITE], mask.px(RULES.node) if few else 2)
    film = clear_surface(ground.size)
    film.fill(theme.muted)
    cover = pygame.surfarray.pixels_red(mask.surface)
    pygame.surfarray.pixels_alpha(film)[:] = cover * np.float32(edge_opacity(len(starts)))
    return film

"""The agents themselves: tokens or dots, and the selection's rings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import NDArray

from vmt_assets.palette import Look, mix
from vmt_assets.themes import Theme
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.world_rules import RULES
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import Ring, disc, sprite, token
from vmt_viewer.world.world_view import WorldView


def draw_agents(
    canvas: Canvas, world_view: WorldView, looks: Looks, only: Mask | None = None
) -> None:
    """Those that walk, or `only` some of them. The others are part of the ground."""
    if only is not None:
        world_view = replace(world_view, rows=world_view.rows[only[world_view.rows]])
    if world_view.far:
        _draw_dots(canvas, world_view, looks, only_rows=only is not None)
    elif len(rows := world_view.rows[::-1]):
        _draw_tokens(canvas, world_view, looks, rows, world_view.size[rows])


def tokens(canvas: Canvas, looks: Looks, agents: AgentColumns, sizes: Ints) -> list[pygame.Surface]:
    # Coarser rings for a crowd, so that its tokens fit in the cache.
    rings = _rings(looks, agents, RULES.ring_parts if len(agents) < 300 else 4)
    styles, builds = looks.styles(agents).tolist(), looks.builds(agents).tolist()
    return [
        _token(style, size, ring, build.hollow, canvas.theme)
        for style, build, size, ring in zip(styles, builds, sizes.tolist(), rings, strict=True)
    ]


def draw_selection(
    canvas: Canvas, world_view: WorldView, looks: Looks, selection: Sequence[int], lit: Mask | None
) -> None:
    """Bring the selected agents to the front, each in a ring, unless others are `lit`."""
    for agent_id, colour in selection_colours(canvas.theme, selection):
        row = world_view.row_of(agent_id)
        if row is None or not world_view.shows(row) or not (lit is None or lit[row]):
            continue
        size, place = ring_size(world_view.size[row], canvas.scale), world_view.place(row)
        if row in world_view.tiles:
            canvas.stamp(
                disc(size + 2 * canvas.px(1), canvas.theme.background, canvas.px(5)), place
            )
        else:
            within = size - 2 * canvas.px(RULES.selection_ring)
            _draw_tokens(canvas, world_view, looks, np.array([row]), np.array([within]))
        canvas.stamp(disc(size, colour, canvas.px(2.5)), place)


def _token(style: Style, size: int, ring: Ring, hollow: bool, theme: Theme) -> pygame.Surface:
    if style.sprite is None:
        return sprite("icon-heat", size, style.flat(theme))
    if hollow:
        return sprite(style.sprite, size, style.colour, hollow=True)
    ring = ring if size >= RULES.least_ringed_token else ()
    return token(Look(style.colour, style.sprite), size, ring, theme.ground)


def _draw_tokens(
    canvas: Canvas, world_view: WorldView, looks: Looks, rows: Ints, sizes: Floats
) -> None:
    agents = world_view.agents.take(rows)
    if looks.has_headings:
        heading = np.isfinite(agents.heading)
        _draw_headings(canvas, world_view, looks, rows[heading], sizes[heading])
        if looks.has_darts:
            agents, rows, sizes = agents.take(~heading), rows[~heading], sizes[~heading]
    images = tokens(canvas, looks, agents, _even(sizes.round()))
    x, y = world_view.x[rows].tolist(), world_view.y[rows].tolist()
    canvas.surface.blits(
        [
            (image, (round(x[n] - image.get_width() / 2), round(y[n] - image.get_width() / 2)))
            for n, image in enumerate(images)
        ],
        False,
    )


def _draw_headings(
    canvas: Canvas, world_view: WorldView, looks: Looks, rows: Ints, sizes: Floats
) -> None:
    agents = world_view.agents.take(rows)
    outline = np.array(RULES.dart if looks.has_darts else RULES.beak) @ (1, 1j)
    middles = world_view.x[rows] + 1j * world_view.y[rows]
    corners = middles[:, None] + (_ways(world_view, agents.heading) * sizes)[:, None] * outline
    outlines = np.stack((corners.real, corners.imag), axis=2).tolist()
    styles, builds = looks.styles(agents), looks.builds(agents).tolist()
    colours = styles.map(lambda style: style.flat(canvas.theme)).tolist()
    for points, colour, build in zip(outlines, colours, builds, strict=True):
        if build.hollow:
            pygame.draw.aalines(canvas.surface, colour, True, points)
        else:
            canvas.polygon(points, colour)


def _ways(world_view: WorldView, headings: Floats) -> NDArray[np.complex128]:
    """Headings on the screen, as complex numbers of length 1."""
    with np.errstate(invalid="ignore"):
        return np.exp(1j * np.radians(-headings if world_view.viewport.world.y_up else headings))


def _draw_dots(canvas: Canvas, world_view: WorldView, looks: Looks, *, only_rows: bool) -> None:
    """A hollow agent's dot is faint, and one with a heading has a tail."""
    theme, agents, width = canvas.theme, world_view.agents, min(world_view.token, RULES.most_dot)
    styles, builds = looks.styles(agents), looks.builds(agents)
    everyone = looks.build is None and not (looks.ground_kinds or only_rows)
    for code in [0] if everyone else np.unique(builds.codes[world_view.rows]).tolist()[::-1]:
        rows = slice(None) if everyone else world_view.rows[builds.codes[world_view.rows] == code]
        (size, hollow), x, y = builds.names[code], world_view.x[rows], world_view.y[rows]
        colours = _dot_colours(styles.names, theme, hollow)
        scatter(canvas.surface, (x, y), styles.codes[rows], colours, width * size)
        if looks.has_headings and width * size >= RULES.least_tailed_dot:
            ways = _ways(world_view, agents.heading[rows])
            for back in range(1, math.ceil(width * size * RULES.tail) + 1):
                tail = x - ways.real * back, y - ways.imag * back
                scatter(canvas.surface, tail, styles.codes[rows], colours, width * size / 4)


@lru_cache(maxsize=8)
def _dot_colours(styles: tuple[Style, ...], theme: Theme, hollow: bool) -> list[str]:
    opacity = RULES.hollow_dot_opacity if hollow else 1
    return [mix(theme.ground, style.flat(theme), opacity) for style in styles]


def selection_colours(theme: Theme, selection: Sequence[int]) -> list[tuple[int, str]]:
    colours = (theme.first, theme.second) if len(selection) == 2 else (theme.text,)
    return list(zip(selection, colours, strict=False))


def ring_size(token: float, scale: float) -> int:
    """The width of the ring round a selected agent, which is never drawn too small to see."""
    return round(max(token, RULES.least_selected_token * scale)) // 2 * 2 + 2 * round(
        RULES.selection_ring * scale
    )


def _even(sizes: np.ndarray) -> Ints:
    # Half as many sizes to cache, and every ring has the same middle as its token.
    return np.maximum(sizes.astype(np.int64) // 2 * 2, 6)


def _rings(looks: Looks, agents: AgentColumns, parts: int) -> list[Ring]:
    held = agents.holdings() if looks.has_holdings else {}
    goods = [good for good in looks.goods if good in held][: RULES.most_ringed_goods]
    if len(goods) < 2:
        return [()] * len(agents)
    sums = np.cumsum([held[good].clip(0, 1e300) for good in goods], axis=0)
    ends = np.round(sums / np.where(sums[-1] > 0, sums[-1], 1) * parts) / parts
    colours = [looks.good(good).colour for good in goods]
    return [tuple(zip(colours, row, strict=True)) if row[-1] else () for row in ends.T.tolist()]

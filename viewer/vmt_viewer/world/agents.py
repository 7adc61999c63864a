"""The agents themselves: tokens or dots, and the selection's rings."""

from collections.abc import Sequence

import numpy as np
import pygame

from vmt_assets.themes import Theme
from vmt_diagrams.looks import Looks
from vmt_diagrams.world_rules import RULES, dot_colour
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Ints
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import Ring, disc, token
from vmt_viewer.world.world_view import WorldView


def draw_agents(canvas: Canvas, world_view: WorldView, looks: Looks) -> None:
    if world_view.far:
        groups = looks.groups_of(world_view.agents)
        colours = [dot_colour(canvas.theme, looks.look(group).colour) for group in groups.names]
        scatter(
            canvas.surface,
            (world_view.x, world_view.y),
            groups.codes,
            colours,
            min(world_view.token, 12),
        )
        return
    rows = world_view.rows[::-1]
    images = tokens(
        canvas, looks, world_view.agents.take(rows), _even(world_view.size[rows].round())
    )
    x, y = world_view.x[rows].tolist(), world_view.y[rows].tolist()
    canvas.surface.blits(
        [
            (image, (round(x[n] - image.get_width() / 2), round(y[n] - image.get_width() / 2)))
            for n, image in enumerate(images)
        ],
        False,
    )


def tokens(canvas: Canvas, looks: Looks, agents: AgentColumns, sizes: Ints) -> list[pygame.Surface]:
    groups = looks.groups_of(agents)
    by_code = [looks.look(group) for group in groups.names]
    # Coarser rings for a crowd, so that its tokens fit in the cache.
    rings = _rings(looks, agents, RULES.ring_parts if len(agents) < 300 else 4)
    return [
        token(
            by_code[code],
            size,
            ring if size >= RULES.least_ringed_token else (),
            canvas.theme.ground,
        )
        for code, size, ring in zip(groups.codes.tolist(), sizes.tolist(), rings, strict=True)
    ]


def draw_selection(
    canvas: Canvas, world_view: WorldView, looks: Looks, selection: Sequence[int]
) -> None:
    """Bring the selected agents to the front, each in a ring."""
    for agent_id, colour in selection_colours(canvas.theme, selection):
        row = world_view.row_of(agent_id)
        if row is None or row not in world_view.rows:
            continue
        size, place = ring_size(world_view.size[row], canvas.scale), world_view.place(row)
        canvas.stamp(disc(size, colour, canvas.px(2.5)), place)
        agent, within = (
            world_view.agents.take(np.array([row])),
            size - 2 * canvas.px(RULES.selection_ring),
        )
        canvas.stamp(tokens(canvas, looks, agent, _even(np.array([within])))[0], place)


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
    held = agents.holdings()
    goods = [good for good in looks.goods if good in held][: RULES.most_ringed_goods]
    if len(goods) < 2:
        return [()] * len(agents)
    sums = np.cumsum([held[good].clip(0, 1e300) for good in goods], axis=0)
    ends = np.round(sums / np.where(sums[-1] > 0, sums[-1], 1) * parts) / parts
    colours = [looks.good(good).colour for good in goods]
    return [tuple(zip(colours, row, strict=True)) if row[-1] else () for row in ends.T.tolist()]

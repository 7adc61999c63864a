"""The agents themselves: tokens or dots, the counts of heaps, ids, and the selection's rings."""

from collections.abc import Sequence

import numpy as np
import pygame

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_diagrams.looks import Looks
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Ints
from vmt_viewer.paint.canvas import Canvas, Point
from vmt_viewer.paint.dots import scatter
from vmt_viewer.paint.sprites import Ring, disc, token
from vmt_viewer.paint.widgets import pill, pill_rect
from vmt_viewer.world.world_view import WorldView

_MOST_IDS = 400
_SMALLEST_RINGED = 15
_RINGED_GOODS = 5


def draw_agents(canvas: Canvas, scene: WorldView, looks: Looks) -> None:
    if scene.far:
        groups = looks.groups_of(scene.agents)
        colours = [dot_colour(canvas.theme, looks.look(group).colour) for group in groups.names]
        scatter(canvas.surface, (scene.x, scene.y), groups.codes, colours, min(scene.token, 12))
        return
    rows = scene.rows[::-1]
    images = tokens(canvas, looks, scene.agents.take(rows), _even(scene.size[rows].round()))
    x, y = scene.x[rows].tolist(), scene.y[rows].tolist()
    canvas.surface.blits(
        [
            (image, (round(x[n] - image.get_width() / 2), round(y[n] - image.get_width() / 2)))
            for n, image in enumerate(images)
        ],
        False,
    )


def dot_colour(theme: Theme, colour: str) -> str:
    """A dot has no outline, so on a light ground it is darkened instead."""
    return mix(colour, "#000000", 0.25) if theme.name == "light" else colour


def tokens(canvas: Canvas, looks: Looks, agents: AgentColumns, sizes: Ints) -> list[pygame.Surface]:
    groups = looks.groups_of(agents)
    by_code = [looks.look(group) for group in groups.names]
    rings = _rings(looks, agents, 12 if len(agents) < 300 else 4)
    return [
        token(by_code[code], size, ring if size >= _SMALLEST_RINGED else (), canvas.theme.ground)
        for code, size, ring in zip(groups.codes.tolist(), sizes.tolist(), rings, strict=True)
    ]


def draw_heap_counts(canvas: Canvas, scene: WorldView) -> None:
    if scene.far or scene.token < canvas.px(14):
        return
    heaped = scene.rows[scene.heap[scene.rows] > 1].tolist()
    reach = scene.token * 0.42
    for (x, y), count in {scene.place(row): int(scene.heap[row]) for row in heaped}.items():
        rect = pill_rect(canvas, f"×{count:,}", (x + reach, y - reach))
        pill(canvas, rect, f"×{count:,}", canvas.theme.background, canvas.theme.text)


def draw_ids(canvas: Canvas, scene: WorldView, taken: list[pygame.Rect]) -> None:
    """Each agent's id, but for those that would cover one of the labels in `taken`."""
    if len(scene.rows) > _MOST_IDS:
        return
    for row in scene.rows.tolist():
        text, rect = _name_tag(canvas, scene, row)
        if rect.collidelist(taken) < 0:
            pill(canvas, rect, text, canvas.theme.text, canvas.theme.raised)
            taken.append(rect)


def draw_selection(
    canvas: Canvas, scene: WorldView, looks: Looks, selection: Sequence[int]
) -> list[pygame.Rect]:
    """Bring the selected agents to the front, ringed and named. Returns where their names are."""
    theme = canvas.theme
    taken: list[pygame.Rect] = []
    colours = (theme.first, theme.second) if len(selection) == 2 else (theme.text,)
    for agent_id, colour in zip(selection, colours, strict=False):
        row = scene.row_of(agent_id)
        if row is None or row not in scene.rows:
            continue
        size = _even(np.array([max(scene.size[row], canvas.px(18))]).round())
        canvas.stamp(
            disc(int(size[0]) + 2 * canvas.px(6), colour, canvas.px(2.5)), scene.place(row)
        )
        [image] = tokens(canvas, looks, scene.agents.take(np.array([row])), size)
        canvas.stamp(image, scene.place(row))
        reach = int(size[0]) / 2 + canvas.px(14)
        across, down = _tag_direction(scene, row, selection)
        text, rect = _name_tag(canvas, scene, row, (across * reach, down * reach))
        if rect.collidelist(taken) >= 0:
            rect.centery = round(2 * scene.y[row] - rect.centery)
        pill(canvas, rect, text, theme.background, colour)
        taken.append(rect)
    return taken


def _tag_direction(scene: WorldView, row: int, selection: Sequence[int]) -> Point:
    """Down or, in a pair, to the far corner, which a trade's goods and gains leave free."""
    for other in map(scene.row_of, selection):
        if other is not None and other != row:
            (x, y), (other_x, other_y) = scene.place(row), scene.place(other)
            across, down = (0.92, 0.4) if abs(y - other_y) > abs(x - other_x) else (0.6, 0.8)
            return across if x > other_x + 1 else -across, -down if y < other_y - 1 else down
    return 0, 1


def _name_tag(
    canvas: Canvas, scene: WorldView, row: int, shift: Point | None = None
) -> tuple[str, pygame.Rect]:
    text = str(scene.agents.id[row])
    across, down = shift or (0, scene.size[row] / 2 + canvas.px(8))
    rect = pill_rect(canvas, text, (scene.x[row] + across, scene.y[row] + down))
    return text, rect.clamp(canvas.surface.get_clip())


def _even(sizes: np.ndarray) -> Ints:
    # Half as many sizes to cache, and every ring has the same middle as its token.
    return np.maximum(sizes.astype(np.int64) // 2 * 2, 6)


def _rings(looks: Looks, agents: AgentColumns, parts: int) -> list[Ring]:
    held = agents.holdings()
    goods = [good for good in looks.goods if good in held][:_RINGED_GOODS]
    if len(goods) < 2:
        return [()] * len(agents)
    sums = np.cumsum([held[good].clip(0, 1e300) for good in goods], axis=0)
    ends = np.round(sums / np.where(sums[-1] > 0, sums[-1], 1) * parts) / parts
    colours = [looks.good(good).colour for good in goods]
    return [tuple(zip(colours, row, strict=True)) if row[-1] else () for row in ends.T.tolist()]

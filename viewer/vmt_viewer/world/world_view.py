"""Where each agent is drawn at one moment: gliding, fanned out or heaped."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats, Ints
from vmt_viewer.data.viewed_run import Moment
from vmt_viewer.world.viewport import Viewport

_SMALLEST_TOKEN = 10
_MOST_TOKENS = 1500
_ALWAYS_FANNED = 5
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True, slots=True, eq=False)
class WorldView:
    """`x`, `y`, `size` and `heap` are row for row with `agents`; `rows` are those in view.

    `heap` counts the agents drawn at the very same place. When `far`, agents are dots of `token`
    pixels, and are neither fanned out nor counted.
    """

    viewport: Viewport
    agents: AgentColumns
    rows: Ints
    x: Floats
    y: Floats
    size: Floats
    heap: Ints
    token: float
    far: bool

    @classmethod
    def of(cls, viewport: Viewport, moment: Moment, scale: float, population: int) -> Self:
        agents, token = moment.frame.agents, _token_size(viewport, scale, population)
        x, y = viewport.pixels(agents.x, agents.y)
        ends, starts = (x, y), _starts(viewport, moment, x, y)
        left = 1 - eased(moment.progress)
        if left:
            dx, dy = viewport.shortest(starts[0] - x, starts[1] - y)
            x, y = viewport.wrapped(x + dx * left, y + dy * left)
        rows = np.flatnonzero(viewport.shows(x, y, token))
        if token < _SMALLEST_TOKEN or len(rows) > _MOST_TOKENS:
            size, heap = np.broadcast_to(token, len(x)), np.broadcast_to(np.int64(1), len(x))
            return cls(viewport, agents, rows, x, y, size, heap, token, far=True)
        room, least = max(viewport.cell * (not viewport.world.continuous), token), 17 * scale
        fan, heaps = _fanned(ends[0][rows], ends[1][rows], token, room, least)
        if left:
            earlier, _ = _fanned(starts[0][rows], starts[1][rows], token, room, least)
            fan += (earlier - fan) * left
        x, y, size, heap = x.copy(), y.copy(), np.full(len(x), token), np.ones(len(x), np.int64)
        x[rows] += fan[0]
        y[rows] += fan[1]
        size[rows], heap[rows] = fan[2], heaps
        return cls(viewport, agents, rows, x, y, size, heap, token, far=False)

    def place(self, row: int) -> tuple[float, float]:
        return float(self.x[row]), float(self.y[row])

    def row_of(self, agent_id: int) -> int | None:
        """The agent's row, if it is alive and has a position."""
        row = self.agents.row_of(agent_id)
        return row if row is not None and math.isfinite(self.x[row] + self.y[row]) else None

    def ids_at(self, pixel: tuple[int, int]) -> list[int]:
        """The agent nearest to a pixel, if that is on or near it, with any that it hides."""
        x, y = self.x[self.rows], self.y[self.rows]
        distance = (x - pixel[0]) ** 2 + (y - pixel[1]) ** 2
        if not len(distance) or distance.min() > max(self.token * 0.65, 9) ** 2:
            return []
        nearest = distance.argmin()
        together = self.rows[(x == x[nearest]) & (y == y[nearest])]
        return sorted(self.agents.id[together].tolist())


def eased(progress: float) -> float:
    """Mostly steady, so that a walk of many steps does not pulse."""
    return (progress + progress * progress * (3 - 2 * progress)) / 2


def _token_size(viewport: Viewport, scale: float, population: int) -> float:
    width, height = viewport.extent
    elbow_room = math.sqrt(width * height / max(population, 1))
    if viewport.world.continuous:
        return min(elbow_room * 0.42, 26 * scale * math.sqrt(viewport.zoom), 80 * scale)
    # A few agents in a large world are drawn larger than their cells.
    return min(max(viewport.cell * 0.9, min(elbow_room * 0.36, 22 * scale)), 96 * scale)


def _starts(viewport: Viewport, moment: Moment, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Where each agent set out from; a newborn, where it is."""
    agents, before = moment.frame.agents, moment.before.agents
    if moment.progress >= 1 or not len(before):
        return x, y
    from_x, from_y = viewport.pixels(before.x, before.y)
    known = np.isfinite(from_x + from_y)
    if not agents.has_ids(before.id):
        rows = before.rows_of(agents.id)
        from_x, from_y, known = from_x[rows], from_y[rows], known[rows] & (rows >= 0)
    if known.all():
        return from_x, from_y
    return np.where(known, from_x, x), np.where(known, from_y, y)


def _fanned(x: Floats, y: Floats, token: float, room: float, least: float) -> tuple[Floats, Ints]:
    """Rows of each agent's shift in x, shift in y and size; and the count of its heap."""
    order = np.lexsort((x, y))
    first = (np.diff(x[order], prepend=np.nan) != 0) | (np.diff(y[order], prepend=np.nan) != 0)
    group = np.cumsum(first) - 1
    count, rank = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    count[order] = np.bincount(group)[group]
    rank[order] = np.arange(len(x)) - np.flatnonzero(first)[group]
    few = count <= _ALWAYS_FANNED
    size = np.minimum(room * np.where(few, 0.8 - 0.055 * count, 0.85 / np.sqrt(count)), token)
    fanned = (count > 1) & np.where(few, size >= _SMALLEST_TOKEN * 0.8, size >= least)
    angle = np.where(few, 2 * np.pi * rank / count + np.pi * 1.15, rank * _GOLDEN_ANGLE)
    ring = size * 0.44 / np.sin(np.pi / np.maximum(count, 2))
    reach = np.where(few, ring, size * 0.62 * np.sqrt(rank + 0.5)) * fanned
    fan = np.array([reach * np.cos(angle), reach * np.sin(angle), np.where(fanned, size, token)])
    return fan, np.where(fanned, 1, count)

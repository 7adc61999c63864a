"""Where each agent is drawn at one moment: gliding, fanned out or heaped."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats, Ints, Mask
from vmt_view.looks import Looks
from vmt_view.world_rules import RULES
from vmt_view.world_rules import eased as eased
from vmt_viewer.data.viewed_run import Moment
from vmt_viewer.world.viewport import Viewport

_FAN_SIZES = np.array(RULES.fan.sizes)
_FAN_OFFSETS = np.array([*chain.from_iterable(RULES.fan.rings), *RULES.fan.spiral]).T


@dataclass(frozen=True, slots=True, eq=False)
class WorldView:
    """`x`, `y`, `size` and `heap` are row for row with `agents`; `rows` are those in view.

    Agents that are ground are not among `rows`, but among `tiles`.
    `token` is an agent's usual size in pixels, and `heap` counts the agents drawn at the very same
    place. When `far`, agents are dots, and are neither fanned out nor counted. `wrapping` marks
    those that have yet to cross the edge of a torus in this step.
    """

    viewport: Viewport
    agents: AgentColumns
    rows: Ints
    tiles: Ints
    x: Floats
    y: Floats
    size: Floats
    heap: Ints
    token: float
    far: bool
    wrapping: Mask

    @classmethod
    def of(cls, viewport: Viewport, moment: Moment, scale: float, looks: Looks) -> Self:
        agents, token = moment.frame.agents, _token_size(viewport, scale, looks.crowd)
        x, y = viewport.pixels(agents.x, agents.y)
        ends, starts = (x, y), _starts(viewport, moment, x, y)
        left, wrapping = 1 - eased(moment.progress), np.broadcast_to(False, len(x))
        if left:
            dx, dy = viewport.shortest(starts[0] - x, starts[1] - y)
            straight = x + dx * left, y + dy * left
            x, y = viewport.wrapped(*straight)
            if viewport.world.torus:
                wrapping = (x != straight[0]) | (y != straight[1])
        seen, on_ground = viewport.shows(x, y, token), looks.on_ground(agents)
        rows, tiles = np.flatnonzero(seen & ~on_ground), np.flatnonzero(seen & on_ground)
        if token < RULES.least_token or len(rows) > RULES.most_tokens:
            size, heap = np.broadcast_to(token, len(x)), np.broadcast_to(np.int64(1), len(x))
            return cls(viewport, agents, rows, tiles, x, y, size, heap, token, True, wrapping)
        room = max(viewport.cell * (not viewport.world.continuous), token)
        fan, heaps = _fanned(ends[0][rows], ends[1][rows], token, room, scale)
        if left:
            earlier, _ = _fanned(starts[0][rows], starts[1][rows], token, room, scale)
            fan += (earlier - fan) * left
        x, y, size, heap = x.copy(), y.copy(), np.full(len(x), token), np.ones(len(x), np.int64)
        x[rows] += fan[0]
        y[rows] += fan[1]
        size[rows], heap[rows] = fan[2], heaps
        if looks.size_by is not None:
            builds = looks.builds(agents)
            size[rows] *= np.array([build.size for build in builds.names])[builds.codes[rows]]
        return cls(viewport, agents, rows, tiles, x, y, size, heap, token, False, wrapping)

    def shows(self, row: int) -> bool:
        return row in self.rows or row in self.tiles

    @property
    def nameable(self) -> Ints:
        """The walkers in view or, if there are none, the tiles."""
        return self.rows if len(self.rows) else self.tiles

    def place(self, row: int) -> tuple[float, float]:
        return float(self.x[row]), float(self.y[row])

    def pair(self, row: int, other: int) -> tuple[tuple[float, float], tuple[float, float]]:
        """Where one agent is, and where another is from there: perhaps over a torus's edge."""
        x, y = self.place(row)
        dx, dy = self.viewport.shortest(self.x[other] - x, self.y[other] - y)
        return (x, y), (x + float(dx), y + float(dy))

    def heaps(self, scale: float) -> dict[tuple[float, float], int]:
        """The place of each heap that is large enough to bear a count, and the row of its top."""
        if self.far or self.token < RULES.labels.least_counted_token * scale:
            return {}
        return {self.place(row): row for row in self.rows[self.heap[self.rows] > 1][::-1].tolist()}

    def row_of(self, agent_id: int) -> int | None:
        """The agent's row, if it is alive and has a position."""
        row = self.agents.row_of(agent_id)
        return row if row is not None and math.isfinite(self.x[row] + self.y[row]) else None

    def ids_at(self, pixel: tuple[int, int]) -> list[int]:
        """The walker on or near a pixel, with any that it hides, and then the tile under it."""
        walkers = self._nearest(self.rows, pixel, max(self.token * 0.65, 9))
        return walkers + self._nearest(self.tiles, pixel, max(self.viewport.cell * 0.71, 2))

    def _nearest(self, rows: Ints, pixel: tuple[int, int], reach: float) -> list[int]:
        x, y = self.x[rows], self.y[rows]
        distance = (x - pixel[0]) ** 2 + (y - pixel[1]) ** 2
        if not len(distance) or distance.min() > reach**2:
            return []
        nearest = distance.argmin()
        return sorted(self.agents.id[rows[(x == x[nearest]) & (y == y[nearest])]].tolist())


def _token_size(viewport: Viewport, scale: float, population: int) -> float:
    (width, height), continuous = viewport.extent, viewport.world.continuous
    rule = RULES.in_space if continuous else RULES.on_grid
    room = math.sqrt(width * height / max(population, 1)) * rule.of_room
    most = rule.most_of_room * scale * (math.sqrt(viewport.zoom) if continuous else 1)
    return min(max(viewport.cell * rule.of_cell, min(room, most)), rule.most * scale)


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


def _fanned(x: Floats, y: Floats, token: float, room: float, scale: float) -> tuple[Floats, Ints]:
    """Rows of each agent's shift in x, shift in y and size; and the count of its heap."""
    order = np.lexsort((x, y))
    first = (np.diff(x[order], prepend=np.nan) != 0) | (np.diff(y[order], prepend=np.nan) != 0)
    if first.all():
        return np.repeat([[0.0], [0.0], [token]], len(x), axis=1), np.ones(len(x), np.int64)
    group = np.cumsum(first) - 1
    count, rank = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    count[order] = np.bincount(group)[group]
    rank[order] = np.arange(len(x)) - np.flatnonzero(first)[group]
    rings, most = len(RULES.fan.rings), len(_FAN_SIZES)
    size = np.minimum(room * _FAN_SIZES[np.minimum(count, most) - 1], token)
    least = np.where(count <= rings, RULES.fan.least_in_ring, RULES.fan.least_in_spiral * scale)
    fanned = (count > 1) & (count <= most) & (size >= least)
    # The table has the ring of one, then that of two and so on, and then the spiral.
    earlier = np.minimum(count - 1, rings)
    shifts = _FAN_OFFSETS[:, (earlier * (earlier + 1) // 2 + rank) * fanned] * size
    return np.vstack((shifts, np.where(fanned, size, token))), np.where(fanned, 1, count)

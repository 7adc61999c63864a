"""Where each agent is drawn at one moment, and how large, as it moves or shares a place."""

import math
from itertools import chain

import numpy as np

from vmt_recorder.model import AgentColumns, Floats, Ints, Mask
from vmt_view.arrangement.base import ArrangedFrame, Arrangement
from vmt_view.box import Point
from vmt_view.looks import Looks
from vmt_view.playback.caches import Moment
from vmt_view.world.viewport import Viewport
from vmt_view.world_rules import RULES, eased_fraction

_Pixels = tuple[Floats, Floats]
_FAN_SIZES = np.array(RULES.fan.sizes)
_FAN_OFFSETS = np.array([*chain.from_iterable(RULES.fan.rings), *RULES.fan.spiral]).T


class AgentLayout:
    """The pixel position (`x`, `y`) and `size` of every agent, as arrays with a row for each.

    `scale` is the factor by which the whole picture is enlarged. The frames of `moment` are those
    that `arrangement` has placed.
    """

    def __init__(
        self,
        viewport: Viewport,
        moment: Moment,
        scale: float,
        looks: Looks,
        arrangement: Arrangement,
    ) -> None:
        self.viewport, self.moment, self.scale, self.looks = viewport, moment, scale, looks
        self.arrangement, self.agents = arrangement, (agents := moment.frame.agents)
        self.token_size = token_size(viewport, scale, looks.walker_count, arrangement)
        """The width in pixels of an agent that has its place to itself."""
        self.scales = moment.frame.scales if isinstance(moment.frame, ArrangedFrame) else None
        """The factor by which its group enlarges or shrinks each agent, if it is in a group."""
        self.size: Floats = np.broadcast_to(self.token_size, len(agents))
        self.stack_count: Ints = np.broadcast_to(np.int64(1), len(agents))
        """How many agents are drawn at exactly this agent's position."""
        self.is_wrapping: Mask = np.broadcast_to(False, len(agents))
        """Whether the agent has yet to cross the edge of a torus in this step."""

        self.x, self.y = x, y = viewport.pixels(agents.x, agents.y)
        starts = _start_positions(viewport, moment, x, y)
        if remaining := 1 - eased_fraction(moment.progress):
            dx, dy = viewport.shortest_offset(starts[0] - x, starts[1] - y)
            unwrapped = x + dx * remaining, y + dy * remaining
            self.x, self.y = viewport.wrap_around(*unwrapped)
            if viewport.world.torus:
                self.is_wrapping = (self.x != unwrapped[0]) | (self.y != unwrapped[1])

        in_view = viewport.contains(self.x, self.y, self.token_size)
        is_tile = looks.tile_mask(agents)
        self.rows = np.flatnonzero(in_view & ~is_tile)
        """The rows of the agents in view, apart from the `tile_rows` that fill their cells."""
        self.tile_rows = np.flatnonzero(in_view & is_tile)
        self.as_dots = self.token_size < RULES.min_token or len(self.rows) > RULES.max_tokens
        """Whether agents are too small or too many for sprites. Dots are not fanned out."""
        if not self.as_dots:
            self._fan_out(starts, (x, y), remaining)
        if self.scales is not None:
            self.size = self.size * self.scales

    def _fan_out(self, starts: _Pixels, ends: _Pixels, remaining: float) -> None:
        """Spread the agents that share a place, blending the step's first and last arrangement."""
        rows, width, scale = self.rows, self.token_size, self.scale
        self.x, self.y = self.x.copy(), self.y.copy()
        self.size, self.stack_count = self.size.copy(), self.stack_count.copy()
        room = width if self.viewport.world.continuous else max(self.viewport.cell_size, width)
        if self.viewport.fills_box:
            room = max(math.sqrt(math.prod(self.viewport.cell_sides)) * 1.15, room)
        fan, self.stack_count[rows] = fan_out(ends[0][rows], ends[1][rows], width, room, scale)
        if remaining:
            earlier, _ = fan_out(starts[0][rows], starts[1][rows], width, room, scale)
            fan += (earlier - fan) * remaining
        self.x[rows] += fan[0]
        self.y[rows] += fan[1]
        self.size[rows] = fan[2]
        if self.looks.size_channels:
            self.size[rows] *= size_factors(self.looks, self.agents)[rows]

    def is_visible(self, row: int) -> bool:
        """Return whether the agent at index `row` is in view."""
        return row in self.rows or row in self.tile_rows

    @property
    def rows_to_name(self) -> Ints:
        """The indices of the agents to label. Those drawn as whole cells count if no others do."""
        return self.rows if len(self.rows) else self.tile_rows

    def position(self, row: int) -> Point:
        """Return the pixel at which the agent at index `row` is drawn."""
        return float(self.x[row]), float(self.y[row])

    def segment(self, row: int, other_row: int) -> tuple[Point, Point]:
        """Return the ends of the shortest line between two agents, which may leave a torus."""
        x, y = self.position(row)
        dx, dy = self.viewport.shortest_offset(self.x[other_row] - x, self.y[other_row] - y)
        return (x, y), (x + float(dx), y + float(dy))

    def counted_stacks(self, scale: float) -> dict[Point, int]:
        """Return the pixel and top agent's index of each pile of agents that gets a count label."""
        if self.as_dots or self.token_size < RULES.labels.min_counted_token * scale:
            return {}
        stacked = self.rows[self.stack_count[self.rows] > 1]
        return {self.position(row): row for row in stacked[::-1].tolist()}

    def row_of(self, agent_id: int) -> int | None:
        """Return an agent's array index, or None unless it is alive and has a position."""
        row = self.agents.row_of(agent_id)
        return row if row is not None and math.isfinite(self.x[row] + self.y[row]) else None

    def visible_row(self, agent_id: int) -> int | None:
        """Return an agent's array index, or None unless it is in view."""
        row = self.row_of(agent_id)
        return row if row is not None and self.is_visible(row) else None

    def ids_at(self, pixel: Point) -> list[int]:
        """Return the ids of the agents at or near a pixel, with any that fills the cell last."""
        ids = self._nearest_ids(self.rows, pixel, max(self.token_size * 0.65, 9))
        if self.scales is not None:
            is_under = np.hypot(self.x - pixel[0], self.y - pixel[1]) <= self.size / 2
            ids = self._nearest_ids(np.flatnonzero(is_under), pixel, math.inf) or ids
        tile_radius = max(self.viewport.cell_size * 0.71, 2)
        return ids + self._nearest_ids(self.tile_rows, pixel, tile_radius)

    def _nearest_ids(self, rows: Ints, pixel: Point, radius: float) -> list[int]:
        """Return the ids of the agents at the occupied spot nearest `pixel`, if within `radius`."""
        x, y = self.x[rows], self.y[rows]
        squares = (x - pixel[0]) ** 2 + (y - pixel[1]) ** 2
        if not len(squares) or squares.min() > radius**2:
            return []
        nearest = squares.argmin()
        return sorted(self.agents.id[rows[(x == x[nearest]) & (y == y[nearest])]].tolist())


def size_factors(looks: Looks, agents: AgentColumns) -> Floats:
    """Return each agent's width as a fraction of the normal width."""
    sizes = looks.agent_sizes(agents)
    return np.array([each.size for each in sizes.names])[sizes.codes]


def token_size(
    viewport: Viewport, scale: float, population: int, arrangement: Arrangement
) -> float:
    """Return the width in pixels of an agent's sprite, in a world with this many agents."""
    if arrangement.token_width is not None:
        # Zooming into a scatter should part its points.
        shrinkage = math.sqrt(viewport.zoom) if arrangement.rulers else 1
        size = arrangement.token_width * viewport.cell_size / shrinkage
        return min(size, RULES.in_space.max_size * scale)
    (width, height), is_continuous = viewport.extent, viewport.world.continuous
    rule = RULES.in_space if is_continuous else RULES.on_grid
    by_density = math.sqrt(width * height / max(population, 1)) * rule.of_room
    if viewport.fills_box:
        rule, largest = RULES.on_a_slide, viewport.cell_size * RULES.max_cells_on_a_slide
        enlarged = min(by_density, largest, rule.max_of_room * scale)
        return min(max(viewport.cell_size * rule.of_cell, enlarged), rule.max_size * scale)
    limit = rule.max_of_room * scale * (math.sqrt(viewport.zoom) if is_continuous else 1)
    size = max(viewport.cell_size * rule.of_cell, min(by_density, limit))
    return min(size, rule.max_size * scale)


def fan_out(x: Floats, y: Floats, width: float, room: float, scale: float) -> tuple[Floats, Ints]:
    """Spread sprites of this `width` that share a position over `room` pixels, if they fit.

    Return an array with rows of x offsets, y offsets and sizes, and each agent's stack count.
    """
    order = np.lexsort((x, y))
    is_first = (np.diff(x[order], prepend=np.nan) != 0) | (np.diff(y[order], prepend=np.nan) != 0)
    if is_first.all():
        return np.repeat([[0.0], [0.0], [width]], len(x), axis=1), np.ones(len(x), np.int64)
    group = np.cumsum(is_first) - 1
    count, rank = np.empty(len(x), np.int64), np.empty(len(x), np.int64)
    count[order] = np.bincount(group)[group]
    rank[order] = np.arange(len(x)) - np.flatnonzero(is_first)[group]
    rule, max_in_ring, max_count = RULES.fan, len(RULES.fan.rings), len(_FAN_SIZES)
    size = np.minimum(room * _FAN_SIZES[np.minimum(count, max_count) - 1], width)
    is_ring = count <= max_in_ring
    min_size = np.where(is_ring, rule.min_size_in_ring, rule.min_size_in_spiral * scale)
    is_fanned = (count > 1) & (count <= max_count) & (size >= min_size)
    # The table holds the ring of one, then the ring of two and so on, and then the spiral.
    skipped = np.minimum(count - 1, max_in_ring)
    offsets = _FAN_OFFSETS[:, (skipped * (skipped + 1) // 2 + rank) * is_fanned] * size
    return np.vstack((offsets, np.where(is_fanned, size, width))), np.where(is_fanned, 1, count)


def _start_positions(viewport: Viewport, moment: Moment, x: Floats, y: Floats) -> _Pixels:
    """Return each agent's pixel at the start of the step. A new agent starts where it ends."""
    agents, before = moment.frame.agents, moment.before.agents
    if moment.progress >= 1 or not len(before):
        return x, y
    from_x, from_y = viewport.pixels(before.x, before.y)
    is_known = np.isfinite(from_x + from_y)
    if not agents.has_ids(before.id):
        rows = before.rows_of(agents.id)
        from_x, from_y, is_known = from_x[rows], from_y[rows], is_known[rows] & (rows >= 0)
    if is_known.all():
        return from_x, from_y
    return np.where(is_known, from_x, x), np.where(is_known, from_y, y)

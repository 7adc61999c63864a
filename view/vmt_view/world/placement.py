"""Finding room for labels among moving agents, so that each keeps one offset for a whole step."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats, Ints
from vmt_view.box import Box, Point
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.shapes import LabelText
from vmt_view.world_rules import RULES

_GAP = 2

Offset = tuple[int, int]
MovingBox = Sequence[float]
"""The x and y of a box's centre at the start of a step, those at the end, and half its size."""


class LabelRequest(NamedTuple):
    """A label of `size` for the agent in `row`, preferably in the direction `angle` from it.

    With a `point`, an offset from the agent, the label belongs on that point instead. An
    `important` label may be placed further away.
    """

    content: LabelText
    row: int
    size: tuple[int, int]
    angle: float
    point: Point | None = None
    important: bool = False


class PlacedLabel(NamedTuple):
    """A label centred at `offset` from its agent. Any line to the agent stops `radius` short."""

    request: LabelRequest
    offset: Offset
    has_leader: bool
    radius: float


class LabelPlacer:
    """Places the labels of one step, treating agents and labels as boxes that move during it.

    All boxes move in straight lines over the same time. So if a label is clear of the rectangle
    that another box sweeps out, as seen from the label's own agent, the two never overlap.
    Each `place_` method returns True if it has found room, and has added the label to `labels`.
    """

    def __init__(
        self, start: AgentLayout, end: AgentLayout, radii: Floats, bounds: Box, scale: float
    ) -> None:
        self._bounds, self._ground, self._scale = bounds, end.viewport.ground, scale
        agents = np.array([start.x, start.y, end.x, end.y, radii, radii])
        if end.viewport.world.torus:
            # An agent that crosses the edge is two boxes: one that arrives, and one that leaves.
            travel = np.array(end.viewport.shortest_offset(end.x - start.x, end.y - start.y))
            crosses = np.abs(agents[2:4] - agents[:2] - travel).sum(axis=0) > 1
            leaving = np.vstack((agents[:2], agents[:2] + travel, agents[4:]))[:, crosses]
            agents[:2] = agents[2:4] - travel
            agents = np.hstack((agents, leaving))
        self._agents = agents
        lows = np.minimum(agents[:2], agents[2:4]) - agents[4]
        highs = np.maximum(agents[:2], agents[2:4]) + agents[4]
        # A label may lie on the ground, and so on the agents that fill its cells.
        lows[:, end.tile_rows] = np.inf
        # The left, top, negated right and negated bottom edge of what each agent and then each
        # label sweeps out. In this form, one NumPy comparison finds all overlaps.
        self._edges = np.vstack((lows, -highs))
        self._agent_boxes: dict[int, MovingBox] = {}
        self._reserved: list[MovingBox] = []
        self.labels: list[PlacedLabel] = []

    def place_all_or_none(self, place: Callable[[], bool]) -> bool:
        """Call `place`, and undo whatever it has placed and reserved if it returns False."""
        reserved_count, label_count = len(self._reserved), len(self.labels)
        if not (has_room := place()):
            del self._reserved[reserved_count:], self.labels[label_count:]
        return has_room

    def reserve(self, row: int, offset: Point, size: Point) -> None:
        """Keep later labels out of a box that moves with the agent in `row`."""
        (x0, y0, x1, y1, *_), (dx, dy) = self._agent_box(row), offset
        box = x0 + dx, y0 + dy, x1 + dx, y1 + dy, size[0] / 2, size[1] / 2
        column = self._agents.shape[1] + len(self._reserved)
        if column == self._edges.shape[1]:
            self._edges = np.hstack((self._edges, np.empty((4, 256))))
        left, top, right, bottom = _swept_edges(*box)
        self._edges[:, column] = left, top, -right, -bottom
        self._reserved.append(box)

    def place_at_first_choice(self, request: LabelRequest) -> bool:
        """Place a label at its preferred position if that is free, and return whether it was."""
        if request.point:
            return self.place_at(request, (round(request.point[0]), round(request.point[1])))
        return self.place_at(request, self._candidate_offsets(request)[0])

    def place_nearby(self, request: LabelRequest) -> bool:
        """Place a label at the nearest free position."""
        if self.place_at_first_choice(request):
            return True
        fallback = None
        for offset in self._free_offsets(request, self._candidate_offsets(request)):
            if not self._leader_crosses_agent(request, offset):
                return self._add(request, offset, has_leader=True)
            fallback = fallback or offset
        if fallback and request.important:
            return self._add(request, fallback, has_leader=True)
        return False

    def place_in_margin(self, request: LabelRequest) -> bool:
        """Try to place a label in the margin outside the world, and return whether it fitted."""
        (x, y), (width, height) = self._agent_box(request.row)[2:4], request.size
        rim = self._ground.inflate(width + 20 * self._scale, height + 20 * self._scale)
        offsets = []
        for shift in (0, 1.3, -1.3):
            offsets += [(round(side - x), round(shift * height)) for side in (rim.left, rim.right)]
            offsets += [(round(shift * width), round(side - y)) for side in (rim.top, rim.bottom)]
        for offset in sorted(offsets, key=lambda each: math.hypot(*each)):
            if any(self._free_offsets(request, [offset])):
                return self._add(request, offset, has_leader=True)
        return False

    def place_at(self, request: LabelRequest, offset: Offset, covered: Ints | None = None) -> bool:
        """Place a label at `offset`, where it may hide only the agents in the `covered` rows."""
        is_free = any(self._free_offsets(request, [offset], covered))
        return is_free and self._add(request, offset, has_leader=False)

    def _agent_box(self, row: int) -> MovingBox:
        """Return an agent's centre at the start and end of the step, and half its size each way."""
        if row not in self._agent_boxes:
            self._agent_boxes[row] = self._agents[:, row].tolist()
        return self._agent_boxes[row]

    def _candidate_offsets(self, request: LabelRequest) -> list[Offset]:
        """Return the offsets from its agent at which a label may go, best first."""
        radius = 0 if request.point else math.ceil(self._agents[4, request.row])
        offsets = label_offsets(request.size, radius, request.angle, self._scale, request.important)
        if request.point is None:
            return offsets
        x, y = request.point
        return [(round(x + dx), round(y + dy)) for dx, dy in offsets]

    def _add(self, request: LabelRequest, offset: Offset, *, has_leader: bool) -> bool:
        """Record a label as placed at `offset`, reserve its room, and return True."""
        self.reserve(request.row, offset, request.size)
        radius = self._agent_box(request.row)[4]
        self.labels.append(PlacedLabel(request, offset, has_leader, radius))
        return True

    def _free_offsets(
        self, request: LabelRequest, offsets: list[Offset], ignored_rows: Ints | None = None
    ) -> Iterator[Offset]:
        """Yield the offsets that keep a label within the bounds, and clear of every other box."""
        x0, y0, x1, y1, *_ = self._agent_box(request.row)
        width, height = request.size[0] + 2 * _GAP, request.size[1] + 2 * _GAP
        (xs, ys), left, top = zip(*offsets, strict=True), -(width // 2), -(height // 2)
        right, bottom = left + width, top + height
        min_x, min_y = int(min(x0, x1)) + min(xs) + left, int(min(y0, y1)) + min(ys) + top
        max_x, max_y = int(max(x0, x1)) + max(xs) + right, int(max(y0, y1)) + max(ys) + bottom
        search_area = min_x - 1, min_y - 1, max_x + 1, max_y + 1
        obstacles = [
            _swept_edges(a - x0, b - y0, c - x1, d - y1, half_width, half_height)
            for a, b, c, d, half_width, half_height in self._boxes_in(search_area, ignored_rows)
        ]
        min_x, min_y, max_x, max_y = self._allowed_edges(x0, y0, x1, y1)
        for dx, dy in offsets:
            west, north, east, south = dx + left, dy + top, dx + right, dy + bottom
            if west < min_x or north < min_y or east > max_x or south > max_y:
                continue
            for a, b, c, d in obstacles:
                if a < east and c > west and b < south and d > north:
                    break
            else:
                yield dx, dy

    def _allowed_edges(self, x0: float, y0: float, x1: float, y1: float) -> tuple[int, ...]:
        """Return the edges of the bounds, relative to an agent, over the whole of its move."""
        left, top, width, height = self._bounds
        right, bottom = left + width, top + height
        # An agent that starts outside the bounds counts from where it enters.
        xs = int(min(max(x0, left), right)), int(x1)
        ys = int(min(max(y0, top), bottom)), int(y1)
        return left - min(xs), top - min(ys), right - max(xs), bottom - max(ys)

    def _boxes_in(
        self, edges: Sequence[int], ignored_rows: Ints | None = None, *, with_labels: bool = True
    ) -> list[MovingBox]:
        """Return the boxes that pass through the area with this left, top, right and bottom."""
        (left, top, right, bottom), agent_count = edges, self._agents.shape[1]
        count = agent_count + len(self._reserved) if with_labels else agent_count
        limits = np.array((right, bottom, -left, -top), np.float64)
        overlaps = np.logical_and.reduce(self._edges[:, :count] < limits[:, None])
        if ignored_rows is not None:
            overlaps[ignored_rows] = False
        return [
            self._agent_box(n) if n < agent_count else self._reserved[n - agent_count]
            for n in overlaps.nonzero()[0].tolist()
        ]

    def _leader_crosses_agent(self, request: LabelRequest, offset: Offset) -> bool:
        """Return whether the line from a label to its agent would cross another agent."""
        (x, y), (dx, dy) = self._agent_box(request.row)[2:4], request.point or (0, 0)
        start, end = (x + dx, y + dy), (x + offset[0], y + offset[1])
        nearby = self._boxes_in(_swept_edges(*start, *end, 1, 1), with_labels=False)
        for _, _, x, y, radius, _ in nearby:
            left, top, right, bottom = _swept_edges(x, y, x, y, radius * 0.7, radius * 0.7)
            core = Box(left, top, right - left, bottom - top)
            if not core.contains_point(start) and core.touches_segment(start, end):
                return True
        return False


def _swept_edges(
    x0: float, y0: float, x1: float, y1: float, half_width: float, half_height: float
) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the pixels that a moving box passes over."""
    # This runs for every neighbour of every label, so it avoids calls to min and abs.
    left, width = (x0, x1 - x0) if x0 < x1 else (x1, x0 - x1)
    top, height = (y0, y1 - y0) if y0 < y1 else (y1, y0 - y1)
    left, top = math.floor(left - half_width), math.floor(top - half_height)
    right = left + math.floor(width + 2 * half_width + 1)
    return left, top, right, top + math.floor(height + 2 * half_height + 1)


@lru_cache(maxsize=256)
def label_offsets(
    size: tuple[int, int], radius: int, angle: float, scale: float, important: bool
) -> list[Offset]:
    """Return the offsets from an agent at which a label's centre may go, best first."""
    rules, offsets = RULES.labels, []
    for distance in rules.stand_offs[: None if important else rules.near_stand_offs]:
        across, down = (side / 2 + radius + _GAP + 1 + distance * scale for side in size)
        for turn in rules.turns:
            dx, dy = math.cos(angle + turn), math.sin(angle + turn)
            length = 1 / max(abs(dx) / across, abs(dy) / down)
            offsets.append((round(dx * length), round(dy * length)))
    return offsets

"""Finding room for labels among moving agents, so that each keeps one place for a whole step."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pygame import Rect

from vmt_recorder.model.values import Floats, Ints
from vmt_view.world_rules import RULES
from vmt_viewer.paint.canvas import Point
from vmt_viewer.world.world_view import WorldView

_GAP = 2

Offset = tuple[int, int]
Box = Sequence[float]
"""The x and y of its middle at the start of a step, those at the end, and half its size."""


@dataclass(frozen=True, slots=True)
class Request:
    """A label of `size` for the agent in `row`, best placed in the direction `angle`.

    With a `point`, an offset from the agent, it belongs on that point instead of beside the agent.
    One that is `important` may stand further off.
    """

    row: int
    size: tuple[int, int]
    angle: float
    point: Point | None = None
    important: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    """The middle of a label, as an offset from its agent, and whether it needs a leader."""

    offset: Offset
    leader: bool


class Placement:
    """The agents and labels of one step, as boxes that glide from its start to its end.

    All glide straight and at one pace. So if a label is clear of the rectangle that another box
    sweeps out, as seen from the label's own agent, the two never meet.
    """

    def __init__(
        self, start: WorldView, end: WorldView, radii: Floats, panel: Rect, scale: float
    ) -> None:
        self._panel, self._ground, self._scale = panel, end.viewport.ground, scale
        agents = np.array([start.x, start.y, end.x, end.y, radii, radii])
        if end.viewport.world.torus:
            # An agent that crosses the edge is two boxes: one that arrives, and one that leaves.
            way = np.array(end.viewport.shortest(end.x - start.x, end.y - start.y))
            crosses = np.abs(agents[2:4] - agents[:2] - way).sum(axis=0) > 1
            leaving = np.vstack((agents[:2], agents[:2] + way, agents[4:]))[:, crosses]
            agents[:2] = agents[2:4] - way
            agents = np.hstack((agents, leaving))
        self._agents = agents
        self._lows = np.minimum(agents[:2], agents[2:4]) - agents[4]
        self._highs = np.maximum(agents[:2], agents[2:4]) + agents[4]
        # A label may lie on the ground, and so on the agents that are part of it.
        self._lows[:, end.tiles] = np.inf
        self._labels: list[Box] = []
        self._swept_by_labels: list[Rect] = []

    def __len__(self) -> int:
        return len(self._labels)

    def free_from(self, count: int) -> None:
        """Give up all but the first so many places."""
        del self._labels[count:], self._swept_by_labels[count:]

    def reserve(self, row: int, offset: Point, size: Point) -> None:
        """Keep later labels out of a box that moves with an agent."""
        (x0, y0, x1, y1, *_), (dx, dy) = self._agent(row), offset
        self._labels.append(box := (x0 + dx, y0 + dy, x1 + dx, y1 + dy, size[0] / 2, size[1] / 2))
        self._swept_by_labels.append(_swept(box))

    def first_choice(self, request: Request) -> Place | None:
        """Take the best place for a label, if it is free."""
        if request.point:
            best = round(request.point[0]), round(request.point[1])
        else:
            best = self._round_about(request)[0]
        return self._take(request, best, leader=False) if any(self._free(request, [best])) else None

    def beside(self, request: Request) -> Place | None:
        """Take the nearest free place for a label, if there is one."""
        if place := self.first_choice(request):
            return place
        offsets = self._round_about(request)
        fallback = None
        for offset in self._free(request, offsets):
            if not self._leader_crosses_an_agent(request, offset):
                return self._take(request, offset, leader=True)
            fallback = fallback or offset
        return (
            self._take(request, fallback, leader=True) if fallback and request.important else None
        )

    def in_margin(self, request: Request) -> Place | None:
        """Take a place outside the ground, for a label that has no room among the agents."""
        (x, y), (width, height) = self._agent(request.row)[2:4], request.size
        edge = self._ground.inflate(width + 20 * self._scale, height + 20 * self._scale)
        spots = []
        for shift in (0, 1.3, -1.3):
            spots += [(round(side - x), round(shift * height)) for side in (edge.left, edge.right)]
            spots += [(round(shift * width), round(side - y)) for side in (edge.top, edge.bottom)]
        for spot in sorted(spots, key=lambda spot: math.hypot(*spot)):
            for offset in self._free(request, [spot]):
                return self._take(request, offset, leader=True)
        return None

    def on_heap(self, request: Request, heap: Ints) -> Place | None:
        """Take the place on top of the agents in the rows `heap`, whom the label is about."""
        free = any(self._free(request, [(0, 0)], heap))
        return self._take(request, (0, 0), leader=False) if free else None

    def _agent(self, row: int) -> Box:
        box: Box = self._agents[:, row].tolist()
        return box

    def _round_about(self, request: Request) -> list[Offset]:
        radius = 0 if request.point else math.ceil(self._agents[4, request.row])
        offsets = _offsets(request.size, radius, request.angle, self._scale, request.important)
        if request.point is None:
            return offsets
        x, y = request.point
        return [(round(x + dx), round(y + dy)) for dx, dy in offsets]

    def _take(self, request: Request, offset: Offset, *, leader: bool) -> Place:
        self.reserve(request.row, offset, request.size)
        return Place(offset, leader)

    def _free(
        self, request: Request, offsets: list[Offset], may_cover: Ints | None = None
    ) -> Iterator[Offset]:
        """Those of the offsets that keep the label in the panel, and clear of every box."""
        x0, y0, x1, y1, *_ = self._agent(request.row)
        width, height = request.size[0] + 2 * _GAP, request.size[1] + 2 * _GAP
        rects = [Rect(dx - width // 2, dy - height // 2, width, height) for dx, dy in offsets]
        around = rects[0].unionall(rects)
        area = around.move(x0, y0).union(around.move(x1, y1)).inflate(2, 2)
        boxes = self._agents_in(area, may_cover)
        boxes += [self._labels[n] for n in area.collidelistall(self._swept_by_labels)]
        taken = [_swept((a - x0, b - y0, c - x1, d - y1, w, h)) for a, b, c, d, w, h in boxes]
        panel = self._panel
        # An agent that starts outside the panel counts from where it comes in.
        x0, y0 = min(max(x0, panel.left), panel.right), min(max(y0, panel.top), panel.bottom)
        room = panel.move(-x0, -y0).clip(panel.move(-x1, -y1))
        for offset, rect in zip(offsets, rects, strict=True):
            if room.contains(rect) and rect.collidelist(taken) < 0:
                yield offset

    def _agents_in(self, area: Rect, but: Ints | None = None) -> list[Box]:
        lows, highs = self._lows, self._highs
        within = (lows[0] < area.right) & (highs[0] > area.left)
        within &= (lows[1] < area.bottom) & (highs[1] > area.top)
        if but is not None:
            within[but] = False
        boxes: list[Box] = self._agents[:, within.nonzero()[0]].T.tolist()
        return boxes

    def _leader_crosses_an_agent(self, request: Request, offset: Offset) -> bool:
        """A leader that did would seem to point at that agent."""
        (x, y), (dx, dy) = self._agent(request.row)[2:4], request.point or (0, 0)
        ends = (x + dx, y + dy), (x + offset[0], y + offset[1])
        area = _swept((*ends[0], *ends[1], 1, 1))
        middles = (
            _swept((x1, y1, x1, y1, radius * 0.7, radius * 0.7))
            for _, _, x1, y1, radius, _ in self._agents_in(area)
        )
        return any(each.clipline(*ends) and not each.collidepoint(ends[0]) for each in middles)


def _swept(box: Box) -> Rect:
    x0, y0, x1, y1, half_width, half_height = box
    left, top = (x0 if x0 < x1 else x1) - half_width, (y0 if y0 < y1 else y1) - half_height
    width, height = abs(x1 - x0) + 2 * half_width, abs(y1 - y0) + 2 * half_height
    return Rect(left // 1, top // 1, width + 1, height + 1)


@lru_cache(maxsize=256)
def _offsets(
    size: tuple[int, int], radius: int, angle: float, scale: float, important: bool
) -> list[Offset]:
    """Where the middle of a label may go round an agent, best first."""
    rules, offsets = RULES.labels, []
    for stand_off in rules.stand_offs[: None if important else rules.near_stand_offs]:
        across, down = (side / 2 + radius + _GAP + 1 + stand_off * scale for side in size)
        for turn in rules.turns:
            dx, dy = math.cos(angle + turn), math.sin(angle + turn)
            length = 1 / max(abs(dx) / across, abs(dy) / down)
            offsets.append((round(dx * length), round(dy * length)))
    return offsets

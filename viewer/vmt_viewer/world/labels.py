"""The world's labels: names, quotes, the counts of heaps, and the goods and gains of trades.

They are laid out once for a step, so that none jumps while the agents glide.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import Look, mix
from vmt_assets.themes import Theme
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.run.explanation import number, trade_gains
from vmt_recorder.run.names import Names
from vmt_view.looks import Looks
from vmt_view.signs import calls_of
from vmt_view.world_rules import RULES
from vmt_viewer.paint.canvas import SMALL, Canvas, Point
from vmt_viewer.paint.fonts import Face
from vmt_viewer.paint.sprites import clear_surface, disc, sprite
from vmt_viewer.paint.text import rendered, shortened, width_of
from vmt_viewer.world.agents import ring_size, selection_colours
from vmt_viewer.world.placement import Place, Placement, Request
from vmt_viewer.world.trades import Deal, arc
from vmt_viewer.world.world_view import WorldView

_DOWN, _UP_RIGHT = math.pi / 2, -math.pi / 4


class Plate(NamedTuple):
    """A label's text on a rounded plate, with a good's sprite after it if it has a `good`."""

    text: str
    colour: str
    fill: str
    good: Look | None = None


@dataclass(frozen=True, slots=True)
class Label:
    """A plate that moves with the agent in `row`. Its leader goes to `point`, or to that agent."""

    plate: Plate
    image: pygame.Surface
    row: int
    place: Place
    point: Point | None
    radius: float


@dataclass(frozen=True, slots=True)
class Lettering:
    """The theme, the type face and the scale of a canvas: all that a label's picture depends on."""

    theme: Theme
    face: Face
    scale: float

    @classmethod
    def of(cls, canvas: Canvas) -> "Lettering":
        return cls(canvas.theme, canvas.face(SMALL, bold=True), canvas.scale)

    def px(self, length: float) -> int:
        return max(round(length * self.scale), 1)


class StepLabels:
    """Lays out the labels of a step, the most important first. One that has no room is left out.

    `deals` are the trades that got labels.
    """

    def __init__(
        self,
        ends: tuple[WorldView, WorldView],
        panel: Rect,
        lettering: Lettering,
        selection: tuple[int, ...],
    ) -> None:
        start, self._end = ends
        self._lettering, self._selection = lettering, selection
        self._radii = np.maximum(start.size, self._end.size) / 2
        for row in map(self._end.row_of, selection):
            if row is not None:
                self._radii[row] = ring_size(2 * self._radii[row], lettering.scale) / 2
        self._placement = Placement(start, self._end, self._radii, panel, lettering.scale)
        self._claimed: list[Rect] = []
        self.labels: list[Label] = []
        self.deals: list[Deal] = []

    def add_trades(self, deals: Sequence[Deal], looks: Looks) -> None:
        for deal in deals[: 4 * RULES.labels.most_trades]:
            if len(self.deals) < RULES.labels.most_trades:
                self._add_trade(deal, looks)

    def _add_trade(self, deal: Deal, looks: Looks) -> None:
        """All the labels of a trade, or none. Trades close together would tangle their arrows."""
        trade, *rows = deal
        end, px = self._end, self._lettering.px
        one, other = end.pair(rows[0], rows[1])
        reach = 2 * max(end.token / 2, px(9))
        claim = Rect(one, (0, 0)).union(Rect(other, (0, 0))).inflate(reach + px(84), reach + px(52))
        if claim.collidelist(self._claimed) >= 0:
            return
        boxes, labels = len(self._placement), len(self.labels)
        if self._add_sides(trade, rows, looks):
            self._claimed.append(claim)
            self.deals.append(deal)
        else:
            self._placement.free_from(boxes)
            del self.labels[labels:]

    def add_badges(self, names: Names) -> None:
        """The names of the selected agents."""
        theme = self._lettering.theme
        for agent_id, colour in selection_colours(theme, self._selection):
            row = self._end.row_of(agent_id)
            if row is not None and self._end.shows(row):
                plate = Plate(names.own(agent_id) or str(agent_id), theme.background, colour)
                request = self._request(plate, row, self._away_from_partner(row), important=True)
                self._add(plate, request, self._badge_place(request))

    def add_heap_counts(self, scale: float) -> None:
        end, theme, placement = self._end, self._lettering.theme, self._placement
        for (x, y), row in end.heaps(scale).items():
            plate = Plate(f"×{end.heap[row]:,}", theme.background, theme.text)
            near, further = (
                self._request(plate, row, _UP_RIGHT, important=i) for i in (False, True)
            )
            heap = np.flatnonzero((end.x == x) & (end.y == y))
            place = placement.beside(near) or placement.on_heap(near, heap)
            self._add(plate, near, place or placement.beside(further))

    def add_calls(self, shown: Sequence[str]) -> None:
        """What agents call out, such as "bid 98": over their heads, where there is room."""
        end, theme = self._end, self._lettering.theme
        alone = set(end.rows[end.heap[end.rows] == 1].tolist())
        for row, text, colour in calls_of(end.agents, shown):
            if row in alone:
                plate = Plate(text, getattr(theme, colour), theme.raised)
                request = self._request(plate, row, -_DOWN)
                self._add(plate, request, self._placement.beside(request))

    def add_names(self, names: Names, *, racing: bool) -> None:
        """The name or id of each agent that is neither selected nor in a heap.

        When `racing`, each keeps to its first choice, or it would whirl round its agent.
        """
        place = self._placement.first_choice if racing else self._placement.beside
        end, theme = self._end, self._lettering.theme
        rows = end.nameable[end.heap[end.nameable] == 1]
        for row, agent_id in zip(rows.tolist(), end.agents.id[rows].tolist(), strict=True):
            if agent_id not in self._selection:
                plate = Plate(names.own(agent_id) or str(agent_id), theme.text, theme.raised)
                request = self._request(plate, row, _DOWN)
                self._add(plate, request, place(request))

    def _badge_place(self, request: Request) -> Place | None:
        placement = self._placement
        if self._end.far:
            # Among dots, a search for room is slow and seldom finds any.
            near = placement.first_choice(request)
            return near or placement.in_margin(request) or placement.beside(request)
        return placement.beside(request) or placement.in_margin(request)

    def _away_from_partner(self, row: int) -> float:
        """The side that the agent's trade, or the other of a selected pair, leaves free."""
        traders = [other for deal in self.deals if row in deal[1:] for other in deal[1:]]
        for other in (*traders, *map(self._end.row_of, self._selection)):
            if other is not None and other != row:
                return arc(self._end, (row, other), 0, 1).angle + math.pi
        return _DOWN

    def _add_sides(self, trade: TradeRecord, rows: list[int], looks: Looks) -> bool:
        theme, scale = self._lettering.theme, self._lettering.scale
        important = trade.agent1_id in self._selection or trade.agent2_id in self._selection
        goods = trade.good_from_agent1, trade.good_from_agent2
        quantities = trade.quantity_from_agent1, trade.quantity_from_agent2
        arcs = [arc(self._end, rows, side, scale) for side in (0, 1)]
        for row, way, good, quantity in zip(rows, arcs, goods, quantities, strict=True):
            text = "" if quantity is None else number(quantity)
            plate = Plate(text, theme.text, theme.panel, looks.good(good))
            request = self._request(plate, row, way.angle - math.pi / 2, important=important)
            request = replace(request, point=way.offset(RULES.arc.label_at))
            if not self._add(plate, request, self._placement.beside(request)):
                return False
        for row, way in zip(rows, arcs, strict=True):
            self._placement.reserve(row, way.offset(RULES.arc.points[-1]), (10 * scale, 10 * scale))
        for row, way, gain in zip(rows, arcs, trade_gains(trade), strict=True):
            if gain is not None:
                fill = mix(theme.gain if gain >= 0 else theme.warning, theme.text, 0.05)
                plate = Plate(number(gain, signed=True), theme.panel, fill)
                request = self._request(plate, row, way.angle + math.pi, important=important)
                if not self._add(plate, request, self._placement.beside(request)):
                    return False
        return True

    def _request(self, plate: Plate, row: int, angle: float, *, important: bool = False) -> Request:
        # Among dots there is no more room further off.
        important = important and not self._end.far
        return Request(row, _image(plate, self._lettering).get_size(), angle, None, important)

    def _add(self, plate: Plate, request: Request, place: Place | None) -> bool:
        if place is not None:
            image, radius = _image(plate, self._lettering), float(self._radii[request.row])
            self.labels.append(Label(plate, image, request.row, place, request.point, radius))
        return place is not None


def draw_labels(canvas: Canvas, world_view: WorldView, labels: list[Label]) -> None:
    """Leaders first, so that none runs over a label."""
    panel, shown = canvas.surface.get_clip(), []
    for label in labels:
        (x, y), (dx, dy) = world_view.place(label.row), label.place.offset
        rect = label.image.get_rect(center=(round(x) + dx, round(y) + dy))
        # An agent that is gliding into view, or round a torus, gets its labels when it is there.
        if panel.contains(rect) and not world_view.wrapping[label.row]:
            shown.append((label, rect))
            if label.place.leader:
                _draw_leader(canvas, label, (x, y), rect)
    for label, rect in shown:
        canvas.surface.blit(label.image, rect)
        canvas.labels.append((label.plate.text, rect))


def _draw_leader(canvas: Canvas, label: Label, agent: Point, rect: Rect) -> None:
    plate, (dx, dy) = label.plate, label.place.offset
    share = (label.radius - 1) / math.hypot(dx, dy) if label.point is None else 0
    across, down = label.point or (dx * share, dy * share)
    tip = agent[0] + across, agent[1] + down
    if plate.fill == canvas.theme.raised:
        pygame.draw.aaline(canvas.surface, canvas.theme.muted, rect.center, tip)
        return
    colour = plate.good.colour if plate.good else plate.fill
    canvas.stroke(rect.center, tip, colour, 1.2 * canvas.scale)
    canvas.stamp(disc(canvas.px(4), colour), tip)


@lru_cache(maxsize=1024)
def _image(plate: Plate, lettering: Lettering) -> pygame.Surface:
    face, px, good = lettering.face, lettering.px, plate.good
    text, height = shortened(plate.text, face, px(120)), px(19)
    width = max(width_of(text, face) + px(12) + (px(14) if good and text else 0), height)
    image = _rounded((width, height), good.colour if good else plate.fill)
    words = rendered(text, face, plate.colour)
    rect = words.get_rect(center=image.get_rect().center)
    if good:
        image.blit(_rounded((width - 2 * px(1), height - 2 * px(1)), plate.fill), (px(1), px(1)))
        icon = sprite(good.sprite, px(13), good.colour)
        image.blit(icon, icon.get_rect(center=(width - px(11 if text else 9.5), height // 2)))
        rect.left = px(6)
    image.blit(words, rect)
    return image


def _rounded(size: tuple[int, int], colour: str) -> pygame.Surface:
    image, height = clear_surface(size), max(size[1], 1)
    for left in (0, size[0] - height):
        image.blit(disc(height, colour), (left, 0), special_flags=pygame.BLEND_RGBA_MAX)
    image.fill(colour, (height // 2, 0, size[0] - height // 2 * 2, height))
    return image

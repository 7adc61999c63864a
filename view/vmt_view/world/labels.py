"""The world's labels: names, quotes, stack counts, and the goods and gains of trades.

Labels are placed once for a step, so that none jumps while the agents glide.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.accounts import trade_gains
from vmt_recorder.run import AgentNames
from vmt_recorder.wording import format_number
from vmt_view.box import Box, Point
from vmt_view.looks import Looks
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.agents import selection_colors, selection_ring_size
from vmt_view.world.placement import LabelPlacer, LabelPosition, LabelRequest
from vmt_view.world.shapes import Disc, Label, LabelText, Shape, Stroke
from vmt_view.world.trades import VisibleTrade, trade_arc
from vmt_view.world_rules import RULES
from vmt_view.zones_and_quotes import agent_quotes

MAX_LABEL_TEXT_WIDTH = 120
_UP, _DOWN, _UP_RIGHT = -math.pi / 2, math.pi / 2, -math.pi / 4


class PlacedLabel(NamedTuple):
    """A label that moves with an agent, whose `radius` is where a leader line stops."""

    content: LabelText
    request: LabelRequest
    position: LabelPosition
    radius: float


class StepLabels:
    """The labels of one step. Add the most important first: a label with no room is left out.

    `trades` lists the trades that got labels.
    """

    def __init__(
        self,
        start: AgentLayout,
        end: AgentLayout,
        bounds: Box,
        theme: Theme,
        metrics: ScreenMetrics,
        selection: tuple[int, ...],
    ) -> None:
        self._end, self._theme, self._metrics, self._selection = end, theme, metrics, selection
        self._radii = np.maximum(start.size, end.size) / 2
        for row in map(end.row_of, selection):
            if row is not None:
                self._radii[row] = selection_ring_size(2 * self._radii[row], metrics.scale) / 2
        self._placer = LabelPlacer(start, end, self._radii, bounds, metrics.scale)
        self._trade_areas: list[Box] = []
        self.labels: list[PlacedLabel] = []
        self.trades: list[VisibleTrade] = []

    def add_trades(self, trades: Sequence[VisibleTrade], looks: Looks) -> None:
        for trade in trades[: 4 * RULES.labels.max_trades]:
            if len(self.trades) < RULES.labels.max_trades:
                self._add_trade(trade, looks)

    def add_selected_names(self, names: AgentNames) -> None:
        end, placer = self._end, self._placer
        for agent_id, color in selection_colors(self._theme, self._selection):
            row = end.row_of(agent_id)
            if row is None or not end.is_visible(row):
                continue
            content = LabelText(
                names.unique_name(agent_id) or str(agent_id), self._theme.background, color
            )
            request = self._request(content, row, self._angle_from_partner(row), important=True)
            attempts = [placer.place_nearby, placer.place_in_margin]
            if end.as_dots:
                # Among dots, a search for room is slow and seldom finds any.
                attempts = [placer.place_at_first_choice, *attempts[::-1]]
            any(self._add(content, request, place(request)) for place in attempts)

    def add_stack_counts(self, scale: float) -> None:
        end, theme, placer = self._end, self._theme, self._placer
        for (x, y), row in end.counted_stacks(scale).items():
            content = LabelText(f"×{end.stack_count[row]:,}", theme.background, theme.text)
            request = self._request(content, row, _UP_RIGHT)
            position = (
                placer.place_nearby(request)
                or placer.place_on_stack(request, np.flatnonzero((end.x == x) & (end.y == y)))
                or placer.place_nearby(request._replace(important=True))
            )
            self._add(content, request, position)

    def add_quotes(self, quote_names: Sequence[str]) -> None:
        """Add what agents call out, such as "bid 98", above them where there is room."""
        end, theme = self._end, self._theme
        unstacked = set(end.rows[end.stack_count[end.rows] == 1].tolist())
        for row, text, color in agent_quotes(end.agents, quote_names):
            if row in unstacked:
                content = LabelText(text, getattr(theme, color), theme.raised)
                self._add_nearby(content, self._request(content, row, _UP))

    def add_names(self, names: AgentNames, *, is_fast: bool) -> None:
        """Add the name or id of each agent that is neither selected nor in a stack.

        During fast playback a name gets its first choice or nothing, or it would circle its agent.
        """
        place = self._placer.place_at_first_choice if is_fast else self._placer.place_nearby
        end, theme = self._end, self._theme
        rows = end.rows_to_name[end.stack_count[end.rows_to_name] == 1]
        for row, agent_id in zip(rows.tolist(), end.agents.id[rows].tolist(), strict=True):
            if agent_id not in self._selection:
                content = LabelText(
                    names.unique_name(agent_id) or str(agent_id), theme.text, theme.raised
                )
                request = self._request(content, row, _DOWN)
                self._add(content, request, place(request))

    def _add_trade(self, trade: VisibleTrade, looks: Looks) -> None:
        """Add all the labels of a trade, or none."""
        px = self._metrics.px
        one, other = (Box.truncate(x, y, 0, 0) for x, y in self._end.segment(*trade.rows))
        diameter = 2 * max(self._end.token_size / 2, px(9))
        area = one.union(other).inflate(diameter + px(84), diameter + px(52))
        # Trades that are close together would tangle their arrows.
        if any(map(area.intersection, self._trade_areas)):
            return
        reserved_count, label_count = self._placer.reserved_count, len(self.labels)
        if self._add_goods_and_gains(trade, looks):
            self._trade_areas.append(area)
            self.trades.append(trade)
        else:
            self._placer.release_after(reserved_count)
            del self.labels[label_count:]

    def _add_goods_and_gains(self, visible: VisibleTrade, looks: Looks) -> bool:
        """Add what each trader gives and gains. Return False as soon as a label has no room."""
        (trade, rows), theme, scale = visible, self._theme, self._metrics.scale
        important = trade.agent1_id in self._selection or trade.agent2_id in self._selection
        goods = trade.good_from_agent1, trade.good_from_agent2
        quantities = trade.quantity_from_agent1, trade.quantity_from_agent2
        arcs = [trade_arc(self._end, rows, giver, scale) for giver in (0, 1)]
        for row, arc, good, quantity in zip(rows, arcs, goods, quantities, strict=True):
            text = "" if quantity is None else format_number(quantity)
            content = LabelText(text, theme.text, theme.panel, looks.good_look(good))
            request = self._request(content, row, arc.angle - math.pi / 2, important=important)
            request = request._replace(point=arc.offset(RULES.arc.label_at))
            if not self._add_nearby(content, request):
                return False
        for row, arc in zip(rows, arcs, strict=True):
            self._placer.reserve(row, arc.offset(RULES.arc.points[-1]), (10 * scale, 10 * scale))
        for row, arc, gain in zip(rows, arcs, trade_gains(trade), strict=True):
            if gain is not None:
                fill = mix_colors(theme.gain if gain >= 0 else theme.warning, theme.text, 0.05)
                content = LabelText(format_number(gain, signed=True), theme.panel, fill)
                request = self._request(content, row, arc.angle + math.pi, important=important)
                if not self._add_nearby(content, request):
                    return False
        return True

    def _angle_from_partner(self, row: int) -> float:
        """Return the direction away from an agent's trading partner or the other selected agent."""
        traders = [other for trade in self.trades if row in trade.rows for other in trade.rows]
        for other in (*traders, *map(self._end.row_of, self._selection)):
            if other is not None and other != row:
                return trade_arc(self._end, (row, other), 0, 1).angle + math.pi
        return _DOWN

    def _request(
        self, content: LabelText, row: int, angle: float, *, important: bool = False
    ) -> LabelRequest:
        # Among dots there is no more room further away.
        important = important and not self._end.as_dots
        return LabelRequest(row, label_size(content, self._metrics), angle, None, important)

    def _add_nearby(self, content: LabelText, request: LabelRequest) -> bool:
        return self._add(content, request, self._placer.place_nearby(request))

    def _add(
        self, content: LabelText, request: LabelRequest, position: LabelPosition | None
    ) -> bool:
        if position is not None:
            radius = float(self._radii[request.row])
            self.labels.append(PlacedLabel(content, request, position, radius))
        return position is not None


@lru_cache(maxsize=1024)
def label_size(content: LabelText, metrics: ScreenMetrics) -> tuple[int, int]:
    px = metrics.px
    width = metrics.text_width(content.text, SMALL, bold=True, max_width=px(MAX_LABEL_TEXT_WIDTH))
    icon_width = px(14) if content.good and content.text else 0
    return max(width + px(12) + icon_width, px(19)), px(19)


def label_shapes(
    layout: AgentLayout,
    labels: Sequence[PlacedLabel],
    bounds: Box,
    theme: Theme,
    metrics: ScreenMetrics,
) -> list[Shape]:
    """Return the labels where their agents are now, after the leader lines that they cover."""
    leaders: list[Shape] = []
    shapes: list[Shape] = []
    for label in labels:
        row, (dx, dy) = label.request.row, label.position.offset
        x, y = layout.position(row)
        box = Box.centered_on((round(x) + dx, round(y) + dy), label.request.size)
        # An agent that is gliding into view, or around a torus, gets its labels on arrival.
        if bounds.contains(box) and not layout.is_wrapping[row]:
            shapes.append(Label(label.content, box, metrics))
            if label.position.has_leader:
                leaders += _leader_shapes(label, (x, y), box, theme, metrics)
    return leaders + shapes


def _leader_shapes(
    label: PlacedLabel, agent: Point, box: Box, theme: Theme, metrics: ScreenMetrics
) -> Iterator[Shape]:
    content, point, (dx, dy) = label.content, label.request.point, label.position.offset
    if point is None:
        fraction = (label.radius - 1) / math.hypot(dx, dy)
        point = dx * fraction, dy * fraction
    tip = agent[0] + point[0], agent[1] + point[1]
    if content.fill == theme.raised:
        yield Stroke(box.center, tip, theme.muted, None)
    else:
        color = content.good.color if content.good else content.fill
        yield Stroke(box.center, tip, color, 1.2 * metrics.scale)
        yield Disc(tip, metrics.px(4), color)

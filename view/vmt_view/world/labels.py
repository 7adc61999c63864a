"""The world's labels: names, bids and asks, counts of agents, and trades' goods and gains.

Labels are placed once for a step, so that none jumps while the agents glide.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.accounts import trade_gains
from vmt_recorder.run import AgentNames
from vmt_recorder.wording import format_number, format_total
from vmt_view.box import Box
from vmt_view.screen import SMALL, ScreenMetrics
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.agents import selection_colors, selection_ring_size
from vmt_view.world.link_sets import LinkLabel
from vmt_view.world.placement import LabelPlacer, LabelRequest, PlacedLabel
from vmt_view.world.shapes import Disc, Label, LabelText, Shape, Stroke
from vmt_view.world.trades import VisibleTrade, trade_arc, visible_trades
from vmt_view.world_rules import RULES
from vmt_view.zones_and_quotes import agent_quotes

_MAX_LINK_NAME_WIDTH = 220
_UP, _DOWN, _UP_RIGHT = -math.pi / 2, math.pi / 2, -math.pi / 4


class LabelOptions(NamedTuple):
    """Everything apart from the agents' layouts that decides the labels of a step."""

    names: AgentNames
    theme: Theme
    metrics: ScreenMetrics
    bounds: Box
    selection: tuple[int, ...]
    is_fast: bool
    names_everyone: bool
    names_selection: bool
    is_slide: bool
    links: tuple[LinkLabel, ...] = ()


def needs_labels(layout: AgentLayout, options: LabelOptions) -> bool:
    """Return False if a step has nothing to label, which spares a crowd the cost of a search."""
    has_trades = layout.moment.frame.trades and not options.is_fast and not layout.as_dots
    has_names = (
        options.selection or options.links or _shows_names(layout, options) or _shows_quotes(layout)
    )
    return bool(has_names or has_trades or layout.counted_stacks(layout.scale))


class StepLabels:
    """The text `labels` placed beside agents for one step, and the `trades` that got labels.

    A label with no room is left out.
    """

    def __init__(self, start: AgentLayout, end: AgentLayout, options: LabelOptions) -> None:
        self._end, self._options, self._theme = end, options, options.theme
        selection, scale = options.selection, options.metrics.scale
        radii = np.maximum(start.size, end.size) / 2
        for row in map(end.row_of, selection):
            if row is not None:
                radii[row] = selection_ring_size(2 * radii[row], scale) / 2
        self._placer = LabelPlacer(start, end, radii, options.bounds, scale)
        self._trade_areas: list[Box] = []
        self.labels = self._placer.labels
        self.trades: list[VisibleTrade] = []

        # The most important labels go first.
        trades = [] if options.is_fast else visible_trades(end, selection)
        own_count = sum(t.agent1_id in selection or t.agent2_id in selection for t, _ in trades)
        self._add_trades(trades[:own_count])
        if options.names_selection:
            self._label_selected_agents()
        self._add_link_names()
        self._add_stack_counts()
        self._add_trades(trades[own_count:])
        if _shows_quotes(end) and not options.is_fast:
            self._add_quotes()
        if _shows_names(end, options):
            self._add_names()

    def _label_selected_agents(self) -> None:
        placer = self._placer
        attempts = [placer.place_nearby, placer.place_in_margin]
        if self._end.as_dots:
            # Among dots, a search for room is slow and seldom finds any.
            attempts = [placer.place_at_first_choice, *attempts[::-1]]
        for agent_id, color in selection_colors(self._end, self._theme, self._options.selection):
            if (row := self._end.visible_row(agent_id)) is not None:
                content = LabelText(self._agent_name_or_id(agent_id), self._theme.background, color)
                request = self._request(content, row, self._angle_from_partner(row), important=True)
                any(place(request) for place in attempts)

    def _add_link_names(self) -> None:
        placer, theme = self._placer, self._theme
        for row, text, color in self._options.links:
            if self._end.is_visible(row):
                fill = getattr(theme, color)
                content = LabelText(text, theme.background, fill, None, _MAX_LINK_NAME_WIDTH)
                request = self._request(content, row, _UP)._replace(important=True)
                any(place(request) for place in (placer.place_nearby, placer.place_in_margin))

    def _add_stack_counts(self) -> None:
        """Add a count, such as "×3", beside each pile of agents drawn at one position."""
        end, theme, placer = self._end, self._theme, self._placer
        for (x, y), row in end.counted_stacks(end.scale).items():
            content = LabelText(f"×{end.stack_count[row]:,}", theme.background, theme.text)
            if not placer.place_nearby(request := self._request(content, row, _UP_RIGHT)):
                stacked_rows = np.flatnonzero((end.x == x) & (end.y == y))
                if not placer.place_at(request, (0, 0), stacked_rows):
                    placer.place_nearby(request._replace(important=True))

    def _add_quotes(self) -> None:
        """Add what agents call out, such as "bid 98", above them where there is room."""
        end, theme = self._end, self._theme
        unstacked = set(end.rows[end.stack_count[end.rows] == 1].tolist())
        # On a slide, faces tell the states, and a quote with no room above its agent is left out.
        is_slide, placer = self._options.is_slide, self._placer
        place = placer.place_at_first_choice if is_slide else placer.place_nearby
        for row, text, color, is_state in agent_quotes(end.agents, end.looks.quote_names):
            if row in unstacked and not (is_slide and is_state and end.looks.face_rules):
                place(self._request(LabelText(text, getattr(theme, color), theme.raised), row, _UP))

    def _add_names(self) -> None:
        """Add the name or id of each agent that is neither selected nor in a stack."""
        end, theme, placer = self._end, self._theme, self._placer
        # During fast playback, a name that could move would circle its agent.
        place = placer.place_at_first_choice if self._options.is_fast else placer.place_nearby
        rows = end.rows_to_name[end.stack_count[end.rows_to_name] == 1]
        for row, agent_id in zip(rows.tolist(), end.agents.id[rows].tolist(), strict=True):
            if agent_id not in self._options.selection:
                content = LabelText(self._agent_name_or_id(agent_id), theme.text, theme.raised)
                place(self._request(content, row, _DOWN))

    def _add_trades(self, trades: Sequence[VisibleTrade]) -> None:
        """Label the goods and gains of as many trades as have room, up to a limit."""
        px = self._options.metrics.px
        diameter = 2 * max(self._end.token_size / 2, px(9))
        for trade in trades[: 4 * RULES.labels.max_trades]:
            if len(self.trades) >= RULES.labels.max_trades:
                return
            one, other = (Box.truncate(x, y, 0, 0) for x, y in self._end.segment(*trade.rows))
            area = one.union(other).inflate(diameter + px(84), diameter + px(52))
            # Trades that are close together would tangle their arrows.
            if any(map(area.intersection, self._trade_areas)):
                continue
            if self._placer.place_all_or_none(partial(self._add_goods_and_gains, trade)):
                self._trade_areas.append(area)
                self.trades.append(trade)

    def _add_goods_and_gains(self, visible: VisibleTrade) -> bool:
        """Add what each trader gives and gains. Return False as soon as a label has no room."""
        (trade, rows), theme, scale = visible, self._theme, self._options.metrics.scale
        important = not {trade.agent1_id, trade.agent2_id}.isdisjoint(self._options.selection)
        goods = trade.good_from_agent1, trade.good_from_agent2
        quantities = trade.quantity_from_agent1, trade.quantity_from_agent2
        arcs = [trade_arc(self._end, rows, giver, scale) for giver in (0, 1)]
        for row, arc, good, quantity in zip(rows, arcs, goods, quantities, strict=True):
            text = "" if quantity is None else format_number(quantity)
            content = LabelText(text, theme.text, theme.panel, self._end.looks.good_look(good))
            request = self._request(content, row, arc.angle - math.pi / 2, important=important)
            request = request._replace(point=arc.offset(RULES.arc.label_at))
            if not self._placer.place_nearby(request):
                return False
        for row, arc in zip(rows, arcs, strict=True):
            self._placer.reserve(row, arc.offset(RULES.arc.points[-1]), (10 * scale, 10 * scale))
        # Two people's gains in utility cannot be compared, so a slide shows only gains in money.
        shows_gains = self._end.looks.has_gains_in_money or not self._options.is_slide
        for row, arc, gain in zip(rows, arcs, trade_gains(trade), strict=True):
            if gain is not None and shows_gains:
                fill = mix_colors(theme.gain if gain >= 0 else theme.warning, theme.text, 0.05)
                content = LabelText(format_total(gain, signed=True), theme.panel, fill)
                request = self._request(content, row, arc.angle + math.pi, important=important)
                if not self._placer.place_nearby(request):
                    return False
        return True

    def _agent_name_or_id(self, agent_id: int) -> str:
        return self._options.names.unique_name(agent_id) or str(agent_id)

    def _angle_from_partner(self, row: int) -> float:
        """Return the direction away from an agent's trading partner or the other selected agent."""
        traders = [other for trade in self.trades if row in trade.rows for other in trade.rows]
        for other in (*traders, *map(self._end.row_of, self._options.selection)):
            if other is not None and other != row:
                return trade_arc(self._end, (row, other), 0, 1).angle + math.pi
        return _DOWN

    def _request(
        self, content: LabelText, row: int, angle: float, *, important: bool = False
    ) -> LabelRequest:
        """Describe a label to be placed in the direction `angle` from the agent at index `row`."""
        size = label_size(content, self._options.metrics)
        # Among dots there is no more room further away.
        return LabelRequest(content, row, size, angle, None, important and not self._end.as_dots)


def _shows_names(layout: AgentLayout, options: LabelOptions) -> bool:
    """Return whether every agent is to get a name label: if asked for, and they are few enough."""
    return options.names_everyone and len(layout.rows_to_name) <= RULES.labels.max_names


def _shows_quotes(layout: AgentLayout) -> bool:
    """Return whether agents have bids and asks to show as labels, and there is room for them."""
    has_room = not layout.as_dots and len(layout.rows) <= RULES.labels.max_names
    return has_room and bool(layout.looks.quote_names)


@lru_cache(maxsize=1024)
def label_size(content: LabelText, metrics: ScreenMetrics) -> tuple[int, int]:
    """Return a label's width and height in pixels."""
    px = metrics.px
    width = metrics.text_width(content.text, SMALL, bold=True, max_width=px(content.max_text_width))
    icon_width = px(14) if content.good and content.text else 0
    return max(width + px(12) + icon_width, px(19)), px(19)


def label_shapes(
    layout: AgentLayout, labels: Sequence[PlacedLabel], bounds: Box, options: LabelOptions
) -> list[Shape]:
    """Return the shapes of labels at their agents' current positions, and lines to the agents."""
    theme, metrics, leaders, shapes = options.theme, options.metrics, list[Shape](), list[Shape]()
    for (content, row, size, _, point, _), (dx, dy), has_leader, radius in labels:
        x, y = layout.position(row)
        box = Box.centered_on((round(x) + dx, round(y) + dy), size)
        # An agent that is gliding into view, or around a torus, gets its labels on arrival.
        if not bounds.contains(box) or layout.is_wrapping[row]:
            continue
        shapes.append(Label(content, box, metrics))
        if not has_leader:
            continue
        if point is None:
            fraction = (radius - 1) / math.hypot(dx, dy)
            point = dx * fraction, dy * fraction
        tip = x + point[0], y + point[1]
        if content.fill == theme.raised:
            leaders.append(Stroke(box.center, tip, theme.muted, None))
        else:
            color = content.good.color if content.good else content.fill
            leaders.append(Stroke(box.center, tip, color, 1.2 * metrics.scale))
            leaders.append(Disc(tip, metrics.px(4), color))
    return leaders + shapes

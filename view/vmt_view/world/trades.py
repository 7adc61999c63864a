"""A step's trades: a halo for each trader, and curved arrows along which the goods travel."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vmt_assets.themes import Theme
from vmt_recorder.model import TradeRecord
from vmt_view.box import Point
from vmt_view.screen import ScreenMetrics
from vmt_view.world.agent_layout import AgentLayout
from vmt_view.world.shapes import Arrow, Disc, Icon, Shape, Stamp, Stroke
from vmt_view.world_rules import RULES, eased_fraction

_MAX_MARKED_TRADES = 300


class VisibleTrade(NamedTuple):
    """A trade between two agents in view, with those agents' array indices as `rows`."""

    trade: TradeRecord
    rows: list[int]


class TradeArc(NamedTuple):
    """The curve along which goods travel, from their giver to a receiver at offset `dx`, `dy`."""

    dx: float
    dy: float
    angle: float
    bulge: float

    def offset(self, fraction: float) -> Point:
        """Return the offset from the giver of the point that is this fraction along the curve."""
        run = (1 - math.cos(fraction * math.pi)) / 2
        rise = self.bulge * abs(math.sin(fraction * math.pi)) ** 0.7
        dx, dy = math.sin(self.angle) * rise, math.cos(self.angle) * rise
        return self.dx * run + dx, self.dy * run - dy


def visible_trades(layout: AgentLayout, selection: Sequence[int]) -> list[VisibleTrade]:
    """Return the trades to mark, the selection's first. A selected pair's trade hides the rest."""
    trades = layout.moment.frame.trades
    own = [t for t in trades if t.agent1_id in selection or t.agent2_id in selection]
    marked = own = own[:_MAX_MARKED_TRADES]
    # Traders at invented places are far apart, and many such trades would be a tangle.
    is_tangle = layout.arrangement.is_invented and len(trades) > RULES.groups.max_trades
    if not (
        layout.as_dots
        or is_tangle
        or any({t.agent1_id, t.agent2_id} == set(selection) for t in own)
    ):
        marked = own + [t for t in trades[:_MAX_MARKED_TRADES] if t not in own]
    if not marked:
        return []
    rows = layout.agents.rows_of(np.array([(t.agent1_id, t.agent2_id) for t in marked]).ravel())
    in_view = (rows >= 0) & layout.viewport.contains(layout.x[rows], layout.y[rows])
    pairs, indexes = rows.reshape(-1, 2).tolist(), np.flatnonzero(in_view.reshape(-1, 2).all(1))
    return [VisibleTrade(marked[n], pairs[n]) for n in indexes.tolist()]


def trade_halos(layout: AgentLayout, theme: Theme, trades: Sequence[VisibleTrade]) -> list[Disc]:
    """Return a translucent disc to draw behind each agent that takes part in `trades`."""
    diameter = round(max(layout.token_size, 8) * 0.75) * 2
    rows = dict.fromkeys(row for trade in trades for row in trade.rows)
    return [Disc(layout.position(row), diameter, theme.gain, None, 70) for row in rows]


def trade_arc(layout: AgentLayout, rows: Sequence[int], giver: int, scale: float) -> TradeArc:
    """Return the curve from `rows[giver]` to the other trader. The two curves bulge apart."""
    (x, y), (other_x, other_y) = layout.segment(rows[giver], rows[1 - giver])
    dx, dy = other_x - x, other_y - y
    angle = math.atan2(dy, dx) if dx or dy else giver * math.pi
    bulge = (RULES.arc.bulge + RULES.arc.upright_bulge * abs(math.sin(angle))) * scale
    return TradeArc(dx, dy, angle, max(layout.token_size / 2, 9 * scale) + bulge)


def trade_arrows(
    layout: AgentLayout, metrics: ScreenMetrics, trades: Sequence[VisibleTrade]
) -> Iterator[Shape]:
    """Yield an arrow each way for every trade, with its good as far along as the step is."""
    looks, progress, scale = layout.looks, layout.moment.progress, metrics.scale
    for trade, rows in trades:
        for giver, good in enumerate((trade.good_from_agent1, trade.good_from_agent2)):
            arc, look = trade_arc(layout, rows, giver, scale), looks.good_look(good)
            x, y = layout.position(rows[giver])
            points = [(x + dx, y + dy) for dx, dy in map(arc.offset, RULES.arc.points)]
            for start, end in pairwise(points[:-1]):
                yield Stroke(start, end, look.color, 2 * scale)
            yield Arrow(points[-2], points[-1], look.color, 2 * scale, scale)
            if progress < 1:
                dx, dy = arc.offset(eased_fraction(progress))
                yield Stamp(Icon(look.sprite, metrics.px(16), look.color), (x + dx, y + dy))

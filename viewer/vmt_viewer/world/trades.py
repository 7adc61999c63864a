"""A step's trades: a halo for each trader, and arrows along which the goods change hands."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vmt_recorder.model.records import TradeRecord
from vmt_view.looks import Looks
from vmt_view.world_rules import RULES, eased
from vmt_viewer.data.viewed_run import Moment
from vmt_viewer.paint.canvas import Canvas, Point
from vmt_viewer.paint.sprites import disc, sprite
from vmt_viewer.world.world_view import WorldView

_MOST_MARKED = 300

Deal = tuple[TradeRecord, int, int]
"""A trade, and the rows of its two agents."""


def deals_in(world_view: WorldView, moment: Moment, selection: Sequence[int]) -> list[Deal]:
    """The trades to draw, the selection's first. While a selected pair trades, no others."""
    trades = moment.frame.trades
    own = [t for t in trades if t.agent1_id in selection or t.agent2_id in selection][:_MOST_MARKED]
    alone = world_view.far or any({t.agent1_id, t.agent2_id} == set(selection) for t in own)
    shown = own if alone else own + [t for t in trades[:_MOST_MARKED] if t not in own]
    if not shown:
        return []
    ids = np.array([(trade.agent1_id, trade.agent2_id) for trade in shown]).ravel()
    rows = world_view.agents.rows_of(ids)
    seen = (
        (rows >= 0) & world_view.viewport.shows(world_view.x[rows], world_view.y[rows])
    ).reshape(-1, 2)
    pairs = rows.reshape(-1, 2).tolist()
    return [(shown[n], pairs[n][0], pairs[n][1]) for n in np.flatnonzero(seen.all(axis=1)).tolist()]


def draw_glows(canvas: Canvas, world_view: WorldView, deals: Sequence[Deal]) -> None:
    """A halo behind each agent that trades."""
    halo = disc(round(max(world_view.token, 8) * 0.75) * 2, canvas.theme.gain, None, 70)
    for row in dict.fromkeys(row for deal in deals for row in deal[1:]):
        canvas.stamp(halo, world_view.place(row))


class Arc(NamedTuple):
    """The way of one side's goods, as offsets from their giver to the receiver at (`dx`, `dy`)."""

    dx: float
    dy: float
    angle: float
    bulge: float

    def offset(self, share: float) -> Point:
        run = (1 - math.cos(share * math.pi)) / 2
        rise = self.bulge * abs(math.sin(share * math.pi)) ** 0.7
        return self.dx * run + math.sin(self.angle) * rise, self.dy * run - math.cos(
            self.angle
        ) * rise


def arc(world_view: WorldView, rows: Sequence[int], side: int, scale: float) -> Arc:
    """The two arcs of a trade bulge to opposite sides."""
    (x, y), (other_x, other_y) = world_view.pair(rows[side], rows[1 - side])
    dx, dy = other_x - x, other_y - y
    angle = math.atan2(dy, dx) if dx or dy else side * math.pi
    reach = max(world_view.token / 2, 9 * scale)
    return Arc(
        dx,
        dy,
        angle,
        reach + (RULES.arc.bulge + RULES.arc.upright_bulge * abs(math.sin(angle))) * scale,
    )


def draw_exchanges(
    canvas: Canvas, world_view: WorldView, looks: Looks, deals: Sequence[Deal], progress: float
) -> None:
    """An arrow each way, with the good travelling along it. Agents are drawn over these."""
    for trade, *rows in deals:
        for side, good in enumerate((trade.good_from_agent1, trade.good_from_agent2)):
            way, look = arc(world_view, rows, side, canvas.scale), looks.good(good)
            x, y = world_view.place(rows[side])
            route = [(x + dx, y + dy) for dx, dy in map(way.offset, RULES.arc.points)]
            for start, end in pairwise(route[:-1]):
                canvas.stroke(start, end, look.colour, 2 * canvas.scale)
            canvas.arrow(route[-2], route[-1], look.colour, 2 * canvas.scale)
            if progress < 1:
                dx, dy = way.offset(eased(progress))
                canvas.stamp(sprite(look.sprite, canvas.px(16), look.colour), (x + dx, y + dy))

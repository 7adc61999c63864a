"""A step's trades: the goods changing hands, and what each side gained."""

import math
from collections.abc import Sequence

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix
from vmt_diagrams.looks import Looks
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.run.explanation import number, trade_gains
from vmt_viewer.data.viewed_run import Moment
from vmt_viewer.paint.canvas import SMALL, Canvas, Point
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import pill, pill_rect
from vmt_viewer.world.world_view import WorldView, eased

_MOST_LABELLED = 12
_MOST_MARKED = 300

Deal = tuple[TradeRecord, int, int]
"""A trade, and the rows of its two agents."""


def deals_in(scene: WorldView, moment: Moment, selection: Sequence[int]) -> list[Deal]:
    """The trades to draw, those of the selection first. A selected pair's stands alone."""
    trades = moment.frame.trades
    own = [t for t in trades if t.agent1_id in selection or t.agent2_id in selection][:_MOST_MARKED]
    alone = scene.far or any({t.agent1_id, t.agent2_id} == set(selection) for t in own)
    shown = own if alone else own + [t for t in trades[:_MOST_MARKED] if t not in own]
    if not shown:
        return []
    ids = np.array([(trade.agent1_id, trade.agent2_id) for trade in shown]).ravel()
    rows = scene.agents.rows_of(ids)
    seen = ((rows >= 0) & scene.viewport.shows(scene.x[rows], scene.y[rows])).reshape(-1, 2)
    pairs = rows.reshape(-1, 2).tolist()
    return [(shown[n], pairs[n][0], pairs[n][1]) for n in np.flatnonzero(seen.all(axis=1)).tolist()]


def draw_glows(canvas: Canvas, scene: WorldView, deals: Sequence[Deal]) -> None:
    """A halo behind each agent that trades."""
    halo = disc(round(max(scene.token, 8) * 0.75) * 2, canvas.theme.gain, None, 70)
    for row in dict.fromkeys(row for deal in deals for row in deal[1:]):
        canvas.stamp(halo, scene.place(row))


def draw_exchanges(
    canvas: Canvas,
    scene: WorldView,
    looks: Looks,
    deals: Sequence[Deal],
    progress: float,
    taken: list[Rect],
) -> None:
    """Label as many trades as fit without covering each other, and add their labels to `taken`."""
    claimed: list[Rect] = []
    for trade, *rows in deals:
        one, other = scene.place(rows[0]), scene.place(rows[1])
        reach = max(scene.token / 2, canvas.px(9))
        claim = Rect(one, (0, 0)).union(Rect(other, (0, 0)))
        claim.inflate_ip(2 * reach + canvas.px(84), 2 * reach + canvas.px(52))
        if len(claimed) == _MOST_LABELLED or claim.collidelist(claimed) >= 0:
            continue
        claimed.append(claim)
        length = math.dist(one, other)
        along = ((other[0] - one[0]) / length, (other[1] - one[1]) / length) if length else (1, 0)
        back = -along[0], -along[1]
        sides = (
            (one, other, along, trade.good_from_agent1, trade.quantity_from_agent1),
            (other, one, back, trade.good_from_agent2, trade.quantity_from_agent2),
        )
        for (start, end, heading, good, quantity), gain in zip(
            sides, trade_gains(trade), strict=True
        ):
            route = _route(start, end, heading, reach + canvas.px(13 + 10 * abs(heading[1])))
            _parcel(canvas, looks, route, progress, (good, quantity), taken)
            if gain is not None:
                _gain(canvas, start, heading, reach, gain, taken)


def _route(start: Point, end: Point, heading: Point, bulge: float) -> list[Point]:
    """An arc from one agent to the other. The two arcs of a trade bulge to opposite sides."""
    points = []
    for share in np.linspace(0, 1, 13).tolist():
        run, rise = (1 - math.cos(share * math.pi)) / 2, bulge * math.sin(share * math.pi) ** 0.7
        x, y = start[0] + (end[0] - start[0]) * run, start[1] + (end[1] - start[1]) * run
        points.append((x + heading[1] * rise, y - heading[0] * rise))
    return points


def _parcel(
    canvas: Canvas,
    looks: Looks,
    route: list[Point],
    progress: float,
    load: tuple[str, float | None],
    taken: list[Rect],
) -> None:
    theme, look = canvas.theme, looks.good(load[0])
    for n in range(2, 9):
        canvas.stroke(route[n], route[n + 1], look.colour, 2 * canvas.scale)
    canvas.arrow(route[9], route[11], look.colour, 2 * canvas.scale)
    # It comes to rest half way, where a paused picture shows both the load and the arrow's head.
    at = 1 + 4.5 * eased(progress)
    (x0, y0), (x1, y1), share = route[int(at)], route[int(at) + 1], at % 1
    text = "" if load[1] is None else number(load[1])
    rect = pill_rect(canvas, text, (0, 0))
    rect.width += canvas.px(14) if text else 0
    rect.center = round(x0 + (x1 - x0) * share), round(y0 + (y1 - y0) * share)
    rect.clamp_ip(canvas.surface.get_clip())
    canvas.box(rect, theme.panel, 10, edge=look.colour)
    canvas.text(text, (rect.left + canvas.px(6), rect.centery), SMALL, bold=True)
    canvas.icon(look.sprite, (rect.right - canvas.px(11), rect.centery), 13, look.colour)
    taken.append(rect)


def _gain(
    canvas: Canvas, agent: Point, heading: Point, reach: float, gain: float, taken: list[Rect]
) -> None:
    theme, text = canvas.theme, number(gain, signed=True)
    rect, reach = pill_rect(canvas, text, agent), reach + canvas.px(7)
    rect.move_ip(-heading[0] * (reach + rect.width / 2), -heading[1] * (reach + rect.height / 2))
    if (hit := rect.collidelist(taken)) >= 0:
        above, below = taken[hit].top - rect.height, taken[hit].bottom
        rect.top = above - canvas.px(2) if heading[1] > 0 else below + canvas.px(2)
    rect.clamp_ip(canvas.surface.get_clip())
    colour = theme.gain if gain >= 0 else theme.warning
    pill(canvas, rect, text, theme.panel, mix(colour, theme.text, 0.05))
    taken.append(rect)

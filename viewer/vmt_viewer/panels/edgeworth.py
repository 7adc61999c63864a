"""The side panel with the Edgeworth box of two agents."""

import math
from functools import lru_cache
from itertools import takewhile

import numpy as np
import pygame
from pygame import Rect

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_diagrams.geometry import Bundle, EdgeworthBox
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import Preference, bundle_of
from vmt_recorder.model.values import NO_AGENT, Floats, Ints
from vmt_recorder.run.explanation import amount, number, trade_gains
from vmt_recorder.run.histories import Life, Overview
from vmt_recorder.wording import counted
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import BODY, SMALL, Anchor
from vmt_viewer.paint.sketch import Sketch
from vmt_viewer.paint.widgets import Column
from vmt_viewer.panels.diagram import draw_axes, draw_key, draw_point, take_diagram
from vmt_viewer.panels.indifference import UNKNOWN
from vmt_viewer.panels.inspector import describe_preferences, name_of
from vmt_viewer.state.commands import Show
from vmt_viewer.state.view import ViewState
from vmt_viewer.world.world_view import eased

_MOST_POINTS = 200


def pair_for(run: ViewedRun, selection: tuple[int, ...], moment: Moment) -> tuple[int, ...]:
    """The selected pair; for one agent, it and its partner; in a world of two, those two."""
    agents = moment.frame.agents
    if len(selection) == 2:
        return selection
    if len(agents) == 2 and set(selection) <= set(agents.id.tolist()):
        return tuple(sorted(agents.id.tolist(), key=lambda agent_id: agent_id not in selection))
    if not selection:
        return ()
    row = agents.row_of(selection[0])
    if row is not None and agents.partner[row] != NO_AGENT:
        return selection[0], int(agents.partner[row])
    partner = Life.of(run, selection[0]).partner_near(moment.frame.step)
    return selection if partner is None else (selection[0], partner)


def draw_edgeworth(column: Column, run: ViewedRun, view: ViewState, moment: Moment) -> None:
    pair = view.selection
    theme, goods = column.canvas.theme, run.world.goods
    one, other = (moment.frame.agents.state_of(agent_id) for agent_id in pair)
    column.row(10)
    if one is None or other is None:
        column.paragraph(f"Agent {pair[one is not None]} is not in the world at this step.")
        return
    box = _box(one, other, goods)
    if isinstance(box, str):
        column.paragraph(box)
        return
    deals = Life.of(run, one.id).partners
    steps, partners = deals.until(moment.frame.step)
    steps = steps[partners[:, 0] == other.id]
    first, second = bundle_of(one, goods)
    path = (*_earlier_points(run, pair, steps, box.size), (first, second))
    if len(steps) and steps[-1] == moment.frame.step:
        path = _part_way(path, moment.progress)
    column = _draw_box(column, box, path, pair, goods)
    key = [
        ("icon-heat", mix(theme.ground, theme.gain, 0.45), "Both would gain"),
        ("icon-minus", theme.muted, "Contract curve"),
        ("icon-minus", theme.accent, "Their trades so far"),
    ]
    draw_key(column, key)
    _side(column, run, (one, other), theme.first, moment)
    _side(column, run, (other, one), theme.second, moment)
    column.row(10)
    tally = counted(len(steps), "trade") if len(steps) else "no trade"
    unseen = run.lacks.lost, run.lacks.skipped, Overview.of(run).crowded
    if deals.share < 1 or any(next(iter(each))[0] <= moment.frame.step for each in unseen if each):
        column.remark(
            f"Not all trades so far are counted; among those that are, they made {tally}."
        )
    elif len(steps) and steps[-1] != moment.frame.step and view.controls:
        text = f"Go to the last of their {tally}, at step {steps[-1]:,}"
        column.button(text, Show(int(steps[-1]), pair))
    else:
        column.remark(f"They have made {tally} with each other so far.")


def _draw_box(
    column: Column,
    box: EdgeworthBox,
    path: tuple[Bundle, ...],
    pair: tuple[int, ...],
    goods: tuple[str, ...],
) -> Column:
    """Returns the column for the box's words: beside it, and larger, if there is room."""
    canvas, whole = column.canvas, column.rect
    words = canvas.px(250)
    side = min(whole.width - words - 2 * canvas.unit, column.room)
    if side < canvas.px(330):
        rect = take_diagram(column, 232, both_sides=True)
    else:
        square = Rect(whole.left, column.y + (column.room - side) // 2 - canvas.px(4), side, side)
        canvas = canvas.magnified(1.25)
        rect = square.inflate(-canvas.px(42), -canvas.px(42))
        column = Column(canvas, Rect(whole.right - words, rect.top, words, rect.height))
    theme = canvas.theme
    canvas.surface.blit(_picture(box, path, rect.size, theme, canvas.scale), rect)
    for agent_id, colour in zip(pair, (theme.first, theme.second), strict=True):
        titles = [f"Agent {agent_id}’s {good}" for good in goods]
        draw_axes(canvas, rect, titles, box.size, colour, far=agent_id == pair[1])
    draw_point(canvas, rect, box.size, path[-1])
    return column


def _part_way(path: tuple[Bundle, ...], progress: float) -> tuple[Bundle, ...]:
    """The path while the trade that ends it is still under way."""
    before = tuple(takewhile(lambda point: point != path[-1], path))
    if progress >= 1 or not before:
        return path
    (x0, y0), (x1, y1), share = before[-1], path[-1], eased(progress)
    return (*before, (x0 + (x1 - x0) * share, y0 + (y1 - y0) * share))


def _box(
    one: PlaybackAgentState, other: PlaybackAgentState, goods: tuple[str, ...]
) -> EdgeworthBox | str:
    """The pair's box, or why there is none."""
    first, second = Preference.of(one, goods), Preference.of(other, goods)
    if first is None or second is None:
        return UNKNOWN.format(f"agent {(one if first is None else other).id}")
    width, height = np.add(bundle_of(one, goods), bundle_of(other, goods)).tolist()
    if not (0 < width < math.inf and 0 < height < math.inf):
        lacking = goods[width > 0]
        return f"Agents {one.id} and {other.id} have no {lacking}, so there is nothing to swap."
    return EdgeworthBox(first, second, (width, height))


def _earlier_points(
    run: ViewedRun, pair: tuple[int, ...], steps: Ints, size: Bundle
) -> list[Bundle]:
    """The allocation before and after each of their trades that took place in this same box."""
    lives = [Life.of(run, agent_id) for agent_id in pair]
    if not len(steps) or any(life.through < steps[-1] for life in lives):
        return []
    steps = np.unique(np.concatenate((steps - 1, steps)))[-_MOST_POINTS:]
    mine, theirs = (life.bundles_at(steps) for life in lives)
    return [(x, y) for x, y in mine[np.isclose(mine + theirs, size).all(axis=1)].tolist()]


def _side(
    column: Column,
    run: ViewedRun,
    agents: tuple[PlaybackAgentState, PlaybackAgentState],
    colour: str,
    moment: Moment,
) -> None:
    canvas, theme, (agent, other) = column.canvas, column.canvas.theme, agents
    narrow = column.rect.width < canvas.px(260)
    column.row(18 if narrow else 8)
    name = column.row(20)
    rows = column.row(22) if narrow else name, column.row(18), column.row(18)
    card = name.union(rows[2]).inflate(canvas.unit, canvas.px(4))
    if canvas.region(card, Show(None, (agent.id, other.id), "inspector"), "Why it did what it did"):
        canvas.box(card, theme.raised)
    text, shade = f"Utility {number(agent.utility)}", theme.text
    theirs = (t for t in moment.frame.trades if {t.agent1_id, t.agent2_id} == {agent.id, other.id})
    gains = (trade_gains(trade)[trade.agent2_id == agent.id] for trade in theirs)
    if known := [gain for gain in gains if gain is not None]:
        text, shade = f"{text}  ({number(sum(known), signed=True)})", theme.gain
    anchor: Anchor = "midleft" if narrow else "midright"
    figure = canvas.text(text, getattr(rows[0], anchor), BODY, shade, bold=True, anchor=anchor)
    room = name.width if narrow else name.width - figure.width - canvas.unit
    canvas.text(name_of(agent), name.midleft, BODY, colour, bold=True, width=room)
    held = " and ".join(map(amount, bundle_of(agent, run.world.goods), run.world.goods))
    canvas.text(f"Holds {held}", rows[1].midleft, SMALL, width=rows[1].width)
    canvas.text(describe_preferences(agent), rows[2].midleft, SMALL, theme.muted, width=card.width)


@lru_cache(maxsize=2)
def _picture(
    box: EdgeworthBox, path: tuple[Bundle, ...], pixels: tuple[int, int], theme: Theme, scale: float
) -> pygame.Surface:
    backdrop, contract = _backdrop(box, path[0], pixels, theme, scale)
    sketch = backdrop.copy()
    sketch.area(box.lens(path[-1]) / box.size, mix(theme.ground, theme.gain, 0.38))
    for edge in contract:
        sketch.line(edge, theme.muted, 2 * scale)
    for curve, colour in zip(box.curves(path[-1]), (theme.first, theme.second), strict=True):
        sketch.line(curve / box.size, colour, 2.5 * scale)
    points = np.array(path) / box.size
    sketch.line(points, theme.accent, 2 * scale)
    sketch.dots(points, theme.accent, 6 * scale)
    return sketch.finished()


@lru_cache(maxsize=1)
def _backdrop(
    box: EdgeworthBox, start: Bundle, pixels: tuple[int, int], theme: Theme, scale: float
) -> tuple[Sketch, list[Floats]]:
    """What stays as it is while the two trade, and the edges of their contract curve."""
    sketch = Sketch(pixels, theme.ground)
    lower, upper = (edge / box.size for edge in box.contract_curve())
    sketch.area(np.vstack((lower, upper[::-1])), mix(theme.ground, theme.muted, 0.22))
    sketch.area(box.lens(start) / box.size, mix(theme.ground, theme.gain, 0.09))
    for curve, colour in zip(box.curves(start), (theme.first, theme.second), strict=True):
        sketch.line(curve / box.size, mix(theme.ground, colour, 0.35), scale)
    return sketch, [lower] if np.allclose(lower, upper, atol=1e-4) else [lower, upper]

"""The side panel for one agent: what it did and why, what it holds, and what else it weighed."""

import math

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.preferences import describe_parameters, family_title
from vmt_recorder.model.records import INFERRED, OptionRecord
from vmt_recorder.run import explanation
from vmt_recorder.run.events import MOST_TRADES
from vmt_recorder.run.explanation import WeighedOption, number
from vmt_recorder.run.histories import Life
from vmt_viewer.data.details import Account
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import BODY, SMALL, TITLE, Canvas
from vmt_viewer.paint.plot import Plot, draw_plot
from vmt_viewer.paint.widgets import Column
from vmt_viewer.state.commands import Show
from vmt_viewer.world.agents import tokens

_MOST_ROWS = 24


def draw_inspector(
    column: Column, run: ViewedRun, agent_id: int, moment: Moment
) -> OptionRecord | None:
    """Returns the option that the pointer is on, for the world to mark."""
    agent, step = draw_identity(column, run, agent_id, moment), moment.frame.step
    if agent is None:
        _utility(column, run, agent_id, moment, None)
        return None
    account, top = run.details.account(step, agent_id), column.y
    _account(column, run, agent, moment, account)
    # Sentences vary in length; what follows them should not jump about during playback.
    column.y = max(column.y, top + column.canvas.px(76))
    _utility(column, run, agent_id, moment, agent)
    _holdings(column, run, agent)
    pointed = _options(column, account) if moment.index else None
    if agent.attributes:
        column.heading("Attributes")
    for name, value in list(agent.attributes.items())[:_MOST_ROWS]:
        row = column.row(21)
        figure = column.canvas.text(number(value), row.midright, bold=True, anchor="midright")
        column.canvas.text(name, row.midleft, width=row.width - figure.width - column.canvas.unit)
    return pointed


def draw_identity(
    column: Column, run: ViewedRun, agent_id: int, moment: Moment
) -> PlaybackAgentState | None:
    """The agent's token, name and preferences. Returns its state, or says that it is not alive."""
    canvas, agents = column.canvas, moment.frame.agents
    column.row(6)
    row, agent, left = column.row(46), agents.state_of(agent_id), column.rect.left
    name, about = f"Agent {agent_id}", _absence(run, agent_id, moment.frame.step)
    if agent is not None:
        size = np.array([canvas.px(20) * 2])
        [image] = tokens(canvas, run.looks, agents.take(agents.id == agent_id), size)
        left = canvas.stamp(image, (left + size[0] / 2, row.centery)).right + canvas.px(10)
        name = name_of(agent)
        about = describe_preferences(agent) or f"At {explanation.place((agent.x, agent.y))}"
    canvas.text(name, (left, row.top + canvas.px(13)), TITLE, bold=True, width=row.right - left)
    at = left, row.top + canvas.px(35)
    canvas.text(about, at, SMALL, canvas.theme.muted, width=row.right - left)
    column.row(8)
    return agent


def name_of(agent: PlaybackAgentState) -> str:
    return " · ".join(filter(None, (f"Agent {agent.id}", agent.label or agent.kind)))


def describe_preferences(agent: PlaybackAgentState) -> str:
    family = agent.utility_function_type and family_title(agent.utility_function_type)
    return ": ".join(filter(None, (family, describe_parameters(agent.utility_parameters))))


def _absence(run: ViewedRun, agent_id: int, step: int) -> str:
    life = Life.of(run, agent_id)
    if life.first_step is not None and life.first_step > step:
        return f"Not born yet: it appears at step {life.first_step:,}."
    if life.complete and life.last_step is not None and life.last_step < step:
        return f"Gone: it was last alive at step {life.last_step:,}."
    return "Not in the world at this step."


def _account(
    column: Column, run: ViewedRun, agent: PlaybackAgentState, moment: Moment, known: Account | None
) -> None:
    account, frame = known or Account(), moment.frame
    decision = account.decision or explanation.decision_seen_in(agent, frame.step)
    if decision is None:
        start = "The run starts here, so it has done nothing yet."
        column.paragraph("Its decision was not recorded." if moment.index else start)
    else:
        told = explanation.explain_decision(
            decision, trades=frame.trades, events=account.events, options=account.options
        )
        column.paragraph(told.what, bold=True)
        if told.why:
            column.paragraph(told.why)
        if told.inferred:
            unsaid = "" if told.why else " The simulation gave no reason."
            column.remark(f"Inferred from the change of state.{unsaid}")
        if len(frame.trades) == MOST_TRADES:
            column.remark(f"Only the last {MOST_TRADES:,} trades of this step are counted here.")
    if frame.step in run.lacks.undecided:
        missing = "The decisions of this step are missing from the recording."
        column.paragraph(missing, SMALL, column.canvas.theme.warning)
    elif known is not None and account.decision is None:
        not_kept = explanation.explain_missing("decisions", account.level)
        if run.debug is None:
            column.remark(run.notice or not_kept or "")
        elif account.level is not None and (not_kept or moment.index):
            later = " yet" if run.growing else ""
            column.remark(not_kept or f"The .vmtrec holds no reason for this step{later}.")


def _utility(
    column: Column, run: ViewedRun, agent_id: int, moment: Moment, agent: PlaybackAgentState | None
) -> None:
    canvas, trace = column.canvas, Life.of(run, agent_id).utility.trace
    now = agent.utility if agent else None
    if now is None and not len(trace):
        return
    earlier = (
        run.frame_at(moment.index - 1)
        if moment.index and not run.gap_before(moment.index)
        else None
    )
    was = earlier.agents.state_of(agent_id) if earlier else None
    text, colour = number(now), None
    if now is not None and was is not None and was.utility is not None:
        change = now - was.utility
        shift = f"{number(was.utility)} → {text}  ({number(change, signed=True)})"
        text = shift if change else f"{text}, unchanged"
        colour = canvas.theme.gain if change > 0 else canvas.theme.warning if change < 0 else None
    column.heading("Utility", text, colour)
    steps = run.first_step, run.last_step
    draw_plot(canvas, column.row(50), Plot(trace, canvas.theme.gain), steps, moment.frame.step)
    column.row(4)


def _holdings(column: Column, run: ViewedRun, agent: PlaybackAgentState) -> None:
    canvas, theme = column.canvas, column.canvas.theme
    load, store = agent.carrying_inventory, agent.home_inventory
    goods = list(dict.fromkeys([*run.world.goods, *load, *store]))[:_MOST_ROWS]
    if not goods or not (load or store or run.looks.has_holdings):
        return
    stores = bool(store) or agent.home_x is not None
    column.heading("Holdings: load + store at home" if stores else "Holdings")
    most = _largest([load.get(good, 0) + store.get(good, 0) for good in goods])
    for good in goods:
        row, look = column.row(21), run.looks.good(good)
        carried, stored = load.get(good, 0), store.get(good, 0)
        canvas.icon(look.sprite, (row.left + canvas.px(8), row.centery), 16, look.colour)
        canvas.text(good, (row.left + canvas.px(22), row.centery), SMALL, width=canvas.px(66))
        text = f"{number(carried)} + {number(stored)}" if stores else number(carried)
        figure = canvas.text(text, row.midright, SMALL, bold=True, anchor="midright")
        bar = Rect(row.left + canvas.px(92), row.centery - canvas.px(4), 0, canvas.px(8))
        bar.width = min(figure.left - canvas.unit, row.right - canvas.px(66)) - bar.left
        _bar(canvas, bar, (carried + stored) / most, mix(theme.panel, look.colour, 0.5))
        _bar(canvas, bar, carried / most, look.colour)


def _options(column: Column, account: Account | None) -> OptionRecord | None:
    if account is None or account.decision is None:
        return None
    ranked, seen = (
        explanation.rank_options(account.options),
        account.decision.alternatives_considered,
    )
    shown = ranked[:_MOST_ROWS]
    more = f": the best {len(shown)} of {seen:,.0f}" if shown and seen and seen > len(shown) else ""
    column.heading(f"Options weighed{more}", "Value" if shown else "", column.canvas.theme.muted)
    if not shown:
        none = "None were recorded." if seen != 0 else "It had none to choose from in this step."
        column.remark(explanation.explain_missing("options", account.level) or none)
        if account.decision.source == INFERRED:
            column.remark("Only a simulation that reports its options can have them recorded.")
    most = _largest([weighed.option.value or 0 for weighed in shown])
    pointed = [w.option for w in shown if _option(column.canvas, column.row(52), w, most)]
    return pointed[0] if pointed else None


def _option(canvas: Canvas, row: Rect, weighed: WeighedOption, most: float) -> bool:
    theme, option = canvas.theme, weighed.option
    card = row.inflate(canvas.unit, -canvas.px(2))
    partner = None if option.partner_id is None else Show(selection=(option.partner_id,))
    hovered = canvas.region(card, partner)
    if hovered or weighed.chosen:
        canvas.box(card, mix(theme.raised, theme.accent, 0.2) if hovered else theme.raised)
    colour = theme.gain if weighed.chosen else theme.muted
    ys = [row.top + canvas.px(offset) for offset in (11, 26, 41)]
    value = canvas.text(
        number(option.value), (row.right, ys[0]), BODY, colour, bold=True, anchor="midright"
    )
    room = row.width - value.width - canvas.unit
    canvas.text(weighed.title, (row.left, ys[0]), SMALL, bold=True, width=room)
    bar = Rect(row.right - canvas.px(64), ys[1] - canvas.px(2), canvas.px(64), canvas.px(5))
    _bar(canvas, bar, 1, theme.line)
    _bar(canvas, bar, (option.value or 0) / most, colour)
    facts = f"Gain {number(option.gain)} at distance {number(option.distance)}"
    canvas.text(facts, (row.left, ys[1]), SMALL, theme.muted, width=row.width - bar.width)
    canvas.text(weighed.verdict, (row.left, ys[2]), SMALL, colour, width=row.width)
    return hovered


def _bar(canvas: Canvas, track: Rect, share: float, colour: str) -> None:
    if share > 0 and track.width > 0:
        width = max(round(track.width * min(share, 1)), 2)
        canvas.box(Rect(track.topleft, (width, track.height)), colour, 2)


def _largest(values: list[float]) -> float:
    return max((value for value in values if 0 < value < math.inf), default=1.0)

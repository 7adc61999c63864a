"""The widgets around the economy's charts: what the agents are doing, and the latest trades."""

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.accounts import describe_trade, trade_gains
from vmt_recorder.model import TradeRecord
from vmt_recorder.run import Overview
from vmt_recorder.wording import format_quantity, format_total
from vmt_view.playback.run_set import RunView
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import Show
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column

_TRADE_HEIGHT = 40
_HEADING_HEIGHT = 33


def room_for_trades(canvas: Canvas, run: ViewedRun) -> int:
    """Return the height in pixels to reserve for the list of the latest trades."""
    if Overview.for_run(run).first_trade_step is None:
        return 0
    return canvas.px(_HEADING_HEIGHT + (3 if run.has_agents else 1) * _TRADE_HEIGHT)


def draw_latest_trades(column: Column, run_view: RunView) -> None:
    run, view, moment = run_view.run, run_view.view, run_view.moment
    canvas, first_trade = column.canvas, Overview.for_run(run).first_trade_step
    if first_trade is None or moment is None:
        return
    column.heading("Latest trades, and each side’s gain")
    if not run.has_agents:
        column.footnote("This recording counts the trades, but does not hold them.")
        return
    trades = run.recent_trades.up_to(moment)
    if not trades and moment.frame.step < first_trade:
        column.footnote("None so far.")
        if view.controls:
            column.button(f"Go to the first trade, at step {first_trade:,}", Show(first_trade))
    for trade in trades[: max(column.room // canvas.px(_TRADE_HEIGHT), 2)]:
        _draw_trade(canvas, column.row(_TRADE_HEIGHT), run_view, trade, moment.frame.step)


def _draw_trade(canvas: Canvas, row: Rect, run_view: RunView, trade: TradeRecord, now: int) -> None:
    """Draw a trade with a line for each side: who, what they got, and their gain."""
    run, looks = run_view.run, run_view.looks
    theme, pair = canvas.theme, (trade.agent1_id, trade.agent2_id)
    command = Show(trade.step, pair, "edgeworth" if looks.has_preferences else "inspector")
    card = row.inflate(canvas.unit, -canvas.px(2))
    tip = f"Step {trade.step:,}. {describe_trade(trade, names=run.names)}"
    if canvas.region(card, command, tip):
        canvas.box(card, mix_colors(theme.raised, theme.accent, 0.15))
    elif trade.step == now:
        canvas.box(card, theme.raised)
    when = canvas.text(f"{trade.step:,}", row.midleft, SMALL, theme.muted)
    left = max(when.right + canvas.unit, row.left + canvas.px(42))
    goods = trade.good_from_agent2, trade.good_from_agent1
    quantities = trade.quantity_from_agent2, trade.quantity_from_agent1
    for side, gain in enumerate(trade_gains(trade)):
        y, right = row.centery + (side - 0.5) * canvas.px(17), row.right
        if gain is not None:
            text = format_total(gain, signed=True)
            color = theme.gain if gain >= 0 else theme.warning
            right = canvas.text(text, (right, y), SMALL, color, bold=True, anchor="midright").left
        look = looks.good_look(goods[side])
        canvas.icon(look.sprite, (left + canvas.px(6), y), 13, look.color)
        at = left + canvas.px(18), y
        text = f"{run.names.title(pair[side])} got {format_quantity(quantities[side], goods[side])}"
        canvas.text(text, at, SMALL, width=right - at[0] - canvas.unit)


def draw_activities(column: Column, run_view: RunView) -> None:
    """Draw a stacked bar of how many agents are trading, collecting, moving and so on."""
    run, view, moment = run_view.run, run_view.view, run_view.moment
    if not run.has_agents or moment is None:
        return
    canvas, theme, actions = column.canvas, column.canvas.theme, moment.frame.agents.action
    kinds = (
        ("trading", "trade", theme.accent),
        ("collecting", "collect", theme.gain),
        ("pairing", "pair", theme.second),
        ("parting", "unpair", theme.first),
        ("moving", "move", theme.muted),
        ("still", "idle", theme.line),
    )
    totals = np.bincount(actions.codes, minlength=len(actions.names))
    names = np.array(actions.names, object)
    counts = [(word, n, color) for word, name, color in kinds if (n := totals[names == name].sum())]
    column.heading("What the agents are doing")
    bar, legend = column.row(10), column.row(44)
    if not counts:
        words = "The run starts here." if moment.index == 0 else "Not recorded."
        canvas.text(words, (legend.left, bar.bottom), BODY, theme.muted)
        if moment.index == 0 and view.controls:
            hint = "Space plays. Click an agent to ask why."
            canvas.text(hint, legend, BODY, theme.accent)
        return
    x, total = float(bar.left), sum(count for _, count, _ in counts)
    for index, (word, count, color) in enumerate(counts):
        width = bar.width * count / total
        canvas.box(Rect(round(x), bar.top, max(round(width) - 2, 1), bar.height), color, 2)
        x += width
        left = legend.left + index % 3 * legend.width // 3
        y = legend.top + canvas.px(15 + index // 3 * 19)
        canvas.stamp(disc(canvas.px(8), color), (left + canvas.px(4), y))
        room = legend.width // 3 - canvas.px(13)
        canvas.text(f"{count:,} {word}", (left + canvas.px(12), y), SMALL, width=room)

"""The side panel for the whole economy: what agents do now, its plots, and the latest trades."""

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix
from vmt_recorder.model.records import TradeRecord
from vmt_recorder.run.explanation import amount, describe_trade, number, trade_gains
from vmt_recorder.run.histories import Metrics, Overview
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import BODY, SMALL, Canvas
from vmt_viewer.paint.plot import Plot, draw_plot, reading
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import Column
from vmt_viewer.state.commands import Show
from vmt_viewer.state.view import ViewState

_TRADE_HEIGHT = 40
_HEADING_HEIGHT = 33


def draw_economy(column: Column, run: ViewedRun, view: ViewState, moment: Moment) -> None:
    canvas, step = column.canvas, moment.frame.step
    _activities(column, view, moment)
    plots, first_trade = _plots(canvas, run), Overview.of(run).first_trade_step
    for_trades = 0 if first_trade is None else canvas.px(_HEADING_HEIGHT + 4 * _TRADE_HEIGHT)
    height = (column.room - for_trades) // max(len(plots), 1) - canvas.px(_HEADING_HEIGHT)
    for title, plot in plots:
        column.heading(title, reading(plot.trace, step))
        rect = column.take(min(max(height, canvas.px(38)), canvas.px(110)))
        draw_plot(canvas, rect, plot, (run.first_step, run.last_step), step)
        column.row(4)
    if first_trade is None:
        return
    column.heading("Latest trades, and each side’s gain")
    trades = run.trades_up_to(moment)
    if not trades:
        column.remark("None so far.")
        if view.controls:
            column.button(f"Go to the first trade, at step {first_trade:,}", Show(first_trade))
    for trade in trades[: max(column.room // canvas.px(_TRADE_HEIGHT), 2)]:
        draw_trade_row(canvas, column.row(_TRADE_HEIGHT), run, trade, step)


def draw_trade_row(canvas: Canvas, row: Rect, run: ViewedRun, trade: TradeRecord, now: int) -> None:
    """A line for each side of a trade: who, what they got, and their gain. A click goes there."""
    theme, pair = canvas.theme, (trade.agent1_id, trade.agent2_id)
    command = Show(trade.step, pair, "edgeworth" if run.looks.has_preferences else "inspector")
    card = row.inflate(canvas.unit, -canvas.px(2))
    if canvas.region(card, command, f"Step {trade.step:,}. {describe_trade(trade)}"):
        canvas.box(card, mix(theme.raised, theme.accent, 0.15))
    elif trade.step == now:
        canvas.box(card, theme.raised)
    when = canvas.text(f"{trade.step:,}", row.midleft, SMALL, theme.muted)
    left = max(when.right + canvas.unit, row.left + canvas.px(42))
    got = (
        (trade.good_from_agent2, trade.quantity_from_agent2),
        (trade.good_from_agent1, trade.quantity_from_agent1),
    )
    for side, ((good, quantity), gain) in enumerate(zip(got, trade_gains(trade), strict=True)):
        y, right = row.centery + (side - 0.5) * canvas.px(17), row.right
        if gain is not None:
            text, colour = number(gain, signed=True), theme.gain if gain >= 0 else theme.warning
            right = canvas.text(text, (right, y), SMALL, colour, bold=True, anchor="midright").left
        look = run.looks.good(good)
        canvas.icon(look.sprite, (left + canvas.px(6), y), 13, look.colour)
        at = left + canvas.px(18), y
        text = f"Agent {pair[side]} got {amount(quantity, good)}"
        canvas.text(text, at, SMALL, width=right - at[0] - canvas.unit)


def _plots(canvas: Canvas, run: ViewedRun) -> list[tuple[str, Plot]]:
    theme, goods, overview = canvas.theme, run.world.goods, Overview.of(run)
    traces = {name: series.trace for name, series in overview.series.items()}
    unit = f", in {goods[1]} for {amount(1, goods[0])}" if len(goods) > 1 else ""
    plots = [("Mean utility", Plot(traces["avg_utility"], theme.gain))]
    if overview.first_trade_step is not None:
        plots.append(("Trades a step", Plot(traces["trade_count"], theme.accent, "bars")))
        plots.append((f"Price{unit}", Plot(traces["price"], theme.first, "dots")))
    if traces["agent_count"].varies:
        plots.append(("Agents", Plot(traces["agent_count"], theme.second)))
    if overview.first_trade_step is None:
        plots.append(("Active agents", Plot(traces["active"], theme.accent)))
        if traces["resource_count"].varies:
            plots.append(("Resources", Plot(traces["resource_count"], theme.first)))
    plots += [(name, Plot(s.trace, theme.second)) for name, s in Metrics.of(run).series.items()]
    return [(title, plot) for title, plot in plots if len(plot.trace)]


def _activities(column: Column, view: ViewState, moment: Moment) -> None:
    canvas, theme, actions = column.canvas, column.canvas.theme, moment.frame.agents.action
    totals = np.bincount(actions.codes, minlength=len(actions.names))
    kinds = (
        ("trading", ("trade",), theme.accent),
        ("collecting", ("collect",), theme.gain),
        ("pairing", ("pair",), theme.second),
        ("parting", ("unpair",), theme.first),
        ("moving", ("move",), theme.muted),
        ("still", ("idle",), theme.line),
    )
    counts = [
        (word, sum(int(totals[n]) for n, name in enumerate(actions.names) if name in names), colour)
        for word, names, colour in kinds
    ]
    counts = [entry for entry in counts if entry[1]]
    column.heading("What the agents are doing")
    bar, key = column.row(10), column.row(44)
    if not counts:
        words = "The run starts here." if moment.index == 0 else "Not recorded."
        canvas.text(words, (key.left, bar.bottom), BODY, theme.muted)
        if moment.index == 0 and view.controls:
            hint = "Space plays. Click an agent to ask why."
            canvas.text(hint, (key.left, key.centery), BODY, theme.accent, width=key.width)
        return
    x, total = float(bar.left), sum(count for _, count, _ in counts)
    for rank, (word, count, colour) in enumerate(counts):
        width = bar.width * count / total
        canvas.box(Rect(round(x), bar.top, max(round(width) - 2, 1), bar.height), colour, 2)
        x += width
        left = key.left + rank % 3 * key.width // 3
        y = key.top + canvas.px(15 + rank // 3 * 19)
        canvas.stamp(disc(canvas.px(8), colour), (left + canvas.px(4), y))
        room = key.width // 3 - canvas.px(13)
        canvas.text(f"{count:,} {word}", (left + canvas.px(12), y), SMALL, width=room)

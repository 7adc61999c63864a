"""The `price` diagram: the price of every trade so far, beside the equilibrium price.

Each market has a chart. In barter either good could be the money, so the axis is logarithmic and
treats both alike.
"""

from dataclasses import replace

import numpy as np

from vmt_recorder.economics import Market
from vmt_recorder.model import Floats
from vmt_recorder.run import Overview, RunReader, TradePrices
from vmt_recorder.wording import capitalize_first
from vmt_view.axes import Axis
from vmt_view.changing import listed, shapes, vary, when
from vmt_view.diagram import Diagram, Requirement, Subject, needs_series
from vmt_view.joint_charts import format_readings, repeats_marks
from vmt_view.markets.competitive import CompetitivePrices, charted_markets
from vmt_view.markets.prices import price_plot, undrawn_markets
from vmt_view.marks import NO_POINTS, Area, Chart, Drawing, Line, Mark, Points, box_outlines
from vmt_view.plots import gap_marks, phase_marks, time_axis

_NEEDS_PRICE = needs_series("price", "a run with a price to plot")


def _draw_prices_over_time(subject: Subject) -> Drawing:
    charts = [_price_chart(subject, market) for market in charted_markets(subject.run)]
    if charts[1:]:
        charts = [replace(chart, title=chart.y.caption, shape="small") for chart in charts]
    return Drawing("Prices", charts, undrawn_markets(subject.run))


def _price_chart(subject: Subject, market: Market) -> Chart:
    """Draw one market's trades and equilibrium, in the run or in a fork and its parent."""
    step, fork, theme = subject.frame.step, subject.fork_comparison, subject.theme
    paid, theories, lines, dots = [], [], list[Mark](), list[Mark]()
    first_trade = np.inf
    for side in subject.charted_subjects:
        all_trades, label = _traded_prices(side.run, market)
        paid.append(all_trades[:, 1])
        history = CompetitivePrices.for_run(side.run, side.looks.population)
        if theory := history.markets.get(market.goods):
            rows = np.array(theory.rows).reshape(-1, 3)
            theories += [rows[:, 1], rows[:, 2]]
            lines = [*_equilibrium_marks(side, theory.market, rows), *lines]
        shown, color = all_trades, theme.first
        if fork:
            color, label = fork.run_color(side.run, theme), f"{label}: {fork.name_of(side.run)}"
            shown = shown[(shown[:, 0] > (fork.fork_step or 0)) | (side.run is fork.runs[0])]
        size = 9 if len(all_trades) < 600 and not side.run.markets[1:] else 5
        counts = shown[:, 0].searchsorted(subject.steps, side="right")
        so_far = shapes(np.zeros((len(counts), 0, 2)), shown, counts)
        dots.append(Points("trades", so_far, color, size, opacity=0.59, label=label))
        first_trade = min(first_trade, shown[:, 0].min(initial=np.inf))
    plots = tuple(price_plot(each, market) for each in subject.runs)
    is_barter = market.money != subject.run.trading.money and not market.has_orders
    y = _price_axis(np.concatenate(paid), np.concatenate(theories), plots[0].title, log=is_barter)
    marks = [*gap_marks(subject), *repeats_marks(fork, plots, theme, step), *lines]
    marks += [*phase_marks(subject), *dots]
    reading = subject.at_each_step(
        lambda at: format_readings(plots, at) if at >= first_trade else ""
    )
    title = capitalize_first(market.word("price"))
    return Chart(time_axis(*subject.runs), y, marks, title, reading, now=subject.now)


def _traded_prices(run: RunReader, market: Market) -> tuple[Floats, str]:
    """Return rows of step and price, and a legend label that says what each row is."""
    if not run.has_agents:
        means = price_plot(run, market).trace
        all_trades: Floats = np.column_stack(means.extreme_points())
        label = f"The mean of a step’s trades{', at highs and lows' if means.span > 1 else ''}"
        return all_trades[abs(all_trades[:, 1]) < 1e12], label
    if (log := TradePrices.for_run(run).trades.get(market.goods)) is None:
        return NO_POINTS, "A trade"
    is_sample = log.share < 1 or Overview.for_run(run).crowded_steps
    label = "A trade, from a sample of them" if is_sample else "A trade"
    return np.column_stack(log.until(None)), label


def _price_axis(paid: Floats, theory: Floats, title: str, *, log: bool) -> Axis:
    """Fit an axis to every trade, and to the equilibrium price unless that is far from them all.

    It is logarithmic only if `log` is set and every price is above zero.
    """
    known = paid if len(paid) else theory[np.isfinite(theory)]
    low, high = (known.min(), known.max()) if len(known) else (1, 1)
    is_near = (theory > low - abs(low) / 2) & (theory < high + abs(high))
    prices = np.r_[low, high, theory[is_near]]
    return Axis.covering(float(prices.min()), float(prices.max()), title, log=log and low > 1e-12)


def _equilibrium_marks(subject: Subject, market: Market, rows: Floats) -> list[Mark]:
    """Draw the equilibrium price as a step line, shading it where it is a range."""
    run, theme, fork = subject.run, subject.theme, subject.fork_comparison
    steps, low, high = rows.T
    if np.isnan(low).all():
        return []
    latest = (steps.searchsorted(subject.steps, side="right") - 1).clip(0)
    ends, now = np.r_[steps[1:], run.last_step], np.maximum(subject.playheads, steps[latest])
    line = np.column_stack((np.column_stack((steps, ends)).ravel(), ((low + high) / 2).repeat(2)))
    # A flat part of the line needs only its two ends.
    level = np.r_[False, (line[:-2, 1] == line[1:-1, 1]) & (line[1:-1, 1] == line[2:, 1]), False]
    heads = np.column_stack((now, line[2 * latest, 1]))[:, None]
    so_far = shapes(heads, line[~level], (~level).cumsum()[2 * latest])
    changes = (run.first_step, *(step for step in market.policies if step > run.first_step))
    since = min((step for step in changes if market.policy_at(step).description), default=np.inf)
    labels = "Theory’s price, under the policy", "Competitive price"
    color, label = theme.second, vary(labels.__getitem__, subject.steps < since)
    if fork:
        color, label = fork.run_color(run, theme), f"Theory’s price: {fork.name_of(run)}"
    is_known = subject.steps >= steps[~np.isnan(low)][0]
    marks = [when(is_known, Line("competitive", so_far, color, label=label))]
    if not fork and (wide := high - low > 0.01 * abs(low)).any():
        bars = box_outlines(steps[wide], ends[wide], low[wide], high[wide])
        last = box_outlines(steps[latest], now, low[latest], high[latest]).reshape(len(now), -1, 2)
        last[~wide[latest]] = np.nan
        band = shapes(last, bars, last.shape[1] * (wide.cumsum() - wide)[latest])
        area = Area("competitive", band, color, 0.3, label="Its range")
        marks.append(when(subject.steps >= steps[wide][0], area))
    return listed(marks)


DIAGRAM = Diagram(
    name="price",
    title="Price",
    about="The price of each trade so far, and the competitive price",
    layers=("trades", "competitive", "phases", "gaps", "repeats"),
    draw=_draw_prices_over_time,
    needs=Requirement(
        _NEEDS_PRICE.description,
        lambda run, looks: bool(run.markets[1:]) or _NEEDS_PRICE.is_met(run, looks),
    ),
    has_tab=lambda run, looks: run.trading.money is not None or bool(run.markets[1:]),
    shows="fork and parent",
    draws_many_steps=True,
)

"""The `price` diagram: the price of every trade so far, beside the equilibrium price.

In barter either good could be the money, so the axis is logarithmic and treats both alike.
"""

import numpy as np

from vmt_recorder.analysis import MEASURE_NAMES
from vmt_recorder.model import Floats
from vmt_recorder.run import Overview, RunReader, TradePrices
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Subject, needs_series
from vmt_view.joint_charts import format_readings, repeats_marks
from vmt_view.markets.reading import CompetitivePrices
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, box_outlines
from vmt_view.plots import Plot, gap_marks, phase_marks, price_title, time_axis


def _draw_prices_over_time(subject: Subject) -> Drawing:
    run, step, fork, theme = subject.run, subject.frame.step, subject.fork_comparison, subject.theme
    paid, theories, lines, dots = [], [], list[Mark](), list[Mark]()
    for side in subject.charted_subjects:
        all_trades, label = _traded_prices(side.run)
        prices = CompetitivePrices.for_run(side.run, side.looks.population)
        theory = np.array(prices.rows).reshape(-1, 3)
        paid.append(all_trades[:, 1])
        theories.append(theory[:, 1:])
        so_far, color = all_trades[all_trades[:, 0] <= step], theme.first
        if fork:
            color, label = fork.run_color(side.run, theme), f"{label}: {fork.name_of(side.run)}"
            so_far = so_far[(so_far[:, 0] > (fork.fork_step or 0)) | (side.run is fork.runs[0])]
        lines = [*_equilibrium_marks(side, theory), *lines]
        size = 9 if len(all_trades) < 600 else 5
        dots.append(Points("trades", so_far, color, size, opacity=0.59, label=label))
    means = (Overview.for_run(each).series["price"].trace for each in subject.runs)
    plots = tuple(Plot(trace, "", "dots", measure=MEASURE_NAMES["price"]) for trace in means)
    title, log = price_title(run.world.goods), not run.market.has_reservation_prices
    y = _price_axis(np.concatenate(paid), np.concatenate(theories), title, log=log)
    marks = [*gap_marks(subject), *repeats_marks(fork, plots, theme, step), *lines]
    marks += [*phase_marks(subject), *dots]
    reading = format_readings(plots, step) if any(len(each.points) for each in dots) else ""
    chart = Chart(time_axis(*subject.runs), y, marks, "Price", reading, now=subject.now)
    return Drawing("Prices", [chart])


def _traded_prices(run: RunReader) -> tuple[Floats, str]:
    """Return rows of step and price, and a legend label that says what each row is."""
    if not run.has_agents:
        means = Overview.for_run(run).series["price"].trace
        all_trades: Floats = np.column_stack(means.extreme_points())
        label = f"The mean of a step’s trades{', at highs and lows' if means.span > 1 else ''}"
        return all_trades[(all_trades[:, 1] > 1e-12) & (all_trades[:, 1] < 1e12)], label
    log = TradePrices.for_run(run).prices
    is_sample = log.share < 1 or Overview.for_run(run).crowded_steps
    label = "A trade, from a sample of them" if is_sample else "A trade"
    return np.column_stack(log.until(None)), label


def _price_axis(paid: Floats, theory: Floats, title: str, *, log: bool) -> Axis:
    """Fit an axis to every trade, and to the equilibrium price unless that is far from them all."""
    low, high = (paid.min(), paid.max()) if len(paid) else (1, 1)
    prices = np.r_[low, high, theory[(theory > low / 2) & (theory < high * 2)]]
    return Axis.covering(float(prices.min()), float(prices.max()), title, log=log)


def _equilibrium_marks(subject: Subject, rows: Floats) -> list[Mark]:
    """Draw the equilibrium price as a step line, shading it where it is a range."""
    steps, low, high = rows[rows[:, 0] <= subject.frame.step].T
    if np.isnan(low).all():
        return []
    theme, ends = subject.theme, np.r_[steps[1:], max(subject.now, steps[-1])]
    line = np.column_stack((np.column_stack((steps, ends)).ravel(), ((low + high) / 2).repeat(2)))
    # A flat part of the line needs only its two ends.
    level = np.r_[False, (line[:-2, 1] == line[1:-1, 1]) & (line[1:-1, 1] == line[2:, 1]), False]
    run = subject.run
    changed = (c.step for c in run.changes if run.first_step < c.step <= subject.frame.step)
    is_free = not any(run.policy(step).description for step in (run.first_step, *changed))
    label = "Competitive price" if is_free else "Theory’s price, under the policy"
    color, fork = theme.second, subject.fork_comparison
    if fork:
        color, label = fork.run_color(run, theme), f"Theory’s price: {fork.name_of(run)}"
    marks: list[Mark] = [Line("competitive", line[~level], color, label=label)]
    if not fork and (wide := high > 1.01 * low).any():
        band = box_outlines(steps[wide], ends[wide], low[wide], high[wide])
        marks.append(Area("competitive", band, color, 0.3, label="Its range"))
    return marks


DIAGRAM = Diagram(
    name="price",
    title="Price",
    about="The price of each trade so far, and the competitive price",
    layers=("trades", "competitive", "phases", "gaps", "repeats"),
    draw=_draw_prices_over_time,
    needs=needs_series("price", "a run with a price to plot"),
    has_tab=lambda run, looks: run.market.has_reservation_prices,
    shows="fork and parent",
)

"""The price of every trade so far, beside the one that theory predicts.

In barter either good could be the money, so halving and doubling are made to look alike.
"""

import numpy as np

from vmt_recorder.forks.chance import SERIES_NAMES
from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Overview, Prices
from vmt_recorder.run.policy import auction_day
from vmt_recorder.run.run import Run
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Subject, series_need
from vmt_view.futures import readings, repeats_marks
from vmt_view.markets.reading import CompetitivePrices
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points, boxes
from vmt_view.plots import Plot, gaps, phases, price_title, time_axis


def _draw(subject: Subject) -> Drawing:
    run, step, pair, theme = subject.run, subject.frame.step, subject.futures, subject.theme
    paid, ideals, lines, dots = [], [], list[Mark](), list[Mark]()
    for side in subject.sides:
        ever, label = _paid(side.run)
        ideal = np.array(CompetitivePrices.of(side.run, side.looks.population).rows).reshape(-1, 3)
        paid.append(ever[:, 1])
        ideals.append(ideal[:, 1:])
        so_far, colour = ever[ever[:, 0] <= step], theme.first
        if pair:
            colour, label = pair.colour_of(side.run, theme), f"{label}: {pair.name_of(side.run)}"
            so_far = so_far[(so_far[:, 0] > (pair.fork_step or 0)) | (side.run is pair.runs[0])]
        lines = [*_competitive(side, ideal), *lines]
        size = 9 if len(ever) < 600 else 5
        dots.append(Points("trades", so_far, colour, size, opacity=0.59, label=label))
    means = (Overview.of(each).series["price"].trace for each in subject.runs)
    plots = tuple(Plot(trace, "", "dots", measure=SERIES_NAMES["price"]) for trace in means)
    title, log = price_title(run.world.goods), not auction_day(run.metadata)
    chart = Chart(
        time_axis(*subject.runs),
        _axis(np.concatenate(paid), np.concatenate(ideals), title, log=log),
        [*gaps(subject), *repeats_marks(pair, plots, theme, step), *lines, *phases(subject), *dots],
        "Price",
        readings(plots, step) if any(len(each.points) for each in dots) else "",
        now=subject.now,
    )
    return Drawing("Prices", [chart])


def _paid(run: Run) -> tuple[Floats, str]:
    """Rows of a step and a price, and what each row is."""
    if not run.has_agents:
        means = Overview.of(run).series["price"].trace
        ever: Floats = np.column_stack(means.extreme_points())
        label = "The mean of a step’s trades" + ", at highs and lows" * (means.span > 1)
        return ever[(ever[:, 1] > 1e-12) & (ever[:, 1] < 1e12)], label
    log = Prices.of(run).each
    is_sample = log.share < 1 or Overview.of(run).crowded
    return np.column_stack(log.until(None)), "A trade" + ", from a sample of them" * bool(is_sample)


def _axis(paid: Floats, ideal: Floats, title: str, *, log: bool) -> Axis:
    """It holds every trade, and the competitive price unless that is far from them all."""
    low, high = (paid.min(), paid.max()) if len(paid) else (1, 1)
    prices = np.r_[low, high, ideal[(ideal > low / 2) & (ideal < high * 2)]]
    return Axis.around(float(prices.min()), float(prices.max()), title, log=log)


def _competitive(subject: Subject, rows: Floats) -> list[Mark]:
    """Each price holds until the next that was worked out. A range of them is shaded."""
    steps, low, high = rows[rows[:, 0] <= subject.frame.step].T
    if np.isnan(low).all():
        return []
    theme, ends = subject.theme, np.r_[steps[1:], max(subject.now, steps[-1])]
    line = np.column_stack((np.column_stack((steps, ends)).ravel(), ((low + high) / 2).repeat(2)))
    # Of a level stretch, only the ends are needed.
    level = np.r_[False, (line[:-2, 1] == line[1:-1, 1]) & (line[1:-1, 1] == line[2:, 1]), False]
    run = subject.run
    changed = (c.step for c in run.changes if run.first_step < c.step <= subject.frame.step)
    is_free = not any(run.policy(step).in_words for step in (run.first_step, *changed))
    label = "Competitive price" if is_free else "Theory’s price, under the policy"
    colour, pair = theme.second, subject.futures
    if pair:
        colour, label = pair.colour_of(run, theme), f"Theory’s price: {pair.name_of(run)}"
    marks: list[Mark] = [Line("competitive", line[~level], colour, label=label)]
    if not pair and (wide := high > 1.01 * low).any():
        band = boxes(steps[wide], ends[wide], low[wide], high[wide])
        marks.append(Area("competitive", band, colour, 0.3, label="Its range"))
    return marks


DIAGRAM = Diagram(
    name="price",
    title="Price",
    about="The price of each trade so far, and the competitive price",
    layers=("trades", "competitive", "phases", "gaps", "repeats"),
    draw=_draw,
    needs=series_need("price", "a run with a price to plot"),
    has_tab=lambda run, looks: bool(auction_day(run.metadata)),
    shows="two futures",
)

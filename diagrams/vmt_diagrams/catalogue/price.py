"""The price of every trade so far, beside the one that theory predicts.

In barter either good could be the money, so halving and doubling are made to look alike.
"""

import numpy as np

from vmt_assets.palette import mix
from vmt_diagrams.axes import Axis
from vmt_diagrams.diagram import Diagram, Subject, series_need
from vmt_diagrams.markets.reading import CompetitivePrices
from vmt_diagrams.marks import Area, Chart, Drawing, Line, Mark, Points, boxes
from vmt_diagrams.plots import gaps, phases, price_title, reading, time_axis
from vmt_recorder.model.values import Floats
from vmt_recorder.run.histories import Overview, Prices
from vmt_recorder.run.policy import auction_day


def _draw(subject: Subject) -> Drawing:
    run, step = subject.run, subject.frame.step
    means, log = Overview.of(run).series["price"].trace, Prices.of(run).each
    ever, label = np.column_stack(log.until(None)), "A trade"
    if not run.has_agents:
        ever, label = np.column_stack((means.step, means.mean)), "The mean of a step’s trades"
        ever = ever[(ever[:, 1] > 1e-12) & (ever[:, 1] < 1e12)]
    elif log.share < 1 or Overview.of(run).crowded:
        label = "A trade, from a sample of them"
    ideal = np.array(CompetitivePrices.of(run, subject.looks.population).rows).reshape(-1, 3)
    title, so_far = price_title(run.world.goods), ever[ever[:, 0] <= step]
    size = 9 if len(ever) < 600 else 5
    dots = Points("trades", so_far, subject.theme.first, size, opacity=0.59, label=label)
    chart = Chart(
        time_axis(run),
        _axis(ever[:, 1], ideal[:, 1:], title, log=not auction_day(run.metadata)),
        [*gaps(subject), *_competitive(subject, ideal), *phases(subject), dots],
        "Price",
        reading(means, step) if len(so_far) else "",
        now=subject.now,
    )
    return Drawing("Prices", [chart])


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
    marks: list[Mark] = [Line("competitive", line[~level], theme.second, label=label)]
    if (wide := high > 1.01 * low).any():
        band = boxes(steps[wide], ends[wide], low[wide], high[wide])
        marks.insert(
            0, Area("competitive", band, mix(theme.panel, theme.second, 0.3), label="Its range")
        )
    return marks


DIAGRAM = Diagram(
    name="price",
    title="Price",
    about="The price of each trade so far, and the competitive price",
    layers=("trades", "competitive", "phases", "gaps"),
    draw=_draw,
    needs=series_need("price", "a run with a price to plot"),
    has_tab=lambda run, looks: bool(auction_day(run.metadata)),
)

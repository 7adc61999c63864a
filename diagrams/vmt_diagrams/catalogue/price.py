"""The price of every trade so far, on a scale on which halving and doubling look alike."""

import numpy as np

from vmt_diagrams.axes import Axis
from vmt_diagrams.diagram import Diagram, Subject, series_need
from vmt_diagrams.marks import Chart, Drawing, Points
from vmt_diagrams.plots import gaps, phases, price_title, reading, time_axis
from vmt_recorder.run.histories import Overview, Prices


def _draw(subject: Subject) -> Drawing:
    run, step = subject.run, subject.frame.step
    means, log = Overview.of(run).series["price"].trace, Prices.of(run).each
    ever, label = np.column_stack(log.until(None)), "A trade"
    if not run.has_agents:
        ever, label = np.column_stack((means.step, means.mean)), "The mean of a step’s trades"
        ever = ever[(ever[:, 1] > 1e-12) & (ever[:, 1] < 1e12)]
    elif log.share < 1 or Overview.of(run).crowded:
        label = "A trade, from a sample of them"
    low, high = (ever[:, 1].min(), ever[:, 1].max()) if len(ever) else (1, 1)
    title, so_far = price_title(run.world.goods), ever[ever[:, 0] <= step]
    size = 9 if len(ever) < 600 else 5
    dots = Points("trades", so_far, subject.theme.first, size, opacity=0.59, label=label)
    chart = Chart(
        time_axis(run),
        Axis.around(float(low), float(high), title, log=True),
        [*gaps(subject), *phases(subject), dots],
        "Price",
        reading(means, step) if len(so_far) else "",
        now=subject.now,
    )
    return Drawing("Prices", [chart])


DIAGRAM = Diagram(
    name="price",
    title="Price",
    about="The price of each trade so far",
    layers=("trades", "phases", "gaps"),
    draw=_draw,
    needs=series_need("price", "a run with a price to plot"),
    has_tab=lambda run, looks: False,
)

"""The `lorenz` diagram: the Lorenz curve and Gini coefficient of wealth or an attribute."""

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_recorder.wording import format_number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.markets.wealth import cumulative_shares, format_gini, wealth_at_market_price
from vmt_view.marks import Area, Chart, Drawing, Footnote, Line

_MAX_POINTS = 400


def _draw_lorenz_curve(subject: Subject) -> Drawing:
    feature, theme, step = subject.looks.plotted_feature, subject.theme, subject.frame.step
    assert feature is not None
    if wealth := wealth_at_market_price(subject):
        name, values, footnotes = wealth.name, wealth.values, [wealth.footnote]
    else:
        name, values = feature.name, feature.numbers(subject.agents_with(feature))
        values = values[np.isfinite(values)]
        footnotes = subject.left_out_footnotes(feature, len(values))
    if (shares := cumulative_shares(values)) is None:
        cause = "some is below zero" if (values < 0).any() else "nobody has any"
        raise NothingToDrawError(f"{name} has no Lorenz curve at step {step:,}: {cause}.")
    rows = np.unique(np.linspace(0, len(values), _MAX_POINTS).round().astype(np.int64))
    curve = np.column_stack((rows / len(values), shares[rows])) * 100
    marks = [
        Area("gap", curve, mix_colors(theme.ground, theme.accent, 0.25)),
        Line("equality", curve[[0, -1]], theme.muted, 1.5, label="Equal shares"),
        Line("curve", curve, theme.accent, 3, label="Lorenz curve"),
    ]
    x, y = Axis(0, 100, "Agents, from the one with least (%)"), Axis(0, 100, f"Their {name} (%)")
    poorer_half = np.interp(len(values) / 2, np.arange(len(shares)), shares)
    half = format_number(round(float(poorer_half) * 100))
    summary = Footnote(f"The half with least have {half}% of all {name}.")
    gini = format_gini(shares)
    chart = Chart(x, y, marks, f"Gini of {name}", gini, "square")
    return Drawing(f"The Lorenz curve of {name} (Gini {gini})", [chart], [*footnotes, summary])


DIAGRAM = Diagram(
    name="lorenz",
    title="Lorenz curve",
    about="How unequally an attribute is shared",
    layers=("equality", "curve", "gap"),
    draw=_draw_lorenz_curve,
    needs=Requirement(
        "a run whose agents differ in some number", lambda _, looks: bool(looks.plotted_feature)
    ),
    room="square",
    has_tab=lambda run, looks: False,
    follows_color=True,
)

"""The Lorenz curve of wealth or of one attribute, and its Gini coefficient."""

import numpy as np

from vmt_assets.palette import mix
from vmt_recorder.wording import number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Need, NothingToDrawError, Subject
from vmt_view.markets.wealth import gini, shares_held, wealth_in
from vmt_view.marks import Area, Chart, Drawing, Line, Remark

_MOST_POINTS = 400


def _draw(subject: Subject) -> Drawing:
    feature, theme = subject.looks.measure, subject.theme
    assert feature is not None
    if wealth := wealth_in(subject):
        name, values, caveats = wealth.name, wealth.values, [wealth.remark]
    else:
        name, values = feature.name, feature.numbers(subject.agents_with(feature))
        values = values[np.isfinite(values)]
        caveats = subject.without(feature, len(values))
    if (held := shares_held(values)) is None:
        cause = "some is below zero" if (values < 0).any() else "nobody has any"
        raise NothingToDrawError(
            f"{name} has no Lorenz curve at step {subject.frame.step:,}: {cause}."
        )
    rows = np.unique(np.linspace(0, len(values), _MOST_POINTS).round().astype(np.int64))
    curve = np.column_stack((rows / len(values), held[rows])) * 100
    marks = [
        Area("gap", curve, mix(theme.ground, theme.accent, 0.25)),
        Line("equality", curve[[0, -1]], theme.muted, 1.5, label="Equal shares"),
        Line("curve", curve, theme.accent, 3, label="Lorenz curve"),
    ]
    x, y = Axis(0, 100, "Agents, from the one with least (%)"), Axis(0, 100, f"Their {name} (%)")
    half = number(round(float(np.interp(len(values) / 2, np.arange(len(held)), held)) * 100))
    remarks = [Remark(f"The half with least have {half}% of all {name}.")]
    return Drawing(
        f"The Lorenz curve of {name} (Gini {gini(held)})",
        [Chart(x, y, marks, f"Gini of {name}", gini(held), "square")],
        [*caveats, *remarks],
    )


DIAGRAM = Diagram(
    name="lorenz",
    title="Lorenz curve",
    about="How unequally an attribute is shared",
    layers=("equality", "curve", "gap"),
    draw=_draw,
    needs=Need("a run whose agents differ in some number", lambda _, looks: bool(looks.measure)),
    room="square",
    has_tab=lambda run, looks: False,
    follows_colour=True,
)

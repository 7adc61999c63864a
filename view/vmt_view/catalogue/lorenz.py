"""The `lorenz` diagram: each kind's Lorenz curve and Gini coefficient, of wealth or a number."""

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_recorder.model import Floats
from vmt_recorder.wording import format_number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.kind_values import KindValues, values_by_kind
from vmt_view.markets.wealth import cumulative_shares, format_gini
from vmt_view.marks import Area, Chart, Drawing, Footnote, Line, Mark

_MAX_POINTS = 400


def _draw_lorenz_curves(subject: Subject) -> Drawing:
    feature, theme = subject.looks.plotted_feature, subject.theme
    assert feature is not None
    feature, kinds, footnotes = values_by_kind(subject, feature)
    name, found = feature.name, [(each, cumulative_shares(each.values)) for each in kinds]
    curves = [(each, shares) for each, shares in found if shares is not None]
    reasons = [_why_no_curve(subject, name, each) for each, shares in found if shares is None]
    if not curves:
        raise NothingToDrawError(" ".join(reasons))
    footnotes += [Footnote(text, is_omission=True) for text in reasons]
    footnotes += [_describe_poorer_half(name, each, shares) for each, shares in curves]
    x, y = Axis(0, 100, "Agents, from the one with least (%)"), Axis(0, 100, f"Their {name} (%)")
    equality = Line("equality", np.array([0, 0, 100, 100]), theme.muted, 1.5, label="Equal shares")
    title = f"Gini of {subject.looks.titles.feature(feature)}"
    if len(kinds) > 1:
        # A fork and its parent have one legend, so each has its Ginis in its heading.
        marks: list[Mark] = [equality]
        for each, shares in curves:
            label = (
                each.title if subject.fork_comparison else f"{each.title}: {format_gini(shares)}"
            )
            marks.append(
                Line("curve", _points(shares), subject.kind_color(each.kinds[0]), 3, label=label)
            )
        ginis = ", ".join(f"{each.title} {format_gini(shares)}" for each, shares in curves)
        title, reading = ("Gini:", ginis) if subject.fork_comparison else (f"{title}, by kind", "")
        chart = Chart(x, y, marks, title, reading, "square")
        return Drawing(f"The Lorenz curves of {name} (Gini: {ginis})", [chart], footnotes)
    only, shares = curves[0]
    curve, gini, whose = _points(shares), format_gini(shares), only.title and f" ({only.title})"
    marks = [
        Area("gap", curve, mix_colors(theme.ground, theme.accent, 0.25)),
        equality,
        Line("curve", curve, theme.accent, 3, label=f"Lorenz curve{whose}"),
    ]
    chart = Chart(x, y, marks, title + whose, gini, "square")
    return Drawing(f"The Lorenz curve of {name} (Gini {gini})", [chart], footnotes)


def _points(shares: Floats) -> Floats:
    """Return a Lorenz curve in percentages, thinned if there are many agents."""
    count = len(shares) - 1
    rows = np.unique(np.linspace(0, count, _MAX_POINTS).round().astype(np.int64))
    return np.column_stack((rows / count, shares[rows])) * 100


def _why_no_curve(subject: Subject, name: str, kind: KindValues) -> str:
    cause = "some is below zero" if (kind.values < 0).any() else "nobody has any"
    what = f"{kind.title} {name}".lstrip()
    return f"{what} has no Lorenz curve at step {subject.frame.step:,}: {cause}."


def _describe_poorer_half(name: str, kind: KindValues, shares: Floats) -> Footnote:
    poorer_half = np.interp(len(kind.values) / 2, np.arange(len(shares)), shares)
    half = format_number(round(float(poorer_half) * 100))
    if kind.title:
        return Footnote(f"{kind.title}: the half with least have {half}% of their {name}.")
    return Footnote(f"The half with least have {half}% of all {name}.")


DIAGRAM = Diagram(
    name="lorenz",
    title="Lorenz curve",
    about="How unequally an attribute is shared",
    layers=("equality", "curve", "gap"),
    draw=_draw_lorenz_curves,
    needs=Requirement(
        "a run whose agents differ in some number", lambda _, looks: bool(looks.plotted_feature)
    ),
    room="square",
    has_tab=lambda run, looks: False,
    follows_color=True,
)

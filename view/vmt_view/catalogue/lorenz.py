"""The `lorenz` diagram: each kind's Lorenz curve and Gini coefficient, of wealth or a number."""

from typing import Any

import numpy as np

from vmt_assets.palette import mix_colors
from vmt_recorder.wording import format_number
from vmt_view.axes import Axis
from vmt_view.changing import changing, listed, shapes, vary
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.features import Feature
from vmt_view.kind_values import KindValues, draw_by_kind
from vmt_view.marks import Area, Chart, Drawing, Footnote, Line, Mark

_MAX_POINTS = 400


def _draw_lorenz_curves(subject: Subject) -> Drawing:
    assert subject.looks.plotted_feature is not None
    return draw_by_kind(subject, subject.looks.plotted_feature, _draw_kinds)


def _draw_kinds(
    subject: Subject, feature: Feature, kinds: list[KindValues], footnotes: list[Footnote]
) -> Drawing:
    if not all(each.has_curve.all() or not each.has_curve.any() for each in kinds):
        keys = zip(*(each.has_curve for each in kinds), strict=True)
        return subject.draw_in_groups(keys, _draw_lorenz_curves)
    name, theme, curves = feature.name, subject.theme, [each for each in kinds if each.has_curve[0]]
    reasons = [_why_no_curve(subject, name, each) for each in kinds if each not in curves]
    if not curves:
        raise NothingToDrawError(changing(map(" ".join, zip(*reasons, strict=True))))
    footnotes += [Footnote(changing(texts), is_omission=True) for texts in reasons]
    footnotes = listed(footnotes, [_describe_poorer_half(name, each) for each in curves])
    x, y = Axis(0, 100, "Agents, from the one with least (%)"), Axis(0, 100, f"Their {name} (%)")
    equality = Line("equality", np.array([0, 0, 100, 100]), theme.muted, 1.5, label="Equal shares")
    title = f"Gini of {subject.looks.titles.feature(feature)}"
    if len(kinds) > 1:
        # A fork and its parent have one legend, so each has its Ginis in its heading.
        marks: list[Mark] = [equality]
        for each in curves:
            label = changing(f"{each.title}: {gini}" for gini in each.ginis)
            label, color = (
                each.title if subject.fork_comparison else label,
                subject.kind_color(each.kinds[0]),
            )
            marks.append(Line("curve", _points(each), color, 3, label=label))
        named = ([f"{each.title} {gini}" for gini in each.ginis] for each in curves)
        ginis = [*map(", ".join, zip(*named, strict=True))]
        title, reading = (
            ("Gini:", changing(ginis)) if subject.fork_comparison else (f"{title}, by kind", "")
        )
        heading = changing(f"The Lorenz curves of {name} (Gini: {each})" for each in ginis)
        return Drawing(heading, [Chart(x, y, marks, title, reading, "square")], footnotes)
    only = curves[0]
    curve, whose = _points(only), only.title and f" ({only.title})"
    marks = [
        Area("gap", curve, mix_colors(theme.ground, theme.accent, 0.25)),
        equality,
        Line("curve", curve, theme.accent, 3, label=f"Lorenz curve{whose}"),
    ]
    heading = changing(f"The Lorenz curve of {name} (Gini {gini})" for gini in only.ginis)
    chart = Chart(x, y, marks, title + whose, changing(only.ginis), "square")
    return Drawing(heading, [chart], footnotes)


def _points(kind: KindValues) -> Any:
    """Return the Lorenz curve in percentages, thinned if there are many agents."""
    counts = kind.counts[:, None]
    intervals = np.minimum(counts, _MAX_POINTS - 1)
    places = np.arange(intervals.max() + 1)
    rows = np.rint(np.minimum(places / intervals, 1) * counts).astype(np.int64)
    points = np.stack((rows / counts, np.take_along_axis(kind.shares, rows, axis=1)), axis=-1)
    return shapes(np.where((places <= intervals)[..., None], points * 100, np.nan))


def _why_no_curve(subject: Subject, name: str, kind: KindValues) -> list[str]:
    what = f"{kind.title} {name}".lstrip()
    causes = np.where(kind.values[:, 0] < 0, "some is below zero", "nobody has any")
    found = zip(subject.steps.tolist(), causes.tolist(), strict=True)
    return [f"{what} has no Lorenz curve at step {step:,}: {cause}." for step, cause in found]


def _describe_poorer_half(name: str, kind: KindValues) -> Any:
    def describe(percent: float) -> Footnote:
        half = format_number(percent)
        if kind.title:
            return Footnote(f"{kind.title}: the half with least have {half}% of their {name}.")
        return Footnote(f"The half with least have {half}% of all {name}.")

    return vary(describe, np.rint(kind.poorer_half() * 100))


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
    draws_many_steps=True,
)

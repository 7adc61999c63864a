"""The `by-kind` diagram: one attribute's total, mean and spread over time, for each kind."""

import numpy as np

from vmt_recorder.wording import format_count, join_words
from vmt_view.changing import listed, vary
from vmt_view.diagram import Diagram, NothingToDrawError, Requirement, Subject
from vmt_view.features import Feature
from vmt_view.histories import Census, KindStatistics
from vmt_view.kind_series import key_attributes, mean_charts, statistics_of, total_charts
from vmt_view.kind_values import MAX_KINDS
from vmt_view.looks import Looks
from vmt_view.marks import Drawing, Footnote
from vmt_view.meanings import meaning_of
from vmt_view.plot_groups import SPREAD_LAYER, PlotGroup, group_charts
from vmt_view.plots import is_economy


def _plotted_feature(looks: Looks, clicked: str | None = None) -> Feature | None:
    """Return the number to chart: the user's choice, or else a default, if there is any."""
    defaults = (
        looks.plotted_feature,
        *key_attributes(looks.with_encoding()),
        *looks.numeric_features,
    )
    candidates = *looks.chosen_features, looks.features.get(clicked or ""), *defaults
    return next((each for each in candidates if each and not each.is_text), None)


def _draw_statistics(subject: Subject) -> Drawing:
    looks, feature = subject.looks, _plotted_feature(subject.looks, subject.attribute)
    assert feature is not None
    target = statistics_of(looks.survey, feature)

    def groups_of(side: Subject) -> list[PlotGroup]:
        census = Census.for_run(side.run, looks.frame_size, target)
        totals = total_charts(side, census, target)
        means = mean_charts(side, census, target, each_kind_alone=True)
        return totals + means if meaning_of(feature.name).adds_up else means + totals

    census = Census.for_run(subject.run, looks.frame_size, target)
    if not (charts := group_charts(subject, groups_of, gives_spread=True)) and census.complete:
        raise NothingToDrawError(f"No step of the run holds a finite {feature.name}.")
    footnotes = [Footnote(text, is_omission=True) for text in census.notices]
    footnotes += _left_out_footnotes(subject, target)
    return Drawing(f"The total, mean and spread of {feature.name}", charts, footnotes)


def _left_out_footnotes(subject: Subject, target: KindStatistics) -> list[Footnote]:
    """Return footnotes on the kinds that have no line, and on the values that are not counted."""
    agents, name, no_room = subject.crowd.agents, target.feature.name, None
    if others := [*map(subject.looks.titles.kind, target.kinds[MAX_KINDS:])]:
        text = f"There is no room to plot {join_words(others)}, which the total includes."
        no_room = Footnote(text, is_omission=True)

    def uncounted(count: int) -> Footnote | None:
        text = (
            f"The mean leaves out {format_count(count, 'agent')} whose {name} is missing or "
            "infinite at this step, and the total is unknown."
        )
        return Footnote(text, is_omission=True) if count else None

    is_unknown = ~np.isfinite(target.feature.numbers(agents)) & agents.kind.equals(*target.kinds)
    return listed(no_room, vary(uncounted, subject.crowd.count(is_unknown)))


DIAGRAM = Diagram(
    name="by-kind",
    title="By kind",
    about="An attribute’s total, mean and spread for each kind of agent",
    layers=("total", "mean", SPREAD_LAYER, "gaps", "phases"),
    draw=_draw_statistics,
    needs=Requirement(
        "a run whose agents have some number", lambda _, looks: bool(_plotted_feature(looks))
    ),
    room="column",
    has_tab=lambda run, looks: bool(
        any(not each.is_text for each in looks.chosen_features)
        or not looks.has_space
        or (looks.plotted_feature and not is_economy(run, looks))
    ),
    follows_color=True,
    shows="fork and parent",
    draws_many_steps=True,
)

"""The values that a distribution or a Lorenz curve is drawn from, split by kind of agent."""

from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.wording import join_words
from vmt_view.diagram import Subject
from vmt_view.features import Feature, Kinds, distinct_texts
from vmt_view.fitted_axes import finite_values
from vmt_view.markets.wealth import wealth_at_market_price
from vmt_view.marks import Footnote

MAX_KINDS = 7
"""The most kinds that one diagram tells apart, which is the number of colours."""


class KindValues(NamedTuple):
    """The finite values of one kind in a frame or, if `title` is empty, of all the agents."""

    kinds: Kinds
    title: str
    values: Floats


def values_by_kind(
    subject: Subject, feature: Feature
) -> tuple[Feature, list[KindValues], list[Footnote]]:
    """Return what is measured, each kind's values of it, and footnotes on what is left out.

    For agents with preferences, wealth takes the place of a `feature` that the user did not choose.
    """
    looks, survey, agents = subject.looks, subject.looks.survey, subject.frame.agents
    if wealth := wealth_at_market_price(subject):
        feature, column = Feature(wealth.name, "attributes"), wealth.values
        footnotes = [wealth.footnote]
    else:
        column = feature.numbers(subject.agents_with(feature))
        footnotes = subject.left_out_footnotes(feature, len(finite_values(column)))
    present = distinct_texts([agents.kind.take(~np.isnan(column))])
    kinds = [*dict.fromkeys((*survey.kinds_with(feature), *present))] or [None]
    # Agents with preferences are all consumers, whatever their groups are called.
    if len({*survey.kinds, *kinds}) < 2 or looks.has_preferences:
        return feature, [KindValues(tuple(kinds), "", finite_values(column))], footnotes
    # One agent alone, such as a government, has no distribution.
    lone = [kind for kind in kinds if kind in survey.kinds and survey.kinds[kind].population == 1]
    shown = ([kind for kind in kinds if kind not in lone] or kinds)[:MAX_KINDS]
    causes = {"with only one agent": lone, "for want of room": [k for k in kinds if k not in lone]}
    for cause, named in causes.items():
        if others := [looks.titles.kind(kind) for kind in named if kind not in shown]:
            footnotes.append(
                Footnote(f"Left out, {cause}: {join_words(others)}.", is_omission=True)
            )
    found = [
        KindValues(
            (kind,), looks.titles.kind(kind), finite_values(column[agents.kind.equals(kind)])
        )
        for kind in shown
    ]
    return feature, found, footnotes

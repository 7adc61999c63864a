"""The values that a distribution or a Lorenz curve is drawn from, split by kind of agent."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from vmt_recorder.model import Floats, Mask
from vmt_recorder.wording import format_count, join_words
from vmt_view.changing import listed, vary
from vmt_view.diagram import NothingToDrawError, Subject
from vmt_view.features import Feature, Kinds, distinct_texts
from vmt_view.fitted_axes import finite_rows
from vmt_view.markets.wealth import Wealth, wealth_at_market_price
from vmt_view.marks import Drawing, Footnote

MAX_KINDS = 7
"""The most kinds that one diagram tells apart, which is the number of colours."""


class KindValues:
    """The finite values of some `kinds` or, if `title` is empty, of all the agents.

    `values` has a row for each step, in ascending order and then padded with NaN.
    """

    def __init__(self, kinds: Kinds, title: str, values: Floats) -> None:
        self.kinds, self.title, self.values = kinds, title, np.sort(finite_rows(values))
        self.counts = (~np.isnan(self.values)).sum(axis=1)

    def value_at(self, places: Floats) -> Floats:
        """Return each step's value at a place in its order, which may lie between two values."""
        return _between(self.values, places)

    @cached_property
    def has_curve(self) -> Mask:
        """Whether each step has a Lorenz curve: that needs a positive total, and no debts."""
        return (self.values[:, 0] >= 0) & (self.value_at(self.counts - 1.0) > 0)

    @cached_property
    @np.errstate(all="ignore")
    def shares(self) -> Floats:
        """The Lorenz curves: the share of the total held by the poorest 0, 1, 2, ... agents."""
        totals = np.nancumsum(self.values / self.value_at(self.counts - 1.0)[:, None], axis=1)
        return np.pad(totals / totals[:, -1:], ((0, 0), (1, 0)))

    @cached_property
    @np.errstate(all="ignore")
    def ginis(self) -> list[str | None]:
        """Each step's Gini coefficient as text, or None if it has no Lorenz curve."""
        heights = (self.shares[:, 1:] + self.shares[:, :-1]) * ~np.isnan(self.values)
        found = zip((1 - heights.sum(axis=1) / self.counts).tolist(), self.has_curve, strict=True)
        return [f"{max(gini, 0):.2f}" if has_curve else None for gini, has_curve in found]

    def poorer_half(self) -> Floats:
        """Return the share of the total that the half with least have at each step."""
        return _between(self.shares, self.counts / 2)


def _between(table: Floats, places: Floats) -> Floats:
    rows, places = np.arange(len(table)), places.clip(0)
    below, above = (table[rows, edge(places).astype(np.int64)] for edge in (np.floor, np.ceil))
    return np.asarray(below / 2 + above / 2)


def draw_by_kind(
    subject: Subject,
    feature: Feature,
    draw: Callable[[Subject, Feature, list[KindValues], list[Footnote]], Drawing],
) -> Drawing:
    """Call `draw` with what is measured, each kind's values, and footnotes on what is left out.

    It is given steps that have the same kinds. For agents with preferences, wealth takes the place
    of a `feature` that the user did not choose.
    """
    agents, wealth = subject.crowd.agents, wealth_at_market_price(subject)
    has_value = wealth.is_known[subject.crowd.step_of_row] | feature.has_value(agents)
    kinds = (has_value & agents.kind.equals(kind) for kind in distinct_texts([agents.kind]))
    present = (subject.crowd.count(each) > 0 for each in kinds)
    keys = zip(wealth.is_known, is_stored(subject, feature), *present, strict=True)

    def draw_alike(part: Subject) -> Drawing:
        own = wealth if part is subject else wealth_at_market_price(part)
        return draw(part, *_values_by_kind(part, feature, own))

    return subject.draw_in_groups(keys, draw_alike)


def _values_by_kind(
    subject: Subject, feature: Feature, wealth: Wealth
) -> tuple[Feature, list[KindValues], list[Footnote]]:
    looks, survey, crowd = subject.looks, subject.looks.survey, subject.crowd
    if wealth.is_known[0]:
        feature, column, footnotes = (
            Feature(wealth.name, "attributes"),
            wealth.values,
            [wealth.footnote()],
        )
    else:
        check_is_stored(subject, feature)
        column = feature.numbers(crowd.agents)
        footnotes = left_out_footnotes(subject, feature, np.isnan(finite_rows(column[None])[0]))
    present = distinct_texts([crowd.agents.kind.take(~np.isnan(column))])
    kinds = [*dict.fromkeys((*survey.kinds_with(feature), *present))] or [None]
    # Agents with preferences are all consumers, whatever their groups are called.
    if len({*survey.kinds, *kinds}) < 2 or looks.has_preferences:
        return feature, [KindValues(tuple(kinds), "", crowd.by_step(column))], footnotes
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
            (kind,), looks.titles.kind(kind), crowd.by_step(column, crowd.agents.kind.equals(kind))
        )
        for kind in shown
    ]
    return feature, found, footnotes


def is_stored(subject: Subject, feature: Feature) -> list[bool]:
    """Return whether the run holds the agents' values of a feature at each of the steps."""
    run, steps = subject.run, subject.steps.tolist()
    if run.has_playback:
        return [True] * len(steps)
    return [feature.is_stored_in(run.exact_fields(step)) for step in steps]


def check_is_stored(subject: Subject, feature: Feature) -> None:
    """Raise `NothingToDrawError` unless the run holds a feature at the first of the steps."""
    if not feature.is_stored_in(subject.run.exact_fields(subject.frame.step)):
        lacks = f"Without its .vmtplay, the run does not hold {feature.name}"
        raise NothingToDrawError(subject.at_each_step(lambda step: f"{lacks} at step {step:,}."))


def left_out_footnotes(
    subject: Subject, feature: Feature, is_unusable: Any = False
) -> list[Footnote]:
    """Return footnotes that count the agents which a chart of this feature leaves out.

    The kinds that never have the feature are not counted, since no chart is about them.
    """
    crowd, survey = subject.crowd, subject.looks.survey
    others = crowd.agents.kind.equals(*set(survey.kinds).difference(survey.kinds_with(feature)))
    has_value = feature.has_value(crowd.agents)

    def footnote(cause: str, rows: Mask) -> Any:
        def describe(count: int) -> Footnote | None:
            text = f"Left out: {format_count(count, 'agent')} with {cause} {feature.name}."
            return Footnote(text, is_omission=True) if count else None

        return vary(describe, crowd.count(rows))

    return listed(
        footnote("no value for", ~has_value & ~others),
        footnote("an infinite", has_value & is_unusable),
    )

"""Charts over time of an attribute's total, mean and spread by kind, and which to show first."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import combinations
from typing import Literal

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.run import Trace
from vmt_view.diagram import Subject
from vmt_view.features import Feature, Kinds
from vmt_view.histories import Census, KindStatistics
from vmt_view.kind_encodings import kinds_on_one_scale
from vmt_view.kind_values import MAX_KINDS
from vmt_view.looks import Looks
from vmt_view.meanings import Meaning, Topic, meaning_of
from vmt_view.plot_groups import PlotGroup, join_measurements
from vmt_view.plots import Plot
from vmt_view.scales import is_flag
from vmt_view.survey import Survey

_MAX_KEY_ATTRIBUTES = 6
_MAX_PER_TOPIC = 2
_MAX_CONSIDERED, _MAX_MONEYS = 30, 6
_ROUNDING, _MAX_SUMMED = 1e-9, 1e290
_VISIBLE_CHANGE = 0.1
"""A total that changes by less than this fraction would look flat beside its parts."""

Summary = Literal["total", "mean"]


@lru_cache(maxsize=64)
def statistics_of(survey: Survey, feature: Feature) -> KindStatistics:
    """Return what a `Census` must measure for the charts of a numeric feature."""
    is_share = is_flag(feature.numbers(survey.agents))
    is_share &= meaning_of(feature.name).topic not in (Topic.MONEY, Topic.PRICE, Topic.WAGE)
    return KindStatistics(feature, survey.kinds_with(feature), is_share)


@lru_cache(maxsize=4)
def key_attributes(looks: Looks) -> Mapping[Feature, Summary]:
    """Choose the attributes that the first side panel charts: money, prices, wages, then others.

    A run with space gets only those whose names are recognised, since its world says more.
    """
    survey, chosen = looks.survey, dict[Feature, Summary]()
    numbers = [each for each in looks.features.values() if not each.is_text]
    if money := _conserved_money(survey):
        chosen[money] = "total"
        # Where each kind has one of the parts, the sum's chart has a line for each already.
        if sum(len(part.kinds) for part in money.parts) == len(survey.kinds_with(money)):
            numbers = [each for each in numbers if each.name not in {p.name for p in money.parts}]
    ranks = {each: rank for rank, each in enumerate(looks.varying_features)}
    order = sorted(
        numbers, key=lambda f: (meaning_of(f.name), f.source != "links", ranks.get(f, len(ranks)))
    )
    for feature in order[:_MAX_CONSIDERED]:
        meaning = meaning_of(feature.name)
        if meaning.topic > (Topic.EMPLOYMENT if looks.has_space else Topic.UNKNOWN):
            break
        peers = [meaning_of(each.name) for each in chosen if not each.parts]
        if _deserves_chart(survey, feature, meaning, peers) and len(chosen) < _MAX_KEY_ATTRIBUTES:
            is_unknown = meaning.topic is Topic.UNKNOWN
            adds_up = meaning.adds_up or (is_unknown and _is_conserved(feature, survey))
            is_share = statistics_of(survey, feature).is_share
            chosen[feature] = "total" if adds_up and not is_share else "mean"
    return chosen


def _conserved_money(survey: Survey) -> Feature | None:
    """Return the sum of the attributes between which money moves, such as `cash` and `savings`.

    Their totals each change, but their sum hardly does. Others, such as a bank's record of its
    customers' deposits, would count the same money twice.
    """
    attributes = (each for each in survey.features.values() if each.source == "attributes")
    moneys = [each for each in attributes if meaning_of(each.name).topic is Topic.MONEY]
    totals = {each: _frame_totals(each, survey) for each in moneys[:_MAX_CONSIDERED]}
    moving = [each for each in totals if _is_moving(totals[each])][:_MAX_MONEYS]

    def leak(parts: tuple[Feature, ...]) -> float:
        table = np.array([totals[each] for each in parts])
        return round(float(np.ptp(table.sum(axis=0)) / np.ptp(table, axis=1).max()), 9)

    sets = (parts for count in range(2, len(moving) + 1) for parts in combinations(moving, count))
    if (best := min(sets, key=leak, default=None)) is None or leak(best) >= _VISIBLE_CHANGE:
        return None
    parts = tuple(replace(each, kinds=survey.kinds_with(each)) for each in best)
    return Feature(" + ".join(each.name for each in parts), "attributes", parts=parts)


def _frame_totals(feature: Feature, survey: Survey) -> Floats:
    """Return the total of a number's finite values in each sampled frame of the first run."""
    values, frames = feature.numbers(survey.agents)[survey.run == 0], survey.frame[survey.run == 0]
    return np.bincount(frames, np.where(np.abs(values) < _MAX_SUMMED, values, 0), 1).astype(float)


def _is_conserved(feature: Feature, survey: Survey) -> bool:
    """Return True if a number's total is the same in all sampled frames, as that of tokens is."""
    totals = _frame_totals(feature, survey)
    return totals[-1] > 0 and not _is_moving(totals)


def _is_moving(totals: Floats) -> bool:
    """Return True if totals differ by more than rounding error."""
    return bool(np.ptp(totals) > np.abs(totals).max() * _ROUNDING)


def _deserves_chart(
    survey: Survey, feature: Feature, meaning: Meaning, chosen: list[Meaning]
) -> bool:
    """Return whether a feature is worth a chart, given the meanings of those chosen before it."""
    values = feature.numbers(survey.agents)
    if feature.source == "links":
        if not is_flag(values):
            return False
    elif not survey.is_informative(feature):
        return False
    if meaning.topic <= Topic.EMPLOYMENT:
        peers = [each for each in chosen if each.topic is meaning.topic]
        is_single = meaning.is_qualified or meaning.topic is Topic.EMPLOYMENT
        if len(peers) >= (1 if is_single else _MAX_PER_TOPIC):
            return False
        # That prices never moved is worth seeing.
        if not meaning.is_qualified:
            return True
    return survey.changes(values) and not survey.is_bookkeeping(feature, values)


def total_charts(subject: Subject, census: Census, target: KindStatistics) -> list[PlotGroup]:
    """Chart a feature's total for each kind and for all. A small leak gets an axis of its own."""
    looks, name = subject.looks, subject.looks.titles.feature(target.feature)
    everyone = _plot(_trace(census, target, 0), subject.theme.text, "All", "total")
    parts = [
        _plot(_trace(census, target, target.index_of("total", kind)), color, title, "total")
        for kind, color, title in _kind_lines(subject, target.kinds)
    ]
    if len(parts) == 1:
        groups = [PlotGroup(_title(looks, f"Total {name}", target.kinds), parts)]
    elif not subject.fork_comparison and _is_small_leak(everyone.trace):
        alone = PlotGroup(f"Total {name}", [everyone])
        groups = [alone, PlotGroup(f"Total {name} by kind", parts, from_zero=True)]
    else:
        groups = [PlotGroup(f"Total {name}", [everyone, *parts], from_zero=True, is_sum=True)]
    return _without_empty(groups)


def mean_charts(
    subject: Subject, census: Census, target: KindStatistics, *, each_kind_alone: bool = False
) -> list[PlotGroup]:
    """Chart a feature's mean for each kind. A kind that has a chart to itself gets its spread."""
    looks, groups, kinds = subject.looks, [], target.kinds[:MAX_KINDS]
    name = looks.titles.feature(target.feature)
    # Agents are "employed", but are "with employer".
    share = f"% {name}" if name.endswith("ed") else f"% with {name}"
    title = share if target.is_share else f"Mean {name}"
    together = (
        [(kind,) for kind in kinds] if each_kind_alone else _kinds_on_one_axis(looks.survey, target)
    )
    for alike in together:
        plots = [
            _plot(_trace(census, target, target.index_of("mean", kind)), color, label, "mean")
            for kind, color, label in _kind_lines(subject, alike)
        ]
        low, high = (
            _trace(census, target, target.index_of(end, alike[0])) for end in ("low", "high")
        )
        has_spread = len(alike) == 1 and not (target.is_share or low.equals(high))
        spread = (low, high) if has_spread else None
        groups.append(PlotGroup(_title(looks, title, alike), plots, spread=spread))
    return _without_empty(groups)


@lru_cache(maxsize=32)
def _kinds_on_one_axis(survey: Survey, target: KindStatistics) -> list[Kinds]:
    """Group the kinds whose means can share an axis."""
    return kinds_on_one_scale(target.feature, target.kinds[:MAX_KINDS], survey)


def _kind_lines(subject: Subject, kinds: Kinds) -> Iterator[tuple[str | None, str, str]]:
    """Yield each kind that gets a line, with its colour and its label."""
    for kind in kinds[:MAX_KINDS]:
        yield kind, subject.kind_color(kind), subject.looks.titles.kind(kind)


def _trace(census: Census, target: KindStatistics, index: int) -> Trace:
    return join_measurements(census.trace(target, index), bool(census.run.gaps))


def _plot(trace: Trace, color: str, title: str, layer: str) -> Plot:
    return Plot(trace, color, "line", title, layer, trace.is_integral)


def _title(looks: Looks, what: str, kinds: Kinds) -> str:
    """Return a chart's title, which names its kind if it has only one of the run's several."""
    is_one_of_several = len(kinds) == 1 < len(looks.survey.kinds)
    return f"{what} ({looks.titles.kind(kinds[0])})" if is_one_of_several else what


def _is_small_leak(total: Trace) -> bool:
    """Return True if a total changes by more than rounding error, but by little."""
    if not len(total):
        return False
    low, high = float(total.low.min()), float(total.high.max())
    size = max(abs(low), abs(high))
    return size * _ROUNDING < high - low < size * _VISIBLE_CHANGE


def _without_empty(groups: list[PlotGroup]) -> list[PlotGroup]:
    """Drop the lines that have no known value, and the charts that are then left with none."""
    known = ([plot for plot in group.plots if len(plot.trace)] for group in groups)
    return [
        group._replace(plots=plots, is_sum=group.is_sum and plots[0] is group.plots[0])
        if len(plots) > 1 or len(group.plots) == 1
        else group._replace(title=f"{group.title}: {plots[0].title}", plots=plots, is_sum=False)
        for group, plots in zip(groups, known, strict=True)
        if plots
    ]

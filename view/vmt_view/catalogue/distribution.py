"""The `distribution` diagram: a histogram of an attribute for each kind, or a state's bars."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.wording import (
    capitalize_first,
    digits_to_resolve,
    format_count,
    format_decimals,
    format_number,
)
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Requirement, Subject
from vmt_view.features import KIND, Feature, Kinds
from vmt_view.fitted_axes import finite_values, fit_axis, without_outliers
from vmt_view.histories import CensusTarget
from vmt_view.kind_encodings import kinds_on_one_scale
from vmt_view.kind_values import MAX_KINDS, KindValues, values_by_kind
from vmt_view.looks import Looks
from vmt_view.markets.wealth import cumulative_shares, format_gini
from vmt_view.marks import NO_POINTS, Area, Chart, Drawing, Footnote, Line, Mark, Show, box_outlines
from vmt_view.plots import is_economy
from vmt_view.scales import CategoryScale, NumericScale, is_flag
from vmt_view.survey import Survey
from vmt_view.world_rules import dot_color

_MAX_BARS = 30
_BAR_HEIGHT = 0.7
_LORENZ_BUTTON = Footnote("", ("Show its Lorenz curve", Show(panel="lorenz")))


def _plotted_feature(looks: Looks) -> Feature | None:
    """Return the agent attribute to chart: the user's choice, or else a default, if any."""
    candidates = *looks.chosen_features, looks.plotted_feature, *looks.changing_states
    return next(filter(None, candidates), None)


def _draw_distribution(subject: Subject) -> Drawing:
    feature = _plotted_feature(subject.looks)
    assert feature is not None
    scale, agents = subject.looks.channel_for(feature).scale, subject.frame.agents
    if isinstance(scale, CategoryScale) and (feature.is_text or is_flag(feature.numbers(agents))):
        chart, title = _bar_chart(subject, feature, scale), f"The distribution of {feature.name}"
        return Drawing(title, [chart], subject.left_out_footnotes(feature))
    feature, kinds, footnotes = values_by_kind(subject, feature)
    charts, ginis = [], []
    for each in kinds:
        edges, x = _bins(subject, feature, kinds, each)
        chart = _histogram(subject, feature, each, edges, x)
        if len(kinds) > 1:
            chart = _in_stack(chart, each.title, subject.looks.titles.feature(feature))
        charts.append(chart)
        shares = cumulative_shares(each.values)
        gini = None if shares is None else format_gini(shares)
        footnotes += _describe(each, edges, gini, is_one_of_several=len(kinds) > 1)
        if gini is not None:
            ginis.append(f"{each.title} {gini}".strip())
    title = f"The distribution of {feature.name}"
    if not ginis:
        return Drawing(title, charts, footnotes)
    return Drawing(f"{title} (Gini: {', '.join(ginis)})", charts, [*footnotes, _LORENZ_BUTTON])


def _in_stack(chart: Chart, kind: str, name: str) -> Chart:
    """Shrink one kind's histogram to stack with others, moving its axis labels to the title."""
    title = f"{kind}: agents by {replace(chart.x, title=name).caption}"
    x = replace(chart.x, title="")
    return replace(chart, x=x, title=title, reading=f"mean {chart.reading}", shape="small")


def _describe(
    kind: KindValues, edges: Floats, gini: str | None, *, is_one_of_several: bool
) -> list[Footnote]:
    """Return footnotes on one kind's median and Gini, and on values that lie beyond its bars."""
    if not len(values := kind.values):
        return []
    median = format_decimals(float(np.median(values)), digits_to_resolve(edges[0], edges[-1]))
    prefix = f"{capitalize_first(kind.title)}: among" if kind.title else "Among"
    facts = f"{prefix} {format_count(len(values), 'agent')}, the median is {median}."
    if gini is not None:
        facts += f" The Gini is {gini}."
    if not len(beyond := values[(values < edges[0]) | (values > edges[-1])]):
        return [Footnote(facts)]
    furthest = format_number(beyond[np.abs(beyond - edges[0]).argmax()])
    who = format_count(len(beyond), "agent") + (f" ({kind.title})" if is_one_of_several else "")
    note = f"Beyond the axis: {who}, as far as {furthest}."
    return [Footnote(note, is_omission=True), Footnote(facts)]


def _bar_chart(subject: Subject, feature: Feature, scale: CategoryScale) -> Chart:
    """Draw a bar for each category, as long as the number of agents in it: one for each kind."""
    looks, agents = subject.looks, subject.agents_with(feature)
    channel, kinds = looks.channel_for(feature), looks.survey.kinds_with(feature)
    target = CensusTarget(feature, scale, looks.part_for(channel))
    counts = target.measure(agents)
    titles = target.titles if counts[-1] else scale.titles
    rows, marks = np.arange(len(titles)), []
    if 1 < len(kinds) <= MAX_KINDS and feature != KIND and not looks.has_preferences:
        for index, kind in enumerate(kinds):
            own = target.measure(agents.take(agents.kind.equals(kind)))[rows].astype(np.float64)
            top = rows - _BAR_HEIGHT / 2 + _BAR_HEIGHT * index / len(kinds)
            bars = box_outlines(own * 0, own, top, top + _BAR_HEIGHT / len(kinds))
            marks.append(
                Area("bars", bars, subject.kind_color(kind), label=looks.titles.kind(kind))
            )
    else:
        for y, title, count, style in zip(rows, titles, counts, channel.outputs, strict=False):
            ends = [0], [count], [y - _BAR_HEIGHT / 2], [y + _BAR_HEIGHT / 2]
            bar = box_outlines(*np.array(ends)) if count else NO_POINTS
            color = dot_color(subject.theme, style.color)
            marks.append(Area("bars", bar, color, label=f"{title}: {count:,}"))
    x = Axis.covering(0, max(looks.population, counts.max()), "Agents", whole=True)
    return Chart(x, Axis.categorical(titles), marks, f"Agents by {looks.titles.feature(feature)}")


def _bar_colors(subject: Subject, feature: Feature, kind: KindValues, centers: Floats) -> list[str]:
    """Return each bar's colour: that of its agents in the world, if they are coloured by value."""
    for channel in subject.looks.color_channels:
        scale, is_for_kind = channel.scale, set(channel.kinds or kind.kinds) >= set(kind.kinds)
        if channel.feature == feature and is_for_kind and isinstance(scale, NumericScale):
            levels = scale.levels(centers.clip(scale.axis.start, scale.axis.end))
            return [channel.outputs[level].color for level in levels.tolist()]
    color = subject.kind_color(kind.kinds[0]) if kind.title else subject.theme.accent
    return [color] * len(centers)


def _histogram(
    subject: Subject, feature: Feature, kind: KindValues, edges: Floats, x: Axis
) -> Chart:
    """Draw one kind's histogram, on a y axis that fits the whole run and so stays still."""
    looks, theme, values = subject.looks, subject.theme, kind.values
    counts = np.histogram(values, edges)[0].astype(np.float64)
    left, right = edges[:-1], edges[1:]
    colors = _bar_colors(subject, feature, kind, (left + right) / 2)
    tallest = _tallest_bar(looks.survey, feature, kind.kinds, tuple(edges.tolist()))
    gap, top = (right - left) * 0.05, max(tallest, counts.max(), 1)
    bars = np.array([left + gap, right - gap, np.zeros(len(counts)), counts])
    marks: list[Mark] = [
        Area("bars", box_outlines(*bars[:, [n]]), colors[n]) for n in np.flatnonzero(counts)
    ]
    y, mean = Axis.covering(0, top, "Agents", whole=True), None
    if len(values):
        mean = float(values.mean())
        line = np.array([(mean, 0), (mean, y.end)]) if edges[0] <= mean <= edges[-1] else NO_POINTS
        marks.append(Line("mean", line, theme.text, 1.5, label="Mean"))
    title = f"Mean {looks.titles.feature(feature)}" + (f" ({kind.title})" if kind.title else "")
    return Chart(x, y, marks, title, format_decimals(mean, digits_to_resolve(edges[0], edges[-1])))


def _bins(
    subject: Subject, feature: Feature, kinds: list[KindValues], own: KindValues
) -> tuple[Floats, Axis]:
    """Return a kind's bin edges and their axis, which kinds with like values have in common.

    They fit samples of the whole run, and so move only for a value that the samples lack.
    """
    survey = subject.looks.survey
    alike, sample = _sample_of_alike_kinds(survey, feature, own.kinds)
    shown = [each.values for each in kinds if each.kinds[0] in alike]
    if (other := subject.other_frame) is not None and feature in survey.features.values():
        shown.append(finite_values(feature.numbers(other.agents)[other.agents.kind.equals(*alike)]))
    values = np.concatenate(shown)
    if len(sample) and len(values) and sample[0] <= values.min() and values.max() <= sample[-1]:
        return _sampled_bins(survey, feature, own.kinds)
    return _fit_bins(np.r_[sample, values], feature.name)


@lru_cache(maxsize=16)
def _sampled_bins(survey: Survey, feature: Feature, kinds: Kinds) -> tuple[Floats, Axis]:
    return _fit_bins(_sample_of_alike_kinds(survey, feature, kinds)[1], feature.name)


def _fit_bins(values: Floats, title: str) -> tuple[Floats, Axis]:
    """Choose round bin edges. A small range of whole numbers gets one bin for each."""
    values = without_outliers(values) if len(values) else np.zeros(1)
    low, high, axis = float(values[0]), float(values[-1]), fit_axis(values, title)
    if high - low < _MAX_BARS and abs(high) < 1e15 and not (values % 1).any():
        edges: Floats = np.arange(low - 0.5, high + 1, dtype=np.float64)
        return edges, Axis(low - 0.5, high + 0.5, title, whole=True)
    if axis.log:
        inner = axis.value_at(np.arange(1, _MAX_BARS) / _MAX_BARS)
        return np.r_[axis.start, inner, axis.end], axis
    (first, _), (second, _), *_ = axis.ticks(_MAX_BARS)
    gap = second - first
    start = math.floor(axis.start / gap + 1e-9)
    edges = gap * np.arange(start, max(math.floor(high / gap), start) + 2, dtype=np.float64)
    edges[0] = min(edges[0], low)
    return edges, Axis(float(edges[0]), float(edges[-1]), title)


@lru_cache(maxsize=16)
def _sample_of_alike_kinds(survey: Survey, feature: Feature, kinds: Kinds) -> tuple[Kinds, Floats]:
    """Return the kinds that share an axis with `kinds`, and their values in order, over the run."""
    groups = kinds_on_one_scale(feature, survey.kinds_with(feature), survey)
    alike = next((group for group in groups if set(group) >= set(kinds)), kinds)
    values = feature.numbers(survey.agents)[survey.agents.kind.equals(*alike)]
    return alike, np.sort(finite_values(values))


@lru_cache(maxsize=16)
def _tallest_bar(survey: Survey, feature: Feature, kinds: Kinds, edges: tuple[float, ...]) -> float:
    """Return the height of the tallest bar in the later frames. At first agents are often alike."""
    values = feature.numbers(survey.agents)
    known = np.isfinite(values) & survey.agents.kind.equals(*kinds)
    last = int(survey.frame.max(initial=1))
    first = int(survey.frame[survey.run == survey.run.max(initial=0)].min(initial=last))
    bins = np.arange((first + last) // 2 + 0.5, last + 1)
    if len(bins) < 2:
        return 0
    return float(np.histogram2d(values[known], survey.frame[known], (edges, bins))[0].max())


DIAGRAM = Diagram(
    name="distribution",
    title="Distribution",
    about="How an attribute is spread among the agents of each kind",
    layers=("bars", "mean"),
    draw=_draw_distribution,
    needs=Requirement(
        "a run whose agents differ in something", lambda _, looks: bool(_plotted_feature(looks))
    ),
    room="square",
    has_tab=lambda run, looks: bool(
        looks.chosen_features
        or (looks.plotted_feature and not (looks.has_space and is_economy(run, looks)))
    ),
    follows_color=True,
)

"""The `distribution` diagram: a histogram of an attribute for each kind, or a state's bars."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from vmt_recorder.model import Floats, Ints
from vmt_recorder.wording import (
    capitalize_first,
    digits_to_resolve,
    format_count,
    format_decimals,
    format_number,
)
from vmt_view.axes import Axis
from vmt_view.changing import changing, listed, map_values, shapes, vary, when
from vmt_view.diagram import Diagram, Requirement, Subject
from vmt_view.features import KIND, Feature, Kinds
from vmt_view.fitted_axes import finite_values, fit_axis, without_outliers
from vmt_view.geometry import join_points
from vmt_view.histories import CensusTarget
from vmt_view.kind_encodings import kinds_on_one_scale
from vmt_view.kind_values import (
    MAX_KINDS,
    KindValues,
    check_is_stored,
    draw_by_kind,
    is_stored,
    left_out_footnotes,
)
from vmt_view.looks import Looks
from vmt_view.marks import Area, Chart, Drawing, Footnote, Line, Show, box_outlines
from vmt_view.plots import is_economy
from vmt_view.scales import CategoryScale, NumericScale, is_flag
from vmt_view.survey import Survey
from vmt_view.world_rules import dot_color

_MAX_BARS = 30
_BAR_HEIGHT = 0.7
_LORENZ_BUTTON = Footnote("", ("Show its Lorenz curve", Show(panel="lorenz")))


@dataclass(frozen=True, slots=True)
class _Bins:
    """The edges of a histogram's bins, and its axes."""

    edges: tuple[float, ...]
    x: Axis
    y: Axis


def _plotted_feature(looks: Looks) -> Feature | None:
    """Return the agent attribute to chart: the user's choice, or else a default, if any."""
    candidates = *looks.chosen_features, looks.plotted_feature, *looks.changing_states
    return next(filter(None, candidates), None)


def _draw_distribution(subject: Subject) -> Drawing:
    feature = _plotted_feature(subject.looks)
    assert feature is not None
    channel = subject.looks.channel_for(feature)
    scale, crowd = channel.scale, subject.crowd
    if not isinstance(scale, CategoryScale):
        return draw_by_kind(subject, feature, _draw_histograms)
    has_bars = np.ones(crowd.step_count, np.bool_)
    if not feature.is_text:
        has_bars[:] = [*map(is_flag, crowd.by_step(feature.numbers(crowd.agents)))]
    if not has_bars.any():
        return draw_by_kind(subject, feature, _draw_histograms)
    target = CensusTarget(feature, scale, subject.looks.part_for(channel))
    counts = target.measure(crowd)
    most = counts.max(axis=1).clip(subject.looks.population)
    ends = {n: Axis.covering(0, n, "Agents", whole=True) for n in set(most.tolist())}
    axes = [*map(ends.__getitem__, most.tolist())]
    keys = [*zip(has_bars, is_stored(subject, feature), counts[:, -1] > 0, axes, strict=True)]
    if len(set(keys)) > 1:
        return subject.draw_in_groups(keys, _draw_distribution)
    check_is_stored(subject, feature)
    chart = _bar_chart(subject, target, counts, axes[0])
    title = f"The distribution of {feature.name}"
    return Drawing(title, [chart], left_out_footnotes(subject, feature))


def _draw_histograms(
    subject: Subject, feature: Feature, kinds: list[KindValues], footnotes: list[Footnote]
) -> Drawing:
    """Draw each kind's histogram, together for the steps that have the same bins and axes."""
    bins = [_bins_at_each_step(subject, feature, kinds, each) for each in kinds]
    if any(len(set(each)) > 1 for each in bins):
        return subject.draw_in_groups(zip(*bins, strict=True), _draw_distribution)
    charts, words = [], list[Any](footnotes)
    for kind, (own, *_) in zip(kinds, bins, strict=True):
        charts.append(_histogram(subject, feature, kind, own))
        if len(kinds) > 1:
            charts[-1] = _in_stack(charts[-1], kind.title, subject.looks.titles.feature(feature))
        words += _describe(kind, np.array(own.edges), is_one_of_several=len(kinds) > 1)

    def title(ginis: tuple[str | None, ...]) -> str:
        named = [f"{k.title} {gini}".strip() for k, gini in zip(kinds, ginis, strict=True) if gini]
        return f"The distribution of {feature.name}" + (
            f" (Gini: {', '.join(named)})" if named else ""
        )

    titles = map_values(title, changing(zip(*(each.ginis for each in kinds), strict=True)))
    has_curve = np.any([each.has_curve for each in kinds], axis=0)
    return Drawing(titles, charts, listed(words, when(has_curve, _LORENZ_BUTTON)))


def _in_stack(chart: Chart, kind: str, name: str) -> Chart:
    """Shrink one kind's histogram to stack with others, moving its axis labels to the title."""
    title = f"{kind}: agents by {replace(chart.x, title=name).caption}"
    x, reading = replace(chart.x, title=""), map_values("mean {}".format, chart.reading)
    return replace(chart, x=x, title=title, reading=reading, shape="small")


def _describe(kind: KindValues, edges: Floats, *, is_one_of_several: bool) -> list[Any]:
    """Return footnotes on values that lie beyond one kind's bars, and on its median and Gini."""
    prefix = f"{capitalize_first(kind.title)}: among" if kind.title else "Among"
    decimals, values = digits_to_resolve(edges[0], edges[-1]), kind.values

    def facts(count: int, median: float, gini: str | None) -> str:
        middle = format_decimals(median, decimals)
        text = f"{prefix} {format_count(count, 'agent')}, the median is {middle}."
        return f"{text} The Gini is {gini}." if gini else text

    def note(count: int, furthest: float) -> Footnote | None:
        who = format_count(count, "agent") + (f" ({kind.title})" if is_one_of_several else "")
        text = f"Beyond the axis: {who}, as far as {format_number(furthest)}."
        return Footnote(text, is_omission=True) if count else None

    is_beyond = (values < edges[0]) | (values > edges[-1])
    rows = np.where(is_beyond, abs(values - edges[0]), 0).argmax(axis=1)
    furthest = np.where(is_beyond.any(axis=1), values[np.arange(len(rows)), rows], 0)
    text = vary(facts, kind.counts, kind.value_at((kind.counts - 1) / 2), kind.ginis)
    return [vary(note, is_beyond.sum(axis=1), furthest), when(kind.counts > 0, Footnote(text))]


def _bar_chart(subject: Subject, target: CensusTarget, counts: Ints, x: Axis) -> Chart:
    """Draw a bar for each category, as long as the number of agents in it: one for each kind."""
    looks, crowd, feature = subject.looks, subject.crowd, target.feature
    channel, kinds = looks.channel_for(feature), looks.survey.kinds_with(feature)
    titles = target.titles if counts[0, -1] else target.scale.titles
    rows, marks = np.arange(len(titles)), []
    if 1 < len(kinds) <= MAX_KINDS and feature != KIND and not looks.has_preferences:
        for index, kind in enumerate(kinds):
            own = target.measure(crowd, crowd.agents.kind.equals(kind))[:, rows]
            top = rows - _BAR_HEIGHT / 2 + _BAR_HEIGHT * index / len(kinds)
            bars = shapes(box_outlines(0, own, top, top + _BAR_HEIGHT / len(kinds)))
            marks.append(
                Area("bars", bars, subject.kind_color(kind), label=looks.titles.kind(kind))
            )
    else:
        for y, title, count, style in zip(rows, titles, counts.T, channel.outputs, strict=False):
            bar = box_outlines(0, count[:, None], y - _BAR_HEIGHT / 2, y + _BAR_HEIGHT / 2)
            bar[count == 0] = np.nan
            label = vary(lambda n, title=title: f"{title}: {n:,}", count)
            marks.append(
                Area("bars", shapes(bar), dot_color(subject.theme, style.color), label=label)
            )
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


def _histogram(subject: Subject, feature: Feature, kind: KindValues, bins: _Bins) -> Chart:
    """Draw one kind's histogram."""
    looks, theme, edges = subject.looks, subject.theme, np.array(bins.edges)
    counts, left, right = _count_in_bins(kind.values, edges), edges[:-1], edges[1:]
    colors, gap = _bar_colors(subject, feature, kind, (left + right) / 2), (right - left) * 0.05
    bars = box_outlines(left + gap, right - gap, 0, counts).reshape(*counts.shape, -1, 2)
    bars[counts == 0] = np.nan
    marks = [
        Area("bars", shapes(bars[:, n]), colors[n]) for n in np.flatnonzero(counts.any(axis=0))
    ]
    with np.errstate(all="ignore"):
        means = np.nansum(kind.values, axis=1) / kind.counts
    inside = np.where((edges[0] <= means) & (means <= edges[-1]), means, np.nan)
    line = shapes(join_points((inside[:, None], np.array([0, bins.y.end]))))
    mean = when(kind.counts > 0, Line("mean", line, theme.text, 1.5, label="Mean"))
    title = f"Mean {looks.titles.feature(feature)}" + (f" ({kind.title})" if kind.title else "")
    decimals = digits_to_resolve(edges[0], edges[-1])
    reading = vary(
        lambda n, mean: format_decimals(mean if n else None, decimals), kind.counts, means
    )
    return Chart(bins.x, bins.y, listed(marks, mean), title, reading)


def _count_in_bins(values: Floats, edges: Floats) -> Ints:
    """Return the histogram of each row of a table."""
    steps, columns = np.nonzero((values >= edges[0]) & (values <= edges[-1]))
    cells = steps * (len(edges) - 1) + edges[1:-1].searchsorted(values[steps, columns], "right")
    return np.bincount(cells, minlength=len(values) * (len(edges) - 1)).reshape(len(values), -1)


def _bins_at_each_step(
    subject: Subject, feature: Feature, kinds: list[KindValues], own: KindValues
) -> list[_Bins]:
    """Return a kind's bins, which kinds with like values have in common, and its y axis.

    They fit samples of the whole run, and so move only for a value that the samples lack.
    """
    survey = subject.looks.survey
    alike, sample = _sample_of_alike_kinds(survey, feature, own.kinds)
    shown = [each.values for each in kinds if each.kinds[0] in alike]
    if (other := subject.other_frame) is not None and feature in survey.features.values():
        theirs = feature.numbers(other.agents)[other.agents.kind.equals(*alike)]
        shown.append(finite_values(theirs)[None])
    values, found = np.hstack(shown), list[tuple[tuple[float, ...], Axis]]()
    lows, highs = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    is_sampled = (lows >= sample[0]) & (highs <= sample[-1]) if len(sample) else lows > highs
    usual, cache = _sampled_bins(survey, feature, own.kinds), subject.table.cache
    for row, is_usual in zip(values, is_sampled.tolist(), strict=True):
        key = "bins", survey, feature, own.kinds, row[~np.isnan(row)].tobytes()
        if not is_usual and key not in cache:
            cache[key] = _fit_bins(np.concatenate((sample, row)), feature.name)
        found.append(usual if is_usual else cache[key])
    numbers = {each: n for n, each in enumerate(dict.fromkeys(found))}
    bins, codes = np.empty(len(found), object), np.array([*map(numbers.__getitem__, found)])
    for (edges, x), number in numbers.items():
        rows = np.flatnonzero(codes == number)
        tallest = max(_tallest_bar(survey, feature, own.kinds, edges), 1)
        tops = _count_in_bins(own.values[rows], np.array(edges)).max(axis=1).clip(tallest)
        for top in set(tops.tolist()):
            bins[rows[tops == top]] = _Bins(edges, x, Axis.covering(0, top, "Agents", whole=True))
    return [*bins]


@lru_cache(maxsize=16)
def _sampled_bins(survey: Survey, feature: Feature, kinds: Kinds) -> tuple[tuple[float, ...], Axis]:
    return _fit_bins(_sample_of_alike_kinds(survey, feature, kinds)[1], feature.name)


def _fit_bins(values: Floats, title: str) -> tuple[tuple[float, ...], Axis]:
    """Choose round bin edges. A small range of whole numbers gets one bin for each."""
    values = values if len(values := without_outliers(values)) else np.zeros(1)
    low, high = float(values[0]), float(values[-1])
    if high - low < _MAX_BARS and abs(high) < 1e15 and not (values % 1).any():
        edges = np.arange(low - 0.5, high + 1).tolist()
        return tuple(edges), Axis(low - 0.5, high + 0.5, title, whole=True)
    if (axis := fit_axis(values, title)).log:
        inner = axis.value_at(np.arange(1, _MAX_BARS) / _MAX_BARS).tolist()
        return (axis.start, *inner, axis.end), axis
    (first, _), (second, _), *_ = axis.ticks(_MAX_BARS)
    gap = second - first
    start = math.floor(axis.start / gap + 1e-9)
    edges = [gap * n for n in range(start, max(math.floor(high / gap), start) + 2)]
    edges[0] = min(edges[0], low)
    return tuple(edges), Axis(edges[0], edges[-1], title)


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
    draws_many_steps=True,
)

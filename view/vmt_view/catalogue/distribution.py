"""The `distribution` diagram: a histogram or bar chart of one attribute across agents."""

import math
from functools import lru_cache

import numpy as np

from vmt_recorder.model import Floats
from vmt_recorder.wording import format_count, format_number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Requirement, Subject
from vmt_view.features import Feature
from vmt_view.histories import CensusTarget
from vmt_view.looks import Looks
from vmt_view.markets.wealth import cumulative_shares, format_gini, wealth_at_market_price
from vmt_view.marks import NO_POINTS, Area, Chart, Drawing, Footnote, Line, Mark, Show, box_outlines
from vmt_view.plots import is_economy
from vmt_view.scales import CategoryScale
from vmt_view.world_rules import dot_color

_MAX_BARS = 30
_MAX_VALUE = 1e290


def _plotted_feature(looks: Looks) -> Feature | None:
    """Return the agent attribute to chart: the user's choice, or else a default, if any."""
    candidates = *looks.chosen_features, looks.plotted_feature, *looks.changing_states
    return next(filter(None, candidates), None)


def _draw_distribution(subject: Subject) -> Drawing:
    feature = _plotted_feature(subject.looks)
    assert feature is not None
    if wealth := wealth_at_market_price(subject):
        chart = _histogram(subject, Feature(wealth.name, "attributes"), wealth.values)
        footnotes = [wealth.footnote, *_median_gini_footnotes(wealth.values)]
        return Drawing(f"The distribution of {wealth.name}", [chart], footnotes)
    agents, title = subject.agents_with(feature), f"The distribution of {feature.name}"
    scale = subject.looks.channel_for(feature).scale
    if isinstance(scale, CategoryScale):
        chart = _bar_chart(subject, feature, scale)
        return Drawing(title, [chart], subject.left_out_footnotes(feature))
    values = feature.numbers(agents)
    values = values[np.abs(values) < _MAX_VALUE]
    footnotes = subject.left_out_footnotes(feature, len(values)) + _median_gini_footnotes(values)
    return Drawing(title, [_histogram(subject, feature, values)], footnotes)


def _median_gini_footnotes(values: Floats) -> list[Footnote]:
    if not len(values):
        return []
    median = format_number(np.median(values))
    facts = f"Among {format_count(len(values), 'agent')}, the median is {median}."
    if (shares := cumulative_shares(values)) is None:
        return [Footnote(facts)]
    lorenz = "Show its Lorenz curve", Show(panel="lorenz")
    return [Footnote(f"{facts} The Gini is {format_gini(shares)}."), Footnote("", lorenz)]


def _bar_chart(subject: Subject, feature: Feature, scale: CategoryScale) -> Chart:
    """Draw a bar for each category of an attribute, as long as the number of agents in it."""
    channel = subject.looks.channel_for(feature)
    target = CensusTarget(feature, scale, subject.looks.part_for(channel))
    counts = target.count_agents(subject.frame.agents)
    titles = target.titles if counts[-1] else scale.titles
    marks = []
    for y, (title, count, style) in enumerate(zip(titles, counts, channel.outputs, strict=False)):
        bar = box_outlines(*np.array([[0], [count], [y - 0.35], [y + 0.35]]))
        color = dot_color(subject.theme, style.color)
        marks.append(Area("bars", bar if count else NO_POINTS, color, label=f"{title}: {count:,}"))
    x = Axis.covering(0, max(subject.looks.population, counts.max()), "Agents", whole=True)
    return Chart(x, Axis.categorical(titles), marks, f"Agents by {feature.name}")


def _histogram(subject: Subject, feature: Feature, values: Floats) -> Chart:
    """Draw a histogram whose axes fit samples of the whole run, so that they stay still."""
    looks, theme = subject.looks, subject.theme
    sampled, _ = _sampled_values(looks, feature)
    ends = np.r_[sampled.min(initial=np.inf), sampled.max(initial=-np.inf), values]
    ends = ends[np.isfinite(ends)] if len(sampled) or len(values) else np.zeros(1)
    whole = not (np.r_[sampled, values] % 1).any()
    edges = _bin_edges(float(ends.min()), float(ends.max()), whole=whole)
    counts = np.histogram(values, edges)[0].astype(np.float64)
    left, right = np.array(edges[:-1]), np.array(edges[1:])
    colors = [theme.accent] * len(counts)
    if (channel := looks.color_channel).feature == feature:
        levels = channel.scale.levels((left + right) / 2).tolist()
        if max(levels) < channel.scale.regular_count:
            colors = [channel.outputs[level].color for level in levels]
    gap, top = (right - left) * 0.05, max(_tallest_bar(looks, feature, edges), counts.max(), 1)
    bars = np.array([left + gap, right - gap, np.zeros(len(counts)), counts])
    marks: list[Mark] = [
        Area("bars", box_outlines(*bars[:, [n]]), colors[n]) for n in np.flatnonzero(counts)
    ]
    y, mean = Axis.covering(0, top, "Agents", whole=True), None
    if len(values):
        mean = float(values.mean())
        line = np.array([(mean, 0), (mean, y.end)])
        marks.append(Line("mean", line, theme.text, 1.5, label="Mean"))
    x = Axis(edges[0], edges[-1], feature.name, whole=edges[0] % 1 == 0.5 and edges[1] % 1 == 0.5)
    return Chart(x, y, marks, f"Mean {feature.name}", format_number(mean))


def _bin_edges(low: float, high: float, *, whole: bool) -> tuple[float, ...]:
    """Choose round bin edges. A small range of whole numbers gets one bin for each."""
    if whole and high - low < _MAX_BARS and abs(high) < 1e15:
        return tuple(np.arange(low - 0.5, high + 1).tolist())
    axis = Axis.covering(low, high, whole=whole)
    (first, _), (second, _), *_ = axis.ticks(_MAX_BARS)
    gap = second - first
    start = math.floor(axis.start / gap + 1e-9)
    return tuple(gap * n for n in range(start, max(math.floor(high / gap), start) + 2))


@lru_cache(maxsize=4)
def _sampled_values(looks: Looks, feature: Feature) -> tuple[Floats, Floats]:
    """Return an attribute's values in frames sampled from the run, and each one's frame index."""
    surveys = looks.walkers, looks.tiles
    values = np.concatenate([feature.numbers(survey.agents) for survey in surveys])
    frames = np.concatenate([survey.frame for survey in surveys]).astype(np.float64)
    known = np.abs(values) < _MAX_VALUE
    return values[known], frames[known]


@lru_cache(maxsize=4)
def _tallest_bar(looks: Looks, feature: Feature, edges: tuple[float, ...]) -> float:
    """Return the height of the tallest bar after the first frame, where agents are often alike."""
    values, frames = _sampled_values(looks, feature)
    bins = np.arange(0.5, frames.max(initial=1) + 1)
    return float(np.histogram2d(values, frames, (edges, bins))[0].max(initial=0))


DIAGRAM = Diagram(
    name="distribution",
    title="Distribution",
    about="How an attribute is spread among the agents",
    layers=("bars", "mean"),
    draw=_draw_distribution,
    needs=Requirement(
        "a run whose agents differ in something", lambda _, looks: bool(_plotted_feature(looks))
    ),
    room="square",
    has_tab=lambda run, looks: bool(
        looks.chosen_features or (looks.plotted_feature and not is_economy(run, looks))
    ),
    follows_color=True,
)

"""How one attribute is spread among the agents, in the colours that the world gives it."""

import math
from functools import lru_cache

import numpy as np

from vmt_recorder.model.values import Floats
from vmt_recorder.wording import counted, number
from vmt_view.axes import Axis
from vmt_view.diagram import Diagram, Need, Subject
from vmt_view.features import Feature
from vmt_view.histories import Counted
from vmt_view.looks import Looks
from vmt_view.markets.wealth import gini, shares_held, wealth_in
from vmt_view.marks import NOWHERE, Area, Chart, Drawing, Line, Mark, Remark, Show, boxes
from vmt_view.plots import is_economy
from vmt_view.scales import Classes
from vmt_view.world_rules import dot_colour

_MOST_BARS = 30
_LARGEST = 1e290


def _shown(looks: Looks) -> Feature | None:
    return next(iter([*looks.chosen, *filter(None, [looks.measure]), *looks.states]), None)


def _draw(subject: Subject) -> Drawing:
    feature = _shown(subject.looks)
    assert feature is not None
    if wealth := wealth_in(subject):
        chart = _histogram(subject, Feature(wealth.name, "attributes"), wealth.values)
        remarks = [wealth.remark, *_facts(wealth.values)]
        return Drawing(f"The distribution of {wealth.name}", [chart], remarks)
    agents, title = subject.agents_with(feature), f"The distribution of {feature.name}"
    scale = subject.looks.channel_for(feature).scale
    if isinstance(scale, Classes):
        return Drawing(title, [_bars(subject, feature, scale)], subject.without(feature))
    values = feature.numbers(agents)
    values = values[np.abs(values) < _LARGEST]
    remarks = subject.without(feature, len(values)) + _facts(values)
    return Drawing(title, [_histogram(subject, feature, values)], remarks)


def _facts(values: Floats) -> list[Remark]:
    if not len(values):
        return []
    facts = f"Among {counted(len(values), 'agent')}, the median is {number(np.median(values))}."
    if (held := shares_held(values)) is None:
        return [Remark(facts)]
    lorenz = "Show its Lorenz curve", Show(panel="lorenz")
    return [Remark(f"{facts} The Gini is {gini(held)}."), Remark("", lorenz)]


def _bars(subject: Subject, feature: Feature, scale: Classes) -> Chart:
    channel = subject.looks.channel_for(feature)
    counting = Counted(feature, scale, subject.looks.part_for(channel))
    counts = counting.among(subject.frame.agents)
    titles = counting.titles if counts[-1] else scale.titles
    marks = [
        Area("bars", bar, dot_colour(subject.theme, style.colour), label=f"{title}: {count:,}")
        for y, (title, count, style) in enumerate(zip(titles, counts, channel.drawn, strict=False))
        for bar in [boxes(*np.array([[0], [count], [y - 0.35], [y + 0.35]])) if count else NOWHERE]
    ]
    x = Axis.around(0, max(subject.looks.population, counts.max()), "Agents", whole=True)
    return Chart(x, Axis.of_names(titles), marks, f"Agents by {feature.name}")


def _histogram(subject: Subject, feature: Feature, values: Floats) -> Chart:
    """The axes hold what was surveyed of the whole run, so that they keep still as it plays."""
    looks, theme = subject.looks, subject.theme
    ever, _ = _surveyed(looks, feature)
    ends = np.r_[ever.min(initial=np.inf), ever.max(initial=-np.inf), values]
    ends = ends[np.isfinite(ends)] if len(ever) or len(values) else np.zeros(1)
    edges = _edges(float(ends.min()), float(ends.max()), whole=not (np.r_[ever, values] % 1).any())
    counts = np.histogram(values, edges)[0].astype(np.float64)
    left, right = np.array(edges[:-1]), np.array(edges[1:])
    colours = [theme.accent] * len(counts)
    if (channel := looks.colour).feature == feature:
        levels = channel.scale.levels((left + right) / 2).tolist()
        if max(levels) < channel.scale.usual:
            colours = [channel.drawn[level].colour for level in levels]
    gap, top = (right - left) * 0.05, max(_tallest(looks, feature, edges), counts.max(), 1)
    marks: list[Mark] = [
        Area(
            "bars",
            boxes((left + gap)[n], (right - gap)[n], counts[n] * 0, counts[n]),
            colours[n[0]],
        )
        for n in np.flatnonzero(counts)[:, None]
    ]
    y, mean = Axis.around(0, top, "Agents", whole=True), None
    if len(values):
        mean = float(values.mean())
        line = np.array([(mean, 0), (mean, y.end)])
        marks.append(Line("mean", line, theme.text, 1.5, label="Mean"))
    x = Axis(edges[0], edges[-1], feature.name, whole=edges[0] % 1 == 0.5 and edges[1] % 1 == 0.5)
    return Chart(x, y, marks, f"Mean {feature.name}", number(mean))


def _edges(low: float, high: float, *, whole: bool) -> tuple[float, ...]:
    """Round edges. Each of a few whole numbers has a bar to itself."""
    if whole and high - low < _MOST_BARS and abs(high) < 1e15:
        return tuple(np.arange(low - 0.5, high + 1).tolist())
    axis = Axis.around(low, high, whole=whole)
    (first, _), (second, _), *_ = axis.ticks(_MOST_BARS)
    gap = second - first
    start = math.floor(axis.start / gap + 1e-9)
    return tuple(gap * n for n in range(start, max(math.floor(high / gap), start) + 2))


@lru_cache(maxsize=4)
def _surveyed(looks: Looks, feature: Feature) -> tuple[Floats, Floats]:
    """The values in the surveyed frames, and the number of each one's frame."""
    surveys = looks.walkers, looks.tiles
    values = np.concatenate([feature.numbers(survey.agents) for survey in surveys])
    frames = np.concatenate([survey.frame for survey in surveys]).astype(np.float64)
    known = np.abs(values) < _LARGEST
    return values[known], frames[known]


@lru_cache(maxsize=4)
def _tallest(looks: Looks, feature: Feature, edges: tuple[float, ...]) -> float:
    """The tallest bar after the start, at which all agents are often alike."""
    values, frames = _surveyed(looks, feature)
    bins = np.arange(0.5, frames.max(initial=1) + 1)
    return float(np.histogram2d(values, frames, (edges, bins))[0].max(initial=0))


DIAGRAM = Diagram(
    name="distribution",
    title="Distribution",
    about="How an attribute is spread among the agents",
    layers=("bars", "mean"),
    draw=_draw,
    needs=Need("a run whose agents differ in something", lambda _, looks: bool(_shown(looks))),
    room="square",
    has_tab=lambda run, looks: bool(looks.chosen or (looks.measure and not is_economy(run, looks))),
    follows_colour=True,
)

"""Building a drawing up in layers for a lecture: hiding, animating and highlighting them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from vmt_assets.palette import contrast_ratio, mix_colors
from vmt_assets.themes import Theme
from vmt_recorder.model import Floats
from vmt_recorder.wording import capitalize_first
from vmt_view.axes import Axis
from vmt_view.later_steps import until_now
from vmt_view.marks import (
    NO_POINTS,
    Area,
    ArrivingPoint,
    Band,
    Chart,
    Drawing,
    Footnote,
    Line,
    Mark,
    Points,
    Text,
    join_pieces,
    split_pieces,
)

FACTS = "facts"
"""The name of the layer that holds a diagram's heading, cards and footnotes."""

_ALWAYS_SHOWN = frozenset({"gaps", "zero"})
_DIMMED_OPACITY, _HIGHLIGHT_WEIGHT = 0.3, 1.4
_DIMMED_WEIGHT = 0.75
_MIN_CONTRAST = 3
"""The contrast that WCAG asks of a line against its background."""
_ZOOM_MARGIN, _MIN_ZOOM_MARGIN = 0.5, 0.1
"""The room around a layer that is zoomed to, as a fraction of its size and of the whole axis."""
_ARRIVAL_FRACTION = 0.35
"""The fraction of a layer's entrance that each of its points takes to arrive."""


@dataclass(frozen=True, slots=True)
class Reveal:
    """Which layers of a diagram are `shown` (None for all), entering or highlighted.

    In a stack of charts, each chart's title is a layer too. The `entering` layers appear one after
    another, and `progress` counts how many have. If any layers are `highlighted`, the others
    are dimmed; if any `agents` are given, the points and bars of other agents are dimmed. The
    axes close in on the layer `zoomed_to`.
    """

    shown: frozenset[str] | None = None
    entering: tuple[str, ...] = ()
    progress: float = 0
    highlighted: frozenset[str] = frozenset()
    agents: frozenset[int] = frozenset()
    zoomed_to: str = ""

    def completed(self) -> Self:
        """Return a copy in which the layers that were being animated in are fully shown."""
        return replace(self, entering=(), progress=0)

    def without(self, layers: Iterable[str]) -> Self:
        """Return a copy with these diagram layers removed from the set of those shown."""
        return replace(self, shown=self.shown and self.shown.difference(layers))

    def fraction_shown(self, names: frozenset[str]) -> float:
        """Return how much is drawn, from 0 to 1, of a mark that belongs to these layers."""
        if self.shown is None or names & (self.shown.difference(self.entering) | _ALWAYS_SHOWN):
            return 1
        indexes = (index for index, name in enumerate(self.entering) if name in names)
        return min(max([0, *(self.progress - index for index in indexes)]), 1)


def mark_layers(chart: Chart, mark: Mark) -> frozenset[str]:
    """Return the names of the layers that a mark belongs to."""
    return frozenset({mark.layer, chart.y.title.casefold()})


def chart_layer_names(charts: Iterable[Chart]) -> list[str]:
    """Return the name by which a lesson shows or hides each small chart: its y axis title."""
    return [chart.y.title.casefold() for chart in charts if chart.shape == "small"]


def apply_reveal(drawing: Drawing, reveal: Reveal, theme: Theme) -> Drawing:
    """Return `drawing` with its layers hidden, dimmed or partly drawn, as `reveal` says.

    Footnotes on what the charts leave out are kept whichever layers are shown.
    """
    if reveal == Reveal():
        return drawing
    charts, texts, shown = drawing.charts, drawing.texts, reveal.shown
    if shown is not None:
        charts = [chart for chart in charts if _has_shown_layer(chart, shown)] or charts
    if reveal.zoomed_to:
        charts = [_zoom_to_layer(chart, reveal.zoomed_to) for chart in charts]
    charts = [replace(chart, marks=[*_visible_marks(chart, reveal, theme)]) for chart in charts]
    if shown is not None and len(charts) == 1 and charts[0].shape == "small":
        charts = [_enlarge(charts[0])]
    if not reveal.fraction_shown(frozenset({FACTS})):
        omissions = (each for each in texts if isinstance(each, Footnote) and each.is_omission)
        texts = [o for o in omissions if not o.layers or reveal.fraction_shown(o.layers)]
        charts = [replace(each, title="") if each.shape != "small" else each for each in charts]
    return replace(drawing, charts=charts, texts=texts)


def _zoom_to_layer(chart: Chart, layer: str) -> Chart:
    """Return a chart whose axes frame a layer, with a margin, and without the texts outside."""
    points = np.vstack([NO_POINTS, *(mark.points for mark in chart.marks if mark.layer == layer)])
    if chart.far_axes or not len(points := points[np.isfinite(points).all(axis=1)]):
        return chart
    x, y = map(_zoom_axis, (chart.x, chart.y), points.T)

    def is_inside(mark: Mark) -> bool:
        fractions = np.r_[x.fraction(mark.points[:, 0]), y.fraction(mark.points[:, 1])]
        return bool((abs(fractions - 0.5) < 0.45).all())

    marks = [mark for mark in chart.marks if not isinstance(mark, Text) or is_inside(mark)]
    return replace(chart, x=x, y=y, marks=marks)


def _zoom_axis(axis: Axis, values: Floats) -> Axis:
    if axis.log or axis.clock or axis.names is not None:
        return axis
    margin = max(np.ptp(values) * _ZOOM_MARGIN, (axis.end - axis.start) * _MIN_ZOOM_MARGIN)
    start, end = max(values.min() - margin, axis.start), min(values.max() + margin, axis.end)
    return replace(axis, start=start, end=end) if start < end else axis


def _has_shown_layer(chart: Chart, shown: frozenset[str]) -> bool:
    """Return True if a chart is full size, or has a shown layer besides its phase lines."""
    wanted = (mark_layers(chart, mark) & shown - {"phases"} for mark in chart.marks)
    return chart.shape != "small" or any(wanted)


def _visible_marks(chart: Chart, reveal: Reveal, theme: Theme) -> Iterator[Mark]:
    """Yield a chart's marks as a lesson shows them: dimmed, bold, partly drawn or left out."""
    for mark in chart.marks:
        names = mark_layers(chart, mark)
        if not (fraction := reveal.fraction_shown(names)):
            continue
        if reveal.highlighted and not names & (reveal.highlighted | _ALWAYS_SHOWN):
            mark = _dim(mark, theme)
        elif names & reveal.highlighted and isinstance(mark, Line):
            mark = replace(mark, width=mark.width * _HIGHLIGHT_WEIGHT)
        if fraction < 1:
            yield from _entering_marks(chart, mark, fraction, theme)
        elif reveal.agents and mark.clicks and all(click.selection for click in mark.clicks):
            yield from _highlight_agents(mark, reveal.agents, theme)
        else:
            yield mark


def _highlight_agents(mark: Mark, agents: frozenset[int], theme: Theme) -> list[Mark]:
    """Return a dimmed copy of a mark, and over it the points or bars of these agents."""
    shapes = split_pieces(mark.points) if isinstance(mark, Area) else list(mark.points[:, None])
    own = zip(shapes, mark.clicks, strict=False)
    kept = [shape for shape, click in own if agents.issuperset(click.selection or ())]
    return [_dim(mark, theme), replace(mark, points=join_pieces(kept), clicks=())]


def _dim(mark: Mark, theme: Theme) -> Mark:
    """Return a mark that stands back. Lines and words turn grey and faint, but stay legible."""
    if isinstance(mark, Points | Area | Band):
        return _fade(mark, _DIMMED_OPACITY, theme)
    mark = replace(mark, color=_dimmed_color(mark.color, theme))
    return replace(mark, width=mark.width * _DIMMED_WEIGHT) if isinstance(mark, Line) else mark


@lru_cache(maxsize=256)
def _dimmed_color(color: str, theme: Theme) -> str:
    """Return the faintest greyish shade of `color` that is legible, if `color` itself is."""

    def is_legible(shade: str) -> bool:
        backgrounds = theme.panel, theme.ground
        return all(contrast_ratio(shade, each) >= _MIN_CONTRAST for each in backgrounds)

    greyish = mix_colors(color, theme.muted, 0.5)
    shades = (mix_colors(theme.panel, greyish, level / 255) for level in range(256))
    return next(filter(is_legible, shades), color) if is_legible(color) else color


def _fade(mark: Mark, strength: float, theme: Theme) -> Mark:
    """Return a fainter copy of a mark. A `strength` of 0 is invisible, and 1 is full."""
    if isinstance(mark, Points):
        return replace(mark, opacity=mark.opacity * strength, rim=None)
    if isinstance(mark, Area):
        return replace(mark, opacity=mark.opacity * strength)
    return replace(mark, color=mix_colors(theme.panel, mark.color, strength))


def _entering_marks(chart: Chart, mark: Mark, fraction: float, theme: Theme) -> list[Mark]:
    """Return a mark partly drawn: a line is traced, points arrive in turn, the rest fades in."""
    clicks, mark = mark.clicks, replace(mark, static=False, clicks=())
    if isinstance(mark, Line):
        return [replace(mark, points=_trace_line(chart, mark.points, fraction))]
    if isinstance(mark, Area) and len(outlines := split_pieces(mark.points)) > 1:
        return [replace(mark, points=join_pieces(outlines[: int(fraction * len(outlines)) + 1]))]
    if not isinstance(mark, Points):
        return [_fade(mark, fraction, theme)]
    if len(mark.points) == 1:
        # It starts large, to catch the eye.
        swell = 1 + 2 * (1 - fraction) ** 2
        return [replace(mark, size=mark.size * swell, opacity=mark.opacity * min(4 * fraction, 1))]
    starts = np.linspace(0, 1 - _ARRIVAL_FRACTION, len(mark.points))
    progress = (fraction - starts) / _ARRIVAL_FRACTION
    marks: list[Mark] = [replace(mark, points=mark.points[progress >= 1])]
    if mark.sprite and len(clicks) == len(progress):
        look = mark.color, mark.sprite, mark.size
        for point, click, done in zip(mark.points, clicks, progress.tolist(), strict=True):
            if 0 < done < 1 and click.selection:
                marks.append(ArrivingPoint(mark.layer, point, *look, click.selection[0], done))
    return marks


def _trace_line(chart: Chart, points: Floats, fraction: float) -> Floats:
    """Return the first `fraction` of a line, by its length within the chart."""
    if len(points) < 2:
        return points
    with np.errstate(all="ignore"):
        places = np.column_stack((chart.x.fraction(points[:, 0]), chart.y.fraction(points[:, 1])))
    along = np.r_[0, np.nan_to_num(np.hypot(*np.diff(places.clip(0, 1), axis=0).T)).cumsum()]
    if not along[-1]:
        return points
    after = int(np.searchsorted(along, reach := fraction * along[-1]))
    part = (reach - along[after - 1]) / (along[after] - along[after - 1])
    return np.vstack((points[:after], points[after - 1] * (1 - part) + points[after] * part))


def _enlarge(chart: Chart) -> Chart:
    """Return a small chart at full size, without the data after the current step."""
    marks = [
        replace(mark, width=mark.width * 1.8) if isinstance(mark, Line) else mark
        for mark in until_now(chart).marks
    ]
    y = replace(chart.y, title=capitalize_first(chart.y.title))
    # On a slide, an axis that starts a little above zero would overstate a fall.
    y = replace(y, start=0) if 0 < y.start <= y.end / 2 and not y.log else y
    return replace(chart, y=y, marks=marks, title=capitalize_first(chart.title), shape="wide")

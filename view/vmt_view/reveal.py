"""A drawing as a lecturer builds it up: some layers, one on its way in, and some lit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.values import Floats
from vmt_recorder.wording import capitalised
from vmt_view.marks import (
    Area,
    Arriving,
    Chart,
    Drawing,
    Line,
    Mark,
    Points,
    Remark,
    pieces_of,
    with_gaps,
)

FACTS = "facts"
"""As a layer, a diagram's heading, and the figures and sentences beside its charts."""

_ALWAYS = frozenset({"gaps", "zero"})
_DIMMED, _BOLDER = 0.3, 1.4
_UNDER_WAY = 0.35
"""The share of a layer's entrance that each of its points or bars takes."""


@dataclass(frozen=True, slots=True)
class Reveal:
    """The layers that are `shown`, or None for all. Of a stack, a chart's title is a layer too.

    Those `entering` come in one after the other, and `progress` counts how many have. With any
    that are `lit`, the others are dim; and with any `agents`, the points and bars of the rest.
    """

    shown: frozenset[str] | None = None
    entering: tuple[str, ...] = ()
    progress: float = 0
    lit: frozenset[str] = frozenset()
    agents: frozenset[int] = frozenset()

    def settled(self) -> Self:
        """With every layer in."""
        return replace(self, entering=(), progress=0)

    def without(self, layers: Iterable[str]) -> Self:
        return replace(self, shown=self.shown and self.shown.difference(layers))

    def share_of(self, names: frozenset[str]) -> float:
        """How much is drawn of a mark that is in these layers."""
        if self.shown is None or names & _ALWAYS or names & self.shown.difference(self.entering):
            return 1
        ranks = (rank for rank, name in enumerate(self.entering) if name in names)
        return min(max([0, *(self.progress - rank for rank in ranks)]), 1)


def layers_of(chart: Chart, mark: Mark) -> frozenset[str]:
    return frozenset({mark.layer, chart.y.title.casefold()})


def titles_of(charts: Iterable[Chart]) -> list[str]:
    """The names by which the charts of a stack are layers."""
    return [chart.y.title.casefold() for chart in charts if chart.shape == "small"]


def revealed(drawing: Drawing, reveal: Reveal, theme: Theme) -> Drawing:
    """What the charts leave out is said whichever layers are shown."""
    if reveal == Reveal():
        return drawing
    charts, words, shown = drawing.charts, drawing.words, reveal.shown
    if shown is not None:
        charts = [chart for chart in charts if _is_wanted(chart, shown)] or charts
    charts = [replace(chart, marks=[*_marks(chart, reveal, theme)]) for chart in charts]
    if shown is not None and len(charts) == 1 and charts[0].shape == "small":
        charts = [_enlarged(charts[0])]
    if not reveal.share_of(frozenset({FACTS})):
        caveats = (each for each in words if isinstance(each, Remark) and each.caveat)
        words = [each for each in caveats if not each.layers or reveal.share_of(each.layers)]
        charts = [replace(each, title="") if each.shape != "small" else each for each in charts]
    return replace(drawing, charts=charts, words=words)


def _is_wanted(chart: Chart, shown: frozenset[str]) -> bool:
    """Every chart of a stack has the phases, so those are no reason to keep one."""
    wanted = (layers_of(chart, mark) & shown - {"phases"} for mark in chart.marks)
    return chart.shape != "small" or any(wanted)


def _marks(chart: Chart, reveal: Reveal, theme: Theme) -> Iterator[Mark]:
    for mark in chart.marks:
        names = layers_of(chart, mark)
        if not (share := reveal.share_of(names)):
            continue
        if reveal.lit and not names & (reveal.lit | _ALWAYS):
            mark = _faded(mark, _DIMMED, theme)
        elif names & reveal.lit and isinstance(mark, Line):
            mark = replace(mark, width=mark.width * _BOLDER)
        if share < 1:
            yield from _entering(chart, mark, share, theme)
        elif reveal.agents and mark.clicks and all(click.selection for click in mark.clicks):
            yield from _picked_out(mark, reveal.agents, theme)
        else:
            yield mark


def _picked_out(mark: Mark, agents: frozenset[int], theme: Theme) -> list[Mark]:
    """The points or bars of these agents, over all the others made dim."""
    shapes = pieces_of(mark.points) if isinstance(mark, Area) else list(mark.points[:, None])
    own = zip(shapes, mark.clicks, strict=False)
    points = with_gaps([shape for shape, click in own if agents.issuperset(click.selection or ())])
    return [_faded(mark, _DIMMED, theme), replace(mark, points=points, clicks=())]


def _faded(mark: Mark, strength: float, theme: Theme) -> Mark:
    if isinstance(mark, Points):
        return replace(mark, opacity=mark.opacity * strength, rim=None)
    if isinstance(mark, Area):
        return replace(mark, opacity=mark.opacity * strength)
    return replace(mark, colour=mix(theme.panel, mark.colour, strength))


def _entering(chart: Chart, mark: Mark, share: float, theme: Theme) -> list[Mark]:
    """A line is traced, points and bars come in their order, and anything else fades in."""
    whole, mark = mark, replace(mark, static=False, clicks=())
    if isinstance(mark, Line):
        return [replace(mark, points=_traced(chart, mark.points, share))]
    if isinstance(mark, Area) and len(outlines := pieces_of(mark.points)) > 1:
        return [replace(mark, points=with_gaps(outlines[: int(share * len(outlines)) + 1]))]
    if not isinstance(mark, Points):
        return [_faded(mark, share, theme)]
    if len(mark.points) == 1:
        # It starts large, to catch the eye.
        swell = 1 + 2 * (1 - share) ** 2
        return [replace(mark, size=mark.size * swell, opacity=mark.opacity * min(4 * share, 1))]
    ways = (share - np.linspace(0, 1 - _UNDER_WAY, len(mark.points))) / _UNDER_WAY
    marks: list[Mark] = [replace(mark, points=mark.points[ways >= 1])]
    if mark.sprite and len(whole.clicks) == len(ways):
        marks += (
            Arriving(
                mark.layer, point, mark.colour, mark.sprite, mark.size, click.selection[0], way
            )
            for point, click, way in zip(mark.points, whole.clicks, ways.tolist(), strict=True)
            if 0 < way < 1 and click.selection
        )
    return marks


def _traced(chart: Chart, points: Floats, share: float) -> Floats:
    """The first so much of a line's length within the chart."""
    if len(points) < 2:
        return points
    with np.errstate(all="ignore"):
        places = np.column_stack((chart.x.share(points[:, 0]), chart.y.share(points[:, 1])))
    along = np.r_[0, np.nan_to_num(np.hypot(*np.diff(places.clip(0, 1), axis=0).T)).cumsum()]
    if not along[-1]:
        return points
    after = int(np.searchsorted(along, reach := share * along[-1]))
    part = (reach - along[after - 1]) / (along[after] - along[after - 1])
    return np.vstack((points[:after], points[after - 1] * (1 - part) + points[after] * part))


def _enlarged(chart: Chart) -> Chart:
    """One chart of a stack on its own, which gives away nothing that is yet to come."""
    marks, now = list[Mark](), np.inf if chart.now is None else chart.now
    for mark in chart.marks:
        if isinstance(mark, Line | Points):
            so_far = np.where(mark.points[:, :1] <= now, mark.points, np.nan)
            mark = replace(mark, points=so_far, static=False)
        elif isinstance(mark, Area):
            outlines = (each[each[:, 0] <= now + 0.5] for each in pieces_of(mark.points))
            mark = replace(mark, points=with_gaps(list(outlines)), static=False)
        marks.append(replace(mark, width=mark.width * 1.8) if isinstance(mark, Line) else mark)
    y = replace(chart.y, title=capitalised(chart.y.title))
    return replace(chart, y=y, marks=marks, title=capitalised(chart.title), shape="wide")

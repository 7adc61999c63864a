"""The lines, areas and points of a diagram, which the window, figures and web pages all paint.

Points are in the units of a chart's axes. Widths and sizes are pixels of a window 720 high.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.model import Floats
from vmt_view.axes import Axis
from vmt_view.changing import Changing
from vmt_view.key import LegendEntry

NO_POINTS: Floats = np.zeros((0, 2))

_DASH_LENGTH = 0.012
_MAX_DASHES = 500


@dataclass(frozen=True, slots=True)
class Show:
    """A command that changes whichever of the step, the selection and the side panel are given.

    `attribute` names the one for the panel to plot; an empty name clears that choice.
    """

    step: int | None = None
    selection: tuple[int, ...] | None = None
    panel: str | None = None
    attribute: str | None = None


@dataclass(frozen=True, eq=False)
class Mark:
    """Something drawn in a chart. `points` has a row of x and y for each point, or NaN for a break.

    A `label` puts the mark in the legend. `clicks` has a command for each point, or one for all
    points, or for an area one for each outline. A `static` mark seldom changes as the run plays:
    list those first, so that their image is cached. Marks that look the same are equal.
    """

    layer: str
    points: Floats
    color: str
    _: KW_ONLY
    label: str = ""
    clicks: Sequence[Show] = ()
    static: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.points, Changing):
            object.__setattr__(self, "points", np.asarray(self.points, np.float64).reshape(-1, 2))

    def __hash__(self) -> int:
        return hash(self._appearance)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mark) and self._appearance == other._appearance

    @cached_property
    def _appearance(self) -> Hashable:
        """A hashable key of all that affects how the mark is drawn, for comparing marks."""
        plain = (value for name, value in vars(self).items() if name not in ("points", "clicks"))
        return type(self), self.points.tobytes(), *plain


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A line through the points. A painter passes one that `is_dashed` to `cut_dashes`."""

    width: float = 2
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Area(Mark):
    """A filled polygon, or several that are separated by rows of NaN."""

    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """A disc or a `sprite` at each point. Points are drawn over lines and areas."""

    size: float = 6
    opacity: float = 1
    sprite: str | None = None
    rim: str | None = None
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class ArrivingPoint(Mark):
    """An `agent`'s point in flight from the world into a chart. `progress` runs from 0 to 1."""

    sprite: str
    size: float
    agent: int
    progress: float


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """A label that is drawn `above` pixels over a point."""

    text: str = ""
    above: float = 12


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A vertical line at the first point's x. Its `text` may extend to the second point's x."""

    text: str = ""


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """Full-height shading from the first point's x to the second's, and so on in pairs."""


@dataclass(frozen=True, slots=True)
class Chart:
    """Marks between two axes, with a `title` and a `reading` of the current value.

    A "small" chart is one of a stack, and a "map" keeps its axes' proportions.

    If `x` counts steps, `now` is the current step, and a click seeks to the step under it. A small
    chart fades the steps after `now`, and `reading_at` formats its value at any step.
    `far_axes` is a second pair of axes from the top right corner, as in an Edgeworth box. `mean`
    is the part of the reading that gives the mean over the whole run, if there is one.
    """

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    title: str = ""
    reading: str = ""
    shape: Literal["wide", "small", "square", "map"] = "wide"
    now: float | None = None
    far_axes: tuple[Axis, Axis] | None = None
    reading_at: Callable[[int], str] | None = None
    mean: str = ""

    @property
    def legend(self) -> list[Mark]:
        """The marks to list in the chart's legend: one for each distinct label."""
        return list({mark.label: mark for mark in self.marks if mark.label}.values())


@dataclass(frozen=True, slots=True)
class Card:
    """A few lines of facts under a `title`, with a `reading` that is highlighted if `changed`."""

    title: str
    color: str
    reading: str
    lines: tuple[str, ...]
    changed: bool = False
    click: Show | None = None
    tip: str | None = None


@dataclass(frozen=True, slots=True)
class Footnote:
    """A sentence under a diagram. In a window with controls, a `button` may replace it.

    With `is_omission` set, it says what the charts leave out, and is also printed when a
    figure is made. It may apply only to some `layers`.
    """

    text: str
    button: tuple[str, Show] | None = None
    is_omission: bool = False
    layers: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Drawing:
    """A diagram at one moment: its charts, and the cards and footnotes that go with them.

    A figure omits the `texts`. `key` is the legend of a map, which only a figure shows.
    """

    title: str
    charts: Sequence[Chart]
    texts: Sequence[Card | Footnote] = ()
    key: Sequence[LegendEntry] = ()


def message_drawing(text: str) -> Drawing:
    """Return a drawing that has only a sentence, which says why there is no chart."""
    return Drawing("", [], [Footnote(text, is_omission=True)])


def omission_footnotes(drawings: Iterable[Drawing]) -> list[str]:
    """Return the distinct footnotes that say what the drawings leave out."""
    texts = (each for drawing in drawings for each in drawing.texts)
    return [*dict.fromkeys(t.text for t in texts if isinstance(t, Footnote) and t.is_omission)]


def share_axes(charts: Sequence[Chart]) -> list[Chart]:
    """Return the charts with common axis ranges, unless any is a box or a map."""
    if any(chart.far_axes or chart.shape in ("map", "square") for chart in charts):
        return list(charts)
    xs, ys = [chart.x for chart in charts], [chart.y for chart in charts]
    return [replace(c, x=_extend_axis(c.x, xs), y=_extend_axis(c.y, ys)) for c in charts]


def _extend_axis(axis: Axis, others: list[Axis]) -> Axis:
    """Return `axis` extended to cover the ranges of the `others` that have the same units."""
    if axis.clock is None:
        alike = [other for other in others if other.clock is None]
        return replace(axis, start=min(a.start for a in alike), end=max(a.end for a in alike))
    firsts, lasts = zip(*(a.limits for a in others if a.title == axis.title), strict=True)
    return replace(axis, times=(min(firsts), max(lasts)))


def join_pieces(pieces: Sequence[Floats]) -> Floats:
    """Join several lines or outlines into the points of one mark, with rows of NaN between."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([NO_POINTS, *(part for piece in pieces for part in (piece, gap))])


def cut_dashes(mark: Mark, x: Axis, y: Axis) -> Mark:
    """Return a dashed line cut into its dashes, for a chart with these axes. Others are kept."""
    return _cut_dashes(mark, x, y) if isinstance(mark, Line) and mark.is_dashed else mark


@lru_cache(maxsize=16)
def _cut_dashes(mark: Line, x: Axis, y: Axis) -> Line:
    size, dashes = (x.end - x.start, y.end - y.start), [NO_POINTS]
    for points in split_pieces(mark.points):
        along = np.r_[0, np.hypot(*np.diff(points / size, axis=0).T).cumsum()]
        starts = np.arange(0, min(along[-1], _MAX_DASHES * _DASH_LENGTH), 1.7 * _DASH_LENGTH)
        at = (starts[:, None] + (0, _DASH_LENGTH / 2, _DASH_LENGTH, np.nan)).ravel()
        dashes.append(np.column_stack([np.interp(at, along, column) for column in points.T]))
    return replace(mark, points=np.concatenate(dashes))


def box_outlines(left: ArrayLike, right: ArrayLike, bottom: ArrayLike, top: ArrayLike) -> Floats:
    """Return the outlines of many rectangles, as the points of one `Area`.

    Given tables of edges, it returns such points for each row.
    """
    *rows, count = np.broadcast(left, right, bottom, top).shape
    corners = np.full((*rows, count, 5, 2), np.nan)
    for corner, (x, y) in enumerate(((left, bottom), (left, top), (right, top), (right, bottom))):
        corners[..., corner, 0], corners[..., corner, 1] = x, y
    return corners.reshape(*rows, 5 * count, 2)


def split_pieces(points: Floats) -> list[Floats]:
    """Split a mark's points at each row of NaN."""
    gaps = np.flatnonzero(np.isnan(points).any(axis=1)).tolist()
    ends = zip([-1, *gaps], [*gaps, len(points)], strict=True)
    return [points[before + 1 : after] for before, after in ends if after > before + 1]

"""What a diagram is made of. The window and the figures paint the same marks.

Places are in the units of a chart's axes. Widths and sizes are pixels of a window 720 high.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from vmt_recorder.model.values import Floats
from vmt_view.axes import Axis
from vmt_view.key import Entry

NOWHERE: Floats = np.zeros((0, 2))

_DASH = 0.012
_MOST_DASHES = 500


@dataclass(frozen=True, slots=True)
class Show:
    """Change whichever of the step, the selection and the side panel are given.

    `attribute` is the one for the panel to plot; an empty name gives that choice up.
    """

    step: int | None = None
    selection: tuple[int, ...] | None = None
    panel: str | None = None
    attribute: str | None = None


@dataclass(frozen=True, eq=False)
class Mark:
    """`points` has a row of x and y for each place. A row of NaN is a gap.

    A `label` puts the mark in the legend. `clicks` says what a click on each point asks for or, if
    there is one, a click on any; an area has one for each outline. A `static` mark seldom changes
    as the run plays: put those first, and they are painted once. Marks that look the same are
    equal.
    """

    layer: str
    points: Floats
    colour: str
    _: KW_ONLY
    label: str = ""
    clicks: Sequence[Show] = ()
    static: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", np.asarray(self.points, np.float64).reshape(-1, 2))

    def __hash__(self) -> int:
        return hash(self._look)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mark) and self._look == other._look

    @cached_property
    def _look(self) -> Hashable:
        plain = (value for name, value in vars(self).items() if name not in ("points", "clicks"))
        return type(self), self.points.tobytes(), *plain


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """`is_dashed` tells the legend that its points have been cut into dashes."""

    width: float = 2
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Area(Mark):
    """What lies inside an outline, or inside several with gaps between them."""

    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """A disc at each place, or the `sprite` of a look. Points lie over lines and areas."""

    size: float = 6
    opacity: float = 1
    sprite: str | None = None
    rim: str | None = None
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Arriving(Mark):
    """The point of an `agent`, which has come so much of the `way` to its place from the world."""

    sprite: str
    size: float
    agent: int
    way: float


@dataclass(frozen=True, eq=False)
class Text(Mark):
    """Words that stand `above` so many pixels over a place."""

    text: str = ""
    above: float = 12


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line up the whole chart at the first point's x. Its `text` may reach to the second's."""

    text: str = ""


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """Shading up the whole chart, from the first point's x to the second's, and so on in pairs."""


@dataclass(frozen=True, slots=True)
class Chart:
    """Marks between two axes, with a `title` and a `reading` of the present value.

    A small chart is one of a stack, and a map keeps its axes' proportions. If `x` counts the run's
    steps, `now` is the present one and a click goes to the step under it; in a small chart, what
    is yet to come is faint, and `reading_at` words its value at any step. `far` are axes from the
    top right corner.
    """

    x: Axis
    y: Axis
    marks: Sequence[Mark]
    title: str = ""
    reading: str = ""
    shape: Literal["wide", "small", "square", "map"] = "wide"
    now: float | None = None
    far: tuple[Axis, Axis] | None = None
    reading_at: Callable[[int], str] | None = None

    @property
    def legend(self) -> list[Mark]:
        """One mark for each label."""
        return list({mark.label: mark for mark in self.marks if mark.label}.values())


@dataclass(frozen=True, slots=True)
class Card:
    """A few facts under a `title`, with a `reading` that is bright if it has just changed."""

    title: str
    colour: str
    reading: str
    lines: tuple[str, ...]
    changed: bool = False
    click: Show | None = None
    tip: str | None = None


@dataclass(frozen=True, slots=True)
class Remark:
    """A sentence. Where there are controls, a `button` with its own words may take its place.

    A `caveat` says what the charts leave out, which whoever makes a figure of them is told. It
    may concern only some `layers`.
    """

    text: str
    button: tuple[str, Show] | None = None
    caveat: bool = False
    layers: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Drawing:
    """A diagram at one moment. A figure leaves out the `words`, which a caption would give.

    The `key` explains the colours of a map, which only a figure shows.
    """

    title: str
    charts: Sequence[Chart]
    words: Sequence[Card | Remark] = ()
    key: Sequence[Entry] = ()


def caveats_of(drawings: Iterable[Drawing]) -> list[str]:
    """Each once."""
    remarks = (each for drawing in drawings for each in drawing.words if isinstance(each, Remark))
    return [*dict.fromkeys(each.text for each in remarks if each.caveat)]


def on_the_same_scales(charts: Sequence[Chart]) -> list[Chart]:
    """But the edges of a box or a map are part of what it shows, and stay."""
    if any(chart.far or chart.shape in ("map", "square") for chart in charts):
        return list(charts)
    xs, ys = [chart.x for chart in charts], [chart.y for chart in charts]
    return [replace(each, x=_covering(each.x, xs), y=_covering(each.y, ys)) for each in charts]


def _covering(axis: Axis, others: list[Axis]) -> Axis:
    return replace(axis, start=min(a.start for a in others), end=max(a.end for a in others))


def with_gaps(pieces: Sequence[Floats]) -> Floats:
    """Several lines or outlines as the points of one mark."""
    gap = np.full((1, 2), np.nan)
    return np.concatenate([NOWHERE, *(part for piece in pieces for part in (piece, gap))])


def dashed(line: Line, size: tuple[float, float]) -> Line:
    """The line, in a chart of this size, cut into dashes."""
    points = line.points
    along = np.r_[0, np.hypot(*np.diff(points / size, axis=0).T).cumsum()]
    starts = np.arange(0, min(along[-1], _MOST_DASHES * _DASH), 1.7 * _DASH)
    at = np.column_stack((starts, starts + _DASH / 2, starts + _DASH, starts * np.nan)).ravel()
    dashes = np.column_stack([np.interp(at, along, column) for column in points.T])
    return replace(line, points=dashes, is_dashed=True)


def boxes(left: Floats, right: Floats, bottom: Floats, top: Floats) -> Floats:
    """The outlines of many rectangles, as the points of one area."""
    gap = np.full(len(left), np.nan)
    x, y = (left, left, right, right, gap), (bottom, top, top, bottom, gap)
    return np.column_stack((np.column_stack(x).ravel(), np.column_stack(y).ravel()))


def pieces_of(points: Floats) -> list[Floats]:
    """The stretches between gaps."""
    gaps = np.flatnonzero(np.isnan(points).any(axis=1)).tolist()
    ends = zip([-1, *gaps], [*gaps, len(points)], strict=True)
    return [points[before + 1 : after] for before, after in ends if after > before + 1]

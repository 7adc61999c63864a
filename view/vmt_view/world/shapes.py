"""The shapes that a laid-out world consists of. Positions and lengths are in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vmt_assets.palette import Look
from vmt_recorder.model import Floats, Ints
from vmt_view.box import Box, Point
from vmt_view.screen import ScreenMetrics

Anchor = Literal["midleft", "center", "midright"]
Ring = tuple[tuple[str, float], ...]
"""Colours clockwise from the top, each with the fraction of the circle at which it ends."""


class Fill(NamedTuple):
    """A rectangle of one colour."""

    box: Box
    color: str


class Stroke(NamedTuple):
    """A straight line. A `width` of None is the thinnest smooth line that can be drawn."""

    start: Point
    end: Point
    color: str
    width: float | None


class Plate(NamedTuple):
    """A rectangle of one colour, with round corners."""

    box: Box
    color: str


class Curves(NamedTuple):
    """Lines of one colour. `points[n]` has rows of x and y along the n-th. See `Stroke.width`."""

    points: Floats
    color: str
    width: float | None


class Arrow(NamedTuple):
    """A straight arrow, whose head grows with its `width` and with the picture's `scale`."""

    start: Point
    end: Point
    color: str
    width: float
    scale: float


class Polygon(NamedTuple):
    corners: Sequence[Point]
    color: str
    hollow: bool = False


class Disc(NamedTuple):
    """A filled circle or, with a `thickness`, a ring. `alpha` runs from 0 to 255."""

    center: Point
    diameter: int
    color: str
    thickness: float | None = None
    alpha: int = 255


class Dots(NamedTuple):
    """Many dots of one size. The dot at `x[n]`, `y[n]` has the colour `colors[codes[n]]`."""

    x: Floats
    y: Floats
    codes: Ints
    colors: Sequence[str]
    diameter: float


class Icon(NamedTuple):
    """A square image of a named sprite. A `ring` surrounds it, with a gap in `gap_color`."""

    sprite: str
    size: int
    color: str
    alpha: int = 255
    hollow: bool = False
    ring: Ring = ()
    gap_color: str = ""


class Stamp(NamedTuple):
    """One icon, centred on a point."""

    icon: Icon
    center: Point


class Stamps(NamedTuple):
    """Many icons. The icon `icons[codes[n]]` has its top left corner at `corners[n]`."""

    icons: Sequence[Icon]
    codes: Sequence[int]
    corners: Sequence[Point]


class ColorStrip(NamedTuple):
    """An outlined box that is divided evenly among colours, from left to right."""

    box: Box
    colors: tuple[str, ...]


class TextLine(NamedTuple):
    """One line of text, shortened to `max_width`. `size` is in pixels, before any scaling."""

    text: str
    position: Point
    size: int
    color: str
    bold: bool = False
    anchor: Anchor = "midleft"
    max_width: int | None = None


class LabelText(NamedTuple):
    """A label's text and colours. The sprite of any `good` follows the text."""

    text: str
    color: str
    fill: str
    good: Look | None = None
    max_text_width: int = 120


class Label(NamedTuple):
    """Text on a rounded background. `metrics` gives the scale at which it is drawn."""

    content: LabelText
    box: Box
    metrics: ScreenMetrics


class Shade(NamedTuple):
    """A translucent rectangle. Its `holes` are measured from its top left corner."""

    box: Box
    color: str
    alpha: int
    holes: Sequence[Box | Disc | Polygon] = ()


class CellImage(NamedTuple):
    """An image, stretched over `box`, whose pixels are `indexes` into rows of RGB `colors`."""

    box: Box
    indexes: Ints
    colors: Floats


class Clipped(NamedTuple):
    """Shapes that are painted only inside `box`."""

    box: Box
    shapes: Sequence["Shape"]


@dataclass(frozen=True, eq=False)
class EdgeMesh:
    """A network's edges and nodes, which are made translucent together so that crossings match.

    `starts` and `ends` have a row of x and y for each edge. Without a `line_width`, lines are thin.
    """

    box: Box
    starts: Floats
    ends: Floats
    color: str
    opacity: float
    line_width: float | None
    node_diameter: float


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Shapes that fill `box`, measured from its top left corner.

    The layout returns the same object while they are unchanged, so a painter can cache the image.
    """

    box: Box
    shapes: Sequence["Shape"]


_Figure = Fill | Plate | Stroke | Curves | Arrow | Polygon | Disc | Dots | Shade
_Image = Stamp | Stamps | ColorStrip | CellImage | EdgeMesh
Shape = _Figure | _Image | TextLine | Label | Clipped | Backdrop

"""The scenery of a market place: its paving, its square and its awning, as flat polygons."""

import math
from collections.abc import Iterator
from itertools import product

from vmt_assets.palette import VERMILLION
from vmt_view.box import Point
from vmt_view.encoding import Style

Piece = tuple[tuple[Point, ...], Style]
"""A polygon's corners, and its colour."""

FLOOR = Style("#d9a866", None, 0.13)
_PAVING = FLOOR._replace(opacity=0.17)
_SQUARE_RINGS = (1.0, 0.3), (0.93, 0.2), (0.55, 0.25)
"""The radius and the opacity of each ring of the square in the middle, from the outside in."""
_STRIPES = Style(VERMILLION, None, 0.75), Style("#f3e3c3", None, 0.8)
_POST = Style("#8a5a2b", None, 0.8)
_STRIPE_COUNT, _PAVING_COLUMNS, _PAVING_ROWS = 21, 14, 10
_AWNING_HEIGHT, _SCALLOP_HEIGHT, _POST_WIDTH = 0.022, 0.022, 0.006


def market_scenery(left: float, top: float, right: float, bottom: float) -> tuple[Piece, ...]:
    """Return the polygons of a market place that covers this rectangle, from the bottom up."""
    return tuple(
        (tuple((left + x * (right - left), top + y * (bottom - top)) for x, y in corners), style)
        for corners, style in _unit_scenery()
    )


def _unit_scenery() -> Iterator[tuple[list[Point], Style]]:
    """Yield the scenery of a market place whose sides are 1 long."""
    width, height = 1 / _PAVING_COLUMNS, 1 / _PAVING_ROWS
    for column, row in product(range(_PAVING_COLUMNS), range(_PAVING_ROWS)):
        if (column + row) % 2:
            yield _rectangle(column * width, row * height, width, height), _PAVING
    for radius, opacity in _SQUARE_RINGS:
        ring = _arc((0.5, 0.535), (0.13 * radius, 0.17 * radius), 2 * math.pi, 40)
        yield ring, FLOOR._replace(opacity=opacity)
    for x in (0, 1 - _POST_WIDTH):
        yield _rectangle(x, 0, _POST_WIDTH, 1), _POST
    width = 1 / _STRIPE_COUNT
    for index in range(_STRIPE_COUNT):
        x = index * width
        scallop = _arc((x + width / 2, _AWNING_HEIGHT), (width / 2, _SCALLOP_HEIGHT), math.pi, 8)
        yield [(x, 0), (x + width, 0), *scallop], _STRIPES[index % 2]


def _rectangle(x: float, y: float, width: float, height: float) -> list[Point]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def _arc(center: Point, radii: Point, angle: float, segments: int) -> list[Point]:
    """Return points along an ellipse, from its right end and downwards through `angle`."""
    angles = (angle * index / segments for index in range(segments + 1))
    return [
        (center[0] + radii[0] * math.cos(a), center[1] + radii[1] * math.sin(a)) for a in angles
    ]

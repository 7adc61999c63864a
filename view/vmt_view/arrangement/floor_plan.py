"""Dividing a picture among groups of agents, and a group's area among its seats or clusters.

A pitch is the distance between neighbouring agents, in design pixels.
"""

import math
from collections.abc import Callable, Sequence
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.arrangement.base import Rectangle, Size
from vmt_view.world_rules import RULES

MAX_PITCH = 46
_GAP, _PADDING = 8, 8
_MIN_PANEL_HEIGHT = 60
_MAX_ROWS = 8
_NAME_HEIGHT, _NAME_WIDTH, _MAX_NAMED_CLUSTERS = 19, 84, 24


class Need(NamedTuple):
    """The room that a group needs: `squares` that are about `side` pitches wide.

    The `largest` square is this many pitches wide. `min_width` is for the group's heading.
    """

    squares: int
    side: float
    largest: float
    min_width: float

    def pitch_in(self, panel: Rectangle) -> float:
        """Return about the largest pitch at which the group fits in a panel."""
        _, _, width, height = inside(panel)
        spacing = _best_grid(self.squares, width, height)[0]
        return min(spacing / self.side, min(width, height) / self.largest, MAX_PITCH)


def inside(panel: Rectangle) -> Rectangle:
    """Return the part of a panel that is for agents: all but its heading and its padding."""
    (left, top, width, height), heading = panel, RULES.groups.heading_height
    size = max(width - 2 * _PADDING, 1), max(height - heading - _PADDING, 1)
    return Rectangle(left + _PADDING, top + heading, *size)


def divide(needs: Sequence[Need], size: Size) -> list[Rectangle]:
    """Return a panel for each group, in the rows or columns that let agents be largest."""
    best, best_score = list[Rectangle](), 0.0
    line_counts = range(1, min(len(needs), _MAX_ROWS) + 1)
    # Equal panels look tidiest, so they are tried first, and others must be clearly better.
    for power, in_columns, line_count in product((0, 0.5, 0.75, 1), (False, True), line_counts):
        weights = np.array([need.squares * need.side**2 for need in needs], np.float64) ** power
        panels = _in_lines(needs, weights, size, line_count, in_columns=in_columns)
        score = min(
            need.pitch_in(panel) * min(panel.width / need.min_width, 1) ** 2
            for need, panel in zip(needs, panels, strict=True)
        )
        if score > best_score * 1.04:
            best, best_score = panels, score
    return best


def grid_cells(count: int, area: Rectangle, max_spacing: float) -> Floats:
    """Return rows of x and y for `count` seats, in reading order on a grid centred in `area`."""
    spacing, columns = _best_grid(count, area.width, area.height)
    rows, columns_of = np.divmod(np.arange(count), columns)
    shape = np.array([columns, math.ceil(count / columns)])
    spacings = np.minimum(np.divide(area[2:], shape), min(spacing * 1.3, max_spacing))
    center = area.left + area.width / 2, area.top + area.height / 2
    return np.asarray((np.column_stack((columns_of, rows)) - (shape - 1) / 2) * spacings + center)


def pack_clusters(sides: Floats, area: Rectangle) -> tuple[float, Floats]:
    """Fit clusters that are `sides` pitches wide into `area`, with room for names under them.

    Return the largest pitch that fits, and for each cluster a row of its centre's x and y and the
    width and height of its name's room.
    """
    order = np.argsort(-sides, kind="stable")

    def height_at(pitch: float, width: float) -> float:
        cells = _cell_sizes(sides[order], pitch)
        return _total_height(_fill_shelves(cells, width)) if cells[0][0] <= width else math.inf

    pitch = _bisect(lambda each: height_at(each, area.width) <= area.height, 0, MAX_PITCH * 1.01)
    # The narrowest shelves that are no taller in all have the fullest last row.
    least = height_at(pitch, area.width)
    narrowest = _bisect(lambda each: height_at(pitch, each) <= least, area.width, 0)
    shelves, cells = _fill_shelves(_cell_sizes(sides[order], pitch), narrowest), []
    widths = [sum(column[0][0] for column in shelf) for shelf in shelves]
    stretch_x, top = area.width / max(widths), area.top
    stretch_y = area.height / _total_height(shelves)
    for shelf, width in zip(shelves, widths, strict=True):
        left, height = area.left + (area.width - width * stretch_x) / 2, shelf[0][0][1] * stretch_y
        for column in shelf:
            across, down = column[0][0] * stretch_x, height / sum(cell[1] for cell in column)
            y = top
            for _, cell_height, name_height in column:
                middle = y + (cell_height * down - name_height) / 2
                cells.append((left + across / 2, middle, across, name_height))
                y += cell_height * down
            left += across
        top += height
    return pitch, np.array(cells)[np.argsort(order)]


_Cell = tuple[float, float, float]
"""A cluster's width, its height with its name, and the height of the name."""


def _bisect(fits: Callable[[float], bool], good: float, bad: float) -> float:
    """Return about the value between `good` and `bad` that is nearest to `bad` and still fits."""
    while abs(bad - good) > 0.01 * max(good, bad):
        middle = (good + bad) / 2
        good, bad = (middle, bad) if fits(middle) else (good, middle)
    return good


def _total_height(shelves: list[list[list[_Cell]]]) -> float:
    return sum(shelf[0][0][1] for shelf in shelves)


def _cell_sizes(sides: Floats, pitch: float) -> list[_Cell]:
    diameters = sides * pitch
    is_named = len(sides) <= _MAX_NAMED_CLUSTERS
    names = np.minimum(diameters * (1 if is_named else 0.2), _NAME_HEIGHT)
    widths = np.maximum(diameters, np.minimum(diameters * 2, _NAME_WIDTH * is_named))
    return list(zip(widths.tolist(), (diameters + names).tolist(), names.tolist(), strict=True))


def _fill_shelves(cells: list[_Cell], width: float) -> list[list[list[_Cell]]]:
    """Put cells, largest first, on shelves of columns. Small ones stack beside a large one."""
    shelves: list[list[list[_Cell]]] = []
    free_width = free_height = 0.0
    for cell in cells:
        if cell[1] <= free_height:
            shelves[-1][-1].append(cell)
        else:
            if cell[0] > free_width:
                shelves.append([])
                free_width = width
            shelves[-1].append([cell])
            free_width, free_height = free_width - cell[0], shelves[-1][0][0][1]
        free_height -= cell[1]
    return shelves


def _best_grid(count: int, width: float, height: float) -> tuple[float, int]:
    """Return the largest spacing of a grid of `count` squares in a rectangle, and its columns."""
    count, ideal = max(count, 1), int(math.sqrt(count * width / height))
    choices = (min(max(ideal + extra, 1), count) for extra in (0, 1, 2))
    spacing, rows = max((min(width / n, height / -(-count // n)), -(-count // n)) for n in choices)
    return spacing, -(-count // rows)


def _in_lines(
    needs: Sequence[Need], weights: Floats, size: Size, line_count: int, *, in_columns: bool
) -> list[Rectangle]:
    """Return panels in about `line_count` rows or columns, with areas that follow `weights`."""
    line_of, line, filled = [], 0, 0.0
    for index, weight in enumerate(weights.tolist()):
        share = (filled + weights[index:].sum()) / (line_count - line)
        if filled and line < line_count - 1 and filled + weight / 2 > share:
            line, filled = line + 1, 0.0
        line_of.append(line)
        filled += weight
    lines = [list(group) for _, group in groupby(range(len(needs)), line_of.__getitem__)]
    minimums = np.array([(need.min_width, _MIN_PANEL_HEIGHT) for need in needs])
    along, across = (1, 0) if in_columns else (0, 1)
    line_weights = np.array([weights[each].sum() for each in lines])
    line_minimums = np.array([minimums[each, across].max() for each in lines])
    panels = []
    for each, (a, a_length) in zip(
        lines, _share(size[across], line_weights, line_minimums), strict=True
    ):
        for b, b_length in _share(size[along], weights[each], minimums[each, along]):
            parts = (a, b, a_length, b_length) if in_columns else (b, a, b_length, a_length)
            panels.append(Rectangle(*parts))
    return panels


def _share(length: float, weights: Floats, minimums: Floats) -> list[tuple[float, float]]:
    """Return the start and length of parts that follow `weights`, each at least its minimum."""
    room = length + _GAP
    minimums = (minimums + _GAP) * min(room / (minimums + _GAP).sum(), 1)
    lengths = weights * room / weights.sum()
    spare = (lengths - minimums).clip(0)
    lengths = minimums + spare * (room - minimums.sum()) / max(spare.sum(), 1e-9)
    starts = lengths.cumsum() - lengths
    return list(zip(starts.tolist(), (lengths - _GAP).clip(1).tolist(), strict=True))

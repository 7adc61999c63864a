"""JSON forms of a diagram's lines, areas, points and text, which `web/diagrams` draws as SVG."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import Any

import numpy as np

from vmt_explorer.content.json_values import Json, id_to_json
from vmt_explorer.content.outlines import AXIS_LENGTH, OutlinePool
from vmt_recorder.model import Ints
from vmt_view.axes import Axis, tick_fractions
from vmt_view.changing import Changing, Choice, Shapes, all_values
from vmt_view.marks import Area, Band, Card, Chart, Drawing, Footnote, Mark, Rule, Show

_TICK_COUNTS = 2, 3, 5, 7, 11
_NON_STYLE_FIELDS = {"points", "clicks", "static", "_appearance"}

ColorUse = tuple[str, str]
"""A colour's role, such as a layer's name, and its value in the theme that was drawn."""


def colors_used(drawings: Drawing) -> Iterator[ColorUse]:
    """Yield every colour that a drawing uses, in an order that does not depend on the theme."""
    for drawing in all_values(drawings):
        for chart in drawing.charts:
            axes = chart.x, chart.y, *(chart.far_axes or ())
            yield from (("axis", axis.color) for axis in axes if axis.color)
            for mark in all_values(chart.marks):
                yield _color_use(mark)
                if rim := getattr(mark, "rim", None):
                    yield "rim", rim
        texts = all_values(drawing.texts)
        yield from (("card", each.color) for each in texts if isinstance(each, Card))


def _color_use(mark: Mark) -> ColorUse:
    # A sprite keeps its bright colour in the light theme, where a plain mark is darkened.
    role = f"{mark.layer} sprite" if getattr(mark, "sprite", None) else mark.layer
    return role, mark.color


def to_differences(numbers: Sequence[int] | Ints) -> list[int]:
    """Return each number less the one before it, since those compress better."""
    return list(np.diff(numbers, prepend=0).tolist())


def choice_to_json(values: list[Any], rows: Ints, positions: Ints | None) -> Json:
    """Return the JSON form of a `Choice`, given that of its values."""
    places = None if positions is None else to_differences(positions)
    return {"values": values, "rows": to_differences(rows), "positions": places}


def _encode(value: Any, convert: Callable[[Any], Any] | None = None) -> Any:
    """Return a value, a list or a `Choice` as JSON, with `convert` applied to each item."""
    if isinstance(value, Choice):
        is_plain = convert is None and isinstance(value.values[0], str | float)
        values = [*value.values] if is_plain else _encode(value.values, convert)
        return choice_to_json(values, value.rows, value.positions)
    if isinstance(value, list | tuple):
        return [_encode(each, convert) for each in value]
    return convert(value) if convert and value is not None else value


class DrawingEncoder:
    """Converts drawings to JSON, in which a mark's `points` is the number of an outline in `pool`.

    `themed_color` gives a colour's value in every theme.
    """

    def __init__(self, themed_color: Callable[[ColorUse], Json]) -> None:
        self.pool = OutlinePool()
        self._themed_color = themed_color

    def pane(self, name: str, drawing: Drawing) -> Any:
        """Return a drawing's charts and text as JSON, under the heading `name`."""

        def convert(each: Drawing) -> Json:
            charts, words = [*map(self._chart, each.charts)], _encode(each.texts, self._words)
            return {"name": name, "title": _encode(each.title), "charts": charts, "words": words}

        return _encode(drawing, convert)

    def fill_in_points(self, panes: list[Json]) -> None:
        """Give the marks of one step's panes their points, and drop those that have none.

        `deltas` holds each point's x and y offset from the previous point. `starts` holds the
        indices of the points that begin a new line or outline.
        """
        lengths, _, deltas, starts = self.pool.outlines()
        ends = lengths.cumsum()

        def fill_in(style: Json, points: int, clicks: Sequence[Json] = ()) -> Json:
            rows = slice(ends[points] - lengths[points], ends[points])
            own = deltas[:, rows].T.ravel().tolist(), np.flatnonzero(starts[rows]).tolist()
            return style | {"deltas": own[0], "starts": own[1], "clicks": [*clicks]}

        for chart in (chart for pane in panes for chart in pane["charts"]):
            chart["marks"] = [fill_in(**mark) for mark in chart["marks"] if lengths[mark["points"]]]

    def _share(self, key: Hashable, convert: Callable[[], Any]) -> Any:
        """Return the JSON of a value that may occur many times, which `key` identifies."""
        return convert()

    def _chart(self, chart: Chart) -> Json:
        x, now = chart.x, chart.now
        return {
            "title": _encode(chart.title),
            "reading": _encode(chart.reading),
            "shape": chart.shape,
            "axes": [
                self._share(axis, partial(self._axis, axis))
                for axis in (x, chart.y, *(chart.far_axes or ()))
            ],
            "now": None if now is None else round(float(x.fraction(now)) * AXIS_LENGTH),
            "marks": _encode(chart.marks, partial(self._mark, chart)),
        }

    def _axis(self, axis: Axis) -> Json:
        """Return an axis as JSON. One whose range changes has no ticks, which the page chooses."""
        found = {"title": axis.caption, "start": axis.start, "end": axis.end}
        is_fixed = not (isinstance(axis.start, Changing) or isinstance(axis.end, Changing))
        return (
            {name: _encode(value) for name, value in found.items()}
            | {"color": axis.color and self._themed_color(("axis", axis.color))}
            | ({"ticks": _tick_sets(axis)} if is_fixed else {})
            | ({"times": axis.limits} if axis.clock else {})
        )

    def _mark(self, chart: Chart, mark: Mark) -> Json:
        style = [each for each in vars(mark).items() if each[0] not in _NON_STYLE_FIELDS]
        key = type(mark), *style
        found = {"style": self._share(key, lambda: self._style(mark, style))}
        found["points"] = self._points(chart, mark)
        clicks: Any = mark.clicks
        if clicks and not isinstance(clicks, Changing):
            # The page has no points that are NaN, so it must not have their clicks either.
            if clicks[1:] and not isinstance(mark, Area) and not isinstance(mark.points, Changing):
                clicks = compress(clicks, ~np.isnan(mark.points.sum(axis=1)))
            clicks = tuple(clicks)
        if clicks:
            found["clicks"] = self._share(clicks, lambda: _encode(clicks, _click_to_json))
        return found

    def _style(self, mark: Mark, style: list[tuple[str, Any]]) -> Json:
        rim = getattr(mark, "rim", None)
        return {name: _encode(value) for name, value in style} | {
            "kind": type(mark).__name__.lower(),
            "color": self._themed_color(_color_use(mark)),
            "rim": rim and self._themed_color(("rim", rim)),
        }

    def _points(self, chart: Chart, mark: Mark) -> int | Json:
        """Add a mark's points to the pool, and return their number or how to find a step's."""
        points: Any = mark.points
        x, y, layer = chart.x, None if isinstance(mark, Rule | Band) else chart.y, mark.layer
        if not isinstance(points, Shapes):
            return self.pool.add(points, [len(points)], x, y, layer)
        found: Json = {"first": self.pool.add(points.points, points.lengths.tolist(), x, y, layer)}
        if (trail := points.trail) is not None and (counts := points.counts) is not None:
            # The page's trail has no NaN, so it is told where the step's own points follow one.
            is_known = np.r_[False, ~np.isnan(trail).any(axis=1)]
            found["trail"] = self.pool.add(trail, [len(trail)], x, y, None)
            found["counts"] = to_differences(2 * is_known.cumsum()[counts] + is_known[counts])
        return found

    def _words(self, words: Card | Footnote) -> Any:
        if isinstance(words, Footnote):
            button = words.button and {
                "text": words.button[0],
                "click": _click_to_json(words.button[1]),
            }
            return {"text": _encode(words.text), "button": button}
        facts = {
            name: _encode(getattr(words, name)) for name in ("title", "reading", "lines", "changed")
        }
        return facts | {"color": self._themed_color(("card", words.color))}


class SharingEncoder(DrawingEncoder):
    """Converts the drawings of many steps. What recurs is stored once, in `shared`."""

    def __init__(self, themed_color: Callable[[ColorUse], Json]) -> None:
        super().__init__(themed_color)
        self.shared: list[Any] = []
        self._references: dict[Hashable, Json] = {}

    def _share(self, key: Hashable, convert: Callable[[], Any]) -> Any:
        if (reference := self._references.get(key)) is None:
            reference = self._references[key] = {"shared": len(self.shared)}
            self.shared.append(convert())
        return reference


@lru_cache(maxsize=64)
def _tick_sets(axis: Axis) -> list[list[tuple[int, str]]]:
    """Return several sets of ticks for an axis. The page uses the finest set that fits."""
    choices = dict.fromkeys(tick_fractions(axis, count) for count in _TICK_COUNTS)
    return [[(round(at * AXIS_LENGTH), text) for at, text in each] for each in choices]


def _click_to_json(show: Show) -> Json:
    """Return, as JSON, the step, agent and diagram that a click should bring into view."""
    agent = show.selection[0] if show.selection else None
    return {"step": show.step, "agent": id_to_json(agent), "diagram": show.panel}

"""JSON forms of a diagram's lines, areas, points and text, which `web/diagrams` draws as SVG.

Coordinates run from 0 to `AXIS_LENGTH` along each axis, so the page needs no scales.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import lru_cache

import numpy as np

from vmt_explorer.content.json_values import Json, id_to_json
from vmt_view.axes import Axis, tick_fractions
from vmt_view.marks import Area, Band, Card, Chart, Drawing, Footnote, Mark, Rule, Show

AXIS_LENGTH = 10_000
_MAX_AXIS_LENGTHS = 100
"""Points further away than this many axis lengths are clipped, to avoid integer overflow."""
_TICK_COUNTS = 2, 3, 5, 7, 11
_NON_STYLE_FIELDS = {"points", "color", "rim", "clicks", "static"}

ColorUse = tuple[str, str]
"""A colour's role, such as a layer's name, and its value in the theme that was drawn."""
ThemedColorLookup = Callable[[ColorUse], Json]
"""A function that returns a colour's value in every theme."""


def colors_used(drawing: Drawing) -> Iterator[ColorUse]:
    """Yield every colour that `drawing` uses, in an order that does not depend on the theme."""
    for chart in drawing.charts:
        axes = chart.x, chart.y, *(chart.far_axes or ())
        yield from (("axis", axis.color) for axis in axes if axis.color)
        for mark in chart.marks:
            yield mark.layer, mark.color
            if rim := getattr(mark, "rim", None):
                yield "rim", rim
    yield from (("card", each.color) for each in drawing.texts if isinstance(each, Card))


def drawing_to_json(drawing: Drawing, themed_color: ThemedColorLookup) -> Json:
    """Return a diagram's charts and text as JSON. `themed_color` gives a colour in every theme."""
    return {
        "title": drawing.title,
        "charts": [_chart_to_json(chart, themed_color) for chart in drawing.charts],
        "words": [_card_or_footnote_to_json(each, themed_color) for each in drawing.texts],
    }


def _chart_to_json(chart: Chart, themed_color: ThemedColorLookup) -> Json:
    x, y = chart.x, chart.y
    return {
        "title": chart.title,
        "reading": chart.reading,
        "shape": chart.shape,
        "axes": [
            _axis_to_json(axis) | {"color": axis.color and themed_color(("axis", axis.color))}
            for axis in (x, y, *(chart.far_axes or ()))
        ],
        "now": None if chart.now is None else round(float(x.fraction(chart.now)) * AXIS_LENGTH),
        "marks": [
            _mark_to_json(mark, chart, themed_color) for mark in chart.marks if len(mark.points)
        ],
    }


@lru_cache(maxsize=64)
def _axis_to_json(axis: Axis) -> Json:
    """Return an axis with several sets of ticks. The page uses the finest set that fits."""
    choices = dict.fromkeys(tick_fractions(axis, count) for count in _TICK_COUNTS)
    ticks = [[(round(at * AXIS_LENGTH), text) for at, text in each] for each in choices]
    found = {"title": axis.caption, "start": axis.start, "end": axis.end, "ticks": ticks}
    return found | ({"times": axis.limits} if axis.clock else {})


def _mark_to_json(mark: Mark, chart: Chart, themed_color: ThemedColorLookup) -> Json:
    rim = getattr(mark, "rim", None)
    return _geometry_to_json(mark, tuple(mark.clicks), chart.x, chart.y) | {
        "color": themed_color((mark.layer, mark.color)),
        "rim": rim and themed_color(("rim", rim)),
    }


@lru_cache(maxsize=256)
def _geometry_to_json(mark: Mark, clicks: tuple[Show, ...], x: Axis, y: Axis) -> Json:
    """Return a mark's geometry and style, without its colours.

    `deltas` holds each point's x and y offset from the previous point. `starts` holds the indices
    of the points that begin a new line or outline.
    """
    with np.errstate(all="ignore"):
        across, up = x.fraction(mark.points[:, 0]), y.fraction(mark.points[:, 1])
    fractions = np.column_stack(
        (across, np.zeros(len(up)) if isinstance(mark, Rule | Band) else up)
    )
    known = ~(np.isnan(fractions[:, 0]) | np.isnan(fractions[:, 1]))
    coordinates = np.rint(
        fractions[known].clip(-_MAX_AXIS_LENGTHS, _MAX_AXIS_LENGTHS) * AXIS_LENGTH
    ).astype(np.int64)
    if len(clicks) > 1 and not isinstance(mark, Area):
        clicks = tuple(click for click, is_known in zip(clicks, known, strict=False) if is_known)
    style = {each.name: getattr(mark, each.name) for each in fields(mark)}
    return {name: value for name, value in style.items() if name not in _NON_STYLE_FIELDS} | {
        "kind": type(mark).__name__.lower(),
        "deltas": np.diff(coordinates, axis=0, prepend=0).ravel().tolist(),
        "starts": np.flatnonzero(np.r_[True, ~known[:-1]][known]).tolist(),
        "clicks": list(map(_click_to_json, clicks)),
    }


def _card_or_footnote_to_json(words: Card | Footnote, themed_color: ThemedColorLookup) -> Json:
    if isinstance(words, Footnote):
        button = words.button and {
            "text": words.button[0],
            "click": _click_to_json(words.button[1]),
        }
        return {"text": words.text, "button": button}
    return {
        "title": words.title,
        "color": themed_color(("card", words.color)),
        "reading": words.reading,
        "lines": words.lines,
        "changed": words.changed,
    }


def _click_to_json(show: Show) -> Json:
    """Return, as JSON, the step, agent and diagram that a click should bring into view."""
    agent = show.selection[0] if show.selection else None
    return {"step": show.step, "agent": id_to_json(agent), "diagram": show.panel}

"""A drawing as plain data, from which `web/diagrams` makes SVG of any size.

A place is how far along its axis it lies, in `PARTS` of that, so the page knows no scales.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import lru_cache

import numpy as np

from vmt_explorer.content.plain import Json, id_text
from vmt_view.axes import Axis
from vmt_view.marks import Area, Band, Card, Chart, Drawing, Mark, Remark, Rule, Show

PARTS = 10_000
_FARTHEST = 100
"""In lengths of an axis. What lies beyond is brought nearer, where it cannot overflow."""
_TICK_COUNTS = 2, 3, 5, 7, 11
_NOT_STYLE = {"points", "colour", "rim", "clicks", "static"}

Ink = tuple[str, str]
"""What something is, such as a layer, and its colour in the theme that it was drawn in."""
Colours = Callable[[Ink], Json]
"""Gives the colour in each theme."""


def inks_of(drawing: Drawing) -> Iterator[Ink]:
    """In the same order whatever the theme."""
    for chart in drawing.charts:
        axes = chart.x, chart.y, *(chart.far or ())
        yield from (("axis", axis.colour) for axis in axes if axis.colour)
        for mark in chart.marks:
            yield mark.layer, mark.colour
            if rim := getattr(mark, "rim", None):
                yield "rim", rim
    yield from (("card", each.colour) for each in drawing.words if isinstance(each, Card))


def drawing_data(drawing: Drawing, colours: Colours) -> Json:
    return {
        "title": drawing.title,
        "charts": [_chart(chart, colours) for chart in drawing.charts],
        "words": [_words(each, colours) for each in drawing.words],
    }


def _chart(chart: Chart, colours: Colours) -> Json:
    x, y = chart.x, chart.y
    return {
        "title": chart.title,
        "reading": chart.reading,
        "shape": chart.shape,
        "axes": [
            _axis(axis) | {"colour": axis.colour and colours(("axis", axis.colour))}
            for axis in (x, y, *(chart.far or ()))
        ],
        "now": None if chart.now is None else round(float(x.share(chart.now)) * PARTS),
        "marks": [_mark(mark, chart, colours) for mark in chart.marks if len(mark.points)],
    }


@lru_cache(maxsize=64)
def _axis(axis: Axis) -> Json:
    """The page takes the last set of `ticks` for which it has room."""
    choices = dict.fromkeys(axis.ticks(most) for most in _TICK_COUNTS)
    ticks = [
        [(round(float(axis.share(value)) * PARTS), text) for value, text in each]
        for each in choices
    ]
    return {"title": axis.caption, "start": axis.start, "end": axis.end, "ticks": ticks}


def _mark(mark: Mark, chart: Chart, colours: Colours) -> Json:
    rim = getattr(mark, "rim", None)
    return _shape(mark, tuple(mark.clicks), chart.x, chart.y) | {
        "colour": colours((mark.layer, mark.colour)),
        "rim": rim and colours(("rim", rim)),
    }


@lru_cache(maxsize=256)
def _shape(mark: Mark, clicks: tuple[Show, ...], x: Axis, y: Axis) -> Json:
    """`moves` has x and y of each point from the last, and `starts` the points that follow gaps."""
    with np.errstate(all="ignore"):
        across, up = x.share(mark.points[:, 0]), y.share(mark.points[:, 1])
    shares = np.column_stack((across, np.zeros(len(up)) if isinstance(mark, Rule | Band) else up))
    known = ~(np.isnan(shares[:, 0]) | np.isnan(shares[:, 1]))
    places = np.rint(shares[known].clip(-_FARTHEST, _FARTHEST) * PARTS).astype(np.int64)
    if len(clicks) > 1 and not isinstance(mark, Area):
        clicks = tuple(click for click, is_known in zip(clicks, known, strict=False) if is_known)
    style = {each.name: getattr(mark, each.name) for each in fields(mark)}
    return {name: value for name, value in style.items() if name not in _NOT_STYLE} | {
        "kind": type(mark).__name__.lower(),
        "moves": np.diff(places, axis=0, prepend=0).ravel().tolist(),
        "starts": np.flatnonzero(np.r_[True, ~known[:-1]][known]).tolist(),
        "clicks": list(map(_click, clicks)),
    }


def _words(words: Card | Remark, colours: Colours) -> Json:
    if isinstance(words, Remark):
        button = words.button and {"text": words.button[0], "click": _click(words.button[1])}
        return {"text": words.text, "button": button, "caveat": words.caveat}
    return {
        "title": words.title,
        "colour": colours(("card", words.colour)),
        "reading": words.reading,
        "lines": words.lines,
        "changed": words.changed,
    }


def _click(show: Show) -> Json:
    agent = show.selection[0] if show.selection else None
    return {"step": show.step, "agent": id_text(agent), "diagram": show.panel}

"""Where the agents stand, and the world that holds them."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from vmt_playback.importing.keys import Keys
from vmt_playback.importing.source import Source
from vmt_playback.importing.values import Arrays, numbers_in, unknown_where_missing, way_to_numbers
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.mesa.layout import Layout
from vmt_recorder.limits import MAX_WORLD_SIDE
from vmt_recorder.model.values import Floats
from vmt_recorder.wording import counted

_FARTHEST = MAX_WORLD_SIDE // 4
_MARGIN = 0.02
_NARROWEST = 1e-6
_ON_A_LINE = {"x": "assign(y=0)", "y": "assign(x=0)"}


@dataclass(frozen=True, slots=True)
class Positions:
    """The columns `x` and `y`, and the metadata that describes their world."""

    arrays: Arrays
    world: dict[str, Any]


def read_positions(source: Source, keys: Keys) -> Positions:
    arrays = _from_two_columns(source) or _from_pairs(source)
    if not arrays or (unplaced := np.isnan(arrays["x"] + arrays["y"])).all():
        return _in_rows(source, keys)
    if count := int(unplaced.sum()):
        source.caveats.append(
            f"The position is missing in {counted(count, 'row')}. Such an agent is not drawn."
        )
    world = _world_around(arrays["x"][~unplaced], arrays["y"][~unplaced])
    return Positions({name: unknown_where_missing(each) for name, each in arrays.items()}, world)


def _from_two_columns(source: Source) -> Arrays:
    names = {axis: source.find(axis) for axis in "xy"}
    if None in names.values():
        return {}
    return {axis: _coordinates(source, source.take(name, axis)) for axis, name in names.items()}


def _coordinates(source: Source, column: Any) -> Floats:
    numbers = numbers_in(column)
    if words := column[np.isnan(numbers)].dropna().tolist():
        way = way_to_numbers(source, column.name, words)
        raise RecordingError(f"The column {column.name!r} holds the text {words[0]!r}. {way}")
    if (far := np.abs(numbers) > _FARTHEST).any():
        raise source.column_refusal(
            f"The column {column.name!r} holds {numbers[far][0]:g}, and positions lie within "
            f"±{_FARTHEST:,}. Scale it, or make such values unknown.",
            column.name,
            f"{{0}}.where({{0}}.astype(float).abs() <= {_FARTHEST})",
        )
    return numbers


def _from_pairs(source: Source) -> Arrays:
    """Mesa's `pos` is a tuple, and Agents.jl writes its own as "(3, 4)" or "[0.5, 0.25]"."""
    if (name := source.find("pos")) is None:
        return {}
    column = source.table[name]
    points = np.array(list(map(_point, column.tolist())))
    if (unread := np.isnan(points[:, 0])).all():
        return {}
    if odd := column[unread].dropna().tolist():
        raise source.column_refusal(
            f"The column {name!r} holds positions, and also {odd[0]!r}.",
            name,
            f"{{0}}.mask({{0}}.astype(str) == {str(odd[0])!r})",
        )
    source.take(name, "x and y")
    x, y, z = points.T
    return {"x": x, "y": y} | ({} if np.isnan(z).all() else {f"attributes.{name}[2]": z})


def _point(value: Any) -> list[float]:
    """Three coordinates, with NaN for those that the value does not give."""
    parts = value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value
    with suppress(TypeError, ValueError):
        if len(parts) in (2, 3) and all(abs(float(part)) <= _FARTHEST for part in parts):
            return [*map(float, parts), math.nan][:3]
    return [math.nan] * 3


def _world_around(x: Floats, y: Floats) -> dict[str, Any]:
    """A grid if every position is whole, and otherwise continuous space."""
    on_grid = bool((x == np.floor(x)).all() and (y == np.floor(y)).all())
    (x_min, width), (y_min, height) = (
        [(int(each.min()), int(np.ptp(each)) + 1) for each in (x, y)]
        if on_grid
        else [_with_margins(each, float(max(np.ptp(x), np.ptp(y))) or 1) for each in (x, y)]
    )
    size = {"x_min": x_min, "y_min": y_min, "grid_width": width, "grid_height": height}
    return size | {"y_up": True, "continuous": not on_grid}


def _with_margins(values: Floats, side: float) -> tuple[float, float]:
    """A start and a length in round numbers, with a little room at each end."""
    margin = _MARGIN * max(side, _NARROWEST)
    digits = -math.floor(math.log10(margin))
    low, high = (
        round(float(end), digits) for end in (values.min() - margin, values.max() + margin)
    )
    return low, round(high - low, digits)


def _in_rows(source: Source, keys: Keys) -> Positions:
    lone = [axis for axis in "xy" if axis in source.the_rest()]
    source.notes.append(
        f"Positions need both x and y. For a line, add {source.line(_ON_A_LINE[lone[0]])}"
        if lone
        else "No positions were found. If the table has some, name their columns x and y."
    )
    source.caveats.append("The agents are set out in rows: where one stands means nothing.")
    layout, points = Layout(), np.empty((len(keys.ids), 2))
    # Room for the largest crowd from the start, so that the newly born stand in the rows too.
    layout.update(range(max(map(len, keys.rows.values()))), (), roomy=False)
    free, places = list(reversed(layout.places.values())), dict[int, Any]()
    for rows in keys.rows.values():
        alive = keys.ids[rows].tolist()
        free += [places.pop(gone) for gone in sorted(places.keys() - alive, reverse=True)]
        places |= {born: free.pop() for born in alive if born not in places}
        points[rows] = [places[agent] for agent in alive]
    x, y = points.T
    return Positions({"x": x, "y": y}, _world_around(x, y) | {"laid_out": True})

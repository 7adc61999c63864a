"""Where the agents stand, and the world that holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vmt_playback.importing.keys import Keys
from vmt_playback.importing.source import Source
from vmt_playback.importing.values import Arrays, numbers_in, unknown_where_missing
from vmt_recorder.hosts.mesa.layout import Layout
from vmt_recorder.limits import MAX_WORLD_SIDE
from vmt_recorder.model.values import Floats
from vmt_recorder.wording import counted

_FARTHEST = MAX_WORLD_SIDE // 4
_MARGIN = 0.02
_NARROWEST = 1e-6


@dataclass(frozen=True, slots=True)
class Places:
    """The columns `x` and `y`, and the metadata that describes their world."""

    arrays: Arrays
    world: dict[str, Any]


def read_places(source: Source, keys: Keys) -> Places:
    arrays = _from_two_columns(source) or _from_pairs(source)
    if not arrays or (unplaced := np.isnan(arrays["x"] + arrays["y"])).all():
        return _in_rows(source, keys)
    if count := int(unplaced.sum()):
        source.caveats.append(
            f"The position is missing in {counted(count, 'row')}. Such an agent is not drawn."
        )
    world = _world_around(arrays["x"][~unplaced], arrays["y"][~unplaced])
    return Places({name: unknown_where_missing(each) for name, each in arrays.items()}, world)


def _from_two_columns(source: Source) -> Arrays:
    names = {axis: source.find(axis) for axis in "xy"}
    if None in names.values():
        return {}
    return {axis: _coordinates(source, source.take(name, axis)) for axis, name in names.items()}


def _coordinates(source: Source, column: Any) -> Floats:
    numbers = numbers_in(column)
    if (words := np.isnan(numbers) & column.notna().to_numpy()).any():
        raise source.column_refusal(
            f"The column {column.name!r} holds {column[words].tolist()[0]!r}, which is no number.",
            column.name,
            "pd.to_numeric({}.astype(str).str.replace(',', '.'), errors='coerce')",
        )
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
    known = source.table[name].notna().to_numpy()
    try:
        points = np.array(list(map(_parts, source.table[name][known].tolist())), np.float64)
    except (TypeError, ValueError):
        return {}
    if points.ndim != 2 or points.shape[1] not in (2, 3) or (np.abs(points) > _FARTHEST).any():
        return {}
    source.take(name, "x and y")
    columns = np.full((points.shape[1], len(known)), np.nan)
    columns[:, known] = points.T
    return dict(zip(("x", "y", f"attributes.{name}[2]"), columns, strict=False))


def _parts(point: Any) -> Any:
    return point.strip("()[] ").replace(",", " ").split() if isinstance(point, str) else point


def _world_around(x: Floats, y: Floats) -> dict[str, Any]:
    """A grid if every position is whole, and otherwise continuous space."""
    on_grid = bool((x == np.floor(x)).all() and (y == np.floor(y)).all())
    margin = 0 if on_grid else max(_MARGIN * float(max(np.ptp(x), np.ptp(y))), _NARROWEST)
    world: dict[str, Any] = {"y_up": True, "continuous": not on_grid}
    for values, start, length in ((x, "x_min", "grid_width"), (y, "y_min", "grid_height")):
        low, span = float(values.min()), float(np.ptp(values))
        world[start] = int(low) if on_grid else low - margin
        world[length] = int(span) + 1 if on_grid else span + 2 * margin
    return world


def _in_rows(source: Source, keys: Keys) -> Places:
    source.notes.append(
        "No positions were found. If the table has some, name their columns x and y; for a line, "
        f"add {source.line('assign(y=0)')}"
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
    return Places({"x": x, "y": y}, _world_around(x, y) | {"laid_out": True})

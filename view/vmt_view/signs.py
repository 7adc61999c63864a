"""What a simulation asks to have shown in its world: named zones, and what its agents call out."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from vmt_assets.palette import Look
from vmt_recorder.limits import MAX_WORLD_SIDE
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.losses import one_line
from vmt_recorder.wording import number
from vmt_view.encoding import Style
from vmt_view.features import Feature

MOST_CALLS = 8
_MOST_ZONES = 100
_PAVING = "#a9b8d6"
_ZONE_OPACITY = 0.1


class Zone(NamedTuple):
    """The cells from `left` and `top` up to, but not including, `right` and `bottom`."""

    name: str
    left: int
    top: int
    right: int
    bottom: int
    style: Style


class Call(NamedTuple):
    """Words beside the agent in a `row`. `colour` names one of the theme's."""

    row: int
    text: str
    colour: str


def zones_in(metadata: Mapping[str, Any], goods: Mapping[str, Look]) -> tuple[Zone, ...]:
    """A zone has the colour of its `good`, if it names one. Any other shape is passed over."""
    stored, zones = metadata.get("zones"), []
    for entry in stored[:_MOST_ZONES] if isinstance(stored, list) else ():
        match entry:
            case {"name": str(name), "x": [int(x0), int(x1)], "y": [int(y0), int(y1)]}:
                look = goods.get(str(entry.get("good")))
                style = Style(look.colour if look else _PAVING, None, _ZONE_OPACITY)
                if 0 <= x0 < x1 <= MAX_WORLD_SIDE and 0 <= y0 < y1 <= MAX_WORLD_SIDE:
                    zones.append(Zone(one_line(name), x0, y0, x1, y1, style))
    return tuple(zones)


def calls_of(agents: AgentColumns, shown: Sequence[str]) -> list[Call]:
    """For each agent, the first of `shown` that it has: an attribute, or a "state: value"."""
    calls: dict[int, Call] = {}
    for call in _every_call(agents, shown):
        calls.setdefault(call.row, call)
    return list(calls.values())


def _every_call(agents: AgentColumns, shown: Sequence[str]) -> Iterator[Call]:
    colours = cycle(("first", "gain"))
    for entry in shown:
        name, is_state, value = entry.partition(": ")
        if is_state:
            rows = np.flatnonzero(Feature(name, "states", name).texts(agents).equals(value))
            yield from (Call(row, value, "warning") for row in rows.tolist())
        else:
            values, colour = Feature(name, "attributes", name).numbers(agents), next(colours)
            for row in np.flatnonzero(np.isfinite(values)).tolist():
                yield Call(row, f"{name} {number(values[row])}", colour)

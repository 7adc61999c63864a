"""What a simulation asks to have shown in its world: named zones, and agents' bids and asks."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from vmt_assets.palette import Look
from vmt_recorder.limits import MAX_WORLD_SIDE
from vmt_recorder.model import AgentColumns, to_one_line
from vmt_recorder.wording import format_number
from vmt_view.encoding import Style
from vmt_view.features import Feature
from vmt_view.market_scenery import FLOOR, Piece, market_scenery

MAX_QUOTE_NAMES = 8
_MAX_ZONES = 100
_DEFAULT_ZONE_COLOR = "#a9b8d6"
_ZONE_OPACITY = 0.1


class Zone(NamedTuple):
    """A named area: the cells from `left` and `top` up to, but excluding, `right` and `bottom`."""

    name: str
    left: int
    top: int
    right: int
    bottom: int
    style: Style
    scenery: tuple[Piece, ...] = ()
    """Polygons to draw on the zone, in cell widths from the world's corner."""


class AgentQuote(NamedTuple):
    """Text that the agent in `row` calls out, such as "bid 98". `color` names a theme colour."""

    row: int
    text: str
    color: str
    is_state: bool = False


def read_zones(metadata: Mapping[str, Any], goods: Mapping[str, Look]) -> tuple[Zone, ...]:
    """Return the zones that a run declares, skipping malformed ones.

    A zone has the colour of its `good`, if it names one.
    """
    stored, zones = metadata.get("zones"), []
    for entry in stored[:_MAX_ZONES] if isinstance(stored, list) else ():
        match entry:
            case {"name": str(name), "x": [int(x0), int(x1)], "y": [int(y0), int(y1)]}:
                look = goods.get(str(entry.get("good")))
                style = Style(look.color if look else _DEFAULT_ZONE_COLOR, None, _ZONE_OPACITY)
                if not (0 <= x0 < x1 <= MAX_WORLD_SIDE and 0 <= y0 < y1 <= MAX_WORLD_SIDE):
                    continue
                zone = Zone(to_one_line(name), x0, y0, x1, y1, style)
                if entry.get("is_market") is True:
                    zone = zone._replace(style=FLOOR, scenery=market_scenery(x0, y0, x1, y1))
                zones.append(zone)
    return tuple(zones)


def agent_quotes(agents: AgentColumns, names: Sequence[str]) -> list[AgentQuote]:
    """Return the label, such as "bid 98", of each agent: from the first of `names` that it has.

    A name is that of an attribute, or has the form "state: value".
    """
    quotes: dict[int, AgentQuote] = {}
    colors = cycle(("first", "gain"))
    for entry in names:
        name, is_state, value = entry.partition(": ")
        if is_state:
            rows = np.flatnonzero(Feature(name, "states", name).texts(agents).equals(value))
            for row in rows.tolist():
                quotes.setdefault(row, AgentQuote(row, value, "warning", is_state=True))
        else:
            values, color = Feature(name, "attributes", name).numbers(agents), next(colors)
            for row in np.flatnonzero(np.isfinite(values)).tolist():
                text = f"{name} {format_number(values[row])}"
                quotes.setdefault(row, AgentQuote(row, text, color))
    return list(quotes.values())

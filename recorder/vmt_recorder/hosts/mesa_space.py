"""Mesa's several kinds of space: their bounds, their agents' positions and their layers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from vmt_recorder.model.columns import ResourceColumns, points
from vmt_recorder.model.values import Coded, Floats

_BOOKKEEPING_LAYERS = {"empty"}
_SEATS_FOR_AN_EMPTY_MODEL = 400


def find_space(model: Any) -> Any:
    """The model's grid, continuous space or network, under whatever name it keeps it."""
    candidates = [getattr(model, name, None) for name in ("grid", "space")]
    for candidate in (*candidates, *vars(model).values()):
        modules = (base.__module__ for base in type(candidate).__mro__)
        if any(module.startswith("mesa.") and "space" in module for module in modules) and any(
            hasattr(candidate, name) for name in ("torus", "all_cells", "G")
        ):
            return candidate
    return None


class MesaSpace:
    """Where a space has no geometry (a network, or none at all), agents are set out in rows."""

    def __init__(self, model: Any) -> None:
        self._space = space = find_space(model)
        self._flat = hasattr(type(space), "width") or hasattr(space, "width")
        self.dimensions = len(getattr(space, "dimensions", "xy"))
        """A space of one dimension is recorded as a row."""
        self._nodes = {node: n for n, node in enumerate(getattr(space, "G", ()))}
        self._side = (
            math.isqrt((len(self._nodes) or len(model.agents) or _SEATS_FOR_AN_EMPTY_MODEL) - 1) + 1
        )

    def metadata(self) -> dict[str, Any]:
        space = self._space
        if not self._flat:
            return {"grid_width": self._side, "grid_height": self._side}
        return {
            "grid_width": space.width,
            "grid_height": 1 if self.dimensions == 1 else space.height,
            "x_min": getattr(space, "x_min", 0),
            "y_min": 0 if self.dimensions == 1 else getattr(space, "y_min", 0),
            "y_up": True,
            "torus": getattr(space, "torus", False),
            "continuous": hasattr(space, "x_min"),
        }

    def positions(self, agents: Sequence[Any], ids: Sequence[int]) -> tuple[Floats, Floats]:
        places = [_place(agent) for agent in agents]
        if self.dimensions == 1:
            places = [None if place is None else (place[0], 0) for place in places]
        if self._flat:
            return points(places)
        if self._nodes:
            seats = [self._nodes.get(place) for place in places]
        else:
            seats = [(number - 1) % self._side**2 for number in ids]
        return points([None if seat is None else divmod(seat, self._side)[::-1] for seat in seats])

    def resources(self) -> ResourceColumns:
        """The cells of each property layer that hold anything."""
        layers = getattr(self._space, "_mesa_property_layers", None) or getattr(
            self._space, "properties", {}
        )
        grids = {
            name: np.asarray(layer.data)
            for name, layer in sorted(layers.items())
            if name not in _BOOKKEEPING_LAYERS
        }
        grids = {
            name: g.reshape(len(g), -1)
            for name, g in grids.items()
            if g.ndim in (1, 2) and g.dtype.kind in "biuf"
        }
        if not grids:
            return ResourceColumns.from_states([])
        stacked = np.array([grid.T for grid in grids.values()], np.float64)
        kind, y, x = np.nonzero(stacked)
        names = Coded(kind, tuple(grids))
        return ResourceColumns(
            x.astype(np.float64), y.astype(np.float64), names, stacked[kind, y, x]
        )


def _place(agent: Any) -> Any:
    if (cell := getattr(agent, "cell", None)) is not None:
        return cell.coordinate
    position = getattr(agent, "position", None)
    return getattr(agent, "pos", None) if position is None else position

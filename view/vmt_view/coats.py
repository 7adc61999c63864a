"""The layers of colour that cover the cells of one frame."""

from typing import NamedTuple

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Floats, Ints
from vmt_view.encoding import Style
from vmt_view.looks import Looks


class CellLayer(NamedTuple):
    """A layer of colour in which the cell at `x[n]`, `y[n]` has the style `styles[levels[n]]`.

    All other cells have `default_level`, or are left uncoloured if that is None.
    """

    x: Floats
    y: Floats
    levels: Ints
    styles: tuple[Style, ...]
    default_level: int | None = None


def coats_of(looks: Looks, frame: FrameColumns) -> list[CellLayer]:
    """Return a frame's layers from the bottom up: agents that fill cells, and then resources."""
    agents, resources, layers = frame.agents, frame.resources, []
    if looks.ground is not None and not looks.sizes_ground:
        rows = looks.on_ground(agents)
        levels = looks.ground.levels(agents)[rows]
        layers.append(CellLayer(agents.x[rows], agents.y[rows], levels, looks.ground.drawn))
    for layer in looks.shown_layers:
        present = resources.take(resources.type.equals(layer.name))
        levels = layer.scale.levels(present.quantity)
        layers.append(CellLayer(present.x, present.y, levels, layer.drawn, layer.bare_level))
    return layers

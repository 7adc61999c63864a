"""The layers of colour that cover the cells of one frame."""

from typing import NamedTuple

from vmt_recorder.model import Floats, FrameColumns, Ints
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


def cell_layers(looks: Looks, frame: FrameColumns) -> list[CellLayer]:
    """Return the colour layers of a frame's cells: agents that fill cells, then resources."""
    agents, resources, layers = frame.agents, frame.resources, []
    if looks.tile_channel is not None and not looks.sizes_tiles:
        rows = looks.tile_mask(agents)
        levels = looks.tile_channel.levels(agents)[rows]
        layers.append(CellLayer(agents.x[rows], agents.y[rows], levels, looks.tile_channel.outputs))
    for layer in looks.shown_layers:
        present = resources.take(resources.type.equals(layer.name))
        levels = layer.scale.levels(present.quantity)
        layers.append(CellLayer(present.x, present.y, levels, layer.styles, layer.empty_cell_level))
    return layers

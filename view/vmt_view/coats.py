"""What colours the cells of one frame, for any painter to lay on."""

from typing import NamedTuple

from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Floats, Ints
from vmt_view.encoding import Style
from vmt_view.looks import Looks


class Coat(NamedTuple):
    """The cell at `x`, `y` is `drawn[level]`. All others have the level `elsewhere`, or no coat."""

    x: Floats
    y: Floats
    levels: Ints
    drawn: tuple[Style, ...]
    elsewhere: int | None = None


def coats_of(looks: Looks, frame: FrameColumns) -> list[Coat]:
    """From the bottom up: the agents that are ground, and then each layer."""
    agents, resources, coats = frame.agents, frame.resources, []
    if looks.ground is not None and not looks.sizes_ground:
        rows = looks.on_ground(agents)
        levels = looks.ground.levels(agents)[rows]
        coats.append(Coat(agents.x[rows], agents.y[rows], levels, looks.ground.drawn))
    for layer in looks.shown_layers:
        some = resources.take(resources.type.equals(layer.name))
        levels = layer.scale.levels(some.quantity)
        coats.append(Coat(some.x, some.y, levels, layer.drawn, layer.bare_level))
    return coats

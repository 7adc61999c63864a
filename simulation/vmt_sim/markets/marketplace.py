"""Where agents stand in a market. Walking there takes no part in the economics."""

import math
from typing import Protocol

from vmt_sim.world.decision import Decision, Intent, Sentence
from vmt_sim.world.grid import cells_between

Cell = tuple[int, int]

MARKET_X = (0.16, 0.84)
"""How far the market place reaches, in fractions of the grid's width."""


class Walker(Protocol):
    x: int
    y: int
    utility: float


def lattice(count: int, columns: range, height: int) -> list[Cell]:
    """Spread so many places evenly over some columns, filling one column after another."""
    across = min(max(round(math.sqrt(count * len(columns) / height)), 1), len(columns))
    down = math.ceil(count / across)
    return [
        (
            columns[int((rank // down + 0.5) * len(columns) / across)],
            int((rank % down + 0.5) * height / down),
        )
        for rank in range(count)
    ]


def side_places(count: int, reach: tuple[float, float], size: Cell, *, left: bool) -> list[Cell]:
    """Give places in a strip of the grid's left half or its mirror image, the innermost first."""
    width, height = size
    places = lattice(count, cells_between(reach, width)[::-1], height)
    return places if left else [(width - 1 - x, y) for x, y in places]


def meeting_places(number: int, size: Cell) -> tuple[Cell, Cell]:
    """Give two cells side by side in the middle aisle, for a step's pair of this number."""
    width, height = size
    row = (height // 2 + 4 * ((number + 1) // 2) * (-1) ** number) % height
    return (width // 2 - 1, row), (width // 2, row)


def walk(
    agent: Walker, cell: Cell, intent: Intent, why: Sentence, pace: float = math.inf
) -> Decision:
    """Move up to `pace` cells in a straight line, and give the decision that says so."""
    dx, dy = cell[0] - agent.x, cell[1] - agent.y
    if not (dx or dy):
        return Decision("rest" if intent == "go_home" else intent, why, agent.utility)
    share = min(pace / max(abs(dx), abs(dy)), 1)
    agent.x, agent.y = agent.x + round(dx * share), agent.y + round(dy * share)
    return Decision(intent, why, agent.utility, cell, action_type="move")

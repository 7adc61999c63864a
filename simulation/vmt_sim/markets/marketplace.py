"""What all kinds of market share: placing traders on the grid, matching orders, settling sales."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from vmt_sim.economics.matching import match_quantities
from vmt_sim.world.agent import Agent, BaseAgent
from vmt_sim.world.decision import Decision, Intent, ReasonText
from vmt_sim.world.grid import Cell, cell_range
from vmt_sim.world.ledger import Trade

MARKET_X_RANGE = (0.16, 0.84)
"""The left and right edges of the market place, as fractions of the grid's width."""


def spread_cells(count: int, columns: range, height: int) -> list[Cell]:
    """Return `count` cells spread evenly over `columns`, one column after another."""
    across = min(max(round(math.sqrt(count * len(columns) / height)), 1), len(columns))
    down = math.ceil(count / across)
    xs = [columns[int((column + 0.5) * len(columns) / across)] for column in range(across)]
    ys = [int((row + 0.5) * height / down) for row in range(down)]
    return list(product(xs, ys))[:count]


def market_stalls(count: int, size: Cell) -> list[Cell]:
    """Return `count` cells spread evenly over the market place of a grid of this size."""
    width, height = size
    return spread_cells(count, cell_range(MARKET_X_RANGE, width), height)


def side_cells(count: int, x_range: tuple[float, float], size: Cell, *, left: bool) -> list[Cell]:
    """Return `count` cells in a strip on one side of the grid, nearest the middle first."""
    width, height = size
    places = spread_cells(count, cell_range(x_range, width)[::-1], height)
    return places if left else [(width - 1 - x, y) for x, y in places]


def meeting_cells(pair_index: int, size: Cell) -> tuple[Cell, Cell]:
    """Return the two adjacent cells, mid-grid, where a step's `pair_index`th pair trades."""
    width, height = size
    row = (height // 2 + 4 * ((pair_index + 1) // 2) * (-1) ** pair_index) % height
    return (width // 2 - 1, row), (width // 2, row)


def walk(agent: BaseAgent, to: Cell, intent: Intent, why: str, speed: float = math.inf) -> Decision:
    """Move an agent up to `speed` cells straight toward `to`, and set and return its decision."""
    agent.last_decision = decision = Decision(intent, ReasonText(why), agent.utility)
    dx, dy = to[0] - agent.x, to[1] - agent.y
    if dx or dy:
        share = min(speed / max(abs(dx), abs(dy)), 1)
        agent.x, agent.y = agent.x + round(dx * share), agent.y + round(dy * share)
        decision.target_position, decision.action_type = to, "move"
    elif intent == "go_home":
        decision.intent = "rest"
    return decision


def match_orders(
    agents: Sequence[Agent], orders: Sequence[float], min_quantity: float
) -> Iterator[tuple[Agent, Agent, float]]:
    """Yield (seller, buyer, units) to fill each agent's order. A negative order is a sale."""
    rows = list(zip(agents, orders, strict=True))
    sellers = [(agent, -units) for agent, units in rows if units < 0]
    buyers = [(agent, units) for agent, units in rows if units > 0]
    return match_quantities(sellers, buyers, min_quantity)


def sell_units(
    seller: Agent, buyer: Agent, goods: tuple[str, str], units: float, price: float, tax: float = 0
) -> Trade:
    """Sell `units` of the first good for the second, of which the seller loses `tax` in all."""
    (first, second), seller_before, buyer_before = goods, seller.utility, buyer.utility
    paid = min(units * price, buyer.holding(second))
    seller.swap(first, units, second, paid - tax)
    buyer.swap(second, paid, first, units)
    sale = seller.id, first, units, seller_before, seller.utility
    purchase = buyer.id, second, paid, buyer_before, buyer.utility
    lower_id, higher_id = sorted((sale, purchase))
    return Trade(*lower_id, *higher_id)

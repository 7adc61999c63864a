"""Reading the orders to buy and sell that a frame holds as attributes of its agents."""

from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Floats, Ints

ORDERED_GOODS_KEY = "ordered_goods"
"""Metadata key for the goods in which a simulation has reported orders."""

Side = Literal["buy", "sell"]
SIDES: tuple[Side, Side] = "buy", "sell"

MAX_AMOUNT = 1e12
_DEFAULTS = np.array([[np.nan], [np.nan], [1]])
"""The limit, the quote and the quantity of an order that does not give them."""


class OrderAttributes(NamedTuple):
    """The names of the attributes that hold an agent's order on one side of a market."""

    limit: str | None
    quote: str | None
    quantity: str | None

    @classmethod
    def for_good(cls, good: str, side: Side) -> "OrderAttributes":
        """Return the names under which reported orders are stored, such as `bread.bid`."""
        words = ("value", "bid", "demand") if side == "buy" else ("cost", "ask", "supply")
        return cls(*(f"{good}.{word}" for word in words))

    def numbered(self, number: int) -> "OrderAttributes":
        """Return the names for an agent's first order, its second (`bread.bid.2`) and so on."""
        return self if number == 1 else OrderAttributes(*(n and f"{n}.{number}" for n in self))


class Orders(NamedTuple):
    """The orders on one side of a market, with a row for each. An unknown price is NaN."""

    ids: Ints
    limits: Floats
    quotes: Floats
    quantities: Floats


def read_orders(agents: AgentColumns, names: OrderAttributes) -> Orders:
    """Return every order that has a limit or a quote. One with no quantity is for one unit."""
    unknown, parts = np.full(len(agents), np.nan), []
    for number in count(1):
        columns = [agents.attributes.get(name or "", unknown) for name in names.numbered(number)]
        if number > 1 and columns[0] is columns[1] is unknown:
            break
        parts.append(columns)
    table = np.concatenate(parts, axis=1)
    is_known = abs(table) <= MAX_AMOUNT
    table = np.where(is_known, table, _DEFAULTS)
    rows = ((is_known[0] | is_known[1]) & (table[2] > 0)).nonzero()[0]
    return Orders(agents.id[rows % max(len(agents), 1)], *table[:, rows])

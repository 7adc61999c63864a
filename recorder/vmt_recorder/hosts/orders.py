"""Storing the orders that a simulation reports as attributes of their agents."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from vmt_recorder.economics.orders import ORDERED_GOODS_KEY, SIDES, OrderAttributes, Side
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.copies import PackedTable, pack_mapping_field
from vmt_recorder.model.records import OrderRecord
from vmt_recorder.model.values import as_float, to_text

_MAX_ORDERS_PER_SIDE = 50
_MAX_GOODS = 100

_Prices = tuple[float | None, float | None]
"""An order's limit and its quote."""


class OrderColumns:
    """Turns each step's orders into attribute columns, such as `bread.bid`."""

    def __init__(self, reader: HostReader) -> None:
        self._reader = reader
        self._goods: dict[str, None] = {}

    def metadata(self) -> dict[str, list[str]]:
        """Return the metadata that lists the goods which have had orders."""
        return {ORDERED_GOODS_KEY: sorted(self._goods)} if self._goods else {}

    def columns(
        self,
        orders: Iterable[OrderRecord],
        ids: Sequence[int],
        recorded_id: Callable[[Any], int | None],
    ) -> PackedTable:
        """Return the columns for the agents with these ids. An invalid order is an omission.

        `recorded_id` gives the id in the recording of the agent that an order names.
        """
        row_of: dict[int | None, int] = {agent_id: row for row, agent_id in enumerate(ids)}
        books: dict[tuple[str, Side], dict[int, Counter[_Prices]]] = {}
        for order in orders:
            try:
                row = row_of.get(recorded_id(order.agent_id))
            except RecordingError:
                row = None
            if problem := _find_problem(order, is_agent_known=row is not None):
                self._reader.report_omission(f"An order is left out: {problem}.")
            elif row is not None and order.quantity:
                book = books.setdefault((to_text(order.good), order.side), defaultdict(Counter))
                prices = _known_price(order.limit), _known_price(order.quote)
                book[row][prices] += as_float(order.quantity)  # type: ignore[assignment]
        columns: dict[str | None, list[float | None]] = defaultdict(lambda: [None] * len(ids))
        for (good, side), book in books.items():
            names = OrderAttributes.for_good(good, side)
            for row, quantities in book.items() if self._note_good(good) else ():
                for number, terms in enumerate(self._best_first(quantities, side), 1):
                    for name, value in zip(names.numbered(number), terms, strict=True):
                        if value is not None:
                            columns[name][row] = value
        return pack_mapping_field("attributes", columns)

    def _note_good(self, good: str) -> bool:
        """List a good in the metadata. Return False if there are too many to store its orders."""
        if good not in self._goods and len(self._goods) < _MAX_GOODS:
            self._goods[good], self._reader.metadata_changed = None, True
        elif good not in self._goods:
            self._reader.report_omission(f"Orders are left out after the first {_MAX_GOODS} goods.")
        return good in self._goods

    def _best_first(self, units: Counter[_Prices], side: Side) -> list[tuple[float | None, ...]]:
        """Return the limit, quote and quantity of one agent's orders. A quantity of 1 is None."""
        sign, orders = -1 if side == "buy" else 1, list(units)
        if len(orders) > 1:
            orders.sort(key=lambda prices: [math.inf if p is None else sign * p for p in prices])
        if len(orders) > _MAX_ORDERS_PER_SIDE:
            self._reader.report_omission(
                f"An agent's orders to {side} a good are left out after its best "
                f"{_MAX_ORDERS_PER_SIDE} prices."
            )
        return [(*p, None if units[p] == 1 else units[p]) for p in orders[:_MAX_ORDERS_PER_SIDE]]


def _find_problem(order: OrderRecord, *, is_agent_known: bool) -> str | None:
    """Return a phrase on why an order cannot be stored, or None if it can."""
    if order.side not in SIDES:
        return f"its side must be 'buy' or 'sell', not {order.side!r}"
    if not is_agent_known:
        return "its agent_id must be the id of one living agent"
    for name, price in (("limit", order.limit), ("quote", order.quote)):
        if price is not None and not is_number_type(type(price)):
            return f"its {name} must be a number or None, not a {type(price).__name__}"
    if not (is_number_type(type(order.quantity)) and 0 <= as_float(order.quantity) < math.inf):
        return "its quantity must be a finite number, and not negative"
    if _known_price(order.limit) is None and _known_price(order.quote) is None:
        return "it needs a finite limit or quote"
    return None


def _known_price(price: Any) -> float | None:
    return number if price is not None and math.isfinite(number := as_float(price)) else None

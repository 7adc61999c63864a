"""Storing the orders that an adapter reports as attributes of their agents."""

from collections.abc import Sequence

from vmt_recorder.model.copies import PackedTable, pack_mapping_field
from vmt_recorder.model.records import OrderRecord

_WORDS_OF_SIDE = {"buy": ("value", "bid", "demand"), "sell": ("cost", "ask", "supply")}


def order_columns(
    orders: Sequence[tuple[int | None, OrderRecord]], ids: Sequence[int]
) -> PackedTable:
    """Return attribute columns, such as `bread.bid`, for the agents with these ids.

    Each order comes with the id that its agent has in the recording.
    """
    values: dict[str, dict[int | None, float | None]] = {}
    for agent_id, order in orders:
        terms = order.limit, order.quote, order.quantity
        for word, value in zip(_WORDS_OF_SIDE[order.side], terms, strict=True):
            values.setdefault(f"{order.good}.{word}", {})[agent_id] = value
    return pack_mapping_field("attributes", {n: list(map(v.get, ids)) for n, v in values.items()})

"""The column names and types of a `.vmtplay`, and their validation.

They are listed here rather than derived from the records in `model`, so that a record can gain a
field while older files, which do not have it, still open.
"""

from typing import Any

from vmt_recorder.limits import MAX_COLUMNS

ID, WHOLE, POOLED, TEXT = range(4)
_ID, _NUMBER, _TEXT = (ID,), (WHOLE, POOLED), (TEXT,)

SUMMARY_FIELDS = (
    "agent_count",
    "trade_count",
    "avg_utility",
    "active",
    "moves",
    "collections",
    "resource_count",
    "price",
)
MAPPING_KINDS = {
    **dict.fromkeys(("carrying", "stored", "parameters", "attributes"), _NUMBER),
    "states": _TEXT,
    "links": _TEXT,
}
"""The agent fields that have one column per key, named like `carrying.fish`."""
OPTIONAL_KINDS = {"heading": _NUMBER}
"""The agent columns that are left out if no agent has a value. Version 1.0 has none of them."""
COLUMN_KINDS = {
    "agents": {
        **dict.fromkeys(("id", "partner"), _ID),
        **dict.fromkeys(("x", "y", "home_x", "home_y", "target_x", "target_y"), _NUMBER),
        **dict.fromkeys(("utility", "sight"), _NUMBER),
        **dict.fromkeys(("family", "action", "intent", "kind", "label"), _TEXT),
    },
    "resources": {"x": _NUMBER, "y": _NUMBER, "type": _TEXT, "quantity": _NUMBER},
    "trades": {
        "agent1_id": _ID,
        "agent2_id": _ID,
        "good_from_agent1": _TEXT,
        "good_from_agent2": _TEXT,
        "agent1_utility_before": _NUMBER,
        "agent1_utility_after": _NUMBER,
        "agent2_utility_before": _NUMBER,
        "agent2_utility_after": _NUMBER,
        "quantity_from_agent1": _NUMBER,
        "quantity_from_agent2": _NUMBER,
        "source": _TEXT,
    },
    "edges": {"first": _ID, "second": _ID, **dict.fromkeys(("x", "y", "to_x", "to_y"), _NUMBER)},
    "transfers": {
        "frame": _NUMBER,
        "giver_id": _ID,
        "receiver_id": _ID,
        "good": _TEXT,
        "quantity": _NUMBER,
        "kind": _TEXT,
    },
}
"""The required columns of each table, with the types that each may be stored as."""

# A `.vmtrec` has the same columns for summaries, trades and transfers.
TRADE_FIELDS = tuple(COLUMN_KINDS["trades"])
TRANSFER_FIELDS = tuple(COLUMN_KINDS["transfers"])[1:]


def check_columns(table: str, groups: list[Any]) -> None:
    """Raise an error unless `groups` of columns hold each required one once, of a valid type."""
    kinds, seen = COLUMN_KINDS[table], set()
    for _, _, columns in groups:
        if not columns:
            raise ValueError("a group has no columns")
        for name, kind, base, detail in columns:
            field, dot, _ = name.partition(".")
            allowed = kinds.get(name) or (MAPPING_KINDS if dot else OPTIONAL_KINDS).get(field)
            if (allowed and kind not in allowed) or type(base) is not int:
                raise ValueError(f"column {name[:40]!r} is of the wrong kind")
            if kind == TEXT and not all(issubclass(t, str | None) for t in set(map(type, detail))):
                raise ValueError(f"column {name[:40]!r} holds a name that is not text")
            if name in seen:
                raise ValueError(f"column {name[:40]!r} is there twice")
            seen.add(name)
    if len(seen) > MAX_COLUMNS + len(kinds) + len(OPTIONAL_KINDS):
        raise ValueError(f"a table has more than the limit of {MAX_COLUMNS:,} columns")
    if not seen.issuperset(kinds):
        raise ValueError("a column is missing")

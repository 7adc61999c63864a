"""The columns of a `.vmtplay`. Both the writer and the reader check them.

They are written out here, and never derived from the records of `model`. A record can thus gain a
field while every file of version 1, which lacks it, still opens.
"""

from typing import Any

from vmt_recorder.limits import MAX_COLUMNS

ID, WHOLE, POOLED, TEXT = range(4)
_TEXT_TYPES = frozenset((str, type(None)))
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
}
"""The agents' columns of any number, named like `carrying.fish`."""
OPTIONAL_KINDS = {"heading": _NUMBER}
"""The agents' columns that are left out where no agent has a value. Version 1.0 has none."""
KINDS = {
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
"""The columns that every table has, each with the types that it may be stored as."""

TRADE_FIELDS = tuple(KINDS["trades"])
TRANSFER_FIELDS = tuple(KINDS["transfers"])[1:]


def check_columns(table: str, groups: list[Any]) -> None:
    """Raise one of `MALFORMED` unless the table has each of its columns, once and of its kind."""
    kinds, seen = KINDS[table], set()
    for _, _, columns in groups:
        if not columns:
            raise ValueError("a group has no columns")
        for name, kind, base, detail in columns:
            field, dot, _ = name.partition(".")
            allowed = kinds.get(name) or (MAPPING_KINDS if dot else OPTIONAL_KINDS).get(field)
            if (allowed and kind not in allowed) or type(base) is not int:
                raise ValueError(f"column {name[:40]!r} is of the wrong kind")
            if kind == TEXT and not _all_text(detail):
                raise ValueError(f"column {name[:40]!r} holds a name that is not text")
            if name in seen:
                raise ValueError(f"column {name[:40]!r} is there twice")
            seen.add(name)
    if len(seen) > MAX_COLUMNS + len(kinds) + len(OPTIONAL_KINDS):
        raise ValueError(f"a table has more than the limit of {MAX_COLUMNS:,} columns")
    if not seen.issuperset(kinds):
        raise ValueError("a column is missing")


def _all_text(names: list[Any]) -> bool:
    types = set(map(type, names))
    return types <= _TEXT_TYPES or all(issubclass(each, str) for each in types - _TEXT_TYPES)

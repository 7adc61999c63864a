"""The columns that a block's tables must have. The writer and the reader both check them."""

from dataclasses import fields
from typing import Any

from vmt_recorder.limits import MAX_COLUMNS
from vmt_recorder.model.columns import ID_FIELDS, MAPPING_FIELDS, TEXT_FIELDS, AgentColumns
from vmt_recorder.model.records import StepSummary, TradeRecord
from vmt_recorder.playback.table_encoding import ID, POOLED, TEXT, WHOLE

SUMMARY_FIELDS = tuple(field.name for field in fields(StepSummary))[1:]
TRADE_FIELDS = tuple(field.name for field in fields(TradeRecord))[1:]
MAPPING_PREFIXES = tuple(f"{field}." for field in MAPPING_FIELDS)
_TEXT_TYPES = frozenset((str, type(None)))
_NUMBER = (WHOLE, POOLED)
KINDS = {
    "agents": {
        **dict.fromkeys(set(AgentColumns.__slots__) - set(MAPPING_FIELDS), _NUMBER),
        **dict.fromkeys(ID_FIELDS, (ID,)),
        **dict.fromkeys(TEXT_FIELDS, (TEXT,)),
    },
    "resources": {"x": _NUMBER, "y": _NUMBER, "type": (TEXT,), "quantity": _NUMBER},
    "trades": {
        **dict.fromkeys(TRADE_FIELDS, _NUMBER),
        **dict.fromkeys(("agent1_id", "agent2_id"), (ID,)),
        **dict.fromkeys(("good_from_agent1", "good_from_agent2", "source"), (TEXT,)),
    },
}


def check_columns(table: str, groups: list[Any]) -> None:
    """Raise one of `MALFORMED` unless the table has each of its columns, once and of its kind."""
    kinds, seen = KINDS[table], set()
    for _, _, columns in groups:
        if not columns:
            raise ValueError("a group has no columns")
        for name, kind, base, detail in columns:
            allowed = kinds.get(name) or (_NUMBER if name.startswith(MAPPING_PREFIXES) else None)
            if (allowed and kind not in allowed) or type(base) is not int:
                raise ValueError(f"column {name[:40]!r} is of the wrong kind")
            if kind == TEXT and not _all_text(detail):
                raise ValueError(f"column {name[:40]!r} holds a name that is not text")
            if name in seen:
                raise ValueError(f"column {name[:40]!r} is there twice")
            seen.add(name)
    if len(seen) > MAX_COLUMNS + len(kinds):
        raise ValueError(f"a table has more than the limit of {MAX_COLUMNS:,} columns")
    if not seen.issuperset(kinds):
        raise ValueError("a column is missing")


def _all_text(names: list[Any]) -> bool:
    types = set(map(type, names))
    return types <= _TEXT_TYPES or all(issubclass(each, str) for each in types - _TEXT_TYPES)

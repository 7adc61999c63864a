"""Packing one step's values into bytes, and joining many packed steps into NumPy columns.

A simulation step empties the processor's caches, after which every NumPy call costs as much as
reading a hundred attributes. So a step only packs its values, and NumPy sees a block of steps.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any

import numpy as np

from vmt_recorder.model.large_integers import exact_digits_column
from vmt_recorder.model.values import (
    ABSENT,
    Categorical,
    Floats,
    Texts,
    pack_ids,
    pack_numbers,
    to_optional_text,
    to_text,
)

PackedNumbers = bytes | bytearray
PackedTable = dict[str, Any]
"""One step's table, as columns by name, such as `x` or `carrying.fish`.

Numbers and ids are `bytes` with eight per row, or a `bytearray` with one per row. Text is a
sequence or a `Categorical`. Every table has `x`, and an all-missing column may be left out.
A table must not be modified once it is built.
"""

EDITABLE_FIELDS = ("id", "x", "y", "utility", "partner", "carrying", "stored")
"""The agent fields that are checked for edits made between two steps."""

_ID_COLUMNS = ("id", "partner", "counterpart")
_PLAIN_TEXT = {str, type(None)}


def row_count(table: PackedTable) -> int:
    column = table["x"]
    return len(column) // 8 if type(column) is bytes else len(column)


def pack_small_numbers(values: Sequence[Any]) -> PackedNumbers:
    """Pack numbers as one byte each if all are integers from 0 to 255, which is much faster."""
    try:
        return bytearray(values)
    except (TypeError, ValueError):
        return pack_numbers(values)


def unpack_numbers(packed: PackedNumbers) -> Floats:
    if type(packed) is bytes:
        return np.frombuffer(packed, np.float64)
    return np.frombuffer(packed, np.uint8).astype(np.float64)


def copy_texts(values: Sequence[Any]) -> Sequence[str | None]:
    """Return the values as strings or None. The result may be `values` itself, not a copy."""
    if _PLAIN_TEXT.issuperset(map(type, values)):
        return values
    # By identity, since members of two enums of integers may be equal though their names are not.
    keys = list(map(id, values))
    distinct = dict(zip(keys, values, strict=True))
    text = dict(zip(distinct, map(to_optional_text, distinct.values()), strict=True))
    return list(map(text.__getitem__, keys))


def pack_points(pairs: Sequence[Any]) -> tuple[PackedNumbers, PackedNumbers]:
    """Pack (x, y) positions, any of which may be None, as an x column and a y column."""
    x = [ABSENT if pair is None else pair[0] for pair in pairs]
    y = [ABSENT if pair is None else pair[1] for pair in pairs]
    return pack_small_numbers(x), pack_small_numbers(y)


def group_by_key(mappings: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    """Convert one mapping per row, such as inventories, to one list of values per key."""
    keys: set[Any] = set().union(*mappings)
    return {key: [mapping.get(key) for mapping in mappings] for key in keys}


def pack_mapping_field(field: str, lists: Mapping[Any, Sequence[Any]]) -> PackedTable:
    """Pack a mapping field as one column per key, named `field.key` and sorted by name."""
    table: PackedTable = {}
    for key, values in lists.items():
        table |= pack_number_column(f"{field}.{to_text(key)}", values)
    return dict(sorted(table.items()))


def pack_number_column(name: str, values: Sequence[Any]) -> PackedTable:
    """Pack a column of numbers, plus a text column for any integers that floats would round."""
    packed = pack_small_numbers(values) if type(values) is list else pack_numbers(values)
    if not isinstance(packed, bytes):
        return {name: packed}
    return {name: packed, **exact_digits_column(name, values, packed)}


def select_fields(fields: Collection[str], table: PackedTable) -> PackedTable:
    """Return only the columns of these fields, so that `carrying` selects `carrying.fish`."""
    return {name: cells for name, cells in table.items() if name.partition(".")[0] in fields}


def nest_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Group dotted columns such as `carrying.fish` into one nested dict per field."""
    fields: dict[str, Any] = {}
    for name, column in columns.items():
        field, dot, key = name.partition(".")
        (fields.setdefault(field, {}) if dot else fields)[key if dot else field] = column
    return fields


def join_columns(tables: Sequence[PackedTable], fields: Collection[str]) -> dict[str, Any]:
    """Concatenate steps' byte-packed tables into NumPy columns, keeping only `fields`."""
    layouts = dict.fromkeys(map(tuple, tables))
    names = list(dict.fromkeys(chain.from_iterable(layouts)))
    rows = map(dict.values, tables) if len(layouts) == 1 else (map(c.get, names) for c in tables)
    columns = zip(names, zip(*rows, strict=True), strict=True)
    wanted = ((name, parts) for name, parts in columns if name.partition(".")[0] in fields)
    return {name: _join_column(name, parts, tables) for name, parts in wanted}


def _join_column(name: str, parts: Sequence[Any], tables: Sequence[PackedTable]) -> Any:
    """Concatenate one column's `parts`, one per table, filling in where a table has none."""
    kinds, is_id = set(map(type, parts)), name in _ID_COLUMNS
    if kinds == {bytearray}:
        return unpack_numbers(bytearray().join(parts))
    is_text = kinds.isdisjoint((bytes, bytearray))
    if type(None) in kinds:
        blank = [None] if is_text else pack_ids([None]) if is_id else pack_numbers([None])
        parts = [table.get(name, blank * row_count(table)) for table in tables]
    if is_text:
        return _join_text_columns(parts, Categorical in kinds).map(to_optional_text)
    if bytearray in kinds:
        parts = [part if type(part) is bytes else pack_numbers(part) for part in parts]
    return np.frombuffer(b"".join(parts), np.int64 if is_id else np.float64)


def _join_text_columns(parts: Sequence[Any], any_categorical: bool) -> Texts:
    if any_categorical:
        columns = [p if isinstance(p, Categorical) else Categorical.from_values(p) for p in parts]
        return Categorical.join(columns)
    if parts.count(parts[0]) == len(parts):
        first = Categorical.from_values(parts[0])
        return Categorical(np.frombuffer(first.codes.tobytes() * len(parts), np.int64), first.names)
    return Categorical.from_values(reduce(iadd, parts, []))

"""One step's table, copied out of a host in plain Python, and many of them joined into columns.

A host's step empties the processor's caches, after which every NumPy call costs as much as
reading a hundred attributes. So a step only packs its values, and NumPy sees a block of steps.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any

import numpy as np

from vmt_recorder.model.large_integers import exact_digits
from vmt_recorder.model.values import (
    ABSENT,
    Coded,
    Texts,
    optional_text,
    packed_ids,
    packed_numbers,
    text_of,
)

Copy = dict[str, Any]
"""Columns by name, such as `x` or `carrying.fish`. Numbers and ids are `bytes`, eight a row, or a
`bytearray` of one a row. Text is a sequence or `Coded`. Every table has `x`; a column in which no
row has a value may be left out. Nothing in a copy is ever changed."""

EDITABLE_FIELDS = ("id", "x", "y", "utility", "partner", "carrying", "stored")
"""The agents' fields in which a change between two steps is looked for."""

_ID_COLUMNS = ("id", "partner", "counterpart")
_PLAIN_TEXT = {str, type(None)}


def row_count(copy: Copy) -> int:
    column = copy["x"]
    return len(column) // 8 if type(column) is bytes else len(column)


def small_numbers(values: Sequence[Any]) -> bytes | bytearray:
    """For a column that is likely to hold only whole numbers below 256, which copy much faster."""
    try:
        return bytearray(values)
    except (TypeError, ValueError):
        return packed_numbers(values)


def texts(values: Sequence[Any]) -> Sequence[str | None]:
    """A column of text, from a list that nothing else holds."""
    if _PLAIN_TEXT.issuperset(map(type, values)):
        return values
    # By identity, since members of two enums of integers may be equal though their names are not.
    keys = list(map(id, values))
    distinct = dict(zip(keys, values, strict=True))
    text = dict(zip(distinct, map(optional_text, distinct.values()), strict=True))
    return list(map(text.__getitem__, keys))


def packed_points(pairs: Sequence[Any]) -> tuple[bytes, bytes]:
    """The two columns of positions that may be None."""
    x = [ABSENT if pair is None else pair[0] for pair in pairs]
    y = [ABSENT if pair is None else pair[1] for pair in pairs]
    return packed_numbers(x), packed_numbers(y)


def by_key(mappings: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    """One mapping a row, such as inventories, as one list a key."""
    keys: set[Any] = set().union(*mappings)
    return {key: [mapping.get(key) for mapping in mappings] for key in keys}


def named_numbers(field: str, lists: Mapping[Any, Sequence[Any]]) -> Copy:
    """The columns of a field that is a mapping, in order of their names."""
    copy: Copy = {}
    for key, values in lists.items():
        copy |= number_columns(f"{field}.{text_of(key)}", values)
    return dict(sorted(copy.items()))


def number_columns(name: str, values: Sequence[Any]) -> Copy:
    """The column of these numbers, and the exact digits of any integers that it would round."""
    packed = packed_numbers(values)
    return {name: packed, **exact_digits(name, values, packed)}


def only(fields: Collection[str], copy: Copy) -> Copy:
    return {name: cells for name, cells in copy.items() if name.partition(".")[0] in fields}


def by_field(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The columns as the fields of a table, with those like `carrying.fish` in their mappings."""
    fields: dict[str, Any] = {}
    for name, column in columns.items():
        field, dot, key = name.partition(".")
        (fields.setdefault(field, {}) if dot else fields)[key if dot else field] = column
    return fields


def join_columns(copies: Sequence[Copy], fields: Collection[str]) -> dict[str, Any]:
    """The columns of these fields, each with its rows in all the copies end to end."""
    layouts = dict.fromkeys(map(tuple, copies))
    names = list(dict.fromkeys(chain.from_iterable(layouts)))
    rows = map(dict.values, copies) if len(layouts) == 1 else (map(c.get, names) for c in copies)
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return {n: _join(n, parts, copies) for n, parts in columns if n.partition(".")[0] in fields}


def _join(name: str, parts: Sequence[Any], copies: Sequence[Copy]) -> Any:
    kinds, is_id = set(map(type, parts)), name in _ID_COLUMNS
    if kinds == {bytearray}:
        return np.frombuffer(b"".join(parts), np.uint8).astype(np.float64)
    is_text = kinds.isdisjoint((bytes, bytearray))
    if type(None) in kinds:
        blank = [None] if is_text else packed_ids([None]) if is_id else packed_numbers([None])
        parts = [copy.get(name, blank * row_count(copy)) for copy in copies]
    if is_text:
        return _join_texts(parts, Coded in kinds).map(optional_text)
    if bytearray in kinds:
        parts = [part if type(part) is bytes else packed_numbers(part) for part in parts]
    return np.frombuffer(b"".join(parts), np.int64 if is_id else np.float64)


def _join_texts(parts: Sequence[Any], any_coded: bool) -> Texts:
    if any_coded:
        return Coded.join([part if isinstance(part, Coded) else Coded.of(part) for part in parts])
    if parts.count(parts[0]) == len(parts):
        first = Coded.of(parts[0])
        return Coded(np.frombuffer(first.codes.tobytes() * len(parts), np.int64), first.names)
    return Coded.of(reduce(iadd, parts, []))

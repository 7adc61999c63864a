"""One step's table, copied out of a host in plain Python, and many of them joined into columns.

A host's step empties the processor's caches, after which every NumPy call costs as much as
reading a hundred attributes. So a step only packs its values, and NumPy sees a block of steps.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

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
"""Columns by name, such as `x` or `carrying.fish`. Numbers and ids are packed, and text is a
sequence or `Coded`. Every table has `x`; a column in which no row has a value may be left out.
Nothing in a copy is ever changed."""

EDITABLE_FIELDS = ("id", "x", "y", "utility", "partner", "carrying", "stored")
"""The agents' fields in which a change between two steps is looked for."""

_ID_COLUMNS = ("id", "partner", "counterpart")
_PLAIN_TEXT = {str, type(None)}
_NOWHERE = ABSENT, ABSENT


def row_count(copy: Copy) -> int:
    return len(copy["x"]) // 8


def texts(values: Sequence[Any]) -> Sequence[str | None]:
    """A column of text, from a list that nothing else holds."""
    is_plain = _PLAIN_TEXT.issuperset(map(type, {*values}))
    return values if is_plain else list(map(optional_text, values))


def packed_points(pairs: Iterable[Any]) -> tuple[bytes, bytes]:
    """The two columns of positions that may be None."""
    known = [_NOWHERE if pair is None else pair for pair in pairs]
    return packed_numbers([pair[0] for pair in known]), packed_numbers([pair[1] for pair in known])


def by_key(mappings: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    """One mapping a row, such as inventories, as one list a key."""
    keys: set[Any] = set().union(*mappings)
    return {key: [mapping.get(key) for mapping in mappings] for key in keys}


def named_numbers(field: str, lists: Mapping[Any, Sequence[Any]]) -> Copy:
    """The columns of a field that is a mapping, in order of their names."""
    return dict(sorted([(f"{field}.{text_of(k)}", packed_numbers(v)) for k, v in lists.items()]))


def only(fields: Collection[str], copy: Copy) -> Copy:
    return {name: cells for name, cells in copy.items() if name.partition(".")[0] in fields}


def join_copies(copies: Sequence[Copy], fields: Collection[str]) -> dict[str, Any]:
    """These fields of the copies end to end, as NumPy columns or mappings of them."""
    joined: dict[str, Any] = {}
    for name in dict.fromkeys(chain.from_iterable(copies)):
        field, dot, key = name.partition(".")
        if field in fields:
            into = joined.setdefault(field, {}) if dot else joined
            into[key if dot else field] = _join_column(name, copies)
    return joined


def _join_column(name: str, copies: Sequence[Copy]) -> Any:
    parts = [copy.get(name) for copy in copies]
    is_text = not isinstance(next(part for part in parts if part is not None), bytes)
    if None in parts:
        pack: Any = packed_ids if name in _ID_COLUMNS else packed_numbers
        blank = [None] if is_text else pack([None])
        parts = [copy.get(name, blank * row_count(copy)) for copy in copies]
    if is_text:
        return _join_texts(parts).map(optional_text)
    packed: list[Any] = parts
    return np.frombuffer(b"".join(packed), np.int64 if name in _ID_COLUMNS else np.float64)


def _join_texts(parts: list[Any]) -> Texts:
    distinct = {id(part): part for part in parts}
    if len(distinct) == len(parts) and not any(isinstance(part, Coded) for part in parts):
        return Coded.of(list(chain.from_iterable(parts)))
    coded = {key: p if isinstance(p, Coded) else Coded.of(p) for key, p in distinct.items()}
    return Coded.join([coded[id(part)] for part in parts])

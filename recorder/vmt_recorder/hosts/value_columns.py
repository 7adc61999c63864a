"""Sorting a simulation's arbitrary Python values into numeric columns and text columns."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from enum import Enum
from functools import lru_cache
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from vmt_recorder.model.copies import PackedTable, copy_texts, pack_number_column
from vmt_recorder.model.large_integers import is_large_integer
from vmt_recorder.model.model_values import ModelValue
from vmt_recorder.model.values import as_float, to_text

TEXT_TYPES = str, Enum
_VECTOR_TYPES = tuple, np.ndarray
_BUILTIN_NUMBER_TYPES = {bool, float, int}
_MAX_VECTOR_LENGTH = 4
_MAX_DICT_KEYS = 16


is_number_type: Callable[[Any], bool] = lru_cache(maxsize=256)(
    lambda cls: issubclass(cls, Real) or cls.__name__ in ("Decimal", "bool")
)
"""Return whether a class is a real number type, counting `Decimal` and NumPy's `bool`."""


class ValueColumns:
    """Builds the agents' `attributes` (number) and `states` (text) columns from named values."""

    def __init__(self) -> None:
        self.columns: PackedTable = {}
        self.unstorable: set[str] = set()
        """The names under which some values were neither numbers nor text, and were left out."""

    def add(self, name: str, values: Sequence[Any], types: set[type] | None = None) -> None:
        """Add one value, or None, per agent. Short vectors and small dicts become many columns.

        A caller that already has the `types` of the values can pass them.
        """
        types = (types or set(map(type, values))) - {type(None)}
        if types and types <= _BUILTIN_NUMBER_TYPES:
            self._add_numbers(name, values)
            return
        stored: set[type] = set()
        for matching, store in (
            (set(filter(is_number_type, types)), self._add_numbers),
            ({cls for cls in types if issubclass(cls, (*TEXT_TYPES, date))}, self._add_text),
            ({cls for cls in types if issubclass(cls, _VECTOR_TYPES)}, self._add_vectors),
            ({cls for cls in types if issubclass(cls, Mapping)}, self._add_dicts),
        ):
            if matching:
                store(name, values if matching == types else _blank_other_types(values, matching))
                stored |= matching
        if stored != types:
            self.unstorable.add(name)

    def _add_numbers(self, name: str, values: Sequence[Any]) -> None:
        self.columns |= pack_number_column(f"attributes.{name}", values)

    def _add_text(self, name: str, values: Sequence[Any]) -> None:
        self.columns[f"states.{name}"] = copy_texts(values)

    def _add_vectors(self, name: str, values: Sequence[Any]) -> None:
        if fields := getattr(next(v for v in values if v is not None), "_fields", None):
            self._add_dicts(name, [v and dict(zip(fields, v, strict=False)) for v in values])
            return
        rows = [() if value is None else leading_components(value) for value in values]
        if (length := max(map(len, rows))) > _MAX_VECTOR_LENGTH:
            self.unstorable.add(name)
            return
        for n in range(length):
            self._add_element(name, f"[{n}]", [row[n] if n < len(row) else None for row in rows])

    def _add_dicts(self, name: str, values: Sequence[Any]) -> None:
        keys = dict.fromkeys(chain.from_iterable(filter(None, values)))
        if len(keys) > _MAX_DICT_KEYS or not all(isinstance(key, str | int | Enum) for key in keys):
            self.unstorable.add(name)
            return
        for key in keys:
            self._add_element(name, f".{to_text(key)}", [v.get(key) if v else None for v in values])

    def _add_element(self, name: str, suffix: str, values: list[Any]) -> None:
        """Add the column for one vector component or dict key, unless it is itself a container."""
        if any(issubclass(cls, (*_VECTOR_TYPES, Mapping)) for cls in set(map(type, values))):
            self.unstorable.add(name)
        else:
            self.add(name + suffix, values)


def copy_model_values(given: Mapping[Any, Any]) -> tuple[dict[str, ModelValue], list[str]]:
    """Return a model's values as plain numbers, text and dates, and the names of any others."""
    values: dict[str, ModelValue] = {}
    unstorable = []
    for name, value in given.items():
        if type(value) in _BUILTIN_NUMBER_TYPES or type(value) is date:
            values[to_text(name)] = value
        elif isinstance(value, date):
            # pandas has a date, NaT, that stands for none and is unequal to itself.
            if value == value:
                plain = datetime if isinstance(value, datetime) else date
                values[to_text(name)] = plain.fromisoformat(value.isoformat())
        elif isinstance(value, TEXT_TYPES):
            values[to_text(name)] = to_text(value)
        elif is_number_type(type(value)):
            values[to_text(name)] = int(value) if is_large_integer(value) else as_float(value)
        elif value is not None:
            unstorable.append(to_text(name))
    return values, unstorable


def leading_components(vector: Any) -> Sequence[Any]:
    """Return a vector's first components: one more than can be stored, to detect long vectors."""
    sequence = np.atleast_1d(vector) if isinstance(vector, np.ndarray) else vector
    return list(sequence[: _MAX_VECTOR_LENGTH + 1])


def _blank_other_types(values: Sequence[Any], types: set[type]) -> list[Any]:
    """Return `values` with None in place of each one whose type is not in `types`."""
    return [value if type(value) in types else None for value in values]

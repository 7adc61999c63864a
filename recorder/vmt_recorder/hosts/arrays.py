"""The adapter and reader for a model that keeps its agents' state in NumPy arrays."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.adapter_reader import AdapterReader
from vmt_recorder.hosts.value_columns import ValueColumns
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, PackedTable, select_fields
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.large_integers import exact_digits_column
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import (
    Categorical,
    Texts,
    absent_column,
    text_column,
    to_optional_text,
    to_text,
)
from vmt_recorder.model.world import metadata_goods


class ArrayAdapter(HostAdapter):
    """The adapter for a model that keeps one array per agent variable. Only `arrays` is required.

    No Python object is created per agent, and the `.vmtrec` defaults to the SUMMARY level.
    """

    @abstractmethod
    def arrays(self) -> Mapping[str, ArrayLike]:
        """Return equal-length arrays by name. The recorder copies them.

        `id`, `x`, `y`, `kind`, `label`, `utility` and `heading` mean what they do in a
        `PlaybackAgentState`, and the `goods` of the metadata are holdings. The rest are attributes
        or, if text, states.
        """

    def agents(self) -> Iterable[PlaybackAgentState]:
        columns, _ = _copy_arrays(self.arrays(), metadata_goods(self.metadata()))
        return AgentColumns.from_copies([columns]).records()


class ArrayReader(AdapterReader):
    """Copies the arrays of an `ArrayAdapter` directly into columns."""

    default_level = RecordingLevel.SUMMARY

    def __init__(self, adapter: ArrayAdapter) -> None:
        super().__init__(adapter)
        self.unknown_counts += ("collections",)
        self.get_arrays, self._goods = adapter.arrays, metadata_goods(adapter.metadata())

    def copy_editable_fields(self) -> PackedTable:
        """Copy only the ids, positions, utility and goods, to detect changes between steps."""
        given = self.get_arrays()
        # The first array gives the number of agents, even if none of the others is there.
        wanted = ("id", "x", "y", "utility", *self._goods, next(iter(given), None))
        arrays = {name: array for name, array in given.items() if name in wanted}
        return select_fields(EDITABLE_FIELDS, _copy_arrays(arrays, self._goods)[0])

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        columns, unstorable = _copy_arrays(self.get_arrays(), self._goods)
        for name in sorted(unstorable):
            message = f"The array {name!r} holds neither numbers nor text, and is left out."
            self.report_omission(message)
        return columns


def _copy_arrays(
    given: Mapping[str, ArrayLike], goods: tuple[str, ...]
) -> tuple[PackedTable, set[str]]:
    """Return the arrays as agent columns, and the names of the arrays that cannot be stored."""
    arrays = _checked_arrays(given)
    ids = arrays.pop("id") if "id" in arrays else np.arange(len(arrays["x"]))
    if len(ids) and ids.dtype.kind not in "iu":
        raise ValueError(f"'id' holds {ids.dtype}, not integers")
    columns: PackedTable = {"id": ids.astype(np.int64, copy=False).tobytes()}
    for name in arrays.keys() & ("x", "y", "utility", "heading"):
        columns[name] = arrays.pop(name).astype(np.float64, copy=False).tobytes()
    others = ValueColumns()
    for name, array in arrays.items():
        if name in ("kind", "label"):
            columns[name] = _to_text_column(array)
        elif name in goods or array.dtype.kind in "biuf":
            field = "carrying" if name in goods else "attributes"
            columns |= _pack_exact_numbers(f"{field}.{name}", array)
        elif array.dtype.kind in "UT":
            columns[f"states.{name}"] = _to_text_column(array)
        else:
            others.add(name, array.tolist())
    return dict(sorted((columns | others.columns).items())), others.unstorable


def _checked_arrays(given: Mapping[str, ArrayLike]) -> dict[str, Any]:
    """Return NumPy arrays by name, always with an `x`. Raise unless they are equally long."""
    arrays = {to_text(name): np.asarray(array) for name, array in given.items()}
    if not arrays:
        raise ValueError("arrays() gives no array")
    if len(missing := [name for name in ("x", "y") if name not in arrays]) == 1:
        raise ValueError(f"arrays() gives no {missing[0]!r}")
    arrays.setdefault("x", absent_column(next(iter(arrays.values())).size))
    for name, array in arrays.items():
        if array.shape != (arrays["x"].size,):
            raise ValueError(f"{name!r} has the shape {array.shape}, not ({arrays['x'].size},)")
    return arrays


def _pack_exact_numbers(name: str, array: Any) -> PackedTable:
    """Return a float column, plus a text column for any integers too large for a float."""
    packed = array.astype(np.float64, copy=False).tobytes()
    digits = exact_digits_column(name, array, packed) if array.dtype.kind in "iuO" else {}
    return {name: packed, **digits}


def _to_text_column(array: Any) -> Texts:
    if array.dtype.kind == "O":
        return text_column(array.tolist())
    names, codes = np.unique(array, return_inverse=True)
    return Categorical(codes.astype(np.int64), tuple(map(to_optional_text, names.tolist())))

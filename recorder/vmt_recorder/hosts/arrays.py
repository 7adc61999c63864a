"""The adapter for a model whose state is arrays, and its reader."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vmt_recorder.hosts.adapter import AdapterReader, HostAdapter
from vmt_recorder.hosts.public_values import Columns
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.copies import EDITABLE_FIELDS, Copy, only
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.large_integers import exact_digits
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import Coded, Texts, optional_text, text_column, text_of
from vmt_recorder.model.world import goods_named

_NUMBER_FIELDS = ("x", "y", "utility", "heading")
_TEXT_FIELDS = ("kind", "label")


class ArrayAdapter(HostAdapter):
    """Reads a model that keeps one array for each thing about its agents. Only `arrays` is needed.

    No object is made for an agent, and the `.vmtrec` is at SUMMARY unless a level is asked for.
    """

    @abstractmethod
    def arrays(self) -> Mapping[str, ArrayLike]:
        """Arrays of one length: `x`, `y`, and any others. They are copied.

        `id`, `kind`, `label`, `utility` and `heading` mean what they do in a `PlaybackAgentState`,
        and the `goods` of the metadata are holdings. The rest are attributes or, if text, states.
        """

    def agents(self) -> Iterable[PlaybackAgentState]:
        copy = _copy(self.arrays(), goods_named(self.metadata()), set())
        return AgentColumns.from_copies([copy]).records()


class ArrayReader(AdapterReader):
    default_level = RecordingLevel.SUMMARY

    def __init__(self, adapter: ArrayAdapter) -> None:
        super().__init__(adapter)
        self.unknown += ("collections",)
        self._arrays, self._goods = adapter.arrays, goods_named(adapter.metadata())

    def look(self) -> Copy:
        wanted = ("id", "x", "y", "utility", *self._goods)
        arrays = {name: array for name, array in self._arrays().items() if name in wanted}
        return only(EDITABLE_FIELDS, _copy(arrays, self._goods, set()))

    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        unstorable: set[str] = set()
        agents = _copy(self._arrays(), self._goods, unstorable)
        for name in sorted(unstorable):
            self.report(
                f"The array {name!r} holds neither numbers nor text, and is left out.", None
            )
        return agents


def _copy(given: Mapping[str, ArrayLike], goods: tuple[str, ...], unstorable: set[str]) -> Copy:
    arrays = {text_of(name): np.asarray(array) for name, array in given.items()}
    if lacking := [name for name in ("x", "y") if name not in arrays]:
        raise ValueError(f"arrays() gives no {lacking[0]!r}")
    for name, array in arrays.items():
        if array.shape != (arrays["x"].size,):
            raise ValueError(f"{name!r} has the shape {array.shape}, not ({arrays['x'].size},)")
    ids = arrays.pop("id") if "id" in arrays else np.arange(len(arrays["x"]))
    if len(ids) and ids.dtype.kind not in "iu":
        raise ValueError(f"'id' holds {ids.dtype}, not integers")
    copy: Copy = {"id": ids.astype(np.int64, copy=False).tobytes()}
    copy |= {name: _numbers(arrays.pop(name)) for name in _NUMBER_FIELDS if name in arrays}
    copy |= {name: _texts(arrays.pop(name)) for name in _TEXT_FIELDS if name in arrays}
    for good in sorted(arrays.keys() & goods):
        copy |= _amounts(f"carrying.{good}", arrays.pop(good))
    others = Columns(unstorable)
    for name, array in arrays.items():
        if array.dtype.kind in "biuf":
            others.copy |= _amounts(f"attributes.{name}", array)
        elif array.dtype.kind in "UT":
            others.copy[f"states.{name}"] = _texts(array)
        else:
            others.add(name, array.tolist())
    return copy | dict(sorted(others.copy.items()))


def _numbers(array: Any) -> bytes:
    return bytes(array.astype(np.float64, copy=False).tobytes())


def _amounts(name: str, array: Any) -> Copy:
    packed = _numbers(array)
    return {
        name: packed,
        **(exact_digits(name, array, packed) if array.dtype.kind in "iuO" else {}),
    }


def _texts(array: Any) -> Texts:
    if array.dtype.kind == "O":
        return text_column(array.tolist())
    names, codes = np.unique(array, return_inverse=True)
    return Coded(codes.astype(np.int64), tuple(map(optional_text, names.tolist())))

"""Ways to skip work on values that are the same as at the previous step."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from vmt_recorder.model.values import Coded

T = TypeVar("T")
Word = TypeVar("Word", bound=Hashable)

_MOST_WORDS = 256
_UNCHANGEABLE = {int, float, str, bool, type(None)}


class WordCodes(dict[Any, int], Generic[Word]):
    """Turns a column of few distinct values into codes. Each value is translated only once."""

    def __init__(self, translate: Callable[[Any], Word]) -> None:
        self._translate = translate
        self._words: tuple[Word, ...] = ()

    def __missing__(self, value: Any) -> int:
        if len(self._words) >= _MOST_WORDS:
            raise OverflowError
        self._words += (self._translate(value),)
        code = self[value] = len(self._words) - 1
        return code

    def code(self, values: Sequence[Any]) -> Coded[Word]:
        try:
            codes = bytes(map(self.__getitem__, values))
        except OverflowError:
            self.clear()
            self._words = ()
            return Coded.of(values).map(self._translate)
        return Coded(np.frombuffer(codes, np.uint8).astype(np.int64), self._words)


class CachedColumn(Generic[T]):
    """Builds a column, or gives the last one again if it is asked for the same values."""

    def __init__(self, build: Callable[[list[Any]], T]) -> None:
        self._build = build
        self._last: tuple[list[Any], T] | None = None

    def __call__(self, values: list[Any]) -> T:
        if self._last is not None and values == self._last[0]:
            return self._last[1]
        column = self._build(values)
        self._last = (values, column) if all(map(_cannot_change, set(map(type, values)))) else None
        return column


def _cannot_change(kind: type) -> bool:
    return kind in _UNCHANGEABLE or getattr(
        getattr(kind, "__dataclass_params__", None), "frozen", False
    )

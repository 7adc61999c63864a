"""Single values and single columns: how absence, text and host types are represented."""

import dataclasses
import math
import numbers
import struct
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from itertools import accumulate
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.limits import MAX_NESTING

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Rows = Ints | Mask | slice

T = TypeVar("T", bound=Hashable, covariant=True)
U = TypeVar("U", bound=Hashable)

ABSENT_BITS = 0x7FF8_0000_0000_0A85
ABSENT: float = struct.unpack("<d", struct.pack("<q", ABSENT_BITS))[0]
"""What a number column holds for None. It is a NaN, yet told apart from a host's own NaN."""

NO_AGENT = -(2**63)
"""What an id column holds for None."""

LARGEST_EXACT_INTEGER = 2**53


def number_column(values: Sequence[Any]) -> Floats:
    """Copy numbers of any host type, or None, into a column."""
    layout = f"{len(values)}d"
    try:
        packed = struct.pack(layout, *values)
    except struct.error:
        packed = struct.pack(layout, *[ABSENT if v is None else as_float(v) for v in values])
    return np.frombuffer(packed, np.float64)


def as_float(value: Any) -> float:
    """The nearest float, which for an integer of over 308 digits is infinite."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def storable_number(value: Any) -> float | None:
    """A number as both files will give it back: a large integer as the nearest float."""
    exact = value is None or (type(value) is int and abs(value) <= LARGEST_EXACT_INTEGER)
    return value if exact else as_float(value)


def id_column(values: Iterable[Any]) -> Ints:
    """Copy agent ids, or None, into a column."""
    ids = [NO_AGENT if value is None else value for value in values]
    try:
        return np.frombuffer(struct.pack(f"{len(ids)}q", *ids), np.int64)
    except struct.error as error:
        raise ValueError("an agent's id must be an integer that fits in 64 bits") from error


def named_columns(mappings: Sequence[Mapping[Any, Any]]) -> dict[str, Floats]:
    """Copy one mapping a row, such as inventories, into one column a key."""
    # Nearly always, every row has exactly the keys of the first.
    if {*map(type, mappings)} == {dict} and len({*map(len, mappings)}) == 1:
        with suppress(KeyError):
            return _by_name({key: [mapping[key] for mapping in mappings] for key in mappings[0]})
    keys: set[Any] = set().union(*mappings)
    return _by_name({key: [mapping.get(key, ABSENT) for mapping in mappings] for key in keys})


def _by_name(lists: dict[Any, list[Any]]) -> dict[str, Floats]:
    return dict(
        sorted({text_of(key): number_column(values) for key, values in lists.items()}.items())
    )


def absent_column(length: int) -> Floats:
    return np.full(length, ABSENT)


def is_absent(column: Floats) -> Mask:
    mask: Mask = column.view(np.int64) == ABSENT_BITS
    return mask


def tidy(value: float) -> float:
    """A whole number as an `int`, so that a count of 3 is not shown as 3.0."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER
    return int(value) if whole else value


def column_values(column: Floats, *, whole: bool = True) -> list[Any]:
    """A column as Python numbers and None. With `whole`, whole numbers come back as `int`."""
    values: list[Any] = list(map(tidy, column.tolist())) if whole else column.tolist()
    for row in np.flatnonzero(is_absent(column)).tolist():
        values[row] = None
    return values


def id_values(column: Ints) -> list[int | None]:
    return [None if value == NO_AGENT else value for value in column.tolist()]


def row_mappings(columns: Mapping[str, Any], length: int) -> list[dict[str, Any]]:
    """The inverse of `named_columns` and `named_texts`."""
    rows: list[dict[str, Any]] = [{} for _ in range(length)]
    for name, column in columns.items():
        values = column.tolist() if isinstance(column, Coded) else column_values(column)
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[name] = value
    return rows


@dataclass(frozen=True, slots=True, eq=False)
class Coded(Generic[T]):
    """A column of few distinct values: row `i` holds `names[codes[i]]`.

    `names` may repeat a value or hold one that no row uses, and differs from frame to frame.
    """

    codes: Ints
    names: tuple[T, ...]

    @staticmethod
    def of(values: Sequence[U]) -> "Coded[U]":
        names = tuple(dict.fromkeys(values))
        if len(names) == 1:
            return Coded.constant(names[0], len(values))
        code_of = {name: code for code, name in enumerate(names)}
        return Coded(np.fromiter(map(code_of.__getitem__, values), np.int64, len(values)), names)

    @staticmethod
    def constant(value: U, length: int) -> "Coded[U]":
        return Coded(np.zeros(length, np.int64), (value,))

    @staticmethod
    def join(parts: Sequence["Coded[U]"]) -> "Coded[U]":
        """The columns end to end, under one list of names that has no repeats."""
        # Consecutive frames mostly share one tuple of names, which is then looked at only once.
        vocabularies = {id(part.names): part.names for part in parts}
        every = Coded.of([name for names in vocabularies.values() for name in names])
        lengths = [len(part.codes) for part in parts]
        if len(every.names) == 1:
            return Coded.constant(every.names[0], sum(lengths))
        codes = np.concatenate([part.codes for part in parts])
        if len(vocabularies) > 1:
            starts = accumulate(map(len, vocabularies.values()), initial=0)
            start_of = dict(zip(vocabularies, starts, strict=False))
            codes += np.repeat([start_of[id(part.names)] for part in parts], lengths)
        return every.take(codes)

    def __getitem__(self, row: int) -> T:
        return self.names[int(self.codes[row])]

    def map(self, function: Callable[[T], U]) -> "Coded[U]":
        return Coded(self.codes, tuple(map(function, self.names)))

    def equals(self, *values: Hashable) -> Mask:
        """Which rows hold one of these values."""
        return np.array([name in values for name in self.names], np.bool_)[self.codes]

    def differs(self, other: "Coded[Any]") -> Mask:
        """Which rows hold another value than in `other`."""
        ours, theirs = np.split(Coded.join([self, other]).codes, 2)
        return np.asarray(ours != theirs)

    def take(self, rows: Rows) -> "Coded[T]":
        return Coded(self.codes[rows], self.names)

    def tolist(self) -> list[T]:
        return list(map(self.names.__getitem__, self.codes.tolist()))


Texts = Coded[str | None]


def text_of(value: object) -> str:
    """A host's name for something, be it text, an enum member or a number."""
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, str) else value.name
    # File names that the system could not decode hold surrogates, which no format stores.
    return str(value).encode(errors="replace").decode()


def optional_text(value: object) -> str | None:
    return None if value is None else text_of(value)


def text_column(values: Sequence[Hashable]) -> Texts:
    return Coded.of(values).map(optional_text)


def named_texts(mappings: Sequence[Mapping[Any, Any]]) -> dict[str, Texts]:
    """As `named_columns`, for text."""
    keys: set[Any] = set().union(*mappings)
    texts = {text_of(key): [optional_text(each.get(key)) for each in mappings] for key in keys}
    return {name: Coded.of(texts[name]) for name in sorted(texts)}


def plain(value: Any, depth: int = 0) -> Any:
    """A copy made only of what JSON holds; anything else becomes its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return text_of(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        return as_float(value)
    if depth >= MAX_NESTING:
        return "..."
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {text_of(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return [plain(item, depth + 1) for item in items]
    return text_of(value)

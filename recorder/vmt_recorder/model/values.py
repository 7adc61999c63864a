"""Converting a simulation's numbers, ids and text to columns, and representing missing values."""

import dataclasses
import math
import numbers
import struct
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from itertools import accumulate, chain, count
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vmt_recorder.limits import MAX_NESTING

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
RowSelector = Ints | Mask | slice

T = TypeVar("T", bound=Hashable, covariant=True)
U = TypeVar("U", bound=Hashable)

ABSENT_BITS = 0x7FF8_0000_0000_0A85
ABSENT: float = struct.unpack("<d", struct.pack("<q", ABSENT_BITS))[0]
"""The value that stands for None in a number column: a NaN that differs from an ordinary NaN."""

NO_AGENT = -(2**63)
"""The value that stands for None in an id column."""

MAX_EXACT_INTEGER = 2**53
_SHORT_COLUMN_ROWS = 64
"""Up to this length, a Python loop converts a column faster than NumPy calls do."""
_INT64_CODE = "n" if struct.calcsize("n") == 8 else "q"
"""The two `struct` codes mean the same on a 64-bit machine, where "n" is twice as fast."""


def pack_numbers(values: Sequence[Any]) -> bytes:
    """Pack numbers of any type, or None, as float64 bytes."""
    layout = f"{len(values)}d"
    try:
        return struct.pack(layout, *values)
    except struct.error:
        values = [ABSENT if value is None else value for value in values]
    try:
        return struct.pack(layout, *values)
    except struct.error:
        return struct.pack(layout, *map(as_float, values))


def number_column(values: Sequence[Any]) -> Floats:
    return np.frombuffer(pack_numbers(values), np.float64)


def as_float(value: Any) -> float:
    """Convert `value` to a float. An integer of over 308 digits becomes infinite."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def storable_number(value: Any) -> float | None:
    """Return a number as the files will store it: a large integer becomes the nearest float."""
    exact = value is None or (type(value) is int and abs(value) <= MAX_EXACT_INTEGER)
    return value if exact else as_float(value)


def pack_ids(values: Iterable[Any]) -> bytes:
    """Pack agent ids, or None, as int64 bytes."""
    ids = [NO_AGENT if value is None else value for value in values]
    try:
        return struct.pack(f"{len(ids)}{_INT64_CODE}", *ids)
    except struct.error as error:
        raise ValueError("an agent's id must be an integer that fits in 64 bits") from error


def unpack_ids(packed: bytes) -> list[int]:
    return memoryview(packed).cast("q").tolist()


def id_column(values: Iterable[Any]) -> Ints:
    return np.frombuffer(pack_ids(values), np.int64)


def absent_column(length: int) -> Floats:
    """Return a float column in which every value is the special NaN that stands for None."""
    return np.full(length, ABSENT)


def is_absent(column: Floats) -> Mask:
    """Return a mask of the values that stand for None, as opposed to an ordinary NaN."""
    return np.asarray(column.view(np.int64) == ABSENT_BITS)


def row_sort_keys(columns: Sequence[Any], spare_bits: int = 0) -> Ints | None:
    """Combine columns into one integer sort key per row, with the first column most significant.

    Return None unless the columns hold integers that fit in one key with `spare_bits` left over.
    """
    keys, span = np.zeros(len(columns[0]), np.int64), 2**spare_bits
    for column in columns if len(keys) else ():
        low, high = column.min().item(), column.max().item()
        if not -(2**31) < low <= high < 2**31:
            return None
        whole, width = column.astype(np.int64, copy=False), int(high - low) + 1
        if (span := span * width) > 2**62 or not (whole is column or (whole == column).all()):
            return None
        if width > 1:
            keys *= width
            keys += whole - int(low)
    return keys


def sort_order(columns: Sequence[Any]) -> Ints:
    """Return the row indexes of a stable sort by these columns, the first most significant."""
    bits = len(columns[0]).bit_length()
    if (keys := row_sort_keys(columns, bits)) is None:
        return np.lexsort(columns[::-1])
    return np.asarray(np.sort(keys << bits | np.arange(len(keys))) & (2**bits - 1))


def unique_rows(columns: Sequence[Any]) -> tuple[Ints, Ints]:
    """Return the index of one example of each unique row, and which example each row equals."""
    order = sort_order(columns)
    starts = np.zeros(len(order), np.bool_)
    starts[:1] = True
    for column in columns:
        ordered = column.view(np.int64)[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    inverse = np.empty(len(order), np.int64)
    inverse[order] = starts.cumsum() - 1
    return order[starts], inverse


def int_if_whole(value: float) -> float:
    """Convert a whole float to an `int`, so that a count of 3 is not shown as 3.0."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT_INTEGER
    return int(value) if whole else value


def column_values(column: Floats, *, whole: bool = True) -> list[Any]:
    """Convert a column to a list of numbers and None. With `whole`, whole numbers become `int`."""
    if whole and len(column) > _SHORT_COLUMN_ROWS and (np.abs(column) < 2**31).all():
        integers = column.astype(np.int64)
        if (integers == column).all():
            return list(integers.tolist())
    values: list[Any] = column.tolist()
    if whole:
        converted = {value: int_if_whole(value) for value in {*values}}
        values = list(map(converted.__getitem__, values))
    for row in is_absent(column).nonzero()[0].tolist():
        values[row] = None
    return values


def id_values(column: Ints) -> list[int | None]:
    """Convert a column of agent ids to a list, with None where there is no agent."""
    return [None if value == NO_AGENT else value for value in column.tolist()]


def columns_to_dicts(columns: Mapping[str, Any], length: int) -> list[dict[str, Any]]:
    """Convert one column per key to one dict per row, leaving out missing values."""
    rows: list[dict[str, Any]] = [{} for _ in range(length)]
    for name, column in columns.items():
        values = column.tolist() if isinstance(column, Categorical) else column_values(column)
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                row[name] = value
    return rows


@dataclass(frozen=True, slots=True, eq=False)
class Categorical(Generic[T]):
    """A dictionary-encoded column: row `i` holds `names[codes[i]]`.

    `names` may repeat a value or hold one that no row uses, and differs from frame to frame.
    """

    codes: Ints
    names: tuple[T, ...]

    @staticmethod
    def from_values(values: Sequence[U]) -> "Categorical[U]":
        code_of: dict[U, int] = defaultdict(count().__next__)
        try:
            codes = np.frombuffer(bytes(map(code_of.__getitem__, values)), np.uint8)
        except ValueError:
            codes = np.array(list(map(code_of.__getitem__, values)))
        return Categorical(codes.astype(np.int64), tuple(code_of))

    @staticmethod
    def constant(value: U, length: int) -> "Categorical[U]":
        return Categorical(np.zeros(length, np.int64), (value,))

    @staticmethod
    def join(parts: Sequence["Categorical[U]"]) -> "Categorical[U]":
        """Concatenate the columns, merging their names into one list without duplicates."""
        # Consecutive frames mostly share one tuple of names, so process each tuple only once.
        vocabularies = {id(part.names): part.names for part in parts}
        merged = Categorical.from_values(list(chain.from_iterable(vocabularies.values())))
        lengths = [len(part.codes) for part in parts]
        if len(merged.names) == 1:
            return Categorical.constant(merged.names[0], sum(lengths))
        codes = np.concatenate([part.codes for part in parts])
        if len(vocabularies) > 1:
            starts = accumulate(map(len, vocabularies.values()), initial=0)
            start_of = dict(zip(vocabularies, starts, strict=False))
            codes += np.repeat([start_of[id(part.names)] for part in parts], lengths)
        return merged.take(codes)

    def __getitem__(self, row: int) -> T:
        return self.names[int(self.codes[row])]

    def map(self, function: Callable[[T], U]) -> "Categorical[U]":
        return Categorical(self.codes, tuple(map(function, self.names)))

    def equals(self, *values: Hashable) -> Mask:
        """Return a mask of the rows that hold any of `values`."""
        return np.array([name in values for name in self.names], np.bool_)[self.codes]

    def differs(self, other: "Categorical[Any]") -> Mask:
        """Return a mask of the rows whose value differs from the same row of `other`."""
        ours, theirs = np.split(Categorical.join([self, other]).codes, 2)
        return np.asarray(ours != theirs)

    def take(self, rows: RowSelector) -> "Categorical[T]":
        return Categorical(self.codes[rows], self.names)

    def compact(self) -> "Categorical[T]":
        """Return the same column without the names that no row uses."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return Categorical(codes, tuple(self.names[code] for code in used.tolist()))

    def tolist(self) -> list[T]:
        return list(map(self.names.__getitem__, self.codes.tolist()))


Texts = Categorical[str | None]


def to_text(value: object) -> str:
    """Convert a string, enum member or other value to text that the files can store."""
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, str) else value.name
    # File names that the system could not decode hold surrogates, which no format stores.
    return str(value).encode(errors="replace").decode()


def to_optional_text(value: object) -> str | None:
    return None if value is None else to_text(value)


def text_column(values: Sequence[Hashable]) -> Texts:
    return Categorical.from_values(values).map(to_optional_text)


def to_plain_data(value: Any, depth: int = 0) -> Any:
    """Return a deep copy of `value` made of JSON types. Unsupported objects become strings."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return to_text(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        return as_float(value)
    if depth >= MAX_NESTING:
        return "..."
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {to_text(key): to_plain_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        items = sorted(value, key=str) if isinstance(value, Set) else value
        return [to_plain_data(item, depth + 1) for item in items]
    return to_text(value)

"""The arrays in a block's body: integers, and the pool of numbers that are not whole.

Integers are stored as planes of bytes: every lowest byte, then every second byte, and so on.

Each plane holds signed digits in base 256, so a small number of either sign leaves the upper
planes empty, and those compress to almost nothing.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.values import Floats, Ints

_TYPES = {width: np.dtype(f"<i{width}") for width in (1, 2, 4, 8)}
_BYTE, _DIGIT = np.dtype(np.uint8), np.dtype(np.int8)
_BASE = np.array(256, np.int16)
_PLACE_VALUES = 256 ** np.arange(8, dtype=np.int64)
_HALVES = {width: np.array(int("80" * width, 16), f"<u{width}") for width in _TYPES}


def narrowest(values: Ints) -> int:
    """The planes that any of these needs: 1, 2, 4 or 8."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    return next((w for w in (1, 2, 4) if -(128**w) <= low and high < 128**w), 8)


def to_planes(values: Ints, width: int) -> list[bytes]:
    half = _HALVES[width]
    digits = (values.astype(half.dtype).reshape(-1) + half) ^ half
    return [plane.tobytes() for plane in digits.view(_BYTE).reshape(-1, width).T]


def checked_size(value: object) -> int:
    if not isinstance(value, int) or not 0 <= value <= MAX_BLOCK_CELLS:
        raise ValueError("a table is larger than the limit")
    return value


class Body:
    """The arrays of a block, taken one after another."""

    def __init__(self, payload: bytes, offset: int) -> None:
        self._payload, self._offset = payload, offset

    def take_bytes(self, *shape: int) -> Any:
        return self._take(_BYTE, shape)

    def take_integers(self, width: int, count: int) -> Any:
        kind, planes = _TYPES[width], self._take(_DIGIT, (width, checked_size(count)))
        if width == 1:
            return planes[0]
        if width == 2:
            return planes[1] * _BASE + planes[0]
        # `np.dot` would first widen every plane to 64 bits.
        return np.einsum("p,pn->n", _PLACE_VALUES[:width], planes).astype(kind, copy=False)

    def _take(self, kind: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        array: Any = np.ndarray(shape, kind, self._payload, self._offset)
        self._offset += array.size
        return array


_DECIMAL_SCALE = 10_000.0
_LARGEST_DECIMAL = 1e9


class Pool:
    """The numbers of a block that are not whole, each stored once and exactly, by their bits."""

    def __init__(self, parts: Iterable[Ints]) -> None:
        bits = np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))
        self._sorted = bits = bits[np.concatenate(([True], bits[1:] != bits[:-1]))[: len(bits)]]
        numbers = bits.view(np.float64)
        small = np.where(np.abs(numbers) < _LARGEST_DECIMAL, numbers, 0)
        decimals = np.rint(small * _DECIMAL_SCALE).astype(np.int64)
        errors = bits - (decimals / _DECIMAL_SCALE).view(np.int64)
        near = (errors >= -128) & (errors < 128)
        self._decimals, self._errors, self._others = decimals[near], errors[near], bits[~near]
        self._positions = np.where(near, near.cumsum(), (~near).cumsum() + len(self._decimals)) - 1

    def positions(self, bits: Ints) -> Ints:
        positions: Ints = self._positions[self._sorted.searchsorted(bits)]
        return positions

    def encode(self) -> tuple[list[int], list[bytes]]:
        decimals, others = (np.diff(run, prepend=0) for run in (self._decimals, self._others))
        width = narrowest(decimals)
        parts = [*to_planes(decimals, width), *to_planes(self._errors, 1), *to_planes(others, 8)]
        return [checked_size(len(decimals)), width, checked_size(len(others))], parts


def read_pool(description: list[int], body: Body) -> Floats:
    count, width, other_count = description
    decimals = body.take_integers(width, count).cumsum(dtype=np.int64) / _DECIMAL_SCALE
    near = decimals.view(np.int64) + body.take_integers(1, count)
    pool: Floats = np.concatenate((near, body.take_integers(8, other_count).cumsum())).view("f8")
    return pool

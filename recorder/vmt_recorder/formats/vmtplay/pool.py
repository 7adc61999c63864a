"""The numbers of a block that are not whole, each stored once and exactly.

Sorted, neighbours share their upper bits, so only differences are stored. Numbers that lie within
a few bits of a short decimal, as prices and their sums do, are stored as that decimal and the bits.
"""

from collections.abc import Iterable

import numpy as np

from vmt_recorder.formats.vmtplay.planes import Body, checked_size, narrowest, to_planes
from vmt_recorder.model.values import Floats, Ints

_DECIMAL_SCALE = 10_000.0
_LARGEST_DECIMAL = 1e9


class Pool:
    """Takes and looks up numbers by their bits."""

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

"""The pool: a lossless list of the floats in a block of frames, which its columns index into."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import (
    BodyReader,
    checked_size,
    min_byte_width,
    to_byte_planes,
)
from vmt_recorder.model.values import Floats, Ints, Mask

_DECIMAL_SCALE = 10_000.0
_MAX_DECIMAL = 1e9
_MIN_UNSORTED_CELLS = 1_000
_SAMPLE_CELLS = 30_000
_UNIQUE_FRACTION = 0.9


def encode_pool(columns: Sequence[Ints]) -> tuple[list[int], list[bytes]]:
    """Encode all the columns' floats as one list (the pool), and return its sizes and bytes.

    Each column (frames × slots) is overwritten with indexes into the pool. Values are deduplicated
    and sorted, except in long columns that hardly repeat, which gain nothing from that.
    """
    unsorted = [cells for cells in columns if _changes_everywhere(cells)]
    unsorted = unsorted if unsorted and _are_mostly_unique(unsorted) else []
    unsorted_ids = set(map(id, unsorted))
    shared = [cells for cells in columns if id(cells) not in unsorted_ids]
    bits = _sorted_unique([part for c in shared for part in (c[0], c[1:][c[1:] != c[:-1]])])
    decimals, errors, near = _split_decimals(bits)
    decimals, errors = decimals[near], errors[near]
    others, latest = [], 0
    for run in filter(len, (bits[~near], *(cells.T for cells in unsorted))):
        others.append(to_byte_planes(_successive_differences(run.ravel(), latest), 8))
        latest = int(run.flat[-1])
    positions = np.where(near, near.cumsum(), (~near).cumsum() + len(decimals)) - 1
    for cells in shared:
        cells[:] = positions[bits.searchsorted(cells)]
    start = len(bits)
    for cells in unsorted:
        cells[:] = np.arange(start, start := start + cells.size).reshape(cells.T.shape).T
    decimals = _successive_differences(decimals, 0)
    width = min_byte_width(decimals)
    parts = [*to_byte_planes(decimals, width), *to_byte_planes(errors, 1)]
    parts += chain.from_iterable(zip(*others, strict=True))
    return [checked_size(len(decimals)), width, checked_size(start - len(decimals))], parts


def _changes_everywhere(cells: Ints) -> bool:
    """Return whether a column is long, changes in nearly every cell, and is not short decimals."""
    if cells.size < _MIN_UNSORTED_CELLS:
        return False
    changes = np.count_nonzero(cells[1:] != cells[:-1])
    sample = cells.ravel()[:: cells.size // _MIN_UNSORTED_CELLS]
    is_changing = changes >= _UNIQUE_FRACTION * cells[1:].size
    return bool(is_changing and _split_decimals(sample)[2].mean() < 0.5)


def _are_mostly_unique(columns: Sequence[Ints]) -> bool:
    """Estimate from a sample of agents or other rows whether nearly all values are unique.

    The threshold is scaled because a tenth of the rows shows only a tenth of the repeat rate.
    """
    total = sum(cells.size for cells in columns)
    sample = [cells[:, :: total // _SAMPLE_CELLS + 1].ravel() for cells in columns]
    size = sum(map(len, sample))
    return 1 - len(_sorted_unique(sample)) / size <= (1 - _UNIQUE_FRACTION) * size / total


def _successive_differences(values: Ints, value_before_first: int) -> Ints:
    # `np.diff` with `prepend` is several times slower on short arrays.
    changes = np.empty_like(values)
    changes[:1] = values[:1] - value_before_first
    np.subtract(values[1:], values[:-1], out=changes[1:])
    return changes


def _sorted_unique(parts: list[Ints]) -> Ints:
    if not parts:
        return np.zeros(0, np.int64)
    bits = np.concatenate(parts)
    bits.sort()
    return bits[np.concatenate(([True], bits[1:] != bits[:-1]))]


def _split_decimals(bits: Ints) -> tuple[Ints, Ints, Mask]:
    """Approximate floats, given as int64 bit patterns, by decimals with four places.

    Return the decimals, each one's error in the bit pattern, and whether that error fits a byte.
    """
    numbers = bits.view(np.float64)
    small = np.where(np.abs(numbers) < _MAX_DECIMAL, numbers, 0)
    decimals = np.rint(small * _DECIMAL_SCALE).astype(np.int64)
    errors = bits - (decimals / _DECIMAL_SCALE).view(np.int64)
    return decimals, errors, (errors >= -128) & (errors < 128)


def read_pool(description: list[int], body: BodyReader) -> Floats:
    """Decode the list of floats that a block's non-integer columns index into."""
    count, width, other_count = description
    decimals = body.take_integers(width, count).cumsum(dtype=np.int64) / _DECIMAL_SCALE
    near = decimals.view(np.int64) + body.take_integers(1, count)
    pool: Floats = np.concatenate((near, body.take_integers(8, other_count).cumsum())).view("f8")
    return pool

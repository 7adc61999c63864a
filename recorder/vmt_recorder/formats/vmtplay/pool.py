"""The numbers of a block that are not whole, stored exactly, by their bits."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vmt_recorder.formats.vmtplay.arrays import Body, checked_size, narrowest, to_planes
from vmt_recorder.model.values import Floats, Ints, Mask

_DECIMAL_SCALE = 10_000.0
_LARGEST_DECIMAL = 1e9
_MANY = 1_000
_SAMPLED = 30_000
_NEARLY_ALL = 0.9
_NONE = np.zeros(0, np.int64)


def encode_pool(columns: Sequence[Ints]) -> tuple[list[int], list[bytes]]:
    """The pool's description and bytes. Each column, frames × slots, is turned into positions.

    A number is stored once, and in order. But a long column whose numbers hardly ever repeat gains
    nothing from that, and is stored as it is, slot by slot.
    """
    fresh = [cells for cells in columns if _looks_fresh(cells)]
    fresh = fresh if fresh and _hardly_repeat(fresh) else []
    apart = set(map(id, fresh))
    shared = [cells for cells in columns if id(cells) not in apart]
    bits = _distinct([part for c in shared for part in (c[0], c[1:][c[1:] != c[:-1]])])
    decimals, errors, near = _as_decimals(bits)
    decimals, errors = decimals[near], errors[near]
    others, latest = [], 0
    for run in filter(len, (bits[~near], *(cells.T for cells in fresh))):
        others.append(to_planes(_differences(run.ravel(), latest), 8))
        latest = int(run.flat[-1])
    positions = np.where(near, near.cumsum(), (~near).cumsum() + len(decimals)) - 1
    for cells in shared:
        cells[:] = positions[bits.searchsorted(cells)]
    start = len(bits)
    for cells in fresh:
        cells[:] = np.arange(start, start := start + cells.size).reshape(cells.T.shape).T
    decimals = _differences(decimals, 0)
    width = narrowest(decimals)
    parts = [*to_planes(decimals, width), *to_planes(errors, 1)]
    parts += chain.from_iterable(zip(*others, strict=True))
    return [checked_size(len(decimals)), width, checked_size(start - len(decimals))], parts


def _looks_fresh(cells: Ints) -> bool:
    """Whether a column is long, changes nearly everywhere, and is not of short decimals."""
    if cells.size < _MANY:
        return False
    changes = np.count_nonzero(cells[1:] != cells[:-1])
    sample = cells.ravel()[:: cells.size // _MANY]
    return bool(changes >= _NEARLY_ALL * cells[1:].size and _as_decimals(sample)[2].mean() < 0.5)


def _hardly_repeat(columns: Sequence[Ints]) -> bool:
    """Judged by some slots. In a tenth of them, a value has a tenth of the chance to repeat."""
    total = sum(cells.size for cells in columns)
    sample = [cells[:, :: total // _SAMPLED + 1].ravel() for cells in columns]
    size = sum(map(len, sample))
    return 1 - len(_distinct(sample)) / size <= (1 - _NEARLY_ALL) * size / total


def _differences(values: Ints, before: int) -> Ints:
    changes = np.empty_like(values)
    changes[:1] = values[:1] - before
    np.subtract(values[1:], values[:-1], out=changes[1:])
    return changes


def _distinct(parts: list[Ints]) -> Ints:
    if not parts:
        return _NONE
    bits = np.concatenate(parts)
    bits.sort()
    return bits[np.concatenate(([True], bits[1:] != bits[:-1]))]


def _as_decimals(bits: Ints) -> tuple[Ints, Ints, Mask]:
    """The nearest short decimals, how far each number is from its own, and whether that is near."""
    numbers = bits.view(np.float64)
    small = np.where(np.abs(numbers) < _LARGEST_DECIMAL, numbers, 0)
    decimals = np.rint(small * _DECIMAL_SCALE).astype(np.int64)
    errors = bits - (decimals / _DECIMAL_SCALE).view(np.int64)
    return decimals, errors, (errors >= -128) & (errors < 128)


def read_pool(description: list[int], body: Body) -> Floats:
    count, width, other_count = description
    decimals = body.take_integers(width, count).cumsum(dtype=np.int64) / _DECIMAL_SCALE
    near = decimals.view(np.int64) + body.take_integers(1, count)
    pool: Floats = np.concatenate((near, body.take_integers(8, other_count).cumsum())).view("f8")
    return pool

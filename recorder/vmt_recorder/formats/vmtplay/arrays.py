"""Encoding and decoding the integer arrays that hold a block of frames.

They are stored as planes of bytes: every lowest byte, then every second byte, and so on. Each plane
holds signed digits in base 256, so a small number of either sign leaves the upper planes empty, and
those compress to almost nothing.
"""

from typing import Any

import numpy as np

from vmt_recorder.limits import MAX_BLOCK_CELLS
from vmt_recorder.model.values import Ints

COLUMN_BITS = (1 << np.arange(8)).astype(np.uint8).reshape(8, 1, 1)
_INTEGER_TYPES = {width: np.dtype(f"<i{width}") for width in (1, 2, 4, 8)}
_BYTE, _DIGIT = np.dtype(np.uint8), np.dtype(np.int8)
_BASE = np.array(256, np.int16)
_PLACE_VALUES = 256 ** np.arange(8, dtype=np.int64)
_DIGIT_OFFSETS = {width: np.array(int("80" * width, 16), f"<u{width}") for width in _INTEGER_TYPES}


def min_byte_width(values: Ints) -> int:
    """Return the number of bytes (1, 2, 4 or 8) needed to store every one of `values`."""
    low, high = int(values.min(initial=0)), int(values.max(initial=0))
    return next((w for w in (1, 2, 4) if -(128**w) <= low and high < 128**w), 8)


def to_byte_planes(values: Ints, width: int) -> list[bytes]:
    """Split integers into `width` byte strings: all their lowest bytes, then the next, etc."""
    offset = _DIGIT_OFFSETS[width]
    digits = values.astype(offset.dtype, order="C").reshape(-1)
    digits += offset
    digits ^= offset
    return [plane.tobytes() for plane in digits.view(_BYTE).reshape(-1, width).T.copy()]


def checked_size(value: object) -> int:
    """Return `value` if it is a valid array size, and otherwise raise `ValueError`."""
    if not isinstance(value, int) or not 0 <= value <= MAX_BLOCK_CELLS:
        raise ValueError("a table is larger than the limit")
    return value


class BodyReader:
    """Reads consecutive NumPy arrays from the decompressed bytes of a block of frames."""

    def __init__(self, payload: bytes, offset: int) -> None:
        self._payload, self._offset = payload, offset

    def take_bytes(self, *shape: int) -> Any:
        """Read the next bytes as an array of the given shape."""
        return self._read_array(_BYTE, shape)

    def take_integers(self, width: int, count: int) -> Any:
        """Read the next `count` integers, each of which is stored in `width` bytes."""
        dtype, planes = (
            _INTEGER_TYPES[width],
            self._read_array(_DIGIT, (width, checked_size(count))),
        )
        if width == 1:
            return planes[0]
        if width == 2:
            return planes[1] * _BASE + planes[0]
        # `np.dot` would first widen every plane to 64 bits.
        return np.einsum("p,pn->n", _PLACE_VALUES[:width], planes).astype(dtype, copy=False)

    def _read_array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        array: Any = np.ndarray(shape, dtype, self._payload, self._offset)
        self._offset += array.size
        return array

"""MessagePack and zlib, read within the limits. Bad data raises one of `MALFORMED`."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgpack

from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES, MAX_NESTING, MAX_RECORD_BYTES

MALFORMED = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)
"""What taking apart data of the wrong shape can raise."""

_HARMLESS_BYTES = 2**14
_ARRAY_STARTS = frozenset((*range(0x90, 0xA0), 0xDC, 0xDD))
_MAP_STARTS = frozenset((*range(0x80, 0x90), 0xDE, 0xDF))


def pack(value: Any, *, single_floats: bool = False) -> bytes:
    packed: bytes = msgpack.packb(value, use_single_float=single_floats)
    if len(packed) > MAX_MESSAGE_BYTES:
        raise ValueError(f"its names or metadata take more than {MAX_MESSAGE_BYTES:,} bytes")
    return packed


def unpack(data: bytes | memoryview) -> Any:
    if len(data) > MAX_MESSAGE_BYTES:
        raise ValueError(f"a message is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    if len(data) > _HARMLESS_BYTES:
        # Unpacking makes room for each list at its stated length, before finding that it is a lie.
        with _walking(data) as walker:
            walker.skip()
    return msgpack.unpackb(data)


def check_value_count(data: bytes | memoryview) -> None:
    """Refuse MessagePack that holds too many values, without building any."""
    if len(data) <= MAX_MESSAGE_VALUES:
        return
    passed, announced = 0, 1
    with _walking(data) as walker:
        while passed < announced <= MAX_MESSAGE_VALUES:
            start, passed = data[walker.tell()], passed + 1
            if start in _ARRAY_STARTS:
                announced += walker.read_array_header()
            elif start in _MAP_STARTS:
                announced += 2 * walker.read_map_header()
            else:
                walker.skip()
    if announced > MAX_MESSAGE_VALUES:
        raise ValueError(f"a block has more than {MAX_MESSAGE_VALUES:,} names and other values")


@contextmanager
def _walking(data: bytes | memoryview) -> Iterator[Any]:
    walker = msgpack.Unpacker(max_buffer_size=len(data))
    walker.feed(data)
    try:
        yield walker
    except msgpack.OutOfData as error:
        raise ValueError("a message is cut short") from error


def inflate(data: bytes, limit: int = MAX_RECORD_BYTES) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, limit)
    if not inflater.eof:
        raise ValueError(f"compressed data is cut short, or unpacks to more than {limit:,} bytes")
    return inflated


def check_nesting(value: Any, depth: int = 0) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise ValueError(f"metadata is nested more than {MAX_NESTING} deep")
        for item in value.values() if isinstance(value, dict) else value:
            check_nesting(item, depth + 1)

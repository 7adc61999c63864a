"""MessagePack and zlib decoding with size limits. Bad data raises one of `DECODE_ERRORS`."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgpack

from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES, MAX_NESTING, MAX_RECORD_BYTES

DECODE_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)
"""The exceptions that decoding malformed data can raise."""

_MAX_UNCHECKED_BYTES = 2**14
_ARRAY_STARTS = frozenset((*range(0x90, 0xA0), 0xDC, 0xDD))
_MAP_STARTS = frozenset((*range(0x80, 0x90), 0xDE, 0xDF))


def pack(value: Any, *, single_floats: bool = False) -> bytes:
    """Encode `value` as MessagePack. Raise `ValueError` if the result is over the size limit."""
    packed: bytes = msgpack.packb(value, use_single_float=single_floats)
    if len(packed) > MAX_MESSAGE_BYTES:
        raise ValueError(f"its names or metadata take more than {MAX_MESSAGE_BYTES:,} bytes")
    return packed


def unpack(data: bytes | memoryview) -> Any:
    """Decode a MessagePack message. Raise `ValueError` if it is too large or truncated."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise ValueError(f"a message is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    if len(data) > _MAX_UNCHECKED_BYTES:
        # Unpacking allocates each list at its declared length, so check the lengths first.
        with _open_unpacker(data) as unpacker:
            unpacker.skip()
    return msgpack.unpackb(data)


def check_value_count(data: bytes | memoryview) -> None:
    """Raise `ValueError` if a MessagePack message holds too many values, without decoding them."""
    if len(data) <= MAX_MESSAGE_VALUES:
        return
    visited, declared = 0, 1
    with _open_unpacker(data) as unpacker:
        while visited < declared <= MAX_MESSAGE_VALUES:
            start, visited = data[unpacker.tell()], visited + 1
            if start in _ARRAY_STARTS:
                declared += unpacker.read_array_header()
            elif start in _MAP_STARTS:
                declared += 2 * unpacker.read_map_header()
            else:
                unpacker.skip()
    if declared > MAX_MESSAGE_VALUES:
        raise ValueError(f"a block has more than {MAX_MESSAGE_VALUES:,} names and other values")


@contextmanager
def _open_unpacker(data: bytes | memoryview) -> Iterator[Any]:
    unpacker = msgpack.Unpacker(max_buffer_size=len(data))
    unpacker.feed(data)
    try:
        yield unpacker
    except msgpack.OutOfData as error:
        raise ValueError("a message is cut short") from error


def inflate(data: bytes, limit: int = MAX_RECORD_BYTES) -> bytes:
    """Decompress zlib data. Raise `ValueError` if it is truncated or expands past `limit` bytes."""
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

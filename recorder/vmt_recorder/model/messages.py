"""MessagePack and zlib, read within the limits. Bad data raises one of `MALFORMED`."""

import struct
import zlib
from typing import Any

import msgpack

from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_NESTING, MAX_RECORD_BYTES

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


def pack(value: Any, *, single_floats: bool = False) -> bytes:
    packed: bytes = msgpack.packb(value, use_single_float=single_floats)
    if len(packed) > MAX_MESSAGE_BYTES:
        raise ValueError(f"its names or metadata take more than {MAX_MESSAGE_BYTES:,} bytes")
    return packed


def unpack(data: bytes | memoryview) -> Any:
    if len(data) > MAX_MESSAGE_BYTES:
        raise ValueError(f"a message is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    return msgpack.unpackb(data)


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

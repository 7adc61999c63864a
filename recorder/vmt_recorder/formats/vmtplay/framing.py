"""The outer structure of a `.vmtplay`: a preamble followed by checksummed records."""

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_RECORD_BYTES
from vmt_recorder.model.messages import check_value_count, inflate, pack, unpack
from vmt_recorder.model.omissions import MINOR_VERSION
from vmt_recorder.signatures import PLAYBACK_MAGIC, PLAYBACK_SUFFIX, require_format, version_error

MAJOR_VERSION = 1
PREAMBLE = PLAYBACK_MAGIC + struct.pack("<HH", MAJOR_VERSION, MINOR_VERSION)
SYNC_MARKER = b"\xf7REC"

_HEADER_STRUCT = struct.Struct("<4sBBHqqII")
HEADER_BYTES = _HEADER_STRUCT.size + 4
_COMPRESSED_FLAG = 1
_ZLIB_HEADER = b"\x78\x9c"
_MIN_HUFFMAN_BLOCK_BYTES = 300
_CHUNK_BYTES = 2**16 - 1
_EVERY_BYTE = bytes(range(256))


class RecordKind(IntEnum):
    """The types of checksummed record that make up a `.vmtplay` file."""

    METADATA = 1
    BLOCK = 2
    INDEX = 3
    FOOTER = 4


class RecordHeader(NamedTuple):
    """The fixed-size header of a record. In a footer, `first_step` holds the index's offset."""

    kind: int
    flags: int
    frames: int
    first_step: int
    last_step: int
    length: int
    checksum: int


def open_playback(path: Path) -> BinaryIO:
    """Open a `.vmtplay` for reading, after checking that its format version is supported."""
    require_format(path, PLAYBACK_SUFFIX)
    with path.open("rb") as file:
        preamble = file.read(len(PREAMBLE))
    if len(preamble) < len(PREAMBLE):
        raise RecordingError(f"{path} is cut short before its first frame. Copy it again.")
    major, _ = struct.unpack_from("<HH", preamble, len(PLAYBACK_MAGIC))
    if major > MAJOR_VERSION:
        raise version_error(path, major, MAJOR_VERSION)
    return path.open("rb", buffering=0)


def encode_record(
    kind: int, parts: Sequence[bytes], *, compress: bool, span: tuple[int, int, int] = (0, 0, 0)
) -> bytes:
    """Encode `parts` as one record. `span` is its frame count, first step and last step."""
    payload = _deflate(parts) if compress else b"".join(parts)
    if max(len(payload), sum(map(len, parts))) > MAX_RECORD_BYTES:
        raise ValueError(f"a record would be larger than {MAX_RECORD_BYTES:,} bytes")
    flags = _COMPRESSED_FLAG if compress else 0
    fields = _HEADER_STRUCT.pack(SYNC_MARKER, kind, flags, *span, len(payload), zlib.crc32(payload))
    return fields + struct.pack("<I", zlib.crc32(fields)) + payload


def _deflate(parts: Sequence[bytes]) -> bytes:
    """Compress `parts` as one zlib stream, with a separate Huffman code for each large part.

    Only the first part, which holds text, gains from a search for repeated strings. The others are
    either incompressible or small numbers, which run-length encoding compresses better and faster.
    """
    text = zlib.compressobj(6, wbits=-15)
    numbers = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    pieces = [_ZLIB_HEADER, text.compress(parts[0]), text.flush(zlib.Z_SYNC_FLUSH)]
    checksum, unflushed = zlib.adler32(parts[0]), 0
    for part in parts[1:]:
        checksum = zlib.adler32(part, checksum)
        for start in range(0, len(part), _CHUNK_BYTES):
            chunk = part[start : start + _CHUNK_BYTES]
            if _looks_incompressible(chunk):
                # An uncompressed deflate block starts with its type, length and inverted length.
                header = struct.pack("<BHH", 0, len(chunk), len(chunk) ^ 0xFFFF)
                pieces += [numbers.flush(zlib.Z_FULL_FLUSH), header, chunk]
            else:
                pieces.append(numbers.compress(chunk))
                unflushed += len(chunk)
        if unflushed >= _MIN_HUFFMAN_BLOCK_BYTES:
            pieces.append(numbers.flush(zlib.Z_BLOCK))
            unflushed = 0
    return b"".join([*pieces, numbers.flush(), checksum.to_bytes(4, "big")])


def _looks_incompressible(data: bytes) -> bool:
    """Return whether `data` looks incompressible, judging by the variety of bytes at both ends.

    A random kilobyte is missing about five of the 256 byte values.
    """
    ends = (data[:1_024], data[-1_024:]) if len(data) >= 2_048 else (b"",)
    return all(len(_EVERY_BYTE.translate(None, end)) <= 12 for end in ends)


def read_header(file: BinaryIO, offset: int) -> RecordHeader | None:
    """Return the record header at `offset`, or None if there is no intact header there."""
    file.seek(offset)
    return parse_header(file.read(HEADER_BYTES))


def parse_header(data: bytes) -> RecordHeader | None:
    if len(data) < HEADER_BYTES or not data.startswith(SYNC_MARKER):
        return None
    if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        return None
    return RecordHeader(*_HEADER_STRUCT.unpack_from(data)[1:])


def read_raw_payload(file: BinaryIO, offset: int, header: RecordHeader) -> bytes:
    """Read a record's payload without decompressing it. Raise `ValueError` if it is damaged."""
    if header.length > MAX_RECORD_BYTES:
        raise ValueError(f"a record is larger than the limit of {MAX_RECORD_BYTES:,} bytes")
    file.seek(offset + HEADER_BYTES)
    raw_payload = file.read(header.length)
    if len(raw_payload) != header.length or zlib.crc32(raw_payload) != header.checksum:
        raise ValueError("its checksum does not match")
    return raw_payload


def decompress_payload(header: RecordHeader, raw_payload: bytes) -> bytes:
    limit = MAX_MESSAGE_BYTES if header.kind == RecordKind.METADATA else MAX_RECORD_BYTES
    return inflate(raw_payload, limit) if header.flags & _COMPRESSED_FLAG else raw_payload


def payload_prefix(header: RecordHeader, raw_payload: bytes, length: int) -> bytes:
    """Return the first `length` bytes of a record's payload, without decompressing the rest."""
    if header.flags & _COMPRESSED_FLAG:
        return zlib.decompressobj().decompress(raw_payload, length)
    return raw_payload[:length]


def encode_head(head: dict[str, Any]) -> bytes:
    """Encode a dict as the length-prefixed MessagePack that starts a record's payload."""
    packed = pack(head, single_floats=True)
    check_value_count(packed)
    return len(packed).to_bytes(4, "little") + packed


def head_end(payload: bytes) -> int:
    """Return the offset just after the length-prefixed MessagePack that starts a payload."""
    length = int.from_bytes(payload[:4], "little")
    if length > MAX_MESSAGE_BYTES:
        raise ValueError(f"a head is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    return 4 + length


def decode_head(payload: bytes) -> Any:
    """Decode the length-prefixed MessagePack dict that starts a record's payload."""
    packed = memoryview(payload)[4 : head_end(payload)]
    check_value_count(packed)
    return unpack(packed)

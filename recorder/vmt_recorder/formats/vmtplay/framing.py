"""The framing of a `.vmtplay`: a preamble, then checksummed records."""

import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vmt_recorder.errors import RecordingError
from vmt_recorder.limits import MAX_MESSAGE_BYTES, MAX_RECORD_BYTES
from vmt_recorder.model.losses import MINOR_VERSION
from vmt_recorder.model.messages import check_value_count, inflate, pack, unpack
from vmt_recorder.signatures import PLAYBACK_MAGIC, PLAYBACK_SUFFIX, require_kind, too_new

MAJOR_VERSION = 1
PREAMBLE = PLAYBACK_MAGIC + struct.pack("<HH", MAJOR_VERSION, MINOR_VERSION)
SYNC = b"\xf7REC"

_FIELDS = struct.Struct("<4sBBHqqII")
HEADER_BYTES = _FIELDS.size + 4
_COMPRESSED = 1
_ZLIB_HEADER = b"\x78\x9c"
_SIZEABLE_PART_BYTES = 300
_STRETCH_BYTES = 2**16 - 1
_EVERY_BYTE = bytes(range(256))


class Kind(IntEnum):
    METADATA = 1
    BLOCK = 2
    INDEX = 3
    FOOTER = 4


class Header(NamedTuple):
    """The start of a record. In a footer, `first_step` holds the offset of the index."""

    kind: int
    flags: int
    frames: int
    first_step: int
    last_step: int
    length: int
    checksum: int


def open_playback(path: Path) -> BinaryIO:
    """Open for reading, once the preamble shows a version that we know."""
    require_kind(path, PLAYBACK_SUFFIX)
    with path.open("rb") as file:
        preamble = file.read(len(PREAMBLE))
    if len(preamble) < len(PREAMBLE):
        raise RecordingError(f"{path} is cut short before its first frame. Copy it again.")
    major, _ = struct.unpack_from("<HH", preamble, len(PLAYBACK_MAGIC))
    if major > MAJOR_VERSION:
        raise too_new(path, major, MAJOR_VERSION)
    return path.open("rb", buffering=0)


def encode_record(
    kind: int, parts: Sequence[bytes], *, compress: bool, span: tuple[int, int, int] = (0, 0, 0)
) -> bytes:
    """A record whose payload is `parts` end to end. `span` is frames, first step and last step."""
    payload = _deflate(parts) if compress else b"".join(parts)
    if max(len(payload), sum(map(len, parts))) > MAX_RECORD_BYTES:
        raise ValueError(f"a record would be larger than {MAX_RECORD_BYTES:,} bytes")
    flags = _COMPRESSED if compress else 0
    fields = _FIELDS.pack(SYNC, kind, flags, *span, len(payload), zlib.crc32(payload))
    return fields + struct.pack("<I", zlib.crc32(fields)) + payload


def _deflate(parts: Sequence[bytes]) -> bytes:
    """One zlib stream, in which each sizeable part has a Huffman code of its own.

    Only the first part, which holds words, repays a search for repeats. The others are small
    numbers, for which runs alone compress better and several times faster, or else noise.
    """
    words = zlib.compressobj(6, wbits=-15)
    numbers = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    pieces = [_ZLIB_HEADER, words.compress(parts[0]), words.flush(zlib.Z_SYNC_FLUSH)]
    checksum, waiting = zlib.adler32(parts[0]), 0
    for part in parts[1:]:
        checksum = zlib.adler32(part, checksum)
        for start in range(0, len(part), _STRETCH_BYTES):
            stretch = part[start : start + _STRETCH_BYTES]
            if _is_noise(stretch):
                # A block that deflate leaves as it is: its kind, its length, and that inverted.
                header = struct.pack("<BHH", 0, len(stretch), len(stretch) ^ 0xFFFF)
                pieces += [numbers.flush(zlib.Z_FULL_FLUSH), header, stretch]
            else:
                pieces.append(numbers.compress(stretch))
                waiting += len(stretch)
        if waiting >= _SIZEABLE_PART_BYTES:
            pieces.append(numbers.flush(zlib.Z_BLOCK))
            waiting = 0
    return b"".join([*pieces, numbers.flush(), checksum.to_bytes(4, "big")])


def _is_noise(data: bytes) -> bool:
    """Whether both ends lack about as few of the 256 bytes as random ones would, which is five."""
    ends = (data[:1_024], data[-1_024:]) if len(data) >= 2_048 else (b"",)
    return all(len(_EVERY_BYTE.translate(None, end)) <= 12 for end in ends)


def read_header(file: BinaryIO, offset: int) -> Header | None:
    """The header at `offset`, or None if no intact one is there."""
    file.seek(offset)
    return parse_header(file.read(HEADER_BYTES))


def parse_header(data: bytes) -> Header | None:
    if len(data) < HEADER_BYTES or not data.startswith(SYNC):
        return None
    if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        return None
    return Header(*_FIELDS.unpack_from(data)[1:])


def read_stored(file: BinaryIO, offset: int, header: Header) -> bytes:
    """A record's payload as it lies in the file. Raises ValueError if it is damaged."""
    if header.length > MAX_RECORD_BYTES:
        raise ValueError(f"a record is larger than the limit of {MAX_RECORD_BYTES:,} bytes")
    file.seek(offset + HEADER_BYTES)
    stored = file.read(header.length)
    if len(stored) != header.length or zlib.crc32(stored) != header.checksum:
        raise ValueError("its checksum does not match")
    return stored


def payload_of(header: Header, stored: bytes) -> bytes:
    limit = MAX_MESSAGE_BYTES if header.kind == Kind.METADATA else MAX_RECORD_BYTES
    return inflate(stored, limit) if header.flags & _COMPRESSED else stored


def payload_start(header: Header, stored: bytes, length: int) -> bytes:
    """The first `length` bytes of the payload, without unpacking the rest."""
    if header.flags & _COMPRESSED:
        return zlib.decompressobj().decompress(stored, length)
    return stored[:length]


def encode_head(head: dict[str, Any]) -> bytes:
    """The start of a block's or an index's payload."""
    packed = pack(head, single_floats=True)
    check_value_count(packed)
    return len(packed).to_bytes(4, "little") + packed


def head_end(payload: bytes) -> int:
    """Where the body starts, from the payload's first four bytes."""
    length = int.from_bytes(payload[:4], "little")
    if length > MAX_MESSAGE_BYTES:
        raise ValueError(f"a head is larger than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    return 4 + length


def decode_head(payload: bytes) -> Any:
    packed = memoryview(payload)[4 : head_end(payload)]
    check_value_count(packed)
    return unpack(packed)

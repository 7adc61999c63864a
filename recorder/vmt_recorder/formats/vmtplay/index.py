"""Locating the blocks of a `.vmtplay`, from its stored index or by scanning its records."""

import os
from array import array
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

from vmt_recorder.formats.vmtplay.framing import (
    HEADER_BYTES,
    PREAMBLE,
    SYNC_MARKER,
    RecordHeader,
    RecordKind,
    decode_head,
    decompress_payload,
    encode_head,
    head_end,
    parse_header,
    read_header,
    read_raw_payload,
)
from vmt_recorder.formats.vmtplay.metadata import MergedMetadata, encode_metadata
from vmt_recorder.limits import MAX_BLOCK_FRAMES, MAX_STEP
from vmt_recorder.model.messages import DECODE_ERRORS

_SEARCH_BYTES = 1 << 14
_MAX_REREAD_FACTOR = 4


@dataclass(frozen=True, slots=True)
class DamagedRegion:
    """A range of unreadable bytes. `after_step` is the last step before it, or None if none is."""

    offset: int
    length: int
    after_step: int | None


class BlockIndex:
    """The file offset and step range of each block of frames, in order. It only ever grows."""

    def __init__(self) -> None:
        self.offsets = array("q")
        self.first_steps = array("q")
        self.last_steps = array("q")
        self.frames_through = array("q")
        self.metadata: dict[str, Any] = {}
        self.damaged_regions: list[DamagedRegion] = []
        self.complete = False
        self.end = len(PREAMBLE)
        """The file offset at which the last complete record ends."""
        self._size_seen = self._reread_bytes = 0
        self._merged = MergedMetadata()
        self._metadata_changed = False

    def __len__(self) -> int:
        return len(self.frames_through)

    @property
    def last_step(self) -> int | None:
        return self.last_steps[len(self) - 1] if len(self) else None

    def frames_before(self, block_number: int) -> int:
        """Return the total number of frames in all earlier blocks."""
        return self.frames_through[block_number - 1] if block_number else 0

    def span(self, block_number: int) -> tuple[int, int, int]:
        """Return a block's frame count, first step and last step."""
        frames = self.frames_through[block_number] - self.frames_before(block_number)
        return frames, self.first_steps[block_number], self.last_steps[block_number]

    def max_payload_bytes(self, block_number: int) -> int:
        """Return the largest payload size that would not overlap the next block."""
        end = self.offsets[block_number + 1] if block_number + 1 < len(self) else self.end
        return end - self.offsets[block_number] - HEADER_BYTES

    def block_at(self, step: int) -> int:
        """Return the number of the last block that starts at or before `step`, or −1."""
        return bisect_right(self.first_steps, step, hi=len(self)) - 1

    def add(self, offset: int, frame_count: int, first_step: int, last_step: int) -> None:
        # Append to `frames_through` last: other threads, and a retry after Ctrl-C, use its length.
        count = len(self)
        self.offsets[count:] = array("q", [offset])
        self.first_steps[count:] = array("q", [first_step])
        self.last_steps[count:] = array("q", [last_step])
        self.frames_through.append(self.frames_before(count) + frame_count)

    def encode(self, metadata: dict[str, Any]) -> list[bytes]:
        """Encode the block table and `metadata` as the payload of an index record."""
        columns = (self.offsets, self.first_steps, self.last_steps, self.frames_through)
        table = np.array([column[: len(self)] for column in columns], np.int64)
        head = encode_head({"blocks": len(self), "metadata": encode_metadata(metadata)})
        changes = np.diff(table, axis=1, prepend=0).astype("<i8")
        return [head, changes.tobytes()]

    def load(self, file: BinaryIO) -> None:
        """Read the stored index that the footer points to or, failing that, scan the file."""
        size = os.fstat(file.fileno()).st_size
        footer = read_header(file, max(0, size - HEADER_BYTES))
        if footer and footer.kind == RecordKind.FOOTER and 0 < footer.first_step < size:
            with suppress(*DECODE_ERRORS):
                self._read_stored_index(file, footer.first_step, size)
        self.scan(file)

    def _read_stored_index(self, file: BinaryIO, offset: int, size: int) -> None:
        header = _complete_record_header(file, offset, size)
        if not header or header.kind != RecordKind.INDEX:
            raise ValueError("the footer points at no index")
        payload = decompress_payload(header, read_raw_payload(file, offset, header))
        head = decode_head(payload)
        if not 0 <= head["blocks"] <= size // HEADER_BYTES:
            raise ValueError("the index lists more blocks than the file can hold")
        changes = np.frombuffer(payload, "<i8", 4 * head["blocks"], head_end(payload))
        offsets, firsts, lasts, through = table = changes.reshape(4, -1).cumsum(1)
        previous_step = np.concatenate(([-1], lasts))[:-1]
        spans = _is_valid_span(previous_step, np.diff(through, prepend=0), firsts, lasts)
        if not np.all(spans & (changes[: len(offsets)] > 0) & (offsets > 0) & (offsets < size)):
            raise ValueError("the index is out of order")
        self._merged.add(head["metadata"])
        self.metadata = dict(self._merged.entries)
        columns = [array("q", column.tobytes()) for column in table]
        self.offsets, self.first_steps, self.last_steps, self.frames_through = columns
        self.end, self.complete = size, True

    def scan(self, file: BinaryIO, *, check_all: bool = False) -> bool:
        """Index any complete records after `end`, skipping damage. Return whether there were any.

        With `check_all`, also verify the checksums of index and footer records. A block's checksum
        is verified when the block is read.
        """
        size, start = os.fstat(file.fileno()).st_size, self.end
        if size == self._size_seen:
            return False
        self._size_seen, latest = size, None
        while self.end < size:
            offset, header = self.end, _complete_record_header(file, self.end, size)
            if header is None:
                found = _find_next_record(file, self._search_start(file, latest, size), size)
                if found is None:
                    self.complete = False
                    break
                offset, header = found
                damage = min(self.end, offset), abs(offset - self.end), self.last_step
                self.damaged_regions.append(DamagedRegion(*damage))
            self._index_record(file, offset, header, check_all)
            latest, self.end = (offset, header), offset + HEADER_BYTES + header.length
        if self._metadata_changed:
            self.metadata, self._metadata_changed = dict(self._merged.entries), False
        return self.end != start

    def _search_start(
        self, file: BinaryIO, latest: tuple[int, RecordHeader] | None, size: int
    ) -> int:
        """Return the offset from which to look for an intact record after finding damage."""
        # If the latest record is missing bytes, its declared length overshoots the next record.
        # Rereading is limited, or a file of overlapping records would take quadratic time.
        if latest is not None and self._reread_bytes < _MAX_REREAD_FACTOR * size:
            self._reread_bytes += latest[1].length
            try:
                read_raw_payload(file, *latest)
            except ValueError:
                return latest[0] + 1
        return self.end + 1

    def _index_record(
        self, file: BinaryIO, offset: int, header: RecordHeader, check_all: bool
    ) -> None:
        """Add one record's block or metadata to the index, or note the record as damaged."""
        self.complete = header.kind == RecordKind.FOOTER
        span = header.frames, header.first_step, header.last_step
        try:
            if header.kind == RecordKind.METADATA:
                self._merged.add(decompress_payload(header, read_raw_payload(file, offset, header)))
                self._metadata_changed = True
            elif header.kind == RecordKind.BLOCK:
                if not _is_valid_span(-1 if self.last_step is None else self.last_step, *span):
                    raise ValueError("the block is out of order")
                self.add(offset, *span)
            elif check_all:
                read_raw_payload(file, offset, header)
        except DECODE_ERRORS:
            length = HEADER_BYTES + header.length
            self.damaged_regions.append(DamagedRegion(offset, length, self.last_step))


def _is_valid_span(previous_step: Any, frames: Any, first: Any, last: Any) -> Any:
    """Return whether a block's frame count and steps are possible. Also works on arrays."""
    in_order = (previous_step < first) & (first <= last) & (last <= MAX_STEP)
    return in_order & (frames >= 1) & (frames <= MAX_BLOCK_FRAMES) & (frames <= last - first + 1)


def _complete_record_header(file: BinaryIO, offset: int, size: int) -> RecordHeader | None:
    """Return the header at `offset`, or None if it is damaged or its record is cut short."""
    header = read_header(file, offset)
    return header if header and offset + HEADER_BYTES + header.length <= size else None


def _find_next_record(file: BinaryIO, start: int, size: int) -> tuple[int, RecordHeader] | None:
    for base in range(start, size, _SEARCH_BYTES):
        file.seek(base)
        chunk = file.read(_SEARCH_BYTES + HEADER_BYTES - 1)
        at = chunk.find(SYNC_MARKER)
        while at >= 0:
            header = parse_header(chunk[at : at + HEADER_BYTES])
            if header and base + at + HEADER_BYTES + header.length <= size:
                return base + at, header
            at = chunk.find(SYNC_MARKER, at + 1)
    return None

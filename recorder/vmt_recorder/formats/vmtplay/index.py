"""Where each block of a `.vmtplay` lies: from its index, or by walking its records."""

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
    SYNC,
    Header,
    Kind,
    decode_head,
    encode_head,
    head_end,
    parse_header,
    payload_of,
    read_header,
    read_stored,
)
from vmt_recorder.formats.vmtplay.metadata import MergedMetadata, encode_metadata
from vmt_recorder.limits import MAX_BLOCK_FRAMES, MAX_STEP
from vmt_recorder.model.messages import MALFORMED

_SEARCH_BYTES = 1 << 14
_MOST_REREADINGS = 4


@dataclass(frozen=True, slots=True)
class Gap:
    """Unreadable bytes, and the last step before them (None at the start of the file)."""

    offset: int
    length: int
    after_step: int | None


class BlockIndex:
    """The blocks of one file, in order of steps. It only ever grows."""

    def __init__(self) -> None:
        self.offsets = array("q")
        self.first_steps = array("q")
        self.last_steps = array("q")
        self.frames_through = array("q")
        self.metadata: dict[str, Any] = {}
        self.gaps: list[Gap] = []
        self.complete = False
        self.end = len(PREAMBLE)
        """Where the last whole record ends."""
        self._size_seen = self._reread_bytes = 0
        self._merged = MergedMetadata()
        self._metadata_changed = False

    def __len__(self) -> int:
        return len(self.frames_through)

    @property
    def last_step(self) -> int | None:
        return self.last_steps[len(self) - 1] if len(self) else None

    def frames_before(self, number: int) -> int:
        return self.frames_through[number - 1] if number else 0

    def span(self, number: int) -> tuple[int, int, int]:
        """A block's count of frames, first step and last step."""
        frames = self.frames_through[number] - self.frames_before(number)
        return frames, self.first_steps[number], self.last_steps[number]

    def room(self, number: int) -> int:
        """The bytes that a block's payload can take without running into the next block."""
        end = self.offsets[number + 1] if number + 1 < len(self) else self.end
        return end - self.offsets[number] - HEADER_BYTES

    def block_at(self, step: int) -> int:
        """The last block that starts at or before `step`, or −1."""
        return bisect_right(self.first_steps, step, hi=len(self)) - 1

    def add(self, offset: int, frames: int, first_step: int, last_step: int) -> None:
        # `frames_through` goes last: other threads, and a retry after Ctrl-C, go by its length.
        count = len(self)
        self.offsets[count:] = array("q", [offset])
        self.first_steps[count:] = array("q", [first_step])
        self.last_steps[count:] = array("q", [last_step])
        self.frames_through.append(self.frames_before(count) + frames)

    def encode(self, metadata: dict[str, Any]) -> list[bytes]:
        """The payload of an index record."""
        columns = (self.offsets, self.first_steps, self.last_steps, self.frames_through)
        table = np.array([column[: len(self)] for column in columns], np.int64)
        head = encode_head({"blocks": len(self), "metadata": encode_metadata(metadata)})
        changes = np.diff(table, axis=1, prepend=0).astype("<i8")
        return [head, changes.tobytes()]

    def load(self, file: BinaryIO) -> None:
        """Read the index that the footer points at or, failing that, walk the file."""
        size = os.fstat(file.fileno()).st_size
        footer = read_header(file, max(0, size - HEADER_BYTES))
        if footer and footer.kind == Kind.FOOTER and 0 < footer.first_step < size:
            with suppress(*MALFORMED):
                self._decode(file, footer.first_step, size)
        self.scan(file)

    def _decode(self, file: BinaryIO, offset: int, size: int) -> None:
        header = _whole_record(file, offset, size)
        if not header or header.kind != Kind.INDEX:
            raise ValueError("the footer points at no index")
        payload = payload_of(header, read_stored(file, offset, header))
        head = decode_head(payload)
        if not 0 <= head["blocks"] <= size // HEADER_BYTES:
            raise ValueError("the index lists more blocks than the file can hold")
        changes = np.frombuffer(payload, "<i8", 4 * head["blocks"], head_end(payload))
        offsets, firsts, lasts, through = table = changes.reshape(4, -1).cumsum(1)
        before = np.concatenate(([-1], lasts))[:-1]
        spans = _plausible(before, np.diff(through, prepend=0), firsts, lasts)
        if not np.all(spans & (changes[: len(offsets)] > 0) & (offsets > 0) & (offsets < size)):
            raise ValueError("the index is out of order")
        self._merged.add(head["metadata"])
        self.metadata = dict(self._merged.entries)
        columns = [array("q", column.tobytes()) for column in table]
        self.offsets, self.first_steps, self.last_steps, self.frames_through = columns
        self.end, self.complete = size, True

    def scan(self, file: BinaryIO, *, check_all: bool = False) -> bool:
        """Take in the whole records after `end`, stepping over damage. True if there were any.

        `check_all` also reads the records that this has no use for. Blocks are checked when used.
        """
        size, start = os.fstat(file.fileno()).st_size, self.end
        if size == self._size_seen:
            return False
        self._size_seen, latest = size, None
        while self.end < size:
            offset, header = self.end, _whole_record(file, self.end, size)
            if header is None:
                found = _next_record(file, self._search_start(file, latest, size), size)
                if found is None:
                    self.complete = False
                    break
                offset, header = found
                self.gaps.append(Gap(min(self.end, offset), abs(offset - self.end), self.last_step))
            self._take(file, offset, header, check_all)
            latest, self.end = (offset, header), offset + HEADER_BYTES + header.length
        if self._metadata_changed:
            self.metadata, self._metadata_changed = dict(self._merged.entries), False
        return self.end != start

    def _search_start(self, file: BinaryIO, latest: tuple[int, Header] | None, size: int) -> int:
        # If bytes were lost from the latest record, its length has carried us past the next one.
        # Going back is rationed, or records that all overlap would each cost the whole file.
        if latest is not None and self._reread_bytes < _MOST_REREADINGS * size:
            self._reread_bytes += latest[1].length
            try:
                read_stored(file, *latest)
            except ValueError:
                return latest[0] + 1
        return self.end + 1

    def _take(self, file: BinaryIO, offset: int, header: Header, check_all: bool) -> None:
        self.complete = header.kind == Kind.FOOTER
        span = header.frames, header.first_step, header.last_step
        try:
            if header.kind == Kind.METADATA:
                self._merged.add(payload_of(header, read_stored(file, offset, header)))
                self._metadata_changed = True
            elif header.kind == Kind.BLOCK:
                if not _plausible(-1 if self.last_step is None else self.last_step, *span):
                    raise ValueError("the block is out of order")
                self.add(offset, *span)
            elif check_all:
                read_stored(file, offset, header)
        except MALFORMED:
            self.gaps.append(Gap(offset, HEADER_BYTES + header.length, self.last_step))


def _plausible(before: Any, frames: Any, first: Any, last: Any) -> Any:
    """Whether a block, or each of an array of them, can follow step `before`."""
    in_order = (before < first) & (first <= last) & (last <= MAX_STEP)
    return in_order & (frames >= 1) & (frames <= MAX_BLOCK_FRAMES) & (frames <= last - first + 1)


def _whole_record(file: BinaryIO, offset: int, size: int) -> Header | None:
    header = read_header(file, offset)
    return header if header and offset + HEADER_BYTES + header.length <= size else None


def _next_record(file: BinaryIO, start: int, size: int) -> tuple[int, Header] | None:
    for base in range(start, size, _SEARCH_BYTES):
        file.seek(base)
        chunk = file.read(_SEARCH_BYTES + HEADER_BYTES - 1)
        at = chunk.find(SYNC)
        while at >= 0:
            header = parse_header(chunk[at : at + HEADER_BYTES])
            if header and base + at + HEADER_BYTES + header.length <= size:
                return base + at, header
            at = chunk.find(SYNC, at + 1)
    return None

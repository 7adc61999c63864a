"""Reading a `.vmtplay` file, whether or not it is finished."""

import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from vmt_recorder.errors import DamageError, RecordingError, file_errors, file_replaced_error
from vmt_recorder.formats.vmtplay.block import Block, BlockHead
from vmt_recorder.formats.vmtplay.framing import (
    HEADER_BYTES,
    PREAMBLE,
    RecordHeader,
    RecordKind,
    open_playback,
    read_header,
    read_raw_payload,
)
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.world import Bounds, World, frame_bounds
from vmt_recorder.wording import repair_command

T = TypeVar("T")
_MAX_CACHED_BLOCKS = 8
_MAX_CACHED_BYTES = 2**24
_MAX_MEASURED_BLOCKS = 200


class BlockFile:
    """Cached access to the blocks of an open `.vmtplay`. Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.index = BlockIndex()
        self._lock = threading.RLock()
        self._cache: OrderedDict[int, Block] = OrderedDict()
        with file_errors(path, "read"):
            self._file = open_playback(path)
            self.index.load(self._file)
            self._first_bytes = self._read_first_bytes()

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied over the open file in place, as `cp` does."""
        with self._lock:
            if self._file.closed:
                return False
            if not (now := self._read_first_bytes()).startswith(self._first_bytes):
                return True
            self._first_bytes = now
            return False

    def _read_first_bytes(self) -> bytes:
        """Read the preamble and first header, whose checksum depends on the run's id."""
        self._file.seek(0)
        return self._file.read(len(PREAMBLE) + HEADER_BYTES)

    def refresh(self) -> bool:
        """Index any blocks of frames appended to the file, and return whether it has grown."""
        with self._lock, file_errors(self.path, "read"):
            return not self.is_overwritten and self.index.scan(self._file)

    def close(self) -> None:
        with self._lock:
            self._file.close()
            self.clear_cache()

    def clear_cache(self) -> None:
        with self._lock:
            self._cache.clear()

    def read_block(
        self, block_number: int, extract: Callable[[Block], T], *, keep: bool = False
    ) -> T:
        """Return `extract(block)` for a block. With `keep`, cache the block for later calls."""
        try:
            block = self._cache.get(block_number) or Block(*self.read_record(block_number))
            if keep:
                self._add_to_cache(block_number, block)
            return extract(block)
        except DECODE_ERRORS as error:
            raise self._block_damage_error(block_number, error) from error

    def read_head(self, block_number: int, extract: Callable[[BlockHead], T]) -> T:
        """Return `extract(head)`, where the head holds a block's steps and statistics only."""
        try:
            return extract(BlockHead.read(*self.read_record(block_number)))
        except DECODE_ERRORS as error:
            raise self._block_damage_error(block_number, error) from error

    def block_numbers(self, first_step: int | None, last_step: int | None) -> range:
        """Return the numbers of the blocks that overlap a range of steps."""
        index = self.index
        stop = len(index) if last_step is None else index.block_at(last_step) + 1
        return range(bisect_right(index.last_steps, (first_step or 0) - 1, hi=stop), stop)

    def damage_error(self, location: str, lost_frames: int) -> RecordingError:
        """Return the error that says where the file is damaged, and how to repair it."""
        others = self.index.frames_before(len(self.index)) - lost_frames
        return DamageError(
            f"{self.path} is damaged {location}; its other {others:,} frames do not depend on that "
            f"part.\nRun `{repair_command(self.path)}` to keep them."
        )

    def _block_damage_error(self, block_number: int, error: Exception) -> RecordingError:
        frames, first, last = self.index.span(block_number)
        cause = f" ({error})" if type(error) is ValueError else ""
        return self.damage_error(f"between steps {first:,} and {last:,}{cause}", frames)

    def read_record(self, block_number: int) -> tuple[RecordHeader, bytes]:
        """Return a block's header and stored bytes. Damage raises one of `DECODE_ERRORS`."""
        offset = self.index.offsets[block_number]
        with self._lock, file_errors(self.path, "read"):
            if self._file.closed:
                raise RecordingError(f"{self.path} has been closed. Open it again to read it.")
            if self.is_overwritten:
                raise file_replaced_error(self.path)
            header = read_header(self._file, offset)
            span = self.index.span(block_number)
            if not header or header.kind != RecordKind.BLOCK or header[2:5] != span:
                raise ValueError("its header is unreadable")
            if header.length > self.index.max_payload_bytes(block_number):
                raise ValueError("a part of it is missing")
            return header, read_raw_payload(self._file, offset, header)

    def _add_to_cache(self, block_number: int, block: Block) -> None:
        is_small = block.size * _MAX_CACHED_BLOCKS < _MAX_CACHED_BYTES
        with self._lock:
            self._cache[block_number] = block
            self._cache.move_to_end(block_number)
            # Always cache two blocks, because animation interpolates across block boundaries.
            while len(self._cache) > (_MAX_CACHED_BLOCKS if is_small else 2):
                self._cache.popitem(last=False)


class PlaybackReader:
    """Random access to the frames of a `.vmtplay` file. Reading a frame decodes one block.

    If the run crashed or is still being recorded, all of its complete blocks can be read.
    """

    def __init__(self, filepath: str | Path) -> None:
        self.filepath = str(filepath)
        self.blocks = BlockFile(Path(filepath))
        self._index = self.blocks.index

    @property
    def metadata(self) -> dict[str, Any]:
        return self._index.metadata

    @property
    def complete(self) -> bool:
        """Whether the recorder closed the file."""
        return self._index.complete

    @property
    def first_step(self) -> int:
        self._require_frames()
        return self._index.first_steps[0]

    @property
    def last_step(self) -> int:
        self._require_frames()
        return self._index.last_steps[len(self._index) - 1]

    @property
    def world(self) -> World:
        """The size, shape and goods of the simulated world."""
        return World.from_metadata(
            self.metadata, lambda: self.get_columns(self.first_step), self.bounds
        )

    def bounds(self) -> Iterator[Bounds]:
        """Yield boxes that cover all recorded positions. A long version 1.0 file is sampled."""
        blocks, stride = self.blocks, len(self._index) // _MAX_MEASURED_BLOCKS + 1
        for block_number in range(len(self._index)):
            with suppress(RecordingError):
                found = blocks.read_head(block_number, lambda head: head.bounds)
                if found is None and (
                    block_number % stride == 0 or block_number + 1 == len(self._index)
                ):
                    found = blocks.read_block(block_number, _measure_bounds)
                yield from found or ()

    def __len__(self) -> int:
        """Return the number of frames. A run of 1,000 steps has 1,001."""
        return self._index.frames_before(len(self._index))

    def __iter__(self) -> Iterator[PlaybackFrame]:
        return (self.get_frame(self.step_at(index)) for index in range(len(self)))

    def get_frame(self, step: int) -> PlaybackFrame:
        """Return the frame that shows the world after `step` steps."""
        return self.get_columns(step).to_frame()

    def get_columns(self, step: int) -> FrameColumns:
        """Return the frame at `step` as NumPy columns, which is much faster than `get_frame`."""
        block_number = self._index.block_at(step)
        if block_number >= 0 and step <= self._index.last_steps[block_number]:
            read = self.blocks.read_block
            frame = read(
                block_number, lambda block: block.frame(block.head.frame_at(step)), keep=True
            )
            if frame.step == step:
                return frame
        raise self._missing_frame_error(step, block_number)

    def step_at(self, index: int) -> int:
        """Return the step number of the frame at position `index`, counted from 0."""
        if not 0 <= index < len(self):
            raise IndexError(f"frame {index} of {len(self)}")
        block_number = bisect_right(self._index.frames_through, index)
        return self.steps_of_block(block_number)[index - self._index.frames_before(block_number)]

    def index_of(self, step: int) -> int:
        """Return the position of the last frame at or before `step`, or 0 if there is none."""
        block_number = self._index.block_at(step)
        if block_number < 0:
            return 0
        position = bisect_right(self.steps_of_block(block_number), step) - 1
        return self._index.frames_before(block_number) + position

    def refresh(self) -> bool:
        """Load any frames written since the last check. Return whether the file has grown."""
        return self.blocks.refresh()

    def close(self) -> None:
        self.blocks.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def steps_of_block(self, block_number: int) -> range | list[int]:
        frames, first, last = self._index.span(block_number)
        if frames == last - first + 1:
            return range(first, last + 1)
        try:
            return self.blocks.read_head(block_number, lambda head: head.steps)
        except RecordingError:
            # Playback must be able to cross a damaged block. Reading any of these steps fails.
            return range(first, first + frames)

    def _require_frames(self) -> None:
        if not self._index:
            raise RecordingError(
                f"{self.filepath} holds no frames: it is cut short, or its run has not begun."
            )

    def _missing_frame_error(self, step: int, block_number: int) -> RecordingError:
        first, last = self.first_step, self.last_step
        before = self._index.last_steps[block_number] if block_number >= 0 else None
        is_damaged = any(region.after_step == before for region in self._index.damaged_regions)
        if is_damaged and step >= 0 and (before is None or step > before):
            return self.blocks.damage_error(f"where step {step:,} would be", 0)
        if first < step < last:
            nearest = self.step_at(self.index_of(step))
            return RecordingError(
                f"{self.filepath} skips step {step:,}. The nearest before it is step {nearest:,}."
            )
        return RecordingError(
            f"{self.filepath} has no step {step:,}. Choose one from {first:,} to {last:,}."
        )


def _measure_bounds(block: Block) -> list[Bounds]:
    return frame_bounds(block.frames(range(len(block.head.steps))))

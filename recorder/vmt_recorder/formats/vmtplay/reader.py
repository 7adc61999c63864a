"""Reading a `.vmtplay`, finished or not."""

import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from vmt_recorder.errors import DamageError, RecordingError, file_errors, replaced_error
from vmt_recorder.formats.vmtplay.block import Block, BlockHead
from vmt_recorder.formats.vmtplay.framing import (
    HEADER_BYTES,
    PREAMBLE,
    Header,
    Kind,
    open_playback,
    read_header,
    read_stored,
)
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.messages import MALFORMED
from vmt_recorder.model.world import Bounds, World, bounds_of
from vmt_recorder.wording import repair_command

T = TypeVar("T")
_CACHED_BLOCKS = 8
_CACHED_BYTES = 2**24
_MOST_BLOCKS_MEASURED = 200


class BlockFile:
    """The blocks of an open `.vmtplay`, by number. Safe to share between threads."""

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
        """Whether another run has been copied into the open file, as `cp` does."""
        with self._lock:
            if self._file.closed:
                return False
            if not (now := self._read_first_bytes()).startswith(self._first_bytes):
                return True
            self._first_bytes = now
            return False

    def _read_first_bytes(self) -> bytes:
        """They end with the checksum of the first metadata, which holds the run's id."""
        self._file.seek(0)
        return self._file.read(len(PREAMBLE) + HEADER_BYTES)

    def refresh(self) -> bool:
        with self._lock, file_errors(self.path, "read"):
            return not self.is_overwritten and self.index.scan(self._file)

    def close(self) -> None:
        with self._lock:
            self._file.close()
            self.forget()

    def forget(self) -> None:
        """Drop the blocks that were kept open."""
        with self._lock:
            self._cache.clear()

    def use(self, number: int, take: Callable[[Block], T], *, keep: bool = True) -> T:
        """Call `take` on a block. With `keep`, the block stays open for the next call."""
        try:
            with self._lock:
                block = self._cache.get(number)
            if block is None:
                block = Block(*self._read(number))
            if keep:
                self._keep(number, block)
            return take(block)
        except MALFORMED as error:
            raise self._damaged_block(number, error) from error

    def use_head(self, number: int, take: Callable[[BlockHead], T]) -> T:
        try:
            return take(BlockHead.read(*self._read(number)))
        except MALFORMED as error:
            raise self._damaged_block(number, error) from error

    def numbers(self, first_step: int | None, last_step: int | None) -> range:
        """The blocks that hold any of these steps."""
        index = self.index
        stop = len(index) if last_step is None else index.block_at(last_step) + 1
        return range(bisect_right(index.last_steps, (first_step or 0) - 1, hi=stop), stop)

    def damaged(self, what: str, lost_frames: int) -> RecordingError:
        others = self.index.frames_before(len(self.index)) - lost_frames
        return DamageError(
            f"{self.path} is damaged {what}; its other {others:,} frames do not depend on that "
            f"part.\nRun `{repair_command(self.path)}` to keep them."
        )

    def _damaged_block(self, number: int, error: Exception) -> RecordingError:
        frames, first, last = self.index.span(number)
        cause = f" ({error})" if type(error) is ValueError else ""
        return self.damaged(f"between steps {first:,} and {last:,}{cause}", frames)

    def _read(self, number: int) -> tuple[Header, bytes]:
        offset = self.index.offsets[number]
        with self._lock, file_errors(self.path, "read"):
            if self._file.closed:
                raise RecordingError(f"{self.path} has been closed. Open it again to read it.")
            if self.is_overwritten:
                raise replaced_error(self.path)
            header = read_header(self._file, offset)
            if not header or header.kind != Kind.BLOCK or header[2:5] != self.index.span(number):
                raise ValueError("its header is unreadable")
            if header.length > self.index.room(number):
                raise ValueError("a part of it is missing")
            return header, read_stored(self._file, offset, header)

    def _keep(self, number: int, block: Block) -> None:
        with self._lock:
            self._cache[number] = block
            self._cache.move_to_end(number)
            # Two blocks always stay, because gliding draws frames from both sides of a boundary.
            most = _CACHED_BLOCKS if block.size * _CACHED_BLOCKS < _CACHED_BYTES else 2
            while len(self._cache) > most:
                self._cache.popitem(last=False)


class PlaybackReader:
    """Any frame of a `.vmtplay`, at the cost of one block.

    A file with no footer, because its run crashed or is still going, gives all its whole blocks.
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
        return World.of(self.metadata, lambda: self.get_columns(self.first_step), self.bounds)

    def bounds(self) -> Iterator[Bounds]:
        """Boxes around all that the run covers. Of a long run of version 1.0, only of a sample."""
        blocks, every = self.blocks, len(self._index) // _MOST_BLOCKS_MEASURED + 1
        for number in range(len(self._index)):
            with suppress(RecordingError):
                found = blocks.use_head(number, lambda head: head.bounds)
                if found is None and (number % every == 0 or number + 1 == len(self._index)):
                    found = blocks.use(number, _measured_bounds, keep=False)
                yield from found or ()

    def __len__(self) -> int:
        """The number of frames: a run of 1,000 steps has 1,001."""
        return self._index.frames_before(len(self._index))

    def __iter__(self) -> Iterator[PlaybackFrame]:
        return (self.get_frame(self.step_at(index)) for index in range(len(self)))

    def get_frame(self, step: int) -> PlaybackFrame:
        """The world after `step` steps."""
        return self.get_columns(step).to_frame()

    def get_columns(self, step: int) -> FrameColumns:
        """The same frame as NumPy columns, which is much faster."""
        number = self._index.block_at(step)
        frame = None
        if number >= 0 and step <= self._index.last_steps[number]:
            frame = self.blocks.use(number, lambda block: block.frame(block.head.frame_at(step)))
        if frame is None or frame.step != step:
            raise self._no_frame(step, number)
        return frame

    def step_at(self, index: int) -> int:
        """The step of the `index`-th frame, counted from 0."""
        if not 0 <= index < len(self):
            raise IndexError(f"frame {index} of {len(self)}")
        number = bisect_right(self._index.frames_through, index)
        return self.steps_of_block(number)[index - self._index.frames_before(number)]

    def index_of(self, step: int) -> int:
        """The position of the frame at or before `step`; of the first frame, if there is none."""
        number = self._index.block_at(step)
        if number < 0:
            return 0
        return (
            self._index.frames_before(number) + bisect_right(self.steps_of_block(number), step) - 1
        )

    def refresh(self) -> bool:
        """Take in what has been written since the file was opened. True if there was anything."""
        return self.blocks.refresh()

    def close(self) -> None:
        self.blocks.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def steps_of_block(self, number: int) -> range | list[int]:
        frames, first, last = self._index.span(number)
        if frames == last - first + 1:
            return range(first, last + 1)
        try:
            return self.blocks.use_head(number, lambda head: head.steps)
        except RecordingError:
            # A clock must be able to cross a damaged block. Reading any of these steps fails.
            return range(first, first + frames)

    def _require_frames(self) -> None:
        if not len(self._index):
            raise RecordingError(
                f"{self.filepath} holds no frames: it is cut short, or its run has not begun."
            )

    def _no_frame(self, step: int, number: int) -> RecordingError:
        first, last = self.first_step, self.last_step
        before = self._index.last_steps[number] if number >= 0 else None
        lost = any(gap.after_step == before for gap in self._index.gaps)
        if lost and step >= 0 and (before is None or step > before):
            return self.blocks.damaged(f"where step {step:,} would be", 0)
        if first < step < last:
            nearest = self.step_at(self.index_of(step))
            return RecordingError(
                f"{self.filepath} skips step {step:,}. The nearest before it is step {nearest:,}."
            )
        return RecordingError(
            f"{self.filepath} has no step {step:,}. Choose one from {first:,} to {last:,}."
        )


def _measured_bounds(block: Block) -> list[Bounds]:
    return bounds_of(block.frames(range(len(block.head.steps))))

"""A run that is open in the viewer, with frames looked up by index and loaded in the background."""

import math
import time
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from vmt_recorder.conditions import Matches
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats import is_being_recorded
from vmt_recorder.model import FrameColumns, StepRanges
from vmt_recorder.progress import Job
from vmt_recorder.run import MAX_TRADES_SHOWN, Overview, RedactedRun, RunFiles
from vmt_view.playback.accounts import AccountReader
from vmt_view.playback.caches import Moment, RecentTrades
from vmt_view.playback.code_reports import CodeReports
from vmt_view.playback.loader import Loader

T = TypeVar("T")

_RECENT_WRITE_SECONDS = 30
_MAX_CACHED_AGENTS = 200_000
_MIN_CACHE_SIZE, _MAX_CACHE_SIZE = 3, 16


class ViewedRun(RedactedRun):
    """A run that is addressed by clock position, which is the index of a frame.

    By default every read blocks, so offscreen pictures are complete and repeatable. With
    `background`, a picture shows what has loaded so far, and `loader.work` loads more.
    """

    def __init__(self, files: RunFiles, *, background: bool = False) -> None:
        super().__init__(files)
        self.loader = Loader(background=background)
        self.accounts = AccountReader(self, background=background)
        self.code_reports = CodeReports(self, background=background)
        self.frame_cache_size = _MIN_CACHE_SIZE
        self._cached_frame = lru_cache(_MIN_CACHE_SIZE)(self._read_frame)
        self.recent_trades = RecentTrades(self)
        self.damage: str | None = None
        """The error message of the last frame that could not be read."""
        self.growing, self.replaced = is_being_written(files), False

    def load(self, key: Hashable, job: Callable[[], Job[None]]) -> None:
        """Start a loading job, unless one with this key is running or an earlier job failed."""
        if key not in self.loader and not self.loader.failure:
            self.loader.start(key, job())

    def run_blocking_read(self, read: Callable[[], T]) -> Job[T]:
        """Call `read` on the worker thread, yielding until it is done, and return its result."""
        future = self.accounts.executor.submit(read)
        while wait([future], 0.002).not_done:
            yield
        return future.result()

    def matches(self, where: str | None) -> Matches | None:
        """Return the matches so far of a condition, if there is one, and go on searching."""
        return Matches.for_run(self, where) if where else None

    def refresh(self) -> bool:
        """Read a live run's new steps and retry failed reads. Return True if the run changed."""
        before = self.last_position, self.growing, self.debug, self.replaced
        # Checked first, so that the files are read once more after their writer has gone.
        was_growing, self.growing = self.growing, is_being_written(self.files)
        if was_growing or self.growing or not (self.playback is None or self.playback.complete):
            try:
                super().refresh()
            except RecordingError as error:
                self.damage = str(error)
        self.replaced = self.files.replaced
        changed = before != (self.last_position, self.growing, self.debug, self.replaced)
        if changed or self.growing or self.problem:
            self.accounts.invalidate()
            self.loader.failure = None
        return changed

    def close(self) -> None:
        self.accounts.close()
        self.code_reports.close()
        super().close()

    @property
    def problem(self) -> str | None:
        """The error message of the last read of the `.vmtrec`, or None if it succeeded."""
        return self.accounts.problem or self.loader.failure

    @property
    def last_position(self) -> int:
        """The index of the run's last frame."""
        return len(self.frame_steps) - 1

    def position_of(self, step: int) -> int:
        """Return the frame index of `step`. Raise `RecordingError` if it is outside the run."""
        self.check_step(step)
        return self.index_of(step)

    def step_at(self, index: int) -> int:
        """Return the step number of the frame at `index`, clamped to the run."""
        return self.frame_steps[min(max(index, 0), self.last_position)]

    def frame_at(self, index: int) -> FrameColumns | None:
        """Return the frame at `index`, or None with the error in `damage` if it is unreadable."""
        try:
            return self._cached_frame(self.step_at(index))
        except RecordingError as error:
            self.damage = str(error)
            return None

    def resize_frame_cache(self, population: int) -> None:
        """Cache as many frames as keep memory bounded, with this many agents in a frame."""
        size = min(max(_MAX_CACHED_AGENTS // (population + 1), _MIN_CACHE_SIZE), _MAX_CACHE_SIZE)
        if size != self.frame_cache_size:
            self.frame_cache_size, self._cached_frame = size, lru_cache(size)(self._read_frame)

    def _read_frame(self, step: int) -> FrameColumns:
        frame = self.frame_or_empty(step)
        return replace(frame, trades=frame.trades[-MAX_TRADES_SHOWN:])

    def gap_before(self, index: int) -> StepRanges:
        """Return the unrecorded steps just before the frame at `index`."""
        return StepRanges([(self.step_at(index - 1) + 1, self.step_at(index) - 1)])

    def moment(self, position: float) -> Moment | None:
        """Return the frames to interpolate at a clock position, or None if they are unreadable.

        Nothing is interpolated across a gap: the frame after the gap is shown immediately.
        """
        position = min(max(position, 0), self.last_position)
        index = math.ceil(position)
        is_gliding = position < index and not self.gap_before(index)
        before = self.frame_at(index - 1) if is_gliding else None
        if (frame := self.frame_at(index)) is None:
            return None
        return Moment(index, frame, before or frame, position - index + 1 if before else 1.0)

    def missing_step_notice(self, step: int) -> str | None:
        """Return a sentence on which step is shown in place of `step`, if it was not recorded."""
        shown = self.step_at(self.index_of(step))
        return None if shown == step else f"Step {step:,} is not recorded; this is step {shown:,}."

    def notices(self, *, include_model_limits: bool = True) -> list[str]:
        """Return sentences on what the recording omits, and on what a picture leaves out of it.

        Model limits are omissions that follow from the kind of model, and not from a fault.
        """
        hidden = () if include_model_limits else self.coverage.model_omissions
        omissions = [each for each in self.omissions if each not in hidden]
        notices = [*filter(None, [self.no_playback_notice]), *omissions]
        if self.replaced:
            notices.insert(0, self._replacement_notice("This is the run as it was opened."))
        if crowded := Overview.for_run(self).crowded_steps:
            notices.append(
                f"There are over {MAX_TRADES_SHOWN:,} trades in {crowded}. The Economy plots count "
                f"them all; the rest of the picture takes the last {MAX_TRADES_SHOWN:,} of a step."
            )
        return notices

    def require_in_place(self, consequence: str) -> None:
        """Raise `RecordingError` if the run's files were replaced, moved or deleted on disk."""
        if self.files.replaced:
            raise RecordingError(self._replacement_notice(consequence))

    def _replacement_notice(self, consequence: str) -> str:
        """Return a warning that the run's files have changed on disk, with its `consequence`."""
        return (
            f"The files of {self.name} have been replaced, moved or deleted. {consequence} "
            "Open it again for what is there now."
        )


def is_being_written(files: RunFiles) -> bool:
    """Return True if a recorder is still writing the open files, and False after a crash."""
    path, is_recent = Path(files.main.filepath), False
    # Not every file system has locks, so a recent write counts too.
    with suppress(OSError):
        is_recent = time.time() - path.stat().st_mtime < _RECENT_WRITE_SECONDS
    is_unfinished = files.playback is not None and not files.playback.complete
    return (is_being_recorded(path) or (is_recent and is_unfinished)) and not files.replaced

"""Where recorded steps go: straight to files, or into memory to be written on closing."""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from vmt_recorder.capture.destination import Destination, OpenFiles
from vmt_recorder.capture.history_buffer import bounded_deque
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.omissions import FINISHED_KEY
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import to_plain_data
from vmt_recorder.replacing import Replacement
from vmt_recorder.signatures import with_journal

Metric = Callable[[Any], float]
Operation = Callable[[FileWriter], None]


class FileOutput:
    """Writes recorded steps to a run's two files. If one writer fails, the other carries on.

    Files that already hold a run are not changed until there is a new step to add, so an append
    that ends early leaves them as they were. An append that cannot be written is rolled back.
    """

    def __init__(self, files: OpenFiles, reopen_at: Destination | None = None) -> None:
        """`reopen_at` is the destination from which to reopen the files after `suspend`."""
        debug, playback = files.debug, files.playback
        self._files, self._replacement = files, files.replacement
        self.level = debug.level if debug else RecordingLevel.SUMMARY
        self.metrics = debug.metrics if debug else {}
        self.debug_path = debug.filepath if debug else None
        self.playback_path = playback.filepath if playback else None
        self.saved: list[Path] = []
        """After closing, the files that hold everything that was recorded."""
        self._writers = files.writers
        self._paths = [Path(writer.filepath) for writer in (debug, playback) if writer]
        self._real_paths = [path.resolve() for path in self._paths]
        """Absolute paths, which stay valid if the simulation changes the working directory."""
        self._failed: set[str] = set()
        """The names of this run's files to which recording stopped because of an error."""
        self._reopen_at, self._is_suspended = reopen_at, False
        self._run_id: str | None = None
        self._has_steps = False
        self._postponed: list[Operation] | None = None
        """The writes that an append delays until its first new step."""

    @property
    def is_active(self) -> bool:
        """Whether steps can still be written: a file is open, or the next step will reopen it."""
        return bool(self._writers) or self._is_suspended

    @property
    def has_open_files(self) -> bool:
        return bool(self._writers)

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        """Write the metadata and first frame. Return the metadata already in the files, if any."""
        writers = self._writers
        earlier = dict(writers[0].metadata) if writers else {}
        paired = self._files.paired_metadata(to_plain_data(metadata), first.step)
        opening: list[Operation] = [
            lambda writer: writer.update_metadata(paired[writer] | {FINISHED_KEY: False})
        ]
        # If one file already holds this step in full, do not give the other a bare copy of it.
        if not any(writer.last_step == first.step for writer in writers):
            opening.append(lambda writer: writer.record_capture(first))
        if any(writer.last_step is not None for writer in writers):
            self._postponed = opening
        else:
            for operation, writer in product([*opening, FileWriter.flush], writers):
                operation(writer)
        self._has_steps = first.before is not None
        self._run_id = paired[writers[0]]["run_id"] if writers else None
        return earlier

    def update_metadata(self, metadata: Mapping[str, Any]) -> None:
        self._write_or_postpone(lambda writer: writer.update_metadata(metadata))

    def add_metrics(self, step: int, values: Mapping[str, float]) -> None:
        """Add metric values to a step that has already been added."""
        self._write_or_postpone(lambda writer: writer.record_metrics(step, values))

    def add(self, capture: Capture) -> None:
        self._has_steps = True
        self._write_or_postpone(lambda writer: writer.record_capture(capture))
        if self._postponed is not None:
            self._start_append(self._postponed)

    def flush(self) -> None:
        self._call_writers(FileWriter.flush)

    def suspend(self) -> None:
        """Flush the files and, if a later step can reopen them, close them as finished."""
        self.flush()
        if self._reopen_at is not None:
            self.close()
            self._is_suspended = True

    def close(self) -> None:
        self._is_suspended = False
        has_begun = self._run_id is not None
        if has_begun:
            # Flush first, so that a file which cannot take the last steps is not marked finished.
            self.flush()
            self.update_metadata({FINISHED_KEY: True})
            self._call_writers(FileWriter.close)
        for writer in self._writers:
            writer.abandon()
        self._writers = []
        self.saved = [path for path in self._paths if has_begun and path.name not in self._failed]
        replacement, self._replacement = self._replacement, None
        if replacement is None:
            return
        if not has_begun:
            replacement.roll_back()
        elif not replacement.finish(failed=bool(self._failed), has_steps=self._has_steps):
            self.saved = []

    def _write_or_postpone(self, operation: Operation) -> None:
        if self._is_suspended and self._reopen_at is not None:
            self._reopen_files(self._reopen_at)
        if self._postponed is None:
            self._call_writers(operation)
        else:
            self._postponed.append(operation)

    def _start_append(self, postponed: list[Operation]) -> None:
        """Back up the existing files, then make the writes that waited for the first new step."""
        self._postponed = None
        try:
            self._replacement = Replacement(with_journal(self._real_paths), copy=True)
        except RecordingError as error:
            self._abandon_files(f"{error} The earlier recording is kept as it was.")
            return
        for operation in postponed:
            self._call_writers(operation)
        self.flush()

    def _abandon_files(self, cause: str) -> None:
        for writer in self._writers:
            writer.abandon()
        self._writers = []
        self._failed.update(path.name for path in self._paths)
        print_to_stderr(f"{cause} Recording has stopped; the simulation goes on.")

    def _reopen_files(self, destination: Destination) -> None:
        self._is_suspended = False
        try:
            self._writers = destination.reopen(self._run_id)
        except RecordingError as error:
            self._abandon_files(str(error))
        self.update_metadata({FINISHED_KEY: False})

    def _call_writers(self, operation: Operation) -> None:
        """Apply `operation` to each file's writer, reporting and dropping any that fails."""
        for writer in self._writers:
            try:
                operation(writer)
            except Exception as error:
                self._reopen_at = None
                self._writers = [other for other in self._writers if other is not writer]
                self._failed.add(Path(writer.filepath).name)
                print_to_stderr(
                    f"{error} Recording to {writer.filepath} has stopped; the simulation goes on."
                )
                writer.abandon()


class LastStepsOutput:
    """Keeps the last `size` steps in memory, and writes them as an ordinary run on closing."""

    def __init__(self, size: int, destination: Callable[[], Destination]) -> None:
        self.metrics: dict[str, Metric] = {}
        self.saved: list[Path] = []
        self.is_active, self.has_open_files = True, False
        self._captures: deque[Capture] = bounded_deque(size)
        self._get_destination = destination
        self._metadata: dict[str, Any] = {}
        self._choose_destination().check_writable()

    def _choose_destination(self) -> Destination:
        """Choose the destination, again on closing since a default name may be taken by then."""
        chosen = self._get_destination()
        self.level = chosen.level or RecordingLevel.ECONOMIC
        self.debug_path = str(chosen.debug) if chosen.debug else None
        self.playback_path = str(chosen.playback) if chosen.playback else None
        return chosen

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        """Keep the run's metadata and first frame. Return {}, as there is no earlier metadata."""
        self.update_metadata(metadata)
        self.add(first)
        return {}

    def update_metadata(self, metadata: Mapping[str, Any]) -> None:
        self._metadata |= metadata

    def add(self, capture: Capture) -> None:
        self._captures.append(capture)

    def add_metrics(self, step: int, values: Mapping[str, float]) -> None:
        if (latest := self._captures[-1]).step == step:
            self._captures[-1] = latest._replace(metrics={**(latest.metrics or {}), **values})

    def flush(self) -> None:
        """Do nothing, because the steps are written only on closing."""

    suspend = flush

    def close(self) -> None:
        self.is_active = False
        if not self._captures:
            return
        first, *later = self._captures
        files = FileOutput(OpenFiles(None, None))
        try:
            files = FileOutput(self._choose_destination().open())
            files.begin(self._metadata, first)
            for capture in later:
                files.add(capture)
        except RecordingError as error:
            print_to_stderr(f"{error} The last steps could not be saved.")
        finally:
            files.close()
            self.saved = files.saved


CaptureOutput = FileOutput | LastStepsOutput
"""Where a session sends its captures. After `begin`, an output prints failures and raises none."""

"""Where captures go: straight to the writers, or to memory and to the writers at the end."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from operator import methodcaller
from pathlib import Path
from typing import Any, Protocol

from vmt_recorder.capture.destination import Destination, OpenFiles
from vmt_recorder.capture.history_buffer import window_of
from vmt_recorder.capture.pairing import paired_metadata
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.formats.file_writer import FileWriter, end_replacement, with_journal
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.losses import FINISHED_KEY
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import plain
from vmt_recorder.replacing import Replacement

Metric = Callable[[Any], float]


class Output(Protocol):
    """Once begun, an output reports its own failures and raises none."""

    level: RecordingLevel
    metrics: dict[str, Metric]
    debug_path: str | None
    playback_path: str | None
    saved: list[Path]
    """After closing, the files that hold all that was recorded."""

    @property
    def active(self) -> bool: ...
    @property
    def awake(self) -> bool:
        """Whether it has files open."""

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        """Returns the metadata of the recording that this goes on from, if any."""

    def describe(self, metadata: Mapping[str, Any]) -> None: ...
    def add(self, capture: Capture) -> None: ...
    def add_metrics(self, step: int, values: Mapping[str, float]) -> None:
        """Add values of series to a step that has already been added."""

    def flush(self) -> None: ...
    def rest(self) -> None:
        """Flush the files and, if a later step can open them again, close them as finished."""

    def close(self) -> None: ...


class Files:
    """The two writers. One that fails is closed, and the other goes on.

    Files that already hold a run are not changed until there is a new step to add, so an append
    that ends early leaves them as they were. One that cannot be written is rolled back.
    """

    def __init__(self, files: OpenFiles, again: Destination | None = None) -> None:
        """`again` is where the same files can be opened to go on after a rest."""
        debug, playback, self._replacement = files
        self.level = debug.level if debug else RecordingLevel.SUMMARY
        self.metrics = debug.metrics if debug else {}
        self.debug_path = debug.filepath if debug else None
        self.playback_path = playback.filepath if playback else None
        self.saved: list[Path] = []
        self._writers = files.writers
        self._paths = [Path(writer.filepath) for writer in (debug, playback) if writer]
        self._real_paths = [path.resolve() for path in self._paths]
        """They stay right if the simulation changes the working directory."""
        self._failed: set[str] = set()
        """The names of this run's files to which recording stopped because of an error."""
        self._again, self._resting = again, False
        self._run_id: str | None = None
        self._has_steps = False
        self._postponed: list[Callable[[FileWriter], None]] | None = None
        """What an append has to write before its first step."""

    @property
    def active(self) -> bool:
        return bool(self._writers) or self._resting

    @property
    def awake(self) -> bool:
        return bool(self._writers)

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        writers = self._writers
        earlier = dict(writers[0].metadata) if writers else {}
        paired = paired_metadata(writers, metadata, first.step)
        # A step that one file holds in full must not enter the other as a bare first frame.
        is_stored = any(writer.last_step == first.step for writer in writers)

        def write_start(writer: FileWriter) -> None:
            writer.update_metadata(plain(paired[writer]) | {FINISHED_KEY: False})
            if not is_stored:
                writer.record_capture(first)

        if any(writer.last_step is not None for writer in writers):
            self._postponed = [write_start]
        else:
            for writer in writers:
                write_start(writer)
                writer.flush()
        self._has_steps = first.before is not None
        self._run_id = paired[writers[0]]["run_id"] if writers else None
        return earlier

    def describe(self, metadata: Mapping[str, Any]) -> None:
        self._write(methodcaller("update_metadata", metadata))

    def add_metrics(self, step: int, values: Mapping[str, float]) -> None:
        self._write(methodcaller("record_metrics", step, values))

    def add(self, capture: Capture) -> None:
        self._has_steps = True
        self._write(methodcaller("record_capture", capture))
        if self._postponed is not None:
            self._start_append(self._postponed)

    def flush(self) -> None:
        self._each(FileWriter.flush)

    def rest(self) -> None:
        self.flush()
        if self._again is not None:
            self.close()
            self._resting = True

    def close(self) -> None:
        self._resting = False
        has_begun = self._run_id is not None
        if has_begun:
            # The last steps go first, so that a file which cannot take them is not called finished.
            self.flush()
            self.describe({FINISHED_KEY: True})
            self._each(FileWriter.close)
        for writer in self._writers:
            writer.abandon()
        self._writers = []
        self.saved = [path for path in self._paths if has_begun and path.name not in self._failed]
        replacement, self._replacement = self._replacement, None
        if replacement is None:
            return
        if not has_begun:
            replacement.roll_back()
        elif not end_replacement(replacement, failed=bool(self._failed), has_steps=self._has_steps):
            self.saved = []

    def _write(self, act: Callable[[FileWriter], None]) -> None:
        if self._resting:
            self._wake()
        if self._postponed is None:
            self._each(act)
        else:
            self._postponed.append(act)

    def _start_append(self, postponed: list[Callable[[FileWriter], None]]) -> None:
        """Back up the run, and then write all that has waited for the first new step."""
        self._postponed = None
        try:
            self._replacement = Replacement(with_journal(self._real_paths), copy=True)
        except RecordingError as error:
            self._stop(f"{error} The earlier recording is kept as it was.")
            return
        for act in postponed:
            self._each(act)
        self.flush()

    def _stop(self, cause: str) -> None:
        for writer in self._writers:
            writer.abandon()
        self._writers = []
        self._failed.update(path.name for path in self._paths)
        tell(f"{cause} Recording has stopped; the simulation goes on.")

    def _wake(self) -> None:
        if self._again is not None:
            self._resting = False
            try:
                self._writers = self._again.reopen(self._run_id)
            except RecordingError as error:
                self._stop(str(error))
            self.describe({FINISHED_KEY: False})

    def _each(self, act: Callable[[FileWriter], None]) -> None:
        for writer in self._writers:
            try:
                act(writer)
            except Exception as error:
                self._again = None
                self._writers = [other for other in self._writers if other is not writer]
                self._failed.add(Path(writer.filepath).name)
                tell(f"{error} Recording to {writer.filepath} has stopped; the simulation goes on.")
                writer.abandon()


class LastSteps:
    """Keeps a window of steps, and writes it as an ordinary pair on closing."""

    def __init__(self, size: int, destination: Callable[[], Destination]) -> None:
        self.metrics: dict[str, Metric] = {}
        self.saved: list[Path] = []
        self.active, self.awake = True, False
        self._captures: deque[Capture] = window_of(size)
        self._choose = destination
        self._metadata: dict[str, Any] = {}
        self._destination().check_writable()

    def _destination(self) -> Destination:
        """Asked again at the end, because by then another run may have taken a default name."""
        chosen = self._choose()
        self.level = chosen.level or RecordingLevel.ECONOMIC
        self.debug_path = str(chosen.debug) if chosen.debug else None
        self.playback_path = str(chosen.playback) if chosen.playback else None
        return chosen

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        self.describe(metadata)
        self.add(first)
        return {}

    def describe(self, metadata: Mapping[str, Any]) -> None:
        self._metadata |= metadata

    def add(self, capture: Capture) -> None:
        self._captures.append(capture)

    def add_metrics(self, step: int, values: Mapping[str, float]) -> None:
        if (latest := self._captures[-1]).step == step:
            self._captures[-1] = replace(latest, metrics={**(latest.metrics or {}), **values})

    def flush(self) -> None:
        """Nothing is written before the end."""

    rest = flush

    def close(self) -> None:
        self.active = False
        first, *rest = self._captures
        files = Files(OpenFiles(None, None))
        try:
            files = Files(self._destination().open())
            files.begin(self._metadata, first)
            for capture in rest:
                files.add(capture)
        except RecordingError as error:
            tell(f"{error} The last steps could not be saved.")
        finally:
            files.close()
            self.saved = files.saved

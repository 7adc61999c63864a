"""Where captures go: straight to the writers, or to memory and to the writers at the end."""

from collections import deque
from collections.abc import Callable, Mapping
from operator import methodcaller
from typing import Any, Protocol

from vmt_recorder.capture.destination import Destination, begin_run
from vmt_recorder.capture.history_buffer import window_of
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.losses import FINISHED_KEY
from vmt_recorder.model.records import RecordingLevel

Metric = Callable[[Any], float]


class Output(Protocol):
    """Once begun, an output reports its own failures and raises none."""

    level: RecordingLevel
    metrics: dict[str, Metric]
    debug_path: str | None
    playback_path: str | None

    @property
    def active(self) -> bool: ...
    @property
    def awake(self) -> bool:
        """Whether it has files open."""

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        """Returns the metadata of the recording that this goes on from, if any."""

    def describe(self, metadata: Mapping[str, Any]) -> None: ...
    def add(self, capture: Capture) -> None: ...
    def flush(self) -> None: ...
    def rest(self) -> None:
        """Flush the files and, if a later step can open them again, close them as finished."""

    def close(self) -> None: ...


class Files:
    """The two writers. One that fails is closed, and the other goes on."""

    def __init__(
        self,
        debug: DebugRecorder | None,
        playback: PlaybackRecorder | None,
        again: Destination | None = None,
    ) -> None:
        """`again` is where the same files can be opened to go on after a rest."""
        self.level = debug.level if debug else RecordingLevel.SUMMARY
        self.metrics = debug.metrics if debug else {}
        self.debug_path = debug.filepath if debug else None
        self.playback_path = playback.filepath if playback else None
        self._writers: list[FileWriter] = [writer for writer in (playback, debug) if writer]
        self._again, self._resting = again, False
        self._run_id: str | None = None

    @property
    def active(self) -> bool:
        return bool(self._writers) or self._resting

    @property
    def awake(self) -> bool:
        return bool(self._writers)

    def begin(self, metadata: Mapping[str, Any], first: Capture) -> Mapping[str, Any]:
        earlier = dict(self._writers[0].metadata) if self._writers else {}
        self._run_id = begin_run(self._writers, metadata, first.step)
        # A step that one file holds in full must not enter the other as a bare first frame.
        known = any(writer.last_step == first.step for writer in self._writers)
        for writer in self._writers:
            writer.record_metadata({FINISHED_KEY: False})
            if not known:
                writer.record_capture(first)
            writer.flush()
        return earlier

    def describe(self, metadata: Mapping[str, Any]) -> None:
        self._wake()
        self._each(lambda writer: writer.update_metadata(metadata))

    def add(self, capture: Capture) -> None:
        if self._resting:
            self._wake()
        self._each(methodcaller("record_capture", capture))

    def flush(self) -> None:
        self._each(FileWriter.flush)

    def rest(self) -> None:
        self.flush()
        if self._again is not None:
            self.close()
            self._resting = True

    def close(self) -> None:
        self._resting = False
        if self._run_id is not None:
            # The last steps go first, so that a file which cannot take them is not called finished.
            self.flush()
            self.describe({FINISHED_KEY: True})
        self._each(FileWriter.close)
        self._writers = []

    def _wake(self) -> None:
        if self._resting and self._again is not None:
            self._resting = False
            try:
                self._writers = self._again.reopen(self._run_id)
            except RecordingError as error:
                tell(f"{error} Recording has stopped; the simulation goes on.")
            self.describe({FINISHED_KEY: False})

    def _each(self, act: Callable[[FileWriter], None]) -> None:
        for writer in self._writers:
            try:
                act(writer)
            except Exception as error:
                self._again = None
                self._writers = [other for other in self._writers if other is not writer]
                tell(f"{error} Recording to {writer.filepath} has stopped; the simulation goes on.")
                writer.abandon()


class LastSteps:
    """Keeps a window of steps, and writes it as an ordinary pair on closing."""

    def __init__(self, size: int, destination: Callable[[], Destination]) -> None:
        self.metrics: dict[str, Metric] = {}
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

    def flush(self) -> None:
        """Nothing is written before the end."""

    rest = flush

    def close(self) -> None:
        self.active = False
        first, *rest = self._captures
        files = Files(None, None)
        try:
            files = Files(*self._destination().open())
            files.begin(self._metadata, first)
            for capture in rest:
                files.add(capture)
        except RecordingError as error:
            tell(f"{error} The last steps could not be saved.")
        finally:
            files.close()

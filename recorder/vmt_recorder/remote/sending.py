"""Writers that record to ordinary files, and also upload them to a collector."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vmt_recorder.capture.destination import Destination, OpenFiles
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_writer import WriteMode
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.model.records import RecordingLevel, parse_level
from vmt_recorder.remote.protocol import FRAME_STREAM, ROW_STREAM, to_run_name, validate_run_name
from vmt_recorder.remote.uploader import Uploader
from vmt_recorder.settings import RecordingSettings


class _UploadingDebugRecorder(DebugRecorder):
    """Writes a `.vmtrec`, and queues each committed batch of rows for upload."""

    def __init__(
        self, path: Path, level: RecordingLevel, mode: WriteMode, uploader: Uploader
    ) -> None:
        self._uploader = uploader
        uploader.add_debug(path)
        try:
            super().__init__(path, level, mode=mode)
        except BaseException:
            uploader.close_row_queue()
            raise

    def _after_commit(self, batch: RowBatch) -> None:
        """Queue for upload the rows that have just been written to the local database."""
        self._uploader.add_batch(batch)

    def _release(self) -> None:
        """Close the local file, and tell the uploader that no more rows will come."""
        try:
            super()._release()
        finally:
            self._uploader.close_stream(ROW_STREAM)


class _UploadingPlaybackRecorder(PlaybackRecorder):
    """Writes a `.vmtplay`, which is uploaded as it grows."""

    def __init__(self, path: Path, compression: bool, mode: WriteMode, uploader: Uploader) -> None:
        self._uploader = uploader
        uploader.add_playback(path)
        super().__init__(path, compression, mode=mode)

    def _release(self) -> None:
        """Close the local file, and tell the uploader that no more frames will come."""
        try:
            super()._release()
        finally:
            self._uploader.close_stream(FRAME_STREAM)


class RemoteDebugRecorder(_UploadingDebugRecorder):
    """A `DebugRecorder` whose recording also goes, as it grows, to the `vmt collect` at `url`.

    `token` defaults to the variable VMT_COLLECT_TOKEN. `name` starts the collector's file name.
    The local file is kept if `filepath` names it. Otherwise it has a default name, and is deleted
    once the collector has confirmed all of it.
    """

    def __init__(
        self,
        url: str,
        level: RecordingLevel | str = RecordingLevel.ECONOMIC,
        *,
        token: str | None = None,
        name: str | None = None,
        filepath: str | Path | None = None,
        run_id: str | None = None,
    ) -> None:
        level, name = parse_level(level), None if name is None else validate_run_name(name)
        uploader = Uploader(url, token, keep_files=filepath is not None)
        if filepath is None:
            settings = replace(RecordingSettings.from_environment(), debug=True, playback=False)
            filepath = Destination.with_default_name({"scenario_name": name}, settings).paths[0]
        super().__init__(Path(filepath), level, "create", uploader)
        if run_id is not None:
            self.record_metadata({"run_id": run_id})
        uploader.start(name or to_run_name(Path(filepath).stem))

    @property
    def delivered_as(self) -> str | None:
        """The run's name at the collector after closing, or None if the upload is incomplete."""
        return self._uploader.delivered_as


@dataclass(frozen=True, slots=True, kw_only=True)
class UploadingDestination(Destination):
    """The files to which a run is recorded, which are also uploaded to a `vmt collect` server."""

    uploader: Uploader

    @classmethod
    def from_local(cls, local: Destination, uploader: Uploader) -> Self:
        """Return a destination that writes the same files as `local`, and also uploads them."""
        if local.mode == "append":
            raise RecordingError(
                'A collector takes a run from its start, so url= cannot go with mode="append".'
            )
        files = local.debug, local.playback
        return cls(*files, local.level, local.compression, local.mode, uploader=uploader)

    def open(self) -> OpenFiles:
        """Open the writers of the run's files, start the upload, and return the writers."""
        try:
            writers = Destination.open(self)
        except BaseException:
            self.uploader.close_row_queue()
            raise
        if self.paths:
            self.uploader.start(to_run_name(self.paths[0].stem))
        return writers

    def _debug_recorder(self, path: Path) -> DebugRecorder:
        """Return a `.vmtrec` writer whose rows are also uploaded."""
        level = self.level or RecordingLevel.ECONOMIC
        return _UploadingDebugRecorder(path, level, self.mode, self.uploader)

    def _playback_recorder(self, path: Path) -> PlaybackRecorder:
        """Return a `.vmtplay` writer whose file is also uploaded."""
        return _UploadingPlaybackRecorder(path, self.compression, self.mode, self.uploader)

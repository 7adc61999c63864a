"""Opening a run for checking or repair, even if one of its files is too damaged to open."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vmt_recorder.errors import DamageError
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.run.files import MismatchedFilesError, RunFiles, resolve_run_path
from vmt_recorder.signatures import run_paths


@dataclass(frozen=True, slots=True)
class FilesToCheck:
    """Readers for those of a run's two files that could be opened, and any problem found."""

    playback: PlaybackReader | None
    debug: SimulationRecording | None
    debug_path: Path | None
    """The path of the `.vmtrec`, even if it could not be opened."""
    problem: str | None = None
    note: str | None = None

    @classmethod
    def open(cls, path: str | Path) -> Self:
        given = resolve_run_path(path)
        expected_debug, expected_playback = run_paths(given)
        try:
            files = RunFiles.open(given)
        except DamageError as error:
            playback = PlaybackReader(expected_playback) if expected_playback.is_file() else None
            return cls(playback, None, given, str(error))
        debug_path = Path(files.debug.filepath) if files.debug is not None else None
        if files.companion_error is None:
            return cls(files.playback, files.debug, debug_path, note=files.notice)
        if debug_path is None and not isinstance(files.companion_error, MismatchedFilesError):
            debug_path = expected_debug
        return cls(files.playback, files.debug, debug_path, files.notice)

    @property
    def paths(self) -> list[Path]:
        frames = None if self.playback is None else Path(self.playback.filepath)
        return [path for path in (frames, self.debug_path) if path]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in (self.playback, self.debug):
            if file is not None:
                file.close()

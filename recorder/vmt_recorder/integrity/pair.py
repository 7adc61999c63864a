"""Opening a run of which a part may be too damaged to open."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.errors import DamageError
from vmt_recorder.playback.reader import PlaybackReader
from vmt_recorder.runs import OtherRunError, Run, open_run, resolve
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, stem_of


@dataclass(frozen=True, slots=True)
class SuspectPair:
    """`debug_path` is the run's `.vmtrec` even where `debug` could not be opened."""

    playback: PlaybackReader | None
    debug: SimulationRecording | None
    debug_path: Path | None
    problem: str | None = None
    note: str | None = None

    @classmethod
    def open(cls, path: str | Path) -> Self:
        given = resolve(path)
        try:
            run = open_run(given)
        except DamageError as error:
            twin = Path(f"{stem_of(given)}{PLAYBACK_SUFFIX}")
            playback = PlaybackReader(twin) if twin.is_file() else None
            return cls(playback, None, given, str(error))
        return cls._of(run)

    @classmethod
    def _of(cls, run: Run) -> Self:
        debug_path = Path(run.debug.filepath) if run.debug is not None else None
        if run.twin_error is None:
            return cls(run.playback, run.debug, debug_path, note=run.notice)
        if debug_path is None and not isinstance(run.twin_error, OtherRunError):
            debug_path = Path(f"{stem_of(run.path)}{DEBUG_SUFFIX}")
        return cls(run.playback, run.debug, debug_path, run.notice)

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

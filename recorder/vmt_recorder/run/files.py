"""A run as a pair of files: finding both from either, and making sure that they belong together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.settings import Settings
from vmt_recorder.signatures import (
    DEBUG_SUFFIX,
    PLAYBACK_SUFFIX,
    stem_of,
    suffix_by_content,
)

RecordingFile = PlaybackReader | SimulationRecording

_MOST_NEIGHBOURS_TRIED = 200
_LACKING = {DEBUG_SUFFIX: "decisions", PLAYBACK_SUFFIX: "frames"}


class OtherRunError(RecordingError):
    """Two files that were taken for a pair are not one."""


class RunFiles:
    """The files of one run that could be opened. `notice` says what is amiss with the other."""

    def __init__(self, given: RecordingFile) -> None:
        self.playback: PlaybackReader | None = None
        self.debug: SimulationRecording | None = None
        self.notice: str | None = None
        self.twin_error: RecordingError | None = None
        """Why the file with the matching name, if there is one, is of no use."""
        self.identities: dict[Path, os.stat_result] = {}
        """What was at each path when it was opened."""
        self._given, self._path = given, Path(given.filepath)
        self._take(given)

    @classmethod
    def open(cls, path: str | Path, debug: str | Path | None = None) -> Self:
        """From either file or their common stem. `debug` names the `.vmtrec`."""
        path = resolve(path)
        files = cls(_open(path, suffix_by_content(path)))
        try:
            if debug is not None:
                files._pair_with(Path(debug))
            else:
                files._find_other(look_around=True)
        except BaseException:
            files.close()
            raise
        return files

    @property
    def main(self) -> RecordingFile:
        """The file that frames come from."""
        return self.playback if self.playback is not None else self.debug or self._given

    @property
    def replaced(self) -> bool:
        """Whether a file that is open here has since been recorded over, moved or deleted."""
        try:
            same = all(os.path.samestat(was, at.stat()) for at, was in self.identities.items())
        except OSError:
            return True
        return not same or self.is_overwritten

    @property
    def is_overwritten(self) -> bool:
        """Whether another run has been copied into an open file, so that no more can be read."""
        if self.playback is not None and self.playback.blocks.is_overwritten:
            return True
        return self.debug is not None and self.debug.is_overwritten

    def refresh(self) -> bool:
        """Take in new frames, and the `.vmtrec` of a run that was opened before that began."""
        grew = self.playback is not None and self.playback.refresh()
        if grew and self.debug is None:
            self._find_other(look_around=False)
        return grew

    def close(self) -> None:
        for file in (self.playback, self.debug):
            if file is not None:
                file.close()

    def _take(self, file: RecordingFile) -> None:
        path = Path(file.filepath).absolute()
        # One that the caller opened may have been moved since.
        with suppress(OSError):
            self.identities[path] = path.stat()
        if isinstance(file, PlaybackReader):
            self.playback = file
        else:
            self.debug = file

    def _pair_with(self, debug: Path) -> None:
        if self.playback is None:
            self._find_other(look_around=True)
        if self.debug is not None:
            self.identities.pop(Path(self.debug.filepath).absolute(), None)
            self.debug.close()
        self._take(recording := SimulationRecording(debug))
        run_id = recording.get_metadata().get("run_id")
        if self.playback is not None and (
            not run_id or run_id != self.playback.metadata.get("run_id")
        ):
            self.notice = (
                f"{debug.name} was not recorded with {self._path.name}, so its decisions may not "
                "be those of the agents shown."
            )

    def _find_other(self, *, look_around: bool) -> None:
        suffix = DEBUG_SUFFIX if self.debug is None else PLAYBACK_SUFFIX
        metadata = _metadata(self._given)
        twin = Path(f"{stem_of(self._path)}{suffix}")
        self.notice = self.twin_error = None
        failure = None
        for candidate in _candidates(twin, metadata.get("companion"), look_around=look_around):
            try:
                self._take(_open_if_same_run(candidate, suffix, metadata.get("run_id")))
                return
            except RecordingError as error:
                if candidate == twin and os.path.lexists(twin):
                    failure = error
                    if not isinstance(error, OtherRunError):
                        break
        missing = f"There is no {twin.name} beside {self._path.name}, so its {_LACKING[suffix]}"
        self.notice, self.twin_error = str(failure or f"{missing} are missing."), failure


def resolve(path: str | Path) -> Path:
    """The file that `path` names or, for a stem, the first of its pair that exists."""
    given = Path(path)
    with file_errors(given, "read"):
        named = (given, Path(f"{given}{PLAYBACK_SUFFIX}"), Path(f"{given}{DEBUG_SUFFIX}"))
        return next((each for each in named if each.is_file()), given)


def first_cut_short(paths: Iterable[Path], last_step: int) -> Path | None:
    """The first of these newly recorded files that does not end at `last_step`, if any.

    A writer that fails says why and lets the simulation go on. So a caller whose aim is the files
    has to check them afterwards.
    """
    for path in paths:
        with _open(path, suffix_by_content(path)) as file:
            if file.last_step != last_step:
                return path
    return None


def recent_runs(folder: str | Path | None = None) -> list[Path]:
    """The `.vmtplay` files in a folder (by default, where runs are recorded), newest first."""
    where = Settings.from_environment().playback_folder if folder is None else Path(folder)
    return _newest_first(where, PLAYBACK_SUFFIX)


def _newest_first(folder: Path, suffix: str) -> list[Path]:
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.lower().endswith(suffix) and entry.is_file() and entry.stat().st_size:
                    found.append((entry.stat().st_mtime_ns, folder / entry.name))
    return [path for _, path in sorted(found, reverse=True)]


def _open(path: Path, suffix: str) -> RecordingFile:
    return PlaybackReader(path) if suffix == PLAYBACK_SUFFIX else SimulationRecording(path)


def _metadata(file: RecordingFile) -> dict[str, Any]:
    return file.metadata if isinstance(file, PlaybackReader) else file.get_metadata()


def _candidates(twin: Path, companion: object, *, look_around: bool) -> Iterator[Path]:
    """Where the other file may be: under the same name, where it was written, or renamed."""
    yield twin
    # A stranger's file must not send us to a network share, so only a relative path is followed.
    if (
        isinstance(companion, str)
        and companion.isprintable()
        and not PureWindowsPath(companion).anchor
    ):
        yield twin.parent / companion
    if look_around:
        yield from _newest_first(twin.parent, twin.suffix)[:_MOST_NEIGHBOURS_TRIED]


def _open_if_same_run(path: Path, suffix: str, run_id: object) -> RecordingFile:
    file = _open(path, suffix)
    try:
        if not run_id or _metadata(file).get("run_id") != run_id:
            cause = "belongs to another run" if run_id else "was not given a shared run_id="
            raise OtherRunError(
                f"{path.name} {cause}, so the {_LACKING[suffix]} are missing. "
                "The viewer's --debug pairs two files regardless."
            )
    except RecordingError:
        file.close()
        raise
    return file

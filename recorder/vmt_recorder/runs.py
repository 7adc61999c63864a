"""A run as a pair of files: finding both from either, and making sure that they belong together."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from vmt_recorder.capture.settings import Settings
from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.file_locks import is_being_recorded
from vmt_recorder.omissions import Omissions, find_omissions
from vmt_recorder.playback.reader import PlaybackReader
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, stem_of, suffix_by_content

_MOST_NEIGHBOURS_TRIED = 200
_LACKING = {DEBUG_SUFFIX: "decisions", PLAYBACK_SUFFIX: "frames"}


class OtherRunError(RecordingError):
    """Two files that were taken for a pair are not one."""


class Run:
    """The files of one run that could be opened. `notice` says what is amiss with the other."""

    def __init__(self, path: Path, debug: Path | None = None) -> None:
        self.path = path
        self.playback: PlaybackReader | None = None
        self.debug: SimulationRecording | None = None
        self.notice: str | None = None
        self.twin_error: RecordingError | None = None
        """Why the file with the matching name, if there is one, is of no use."""
        self._lacks: Omissions | None = None
        self._opened: dict[Path, os.stat_result] = {}
        self._live = is_being_recorded(path)
        self._given = _open(path)
        try:
            self._take(self._given)
            if debug is not None:
                self._pair_with(debug)
            else:
                self._find_other(look_around=True)
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        return stem_of(self.path).name

    @property
    def metadata(self) -> dict[str, Any]:
        return _metadata(self.playback if self.playback is not None else self._given)

    @property
    def omissions(self) -> tuple[str, ...]:
        """What the recording lacks, in sentences. Empty if it is whole."""
        return self.lacks.sentences()

    @property
    def lacks(self) -> Omissions:
        """The same, as sets of steps. A `.vmtrec` that cannot be read is left out of account."""
        if self._lacks is None:
            # A notice beside a .vmtrec says that it is not known to be this run's.
            debug = None if self.notice and self.playback is not None else self.debug
            try:
                self._lacks = find_omissions(self.playback, debug)
            except RecordingError:
                return find_omissions(self.playback, None)
        return self._lacks

    @property
    def replaced(self) -> bool:
        """Whether a file that is open here has since been recorded over, moved or deleted."""
        try:
            return not all(os.path.samestat(was, path.stat()) for path, was in self._opened.items())
        except OSError:
            return True

    def require_playback(self) -> PlaybackReader:
        if self.playback is None:
            raise RecordingError(self.notice)
        return self.playback

    def require_debug(self) -> SimulationRecording:
        if self.debug is None:
            raise RecordingError(self.notice)
        return self.debug

    def refresh(self) -> bool:
        """Take in what a run that is still going has written. True if there are new frames."""
        grew = self.playback is not None and self.playback.refresh()
        if grew and self.debug is None:
            self._find_other(look_around=False)
        was_live, self._live = self._live, is_being_recorded(self.path) and not self.replaced
        if grew or was_live or self._live:
            self._lacks = None
        return grew

    def close(self) -> None:
        for file in (self.playback, self.debug):
            if file is not None:
                file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, file: PlaybackReader | SimulationRecording) -> None:
        path = Path(file.filepath).absolute()
        with file_errors(path, "read"):
            self._opened[path] = path.stat()
        if isinstance(file, PlaybackReader):
            self.playback = file
        else:
            self.debug = file

    def _pair_with(self, debug: Path) -> None:
        if self.playback is None:
            self._find_other(look_around=True)
        if self.debug is not None:
            del self._opened[Path(self.debug.filepath).absolute()]
            self.debug.close()
        self._take(recording := SimulationRecording(debug))
        run_id = recording.get_metadata().get("run_id")
        if self.playback is not None and (
            not run_id or run_id != self.playback.metadata.get("run_id")
        ):
            self.notice = (
                f"{debug.name} was not recorded with {self.path.name}, so its decisions may not "
                "be those of the agents shown."
            )

    def _find_other(self, *, look_around: bool) -> None:
        suffix = DEBUG_SUFFIX if self.debug is None else PLAYBACK_SUFFIX
        metadata = _metadata(self._given)
        twin = Path(f"{stem_of(self.path)}{suffix}")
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
        missing = f"There is no {twin.name} beside {self.path.name}, so its {_LACKING[suffix]}"
        self.notice, self.twin_error = str(failure or f"{missing} are missing."), failure


def open_run(path: str | Path, *, debug: str | Path | None = None) -> Run:
    """Open a run from either of its files or their common stem. `debug` names its `.vmtrec`."""
    return Run(resolve(path), None if debug is None else Path(debug))


def resolve(path: str | Path) -> Path:
    """The file that `path` names or, for a stem, the first of its pair that exists."""
    given = Path(path)
    with file_errors(given, "read"):
        named = (given, Path(f"{given}{PLAYBACK_SUFFIX}"), Path(f"{given}{DEBUG_SUFFIX}"))
        return next((each for each in named if each.is_file()), given)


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


def _open(path: Path) -> PlaybackReader | SimulationRecording:
    is_playback = suffix_by_content(path) == PLAYBACK_SUFFIX
    return PlaybackReader(path) if is_playback else SimulationRecording(path)


def _metadata(file: PlaybackReader | SimulationRecording) -> dict[str, Any]:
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


def _open_if_same_run(
    path: Path, suffix: str, run_id: object
) -> PlaybackReader | SimulationRecording:
    file = PlaybackReader(path) if suffix == PLAYBACK_SUFFIX else SimulationRecording(path)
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

"""Find and open a run's `.vmtplay` and `.vmtrec`, and check that the two belong together."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtplay.reader import PlaybackReader
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, detect_suffix, strip_run_suffix

RecordingFile = PlaybackReader | SimulationRecording

_MAX_FILES_TRIED = 200
_CONTENTS = {DEBUG_SUFFIX: "decisions", PLAYBACK_SUFFIX: "frames"}


class MismatchedFilesError(RecordingError):
    """A `.vmtplay` and a `.vmtrec` with matching names come from different runs."""


class RunFiles:
    """The open files of one run. If the second is missing or unusable, `notice` says why."""

    def __init__(self, given: RecordingFile) -> None:
        self.playback: PlaybackReader | None = None
        self.debug: SimulationRecording | None = None
        self.notice: str | None = None
        self.companion_error: RecordingError | None = None
        """Why the other file with the same stem could not be used. None if it was, or is absent."""
        self.stats_at_open: dict[Path, os.stat_result] = {}
        """The `stat` of each file when it was opened, used to notice that it has been replaced."""
        self.hides_names = False
        """Whether a `RedactedRun` of these files leaves out labels that are people's names."""
        self._given, self._path = given, Path(given.filepath)
        self._add_file(given)

    @classmethod
    def open(
        cls, path: str | Path, debug: str | Path | None = None, *, hide_names: bool = False
    ) -> Self:
        """Open a run from either file or their common stem. `debug` names its `.vmtrec`."""
        path = resolve_run_path(path)
        files = cls(_open_file(path, detect_suffix(path)))
        files.hides_names = hide_names
        try:
            if debug is not None:
                files._use_debug_file(Path(debug))
            else:
                files._open_companion(search_folder=True)
        except BaseException:
            files.close()
            raise
        return files

    @property
    def main(self) -> RecordingFile:
        """The file that frames are read from: the `.vmtplay` if there is one."""
        return self.playback if self.playback is not None else self.debug or self._given

    @property
    def replaced(self) -> bool:
        """Whether an open file has since been overwritten, moved or deleted on disk."""
        try:
            same = all(os.path.samestat(was, at.stat()) for at, was in self.stats_at_open.items())
        except OSError:
            return True
        return not same or self.is_overwritten

    @property
    def is_overwritten(self) -> bool:
        """Whether another run was copied over an open file, so that it can no longer be read."""
        if self.playback is not None and self.playback.blocks.is_overwritten:
            return True
        return self.debug is not None and self.debug.is_overwritten

    def refresh(self) -> bool:
        """Pick up new frames of a live run, and its `.vmtrec` if that has appeared since."""
        grew = self.playback is not None and self.playback.refresh()
        if grew and self.debug is None:
            self._open_companion(search_folder=False)
        return grew

    def close(self) -> None:
        for file in (self.playback, self.debug):
            if file is not None:
                file.close()

    def _add_file(self, file: RecordingFile) -> None:
        """Keep an open file as the run's `.vmtplay` or `.vmtrec`, noting its identity on disk."""
        path = Path(file.filepath).absolute()
        # A file that the caller opened may have been moved since.
        with suppress(OSError):
            self.stats_at_open[path] = path.stat()
        if isinstance(file, PlaybackReader):
            self.playback = file
        else:
            self.debug = file

    def _use_debug_file(self, debug: Path) -> None:
        """Open the `.vmtrec` that the user named, and set `notice` if it is from another run."""
        if self.playback is None:
            self._open_companion(search_folder=True)
        if self.debug is not None:
            self.stats_at_open.pop(Path(self.debug.filepath).absolute(), None)
            self.debug.close()
        self._add_file(recording := SimulationRecording(debug))
        run_id = recording.get_metadata().get("run_id")
        if self.playback is not None and not _has_run_id(self.playback, run_id):
            self.notice = (
                f"{debug.name} was not recorded with {self._path.name}, so its decisions may not "
                "be those of the agents shown."
            )

    def _open_companion(self, *, search_folder: bool) -> None:
        """Open the other of the run's two files, or set `notice` to say why that failed.

        With `search_folder`, files of other names in the same folder are tried too.
        """
        suffix = DEBUG_SUFFIX if self.debug is None else PLAYBACK_SUFFIX
        metadata = file_metadata(self._given)
        same_stem = Path(f"{strip_run_suffix(self._path)}{suffix}")
        self.notice = self.companion_error = None
        for candidate in _companion_paths(same_stem, metadata.get("companion"), search_folder):
            try:
                self._add_file(_open_if_same_run(candidate, suffix, metadata.get("run_id")))
                self.companion_error = None
                return
            except RecordingError as error:
                if candidate == same_stem and os.path.lexists(same_stem):
                    self.companion_error = error
                    if not isinstance(error, MismatchedFilesError):
                        break
        absent = f"There is no {same_stem.name} beside {self._path.name}"
        absent += f", so its {_CONTENTS[suffix]} are missing."
        self.notice = str(self.companion_error or absent)


def resolve_run_path(path: str | Path) -> Path:
    """Return the file that `path` names or, for a stem, its `.vmtplay` or else its `.vmtrec`."""
    given = Path(path)
    with file_errors(given, "read"):
        named = (given, Path(f"{given}{PLAYBACK_SUFFIX}"), Path(f"{given}{DEBUG_SUFFIX}"))
        return next((each for each in named if each.is_file()), given)


def recent_runs(folder: str | Path | None = None) -> list[Path]:
    """List the `.vmtplay` files in a folder (by default, the recordings folder), newest first."""
    where = RecordingSettings.from_environment().playback_folder if folder is None else Path(folder)
    return _files_newest_first(where, PLAYBACK_SUFFIX)


def _files_newest_first(folder: Path, suffix: str) -> list[Path]:
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.lower().endswith(suffix) and entry.is_file() and entry.stat().st_size:
                    found.append((entry.stat().st_mtime_ns, folder / entry.name))
    return [path for _, path in sorted(found, reverse=True)]


def _open_file(path: Path, suffix: str) -> RecordingFile:
    return PlaybackReader(path) if suffix == PLAYBACK_SUFFIX else SimulationRecording(path)


def file_metadata(file: RecordingFile) -> dict[str, Any]:
    return file.metadata if isinstance(file, PlaybackReader) else file.get_metadata()


def _companion_paths(same_stem: Path, companion: Any, search_folder: bool) -> Iterator[Path]:
    """Yield the paths at which a run's other file may be, the most likely first.

    They are `same_stem`, the `companion` path from the metadata, and then the rest of the folder.
    """
    yield same_stem
    # An untrusted file must not send us to a network share, so only a relative path is followed.
    is_path = isinstance(companion, str) and companion.isprintable()
    if is_path and not PureWindowsPath(companion).anchor:
        yield same_stem.parent / companion
    if search_folder:
        yield from _files_newest_first(same_stem.parent, same_stem.suffix)[:_MAX_FILES_TRIED]


def _has_run_id(file: RecordingFile, run_id: object) -> bool:
    return bool(run_id) and file_metadata(file).get("run_id") == run_id


def _open_if_same_run(path: Path, suffix: str, run_id: object) -> RecordingFile:
    """Open a recording file, and raise `MismatchedFilesError` unless it has this run id."""
    file = _open_file(path, suffix)
    try:
        if not _has_run_id(file, run_id):
            cause = "belongs to another run" if run_id else "was not given a shared run_id="
            raise MismatchedFilesError(
                f"{path.name} {cause}, so the {_CONTENTS[suffix]} are missing. "
                "The viewer's --debug pairs two files regardless."
            )
    except RecordingError:
        file.close()
        raise
    return file

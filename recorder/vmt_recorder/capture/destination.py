"""Choosing the paths of a run's two files, and opening their writers."""

import itertools
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.file_writer import FileWriter, WriteMode
from vmt_recorder.formats.run_locks import in_use_error, is_being_recorded, lock_run
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.replacing import (
    Replacement,
    is_nonempty_file,
    move_into_place,
    refuse_existing_file,
    refuse_if_open_elsewhere,
)
from vmt_recorder.settings import RecordingSettings
from vmt_recorder.signatures import (
    DEBUG_SUFFIX,
    PLAYBACK_SUFFIX,
    run_paths,
    strip_run_suffix,
    with_journal,
)
from vmt_recorder.temporary_folders import draft_folder

_MAX_NAME_PART_LENGTH = 48


@dataclass(frozen=True, slots=True)
class OpenFiles:
    """A run's open file writers, and the backup of the files they replace (None if appending)."""

    debug: DebugRecorder | None
    playback: PlaybackRecorder | None
    replacement: Replacement | None = None

    def __post_init__(self) -> None:
        if self.debug and self.playback:
            self.debug.move_to_queue(self.playback.queue)

    @property
    def writers(self) -> list[FileWriter]:
        """The writers, in the order in which they must be given each step."""
        return [writer for writer in (self.playback, self.debug) if writer]

    def paired_metadata(self, metadata: Mapping[str, Any], step: int) -> dict[FileWriter, Any]:
        """Return each file's opening metadata, with a shared run id and the other file's path.

        Raise `RecordingError` if a file holds a run that cannot continue at `step`.
        """
        stored_ids = (writer.metadata.get("run_id") for writer in self.writers)
        run_id = next(filter(None, stored_ids), uuid.uuid4().hex)
        paired = {}
        for writer in self.writers:
            writer.check_continuation({**metadata, "run_id": run_id}, step)
            paired[writer] = {**(metadata if writer.last_step is None else {}), "run_id": run_id}
        for writer, other in itertools.permutations(self.writers, 2):
            # On Windows there is no relative path between two drives.
            with suppress(ValueError):
                relative = os.path.relpath(other.filepath, Path(writer.filepath).parent)
                paired[writer]["companion"] = Path(relative).as_posix()
        return paired


@dataclass(frozen=True, slots=True)
class Destination:
    """The paths and options for writing a run. A path is None if that file is switched off."""

    debug: Path | None
    playback: Path | None
    level: RecordingLevel | None
    compression: bool = True
    mode: WriteMode = "create"

    @classmethod
    def from_stem(
        cls, stem: str | Path, settings: RecordingSettings, mode: WriteMode = "create"
    ) -> Self:
        """Return the destination `stem`.vmtrec and `stem`.vmtplay, checking that it may be used."""
        stem, paths = strip_run_suffix(Path(stem)), run_paths(Path(stem))
        if not stem.name or stem.name == "..":
            example = stem / "run"
            raise RecordingError(f"{stem} is a folder. Add a name for the run, such as {example}.")
        destination = cls._from_paths(*paths, settings, mode)
        for path in destination.paths:
            with file_errors(path, "write"):
                if is_being_recorded(path):
                    raise in_use_error(path)
        has_debug, has_playback = map(is_nonempty_file, paths)
        if mode == "append" and destination.paths and (has_debug or has_playback):
            # A file that is added or switched off midway would lack some of the run's steps.
            settings = replace(settings, debug=has_debug, playback=has_playback)
            destination = cls._from_paths(*paths, settings, mode)
        destination._check_replaceable()
        return destination

    @classmethod
    def with_default_name(
        cls, metadata: Mapping[str, Any], settings: RecordingSettings, *, claim: bool = True
    ) -> Self:
        """Return a destination with a timestamped name, such as 251007_14-23-45-HDL-11111.

        With `claim`, empty files are created so that no other run can take the name.
        """
        name_parts = metadata.get("code") or metadata.get("scenario_name"), metadata.get("seed")
        timestamp = f"{datetime.now():%y%m%d_%H-%M-%S}"
        parts = [timestamp, *(_slugify(part) for part in name_parts if part is not None)]
        return cls.with_unused_name("-".join(filter(None, parts)), settings, claim=claim)

    @classmethod
    def with_unused_name(
        cls, name: str, settings: RecordingSettings, *, claim: bool = True
    ) -> Self:
        """Return a destination called `name` in the default folders, numbered if the name is taken.

        With `claim`, empty files are created so that no other run can take the name.
        """
        for attempt in itertools.count(1):
            unique = name if attempt == 1 else f"{name}-{attempt}"
            debug = settings.debug_folder / f"{unique}{DEBUG_SUFFIX}"
            playback = settings.playback_folder / f"{unique}{PLAYBACK_SUFFIX}"
            destination = cls._from_paths(debug, playback, settings, "create")
            is_taken = any(map(os.path.exists, (debug, playback)))
            if not is_taken and (not claim or destination._claim()):
                return destination
        raise AssertionError

    @classmethod
    def _from_paths(
        cls, debug: Path, playback: Path, settings: RecordingSettings, mode: WriteMode
    ) -> Self:
        paths = debug if settings.debug else None, playback if settings.playback else None
        return cls(*paths, settings.level, settings.compression, mode)

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.debug, self.playback) if path]

    def check_writable(self) -> None:
        """Raise `RecordingError` if a folder cannot be written to, without creating anything."""
        for path in self.paths:
            folder = next(each for each in path.absolute().parents if os.path.lexists(each))
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise RecordingError(f"Cannot write {path}: {folder} is not a writable folder.")

    def open(self) -> OpenFiles:
        """Open both writers. If that fails, the folder is left as it was."""
        with ExitStack() as opening, ExitStack() as undo:
            for path in {strip_run_suffix(path): path for path in self.paths}.values():
                opening.callback(lock_run(path, whole_run=True))
            self._check_replaceable()
            replacement = None
            if not (self.mode == "append" and any(map(os.path.lexists, self.paths))):
                replacement = Replacement(with_journal(self._replaced_paths()))
                undo.callback(replacement.roll_back)
            debug = undo.enter_context(self._debug_recorder(self.debug)) if self.debug else None
            playback = self._playback_recorder(self.playback) if self.playback else None
            undo.pop_all()
        return OpenFiles(debug, playback, replacement)

    def absolute(self) -> Self:
        """Return a destination that names these files from any working directory."""
        debug, playback = (path and path.absolute() for path in (self.debug, self.playback))
        return replace(self, debug=debug, playback=playback)

    def for_appending(self) -> Self:
        return replace(self.absolute(), mode="append")

    def reopen(self, run_id: str | None) -> list[FileWriter]:
        """Reopen the files for appending. Raise `RecordingError` unless they belong to `run_id`."""
        if missing := [path for path in self.paths if not is_nonempty_file(path)]:
            raise RecordingError(f"{missing[0]} has been moved or deleted.")
        with ExitStack() as undo:
            writers = [undo.enter_context(writer) for writer in self.open().writers]
            for writer in writers:
                writer.record_metadata({"run_id": run_id})
            undo.pop_all()
        return writers

    @contextmanager
    def drafts(self, purpose: str, obsolete: Iterable[Path] = ()) -> Iterator[Self]:
        """Yield a temporary destination whose files are moved here if the block succeeds.

        The `obsolete` files are deleted at the same time.
        """
        debug, playback = self.paths
        with ExitStack() as stack:
            with file_errors(playback, "write"):
                folder = stack.enter_context(draft_folder(playback.parent, purpose))
            drafts = replace(self, debug=folder / debug.name, playback=folder / playback.name)
            yield drafts
            moves = dict(zip(self.paths, drafts.paths, strict=True))
            move_into_place(moves, obsolete=[*with_journal(self.paths), *obsolete])

    def release_claim(self) -> None:
        """Delete the empty files that reserved a default name, if nothing was recorded in them."""
        for path in self.paths:
            with suppress(OSError):
                if path.is_file() and not is_nonempty_file(path):
                    path.unlink()

    def _replaced_paths(self) -> list[Path]:
        """Return the paths of both files of the run, even if only one is to be written.

        An old file left at the other path would be mistaken for part of the new run.
        """
        return list(run_paths(self.paths[0])) if len(self.paths) == 1 else self.paths

    def _debug_recorder(self, path: Path) -> DebugRecorder:
        """Open the writer of the `.vmtrec`, the database of decisions and trades."""
        return DebugRecorder(path, self.level or RecordingLevel.ECONOMIC, mode=self.mode)

    def _playback_recorder(self, path: Path) -> PlaybackRecorder:
        """Open the writer of the `.vmtplay`, the file of frames that the viewer replays."""
        return PlaybackRecorder(path, self.compression, mode=self.mode)

    def _check_replaceable(self) -> None:
        """Raise `RecordingError` if either existing file may not be replaced in this mode."""
        for path in self._replaced_paths():
            with file_errors(path, "write"):
                if self.mode == "create":
                    refuse_existing_file(path)
                elif self.mode == "overwrite":
                    refuse_if_open_elsewhere(path)

    def _claim(self) -> bool:
        """Reserve the paths by creating empty files. Return False if one already exists."""
        with ExitStack() as undo:
            for path in self.paths:
                with file_errors(path.parent, "write to the folder"):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    try:
                        path.touch(exist_ok=False)
                    except FileExistsError:
                        return False
                undo.callback(path.unlink)
            undo.pop_all()
        return True


def _slugify(part: object) -> str:
    return re.sub(r"[\W_]+", "-", str(part))[:_MAX_NAME_PART_LENGTH].strip("-")

"""Replacing files so that a failure leaves the old files unchanged."""

import glob
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors, print_to_stderr
from vmt_recorder.temporary_folders import draft_folder


def move_into_place(drafts: Mapping[Path, Path], *, obsolete: Iterable[Path] = ()) -> None:
    """Move each draft (a value of `drafts`) to its final path (the key), and delete `obsolete`.

    The final paths share a folder. If one cannot be changed, as on Windows while a program has it
    open, none is changed, and the error names a folder in which the drafts are kept.
    """
    old = [path for path in dict.fromkeys([*drafts, *obsolete]) if path.is_file()]
    try:
        if len(drafts) == 1 and set(old) <= set(drafts):
            ((final, draft),) = drafts.items()
            _move(draft, final, final)
        elif drafts or old:
            # All old files move aside before any draft moves in, so a kill cannot mix the two.
            backup = _make_unique_folder([*old, *drafts][0].parent, "vmt-replaced")
            moves = [(path, backup / path.name, path) for path in old]
            _move_all(moves + [(draft, final, final) for final, draft in drafts.items()], backup)
            shutil.rmtree(backup, ignore_errors=True)
    except RecordingError as error:
        if (kept := _move_to_kept_folder(drafts)) is None:
            raise
        raise RecordingError(f"{error} The finished work is kept in {kept}") from error


class Replacement:
    """Keeps old files in a backup folder while new files are written under the same names.

    This is for a recording, which can be watched as it grows and so cannot be written as a draft.
    The backup is a visible folder, such as `run.replaced-1f2e3d4c`, where the owner finds the old
    files if the process is killed.
    """

    def __init__(self, paths: Iterable[Path], *, copy: bool = False) -> None:
        """Move any files at `paths` to the backup, or `copy` them if they will be appended to."""
        self._paths = [path.absolute() for path in paths]
        self._old = [path for path in self._paths if is_nonempty_file(path) or path.is_symlink()]
        if not self._old:
            return
        first = self._old[0]
        self._prefix = f"{first.stem}.replaced"
        with file_errors(first, "make a backup of"), ExitStack() as undo:
            self._backup = _make_unique_folder(first.parent, self._prefix)
            if copy:
                undo.callback(shutil.rmtree, self._backup, ignore_errors=True)
                for path in self._old:
                    shutil.copy2(path, self._backup)
                undo.pop_all()
            else:
                _move_all([(p, self._backup / p.name, p) for p in self._old], self._backup)

    def finish(self, *, failed: bool, has_steps: bool) -> bool:
        """Keep the newly closed recording or restore the old one. Return whether the new is kept.

        The old one is restored if writing `failed`, or if an exception ended the new one before its
        first step.
        """
        if not self._old:
            return True
        if failed or (not has_steps and sys.exception() is not None):
            self.roll_back(keep_new=has_steps)
            return False
        # This also deletes the backups that killed recordings of the same name left.
        for folder in self._backup.parent.glob(f"{glob.escape(self._prefix)}-{'[0-9a-f]' * 8}"):
            shutil.rmtree(folder, ignore_errors=True)
        return True

    def roll_back(self, *, keep_new: bool = False) -> None:
        """Undo the replacement by restoring the old files from the backup.

        The new files are deleted or, with `keep_new`, moved to a `vmt-kept` folder beside them.
        """
        new = [path for path in self._paths if path.is_file()]
        try:
            kept = _move_to_kept_folder({path: path for path in new}) if keep_new else None
            for path in new:
                path.unlink(missing_ok=True)
            for path in self._old:
                (self._backup / path.name).replace(path)
        except OSError as error:
            if self._old:
                print_to_stderr(
                    f"The earlier recording is in {self._backup}. Moving it back failed: {error}."
                )
            return
        if self._old:
            shutil.rmtree(self._backup, ignore_errors=True)
            rest = f" What was written of the new one is in {kept}." if kept else ""
            print_to_stderr(f"The earlier recording {self._old[0].stem} is kept as it was.{rest}")


def _move_to_kept_folder(drafts: Mapping[Path, Path]) -> Path | None:
    """Move the drafts to a new `vmt-kept` folder under their final names, and return the folder."""
    if not drafts:
        return None
    kept = _make_unique_folder(next(iter(drafts)).parent, "vmt-kept")
    for final, draft in drafts.items():
        if draft.exists():
            draft.replace(kept / final.name)
    return kept


def _move_all(moves: list[tuple[Path, Path, Path]], backup: Path) -> None:
    """Make all the moves or none. Each is a source, a target and the path to name in errors."""
    begun = []
    try:
        for source, target, name in moves:
            begun.append((source, target))
            _move(source, target, name)
    except BaseException:
        _undo_moves(begun, backup)
        raise


def _move(source: Path, target: Path, name: Path) -> None:
    """Move `source` over `target`, or raise a `RecordingError` that calls the file `name`."""
    try:
        source.replace(target)
    except OSError as error:
        in_use = isinstance(error, PermissionError)
        advice = "Close any program that has it open" if in_use else "Choose another name"
        raise RecordingError(
            f"Cannot replace {name}, so nothing was changed: {error.strerror}. {advice}."
        ) from error


def _undo_moves(moves: list[tuple[Path, Path]], backup: Path) -> None:
    try:
        for source, target in reversed(moves):
            if not source.exists():
                target.replace(source)
        backup.rmdir()
    except OSError as error:
        raise RecordingError(
            f"Only some files of {backup.parent} were replaced: {error.strerror}. "
            f"The earlier ones are in {backup}."
        ) from error


def _make_unique_folder(parent: Path, prefix: str) -> Path:
    # On Windows, a file made in one of tempfile's folders stays private to its owner.
    folder = parent / f"{prefix}-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    return folder


def is_nonempty_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def refuse_existing_file(path: Path) -> None:
    if is_nonempty_file(path):
        raise RecordingError(
            f"{path} already exists. Choose another name, or replace it with --force "
            '(in Python, mode="overwrite").'
        )


def refuse_if_open_elsewhere(path: Path) -> None:
    """On Windows, raise `RecordingError` if another program has the file open."""
    if sys.platform == "win32" and path.is_file():
        with file_errors(path, "replace"):
            path.rename(path)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file atomically. On failure, raise `RecordingError` and change nothing."""
    with file_errors(path, "write"), draft_folder(path.parent, "draft") as folder:
        (folder / "draft").write_bytes(content)
        (folder / "draft").replace(path)

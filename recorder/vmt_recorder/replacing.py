"""Writing files as drafts, and then putting a set of them in place, all or none."""

import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors


@contextmanager
def draft_folder(parent: Path, purpose: str) -> Iterator[Path]:
    """A hidden folder in `parent`, which is deleted afterwards with whatever is left in it."""
    folder = _new_folder(parent, f".vmt-{purpose}")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def put_in_place(drafts: Mapping[Path, Path], *, obsolete: Iterable[Path] = ()) -> None:
    """Move each draft to the path that is its key, and delete the `obsolete` files.

    Those paths share a folder. If one of them cannot be changed, as on Windows while a program has
    it open, none is. The error then names a folder in which the drafts are kept.
    """
    old = [path for path in dict.fromkeys([*drafts, *obsolete]) if path.is_file()]
    try:
        if len(drafts) == 1 and set(old) <= set(drafts):
            ((final, draft),) = drafts.items()
            _move(draft, final, final)
        elif drafts or old:
            _exchange(old, drafts)
    except RecordingError as error:
        if not drafts:
            raise
        kept = _new_folder(next(iter(drafts)).parent, "vmt-kept")
        for final, draft in drafts.items():
            if draft.exists():
                draft.replace(kept / final.name)
        raise RecordingError(f"{error} The finished work is kept in {kept}") from error


def _exchange(old: list[Path], drafts: Mapping[Path, Path]) -> None:
    """Every old file leaves before a new one comes, so that not even a kill can mix the two."""
    aside = _new_folder([*old, *drafts][0].parent, "vmt-replaced")
    moves = [(path, aside / path.name, path) for path in old]
    moves += [(draft, final, final) for final, draft in drafts.items()]
    begun = []
    try:
        for source, target, name in moves:
            begun.append((source, target))
            _move(source, target, name)
    except BaseException:
        _undo(begun, aside)
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _move(source: Path, target: Path, name: Path) -> None:
    try:
        source.replace(target)
    except OSError as error:
        in_use = isinstance(error, PermissionError)
        advice = "Close any program that has it open" if in_use else "Choose another name"
        raise RecordingError(
            f"Cannot replace {name}, so nothing was changed: {error.strerror}. {advice}."
        ) from error


def _undo(moves: list[tuple[Path, Path]], aside: Path) -> None:
    try:
        for source, target in reversed(moves):
            if not source.exists():
                target.replace(source)
        aside.rmdir()
    except OSError as error:
        raise RecordingError(
            f"Only some files of {aside.parent} were replaced: {error.strerror}. "
            f"The earlier ones are in {aside}."
        ) from error


def _new_folder(parent: Path, prefix: str) -> Path:
    # On Windows, a file made in one of tempfile's folders stays private to its owner.
    folder = parent / f"{prefix}-{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    return folder


def is_taken(path: Path) -> bool:
    """Whether writing here would destroy something. An empty file holds nothing."""
    return path.is_file() and path.stat().st_size > 0


def refuse_to_replace(path: Path) -> None:
    if is_taken(path):
        raise RecordingError(
            f"{path} already exists. Choose another name, or replace it with --force "
            '(in Python, mode="overwrite").'
        )


def refuse_if_open_elsewhere(path: Path) -> None:
    """Find out, without harming it, whether Windows would refuse to replace this file."""
    if sys.platform == "win32" and path.is_file():
        with file_errors(path, "replace"):
            path.rename(path)


def write_whole(path: Path, content: bytes) -> None:
    """Raises `RecordingError`, as on a full disk, and then leaves what was there as it was."""
    with file_errors(path, "write"), draft_folder(path.parent, "draft") as folder:
        (folder / "draft").write_bytes(content)
        (folder / "draft").replace(path)

"""The cache in which `vmt video` keeps a lesson's runs, speech and encoded scenes.

An entry is a folder of files, named by the fingerprint of all that they were made from. It appears
in one rename, and is checked after it has been copied out. So a render that is killed, or that runs
beside another, or a damaged entry, costs only the time to make the files again.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from vmt_lessons.fingerprints import UnreliableRunError, fingerprint, software_fingerprint
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.temporary_folders import draft_folder

MAX_CACHE_BYTES = 1_000_000_000
_ENTRY_NAME = re.compile("[0-9a-f]{64}")
_CHECKSUM = "checksum"


class Cache:
    """A folder of entries. With no folder, nothing is ever kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def entry(self, *inputs: object) -> "CacheEntry":
        """Return the entry for files that are made from `inputs` and from nothing else."""
        return CacheEntry(self._folder, inputs)


class CacheEntry:
    """The place in a cache for one folder of files, whether or not it holds them yet."""

    def __init__(self, cache_folder: Path | None, inputs: object) -> None:
        self._cache_folder, self._inputs = cache_folder, inputs
        self._path = self._locate()

    def restore(self, folder: Path) -> bool:
        """Copy the entry's files to an empty folder. Return False if they are absent or damaged."""
        if self._path is None or not self._path.exists():
            return False
        with suppress(OSError):
            _copy_files(self._path, folder)
            checksum = (folder / _CHECKSUM).read_bytes()
            (folder / _CHECKSUM).unlink()
            if checksum == _checksum(folder):
                os.utime(self._path)
                return True
        shutil.rmtree(self._path, ignore_errors=True)
        for path in folder.iterdir():
            path.unlink()
        return False

    def store(self, folder: Path) -> None:
        """Keep a copy of a folder's files, unless the inputs changed while they were being made."""
        if self._path is None or self._path != self._locate():
            return
        # The disk may be full, or another render may have stored the same entry.
        with suppress(OSError), draft_folder(self._path.parent, "entry") as drafts:
            (draft := drafts / "files").mkdir()
            _copy_files(folder, draft)
            (draft / _CHECKSUM).write_bytes(_checksum(folder))
            draft.rename(self._path)

    def _locate(self) -> Path | None:
        if self._cache_folder is not None:
            with suppress(OSError, UnreliableRunError):
                return self._cache_folder / fingerprint(software_fingerprint(), self._inputs)
        return None


NO_CACHE = Cache()


@contextmanager
def open_cache() -> Iterator[Cache]:
    """Yield the user's cache, and afterwards trim it to its size limit."""
    parent = os.environ.get("VMT_CACHE_DIR") or user_cache_path("vmt-playback", appauthor=False)
    folder = Path(parent, "videos").absolute()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # This fails for another user's folder, whose entries could not be trusted.
        folder.chmod(0o700)
    except OSError as error:
        print_to_stderr(
            f"Cannot use the cache {folder}: {error.strerror}. Every scene will be rendered. "
            "Name another folder in VMT_CACHE_DIR."
        )
    else:
        try:
            yield Cache(folder)
        finally:
            _trim(folder)
        return
    yield NO_CACHE


def _trim(folder: Path) -> None:
    """Delete the entries that do not fit within the limit beside those used more recently."""
    entries, room = [], MAX_CACHE_BYTES
    for path in folder.glob("*"):
        with suppress(OSError):
            if _ENTRY_NAME.fullmatch(path.name):
                size = sum(file.stat().st_size for file in path.iterdir())
                entries.append((path.stat().st_mtime_ns, size, path))
    for _, size, path in sorted(entries, reverse=True):
        if size > room:
            shutil.rmtree(path, ignore_errors=True)
        else:
            room -= size


def _copy_files(source: Path, target: Path) -> None:
    for path in source.iterdir():
        shutil.copyfile(path, target / path.name)


def _checksum(folder: Path) -> bytes:
    return fingerprint(sorted(folder.iterdir())).encode()

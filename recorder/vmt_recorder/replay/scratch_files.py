"""A view of the disk in which all changes go to a scratch folder, and can be read back from there.

Each public method takes the place of a file function, which it is given as `original`.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class ScratchFiles:
    """Redirects file functions to copies inside `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._moved: set[Path] = set()
        """The files and folders for which the scratch folder now has the only true version."""

    def is_harmless(self, path: Any) -> bool:
        """Return whether writing to `path` leaves the user's files alone."""
        return _absolute(path).is_relative_to(self.folder) or os.fsdecode(path) == os.devnull

    def read(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self._current(path), *args, **kwargs)

    def modify(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self._writable(path, keep_contents=True), *args, **kwargs)

    def open(self, original: Any, path: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if set(mode).isdisjoint("wax+"):
            return self.read(original, path, mode, *args, **kwargs)
        keep_contents = set(mode).isdisjoint("wx")
        return original(self._writable(path, keep_contents=keep_contents), mode, *args, **kwargs)

    def open_descriptor(
        self, original: Any, path: Any, flags: int, *args: Any, **kwargs: Any
    ) -> Any:
        if not flags & WRITE_FLAGS:
            return self.read(original, path, flags, *args, **kwargs)
        keep_contents = not flags & (os.O_TRUNC | os.O_EXCL)
        return original(self._writable(path, keep_contents=keep_contents), flags, *args, **kwargs)

    def connect(self, original: Any, database: Any, *args: Any, **kwargs: Any) -> Any:
        """Open an SQLite database, given by its path or by a URI."""
        name, query = os.fsdecode(database), ""
        if kwargs.get("uri") and name.startswith("file:"):
            # This takes long to import.
            from urllib.request import url2pathname

            parts = urlsplit(name)
            name, query = url2pathname(parts.path), parts.query
        if name in ("", ":memory:") or "mode=memory" in query:
            return original(database, *args, **kwargs)
        is_read_only = "mode=ro" in query
        file = self._current(name) if is_read_only else self._writable(name, keep_contents=True)
        return original(f"{_absolute(file).as_uri()}?{query}", *args, **kwargs | {"uri": True})

    def list_folder(self, original: Any, path: Any) -> Any:
        """List a folder as `os.listdir` or `os.scandir` does, as the model has left it."""
        folder, copy = _absolute(path), self._copy_of(path)
        changed = {each.name for each in self._moved if each.parent == folder}
        if not changed or self._current(path) is not path:
            return self.read(original, path)
        old, new = list(original(path)), list(original(copy)) if copy.is_dir() else []
        entries = [each for each in old if getattr(each, "name", each) not in changed]
        entries += (each for each in new if getattr(each, "name", each) in changed)
        return entries if original.__name__ == "listdir" else _Entries(entries)

    def delete(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        # The recorded run may have deleted the file already, which must not fail this one.
        target = path if self.is_harmless(path) else self._copy_of(path)
        self._moved.update([] if target is path else [_absolute(path)])
        if os.path.lexists(target):
            original(target, *args, **kwargs)

    def make_folder(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        # Likewise, the recorded run may have left the folder behind.
        if self.is_harmless(path):
            original(path, *args, **kwargs)
        elif not Path(os.fsdecode(self._current(path))).is_dir():
            self._moved.add(_absolute(path))
            self._copy_of(path).mkdir(parents=True, exist_ok=True)

    def rename(self, original: Any, source: Any, target: Any, **kwargs: Any) -> None:
        copy = Path(os.fsdecode(self._writable(source, keep_contents=True)))
        if copy.exists():
            copy.replace(self._writable(target, keep_contents=False))
        self._moved.update(_absolute(p) for p in (source, target) if not self.is_harmless(p))

    def link(self, original: Any, *args: Any, **kwargs: Any) -> None:
        """Make no link, since a write through one could reach the user's own file."""

    def _writable(self, path: Any, *, keep_contents: bool) -> Any:
        """Return where to write `path`, which from now on is also where it is read."""
        if self.is_harmless(path):
            return path
        copy = self._copy_of(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if keep_contents and self._current(path) is path:
            with suppress(FileNotFoundError):
                is_folder = _absolute(path).is_dir()
                copy.mkdir(exist_ok=True) if is_folder else shutil.copyfile(path, copy)
        if not copy.is_dir():
            self._moved.add(_absolute(path))
        return copy

    def _copy_of(self, path: Any) -> Path:
        file = _absolute(path)
        return self.folder.joinpath("files", file.drive.strip("\\:"), *file.parts[1:])

    def _current(self, path: Any) -> Any:
        """Return where to read `path`: its copy if the model has changed it, or else itself."""
        if not self._moved:
            return path
        file = _absolute(path)
        return path if self._moved.isdisjoint((file, *file.parents)) else self._copy_of(path)


class _Entries:
    """A list of a folder's entries that can be used as the result of `os.scandir` is."""

    def __init__(self, entries: list[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self._entries

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _absolute(path: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100

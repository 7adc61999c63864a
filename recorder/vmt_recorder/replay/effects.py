"""Keeping a model that is run again from changing the user's files or reaching other programs.

Writes go to a scratch folder, where the model can read them back. Whatever cannot be redirected is
refused. This guards against accidents, and is no sandbox: compiled code can write unseen.
"""

import builtins
import io
import os
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_START_PROGRAM, _CONNECT = "start another process", "open a connection"
_REFUSED_EVENTS = {
    "builtins.input": "ask for input",
    **dict.fromkeys(("subprocess.Popen", "_winapi.CreateProcess", "os.system"), _START_PROGRAM),
    **dict.fromkeys(("os.exec", "os.fork", "os.posix_spawn", "os.spawn"), _START_PROGRAM),
    **dict.fromkeys(("os.startfile", "webbrowser.open"), _START_PROGRAM),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.getaddrinfo"), _CONNECT),
}
_FILE_EVENTS = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate"), slice(0, 1)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.utime", "os.setxattr"), slice(0, 1)),
    **dict.fromkeys(("os.link", "os.symlink"), slice(1, 2)),
    "os.rename": slice(0, 2),
}
"""The audit events that change files, each with the arguments that name those files."""
_MULTIPROCESSING_MODULES = ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver")
"""These start processes without any audit event but their own import."""


class RefusedEffectError(PermissionError):
    """The model tried to do something that cannot be hidden. The message is a verb phrase."""


class EffectGuard:
    """Redirects or refuses the effects of every thread but the one that installs it, for good."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._own_thread = scratch.resolve(), threading.get_ident()
        self._moved: set[Path] = set()
        """The files and folders for which the scratch folder now has the only true version."""
        self._inside = threading.local()

    def install(self) -> None:
        sys.dont_write_bytecode = True
        for name in ("stat", "lstat", "listdir", "scandir", "access", "chdir"):
            self._patch([os], name, self._read)
        for name in ("chmod", "utime", "truncate"):
            self._patch([os], name, self._modify)
        for name in ("remove", "unlink", "rmdir"):
            self._patch([os], name, self._delete)
        for name in ("rename", "replace"):
            self._patch([os], name, self._rename)
        self._patch([shutil], "rmtree", self._delete)
        self._patch([os], "mkdir", self._make_folder)
        self._patch([os], "open", self._open_descriptor)
        self._patch([builtins, io], "open", self._open)
        self._patch([sqlite3, sqlite3.dbapi2], "connect", self._connect)
        sys.addaudithook(self._audit)

    def _patch(self, modules: list[Any], name: str, redirect: Callable[..., Any]) -> None:
        """Have `redirect(original, path, …)` take the calls that name a path outside scratch."""
        original = getattr(modules[0], name)

        @wraps(original)
        def patched(*args: Any, **kwargs: Any) -> Any:
            is_exempt = threading.get_ident() == self._own_thread or vars(self._inside)
            is_path = args and isinstance(args[0], str | bytes | os.PathLike)
            # With these options, the path alone does not say which file is meant.
            is_indirect = kwargs.get("dir_fd") is not None or kwargs.get("opener") is not None
            if is_exempt or is_indirect or not is_path:
                return original(*args, **kwargs)
            self._inside.active = True
            try:
                return redirect(original, *args, **kwargs)
            finally:
                del self._inside.active

        # The standard library asks these sets what a function supports.
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            supported.update([patched] if original in supported else [])
        for module in modules:
            setattr(module, name, patched)

    def _is_harmless(self, path: Any) -> bool:
        """Return whether writing to `path` leaves the user's files alone."""
        file = _absolute(path)
        return file.is_relative_to(self._scratch) or os.fsdecode(path) == os.devnull

    def _copy_of(self, path: Any) -> Path:
        file = _absolute(path)
        return self._scratch.joinpath("files", file.drive.strip("\\:"), *file.parts[1:])

    def _current(self, path: Any) -> Any:
        """Return where to read `path`: its copy if the model has changed it, or else itself."""
        file = _absolute(path)
        return path if self._moved.isdisjoint((file, *file.parents)) else self._copy_of(path)

    def _writable(self, path: Any, *, keep_contents: bool) -> Any:
        """Return where to write `path`, which from now on is also where it is read."""
        if self._is_harmless(path):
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

    def _read(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self._current(path) if self._moved else path, *args, **kwargs)

    def _modify(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        return original(self._writable(path, keep_contents=True), *args, **kwargs)

    def _open(self, original: Any, path: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if set(mode).isdisjoint("wax+"):
            return self._read(original, path, mode, *args, **kwargs)
        keep_contents = set(mode).isdisjoint("wx")
        return original(self._writable(path, keep_contents=keep_contents), mode, *args, **kwargs)

    def _open_descriptor(
        self, original: Any, path: Any, flags: int, *args: Any, **kwargs: Any
    ) -> Any:
        if not flags & _WRITE_FLAGS:
            return self._read(original, path, flags, *args, **kwargs)
        keep_contents = not flags & (os.O_TRUNC | os.O_EXCL)
        return original(self._writable(path, keep_contents=keep_contents), flags, *args, **kwargs)

    def _connect(self, original: Any, database: Any, *args: Any, **kwargs: Any) -> Any:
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

    def _delete(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        # The recorded run may have deleted the file already, which must not fail this one.
        target = path if self._is_harmless(path) else self._copy_of(path)
        self._moved.update([] if target is path else [_absolute(path)])
        if os.path.lexists(target):
            original(target, *args, **kwargs)

    def _make_folder(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        # Likewise, the recorded run may have left the folder behind.
        if self._is_harmless(path):
            original(path, *args, **kwargs)
        elif not Path(os.fsdecode(self._current(path))).is_dir():
            self._moved.add(_absolute(path))
            self._copy_of(path).mkdir(parents=True, exist_ok=True)

    def _rename(self, original: Any, source: Any, target: Any, **kwargs: Any) -> None:
        copy = Path(os.fsdecode(self._writable(source, keep_contents=True)))
        if copy.exists():
            copy.replace(self._writable(target, keep_contents=False))
        self._moved.update(_absolute(p) for p in (source, target) if not self._is_harmless(p))

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Refuse an effect that has not been redirected. This is a Python audit hook."""
        if event not in _AUDITED or threading.get_ident() == self._own_thread:
            return
        if event in _REFUSED_EVENTS:
            raise RefusedEffectError(_REFUSED_EVENTS[event])
        if event == "import":
            _prepare_for_import(arguments[0])
            return
        if event == "open":
            paths = arguments[:1] if arguments[2] & _WRITE_FLAGS else ()
        else:
            paths = arguments[_FILE_EVENTS[event]]
        # Inside a redirection, `shutil.rmtree` names files relative to a folder in scratch.
        for path in () if vars(self._inside) else paths:
            if not (isinstance(path, int) or self._is_harmless(path)):
                raise RefusedEffectError(f"change the file {os.fsdecode(path)}")


_AUDITED = frozenset(("open", "import", *_REFUSED_EVENTS, *_FILE_EVENTS))


def _absolute(path: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100


def _prepare_for_import(module: str) -> None:
    """Refuse a module that starts processes, and keep Matplotlib from opening windows."""
    if module in _MULTIPROCESSING_MODULES:
        raise RefusedEffectError(_START_PROGRAM)
    matplotlib: Any = sys.modules.get("matplotlib")
    if module.startswith("matplotlib.") and hasattr(matplotlib, "use"):
        matplotlib.use = lambda *_, **__: None

"""Keeping a model that is run again from changing the user's files or reaching other programs.

Writes go to a scratch folder, where the model can read them back. Whatever cannot be redirected is
refused. This guards against accidents, and is no sandbox.
"""

import gc
import os
import shutil
import sqlite3
import sys
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from vmt_recorder.replay.compiled_writers import WriterRedirector
from vmt_recorder.replay.scratch_files import WRITE_FLAGS, ScratchFiles

_IMPORT_SYSTEM_MODULES = ("posix", "nt", "_io")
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
_AUDITED = frozenset(("open", "import", *_REFUSED_EVENTS, *_FILE_EVENTS))


class RefusedEffectError(PermissionError):
    """The model tried to do something that cannot be hidden. The message is a verb phrase."""


class EffectGuard:
    """Redirects or refuses the side effects of all other threads. It cannot be uninstalled."""

    def __init__(self, scratch: Path) -> None:
        self._files, self._own_thread = ScratchFiles(scratch.resolve()), threading.get_ident()
        self._inside = threading.local()

    def install(self) -> None:
        files, sys.dont_write_bytecode = self._files, True
        redirections: dict[Callable[..., Any], tuple[Any, ...]] = {
            files.read: (os.stat, os.lstat, os.access, os.chdir),
            files.list_folder: (os.listdir, os.scandir),
            files.modify: (os.chmod, os.utime, os.truncate),
            files.delete: (os.remove, os.unlink, os.rmdir, shutil.rmtree),
            files.rename: (os.rename, os.replace),
            files.link: (os.link, os.symlink),
            files.make_folder: (os.mkdir,),
            files.open_descriptor: (os.open,),
            files.open: (open,),
            files.connect: (sqlite3.connect,),
        }
        pairs = ((each, redirect) for redirect, all_of in redirections.items() for each in all_of)
        _replace_everywhere([(each, self._redirected(each, redirect)) for each, redirect in pairs])
        paths = (self._redirected(_path_as_text, each) for each in (files.modify, files.read))
        sys.meta_path.insert(0, WriterRedirector(*paths))
        sys.addaudithook(self._audit)

    def _redirected(self, original: Any, redirect: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function that gives `redirect` the calls of `original` which name a path."""

        @wraps(original)
        def redirected(*args: Any, **kwargs: Any) -> Any:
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
            supported.update([redirected] if original in supported else [])
        return redirected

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
            paths = arguments[:1] if arguments[2] & WRITE_FLAGS else ()
        else:
            paths = arguments[_FILE_EVENTS[event]]
        # Inside a redirection, `shutil.rmtree` names files relative to a folder in scratch.
        for path in () if vars(self._inside) else paths:
            if not (isinstance(path, int) or self._files.is_harmless(path)):
                raise RefusedEffectError(f"change the file {os.fsdecode(path)}")


def _path_as_text(target: Any) -> Any:
    return os.fspath(target) if isinstance(target, os.PathLike) else target


def _replace_everywhere(pairs: list[tuple[Any, Any]]) -> None:
    """Put each new function in place of the old one, even where a module has kept that."""
    new = {id(old): replacement for old, replacement in pairs}
    for holder in gc.get_referrers(*(old for old, _ in pairs)):
        # In a class or a wrapper, a Python function would not behave as the built-in one does.
        is_plain = type(holder) is dict and "__module__" not in holder
        if is_plain and holder.get("__name__") not in _IMPORT_SYSTEM_MODULES:
            holder.update({k: new[id(v)] for k, v in holder.items() if id(v) in new})


def _prepare_for_import(module: str) -> None:
    """Refuse a module that starts processes, and keep Matplotlib from opening windows."""
    if module in _MULTIPROCESSING_MODULES:
        raise RefusedEffectError(_START_PROGRAM)
    matplotlib: Any = sys.modules.get("matplotlib")
    if module.startswith("matplotlib.") and hasattr(matplotlib, "use"):
        matplotlib.use = lambda *_, **__: None

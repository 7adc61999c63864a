"""Running a script as the main module, so that it cannot tell that `python` did not."""

import builtins
import os
import sys
import threading
from collections.abc import Callable
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType, TracebackType

from vmt_recorder.scripts.script import Script

_OWN_FILES = (f"{Path(__file__).parents[1]}{os.sep}", "<vmt_recorder>")


def run_as_main(script: Script, compile_file: Callable[[str], CodeType]) -> None:
    """Run the code that `compile_file(path)` returns as this process's `__main__` module.

    An exception passes through, so that Python itself reports it and sets the exit status. Its
    traceback then shows only the script's frames.
    """
    path = os.path.join(Path.cwd(), script.path)  # noqa: PTH118
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=path, __cached__=None, __builtins__=builtins, __annotations__={})
    main.__loader__ = SourceFileLoader("__main__", path)
    sys.argv = [script.path, *script.arguments]
    if not os.environ.get("PYTHONSAFEPATH"):
        _put_first_on_path(str(Path(path).resolve().parent))
    _hide_own_frames_in_threads()
    try:
        exec(compile_file(path), vars(main))
    except BaseException as error:
        _hide_own_frames_when_reported(error)
        raise


def is_own_frame(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_OWN_FILES)


def _put_first_on_path(folder: str) -> None:
    """Let the script import from `folder`, even a module such as `queue` that we have imported."""
    sys.path.insert(0, folder)
    # Python has imported the modules up to `site` before any script starts.
    names = list(sys.modules)
    imported = names[names.index("site") + 1 :] if "site" in names else names
    shadowed = {
        name
        for name in {name.partition(".")[0] for name in imported} - {"__main__"}
        if (spec := PathFinder.find_spec(name, [folder])) and spec.origin
        if getattr(sys.modules.get(name), "__file__", spec.origin) != spec.origin
    }
    for name in imported:
        if name.partition(".")[0] in shadowed:
            del sys.modules[name]


def _hide_own_frames_when_reported(error: BaseException) -> None:
    """Make `sys.excepthook` report `error` as it is now, without the frames of its later way."""
    _remove_own_frames(error)
    report, traceback = sys.excepthook, error.__traceback__
    sys.excepthook = lambda cls, _, __: report(cls, error.with_traceback(traceback), traceback)


def _hide_own_frames_in_threads() -> None:
    report = threading.excepthook

    def report_without_own_frames(failure: threading.ExceptHookArgs) -> None:
        if (error := failure.exc_value) is not None:
            _remove_own_frames(error)
            failure = type(failure)((type(error), error, error.__traceback__, failure.thread))
        report(failure)

    threading.excepthook = report_without_own_frames


def _remove_own_frames(error: BaseException) -> None:
    """Remove the recorder's frames from the tracebacks of `error` and of the errors behind it."""
    pending: list[BaseException | None] = [error]
    seen = set()
    while pending:
        if (each := pending.pop()) is not None and id(each) not in seen:
            seen.add(id(each))
            each.__traceback__ = _without_own_frames(each.__traceback__)
            members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
            pending += [each.__cause__, each.__context__, *members]


def _without_own_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept = []
    while traceback is not None:
        if not is_own_frame(traceback.tb_frame):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        entry.tb_next, traceback = traceback, entry
    return traceback

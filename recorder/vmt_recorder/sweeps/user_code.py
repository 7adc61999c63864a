"""Distinguishing the user's code from libraries, and finding the variables and files it reads."""

import dis
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vmt_recorder.hosts.objects.inspection import is_user_class
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX

OWN_PACKAGE_PREFIX = "vmt_"
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_SCRIPT_MODULE_NAMES = ("__main__", "__mp_main__")
_MAX_TRACKED_FILES = 1_000
_IGNORED_SUFFIXES = (".py", ".pyc", ".sql", DEBUG_SUFFIX, PLAYBACK_SUFFIX)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")

_opened_paths: ContextVar[set[str] | None] = ContextVar("opened", default=None)


def is_user_code(code: FunctionType | type | ModuleType) -> bool:
    """Return whether `code` is from a script, a notebook or a file that is not installed."""
    namespace = module_namespace(code)
    name = module_name(namespace)
    # A class may have been made by exec, or copied here without its module.
    if not name or (name not in sys.modules and "__file__" not in namespace):
        return True
    return is_user_file(name, namespace.get("__file__") or namespace.get("__path__"))


def is_user_file(module: str, location: Any) -> bool:
    """Return whether a module's file, or its list of folders, is outside installed packages."""
    path = location if isinstance(location, str) else next(iter(location or ()), None)
    return not (path is None or module.startswith(OWN_PACKAGE_PREFIX) or _is_library_file(path))


@cache
def _is_library_file(path: str) -> bool:
    file = Path(path).resolve()
    is_standard = file.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return is_standard or path in ("built-in", "frozen") or bool(_PACKAGE_FOLDERS & {*file.parts})


def module_namespace(code: FunctionType | type | ModuleType) -> dict[str, Any]:
    """Return the global variables of the module that defines `code`."""
    if isinstance(code, FunctionType):
        return code.__globals__
    module = code if isinstance(code, ModuleType) else sys.modules.get(code.__module__)
    return {"__name__": code.__module__} if module is None else vars(module)


def module_name(namespace: dict[str, Any]) -> str:
    """Return a module's name, or "" for a script or notebook, whose name varies by process."""
    name = str(namespace.get("__name__") or "")
    return "" if name in _SCRIPT_MODULE_NAMES else name


def user_namespaces(classes: Iterable[type]) -> list[dict[str, Any]]:
    """Return the global variables of each of the user's modules, and of these classes' code."""
    loaded = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    found = [each for each in loaded if is_user_file(module_name(each), each.get("__file__"))]
    # A notebook's classes come to another process without their module.
    members = (each for cls in classes if is_user_class(cls) for each in vars(cls).values())
    found += [each.__globals__ for each in members if type(each) is FunctionType]
    return [*{id(each): each for each in found}.values()]


def closure_variables(function: FunctionType) -> dict[str, Any]:
    """Return the values that a function closes over, by name."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def global_variables(function: FunctionType) -> dict[str, Any]:
    """Return the global variables that a function reads, by name."""
    namespace, names = function.__globals__, _global_names_read(function.__code__)
    return {name: namespace[name] for name in names if name in namespace}


@lru_cache(maxsize=4096)
def _global_names_read(code: CodeType) -> list[str]:
    # `co_names` would not do: it also has attributes, so `agent.model` would read a global `model`.
    instructions = (each for part in walk_code(code) for each in dis.get_instructions(part))
    return [each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]


def imported_packages(code: CodeType) -> Iterator[str]:
    """Yield the top-level package of each import in `code`, or "" for a relative import."""
    for part in walk_code(code):
        instructions = [op for op in dis.get_instructions(part) if op.opname != "EXTENDED_ARG"]
        # The level of an import is loaded two instructions before it.
        for level, instruction in zip(instructions, instructions[2:], strict=False):
            if instruction.opname == "IMPORT_NAME":
                yield "" if level.argval else instruction.argval.partition(".")[0]


def walk_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object, and those of every function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


@contextmanager
def track_input_files(paths: list[str]) -> Iterator[None]:
    """Add to `paths` each of the user's data files that this thread reads in a `with` block.

    The paths are relative to the working directory. Files that compiled code opens may be missed.
    """
    _install_audit_hook()
    opened: set[str] = set()
    token = _opened_paths.set(opened)
    try:
        yield
    finally:
        _opened_paths.reset(token)
        for path in sorted(opened):
            # Windows has no relative path from one drive to another.
            with suppress(ValueError):
                if not _is_library_file(path) and Path(path).is_file():
                    paths.append(os.path.relpath(path))


@cache
def _install_audit_hook() -> None:
    """Have Python report each file that is opened in this process, so that inputs are tracked."""
    # An audit hook cannot be removed, so there is one for the whole process.
    sys.addaudithook(_track_open_event)


def _track_open_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Note the path of a data file that is opened for reading. This is a Python audit hook."""
    opened = _opened_paths.get() if event == "open" else None
    if opened is not None and len(opened) < _MAX_TRACKED_FILES:
        name, _, flags = arguments
        if not isinstance(name, int) and not flags & (os.O_WRONLY | os.O_RDWR):
            path = str(Path(os.fsdecode(name)).absolute())
            if not (path.endswith(_IGNORED_SUFFIXES) or path.startswith(_SYSTEM_FOLDERS)):
                opened.add(path)

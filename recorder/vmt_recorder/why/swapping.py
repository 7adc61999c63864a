"""Choosing the code to rewrite, and putting the rewritten code into the live functions."""

import ast
import gc
import inspect
import linecache
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType

from vmt_recorder.hosts.objects import STEP_METHOD_NAMES
from vmt_recorder.hosts.objects.inspection import is_user_class
from vmt_recorder.scripts.loading import FunctionNode
from vmt_recorder.sweeps.user_code import is_user_file, walk_code
from vmt_recorder.why.rewriting import (
    ENTER_FUNCTION,
    own_nodes,
    rewrite_functions,
    rewrite_top_level,
)

_SUSPENDABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"
_OWN_PACKAGES = frozenset(("vmt_cli", "vmt_playback", "vmt_recorder", "vmt_sim", "vmt_view"))
_STEP_CALLS = {*STEP_METHOD_NAMES, "run_for", "run_until", "sim_step"}

CodeKey = tuple[int, str, tuple[str, ...]]


class CodeRewriter:
    """Rewrites the user's code for a step, or from the start if it is under way between steps.

    That applies to generators, such as SimPy's processes, and to the script's own loop. `every` is
    the function that the user has named as the step.
    """

    def __init__(self, every: str | None) -> None:
        self._step_calls = {every.rpartition(".")[2].removesuffix("()")} if every else _STEP_CALLS
        self._originals: dict[CodeType, CodeType] = {}
        self._has_seen_script = False
        self._installed_folders: tuple[str, ...] | None = None

    def rewrite_module(self, tree: ast.Module, path: str) -> None:
        is_script, self._has_seen_script = not self._has_seen_script, True

        if any(
            getattr(each, "attr", getattr(each, "id", "")) == "record_frames"
            for each in ast.walk(tree)
        ):
            self._step_calls = {*self._step_calls, "add"}

        def is_driver(function: FunctionNode) -> bool:
            # A model's step has such a loop too, over its agents.
            is_step = function.name in self._step_calls or _is_suspendable(function)
            return not is_step and self._drives_steps(function)

        rewrite_functions(tree, path, is_driver, are_drivers=True)
        rewrite_functions(tree, path, _is_suspendable)
        if is_script:
            rewrite_top_level(tree, path, lambda each: self._drives_steps(ast.Module([each], [])))

    def rewrite_loaded_code(self) -> None:
        _swap_code(lambda code: bool(code.co_flags & _SUSPENDABLE) and _is_user_path(code))

    def install(self, classes: Iterable[type]) -> None:
        """Rewrite the user's functions, and those of the packages that define these classes."""
        folders = tuple(sorted({folder for cls in classes for folder in _package_folders(cls)}))
        if folders == self._installed_folders:
            return
        self._installed_folders = folders
        self._originals |= _swap_code(
            lambda code: _is_user_path(code) or code.co_filename.startswith(folders)
        )

    def uninstall(self) -> None:
        """Let the functions that `install` rewrote run at their own speed again."""
        was_installed = self._installed_folders is not None
        originals, self._originals, self._installed_folders = self._originals, {}, None
        for function in _live_functions() if was_installed else ():
            if ENTER_FUNCTION in function.__code__.co_names:
                function.__code__ = originals.get(function.__code__, function.__code__)

    def _drives_steps(self, scope: ast.AST) -> bool:
        """Return whether `scope` has a counted or conditional loop with a call of a step in it."""
        loops = (each for each in own_nodes(scope) if _is_loop_over_time(each))
        calls = (each for loop in loops for each in own_nodes(loop) if isinstance(each, ast.Call))
        names = (getattr(call.func, "attr", getattr(call.func, "id", None)) for call in calls)
        return not self._step_calls.isdisjoint(names)


def _is_loop_over_time(node: ast.AST) -> bool:
    is_over_agents = isinstance(node, ast.For) and isinstance(node.iter, ast.Attribute)
    return isinstance(node, ast.For | ast.While) and not is_over_agents


def _is_suspendable(function: FunctionNode) -> bool:
    suspensions = ast.Yield | ast.YieldFrom | ast.Await
    return any(isinstance(each, suspensions) for each in own_nodes(function))


def _is_user_path(code: CodeType) -> bool:
    return _is_user_source(code.co_filename)


@cache
def _is_user_source(path: str) -> bool:
    # Thousands of files are asked about, and resolving each path would take a noticeable time.
    if f"-packages{os.sep}" in path or path.startswith(_STANDARD_LIBRARY):
        return False
    # `pip install --target` puts libraries in a folder of any name.
    folders = (each for each in Path(path).parents[1:4] if str(each) != sys.path[0])
    if any(str(each) in sys.path and any(each.glob("*.dist-info")) for each in folders):
        return False
    is_ours = not _OWN_PACKAGES.isdisjoint(Path(path).parts)
    return not is_ours and is_user_file("", path) and bool(linecache.getlines(path))


def _package_folders(cls: type) -> Iterator[str]:
    """Yield the folders of the code of a class and its bases, even if that is installed."""
    for base in filter(is_user_class, cls.__mro__):
        names = base.__module__.split(".")
        # A framework's example is a model of its own, but the framework is not.
        package = sys.modules.get(".".join(names[:-1]) if "examples" in names else names[0])
        if names[0] != "vmt_recorder":
            yield from (f"{folder}{os.sep}" for folder in getattr(package, "__path__", ()))
            yield from filter(None, [getattr(package, "__file__", None)])


def _live_functions() -> list[FunctionType]:
    # This also lets the objects that a trace has frozen be collected again.
    gc.unfreeze()
    return [each for each in gc.get_objects() if type(each) is FunctionType]


def _swap_code(is_wanted: Callable[[CodeType], bool]) -> dict[CodeType, CodeType]:
    """Give each wanted function its rewritten code. Return the original of each such code."""
    originals = {}
    for function in _live_functions():
        code = function.__code__
        if ENTER_FUNCTION not in code.co_names and is_wanted(code):
            rewritten = _compile_rewritten(code.co_filename).get(_key(code))
            if rewritten is not None:
                function.__code__, originals[rewritten] = rewritten, code
    return originals


def _key(code: CodeType) -> CodeKey:
    return code.co_firstlineno, code.co_name, code.co_freevars


@cache
def _compile_rewritten(path: str) -> dict[CodeKey, CodeType]:
    """Return the rewritten code of each function in a file, or nothing if that cannot be read."""
    try:
        tree = ast.parse("".join(linecache.getlines(path)))
        rewrite_functions(tree, path)
        module = compile(tree, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, RecursionError, ValueError):
        return {}
    return {_key(code): code for code in walk_code(module) if ENTER_FUNCTION in code.co_names}

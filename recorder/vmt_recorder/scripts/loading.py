"""Loading a script and its modules so that chosen functions are reported as they are defined.

Each chosen `def` is compiled with one more decorator, which reports the function and returns it
unchanged. Nothing else is rewritten, no file is written, and other modules load as usual.
"""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from vmt_recorder.scripts.finder import Definition, ModelFinder
from vmt_recorder.sweeps.user_code import is_user_file

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Rewrite = Callable[[ast.Module, str], None]
"""A function that is given a syntax tree to alter, and the path of its file."""

_wanted: list[tuple[ModelFinder, Definition]] = []


def report_definition(index: int) -> Callable[[Any], Any]:
    """Return the decorator that is added to the `def` statement number `index`."""

    def report(decorated: Any) -> Any:
        function = (
            decorated.__func__ if type(decorated) in (staticmethod, classmethod) else decorated
        )
        # A worker process that was sent the code has no finder.
        if type(function) is FunctionType and index < len(_wanted):
            finder, definition = _wanted[index]
            finder.watch(function, definition)
        return decorated

    return report


def hash_source(source: bytes) -> str:
    """Return the SHA-256 of a source file, whatever its line endings."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()


class SourceLoader:
    """Compiles the script and, as an entry of `sys.meta_path`, the modules that it imports."""

    def __init__(self, finder: ModelFinder, rewrite: Rewrite | None = None) -> None:
        """`rewrite` may alter the syntax tree of each of the user's files."""
        self.sources: dict[str, bytes] = {}
        """The user's files as they were loaded, by their paths from where they were imported."""
        self._finder, self._rewrite = finder, rewrite
        names = "|".join(map(re.escape, finder.names))
        self._wanted_def = re.compile(rf"def\s+(?:{names})\b".encode())
        # Telling the user's files from the standard library must not itself import a module.
        sysconfig.get_paths()

    def source_hashes(self) -> dict[str, str]:
        """Return the hash of each of the user's files."""
        return {name: hash_source(source) for name, source in sorted(self.sources.items())}

    def compile_script(self, path: str) -> CodeType:
        file = Path(path)
        source = self.sources[file.name] = file.read_bytes()
        return self._compile(source, path, file.stem, is_user_code=True)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a module as the other finders do, and take over its loading if that is needed."""
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is not None and spec.origin and type(spec.loader) is SourceFileLoader:
            # The usual loader reports a file that cannot be read or compiled.
            with suppress(OSError, SyntaxError, ValueError):
                if (code := self._compile_module(name, spec.origin)) is not None:
                    spec.loader = _CompiledLoader(name, spec.origin, code)
        return spec

    def _compile_module(self, module: str, path: str) -> CodeType | None:
        """Compile a module if it may define a wanted function, and keep it if it is the user's."""
        depth = module.count(".") + 1 + path.endswith("__init__.py")
        folder, *relative = path.rsplit(os.sep, depth)
        is_user_code = _is_user_package(module.partition(".")[0], folder)
        if not (is_user_code or self._finder.searches_library(module, Path(path).read_bytes)):
            return None
        source = Path(path).read_bytes()
        if is_user_code:
            self.sources["/".join(relative)] = source
        if not (self._wanted_def.search(source) or (is_user_code and self._rewrite)):
            return None
        return self._compile(source, path, module, is_user_code=is_user_code)

    def _compile(self, source: bytes, path: str, module: str, *, is_user_code: bool) -> CodeType:
        # `ast.parse` would add its own frame to the traceback of a syntax error.
        tree: Any = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        if is_user_code and self._rewrite is not None:
            self._rewrite(tree, path)
        for node, class_name in find_functions(tree):
            definition = Definition(module, class_name, node.name, is_user_code)
            if node.name in self._finder.names and self._finder.wants(definition):
                _wanted.append((self._finder, definition))
                _add_decorator(node, len(_wanted) - 1)
        return compile(tree, path, "exec", dont_inherit=True)


class _CompiledLoader(SourceFileLoader):
    """Loads a module from code that is already compiled, and never from or to a `.pyc` file."""

    def __init__(self, name: str, path: str, code: CodeType) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        return self._code


@cache
def _is_user_package(package: str, folder: str) -> bool:
    """Return whether a top-level module or package, imported from `folder`, is the user's own."""
    if not is_user_file(package, folder):
        return False
    # `pip install --target` puts libraries in a folder of any name.
    return folder == sys.path[0] or not any(Path(folder).glob("*.dist-info"))


def find_functions(
    tree: ast.AST, class_name: str | None = None
) -> Iterator[tuple[FunctionNode, str | None]]:
    """Yield each function that `tree` defines, with the name of its class if it is a method."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, FunctionNode):
            yield node, class_name
            yield from find_functions(node)
        elif isinstance(node, ast.ClassDef):
            # Numba compiles the methods of a `jitclass` from their code, which must stay as it is.
            if not any("jitclass" in ast.unparse(each) for each in node.decorator_list):
                yield from find_functions(node, node.name)
        elif not isinstance(node, ast.expr):
            yield from find_functions(node, class_name)


def _add_decorator(node: FunctionNode, index: int) -> None:
    """Put `report_definition` above a function's decorators, without moving any line."""
    source = f"__import__({__name__!r}, fromlist=['*']).report_definition({index})"
    decorator = ast.parse(source, mode="eval").body
    for part in ast.walk(decorator):
        ast.copy_location(part, node.decorator_list[0] if node.decorator_list else node)
    node.decorator_list.insert(0, decorator)

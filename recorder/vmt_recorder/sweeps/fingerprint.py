"""A fingerprint of a model: digests of the code and values that its functions can reach.

It follows the user's functions to their global variables, and on through the user's own modules.
What the model does not refer to, such as the list of seeds in the same script, is left out. An
installed package counts by its version. Comments, docstrings and line numbers do not count.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from itertools import filterfalse
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from vmt_recorder.sweeps import user_code

Fingerprint = dict[str, str]
"""A digest of each part of the model, by a name that can be shown to the user."""

FILE_PREFIX = "the file "
"""The start of the name of each part of a fingerprint that is a file."""
_DATA_FILE_NAME = re.compile(r"[^\n\0]{1,1000}\.(?!py$|ipynb$)[A-Za-z]\w{0,9}")
_MAX_HASHED_FILE_BYTES = 100_000_000
_IGNORED_CLASS_MEMBERS = re.compile(
    r"_abc_impl|__(dict|doc|firstlineno|module|slotnames|static_attributes|weakref)__"
)


def fingerprint(roots: Mapping[str, object], files: Iterable[str] = ()) -> Fingerprint:
    """Return a hash, by name, of all the code and data that `roots` reach, and of `files`."""
    return _FingerprintBuilder(roots).build(files)


class _FingerprintBuilder:
    """Visits everything that some values refer to. Each value and global variable gets a digest."""

    def __init__(self, roots: Mapping[str, object]) -> None:
        self._parts: Fingerprint = {}
        self._pending = dict(roots)
        self._modules: dict[str, ModuleType] = {}
        self._imported: set[str] = set()
        self._candidate_names: set[str] = set()
        """Names in the code and strings in the values. Any may be an attribute of a module."""

    def build(self, files: Iterable[str]) -> Fingerprint:
        """Hash these files and everything that the values refer to. Return the hashes by name."""
        for name in files:
            self._add_file(name, Path(name))
        while self._pending:
            while self._pending:
                name = next(iter(self._pending))
                self._parts[name] = self._digest(self._pending[name])
                del self._pending[name]
            for module in self._modules.values():
                for name in sorted(self._candidate_names & vars(module).keys()):
                    self._add_global(vars(module), name)
        return self._parts

    def _digest(self, root: object) -> str:
        """Return a hash of `root` and of everything that it contains."""
        digest, stack = hashlib.sha256(), [root]
        # The values are kept, so that no id is used twice.
        seen: dict[int, tuple[int, object]] = {}
        while stack:
            value = stack.pop()
            # A string in the model may name a module's attribute or a data file.
            if type(value) is str and value.isidentifier():
                self._candidate_names.add(value)
            elif type(value) is str and _DATA_FILE_NAME.fullmatch(value):
                self._add_file(value, Path(value))
            if value is None or type(value) in (str, bytes, int, float, bool, complex):
                text = hex(value) if type(value) is int else repr(value)
                digest.update(value if type(value) is bytes else f"{text},".encode())
            elif id(value) in seen:
                digest.update(f"@{seen[id(value)][0]}".encode())
            else:
                # Equal tuples may or may not be one object, and cannot close a cycle alone.
                if type(value) not in (tuple, frozenset):
                    seen[id(value)] = len(seen), value
                contents: list[object] = []
                # What cannot be read, such as a lock or an open file, counts by its type.
                with suppress(Exception):
                    contents = list(self._contents(value))
                digest.update(f"{type(value).__name__}({len(contents)})".encode())
                stack += reversed(contents)
        return digest.hexdigest()[:20]

    def _contents(self, value: Any) -> Iterable[object]:
        """Return the objects to hash for `value`, and queue any code that it refers to."""
        match value:
            case ModuleType() | type() if not user_code.is_user_code(value):
                name = value.__qualname__ if isinstance(value, type) else ""
                return self._add_installed_module(user_code.module_namespace(value), name)
            case ModuleType():
                self._modules[value.__name__] = value
                return [user_code.module_name(vars(value))]
            case type():
                members = filterfalse(_IGNORED_CLASS_MEMBERS.fullmatch, sorted(vars(value)))
                return [value.__name__, value.__bases__, *((m, vars(value)[m]) for m in members)]
            case FunctionType():
                return self._function_contents(value)
            case CodeType():
                self._candidate_names.update(value.co_names)
                names = " ".join((*value.co_names, *value.co_varnames, *value.co_freevars))
                bytecode = value.co_code, value.co_exceptiontable
                return [*bytecode, value.co_argcount, names, *value.co_consts]
        return _data_contents(value)

    def _function_contents(self, function: FunctionType) -> Iterator[object]:
        """Yield the objects to hash for a function, and add the globals and imports it uses."""
        namespace, code = function.__globals__, function.__code__
        yield from user_code.closure_variables(function).values()
        if not user_code.is_user_code(function):
            yield from self._add_installed_module(namespace, function.__qualname__)
            return
        if code.co_consts and function.__doc__ and code.co_consts[0] == function.__doc__:
            code = code.replace(co_consts=(None, *code.co_consts[1:]))
        yield from (code, function.__defaults__, function.__kwdefaults__, vars(function))
        for name, value in user_code.global_variables(function).items():
            self._add_global(namespace, name)
            # Such code can reach any attribute of the module, under a name that it computes.
            if isinstance(value, ModuleType) and {"getattr", "vars"} & {*code.co_names}:
                self._candidate_names.update(vars(value) if user_code.is_user_code(value) else ())
        own_package = str(namespace.get("__package__")).partition(".")[0]
        for package in user_code.imported_packages(code):
            self._add_import(package or own_package)

    def _add_global(self, namespace: dict[str, Any], name: str) -> None:
        """Queue a module's global variable to be hashed, unless it has been already."""
        part = ".".join(filter(None, (user_code.module_name(namespace), name)))
        if part not in self._parts and not (name.startswith("__") and name.endswith("__")):
            self._pending.setdefault(part, namespace[name])

    def _add_installed_module(self, namespace: dict[str, Any], name: str) -> list[object]:
        """Add an installed module's version and file. Return the qualified `name` within it."""
        module = user_code.module_name(namespace)
        package = module.partition(".")[0]
        if package not in sys.stdlib_module_names:
            is_ours = package.startswith(user_code.OWN_PACKAGE_PREFIX)
            attributes = getattr(sys.modules.get(package), "__dict__", {})
            version = attributes.get("ENGINE_VERSION" if is_ours else "__version__")
            self._parts[f"the version of {package}"] = str(version)
            # A model that is installed again often keeps its version number.
            if not is_ours and (file := namespace.get("__file__")):
                self._add_file(module, Path(file))
        return [module, name]

    def _add_import(self, package: str) -> None:
        """Hash the source files of a package that a function imports, without running them."""
        if package in self._imported:
            return
        self._imported.add(package)
        with suppress(ImportError, OSError, SyntaxError, ValueError):
            if package.startswith(user_code.OWN_PACKAGE_PREFIX):
                self._add_installed_module(vars(import_module(package)), "")
            spec = find_spec(package)
            folders = list((spec and spec.submodule_search_locations) or ())
            if spec is None or not user_code.is_user_file(package, spec.origin or folders):
                return
            files = [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]
            for file in files or [Path(str(spec.origin))]:
                self._add_file(os.path.relpath(file), file)
                code = compile(file.read_bytes(), file, "exec")
                for imported in filter(None, user_code.imported_packages(code)):
                    self._add_import(imported)

    def _add_file(self, name: str, path: Path) -> None:
        """Add a digest of the file at `path` to the fingerprint, if the file exists."""
        part = FILE_PREFIX + name
        with suppress(OSError):
            if part not in self._parts and path.is_file():
                status = path.stat()
                is_large = status.st_size > _MAX_HASHED_FILE_BYTES
                content = (status.st_size, status.st_mtime_ns) if is_large else path.read_bytes()
                self._parts[part] = self._digest(content)


def _data_contents(value: Any) -> Iterable[object]:
    """Return the objects that define a value other than code: by default, what pickling stores."""
    if type(value) in (list, tuple):
        return list(value)
    match value:
        case dict() | MappingProxyType():
            extras = [getattr(value, name, None) for name in ("__dict__", "default_factory")]
            return [type(value), *value.items(), *extras]
        case set() | frozenset():
            return sorted(value, key=repr)
        case np.ndarray():
            items = value.tolist() if value.dtype.hasobject else value.tobytes()
            return [str(value.dtype), value.shape, items]
        case os.PathLike():
            return [os.fspath(value)]
        case property() | cached_property():
            return [getattr(value, name, None) for name in ("fget", "fset", "func")]
        case classmethod() | staticmethod():
            return [value.__func__]
    if callable(wrapped := getattr(value, "__dict__", {}).get("__wrapped__")):
        return [wrapped]
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]

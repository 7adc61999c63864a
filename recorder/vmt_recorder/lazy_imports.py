"""Importing a package's names when they are first used, so that a command loads only its own."""

import ast
import pkgutil
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_imports(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return a `__getattr__` and a `__dir__` for the names that a package imports for checkers.

    Those are the `from ... import` lines under `if TYPE_CHECKING:` in its `__init__.py`.
    """
    module, tree = sys.modules[package], ast.parse(pkgutil.get_data(package, "__init__.py") or "")
    lines = (line for node in tree.body if isinstance(node, ast.If) for line in node.body)
    imports = (line for line in lines if isinstance(line, ast.ImportFrom))
    sources = {alias.name: str(line.module) for line in imports for alias in line.names}

    def get(name: str) -> Any:
        if name not in sources:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        # Kept as an attribute, because a loop may look a name up for every agent.
        setattr(module, name, found := getattr(import_module(sources[name]), name))
        return found

    return get, lambda: sorted({*vars(module), *sources})

"""Keeping libraries that write from compiled code, which Python does not see, off the user's files.

The usual ones are given a path in the scratch folder. On Linux, the kernel refuses any others.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_POLARS_FORMATS = ("csv", "ipc", "json", "ndjson", "parquet")
_WRITERS = {
    "h5py": {"File.__init__": (1, "name")},
    "polars": {f"DataFrame.write_{each}": (1, "file") for each in _POLARS_FORMATS},
    "pyarrow": {"OSFile": (0, "path"), "output_stream": (0, "source")},
    "pyarrow.csv": {"write_csv": (1, "output_file")},
    "pyarrow.dataset": {"write_dataset": (1, "base_dir")},
    "pyarrow.feather": {"write_feather": (1, "dest")},
    "pyarrow.parquet": {"ParquetWriter.__init__": (1, "where"), "write_table": (1, "where")},
    "tables": {"open_file": (0, "filename")},
    "torch": {"save": (1, "f")},
}
"""Each module's functions that write a file, with the position and name of the path argument."""
_READERS = {
    "polars": {
        f"{verb}_{each}": (0, "source") for verb in ("read", "scan") for each in _POLARS_FORMATS
    },
    "pyarrow.csv": {"read_csv": (0, "input_file")},
    "pyarrow.feather": dict.fromkeys(("read_feather", "read_table"), (0, "source")),
    "pyarrow.parquet": {"ParquetFile.__init__": (1, "source"), "read_table": (0, "source")},
}
"""The functions that read such files, listed as `_WRITERS` are. They must find the scratch copy."""
_PathMap = Callable[[Any], Any]

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_NO_NEW_PRIVILEGES, _RULE_PATH_BENEATH = 38, 1
_WRITE_ACCESS = 0b1_1111_1111_0010
"""Landlock's rights to write a file, and to remove or make a file or a folder."""
_REPARENT_AND_TRUNCATE = 0b110 << 12


class WriterRedirector:
    """An entry of `sys.meta_path` that wraps the known functions as their module is imported."""

    def __init__(self, writable: _PathMap, readable: _PathMap) -> None:
        """Each function returns the path to use in place of a path, and anything else unchanged."""
        self._tables = (_WRITERS, writable), (_READERS, readable)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _WRITERS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in later)), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_wrap(module: ModuleType) -> None:
                load(module)
                for table, redirect in self._tables:
                    for function, argument in table.get(name, {}).items():
                        _wrap(module, function, *argument, redirect)

            spec.loader.exec_module = load_and_wrap  # type: ignore[method-assign]
        return spec


def _wrap(
    module: ModuleType, function: str, position: int, keyword: str, redirect: _PathMap
) -> None:
    """Make a function or method, if the module has it, redirect its path argument."""
    class_name, _, name = function.rpartition(".")
    owner = getattr(module, class_name, None) if class_name else module
    if (original := getattr(owner, name, None)) is None:
        return

    @wraps(original)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        if keyword in kwargs:
            kwargs[keyword] = redirect(kwargs[keyword])
        elif position < len(args):
            args = (*args[:position], redirect(args[position]), *args[position + 1 :])
        return original(*args, **kwargs)

    setattr(owner, name, redirected)


def has_write_restriction() -> bool:
    """Return whether this is Linux with Landlock 3 or later.

    Earlier versions would forbid moving a file between two folders inside the scratch one.
    """
    if sys.platform != "linux":
        return False
    version: int = ctypes.CDLL(None).syscall(_CREATE_RULESET, None, 0, 1)
    return version >= 3


def forbid_writes_outside(scratch: Path) -> None:
    """Have Linux refuse this thread, and those that it starts, any write outside `scratch`."""
    if not has_write_restriction():
        return
    libc = ctypes.CDLL(None)
    rights = _WRITE_ACCESS | _REPARENT_AND_TRUNCATE
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("Q", rights), 8, 0)
    for folder in (scratch, "/dev"):
        descriptor = os.open(folder, os.O_PATH)
        libc.syscall(
            _ADD_RULE, ruleset, _RULE_PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0
        )
        os.close(descriptor)
    libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    libc.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)

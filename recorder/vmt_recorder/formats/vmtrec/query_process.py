"""The subprocess that runs users' SQL, since only a process can always be stopped."""

import pickle
import re
import sqlite3
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np

from vmt_recorder.formats.vmtrec import read_only

SqlParameters = Sequence[Any] | Mapping[str, Any]

_PARAMETER_NAME = re.compile(r"[:@$?]([\w$\x80-\U0010ffff]+)")


class QueryProcess:
    """A subprocess that runs read-only SQL queries. Only one thread may use it at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", read_only.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.close = weakref.finalize(self, _terminate, self._process)

    @property
    def is_running(self) -> bool:
        """Whether the subprocess is alive. False in a forked child, which must not use it."""
        return self._process.poll() is None

    def kill(self) -> None:
        """Kill the subprocess. This is safe while another thread waits for a reply."""
        self._process.kill()

    def request(self, name: str, *arguments: object) -> list[Any]:
        """Call the subprocess's handler `name` and return its replies, or raise its error."""
        requests: Any = self._process.stdin
        responses: Any = self._process.stdout
        message, replies = pickle.dumps((name, arguments)), []
        try:
            requests.write(message)
            requests.flush()
            while not isinstance(reply := pickle.load(responses), Exception | None):
                replies.append(reply)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise ChildProcessError("its process ended early") from error
            raise
        if reply is not None:
            raise reply
        return replies


def _terminate(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def adapt_parameters(sql: str, parameters: SqlParameters) -> SqlParameters:
    """Convert SQL parameters to SQLite's own types, since the subprocess has no user adapters."""
    if not isinstance(parameters, dict):
        return _to_sqlite_values(list(parameters))
    named = {}
    for name in _PARAMETER_NAME.findall(sql):
        with suppress(LookupError):
            named[name] = parameters[name]
    return dict(zip(named, _to_sqlite_values(list(named.values())), strict=True))


def _to_sqlite_values(values: list[Any]) -> list[Any]:
    if not values:
        return []
    # SQLite would take a NumPy number for a BLOB, which equals nothing.
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    with closing(sqlite3.connect(":memory:")) as connection:
        rows = connection.execute(f"VALUES {', '.join(['(?)'] * len(values))}", values)
        return [value for (value,) in rows]

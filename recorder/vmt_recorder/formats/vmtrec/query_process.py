"""The process in which a user's query runs, because only a process can always be stopped."""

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

Parameters = Sequence[Any] | Mapping[str, Any]

_PARAMETER_NAME = re.compile(r"[:@$?]([\w$\x80-\U0010ffff]+)")


class QueryProcess:
    """Runs `read_only.py`, until it is closed or forgotten. One thread may ask at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", read_only.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._end = weakref.finalize(self, _end, self._process)

    @property
    def running(self) -> bool:
        """False in a fork too, which cannot wait for the process, and so never uses or kills it."""
        return self._process.poll() is None

    def close(self) -> None:
        self._end()

    def kill(self) -> None:
        """Safe while another thread waits for an answer."""
        self._process.kill()

    def ask(self, request: str, *arguments: object) -> list[Any]:
        """The replies to a request. Raises what it raised, or `ChildProcessError`."""
        requests: Any = self._process.stdin
        answers: Any = self._process.stdout
        message, replies = pickle.dumps((request, arguments)), []
        try:
            requests.write(message)
            requests.flush()
            while not isinstance(reply := pickle.load(answers), Exception | None):
                replies.append(reply)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise ChildProcessError("its process ended early") from error
            raise
        if reply is not None:
            raise reply
        return replies


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


def plain_parameters(sql: str, parameters: Parameters) -> Parameters:
    """The values as SQLite takes them. The user's own types and adapters exist only here."""
    if not isinstance(parameters, dict):
        return _bound(list(parameters))
    named = {}
    for name in _PARAMETER_NAME.findall(sql):
        with suppress(LookupError):
            named[name] = parameters[name]
    return dict(zip(named, _bound(list(named.values())), strict=True))


def _bound(values: list[Any]) -> list[Any]:
    if not values:
        return []
    # SQLite would take a NumPy number for a BLOB, which equals nothing.
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    with closing(sqlite3.connect(":memory:")) as connection:
        rows = connection.execute(f"VALUES {', '.join(['(?)'] * len(values))}", values)
        return [value for (value,) in rows]

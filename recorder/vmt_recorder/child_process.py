"""Running work in a subprocess, so that a window never waits for it.

The subprocess reads pickled requests from stdin, and writes pickled reports to stdout. It cleans up
and exits when stdin closes, which also happens if the window dies.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO

_report_descriptor, _report_lock = 1, threading.Lock()


class ChildProcess:
    """A subprocess that runs a module's `serve()`. `reports` has the last value of each report."""

    def __init__(
        self, module: str, description: str, variables: Mapping[str, str] | None = None
    ) -> None:
        """Start the subprocess, with any further environment `variables`.

        `description`, such as "The recording", is used if it crashes.
        """
        self.reports: dict[str, Any] = {}
        self.finished = False
        """Whether the subprocess has exited and all its reports have been read."""
        self._description = description
        self._updated = threading.Condition()
        # -P keeps a user's own files in the working folder from shadowing our imports.
        command = [sys.executable, "-P", "-c", f"from {module} import serve; serve()"]
        # Ctrl-C goes to the parent alone, which then stops the child by closing its input.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(variables or {})},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin is not None
        self._input = self._process.stdin
        threading.Thread(target=self._read_reports, daemon=True).start()

    @property
    def error(self) -> str | None:
        """The message that says why the subprocess failed, or None."""
        return self.reports.get("error")

    def send_request(self, request: object) -> None:
        """Send the subprocess a request. If it has died, `error` will say so."""
        with suppress(OSError, ValueError):
            self._input.write(pickle.dumps(request))
            self._input.flush()

    def wait(self, key: str | None = None, seconds: float | None = None) -> bool:
        """Block until the subprocess has reported `key`, or has exited. False means a timeout."""
        with self._updated:
            return self._updated.wait_for(lambda: self.finished or key in self.reports, seconds)

    def cancel(self) -> None:
        """Ask the subprocess to exit, without waiting for it."""
        with suppress(OSError):
            self._input.close()

    def stop(self, seconds: float | None = None) -> None:
        """Ask the subprocess to exit, and wait until it has. Kill it after so many `seconds`."""
        self.cancel()
        if not self.wait(seconds=seconds):
            self._process.kill()
            self.wait()

    def _read_reports(self) -> None:
        """Merge each report that the subprocess sends into `reports`, until it exits."""
        assert self._process.stdout is not None
        with self._process.stdout as stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                report = pickle.load(stream)
                with self._updated:
                    self.reports |= report
                    self._updated.notify_all()
        if status := self._process.wait():
            message = f"{self._description} ended unexpectedly, with status {status}."
            self.reports.setdefault("error", message)
        self.cancel()
        with self._updated:
            self.finished = True
            self._updated.notify_all()


def receive_request() -> tuple[Any, threading.Thread]:
    """In a subprocess, return the parent's request and a thread that ends if it is cancelled."""
    try:
        request = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        sys.exit()
    # Unbuffered, because a thread that waits on sys.stdin makes the interpreter's exit fail.
    parent_watcher = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    parent_watcher.start()
    return request, parent_watcher


def report_to_parent(**values: Any) -> None:
    """In a subprocess, send named values to the parent's `ChildProcess`."""
    data = pickle.dumps(values)
    with _report_lock, suppress(OSError):
        while data:
            data = data[os.write(_report_descriptor, data) :]


def hide_standard_streams() -> BinaryIO:
    """In a subprocess, keep other code from the parent's pipes. Return the stream of requests."""
    global _report_descriptor
    requests, _report_descriptor = os.fdopen(os.dup(0), "rb"), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    return requests

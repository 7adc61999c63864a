"""Work done in a process of its own, so that a window never waits for it.

The process reads one order, and reports with lines of JSON. It stops and tidies up when its input
closes, as that does if the window dies.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any


class ChildProcess:
    """Runs a module's `serve()`. `news` has the latest report of each thing, such as "error"."""

    def __init__(self, module: str, work: str) -> None:
        """`work` is what to call it if it dies, such as "The recording"."""
        self.news: dict[str, Any] = {}
        self._work = work
        self._heard = threading.Condition()
        self._ended = False
        # -P keeps a user's own files in the working folder from shadowing our imports.
        command = [sys.executable, "-P", "-c", f"from {module} import serve; serve()"]
        # Ctrl-C goes to the parent alone, which then stops the child by closing its input.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin is not None
        self._input = self._process.stdin
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def finished(self) -> bool:
        """Once it is true, `news` is final."""
        return self._ended

    @property
    def error(self) -> str | None:
        """Why it failed, if it did."""
        return self.news.get("error")

    def order(self, order: object) -> None:
        # A process that has died says so in its news.
        with suppress(OSError, ValueError):
            self._input.write(pickle.dumps(order))
            self._input.flush()

    def wait(self, key: str | None = None) -> None:
        """Until it has reported this, or has ended."""
        with self._heard:
            self._heard.wait_for(lambda: self._ended or key in self.news)

    def cancel(self) -> None:
        with suppress(OSError):
            self._input.close()

    def stop(self) -> None:
        self.cancel()
        self.wait()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as reports:
            for line in reports:
                with self._heard:
                    self.news |= json.loads(line)
                    self._heard.notify_all()
        if status := self._process.wait():
            self.news.setdefault("error", f"{self._work} ended unexpectedly, with status {status}.")
        self.cancel()
        with self._heard:
            self._ended = True
            self._heard.notify_all()


def take_order() -> tuple[Any, threading.Thread]:
    """In the child: its order, and a thread that lives for as long as the work is wanted."""
    try:
        order = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        sys.exit()
    # Unbuffered, because a thread that waits on sys.stdin makes the interpreter's exit fail.
    wanted = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)
    wanted.start()
    return order, wanted


def report(**news: Any) -> None:
    """In the child: tell the window."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")

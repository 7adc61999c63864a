"""Moving the writing of a long run to another process, so that the simulation only copies steps."""

import io
import os
import pickle
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from vmt_recorder.child_process import ChildProcess
from vmt_recorder.cores import usable_cores
from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.formats.writer_group import FailureHandler, Operation, WriterGroup
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.values import to_text

START_AFTER_SECONDS = 0.02
"""A run whose steps go on for this long is given a writer process."""

_SEND_SECONDS = 0.02
_STARTING_FLUSH_SECONDS = 0.5
_MAX_WAITING_ROWS = 100_000
_KNOWN_PACKAGES = {"vmt_recorder", "numpy", *sys.stdlib_module_names}

_running: set[ChildProcess] = set()


class OffloadingWriterGroup(WriterGroup):
    """Writers that work in this process at first, and in a writer process if the run goes on.

    From the moment that the process is started, operations wait in a queue. A thread hands the
    files over when the process is ready, and then sends it the queue. If they are needed before
    that, or the process does not start, the operations are applied here.
    """

    def __init__(self, writers: list[FileWriter], on_failure: FailureHandler) -> None:
        super().__init__(writers, on_failure)
        self.has_handed_over = False
        self._may_start = True
        self._start_at: float | None = None
        self._process: ChildProcess | None = None
        self._waiting: deque[Operation] = deque()
        self._waiting_rows = 0
        self._last_sent_agents: PackedTable | None = None
        self._lock = threading.RLock()
        """Held while operations are taken from the queue, so that they stay in order."""
        self._stopped = threading.Event()
        """Set when no thread sends the queue any more, so that it is emptied at every step."""

    def apply(self, operation: Operation) -> None:
        if self._process is None:
            super().apply(operation)
            if self._may_start and isinstance(operation, Capture):
                self._start_when_due()
            return
        self._waiting.append(operation)
        if isinstance(operation, Capture):
            self._waiting_rows += operation.approximate_rows()
        if self._waiting_rows > _MAX_WAITING_ROWS or self._stopped.is_set():
            self._empty_queue()

    def wait(self) -> None:
        self._empty_queue(wait=True)

    def abandon(self) -> None:
        self._stopped.set()
        with self._lock:
            self.wait()
            if self._process is not None:
                self._process.stop(None if self.has_handed_over else 0)
                _running.discard(self._process)
            super().abandon()

    def _start_when_due(self) -> None:
        self._start_at = self._start_at or time.monotonic() + START_AFTER_SECONDS
        if time.monotonic() < self._start_at:
            return
        self._may_start = False
        if _can_start_process():
            # A thread would be slow to start it, waiting for the GIL after each system call.
            try:
                process = self._process = _start_process()
                _running.add(process)
                threading.Thread(target=self._run, args=(process,), daemon=True).start()
            except (OSError, RuntimeError):
                self._stopped.set()

    def _run(self, process: ChildProcess) -> None:
        """Hand the files to the writer process, and send it the queue until they are closed."""
        try:
            if self._hand_over_when_ready(process):
                while not self._stopped.wait(_SEND_SECONDS):
                    self._empty_queue()
        finally:
            self._stopped.set()
            self._empty_queue()

    def _hand_over_when_ready(self, process: ChildProcess) -> bool:
        while not process.wait("ready", _STARTING_FLUSH_SECONDS):
            self._empty_queue()
        with self._lock, ExitStack() as stack:
            if not self._stopped.is_set() and self.writers:
                stack.enter_context(self.writers[0].queue.lock)
                process.send_pickled(_pickle(self.writers))
                process.wait("has_files")
            if "has_files" not in process.reports:
                process.stop(0)
                return False
            self.has_handed_over = True
            for writer in self.writers:
                writer.hand_over()
        return True

    def _empty_queue(self, *, wait: bool = False) -> None:
        """Apply or send the waiting operations. With `wait`, return only when they are done."""
        with InterruptsDeferred(), self._lock:
            self._waiting_rows = 0
            operations = [self._waiting.popleft() for _ in range(len(self._waiting))]
            if not (self.has_handed_over and self._process):
                for operation in operations:
                    super().apply(operation)
            elif self.writers:
                self._send(self._process, operations, wait=wait)
                self._drop_failed_writers(self._process)

    def _send(self, process: ChildProcess, operations: list[Operation], *, wait: bool) -> None:
        if not (operations or wait):
            return
        process.reports.pop("done", None)
        try:
            process.send_pickled(_pickle((list(map(self._shorten, operations)), wait)))
            if wait:
                process.wait("done")
        except BaseException:
            # After a second Ctrl-C, the process may have half of a request. It can only finish.
            process.stop()
            raise

    def _shorten(self, operation: Operation) -> Operation:
        """Leave out a step's starting agents if they were sent as the end of the step before."""
        if not isinstance(operation, Capture):
            return operation
        sent, self._last_sent_agents = self._last_sent_agents, operation.agents
        return operation._replace(before={}) if sent and operation.before is sent else operation

    def _drop_failed_writers(self, process: ChildProcess) -> None:
        """Drop the writers that have failed in the writer process, or all if it has ended."""
        for writer in self.writers:
            if cause := process.reports.get("failures", {}).get(writer.filepath):
                self.drop(writer, cause)
            elif process.finished:
                self.drop(writer, process.error or "The writer process was interrupted.")


def _can_start_process() -> bool:
    """Return whether there is a spare core, and a Python to run on it."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is not None and multiprocessing.parent_process() is not None:
        # This is a pool's worker, and a pool has one on every core.
        return False
    # In a frozen or an embedding program, `sys.executable` is that program.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    return is_python and len(_running) + 1 < usable_cores()


def _start_process() -> ChildProcess:
    """Start a writer process that imports the same copies of its libraries as this one."""
    packages = (import_module(name) for name in ("vmt_recorder", "numpy", "msgpack"))
    folders = (str(Path(package.__path__[0]).parent) for package in packages)
    variables = {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"}
    return ChildProcess("vmt_recorder.formats.writer_server", "The writer process", variables)


class _PlainPickler(pickle.Pickler):
    """Pickles the simulation's own objects as their text, which is what the files store of them.

    Unpickling a member of a user's enum would otherwise import, and so run, the user's module.
    """

    def reducer_override(self, value: Any) -> Any:
        module = getattr(value, "__module__", None) or type(value).__module__
        if module.partition(".")[0] in _KNOWN_PACKAGES:
            return NotImplemented
        return str, (to_text(value),)


def _pickle(value: object) -> memoryview:
    stream = io.BytesIO()
    _PlainPickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getbuffer()

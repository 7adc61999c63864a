"""Moving the writing of a long run to another process, so that the simulation only copies steps."""

import io
import os
import pickle
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

import vmt_recorder
from vmt_recorder.child_process import ChildProcess
from vmt_recorder.cores import usable_cores
from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.formats.writer_group import FailureHandler, Operation, WriterGroup
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.values import to_text

START_AFTER_SECONDS = 0.015
"""The time spent on writing steps after which a run is long enough for a writer process."""

_SEND_SECONDS = 0.02
_STARTING_FLUSH_SECONDS = 0.5
_MAX_WAITING_ROWS = 100_000
_KNOWN_PACKAGES = {"vmt_recorder", "numpy", *sys.stdlib_module_names}

_spare_cores = threading.Semaphore(usable_cores() - 1)


class OffloadingWriterGroup(WriterGroup):
    """Writers that work in this process at first, and in a writer process if the run goes on.

    From the moment that the process is started, operations wait in a queue. A thread hands the
    files over when the process is ready, and then sends it the queue. If they are needed before
    that, or the process does not start, the operations are applied here.
    """

    def __init__(self, writers: list[FileWriter], on_failure: FailureHandler) -> None:
        super().__init__(writers, on_failure)
        self.has_handed_over = False
        self._seconds_writing = 0.0
        self._thread: threading.Thread | None = None
        self._process: ChildProcess | None = None
        self._may_start = _can_start_process()
        self._waiting: deque[Operation] = deque()
        self._waiting_rows = 0
        self._last_sent_agents: PackedTable | None = None
        self._lock = threading.RLock()
        """Held while operations are taken from the queue, so that they stay in order."""
        self._stopped = threading.Event()

    def apply(self, operation: Operation) -> None:
        if self._thread is not None:
            self._waiting.append(operation)
            if isinstance(operation, Capture):
                self._waiting_rows += operation.approximate_rows()
            if self._waiting_rows > _MAX_WAITING_ROWS or self._stopped.is_set():
                self._empty_queue()
        elif self._may_start and isinstance(operation, Capture) and operation.before is not None:
            started = time.perf_counter()
            super().apply(operation)
            self._seconds_writing += time.perf_counter() - started
            if self._seconds_writing >= START_AFTER_SECONDS:
                self._start()
        else:
            super().apply(operation)

    def wait(self) -> None:
        self._empty_queue(wait=True)

    def abandon(self) -> None:
        self._stopped.set()
        with self._lock:
            self.wait()
            if self._process is not None:
                self._process.stop(None if self.has_handed_over else 0)
            super().abandon()

    def _start(self) -> None:
        self._may_start = False
        if _spare_cores.acquire(blocking=False):
            self._thread = threading.Thread(target=self._run, name="vmt-send", daemon=True)
            try:
                self._thread.start()
            except RuntimeError:
                self._thread = None
                _spare_cores.release()

    def _run(self) -> None:
        """Start the writer process, and keep sending it the queue until the files are closed."""
        try:
            with suppress(OSError):
                if self._hand_over_when_ready():
                    while not self._stopped.wait(_SEND_SECONDS):
                        self._empty_queue()
        finally:
            self._stopped.set()
            _spare_cores.release()
            self._empty_queue()

    def _hand_over_when_ready(self) -> bool:
        with self._lock:
            if self._stopped.is_set():
                return False
            process = self._process = _start_process()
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
    # A pool already has a worker on each core. In a frozen or embedding program, `sys.executable`
    # is that program.
    multiprocessing = sys.modules.get("multiprocessing")
    is_pool_worker = multiprocessing is not None and multiprocessing.parent_process() is not None
    return not is_pool_worker and Path(sys.executable or "").name.lower().startswith("python")


def _start_process() -> ChildProcess:
    """Start a writer process that imports the same copies of its libraries as this one."""
    folders = (str(Path(each.__path__[0]).parent) for each in (vmt_recorder, np, msgpack))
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

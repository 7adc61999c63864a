"""Moving the writing of a long run to another process, so that the simulation only copies steps."""

import io
import os
import pickle
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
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
_IDLE_SECONDS = 0.1
_PIPE_BYTES = 2**20
_KNOWN_PACKAGES = {"vmt_recorder", "numpy", *sys.stdlib_module_names}

_running: set[ChildProcess] = set()


class OffloadingWriterGroup(WriterGroup):
    """Writers that work in this process at first, and in a writer process if the run goes on.

    The files are handed over at the first step after that process is ready, so a run that ends
    sooner has lost no time. Operations are then sent in batches, by the thread that steps. Another
    thread sends them only if the simulation pauses or hangs.
    """

    def __init__(self, writers: list[FileWriter], on_failure: FailureHandler) -> None:
        super().__init__(writers, on_failure)
        self.has_handed_over = False
        self._may_hand_over = True
        self._start_at: float | None = None
        self._process: ChildProcess | None = None
        self._waiting: deque[Operation] = deque()
        self._sent_at = 0.0
        self._last_sent_agents: PackedTable | None = None
        self._lock = threading.RLock()
        """Held while operations are taken from the queue, so that they stay in order."""
        self._stopped = threading.Event()

    def apply(self, operation: Operation) -> None:
        if self.has_handed_over:
            self._waiting.append(operation)
            if time.monotonic() - self._sent_at >= _SEND_SECONDS:
                self._send_waiting()
            return
        super().apply(operation)
        if self._may_hand_over and isinstance(operation, Capture):
            self._move_towards_handover()

    def wait(self) -> None:
        self._send_waiting(wait=True)

    def abandon(self) -> None:
        self._stopped.set()
        with self._lock:
            self.wait()
            if self._process is not None:
                self._process.stop(None if self.has_handed_over else 0)
                _running.discard(self._process)
            super().abandon()

    def _move_towards_handover(self) -> None:
        """Start the writer process if that is due, or give it the files if it is ready."""
        if self._process is not None:
            if self._process.finished or "ready" in self._process.reports:
                self._may_hand_over = False
                self._hand_over(self._process)
            return
        self._start_at = self._start_at or time.monotonic() + START_AFTER_SECONDS
        if time.monotonic() >= self._start_at:
            self._may_hand_over = False
            with suppress(OSError, RuntimeError):
                if _can_start_process():
                    threading.Thread(target=self._send_when_idle, daemon=True).start()
                    self._process, self._may_hand_over = _start_process(), True
                    _running.add(self._process)

    def _hand_over(self, process: ChildProcess) -> None:
        with InterruptsDeferred(), ExitStack() as stack:
            if self.writers:
                stack.enter_context(self.writers[0].queue.lock)
                process.send_pickled(_pickle(self.writers))
                process.wait("has_files")
            if "has_files" in process.reports:
                self.has_handed_over = True
                for writer in self.writers:
                    writer.hand_over()
            else:
                process.stop(0)

    def _send_when_idle(self) -> None:
        while not self._stopped.wait(_IDLE_SECONDS):
            if self._waiting and time.monotonic() - self._sent_at >= 2 * _SEND_SECONDS:
                self._send_waiting()

    def _send_waiting(self, *, wait: bool = False) -> None:
        """Send the waiting operations. With `wait`, return only when they have been applied."""
        with InterruptsDeferred(), self._lock:
            operations = [self._waiting.popleft() for _ in range(len(self._waiting))]
            process, self._sent_at = self._process, time.monotonic()
            if not (process and self.has_handed_over and self.writers and (operations or wait)):
                return
            process.reports.pop("done", None)
            try:
                process.send_pickled(_pickle((self._shorten(operations), wait)))
                if wait:
                    process.wait("done")
            except BaseException:
                # After a second Ctrl-C, the process may have half a request. It can only finish.
                process.stop()
                raise
            self._drop_failed_writers(process)

    def _shorten(self, operations: list[Operation]) -> list[Operation]:
        """Leave out the first step's starting agents if they ended the batch before.

        Within a batch, pickle stores them once by itself.
        """
        captures = [each for each in operations if isinstance(each, Capture)]
        if captures:
            sent, self._last_sent_agents = self._last_sent_agents, captures[-1].agents
            if sent and (first := captures[0]).before is sent:
                return [first._replace(before={}) if op is first else op for op in operations]
        return operations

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
    module = "vmt_recorder.formats.writer_server"
    return ChildProcess(module, "The writer process", variables, pipe_bytes=_PIPE_BYTES)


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

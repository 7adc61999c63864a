"""The program of the writer process, which takes over a run's open files from the simulation.

It is sent the pickled writers, and then lists of operations. A capture whose `before` is empty
starts from the agents of the capture before it. The process ends when its input does, so if the
simulation is killed, it still stores every step that was sent.
"""

import os
import pickle
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from operator import methodcaller
from typing import Any

from vmt_recorder.child_process import report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_writer import FileWriter
from vmt_recorder.formats.vmtplay.writer import PlaybackRecorder
from vmt_recorder.formats.vmtrec.writer import DebugRecorder
from vmt_recorder.formats.writer_group import WriterGroup
from vmt_recorder.model.capture import Capture

_COMMIT_SECONDS = 0.1
"""Rows are committed this often, so that few are left for the simulation to wait for at its end."""


def serve() -> None:
    # A job scheduler sends this to every process of a job. This one ends after the simulation.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    report_to_parent(ready=True)
    requests = _read_requests()
    with suppress(StopIteration, RecordingError):
        writers: list[FileWriter] = next(requests)
        for writer in writers:
            writer.take_over()
        writers[0].queue.start_flushing()
        report_to_parent(has_files=True)
        _write_until_input_ends(writers, requests)
    # The simulation is waiting, and nothing is left to clean up.
    os._exit(0)


def _read_requests() -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(sys.stdin.buffer)


def _write_until_input_ends(writers: list[FileWriter], requests: Iterator[Any]) -> None:
    failures: dict[str, str] = {}

    def report_failure(writer: FileWriter, cause: str) -> None:
        failures[writer.filepath] = cause
        report_to_parent(failures=failures)

    group, agents, committed_at = WriterGroup(writers, report_failure), None, time.monotonic()
    for operations, wants_reply in requests:
        for operation in operations:
            if isinstance(operation, Capture):
                if operation.before == {}:
                    operation = operation._replace(before=agents)
                agents = operation.agents
            group.apply(operation)
        if wants_reply:
            report_to_parent(done=True)
        elif time.monotonic() - committed_at >= _COMMIT_SECONDS:
            group.apply(methodcaller("write_full_batches"))
            committed_at = time.monotonic()
    group.apply(_store_without_ending)


def _store_without_ending(writer: FileWriter) -> None:
    """Write all that has arrived. A file that the simulation did not close gets no ending."""
    if isinstance(writer, PlaybackRecorder):
        writer.flush()
    elif isinstance(writer, DebugRecorder):
        # Unlike a flush, this waits for a reader to let go. It does not mark the run as finished.
        writer.close()

"""Giving a short recording a writer process, on a machine with any number of cores."""

import time

from vmt_recorder.capture.observer import observer_output
from vmt_recorder.formats import writer_process


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def allow(monkeypatch, cores=2):
    monkeypatch.setenv("ECONSIM_WRITER_PROCESS", "1")
    monkeypatch.setattr(writer_process, "usable_cores", lambda: cores)


def start_at_once(monkeypatch, cores=2):
    """Makes a recording start its writer process at its first step."""
    allow(monkeypatch, cores)
    monkeypatch.setattr(writer_process, "START_AFTER_SECONDS", 0)


def group_of(observer):
    return observer_output(observer)._group


def hand_over(observer):
    """Waits until a writer process has the files, and returns that process."""
    group = group_of(observer)
    wait_until(lambda: group.has_handed_over or group._move_towards_handover())
    return group._process._process


def limit_file_size(size, process=None):
    import resource

    if process is None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    else:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))

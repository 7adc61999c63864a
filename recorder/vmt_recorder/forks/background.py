"""A fork or its repeats, done for a window by a `ChildProcess`.

It reports `done` and `total`, and any `error`. A fork also reports its `path`, and as `elsewhere`
why that is not in the folder that was asked for.
"""

import _thread
import itertools
import re
import signal
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vmt_recorder.child_process import ChildProcess, report, take_order
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.plan import Plan
from vmt_recorder.forks.recording import destination_of, record_in_place
from vmt_recorder.forks.repeats import repeat
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, stem_of
from vmt_recorder.sweeps.execution import cores

_LONGEST_NAME = 120


class _StoppedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class ForkOrder:
    """The files can be played as they grow. If stopped past its step, the fork is a shorter run."""

    plan: Plan
    folder: Path

    def carry_out(self, wanted: threading.Thread) -> None:
        playback, reached = self._claim(), -1

        def on_step(step: int, last_step: int) -> None:
            nonlocal reached
            reached = step
            report(done=step, total=last_step)
            if not wanted.is_alive():
                raise _StoppedError

        try:
            report(path=str(playback))
            with suppress(_StoppedError):
                record_in_place(self.plan, destination_of(self.plan, playback), on_step)
        finally:
            if reached <= self.plan.at:
                playback.with_suffix(DEBUG_SUFFIX).unlink(missing_ok=True)
                playback.unlink(missing_ok=True)

    def _claim(self) -> Path:
        plan = self.plan
        words = re.sub(r"[^\w.]+", "-", plan.name.lower().replace("−", "minus ")).strip("-.")
        parent = stem_of(plan.parent).name
        name = f"{parent}-{words}".encode()[:_LONGEST_NAME].decode(errors="ignore")
        name = f"{name}-at-{plan.at}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            return _claimed(self.folder, name)
        except OSError as error:
            report(elsewhere=f"Cannot write to {self.folder}: {error.strerror}.")
            return _claimed(Path(tempfile.mkdtemp(prefix="vmt-fork-")), name)


def _claimed(folder: Path, name: str) -> Path:
    """A new and empty `.vmtplay`, whose name no other run has."""
    for stem in itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2))):
        if not (folder / f"{stem}{DEBUG_SUFFIX}").exists():
            with suppress(FileExistsError):
                (path := folder / f"{stem}{PLAYBACK_SUFFIX}").touch(exist_ok=False)
                return path
    raise AssertionError


@dataclass(frozen=True, slots=True)
class RepeatOrder:
    plan: Plan
    fork: Path
    count: int

    def carry_out(self, wanted: threading.Thread) -> None:
        def interrupt() -> None:
            wanted.join()
            _thread.interrupt_main(signal.SIGTERM)

        def on_progress(done: int, total: int) -> None:
            report(done=done, total=total)

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            threading.Thread(target=interrupt, daemon=True).start()
            # One core is left to the window.
            workers = max(cores() - 1, 1)
            try:
                repeat(self.plan, self.fork, self.count, workers=workers, on_progress=on_progress)
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)


def ready_process() -> ChildProcess:
    """It loads what it needs while the user chooses, and then takes either kind of order."""
    return ChildProcess(__name__, "The fork")


def serve() -> None:
    order, wanted = take_order()
    try:
        order.carry_out(wanted)
    except (RecordingError, OSError) as error:
        report(error=str(error))

"""A fork or its repeats, done for a window by a `ChildProcess`.

It reports how much is `done`, and any `error`. A fork also reports its `path`, and as `elsewhere`
why that is not in the folder that was asked for.
"""

import _thread
import re
import signal
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vmt_recorder.analysis.replay import ReplayDriftError
from vmt_recorder.capture.destination import Destination
from vmt_recorder.child_process import ChildProcess, report, take_order
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.control import check_parent
from vmt_recorder.forks.plan import Plan
from vmt_recorder.forks.recording import record_in_place, settings_for
from vmt_recorder.forks.repeats import repeat
from vmt_recorder.signatures import stem_of
from vmt_recorder.sweeps.execution import cores

_LONGEST_NAME = 120


class _StoppedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class ForkOrder:
    """The files can be played as they grow.

    If the fork is stopped past its step, or comes to an edit of its parent, it is a shorter run.
    """

    plan: Plan
    folder: Path

    def carry_out(self, wanted: threading.Thread) -> None:
        destination, reached = self._claim(), -1

        def on_step(step: int, last_step: int) -> None:
            nonlocal reached
            reached = step
            report(done=step)
            if not wanted.is_alive():
                raise _StoppedError

        try:
            report(path=str(destination.playback))
            with suppress(_StoppedError):
                record_in_place(self.plan, destination, on_step)
        except ReplayDriftError as drift:
            ending = f"The fork ends at step {reached:,}. " if reached > self.plan.at else ""
            raise RecordingError(f"{ending}{drift}") from None
        finally:
            if reached <= self.plan.at:
                for path in destination.paths:
                    path.unlink(missing_ok=True)

    def _claim(self) -> Destination:
        plan = self.plan
        words = re.sub(r"[^\w.]+", "-", plan.name.lower().replace("−", "minus ")).strip("-.")
        parent = stem_of(plan.parent).name
        name = f"{parent}-{words}".encode()[:_LONGEST_NAME].decode(errors="ignore")
        name, settings = f"{name}-at-{plan.at}", settings_for(plan)

        def claim_in(folder: Path) -> Destination:
            there = replace(settings, debug_folder=folder, playback_folder=folder)
            return Destination.unused(name, there)

        try:
            return claim_in(self.folder)
        except RecordingError as error:
            report(elsewhere=str(error))
            return claim_in(Path(tempfile.mkdtemp(prefix="vmt-fork-")))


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
            report(done=done)

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            threading.Thread(target=interrupt, daemon=True).start()
            # One core is left to the window.
            workers = max(cores() - 1, 1)
            try:
                # The fork may be from a release that did not check its parent.
                check_parent(self.plan, self.plan.last_step)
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

"""Recording a fork (a run redone with a change), or rerunning it, in a subprocess of the viewer.

The subprocess reports its progress as `done`, and any `error`. A fork also reports its `path` and,
as `elsewhere`, the reason if that is not in the requested folder.
"""

import _thread
import re
import signal
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vmt_recorder.capture.destination import Destination
from vmt_recorder.child_process import ChildProcess, receive_request, report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.control import run_control
from vmt_recorder.forks.recipes import ForkPlan
from vmt_recorder.forks.recording import fork_settings, record_in_place
from vmt_recorder.forks.repeats import run_repeats
from vmt_recorder.replay.drift import ReplayDriftError
from vmt_recorder.signatures import strip_run_suffix
from vmt_recorder.sweeps.processes import count_cores

_MAX_NAME_BYTES = 120


class _ForkCancelledError(Exception):
    """The viewer has cancelled the fork."""


@dataclass(frozen=True, slots=True)
class ForkRequest:
    """A request to rerun a run with a change, into `folder`, where it can be played as it grows.

    The new run ends early if it is cancelled after its first step, or if it reaches a step at which
    the original was altered from outside the simulation.
    """

    plan: ForkPlan
    folder: Path

    def execute(self, parent_watcher: threading.Thread) -> None:
        """Record the fork, reporting progress. Stop early if the thread `parent_watcher` ends."""
        destination, reached = self._claim_destination(), -1

        def on_step(step: int, last_step: int) -> None:
            nonlocal reached
            reached = step
            report_to_parent(done=step)
            if not parent_watcher.is_alive():
                raise _ForkCancelledError

        try:
            report_to_parent(path=str(destination.playback))
            with suppress(_ForkCancelledError):
                record_in_place(self.plan, destination, on_step)
        except ReplayDriftError as drift:
            ending = f"The fork ends at step {reached:,}. " if reached > self.plan.at else ""
            raise RecordingError(f"{ending}{drift}") from None
        finally:
            if reached <= self.plan.at:
                for path in destination.paths:
                    path.unlink(missing_ok=True)

    def _claim_destination(self) -> Destination:
        """Reserve unused file names for the fork, in a temporary folder if `folder` fails."""
        plan = self.plan
        words = re.sub(r"[^\w.]+", "-", plan.name.lower().replace("−", "minus ")).strip("-.")
        parent = strip_run_suffix(plan.parent).name
        name = f"{parent}-{words}".encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        name, settings = f"{name}-at-{plan.at}", fork_settings(plan)

        def claim_in(folder: Path) -> Destination:
            folder_settings = replace(settings, debug_folder=folder, playback_folder=folder)
            return Destination.with_unused_name(name, folder_settings)

        try:
            return claim_in(self.folder)
        except RecordingError as error:
            report_to_parent(elsewhere=str(error))
            return claim_in(Path(tempfile.mkdtemp(prefix="vmt-fork-")))


@dataclass(frozen=True, slots=True)
class RepeatsRequest:
    """A request to rerun the fork at `fork`, and its original, with `count` new random seeds."""

    plan: ForkPlan
    fork: Path
    count: int

    def execute(self, parent_watcher: threading.Thread) -> None:
        """Do the reruns, reporting progress. Stop early if the thread `parent_watcher` ends."""

        def interrupt() -> None:
            parent_watcher.join()
            _thread.interrupt_main(signal.SIGTERM)

        def report(done: int, total: int) -> None:
            report_to_parent(done=done)

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            threading.Thread(target=interrupt, daemon=True).start()
            # One core is left to the window.
            workers = max(count_cores() - 1, 1)
            try:
                # The fork may be from a release that did not check its parent.
                run_control(self.plan)
                run_repeats(self.plan, self.fork, self.count, workers=workers, on_progress=report)
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)


def start_fork_process() -> ChildProcess:
    """Start the subprocess that records or reruns a fork. It loads while the user chooses."""
    return ChildProcess(__name__, "The fork")


def serve() -> None:
    """Run the subprocess: read one request, execute it, and report any error."""
    request, parent_watcher = receive_request()
    try:
        request.execute(parent_watcher)
    except (RecordingError, OSError) as error:
        report_to_parent(error=str(error))

"""Recording a scenario in a process of its own, so that a window on it never stutters.

The process reads one line of JSON, and runs until its input closes or the scenario ends. It
reports with lines of JSON. If the window dies, its input closes too.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vmt_cli.recording import destination_for, record_to
from vmt_recorder.errors import RecordingError
from vmt_sim import Scenario, ScenarioError, load_scenario, scenario_names

if TYPE_CHECKING:
    from vmt_viewer.scenarios import ScenarioChoice


class BundledScenarios:
    """The scenarios that ship with the program, as the viewer asks for them."""

    def scenarios(self) -> list["ScenarioChoice"]:
        from vmt_viewer.scenarios import ScenarioChoice

        loaded = {name: load_scenario(name) for name in scenario_names()}
        return [ScenarioChoice(name, s.title, s.description, s.seed) for name, s in loaded.items()]

    def record(self, name: str, seed: int | None, stem: Path | None = None) -> "RecordingProcess":
        scenario = load_scenario(name, None if seed is None else {"seed": seed})
        return RecordingProcess(scenario, stem, level="FULL_DEBUG")


class RecordingProcess:
    """A scenario being recorded. `stopped_at` is its last step, if it was stopped early."""

    def __init__(
        self, scenario: Scenario, stem: Path | None, *, level: str | None, force: bool = False
    ) -> None:
        self.path: Path | None = None
        self.error: str | None = None
        self.stopped_at: int | None = None
        self._begun = threading.Event()
        # -P keeps a user's own files in the working folder from shadowing our imports.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        order = [scenario.to_dict(), None if stem is None else str(stem), level, force]
        assert self._process.stdin is not None
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        self._process.stdin.flush()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def finished(self) -> bool:
        return not self._listener.is_alive()

    def wait_until_begun(self) -> bool:
        """False if the run could not begin; `error` then says why."""
        self._begun.wait()
        return self.path is not None

    def stop(self) -> None:
        self._close_input()
        self._listener.join()

    def _close_input(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as reports:
            for report in map(json.loads, reports):
                if "path" in report:
                    self.path = Path(report["path"])
                    self._begun.set()
                self.error, self.stopped_at = report.get("error"), report.get("stopped_at")
        if status := self._process.wait():
            self.error = self.error or f"The recording ended unexpectedly, with status {status}."
        self._close_input()
        self._begun.set()


class _StoppedError(Exception):
    pass


def _report(**news: Any) -> None:
    with suppress(OSError):
        os.write(sys.stdout.fileno(), json.dumps(news).encode() + b"\n")


def _record(scenario: Scenario, stem: Path | None, level: str | None, force: bool) -> None:
    destination = destination_for(scenario, stem, level=level, force=force)
    if destination.playback is None:
        raise RecordingError("There is nothing to watch: ECONSIM_PLAYBACK_RECORDING is off.")
    # Unbuffered, because a thread that waits on sys.stdin makes the interpreter's exit fail.
    orders = threading.Thread(target=os.read, args=(sys.stdin.fileno(), 1), daemon=True)

    def on_step(done: int, total: int) -> None:
        if done == 1:
            _report(path=str(destination.playback))
        if done < total and not orders.is_alive():
            raise _StoppedError(done)

    orders.start()
    stopped_at = None
    try:
        record_to(scenario, destination, on_step)
    except _StoppedError as stop:
        stopped_at = stop.args[0]
    _report(path=str(destination.playback), stopped_at=stopped_at)


def _main() -> None:
    # Ctrl+C reaches the window too, which then stops this process in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    scenario, stem, level, force = json.loads(sys.stdin.buffer.readline())
    try:
        _record(Scenario.from_dict(scenario), None if stem is None else Path(stem), level, force)
    except (RecordingError, ScenarioError, OSError) as error:
        _report(error=str(error))


if __name__ == "__main__":
    _main()

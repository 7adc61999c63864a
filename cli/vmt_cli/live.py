"""Recording a scenario in a subprocess, so that the window that plays it never stutters."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vmt_cli.recording import record_scenario, scenario_destination
from vmt_lessons.scenarios import ScenarioChoice
from vmt_recorder.child_process import ChildProcess, receive_request, report_to_parent
from vmt_recorder.errors import RecordingError
from vmt_sim import Scenario, ScenarioError, load_scenario, scenario_names
from vmt_sim.scenario.loading import find_shipped_file


class BundledScenarios:
    """Lists and records the built-in scenarios, for the viewer and for lessons."""

    def scenarios(self) -> list[ScenarioChoice]:
        loaded = {name: load_scenario(name) for name in scenario_names()}
        return [ScenarioChoice(name, s.title, s.description, s.seed) for name, s in loaded.items()]

    def scenario_file(self, name: str) -> Path:
        return find_shipped_file(name)

    def record(
        self, name: str, settings: Mapping[str, object], stem: Path | None = None
    ) -> "RecordingProcess":
        """Start recording the named scenario in a subprocess, with `settings` as overrides."""
        return RecordingProcess(load_scenario(name, settings), stem, level="FULL_DEBUG")


class RecordingProcess(ChildProcess):
    """A subprocess that records a scenario."""

    def __init__(
        self, scenario: Scenario, stem: Path | None, *, level: str | None, force: bool = False
    ) -> None:
        super().__init__(__name__, "The recording")
        self.send_request((scenario, stem, level, force))

    @property
    def path(self) -> Path | None:
        """The `.vmtplay` that is being written, or None until the first step is recorded."""
        return Path(self.reports["path"]) if "path" in self.reports else None

    @property
    def stopped_at(self) -> int | None:
        """The last recorded step if the recording was stopped early, or else None."""
        return self.reports.get("stopped_at")

    def wait_until_begun(self) -> bool:
        """Wait for the first step. Return False, and set `error`, if the run cannot begin."""
        self.wait("path")
        return self.path is not None


class _RecordingStoppedError(Exception):
    """Ends the recording early, because the parent process has cancelled it or exited."""


def serve() -> None:
    """Record the scenario that the parent process requests. This runs in the subprocess."""
    (scenario, stem, level, force), parent_watcher = receive_request()

    def on_step(done: int, total: int) -> None:
        if done == 1:
            report_to_parent(path=str(destination.playback))
        if done < total and not parent_watcher.is_alive():
            report_to_parent(stopped_at=done)
            raise _RecordingStoppedError

    try:
        destination = scenario_destination(scenario, stem, level=level, force=force)
        if destination.playback is None:
            raise RecordingError("There is nothing to watch: ECONSIM_PLAYBACK_RECORDING is off.")
        with suppress(_RecordingStoppedError):
            record_scenario(scenario, destination, on_step)
        report_to_parent(path=str(destination.playback))
    except (RecordingError, ScenarioError, OSError) as error:
        report_to_parent(error=str(error))

"""Recording a scenario in a process of its own, so that a window on it never stutters."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from vmt_cli.recording import destination_for, record_to
from vmt_recorder.child_process import ChildProcess, report, take_order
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

    def record(
        self, name: str, settings: Mapping[str, object], stem: Path | None = None
    ) -> "RecordingProcess":
        return RecordingProcess(load_scenario(name, settings), stem, level="FULL_DEBUG")


class RecordingProcess(ChildProcess):
    """A scenario being recorded."""

    def __init__(
        self, scenario: Scenario, stem: Path | None, *, level: str | None, force: bool = False
    ) -> None:
        super().__init__(__name__, "The recording")
        self.order((scenario, stem, level, force))

    @property
    def path(self) -> Path | None:
        return Path(self.news["path"]) if "path" in self.news else None

    @property
    def stopped_at(self) -> int | None:
        """Its last step, if it was stopped early."""
        return self.news.get("stopped_at")

    def wait_until_begun(self) -> bool:
        """False if the run could not begin; `error` then says why."""
        self.wait("path")
        return self.path is not None


class _StoppedError(Exception):
    pass


def _record(
    wanted: threading.Thread, scenario: Scenario, stem: Path | None, level: str | None, force: bool
) -> None:
    destination = destination_for(scenario, stem, level=level, force=force)
    if destination.playback is None:
        raise RecordingError("There is nothing to watch: ECONSIM_PLAYBACK_RECORDING is off.")

    def on_step(done: int, total: int) -> None:
        if done == 1:
            report(path=str(destination.playback))
        if done < total and not wanted.is_alive():
            raise _StoppedError(done)

    stopped_at = None
    try:
        record_to(scenario, destination, on_step)
    except _StoppedError as stop:
        stopped_at = stop.args[0]
    report(path=str(destination.playback), stopped_at=stopped_at)


def serve() -> None:
    order, wanted = take_order()
    try:
        _record(wanted, *order)
    except (RecordingError, ScenarioError, OSError) as error:
        report(error=str(error))

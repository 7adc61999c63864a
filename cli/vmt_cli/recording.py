"""Running one of the bundled scenarios while recording it."""

from pathlib import Path

from vmt_recorder.capture.destination import Destination
from vmt_recorder.enabling import start
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.run.files import first_cut_short
from vmt_recorder.settings import Settings
from vmt_sim import Scenario, SimulationCoordinator


def destination_for(
    scenario: Scenario,
    stem: Path | None,
    *,
    level: RecordingLevel | str | None = None,
    force: bool = False,
) -> Destination:
    """Where to record the scenario: at `stem`, or else as the ECONSIM_* variables say."""
    settings = Settings.from_environment(level=level)
    if stem is None:
        return Destination.by_default(scenario.to_dict(), settings)
    return Destination.at(stem, settings, "overwrite" if force else "create")


def record_to(
    scenario: Scenario, destination: Destination, on_step: Progress | None = None
) -> None:
    """Run the scenario to its end. `on_step(done, total)` may raise to stop it early."""
    observer = start(SimulationCoordinator.from_config(scenario), lambda _: destination)
    try:
        for done in range(1, scenario.steps + 1):
            observer.step()
            if on_step:
                on_step(done, scenario.steps)
    finally:
        observer.recording_close()
    if path := first_cut_short(destination.paths, scenario.steps):
        raise RecordingError(f"{path} stops short of step {scenario.steps:,}. Is the disk full?")

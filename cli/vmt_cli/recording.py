"""Running one of the bundled scenarios while recording it."""

from pathlib import Path

from vmt_recorder.capture.destination import Destination
from vmt_recorder.enabling import start
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.run.run import open_run
from vmt_recorder.settings import Settings
from vmt_recorder.signatures import PLAYBACK_SUFFIX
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
        return Destination.by_default(
            scenario.to_dict() | {"scenario_name": scenario.scenario_name}, settings
        )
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
    for path in destination.paths:
        _require_whole(path, scenario.steps)


def _require_whole(path: Path, steps: int) -> None:
    # A writer that fails says why and lets the simulation go on, but here the files are the aim.
    with open_run(path) as run:
        file = run.playback if path.suffix == PLAYBACK_SUFFIX else run.debug
        if file is None or file.last_step != steps:
            raise RecordingError(f"{path} stops short of step {steps:,}. Is the disk full?")

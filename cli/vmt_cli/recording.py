"""Running one of the bundled scenarios while recording it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vmt_recorder.capture.destination import Destination
from vmt_recorder.capture.enabling import start
from vmt_recorder.capture.settings import Settings
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.signatures import stem_of
from vmt_sim import Scenario, SimulationCoordinator

OnStep = Callable[[int, int], None]


def default_stem(scenario: Scenario) -> Path:
    """A name that no run has yet, in the folder for `.vmtplay` files."""
    settings = replace(Settings.from_environment(), playback=True)
    return stem_of(Destination.by_default(_naming(scenario), settings, claim=False).paths[-1])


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
        return Destination.by_default(_naming(scenario), settings)
    return Destination.at(stem, settings, "overwrite" if force else "create")


def record_to(scenario: Scenario, destination: Destination, on_step: OnStep | None = None) -> None:
    """Run the scenario to its end. `on_step(done, total)` may raise to stop it early."""
    observer = start(SimulationCoordinator.from_config(scenario), lambda _: destination)
    try:
        for done in range(1, scenario.steps + 1):
            observer.step()
            if on_step:
                on_step(done, scenario.steps)
    finally:
        observer.recording_close()


def record_scenario(
    scenario: Scenario,
    stem: Path | None,
    *,
    level: RecordingLevel | str | None = None,
    force: bool = False,
    on_step: OnStep | None = None,
) -> None:
    record_to(scenario, destination_for(scenario, stem, level=level, force=force), on_step)


def _naming(scenario: Scenario) -> dict[str, object]:
    return {"code": scenario.code, "scenario_name": scenario.scenario_name, "seed": scenario.seed}

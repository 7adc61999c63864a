"""Running one of the bundled scenarios while recording it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vmt_recorder.capture import Destination, saved_files
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError
from vmt_recorder.model import RecordingLevel
from vmt_recorder.progress import Progress
from vmt_recorder.settings import RecordingSettings
from vmt_sim import Scenario, SimulationCoordinator, load_scenario, scenario_names


def scenario_destination(
    scenario: Scenario,
    stem: Path | None,
    *,
    level: RecordingLevel | str | None = None,
    force: bool = False,
) -> Destination:
    """Return the files to record to: `stem` plus suffixes, or as ECONSIM_* variables say."""
    settings = RecordingSettings.from_environment(level=level)
    if stem is None:
        return Destination.with_default_name(scenario.to_dict(), settings)
    return Destination.from_stem(stem, settings, "overwrite" if force else "create")


def record_scenario(
    scenario: Scenario,
    destination: Destination,
    on_step: Progress | None = None,
    on_saved: Callable[[Path], None] = lambda path: None,
) -> None:
    """Run and record a scenario. `on_step(done, total)` may raise to stop it early.

    `on_saved` is called with each file that was written and closed, also after an early stop.
    """
    try:
        observer = start_recording(
            SimulationCoordinator.from_config(scenario), lambda _: destination
        )
    except BaseException:
        destination.release_claim()
        raise
    try:
        for done in range(1, scenario.steps + 1):
            observer.step()
            if on_step:
                on_step(done, scenario.steps)
    finally:
        observer.recording_close()
        for path in (saved := saved_files(observer)):
            on_saved(path)
    if unsaved := [str(path) for path in destination.paths if path not in saved]:
        raise RecordingError(
            f"Could not write {' and '.join(unsaved)} as far as step {scenario.steps:,}. "
            "Is the disk full?"
        )


@contextmanager
def temporary_recording(argument: Path) -> Iterator[Path]:
    """Yield a temporary recording of the scenario that `argument` names, or else `argument`."""
    if argument.suffix.lower() != ".toml" and str(argument).lower() not in scenario_names():
        yield argument
        return
    scenario = load_scenario(argument)
    with TemporaryDirectory() as folder:
        stem = Path(folder, argument.stem)
        record_scenario(scenario, scenario_destination(scenario, stem))
        yield stem

"""A live simulation at any step of a recording, rebuilt by running it again."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vmt_recorder.analysis.comparison.differences import Difference, comparable, frame_differences
from vmt_recorder.analysis.comparison.walks import (
    of_the_world,
    series_by_step,
    series_differences,
    side_by_side,
    summary_differences,
)
from vmt_recorder.capture.observer import host_of
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.hosts.choosing import AdapterChoice, reader_for
from vmt_recorder.model.capture import Conventions
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.losses import EARLY_SERIES_KEY, MINOR_VERSION, MINOR_VERSION_KEY, one_line
from vmt_recorder.model.records import RecordingLevel, StepSummary
from vmt_recorder.model.steps import Steps
from vmt_recorder.model.world import goods_named, names_under
from vmt_recorder.run.lineage import forks_in
from vmt_recorder.run.run import Run, opened
from vmt_recorder.wording import listed

if TYPE_CHECKING:
    from vmt_sim import Scenario

Factory = Callable[[], Any]
"""Builds the simulation afresh. Returns it, or a tuple of it and a function that takes one step."""

Recorded = FrameColumns | StepSummary

# The last digit of a power differs between platforms.
_ROUNDING = 1e-9
_MOST_SHOWN = 5


class ReplayDriftError(RecordingError):
    """The simulation did something other than what was recorded."""

    def __init__(self, message: str, step: int) -> None:
        super().__init__(message)
        self.step = step


class SimulationReplay:
    """Runs a recorded simulation again, and checks every step against the recording.

    `simulation` is the live object, and `step` the number of steps that it has taken.
    `unchecked` says which of those the recording lacks; each sentence also goes to stderr, once.
    """

    simulation: Any
    step: int
    unchecked: tuple[str, ...] = ()
    _fresh: bool
    _drifted: bool
    _previous_series: Mapping[str, float]
    """The recorded values of the simulation's own series at the last step that was checked."""

    def __init__(self, path: Path, factory: Factory, adapter: AdapterChoice) -> None:
        self._path, self._factory, self._adapter_choice = path, factory, adapter
        self._restart()

    @classmethod
    def from_recording(
        cls, path: str | Path, *, factory: Factory | None = None, adapter: AdapterChoice = None
    ) -> Self:
        """Without a `factory`, the bundled economy is built from the scenario in the file."""
        with opened(path) as run:
            return cls(Path(path).absolute(), factory or _bundled_economy(run), adapter)

    def step_to(self, step: int) -> Any:
        """The simulation after `step` steps. Going back builds a new one and starts again.

        At a drift it raises, and leaves `simulation` just after the step that went astray.
        """
        with opened(self._path) as run:
            if step not in run.unseen:
                run.check_step(step)
            stepped_by_hand = self._reader.steps_taken() not in (None, self.step)
            if step < self.step or self._drifted or stepped_by_hand:
                self._restart()
            if step < self.step:
                raise RecordingError(
                    f"The factory's simulation starts at step {self.step:,}, after step {step:,}. "
                    "Build it as it was before its first step."
                )
            first = self.step + (not self._fresh)
            for recorded, series in _recorded(run, first, step):
                self._advance_to(recorded.step)
                if recorded.step not in run.unseen:
                    self._check(run, recorded, series)
                self._previous_series = series
            self._advance_to(step)
            self._note_unchecked(run)
        self._fresh = False
        return self.simulation

    def _note_unchecked(self, run: Run) -> None:
        missing = (run.unseen | run.lacks.skipped).within(0, self.step)
        said, self.unchecked = self.unchecked, ()
        if missing:
            self.unchecked = (f"{run.path} lacks {missing}, which the replay could not check.",)
        for sentence in set(self.unchecked) - set(said):
            tell(sentence)

    def _restart(self) -> None:
        self.simulation, take_step = built_by(self._factory)
        self._reader = reader_for(host_of(self.simulation), self._adapter_choice)
        self._take_step = take_step or getattr(self.simulation, self._reader.step_method)
        self.step = int(self._reader.steps_taken() or 0)
        self._fresh, self._drifted = True, False
        self._previous_series = {}
        self._series, self._capture = self._reader.series(), self._reader.read(self.step)
        self._described = {**self._reader.metadata(), MINOR_VERSION_KEY: MINOR_VERSION}
        goods = goods_named(self._described)
        self._conventions = Conventions(goods, self._reader.gains_are_collections)

    def _advance_to(self, step: int) -> None:
        while self.step < step:
            reader, last = self._reader, self._capture.agents
            before = last if reader.surely_unedited() else reader.agents_since(last)
            self._take_step()
            self.step = max(self.step + 1, int(reader.steps_taken() or 0))
            self._series = reader.series()
            self._capture = capture = reader.read(self.step, RecordingLevel.SUMMARY)
            capture.trades, capture.conventions = reader.trades(self.step), self._conventions
            capture.transfers = reader.transfers(self.step)
            capture.before, capture.unedited = before, None if before is last else last

    def _check(self, run: Run, recorded: Recorded, series: Mapping[str, float]) -> None:
        if differences := list(islice(self._differences(run, recorded, series), _MOST_SHOWN)):
            self._drifted = True
            lines = [f"The replay of {run.path} drifts from it at step {recorded.step:,}:"]
            lines += (f"  {each.describe('the recording', 'the replay')}" for each in differences)
            cause = self._likely_cause(run, recorded.step)
            raise ReplayDriftError("\n".join([*lines, cause]), recorded.step)

    def _differences(
        self, run: Run, recorded: Recorded, series: Mapping[str, float]
    ) -> Iterator[Difference]:
        live = Steps([self._capture])
        if isinstance(recorded, StepSummary):
            summary = StepSummary(**{name: each[0] for name, each in live.summaries.items()})
            found = summary_differences(recorded, summary, _ROUNDING)
        else:
            exact = run.exact_fields(recorded.step)
            found = frame_differences(recorded, live.only_frame(), _ROUNDING, exact)
        if recorded.step > run.first_step:
            found = chain(found, self._series_differences(run, recorded.step, series))
        found = filter(comparable(run.metadata, self._described), found)
        # A recording does not know what led to its first frame, or to one after a lost step.
        unexplained = recorded.step == run.first_step or recorded.step in run.unexplained
        return of_the_world(found) if unexplained else found

    def _series_differences(
        self, run: Run, step: int, series: Mapping[str, float]
    ) -> Iterator[Difference]:
        """Compare what the simulation measured in this step with what the recording holds."""
        recorded, live = dict(series), self._series
        # A value measured at the top of the step is stored at the frame before it, except that a
        # fork's last shared frame keeps the value from before the change.
        for name in names_under(run.metadata, EARLY_SERIES_KEY):
            late, early = recorded.pop(name, None), self._previous_series.get(name)
            held = [value for value in (early, late) if value is not None]
            if held and name in live and not _is_fork_step(run, step - 1):
                recorded[name] = min(held, key=lambda value: abs(value - live[name]))
        measured = {name: live[name] for name in recorded if name in live}
        return series_differences(step, recorded, measured, tolerance=_ROUNDING)

    def _likely_cause(self, run: Run, step: int) -> str:
        events = [] if run.debug is None else run.debug.events_at_step(step)
        if edited := sorted({event.agent_id for event in events if event.kind == "edit"}):
            return (
                f"Before this step, the recorded run's agents were edited ({listed(edited)}). "
                "Pass a factory= whose step function makes the same edit."
            )
        then = run.metadata.get("engine_version")
        now = self._reader.metadata().get("engine_version")
        if then != now and (corrections := _corrections_since(run, step)) != []:
            versions = f"It was recorded by engine version {one_line(then)}, and this is {now}."
            advice = "Use that version, or record the scenario again."
            return " ".join([versions, *(corrections or ()), advice])
        return "The code, its random stream or an edit between steps differs from the recorded run."


def _recorded(run: Run, first: int, last: int) -> Iterator[tuple[Recorded, Mapping[str, float]]]:
    """What the run holds of each step, with the values of the simulation's own series."""
    steps: Iterator[Recorded] = (run.frames if run.has_agents else run.step_summaries)(first, last)
    series = series_by_step(run, names_under(run.metadata, "series"), first, last)
    both: Iterator[tuple[int, Any, Any]] = side_by_side(
        itemgetter(0), ((each.step, each) for each in steps), series
    )
    return ((held[1], values[1] if values else {}) for _, held, values in both if held)


def built_by(factory: Factory) -> tuple[Any, Callable[[], object] | None]:
    """A new simulation, and the function that steps it if the factory gives one."""
    built = factory()
    return built if isinstance(built, tuple) else (built, None)


def _bundled_economy(run: Run) -> Factory:
    import vmt_sim

    how = (
        "Pass factory=, a function that builds its simulation afresh, and returns it alone or with "
        "a function that steps it."
    )
    scenario = bundled_scenario(run, how)
    return lambda: vmt_sim.SimulationCoordinator.from_config(scenario)


def bundled_scenario(run: Run, otherwise: str) -> "Scenario":
    """The scenario that gives this run again. If there is none, the error ends in `otherwise`."""
    import vmt_sim

    metadata = run.metadata
    if not isinstance(metadata.get("scenario"), dict) or "engine_version" not in metadata:
        raise RecordingError(f"{run.path} is not a run of the bundled economy. {otherwise}")
    if metadata.get("used_own_rng") is False:
        raise RecordingError(
            f"{run.path} was given a random stream that is not in the file. {otherwise}"
        )
    try:
        return vmt_sim.Scenario.from_dict(metadata["scenario"])
    except vmt_sim.ScenarioError as error:
        raise RecordingError(f"The scenario in {run.path} cannot be run. {error}") from error


def _is_fork_step(run: Run, step: int) -> bool:
    return any(fork.step == step for fork in forks_in(run.metadata))


def _corrections_since(run: Run, last_step: int) -> list[str] | None:
    """Describe the engine's corrections that can alter a run. None if its engine is not known."""
    from vmt_sim import Scenario, ScenarioError, corrections_since

    version, scenario = run.metadata.get("engine_version"), run.metadata.get("scenario")
    if isinstance(scenario, dict):
        with suppress(ScenarioError):
            return corrections_since(version, Scenario.from_dict(scenario), last_step)
    return None

"""Replay: rebuilding the live simulation at any step of a recording by running it again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, filterfalse, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vmt_recorder.analysis.comparison.differences import (
    Difference,
    join_sorted,
    mapping_differences,
)
from vmt_recorder.analysis.comparison.model_values import (
    ReplayedValues,
    stopwatch_advice,
    stored_model_values,
    value_name,
)
from vmt_recorder.analysis.comparison.rules import (
    ComparisonRules,
    as_names,
    describe_timings,
    describe_unread,
)
from vmt_recorder.analysis.comparison.scans import (
    only_state_differences,
    series_by_step,
    summary_differences,
)
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.hosts.objects.identities import UUID
from vmt_recorder.hosts.reader_factory import AdapterArgument
from vmt_recorder.model.capture import Conventions
from vmt_recorder.model.changing_values import ChangingValues
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.omissions import (
    EARLY_SERIES_KEY,
    IMPORTED_KEY,
    MINOR_VERSION,
    MINOR_VERSION_KEY,
    stores_series_late,
)
from vmt_recorder.model.prices import PricedGoods
from vmt_recorder.model.records import RecordingLevel, StepSummary
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.world import metadata_names
from vmt_recorder.replay.code import ModelCode
from vmt_recorder.replay.drift import describe_likely_cause, drift_error
from vmt_recorder.replay.live_simulation import Factory, recorded_adapter
from vmt_recorder.replay.paused_simulation import start_simulation
from vmt_recorder.run.lineage import Fork, read_forks
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.sources import as_reader
from vmt_recorder.wording import join_words

if TYPE_CHECKING:
    from vmt_sim import Scenario

RecordedStep = FrameColumns | StepSummary

# The last digit of a power differs between platforms.
TOLERANCE = 1e-9
_MAX_DIFFERENCES_SHOWN = 5
_FACTORY_ADVICE = (
    "Pass factory=, a function that builds its simulation afresh, and returns it alone or with "
    "a function that steps it."
)
_AGENTS_ADVICE = (
    "If the run was recorded with agents= or an adapter, pass the same here, as in "
    "adapter=lambda model: ObjectAdapter(model, agents=…)."
)


class SimulationReplay:
    """Runs a recorded simulation again, and checks every step against the recording.

    `simulation` is the live object, and `live` the `LiveSimulation` that steps it.
    `unchecked` describes the steps and values so far that the recording lacks, and is also printed
    to stderr. `exclude` names values that are not to be checked.
    """

    simulation: Any
    unchecked: tuple[str, ...] = ()
    is_quiet = False
    """Whether `unchecked` is not printed."""
    next_step_to_check: int
    _has_drifted: bool
    _previous_series: Mapping[str, float]
    """The recorded values of the simulation's own series at the last step that was checked."""

    def __init__(
        self,
        path: Path,
        factory: Factory | ModelCode,
        adapter: AdapterArgument,
        *,
        exclude: Iterable[str] = (),
        forks: Sequence[Fork] | None = None,
    ) -> None:
        """`forks` gives the settings to apply on the way, in place of those of the recording."""
        self._path, self._factory, self._exclude = path, factory, as_names(exclude)
        with as_reader(path) as run:
            self._adapter = adapter or recorded_adapter(run.metadata, self._exclude)
            self._forks = read_forks(run.metadata) if forks is None else forks
        self._restart()

    @classmethod
    def from_recording(
        cls,
        path: str | Path,
        *,
        factory: Factory | None = None,
        adapter: AdapterArgument = None,
        exclude: Iterable[str] = (),
    ) -> Self:
        """Return a replay of a recording. Without `factory`, it must be of the bundled economy."""
        with as_reader(path) as run:
            if factory is None:
                from vmt_sim import SimulationCoordinator

                scenario = bundled_scenario(run, _FACTORY_ADVICE)
                factory = partial(SimulationCoordinator.from_config, scenario)
        return cls(Path(path).absolute(), factory, adapter, exclude=exclude)

    @property
    def step(self) -> int:
        """The number of steps that the replayed simulation has taken."""
        return self.live.step

    @property
    def agents(self) -> AgentColumns:
        """The replayed simulation's agents, as they were read after its latest step."""
        return AgentColumns.from_copies([self._capture.agents])

    def step_to(self, step: int) -> Any:
        """Return the simulation after `step` steps. Going back builds a new one and reruns it.

        Raises `ReplayDriftError` if a step differs, and leaves `simulation` just after that step.
        """
        for _ in self.checked_steps(step):
            pass
        return self.simulation

    def checked_steps(self, last_step: int) -> Iterator[int]:
        """Advance the simulation to `last_step`, yielding each step after it has been checked."""
        with as_reader(self._path) as run:
            if last_step not in run.gaps:
                run.check_step(last_step)
            stepped_by_caller = self.live.reader.steps_taken() not in (None, self.step)
            if last_step < self.step or self._has_drifted or stepped_by_caller:
                self._restart()
            if last_step < self.step:
                raise RecordingError(
                    f"The factory's simulation starts at step {self.step:,}, after step "
                    f"{last_step:,}. Build it as it was before its first step."
                )
            # An earlier call may have been interrupted part of the way.
            first_step = max(self.next_step_to_check, self.step)
            self._values.start(run, first_step, last_step)
            for recorded, series in _recorded_steps(run, first_step, last_step):
                yield from self._advance_to(recorded.step)
                if recorded.step not in run.gaps and recorded.step >= self._first_comparable:
                    self._check_step(run, recorded, series)
                self._previous_series = series
            yield from self._advance_to(last_step)
            self.next_step_to_check = self.step + 1
            self._report_unchecked(run)
        yield self.step

    def skip_to(self, step: int) -> None:
        """Advance to `step` without checks. Those resume once a step has been read again."""
        self.live.skip_to(step)
        reader = self.live.reader
        self._series, self._capture = reader.series(), reader.read(self.step)
        self.next_step_to_check, self._first_comparable = self.step + 1, self.step + 2

    def _report_unchecked(self, run: RunReader) -> None:
        """Store in `unchecked` what the recording has lacked so far, and print what is new."""
        sentences = []
        if missing := (run.gaps | run.coverage.skipped).within(0, self.step):
            sentences.append(f"{run.path} lacks {missing}, which the replay could not check.")
        values = [] if stored_model_values(run) else self._changing_values.names
        values = [name for name in values if not self._rules.is_excluded(name)]
        if self._rules.older is not None and (unread := {*self._rules.unread, *values}):
            sentences.append(describe_unread(run.path, unread))
        elif names := join_words(values):
            sentences.append(f"{run.path} has no .vmtrec, so the replay could not check {names}.")
        if names := join_words(sorted(self._rules.excluded.difference(self._exclude))):
            sentences.append(
                f"Only the replay or {run.path} reads these, which are not compared: {names}."
            )
        if names := join_words(sorted(self._uuid_fields)):
            sentences.append(f"These hold random UUIDs, which are not compared: {names}.")
        if self._rules.timings:
            sentences.append(describe_timings(self._rules.timings))
        for sentence in sentences:
            if sentence not in self.unchecked and not self.is_quiet:
                print_to_stderr(sentence)
        self.unchecked = tuple(sentences)

    def _restart(self) -> None:
        """Build the simulation afresh, so that the replay starts again from its beginning."""
        self.live = start_simulation(self._factory, self._adapter, self._forks)
        self.simulation, reader = self.live.simulation, self.live.reader
        self.next_step_to_check, self._has_drifted = self.step, False
        self._previous_series, self._first_comparable = {}, 0
        self._uuid_fields: set[str] = set()
        self._series, self._capture = reader.series(), reader.read(self.step)
        self._live_metadata = {**reader.metadata(), MINOR_VERSION_KEY: MINOR_VERSION}
        self._priced_goods = PricedGoods(self._live_metadata)
        self._changing_values = ChangingValues(self._capture.model_values)
        with as_reader(self._path) as run:
            self._rules = ComparisonRules(run.metadata, self._live_metadata, self._exclude)
            if self._rules.older is not None:
                self._rules.note_older_run(run)
            reader.finds_early_series = not stores_series_late(run.metadata)
        self._values = ReplayedValues(self._rules, TOLERANCE)

    def _advance_to(self, step: int) -> Iterator[int]:
        """Take and capture steps as far as `step`, yielding the current step before each."""
        reader = self.live.reader
        while self.step < step:
            yield self.step
            self.live.prepare_step()
            before = last = self._capture.agents
            if not reader.agents_are_unedited():
                before = reader.read_agents_between_steps(last)
            # Agent reporters are read as in a recording only if their collectors are watched.
            stop_watching = reader.watch_steps()
            try:
                self.live.take_step()
            finally:
                stop_watching()
            self._capture = reader.read(self.step, RecordingLevel.SUMMARY)._replace(
                trades=(trades := reader.trades(self.step)),
                conventions=Conventions(
                    self._priced_goods.after(trades), reader.gains_are_collections
                ),
                transfers=reader.transfers(self.step),
                before=before,
                before_edits=None if before is last else last,
            )
            self._series = {**reader.early_series(), **reader.series()}
            self._changing_values.note(self._capture.model_values)

    def _check_step(
        self, run: RunReader, recorded: RecordedStep, series: Mapping[str, float]
    ) -> None:
        """Raise `ReplayDriftError` unless the simulation matches a recorded step and metrics."""
        step, live = recorded.step, StepTable([self._capture])
        if isinstance(recorded, StepSummary):
            summary = StepSummary(**{name: each[0] for name, each in live.summaries.items()})
            found = summary_differences(recorded, summary, TOLERANCE)
        else:
            exact = run.exact_fields(step)
            found = self._rules.frame_differences(recorded, live.single_frame(), TOLERANCE, exact)
        if step > run.first_step:
            found = chain(found, self._series_differences(run, step, series))
        in_model = self._values.differences(run, step, self._capture.model_values or {})
        found = chain(filter(self._rules.is_real, found), in_model)
        found = filterfalse(self._is_only_in_uuids, found)
        # A recording does not know what led to its first frame, or to one after a gap.
        if step == run.first_step or step in run.steps_after_gaps:
            found = only_state_differences(found)
        if differences := list(islice(found, _MAX_DIFFERENCES_SHOWN)):
            self._has_drifted = True
            raise drift_error(run, differences, self._describe_cause(run, step, differences))

    def _describe_cause(self, run: RunReader, step: int, differences: list[Difference]) -> str:
        """Return the likely cause of the differences at `step`, with advice on the first one."""
        first = differences[0]
        if (known := self.live.describe_drift()) is not None:
            name = first.field.partition(".")[2]
            can_exclude = (name and isinstance(first.a, str)) or value_name(first)
            advice = f" If {name} affects nothing else, add --exclude {name}."
            return known + advice if can_exclude else known
        hint = stopwatch_advice(differences, f"exclude={[value_name(first)]}")
        if step == run.first_step and first.field == "alive":
            hint = _AGENTS_ADVICE
        cause = describe_likely_cause(run, step, self.live.host, self._live_metadata)
        return " ".join(filter(None, [cause, hint]))

    def _is_only_in_uuids(self, difference: Difference) -> bool:
        """Return whether two texts differ only in random identifiers, and note the field if so."""
        texts = difference.a, difference.b
        masked = {UUID.sub("", each) for each in texts if isinstance(each, str)}
        is_alike = len(masked) == 1 and all(UUID.search(str(each)) for each in texts)
        self._uuid_fields.update([difference.field.partition(".")[2]] if is_alike else ())
        return is_alike

    def _series_differences(
        self, run: RunReader, step: int, series: Mapping[str, float]
    ) -> Iterator[Difference]:
        """Compare what the simulation measured in this step with what the recording holds."""
        recorded, live = dict(series), self._series
        # A value measured at the top of the step is stored at the frame before it, except that a
        # fork's last shared frame keeps the value from before the change.
        for name in metadata_names(run.metadata, EARLY_SERIES_KEY):
            follows_fork = any(fork.step == step - 1 for fork in read_forks(run.metadata))
            late, early = recorded.pop(name, None), self._previous_series.get(name)
            stored = [value for value in (early, late) if value is not None]
            if stored and name in live and not follows_fork:
                recorded[name] = min(stored, key=lambda value: abs(value - live[name]))
        measured = {name: live[name] for name in recorded if name in live}
        return mapping_differences(step, "series.", recorded, measured, TOLERANCE)


def _recorded_steps(
    run: RunReader, first: int, last: int
) -> Iterator[tuple[RecordedStep, Mapping[str, float]]]:
    """Yield each step's recorded frame, or else its totals, with the simulation's own metrics."""
    steps = run.frames(first, last) if run.has_agents else run.step_summaries(first, last)
    series = series_by_step(run, metadata_names(run.metadata, "series"), first, last)
    numbered = ((each.step, each) for each in steps)
    both: Iterator[tuple[int, Any, Any]] = join_sorted(itemgetter(0), numbered, series)
    return ((step[1], values[1] if values else {}) for _, step, values in both if step)


def bundled_scenario(run: RunReader, advice: str) -> "Scenario":
    """Return the scenario that reproduces a run, or raise an error that ends with `advice`."""
    import vmt_sim

    metadata = run.metadata
    if metadata.get(IMPORTED_KEY):
        raise RecordingError(
            f"{run.name} was imported from a table, so it has no model to run again."
        )
    if not isinstance(metadata.get("scenario"), dict) or "engine_version" not in metadata:
        raise RecordingError(f"{run.path} is not a run of the bundled economy. {advice}")
    if metadata.get("used_own_rng") is False:
        raise RecordingError(
            f"{run.path} was given a random stream that is not in the file. {advice}"
        )
    try:
        return vmt_sim.Scenario.from_dict(metadata["scenario"])
    except vmt_sim.ScenarioError as error:
        raise RecordingError(f"The scenario in {run.path} cannot be run. {error}") from error

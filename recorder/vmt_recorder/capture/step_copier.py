"""Copying each step out of a simulation, and logging the steps and values that cannot be read."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from vmt_recorder.capture.omission_log import OmissionLog
from vmt_recorder.capture.outputs import Metric
from vmt_recorder.errors import print_to_stderr
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.reader_factory import unreadable_host_error
from vmt_recorder.hosts.tracing import trace_calls
from vmt_recorder.model import omissions
from vmt_recorder.model.capture import Capture, Conventions
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY, ChangingValues
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.large_integers import is_large_integer
from vmt_recorder.model.omissions import Omission
from vmt_recorder.model.prices import PricedGoods
from vmt_recorder.model.records import CallRecord, RecordingLevel
from vmt_recorder.model.values import as_float, to_plain_data, to_text
from vmt_recorder.model.world import metadata_names

T = TypeVar("T")
StepMetrics = tuple[int, dict[str, float]]
"""A step number, and the metric values to add to that step."""


@dataclass(slots=True, eq=False)
class RunningStep:
    """A step that the simulation is currently running. Times come from `perf_counter_ns`."""

    entered_ns: int
    started_ns: int = 0
    host_count: int = 0
    calls: Sequence[CallRecord] = ()
    tracing: ExitStack | None = None

    def stop_tracing(self) -> None:
        if self.tracing is not None:
            self.tracing.close()


class StepCopier:
    """Copies each step of one simulation into a `Capture`, the data that the files store.

    The constructor raises `RecordingError` if the simulation cannot be read. Later errors are
    logged as omissions instead.
    """

    def __init__(self, reader: HostReader, about: Mapping[str, Any] | None = None) -> None:
        """`about` is added to the simulation's own metadata."""
        self.reader, self.log, self._about = reader, OmissionLog(reader.redactor), about or {}
        self.writing_ns = 0
        """The time taken to write the latest capture."""
        self.early_metrics: StepMetrics | None = None
        """Metrics measured at the start of the latest step, which belong to the previous frame."""
        self._step_error: BaseException | None = None
        self._has_calls: bool | None = None
        """Whether any call has been traced, or None if tracing is off."""
        reader.on_omission = self._log_missing_values
        try:
            self._read_first_frame()
        except Exception as error:
            raise unreadable_host_error(reader.host, reader.error_subject, error) from error

    def _read_first_frame(self, earlier_metrics: Mapping[str, float] | None = None) -> None:
        reader = self.reader
        self.step = self._host_count = self._read_step_count()
        first = reader.read(self.step)
        self._changing_values = ChangingValues(first.model_values)
        metrics = {**(earlier_metrics or {}), **self._as_floats(reader.series())}
        self.metadata = self._read_metadata()
        self._priced_goods = PricedGoods(self.metadata)
        conventions = Conventions(self._priced_goods.after(()), reader.gains_are_collections)
        self.first = self._latest_frame = first._replace(metrics=metrics, conventions=conventions)
        self._last_agents: PackedTable | None = first.agents
        """The agents of the latest frame, or None if a step has gone unrecorded since."""
        self._before: PackedTable | None = first.agents
        """The agents at the start of the next step, or None if they could not be read."""

    def read_first_frame_again(self) -> None:
        """Replace the first frame, for a simulation that has since created its agents."""
        # If this fails, so will the reading of the first step, which reports it.
        with suppress(Exception):
            if self._read_step_count() == self.step:
                self._read_first_frame(self.first.metrics)

    def prepare_step(self, step: RunningStep, level: RecordingLevel) -> None:
        """Before a step, look for outside changes to the agents, and start any call tracing."""
        step.host_count = self._read_or_none(self._read_step_count) or 0
        self._check_for_edits()
        try:
            self.reader.prepare_for_step()
            if level >= RecordingLevel.TRACE:
                step.tracing = ExitStack()
                step.calls = step.tracing.enter_context(trace_calls(self.reader))
                self._has_calls = bool(self._has_calls)
        except Exception as error:
            message, number = "What happens inside a step is left out.", self.step + 1
            self.log.add(omissions.MISSING_VALUES, message, number, number, error)

    def capture_step(
        self,
        step: RunningStep,
        level: RecordingLevel,
        metrics: Mapping[str, Metric],
        *,
        alone: bool,
    ) -> Capture | None:
        """Capture the step that has just ended. Return None if the host could not be read.

        `alone` means that no other step overlapped it, so the host's step count can be trusted.
        """
        step_ns = time.perf_counter_ns() - step.started_ns
        self.step += 1
        before, self._before = self._before, None
        try:
            self._sync_step_count(step, trusted=alone)
            state = self.reader.read(self.step, None if before is None else level)
            trades, transfers = self.reader.trades(self.step), self.reader.transfers(self.step)
        except Exception as error:
            self._last_agents = None
            message = "Reading the simulation failed."
            self.log.add(omissions.GAP, message, self.step, self.step, error)
            return None
        self.reader.metadata_changed |= self._changing_values.note(state.model_values)
        self.early_metrics = self.read_early_metrics()
        is_edited = before is not None and before is not self._last_agents
        # The arguments are positional for speed, since this runs at every step.
        self._latest_frame = capture = Capture(
            state.step,
            state.agents,
            state.resources,
            state.phase,
            state.edges,
            Conventions(self._priced_goods.after(trades), self.reader.gains_are_collections),
            before,
            self._last_agents if is_edited else None,
            trades,
            transfers,
            state.options,
            step.calls,
            self._read_metrics(metrics),
            step_ns if self.reader.sees_steps else None,
            self.writing_ns + time.perf_counter_ns() - step.entered_ns - step_ns,
            state.model_values,
        )
        self._last_agents = self._before = capture.agents
        self._step_error = None
        if step.calls:
            self._has_calls = True
        return capture

    def note_interruption(self, error: BaseException) -> None:
        """Note that a step raised `error`, so that its partial changes are attributed to no one."""
        self._step_error, self._last_agents = error, None
        self._host_count = self._read_or_none(self._read_step_count) or self._host_count

    def note_overlapping_steps(self) -> None:
        self._log_missing_values("Steps overlapped, so a frame may show a part of another step.")

    def changed_metadata(self) -> dict[str, Any]:
        """Read the host's metadata again, and return the entries that have changed."""
        try:
            now = self._read_metadata()
        except Exception as error:
            self._log_missing_values("Changes to the run's metadata are left out.", error)
            return {}
        before, self.metadata = self.metadata, now
        # A stored key cannot be removed, so a list that no longer applies is emptied.
        emptied: dict[str, Any] = {key: [] for key, old in before.items() if isinstance(old, list)}
        return {key: value for key, value in (emptied | now).items() if before.get(key) != value}

    def closing_omissions(self) -> Iterator[Omission]:
        """Yield a note of any steps or changes since the last frame that went unrecorded."""
        step, count = self.step, self._read_or_none(self._read_step_count) or 0
        if self._has_calls is False:
            message = "TRACE heard no call. An adapter's traced_functions() can name some."
            yield Omission(omissions.MISSING_VALUES, message, step, step)
        if count > max(step, self._host_count):
            yield Omission(omissions.GAP, self._gap_message(), step + 1, count, count - step)
        elif step == self.first.step and self.reader.sees_steps:
            ended = "was never called" if self._step_error is None else "never ran to its end"
            method = self.reader.step_method
            yield Omission(omissions.NO_STEP, f"{method}() {ended} while recording.", step, step)
        elif self._last_agents is not None:
            self._check_for_edits()
            if self._before is not None and self._before is not self._last_agents:
                message = "The agents changed after this last step, and no frame shows that."
                yield Omission(omissions.MISSING_VALUES, message, step, step)
            elif self._read_or_none(lambda: self.reader.has_changed_since(self._latest_frame)):
                message = "The model changed after this last step, and no frame shows that."
                yield Omission(omissions.MISSING_VALUES, message, step, step)

    def _check_for_edits(self) -> None:
        """Read the agents again if code outside the simulation's step may have changed them."""
        if self._before is None or not self._read_or_none(self.reader.agents_are_unedited):
            # Ignore errors: either the next read fails too, or the decisions are reported missing.
            self._before = self._read_or_none(
                lambda: self.reader.read_agents_between_steps(self._last_agents)
            )

    def _sync_step_count(self, step: RunningStep, *, trusted: bool) -> None:
        """Advance to the host's own step count, logging any steps that were not recorded."""
        earlier, self._host_count = self._host_count, self._read_step_count()
        count = self._host_count
        if count < earlier:
            print_to_stderr(
                f"The simulation's count of steps went back to {count:,}. A recording's steps only "
                f"increase, so it goes on from {self.step:,}."
            )
        if count <= self.step or not trusted:
            return
        first, self.step = self.step, count
        first_in_call = min(max(step.host_count + 1, first), count)
        if first < first_in_call:
            self._last_agents = None
            error = self._step_error
            message = self._gap_message() if error is None else "The simulation raised an error."
            self.log.add(omissions.GAP, message, first, first_in_call - 1, error)
        if first_in_call < count:
            method = self.reader.step_method
            message = f"One call of {method}() took several steps, and has one frame."
            self.log.add(omissions.SKIPPED_STEPS, message, first_in_call, count - 1)

    def _gap_message(self) -> str:
        """Return the message for steps that the simulation took without being recorded."""
        method = self.reader.step_method
        return f"The simulation counted steps that did not pass through {method}()."

    def _read_metrics(self, metrics: Mapping[str, Metric]) -> dict[str, float]:
        """Return the values of the simulation's own time series and of the user's `metrics`."""
        try:
            series = self.reader.series()
            values = self._as_floats(series) if series else {}
        except Exception as error:
            values = {}
            self._log_missing_values("The simulation's own series are left out.", error)
        for name, metric in list(metrics.items()):
            try:
                if (value := metric(self.reader.host)) is not None:
                    values |= self._as_floats({to_text(name): value})
            except Exception as error:
                self._log_missing_values(f"The metric {name!r} is left out.", error)
        return values

    def read_early_metrics(self, *, closing: bool = False) -> StepMetrics | None:
        """Return the latest frame's step, and any metrics measured for it after it was copied."""
        if not (values := self._read_or_none(lambda: self.reader.early_series(closing=closing))):
            return None
        frame = self._latest_frame
        new = {name: value for name, value in values.items() if name not in (frame.metrics or {})}
        # After a gap, these values describe a frame that the recording does not have.
        has_frame = self._last_agents is not None or (closing and self._step_error is not None)
        return (frame.step, self._as_floats(new)) if new and has_frame else None

    def _as_floats(self, values: Mapping[str, Any]) -> dict[str, float]:
        for name in (name for name, value in values.items() if is_large_integer(value)):
            self._log_missing_values(f"The series {name!r} is rounded to about 16 digits.")
        return {name: as_float(value) for name, value in values.items()}

    def _read_step_count(self) -> int:
        return int(self.reader.steps_taken() or 0)

    def _read_metadata(self) -> dict[str, Any]:
        self.reader.metadata_changed = False
        redactor = self.reader.redactor
        metadata: dict[str, Any] = redactor.redact_data(to_plain_data(self.reader.metadata()))
        declared = metadata_names(metadata, omissions.MODEL_OMISSIONS_KEY)
        metadata[omissions.MODEL_OMISSIONS_KEY] = [*declared, *redactor.model_omissions()] or None
        metadata[CHANGING_VALUES_KEY] = self._changing_values.names or None
        metadata[omissions.UNKNOWN_COUNTS_KEY] = list(self.reader.unknown_counts) or None
        known = {key: value for key, value in metadata.items() if value is not None}
        return known | dict(self._about)

    def _log_missing_values(self, message: str, error: Exception | None = None) -> None:
        self.log.add(omissions.MISSING_VALUES, message, self.step, self.step, error)

    @staticmethod
    def _read_or_none(read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Exception:
            return None

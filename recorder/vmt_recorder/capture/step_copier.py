"""Copying each step out of a host, and noting the steps and values that are lost."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from vmt_recorder.capture.loss_log import LossLog
from vmt_recorder.capture.outputs import Metric
from vmt_recorder.errors import tell
from vmt_recorder.hosts.choosing import unreadable
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.tracing import traced
from vmt_recorder.model import losses
from vmt_recorder.model.capture import Capture, Conventions
from vmt_recorder.model.copies import Copy
from vmt_recorder.model.large_integers import is_too_large
from vmt_recorder.model.losses import Loss
from vmt_recorder.model.records import CallRecord, RecordingLevel
from vmt_recorder.model.values import as_float, plain, text_of
from vmt_recorder.model.world import goods_named, names_under

T = TypeVar("T")
FrameValues = tuple[int, dict[str, float]]
"""A step, and values of series to add to it."""


@dataclass(slots=True, eq=False)
class RunningStep:
    """A step of the host that is under way. Times are those of `perf_counter_ns`."""

    entered_ns: int
    started_ns: int = 0
    host_count: int = 0
    calls: Sequence[CallRecord] = ()
    tracing: ExitStack | None = None

    def stop_tracing(self) -> None:
        if self.tracing is not None:
            self.tracing.close()


class StepCopier:
    """One host's steps. A host that cannot be read is refused at once; later, nothing raises."""

    def __init__(self, reader: HostReader) -> None:
        self.reader, self.log = reader, LossLog(reader.redactor)
        self.writing_ns = 0
        """What writing the latest capture took."""
        self.early_values: FrameValues | None = None
        """What the latest step measured of the frame before it."""
        reader.report = self._leave_out
        try:
            self.step = self._host_count = self._count()
            self.first = first = reader.read(self.step)
            first.metrics = self._as_floats(reader.series())
            self.metadata = self._read_metadata()
        except Exception as error:
            raise unreadable(reader.host, reader.name, error) from error
        first.conventions = Conventions(goods_named(self.metadata), reader.gains_are_collections)
        self._last: Copy | None = first.agents
        """The agents of the latest frame; None if a step has been lost since."""
        self._before: Copy | None = first.agents
        """The agents as the next step finds them; None if they could not be read."""
        self._raised: BaseException | None = None
        self._latest_frame = first

    def begin(self, step: RunningStep, level: RecordingLevel) -> None:
        """Look at the host just before a step that no other overlaps."""
        step.host_count = self._quietly(self._count) or 0
        self._look()
        try:
            self.reader.prepare_for_step()
            if level >= RecordingLevel.TRACE:
                step.tracing = ExitStack()
                tracing = traced(self.reader.traced_functions(), self.reader.redactor)
                step.calls = step.tracing.enter_context(tracing)
        except Exception as error:
            self._note(losses.VALUES, "What happens inside a step is left out.", error, ahead=1)

    def take(
        self,
        step: RunningStep,
        level: RecordingLevel,
        metrics: Mapping[str, Metric],
        *,
        alone: bool,
    ) -> Capture | None:
        """Copy a step that has just ended; None if the host could not be read.

        `alone` says that no other step ran beside it, so that the host's count can be trusted.
        """
        step_ns = time.perf_counter_ns() - step.started_ns
        self.step += 1
        before, self._before = self._before, None
        try:
            self._follow_count(step, trusted=alone)
            capture = self.reader.read(self.step, None if before is None else level)
            capture.trades = self.reader.trades(self.step)
            capture.transfers = self.reader.transfers(self.step)
        except Exception as error:
            self._last = None
            self._note(losses.STEPS, "Reading the simulation failed.", error)
            return None
        capture.conventions, capture.before = self.first.conventions, before
        self.early_values = self._early_values()
        self._latest_frame = capture
        if before is not None and before is not self._last:
            capture.unedited = self._last
        self._last = self._before = capture.agents
        self._raised = None
        capture.calls, capture.step_ns = step.calls, step_ns
        capture.metrics = self._measure(metrics)
        capture.recorder_ns = self.writing_ns + time.perf_counter_ns() - step.entered_ns - step_ns
        return capture

    def interrupted(self, error: BaseException) -> None:
        """A step raised. What it had done by then is neither a step nor an edit."""
        self._raised, self._last = error, None
        self._host_count = self._quietly(self._count) or self._host_count

    def overlapped(self) -> None:
        what = "Steps overlapped, so a frame may show a part of another step."
        self._note(losses.VALUES, what, None)

    def changed_metadata(self) -> dict[str, Any]:
        try:
            now = self._read_metadata()
        except Exception as error:
            self._leave_out("Changes to the run's metadata are left out.", error)
            return {}
        before, self.metadata = self.metadata, now
        return {key: value for key, value in now.items() if before.get(key) != value}

    def closing_values(self) -> FrameValues | None:
        """What the host has measured of the last frame since it was taken."""
        return self._early_values(closing=True)

    def closing_losses(self) -> Iterator[Loss]:
        """What has happened since the last frame, and would be lost if the recording ended now."""
        step, count = self.step, self._quietly(self._count) or 0
        if count > max(step, self._host_count):
            yield Loss(losses.STEPS, self._unseen(), step + 1, count, count - step)
        elif step == self.first.step:
            ended = "was never called" if self._raised is None else "never ran to its end"
            method = self.reader.step_method
            yield Loss(losses.NO_STEP, f"{method}() {ended} while recording.", step, step)
        elif self._last is not None:
            self._look()
            if self._before is not None and self._before is not self._last:
                what = "The agents changed after this last step, and no frame shows that."
                yield Loss(losses.VALUES, what, step, step)

    def _look(self) -> None:
        if self._before is None or not self._quietly(self.reader.surely_unedited):
            # If this fails, so does the reading that follows, or the decisions are found missing.
            self._before = self._quietly(lambda: self.reader.agents_since(self._last))

    def _follow_count(self, step: RunningStep, *, trusted: bool) -> None:
        earlier, self._host_count = self._host_count, self._count()
        count = self._host_count
        if count < earlier:
            tell(
                f"The simulation's count of steps went back to {count:,}. A recording's steps only "
                f"increase, so it goes on from {self.step:,}."
            )
        if count <= self.step or not trusted:
            return
        first, self.step = self.step, count
        own = min(max(step.host_count + 1, first), count)
        if first < own:
            self._last = None
            what = self._unseen() if self._raised is None else "The simulation raised an error."
            self.log.note(losses.STEPS, what, first, own - 1, self._raised)
        if own < count:
            what = f"One call of {self.reader.step_method}() took several steps, and has one frame."
            self.log.note(losses.SKIPPED, what, own, count - 1)

    def _unseen(self) -> str:
        return (
            f"The simulation counted steps that did not pass through {self.reader.step_method}()."
        )

    def _measure(self, metrics: Mapping[str, Metric]) -> dict[str, float]:
        try:
            values = self._as_floats(self.reader.series())
        except Exception as error:
            values = {}
            self._leave_out("The simulation's own series are left out.", error)
        for name, metric in list(metrics.items()):
            try:
                if (value := metric(self.reader.host)) is not None:
                    values |= self._as_floats({text_of(name): value})
            except Exception as error:
                self._leave_out(f"The metric {name!r} is left out.", error)
        return values

    def _early_values(self, *, closing: bool = False) -> FrameValues | None:
        values = self._quietly(lambda: self.reader.early_series(closing=closing)) or {}
        frame = self._latest_frame
        new = {name: value for name, value in values.items() if name not in (frame.metrics or {})}
        # After a step that was lost, they describe a frame that the recording does not have.
        has_frame = self._last is not None or (closing and self._raised is not None)
        return (frame.step, self._as_floats(new)) if new and has_frame else None

    def _as_floats(self, values: Mapping[str, Any]) -> dict[str, float]:
        for name in (name for name, value in values.items() if is_too_large(value)):
            self._leave_out(f"The series {name!r} is rounded to about 16 digits.", None)
        return {name: as_float(value) for name, value in values.items()}

    def _count(self) -> int:
        return int(self.reader.steps_taken() or 0)

    def _read_metadata(self) -> dict[str, Any]:
        self.reader.metadata_changed = False
        redactor = self.reader.redactor
        described: dict[str, Any] = redactor.data(plain(self.reader.metadata()))
        caveats = [*names_under(described, losses.CAVEATS_KEY), *redactor.caveats()]
        described[losses.CAVEATS_KEY] = caveats or None
        described[losses.UNKNOWN_KEY] = list(self.reader.unknown) or None
        return {key: value for key, value in described.items() if value is not None}

    def _leave_out(self, what: str, error: Exception | None) -> None:
        self._note(losses.VALUES, what, error)

    def _note(self, kind: str, what: str, error: Exception | None, *, ahead: int = 0) -> None:
        self.log.note(kind, what, self.step + ahead, self.step + ahead, error)

    @staticmethod
    def _quietly(read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Exception:
            return None

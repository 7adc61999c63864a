"""The reader for Mesa models, which matches the model's collected data to the right frames."""

from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack

from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.mesa.model import MesaCopier
from vmt_recorder.hosts.mesa.reporters import has_agent_reporters, name_apart
from vmt_recorder.hosts.mesa.series import ModelSnapshot
from vmt_recorder.hosts.object_adapter import ObjectAdapter, ObjectReader
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.records import RecordingLevel


class MesaReader(ObjectReader):
    """Reads a Mesa model, with the values that its DataCollectors and DataRecorders gather."""

    model: MesaCopier

    def __init__(self, adapter: ObjectAdapter) -> None:
        super().__init__(adapter)
        self._snapshots: deque[ModelSnapshot] = deque(maxlen=2)
        """Snapshots of the model at the last two frames."""

    def attach(self, interceptor: Interceptor, level: RecordingLevel) -> Undo:
        with ExitStack() as undo:
            undo.callback(super().attach(interceptor, level))
            undo.callback(self.watch_steps())
            return undo.pop_all().close

    def watch_steps(self) -> Undo:
        if not self.finds_early_series:
            return super().watch_steps()
        return self.model.collected.watch_collectors(self._snapshot_mid_step)

    def agents_are_unedited(self) -> bool:
        """Return True in the middle of a tick, when changes come from the model's own events."""
        return self.model.clock.is_mid_tick

    def read(self, step: int, level: RecordingLevel | None = None) -> Capture:
        """Copy the model's current state, and keep a snapshot of it to detect later changes."""
        capture = super().read(step, level)
        self._snapshots.append(_snapshot(capture))
        if self._overrides_agents or not (reported := self._reported_columns(capture.agents)):
            return capture
        return capture._replace(agents=capture.agents | self.redactor.redact_states(reported))

    def early_series(self, *, closing: bool = False) -> Mapping[str, float]:
        """Return the values that were gathered before the latest step changed the model."""
        series, (*earlier, latest) = self.model.collected, self._snapshots
        known_count = len(series.early_names)
        # No frame follows the last one, so a call that saw no change yet counts as early.
        before, after = (latest, (None,) * len(latest)) if closing else (earlier[0], latest)
        values = series.take_early_values(before, after, closing=closing)
        self.metadata_changed |= len(series.early_names) > known_count
        return values

    def _reported_columns(self, copied: PackedTable) -> PackedTable:
        model, columns = self.model, PackedTable()
        moments = self._snapshots[0], self._snapshots[-1]
        for collector, is_early in model.collected.collectors(*moments):
            if has_agent_reporters(collector):
                sources = lambda: model.living_agents()[0], model.agent_attribute_names
                columns |= model.reporters.columns(collector, *sources, is_early=is_early)
        return name_apart(columns, copied)

    def _snapshot_mid_step(self) -> ModelSnapshot:
        # A value that cannot be read halfway through a step is not an omission, so report nothing.
        report, self.on_omission = self.on_omission, lambda message, error: None
        try:
            return _snapshot(super().read(0))
        finally:
            self.on_omission = report


def _snapshot(capture: Capture) -> ModelSnapshot:
    """Return the model's agents, resources and own values, for comparing with other moments."""
    agents = capture.agents | {"reason": None}
    return agents, capture.resources.get("quantity"), capture.model_values

"""Writing a `.vmtrec` file."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.file_writer import FileWriter, WriteMode
from vmt_recorder.formats.vmtrec import schema
from vmt_recorder.formats.vmtrec.batch import RowBatch
from vmt_recorder.formats.vmtrec.rows import RowBuilder, check_storable
from vmt_recorder.formats.vmtrec.store import WriteConnection
from vmt_recorder.hosts.attribute_reader import AttributeReader
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.model.capture import Capture, OptionColumns
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.copies import row_count
from vmt_recorder.model.omissions import unknown_counts
from vmt_recorder.model.records import (
    CallRecord,
    DecisionRecord,
    OptionRecord,
    PartnershipRecord,
    Phase,
    RecordingLevel,
    StepSummary,
    TradeRecord,
    parse_level,
)
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.values import to_plain_data

_SNAPSHOT_INTERVALS = {
    RecordingLevel.ECONOMIC: 100,
    RecordingLevel.FULL_DEBUG: 50,
    RecordingLevel.TRACE: 10,
}
_BATCH_ROWS = 8_000
_BATCH_STEPS = 256
_SHARED_BATCH_STEPS = 128
"""A batch that a `.vmtplay` shares is shorter, since a viewer may be waiting for its frames."""
_VALUES_PER_COMMIT = 1_000_000
_MAX_UNCOMMITTED_VALUES = 10_000_000
_CLOSE_TIMEOUT_SECONDS = 60


class DebugRecorder(FileWriter):
    """Writes the decisions of a run to a `.vmtrec`, ignoring data above its `level`.

    `mode` is "create" (which refuses to replace a recording), "overwrite" or "append".
    """

    def __init__(
        self,
        filepath: str | Path,
        level: RecordingLevel | str = RecordingLevel.ECONOMIC,
        *,
        mode: WriteMode = "create",
        run_id: str | None = None,
    ) -> None:
        self.level = parse_level(level)
        self.metrics: dict[str, Callable[[Any], float]] = {}
        self._queued_rows = 0
        self._last_detailed_step: int | None = None
        self._phase: Phase | None = None
        self._resumed_at: int | None = None
        super().__init__(filepath, mode, run_id)

    @property
    def snapshot_frequency(self) -> int | None:
        """The number of steps between full copies of the world, or None if none are stored."""
        return _SNAPSHOT_INTERVALS.get(self.level)

    def register_metric(self, name: str, function: Callable[[Any], float]) -> None:
        """Store `function(simulation)` under `name` at every step that an observer records."""
        self.metrics[name] = function

    def record_metrics(self, step: int, values: Mapping[str, float]) -> None:
        with self._writing():
            for name, value in values.items():
                self._rows.batch.add_row("metrics", (name, step, value))

    def record_summary_stats(
        self, step: int, agent_count: int, trade_count: int, avg_utility: float | None
    ) -> None:
        with self._writing_step(step):
            row = check_storable(to_plain_data([step, agent_count, trade_count, avg_utility]))
            # The last two columns are the step's timings.
            self._rows.batch.add_row("steps", (*astuple(StepSummary(*row)), None, None))

    def record_snapshot(self, step: int, agents: Iterable[Any], resources: Iterable[Any]) -> None:
        """Store the whole world, given as the simulation's own objects or as playback states."""
        if self.level >= RecordingLevel.ECONOMIC:
            with self._writing_step(step):
                table = AgentColumns.from_copies([AttributeReader().copy(list(agents))])
                resource_table = ResourceColumns.from_states(list(resources))
                self._rows.add_snapshot(int(step), table, resource_table)

    def record_decision(self, step: int, decision: DecisionRecord) -> None:
        self.record_decisions_batch(step, [decision])

    def record_decisions_batch(self, step: int, decisions: Iterable[DecisionRecord]) -> None:
        """Store decisions. A second decision for the same agent and step replaces the first."""
        if self.level >= RecordingLevel.ECONOMIC:
            with self._writing_step(step):
                for decision in decisions:
                    self._rows.add_decision(int(step), decision)

    def record_trade(self, step: int, trade: TradeRecord) -> None:
        if self.level >= RecordingLevel.ECONOMIC:
            with self._writing_step(step):
                _, first, second, *rest = to_plain_data(astuple(trade))
                row = check_storable([int(step), int(first), int(second), *rest])
                self._rows.add_trade(TradeRecord(*row))

    def record_partnership(self, step: int, record: PartnershipRecord) -> None:
        if self.level >= RecordingLevel.ECONOMIC:
            with self._writing_step(step):
                check_storable(to_plain_data(astuple(record)))
                self._rows.add_partnership(int(step), record)

    def record_evaluated_options(
        self, step: int, agent_id: int, options: Iterable[OptionRecord]
    ) -> None:
        """Store the options that an agent considered, best first."""
        if self.level >= RecordingLevel.FULL_DEBUG:
            with self._writing_step(step):
                decision_id = self._rows.decision_id(int(step), int(agent_id))
                columns = OptionColumns.from_options([list(options)])
                self._rows.add_options(columns, np.array([decision_id]))

    def record_function_call(self, step: int, function_name: str, args: Any, result: Any) -> None:
        if self.level >= RecordingLevel.TRACE:
            with self._writing_step(step):
                call = CallRecord(str(function_name), to_plain_data(args), to_plain_data(result))
                self._rows.add_calls(int(step), [call])

    def _count_capture(self, capture: Capture) -> None:
        """Add a step's approximate row count to the total that decides when a batch is full."""
        # Resources and edges take memory too, though few of them are ever written.
        unstored = row_count(capture.resources) + len(capture.edges.x)
        records = len(capture.trades or ()) + len(capture.transfers) + len(capture.calls)
        self._queued_rows += row_count(capture.agents) + records + unstored // 8

    def _has_full_batch(self) -> bool:
        max_steps = _BATCH_STEPS if len(self.queue.writers) == 1 else _SHARED_BATCH_STEPS
        return self._queued_rows >= _BATCH_ROWS or len(self.queue.captures) >= max_steps

    def _store_tables(self) -> None:
        self._convert_steps_to_rows()
        self._commit_if_large()

    def _convert_steps_to_rows(self) -> None:
        # Converting the same steps again would repeat their trades.
        with InterruptsDeferred(), self._storage_errors():
            while self._tables:
                steps, self._queued_rows = self._tables.pop(0), 0
                # Steps without a known start, such as the first, have no decisions.
                runs = [list(run) for _, run in groupby(steps.captures, lambda c: c.before is None)]
                for table in [steps] if len(runs) == 1 else map(StepTable, runs):
                    self._add_rows_for_steps(table)

    def _add_rows_for_steps(self, steps: StepTable) -> None:
        batch = self._rows.batch
        for capture in steps.captures:
            for name, value in (capture.metrics or {}).items():
                batch.add_row("metrics", (name, capture.step, value))
            if capture.phase is not None and capture.phase != self._phase:
                batch.add_row("phases", (capture.step, *astuple(capture.phase)))
            self._phase = capture.phase
        self._rows.values.add_model_values(steps.captures)
        self._rows.add_summaries(steps, unknown_counts(self.metadata))
        if self.level >= RecordingLevel.ECONOMIC:
            self._add_snapshots_trades_transfers_and_calls(steps)
            self._rows.add_steps(steps, with_options=self.level >= RecordingLevel.FULL_DEBUG)

    def _add_snapshots_trades_transfers_and_calls(self, steps: StepTable) -> None:
        interval = _SNAPSHOT_INTERVALS[self.level]
        for capture, trades in zip(steps.captures, steps.trades, strict=True):
            step, earlier = capture.step, self._last_detailed_step
            if earlier is None or step // interval > earlier // interval:
                frame = StepTable([capture]).single_frame()
                self._rows.add_snapshot(step, frame.agents, frame.resources)
            self._last_detailed_step = step
            for trade in trades:
                self._rows.add_trade(trade)
            for transfer in capture.transfers:
                self._rows.add_transfer(transfer)
            if self.level >= RecordingLevel.TRACE:
                self._rows.add_calls(step, capture.calls)

    def _commit_if_large(self) -> None:
        if self._rows.batch.value_count >= _VALUES_PER_COMMIT:
            self._write_all_but_queued()
        if self._rows.batch.value_count >= _MAX_UNCOMMITTED_VALUES:
            self._store.commit(self._rows.batch, timeout_seconds=math.inf)

    @contextmanager
    def _writing_step(self, step: int) -> Iterator[None]:
        """Validate `step` and lock the writer while the caller adds rows for that step."""
        with self._writing(), self._storage_errors():
            self._check_step(step, after=self._resumed_at)
            yield
            self._rows.batch.add_step(int(step))
            self.last_step = max(int(step), self.last_step or 0)
            self._commit_if_large()

    def _open(self) -> None:
        self._store = store = WriteConnection(
            self._path, existing=self._appending, on_commit=self._after_commit
        )
        try:
            with store.errors(), self._storage_errors():
                if self._appending:
                    self._resume()
                self._rows = RowBuilder(store.connection)
                if not self._appending:
                    self.metadata["recording_level"] = self.level.name
                    self._unwritten_metadata["recording_level"] = self.level.name
                    self._write_buffered()
        except BaseException:
            self._release()
            raise

    def _resume(self) -> None:
        """Load the metadata, last step and phase of an existing file, in order to append to it."""
        connection = self._store.connection
        self.metadata = schema.parse_metadata(connection.execute(schema.SELECT_METADATA))
        if (stored := self.metadata.get("recording_level", self.level.name)) != self.level.name:
            raise RecordingError(
                f"{self._path} was recorded at {stored}, not {self.level.name}. "
                "Go on at the same level, or record to a new file."
            )
        if step := self._store.last_row("steps"):
            self.last_step = self._resumed_at = self._last_detailed_step = step[0]
        if phase := self._store.last_row("phases"):
            self._phase = Phase(phase[1], bool(phase[2]), bool(phase[3]))
        schema.add_newer_tables(connection)

    def _write_buffered(self) -> bool:
        self._convert_steps_to_rows()
        for row in schema.metadata_rows(self._unwritten_metadata):
            self._rows.batch.add_row("metadata", row)
        self._unwritten_metadata = {}
        return self._store.try_commit(self._rows.batch)

    def _after_commit(self, batch: RowBatch) -> None:
        """Hook for subclasses, called with each batch of rows after it is committed."""

    def _write_final_data(self) -> None:
        if not self._write_buffered():
            self._store.commit(self._rows.batch, timeout_seconds=_CLOSE_TIMEOUT_SECONDS)

    def _release(self) -> None:
        """Close the database connection."""
        self._store.close()

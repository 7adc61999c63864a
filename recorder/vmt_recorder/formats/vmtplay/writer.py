"""Writing a `.vmtplay` file."""

from dataclasses import dataclass, field
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.file_writer import FileWriter, WriteMode
from vmt_recorder.formats.vmtplay.block_encoding import encode_block
from vmt_recorder.formats.vmtplay.framing import PREAMBLE, RecordKind, encode_record, open_playback
from vmt_recorder.formats.vmtplay.index import BlockIndex
from vmt_recorder.formats.vmtplay.metadata import MetadataEncoder
from vmt_recorder.limits import (
    MAX_AGENTS,
    MAX_BLOCK_CELLS,
    MAX_BLOCK_TRADES,
    MAX_COLUMNS,
    MAX_EDGES,
    MAX_RESOURCES,
)
from vmt_recorder.model.capture import Capture
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.copies import PackedTable, row_count
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.steps import StepTable
from vmt_recorder.model.world import metadata_goods

_TARGET_BLOCK_FRAMES = 32
_TARGET_BLOCK_CELLS = 2**23
_FIXED_COLUMNS = len(AgentColumns.__slots__)


@dataclass(slots=True)
class _PendingBlock:
    """The buffered frames of the next block, with running totals to check against the limits."""

    captures: list[Capture] = field(default_factory=list)
    names: frozenset[str] = frozenset()
    columns: int = 0
    """The number of `names` that belong to a mapping field, such as the inventory."""
    max_agents: int = 0
    max_resources: int = 0
    trades: int = 0
    transfers: int = 0

    def add(self, capture: Capture) -> bool:
        """Add a capture. Return False if it would exceed a limit or has different conventions."""
        names, columns, earlier = self.names, self.columns, self.captures
        if not names.issuperset(capture.agents):
            names = names.union(capture.agents)
            columns = sum("." in name for name in names)
        count, edges = row_count(capture.agents), len(capture.edges.x)
        agents = max(self.max_agents, count)
        resources = max(self.max_resources, row_count(capture.resources))
        trades = self.trades + (count if capture.trades is None else len(capture.trades))
        cells = max(agents * (columns + _FIXED_COLUMNS), resources * 4, edges * 6)
        max_cells = _TARGET_BLOCK_CELLS // (len(earlier) + 1) if earlier else MAX_BLOCK_CELLS
        if columns > MAX_COLUMNS or cells > max_cells or edges > MAX_EDGES:
            return False
        if agents > MAX_AGENTS or resources > MAX_RESOURCES or trades > MAX_BLOCK_TRADES:
            return False
        transfers = self.transfers + len(capture.transfers)
        if transfers > MAX_BLOCK_TRADES or (
            earlier and earlier[0].conventions != capture.conventions
        ):
            return False
        self.names, self.columns = names, columns
        self.max_agents, self.max_resources = agents, resources
        self.trades, self.transfers = trades, transfers
        earlier.append(capture)
        return True


class PlaybackRecorder(FileWriter):
    """Writes every frame of a run to a `.vmtplay`.

    `mode` is "create" (which refuses to replace a recording), "overwrite" or "append".
    """

    def __init__(
        self,
        filepath: str | Path,
        compression: bool = True,
        *,
        mode: WriteMode = "create",
        run_id: str | None = None,
    ) -> None:
        self.compression = compression
        self._index = BlockIndex()
        self._encoder = MetadataEncoder()
        self._block = _PendingBlock()
        self._latest_agents: PackedTable | None = None
        super().__init__(filepath, mode, run_id)

    def record_frame(self, step: int, frame: PlaybackFrame | FrameColumns) -> None:
        """Store the world as it is after `step` steps. Steps must increase, but may be skipped."""
        with self._storage_errors():
            columns = FrameColumns.from_frame(frame) if isinstance(frame, PlaybackFrame) else frame
            goods = metadata_goods(self._metadata)
            capture = Capture.from_frame(columns.at_step(int(step)), goods, self._latest_agents)
        self.record_capture(capture)

    def _buffer_capture(self, capture: Capture) -> None:
        if not self._block.add(capture):
            self.flush()
            if not self._block.add(capture):
                raise self._too_large_error(capture.step)
        self.last_step, self._latest_agents = capture.step, capture.agents
        if len(self._block.captures) >= _TARGET_BLOCK_FRAMES:
            self.flush()

    def _too_large_error(self, step: int) -> RecordingError:
        return RecordingError(
            f"{self._path} cannot take step {step:,}: a frame holds at most {MAX_AGENTS:,} "
            f"agents, {MAX_RESOURCES:,} resources, {MAX_BLOCK_TRADES:,} trades and as many "
            f"transfers, {MAX_EDGES:,} edges, "
            f"{MAX_COLUMNS:,} goods and attributes, and {MAX_BLOCK_CELLS:,} values in all."
        )

    def _open(self) -> None:
        if self._appending:
            with open_playback(self._path) as file:
                self._index.load(file)
            self._metadata, self.last_step = dict(self._index.metadata), self._index.last_step
        self._file = self._path.open("r+b" if self._appending else "wb", buffering=0)
        if not self._appending:
            try:
                self._write_at(0, PREAMBLE)
            except OSError:
                self._file.close()
                raise

    def _write_buffered(self) -> bool:
        with self._storage_errors():
            if self._unwritten_metadata:
                record = self._encoder.encode_next(self._metadata, self._unwritten_metadata)
                self._append_record(RecordKind.METADATA, [record])
                self._unwritten_metadata = {}
            if self._block.captures:
                self._write_block()
        return True

    def _write_block(self) -> None:
        captures = self._block.captures
        span = len(captures), captures[0].step, captures[-1].step
        if self._index.last_step != span[2]:
            with self._storage_errors(captures.clear):
                self._append_record(RecordKind.BLOCK, encode_block(StepTable(captures)), span)
        self._block = _PendingBlock()

    def _finish(self) -> None:
        self._write_buffered()
        if not self._index.complete:
            index_offset = self._index.end
            with self._storage_errors():
                self._append_record(RecordKind.INDEX, self._index.encode(self._metadata))
            footer = encode_record(RecordKind.FOOTER, [], compress=False, span=(0, index_offset, 0))
            self._write_at(self._index.end, footer)
            # A crash may have left part of a record after the last whole one.
            self._file.truncate()

    def _release(self) -> None:
        with file_errors(self._path, "write"):
            self._file.close()

    def _append_record(
        self, kind: RecordKind, parts: list[bytes], span: tuple[int, int, int] = (0, 0, 0)
    ) -> None:
        record = encode_record(kind, parts, compress=self.compression, span=span)
        index, offset = self._index, self._index.end
        self._write_at(offset, record)
        index.end, index.complete = offset + len(record), False
        if kind == RecordKind.BLOCK:
            index.add(offset, *span)

    def _write_at(self, offset: int, data: bytes) -> None:
        # Writing at a remembered offset makes it safe to try again after Ctrl-C or a full disk.
        self._file.seek(offset)
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]

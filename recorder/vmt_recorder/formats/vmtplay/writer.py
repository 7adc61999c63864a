"""Writing a `.vmtplay` file."""

from dataclasses import dataclass
from pathlib import Path

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.file_writer import CaptureQueue, FileWriter, WriteMode
from vmt_recorder.formats.vmtplay.block_encoding import FRAMES_PER_BLOCK, encode_blocks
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
from vmt_recorder.model.copies import row_count
from vmt_recorder.model.frames import PlaybackFrame
from vmt_recorder.model.world import metadata_goods

_TARGET_CELLS = 2**23
_FIXED_COLUMNS = len(AgentColumns.__slots__)


@dataclass(slots=True)
class _BatchSize:
    """Running totals of the steps queued for writing, used to keep a block within size limits."""

    names: frozenset[str] = frozenset()
    columns: int = 0
    """The number of `names` that belong to a mapping field, such as the inventory."""
    max_agents: int = 0
    max_resources: int = 0
    trades: int = 0
    transfers: int = 0

    def add(self, capture: Capture, earlier: list[Capture]) -> bool:
        """Add a step's size, and return whether it fits in a block with the `earlier` steps."""
        if not self.names.issuperset(capture.agents):
            self.names = self.names.union(capture.agents)
            self.columns = sum("." in name for name in self.names)
        agents, edges = row_count(capture.agents), len(capture.edges.x)
        self.max_agents = max(self.max_agents, agents)
        self.max_resources = max(self.max_resources, row_count(capture.resources))
        self.trades += agents if capture.trades is None else len(capture.trades)
        self.transfers += len(capture.transfers)
        agent_cells = self.max_agents * (self.columns + _FIXED_COLUMNS)
        max_cells = _TARGET_CELLS // (len(earlier) + 1) if earlier else MAX_BLOCK_CELLS
        return (
            max(agent_cells, self.max_resources * 4, edges * 6) <= max_cells
            and self.columns <= MAX_COLUMNS
            and edges <= MAX_EDGES
            and agents <= MAX_AGENTS
            and self.max_resources <= MAX_RESOURCES
            and max(self.trades, self.transfers) <= MAX_BLOCK_TRADES
            and (not earlier or earlier[0].conventions == capture.conventions)
        )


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
        self._batch_size = _BatchSize()
        super().__init__(filepath, mode, run_id)

    def record_frame(self, step: int, frame: PlaybackFrame | FrameColumns) -> None:
        """Store the world as it is after `step` steps. Steps must increase, but may be skipped."""
        if len(self.queue.writers) > 1:
            # A frame that is given by hand belongs in this file only.
            self.move_to_queue(CaptureQueue())
        with self._storage_errors():
            columns = FrameColumns.from_frame(frame) if isinstance(frame, PlaybackFrame) else frame
            goods, latest = metadata_goods(self.metadata), self.queue.latest
            before = latest.agents if latest else None
            capture = Capture.from_frame(columns.at_step(int(step)), goods, before)
        self.record_capture(capture)

    def _count_capture(self, capture: Capture) -> None:
        """Add a step's size to the batch, starting a new batch if it does not fit."""
        queued = self.queue.captures
        if not (queued and self._batch_size.add(capture, queued)):
            self.queue.join_captures()
            self._batch_size = _BatchSize()
            if not self._batch_size.add(capture, []):
                raise RecordingError(
                    f"{self._path} cannot take step {capture.step:,}: a frame holds at most "
                    f"{MAX_AGENTS:,} agents, {MAX_RESOURCES:,} resources, {MAX_BLOCK_TRADES:,} "
                    f"trades and as many transfers, {MAX_EDGES:,} edges, {MAX_COLUMNS:,} goods "
                    f"and attributes, and {MAX_BLOCK_CELLS:,} values in all."
                )

    def _has_full_batch(self) -> bool:
        return len(self.queue.captures) % FRAMES_PER_BLOCK == 0

    def _store_tables(self) -> None:
        self._write_all_but_queued()

    def _open(self) -> None:
        if self._appending:
            with open_playback(self._path) as file:
                self._index.load(file)
            self.metadata, self.last_step = dict(self._index.metadata), self._index.last_step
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
                record = self._encoder.encode_next(self.metadata, self._unwritten_metadata)
                self._append_record(RecordKind.METADATA, [record])
                self._unwritten_metadata = {}
        while self._tables:
            with self._storage_errors(discard=lambda: self._tables.pop(0)):
                for span, parts in encode_blocks(self._tables[0]):
                    # After Ctrl-C or a full disk, the first blocks may have been written already.
                    if self._index.last_step is None or span[2] > self._index.last_step:
                        self._append_record(RecordKind.BLOCK, parts, span)
            del self._tables[0]
        return True

    def _write_final_data(self) -> None:
        self._write_buffered()
        if not self._index.complete:
            index_offset = self._index.end
            with self._storage_errors():
                self._append_record(RecordKind.INDEX, self._index.encode(self.metadata))
            footer = encode_record(RecordKind.FOOTER, [], compress=False, span=(0, index_offset, 0))
            self._write_at(self._index.end, footer)
            # A crash may have left part of a record after the last whole one.
            self._file.truncate()

    def _release(self) -> None:
        """Close the file handle."""
        with file_errors(self._path, "write"):
            self._file.close()

    def _append_record(
        self, kind: RecordKind, parts: list[bytes], span: tuple[int, int, int] = (0, 0, 0)
    ) -> None:
        """Write `parts` as the next record. `span` is its frame count, first and last step."""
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

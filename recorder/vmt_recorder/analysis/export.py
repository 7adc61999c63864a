"""Export a run's decisions, trades and other tables to CSV or Parquet, in batches of rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from vmt_recorder.analysis.table_files import OnDroppedValue, write_csv, write_parquet
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.codes import parse_inventory
from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, SqlRow
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.omissions import is_version_1_2_or_later
from vmt_recorder.model.records import RecordingLevel, StepSummary, TradeRecord, TransferRecord
from vmt_recorder.model.world import metadata_goods, metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import move_into_place
from vmt_recorder.run.link_table import link_batches
from vmt_recorder.run.market_tables import sales_by_step
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.temporary_folders import draft_folder
from vmt_recorder.wording import format_count, join_words

ExportFormat = Literal["csv", "parquet"]
Pages = Iterable[list[SqlRow]]

_PAGE_ROWS = 10_000
_TABLE_NAMES = (
    *("decisions", "trades", "steps", "prices", "metrics", "attributes"),
    *("transfers", "links", "labels", "model_values", "omissions"),
)
_INVENTORY_COLUMNS = {"carrying": "carrying_inventory", "stored": "home_inventory"}


@dataclass(slots=True)
class ExportTable:
    """A table's name, the type of each column, and its rows in batches (`pages`)."""

    name: str
    columns: dict[str, type]
    pages: Pages


class _DroppedValues:
    """A count, by table and column, of the values that did not fit their column's type."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_steps: dict[tuple[str, str], int] = {}

    def add(self, table: str, column: str, row: SqlRow) -> None:
        """Count one value of this row that was left empty because it did not fit its column."""
        self._counts[table, column] += 1
        self._first_steps.setdefault((table, column), row[0])

    def sentences(self) -> Iterator[str]:
        """Yield a warning for each column that lost values, with their number and first step."""
        for (table, column), count in self._counts.items():
            yield (
                f"The column {column} of {table} lacks {format_count(count, 'value')} too large "
                f"for it or of another type, first at step {self._first_steps[table, column]:,}."
            )


def export_tables(
    recording: RunSource,
    folder: Path,
    file_format: ExportFormat = "csv",
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
    on_omission: Callable[[str], None] = lambda _: None,
) -> dict[Path, int]:
    """Write all of a run's tables to `folder`, or none on failure; return each file's row count.

    A sentence on each thing that the tables lack is written to an `omissions` table, and passed to
    `on_omission`.
    """
    if file_format == "parquet" and find_spec("pyarrow") is None:
        raise RecordingError("Parquet needs pyarrow. Run `pip install 'vmt-playback[parquet]'`.")
    paths = {name: folder / f"{name}.{file_format}" for name in _TABLE_NAMES}
    with as_reader(recording) as run, file_errors(folder, "write to"):
        if not overwrite and (existing := next(filter(Path.exists, paths.values()), None)):
            raise RecordingError(f"{existing} exists. Choose another folder, or use --force.")
        dropped, rows = _DroppedValues(), {}
        with draft_folder(folder, "export") as drafts:
            tables = list(_available_tables(run, dropped))
            for index, table in enumerate(tables):
                if progress:
                    table.pages = _report_progress(table.pages, run, index, len(tables), progress)
                path = paths[table.name]
                rows[path] = _write_table(table, drafts / path.name, dropped)
            if omissions := [*run.coverage.sentences(), *dropped.sentences()]:
                table = ExportTable("omissions", {"omission": str}, [list(zip(omissions))])
                path = paths[table.name]
                rows[path] = _write_table(table, drafts / path.name, dropped)
            # A table that this run does not give would otherwise stay behind from another run.
            move_into_place({path: drafts / path.name for path in rows}, obsolete=paths.values())
    for omission in omissions:
        on_omission(omission)
    return rows


def describe_missing_tables(recording: RunSource) -> str | None:
    """Return a sentence on which tables the recording cannot provide, or None if it has all."""
    with as_reader(recording) as run:
        if run.level >= RecordingLevel.ECONOMIC:
            return None
        missing = "Decisions" if run.has_playback else "Decisions and trades"
        sentence = f"{missing} are left out: they need a .vmtrec at ECONOMIC or above."
        if run.debug is None and (names := metadata_names(run.metadata, CHANGING_VALUES_KEY)):
            sentence += f" So are the model's own values: {join_words(names)}."
        return sentence


def _available_tables(run: RunReader, dropped: _DroppedValues) -> Iterator[ExportTable]:
    """Yield the tables that the run can provide, each with the step as its first column.

    `dropped` counts the values that do not fit their column.
    """
    first, last = run.first_step, run.last_step
    if run.debug is not None and run.level >= RecordingLevel.ECONOMIC:
        yield exported_decisions(run, run.debug, first, last, partial(dropped.add, "decisions"))
        yield _table_from_records("trades", TradeRecord, run.debug.trades(first, last))
    elif run.has_playback:
        yield _table_from_records("trades", TradeRecord, run.trades_between(first, last))
    yield _table_from_records("steps", StepSummary, run.exact_summaries(first, last))
    if run.markets[1:]:
        columns = {"step": int, "good": str, "money": str, "price": float, "volume": float}
        prices = ((n, *goods, s.price, s.volume) for n, goods, s in sales_by_step(run, first, last))
        yield ExportTable("prices", columns, _batch_rows(prices))
    if run.debug is not None and (names := run.debug.metric_names()):
        rows = run.debug.metric_rows(names, first, last)
        yield ExportTable("metrics", {"step": int, "name": str, "value": float}, _batch_rows(rows))
    samples = run.sample_frames() if run.has_attributes else []
    if any(frame.agents.attributes or frame.agents.states for frame in samples):
        columns = {"step": int, "agent_id": int, "name": str, "value": float, "state": str}
        yield ExportTable("attributes", columns, _batch_rows(_attribute_rows(run)))
    for table in _optional_tables(run):
        pages = iter(table.pages)
        if first_page := next(pages, None):
            yield ExportTable(table.name, table.columns, chain([first_page], pages))


def _optional_tables(run: RunReader) -> Iterator[ExportTable]:
    """Yield the tables that are written only if they turn out to have any rows."""
    first, last, debug = run.first_step, run.last_step, run.debug
    if debug is not None and run.level >= RecordingLevel.ECONOMIC:
        yield _table_from_records("transfers", TransferRecord, debug.transfers(first, last))
    elif run.has_playback:
        transfers = (each for frame in run.frames(first, last) for each in frame.transfers)
        yield _table_from_records("transfers", TransferRecord, transfers)
    if run.has_agents and is_version_1_2_or_later(run.metadata):
        batches = ([each.tolist() for each in batch] for batch in link_batches(run, first, last))
        rows = chain.from_iterable(zip(*batch, strict=True) for batch in batches)
        columns = {"step": int, "agent_id": int, "name": str, "to": int}
        yield ExportTable("links", columns, _batch_rows(rows))
    if run.has_agents and run.names.labels:
        columns = {"step": int, "agent_id": int, "label": str, "kind": str}
        yield ExportTable("labels", columns, _batch_rows(_label_rows(run)))
    if debug is not None:
        sql = f"SELECT * FROM model_values WHERE {IN_RANGE} ORDER BY step, name"
        columns = {"step": int, "name": str, "value": float, "state": str}
        pages = debug.pages.read_pages(sql, first, last, None)
        yield ExportTable("model_values", columns, filter(None, pages))


def _label_rows(run: RunReader) -> Iterator[SqlRow]:
    """Yield (step, agent id, label, kind) at the first step at which an agent has each label."""
    seen: set[tuple[int, str | None]] = set()
    for frame in run.frames(run.first_step, run.last_step):
        agents = frame.agents
        for row, key in enumerate(zip(agents.id.tolist(), agents.label.tolist(), strict=True)):
            if key[1] is not None and key not in seen:
                seen.add(key)
                yield frame.step, *key, agents.kind[row]


def _attribute_rows(run: RunReader) -> Iterator[SqlRow]:
    """Yield (step, agent id, name, number, text) for every attribute and state at every step."""
    for frame in run.frames(run.first_step, run.last_step):
        for agent in frame.agents.records():
            for name in sorted({*agent.attributes, *agent.states}):
                yield frame.step, agent.id, name, agent.attributes.get(name), agent.states.get(name)


def _batch_rows(rows: Iterator[SqlRow]) -> Pages:
    return iter(lambda: list(islice(rows, _PAGE_ROWS)), [])


def _table_from_records(name: str, cls: type, records: Iterator[Any]) -> ExportTable:
    """Make a table of dataclass instances, with a column for each field of their class."""
    columns = {key: (*get_args(hint), hint)[0] for key, hint in get_type_hints(cls).items()}
    return ExportTable(name, columns, _batch_rows(map(attrgetter(*columns), records)))


def exported_decisions(
    run: RunReader, file: SimulationRecording, first: int, last: int, on_dropped: OnDroppedValue
) -> ExportTable:
    """Return the decisions table, with an extra column for each good in each inventory."""
    names = list(DECISION_COLUMNS)
    column_indexes = {field: names.index(column) for field, column in _INVENTORY_COLUMNS.items()}
    pages = partial(file.pages.read_agent_pages, "decisions", names, first, last)
    goods = run.world.goods if run.has_playback else metadata_goods(run.metadata)
    if not goods:
        texts = {row[index] for row in next(pages(), []) for index in column_indexes.values()}
        goods = tuple(sorted({good for text in texts for good in _inventory_or_none(text) or ()}))

    @lru_cache(maxsize=4096)
    def amounts(text: str) -> tuple[SqlRow, list[str]]:
        """Return each good's amount in an inventory's JSON, and the goods with invalid amounts."""
        inventory = _inventory_or_none(text)
        found = {good: None if inventory is None else inventory.get(good, 0) for good in goods}
        invalid = [good for good, amount in found.items() if not isinstance(amount, int | float)]
        return tuple((found | dict.fromkeys(invalid)).values()), invalid

    def with_amounts(row: SqlRow) -> SqlRow:
        for field, index in column_indexes.items():
            numbers, invalid = amounts(row[index])
            row += numbers
            for good in invalid:
                on_dropped(f"{field}.{good}", row)
        return row

    by_good = {f"{field}.{good}": float for field in _INVENTORY_COLUMNS for good in goods}
    wide_pages = (list(map(with_amounts, page)) for page in pages())
    return ExportTable("decisions", DECISION_COLUMNS | by_good, wide_pages)


def _inventory_or_none(text: str) -> dict[str, float] | None:
    try:
        return parse_inventory(text)
    except DECODE_ERRORS:
        return None


def _report_progress(
    pages: Pages, run: RunReader, index: int, count: int, progress: Progress
) -> Pages:
    """Yield the row batches of table `index` out of `count`, reporting progress after each."""
    length = run.last_step - run.first_step + 1
    for page in pages:
        yield page
        progress(index * length + page[-1][0] - run.first_step + 1, count * length)


def _write_table(table: ExportTable, path: Path, dropped: _DroppedValues) -> int:
    """Write a table in the format given by the path's suffix, and return its row count."""
    if path.suffix == ".parquet":
        return write_parquet(path, table.columns, table.pages, partial(dropped.add, table.name))
    return write_csv(path, table.columns, table.pages)

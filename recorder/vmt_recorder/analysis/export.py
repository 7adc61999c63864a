"""Export a run's decisions, trades and other tables to CSV or Parquet, in batches of rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import chain, islice
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

import numpy as np

from vmt_recorder.analysis.table_files import (
    OnDroppedValue,
    Page,
    page_of_rows,
    write_csv,
    write_parquet,
)
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.codes import parse_inventory
from vmt_recorder.formats.vmtrec.decision_pages import read_decision_pages
from vmt_recorder.formats.vmtrec.layout import DECISION_COLUMNS
from vmt_recorder.formats.vmtrec.pages import IN_RANGE, SqlRow
from vmt_recorder.formats.vmtrec.reader import SimulationRecording
from vmt_recorder.model.changing_values import CHANGING_VALUES_KEY
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.messages import DECODE_ERRORS
from vmt_recorder.model.omissions import is_version_1_2_or_later
from vmt_recorder.model.records import RecordingLevel, StepSummary, TradeRecord, TransferRecord
from vmt_recorder.model.values import (
    Categorical,
    Ints,
    absent_column,
    column_values,
    is_absent,
    unique_rows,
)
from vmt_recorder.model.world import metadata_goods, metadata_names
from vmt_recorder.progress import Progress
from vmt_recorder.replacing import move_into_place
from vmt_recorder.run.batches import agent_pages
from vmt_recorder.run.link_table import link_batches
from vmt_recorder.run.market_tables import sales_by_step
from vmt_recorder.run.reader import RunReader
from vmt_recorder.run.sources import RunSource, as_reader
from vmt_recorder.temporary_folders import draft_folder
from vmt_recorder.wording import format_count, install_advice, join_words

ExportFormat = Literal["csv", "parquet"]
Pages = Iterable[Page]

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

    def add(self, table: str, column: str, step: int) -> None:
        """Count one value at this step that was left empty because it did not fit its column."""
        self._counts[table, column] += 1
        self._first_steps.setdefault((table, column), step)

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
        raise RecordingError(f"Parquet needs pyarrow. {install_advice('parquet')}")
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
                table = ExportTable("omissions", {"omission": str}, _batch_rows(zip(omissions)))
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
        yield ExportTable("attributes", columns, _attribute_pages(run))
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
        yield _table_from_records("transfers", TransferRecord, run.transfers_between(first, last))
    if run.has_agents and is_version_1_2_or_later(run.metadata):
        links = (list(map(_encode, batch)) for batch in link_batches(run, first, last))
        yield ExportTable("links", {"step": int, "agent_id": int, "name": str, "to": int}, links)
    if run.has_agents and run.names.labels:
        columns = {"step": int, "agent_id": int, "label": str, "kind": str}
        yield ExportTable("labels", columns, _batch_rows(_label_rows(run)))
    if debug is not None:
        sql = f"SELECT * FROM model_values WHERE {IN_RANGE} ORDER BY step, name"
        columns = {"step": int, "name": str, "value": float, "state": str}
        pages = debug.pages.read_pages(sql, first, last, None)
        yield ExportTable("model_values", columns, map(page_of_rows, filter(None, pages)))


def _label_rows(run: RunReader) -> Iterator[SqlRow]:
    """Yield (step, agent id, label, kind) at the first step at which an agent has each label."""
    seen: set[tuple[int, str | None]] = set()
    for steps, agents in _agent_pages(run, "label", "kind"):
        for row in np.sort(unique_rows([agents.id, agents.label.codes])[0]).tolist():
            key = int(agents.id[row]), agents.label[row]
            if key[1] is not None and key not in seen:
                seen.add(key)
                yield int(steps[row]), *key, agents.kind[row]


def _attribute_pages(run: RunReader) -> Pages:
    """Yield the step, agent id, name, number and text of each attribute and state at each step."""
    for steps, agents in _agent_pages(run, "attributes", "states"):
        if not (names := sorted({*agents.attributes, *agents.states})):
            continue
        no_number, no_text = absent_column(len(steps)), Categorical.constant(None, len(steps))
        numbers = np.concatenate([agents.attributes.get(name, no_number) for name in names])
        texts = Categorical.join([agents.states.get(name, no_text) for name in names])
        is_held = (~is_absent(numbers) | ~texts.equals(None)).reshape(len(names), -1)
        rows, codes = is_held.T.nonzero()
        cells = codes * len(steps) + rows
        if len(rows):
            keys = _encode(steps).take(rows), _encode(agents.id).take(rows)
            named = Categorical(codes, tuple(names))
            yield [*keys, named, _encode(numbers[cells]), texts.take(cells)]


def _agent_pages(run: RunReader, *fields: str) -> Iterator[tuple[Ints, AgentColumns]]:
    return agent_pages(run.agent_blocks(run.first_step, run.last_step, fields), fields, _PAGE_ROWS)


def _encode(column: Any) -> Categorical[Any]:
    """Return a column of ids, numbers or texts as its distinct values and a code for each row."""
    if isinstance(column, Categorical):
        return column
    bits, codes = np.unique(column.view(np.int64), return_inverse=True)
    is_whole = column.dtype == np.int64
    return Categorical(codes, tuple(bits.tolist() if is_whole else column_values(bits.view(float))))


def _batch_rows(rows: Iterator[SqlRow]) -> Pages:
    return map(page_of_rows, iter(lambda: list(islice(rows, _PAGE_ROWS)), []))


def _table_from_records(name: str, cls: type, records: Iterator[Any]) -> ExportTable:
    """Make a table of dataclass instances, with a column for each field of their class."""
    columns = {key: (*get_args(hint), hint)[0] for key, hint in get_type_hints(cls).items()}
    return ExportTable(name, columns, _batch_rows(map(attrgetter(*columns), records)))


def exported_decisions(
    run: RunReader, file: SimulationRecording, first: int, last: int, on_dropped: OnDroppedValue
) -> ExportTable:
    """Return the decisions table, with an extra column for each good in each inventory."""
    pages = partial(read_decision_pages, file.pages, first, last)
    goods = run.world.goods if run.has_playback else metadata_goods(run.metadata)
    if not goods and (page := next(pages(), None)):
        texts = {text for column in _INVENTORY_COLUMNS.values() for text in page[column].names}
        goods = tuple(sorted({good for text in texts for good in _inventory_or_none(text) or ()}))
    goods = tuple(dict.fromkeys(goods))
    by_good = {f"{field}.{good}": float for field in _INVENTORY_COLUMNS for good in goods}

    @lru_cache(maxsize=4096)
    def amounts(text: str) -> SqlRow:
        """Return each good's amount in an inventory's JSON, or None where it is not a number."""
        inventory = _inventory_or_none(text)
        found = (None if inventory is None else inventory.get(good, 0) for good in goods)
        return tuple(amount if isinstance(amount, int | float) else None for amount in found)

    def with_amounts(page: dict[str, Categorical[Any]]) -> Page:
        parsed = [page[column].map(amounts) for column in _INVENTORY_COLUMNS.values()]
        added = [each.map(itemgetter(index)) for each in parsed for index in range(len(goods))]
        is_invalid = np.array([column.equals(None) for column in added], np.bool_, ndmin=2)
        for row, index in np.argwhere(is_invalid.T).tolist():
            on_dropped(list(by_good)[index], page["step"][row])
        return [*page.values(), *added]

    return ExportTable("decisions", DECISION_COLUMNS | by_good, map(with_amounts, pages()))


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
        progress(index * length + page[0][-1] - run.first_step + 1, count * length)


def _write_table(table: ExportTable, path: Path, dropped: _DroppedValues) -> int:
    """Write a table in the format given by the path's suffix, and return its row count."""
    if path.suffix == ".parquet":
        return write_parquet(path, table.columns, table.pages, partial(dropped.add, table.name))
    return write_csv(path, table.columns, table.pages)

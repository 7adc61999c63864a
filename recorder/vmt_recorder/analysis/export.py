"""Decisions, trades and step summaries as tables for other programs, written a page at a time."""

import csv
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from vmt_recorder.analysis.sources import Progress, Recording, Source, opened
from vmt_recorder.analysis.spreadsheets import without_formulas
from vmt_recorder.debug.codes import inventory_from
from vmt_recorder.debug.pages import DECISION_COLUMNS, Row
from vmt_recorder.debug.recording import SimulationRecording
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.model.records import RecordingLevel, StepSummary, TradeRecord

Format = Literal["csv", "parquet"]
Pages = Iterable[list[Row]]

_PAGE_ROWS = 10_000
_ROW_GROUP = 50_000
_INVENTORIES = {"carrying": "carrying_inventory", "stored": "home_inventory"}


@dataclass(frozen=True, slots=True)
class _Table:
    """Each row starts with its step."""

    name: str
    columns: dict[str, type]
    pages: Pages


def export_tables(
    recording: Recording,
    folder: Path,
    file_format: Format = "csv",
    *,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[Path, int]:
    """Write the tables that the run holds, all or none. Returns each file's number of rows."""
    if file_format == "parquet" and find_spec("pyarrow") is None:
        raise RecordingError("Parquet needs pyarrow. Run `pip install 'vmt-playback[parquet]'`.")
    write = _write_parquet if file_format == "parquet" else _write_csv
    with opened(recording) as source, file_errors(folder, "write to"):
        tables = {folder / f"{table.name}.{file_format}": table for table in _tables(source)}
        if not overwrite and (taken := next(filter(Path.exists, tables), None)):
            raise RecordingError(f"{taken} exists. Choose another folder, or use --force.")
        folder.mkdir(parents=True, exist_ok=True)
        rows = dict.fromkeys(tables, 0)
        length = source.last_step - source.first_step + 1

        def counted(number: int, path: Path) -> Iterator[list[Row]]:
            for page in tables[path].pages:
                yield page
                rows[path] += len(page)
                if progress:
                    done = page[-1][0] - source.first_step + 1
                    progress(number * length + done, len(tables) * length)

        with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as drafts:
            for number, (path, table) in enumerate(tables.items()):
                write(Path(drafts, path.name), table.columns, counted(number, path))
            for path in tables:
                Path(drafts, path.name).replace(path)
    return rows


def not_exported(recording: Recording) -> str | None:
    """Which tables these files cannot give, and why."""
    with opened(recording) as source:
        if source.level >= RecordingLevel.ECONOMIC:
            return None
        lacking = "Decisions" if source.has_playback else "Decisions and trades"
        return f"{lacking} are left out: they need a .vmtrec at ECONOMIC or above."


def _tables(source: Source) -> Iterator[_Table]:
    first, last = source.first_step, source.last_step
    if source.debug is not None and source.level >= RecordingLevel.ECONOMIC:
        yield _decisions(source.debug, source.world.goods, first, last)
        yield _records("trades", TradeRecord, source.debug.trades(first, last))
        yield _records("steps", StepSummary, source.debug.step_summaries(first, last))
        return
    if source.has_playback:
        yield _records("trades", TradeRecord, source.trades(first, last))
    yield _records("steps", StepSummary, source.exact_summaries(first, last))


def _records(name: str, kind: type, records: Iterator[Any]) -> _Table:
    columns = {key: (*get_args(hint), hint)[0] for key, hint in get_type_hints(kind).items()}
    rows = map(attrgetter(*columns), records)
    return _Table(name, columns, iter(lambda: list(islice(rows, _PAGE_ROWS)), []))


def _decisions(file: SimulationRecording, goods: tuple[str, ...], first: int, last: int) -> _Table:
    """The columns of the view, and then one for each good, which spares users parsing JSON."""
    names = list(DECISION_COLUMNS)
    carrying, stored = map(names.index, _INVENTORIES.values())

    @lru_cache(maxsize=4096)
    def amounts(text: str) -> Row:
        inventory = inventory_from(text)
        return tuple(inventory.get(good, 0) for good in goods)

    def widened(*row: Any) -> Row:
        return row + amounts(row[carrying]) + amounts(row[stored])

    by_good = {f"{field}.{good}": float for field in _INVENTORIES for good in goods}
    pages = file.pages.of_agents("decisions", names, first, last)
    return _Table(
        "decisions", DECISION_COLUMNS | by_good, map(partial(file.pages.convert, widened), pages)
    )


def _write_csv(path: Path, columns: dict[str, type], pages: Pages) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for page in pages:
            writer.writerows(zip(*map(without_formulas, zip(*page, strict=True)), strict=True))


def _write_parquet(path: Path, columns: dict[str, type], pages: Pages) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    kinds = {int: pa.int64(), float: pa.float64(), str: pa.string()}
    schema = pa.schema([(name, kinds[kind]) for name, kind in columns.items()])

    def batch(page: list[Row]) -> Any:
        try:
            return pa.record_batch(list(zip(*page, strict=True)), schema=schema)
        except (pa.ArrowException, OverflowError) as error:
            raise RecordingError(
                f"A value does not fit its column of {path.name}: {error}. Export as CSV instead."
            ) from error

    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        batches = map(batch, pages)
        while group := list(islice(batches, _ROW_GROUP // _PAGE_ROWS)):
            writer.write_table(pa.Table.from_batches(group))

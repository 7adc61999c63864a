"""Deciding what a user's files or DataFrame hold, and `record_table`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.tables import experiments, netlogo
from vmt_recorder.tables.agent_run import RunTables, agent_run
from vmt_recorder.tables.class_market import ClassMarket
from vmt_recorder.tables.class_tables import is_traders_table, is_trades_table, read_class_market
from vmt_recorder.tables.files import TextSource, list_files, open_file
from vmt_recorder.tables.keys import find_id_column
from vmt_recorder.tables.options import ChoiceNeededError, ImportOptions
from vmt_recorder.tables.report import Report
from vmt_recorder.tables.table import (
    FILE_COLUMN,
    ROW_NUMBER_COLUMNS,
    Table,
    describe_files,
    with_mixed_columns_as_text,
)
from vmt_recorder.tables.writing import ImportedRun, import_destination, write_run
from vmt_recorder.wording import join_words

Names = str | Sequence[str]


def record_table(
    table: pd.DataFrame,
    stem: str | Path,
    *,
    mode: Literal["create", "overwrite"] = "create",
    step: str | None = None,
    id: str | None = None,
    kind: str | None = None,
    x: str | None = None,
    y: str | None = None,
    run: object = None,
    keep: Names = (),
    drop: Names = (),
    dates: Literal["day-first", "month-first"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    series_only: bool = False,
) -> Path:
    """Record a table with a row for each agent at each step, and return the `.vmtplay` path.

    The table is read as `vmt import` reads a file, and the keywords are that command's options.
    How each column was read is said on stderr. If `RecordingError` is raised, no file has changed.
    """
    if mode not in ("create", "overwrite"):
        raise RecordingError(f'mode is {mode!r}. A table takes "create" or "overwrite".')
    if not isinstance(table, pd.DataFrame):
        way_out = "Import a file with `vmt import`." if isinstance(table, str | Path) else ""
        raise RecordingError(
            f"The table is a {type(table).__name__}, not a pandas DataFrame. {way_out}".strip()
        )
    destination = import_destination(stem, overwrite=mode == "overwrite")
    columns = {"step": step, "id": id, "kind": kind, "x": x, "y": y}
    options = ImportOptions(
        columns={role: str(name) for role, name in columns.items() if name is not None},
        run=_as_list(run),
        keep=_as_list(keep),
        drop=_as_list(drop),
        dates=dates,
        decimal=decimal,
        series_only=series_only,
        from_python=True,
    )
    imported = _read_tables([Table.from_dataframe(table, "the table", options, Report())])
    path = write_run(imported, destination)
    print_to_stderr("\n".join(imported.report))
    return path


def _as_list(given: Any) -> list[str]:
    """Return one value, several or None as a list of text."""
    values = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return list(map(str, values))


def read_files(paths: Sequence[Path], options: ImportOptions) -> ImportedRun | ClassMarket:
    """Read files, or the files in folders, as one run or as a class's market.

    Raises `RecordingError`, which is a `ChoiceNeededError` if an option would settle it.
    """
    report, files = Report(), list_files(paths)
    are_names_unique = len({path.name for path in files}) == len(files)
    sources = [
        source
        for path in files
        for source in open_file(path, path.name if are_names_unique else str(path), options, report)
    ]
    texts = [source for source in sources if isinstance(source, TextSource)]
    for is_layout, read_layout in (
        (netlogo.is_world_export, netlogo.read_world_exports),
        (experiments.is_ztree_session, experiments.read_ztree_sessions),
    ):
        if matching := list(filter(is_layout, texts)):
            _note_left_out([each.name for each in sources if each not in matching], report)
            return agent_run(read_layout(matching, report))
    tables = _tables_in(sources, report)
    if options.traders is not None:
        path = list_files([options.traders])[0]
        traders = _tables_in(
            open_file(path, path.name, replace(options, sheet=None), report), report
        )
        return read_class_market(_pick(tables, is_trades_table), _pick(traders, is_traders_table))
    if market := _find_class_market(tables):
        return market
    sheets = {source.name for source in texts if source.is_sheet}
    return _read_tables(_choose_sheets(tables, sheets, report))


def _tables_in(sources: Sequence[TextSource | Table], report: Report) -> list[Table]:
    """Read the table in each source. Sheets that hold none are skipped."""
    for source in (each for each in sources if isinstance(each, TextSource)):
        netlogo.check_not_spreadsheet_output(source)
    found = (each if isinstance(each, Table) else each.read_table(report) for each in sources)
    if not (tables := [table for table in found if table is not None]):
        raise RecordingError(f"Found no table in {join_words([each.name for each in sources])}.")
    return tables


def _pick(tables: list[Table], is_wanted: Any) -> Table:
    """Return those of `tables` that look as wanted, as one, or else the first."""
    return _join(list(filter(is_wanted, tables)) or tables[:1])


def _find_class_market(tables: list[Table]) -> ClassMarket | None:
    """Return the market if the tables are a class's. Ask for the other if there is only one."""
    trades = list(filter(is_trades_table, tables))
    traders = [each for each in tables if is_traders_table(each) and each not in trades]
    if trades and len(tables) == 2:
        traders = [each for each in tables if each is not trades[0] and each not in trades]
    if trades and traders:
        others = (each.name for each in tables if each not in trades + traders)
        _note_left_out(list(others), tables[0].report)
        return read_class_market(_join(trades), _join(traders))
    options = tables[0].options
    if options.columns.keys() & {"step", "id"} or options.series_only:
        return None
    if trades:
        raise ChoiceNeededError(
            f"{trades[0].name} has a class’s trades, which need the table of its traders.",
            f"Name that with {options.flag('traders', 'FILE')}.",
            "traders",
            "Drop the traders’ table here, or type its path",
        )
    if len(traders) == len(tables) and not traders[0].find("step"):
        raise ChoiceNeededError(
            f"{traders[0].name} has a class’s traders, which need the table of their trades.",
            "Give both files.",
            "trades",
            "Drop the table of trades here, or type its path",
        )
    return None


def _choose_sheets(tables: list[Table], sheets: set[str], report: Report) -> list[Table]:
    """Leave out the sheets that have no steps. Ask which to read if several have agents."""
    notes = [each for each in tables if each.name in sheets and not each.find("step")]
    if len(notes) < len(tables):
        _note_left_out([each.name for each in notes], report)
        tables = [each for each in tables if each not in notes]
    with_agents = [each.name for each in tables if each.name in sheets and find_id_column(each)]
    if with_agents[1:]:
        raise ChoiceNeededError(
            f"Several sheets have agents: {join_words(with_agents)}.",
            f"Pick one with {tables[0].options.flag('sheet', 'NAME')}.",
            "sheet",
            "Type the name of the sheet to open",
        )
    return tables


def _note_left_out(names: list[str], report: Report) -> None:
    if names:
        report.notes.append(f"Left out, as no part of the run: {join_words(names)}.")


def _read_tables(tables: list[Table]) -> ImportedRun:
    """Read the tables that have ids as agents, and any others as the model's series."""
    tables = list(map(experiments.with_row_for_each_round, tables))
    if tables[0].options.series_only:
        return agent_run(RunTables(None, [_join(list(map(_with_row_numbers, tables)))]))
    agents = list(filter(find_id_column, tables)) or tables
    series = [_with_row_numbers(each) for each in tables if each not in agents]
    return agent_run(RunTables(_join(agents), series))


def _with_row_numbers(table: Table) -> Table:
    """Give a table of series that has no steps a column that numbers its rows."""
    if table.find("step") or {*ROW_NUMBER_COLUMNS} & {*table.columns}:
        return table
    return table.with_data(table.data.assign(**{ROW_NUMBER_COLUMNS[0]: np.arange(len(table))}))


def _join(tables: list[Table]) -> Table:
    """Return the rows of several tables as one, with a column that names each row's file."""
    if len(tables) == 1:
        return tables[0]
    first = tables[0]
    parts = {
        table.name: table.data.rename(columns=lambda name: first.named(name) or name)
        for table in tables
    }
    data = pd.concat(parts)
    if not any(table.has_types for table in tables):
        data = with_mixed_columns_as_text(data)
    if FILE_COLUMN not in data:
        data[FILE_COLUMN] = data.index.get_level_values(0).map(lambda name: Path(name).stem)
    marks = {table.decimal for table in tables} - {None}
    decimal = marks.pop() if len(marks) == 1 else None
    return replace(first, name=describe_files(list(parts)), data=data, decimal=decimal)

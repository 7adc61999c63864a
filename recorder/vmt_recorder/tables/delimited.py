"""Reading delimited text, such as CSV: finding its separator and header, and then its rows."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from vmt_recorder.errors import RecordingError
from vmt_recorder.tables.column_names import KNOWN_NAMES, simplify
from vmt_recorder.tables.numbers import MISSING_WORDS, possible_values, proven_mark
from vmt_recorder.tables.options import ImportOptions
from vmt_recorder.tables.report import Report
from vmt_recorder.tables.table import Table, check_column_names

SAMPLE_CHARACTERS = 2**20
"""How much of the start of a file is looked at to choose how to read it."""

_SEPARATORS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 50
_SAMPLE_ROWS = 200
_NO_DECIMAL_MARK = "\x01"
"""Makes pandas leave all but whole numbers as text, for `parse_numbers` to read."""
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d*)?([eE][+-]?\d+)?", re.ASCII)
_TOTALS_WORD = re.compile(r"(grand )?(totals?|sum|mean|average)\W*", re.IGNORECASE)


class _Header(NamedTuple):
    """A row that may be a table's header. Of several, the one that sorts highest is."""

    known_names: int
    words: int
    separator: str
    number: int
    """The number of rows above it."""


def read_delimited(
    source: Path | str, name: str, start: str, options: ImportOptions, report: Report
) -> Table | None:
    """Read a file, or text, that begins with `start`. Return None if it holds no table."""
    if len(start) >= SAMPLE_CHARACTERS:
        start = start[: max(start.rfind("\n"), start.rfind("\r"))]
    header = _find_header(start, _SEPARATORS, options) or _find_header(start, " ", options)
    if header is None:
        return None
    given, *sample = _split_rows(start, header.separator, header.number + _SAMPLE_ROWS)[
        header.number :
    ]
    samples = [set(cells) for _, *cells in zip_longest(given, *sample, fillvalue="")]
    names = [" ".join(name.split()) for name in given] + [""] * (len(samples) - len(given))
    check_column_names(list(filter(None, names)), name)
    mark = proven_mark(possible_values(cell) for cells in samples for cell in cells)
    data = _read_rows(source, header, samples, options.decimal or mark, options.encoding, name)
    data.index += header.number + 2
    table = Table(name, data, options, report, mark, may_use_commas=header.separator != ",")
    return _without_other_rows(_with_names(table, names))


def _split_rows(text: str, separator: str, count: int) -> list[list[str]]:
    """Split the first `count` rows of delimited text into cells."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    found: list[list[str]] = []
    # A quotation mark that is never closed makes one huge cell, which pandas will report.
    with suppress(csv.Error):
        found.extend(islice(rows, count))
    return found


def _find_header(start: str, separators: str, options: ImportOptions) -> _Header | None:
    """Return the row, and the separator, that give the most names of columns that are known."""
    known = KNOWN_NAMES.union(map(simplify, options.columns.values()))
    found = []
    for separator in separators:
        rows = _split_rows(start, separator, _MAX_ROWS_ABOVE_HEADER)
        rows = [[cell for cell in row if cell.strip()] for row in rows]
        width = max(map(len, rows), default=0)
        for number, row in enumerate(rows if width > 1 else ()):
            words = [cell for cell in row if not possible_values(cell)]
            if 2 * len(words) >= width and 2 * len(words) > len(row) >= min(width - 1, 2):
                count = len(known.intersection(map(simplify, words)))
                found.append(_Header(count, len(words), separator, number))
    return max(found, key=lambda header: header[:2], default=None)


def _read_rows(
    source: Path | str,
    header: _Header,
    samples: list[set[str]],
    mark: str | None,
    encoding: str | None,
    name: str,
) -> Any:
    """Read the rows below the header, given a sample of each column. Empty rows are kept."""
    is_numeric = [_are_plain_numbers(cells) for cells in samples]
    decimal = {"point": ".", "comma": ","}.get(mark or ("point" if header.separator == "," else ""))
    try:
        return pd.read_csv(
            source if isinstance(source, Path) else io.StringIO(source),
            sep=header.separator,
            header=None,
            names=range(len(samples)),
            skiprows=header.number + 1,
            # A category keeps the text of "007", and is the quickest way to read repeated words.
            dtype={column: "category" for column, each in enumerate(is_numeric) if not each},
            na_values={n: MISSING_WORDS if each else [""] for n, each in enumerate(is_numeric)},
            keep_default_na=False,
            decimal=decimal if decimal not in (None, header.separator) else _NO_DECIMAL_MARK,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            encoding=encoding or "utf-8-sig",
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells_error(f"Row {int(line[1]):,} of {name}") from None
        raise RecordingError(
            f"{name} has a quotation mark that is never closed, or is not a table."
        ) from None


def _are_plain_numbers(cells: set[str]) -> bool:
    """Return whether a column's sample has numbers that lose nothing as floats, and no words."""
    present = cells.difference(MISSING_WORDS)
    return bool(present) and all(map(_PLAIN_NUMBER.fullmatch, present))


def _too_many_cells_error(row: str) -> RecordingError:
    return RecordingError(
        f"{row} has more cells than the header has names. Name every column, and put quotation "
        "marks around a value that has the separator in it, such as 12,5."
    )


def _with_names(table: Table, names: list[str]) -> Table:
    """Name the columns, and drop the empty ones that have no name. The first may have none."""
    data = table.data.set_axis(names, axis=1)
    is_kept = [bool(name or data.iloc[:, n].notna().any()) for n, name in enumerate(names)]
    for number, name in enumerate(names):
        if is_kept[number] and not name and any(is_kept[:number]):
            row = data.iloc[:, number].first_valid_index()
            raise _too_many_cells_error(table.describe_row(row))
    return table.with_data(data if all(is_kept) else data.loc[:, is_kept])


def _without_other_rows(table: Table) -> Table:
    """Drop the rows that hold no data: empty ones, repeats of the header, and a row of totals."""
    data, first = table.data, table.data.iloc[:, 0]
    if first.hasnans:
        data = data.dropna(how="all")
    if not pd.api.types.is_numeric_dtype(first):
        rows = data[data.iloc[:, 0] == first.name]
        data = data.drop(rows.index[(rows.astype(str) == data.columns).mean(axis=1) > 0.5])
    while len(data):
        cells = data.iloc[-1].dropna()
        label = str(cells.iloc[0]).strip() if len(cells) else ""
        is_total = _TOTALS_WORD.fullmatch(label) and (data[cells.index[0]] == label).sum() == 1
        if is_total:
            row = table.describe_row(data.index[-1])
            table.report.notes.append(f"{row} is taken for a row of totals, and left out.")
        elif len(cells) > 1 or label not in ("", "```"):
            break
        data = data.iloc[:-1]
    return table.with_data(data)

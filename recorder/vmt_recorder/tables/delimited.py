"""Reading delimited text, such as CSV: finding its separator and header, and then its rows."""

import csv
import io
import re
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np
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
    is_padded: bool
    """Whether spaces follow some separators. Looking for them slows pandas by a third."""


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
    types = list(map(_column_type, samples))
    read = partial(_read_rows, source, name, header, options.decimal or mark, options.encoding)
    data = read(types)
    if any(are_mixed := [each == np.dtype(object) for each in data.dtypes]):
        # Words came after the sample, and pandas has turned only some of the cells into numbers.
        data = read(["str" if mixed else own for own, mixed in zip(types, are_mixed, strict=True)])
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
        width, is_padded = (
            max(map(len, rows), default=0),
            f"{separator} " in start or separator == " ",
        )
        for number, row in enumerate(rows if width > 1 else ()):
            words = [cell for cell in row if not possible_values(cell)]
            if 2 * len(words) >= width and 2 * len(words) > len(row) >= min(width - 1, 2):
                count = len(known.intersection(map(simplify, words)))
                found.append(_Header(count, len(words), separator, number, is_padded))
    return max(found, key=lambda header: header[:2], default=None)


def _read_rows(
    source: Path | str,
    name: str,
    header: _Header,
    mark: str | None,
    encoding: str | None,
    types: list[str | None],
) -> Any:
    """Read the rows below the header, with empty ones. A column with no type has numbers."""
    decimal = {"point": ".", "comma": ","}.get(mark or ("point" if header.separator == "," else ""))
    try:
        with catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                source if isinstance(source, Path) else io.StringIO(source),
                sep=header.separator,
                header=None,
                names=range(len(types)),
                skiprows=header.number + 1,
                dtype={column: each for column, each in enumerate(types) if each},
                na_values={n: [""] if each else MISSING_WORDS for n, each in enumerate(types)},
                keep_default_na=False,
                decimal=decimal if decimal not in (None, header.separator) else _NO_DECIMAL_MARK,
                skipinitialspace=header.is_padded,
                skip_blank_lines=False,
                compression=None,
                encoding=encoding or "utf-8-sig",
            )
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells_error(f"Row {int(line[1]):,} of {name}") from None
        raise RecordingError(
            f"{name} has a quotation mark that is never closed, or is not a table."
        ) from None


def _column_type(sample: set[str]) -> str | None:
    """Return the pandas type in which to read a column, or None if it has only plain numbers."""
    present = sample.difference(MISSING_WORDS)
    if present and all(map(_PLAIN_NUMBER.fullmatch, present)):
        return None
    # A category is the quickest way to read repeated words, but may turn "007" into 7.
    return "category" if present and not any(map(possible_values, present)) else "str"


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
    is_text = not pd.api.types.is_numeric_dtype(first)
    if is_text and (spaces := [each for each in first.unique() if str(each).isspace()]):
        # A line of nothing but spaces is read as a first cell.
        data = data.assign(**{first.name: (first := first.mask(first.isin(spaces)))})
    if first.hasnans:
        data = data.dropna(how="all")
    if is_text:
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

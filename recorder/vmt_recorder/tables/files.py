"""Opening a user's files: text, workbooks and Parquet, and the layouts of particular programs."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.hosts.text_ids import natural_sort_key
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX, TABLE_SUFFIXES
from vmt_recorder.tables.delimited import SAMPLE_CHARACTERS, read_delimited
from vmt_recorder.tables.options import ChoiceNeededError, ImportOptions
from vmt_recorder.tables.report import Report
from vmt_recorder.tables.table import Table, unambiguous_text
from vmt_recorder.wording import format_file_size, install_advice, join_words, match_name

MAX_IMPORT_BYTES = 4 * 10**9
MAX_WORKBOOK_BYTES = 200 * 10**6
MAX_IMPORT_FILES = 20_000

_WORKBOOK_MAGICS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET_MAGIC = b"PAR1"


class TextSource(NamedTuple):
    """A text file, or a workbook's sheet as CSV. `content` is the file's path or the text."""

    name: str
    content: Path | str
    start: str
    options: ImportOptions
    is_sheet: bool = False

    def read_text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        with _reading_text(self.content, self.options):
            return self.content.read_text(self.options.encoding or "utf-8-sig")

    def read_table(self, report: Report) -> Table | None:
        """Return the table in the text, or None for a sheet that holds none."""
        with _reading_text(Path(self.name), self.options):
            table = read_delimited(self.content, self.name, self.start, self.options, report)
        if table is None and not self.is_sheet:
            raise RecordingError(
                f"Found no table in {self.name}. It needs a row that names the columns, and rows "
                "of values below that."
            )
        return table


def list_files(paths: Sequence[Path]) -> list[Path]:
    """Return `paths` with each folder replaced by its tables, in the order of their numbers."""
    files = []
    for path in paths:
        with file_errors(path, "read"):
            inside = [each for each in path.iterdir() if _is_table(each)] if path.is_dir() else None
            if inside == []:
                raise RecordingError(f"{path} has no CSV, Excel or Parquet file in it.")
            files += inside or [path]
    if len(files) > MAX_IMPORT_FILES:
        raise RecordingError(f"That is {len(files):,} files. The limit is {MAX_IMPORT_FILES:,}.")
    for path in files:
        if path.suffix.lower() in (PLAYBACK_SUFFIX, DEBUG_SUFFIX):
            raise RecordingError(f"{path} is a recording already. Open it with vmt-playback.")
        if not os.path.isfile(path):  # noqa: PTH113
            raise RecordingError(f"There is no file {path}. Check the name and the folder.")
    _check_size(sum(path.stat().st_size for path in files), MAX_IMPORT_BYTES, "an import")
    return sorted(dict.fromkeys(files), key=lambda path: natural_sort_key(str(path)))


def open_file(
    path: Path, name: str, options: ImportOptions, report: Report
) -> list[TextSource | Table]:
    """Return a file's text, each of its sheets, or its Parquet table, whatever its suffix."""
    with file_errors(path, "read"), path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise RecordingError(f"{path} is empty. Save or export it again.")
    if magic == _PARQUET_MAGIC:
        return [_read_parquet(path, name, options, report)]
    if magic in _WORKBOOK_MAGICS:
        return list(_read_sheets(path, name, options))
    with _reading_text(path, options), path.open(encoding=options.encoding or "utf-8-sig") as text:
        return [TextSource(name, path, text.read(SAMPLE_CHARACTERS), options)]


def _is_table(path: Path) -> bool:
    """Return whether a folder's entry is a table, and not a hidden file or one of Excel's locks."""
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        sizes = f"{format_file_size(size)}, and {what} may be {format_file_size(limit)}"
        raise RecordingError(f"That is {sizes}. Export fewer steps or runs.")


@contextmanager
def _reading_text(path: Path, options: ImportOptions) -> Iterator[None]:
    """Turn a failure to read or decode a text file into a message."""
    try:
        codecs.lookup(encoding := options.encoding or "UTF-8").name.encode(encoding)
    except LookupError:
        raise RecordingError(f"There is no text encoding called {options.encoding!r}.") from None
    try:
        with file_errors(path, "read"):
            yield
    except UnicodeError:
        raise ChoiceNeededError(
            f"{path.name} is not {encoding} text. Save it as “CSV UTF-8” or as a workbook.",
            f"Or name its encoding, such as {options.flag('encoding', 'cp1252')}.",
            "encoding",
            "Or type its encoding, such as cp1252 or utf-16",
        ) from None


def _read_sheets(path: Path, name: str, options: ImportOptions) -> Iterator[TextSource]:
    """Yield each of a workbook's sheets, or the one that the user chose, as CSV."""
    _check_size(path.stat().st_size, MAX_WORKBOOK_BYTES, "a workbook")
    try:
        with path.open("rb") as file:
            sheets = pd.read_excel(
                file, None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except Exception as error:
        raise RecordingError(f"{path} cannot be read as a workbook: {error}.") from error
    names = list(sheets)
    if options.sheet is not None and len(names) > 1:
        if (chosen := match_name(options.sheet, names)) is None:
            raise RecordingError(
                f"{path} has no sheet {options.sheet!r}. It has {join_words(names)}."
            )
        names = [chosen]
    for title in names:
        text = sheets[title].map(unambiguous_text).to_csv(header=False, index=False)
        label = f"{name} ({title})" if len(sheets) > 1 else name
        yield TextSource(label, text, text[:SAMPLE_CHARACTERS], options, len(names) > 1)


def _read_parquet(path: Path, name: str, options: ImportOptions, report: Report) -> Table:
    try:
        data = pd.read_parquet(path)
    except ImportError:
        raise RecordingError(f"Reading {path} needs pyarrow. {install_advice('parquet')}") from None
    except Exception as error:
        raise RecordingError(f"{path} cannot be read as a Parquet file: {error}") from error
    table = Table.from_dataframe(data, name, options, report)
    table.data.index += 1
    return table

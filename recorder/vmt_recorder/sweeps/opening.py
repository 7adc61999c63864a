"""Opening the folder of an earlier sweep, from its table of results."""

import csv
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.run.files import resolve_run_path
from vmt_recorder.sweeps.measures import SweepRun
from vmt_recorder.sweeps.results import TABLE_NAME, SweepResult

_FORMULA_ESCAPE = re.compile(r"^'(?=[\t\r\n]|\s*[-=+@])")


def is_sweep(path: Path) -> bool:
    """Return whether a path names a sweep's folder or its table, and not a recording."""
    return path.name == TABLE_NAME or resolve_run_path(path).is_dir()


def open_sweep(folder: str | Path) -> SweepResult:
    """Return the result of the sweep in a folder, with every run that its table lists."""
    path = Path(folder) if Path(folder).name == TABLE_NAME else Path(folder, TABLE_NAME)
    with file_errors(path, "read"):
        if not path.is_file():
            raise RecordingError(
                f"{path.parent} is not a sweep: it has no {TABLE_NAME}. If a sweep is running "
                "there, wait for it. If one was killed, run it again to finish it."
            )
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                table = list(csv.reader(file))
            headings, *rows = ([_FORMULA_ESCAPE.sub("", cell) for cell in row] for row in table)
            runs = [_parse_row(headings, row, path.parent) for row in rows if row]
        except (ValueError, KeyError, csv.Error):
            raise RecordingError(
                f"{path} is not the table of a sweep. If it was edited, run the sweep again: "
                "that rewrites the table, and keeps the finished runs."
            ) from None
    return SweepResult(runs, path, len(runs))


def _parse_row(headings: list[str], row: list[str], folder: Path) -> SweepRun:
    """Return the run in a row, whose columns are its setting, seed, measures, file and error."""
    cells, keys = dict(zip(headings, row, strict=True)), headings[: headings.index("seed")]
    setting = {}
    for key in keys:
        plain = key.removeprefix("vary.")
        setting[plain if plain in headings else key] = _parse_cell(cells.pop(key))
    seed, file, error = int(cells.pop("seed")), Path(cells.pop("file")).name, cells.pop("error")
    measures = {name: _parse_cell(cell) if cell else None for name, cell in cells.items()}
    return SweepRun(setting, seed, measures, error or None, folder / file if file else None)


def _parse_cell(text: str) -> Any:
    """Return the number or boolean that was written as `text`, or else the text."""
    for kind in (int, float):
        with suppress(ValueError):
            if str(value := kind(text)) == text:
                return value
    return {"True": True, "False": False}.get(text, text)

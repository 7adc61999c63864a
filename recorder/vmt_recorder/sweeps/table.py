"""The sweep's table: a row a run."""

import csv
from collections.abc import Sequence
from pathlib import Path

from vmt_recorder.analysis.spreadsheets import without_formulas
from vmt_recorder.errors import file_errors
from vmt_recorder.replacing import put_in_place
from vmt_recorder.sweeps.measures import BUILT_IN
from vmt_recorder.sweeps.results import SweepRun


def write_table(runs: Sequence[SweepRun], path: Path, scratch: Path) -> None:
    """Written in `scratch` first, so that an interruption leaves the earlier table whole."""
    keys = list(runs[0].setting) if runs else []
    measures = list(dict.fromkeys([*BUILT_IN, *(name for run in runs for name in run.measures)]))
    own = ["seed", *measures, "file", "error"]
    headings = [*(f"vary.{key}" if key in own else key for key in keys), *own]
    rows = (
        [
            *(run.setting[key] for key in keys),
            run.seed,
            *map(run.measures.get, measures),
            run.file and run.file.name,
            run.error,
        ]
        for run in runs
    )
    draft = scratch / path.name
    with file_errors(path, "write"):
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(without_formulas(headings))
            writer.writerows(map(without_formulas, rows))
        put_in_place({path: draft})

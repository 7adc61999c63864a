"""The `vmt export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import ForceOption, RunArgument, progress, say, show


class TableFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"


def export(
    run: RunArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the tables.")
    ],
    file_format: Annotated[
        TableFormat, typer.Option("--format", case_sensitive=False, help="The file format.")
    ] = TableFormat.CSV,
    force: ForceOption = False,
) -> None:
    """Write a run's decisions, trades and step summaries as tables."""
    from vmt_recorder.analysis.export import export_tables, not_exported
    from vmt_recorder.run.run import open_run
    from vmt_recorder.wording import counted

    omissions: list[str] = []
    with open_run(run) as opened:
        with progress("Exporting") as report:
            written = export_tables(
                opened,
                output,
                file_format.value,
                overwrite=force,
                progress=report,
                on_omission=omissions.append,
            )
        for notice in filter(None, (opened.notice, not_exported(opened), *omissions)):
            say(notice)
    for path, rows in written.items():
        show(f"{path} ({counted(rows, 'row')})")

"""The `vmt export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import ForceOption, RunArgument, print_message, print_result, progress_bar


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
    """Write a run's decisions, trades, links and series as tables."""
    from vmt_recorder.analysis import describe_missing_tables, export_tables
    from vmt_recorder.run import open_reader
    from vmt_recorder.wording import format_count

    omissions: list[str] = []
    with open_reader(run) as opened:
        with progress_bar("Exporting") as report:
            written = export_tables(
                opened,
                output,
                file_format.value,
                overwrite=force,
                progress=report,
                on_omission=omissions.append,
            )
        for notice in filter(None, (opened.notice, describe_missing_tables(opened), *omissions)):
            print_message(notice)
    for path, rows in written.items():
        print_result(f"{path} ({format_count(rows, 'row')})")

"""The `vmt import` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vmt_cli.terminal import (
    OUTPUT_STEM_OPTION,
    BadInputError,
    ForceOption,
    print_message,
    print_result,
    print_table,
)

_READING = "How to read the table"


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=text, rich_help_panel=_READING)


def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="CSV, Excel or Parquet tables, NetLogo worlds, a z-Tree session, or a folder.",
        ),
    ],
    output: Annotated[Path, OUTPUT_STEM_OPTION],
    traders: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A class’s traders. The other file has its trades."),
    ] = None,
    robots: Annotated[
        bool, typer.Option("--robots", help="Also write STEM-robots: the market, with robots.")
    ] = False,
    force: ForceOption = False,
    step: Annotated[str | None, _option("step", "COLUMN", "The step, time or date.")] = None,
    agent: Annotated[str | None, _option("id", "COLUMN", "The agent’s id.")] = None,
    kind: Annotated[str | None, _option("kind", "COLUMN", "The agent’s kind.")] = None,
    x: Annotated[str | None, _option("x", "COLUMN", "The position from left to right.")] = None,
    y: Annotated[str | None, _option("y", "COLUMN", "The position from bottom to top.")] = None,
    columns: Annotated[
        list[str] | None,
        _option("column", "ROLE=COLUMN", "A column of a class’s tables, as in price=Paid."),
    ] = None,
    run: Annotated[
        list[str] | None, _option("run", "VALUE", "The run to pick. It may be COLUMN=VALUE.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        _option("keep", "COLUMN", "Keep it with the agents, though it is personal or a series."),
    ] = None,
    drop: Annotated[list[str] | None, _option("drop", "COLUMN", "Leave it out.")] = None,
    dates: Annotated[str | None, _option("dates", "ORDER", "day-first or month-first.")] = None,
    decimal: Annotated[str | None, _option("decimal", "MARK", "point or comma.")] = None,
    sheet: Annotated[str | None, _option("sheet", "NAME", "The workbook’s sheet.")] = None,
    encoding: Annotated[
        str | None, _option("encoding", "NAME", "The text’s encoding, if it is not UTF-8.")
    ] = None,
    series_only: Annotated[
        bool,
        typer.Option(
            "--series-only", help="The table has no agents, only series.", rich_help_panel=_READING
        ),
    ] = False,
) -> None:
    """Make a run from tables, from another program's files, or from a class's double auction."""
    from vmt_cli.importing import import_files
    from vmt_recorder.signatures import strip_run_suffix
    from vmt_recorder.tables import ImportOptions
    from vmt_recorder.wording import describe_saved_recording, format_command

    named = {"step": step, "id": agent, "kind": kind, "x": x, "y": y}
    options = ImportOptions(
        columns={role: name for role, name in named.items() if name}
        | _parse_columns(columns or []),
        run=run or (),
        keep=keep or (),
        drop=drop or (),
        dates=dates,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        series_only=series_only,
        traders=traders,
    )
    result = import_files(files, options, output, robots=robots, force=force)
    print_result("\n".join(result.report))
    if result.rounds:
        print_table(*result.rounds)
    for path in result.saved:
        print_result(describe_saved_recording(path))
    beside = ["--compare", strip_run_suffix(result.robots)] if result.robots else []
    print_message(
        f"See it: {format_command('vmt-playback', strip_run_suffix(result.run), *beside)}"
    )


def _parse_columns(pairs: list[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        role, _, name = (part.strip() for part in pair.partition("="))
        if not (role and name):
            raise BadInputError(f"--column takes ROLE=COLUMN, such as price=Paid, not {pair!r}.")
        columns[role.lower()] = name
    return columns

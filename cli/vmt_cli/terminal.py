"""The commands' shared options and output: results on stdout, everything else on stderr."""

import json
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

EXIT_FINDING = 1
"""The exit status of a command that found a problem or a difference."""
EXIT_BAD_INPUT = 2

RunArgument = Annotated[
    Path, typer.Argument(metavar="RUN", help="Either file of a recording, or their common stem.")
]
ScenarioArgument = Annotated[
    str, typer.Argument(help="A name from `vmt scenarios`, or a TOML file.")
]
OUTPUT_STEM_OPTION = typer.Option(
    "--output", "-o", metavar="STEM", help="Write STEM.vmtplay and STEM.vmtrec."
)
LevelOption = Annotated[
    str | None,
    typer.Option(help="How much to record: SUMMARY, ECONOMIC (the default), FULL_DEBUG or TRACE."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite existing files.")]
ThemeOption = Annotated[str | None, typer.Option(metavar="T", help="The theme: dark or light.")]
PanelOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The side panel: a diagram, such as price, or none."),
]
ColorByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Colour agents by this state or attribute.")
]
SizeByOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Size agents by this attribute.")
]
XOption = Annotated[
    str | None, typer.Option("--x", metavar="NAME", help="Place agents left to right by this.")
]
YOption = Annotated[
    str | None, typer.Option("--y", metavar="NAME", help="Place agents bottom to top by this.")
]
OpeningStepOption = Annotated[int | None, typer.Option(metavar="N", help="Open at this step.")]
SelectOption = Annotated[str | None, typer.Option(metavar="ID", help="Select by id or label.")]
BesideOption = Annotated[
    Path | None,
    typer.Option(metavar="RUN", help="Show this run beside it: its fork, or any other."),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Do not compare this value, as it differs on every run."),
]
ScriptOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="The script that made the run, which is then run again."),
]
WhereOption = Annotated[
    str | None, typer.Option(metavar="CONDITION", help="Dim the agents that do not match this.")
]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class BadInputError(Exception):
    """A command-line argument is invalid."""


def _replace_control_characters(text: str) -> str:
    # A name in an untrusted recording must not be able to send escape codes to the terminal.
    return _CONTROL_CHARACTERS.sub("?", text)


def print_message(message: str) -> None:
    """Print a message for the user on stderr."""
    typer.echo(_replace_control_characters(message), err=True)


def print_result(result: str) -> None:
    """Print a command's result on stdout."""
    typer.echo(_replace_control_characters(result))


def print_json(result: object) -> None:
    """Print plain data as strict JSON, in which a number that is not finite is null."""
    finite = json.loads(json.dumps(result), parse_constant=lambda _: None)
    typer.echo(json.dumps(finite, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*map(str, headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_replace_control_characters(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200, markup=False).print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar if stderr is a terminal, and yield its callback `(done, total)`."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
    from rich.progress import TimeRemainingColumn as TimeLeft

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeLeft())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(_replace_control_characters(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def parse_toml_value(text: str) -> Any:
    """Parse `text` as a TOML value, or return it unchanged if it is not one."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (RecursionError, ValueError):
        return text


def parse_settings(
    given: dict[str, Any], settings: list[str], *, keep_case: bool = False
) -> dict[str, Any]:
    """Parse each KEY=VALUE of `--set`, and return them merged with the overrides in `given`."""
    overrides = dict(given)
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if not (key and value):
            raise BadInputError(f"--set takes KEY=VALUE, such as tax=40, not {setting!r}.")
        name = key if keep_case else key.lower()
        if name in overrides:
            raise BadInputError(f"{key} is given twice. Give it once.")
        overrides[name] = parse_toml_value(value)
    return overrides


def parse_size(text: str, option: str) -> tuple[int, int]:
    """Parse text such as 1280x720 into a width and a height. `option` is named in errors."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise BadInputError(f"{option} takes a width and a height, such as 40x30, not {text!r}.")
    return int(match[1]), int(match[2])

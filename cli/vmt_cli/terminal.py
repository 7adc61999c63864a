"""How commands talk: results on stdout, progress and messages on stderr, text never as markup."""

import json
import re
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

FINDING = 1
BAD_INPUT = 2

RunArgument = Annotated[
    Path, typer.Argument(metavar="RUN", help="Either file of a recording, or their common stem.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace what is already there.")]
ThemeOption = Annotated[str | None, typer.Option(metavar="T", help="dark or light.")]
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

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class BadInputError(Exception):
    """An argument that a command cannot work with."""


def _printable(text: str) -> str:
    # A name inside a stranger's recording must not be able to drive the terminal.
    return _CONTROL_CHARACTERS.sub("?", text)


def say(message: str) -> None:
    """Print a message for the person, on stderr."""
    typer.echo(_printable(message), err=True)


def show(result: str) -> None:
    """Print a result, on stdout."""
    typer.echo(_printable(result))


def show_json(result: object) -> None:
    """Print plain data as strict JSON, in which a number that is not finite is null."""
    finite = json.loads(json.dumps(result), parse_constant=lambda _: None)
    typer.echo(json.dumps(finite, indent=2))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*map(str, headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200, markup=False).print(table)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar with the time left, on a terminal only. Yields `report(done, total)`."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
    from rich.progress import TimeRemainingColumn as TimeLeft

    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeLeft())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(_printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def as_toml(text: str) -> Any:
    """A value as a scenario file would have it or, failing that, the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (RecursionError, ValueError):
        return text


def parse_settings(given: dict[str, Any], settings: list[str]) -> dict[str, Any]:
    """What is `given` already, and each KEY=VALUE of `--set`."""
    overrides = dict(given)
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if not (key and value):
            raise BadInputError(f"--set takes KEY=VALUE, such as tax=40, not {setting!r}.")
        if key.lower() in overrides:
            raise BadInputError(f"{key} is given twice. Give it once.")
        overrides[key.lower()] = as_toml(value)
    return overrides


def parse_size(text: str, option: str) -> tuple[int, int]:
    """Width and height from text such as 1280x720."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
    if not match:
        raise BadInputError(f"{option} takes a width and a height, such as 40x30, not {text!r}.")
    return int(match[1]), int(match[2])

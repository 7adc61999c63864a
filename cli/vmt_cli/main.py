"""The three installed programs. Commands import what is heavy only when they run."""

import importlib
import io
import pkgutil
import sys
from collections.abc import Callable

import typer

from vmt_cli import commands
from vmt_cli.terminal import BAD_INPUT, BadInputError, say


def vmt() -> None:
    run_program(subcommands())


def vmt_playback() -> None:
    run_program(single_command("playback"))


def vmt_explorer() -> None:
    run_program(single_command("explorer"))


def subcommands() -> typer.Typer:
    app = _new_app("Record agent-based economies, and find out what happened in them.")
    for module in pkgutil.iter_modules(commands.__path__):
        app.command()(_function(commands.__name__, module.name))
    return app


def single_command(name: str) -> typer.Typer:
    app = _new_app(None)
    app.command()(_function("vmt_cli", name))
    return app


def _new_app(summary: str | None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=summary is not None,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _function(package: str, name: str) -> Callable[..., None]:
    function: Callable[..., None] = getattr(importlib.import_module(f"{package}.{name}"), name)
    return function


def run_program(program: Callable[[], object]) -> None:
    """Call `program`. Bad input ends in a message and exit status 2, with no traceback."""
    # Redirected on Windows, stdout would take only the letters of one code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        program()
    except Exception as error:
        if not isinstance(error, _input_errors()):
            raise
        say(f"Error: {error}")
        sys.exit(BAD_INPUT)


def _input_errors() -> tuple[type[Exception], ...]:
    from vmt_recorder import RecordingError
    from vmt_sim import ScenarioError

    return BadInputError, RecordingError, ScenarioError, OSError

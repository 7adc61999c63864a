"""The entry points of `vmt`, `vmt-playback` and `vmt-explorer`.

This module imports almost nothing until Ctrl-C is being handled, and commands import slow modules
only when they run.
"""

from __future__ import annotations

import sys

from vmt_cli.ctrl_c import QuietInterrupts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import typer


def vmt() -> None:
    """Run the `vmt` command-line program."""
    run_program(lambda: subcommands()())


def vmt_playback() -> None:
    """Run the `vmt-playback` program, which plays recordings and lessons in a window."""
    run_program(lambda: single_command("playback")())


def vmt_explorer() -> None:
    """Run the `vmt-explorer` program, which shows a recording in the browser."""
    run_program(lambda: single_command("explorer")())


def subcommands() -> typer.Typer:
    """Build the `vmt` application, with a subcommand for each module in `commands`."""
    import pkgutil

    from vmt_cli import commands

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    summary = "Record agent-based economies, and find out what happened in them."
    return _build_app(commands.__name__, names, summary)


def single_command(name: str) -> typer.Typer:
    """Build an application whose only command is the function `name` in `vmt_cli.<name>`."""
    return _build_app("vmt_cli", [name])


def _build_app(package: str, names: list[str], summary: str | None = None) -> typer.Typer:
    """Build an application from modules of `package`, each with a function of its own name."""
    import importlib

    import typer

    app = typer.Typer(
        help=summary,
        no_args_is_help=summary is not None,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        app.command()(getattr(importlib.import_module(f"{package}.{name}"), name))
    return app


def run_program(program: Callable[[], object]) -> None:
    """Call `program`. Bad input ends with status 2 and Ctrl-C with 130, both with no traceback."""
    with QuietInterrupts() as interrupts:
        # On Windows, a redirected stdout would accept only the characters of one code page.
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace")
        try:
            program()
        except Exception as error:
            if interrupts.was_interrupted or not isinstance(error, _input_error_types()):
                raise
            from vmt_cli.terminal import EXIT_BAD_INPUT, print_message

            print_message(f"Error: {error}")
            sys.exit(EXIT_BAD_INPUT)


def _input_error_types() -> tuple[type[Exception], ...]:
    from vmt_cli.terminal import BadInputError
    from vmt_recorder import RecordingError
    from vmt_sim import ScenarioError

    return BadInputError, RecordingError, ScenarioError, OSError

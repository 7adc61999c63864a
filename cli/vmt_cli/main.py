"""The entry points of `vmt`, `vmt-playback` and `vmt-explorer`.

This module imports almost nothing until Ctrl-C is being handled, and commands import slow modules
only when they run.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys

from vmt_cli.ctrl_c import QuietInterrupts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    import typer

_BATCH_COMMANDS = (
    *("copy", "diff", "export", "find", "freeze"),
    *("import", "info", "repair", "run", "verify"),
)
"""The commands that run none of a user's code, which a change to the process might affect."""
_OBJECTS_PER_COLLECTION = 200_000


def vmt() -> None:
    """Run the `vmt` command-line program."""
    chosen = sys.argv[1] if sys.argv[1:] else None
    if chosen in _BATCH_COMMANDS:
        # NumPy would start threads that spin, and these commands multiply no large matrices.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Imports and pages of rows make many objects and few cycles, so collecting often is waste.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    run_program(lambda: subcommands(chosen)())


def vmt_playback() -> None:
    """Run the `vmt-playback` program, which plays recordings and lessons in a window."""
    run_program(lambda: single_command("playback")())


def vmt_explorer() -> None:
    """Run the `vmt-explorer` program, which shows a recording in the browser."""
    run_program(lambda: single_command("explorer")())


def subcommands(chosen: str | None = None) -> typer.Typer:
    """Build the `vmt` application, with a subcommand for each module in `commands`.

    If `chosen` names one, the others are left out, because building them takes time.
    """
    import pkgutil

    from vmt_cli import commands

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    summary = "Record agent-based economies, and find out what happened in them."
    matching = [name for name in names if _command_name(name) == chosen]
    app = _build_app(commands.__name__, matching or names, summary)
    # With no callback, Typer would make a lone subcommand the whole program.
    app.callback()(lambda: None)
    return app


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
        function = getattr(importlib.import_module(f"{package}.{name}"), name)
        app.command(_command_name(name))(function)
    return app


def _command_name(module: str) -> str:
    """Return a module's command. One that is a Python keyword has an underscore, as `import_`."""
    return module.removesuffix("_")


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

"""The `vmt record` command."""

import random
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import OUTPUT_STEM_OPTION, ForceOption, LevelOption

_MAX_SEED = 2**32 - 1
"""The largest seed that both NumPy's global generator and PYTHONHASHSEED accept."""
_MAX_CHOSEN_SEED = 999_999


def record(
    script: Annotated[
        str, typer.Argument(metavar="SCRIPT", help="The Python file that runs the model.")
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGS]", help="The script's own arguments.")
    ] = None,
    output: Annotated[Path | None, OUTPUT_STEM_OPTION] = None,
    every: Annotated[
        str | None,
        typer.Option(
            metavar="FUNCTION",
            help="Take a frame after each return of this function, for code with no step method.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=_MAX_SEED,
            help="The seed for whatever the script leaves unseeded.",
        ),
    ] = None,
    level: LevelOption = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the run in the viewer.")] = False,
    force: ForceOption = False,
) -> None:
    """Run a Python script as it is, and record the model that it steps."""
    from vmt_cli.script_process import ScriptRequest, hand_over_to_script

    if watch:
        from vmt_cli.playback import require_display_to_watch

        require_display_to_watch()
    if seed is None:
        seed = random.SystemRandom().randint(1, _MAX_CHOSEN_SEED)
    stem = None if output is None else str(output)
    hand_over_to_script(
        ScriptRequest(script, seed, every, stem, level, watch, force), arguments or []
    )

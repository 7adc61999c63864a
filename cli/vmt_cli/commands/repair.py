"""`vmt repair`."""

from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import ForceOption, RunArgument, progress, show


def repair(
    run: RunArgument,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="STEM", help="Write STEM.vmtplay and STEM.vmtrec."),
    ],
    force: ForceOption = False,
) -> None:
    """Write a sound copy of all that a damaged or crashed run still holds."""
    from vmt_recorder.integrity import repairing
    from vmt_recorder.wording import recording_saved

    with progress("Repairing") as report:
        written = repairing.repair(run, output, force=force, progress=report)
    for path in written:
        show(recording_saved(path))

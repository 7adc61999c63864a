"""The `vmt repair` command."""

from pathlib import Path
from typing import Annotated

from vmt_cli.terminal import OUTPUT_STEM_OPTION, ForceOption, RunArgument, progress, show


def repair(
    run: RunArgument,
    output: Annotated[Path, OUTPUT_STEM_OPTION],
    force: ForceOption = False,
) -> None:
    """Copy everything that can be recovered from a damaged or crashed run to new files."""
    from vmt_recorder.integrity import repairing
    from vmt_recorder.wording import recording_saved

    with progress("Repairing") as report:
        written = repairing.repair(run, output, force=force, progress=report)
    for path in written:
        show(recording_saved(path))

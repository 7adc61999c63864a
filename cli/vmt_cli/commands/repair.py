"""The `vmt repair` command."""

from pathlib import Path
from typing import Annotated

from vmt_cli.terminal import (
    OUTPUT_STEM_OPTION,
    ForceOption,
    RunArgument,
    print_result,
    progress_bar,
)


def repair(
    run: RunArgument,
    output: Annotated[Path, OUTPUT_STEM_OPTION],
    force: ForceOption = False,
) -> None:
    """Copy everything that can be recovered from a damaged or crashed run to new files."""
    from vmt_recorder.integrity import repair as repair_run
    from vmt_recorder.wording import describe_saved_recording

    with progress_bar("Repairing") as report:
        written = repair_run(run, output, force=force, progress=report)
    for path in written:
        print_result(describe_saved_recording(path))

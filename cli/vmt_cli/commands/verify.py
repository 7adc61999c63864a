"""The `vmt verify` command."""

import typer

from vmt_cli.terminal import EXIT_FINDING, RunArgument, progress, show


def verify(run: RunArgument) -> None:
    """Check that both files of a run are intact and agree with each other. Exits 1 if not."""
    from vmt_recorder.integrity import verifying
    from vmt_recorder.wording import repair_command

    with progress("Checking") as report:
        verdict = verifying.verify(run, report)
    for line in (*verdict.problems, *verdict.missing, *verdict.notes):
        show(line)
    if verdict.problems:
        advised = any("`vmt repair" in problem for problem in verdict.problems)
        advice = "" if advised else f" Run `{repair_command(run)}` to keep what can be kept."
        show(f"{verdict.frames:,} frames are intact.{advice}")
        raise typer.Exit(EXIT_FINDING)
    if verdict.missing:
        show("The files are intact, but do not hold the whole run. Only recording again can help.")
        raise typer.Exit(EXIT_FINDING)
    show(f"No damage found ({verdict.frames:,} frames).")

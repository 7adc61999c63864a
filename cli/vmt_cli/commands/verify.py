"""The `vmt verify` command."""

import typer

from vmt_cli.terminal import EXIT_FINDING, RunArgument, print_result, progress_bar


def verify(run: RunArgument) -> None:
    """Check that both files of a run are intact and agree with each other. Exits 1 if not."""
    from vmt_recorder.integrity import verify as verify_run
    from vmt_recorder.wording import repair_command

    with progress_bar("Checking") as report:
        verdict = verify_run(run, report)
    for line in (*verdict.problems, *verdict.missing, *verdict.notes):
        print_result(line)
    if verdict.problems:
        advised = any("`vmt repair" in problem for problem in verdict.problems)
        advice = "" if advised else f" Run `{repair_command(run)}` to keep what can be kept."
        print_result(f"{verdict.frames:,} frames are intact.{advice}")
        raise typer.Exit(EXIT_FINDING)
    if verdict.missing:
        print_result(
            "The files are intact, but do not hold the whole run. Only recording again can help."
        )
        raise typer.Exit(EXIT_FINDING)
    print_result(f"No damage found ({verdict.frames:,} frames).")

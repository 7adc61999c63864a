"""The `vmt diff` command."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vmt_cli.terminal import (
    EXIT_FINDING,
    JsonOption,
    print_json,
    print_message,
    print_result,
    progress_bar,
)

if TYPE_CHECKING:
    from vmt_recorder.analysis import Comparison

_MAX_AGENT_DIFFERENCES = 40


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A run: either file, or their stem.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The run to compare it with.")],
    tolerance: Annotated[
        float, typer.Option(help="Treat numbers at most this far apart as equal.")
    ] = 0.0,
    agent: Annotated[
        int | None, typer.Option(metavar="ID", help="Also list this agent's first differences.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the first step at which two runs differ. Exits 1 if they differ or have gaps."""
    from vmt_recorder.analysis import RecordingComparator
    from vmt_recorder.run import open_reader
    from vmt_recorder.wording import viewer_command

    with open_reader(a) as run_a, open_reader(b) as run_b:
        with progress_bar("Comparing") as report:
            result = RecordingComparator.compare(run_a, run_b, tolerance=tolerance, progress=report)
        for notice in filter(None, (run_a.notice, run_b.notice, *result.unchecked)):
            print_message(notice)
        command, first = None, result.first_difference
        if first and run_a.playback is not None and run_b.playback is not None:
            path, other = result.paths
            command = viewer_command(path, first.step, first.agent_id, "--compare", other)
        if as_json:
            print_json(_comparison_to_json(result, agent) | {"command": command})
        else:
            parts = [result.report()]
            if agent is not None and result.differences:
                parts.append(result.agent_report(agent, limit=_MAX_AGENT_DIFFERENCES))
            print_result("\n\n".join([*parts, f"See it: {command}"] if command else parts))
    if not result.identical:
        raise typer.Exit(EXIT_FINDING)


def _comparison_to_json(result: "Comparison", agent: int | None) -> dict[str, Any]:
    data = {
        "identical": result.identical,
        "whole": result.whole,
        "steps": result.steps,
        "differences": [asdict(each) for each in result.differences],
        "settings": result.settings,
        "outcomes": result.outcomes,
        "unchecked": result.unchecked,
    }
    if agent is not None:
        found = islice(result.agent_differences(agent), _MAX_AGENT_DIFFERENCES)
        data["agent_differences"] = [asdict(each) for each in found]
    return data

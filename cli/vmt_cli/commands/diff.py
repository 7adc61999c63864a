"""`vmt diff`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vmt_cli.terminal import FINDING, JsonOption, progress, say, show, show_json

if TYPE_CHECKING:
    from vmt_recorder.analysis.comparison import Comparison

_MOST_OF_AN_AGENT = 40


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A run: either file, or their stem.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The run to compare it with.")],
    tolerance: Annotated[
        float, typer.Option(help="Numbers at most this far apart count as equal.")
    ] = 0.0,
    agent: Annotated[
        int | None, typer.Option(metavar="ID", help="Also list this agent's first differences.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the first step at which two runs differ. Exits 1 if they do, or lack steps."""
    from vmt_recorder.analysis.comparison import RecordingComparator
    from vmt_recorder.run.run import open_run
    from vmt_recorder.wording import viewer_command

    with open_run(a) as ours, open_run(b) as theirs:
        with progress("Comparing") as report:
            result = RecordingComparator.compare(ours, theirs, tolerance=tolerance, progress=report)
        for note in filter(None, (ours.notice, theirs.notice, *result.unchecked)):
            say(note)
        command, first = None, result.first_difference
        if first and ours.playback is not None and theirs.playback is not None:
            path, other = result.paths
            command = viewer_command(path, first.step, first.agent_id, "--compare", other)
        if as_json:
            show_json(_as_data(result, agent) | {"command": command})
        else:
            parts = [result.report()]
            if agent is not None and result.differences:
                parts.append(result.agent_report(agent, limit=_MOST_OF_AN_AGENT))
            show("\n\n".join([*parts, f"See it: {command}"] if command else parts))
    if not result.identical:
        raise typer.Exit(FINDING)


def _as_data(result: "Comparison", agent: int | None) -> dict[str, Any]:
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
        found = islice(result.agent_differences(agent), _MOST_OF_AN_AGENT)
        data["agent_differences"] = [asdict(each) for each in found]
    return data

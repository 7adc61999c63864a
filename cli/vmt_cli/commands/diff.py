"""The `vmt diff` command."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vmt_cli.terminal import (
    EXIT_FINDING,
    ExcludeOption,
    JsonOption,
    print_json,
    print_message,
    print_result,
    progress_bar,
)

if TYPE_CHECKING:
    from vmt_recorder.analysis import Comparison, Difference

_MAX_AGENT_DIFFERENCES = 40


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A run: either file, or their stem.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="The run to compare it with.")],
    tolerance: Annotated[
        float, typer.Option(help="Treat numbers at most this far apart as equal.")
    ] = 0.0,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Also list the first differences of the agent with this id or label."
        ),
    ] = None,
    exclude: ExcludeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the first step at which two runs differ. Exits 1 if they differ or have gaps."""
    from vmt_recorder.analysis import RecordingComparator
    from vmt_recorder.run import find_agent, open_reader
    from vmt_recorder.wording import viewer_command

    with open_reader(a) as run_a, open_reader(b) as run_b:
        agent_id = None if agent is None else find_agent([run_a, run_b], agent)
        with progress_bar("Comparing") as report:
            result = RecordingComparator.compare(
                run_a, run_b, tolerance=tolerance, progress=report, exclude=exclude or ()
            )
        for notice in filter(None, (run_a.notice, run_b.notice, *result.unchecked)):
            print_message(notice)
        command, first = None, result.first_difference
        if first and run_a.playback is not None and run_b.playback is not None:
            path, other = result.paths
            command = viewer_command(
                path, first.step, run_a.names.as_option(first.agent_id), "--compare", other
            )
        if as_json:
            print_json(_comparison_to_json(result, agent_id) | {"command": command})
        else:
            parts = [result.report()]
            if agent_id is not None and result.differences:
                parts.append(result.agent_report(agent_id, limit=_MAX_AGENT_DIFFERENCES))
            print_result("\n\n".join([*parts, f"See it: {command}"] if command else parts))
    if not result.identical:
        raise typer.Exit(EXIT_FINDING)


def _comparison_to_json(result: "Comparison", agent: int | None) -> dict[str, Any]:
    data = {
        "identical": result.identical,
        "whole": result.whole,
        "steps": result.steps,
        "differences": list(map(_difference_to_json, result.differences)),
        "settings": result.settings,
        "outcomes": result.outcomes,
        "unchecked": result.unchecked,
        "not_compared": result.not_compared,
    }
    if agent is not None:
        found = islice(result.agent_differences(agent), _MAX_AGENT_DIFFERENCES)
        data["agent_differences"] = list(map(_difference_to_json, found))
    return data


def _difference_to_json(difference: "Difference") -> dict[str, Any]:
    return {name: getattr(difference, name) for name in ("step", "agent_id", "field", "a", "b")}

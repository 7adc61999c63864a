"""The `vmt freeze` command, which finds periods in which agents make no progress."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.terminal import (
    EXIT_FINDING,
    JsonOption,
    RunArgument,
    print_json,
    print_message,
    print_result,
    progress_bar,
)

if TYPE_CHECKING:
    from vmt_recorder.analysis import Finding

_MAX_FINDINGS_SHOWN = 20


def freeze(
    run: RunArgument,
    start: Annotated[
        int | None, typer.Option(min=0, help="Analyse in detail the period from this step.")
    ] = None,
    end: Annotated[
        int | None, typer.Option(min=0, help="Analyse in detail the period up to this step.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find when agents stopped making progress, and why. Exits 1 on a fault or a gap."""
    from vmt_recorder.analysis import (
        analyze_freeze,
        can_check_every_step,
        find_freezes,
        not_checked,
    )
    from vmt_recorder.limits import MAX_STEP
    from vmt_recorder.run import open_reader
    from vmt_recorder.wording import viewer_command

    analysis, period = None, (start or 0, MAX_STEP if end is None else end)
    with open_reader(run) as opened, progress_bar("Looking for freezes") as report:
        if start is None and end is None:
            findings = find_freezes(opened, progress=report)
        else:
            analysis = analyze_freeze(opened, *period, progress=report)
            findings = list(analysis.potential_causes)
        unchecked, whole = not_checked(opened), can_check_every_step(opened, *period)
        path = None if opened.playback is None else opened.playback.filepath
        agents = [opened.names.as_option(next(iter(each.agents), None)) for each in findings]
    for notice in filter(None, (opened.notice, *unchecked)):
        print_message(notice)
    found = [
        (each, path and viewer_command(path, each.first_step, agent))
        for each, agent in zip(findings, agents, strict=True)
    ]
    if as_json:
        checks = analysis and {name: asdict(check) for name, check in analysis.checks().items()}
        data = [asdict(f) | {"is_fault": f.is_fault, "command": command} for f, command in found]
        print_json({"findings": data, "checks": checks, "unchecked": unchecked, "whole": whole})
    else:
        paragraphs = [analysis.describe_checks()] if analysis else []
        print_result("\n\n".join(paragraphs + _describe_findings(found, whole)))
    if not whole or any(finding.is_fault for finding in findings):
        raise typer.Exit(EXIT_FINDING)


def _describe_findings(found: "list[tuple[Finding, str | None]]", all_checked: bool) -> list[str]:
    """Return a paragraph on each stall found, with the command that shows it, faults first."""
    if not found:
        ending = "." if all_checked else ", but not every step could be checked."
        return [f"No freeze found{ending}"]
    faults_first = sorted(found, key=lambda pair: not pair[0].is_fault)
    paragraphs = [
        finding.describe() + (f"\n  See it: {command}" if command else "")
        for finding, command in faults_first[:_MAX_FINDINGS_SHOWN]
    ]
    if (hidden := len(found) - _MAX_FINDINGS_SHOWN) > 0:
        paragraphs.append(f"And {hidden:,} more; --json lists them all.")
    return paragraphs

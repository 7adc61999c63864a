"""The `vmt freeze` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vmt_cli.terminal import EXIT_FINDING, JsonOption, RunArgument, progress, say, show, show_json

if TYPE_CHECKING:
    from vmt_recorder.analysis.freeze import Finding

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
    from vmt_recorder.analysis.freeze import (
        analyze_freeze,
        find_freezes,
        not_checked,
        sees_every_step,
    )
    from vmt_recorder.limits import MAX_STEP
    from vmt_recorder.run.run import open_run

    analysis, period = None, (start or 0, MAX_STEP if end is None else end)
    with open_run(run) as opened, progress("Looking for freezes") as report:
        if start is None and end is None:
            findings = find_freezes(opened, progress=report)
        else:
            analysis = analyze_freeze(opened, *period, progress=report)
            findings = list(analysis.potential_causes)
        unchecked, whole = not_checked(opened), sees_every_step(opened, *period)
        playback_path = None if opened.playback is None else opened.playback.filepath
    for notice in filter(None, (opened.notice, *unchecked)):
        say(notice)
    if as_json:
        checks = analysis and {name: asdict(check) for name, check in analysis.checks().items()}
        found = [_finding_to_json(finding, playback_path) for finding in findings]
        show_json({"findings": found, "checks": checks, "unchecked": unchecked, "whole": whole})
    else:
        checked = [analysis.describe_checks()] if analysis else []
        no_findings = "No freeze found" + (
            "." if whole else ", but not every step could be checked."
        )
        show(
            "\n\n".join((*checked, *(_describe_findings(findings, playback_path) or [no_findings])))
        )
    if not whole or any(finding.is_fault for finding in findings):
        raise typer.Exit(EXIT_FINDING)


def _viewer_command_for(finding: "Finding", playback_path: str | None) -> str | None:
    from vmt_recorder.wording import viewer_command

    return playback_path and viewer_command(
        playback_path, finding.first_step, next(iter(finding.agents), None)
    )


def _finding_to_json(finding: "Finding", playback_path: str | None) -> dict[str, Any]:
    return asdict(finding) | {
        "is_fault": finding.is_fault,
        "command": _viewer_command_for(finding, playback_path),
    }


def _describe_findings(findings: "list[Finding]", playback_path: str | None) -> list[str]:
    faults_first = sorted(findings, key=lambda finding: not finding.is_fault)
    paragraphs = [
        finding.describe()
        + (f"\n  See it: {_viewer_command_for(finding, playback_path)}" if playback_path else "")
        for finding in faults_first[:_MAX_FINDINGS_SHOWN]
    ]
    if len(findings) > _MAX_FINDINGS_SHOWN:
        paragraphs.append(
            f"And {len(findings) - _MAX_FINDINGS_SHOWN:,} more; --json lists them all."
        )
    return paragraphs

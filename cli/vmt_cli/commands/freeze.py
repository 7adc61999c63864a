"""`vmt freeze`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vmt_cli.terminal import FINDING, JsonOption, RunArgument, progress, say, show, show_json

if TYPE_CHECKING:
    from vmt_recorder.analysis.freeze import Finding

_MOST_SHOWN = 20


def freeze(
    run: RunArgument,
    start: Annotated[
        int | None, typer.Option(min=0, help="Look closely at the period from this step.")
    ] = None,
    end: Annotated[
        int | None, typer.Option(min=0, help="Look closely at the period up to this step.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find when agents stopped getting anywhere, and why. Exits 1 on a fault or lost steps."""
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
        frames = None if opened.playback is None else opened.playback.filepath
    for note in filter(None, (opened.notice, *unchecked)):
        say(note)
    if as_json:
        checks = analysis and {name: asdict(check) for name, check in analysis.checks().items()}
        found = [_as_data(finding, frames) for finding in findings]
        show_json({"findings": found, "checks": checks, "unchecked": unchecked, "whole": whole})
    else:
        checked = [analysis.describe_checks()] if analysis else []
        none = "No freeze found" + ("." if whole else ", but not every step could be checked.")
        show("\n\n".join((*checked, *(_paragraphs(findings, frames) or [none]))))
    if not whole or any(finding.is_fault for finding in findings):
        raise typer.Exit(FINDING)


def _command(finding: "Finding", frames: str | None) -> str | None:
    from vmt_recorder.wording import viewer_command

    return frames and viewer_command(frames, finding.first_step, next(iter(finding.agents), None))


def _as_data(finding: "Finding", frames: str | None) -> dict[str, Any]:
    return asdict(finding) | {"is_fault": finding.is_fault, "command": _command(finding, frames)}


def _paragraphs(findings: "list[Finding]", frames: str | None) -> list[str]:
    faults_first = sorted(findings, key=lambda finding: not finding.is_fault)
    paragraphs = [
        finding.describe() + (f"\n  See it: {_command(finding, frames)}" if frames else "")
        for finding in faults_first[:_MOST_SHOWN]
    ]
    if len(findings) > _MOST_SHOWN:
        paragraphs.append(f"And {len(findings) - _MOST_SHOWN:,} more; --json lists them all.")
    return paragraphs

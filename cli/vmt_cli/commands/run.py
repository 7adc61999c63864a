"""`vmt run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vmt_cli.terminal import ForceOption, parse_settings, parse_size, progress, say, show


def run(
    scenario: Annotated[str, typer.Argument(help="A name from `vmt scenarios`, or a TOML file.")],
    steps: Annotated[int | None, typer.Option(help="How many steps to take.")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the random stream.")] = None,
    agents: Annotated[int | None, typer.Option(help="How many agents there are.")] = None,
    grid: Annotated[str | None, typer.Option(metavar="WxH", help="The size of the world.")] = None,
    level: Annotated[
        str | None, typer.Option(help="SUMMARY, ECONOMIC (the default), FULL_DEBUG or TRACE.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="STEM", help="Write STEM.vmtplay and STEM.vmtrec."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the run in the viewer.")] = False,
    force: ForceOption = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any key of the scenario, such as tax=40."),
    ] = None,
) -> None:
    """Run a scenario of the bundled economy and record it."""
    from vmt_cli.recording import destination_for, record_to
    from vmt_recorder.wording import recording_saved
    from vmt_sim import load_scenario

    given: dict[str, Any] = {"steps": steps, "seed": seed, "agents": agents}
    if grid is not None:
        given["width"], given["height"] = parse_size(grid, "--grid")
    given = {key: value for key, value in given.items() if value is not None}
    loaded = load_scenario(scenario, parse_settings(given, settings or []))
    if watch:
        from vmt_cli.playback import watch as record_in_view

        record_in_view(loaded, output, level=level, force=force)
        return
    destination = destination_for(loaded, output, level=level, force=force)
    if not destination.paths:
        say("Both recordings are switched off by ECONSIM_* variables, so nothing will be saved.")
    saved: list[Path] = []
    try:
        with progress(loaded.title) as report:
            record_to(loaded, destination, report, saved.append)
    finally:
        for path in saved:
            show(recording_saved(path))

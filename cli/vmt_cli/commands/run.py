"""The `vmt run` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vmt_cli.terminal import (
    OUTPUT_STEM_OPTION,
    ForceOption,
    LevelOption,
    ScenarioArgument,
    parse_settings,
    parse_size,
    print_message,
    print_result,
    progress_bar,
)


def run(
    scenario: ScenarioArgument,
    steps: Annotated[int | None, typer.Option(help="The number of steps.")] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed.")] = None,
    agents: Annotated[int | None, typer.Option(help="The number of agents.")] = None,
    grid: Annotated[str | None, typer.Option(metavar="WxH", help="The size of the world.")] = None,
    level: LevelOption = None,
    output: Annotated[Path | None, OUTPUT_STEM_OPTION] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the run in the viewer.")] = False,
    force: ForceOption = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a scenario key, such as tax=40."),
    ] = None,
) -> None:
    """Run a scenario of the bundled economy and record it."""
    from vmt_cli.recording import record_scenario, scenario_destination
    from vmt_recorder.wording import describe_saved_recording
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
    destination = scenario_destination(loaded, output, level=level, force=force)
    if not destination.paths:
        print_message(
            "Both recordings are switched off by ECONSIM_* variables, so nothing will be saved."
        )
    saved: list[Path] = []
    try:
        with progress_bar(loaded.title) as report:
            record_scenario(loaded, destination, report, saved.append)
    finally:
        for path in saved:
            print_result(describe_saved_recording(path))

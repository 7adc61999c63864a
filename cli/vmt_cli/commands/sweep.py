"""The `vmt sweep` command."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import (
    EXIT_FINDING,
    BadInputError,
    LevelOption,
    ScenarioArgument,
    print_message,
)


def sweep(
    scenario: ScenarioArgument,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Where the runs and results.csv go."),
    ],
    seeds: Annotated[str, typer.Option(help="The seeds, such as 1..200 or 3,7,10..20.")] = "1..10",
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="Values for a key of the scenario. Repeatable."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="The number of steps in each run.")] = None,
    level: LevelOption = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="The number of processes; by default, one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the runs in DIR instead of resuming.")
    ] = False,
) -> None:
    """Run and record a scenario for many seeds and settings. Run it again to resume."""
    from vmt_cli.sweeping.arguments import make_scenario_jobs, parse_seeds, parse_vary
    from vmt_cli.sweeping.cluster import dask_executor
    from vmt_cli.sweeping.report import print_sweep_report, sweep_progress
    from vmt_recorder.sweeps import run_unfinished_jobs

    if workers and scheduler is not None:
        raise BadInputError("--workers counts local processes, so leave it out with --scheduler.")
    jobs, identity = make_scenario_jobs(
        scenario, parse_seeds(seeds), parse_vary(vary or []), steps, level
    )
    cluster = nullcontext() if scheduler is None else dask_executor(scheduler)
    try:
        with cluster as executor, sweep_progress() as bar:
            result = run_unfinished_jobs(
                jobs,
                output,
                identity,
                executor=executor,
                workers=workers,
                force=force,
                on_progress=bar,
            )
    except KeyboardInterrupt:
        print_message("Stopped. The finished runs are kept: run the command again to go on.")
        if force:
            print_message(
                "Leave out --force, unless no new run had finished: the old ones are then intact."
            )
        raise
    print_sweep_report(result)
    if result.failed:
        raise typer.Exit(EXIT_FINDING)

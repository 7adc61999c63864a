"""The `vmt scenarios` command."""

from vmt_cli.terminal import print_table


def scenarios() -> None:
    """List the scenarios that `vmt run` knows by name."""
    from vmt_sim import load_scenario, scenario_names

    shipped = {name: load_scenario(name) for name in scenario_names()}
    print_table(
        ("Name", "Code", "Grid", "Agents", "Steps", "What it shows"),
        (
            (name, s.code, f"{s.width}x{s.height}", s.agents, s.steps, s.description)
            for name, s in shipped.items()
        ),
    )

"""The `vmt find` command, which finds the steps and agents that match a condition."""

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
    from vmt_recorder.conditions import Matches

_CONDITION_HELP = """Such as 'money < 0 and kind == "Firm"' or 'abs(change(sum(money))) > 1e-6'."""
_MAX_AGENTS_WITH_VALUES = 5


def find(
    run: RunArgument,
    condition: Annotated[str, typer.Argument(metavar="CONDITION", help=_CONDITION_HELP)],
    every: Annotated[
        bool, typer.Option("--all", help="List every step that matches, not only the first.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Find the first step at which a condition holds, and for whom. Exits 1 on a match."""
    from vmt_recorder.conditions import Matches
    from vmt_recorder.run import open_reader

    with open_reader(run) as opened:
        matches = Matches(opened, opened.first_step, condition)
        with progress_bar("Searching") as report:
            matches.finish(first_only=not every, progress=report)
        for notice in filter(None, (opened.notice, *matches.notices)):
            print_message(notice)
        found: dict[int, list[int]] = {}
        for step in matches.steps[: None if every else 1].tolist():
            found[step] = [] if (ids := matches.agents_at(step)) is None else ids.tolist()
        if as_json:
            print_json({"matches": [{"step": step, "agents": ids} for step, ids in found.items()]})
        else:
            print_result(
                "\n".join(_describe(matches, found, every)) if found else f"{matches.summary}."
            )
    if found:
        raise typer.Exit(EXIT_FINDING)


def _describe(matches: "Matches", found: dict[int, list[int]], every: bool) -> list[str]:
    """Return lines on the first match and its values, the commands to go on with, and the rest."""
    from vmt_recorder.replay import script_to_name
    from vmt_recorder.wording import format_count, join_words, next_commands

    run, (step, ids) = matches.run, next(iter(found.items()))
    count = f", {format_count(len(ids), 'agent')}" if ids else ""
    lines, shown = [f"First match: step {step:,}{count}"], ids[:_MAX_AGENTS_WITH_VALUES]
    subjects = [f"{run.names.with_id(agent)}: " for agent in shown] or [""]
    for subject, values in zip(subjects, matches.values_at(step, shown), strict=True):
        lines.append(
            f"  {subject}" + ", ".join(f"{term} = {text}" for term, text in values.items())
        )
    if len(ids) > len(shown):
        lines.append(f"  and {len(ids) - len(shown):,} more, which --json lists")
    agent_option = run.names.as_option(ids[0] if ids else None)
    value, script = matches.main_value, script_to_name(run)
    lines += next_commands(run.path, step, agent_option, value, script, matches.condition.text)
    if not every:
        return [*lines, "--all lists every match."]
    lines += ["", f"{matches.summary}:"]
    for step, ids in found.items():
        agents = f": agent{'s' if ids[1:] else ''} {join_words(ids)}" if ids else ""
        lines.append(f"  step {step:,}{agents}")
    return lines

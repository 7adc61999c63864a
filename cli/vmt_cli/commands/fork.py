"""The `vmt fork` command."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from vmt_cli.terminal import (
    OUTPUT_STEM_OPTION,
    BadInputError,
    ExcludeOption,
    ForceOption,
    RunArgument,
    ScriptOption,
    parse_settings,
    print_message,
    print_result,
    progress_bar,
)

_GIVE_HELP = "Give N units of GOOD to each agent in the group WHO, or to the agent with that id."
_REPEATS_HELP = "Rerun both runs N times with new seeds, to test if the effect is chance."


def fork(
    run: RunArgument,
    at: Annotated[int, typer.Option(metavar="N", help="The last step that both runs share.")],
    output: Annotated[Path, OUTPUT_STEM_OPTION],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting to change, such as tax=40."),
    ] = None,
    give: Annotated[list[str] | None, typer.Option(metavar="WHO:GOOD=N", help=_GIVE_HELP)] = None,
    script: ScriptOption = None,
    exclude: ExcludeOption = None,
    repeats: Annotated[int | None, typer.Option(metavar="N", help=_REPEATS_HELP)] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Then play both runs.")] = False,
    force: ForceOption = False,
) -> None:
    """Ask “what if?”: record a run again, with a change after one of its steps."""
    from vmt_cli.playback import play_beside_fork, require_display_to_watch
    from vmt_recorder.forks import (
        SimulationRecipe,
        plan_fork,
        record_fork,
        run_repeats,
        validate_repeats,
    )
    from vmt_recorder.replay import model_code
    from vmt_recorder.run import open_reader
    from vmt_recorder.wording import describe_saved_recording, viewer_command
    from vmt_view.summary import summarise_fork_files

    changed = parse_settings({}, settings or [], keep_case=script is not None)
    gifts = [_parse_gift(each) for each in give or []]
    with open_reader(run) as parent:
        code = model_code(parent, script)
        recipe = None if code is None else SimulationRecipe(code, exclude=(*(exclude or ()),))
        plan = plan_fork(parent, at, settings=changed, gifts=gifts, recipe=recipe)
    if repeats is not None:
        validate_repeats(plan, repeats)
    if watch:
        require_display_to_watch()
    with progress_bar(plan.name) as report:
        debug_path, path = record_fork(plan, output, "overwrite" if force else "create", report)
    for each in (debug_path, path):
        print_result(describe_saved_recording(each))
    if repeats is not None:
        with progress_bar("Repeats") as report:
            run_repeats(plan, path, repeats, on_progress=report)
    print_result(summarise_fork_files(run, path))
    if watch:
        play_beside_fork(run, path, at, script)
    else:
        print_message(f"Watch both: {viewer_command(run, at, None, '--compare', str(path))}")


def _parse_gift(text: str) -> dict[str, Any]:
    """Parse the WHO:GOOD=N of `--give` into a recipient, a good and a number of units."""
    match = re.fullmatch(r"\s*(.+?)\s*:\s*([^:]+?)\s*=\s*(-?\d{1,15})\s*", text)
    if match is None:
        raise BadInputError(f"--give takes WHO:GOOD=N, such as 3:apples=10, not {text!r}.")
    who, good, units = match.groups()
    is_id = re.fullmatch(r"\d{1,15}", who)
    return {"to": int(who) if is_id else who, "good": good, "units": int(units)}

"""The `vmt info` command."""

from vmt_cli.terminal import JsonOption, RunArgument, say, show, show_json


def info(run: RunArgument, as_json: JsonOption = False) -> None:
    """Describe a recording: what was run, what it contains, and the cost of recording it."""
    from vmt_recorder.analysis.info import describe, overview
    from vmt_recorder.run.run import open_run

    with open_run(run) as opened:
        facts = overview(opened)
        if opened.notice:
            say(opened.notice)
    if as_json:
        show_json(facts)
    else:
        show(describe(facts))

"""The `vmt info` command."""

from vmt_cli.terminal import (
    JsonOption,
    RunArgument,
    print_json,
    print_message,
    print_result,
    progress_bar,
)


def info(run: RunArgument, as_json: JsonOption = False) -> None:
    """Describe a recording: what was run, what it contains, and what looks wrong in it."""
    from vmt_recorder.analysis import collect_anomalies, collect_run_facts, format_run_facts
    from vmt_recorder.replay import script_to_name
    from vmt_recorder.run import open_reader

    with open_reader(run) as opened:
        facts = collect_run_facts(opened)
        with progress_bar("Checking totals") as report:
            facts["anomalies"] = collect_anomalies(opened, script_to_name(opened), report)
        if opened.notice:
            print_message(opened.notice)
    if as_json:
        print_json(facts)
    else:
        print_result(format_run_facts(facts))

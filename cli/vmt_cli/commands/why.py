"""The `vmt why` command."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from vmt_cli.terminal import (
    ExcludeOption,
    JsonOption,
    RunArgument,
    ScriptOption,
    print_json,
    print_message,
    print_result,
    progress_bar,
)


def why(
    run: RunArgument,
    step: Annotated[int, typer.Option(metavar="N", help="The step to explain.")],
    agent: Annotated[str | None, typer.Option(metavar="ID", help="An id or a label.")] = None,
    value: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show the lines that changed this value, such as money."),
    ] = None,
    script: ScriptOption = None,
    exclude: ExcludeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Explain one step of a run. With --script, show the lines of code behind each change."""
    from vmt_recorder.accounts import explain_step
    from vmt_recorder.replay import (
        describe_how_to_name_code,
        missing_code_error,
        model_code,
        script_to_name,
    )
    from vmt_recorder.run import RedactedRun, find_agent, open_reader
    from vmt_recorder.why import Explainer, Question

    with open_reader(run) as reader:
        reader.require_frame(step)
        if (code := model_code(reader, script, exclude=exclude or ())) is not None:
            agent_id = None if agent is None else find_agent([reader], agent, step)
            with closing(Explainer(reader, code)) as explainer, progress_bar(code.name) as report:
                question = Question(step, agent_id, value)
                answer = explainer.explain(question, lambda done: report(done, step))
            print_json(asdict(answer)) if as_json else print_result(answer.text())
            return
        if agent is None or value is not None:
            raise missing_code_error(reader)
        account = explain_step(RedactedRun(reader.files), step, agent)
        print_json(asdict(account)) if as_json else print_result(account.text)
        if script_to_name(reader):
            print_message(
                f"The code that ran can be shown too. {describe_how_to_name_code(reader)}"
            )

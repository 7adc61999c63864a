"""The `vmt figure` command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.terminal import (
    BadInputError,
    ColorByOption,
    ForceOption,
    SizeByOption,
    WhereOption,
    XOption,
    YOption,
    parse_size,
    print_message,
    print_result,
)

_RUN_HELP = "A .vmtplay, a .vmtrec or their stem, a scenario’s name or file, or a sweep’s folder."
_DIAGRAM_HELP = "A diagram, such as price or edgeworth, or world. For a sweep, a series."


def figure(
    run: Annotated[Path, typer.Argument(metavar="RUN", help=_RUN_HELP)],
    diagram: Annotated[str | None, typer.Argument(metavar="DIAGRAM", help=_DIAGRAM_HELP)] = None,
    *,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="The .svg, .pdf or .png to write."),
    ],
    step: Annotated[
        int | None, typer.Option(metavar="N", help="The step to show; by default the last.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="The id or label of an agent to show. Repeatable."),
    ] = None,
    compare: Annotated[
        Path | None, typer.Option(metavar="RUN", help="A second run or scenario to compare with.")
    ] = None,
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="LAYERS", help="Only these layers, with commas between. Repeatable."),
    ] = None,
    theme: Annotated[str, typer.Option(metavar="T", help="The theme: light or dark.")] = "light",
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The size in pixels, 96 to the inch.")
    ] = None,
    color_by: ColorByOption = None,
    size_by: SizeByOption = None,
    x: XOption = None,
    y: YOption = None,
    where: WhereOption = None,
    force: ForceOption = False,
) -> None:
    """Draw a diagram of a run, or a series of a sweep, as a figure for a paper or a slide."""
    from vmt_recorder.replacing import write_atomically
    from vmt_recorder.run import omissions_with_path, open_reader
    from vmt_recorder.sweeps import is_sweep, open_sweep
    from vmt_recorder.wording import format_file_size
    from vmt_view.figures.build import encode_figure, format_of, make_figure

    file_format, pixels = format_of(output), None if size is None else parse_size(size, "--size")
    if output.exists() and not force:
        raise BadInputError(f"{output} exists already. Choose another name, or add --force.")
    with ExitStack() as stack:
        sweep = open_sweep(run) if is_sweep(run) else None
        paths = filter(None, (None if sweep else run, compare))
        runs = [stack.enter_context(open_reader(_recording(path, stack))) for path in paths]
        drawn = make_figure(
            runs,
            diagram,
            sweep=sweep,
            step=step,
            agents=agent or (),
            theme=theme,
            size=pixels,
            color_by=color_by,
            size_by=size_by,
            x=x,
            y=y,
            where=where,
            show=show or (),
        )
        for each in runs:
            for notice in filter(None, (each.notice, *omissions_with_path(each))):
                print_message(notice)
    content = encode_figure(drawn, file_format)
    write_atomically(output, content)
    print_result(f"Figure saved: {output} ({format_file_size(len(content))})")


def _recording(argument: Path, stack: ExitStack) -> Path:
    """Return the recording that an argument names. A scenario's lasts until `stack` closes."""
    from vmt_recorder.run import resolve_run_path

    if resolve_run_path(argument).is_file():
        return argument
    # This loads the bundled economy, which a figure of a recording does not need.
    from vmt_cli.recording import temporary_recording

    return stack.enter_context(temporary_recording(argument))

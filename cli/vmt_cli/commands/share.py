"""`vmt share`."""

from pathlib import Path
from typing import Annotated

import typer

from vmt_cli.explorer import open_pager
from vmt_cli.terminal import BadInputError, ForceOption, RunArgument, progress, say, show


def share(
    run: RunArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.html", help="The file to write.")
    ],
    start: Annotated[int | None, typer.Option(help="The first step to include.")] = None,
    end: Annotated[int | None, typer.Option(help="The last step to include.")] = None,
    force: ForceOption = False,
) -> None:
    """Write one web page that plays a run offline, with its decisions and bookmarks."""
    from vmt_explorer.sharing.page import shared_page
    from vmt_recorder.errors import file_errors
    from vmt_recorder.replacing import draft_folder, put_in_place
    from vmt_recorder.wording import describe_size

    if output.suffix.lower() not in (".html", ".htm"):
        raise BadInputError(f"{output} would not open in a browser. End its name with .html.")
    if output.exists() and not force:
        raise BadInputError(f"{output} exists already. Choose another name, or add --force.")
    with open_pager(run) as pager:
        for omission in pager.run.omissions:
            say(omission)
        with progress(pager.run.title) as report:
            page = shared_page(pager, start=start, end=end, progress=report)
    with file_errors(output, "write"), draft_folder(output.parent, "share") as folder:
        (folder / output.name).write_bytes(page)
        put_in_place({output: folder / output.name})
    show(f"Page saved: {output} ({describe_size(len(page))})")

"""The `vmt-explorer` command."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.terminal import BadInputError, RunArgument, print_message, print_result

if TYPE_CHECKING:
    from vmt_explorer.content.pager import FramePager


def explorer(
    run: RunArgument,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 5000 or, if that is taken, a free one."),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address without opening it.")
    ] = False,
) -> None:
    """Explore a recording in the browser: its world, decisions and charts, and SQL."""
    from vmt_explorer.serving.browser import open_in_browser
    from vmt_explorer.serving.server import Server, choose_token, explorer_url, listen

    token = choose_token()
    with open_pager(run) as pager:
        server = Server(pager, token)
        try:
            listener = listen(port)
        except OSError as error:
            raise BadInputError(
                f"Port {port} is taken or not allowed. Leave out --port to use a free one."
            ) from error
        # Signals are captured early, so that none arrives while the event loop starts or ends.
        with listener, server.capture_signals():
            address = explorer_url(listener, token)
            print_result(f"Opening VMT Recording Explorer at {address}")
            print_message("Press Ctrl-C to stop it.")
            with nullcontext() if no_browser else open_in_browser(address):
                server.run([listener])


@contextmanager
def open_pager(
    path: Path, x: str | None = None, y: str | None = None, *, hide_names: bool = False
) -> Iterator["FramePager"]:
    """Yield a reader that cuts a run into chunks for a browser. Print any problems with it."""
    from vmt_explorer.content.pager import FramePager
    from vmt_recorder.run import RedactedRun, RunFiles

    with RedactedRun(RunFiles.open(path, hide_names=hide_names)) as run:
        for message in filter(None, (run.notice, run.bookmarks.problem)):
            print_message(message)
        yield FramePager(run, x=x, y=y)

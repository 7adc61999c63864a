"""`vmt-explorer`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.terminal import BadInputError, RunArgument, say, show

if TYPE_CHECKING:
    from vmt_explorer.content.pager import Pager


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
    import threading
    import webbrowser

    from vmt_explorer.serving.server import address_of, listen, server_for

    with open_pager(run) as pager:
        server = server_for(pager)
        try:
            listener = listen(port)
        except OSError as error:
            raise BadInputError(
                f"Port {port} is taken or not allowed. Leave out --port to use a free one."
            ) from error
        with listener, suppress(KeyboardInterrupt):
            address = address_of(listener)
            show(f"Opening VMT Recording Explorer at {address}")
            say("Press Ctrl-C to stop it.")
            if not no_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            server.run([listener])


@contextmanager
def open_pager(path: Path) -> Iterator["Pager"]:
    """Open a run for a web page, and say what is amiss with its files."""
    from vmt_explorer.content.pager import Pager
    from vmt_recorder.run.run import open_run

    with open_run(path) as run:
        for message in filter(None, (run.notice, run.bookmarks.problem)):
            say(message)
        yield Pager(run)

"""The `vmt collect` command."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.terminal import print_message, print_result

if TYPE_CHECKING:
    from vmt_recorder.collector import IncomingRun


def collect(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for received runs.")],
    host: Annotated[
        str, typer.Option(help="The address to listen on. The default is for this machine only.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")
    ] = 8080,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="VMT_COLLECT_TOKEN",
            help="The token that senders need. By default, one is generated and stored in DIR.",
        ),
    ] = None,
    max_run_mb: Annotated[int, typer.Option(min=1, help="The size limit of one run.")] = 20_000,
) -> None:
    """Receive runs that other processes or machines send while they record."""
    from vmt_recorder.collector import Collector, CollectorServer, load_or_create_token
    from vmt_recorder.remote import TOKEN_VARIABLE

    collector = Collector(folder, max_run_bytes=max_run_mb * 1_000_000, on_run=_announce_run)
    required_token = load_or_create_token(folder) if token is None else token
    with CollectorServer(
        collector,
        required_token,
        host=host,
        port=port,
        on_rejection=lambda sender, reason: _print_once(f"Refused {sender}: {reason}"),
    ) as server:
        print_result(f"Collecting into {folder} at {server.url}")
        if token is None:
            print_message(f"Senders need {TOKEN_VARIABLE}={required_token}")
        if not str(server.server_address[0]).startswith(("127.", "::1")):
            print_message(
                "Nothing is encrypted. Beyond a network that you trust, put a TLS proxy in front."
            )
        with suppress(KeyboardInterrupt):
            server.serve_forever()


_print_once = lru_cache(maxsize=256)(print_message)


def _announce_run(run: "IncomingRun") -> None:
    """Print that a run has begun to arrive, or that all of it has been received."""
    from vmt_recorder.remote import FRAME_STREAM
    from vmt_recorder.wording import format_command, format_file_size

    # A closed terminal must not make the collector reject a run.
    with suppress(OSError):
        if run.closed:
            print_result(f"Received {run.stem} ({format_file_size(run.size)})")
        else:
            program = "vmt-playback" if FRAME_STREAM in run.paths else "vmt-explorer"
            print_result(f"Receiving {run.name}. Watch it: {format_command(program, run.stem)}")

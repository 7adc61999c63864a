"""`vmt collect`."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vmt_cli.terminal import say, show

if TYPE_CHECKING:
    from vmt_recorder.remote.arrival import Arrival


def collect(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where arriving runs are kept.")],
    host: Annotated[
        str, typer.Option(help="The address to listen on. Only this machine reaches the default.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="VMT_COLLECT_TOKEN",
            help="What senders must present. Without it, one is made and kept in DIR.",
        ),
    ] = None,
    max_run_mb: Annotated[int, typer.Option(min=1, help="The largest run to take.")] = 20_000,
) -> None:
    """Receive runs that other processes or machines send while they record."""
    from vmt_recorder.remote.collector import Collector, folder_token
    from vmt_recorder.remote.protocol import TOKEN_VARIABLE
    from vmt_recorder.remote.server import CollectorServer

    collector = Collector(folder, max_run_bytes=max_run_mb * 1_000_000, on_run=_announce)
    wanted = folder_token(folder) if token is None else token
    with CollectorServer(
        collector,
        wanted,
        host=host,
        port=port,
        on_refusal=lambda sender, refusal: _say_once(f"Refused {sender}: {refusal}"),
    ) as server:
        show(f"Collecting into {folder} at {server.url}")
        if token is None:
            say(f"Senders need {TOKEN_VARIABLE}={wanted}")
        if not str(server.server_address[0]).startswith(("127.", "::1")):
            say("Nothing is encrypted. Beyond a network that you trust, put a TLS proxy in front.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()


_say_once = lru_cache(maxsize=256)(say)


def _announce(arrival: "Arrival") -> None:
    from vmt_recorder.remote.protocol import FRAMES
    from vmt_recorder.wording import command_line, describe_size

    # A terminal that has gone away is no reason to refuse a run.
    with suppress(OSError):
        if arrival.closed:
            show(f"Received {arrival.stem} ({describe_size(arrival.size)})")
        else:
            program = "vmt-playback" if FRAMES in arrival.paths else "vmt-explorer"
            show(f"Receiving {arrival.stem.name}. Watch it: {command_line(program, arrival.stem)}")

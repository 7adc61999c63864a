"""Starting and stopping the explorer's server on the loopback address."""

import os
import secrets
import socket
import time
from contextlib import suppress
from types import FrameType
from urllib.parse import urlencode

import uvicorn

from vmt_explorer.content.pager import FramePager
from vmt_explorer.serving.app import create_app
from vmt_recorder.errors import RecordingError
from vmt_recorder.remote import validate_token

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 5000
TOKEN_VARIABLE = "VMT_EXPLORER_TOKEN"
_CLEAN_STOP_SECONDS = 1


def choose_token() -> str:
    """Return the access token set in the environment, or else a new random one."""
    # The token is not reused at the next start. A page keeps sending it to the port after the
    # explorer stops, and by then another user may be listening there.
    try:
        return validate_token(os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24))
    except RecordingError as error:
        raise RecordingError(f"{TOKEN_VARIABLE} cannot be used. {error}") from None


def listen(port: int | None) -> socket.socket:
    """Return a socket listening on `port`; with None, on the default port or else a free one.

    Raises `OSError` if the port cannot be used.
    """
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, DEFAULT_PORT))
    return socket.create_server((LOOPBACK, port or 0))


def explorer_url(listener: socket.socket, token: str) -> str:
    # Not "localhost", which may mean ::1, where macOS has AirPlay on the usual port.
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/?{urlencode({'token': token})}"


class Server(uvicorn.Server):
    """The explorer's HTTP server. `run([listener])` serves requests until `should_exit` is set."""

    def __init__(self, pager: FramePager, token: str) -> None:
        app = create_app(pager, token)
        super().__init__(uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none"))
        self._console = app.state.console
        self._stopping_since = 0.0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Stop cleanly on Ctrl-C or SIGTERM. If that is slow, a second signal forces an exit."""
        # Uvicorn's own handler would cancel its tasks at a second signal, printing tracebacks.
        if not self.should_exit:
            self.should_exit, self._stopping_since = True, time.monotonic()
        elif time.monotonic() - self._stopping_since > _CLEAN_STOP_SECONDS:
            os._exit(128 + sig)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for requests in progress, and a long query would keep it waiting.
        self._console.close()
        await super().shutdown(sockets)

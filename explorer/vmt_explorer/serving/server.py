"""Listening on loopback."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from vmt_explorer.content.pager import Pager
from vmt_explorer.serving.app import create_app

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5000


def listen(port: int | None) -> socket.socket:
    """A socket at `port`, or raises `OSError`. None means the usual port or else a free one."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    return socket.create_server((LOOPBACK, port or 0))


def address_of(listener: socket.socket) -> str:
    # Not "localhost", which may mean ::1, where macOS has AirPlay on the usual port.
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none"))
        self._console = app.state.console

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for the requests that are under way, and a query would keep it waiting.
        self._console.close()
        await super().shutdown(sockets)


def server_for(pager: Pager) -> uvicorn.Server:
    """A server whose `run([listener])` answers until Ctrl-C or `should_exit`."""
    return _Server(create_app(pager))

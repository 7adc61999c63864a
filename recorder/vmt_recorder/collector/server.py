"""The collector's HTTP server. The token and the size are checked before a body is read."""

import hmac
import socket
import socketserver
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from vmt_recorder.collector.collector import Collector
from vmt_recorder.errors import RecordingError
from vmt_recorder.model.messages import pack
from vmt_recorder.remote.protocol import (
    CONTENT_TYPE,
    MAX_MESSAGE_BYTES,
    TOKEN_VARIABLE,
    VERSIONS,
    CollectorError,
    Message,
    validate_token,
)

OnRejection = Callable[[str, CollectorError], None]

_LINGER_SECONDS = 2.0


class CollectorServer(ThreadingHTTPServer):
    """An HTTP server that passes messages to a `Collector`. Port 0 picks any free port."""

    request_queue_size = 512
    # On Windows, reuse would let a second collector take a port that is in use.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")

    def __init__(
        self,
        collector: Collector,
        token: str,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        on_rejection: OnRejection = lambda *_: None,
    ) -> None:
        self.collector, self.on_rejection = collector, on_rejection
        self.authorization = f"Bearer {validate_token(token)}".encode()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # To the socket an empty host means every address, which nobody should get by accident.
        if not host.strip():
            raise RecordingError("--host is empty. Name an address, such as 127.0.0.1.")
        try:
            super().__init__((host, port), _RequestHandler)
        except (OSError, TypeError) as error:
            raise RecordingError(
                f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}. "
                "Choose another --host or --port."
            ) from error
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/upload"

    def server_bind(self) -> None:
        """Bind the socket without HTTPServer's look-up of its own name, which can be slow."""
        socketserver.TCPServer.server_bind(self)


class _RequestHandler(BaseHTTPRequestHandler):
    server: CollectorServer
    timeout = 30

    def handle(self) -> None:
        """Serve a connection, ignoring network errors: a sender that is cut off will retry."""
        with suppress(OSError):
            super().handle()

    def do_POST(self) -> None:
        """Check the token, pass the uploaded message to the collector, and send its reply."""
        try:
            self._check_authorization()
            self._reply(200, self.server.collector.handle_message(self._read_body()))
        except CollectorError as rejection:
            self.server.on_rejection(self.client_address[0], rejection)
            self._reply(rejection.status, {"error": str(rejection)})
            self._drain_request()

    def do_GET(self) -> None:
        """Refuse the request, since the collector only receives runs."""
        self.send_error(405, explain="This is a VMT collector. It takes runs, and shows none")

    def _check_authorization(self) -> None:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, self.server.authorization):
            raise CollectorError(
                401, f"The token is wrong. Set {TOKEN_VARIABLE} to the collector's token."
            )

    def _read_body(self) -> bytes:
        header = self.headers.get("Content-Length", "")
        if not header.isdecimal() or len(header) > 20:
            raise CollectorError(411, "A message must state its Content-Length.")
        if (length := int(header)) > MAX_MESSAGE_BYTES:
            raise CollectorError(
                413,
                f"The message has {length:,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}. "
                "Split it.",
            )
        if len(body := self.rfile.read(length)) < length:
            raise CollectorError(408, "The message was cut short.")
        return body

    def _reply(self, status: int, answer: Message) -> None:
        body = pack(VERSIONS | answer)
        self.send_response(status)
        self.send_header("Content-Type", CONTENT_TYPE)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _drain_request(self) -> None:
        """Discard unread data. Closing on it would reset the connection and lose the reply."""
        deadline = time.monotonic() + _LINGER_SECONDS
        self.connection.settimeout(_LINGER_SECONDS)
        self.connection.shutdown(socket.SHUT_WR)
        while time.monotonic() < deadline and self.connection.recv(1 << 16):
            pass

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, because a line for each request would hide the important messages."""

"""The HTTP client for a collector. It follows no redirects, which could leak the token."""

import os
import secrets
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, urlsplit

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.messages import DECODE_ERRORS, pack, unpack
from vmt_recorder.remote.protocol import (
    CONTENT_TYPE,
    TOKEN_VARIABLE,
    VERSIONS,
    CollectorError,
    Message,
    validate_token,
)

_TIMEOUT_SECONDS = 30
_MAX_REPLY_BYTES = 10_000
_SCHEMES: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}


class CollectorClient:
    """Sends one run's messages to a collector. The constructor validates its arguments, offline."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url.strip())
            self._connection_class = _SCHEMES[parts.scheme]
            if not parts.hostname or "@" in parts.netloc or parts.query:
                raise ValueError
            self._address = parts.hostname, parts.port or self._connection_class.default_port
            self._connection_class(*self._address)
        except (AttributeError, HTTPException, KeyError, ValueError):
            raise RecordingError(
                "A collector's address looks like http://HOST:8080/upload or https://HOST/upload, "
                "with no password or query. `vmt collect` prints its own."
            ) from None
        self.url, self._path = url.strip(), quote(parts.path or "/upload", safe="/%")
        if not (token := token or os.environ.get(TOKEN_VARIABLE)):
            raise RecordingError(
                f"Sending to {self.url} needs the collector's token. Set {TOKEN_VARIABLE} to the "
                "one that `vmt collect` printed, or pass token=."
            )
        authorization = f"Bearer {validate_token(token)}"
        self._headers = {"Authorization": authorization, "Content-Type": CONTENT_TYPE}
        self._envelope = VERSIONS | {"id": secrets.token_hex(16)}

    def send(self, message: Message) -> Message:
        """Post one message and return the reply. Any failure raises `CollectorError`."""
        request = pack(self._envelope | message)
        try:
            connection = self._connection_class(*self._address, timeout=_TIMEOUT_SECONDS)
            with closing(connection):
                connection.request("POST", self._path, request, self._headers)
                response = connection.getresponse()
                body = response.read(_MAX_REPLY_BYTES)
                if response.length and len(body) < _MAX_REPLY_BYTES:
                    raise ConnectionError("its answer was cut short")
        except (OSError, HTTPException) as error:
            cause = getattr(error, "strerror", None) or error
            raise CollectorError(503, f"It cannot be reached ({cause}).") from error
        answer: Message = {}
        with suppress(*DECODE_ERRORS):
            answer = {**unpack(body)}
        if response.status == 200 and answer.get("protocol") == VERSIONS["protocol"]:
            return answer
        reason = answer.get("error") or (
            f"It answers HTTP {response.status}, and not as a collector would. "
            "Check the address, and any proxy in front of it."
        )
        raise CollectorError(response.status, "".join(filter(str.isprintable, str(reason))))

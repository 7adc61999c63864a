"""Constants and checks shared by senders and the collector. See `docs/remote.md`."""

import re
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec import schema

Message = dict[str, Any]

VERSIONS = {"protocol": 1, "schema": schema.VERSION}
MAX_MESSAGE_BYTES = 16_000_000
"""The size limit of one message, and of its rows after decompression."""
CONTENT_TYPE = "application/vnd.msgpack"
TOKEN_VARIABLE = "VMT_COLLECT_TOKEN"
FRAME_STREAM, ROW_STREAM = "frames", "rows"
"""The two streams: the bytes of the `.vmtplay`, and the rows of the `.vmtrec`."""

_MAX_NAME_LENGTH = 50


class CollectorError(RecordingError):
    """The collector rejected a message or could not be reached. `status` is the HTTP status."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    @property
    def is_temporary(self) -> bool:
        return self.status in (408, 409, 429) or self.status >= 500


def validate_run_name(name: str) -> str:
    if not re.fullmatch(rf"\w[\w-]{{0,{_MAX_NAME_LENGTH - 1}}}", name):
        raise CollectorError(
            400,
            f"{name[:80]!r} cannot name a run. Use up to {_MAX_NAME_LENGTH} letters, digits, "
            "underscores and inner hyphens: the collector chooses the folder and the file name.",
        )
    return name


def to_run_name(text: str) -> str:
    """Convert any text to a name that the collector accepts for a run."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:_MAX_NAME_LENGTH] or "run"


def validate_token(token: str) -> str:
    """Return an access token without surrounding whitespace, or raise if it is malformed."""
    if not re.fullmatch(r"[!-~]{1,1000}", token := token.strip()):
        raise RecordingError(
            "A token is 1 to 1,000 ASCII letters, digits and punctuation marks, without spaces."
        )
    return token

"""What a sender and a collector both know. `docs/remote.md` describes the messages."""

import hashlib
import re
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.formats.vmtrec import schema

Message = dict[str, Any]

VERSIONS = {"protocol": 1, "schema": schema.VERSION}
MAX_BYTES = 16_000_000
"""One message, and its rows once they are unpacked."""
CONTENT_TYPE = "application/vnd.msgpack"
TOKEN_VARIABLE = "VMT_COLLECT_TOKEN"
FRAMES, ROWS = "frames", "rows"
"""The two streams: the bytes of the `.vmtplay`, and the rows of the `.vmtrec`."""

_LONGEST_NAME = 50


class RefusalError(RecordingError):
    """A message that the collector did not take, with the HTTP status that says why."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    @property
    def temporary(self) -> bool:
        return self.status in (408, 409, 429) or self.status >= 500


def check_name(name: str) -> str:
    if not re.fullmatch(rf"\w[\w-]{{0,{_LONGEST_NAME - 1}}}", name):
        raise RefusalError(
            400,
            f"{name[:80]!r} cannot name a run. Use up to {_LONGEST_NAME} letters, digits, "
            "underscores and inner hyphens: the collector chooses the folder and the file name.",
        )
    return name


def name_like(text: str) -> str:
    """The nearest name that `check_name` allows."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:_LONGEST_NAME] or "run"


def check_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]{1,1000}", token := token.strip()):
        raise RecordingError(
            "A token is 1 to 1,000 ASCII letters, digits and punctuation marks, without spaces."
        )
    return token


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

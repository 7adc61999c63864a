"""Writing a small file whole, or not at all."""

import secrets
from contextlib import suppress
from pathlib import Path

from vmt_recorder.errors import file_errors


def write_whole(path: Path, content: bytes) -> None:
    """Raises `RecordingError`, as on a full disk, and then leaves what was there as it was."""
    draft = path.with_name(f".vmt-draft-{secrets.token_hex(4)}")
    try:
        with file_errors(path, "write"):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()

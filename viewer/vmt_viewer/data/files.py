"""Writing a small file whole, or not at all."""

from pathlib import Path

from vmt_recorder.drafts import draft_folder
from vmt_recorder.errors import file_errors


def write_whole(path: Path, content: bytes) -> None:
    """Raises `RecordingError`, as on a full disk, and then leaves what was there as it was."""
    with file_errors(path, "write"), draft_folder(path.parent, "draft") as folder:
        (folder / "draft").write_bytes(content)
        (folder / "draft").replace(path)

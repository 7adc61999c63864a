"""The files of a video: their names, size and rate, and how drafts become them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.replacing import put_in_place
from vmt_recorder.temporary_folders import draft_folder
from vmt_viewer.video.formats import FORMATS, PNGS, Format

CAPTIONS_DRAFT = "captions.vtt"
_SHORTEST_SIDE, _LONGEST_SIDE, _MOST_PIXELS = 120, 4096, 4096 * 2304


@dataclass(frozen=True, slots=True)
class VideoFiles:
    """Where and how a video is written. For `clip.png` that is `clip-000001.png` and so on."""

    path: Path
    format: Format
    size: tuple[int, int]
    fps: int
    force: bool

    @classmethod
    def at(
        cls,
        path: Path,
        *,
        size: tuple[int, int] | None = None,
        fps: int | None = None,
        force: bool = False,
    ) -> Self:
        """The name's ending picks the format. An odd side grows by a pixel if the format asks."""
        kind = FORMATS.get(path.suffix.lower())
        if kind is None:
            raise RecordingError(
                f"{path} names no kind of video. End it in one of {', '.join(FORMATS)}."
            )
        width, height = size or kind.size
        sides_fit = all(_SHORTEST_SIDE <= side <= _LONGEST_SIDE for side in (width, height))
        if not sides_fit or width * height > _MOST_PIXELS:
            raise RecordingError(
                f"A video of {width}x{height} is out of range. "
                f"Choose a size from {_SHORTEST_SIDE}x{_SHORTEST_SIDE} to 4K (4096x2304)."
            )
        fps = kind.fps if fps is None else fps
        if not 1 <= fps <= kind.most_fps:
            raise RecordingError(
                f"{path.name} cannot have {fps} frames a second. Choose 1 to {kind.most_fps}."
            )
        if kind.even:
            width, height = width + width % 2, height + height % 2
        return cls(path, kind, (width, height), fps, force)

    @property
    def captions_path(self) -> Path:
        return self.path.with_suffix(".vtt")

    def frames_in(self, seconds: float) -> int:
        return max(round(seconds * self.fps), 1)

    def numbered(self, number: int) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{number:06}")

    def existing(self) -> list[Path]:
        """The video's files that are on the disk now, without the captions."""
        if self.format is not PNGS:
            return [self.path] if self.path.exists() else []
        name = re.compile(rf"{re.escape(self.path.stem)}-\d{{6}}{re.escape(self.path.suffix)}")
        folder = self.path.parent
        return sorted(p for p in folder.glob("*") if name.fullmatch(p.name))

    @contextmanager
    def drafting(self, *, captions: bool) -> Iterator[Path]:
        """A folder for drafts, which take their final names only if the block ends well."""
        with file_errors(self.path, "write"):
            self.check_free(captions=captions)
            with draft_folder(self.path.parent, "video") as folder:
                yield folder
                self._deliver(folder, captions)

    def check_free(self, *, captions: bool) -> None:
        with file_errors(self.path, "write"):
            taken = self.existing()
            if captions and self.captions_path.exists():
                taken.append(self.captions_path)
        for path in taken:
            if path.is_dir():
                raise RecordingError(f"{path} is a folder. Choose another name.")
            if not self.force:
                raise RecordingError(f"{path} exists already. Choose another name, or add --force.")

    def _deliver(self, folder: Path, captions: bool) -> None:
        if self.format is PNGS:
            drafts = {self.numbered(int(d.stem)): d for d in sorted(folder.glob("*.png"))}
        else:
            drafts = {self.path: folder / self.format.draft}
        if captions:
            drafts[self.captions_path] = folder / CAPTIONS_DRAFT
        # Frames left from a longer video would pass for the end of this one.
        put_in_place(drafts, obsolete=self.existing() if self.force else ())

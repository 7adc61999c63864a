"""A video's output: its format, size, frame rate and files, and replacing those safely."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.replacing import move_into_place
from vmt_recorder.temporary_folders import draft_folder
from vmt_viewer.video.film import Motion

CAPTIONS_DRAFT = "captions.vtt"
_MIN_SIDE, _MAX_SIDE, _MAX_PIXELS = 120, 4096, 4096 * 2304
PALETTE = "palette.png"
MAKE_PALETTE = f"-vf palettegen -update 1 {PALETTE}"


@dataclass(frozen=True, slots=True)
class VideoFormat:
    """A video format: ffmpeg's `picture` and `sound` options, and the `draft` file it writes.

    Without `sound` the format is silent. One that `has_segments` is encoded from YUV 4:2:0, so its
    sides must be even, and its encoder must allow a segment's last frames to be dropped.
    """

    draft: str
    picture: str
    sound: str | None = None
    by_motion: dict[Motion, str] = field(default_factory=dict)
    """The options that replace `picture` for a segment with this motion."""
    container: str = ""
    """The options for the finished file, if it is joined from segments."""
    has_segments: bool = False
    size: tuple[int, int] = (1920, 1080)
    fps: int = 30
    max_fps: int = 120


_H264 = (
    "-c:v libx264 -preset veryfast -bf 0 -g 450 -x264-params stitchable=1:scenecut=0:weightp=0"
    # Edges are smoothed less, for the sake of text. Sprites move far, and by whole pixels.
    ":deblock=-2,-2:subme=0:me=umh:merange=32:partitions=all"
)
# A fixed quantizer spares x264 its look-ahead, which is half of its work on a picture that stays.
# `ipratio` makes key frames finer, because most text is in one and then stays for seconds.
MP4 = VideoFormat(
    "video.mp4",
    f"{_H264}:ipratio=2 -qp 23",
    "-c:a aac -aac_coder fast -b:a 128k",
    by_motion={
        "constant": f"{_H264}:ipratio=2.5 -qp 25",
        # Each frame of a dissolve is a slight change, which x264 would otherwise drop in patches.
        "dissolve": f"{_H264}:ipratio=2:dct-decimate=0:fast-pskip=0:deadzone-inter=6 -qp 33",
    },
    container="-movflags +faststart",
    has_segments=True,
)
_VP9 = "-c:v libvpx-vp9 -crf 28 -b:v 0 -deadline realtime -cpu-used 6 -row-mt 1 -lag-in-frames 0"
WEBM = VideoFormat("video.webm", _VP9, "-c:a libopus -b:a 96k", has_segments=True)
# A GIF times its frames in hundredths of a second, and browsers slow down any under two.
GIF = VideoFormat(
    "video.gif",
    f"-i {PALETTE} -lavfi paletteuse=dither=none:diff_mode=rectangle",
    size=(960, 540),
    fps=20,
    max_fps=50,
)
PNGS = VideoFormat("%06d.png", "-pix_fmt rgb24")
FORMATS = {".mp4": MP4, ".webm": WEBM, ".gif": GIF, ".png": PNGS}


@dataclass(frozen=True, slots=True)
class VideoFiles:
    """Where and how a video is written. For `clip.png`, the files are `clip-000001.png` etc."""

    path: Path
    format: VideoFormat
    size: tuple[int, int]
    fps: int
    force: bool

    @classmethod
    def for_path(
        cls,
        path: Path,
        *,
        size: tuple[int, int] | None = None,
        fps: int | None = None,
        force: bool = False,
    ) -> Self:
        """Validate a video's options. The suffix picks the format, which may round odd sides up."""
        video_format = FORMATS.get(path.suffix.lower())
        if video_format is None:
            raise RecordingError(
                f"{path} names no kind of video. End it in one of {', '.join(FORMATS)}."
            )
        width, height = size or video_format.size
        sides_fit = all(_MIN_SIDE <= side <= _MAX_SIDE for side in (width, height))
        if not sides_fit or width * height > _MAX_PIXELS:
            raise RecordingError(
                f"A video of {width}x{height} is out of range. "
                f"Choose a size from {_MIN_SIDE}x{_MIN_SIDE} to 4K (4096x2304)."
            )
        fps = video_format.fps if fps is None else fps
        max_fps = video_format.max_fps
        if not 1 <= fps <= max_fps:
            raise RecordingError(
                f"{path.name} cannot have {fps} frames a second. Choose 1 to {max_fps}."
            )
        if video_format.has_segments:
            width, height = width + width % 2, height + height % 2
        return cls(path, video_format, (width, height), fps, force)

    @property
    def captions_path(self) -> Path:
        return self.path.with_suffix(".vtt")

    def existing(self) -> list[Path]:
        """Return the video's files that are on disk now, without the captions."""
        if self.format != PNGS:
            return [self.path] if self.path.exists() else []
        name = re.compile(rf"{re.escape(self.path.stem)}-\d{{6}}{re.escape(self.path.suffix)}")
        return sorted(path for path in self.path.parent.glob("*") if name.fullmatch(path.name))

    @contextmanager
    def drafting(self, *, captions: bool) -> Iterator[Path]:
        """Yield a folder for drafts, which get their final names only if the block succeeds."""
        with file_errors(self.path, "write"):
            self.check_free(captions=captions)
            with draft_folder(self.path.parent, "video") as folder:
                yield folder
                self._move_into_place(folder, captions)

    def check_free(self, *, captions: bool) -> None:
        """Raise `RecordingError` if writing would replace a folder, or a file without `force`."""
        with file_errors(self.path, "write"):
            taken = self.existing()
            if captions and self.captions_path.exists():
                taken.append(self.captions_path)
        for path in taken:
            if path.is_dir():
                raise RecordingError(f"{path} is a folder. Choose another name.")
            if not self.force:
                raise RecordingError(f"{path} exists already. Choose another name, or add --force.")

    def _move_into_place(self, folder: Path, captions: bool) -> None:
        """Move the finished files from the temporary `folder` to their final names."""
        if self.format == PNGS:
            frames = sorted(folder.glob("*.png"))
            drafts = {self.path.with_stem(f"{self.path.stem}-{each.stem}"): each for each in frames}
        else:
            drafts = {self.path: folder / self.format.draft}
        if captions:
            drafts[self.captions_path] = folder / CAPTIONS_DRAFT
        # Frames left from a longer video would pass for the end of this one.
        move_into_place(drafts, obsolete=self.existing() if self.force else ())

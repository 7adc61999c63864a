"""The video file formats, and ffmpeg's options for each."""

from dataclasses import dataclass

# Players assume BT.709 for high definition, so the pixels are converted to it, and tagged so.
_TO_YUV = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
)
PALETTE = "palette.png"
MAKE_PALETTE = f"-vf palettegen -update 1 {PALETTE}"


@dataclass(frozen=True, slots=True)
class VideoFormat:
    """A video format: ffmpeg's `picture` and `sound` options, and the `draft` file it writes.

    Without `sound` the format is silent. With `even`, its width and height must be even.
    """

    draft: str
    picture: str
    sound: str | None = None
    conversion: str | None = None
    """The ffmpeg filters that convert a picture to the encoder's colour space."""
    even: bool = False
    size: tuple[int, int] = (1920, 1080)
    fps: int = 30
    max_fps: int = 120


MP4 = VideoFormat(
    "video.mp4",
    "-c:v libx264 -preset medium -crf 20 -movflags +faststart",
    "-c:a aac -b:a 128k",
    _TO_YUV,
    even=True,
)
WEBM = VideoFormat(
    "video.webm",
    "-c:v libvpx-vp9 -crf 28 -b:v 0 -deadline realtime -cpu-used 6 -row-mt 1",
    "-c:a libopus -b:a 96k",
    _TO_YUV,
    even=True,
)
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

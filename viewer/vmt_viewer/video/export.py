"""Painting a film frame by frame, and piping the frames to ffmpeg."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
import pygame

from vmt_lessons.sound import sound_input_options, start_ffmpeg
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Progress
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.video.film import Film, Still
from vmt_viewer.video.output import CAPTIONS_DRAFT, GIF, MAKE_PALETTE, VideoFiles

_PIXEL_FORMAT = "bgr0" if sys.byteorder == "little" else "0rgb"
_PALETTE_SAMPLES = 40
_MAX_REPEATED_RANGES = 80
"""Each range is a term in one ffmpeg expression, which allows about a hundred."""


def export(
    film: Film,
    output: VideoFiles,
    *,
    captions: str | None = None,
    sound: Path | None = None,
    progress: Progress | None = None,
) -> None:
    """Write a film, with the WebVTT text `captions` beside it and `sound` if the format allows.

    `progress(done, total)` may raise to stop the export. No file is touched until it succeeds.
    """
    video_format, size, count = output.format, output.size, output.frames_in(film.seconds)
    options = [*video_format.picture.split(), "-fflags", "+bitexact", video_format.draft]
    repeats = _repeated_ranges(film, count) if video_format.conversion else []
    if video_format.conversion:
        options = ["-vf", _repeat_filters(repeats, video_format.conversion, output.fps), *options]
    if sound and video_format.sound:
        mixing = f"-map 0:v -map 1:a:0 -map_metadata -1 -map_chapters -1 -ac 2 {video_format.sound}"
        options = [*sound_input_options(sound), *mixing.split(), *options]
    with output.drafting(captions=captions is not None) as folder:
        if video_format == GIF:
            # Left to choose colours by itself, ffmpeg would hold every frame in memory.
            samples = frames(film, size, min(count, _PALETTE_SAMPLES))
            encode(samples, output, MAKE_PALETTE.split(), folder)
        held = {number for repeat in repeats for number in repeat}
        numbered = enumerate(frames(film, size, count, progress))
        encode((frame for number, frame in numbered if number not in held), output, options, folder)
        if captions is not None:
            (folder / CAPTIONS_DRAFT).write_text(captions, encoding="utf-8", newline="\n")


def frames(
    film: Film, size: tuple[int, int], count: int, progress: Progress | None = None
) -> Iterator[pygame.Surface]:
    """Yield `count` evenly spaced pictures of a whole film, all on one reused surface."""
    surface, painted = new_surface(size), None
    for number, still in enumerate(_stills(film, count)):
        if still != painted:
            still.paint(surface)
            painted = still
        yield surface
        if progress:
            progress(number + 1, count)


def encode(
    surfaces: Iterable[pygame.Surface], output: VideoFiles, options: list[str], folder: Path
) -> None:
    """Pipe frames to an ffmpeg process that runs in `folder`, and always end that process."""
    (width, height), fps = output.size, output.fps
    source = f"-f rawvideo -pix_fmt {_PIXEL_FORMAT} -s {width}x{height} -r {fps} -i pipe:0".split()
    with tempfile.TemporaryFile() as log:
        process = start_ffmpeg([*source, *options], stdin=subprocess.PIPE, stderr=log, cwd=folder)
        assert process.stdin is not None
        try:
            for surface in surfaces:
                try:
                    process.stdin.write(np.asarray(surface.get_buffer()).data)
                except OSError:
                    break
            with suppress(OSError):
                process.stdin.close()
            process.wait()
        finally:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
        if process.returncode:
            log.seek(0)
            text = re.sub(r"\[[^]]* @ \w+\] ", "", log.read(2000).decode(errors="replace"))
            lines = text.strip().splitlines() or [f"it ended with status {process.returncode}"]
            raise RecordingError(f"ffmpeg could not write {output.path}: {lines[0].rstrip('.')}.")


def _stills(film: Film, count: int) -> Iterator[Still]:
    """Yield `count` evenly spaced pictures of a film, not yet painted."""
    return (film.still(film.seconds * (number / max(count - 1, 1))) for number in range(count))


def _repeated_ranges(film: Film, count: int) -> list[range]:
    """Return the longest ranges of frames that repeat the one before, except the last frame."""
    repeats: list[range] = []
    start = 0
    for _, equal in groupby(_stills(film, count)):
        end = start + sum(1 for _ in equal)
        repeats += filter(None, [range(start + 1, min(end, count - 1))])
        start = end
    return sorted(sorted(repeats, key=len)[-_MAX_REPEATED_RANGES:], key=lambda repeat: repeat.start)


def _repeat_filters(repeats: list[range], conversion: str, fps: int) -> str:
    """Return ffmpeg filters that convert colours, and then fill in the repeated frames.

    Converting is slow, so the frames in `repeats` are never sent to ffmpeg.
    """
    position, left_out = "N", 0
    for repeat in repeats:
        position += f"+gte(N,{repeat.start - left_out})*{len(repeat)}"
        left_out += len(repeat)
    return f"setpts='{position}',{conversion},fps={fps}" if repeats else conversion

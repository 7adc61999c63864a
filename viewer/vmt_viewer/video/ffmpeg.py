"""Piping frames to ffmpeg, which encodes them."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pygame

from vmt_lessons.sound import start_ffmpeg
from vmt_recorder.errors import RecordingError

_PIXEL_FORMAT = "bgr0" if sys.byteorder == "little" else "0rgb"


def encode(
    frames: Iterable[pygame.Surface],
    size: tuple[int, int],
    fps: int,
    options: Sequence[str],
    folder: Path,
) -> None:
    """Pipe frames to an ffmpeg process that runs in `folder`. The process always ends with this."""
    source = f"-f rawvideo -pix_fmt {_PIXEL_FORMAT} -s {size[0]}x{size[1]} -r {fps} -i pipe:0"
    options = [*source.split(), *options]
    with tempfile.TemporaryFile() as log:
        process = start_ffmpeg(options, stdin=subprocess.PIPE, stderr=log, cwd=folder)
        assert process.stdin is not None
        try:
            for frame in frames:
                try:
                    process.stdin.write(np.asarray(frame.get_buffer()).data)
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
            raise EncoderError(lines[0].rstrip("."))


class EncoderError(RecordingError):
    """An error that ffmpeg reported, with ffmpeg's own message."""

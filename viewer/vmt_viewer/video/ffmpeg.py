"""Running ffmpeg. It is never given a caption, or any user's file name but a sound file's."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
import pygame

from vmt_recorder.errors import RecordingError

# Playlists are left out, because they could name other files or addresses.
_SOUND_FORMATS = "wav,mp3,mov,aac,ogg,flac,aiff,matroska,asf"
_PIXEL_FORMAT = "bgr0" if sys.byteorder == "little" else "0rgb"
_PIPE_BYTES = 2**20


def encode(
    frames: Iterable[pygame.Surface],
    size: tuple[int, int],
    fps: int,
    options: Sequence[str],
    folder: Path,
) -> None:
    """Pipe frames to an ffmpeg process that runs in `folder`. The process always ends with this."""
    source = (
        f"-f rawvideo -pix_fmt {_PIXEL_FORMAT} -s {size[0]}x{size[1]} -r {fps} -i pipe:0".split()
    )
    with tempfile.TemporaryFile() as log:
        process = _start_ffmpeg([*source, *options], stdin=subprocess.PIPE, stderr=log, cwd=folder)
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
            raise EncoderError(_first_error_line(log.read(2000), process.returncode))


def sound_input(path: Path) -> list[str]:
    """Return the options that make ffmpeg read a sound file, whatever its name looks like."""
    only = ["-protocol_whitelist", "file", "-format_whitelist", _SOUND_FORMATS]
    return [*only, "-i", f"file:{path.absolute()}"]


def sound_seconds(path: Path) -> float | None:
    """Return the duration of the sound in a file, or None if ffmpeg finds no sound in it."""
    rate = 1000
    options = [*sound_input(path), *f"-map 0:a:0 -t 9000 -ac 1 -ar {rate} -f u8 pipe:1".split()]
    with _start_ffmpeg(options, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        samples = len(process.communicate()[0])
    return samples / rate if samples and not process.returncode else None


def sound_samples(path: Path, start: float, seconds: float, rate: int) -> Iterator[bytes]:
    """Yield `seconds` of a sound from `start` on, as chunks of 16-bit stereo samples."""
    part = f"-map 0:a:0 -ss {start:.3f} -t {seconds:.3f} -ac 2 -ar {rate} -f s16le pipe:1"
    options = [*sound_input(path), *part.split()]
    with _start_ffmpeg(options, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        yield from iter(partial(process.stdout.read, _PIPE_BYTES), b"")
    if process.returncode:
        raise RecordingError(f"The sound in {path} can no longer be read.")


class EncoderError(RecordingError):
    """An error that ffmpeg reported, with ffmpeg's own message."""


def _start_ffmpeg(options: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
    try:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", *options]
        return subprocess.Popen(command, pipesize=_PIPE_BYTES, **streams)
    except (OSError, RuntimeError) as error:
        raise RecordingError(
            f"Cannot start ffmpeg ({error}). Install it, and name it in IMAGEIO_FFMPEG_EXE."
        ) from error


def _first_error_line(log: bytes, status: int) -> str:
    lines = re.sub(r"\[[^]]* @ \w+\] ", "", log.decode(errors="replace")).strip().splitlines()
    return lines[0].rstrip(".") if lines else f"it ended with status {status}"

"""An ffmpeg process that writes a file, and the forms in which it is sent frames."""

import re
import struct
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import pygame

from vmt_lessons.sound import start_ffmpeg
from vmt_recorder.errors import RecordingError
from vmt_viewer.paint.canvas import new_surface
from vmt_viewer.video.film import Still
from vmt_viewer.video.output import VideoFiles
from vmt_viewer.video.yuv import YUV_TAGS, YuvFrame

_PIXEL_FORMAT = "bgr0" if sys.byteorder == "little" else "0rgb"
_MAX_WAITING_FRAMES = 3


class Ffmpeg:
    """An ffmpeg process that runs in `folder`, to make a part of `output`. Always `close` it."""

    def __init__(self, options: list[str], folder: Path, output: VideoFiles) -> None:
        self._output, self._log = output, tempfile.TemporaryFile()  # noqa: SIM115
        self._process = start_ffmpeg(options, stdin=subprocess.PIPE, stderr=self._log, cwd=folder)
        assert self._process.stdin is not None
        self._input, self._writer = self._process.stdin, ThreadPoolExecutor(1)

    def send(self, frames: Iterable[bytes]) -> None:
        """Write the whole of the process's input, each frame while the next is being painted."""
        writes = deque[Future[int]]()
        for frame in frames:
            writes.append(self._writer.submit(self._input.write, frame))
            if len(writes) > _MAX_WAITING_FRAMES and writes.popleft().exception():
                self.wait()
        self._writer.submit(self._input.close)

    def wait(self) -> None:
        """Wait for the process to end, and raise `RecordingError` if it failed."""
        if status := self._process.wait():
            self._log.seek(0)
            text = re.sub(r"\[[^]]* @ \w+\] ", "", self._log.read(2000).decode(errors="replace"))
            cause = (text.strip().splitlines() or [f"it ended with status {status}"])[0]
            raise RecordingError(
                f"ffmpeg could not write {self._output.path}: {cause.rstrip('.')}."
            )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._writer.shutdown()
        self._log.close()
        with suppress(OSError):
            self._input.close()


@cache
def ffmpeg_version() -> bytes:
    """Return what ffmpeg says of its version and of how it was built."""
    with start_ffmpeg(["-version"], stdout=subprocess.PIPE) as process:
        return process.communicate()[0]


def rgb_input_options(output: VideoFiles) -> str:
    """Return the options that make ffmpeg read an `rgb_stream`."""
    width, height = output.size
    return f"-f rawvideo -pix_fmt {_PIXEL_FORMAT} -s {width}x{height} -r {output.fps} -i pipe:0"


def rgb_stream(stills: Iterable[Still], output: VideoFiles) -> Iterator[bytes]:
    """Yield the pixels of each picture, exactly as it is painted."""
    surface = new_surface(output.size)
    for _ in _paint_each(stills, surface):
        yield surface.get_buffer().raw


def yuv_input_options(output: VideoFiles) -> str:
    """Return the options that make ffmpeg read a `yuv_stream`, and restore its repeated frames."""
    return f"-f ivf -i pipe:0 -vf {YUV_TAGS},fps={output.fps} -chroma_sample_location center"


def yuv_stream(stills: Iterable[Still], count: int, output: VideoFiles) -> Iterator[bytes]:
    """Yield `count` pictures as an IVF file, without those that repeat the one before.

    IVF is the simplest format that numbers its frames. The last is always sent, to mark the end.
    """
    yield struct.pack("<4sHH4sHHIIQ", b"DKIF", 0, 32, b"I420", *output.size, output.fps, 1, count)
    surface = new_surface(output.size)
    frame = YuvFrame(surface)
    for number, is_painted in enumerate(_paint_each(stills, surface)):
        if (is_painted and frame.update()) or number == count - 1:
            yield struct.pack("<IQ", len(frame.data), number) + frame.data.data


def _paint_each(stills: Iterable[Still], surface: pygame.Surface) -> Iterator[bool]:
    """Put each picture on the surface in turn, and yield whether it had to be painted."""
    painted = None
    for still in stills:
        if is_new := still != painted:
            still.paint(surface)
            painted = still
        yield is_new

"""Reading sound files with ffmpeg, and joining them into one track."""

import subprocess
import wave
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import imageio_ffmpeg

from vmt_recorder.errors import RecordingError, file_errors

# Playlists are left out, because they could name other files or addresses.
_SOUND_FORMATS = "wav,mp3,mov,aac,ogg,flac,aiff,matroska,asf"
_SAMPLES_PER_SECOND = 48_000
_BYTES_PER_SAMPLE = 4
_PIPE_BYTES = 2**20
_MP3_OPTIONS = "-ac 1 -ar 24000 -c:a libmp3lame -b:a 40k -map_metadata -1 -f mp3"


@dataclass(frozen=True, slots=True)
class Sound:
    """A part of a sound file that plays from second `start`. `words` is its transcript, if any."""

    path: Path
    seconds: float
    words: str = ""
    start: float = 0
    skipped_seconds: float = 0

    @classmethod
    def from_file(cls, path: Path, words: str = "") -> Self:
        """Return the whole of a sound file. Raise `ValueError` if it holds no sound."""
        if not (seconds := _measure_seconds(path, path.stat().st_mtime_ns)):
            raise ValueError(f"{path} holds no sound that can be read; use WAV, MP3, M4A or Ogg.")
        return cls(path, seconds, words)

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def excerpt(self, skipped_seconds: float, max_seconds: float) -> Self | None:
        """Return a part of the sound, or None if the sound ends before that part begins."""
        left = min(self.seconds - skipped_seconds, max_seconds)
        return replace(self, skipped_seconds=skipped_seconds, seconds=left) if left > 0 else None


def delay_sounds(sounds: Iterable[Sound], seconds: float) -> tuple[Sound, ...]:
    """Return the sounds starting this much later, or earlier if `seconds` is negative."""
    return tuple(replace(sound, start=sound.start + seconds) for sound in sounds)


def write_track(sounds: Iterable[Sound], seconds: float, path: Path) -> Path:
    """Write sounds, which must be in order, to a WAV file of this length with silence between."""
    with file_errors(path, "write"), path.open("wb") as file, wave.open(file, "wb") as track:
        track.setparams((2, 2, _SAMPLES_PER_SECOND, 0, "NONE", ""))

        def write_silence_until(second: float) -> None:
            while (missing := round(second * _SAMPLES_PER_SECOND) - track.tell()) > 0:
                track.writeframesraw(bytes(min(missing, _SAMPLES_PER_SECOND) * _BYTES_PER_SAMPLE))

        for sound in sounds:
            write_silence_until(sound.start)
            part = f"-ss {sound.skipped_seconds:.3f} -t {sound.seconds:.3f}"
            for chunk in _decode(sound.path, f"{part} -ac 2 -ar {_SAMPLES_PER_SECOND} -f s16le"):
                track.writeframesraw(chunk)
        write_silence_until(seconds)
    return path


def encode_mp3(path: Path) -> bytes:
    """Return a sound file as an MP3 of speech quality, which every browser plays."""
    return b"".join(_decode(path, _MP3_OPTIONS))


def start_ffmpeg(options: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
    """Start ffmpeg. For safety, `options` may hold no user's text but a sound file's path."""
    try:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-nostdin", *options]
        return subprocess.Popen(command, pipesize=_PIPE_BYTES, **streams)
    except (OSError, RuntimeError) as error:
        raise RecordingError(
            f"Cannot start ffmpeg ({error}). Install it, and name it in IMAGEIO_FFMPEG_EXE."
        ) from error


def sound_input_options(path: Path) -> list[str]:
    """Return the options that make ffmpeg read a sound file, whatever its name looks like."""
    allowed = ["-protocol_whitelist", "file", "-format_whitelist", _SOUND_FORMATS]
    return [*allowed, "-i", f"file:{path.absolute()}"]


class _UnreadableSoundError(RecordingError):
    pass


def _decode(path: Path, output_options: str) -> Iterator[bytes]:
    """Yield a sound file's audio in chunks of bytes, in the format that ffmpeg's options set."""
    options = [*sound_input_options(path), "-map", "0:a:0", *output_options.split(), "pipe:1"]
    with start_ffmpeg(options, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        yield from iter(partial(process.stdout.read, _PIPE_BYTES), b"")
    if process.returncode:
        raise _UnreadableSoundError(f"The sound in {path} can no longer be read.")


@lru_cache(maxsize=1024)
def _measure_seconds(path: Path, modified_ns: int) -> float:
    """Return a sound file's duration, or 0. Cached, as a lesson is reloaded on every save."""
    try:
        return sum(map(len, _decode(path, "-t 9000 -ac 1 -ar 1000 -f u8"))) / 1000
    except _UnreadableSoundError:
        return 0

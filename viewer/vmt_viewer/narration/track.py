"""Sound files at their times, joined into one."""

import wave
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from vmt_recorder.errors import file_errors
from vmt_viewer.video.ffmpeg import sound_samples, sound_seconds

_RATE = 48_000
_SAMPLE_BYTES = 4


@dataclass(frozen=True, slots=True)
class Sound:
    """So many `seconds` of a file after its first `skipped`, heard from second `start`.

    `words` are what it says, if that is known.
    """

    path: Path
    seconds: float
    words: str = ""
    start: float = 0
    skipped: float = 0

    @classmethod
    def of(cls, path: Path, words: str = "") -> Self:
        """The whole of a file. Raises `ValueError` if it holds no sound."""
        if (seconds := _seconds(path, path.stat().st_mtime_ns)) is None:
            raise ValueError(f"{path} holds no sound that can be read; use WAV, MP3, M4A or Ogg.")
        return cls(path, seconds, words)

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def part(self, skipped: float, seconds: float) -> Self | None:
        left = min(self.seconds - skipped, seconds)
        return replace(self, skipped=skipped, seconds=left) if left > 0 else None


def write_track(sounds: Iterable[Sound], seconds: float, path: Path) -> Path:
    """A WAV file of that length, silent between the sounds, which come in order."""
    with file_errors(path, "write"), path.open("wb") as file, wave.open(file, "wb") as track:
        track.setparams((2, 2, _RATE, 0, "NONE", ""))

        def be_silent_until(second: float) -> None:
            while (missing := round(second * _RATE) - track.tell()) > 0:
                track.writeframesraw(bytes(min(missing, _RATE) * _SAMPLE_BYTES))

        for sound in sounds:
            be_silent_until(sound.start)
            for samples in sound_samples(sound.path, sound.skipped, sound.seconds, _RATE):
                track.writeframesraw(samples)
        be_silent_until(seconds)
    return path


@lru_cache(maxsize=1024)
def _seconds(path: Path, changed: int) -> float | None:
    """Remembered, since a lesson is loaded again each time that it is saved."""
    return sound_seconds(path)

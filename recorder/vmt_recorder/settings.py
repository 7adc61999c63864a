"""Recording settings, read from the ECONSIM_* environment variables."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import RecordingLevel, parse_level

_TRUE_WORDS, _FALSE_WORDS = ("1", "true", "on", "yes"), ("0", "false", "off", "no")


@dataclass(frozen=True, slots=True)
class RecordingSettings:
    """Which of a run's two files to write, at what level of detail, and in which folders."""

    debug: bool
    playback: bool
    level: RecordingLevel | None
    """The recording level, or None to use the default for the kind of simulation."""
    compression: bool
    debug_folder: Path
    playback_folder: Path

    @classmethod
    def from_environment(
        cls, *, level: RecordingLevel | str | None = None, playback_by_default: bool = True
    ) -> Self:
        """Read the settings from the environment. A `level` argument overrides its variable."""
        return cls(
            debug=_read_boolean("ECONSIM_DEBUG_RECORDING", default=True),
            playback=_read_boolean("ECONSIM_PLAYBACK_RECORDING", default=playback_by_default),
            level=_recording_level_from_environment() if level is None else parse_level(level),
            compression=_read_boolean("ECONSIM_PLAYBACK_COMPRESSION", default=True),
            debug_folder=_folder_from_environment("ECONSIM_DEBUG_RECORDING_DIR"),
            playback_folder=_folder_from_environment("ECONSIM_PLAYBACK_RECORDING_DIR"),
        )

    def with_absolute_folders(self) -> Self:
        debug, playback = self.debug_folder.absolute(), self.playback_folder.absolute()
        return replace(self, debug_folder=debug, playback_folder=playback)


def _read_variable(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _read_boolean(variable: str, *, default: bool) -> bool:
    value = _read_variable(variable)
    if value and value.lower() not in _TRUE_WORDS + _FALSE_WORDS:
        raise RecordingError(
            f"{variable} is {value!r}. Set it to 1 or 0, true or false, on or off, yes or no."
        )
    return value.lower() in _TRUE_WORDS if value else default


def _recording_level_from_environment() -> RecordingLevel | None:
    value = _read_variable("ECONSIM_DEBUG_RECORDING_LEVEL")
    try:
        return parse_level(value) if value else None
    except RecordingError as error:
        raise RecordingError(f"ECONSIM_DEBUG_RECORDING_LEVEL: {error}") from None


def _folder_from_environment(variable: str) -> Path:
    return Path(_read_variable(variable) or "sim_runs").expanduser()

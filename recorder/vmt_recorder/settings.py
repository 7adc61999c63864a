"""The ECONSIM_* environment variables."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from vmt_recorder.errors import RecordingError
from vmt_recorder.model.records import RecordingLevel, parse_level

_ON, _OFF = ("1", "true", "on", "yes"), ("0", "false", "off", "no")
_DEFAULT_FOLDER = "sim_runs"


@dataclass(frozen=True, slots=True)
class Settings:
    debug: bool
    playback: bool
    level: RecordingLevel | None
    """None leaves the choice to the kind of simulation."""
    compression: bool
    debug_folder: Path
    playback_folder: Path

    @classmethod
    def from_environment(
        cls, *, level: RecordingLevel | str | None = None, playback_by_default: bool = True
    ) -> Self:
        """The settings that the variables give. A `level` overrides its variable."""
        return cls(
            debug=_switch("ECONSIM_DEBUG_RECORDING", default=True),
            playback=_switch("ECONSIM_PLAYBACK_RECORDING", default=playback_by_default),
            level=_level("ECONSIM_DEBUG_RECORDING_LEVEL") if level is None else parse_level(level),
            compression=_switch("ECONSIM_PLAYBACK_COMPRESSION", default=True),
            debug_folder=_folder("ECONSIM_DEBUG_RECORDING_DIR"),
            playback_folder=_folder("ECONSIM_PLAYBACK_RECORDING_DIR"),
        )

    def with_absolute_folders(self) -> Self:
        debug, playback = self.debug_folder.absolute(), self.playback_folder.absolute()
        return replace(self, debug_folder=debug, playback_folder=playback)


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _switch(variable: str, *, default: bool) -> bool:
    value = _value(variable)
    if value and value.lower() not in _ON + _OFF:
        raise RecordingError(
            f"{variable} is {value!r}. Set it to 1 or 0, true or false, on or off, yes or no."
        )
    return value.lower() in _ON if value else default


def _level(variable: str) -> RecordingLevel | None:
    try:
        return parse_level(_value(variable)) if _value(variable) else None
    except RecordingError as error:
        raise RecordingError(f"{variable}: {error}") from None


def _folder(variable: str) -> Path:
    return Path(_value(variable) or _DEFAULT_FOLDER).expanduser()

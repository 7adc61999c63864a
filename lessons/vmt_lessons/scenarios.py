"""The interface through which a lesson records scenarios, without importing them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol


class LiveRecording(Protocol):
    """A recording that runs in the background. Only `stop` blocks."""

    @property
    def path(self) -> Path | None: ...
    @property
    def finished(self) -> bool: ...
    @property
    def error(self) -> str | None: ...
    def stop(self) -> None: ...


class ScenarioSource(Protocol):
    def record(self, name: str, settings: Mapping[str, object], stem: Path) -> LiveRecording: ...

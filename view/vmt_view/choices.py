"""Validating the names that a user types against the available choices."""

from collections.abc import Iterable

from vmt_assets.checked_toml import among
from vmt_assets.themes import THEMES, Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import capitalised


def chosen(what: str, word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` names, or raise `RecordingError` with a suggestion."""
    try:
        return among(what, tuple(choices))(word)
    except ValueError as error:
        raise RecordingError(capitalised(str(error))) from None


def theme_named(name: str) -> Theme:
    return THEMES[chosen("theme", name, THEMES)]

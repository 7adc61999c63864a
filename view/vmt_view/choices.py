"""Validating the names that a user types against the available choices."""

from collections.abc import Iterable

from vmt_assets.checked_toml import choice_parser
from vmt_assets.themes import THEMES, Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import capitalize_first


def parse_choice(what: str, word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` names, or raise `RecordingError` with a suggestion."""
    try:
        return choice_parser(what, tuple(choices))(word)
    except ValueError as error:
        raise RecordingError(capitalize_first(str(error))) from None


def parse_theme(name: str) -> Theme:
    return THEMES[parse_choice("theme", name, THEMES)]

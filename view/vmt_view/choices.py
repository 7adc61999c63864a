"""Validating the names that a user types against the available choices."""

from collections.abc import Collection, Iterable

from vmt_assets.themes import THEMES, Theme
from vmt_recorder.errors import RecordingError
from vmt_recorder.wording import capitalize_first


def parse_choice(what: str, word: str, choices: Iterable[str]) -> str:
    """Return the choice that `word` names, or raise `RecordingError` with a suggestion."""
    # That module imports pydantic, which is slow to load.
    from vmt_assets.checked_toml import choice_parser

    try:
        return choice_parser(what, tuple(choices))(word)
    except ValueError as error:
        raise RecordingError(capitalize_first(str(error))) from None


def match_feature(name: str | None, choices: Collection[str], refusal: str) -> str | None:
    """Return the one of a run's features that `name` matches, ignoring case, or None for None.

    Otherwise raise `RecordingError`, with `refusal` followed by a list of the choices.
    """
    if name is None or name in choices:
        return name
    matches = [each for each in choices if each.casefold() == name.strip().casefold()]
    if len(matches) != 1:
        raise RecordingError(f"{refusal} {', '.join(choices) or 'nothing of the sort'}.")
    return matches[0]


def parse_theme(name: str) -> Theme:
    return THEMES[parse_choice("theme", name, THEMES)]

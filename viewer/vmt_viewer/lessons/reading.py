"""From a lesson file to checked values, with errors that name the scene and the key."""

import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from reprlib import repr as brief
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from vmt_recorder.errors import RecordingError, file_errors

_MOST_BYTES = 1_000_000
_MOST_CHOICES_LISTED = 15
_CAUSES = {
    "missing": "is missing; start each scene with a line [[scenes]].",
    "list_type": "should be a list; write [[scenes]], with double brackets.",
    "model_type": "should be a table; start each scene with a line [[scenes]].",
    "string_type": "should be text in quotes, not {given}.",
    "string_too_long": "has over {max_length} characters; shorten it.",
    "string_too_short": "is empty; fill it in, or take it out.",
    "int_type": "should be a whole number, not {given}.",
    "float_type": "should be a number, not {given}.",
    "too_long": "should list at most {max_length}.",
    "too_short": "should list at least {min_length}.",
}


class Section(BaseModel):
    """A part of a lesson file. Its keys may be in any case; one that is unknown is an error."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises a `RecordingError` for the first thing that is wrong."""
        try:
            return cls.model_validate(_parsed(path))
        except ValidationError as error:
            raise RecordingError(f"{path}: {_worded(error.errors()[0])}") from None

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        spell = among("key", [field.alias or name for name, field in cls.model_fields.items()])
        keys = [spell(key) for key in given]
        for key in (key for key in keys if keys.count(key) > 1):
            raise ValueError(f"the key {key!r} is given twice.")
        return dict(zip(keys, given.values(), strict=True))


def among(what: str, choices: Collection[str]) -> Callable[[object], str]:
    """A function that finds a word in `choices`, in any case, or raises a helpful ValueError."""
    by_folded = {choice.casefold(): choice for choice in choices}

    def find(word: object) -> str:
        folded = " ".join(str(word).split()).casefold()
        if folded in by_folded:
            return by_folded[folded]
        advice = f"choose from {', '.join(list(choices)[:_MOST_CHOICES_LISTED])}."
        for near in get_close_matches(folded[:200], by_folded, n=1, cutoff=0.7):
            advice = f"did you mean {by_folded[near]!r}?"
        raise ValueError(f"unknown {what} {brief(word)}; {advice}")

    return find


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Start the message of whatever is wrong inside with its place in the lesson."""
    try:
        yield
    except (RecordingError, ValueError) as error:
        raise RecordingError(f"{place}: {error}") from error


def _parsed(path: Path) -> dict[str, Any]:
    with file_errors(path, "read"):
        if path.stat().st_size > _MOST_BYTES:
            raise RecordingError(f"{path} is over {_MOST_BYTES:,} bytes, the limit for a lesson.")
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise RecordingError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            raise RecordingError(f"{path} is not valid TOML: {error}.") from None
    if {"width", "height"} <= {key.lower() for key in values}:
        raise RecordingError(f"{path} is a scenario, not a lesson. Record it with `vmt run` first.")
    return values


def _worded(error: Mapping[str, Any]) -> str:
    place, facts = list(error["loc"]), {"given": brief(error["input"]), **error.get("ctx", {})}
    if place[:1] == ["scenes"] and len(place) > 1:
        place[:2] = [f"scene {place[1] + 1}"]
    usual = f"{error['msg'].removeprefix('Input ')}, not {facts['given']}."
    cause = _CAUSES[error["type"]].format(**facts) if error["type"] in _CAUSES else usual
    return ": ".join(map(str, [*place, facts.get("error", cause)]))

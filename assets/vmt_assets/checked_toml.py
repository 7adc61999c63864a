"""Parsing and validation of scenario and lesson files, with errors in plain language."""

import difflib
import reprlib
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

MAX_FILE_BYTES = 1_000_000
_MAX_CHOICES_LISTED = 30

# Pydantic words these in Python's terms, which a TOML file's author never sees.
_TYPE_DESCRIPTIONS = {
    "dict_type": "a table",
    "model_type": "a table",
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}
# Each is filled in from the context of pydantic's error.
_ERROR_TEMPLATES = {
    "value_error": "{error}",
    "missing": "is missing; add it.",
    "too_long": "should list at most {max_length}.",
    "too_short": "should list at least {min_length}.",
    "string_too_long": "has over {max_length} characters; shorten it.",
    "string_too_short": "is empty; fill it in, or take it out.",
}


class TomlTable(BaseModel):
    """A model of a TOML table. Keys are case-insensitive, and unknown keys are errors."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
    key_hints: ClassVar[Mapping[str, str]] = {}
    """The hint to show for each unknown key that authors often try."""

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate `data` and build the model, or raise `ValueError` for the first problem."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            location, cause = _describe_validation_error(error.errors()[0])
            raise ValueError(": ".join([*cls.describe_location(location), cause])) from None

    @classmethod
    def parse_valid_keys(cls, data: Mapping[str, object]) -> tuple[Self, list[str]]:
        """Build the model from the valid keys of `data`; return it and the other keys' errors.

        Every field of the model must be optional.
        """
        kept, problems = dict[str, object](), list[str]()
        for key, value in data.items():
            try:
                cls.parse({key: value})
                lowercase_keys(kept | {key: value})
                kept[key] = value
            except ValueError as error:
                problems.append(str(error))
        return cls.parse(kept), problems

    @classmethod
    def describe_location(cls, location: list[str | int]) -> list[str]:
        """Return the labels that start an error message, from the path of keys to the bad value."""
        return [".".join(map(str, location))] if location else []

    @model_validator(mode="before")
    @classmethod
    def _lowercase_keys_and_reject_unknown(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        known = choice_parser("key", keys, cls.key_hints)
        return {known(key): value for key, value in lowercase_keys(data).items()}


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    """Parse a "scenario" or "lesson" file, or raise a `ValueError` that names the file."""
    try:
        if path.stat().st_size <= MAX_FILE_BYTES:
            return tomllib.loads(path.read_text(encoding="utf-8-sig"))
        problem = f"is over {MAX_FILE_BYTES:,} bytes, the limit for a {kind}"
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        problem = f"is not UTF-8 text; a {kind} is a TOML file saved as UTF-8"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid TOML: {error}"
        if str(error).startswith(("Unescaped", "Invalid hex")):
            problem += "; put text that has a backslash in single quotes"
        elif str(error).startswith("Invalid value"):
            problem += "; look for missing or curly quotes, or a no-break space"
    raise ValueError(f"{path} {problem}.")


@contextmanager
def prefix_errors(location: str, error_type: type[Exception]) -> Iterator[None]:
    """Re-raise the block's `ValueError` as `error_type`, with `location` before its message."""
    try:
        yield
    except (error_type, ValueError) as error:
        raise error_type(f"{location}: {error}" if location else str(error)) from error


def choice_parser(
    noun: str, choices: Collection[str], advice: Mapping[str, str] | None = None
) -> Callable[[object], str]:
    """Return a function that matches a word to one of `choices`, ignoring case.

    The function raises `ValueError` for any other word, and suggests the closest choice, or the
    word's hint in `advice`.
    """
    by_lowercase = {choice.casefold(): choice for choice in choices}

    def find(word: object) -> str:
        lowercase = " ".join(str(word).split()).casefold()
        if (choice := by_lowercase.get(lowercase)) is None:
            if advice and lowercase in advice:
                raise ValueError(f"unknown {noun} {lowercase!r}; {advice[lowercase]}.")
            raise ValueError(describe_unknown(noun, str(word), choices))
        return choice

    return find


def lowercase_keys(data: Any) -> Any:
    """Return a mapping with its keys in lower case, and any other value unchanged.

    Raises `ValueError` if two keys differ only in case.
    """
    if not isinstance(data, Mapping):
        return data
    table: dict[str, object] = {}
    for key, value in data.items():
        lowercase = str(key).strip().lower()
        if lowercase in table:
            raise ValueError(f"the key {reprlib.repr(lowercase)} is given twice.")
        table[lowercase] = value
    return table


def describe_unknown(noun: str, word: str, known: Collection[str]) -> str:
    """Return an error message for an unknown word, with the closest match or the valid choices."""
    by_lowercase, lowercase = {name.casefold(): name for name in known}, word[:200].casefold()
    close = difflib.get_close_matches(lowercase, by_lowercase, n=1, cutoff=0.7)
    close += [name for name in by_lowercase if len(word) > 2 and lowercase in name]
    choices = ", ".join(list(known)[:_MAX_CHOICES_LISTED])
    advice = f"did you mean {by_lowercase[close[0]]!r}?" if close else f"choose from {choices}."
    return f"unknown {noun} {reprlib.repr(word)}; {advice}"


def _describe_validation_error(error: Mapping[str, Any]) -> tuple[list[str | int], str]:
    """Return the path of keys to the value that pydantic rejected, and the cause in plain words."""
    kind, location, given = error["type"], list(error["loc"]), reprlib.repr(error["input"])
    is_table = isinstance(error["input"], Mapping)
    if kind in _ERROR_TEMPLATES:
        cause = _ERROR_TEMPLATES[kind].format_map(error.get("ctx", {}))
    elif kind in ("list_type", "tuple_type") and is_table and len(location) == 1:
        cause = f"should be a list; write [[{location[0]}]], with double brackets."
    elif kind in _TYPE_DESCRIPTIONS:
        cause = f"should be {_TYPE_DESCRIPTIONS[kind]}, not {given}."
    else:
        cause = f"{error['msg'].removeprefix('Input ').removeprefix('String ')}, not {given}."
    # A single number stands for a range, so an index into it would name nothing in the file.
    if location and isinstance(location[-1], int) and not is_table:
        location.pop()
    return location, cause

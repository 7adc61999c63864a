"""Reading a scenario or a lesson: TOML that is checked against a model, with plain errors."""

import difflib
import reprlib
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

MAX_FILE_BYTES = 1_000_000
_MOST_CHOICES_LISTED = 30

# Pydantic words these in Python's terms, which a TOML file's author never sees.
_EXPECTED = {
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


class Table(BaseModel):
    """A TOML table whose keys may be in any case, and must all be known."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)
    advice: ClassVar[Mapping[str, str]] = {}
    """What to say of keys that people expect, and that it lacks."""

    @classmethod
    def checked(cls, data: object) -> Self:
        """Build the table, or raise a `ValueError` that names the first thing that is wrong."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            place, cause = _describe(error.errors()[0])
            raise ValueError(": ".join([*cls.name_place(place), cause])) from None

    @classmethod
    def salvaged(cls, data: Mapping[str, object]) -> tuple[Self, list[str]]:
        """The table without the keys that are at fault, and what is wrong with each of those.

        Every key must be optional.
        """
        kept, problems = dict[str, object](), list[str]()
        for key, value in data.items():
            try:
                cls.checked({key: value})
                fold_keys(kept | {key: value})
                kept[key] = value
            except ValueError as error:
                problems.append(str(error))
        return cls.checked(kept), problems

    @classmethod
    def name_place(cls, place: list[str | int]) -> list[str]:
        """The words that lead a reader to a value, given the keys and positions on the way."""
        return [".".join(map(str, place))] if place else []

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        known = among("key", keys, cls.advice)
        return {known(key): value for key, value in fold_keys(data).items()}


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    """Parse a "scenario" or a "lesson", or raise a `ValueError` that names the file."""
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
def blaming(place: str, kind: type[Exception]) -> Iterator[None]:
    """Raise whatever is wrong inside as a `kind` of error, whose message starts with `place`."""
    try:
        yield
    except (kind, ValueError) as error:
        raise kind(f"{place}: {error}" if place else str(error)) from error


def among(
    what: str, choices: Collection[str], advice: Mapping[str, str] | None = None
) -> Callable[[object], str]:
    """A function that finds a word in `choices`, in any case, or raises a helpful `ValueError`.

    `advice` is for words whose nearest choice by spelling is not the one that is meant.
    """
    by_folded = {choice.casefold(): choice for choice in choices}

    def find(word: object) -> str:
        folded = " ".join(str(word).split()).casefold()
        if (choice := by_folded.get(folded)) is None:
            if advice and folded in advice:
                raise ValueError(f"unknown {what} {folded!r}; {advice[folded]}.")
            raise ValueError(unknown(what, str(word), choices))
        return choice

    return find


def fold_keys(data: Mapping[Any, object]) -> dict[str, object]:
    """Put a table's keys in lower case, refusing two that then collide."""
    table: dict[str, object] = {}
    for key, value in data.items():
        folded = str(key).strip().lower()
        if folded in table:
            raise ValueError(f"the key {reprlib.repr(folded)} is given twice.")
        table[folded] = value
    return table


def unknown(what: str, word: str, known: Collection[str]) -> str:
    """Say that a word is unknown, and offer the nearest known one or else all of them."""
    by_folded, folded = {name.casefold(): name for name in known}, word[:200].casefold()
    close = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    close += [name for name in by_folded if len(word) > 2 and folded in name]
    choices = ", ".join(list(known)[:_MOST_CHOICES_LISTED])
    advice = f"did you mean {by_folded[close[0]]!r}?" if close else f"choose from {choices}."
    return f"unknown {what} {reprlib.repr(word)}; {advice}"


def _describe(error: Mapping[str, Any]) -> tuple[list[str | int], str]:
    kind, place, given = error["type"], list(error["loc"]), reprlib.repr(error["input"])
    if kind == "value_error":
        cause = str(error["ctx"]["error"])
    elif kind == "missing":
        cause = "is missing; add it."
    elif kind in ("too_long", "too_short"):
        bound = "most" if kind == "too_long" else "least"
        limit = error["ctx"].get("max_length", error["ctx"].get("min_length"))
        cause = f"should list at {bound} {limit}."
    elif (
        kind in ("list_type", "tuple_type")
        and isinstance(error["input"], Mapping)
        and len(place) == 1
    ):
        cause = f"should be a list; write [[{place[0]}]], with double brackets."
    elif kind == "string_too_long":
        cause = f"has over {error['ctx']['max_length']} characters; shorten it."
    elif kind == "string_too_short":
        cause = "is empty; fill it in, or take it out."
    elif kind in _EXPECTED:
        cause = f"should be {_EXPECTED[kind]}, not {given}."
    else:
        cause = f"{error['msg'].removeprefix('Input ').removeprefix('String ')}, not {given}."
    # A single number stands for a range, so an index into it would name nothing in the file.
    if place and isinstance(place[-1], int) and not isinstance(error["input"], Mapping):
        place.pop()
    return place, cause

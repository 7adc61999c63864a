"""Read TOML, check it against a model, and word what is wrong with it."""

import difflib
import reprlib
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

MAX_FILE_BYTES = 1_000_000

# Pydantic words these in Python's terms, which a TOML file's author never sees.
_EXPECTED = {
    "dict_type": "a table",
    "model_type": "a table",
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


class ScenarioError(ValueError):
    """A scenario cannot be used. The message names the file, the key and the cause."""


class Table(BaseModel):
    """A TOML table whose keys may be in any case, and must all be known."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @classmethod
    def checked(cls, data: object, *, source: str) -> Self:
        """Build the table, or raise a `ScenarioError` that starts with `source`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise ScenarioError(f"{source}: {_describe(error.errors()[0])}") from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        table = fold_keys(data)
        for key in table:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return table


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a file, or raise a `ScenarioError`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            problem = f"is over {MAX_FILE_BYTES:,} bytes, the limit for a scenario"
        elif data := tomllib.loads(path.read_text(encoding="utf-8-sig")):
            return data
        else:
            problem = "is empty; a scenario needs at least width, height and agents"
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except UnicodeDecodeError:
        problem = "is not UTF-8 text; a scenario is a TOML file saved as UTF-8"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid TOML: {error}"
    raise ScenarioError(f"{path} {problem}.")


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
    close = difflib.get_close_matches(word[:100].lower(), known, n=1, cutoff=0.7)
    close += [name for name in known if len(word) > 2 and word.lower() in name]
    advice = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}."
    return f"unknown {what} {reprlib.repr(word)}; {advice}"


def _describe(error: Mapping[str, Any]) -> str:
    kind, place, given = error["type"], list(error["loc"]), reprlib.repr(error["input"])
    if kind == "value_error":
        cause = str(error["ctx"]["error"])
    elif kind == "missing":
        cause = "is missing; add it."
    elif kind in ("too_long", "too_short"):
        bound = "most" if kind == "too_long" else "least"
        limit = error["ctx"].get("max_length", error["ctx"].get("min_length"))
        cause = f"should list at {bound} {limit}."
    elif kind == "tuple_type" and isinstance(error["input"], Mapping) and len(place) == 1:
        cause = f"should be a list; write [[{place[0]}]], with double brackets."
    elif kind in _EXPECTED:
        cause = f"should be {_EXPECTED[kind]}, not {given}."
    else:
        cause = f"{error['msg'].removeprefix('Input ').removeprefix('String ')}, not {given}."
    # A single number stands for a range, so an index into it would name nothing in the file.
    if place and isinstance(place[-1], int) and not isinstance(error["input"], Mapping):
        place.pop()
    return f"{'.'.join(map(str, place))}: {cause}" if place else cause

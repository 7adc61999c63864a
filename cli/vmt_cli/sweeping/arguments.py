"""The text of `--seeds` and `--vary`."""

import re
import tomllib
from collections.abc import Iterator
from itertools import chain
from typing import Any

from vmt_cli.terminal import BadInputError


def parse_seeds(text: str) -> Iterator[int]:
    """Text such as 3,7,10..20. A range includes both its ends."""
    ranges = []
    for part in filter(str.strip, text.split(",")):
        match = re.fullmatch(r"\s*(\d{1,30})\s*(?:\.\.\s*(\d{1,30})\s*)?", part)
        if not match:
            raise BadInputError(
                f"--seeds takes numbers and ranges, such as 1..200 or 3,7,10..20, not {part!r}."
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if last < first:
            raise BadInputError(f"--seeds {first}..{last} runs backwards. Write {last}..{first}.")
        ranges.append(range(first, last + 1))
    return chain.from_iterable(ranges)


def parse_vary(options: list[str]) -> dict[str, list[Any]]:
    """Each KEY=A,B,C. Values are written as in a scenario file, but words need no quotes."""
    varied: dict[str, list[Any]] = {}
    for option in options:
        key, equals, values = option.partition("=")
        if not (key := key.strip().lower()) or not equals:
            raise BadInputError(f"--vary takes KEY=A,B,C, such as sight=2,4,8, not {option!r}.")
        if key in varied:
            raise BadInputError(f"--vary has {key} twice. List all its values once: {key}=A,B,C.")
        listed = _as_toml(f"[{values}]")
        if not isinstance(listed, list):
            listed = [_as_toml(word.strip()) for word in values.split(",") if word.strip()]
        varied[key] = listed
    return varied


def _as_toml(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (RecursionError, ValueError):
        return text

"""Find a scenario by path, name or code, and apply overrides to it."""

import os
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from vmt_assets.checked_toml import blaming, read_toml, unknown
from vmt_sim.scenario.model import Scenario, ScenarioError

_SHIPPED_FOLDER = Path(__file__).with_name("shipped")
_SHIPPED_NAMES = (
    "gains-from-trade",
    "edgeworth",
    "market",
    "supply-and-demand",
    "tax",
    "price-ceiling",
    "second-welfare-theorem",
    "commons",
    "baseline",
    "sparse",
    "high-density",
    "large-world",
    "cobb-douglas",
    "leontief",
    "substitutes",
    "benchmark",
)


def scenario_names() -> list[str]:
    """List the shipped scenarios, the teaching ones first."""
    return list(_SHIPPED_NAMES)


def load_scenario(
    name_or_path: str | os.PathLike[str], overrides: Mapping[str, object] | None = None
) -> Scenario:
    """Read a scenario file or, if there is no such file, the shipped one of that name or code.

    `overrides` uses the file's keys, dotted where nested: `{"seed": 7, "groups.0.alpha": 0.3}`.
    Raises `ScenarioError`.
    """
    source = os.fspath(name_or_path)
    # Unlike Path.is_file, this does not raise on a name too long for the file system.
    is_file = os.path.isfile(source)  # noqa: PTH113
    scenario = _read(Path(source)) if is_file else _shipped(shipped_file(source).stem)
    if not overrides:
        return scenario
    data = scenario.to_dict()
    with blaming(f"{source} (as overridden)", ScenarioError):
        for key, value in overrides.items():
            with blaming(key, ScenarioError):
                _override(data, key.strip().lower().split("."), value)
        return Scenario.checked(data)


def _read(path: Path) -> Scenario:
    with blaming("", ScenarioError):
        if not (data := read_toml(path, "scenario")):
            raise ValueError(
                f"{path} is empty; a scenario needs at least width, height and agents."
            )
    with blaming(str(path), ScenarioError):
        return _named_after(Scenario.checked(data), path)


def _named_after(scenario: Scenario, path: Path) -> Scenario:
    """Fill in the name, the title and the code, where the file leaves them out."""
    given = scenario.model_fields_set
    name = scenario.scenario_name if "scenario_name" in given else path.stem[:100].strip()
    code = re.sub(r"[^A-Za-z0-9]", "", name)[:3]
    implied = {"scenario_name": name, "title": name, "code": code}
    missing = {key: value for key, value in implied.items() if value and key not in given}
    return Scenario.checked(scenario.to_dict() | missing)


@cache
def _shipped(name: str) -> Scenario:
    return _read(_SHIPPED_FOLDER / f"{name}.toml")


def shipped_file(text: str) -> Path:
    """Find the file of the shipped scenario with this name or code. Raises `ScenarioError`."""
    wanted = re.sub(r"[_\s]", "-", text.strip().lower())
    if wanted in _SHIPPED_NAMES:
        return _SHIPPED_FOLDER / f"{wanted}.toml"
    for name in _SHIPPED_NAMES:
        if _shipped(name).code.lower() == wanted:
            return _SHIPPED_FOLDER / f"{name}.toml"
    if re.search(r"[./\\]", text):
        raise ScenarioError(f"{text}: no such file; check the path, or name a shipped scenario.")
    raise ScenarioError(unknown("scenario", text, _SHIPPED_NAMES))


def _override(node: Any, path: list[str], value: object) -> None:
    word, rest = path[0], path[1:]
    key: str | int = word
    if isinstance(node, list):
        if not (word.isdecimal() and int(word) < len(node)):
            choice = f"use a number from 0 to {len(node) - 1}" if node else "the list is empty"
            raise ValueError(f"there is no entry {word!r}; {choice}.")
        key = int(word)
    elif not isinstance(node, dict):
        raise ValueError(f"there is no {word!r} inside a single value.")
    elif rest and word not in node:
        raise ValueError(unknown("key", word, node))
    if rest:
        _override(node[key], rest, value)
    else:
        # A copy, so that a later override cannot reach into the caller's own data.
        node[key] = deepcopy(value)

"""Loading of a scenario by path, name or short code, with some of its values overridden."""

import os
import re
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from vmt_assets.checked_toml import describe_unknown, prefix_errors, read_toml
from vmt_sim.scenario.model import Scenario, ScenarioError

_SHIPPED_FOLDER = Path(__file__).with_name("shipped")
_SHIPPED_NAMES = (
    "gains-from-trade",
    "edgeworth",
    "market",
    "supply-and-demand",
    "tax",
    "price-ceiling",
    "minimum-wage",
    "elasticity",
    "tariff",
    "externality",
    "monopoly",
    "comparative-advantage",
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
_SAME_SIDE = {
    "auction.values": "demand",
    "auction.demand": "values",
    "auction.costs": "supply",
    "auction.supply": "costs",
}
"""The key of an auction that an override replaces, because both describe the same traders."""


def scenario_names() -> list[str]:
    """Return the names of the shipped scenarios, with the teaching scenarios first."""
    return list(_SHIPPED_NAMES)


def load_scenario(
    name_or_path: str | os.PathLike[str], overrides: Mapping[str, object] | None = None
) -> Scenario:
    """Load a scenario from a file, or else the shipped scenario with that name or code.

    `overrides` uses the file's keys, dotted where nested: `{"seed": 7, "groups.0.alpha": 0.3}`.
    Raises `ScenarioError`.
    """
    source = os.fspath(name_or_path)
    # Unlike Path.is_file, this does not raise on a name too long for the file system.
    if os.path.isfile(source):  # noqa: PTH113
        scenario = _load_file(Path(source))
    else:
        scenario = _load_shipped(find_shipped_file(source).stem)
    if not overrides:
        return scenario
    data = scenario.to_dict()
    with prefix_errors(f"{source} (as overridden)", ScenarioError):
        for key, value in overrides.items():
            with prefix_errors(key, ScenarioError):
                _set_nested_value(data, (path := key.strip().lower().split(".")), value)
                if other := _SAME_SIDE.get(".".join(path)):
                    data["auction"].pop(other, None)
        return Scenario.parse(data)


def _load_file(path: Path) -> Scenario:
    """Load a scenario file. Its name, title and code default to ones made from the file's name."""
    with prefix_errors("", ScenarioError):
        data = read_toml(path, "scenario")
    if not data:
        raise ScenarioError(f"{path} is empty; a scenario needs at least width, height and agents.")
    with prefix_errors(str(path), ScenarioError):
        scenario = Scenario.parse(data)
        given = scenario.model_fields_set
        name = scenario.scenario_name if "scenario_name" in given else path.stem[:100].strip()
        code = re.sub(r"[^A-Za-z0-9]", "", name)[:3]
        defaults = {"scenario_name": name, "title": name, "code": code}
        missing = {key: value for key, value in defaults.items() if value and key not in given}
        return Scenario.parse(scenario.to_dict() | missing)


@cache
def _load_shipped(name: str) -> Scenario:
    return _load_file(_SHIPPED_FOLDER / f"{name}.toml")


def find_shipped_file(text: str) -> Path:
    """Return the path of the shipped scenario with this name or code, or raise `ScenarioError`."""
    wanted = re.sub(r"[_\s]", "-", text.strip().lower())
    if wanted in _SHIPPED_NAMES:
        return _SHIPPED_FOLDER / f"{wanted}.toml"
    for name in _SHIPPED_NAMES:
        if _load_shipped(name).code.lower() == wanted:
            return _SHIPPED_FOLDER / f"{name}.toml"
    if re.search(r"[./\\]", text):
        raise ScenarioError(f"{text}: no such file; check the path, or name a shipped scenario.")
    raise ScenarioError(describe_unknown("scenario", text, _SHIPPED_NAMES))


def _set_nested_value(node: Any, path: list[str], value: object) -> None:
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
        raise ValueError(describe_unknown("key", word, node))
    if rest:
        _set_nested_value(node[key], rest, value)
    else:
        # A copy, so that a later override cannot reach into the caller's own data.
        node[key] = deepcopy(value)

"""Read which run a fork (a run branched off another) came from, and how two runs are related.

The metadata is untrusted, so a malformed list of forks is treated as no fork.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.omissions import to_one_line

FORKS_KEY = "forks"
UNCHANGED_NAME = "As it was"
_MAX_FORKS = 1000
_REQUIRED_KEYS = ("parent_id", "parent_name", "step", "name")


@dataclass(frozen=True, slots=True)
class Fork:
    """The point at which a run left its parent, after `step`.

    `by_function` is true if no scenario records the change. It was then made by a function, unless
    there are `settings`, which give new values to a model of the user's own.
    """

    parent_id: str
    parent_name: str
    step: int
    name: str
    by_function: bool = False
    settings: Mapping[str, bool | float | str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CommonAncestry:
    """How two related runs diverge. They are identical up to and including `step`.

    `names` describes each run by its changes. `base` is the index of the run to measure the other
    against, and `is_direct` says whether it is the other's parent.
    """

    step: int
    names: tuple[str, str]
    base: int
    is_direct: bool


def read_forks(metadata: Mapping[str, Any]) -> list[Fork]:
    """List the points at which a run and its ancestors branched off their parents, oldest first."""
    stored, forks = metadata.get(FORKS_KEY), []
    for entry in stored[-_MAX_FORKS:] if isinstance(stored, list) else ():
        match isinstance(entry, dict) and [entry.get(key) for key in _REQUIRED_KEYS]:
            case [str(run_id), str(parent), int(step), str(name)] if 0 <= step < MAX_STEP:
                parent, name = to_one_line(parent), to_one_line(name)
                by_function, settings = bool(entry.get("by_function")), _read_settings(entry)
                forks.append(Fork(run_id, parent, step, name, by_function, settings))
            case _:
                return []
    return forks


def _read_settings(entry: Mapping[str, Any]) -> dict[str, bool | float | str]:
    stored = entry.get("settings")
    pairs = stored.items() if isinstance(stored, dict) else ()
    return {str(key): value for key, value in pairs if isinstance(value, int | float | str)}


def common_ancestry(first: Mapping[str, Any], second: Mapping[str, Any]) -> CommonAncestry | None:
    """Relate two runs by their metadata. Return None unless they descend from the same run."""
    forks = read_forks(first), read_forks(second)
    ours, theirs = (
        [*(fork.parent_id for fork in ancestors), metadata.get("run_id")]
        for ancestors, metadata in zip(forks, (first, second), strict=True)
    )
    ancestor = next((each for each in reversed(ours) if each and each in theirs), None)
    if ancestor is None:
        return None
    own = forks[0][ours.index(ancestor) :], forks[1][theirs.index(ancestor) :]
    if not (since := [*own[0], *own[1]]):
        return None
    a, b = (" + ".join(fork.name for fork in each) or UNCHANGED_NAME for each in own)
    names = (f"{a} (A)", f"{b} (B)") if a == b else (a, b)
    return CommonAncestry(min(fork.step for fork in since), names, int(not own[1]), len(since) == 1)

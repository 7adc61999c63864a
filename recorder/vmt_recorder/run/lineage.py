"""Which run a fork came from, and how two runs are related.

It comes from metadata, which may be a stranger's: a list of another shape means no fork.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from vmt_recorder.limits import MAX_STEP
from vmt_recorder.model.losses import one_line

FORKS_KEY = "forks"
AS_IT_WAS = "As it was"
_MOST_FORKS = 1000


@dataclass(frozen=True, slots=True)
class Fork:
    """A run left its parent after `step`. With `by_function`, no scenario holds the change."""

    parent_id: str
    parent_name: str
    step: int
    name: str
    by_function: bool = False


@dataclass(frozen=True, slots=True)
class Kinship:
    """Two runs that are the same up to and including `step`, each named by what it changed.

    `base` is the one to measure the other against. With `is_direct`, it is the other's parent.
    """

    step: int
    names: tuple[str, str]
    base: int
    is_direct: bool


def forks_in(metadata: Mapping[str, Any]) -> list[Fork]:
    """The forks that led to this run, with the one that made it last."""
    stored, forks = metadata.get(FORKS_KEY), []
    for entry in stored[-_MOST_FORKS:] if isinstance(stored, list) else ():
        match entry:
            case {
                "parent_id": str(parent_id),
                "parent_name": str(parent),
                "step": int(step),
                "name": str(name),
            } if 0 <= step < MAX_STEP:
                by_function = bool(entry.get("by_function"))
                forks.append(Fork(parent_id, one_line(parent), step, one_line(name), by_function))
            case _:
                return []
    return forks


def kinship(first: Mapping[str, Any], second: Mapping[str, Any]) -> Kinship | None:
    """From the metadata of two runs. None unless one is a fork of the other, or both of a third."""
    forks = forks_in(first), forks_in(second)
    ours, theirs = (
        [*(fork.parent_id for fork in some), metadata.get("run_id")]
        for some, metadata in zip(forks, (first, second), strict=True)
    )
    ancestor = next((each for each in reversed(ours) if each and each in theirs), None)
    if ancestor is None:
        return None
    own = forks[0][ours.index(ancestor) :], forks[1][theirs.index(ancestor) :]
    if not (since := [*own[0], *own[1]]):
        return None
    names = _name(own[0]), _name(own[1])
    if names[0] == names[1]:
        names = f"{names[0]} (A)", f"{names[1]} (B)"
    return Kinship(min(fork.step for fork in since), names, int(not own[1]), len(since) == 1)


def _name(forks: Sequence[Fork]) -> str:
    return " + ".join(fork.name for fork in forks) or AS_IT_WAS

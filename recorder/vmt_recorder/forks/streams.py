"""Checking that `reseed` restarts the random streams from which a simulation draws.

A stream that is not restarted gives every repeat the same luck, which then looks like an effect.
"""

import hashlib
import pickle
import random
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import BuiltinMethodType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.forks.chance import Randomness
from vmt_recorder.sweeps.user_code import closure_of, globals_of, is_users

_MOST_OBJECTS = 5_000
_MOST_ITEMS = 20

States = dict[str, str]
"""Maps the name of a random generator, such as `simulation.random`, to a hash of its state."""


@dataclass(frozen=True, slots=True)
class StreamUse:
    """Whether one run's reseed changed any stream, and the streams that the run then drew from.

    `first` has the states of those streams after the fork's change, and `last` at the end.
    """

    restarted: bool
    first: States
    last: States


class StreamWatch:
    """Follows the streams of a simulation and its step function. Make it just before reseeding."""

    def __init__(self, simulation: Any, step_function: object) -> None:
        self._roots = {"simulation": simulation, "step": step_function}
        self._streams = _find_streams(self._roots)
        self._before = self._reseeded = self._changed = _states(self._streams)

    def note_reseed(self) -> None:
        self._streams = _find_streams(self._roots)
        self._reseeded = self._changed = _states(self._streams)

    def note_change(self) -> None:
        self._streams = _find_streams(self._roots)
        self._changed = _states(self._streams)

    def use(self) -> StreamUse:
        """Return what has happened to the streams up to now."""
        first, last = self._changed, _states(self._streams)
        drawn = [name for name in last if not self._reseeded.get(name) == first[name] == last[name]]
        return StreamUse(
            self._before != self._reseeded,
            {name: first[name] for name in drawn},
            {name: last[name] for name in drawn},
        )


def randomness_of(parent: Sequence[StreamUse], fork: Sequence[StreamUse]) -> Randomness:
    """Judge the repeats of both futures. Raises `RecordingError` if they shared their luck."""
    for uses in (parent, fork):
        for states in ([use.first for use in uses], [use.last for use in uses]):
            for name in dict.fromkeys(name for each in states for name in each):
                seen = [each[name] for each in states if name in each]
                if len(seen) > 1 and len(set(seen)) == 1:
                    raise RecordingError(
                        f"The repeats all draw the same numbers from {name}, so they cannot tell "
                        "change from chance. reseed= must restart every random stream of the "
                        "model with the seed that it is given, and nothing may seed one again. "
                        "For Mesa, call both model.random.seed(seed) and model.reset_rng(seed)."
                    )
    if not all(use.restarted for use in (*parent, *fork)):
        return "unknown"
    return "reseeded" if any(use.first for use in (*parent, *fork)) else "none"


def _states(streams: Mapping[str, object]) -> States:
    return {name: hashlib.sha256(pickle.dumps(each)).hexdigest() for name, each in streams.items()}


def _find_streams(roots: Mapping[str, object]) -> dict[str, object]:
    """Return the two global streams, and those nearest to the roots, each by its shortest name."""
    shared: dict[str, Any] = {"the module random": random.random, "numpy.random": np.random.random}
    streams = {name: method.__self__ for name, method in shared.items()}
    # The values are kept, so that no id is used twice.
    seen, waiting = {id(each): each for each in streams.values()}, deque(roots.items())
    kinds = random.Random, np.random.Generator, np.random.RandomState
    while waiting and len(seen) < _MOST_OBJECTS:
        name, value = waiting.popleft()
        if id(value) in seen or isinstance(value, str | int | float | random.SystemRandom):
            continue
        seen[id(value)] = value
        if isinstance(value, kinds):
            streams[name] = value
        else:
            waiting.extend(_members(name, value))
    return streams


def _members(name: str, value: Any) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each object to search next for random generators.

    These are a sample of a container's items, an object's attributes, or the variables that one of
    the user's functions, classes or modules refers to.
    """
    if isinstance(value, dict | list | tuple | deque):
        # Mesa keeps its agents as the keys of dictionaries, some by weak reference.
        for items in (value, value.values()) if isinstance(value, dict) else (value,):
            spread = islice(enumerate(items), 0, None, len(value) // _MOST_ITEMS + 1)
            yield from ((f"{name}[{number}]", item) for number, item in spread)
    elif isinstance(value, weakref.ref):
        yield name, value()
    elif isinstance(value, FunctionType):
        yield name, getattr(value, "__wrapped__", None)
        if is_users(value):
            yield from (closure_of(value) | globals_of(value)).items()
    elif isinstance(value, type | ModuleType):
        for owner in filter(is_users, value.__mro__ if isinstance(value, type) else [value]):
            yield from ((f"{owner.__name__}.{key}", each) for key, each in _attributes(owner))
    elif isinstance(value, partial):
        yield name, (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType | BuiltinMethodType):
        yield name, value.__self__
    else:
        yield from ((f"{name}.{key}", each) for key, each in _attributes(value))
        yield name, type(value)


def _attributes(value: Any) -> list[tuple[str, object]]:
    """Return what is in an object's dictionary and slots, without running a property."""
    found = {}
    with suppress(TypeError):
        found = dict(vars(value))
    for base in type(value).__mro__:
        for key, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):
                    found[key] = slot.__get__(value)
    return [(key, each) for key, each in found.items() if not str(key).startswith("__")]

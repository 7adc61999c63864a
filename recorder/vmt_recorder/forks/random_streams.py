"""Restarting a simulation's random generators, and checking that a `reseed` restarts them all.

A generator (a "stream") that is not restarted gives every rerun the same draws, which then look
like an effect of the fork's change.
"""

import gc
import hashlib
import pickle
import random
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from types import BuiltinMethodType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from vmt_recorder.analysis.repeat_results import Randomness
from vmt_recorder.errors import RecordingError
from vmt_recorder.replay.live_simulation import LiveSimulation
from vmt_recorder.replay.model_thread import ModelEndedError
from vmt_recorder.sweeps.user_code import closure_variables, global_variables, is_user_code

_MAX_OBJECTS_SEARCHED = 5_000
_MAX_ITEMS_SAMPLED = 20

StreamStates = dict[str, str]
"""Maps the name of a random generator, such as `simulation.random`, to a hash of its state."""


@dataclass(frozen=True, slots=True)
class StreamUse:
    """How one rerun used its random generators. `restarted` says whether reseeding changed any.

    For each that it drew from, `first` has the state after the fork's change, `last` at the end.
    """

    restarted: bool
    first: StreamStates
    last: StreamStates


def run_reseeded(
    live: LiveSimulation,
    reseed: Callable[[Any], object],
    change: Callable[[Any], object] | None,
    last_step: int,
) -> StreamUse:
    """Reseed and change a simulation, run it to `last_step`, and return its use of randomness."""
    # Either function may replace a generator, so the streams are looked up after each.
    before = _hash_generator_states(_find_streams(live))
    reseed(live.host)
    first = reseeded = _hash_generator_states(streams := _find_streams(live))
    if change is not None:
        change(live.host)
        first = _hash_generator_states(streams := _find_streams(live))
    with suppress(ModelEndedError):
        live.run_to(last_step)
    last = _hash_generator_states(streams)
    drawn = [name for name in last if not reseeded.get(name) == first[name] == last[name]]
    return StreamUse(
        before != reseeded,
        {name: first[name] for name in drawn},
        {name: last[name] for name in drawn},
    )


def reseed_every_stream(simulation: Any, seed: int) -> None:
    """Restart every random generator in this process, which must be the simulation's alone.

    Each new state comes from `seed` and the old state, so that the two runs of a pair get the same.
    """
    kinds = random.Random, np.random.BitGenerator
    for stream in [each for each in gc.get_objects() if issubclass(type(each), kinds)]:
        if isinstance(stream, random.SystemRandom):
            continue
        state = stream.getstate() if isinstance(stream, random.Random) else stream.state
        new_seed = int.from_bytes(hashlib.sha256(pickle.dumps((seed, state))).digest())
        if isinstance(stream, random.Random):
            stream.seed(new_seed)
        else:
            stream.state = type(stream)(new_seed).state


def classify_randomness(parent: Sequence[StreamUse], fork: Sequence[StreamUse]) -> Randomness:
    """Return "reseeded", "none" or "unknown" for how the reruns of two runs used randomness.

    Raises `RecordingError` if they all drew the same numbers from some generator.
    """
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


def _hash_generator_states(streams: Mapping[str, object]) -> StreamStates:
    return {name: hashlib.sha256(pickle.dumps(each)).hexdigest() for name, each in streams.items()}


def _find_streams(live: LiveSimulation) -> dict[str, object]:
    """Return by name the global random generators, and any that the simulation can reach."""
    methods: dict[str, Any] = {"the module random": random.random, "numpy.random": np.random.random}
    streams = {name: method.__self__ for name, method in methods.items()}
    # The values are kept, so that no id is used twice.
    seen = {id(each): each for each in streams.values()}
    queue = deque([("simulation", live.host), ("step", live.step_function)])
    generator_types = random.Random, np.random.Generator, np.random.RandomState
    while queue and len(seen) < _MAX_OBJECTS_SEARCHED:
        name, value = queue.popleft()
        if id(value) in seen or isinstance(value, str | int | float | random.SystemRandom):
            continue
        seen[id(value)] = value
        if isinstance(value, generator_types):
            streams[name] = value
        else:
            queue.extend(_referenced_objects(name, value))
    return streams


def _referenced_objects(name: str, value: Any) -> Iterator[tuple[str, object]]:
    """Yield the name and value of each object to search next for random generators.

    These are a sample of a container's items, an object's attributes, or the variables that one of
    the user's functions, classes or modules refers to.
    """
    if isinstance(value, dict | list | tuple | deque):
        # Mesa keeps its agents as the keys of dictionaries, some by weak reference.
        for items in (value, value.values()) if isinstance(value, dict) else (value,):
            sampled = islice(enumerate(items), 0, None, len(value) // _MAX_ITEMS_SAMPLED + 1)
            yield from ((f"{name}[{number}]", item) for number, item in sampled)
    elif isinstance(value, weakref.ref):
        yield name, value()
    elif isinstance(value, FunctionType):
        yield name, getattr(value, "__wrapped__", None)
        if is_user_code(value):
            yield from (closure_variables(value) | global_variables(value)).items()
    elif isinstance(value, type | ModuleType):
        for owner in filter(is_user_code, value.__mro__ if isinstance(value, type) else [value]):
            yield from _stored_attributes(owner.__name__, owner)
    elif isinstance(value, partial):
        yield name, (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType | BuiltinMethodType):
        yield name, value.__self__
    else:
        yield from _stored_attributes(name, value)
        yield name, type(value)


def _stored_attributes(name: str, value: Any) -> list[tuple[str, object]]:
    """Return what is in an object's dictionary and slots, without running a property."""
    found = {}
    with suppress(TypeError):
        found = dict(vars(value))
    for base in type(value).__mro__:
        for key, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):
                    found[key] = slot.__get__(value)
    return [(f"{name}.{key}", found[key]) for key in found if not str(key).startswith("__")]

"""Giving new values to a running model's numbers and switches, as a fork's settings ask.

A key is a value of the model or a global variable (`tax`), a value of every agent of a kind
(`Household.thrift`), or a value of the agent with an id (`42.money`).
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum
from numbers import Integral
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.arrays import ArrayReader
from vmt_recorder.hosts.objects.inspection import Shape, shape_of
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import to_text
from vmt_recorder.sweeps.user_code import user_namespaces
from vmt_recorder.wording import join_words

ALL_AGENTS = "all"
"""What stands in a key in place of a kind, to mean every agent."""

_MISSING = object()
_PARAMETER_HOLDERS = ("p", "scenario")
"""Where AgentPy and Mesa keep the parameters that are recorded as the model's own values."""


def apply_settings(reader: HostReader, settings: Mapping[str, Any]) -> None:
    """Set each value in the model that `reader` reads. Raise `RecordingError` if one cannot be."""
    for key, value in settings.items():
        places = [*filter(None, (_locate(root, path) for root, path in _roots(reader, key)))]
        if places and _is_shared(reader, key, places[0][0]):
            raise RecordingError(
                f"{key} is in an object that other agents share. Set it for all of them, as in "
                f"{ALL_AGENTS}.{key.partition('.')[2]}."
            )
        for place in places:
            _assign(*place, key, value)
        if not places:
            raise RecordingError(
                f"{key} cannot be set: the model does not keep it in an attribute, a dictionary or "
                "a global variable. It may be computed from other values, or be a local variable."
            )


def _is_shared(reader: HostReader, key: str, holder: Any) -> bool:
    """Return whether a key names one agent, but its value's `holder` belongs to others too."""
    who, _, path = key.partition(".")
    agents = reader.agent_objects().values() if who.isdigit() and "." in path else ()
    return sum(place[0] is holder for agent in agents if (place := _locate(agent, path))) > 1


def _roots(reader: HostReader, key: str) -> Iterator[tuple[Any, str]]:
    """Yield each object in which `key` is to be set, with the path from it to the value."""
    who, _, path = key.partition(".")
    host, objects = reader.host, reader.agent_objects()
    agents = AgentColumns.from_copies([reader.read_agents(None)])
    is_chosen = agents.id == int(who) if re.fullmatch(r"-?\d+", who) else agents.kind.equals(who)
    is_chosen |= who == ALL_AGENTS
    if path and is_chosen.any():
        if isinstance(reader, ArrayReader):
            arrays, again = reader.get_arrays(), reader.get_arrays()
            # An array that the adapter makes afresh is no part of the model.
            if path in arrays and np.shares_memory(arrays[path], again[path]):
                yield from ((arrays, f"{path}[{row}]") for row in np.flatnonzero(is_chosen))
        chosen = [objects[each] for each in agents.id[is_chosen].tolist() if each in objects]
        yield from ((agent, path) for agent in chosen)
        # Agents that are born later get a default of their class.
        yield from ((cls, path) for cls in set(map(type, chosen)) if cls.__name__ == who)
        return
    owners = [host, *(getattr(host, name, None) for name in _PARAMETER_HOLDERS)]
    if (state := reader.own_state()) is not host:
        # Its numbers are copies of the code's variables, but the objects in it are shared.
        owners = [state] if path else []
    if owner := [each for each in owners if _locate(each, key)]:
        yield owner[0], key
    else:
        # `from settings import TAX` gives each module its own variable.
        classes = {type(host), *map(type, objects.values())}
        yield from ((namespace, key) for namespace in user_namespaces(classes))


def _locate(root: Any, path: str) -> tuple[Any, Any, Any] | None:
    """Return the object that holds the value at a path such as `a.b[0]`, its key and the value."""
    holder, key, value = None, None, root
    for name, index in re.findall(r"([^.\[\]]+)|\[(\d+)\]", path):
        holder, key = value, name or int(index)
        if isinstance(holder, Mapping):
            key = next((each for each in holder if to_text(each) == str(key)), _MISSING)
            value = holder.get(key, _MISSING)
        elif index:
            is_inside = isinstance(holder, list | np.ndarray) and int(index) < len(holder)
            value = holder[key] if is_inside else _MISSING
        else:
            value = _MISSING if name.startswith("__") else getattr(holder, name, _MISSING)
    if isinstance(value, list) and len(value) == 1:
        holder, key, value = value, 0, value[0]
    return (holder, key, value) if shape_of(type(value)) in (Shape.SCALAR, Shape.NONE) else None


def _assign(holder: Any, name: Any, old: Any, key: str, value: Any) -> None:
    new = _convert(value, old, key)
    if isinstance(holder, np.ndarray) and holder.dtype.kind in "iu" and isinstance(new, float):
        raise RecordingError(f"{key} is kept in an array of whole numbers, and cannot be {new}.")
    try:
        if isinstance(holder, dict | list | np.ndarray):
            holder[name] = new
        elif getattr(getattr(holder, "__dataclass_params__", None), "frozen", False):
            object.__setattr__(holder, name, new)
        else:
            setattr(holder, name, new)
    except (AttributeError, TypeError, ValueError) as error:
        raise RecordingError(f"{key} cannot be set: {error}.") from None


def _convert(value: Any, old: Any, key: str) -> Any:
    """Return `value` in the type of the `old` one, which the model's code expects."""
    if isinstance(old, Enum):
        members = {name.casefold(): member for name, member in type(old).__members__.items()}
        members |= {to_text(member).casefold(): member for member in type(old)}
        if (member := members.get(str(value).casefold())) is not None:
            return member
        expected = f"one of {join_words(list(type(old).__members__))}"
    elif isinstance(old, bool | np.bool_):
        if value in (0, 1):
            return bool(value)
        expected = "true or false"
    elif isinstance(old, str):
        return str(value)
    elif old is None:
        return value
    elif not isinstance(value, str):
        is_whole = isinstance(old, Integral) and float(value).is_integer()
        is_decimal = type(old).__name__ in ("Decimal", "Fraction")
        return int(value) if is_whole else type(old)(str(value)) if is_decimal else float(value)
    else:
        expected = "a number"
    raise RecordingError(f"{key} takes {expected}, and not {value!r}.")

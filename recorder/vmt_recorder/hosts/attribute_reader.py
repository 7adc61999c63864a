"""Copying agents that have the usual attributes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from vmt_recorder.hosts.one_pass import DEEDS, EDITABLE, GROUNDS, LASTING, Lists, Shape
from vmt_recorder.model.columns import copy_field, copy_states
from vmt_recorder.model.copies import Copy, number_columns, texts
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import packed_ids, packed_numbers, text_of

_UNCHANGEABLE = {int, float, str, bool, type(None)}
_USUAL_INTENTS = {"forage", "seek_partner", "go_home", "explore", "rest", None}
_, _UTILITY, _PARTNER, _X, _Y, _FIRST_AMOUNT = range(len(EDITABLE) + 3)
_NUMBERS = ("utility", _UTILITY), ("x", _X), ("y", _Y)


class AttributeReader:
    """Copies one host's agents, step after step."""

    def __init__(self) -> None:
        self._shape = Shape()
        self._readers: dict[tuple[bool, tuple[str, ...]], Callable[[Sequence[Any]], Lists]] = {}
        self._amounts: list[tuple[str, int]] = []
        """The column of each good, and where it lies among an agent's editable values."""
        self._seen: list[Any] | None = None
        self._lasting: tuple[list[Any] | None, Copy] = None, {}

    def unedited(self, agents: Sequence[Any]) -> bool:
        """Whether the `EDITABLE_FIELDS` are surely as they were last copied."""
        return self._seen is not None and self._read(agents, False, ())[0] == self._seen

    def copy(self, agents: Sequence[Any], level: RecordingLevel | None = None) -> Copy:
        """What the agents are and hold and, given a level, what they last decided."""
        self._seen = None
        if agents and isinstance(agents[0], PlaybackAgentState):
            return copy_states(agents)
        wanted: tuple[str, ...] = () if level is None else DEEDS
        if level is not None and level >= RecordingLevel.ECONOMIC:
            wanted += GROUNDS
        editable, lasting, said = self._read(agents, True, wanted)
        if lasting != self._lasting[0]:
            self._lasting = _copy_lasting(lasting)
        copy, width = self._lasting[1].copy(), _FIRST_AMOUNT + len(self._amounts)
        copy["partner"] = packed_ids(editable[_PARTNER::width])
        for name, place in _NUMBERS:
            copy[name] = packed_numbers(editable[place::width])
        for name, place in self._amounts:
            copy |= number_columns(name, editable[place::width])
        if any(said[:: 3 + len(wanted)]):
            copy |= _copy_decisions(said, 3 + len(wanted))
        self._seen = editable
        return copy

    def _read(self, agents: Sequence[Any], lasting: bool, said: tuple[str, ...]) -> Lists:
        try:
            return self._readers[lasting, said](agents)
        except (AttributeError, KeyError):
            shape = self._shape.updated(agents, with_decisions=bool(said))
        if shape != self._shape:
            goods = [f"carrying.{text_of(good)}" for good in shape.carried]
            goods += [f"stored.{text_of(good)}" for good in shape.stored]
            self._amounts = sorted((name, n) for n, name in enumerate(goods, _FIRST_AMOUNT))
            self._shape, self._readers, self._seen = shape, {}, None
        read = self._readers[lasting, said] = shape.reader(lasting=lasting, said=said)
        return read(agents)


def _copy_decisions(said: list[Any], width: int) -> Copy:
    x, y, actions, intents, *grounds = [said[place::width] for place in range(1, width)]
    if not _USUAL_INTENTS.issuperset(intents):
        intents = [word and word.lower() for word in texts(intents)]
    copy: Copy = {"action": texts(actions), "intent": intents}
    copy["target_x"], copy["target_y"] = packed_numbers(x), packed_numbers(y)
    if grounds:
        reasons, sought, partners, expected, alternatives = grounds
        copy["reason"], copy["target_resource"] = texts(reasons), texts(sought)
        copy["counterpart"] = packed_ids(partners)
        copy["expected_utility"] = packed_numbers(expected)
        copy["alternatives"] = packed_numbers(alternatives)
    return copy


def _copy_lasting(values: list[Any]) -> tuple[list[Any] | None, Copy]:
    """The fields that seldom change, and their values if nothing in those can change unseen."""
    *lists, functions = [values[place :: len(LASTING)] for place in range(len(LASTING))]
    copy: Copy = {}
    for field, column in zip(LASTING, lists, strict=False):
        copy |= copy_field(field, column)
    copy |= copy_field("family", [None if f is None else _family(f) for f in functions])
    copy |= copy_field("parameters", list(map(numeric_attributes, functions)))
    return values if all(map(_cannot_change, {*map(type, values)})) else None, copy


def _cannot_change(kind: type) -> bool:
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return frozen or kind in _UNCHANGEABLE


def _family(function: Any) -> str:
    named = getattr(function, "get_preference_type", None)
    return text_of(named() if named else type(function).__name__)


def numeric_attributes(thing: Any) -> dict[str, Any]:
    """The public attributes of an object that hold one number."""
    kind: Any = type(thing)
    names = (*getattr(thing, "__dict__", ()), *_slots(kind))
    values: Any = ((name, getattr(thing, name, None)) for name in names if not name.startswith("_"))
    return {name: value for name, value in values if _is_number(value.__class__)}


@lru_cache(maxsize=256)
def _slots(kind: type) -> tuple[str, ...]:
    return tuple(name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))


def is_number(kind: Any) -> bool:
    return _is_number(kind)


@lru_cache(maxsize=256)
def _is_number(kind: Any) -> bool:
    return issubclass(kind, Real) or kind.__name__ in ("Decimal", "bool")

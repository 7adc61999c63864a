"""Reading agents and resources that have the usual attributes straight into columns."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from vmt_recorder.hosts.caches import CachedColumn, WordCodes
from vmt_recorder.model.columns import AgentColumns, ResourceColumns, points
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import (
    ABSENT,
    Floats,
    Texts,
    id_column,
    named_columns,
    number_column,
    optional_text,
    text_column,
    text_of,
)

Preferences = tuple[Texts, dict[str, Floats]]


@lru_cache(maxsize=256)
def _reader(kind: type, name: str) -> Callable[[Sequence[Any]], list[Any]]:
    # The interpreter tunes a written-out attribute to its class, which makes this three times as
    # fast as attrgetter. `name` is always a literal in this package.
    reader: Callable[[Sequence[Any]], list[Any]] = eval(f"lambda each: [o.{name} for o in each]")
    return reader


def read(objects: Sequence[Any], name: str, default: Any = None) -> list[Any]:
    """One attribute of every object, or `default` for one that lacks it."""
    try:
        return _reader(objects[0].__class__, name)(objects) if objects else []
    except AttributeError:
        return [getattr(each, name, default) for each in objects]


def numbers(objects: Sequence[Any], name: str) -> Floats:
    return number_column(read(objects, name, ABSENT))


def _positions(agents: Sequence[Any]) -> tuple[Floats, Floats]:
    try:
        return number_column([a.x for a in agents]), number_column([a.y for a in agents])
    except AttributeError:
        return points([(a.x, a.y) if hasattr(a, "x") else a.position for a in agents])


def read_preferences(functions: Sequence[Any]) -> Preferences:
    """The family and the parameters of each utility function."""
    families = [None if f is None else _family(f) for f in functions]
    return text_column(families), named_columns([numeric_attributes(f) for f in functions])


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


class AttributeReader:
    """Reads one host's agents and resources, step after step."""

    def __init__(self) -> None:
        self._ids = CachedColumn(id_column)
        self._preferences = CachedColumn(read_preferences)
        self._resource_types = WordCodes(optional_text)
        self._quantities = CachedColumn(number_column)
        self._usual: list[tuple[str, str, Callable[[list[Any]], Any], Any]] = [
            ("utility", "utility", number_column, ABSENT),
            *((n, n, CachedColumn(number_column), ABSENT) for n in ("home_x", "home_y", "sight")),
            *((name, name, CachedColumn(text_column), None) for name in ("kind", "label")),
            ("carrying", "carrying_inventory", named_columns, {}),
            ("stored", "home_inventory", named_columns, {}),
            ("partner", "partner_id", CachedColumn(id_column), None),
        ]

    def agents(self, agents: Sequence[Any], **given: Any) -> AgentColumns:
        """What the agents are and hold. `given` supplies columns that these attributes do not."""
        first = agents[0] if agents else None
        if isinstance(first, PlaybackAgentState):
            return AgentColumns.from_states(agents)
        for field, name, build, default in self._usual:
            if field not in given:
                given[field] = build(read(agents, name, default))
        given["x"], given["y"] = _positions(agents)
        if "family" not in given:
            given["family"], given["parameters"] = self._preferences(
                read(agents, "utility_function")
            )
        return AgentColumns.of(self._ids([agent.id for agent in agents]), **given)

    def resources(self, resources: Sequence[Any]) -> ResourceColumns:
        return ResourceColumns(
            x=number_column([resource.x for resource in resources]),
            y=number_column([resource.y for resource in resources]),
            type=self._resource_types.code([resource.resource_type for resource in resources]),
            quantity=self._quantities(read(resources, "remaining_quantity", 1)),
        )

"""Reading agents and resources that have the usual attributes straight into columns."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.values import (
    ABSENT,
    Floats,
    Texts,
    id_column,
    named_columns,
    number_column,
    text_column,
    text_of,
)

Preferences = tuple[Texts, dict[str, Floats]]
_NOWHERE = ABSENT, ABSENT
_USUAL: tuple[tuple[str, str, Callable[[Any], Any]], ...] = (
    *((name, name, number_column) for name in ("x", "y", "home_x", "home_y", "utility", "sight")),
    ("carrying", "carrying_inventory", named_columns),
    ("stored", "home_inventory", named_columns),
    ("partner", "partner_id", id_column),
    ("kind", "kind", text_column),
    ("label", "label", text_column),
)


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


def points(pairs: Sequence[Any]) -> tuple[Floats, Floats]:
    """The two columns of positions that may be None."""
    known = [_NOWHERE if pair is None else pair for pair in pairs]
    return number_column([pair[0] for pair in known]), number_column([pair[1] for pair in known])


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


@lru_cache(maxsize=256)
def _is_number(kind: Any) -> bool:
    return issubclass(kind, Real) or kind.__name__ in ("Decimal", "bool")


def agent_columns(
    agents: Sequence[Any], preferences: Preferences | None = None, **given: Any
) -> AgentColumns:
    """What the agents are and hold. `given` supplies columns that the usual attributes do not."""
    first = agents[0] if agents else None
    if isinstance(first, PlaybackAgentState):
        return AgentColumns.from_states(agents)
    found: dict[str, Any] = {"id": id_column([agent.id for agent in agents])}
    for field, name, build in _USUAL:
        if field not in given and hasattr(first, name):
            found[field] = build(read(agents, name, {} if build is named_columns else None))
    if "x" not in found:
        found["x"], found["y"] = points([agent.position for agent in agents])
    found["family"], found["parameters"] = preferences or read_preferences(
        read(agents, "utility_function")
    )
    return AgentColumns.of(**found, **given)


def resource_columns(resources: Sequence[Any]) -> ResourceColumns:
    return ResourceColumns(
        x=number_column([resource.x for resource in resources]),
        y=number_column([resource.y for resource in resources]),
        type=text_column([resource.resource_type for resource in resources]),
        quantity=number_column(read(resources, "remaining_quantity", 1)),
    )

"""Copying agents that have the standard attributes, such as `carrying_inventory` and `utility`."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self, cast

from vmt_recorder.hosts.value_columns import is_number_type
from vmt_recorder.model.columns import copy_field, copy_states
from vmt_recorder.model.copies import (
    PackedTable,
    copy_texts,
    pack_number_column,
    pack_small_numbers,
)
from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.model.records import RecordingLevel
from vmt_recorder.model.values import ABSENT, pack_ids, pack_numbers, to_text

_EDITABLE_NAMES = ("id", "utility", "partner_id")
_STATIC_NAMES = ("id", "home_x", "home_y", "sight", "kind", "label", "utility_function")
"""The agent attributes that rarely change, so that their columns can be reused between steps."""
_ACTION_NAMES = ("action_type", "intent")
_REASON_NAMES = (
    "reason",
    "target_resource",
    "partner_id",
    "expected_utility",
    "alternatives_considered",
)

_NO_POSITION = ABSENT, ABSENT
_INVENTORIES = ("carrying_inventory", "home_inventory")
_OPTIONAL_ATTRIBUTES = {
    "agent": {*_EDITABLE_NAMES, *_STATIC_NAMES, *_INVENTORIES, "x", "last_decision"} - {"id"},
    "decision": {*_ACTION_NAMES, *_REASON_NAMES, "target_position"},
}
_STANDARD_INTENTS = {"forage", "seek_partner", "go_home", "explore", "rest", None}
# Offsets within one agent's editable values.
_UTILITY, _PARTNER, _X, _Y, _FIRST_AMOUNT = range(1, 6)


AgentValues = tuple[list[Any], list[Any], list[Any]]
"""Three flat lists of values, each agent's after the previous agent's.

1. `_EDITABLE_NAMES`, then x, y, and the amounts carried and stored of each good.
2. `_STATIC_NAMES`, if they were requested.
3. The last decision, its target's x and y, and the requested attributes of that decision.
"""
ReadLoop = Callable[[Sequence[Any]], AgentValues]


class AgentSchema(NamedTuple):
    """The goods and optional attributes that a simulation's agents had when last inspected."""

    goods: tuple[tuple[Any, ...], ...] = ((), ())
    """The goods that are carried, and the goods that are stored at home."""
    has_uniform_inventories: bool = True
    """Whether every inventory so far has been a plain dict with exactly those goods as keys."""
    missing_attributes: frozenset[str] = frozenset()
    """The attributes, such as `agent.label`, that some agent or decision did not have."""

    def fit_to(self, agents: Sequence[Any], *, with_decisions: bool) -> Self:
        """Inspect `agents`, and return a schema that fits them."""
        decisions = [getattr(agent, "last_decision", None) for agent in agents if with_decisions]
        missing = self.missing_attributes.union(
            f"{owner}.{name}"
            for owner, objects in (("agent", agents), ("decision", decisions))
            for name in _OPTIONAL_ATTRIBUTES[owner]
            if not all(hasattr(each, name) for each in objects)
        )
        goods, uniform = [], self.has_uniform_inventories
        for name in _INVENTORIES:
            held = [getattr(agent, name, {}) for agent in agents]
            goods.append(tuple(set().union(*held)))
            uniform &= all(type(each) is dict and len(each) == len(goods[-1]) for each in held)
        return type(self)(tuple(goods), uniform, missing)


class AttributeReader:
    """Copies agents' standard attributes, such as position and inventory, into columns."""

    def __init__(self) -> None:
        self._schema = AgentSchema()
        self._amount_offsets: list[tuple[str, int]] = []
        """The column name of each good, and its offset within one agent's editable values."""
        self._last_editable: list[Any] | None = None
        self._last_static: list[Any] | None = None
        self._static_columns: PackedTable = {}

    def is_unedited(self, agents: Sequence[Any]) -> bool:
        """Return whether ids, positions, goods, utilities and partners are as last copied."""
        if self._last_editable is None:
            return False
        return self._read_values(agents, False, ())[0] == self._last_editable

    def copy(self, agents: Sequence[Any], level: RecordingLevel | None = None) -> PackedTable:
        """Copy the agents' state and, unless `level` is None, their latest decisions."""
        self._last_editable = None
        if agents and isinstance(agents[0], PlaybackAgentState):
            return copy_states(agents)
        decision_names: tuple[str, ...] = () if level is None else _ACTION_NAMES
        if level is not None and level >= RecordingLevel.ECONOMIC:
            decision_names += _REASON_NAMES
        editable, static, decisions = self._read_values(agents, True, decision_names)
        if static != self._last_static:
            self._static_columns = _copy_static_fields(static)
            # A mutable value could change in place, and would still compare equal to itself.
            self._last_static = static if all(map(_is_immutable, {*map(type, static)})) else None
        columns, stride = self._static_columns.copy(), _FIRST_AMOUNT + len(self._amount_offsets)
        columns["partner"] = pack_ids(editable[_PARTNER::stride])
        columns["utility"] = pack_numbers(editable[_UTILITY::stride])
        columns["x"] = pack_small_numbers(editable[_X::stride])
        columns["y"] = pack_small_numbers(editable[_Y::stride])
        for name, offset in self._amount_offsets:
            columns |= pack_number_column(name, editable[offset::stride])
        if any(decisions[:: 3 + len(decision_names)]):
            columns |= _copy_decisions(decisions, 3 + len(decision_names))
        self._last_editable = editable
        return columns

    def _read_values(
        self, agents: Sequence[Any], with_static: bool, decision_names: tuple[str, ...]
    ) -> AgentValues:
        """Return flat lists of the agents' changing, rarely changing and decision attributes."""
        try:
            return _build_loop(self._schema, with_static, decision_names)(agents)
        except (AttributeError, KeyError):
            self._schema = self._schema.fit_to(agents, with_decisions=bool(decision_names))
        carried, stored = self._schema.goods
        names = [f"carrying.{to_text(good)}" for good in carried]
        names += [f"stored.{to_text(good)}" for good in stored]
        self._amount_offsets = sorted((name, n) for n, name in enumerate(names, _FIRST_AMOUNT))
        self._last_editable = None
        return _build_loop(self._schema, with_static, decision_names)(agents)


def _copy_decisions(values: list[Any], stride: int) -> PackedTable:
    """Split a flat list of decision fields, `stride` for each agent, into named columns."""
    x, y, actions, intents, *details = [values[offset::stride] for offset in range(1, stride)]
    if not _STANDARD_INTENTS.issuperset(intents):
        intents = [word and word.lower() for word in copy_texts(intents)]
    columns: PackedTable = {"action": copy_texts(actions), "intent": intents}
    columns["target_x"], columns["target_y"] = pack_numbers(x), pack_numbers(y)
    if details:
        reasons, resources, partners, expected_utilities, alternatives = details
        columns["reason"], columns["target_resource"] = copy_texts(reasons), copy_texts(resources)
        columns["counterpart"] = pack_ids(partners)
        columns["expected_utility"] = pack_numbers(expected_utilities)
        columns["alternatives"] = pack_small_numbers(alternatives)
    return columns


def _copy_static_fields(values: list[Any]) -> PackedTable:
    """Copy the agent fields that rarely change, such as the home and the preference parameters."""
    stride = len(_STATIC_NAMES)
    *fields, functions = [values[offset::stride] for offset in range(stride)]
    columns: PackedTable = {}
    for name, field in zip(_STATIC_NAMES, fields, strict=False):
        columns |= copy_field(name, field)
    columns |= copy_field("family", list(map(_utility_type_name, functions)))
    return columns | copy_field("parameters", list(map(_numeric_attributes, functions)))


def _is_immutable(cls: type) -> bool:
    frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    return frozen or cls in (int, float, str, bool, type(None))


def _utility_type_name(utility_function: Any) -> str | None:
    if utility_function is None:
        return None
    get_type = getattr(utility_function, "get_preference_type", None)
    return to_text(get_type() if get_type else type(utility_function).__name__)


def _numeric_attributes(instance: Any) -> dict[str, Any]:
    """Return the public attributes of an object that each hold a single number."""
    cls: Any = type(instance)
    names = (*getattr(instance, "__dict__", ()), *_slot_names(cls))
    values = ((name, getattr(instance, name, None)) for name in names if not name.startswith("_"))
    return {name: value for name, value in values if is_number_type(value.__class__)}


@lru_cache(maxsize=256)
def _slot_names(cls: type) -> tuple[str, ...]:
    return tuple(name for base in cls.__mro__ for name in vars(base).get("__slots__", ()))


@lru_cache(maxsize=64)
def _build_loop(schema: AgentSchema, with_static: bool, decision_names: Any) -> ReadLoop:
    """Compile a function that reads all the wanted attributes of every agent in one loop.

    The function raises AttributeError or KeyError if an agent does not fit the schema. It is built
    as source because CPython specialises a literal `agent.x` to the agent's class: the 100 agents
    of the `benchmark` scenario take 95 µs a step, against 200 µs with one `attrgetter` pass per
    attribute. No name that comes from the host is put into the source.
    """

    def get(owner: str, *names: str, default: str = "None") -> str:
        return ", ".join(
            f"getattr({owner}, '{name}', {default})"
            if f"{owner}.{name}" in schema.missing_attributes
            else f"{owner}.{name}"
            for name in names
        )

    namespace: dict[str, Any] = {"NO_POSITION": _NO_POSITION, "read_position": _read_position}
    lines, values = [], [get("agent", *_EDITABLE_NAMES)]
    has_x = "agent.x" not in schema.missing_attributes
    values.append("agent.x, agent.y" if has_x else "*read_position(agent)")
    for held, goods in zip(_INVENTORIES, schema.goods, strict=True):
        keys = {f"{held}_{index}": good for index, good in enumerate(goods)}
        namespace |= {f"{held}_goods": set(goods), **keys}
        if schema.has_uniform_inventories:
            # Indexing a defaultdict with a good that it lacks would change the simulation.
            fits = f"type({held}) is dict and len({held}) == {len(goods)}"
            values += [f"{held}[{key}]" for key in keys]
        else:
            fits = f"{held}_goods.issuperset({held})"
            values += [f"{held}.get({key})" for key in keys]
        lines.append(f"{held} = {get('agent', held, default='{}')}")
        lines.append(f"if not ({fits}): raise KeyError")
    lines.append(f"editable += ({', '.join(values)})")
    if with_static:
        lines.append(f"static += ({get('agent', *_STATIC_NAMES)})")
    if decision_names:
        values = ["decision, target[0], target[1]", get("decision", *decision_names)]
        lines += [
            f"decision = {get('agent', 'last_decision')}",
            f"target = {get('decision', 'target_position')}",
            "if target is None: target = NO_POSITION",
            f"decisions += ({', '.join(values)})",
        ]
    body = "".join(f"\n        {line}" for line in lines)
    source = f"""
def read(agents):
    editable, static, decisions = [], [], []
    for agent in agents:{body}
    return editable, static, decisions
"""
    exec(compile(source, "<agents' reader>", "exec"), namespace)
    return cast(ReadLoop, namespace["read"])


def _read_position(agent: Any) -> tuple[Any, Any]:
    position = (agent.x, agent.y) if hasattr(agent, "x") else agent.position
    return _NO_POSITION if position is None else (position[0], position[1])

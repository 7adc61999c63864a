"""Copying a model's agents into columns. A framework's subclass says where its parts are."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from numbers import Integral
from operator import is_not
from typing import Any

import numpy as np

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.objects.attributes import AttributeColumns, PublicAttributes, ValueTable
from vmt_recorder.hosts.objects.discovery import ID_NAMES, AgentFinder
from vmt_recorder.hosts.objects.groups import AgentGroup, given_groups
from vmt_recorder.hosts.objects.hidden_state import PrivateValues, assigned_globals
from vmt_recorder.hosts.objects.identities import AgentIds
from vmt_recorder.hosts.objects.inspection import (
    Shape,
    select_by_class,
    shape_of,
    stored_values,
    user_methods,
)
from vmt_recorder.hosts.objects.links import LinkColumns, may_hold_ids
from vmt_recorder.hosts.objects.lists import ListUses
from vmt_recorder.hosts.objects.own_values import OwnValueReader
from vmt_recorder.hosts.objects.spaces import (
    POSITION_NAMES,
    AgentGraphReader,
    OwnPositions,
    SpaceReader,
    is_graph_class,
    own_points,
)
from vmt_recorder.hosts.saved_methods import intercept_in_place
from vmt_recorder.model.copies import (
    PackedNumbers,
    PackedTable,
    copy_texts,
    pack_number_column,
    pack_points,
    unpack_numbers,
)
from vmt_recorder.model.omissions import MODEL_OMISSIONS_KEY
from vmt_recorder.model.values import pack_numbers
from vmt_recorder.wording import format_count, join_words

Graph = tuple[str, Any, Callable[[Any], Iterable[int]]]
"""A graph's name, the networkx graph, and a function that gives the ids of a node's agents."""

_SEED_NAMES = ("seed", "random_seed", "rng_seed", "SEED")
_MAX_NAMES_LISTED = 12
_MAX_SAMPLED_AGENTS = 1_000


@dataclass(frozen=True, slots=True)
class ReadingOptions:
    """What the user has said about how to read a model. See `ObjectAdapter`."""

    agents: Callable[[Any], Any] | None = None
    include: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()
    goods: tuple[str, ...] = ()
    utility: Callable[[Any], float | None] | None = None
    kind: Callable[[Any], object] | None = None


class ModelCopier:
    """Reads the agents, values and metadata of a plain Python model for recording."""

    framework_agent_names: tuple[str, ...] = ID_NAMES
    """The attributes of an agent that are not read, because they are recorded in another way."""
    framework_model_names: tuple[str, ...] = ()
    ids_are_per_kind = True
    is_agent_class: Callable[[type], bool] | None = None

    def __init__(self, model: Any, options: ReadingOptions) -> None:
        self.model, self.options = model, options
        self.ids = AgentIds(ids_are_per_kind=self.ids_are_per_kind)
        self.attributes = PublicAttributes(self._reachable_objects, options.include)
        self.space: SpaceReader = OwnPositions()
        self.sources: list[str] = []
        """The model's attributes that held agents in the latest frame."""
        self._finder = AgentFinder(options.exclude, self.is_agent_class)
        self._agent_exclude = options.exclude.union(self.framework_agent_names, options.goods)
        self._model_exclude = options.exclude.union(self.framework_model_names)
        self.own_values = OwnValueReader(self.attributes, self.ids, options.exclude, self.expand)
        self._parameters: dict[str, Any] = {}
        self.has_stepped = False
        self.agent_attribute_names: set[str] = set()
        self._unstorable: set[str] = set()
        self._lists, self._private = ListUses(), PrivateValues()
        self._partial_groups: set[str] = set()
        self._earlier_sizes: dict[str, float] = {}
        self._space_changed = False

    def stored_values(self) -> Mapping[str, Any]:
        """Return all of the model's attributes, in which its agents and spaces are looked for."""
        return stored_values(self.model)

    def public_values(self) -> Mapping[str, Any]:
        """Return the attributes and properties that are the model's own state."""
        shared = assigned_globals((self.model.__class__, *self.ids.classes))
        return shared | self.attributes.read_one(self.model, self._model_exclude)

    def find_groups(self) -> list[AgentGroup]:
        return self._finder.find(self.stored_values(), self.model)

    def find_space(self, agents: Sequence[Any], values: ValueTable) -> SpaceReader:
        """Return the reader of the space to draw, which is `self.space` if that has not changed."""
        if isinstance(self.space, AgentGraphReader):
            graphs = [graph for _, graph, _ in self.graphs()]
            if any(graph is self.space.space for graph in graphs):
                return self.space
        elif self.space.extent.metadata():
            return self.space
        for _, graph, occupants in self.graphs() if agents and not own_points(values) else ():
            if self.ids.living.keys() <= {agent for node in graph for agent in occupants(node)}:
                return AgentGraphReader(graph, occupants)
        return self.space if isinstance(self.space, OwnPositions) else OwnPositions()

    def graphs(self) -> Iterator[Graph]:
        """Yield the model's graphs. Those that are not its space are recorded as links."""
        for name, value in select_by_class(self.stored_values(), is_graph_class).items():
            if name not in self.options.exclude:
                yield name.lstrip("_"), value, self._agent_of_node

    def expand(self, value: Any) -> Mapping[str, Any] | None:
        """Return the values in one of a framework's objects, `{}` to skip it, or else None."""
        if not is_graph_class(type(value)):
            return None
        return {} if not len(value) or any(map(self._agent_of_node, value)) else None

    def add_values(self, agents: Sequence[Any], table: ValueTable) -> None:
        """Add to `table` any values that the framework keeps for the agents."""

    def set_up(self) -> None:
        """Do what the framework does between building a model and its first step."""

    def steps_taken(self) -> int | None:
        return None

    def attach(self, step_method: str, interceptor: Interceptor) -> Undo:
        """Route the model's steps through `interceptor`, until the returned function is called."""
        return intercept_in_place(self.step_owner(step_method), step_method, interceptor)

    def step_owner(self, step_method: str) -> Any:
        """Return the object whose method takes the model's steps."""
        return self.model

    def series(self) -> Mapping[str, float]:
        """Return the statistics that the framework has collected since the previous call."""
        return {}

    def seed(self) -> Any:
        """Return the seed that the model states, or that its NumPy generator was given."""
        values = {name.lstrip("_"): value for name, value in self.stored_values().items()}
        for name, value in (self.own_values.values | values).items():
            if name.rpartition(".")[2] in _SEED_NAMES and isinstance(value, Integral | str):
                return value
        return next((seed for seed in map(given_seed, values.values()) if seed is not None), None)

    def metadata(self) -> dict[str, Any]:
        space = self.space.metadata().copy()
        for key, size in self._earlier_sizes.items():
            space[key] = max(size, space.get(key, size))
        return space | {
            "scenario_name": type(self.model).__name__,
            "seed": self.seed(),
            "goods": self.options.goods or None,
            "parameters": self._parameters or None,
            MODEL_OMISSIONS_KEY: list(self.omissions()) or None,
        }

    def metadata_inputs(self) -> tuple[object, ...]:
        """Return a cheap value that changes whenever `metadata` may have."""
        own, by_order = self.own_values, self.ids.kinds_matched_by_order
        sets = self._unstorable, self.attributes.unsafe, own.unread, own.partly_read, by_order
        return self.space, self.space.extent.metadata(), *map(len, sets)

    def omissions(self) -> Iterable[str]:
        """Yield a sentence for each kind of state that has not been read."""
        yield from self.space.omissions()
        if self._space_changed:
            yield "The model changed its space during the run. The largest one is drawn throughout."
        if names := _list_names(self._unstorable):
            yield f"Attributes that are neither numbers nor text are left out: {names}."
        if names := _list_names(self.own_values.unread):
            yield f"These attributes of the model are left out: {names}."
        if names := _list_names(self.own_values.partly_read):
            yield f"Only the latest entry of these lists is read: {names}."
        if kinds := _list_names(self.ids.kinds_matched_by_order):
            yield (
                f"New objects with no id keep replacing these agents: {kinds}. They are matched by "
                "their order, which a birth or a death upsets. Give each an id."
            )
        if names := _list_names(self._changed_private_names()):
            yield f"Private attributes that change are left out: {names}. include=[...] reads them."
        if names := _list_names(self.attributes.unsafe - self.recorded_names()):
            yield (
                f"Properties that might be slow or change the model are left out: {names}. "
                "include=[...] reads them all the same."
            )

    def traced_functions(self, step_method: str) -> list[tuple[type, str]]:
        """Return every method that the user wrote for the agents and the model, but its step."""
        classes = sorted(self.ids.classes, key=lambda cls: cls.__qualname__)
        own = [each for each in user_methods(self.model.__class__) if each[1] != step_method]
        return [each for cls in classes for each in user_methods(cls)] + own

    def check_names(self) -> None:
        """Raise `RecordingError` if the user has named an attribute that nothing has."""
        agents = self.living_agents()[0]
        for name in (*self.options.goods, *sorted(self.options.include)):
            owners = [*agents, self.model] if name in self.options.include else agents
            if agents and not any(name in (*dir(each), *stored_values(each)) for each in owners):
                raise RecordingError(f"{name!r} is named, but no agent has that attribute.")

    def copy_agents(self) -> PackedTable:
        """Copy all that is recorded of the agents, and read the model's own values."""
        agents, groups = self.living_agents()
        self.sources = [group.name for group in groups]
        table = self.attributes.read(agents, self._agent_exclude)
        table = {name: values for name, values in table.items() if _has_any(values)}
        self.agent_attribute_names = set(table)
        table = _container_values(agents, groups) | self._memberships(agents, groups) | table
        core = self._core_fields(agents, table)
        self.add_values(agents, table)
        self.read_own_values()
        core["kind"] = self._kinds(agents, table)
        if any(self.ids.labels):
            core["label"] = self.ids.labels
        for name in POSITION_NAMES.intersection(table):
            if _repeats_position(name, table[name], core):
                del table[name]
        return dict(sorted((self._value_columns(table) | core).items()))

    def read_own_values(self) -> None:
        """Read the model's own values. Those before the first step are its parameters."""
        self.own_values.read(self.model, self.public_values(), self.sources)
        if not self.has_stepped:
            self._parameters = self.own_values.values

    def copy_core_fields(self) -> PackedTable:
        """Copy only the agents' ids, positions, goods and utility."""
        agents, groups = self.living_agents()
        has_own = isinstance(self.space, OwnPositions)
        names = POSITION_NAMES & self.agent_attribute_names if has_own else ()
        table = self.attributes.read_some(agents, names)
        return self._core_fields(agents, _container_values(agents, groups) | table)

    def living_agents(self) -> tuple[list[Any], list[AgentGroup]]:
        """Return the agents in order of id, and the groups in which they were found."""
        given = self.options.agents
        groups = self.find_groups() if given is None else given_groups(given(self.model))
        return self.ids.update(groups), groups

    def _core_fields(self, agents: Sequence[Any], table: ValueTable) -> PackedTable:
        if (space := self.find_space(agents, table)) is not self.space:
            self._space_changed = self.space.space is not None
            sizes = self.metadata().items() if self._space_changed else ()
            self._earlier_sizes = {key: size for key, size in sizes if key.startswith("grid_")}
            self.space = space
        copy = {"id": self.ids.packed, **self.space.copy_positions(agents, table)}
        for good in self.options.goods:
            amounts = [a.get(good) if type(a) is dict else getattr(a, good, None) for a in agents]
            copy |= pack_number_column(f"carrying.{good}", amounts)
        if self.options.utility is not None:
            copy["utility"] = pack_numbers(list(map(self.options.utility, agents)))
        return copy

    def _value_columns(self, table: ValueTable) -> PackedTable:
        links = LinkColumns(self.ids)
        for name, graph, occupants in self.graphs():
            if graph is not getattr(self.space, "graph", None):
                links.add_graph(name, graph, occupants)
        for name in list(filter(may_hold_ids, table)):
            if links.add_id_references(name, table[name]) and name == "employer":
                # Under its own name the id would be charted as an amount.
                table.setdefault("employer_id", table.pop(name))
        parts = self.own_values.parts
        builder = AttributeColumns(self.attributes, links, self._agent_exclude, parts, self._lists)
        columns = builder.build(table)
        self._unstorable |= builder.unstorable
        return columns

    def _kinds(self, agents: Sequence[Any], table: ValueTable) -> Sequence[str | None]:
        """Return each agent's kind: its class name, plus its `type` attribute if it has one."""
        if self.options.kind is not None:
            return copy_texts(list(map(self.options.kind, agents)))
        kinds = self.ids.kinds
        if "kind" in table and dict in self.ids.classes:
            return copy_texts([own or kind for own, kind in zip(table["kind"], kinds, strict=True)])
        types = set(map(type, table.get("type", ())))
        if {shape_of(cls) for cls in types} - {Shape.NONE} != {Shape.SCALAR}:
            return kinds
        pairs = list(zip(kinds, copy_texts(table["type"]), strict=True))
        names = {(kind, own): kind if own is None else f"{kind} {own}" for kind, own in {*pairs}}
        return list(map(names.__getitem__, pairs))

    def _memberships(self, agents: Sequence[Any], groups: list[AgentGroup]) -> ValueTable:
        """Return the state `in`, which names the lists such as `buyers` that hold only some."""
        if len(groups) < 2 and not self._partial_groups:
            return {}
        counts = Counter(map(type, agents))
        names_at: dict[int, list[str]] = {}
        for group in groups:
            classes = set(map(type, group.agents))
            is_partial = len(group.agents) < sum(map(counts.__getitem__, classes))
            if is_partial and not (group.is_single or dict in classes):
                self._partial_groups.add(group.name)
            for address in set(map(id, group.agents)) if group.name in self._partial_groups else ():
                names_at.setdefault(address, []).append(group.name)
        if not names_at:
            return {}
        column = [", ".join(names_at.get(id(agent), ())) or None for agent in agents]
        return {"in": column}

    def recorded_names(self) -> set[str]:
        """Return the names of things that are recorded already, which a property may repeat."""
        return {name.lstrip("_") for name in self.sources}

    def _changed_private_names(self) -> set[str]:
        """Return the private attributes that have changed, apart from those with a public twin."""
        agents = self.living_agents()[0][:_MAX_SAMPLED_AGENTS]
        sample = zip(self.ids.living, agents, strict=False)
        self._private.check({None: self.model, **dict(sample)})
        known = {*self.agent_attribute_names, *self.own_values.values, *self.options.exclude}
        return {n for n in self._private.changed if known.isdisjoint((n, n.lstrip("_")))}

    def _agent_of_node(self, node: Any) -> set[int]:
        numbers = self.ids.find(node)
        return numbers if len(numbers) == 1 else set()

    def _reachable_objects(self) -> Iterable[object]:
        examples = {type(agent): agent for agent in self.living_agents()[0]}.values()
        inside = (value for agent in examples for value in stored_values(agent).values())
        return self.model, *self.stored_values().values(), *examples, *inside

    def describe_contents(self) -> str:
        """Return a message for the user on what was found in the model."""
        name, count = self.metadata()["scenario_name"], len(self.own_values.values)
        kinds = [f"{number:,} {kind}" for kind, number in Counter(self.ids.kinds).items()]
        places = f" in {_list_names(self.sources)}" if self.sources not in ([], ["agents"]) else ""
        own = f", and {format_count(count, 'value')} of its own" if count else ""
        sentences = [f"Recording {name}: found {_list_names(kinds) or 'no agents'}{places}{own}."]
        if unread := _list_names(self.own_values.unread):
            sentences.append(f"Not read: {unread}.")
        if not kinds or self.own_values.has_unread_objects:
            sentences.append(
                "If agents are missing, name them with record(agents=…) or record_frames, or use "
                "an ArrayAdapter if they are rows of arrays."
            )
        return " ".join(sentences)


def given_seed(generator: Any) -> int | None:
    """Return the integer from which a NumPy generator was made, or None if it was given none."""
    with suppress(AttributeError):
        if isinstance(generator, np.random.Generator):
            sequence: Any = generator.bit_generator.seed_seq
            # Entropy from the operating system has 128 bits.
            is_given = isinstance(sequence.entropy, Integral) and int(sequence.entropy) < 2**64
            return int(sequence.entropy) if is_given and not sequence.spawn_key else None
    return None


def _has_any(values: list[Any]) -> bool:
    return values[0] is not None or any(map(is_not, values, repeat(None)))


def _repeats_position(name: str, values: list[Any], core: PackedTable) -> bool:
    """Return whether an attribute such as `pos` or `x` says only where the agents are drawn."""
    with suppress(LookupError, TypeError, ValueError):
        if name in ("x", "y"):
            return _is_same_column(pack_numbers(values), core[name])
        is_pair = name != "geometry" and {len(each) for each in values if each is not None} == {2}
        if is_pair:
            return all(map(_is_same_column, pack_points(values), (core["x"], core["y"])))
        return name == "geometry"
    return False


def _is_same_column(one: PackedNumbers, other: PackedNumbers) -> bool:
    return unpack_numbers(one).tobytes() == unpack_numbers(other).tobytes()


def _container_values(agents: Sequence[Any], groups: list[AgentGroup]) -> ValueTable:
    """Return what the model's containers say about each agent, such as its cell in a grid."""
    found: dict[str, dict[int, Any]] = {}
    for group in groups:
        for name, values in group.values.items():
            by_address = found.setdefault("position" if name == "positions" else name, {})
            by_address.update(zip(map(id, group.agents), values, strict=True))
    return {name: list(map(values.get, map(id, agents))) for name, values in found.items()}


def _list_names(names: Iterable[str]) -> str:
    listed = sorted(names) if isinstance(names, set) else list(names)
    if (rest := len(listed) - _MAX_NAMES_LISTED) > 1:
        listed[_MAX_NAMES_LISTED:] = [f"{rest:,} more"]
    return join_words(listed) if listed else ""

"""Finding a plain model's step method, and the agents in its lists, dicts and sets.

A model's containers also hold things that are not agents, such as a log of trades. Those are told
apart by their names and classes, because reading a growing log at every step would take quadratic
time. What is taken for a log is named among the omissions, with the way to record it after all.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

from vmt_recorder.hosts.objects.groups import AgentGroup, is_dict_agent, read_group
from vmt_recorder.hosts.objects.inspection import (
    Shape,
    first_key,
    first_leaf,
    inherits_from,
    is_immutable,
    is_user_class,
    items_of,
    shape_of,
    stored_values,
    user_methods,
)

_STEP_VERBS = "run next do simulate advance play perform execute process"
_STEP_NOUNS = "step tick timestep time_step iteration period round turn day week month quarter year"
STEP_METHOD_NAMES = (
    *("step", "tick", "advance", "time_step", "timestep", "step_forward", "evolve"),
    *(
        f"{verb}_{one}{noun}"
        for noun in _STEP_NOUNS.split()
        for verb in _STEP_VERBS.split()
        for one in ("", "one_", "single_")
    ),
    *("iterate", "go", "update"),
)
"""The usual names of the method that takes one step, the most likely first."""
MAX_PART_DEPTH = 3
"""How many levels of objects inside a model, as in `model.market.book`, are searched."""

ID_NAMES = ("unique_id", "id", "uid", "agent_id")
_DATE_NAMES = ("step", "t", "time", "tick", "day", "period")
_MAX_SEARCHED_ITEMS = 1_000_000
MONEY_NAME = re.compile(r"money|cash|wealth|balance|deposits?|reserves?|funds|savings|liquidity")
_LOG_WORDS = (
    "ask bid blotter config event hist history journal ledger log message metric observation offer "
    "option order param parameter payment quote record report result row setting snapshot stat "
    "statistic tape trade transaction transfer"
)
_LOG_NAME = re.compile(rf"(.*[._])?({_LOG_WORDS.replace(' ', '|')})s?(_?book)?")


def find_step_method(model: Any) -> str | None:
    """Return the name of the method that takes one step, or None if it has no usual name."""
    if inherits_from(type(model), "Model", "agentpy"):
        return "sim_step"
    own = {name for name, value in stored_values(model).items() if callable(value)}
    methods = own.union(*map(_method_names, type(model).__mro__))
    return next(filter(methods.__contains__, STEP_METHOD_NAMES), None)


def _method_names(cls: type) -> list[str]:
    return [name for name, each in vars(cls).items() if callable(each) or type(each) is classmethod]


def has_agents(model: Any) -> bool:
    """Return whether an object holds agents, as a model does."""
    return bool(AgentFinder().find(stored_values(model), model))


def own_ids(agent: Any) -> list[Any]:
    """Return the values of an agent's attributes that hold an id, the most likely first."""
    values, own_name = stored_values(agent), f"{_snake_case(type(agent).__name__)}_id"
    return [values[name] for name in (*ID_NAMES, own_name) if values.get(name) is not None]


class AgentFinder:
    """Searches one model for its agents at each step, remembering which classes are agents."""

    def __init__(
        self, exclude: Collection[str] = (), is_agent_class: Callable[[type], bool] | None = None
    ) -> None:
        self._exclude, self._is_framework_agent = exclude, is_agent_class
        self._classes: set[type] = set()
        self._money_names: set[str] = set()
        """The agents' attributes that seem to hold money."""
        self._is_source: dict[tuple[str, type], bool] = {}
        """Whether an attribute holds agents, by its name and the class of what it holds."""
        self._is_container_source: dict[str, bool] = {}
        """Whether each container held agents when something was last seen in it."""
        self._has_found_agents = False
        """Whether a search has found agents, after which new classes are likely to be records."""
        self._nests: dict[type, list[str]] | None = None
        """The attributes of each agent class that hold further agents, such as `firm.workers`."""

    def find(self, values: Mapping[str, Any], model: Any = None) -> list[AgentGroup]:
        """Return the groups of agents among a model's attribute `values`, and inside its parts."""
        had_classes, groups = bool(self._classes), self._search(values, model)
        if self._classes and not had_classes:
            # Whether `model.bank` is an agent depends on the agents, which may be found after it.
            self._is_source = {key: True for key, holds in self._is_source.items() if holds}
            groups = self._search(values, model)
        groups = groups or self._lone_objects(values)
        self._has_found_agents |= bool(groups)
        return self._with_nested_agents(groups)

    def _with_nested_agents(self, groups: list[AgentGroup]) -> list[AgentGroup]:
        """Add the agents that only other agents hold, such as the workers of each firm."""
        if self._nests is None and groups:
            self._nests = _find_nests(groups)
        nested = [
            read_group(f"{cls.__name__}.{name}", [stored_values(a).get(name) for a in owners])
            for cls, names in (self._nests or {}).items()
            for owners in [[a for group in groups for a in group.agents if type(a) is cls]]
            for name in names
        ]
        return groups + nested

    def _search(self, values: Mapping[str, Any], model: Any) -> list[AgentGroup]:
        """Search the model's attributes, and then those of its parts, one level at a time."""
        groups: list[AgentGroup] = []
        level, seen = list(values.items()), {id(model)}
        for _ in range(MAX_PART_DEPTH):
            objects = []
            for name, value in level:
                shape = shape_of(type(value))
                if shape is Shape.CONTAINER and self._holds_agents(name, value):
                    groups.append(read_group(name, value))
                elif shape is Shape.OBJECT and id(value) not in seen and name not in self._exclude:
                    seen.add(id(value))
                    objects.append((name, value))
            level = []
            for name, value in objects:
                if self._is_single_agent(name, value, groups):
                    groups.append(AgentGroup(name, [value], is_single=True))
                elif type(value) not in self._classes:
                    level += [(f"{name}.{k}", v) for k, v in stored_values(value).items()]
        return [group for group in groups if group.agents]

    def _holds_agents(self, name: str, container: Any) -> bool:
        if name in self._exclude or is_log_name(name):
            return False
        # A sparse grid may begin with many empty cells, which are searched only once.
        example = _example(container, is_thorough=name not in self._is_container_source)
        if example is None:
            return self._is_container_source.setdefault(name, False)
        key = name, type(example)
        if (holds := self._is_source.get(key)) is None:
            # One item may be the first entry of a log, if it is a dict or has just been added.
            may_be_entry = type(example) is dict or name in self._is_container_source
            is_initial = not self._has_found_agents and (len(container) > 1 or not may_be_entry)
            is_expected = is_initial or _is_named_after(name, type(example))
            holds = self._is_source[key] = self._looks_like_agent(example, is_expected=is_expected)
            if holds:
                self._learn_classes(read_group(name, container).agents)
        self._is_container_source[name] = holds
        return holds

    def _looks_like_agent(self, example: Any, *, is_expected: bool) -> bool:
        """Return whether an item of a container is an agent, rather than a record or a number.

        `is_expected` means that the container is as old as the first agents, as a log is not, or
        is named after its class.
        """
        cls = type(example)
        if self._is_framework_agent is not None:
            return self._is_framework_agent(cls)
        is_object = shape_of(cls) is Shape.OBJECT and not is_log_name(_snake_case(cls.__name__))
        if not (is_object or cls is dict):
            return False
        if is_object and (cls in self._classes or user_methods(cls)):
            return True
        if not stored_values(example).keys().isdisjoint(_DATE_NAMES):
            return False
        has_money = is_object and any(_money_names(example))
        return has_money or bool(own_ids(example)) or (is_expected and not is_immutable(cls))

    def _is_single_agent(self, name: str, value: Any, groups: list[AgentGroup]) -> bool:
        """Return whether an attribute such as `model.bank` is an agent that no container holds."""
        key = name, type(value)
        if (is_agent := self._is_source.get(key)) is None:
            if self._is_framework_agent is not None:
                is_agent = self._is_framework_agent(type(value))
            else:
                bases = set(filter(is_user_class, type(value).__mro__))
                is_related = any(bases.intersection(cls.__mro__) for cls in self._classes)
                has_money = bool(self._money_names.intersection(_money_names(value)))
                is_agent = is_related or (has_money and not is_log_name(name))
            # An attribute such as `richest` only points to an agent, and must not keep it alive.
            is_agent &= not any(value is agent for group in groups for agent in group.agents)
            self._is_source[key] = is_agent
        return is_agent

    def _lone_objects(self, values: Mapping[str, Any]) -> list[AgentGroup]:
        """For a model with no container of agents, return its attributes that share a class."""
        if self._classes or self._is_framework_agent is not None:
            return []
        objects = {n: v for n, v in values.items() if shape_of(type(v)) is Shape.OBJECT}
        classes = [type(value) for value in objects.values()]
        return [
            AgentGroup(name, [value], is_single=True)
            for name, value in objects.items()
            if classes.count(type(value)) > 1 or any(_money_names(value))
            if name not in self._exclude and not is_log_name(name)
        ]

    def _learn_classes(self, agents: Iterable[Any]) -> None:
        for cls, example in {type(agent): agent for agent in agents}.items():
            self._classes.add(cls)
            self._money_names.update(_money_names(example))


def _example(container: Any, *, is_thorough: bool) -> Any:
    """Return an item that shows what a container holds, or None if it is empty."""
    if shape_of(type(key := first_key(container))) is Shape.OBJECT:
        return key
    first = next(items_of(container), None)
    if shape_of(type(first)) is Shape.OBJECT or (type(first) is dict and is_dict_agent(first)):
        return first
    return first_leaf(container, _MAX_SEARCHED_ITEMS) if is_thorough else first_leaf(container)


def _find_nests(groups: list[AgentGroup]) -> dict[type, list[str]]:
    """Return the attributes, by agent class, that hold agents of a class not found so far."""
    agents = list(chain.from_iterable(group.agents for group in groups))
    known, nests = set(map(type, agents)), dict[type, list[str]]()
    for agent in agents[:: len(agents) // 1_000 + 1]:
        for name, value in stored_values(agent).items():
            if shape_of(type(value)) is Shape.CONTAINER and not is_log_name(str(name)):
                member = first_leaf(value)
                is_new = shape_of(type(member)) is Shape.OBJECT and type(member) not in known
                if is_new and (find_step_method(member) or any(_money_names(member))):
                    nests[type(agent)] = sorted({*nests.get(type(agent), ()), name})
    return nests


def _is_named_after(name: str, cls: type) -> bool:
    """Return whether a container's name ends in the plural of a class, as `new_firms` does."""
    singular = re.sub(r"ies$", "y", name.lower()).removesuffix("s")
    return singular.endswith(_snake_case(cls.__name__).rpartition("_")[2].removesuffix("s"))


def _money_names(instance: Any) -> Iterator[str]:
    return (name for name in stored_values(instance) if MONEY_NAME.fullmatch(str(name)))


@lru_cache(maxsize=1024)
def is_log_name(name: str) -> bool:
    """Return whether a name, such as `trades` or `price_history`, suggests a list of records."""
    return any(_LOG_NAME.fullmatch(part.lower()) for part in name.split("."))


@lru_cache(maxsize=256)
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()

"""Recording a Mesa DataCollector's agent reporters as attributes and states of the agents."""

import dis
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from types import FunctionType
from typing import Any

from vmt_recorder.hosts.objects.attributes import PublicAttributes
from vmt_recorder.hosts.value_columns import ValueColumns
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.values import to_text

EARLY_SUFFIX = ".before"
"""Ends the name of a value that was collected at the start of the step that led to its frame."""

_PLAIN_READ = ("RESUME", "LOAD_FAST", "LOAD_ATTR", "RETURN_VALUE")


class AgentReporters:
    """Builds a frame's columns for the agent reporters that add something to the attributes.

    A reporter is run only if its code is as safe as a property that is read. Otherwise its values
    are known only for the steps in which the model itself collects them.
    """

    def __init__(self, attributes: PublicAttributes, exclude: Collection[str]) -> None:
        self.unread: set[str] = set()
        self._attributes, self._exclude = attributes, exclude
        self._is_safe: dict[tuple[object, type], bool] = {}
        self._seen_rows: dict[tuple[int, object], object] = {}

    def columns(
        self,
        collector: Any,
        find_agents: Callable[[], Sequence[Any]],
        recorded: Collection[str],
        *,
        is_early: bool,
    ) -> PackedTable:
        """Return one collector's columns. `recorded` has the names that the agents already have."""
        table: dict[str, dict[int, Any]] = {}
        agents: Sequence[Any] = ()
        for cls, reporters, rows in _reporter_sets(collector):
            key = id(collector), cls
            is_new, self._seen_rows[key] = rows is not self._seen_rows.get(key), rows
            for index, (given_name, reporter) in enumerate(reporters.items(), 2):
                name, attribute = to_text(given_name), _attribute_read_by(reporter)
                is_repeat = attribute in recorded and attribute == name.lower()
                if is_repeat or name in self._exclude or attribute in self._exclude:
                    continue
                agents = agents or find_agents()
                members: list[Any] = [agent for agent in agents if isinstance(agent, cls)]
                is_safe = self._is_safe_for(reporter, attribute in recorded, members)
                if is_new and rows and not (is_early and is_safe):
                    collected = {row[1]: row[index] for row in rows}
                    values = {id(agent): collected.get(agent.unique_id) for agent in members}
                    table.setdefault(name + EARLY_SUFFIX if is_early else name, {}).update(values)
                elif is_safe:
                    table.setdefault(name, {}).update((id(a), _run(reporter, a)) for a in members)
        builder = ValueColumns()
        for name, by_address in table.items():
            builder.add(name, list(map(by_address.get, map(id, agents))))
        self.unread |= builder.unstorable - {*recorded}
        return builder.columns

    def _is_safe_for(self, reporter: Any, reads_recorded: bool, agents: Sequence[Any]) -> bool:
        """Return whether running a reporter on these agents cannot change or slow the model."""
        examples = {} if reads_recorded else dict(zip(map(type, agents), agents, strict=True))
        for cls, example in examples.items():
            if (reporter, cls) not in self._is_safe:
                checker = self._attributes.safety_checker(example)
                is_safe = isinstance(reporter, FunctionType) and checker.is_safe_member(reporter)
                self._is_safe[reporter, cls] = is_safe
        return all(self._is_safe[reporter, cls] for cls in examples)


def name_apart(columns: PackedTable, copied: PackedTable) -> PackedTable:
    """Return the reporters' columns that differ from `copied`, renamed if it has their name."""
    return {
        name.replace(".", ".reported.", 1) if name in copied else name: column
        for name, column in columns.items()
        if column != copied.get(name)
    }


def has_agent_reporters(collector: Any) -> bool:
    return bool(collector.agent_reporters or collector.agenttype_reporters)


def _reporter_sets(collector: Any) -> Iterator[tuple[type, dict[Any, Any], Any]]:
    """Yield each class of agent with its reporters, and the rows that were last collected."""
    if collector.agent_reporters:
        rows = next(reversed(collector._agent_records.values()), None)
        yield object, collector.agent_reporters, rows
    latest: Any = next(reversed(collector._agenttype_records.values()), {})
    for cls, reporters in collector.agenttype_reporters.items():
        yield cls, reporters, latest.get(cls)


@lru_cache(maxsize=256)
def _attribute_read_by(reporter: Any) -> str | None:
    """Return the attribute's name if a reporter only returns one attribute of the agent."""
    if not isinstance(reporter, FunctionType):
        return None
    if reporter.__name__ == "attr_reporter" and reporter.__closure__:
        # Mesa makes this function for a reporter that is given as an attribute's name.
        return str(reporter.__closure__[0].cell_contents)
    is_plain = all(each.opname.startswith(_PLAIN_READ) for each in dis.get_instructions(reporter))
    names = reporter.__code__.co_names
    return names[0] if is_plain and len(names) == 1 else None


def _run(reporter: Any, agent: Any) -> Any:
    try:
        return reporter(agent)
    except Exception:
        # The model may collect only at moments when the reporter works.
        return None

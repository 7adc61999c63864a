"""Where an AgentPy model keeps its agents, spaces and recorded variables."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from vmt_recorder.hosts.objects.attributes import ValueTable
from vmt_recorder.hosts.objects.groups import AgentGroup
from vmt_recorder.hosts.objects.inspection import inherits_from
from vmt_recorder.hosts.objects.model import Graph, ModelCopier
from vmt_recorder.hosts.objects.spaces import NetworkReader, PlaneReader, SpaceReader
from vmt_recorder.hosts.value_columns import is_number_type

_OBJECT_NAMES = ("id", "type", "log", "model", "p", "record")


def _is_agentpy(value: Any, *class_names: str) -> bool:
    return any(inherits_from(type(value), name, "agentpy") for name in class_names)


class AgentPyCopier(ModelCopier):
    """Reads the state of an AgentPy model for recording."""

    framework_agent_names = _OBJECT_NAMES
    framework_model_names = (*_OBJECT_NAMES, "t", "running", "reporters", "output")
    ids_are_per_kind = False
    is_agent_class = staticmethod(lambda cls: inherits_from(cls, "Agent", "agentpy"))
    _series_names: tuple[str, ...] = ()

    def public_values(self) -> Mapping[str, Any]:
        # AgentPy's seed is stored as the run's, and is not a setting.
        settings = {name: value for name, value in self.model.p.items() if name != "seed"}
        return {**settings, **super().public_values()}

    def find_groups(self) -> list[AgentGroup]:
        spaces = self._spaces().items()
        return super().find_groups() + [AgentGroup(n, [*space.positions]) for n, space in spaces]

    def find_space(self, agents: Sequence[Any], values: ValueTable) -> SpaceReader:
        spaces = sorted(self._spaces().values(), key=lambda space: _is_agentpy(space, "Network"))
        if not spaces:
            return super().find_space(agents, values)
        if spaces[0] is self.space.space:
            return self.space
        is_network = _is_agentpy(spaces[0], "Network")
        return _Network(spaces[0], spaces[0].graph) if is_network else _Plane(spaces[0])

    def graphs(self) -> Iterator[Graph]:
        yield from super().graphs()
        for name, space in self._spaces().items():
            if _is_agentpy(space, "Network"):
                yield name, space.graph, lambda node: [self.ids.number_at[id(a)] for a in node]

    def expand(self, value: Any) -> Mapping[str, Any] | None:
        return {} if _is_agentpy(value, "Grid", "Space", "Network") else super().expand(value)

    def add_values(self, agents: Sequence[Any], table: ValueTable) -> None:
        """Add the agents' positions in further spaces, and the variables that they recorded."""
        for name, space in self._spaces().items():
            if space is not self.space.space and not _is_agentpy(space, "Network"):
                table[name] = list(map(space.positions.get, agents))
        rows = [self._latest_record(agent) for agent in agents]
        for name in set().union(*rows) - table.keys() - self.options.exclude:
            table[name] = [row.get(name) for row in rows]

    def set_up(self) -> None:
        if not self.model._partly_run:
            self.model.sim_setup()

    def steps_taken(self) -> int | None:
        return int(self.model.t)

    def series(self) -> Mapping[str, float]:
        record = self._latest_record(self.model).items()
        values = {name: value for name, value in record if is_number_type(type(value))}
        values = {name: value for name, value in values.items() if name not in self.options.exclude}
        self._series_names = tuple(dict.fromkeys((*self._series_names, *values)))
        return values

    def seed(self) -> Any:
        return self.model.reporters.get("seed", self.model.p.get("seed"))

    def metadata(self) -> dict[str, Any]:
        return super().metadata() | {"series": list(self._series_names) or None}

    def _spaces(self) -> dict[str, Any]:
        values = self.stored_values().items()
        return {
            name: each for name, each in values if _is_agentpy(each, "Grid", "Space", "Network")
        }

    def _latest_record(self, owner: Any) -> dict[str, Any]:
        """Return the variables that an agent or the model has recorded for the current step."""
        log = vars(owner).get("log")
        if not (isinstance(log, dict) and log.get("t") and log["t"][-1] == self.model.t):
            return {}
        return {name: values[-1] for name, values in log.items() if name not in ("t", "obj_id")}


class _Plane(PlaneReader):
    """Reads an AgentPy `Grid` with its fields, or a `Space`."""

    def __init__(self, space: Any) -> None:
        super().__init__(space)
        self.dimensions = len(space.shape)

    def positions(self, agents: Sequence[Any]) -> list[Any]:
        return list(map(self.space.positions.get, agents))

    def metadata(self) -> dict[str, Any]:
        width, height = (*self.space.shape, 1)[:2]
        shape = {"torus": self.space._torus, "continuous": _is_agentpy(self.space, "Space")}
        return super().metadata() | shape | {"grid_width": width, "grid_height": height}

    def layers(self) -> dict[str, Any]:
        values = sorted(vars(self.space).items(), key=lambda item: item[0])
        arrays = {name: each for name, each in values if isinstance(each, np.ndarray)}
        return {n: a for n, a in arrays.items() if a.shape == self.space.shape and n != "grid"}


class _Network(NetworkReader):
    """Reads an AgentPy `Network`, each of whose nodes is a set of agents."""

    def topology(self) -> tuple[list[Hashable], list[tuple[Hashable, Hashable]]]:
        # The nodes compare as sets, so that all empty ones are equal.
        return [n.label for n in self.graph], [(a.label, b.label) for a, b in self.graph.edges()]

    def nodes_of(self, agents: Sequence[Any]) -> Sequence[Hashable]:
        return [getattr(self.space.positions.get(agent), "label", None) for agent in agents]

    def given_position(self, node: Any) -> None:
        return None

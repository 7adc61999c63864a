"""Where a Mesa model keeps its agents, clock, spaces and collected data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.mesa import spaces
from vmt_recorder.hosts.mesa.clock import MesaClock
from vmt_recorder.hosts.mesa.reporters import AgentReporters
from vmt_recorder.hosts.mesa.series import CollectedSeries
from vmt_recorder.hosts.objects.attributes import ValueTable
from vmt_recorder.hosts.objects.groups import AgentGroup
from vmt_recorder.hosts.objects.inspection import cache_by_class, inherits_from, is_user_class
from vmt_recorder.hosts.objects.model import Graph, ModelCopier, ReadingOptions, given_seed
from vmt_recorder.hosts.objects.spaces import AgentGraphReader, SpaceReader
from vmt_recorder.model.omissions import EARLY_SERIES_KEY
from vmt_recorder.wording import join_words


def is_mesa_model(host: Any) -> bool:
    return inherits_from(type(host), "Model", "mesa.model")


@cache_by_class
def _is_mesa_class(cls: type) -> bool:
    modules = (base.__module__ for base in cls.__mro__ if not is_user_class(base))
    return any(module.partition(".")[0] in ("mesa", "mesa_geo") for module in modules)


class MesaCopier(ModelCopier):
    """Reads the state of a Mesa or Mesa-Geo model for recording."""

    framework_agent_names = ("unique_id", "model", "cell", "space")
    framework_model_names = (
        *("steps", "running", "time", "agent_id_counter"),
        *("model", "rng", "subscribers", "observables"),
    )
    ids_are_per_kind = False

    def __init__(self, model: Any, options: ReadingOptions) -> None:
        if not hasattr(model, "agents"):
            raise RecordingError(
                f"Cannot record this {type(model).__name__}: it has no `agents`, as every model "
                "of Mesa 3 has. Upgrade Mesa, or pass adapter= with a HostAdapter of your own."
            )
        super().__init__(model, options)
        self.clock = MesaClock(model)
        self.collected = CollectedSeries(model, options.exclude)
        self.reporters = AgentReporters(self.attributes, options.exclude)
        self._spaces: dict[str, Any] = {}
        if self.clock.steps_taken():
            # Discard the rows collected before recording began, because their steps are unknown.
            self.collected.take_latest_values()

    def public_values(self) -> Mapping[str, Any]:
        scenario = getattr(vars(self.model).get("scenario"), "__dict__", {})
        hidden = self.framework_model_names
        settings = {k: v for k, v in scenario.items() if k[:1] != "_" and k not in hidden}
        return {**settings, **super().public_values()}

    def find_groups(self) -> list[AgentGroup]:
        agents, stored = self.model.agents, vars(self.model)
        # Before Mesa 3.5, `agents` holds weak references, which are far slower to list than this.
        registry = stored.get("_agents", ()) if agents is stored.get("_all_agents") else ()
        return [AgentGroup("agents", list(registry if len(registry) == len(agents) else agents))]

    def find_space(self, agents: Sequence[Any], values: ValueTable) -> SpaceReader:
        self._spaces = spaces.find_spaces(self.model)
        if (space := next(iter(self._spaces.values()), None)) is None:
            space = self._lone_layer(agents)
        if space is None:
            return super().find_space(agents, values)
        is_known = space is self.space.space
        reader = self.space if is_known else spaces.create_space_reader(space, self.model)
        if isinstance(reader, spaces.MesaPlaneReader):
            reader.is_one_of_several = len(self._spaces) > 1
        return reader

    def graphs(self) -> Iterator[Graph]:
        networks = {name: each for name, each in self._spaces.items() if "G" in vars(each)}
        for name, network in networks.items():
            yield name, network.G, partial(self._ids_on_node, network)
        for graph in super().graphs():
            if not any(graph[1] is network.G for network in networks.values()):
                yield graph

    def expand(self, value: Any) -> Mapping[str, Any] | None:
        if inherits_from(type(value), "Cell", "mesa."):
            return {"cell": value.coordinate}
        if _is_mesa_class(type(value)):
            return {}
        is_network = any(value is getattr(space, "G", None) for space in self._spaces.values())
        return {} if is_network else super().expand(value)

    def add_values(self, agents: Sequence[Any], table: ValueTable) -> None:
        """Add where the agents are in each space that is not drawn, and in any further cells."""
        if "pos" in table and isinstance(self.space, spaces.MesaNetworkReader):
            # Its `pos` in a `NetworkGrid` is the agent's node, which is recorded as `node`.
            table["pos"] = [
                None if pos in (self.space.graph or ()) else pos for pos in table["pos"]
            ]
        for name, space in list(self._spaces.items())[1:]:
            table[name] = spaces.positions_in(space, agents)

    def steps_taken(self) -> int | None:
        return self.clock.steps_taken()

    def attach(self, step_method: str, interceptor: Interceptor) -> Undo:
        if step_method == "step":
            return self.clock.attach(interceptor)
        return super().attach(step_method, interceptor)

    def series(self) -> Mapping[str, float]:
        return self.collected.take_latest_values()

    def seed(self) -> Any:
        # Given as `rng=`, the seed is kept only in the NumPy generator.
        given = given_seed(getattr(self.model, "rng", None))
        stated = getattr(self.model, "_seed", None)
        return stated if given is None or isinstance(stated, str | float) else given

    def metadata(self) -> dict[str, Any]:
        numeric = [name for name, is_number in self.collected.is_numeric.items() if is_number]
        return super().metadata() | {
            "series": numeric or None,
            EARLY_SERIES_KEY: sorted(self.collected.early_names) or None,
        }

    def metadata_inputs(self) -> tuple[object, ...]:
        lengths = len(self.collected.early_names), len(self.reporters.unread)
        return *super().metadata_inputs(), *lengths

    def omissions(self) -> Iterable[str]:
        loose = spaces.loose_layers(self.model, self.space.space)
        if names := sorted(loose.keys() - self.space.layers().keys()):
            yield f"Layers that do not cover the model's space are left out: {join_words(names)}."
        yield from super().omissions()
        if names := [
            name for name, is_number in self.collected.is_numeric.items() if not is_number
        ]:
            yield f"Series that are not numbers are left out: {join_words(names)}."
        if names := sorted(self.reporters.unread):
            yield f"Agent reporters that are not numbers or text are left out: {join_words(names)}."

    def recorded_names(self) -> set[str]:
        return super().recorded_names() | {name.lower() for name in self.collected.is_numeric}

    def _lone_layer(self, agents: Sequence[Any]) -> Any:
        """Return a property layer on which all the agents stand, for a model with no space."""
        if isinstance(self.space, AgentGraphReader):
            return None
        for layer in filter(spaces.is_property_layer, vars(self.model).values()):
            has_places = layer is self.space.space or all(
                spaces.stated_position(a) is not None for a in agents
            )
            if layer.data.ndim == 2 and has_places:
                return layer
        return None

    def _ids_on_node(self, network: Any, node: Any) -> list[int]:
        agents = spaces.occupants(network, node)
        return [n for agent in agents if (n := self.ids.number_at.get(id(agent))) is not None]

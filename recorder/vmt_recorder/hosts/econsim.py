"""The adapter for VMT EconSim, which keeps neither its decisions nor its trades.

What happened is inferred from the agents just before and just after a step. Its own reasons exist
only inside a step, so from FULL_DEBUG up they are overheard as its executor acts on them.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.hosts.adapter import ColumnAdapter
from vmt_recorder.hosts.inference import goods_gained, infer_trades
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.surface import Surface, points, read
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.capture import Choice
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.records import INFERRED, REPORTED, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import Coded, id_column, number_column, text_column, text_of

_GOOD_OF_RESOURCE = {"A": "good1", "B": "good2"}
_INTENT_OF_MODE = {
    "forage": "forage",
    "move_to_partner": "seek_partner",
    "return_home": "go_home",
    "idle": "rest",
}
_PHASE_NAMES = {
    (True, True): "Forage and trade",
    (True, False): "Forage only",
    (False, True): "Trade only",
    (False, False): "All off",
}


class EconSimAdapter(ColumnAdapter):
    _gains_are_collections = True

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._surface = Surface()
        self._level = RecordingLevel.SUMMARY
        self._overheard: dict[int, str] = {}
        self._listening: tuple[Any, Undo] | None = None
        self._resources_before: dict[tuple[float, float], str] = {}

    @staticmethod
    def recognises(host: Any) -> bool:
        grid = getattr(host, "grid", None)
        return hasattr(grid, "iter_resources") and hasattr(host, "_step_executor")

    def metadata(self) -> Mapping[str, Any]:
        config, grid = self.host.config, self.host.grid
        return {
            "scenario_name": getattr(config, "name", None),
            "seed": getattr(config, "seed", None),
            "grid_width": grid.width,
            "grid_height": grid.height,
            "goods": list(_GOOD_OF_RESOURCE.values()),
        }

    def steps_taken(self) -> int:
        return int(self.host.steps)

    def phase(self) -> Phase:
        flags = self.host._cached_feature_flags
        if flags is None:
            forage = os.environ.get("ECONSIM_FORAGE_ENABLED") != "0"
            trade = os.environ.get("ECONSIM_TRADE_EXEC") == "1"
        else:
            forage, trade = bool(flags.forage_enabled), bool(flags.trade_execution_enabled)
        return Phase(_PHASE_NAMES[forage, trade], forage, trade)

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return functions_in_package(
            self.host, ("make_agent_decision", "find_beneficial_bilateral_trade")
        )

    def _attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        self._level = level
        detach = super()._attach(detour, level)

        def undo() -> None:
            self._stop_listening()
            detach()

        return undo

    def _look_before_step(self) -> AgentColumns:
        self._overheard = {}
        if self._level >= RecordingLevel.FULL_DEBUG:
            self._listen()
        if self._level >= RecordingLevel.ECONOMIC:
            self._resources_before = {
                (x, y): kind for x, y, kind in self.host.grid.iter_resources()
            }
        # The launcher edits agents between steps, and that must not pass for something they did.
        return self._holdings(self._members(), family=Coded.constant(None, len(self.host.agents)))

    def _listen(self) -> None:
        if self.host._step_executor is None:
            # The step that is about to run would begin with exactly this.
            self.host._initialize_optimized_step_executor()
        executor = self.host._step_executor
        if self._listening is None or self._listening[0] is not executor:
            self._stop_listening()
            self._listening = executor, intercept(executor, "_execute_agent_action", self._overhear)

    def _stop_listening(self) -> None:
        if self._listening is not None:
            self._listening[1]()
            self._listening = None

    def _overhear(
        self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        if len(args) >= 2:
            self._overheard[args[0].id] = getattr(args[1], "reason", "")
        return method(*args, **kwargs)

    def _members(self) -> list[Any]:
        return sorted(self.host.agents, key=attrgetter("id"))

    def _holdings(self, members: list[Any], **given: Any) -> AgentColumns:
        partners = read(members, "trading_partner")
        return self._surface.agents(
            members,
            partner=id_column([None if other is None else other.id for other in partners]),
            utility=number_column([agent.calculate_current_utility() for agent in members]),
            **given,
        )

    def _agent_columns(self) -> AgentColumns:
        members = self._members()
        functions = read(members, "utility_function")
        parameters = {name: number_column(read(functions, name)) for name in ("alpha", "beta")}
        parameters["epsilon"] = _constant(functions, "EPSILON_UTILITY")
        families = text_column([function.get_preference_type() for function in functions])
        target_x, target_y = points(read(members, "target"))
        return self._holdings(
            members,
            family=families,
            parameters=parameters,
            target_x=target_x,
            target_y=target_y,
            intent=Coded.of(read(members, "mode")).map(lambda m: _INTENT_OF_MODE.get(text_of(m))),
            sight=_constant(functions, "PERCEPTION_RADIUS"),
        )

    def _resource_columns(self) -> ResourceColumns:
        cells = list(self.host.grid.iter_resources())
        kinds = Coded.of([cell[2] for cell in cells]).map(_good)
        return ResourceColumns(*points(cells), kinds, np.ones(len(cells)))

    def _trades(
        self, step: int, agents: AgentColumns, earlier: AgentColumns
    ) -> Iterable[TradeRecord]:
        return infer_trades(step, agents, earlier)

    def _choices(
        self, agents: AgentColumns, earlier: AgentColumns, words: list[str | None]
    ) -> list[Choice]:
        on_target = (agents.target_x == earlier.x) & (agents.target_y == earlier.y)
        rows = zip(
            agents.id.tolist(),
            agents.action.tolist(),
            agents.intent.tolist(),
            goods_gained(agents, earlier).tolist(),
            zip(agents.target_x.tolist(), agents.target_y.tolist(), strict=True),
            on_target.tolist(),
            strict=True,
        )
        choices = []
        for agent_id, action, intent, gained, target, arrived in rows:
            sought = self._resources_before.get(target) if intent == "forage" else None
            heard = self._overheard.get(agent_id)
            # Its own reason for a lost cell is only that it pursued it.
            lost = sought is not None and arrived and gained is None
            reason, source = (
                (heard, REPORTED) if heard else ("lost_resource" if lost else None, INFERRED)
            )
            choices.append(
                Choice(str(action), intent, reason, gained or (sought and _good(sought)), source)
            )
        return choices


def _good(resource_type: str) -> str:
    return _GOOD_OF_RESOURCE.get(resource_type, resource_type)


def _constant(functions: list[Any], name: str) -> Any:
    """A constant of the module in which each utility function is defined."""
    modules = Coded.of([type(function).__module__ for function in functions])
    values = [getattr(sys.modules.get(module), name, None) for module in modules.names]
    return number_column(values)[modules.codes]

"""The reader for VMT EconSim, which keeps neither its decisions nor its trades.

What happened is inferred from the agents just before and just after a step. Its own reasons exist
only inside a step, so from FULL_DEBUG up they are overheard as its executor acts on them.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter, sub
from typing import Any

from vmt_recorder.hosts.econsim_states import (
    FOR_UTILITY,
    GOODS,
    ID,
    PARTNER,
    PLACE,
    STATE_LENGTH,
    State,
    Utilities,
    deed,
    states_of,
    trade_between,
)
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.copies import Copy, packed_points, small_numbers, texts
from vmt_recorder.model.records import INFERRED, REPORTED, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import packed_ids, packed_numbers, text_of

_GOOD_OF_RESOURCE = dict(zip("AB", GOODS, strict=True))
_DECISION_COLUMNS = ("action", "intent", "reason", "target_resource", "source")
_FORESTALLED = "lost_resource"
"""The only reason that is inferred: another agent took the resource first."""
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


class EconSimReader(HostReader):
    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._level = RecordingLevel.SUMMARY
        self._overheard: dict[int, str] = {}
        self._listening: tuple[Any, Undo] | None = None
        self._states: list[State] = []
        self._utilities: list[float] = []
        self._cells: dict[tuple[int, int], str | None] = {}
        self._lasting: tuple[tuple[Any, ...], Copy] = (), {}
        self._trades: list[tuple[State, State, Utilities]] = []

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
            "goods": GOODS,
            "wording": {"reasons": {_FORESTALLED: "Another agent had its turn first and took it."}},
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

    def attach(self, detour: Detour, level: RecordingLevel) -> Undo:
        self._level = level
        detach = super().attach(detour, level)

        def undo() -> None:
            self._stop_listening()
            detach()

        return undo

    def prepare_for_step(self) -> None:
        self._overheard = {}
        if self._level >= RecordingLevel.FULL_DEBUG:
            self._listen()

    def surely_unedited(self) -> bool:
        return states_of(self._members()) == self._states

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

    def _take_states(self, members: list[Any]) -> None:
        """Read the agents, asking for the utility only of those whose holdings have changed."""
        known, utilities = self._states, self._utilities
        self._states = states = states_of(members)
        if len(known) != len(states):
            known, utilities = [()] * len(states), [0.0] * len(states)
        self._utilities = [
            utility if then[FOR_UTILITY] == now[FOR_UTILITY] else agent.calculate_current_utility()
            for agent, then, now, utility in zip(members, known, states, utilities, strict=True)
        ]

    def copy_agents(self, level: RecordingLevel | None) -> Copy:
        members, earlier, utilities = self._members(), self._states, self._utilities
        self._take_states(members)
        targets = [agent.target for agent in members]
        copy, self._trades = self._copy_states(), []
        copy["target_x"], copy["target_y"] = packed_points(targets)
        if level is None or not members:
            return copy | {"intent": [_intent(agent.mode) for agent in members]}
        heard, cells = self._overheard.get, self._cells.get
        decisions = [
            _decision(*deed(then, now), a.mode, heard(now[ID]), cells(aim), aim == then[PLACE])
            for a, aim, then, now in zip(members, targets, earlier, self._states, strict=True)
        ]
        copy |= zip(_DECISION_COLUMNS, zip(*decisions, strict=True), strict=True)
        if "trade" in copy["action"]:
            self._find_trades(copy["action"], earlier, utilities)
        return copy

    def _copy_states(self) -> Copy:
        lists = list(zip(*self._states, strict=True)) or [()] * STATE_LENGTH
        ids, partners, x, y, first, second, functions, alpha, beta, *rest = lists
        stored_first, stored_second, home_x, home_y = rest
        if (lasting := (ids, functions, alpha, beta, home_x, home_y)) != self._lasting[0]:
            self._lasting = lasting, _copy_lasting(*lasting)
        return {
            **self._lasting[1],
            "x": packed_numbers(x),
            "y": packed_numbers(y),
            "carrying.good1": packed_numbers(list(map(sub, first, stored_first))),
            "carrying.good2": packed_numbers(list(map(sub, second, stored_second))),
            "stored.good1": packed_numbers(stored_first),
            "stored.good2": packed_numbers(stored_second),
            "utility": packed_numbers(self._utilities),
            "partner": packed_ids(partners),
        }

    def copy_resources(self) -> Copy:
        x, y, kinds = list(zip(*self.host.grid.iter_resources(), strict=True)) or [()] * 3
        goods = texts(list(map(_GOOD_OF_RESOURCE.get, kinds, kinds)))
        self._cells = dict(zip(zip(x, y, strict=True), goods, strict=True))
        units = small_numbers([1] * len(x))
        return {"x": small_numbers(x), "y": small_numbers(y), "type": goods, "quantity": units}

    def trades(self, step: int) -> Sequence[TradeRecord]:
        return [trade_between(step, *trade) for trade in self._trades]

    def _find_trades(self, actions: Sequence[str], earlier: list[State], was: list[float]) -> None:
        row_of = {earlier[row][ID]: row for row, action in enumerate(actions) if action == "trade"}
        for row in row_of.values():
            if row < (other := row_of.get(earlier[row][PARTNER], -1)):
                utilities = was[row], self._utilities[row], was[other], self._utilities[other]
                self._trades.append((earlier[row], self._states[row], utilities))


@lru_cache(maxsize=1024)
def _decision(
    action: str, collected: str | None, mode: Any, heard: Any, at_target: str | None, arrived: bool
) -> tuple[str | None, ...]:
    """The `_DECISION_COLUMNS` of one agent."""
    intent = _intent(mode)
    sought = at_target if intent == "forage" else None
    if heard:
        return action, intent, text_of(heard), collected or sought, REPORTED
    lost = sought and arrived and not collected
    return action, intent, _FORESTALLED if lost else None, collected or sought, INFERRED


def _intent(mode: Any) -> str | None:
    return _INTENT_OF_MODE.get(text_of(mode))


def _copy_lasting(
    ids: Any, functions: Any, alpha: Any, beta: Any, home_x: Any, home_y: Any
) -> Copy:
    """The columns that seldom change. Two constants come from each utility function's module."""
    modules = [sys.modules.get(type(function).__module__) for function in functions]
    epsilon, sight = (
        packed_numbers([getattr(module, name, None) for module in modules])
        for name in ("EPSILON_UTILITY", "PERCEPTION_RADIUS")
    )
    return {
        "id": packed_ids(ids),
        "family": texts([function.get_preference_type() for function in functions]),
        "parameters.alpha": packed_numbers(alpha),
        "parameters.beta": packed_numbers(beta),
        "parameters.epsilon": epsilon,
        "sight": sight,
        "home_x": packed_numbers(home_x),
        "home_y": packed_numbers(home_y),
    }

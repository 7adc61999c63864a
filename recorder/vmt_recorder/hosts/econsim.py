"""The reader for VMT EconSim, a simulator that keeps no record of its decisions or trades.

Both are inferred by comparing the agents before and after a step. EconSim's own reasons
exist only during a step, so at FULL_DEBUG and above they are intercepted in its executor.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from operator import attrgetter, sub
from typing import Any

from vmt_recorder.hosts.interception import Interceptor, Undo, intercept
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.copies import PackedTable, copy_texts, pack_points, pack_small_numbers
from vmt_recorder.model.records import INFERRED, REPORTED, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import pack_ids, pack_numbers, to_text

AgentRow = tuple[Any, ...]
"""One agent's values, as `_agent_state_tuple` orders them. A plain tuple is fast to compare."""

_ROW_LENGTH = 13
_ID, _PARTNER, _GOOD1, _GOOD2 = 0, 1, 4, 5
_POSITION = slice(2, 4)
_UTILITY_KEY = slice(4, 9)
"""The part of an agent's row that determines its utility: its holdings and its preferences."""

_GOODS = ("good1", "good2")
_GOOD_BY_RESOURCE_TYPE = dict(zip("AB", _GOODS, strict=True))
_DECISION_COLUMNS = ("intent", "reason", "target_resource", "source")
_REASON_WORDING = {"lost_resource": "Another agent had its turn first and took it."}
"""The sentence for the only reason that is inferred."""
_INTENT_BY_MODE = {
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
    gains_are_collections = True

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._level = RecordingLevel.SUMMARY
        self._reported_reasons: dict[int, str] = {}
        self._hooked_executor, self._executor_hook = None, ExitStack()
        self._rows: list[AgentRow] = []
        self._utilities: list[float] = []
        self._before_step: tuple[list[AgentRow], list[float]] = [], []
        self._changes: list[tuple[float, float]] = []
        """The change in each agent's holding of the two goods during the latest step."""
        self._good_by_cell: dict[tuple[int, int], str | None] = {}
        self._static_cache: tuple[tuple[Any, ...], PackedTable] = (), {}

    @staticmethod
    def can_read(host: Any) -> bool:
        grid = getattr(host, "grid", None)
        return hasattr(grid, "iter_resources") and hasattr(host, "_step_executor")

    def metadata(self) -> Mapping[str, Any]:
        config, grid = self.host.config, self.host.grid
        return {
            "scenario_name": getattr(config, "name", None),
            "seed": getattr(config, "seed", None),
            "grid_width": grid.width,
            "grid_height": grid.height,
            "goods": _GOODS,
            "wording": {"reasons": _REASON_WORDING},
        }

    def steps_taken(self) -> int:
        return int(self.host.steps)

    def phase(self) -> Phase:
        """Return which of foraging and trading are currently switched on."""
        flags = self.host._cached_feature_flags
        if flags is None:
            forage = os.environ.get("ECONSIM_FORAGE_ENABLED") != "0"
            trade = os.environ.get("ECONSIM_TRADE_EXEC") == "1"
        else:
            forage, trade = bool(flags.forage_enabled), bool(flags.trade_execution_enabled)
        return Phase(_PHASE_NAMES[forage, trade], forage, trade)

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        names = "make_agent_decision", "find_beneficial_bilateral_trade"
        return functions_in_package(self.host, names)

    def attach(self, interceptor: Interceptor, level: RecordingLevel) -> Undo:
        """Route the simulation's steps through `interceptor`. Return a function that undoes it."""
        self._level = level
        undo = ExitStack()
        undo.callback(super().attach(interceptor, level))
        undo.push(self._executor_hook)
        return undo.close

    def prepare_for_step(self) -> None:
        """At FULL_DEBUG and above, hook the executor to catch the reason for each action."""
        self._reported_reasons = {}
        if self._level < RecordingLevel.FULL_DEBUG:
            return
        if self.host._step_executor is None:
            # The coming step would create the executor in the same way.
            self.host._initialize_optimized_step_executor()
        if (executor := self.host._step_executor) is not self._hooked_executor:
            self._executor_hook.close()
            unhook = intercept(executor, "_execute_agent_action", self._record_reason)
            self._executor_hook.callback(unhook)
            self._hooked_executor = executor

    def agents_are_unedited(self) -> bool:
        """Return whether nothing has changed the agents since they were last copied."""
        return list(map(_agent_state_tuple, self._sorted_agents())) == self._rows

    def copy_agents(self, level: RecordingLevel | None) -> PackedTable:
        agents, old_rows = self._sorted_agents(), self._rows
        self._before_step, self._changes = (old_rows, self._utilities), []
        self._update_rows(agents)
        targets = [agent.target for agent in agents]
        columns = self._state_columns()
        columns["target_x"], columns["target_y"] = pack_points(targets)
        if level is None or not agents:
            return columns | {"intent": [_INTENT_BY_MODE.get(to_text(a.mode)) for a in agents]}
        self._changes = [
            (new[_GOOD1] - old[_GOOD1], new[_GOOD2] - old[_GOOD2])
            for old, new in zip(old_rows, self._rows, strict=True)
        ]
        reason_for, good_at = self._reported_reasons.get, self._good_by_cell.get
        decisions = [
            _decision_row(a.mode, reason_for(old[_ID]), change, good_at(to), to == old[_POSITION])
            for a, to, old, change in zip(agents, targets, old_rows, self._changes, strict=True)
        ]
        return columns | dict(zip(_DECISION_COLUMNS, zip(*decisions, strict=True), strict=True))

    def copy_resources(self) -> PackedTable:
        x, y, kinds = list(zip(*self.host.grid.iter_resources(), strict=True)) or [()] * 3
        goods = copy_texts(list(map(_GOOD_BY_RESOURCE_TYPE.get, kinds, kinds)))
        self._good_by_cell = dict(zip(zip(x, y, strict=True), goods, strict=True))
        numbers = {"x": x, "y": y, "quantity": [1] * len(x)}
        return {name: pack_small_numbers(each) for name, each in numbers.items()} | {"type": goods}

    def trades(self, step: int) -> Sequence[TradeRecord]:
        """Return a trade for each pair of partners that both gained one good and lost the other."""
        # The recorder's general inference finds the same trades, but costs a quarter more a step.
        (rows, old), new = self._before_step, self._utilities
        traders = {rows[n][_ID]: n for n, (a, b) in enumerate(self._changes) if a * b < 0}
        trades = []
        for agent_id, index in traders.items():
            partner_id, change = rows[index][_PARTNER], self._changes[index]
            if index < (other := traders.get(partner_id, -1)):
                gave, got = (0, 1) if change[0] < 0 else (1, 0)
                utilities = old[index], new[index], old[other], new[other]
                terms = _GOODS[gave], _GOODS[got], *utilities, -change[gave], change[got]
                trades.append(TradeRecord(step, agent_id, partner_id, *terms, INFERRED))
        return trades

    def _record_reason(self, method: Any, args: Any, kwargs: Any) -> Any:
        """Note the reason for the action that an agent is about to take, then call `method`."""
        if len(args) >= 2:
            self._reported_reasons[args[0].id] = getattr(args[1], "reason", "")
        return method(*args, **kwargs)

    def _sorted_agents(self) -> list[Any]:
        return sorted(self.host.agents, key=attrgetter("id"))

    def _update_rows(self, agents: list[Any]) -> None:
        """Read the agents, recalculating utility only where holdings or preferences changed."""
        previous, utilities = self._rows, self._utilities
        self._rows = rows = list(map(_agent_state_tuple, agents))
        if len(previous) != len(rows):
            previous, utilities = [()] * len(rows), [0.0] * len(rows)
        self._utilities = [
            utility if old[_UTILITY_KEY] == new[_UTILITY_KEY] else a.calculate_current_utility()
            for a, old, new, utility in zip(agents, previous, rows, utilities, strict=True)
        ]

    def _state_columns(self) -> PackedTable:
        """Return the agents' positions, goods, utilities and other state, as packed columns."""
        lists = list(zip(*self._rows, strict=True)) or [()] * _ROW_LENGTH
        ids, partners, x, y, first, second, functions, alpha, beta, *rest = lists
        stored_first, stored_second, home_x, home_y = rest
        if (static := (ids, functions, alpha, beta, home_x, home_y)) != self._static_cache[0]:
            self._static_cache = static, _copy_static_fields(*static)
        return {
            **self._static_cache[1],
            "x": pack_numbers(x),
            "y": pack_numbers(y),
            "carrying.good1": pack_numbers(list(map(sub, first, stored_first))),
            "carrying.good2": pack_numbers(list(map(sub, second, stored_second))),
            "stored.good1": pack_numbers(stored_first),
            "stored.good2": pack_numbers(stored_second),
            "utility": pack_numbers(self._utilities),
            "partner": pack_ids(partners),
        }


def _agent_state_tuple(agent: Any) -> AgentRow:
    load, store = agent.carrying_inventory, agent.home_inventory
    partner, preferences = agent.trading_partner, agent.utility_function
    stored_first, stored_second = store.get("good1", 0), store.get("good2", 0)
    return (
        agent.id,
        None if partner is None else partner.id,
        agent.x,
        agent.y,
        load.get("good1", 0) + stored_first,
        load.get("good2", 0) + stored_second,
        preferences,
        getattr(preferences, "alpha", None),
        getattr(preferences, "beta", None),
        stored_first,
        stored_second,
        agent.home_x,
        agent.home_y,
    )


@lru_cache(maxsize=1024)
def _decision_row(
    mode: Any, reason: Any, change: tuple[float, float], target_good: str | None, had_arrived: bool
) -> tuple[str | None, ...]:
    """Return one agent's intent, reason and target good, and whether the reason is inferred."""
    intent = _INTENT_BY_MODE.get(to_text(mode))
    collected = _GOODS[change[1] > 0] if min(change) >= 0 and any(change) else None
    sought = target_good if intent == "forage" else None
    if reason:
        return intent, to_text(reason), collected or sought, REPORTED
    lost = sought and had_arrived and not collected
    return intent, "lost_resource" if lost else None, collected or sought, INFERRED


def _copy_static_fields(
    ids: Any, functions: Any, alpha: Any, beta: Any, home_x: Any, home_y: Any
) -> PackedTable:
    """Copy the agent fields that rarely change, such as the home and the preference parameters."""
    # Epsilon and the sight radius are constants in the utility function's module.
    modules = [sys.modules.get(type(function).__module__) for function in functions]
    epsilons = [getattr(module, "EPSILON_UTILITY", None) for module in modules]
    return {
        "id": pack_ids(ids),
        "family": copy_texts([function.get_preference_type() for function in functions]),
        "parameters.alpha": pack_numbers(alpha),
        "parameters.beta": pack_numbers(beta),
        "parameters.epsilon": pack_numbers(epsilons),
        "sight": pack_numbers([getattr(m, "PERCEPTION_RADIUS", None) for m in modules]),
        "home_x": pack_numbers(home_x),
        "home_y": pack_numbers(home_y),
    }

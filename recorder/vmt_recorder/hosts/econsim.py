"""The reader for VMT EconSim, which keeps neither its decisions nor its trades.

What happened is inferred from the agents just before and just after a step. Its own reasons exist
only inside a step, so from FULL_DEBUG up they are overheard as its executor acts on them.
"""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from vmt_recorder.hosts import econsim_states as fields
from vmt_recorder.hosts.caches import CachedColumn, WordCodes
from vmt_recorder.hosts.econsim_states import GOODS, State, deed, states_of, trade_between
from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.reader import HostReader, Reading
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.capture import Choice, DecisionColumns
from vmt_recorder.model.columns import AgentColumns, ResourceColumns, points
from vmt_recorder.model.records import INFERRED, REPORTED, Phase, RecordingLevel, TradeRecord
from vmt_recorder.model.values import (
    Coded,
    absent_column,
    id_column,
    number_column,
    text_column,
    text_of,
)

_GOOD_OF_RESOURCE = dict(zip("AB", GOODS, strict=True))
_FORESTALLED = "lost_resource"
"""The one reason that is inferred for it."""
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
        self._cells: dict[tuple[int, int], str] = {}
        self._lasting: tuple[tuple[Any, ...], dict[str, Any]] = (), {}
        self._partners = CachedColumn(id_column)
        self._resource_types = WordCodes(_good)
        self._choices_made = WordCodes(_choice)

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
            "wording": {"reasons": {_FORESTALLED: "Another agent got there first and took it."}},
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
        known, utilities, held = self._states, self._utilities, fields.HOLDINGS
        self._states = states = states_of(members)
        if len(known) != len(states):
            known, utilities = [()] * len(states), [0.0] * len(states)
        self._utilities = [
            utility if then[held] == now[held] else agent.calculate_current_utility()
            for agent, then, now, utility in zip(members, known, states, utilities, strict=True)
        ]

    def agent_columns(self) -> AgentColumns:
        members = self._members()
        self._take_states(members)
        intents = Coded.of([agent.mode for agent in members]).map(_intent)
        return self._columns([agent.target for agent in members], intent=intents)

    def _columns(self, targets: list[Any], **given: Any) -> AgentColumns:
        lists = list(zip(*self._states, strict=True)) or [()] * 13
        ids, partners, x, y, first, second, functions, alpha, beta, *rest = lists
        if (lasting := (ids, functions, alpha, beta, *rest[2:])) != self._lasting[0]:
            self._lasting = lasting, _lasting_columns(*lasting)
        table = number_column((*x, *y, *first, *second, *rest[0], *rest[1], *self._utilities))
        rows = table.reshape(7, len(ids))
        given["target_x"], given["target_y"] = points(targets)
        return AgentColumns.of(
            x=rows[0],
            y=rows[1],
            carrying=dict(zip(GOODS, rows[2:4] - rows[4:6], strict=True)),
            stored=dict(zip(GOODS, rows[4:6], strict=True)),
            utility=rows[6],
            partner=self._partners(list(partners)),
            **self._lasting[1],
            **given,
        )

    def resource_columns(self) -> ResourceColumns:
        self._cells = cells = {(x, y): kind for x, y, kind in self.host.grid.iter_resources()}
        places = number_column([*chain.from_iterable(cells)])
        kinds: Any = self._resource_types.code(list(cells.values()))
        return ResourceColumns(places[::2], places[1::2], kinds, np.ones(len(cells)))

    def read(self, step: int, before: AgentColumns | None, level: RecordingLevel) -> Reading:
        members, earlier, utilities = self._members(), self._states, self._utilities
        if before is None:
            return super().read(step, before, level)
        self._take_states(members)
        words = list(map(self._words, members, earlier, self._states))
        choices = self._choices_made.code(words)
        agents = self._columns(
            [agent.target for agent in members],
            action=choices.map(attrgetter("decision_type")),
            intent=choices.map(attrgetter("intent")),
        )
        agents = self._told_apart(agents)
        traders = [row for row, said in enumerate(words) if said[0] == "trade"]
        frame = self._frame(step, agents, self._trades_of(traders, step, earlier, utilities))
        if level < RecordingLevel.ECONOMIC:
            return Reading(frame)
        dealt_with = [
            then[fields.PARTNER] if now[fields.PARTNER] is None else now[fields.PARTNER]
            for then, now in zip(earlier, self._states, strict=True)
        ]
        nothing = absent_column(len(members))
        return Reading(frame, DecisionColumns(choices, id_column(dealt_with), nothing, nothing))

    def _words(self, agent: Any, then: State, now: State) -> tuple[Any, ...]:
        action, collected = deed(then, now)
        target = agent.target
        arrived = target == then[fields.X : fields.Y + 1]
        return (
            action,
            agent.mode,
            self._overheard.get(now[fields.ID]),
            collected,
            self._cells.get(target),
            arrived,
        )

    def _trades_of(
        self, rows: list[int], step: int, earlier: list[State], before: list[float]
    ) -> tuple[TradeRecord, ...]:
        row_of, after, trades = {earlier[row][fields.ID]: row for row in rows}, self._utilities, []
        for row in rows:
            other = row_of.get(earlier[row][fields.PARTNER], -1)
            if row < other:
                utilities = before[row], after[row], before[other], after[other]
                trades.append(trade_between(step, earlier[row], self._states[row], utilities))
        return tuple(trades)


def _choice(words: tuple[Any, ...]) -> Choice:
    action, mode, heard, collected, at_target, arrived = words
    intent = _intent(mode)
    sought = _good(at_target) if at_target and intent == "forage" else None
    if heard:
        return Choice(action, intent, heard, collected or sought, REPORTED)
    lost = sought and arrived and not collected
    return Choice(action, intent, _FORESTALLED if lost else None, collected or sought, INFERRED)


def _intent(mode: Any) -> str | None:
    return _INTENT_OF_MODE.get(text_of(mode))


def _good(resource_type: str) -> str:
    return _GOOD_OF_RESOURCE.get(resource_type, resource_type)


def _lasting_columns(ids: Any, functions: Any, alpha: Any, beta: Any, *home: Any) -> dict[str, Any]:
    """The columns that seldom change. Two constants come from each utility function's module."""
    modules = [sys.modules.get(type(function).__module__) for function in functions]
    epsilon, sight = (
        number_column([getattr(module, name, None) for module in modules])
        for name in ("EPSILON_UTILITY", "PERCEPTION_RADIUS")
    )
    return {
        "id": id_column(ids),
        "family": text_column([function.get_preference_type() for function in functions]),
        "parameters": {
            "alpha": number_column(alpha),
            "beta": number_column(beta),
            "epsilon": epsilon,
        },
        "sight": sight,
        "home_x": number_column(home[0]),
        "home_y": number_column(home[1]),
    }

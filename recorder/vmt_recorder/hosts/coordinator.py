"""The reader for hosts that have `executor.agents` and `grid.resources`, as ours does."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from operator import attrgetter
from typing import Any

from vmt_recorder.hosts.attribute_reader import AttributeReader, numbers, read
from vmt_recorder.hosts.caches import WordCodes
from vmt_recorder.hosts.inference import infer_trades, with_inferred_actions
from vmt_recorder.hosts.reader import HostReader, Reading, trade_record
from vmt_recorder.hosts.tracing import functions_in_package
from vmt_recorder.model.capture import Choice, DecisionColumns, OptionColumns, earlier_state
from vmt_recorder.model.columns import AgentColumns, ResourceColumns, points
from vmt_recorder.model.records import (
    INFERRED,
    REPORTED,
    Phase,
    RecordingLevel,
    TradeRecord,
    known_action,
)
from vmt_recorder.model.values import Coded, id_column, optional_text, text_column

_WORDS = ("action_type", "intent", "reason", "target_resource")


class CoordinatorReader(HostReader):
    """Takes decisions from each agent's `last_decision`, and infers them where there is none."""

    gains_are_collections = True

    def __init__(self, host: Any) -> None:
        super().__init__(host)
        self._attributes = AttributeReader()
        self._choices_made = WordCodes(_choice)
        self._last_seen: list[tuple[Any, ...]] | None = None

    @staticmethod
    def recognises(host: Any) -> bool:
        has_agents = hasattr(getattr(host, "executor", None), "agents")
        return has_agents and hasattr(getattr(host, "grid", None), "resources")

    def metadata(self) -> Mapping[str, Any]:
        host, config = self.host, getattr(self.host, "config", None)
        found = {
            key: getattr(config, key, None)
            for key in ("scenario_name", "code", "title", "seed", "goods")
        }
        found |= {key: getattr(host, key, None) for key in ("engine_version", "used_own_rng")}
        found |= {f"grid_{side}": getattr(host.grid, side, None) for side in ("width", "height")}
        found["wording"] = getattr(host, "decision_wording", None)
        if config is not None and hasattr(config, "to_dict"):
            found["scenario"] = config.to_dict()
        return found

    def steps_taken(self) -> int | None:
        steps = getattr(self.host, "steps", None)
        return steps if isinstance(steps, int) else None

    def phase(self) -> Phase | None:
        phase: Any = getattr(self.host, "phase", None)
        if not hasattr(phase, "name"):
            return None
        switches = (getattr(phase, switch, True) for switch in ("forage", "trade"))
        return Phase(phase.name, *switches)

    def traced_functions(self) -> Iterable[tuple[object, str]]:
        return functions_in_package(self.host.executor, ("make_agent_decision", "evaluate_trade"))

    def surely_unedited(self) -> bool:
        return self._last_seen is not None and self._last_seen == self._editable_values()

    def _members(self) -> list[Any]:
        self._last_seen = self._editable_values()
        return sorted(_each(self.host.executor.agents), key=attrgetter("id"))

    def _editable_values(self) -> list[tuple[Any, ...]] | None:
        try:
            return [
                (
                    a.id,
                    a.x,
                    a.y,
                    a.utility,
                    a.partner_id,
                    a.carrying_inventory.copy(),
                    a.home_inventory.copy(),
                )
                for a in _each(self.host.executor.agents)
            ]
        except AttributeError:
            return None

    def agent_columns(self) -> AgentColumns:
        members = self._members()
        return self._attributes.agents(members, action=text_column(read(members, "last_action")))

    def resource_columns(self) -> ResourceColumns:
        return self._attributes.resources(list(_each(self.host.grid.resources)))

    def trades(
        self, step: int, agents: AgentColumns, earlier: AgentColumns
    ) -> Iterable[TradeRecord]:
        report = getattr(self.host.executor, "get_trades_this_step", None)
        if report is None:
            return infer_trades(step, agents, earlier)
        return [trade_record(step, trade) for trade in report()]

    def read(self, step: int, before: AgentColumns | None, level: RecordingLevel) -> Reading:
        members = self._members()
        decided = read(members, "last_decision")
        if before is None or not any(decided):
            return super().read(step, before, level)
        choices = self._choices_made.code(_words(decided))
        actions, intents = _actions_and_intents(choices.names)
        target_x, target_y = points(read(decided, "target_position"))
        agents = self._attributes.agents(
            members,
            target_x=target_x,
            target_y=target_y,
            action=Coded(choices.codes, actions),
            intent=Coded(choices.codes, intents),
        )
        agents = self._told_apart(agents)
        earlier = earlier_state(agents, before)
        trades = tuple(self.trades(step, agents, earlier))
        if None in actions:
            agents = with_inferred_actions(agents, earlier, trades, gains_are_collections=True)
            done = zip(choices.tolist(), agents.action.tolist(), strict=True)
            choices = Coded.of([c._replace(decision_type=str(action)) for c, action in done])
        frame = self._frame(step, agents, trades)
        if level < RecordingLevel.ECONOMIC:
            return Reading(frame)
        decisions = DecisionColumns(
            choices,
            id_column(read(decided, "partner_id")),
            numbers(decided, "expected_utility"),
            numbers(decided, "alternatives_considered"),
        )
        if level < RecordingLevel.FULL_DEBUG:
            return Reading(frame, decisions)
        weighed = [options or () for options in read(decided, "options")]
        return Reading(
            frame, decisions, self._optional("options", partial(OptionColumns.of, weighed))
        )


def _each(collection: Any) -> Iterable[Any]:
    members: Iterable[Any] = collection.values() if isinstance(collection, Mapping) else collection
    return members


def _words(decided: list[Any]) -> list[tuple[Any, ...]]:
    try:
        return [(d.action_type, d.intent, d.reason, d.target_resource) for d in decided]
    except AttributeError:
        return list(zip(*(read(decided, name) for name in _WORDS), strict=True))


def _choice(words: tuple[Any, ...]) -> Choice:
    """Its type is left empty, to be inferred, where the host's word is none of ours."""
    word, intent, reason, resource = map(optional_text, words)
    action = known_action(word)
    reason = reason or (None if action else word)
    source = REPORTED if action or reason else INFERRED
    return Choice(action or "", intent and intent.lower(), reason, resource, source)


@lru_cache(maxsize=4)
def _actions_and_intents(choices: tuple[Choice, ...]) -> tuple[tuple[str | None, ...], ...]:
    return tuple(c.decision_type or None for c in choices), tuple(c.intent for c in choices)

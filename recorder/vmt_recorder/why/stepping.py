"""Taking one step of a replay with the user's code rewritten, and checking it as any other."""

import inspect
import linecache
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.model.values import Categorical, column_values
from vmt_recorder.replay.simulation_replay import SimulationReplay
from vmt_recorder.sweeps.user_code import user_namespaces
from vmt_recorder.why.sites import Site
from vmt_recorder.why.trace import Change, Execution, StepTrace
from vmt_recorder.why.tracer import Tracer
from vmt_recorder.why.values import Owner, are_same
from vmt_recorder.why.watching import Watcher

_COMPUTED = "computed from other values, which can be asked about"
_NOT_SEEN = "no line of yours was seen to assign this; it may be reported or computed"


def trace_step(replay: SimulationReplay, step: int) -> StepTrace:
    """Advance to the next recorded `step`, and return its trace. Raises `ReplayDriftError`."""
    live, before = replay.live, replay.agents
    reader, host = live.reader, live.host
    agents = reader.agent_objects()
    classes, has_objects = set(map(type, agents.values())), bool(agents)
    recorded = frozenset([*before.attributes, *before.states, *before.carrying, *before.links])
    watcher = Watcher(
        reader.own_state(),
        agents,
        user_namespaces({type(host), *classes}),
        reader.identify,
        recorded,
        0 if has_objects else len(before),
    )
    # Holding the agents would keep those that the step removes alive.
    del agents
    columns = _find_columns(watcher.flatten("", watcher.root), before)
    tracer = Tracer(watcher)
    if live.has_settings_due:
        live.apply_fork_settings()
        tracer.note_fork_settings()
    live.around_model_code = tracer.listening
    try:
        replay.step_to(step)
    finally:
        del live.around_model_code
    trace = tracer.finish()
    _note_arrivals_and_departures(trace, watcher, reader.agent_objects(), before, replay.agents)
    if not has_objects:
        owners = [Owner(number) for number in before.id.tolist()]
        changes = (part for each in trace.changes for part in _by_agent(each, columns, owners))
        trace.changes = [replace(each, order=order) for order, each in enumerate(changes)]
    computed = dict(_find_properties(classes, recorded))
    trace.changes += [*_unseen_changes(trace, before, replay.agents, computed)]
    return trace


def _note_arrivals_and_departures(
    trace: StepTrace,
    watcher: Watcher,
    living: Mapping[int, Any],
    before: AgentColumns,
    after: AgentColumns,
) -> None:
    """Give the newborn their ids, and keep the last values of all who came or went."""
    for number, agent in living.items():
        if (owner := watcher.find_owner(agent)) is not None:
            owner.number = number
    moved = set(before.id.tolist()) ^ set(after.id.tolist())
    trace.final_values = {o: v for o, v in watcher.last_values.items() if o.number in moved}
    for address, owner in watcher.owners.items():
        if owner.number in moved:
            trace.final_values[owner] = watcher.flatten("", watcher.holders[address])


def _unseen_changes(
    trace: StepTrace, before: AgentColumns, after: AgentColumns, computed: Mapping[str, Site]
) -> Iterator[Change]:
    """Yield the changes to recorded attributes and states that the trace has nothing on."""
    traced = {(each.owner.number, each.name) for each in trace.changes}
    # An agent that cannot be changed is replaced by a new object.
    replaced = {owner.number: birth.execution for owner, birth in trace.births.items()}
    rows, order = before.rows_of(after.id), len(trace.changes)
    old, new = (side.attributes | side.states for side in (before, after))
    for name in (name for name in new if name in old):
        reason = Execution(computed.get(name), remark=_COMPUTED if name in computed else _NOT_SEEN)
        was, now, whole = _as_list(old[name]), _as_list(new[name]), name.partition("[")[0]
        for number, row, value in zip(after.id.tolist(), rows.tolist(), now, strict=True):
            if row >= 0 and not are_same(was[row], value) and (number, whole) not in traced:
                execution = (
                    replace(replaced[number], is_exact=False) if number in replaced else reason
                )
                yield Change(Owner(number), name, was[row], value, execution, order)


def _as_list(column: Any) -> list[Any]:
    return column.tolist() if isinstance(column, Categorical) else column_values(column)


def _find_properties(classes: set[type], names: frozenset[str]) -> Iterator[tuple[str, Site]]:
    """Yield each of `names` that is a property of an agent, with the last line of its getter."""
    for cls in classes:
        for name in names:
            getter = getattr(inspect.getattr_static(cls, name, None), "fget", None)
            if (code := getattr(getter, "__code__", None)) is not None:
                line = max(each or 0 for _, _, each in code.co_lines())
                text = linecache.getline(code.co_filename, line).strip()
                yield name, Site(code.co_filename, line, name, text)


def _find_columns(values: Mapping[str, Any], agents: AgentColumns) -> dict[str, str]:
    """Map each of the model's arrays that has a value for each agent to that value's name."""
    recorded = {"x": agents.x, "y": agents.y} | agents.carrying | agents.attributes
    found = {}
    for name, array in values.items():
        if isinstance(array, np.ndarray):
            own_name = name.rpartition(".")[2].lstrip("_")
            is_numeric = array.dtype.kind in "biuf"
            equal = [
                n for n, each in recorded.items() if is_numeric and np.array_equal(each, array)
            ]
            is_named = own_name in recorded or own_name in agents.states
            # Arrays that are still all alike, such as all zero, cannot be told apart by content.
            if is_named or (len(equal) == 1 and len(np.unique(array)) > 1):
                found[name] = own_name if is_named else equal[0]
    return found


def _by_agent(change: Change, columns: Mapping[str, str], owners: list[Owner]) -> Iterator[Change]:
    """Yield a change to an array of the agents' values as a change to each agent that it alters."""
    before, after = change.before, change.after
    if not (isinstance(before, np.ndarray) or isinstance(after, np.ndarray)):
        yield change
    elif change.name in columns and np.shape(before) == np.shape(after):
        for row in np.flatnonzero(before != after).tolist():
            if not are_same(old := before[row].item(), new := after[row].item()):
                yield Change(owners[row], columns[change.name], old, new, change.execution, 0)

"""Folding the changes of a step into the entries of a report, one for each line."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from vmt_recorder.model.columns import AgentColumns
from vmt_recorder.why.balance import Balance, amount_of, balance_changes, group_by
from vmt_recorder.why.phrases import Phrases
from vmt_recorder.why.report import CodeLine, Entry
from vmt_recorder.why.trace import Change, Evaluation, Execution, StepTrace
from vmt_recorder.why.values import Members, Opaque, Owner
from vmt_recorder.wording import format_total

UNSEEN = "in code that could not be seen; this is the nearest line"
_MAX_CONDITIONS = 6


@dataclass(eq=False)
class TracedStep:
    """A step's trace, its agents before and after, and any trace of the step before."""

    step: int
    trace: StepTrace
    before: AgentColumns
    after: AgentColumns
    previous: StepTrace | None
    model_names: Collection[str]
    """The names of the model's own recorded values."""
    _balances: dict[str, Balance] = field(default_factory=dict)

    @cached_property
    def recorded_names(self) -> set[str]:
        fields = "attributes", "states", "links", "carrying", "stored"
        return {
            name for side in (self.before, self.after) for f in fields for name in getattr(side, f)
        }

    @cached_property
    def changes(self) -> list[Change]:
        """The changes to recorded agents and the model, but not to tools or temporary lists."""
        known = {*self.before.id.tolist(), *self.after.id.tolist()}
        owned = (c for c in self.trace.changes if c.owner.is_model or c.owner.number in known)
        return [change for change in owned if self._is_state(change)]

    @cached_property
    def changes_by_agent(self) -> dict[int | None, list[Change]]:
        groups = group_by(self.changes, lambda each: each.owner.number)
        return {group[0].owner.number: group for group in groups}

    @cached_property
    def changes_by_author(self) -> dict[int | None, list[Change]]:
        groups = group_by(self.changes, lambda each: each.execution.by and each.execution.by.number)
        return {by.number if (by := group[0].execution.by) else None: group for group in groups}

    def changes_of(self, name: str) -> list[Change]:
        """Return the agents' changes to a value, including those by births and deaths."""
        changes = [each for each in self.changes if each.name == name and not each.owner.is_model]
        # The entries of a dict, such as a bank's ledger, count as one value.
        changes += (each for each in self.changes if each.name.startswith(f"{name}."))
        first = {change.owner: change for change in reversed(changes)}
        for owner, values in self.trace.final_values.items():
            if owner.number in self.after.id:
                start = first[owner].before if owner in first else values.get(name)
                event = replace(self.birth_of(owner), name=name, after=start)
            else:
                event = replace(self.removal_of(owner), name=name, before=values.get(name))
            changes += [event] if amount_of(event) else []
        return changes

    def balance(self, name: str) -> Balance:
        """Match the changes to a value with each other, and then with those to other values."""
        if name not in self._balances:
            changes = self.changes_of(name)
            own = set(changes)
            others = (each for each in self.changes if each not in own)
            exact = (each for each in others if each.execution.is_exact)
            self._balances[name] = balance_changes(changes, exact)
        return self._balances[name]

    def birth_of(self, owner: Owner) -> Change:
        return self.trace.births.get(owner) or self._unplaced(owner)

    def removal_of(self, owner: Owner) -> Change:
        """Return the event, with no name or values, in which an agent left the model."""
        found = self._dropped.get(owner) or self.trace.removals.get(owner) or self._unplaced(owner)
        return replace(found, owner=owner, name="", before=None, after=None)

    @cached_property
    def _dropped(self) -> dict[Owner, Change]:
        """The latest change that took each agent out of one of the model's collections."""
        dropped: dict[Owner, Change] = {}
        for change in self.trace.changes:
            if change.owner.is_model and isinstance(old := change.before, Members) and old.agents:
                kept = change.after.agents if isinstance(change.after, Members) else ()
                dropped |= dict.fromkeys(set(old.agents).difference(kept), change)
        return {owner: change for owner, change in dropped.items() if change.execution.is_exact}

    def _unplaced(self, owner: Owner) -> Change:
        return Change(owner, "", None, None, Execution(None), len(self.trace.changes))

    @cached_property
    def _traced_names(self) -> set[str]:
        return {change.name for change in self.trace.changes}

    def _is_state(self, change: Change) -> bool:
        name, copies = change.name, (change.before, change.after)
        if change.owner.is_model and not change.execution.is_exact:
            # This leaves out what a framework counts, such as Mesa's steps.
            return name in self.model_names or f"{name}[0]" in self.model_names
        if name == "pos" and "position" in self._traced_names:
            return False
        if name in self.recorded_names or name in ("cell", "pos", "position"):
            return True
        if any(isinstance(each, Opaque) for each in copies) or name.startswith("__") or name == "_":
            return False
        if any(isinstance(each, Members | tuple) for each in copies):
            is_vector = any(f"{name}[{index}]" in self.recorded_names for index in (0, 1))
            # A reader for a known simulator has its own names for what it records.
            return change.owner.is_model or is_vector or not self.after.attributes
        return True


class EntryWriter:
    """Writes the entries of one report. With `is_detailed`, they say where values came from."""

    def __init__(self, step: TracedStep, phrases: Phrases, *, is_detailed: bool) -> None:
        self.step, self.phrases, self._is_detailed = step, phrases, is_detailed

    def entry(
        self, changes: Sequence[Change], remarks: Sequence[str], example: Change | None = None
    ) -> Entry:
        """Return the entry for changes that one line made, with the details of one `example`."""
        example = example or max(changes, key=size_of)
        execution, phrases = example.execution, self.phrases
        amounts = [amount_of(each) for each in changes]
        total = None if None in amounts else sum(each or 0 for each in amounts)
        remarks = [*remarks, "" if execution.is_exact or execution.site is None else UNSEEN]
        if execution.remark:
            remarks = [execution.remark]
        elif execution.site is None:
            remarks.append("no line of yours was seen to do this")
        if (line := phrases.statement(execution)) and line.values and len(changes) > 1:
            line = replace(line, values=f"e.g. {line.values}")
        tested = [each for c in reversed(execution.conditions) for each in c.inputs]
        return Entry(
            self._describe_change(changes, total),
            line,
            "; ".join(filter(None, remarks)),
            total,
            tuple(dict.fromkeys(n for each in changes if (n := each.owner.number) is not None)),
            self._caller(execution),
            tuple(self._conditions(execution.conditions[-_MAX_CONDITIONS:])),
            tuple(phrases.inputs(execution.inputs, tested) if self._is_detailed else ()),
        )

    def _describe_change(self, changes: Sequence[Change], total: float | None) -> str:
        first, last = changes[0], changes[-1]
        if total is not None and (math.isfinite(total) or len(changes) > 1):
            return format_total(total, signed=True) if first.name else ""
        if len({each.owner for each in changes}) == 1:
            return self.phrases.transition(first.before, last.after, first.name)
        results = {self.phrases.value(each.after, each.name) for each in changes[:50]}
        return f"→ {results.pop()}" if len(results) == 1 else "changed"

    def _caller(self, execution: Execution) -> CodeLine | None:
        """Return the line that called the function, if the function is called from several."""
        if not (execution.callers and execution.site):
            return None
        caller, is_shared = execution.callers[-1], len(self._callers.get(execution.site, ())) > 1
        is_direct = f"{execution.site.function}(" in caller.code
        return self.phrases.line(caller) if is_shared and (is_direct or self._is_detailed) else None

    @cached_property
    def _callers(self) -> dict[object, set[object]]:
        executions = dict.fromkeys(change.execution for change in self.step.changes)
        groups = group_by(executions, lambda each: each.site)
        return {group[0].site: {each.callers[-1:] for each in group} for group in groups}

    def _conditions(self, conditions: Sequence[Evaluation]) -> Iterator[CodeLine]:
        """Yield each condition, the line that set any boolean in it, and what its calls tested."""
        for condition in conditions:
            if "__name__" not in condition.site.code:
                yield from self._origin_of_switch(condition)
                yield self.phrases.evaluation(condition)
                yield from () if self._is_detailed else self.phrases.decided_in_calls(condition)

    def _origin_of_switch(self, condition: Evaluation) -> Iterator[CodeLine]:
        """Yield the condition and the line that last set a switch of the agent that is tested."""
        for place, name in condition.site.own_attributes.items():
            if type(condition.operands[place]) is bool and condition.actor is not None:
                found = self._last_assignment(condition, name)
                if found and found[0].after is condition.operands[place]:
                    change, when = found
                    if (site := change.execution.site) and change.execution.is_exact:
                        yield from map(self.phrases.evaluation, change.execution.conditions[-1:])
                        yield self.phrases.line(site, when)

    def _last_assignment(self, condition: Evaluation, name: str) -> tuple[Change, str] | None:
        number = condition.actor and condition.actor.number
        searched = (
            (self.step.trace, condition.changes_before, "earlier in this step"),
            (self.step.previous, math.inf, "in the step before"),
        )
        for trace, limit, when in searched:
            changes = [c for c in trace.changes if c.order < limit] if trace else []
            changes += [c for c in trace.unchanged_switches if c.order <= limit] if trace else []
            if own := [c for c in changes if c.name == name and c.owner.number == number]:
                return max(reversed(own), key=lambda each: each.order), when
        return None


def size_of(change: Change) -> float:
    amount = abs(amount_of(change) or 0)
    return math.inf if math.isnan(amount) else amount

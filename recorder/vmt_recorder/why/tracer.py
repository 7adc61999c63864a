"""The hooks that rewritten code calls, which build the trace of a step."""

import builtins
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import count, repeat
from typing import Any, Self, TypeVar

import numpy as np

from vmt_recorder.why.rewriting import ENTER_FUNCTION
from vmt_recorder.why.sites import SITES, Site
from vmt_recorder.why.trace import (
    MAX_ASSIGNMENTS_SHOWN,
    NOT_EVALUATED,
    Change,
    Evaluation,
    Execution,
    StepTrace,
)
from vmt_recorder.why.values import OWN_COPY_TYPES, Owner, copy_value
from vmt_recorder.why.watching import Difference, Holder, Watcher

T = TypeVar("T")

_MAX_OBJECTS_SWEPT = 300_000
_MAX_FOLLOWING = 6
_MAX_INNER = 3
_NEVER_EVALUATED = repeat(NOT_EVALUATED)
_call_numbers = count()
_tracer: "Tracer | None" = None


class Tracer:
    """Collects the trace of one step, on whichever threads the user's code runs."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.trace = watcher, StepTrace()
        self.running: dict[int, list[Activation | None]] = defaultdict(lambda: [None])
        """The innermost activation of each thread, in a list of one."""
        self.latest_effect: Site | None = None
        self._swept: set[Site] = set()
        watcher.on_birth = self._note_birth

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Have rewritten code report to this tracer inside the block."""
        global _tracer
        _tracer = self
        try:
            yield
        finally:
            _tracer = None

    def note_fork_settings(self) -> None:
        """Record the changes made before any code has run as caused by the settings of a fork."""
        self.add(self._check_all(), Execution(None, remark="set by the fork"))

    def _check_all(self) -> list[Difference]:
        return [each for holder in [*self.watcher.holders.values()] for each in self.check(holder)]

    def finish(self) -> StepTrace:
        """Note the changes that no statement has been found to make, and return the trace."""
        for holder in [*self.watcher.holders.values()]:
            self.catch_up(holder)
        return self.trace

    def check(self, holder: Holder) -> list[Difference]:
        """Return how an object has changed. Reading a property is no part of the step."""
        global _tracer
        if not holder.properties:
            return self.watcher.check(holder)
        listener, _tracer = _tracer, None
        try:
            return self.watcher.check(holder)
        finally:
            _tracer = listener

    def catch_up(self, holder: Holder) -> None:
        """Note any change to an object that came before the statement that now touches it."""
        if found := self.check(holder):
            toucher: Activation | None = holder.toucher
            unseen = Execution(self.latest_effect, is_exact=False)
            self.add(found, toucher.execution() if toucher else unseen)

    def sweep(self, activation: "Activation", site: Site) -> None:
        """Check every object after a statement of the model, the first time that it runs."""
        holders = self.watcher.holders
        if site not in self._swept and len(self._swept) * len(holders) < _MAX_OBJECTS_SWEPT:
            self._swept.add(site)
            if found := self._check_all():
                (execution := activation.execution()).is_exact = False
                self.add(found, execution)

    def _note_birth(self, owner: Owner) -> None:
        running = self.running[threading.get_ident()][0]
        execution = running.execution() if running else Execution(self.latest_effect)
        self.trace.births[owner] = Change(owner, "", None, None, execution, len(self.trace.changes))

    def add(self, differences: Iterable[Difference], execution: Execution) -> None:
        changes = self.trace.changes
        for difference in differences:
            changes.append(Change(*difference, execution, len(changes)))


class Activation:
    """One call of a rewritten function. Its hooks do nothing while no tracer is listening."""

    def __init__(self, first: Any, is_method: bool) -> None:
        """`first` is the function's first argument, which may be the agent that it acts for."""
        self._first, self._is_method, self._number = id(first), is_method, next(_call_numbers)
        self._tracer: Tracer | None = None
        self._parent: Activation | None = None
        self._site: Site | None = None
        self._rounds = 0
        self._running: list[Activation | None] = [None]
        self._latest: dict[Site, Evaluation] = {}
        self._variables: dict[str, Evaluation] = {}
        self._operands: dict[int, Any] = {}
        self._touched: list[tuple[Holder, Activation | None]] = []
        """The objects that the statement has touched, each with its toucher before that."""
        self._inner: list[Evaluation] = []
        self._following: list[Evaluation] | None = None
        self._stored: Holder | None = None
        self._call: Evaluation | None = None
        if _tracer is not None:
            _tracer.watcher.find_owner(first)
            self._join(_tracer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.suspend(None)

    def suspend(self, value: T) -> T:
        """Hear that the function returns or yields, so that its caller is running again."""
        if _tracer is not None and self._tracer is _tracer:
            self._end_statement(_tracer)
            self._running[0] = self._parent
        return value

    def resume(self, value: T) -> T:
        if _tracer is not None:
            self._join(_tracer)
        return value

    def line(self, index: int) -> None:
        """Hear that the statement before has ended, and that this one begins."""
        if (tracer := _tracer) is None:
            self._site = None
            return
        if self._tracer is not tracer:
            self._join(tracer, has_caller=False)
        elif self._site is not None and (self._touched or self._site.has_effects):
            self._end_statement(tracer)
        site = SITES[index]
        if site.loops and self._site is not None and site.line <= self._site.line:
            self._rounds += site is self._site or site.line < self._site.line
        self._running[0], self._site = self, site
        tracer.trace.sites_run.add(site)
        self._operands.clear()
        self._inner.clear()

    def value(self, key: int, value: T) -> T:
        """Keep a copy of an operand."""
        if type(value) in OWN_COPY_TYPES:
            self._operands[key] = value
        elif _tracer is not None:
            watcher = _tracer.watcher
            self._operands[key] = watcher.owners.get(id(value)) or copy_value(
                value, watcher.find_owner
            )
        return value

    def subject(self, key: int, value: T) -> T:
        """Note which agent, if any, a condition is about."""
        if _tracer is not None:
            self._operands[key] = _tracer.watcher.owners.get(id(value))
        return value

    def decide(self, index: int, outcome: bool) -> bool:
        """Note the branch that a condition has taken."""
        site, tracer = SITES[index], _tracer
        if tracer is None or self._tracer is not tracer or self._is_muted:
            self._latest.pop(site, None)
            return outcome
        # This runs many times for each neighbour of each agent, so it calls as little as it can.
        trace, actor, take = tracer.trace, self._actor, self._operands.pop
        operands = tuple(map(take, site.operands, _NEVER_EVALUATED))
        inputs = self._inputs(site) if site.variables or site.reads_parameter or self._inner else ()
        decision = Evaluation(site, operands, outcome, inputs, True, actor, len(trace.changes))
        self._latest[site], tally = decision, trace.decisions[site][actor]
        tally.counts[outcome] += 1
        if tally.examples[outcome] is None:
            tally.examples[outcome] = decision
        if type(subject := take(site.subject, None)) is Owner and subject is not actor:
            tally = trace.decisions_about[site][subject]
            tally.counts[outcome] += 1
            if tally.examples[outcome] is None:
                tally.examples[outcome] = decision
        if self._following is not None:
            self._following.append(decision)
            self._following = self._following if len(self._following) < _MAX_FOLLOWING else None
        return outcome

    def assign(self, index: int, name: str, value: Any) -> None:
        """Note how a local variable has got its value."""
        if _tracer is None:
            self._variables.pop(name, None)
        else:
            self._end_statement(_tracer)
            copy = copy_value(value, _tracer.watcher.find_owner)
            assigned = self._variables[name] = self._evaluation(SITES[index], copy)
            assigned.actor = self._actor if self._tracer else None
            kept = _tracer.trace.assignments[name, assigned.actor]
            # One more than are shown tells a report that there were others.
            if len(kept) <= MAX_ASSIGNMENTS_SHOWN:
                kept.append(assigned)

    def result(self, value: T) -> T:
        """Tell the caller how a number or a truth value that is returned to it came about."""
        parent, site = self._parent, self._site
        if _tracer is not None and parent and site and len(parent._inner) < _MAX_INNER:
            copy = copy_value(value, _tracer.watcher.find_owner)
            if type(copy) in (bool, float, int):
                guards = [*filter(None, map(self._latest.get, site.guards[-1:]))]
                parent._inner += [self._evaluation(site, copy)] if site.operands else guards
        return value

    def touch(self, target: T) -> T:
        """Hear that the current statement may change an object."""
        tracer = _tracer
        if type(target) not in OWN_COPY_TYPES and tracer is not None and self._tracer is tracer:
            tracer.watcher.find_owner(target)
            for each in _objects_behind(target):
                self._watch(tracer, tracer.watcher.holders.get(id(each)))
        return target

    def store(self, target: T, name: str) -> T:
        """Hear that the current statement assigns an attribute, which may change it in place."""
        self.touch(target)
        if _tracer is not None and (holder := _tracer.watcher.holders.get(id(target))):
            if type(inner := holder.values.get(name)) is Holder:
                self._watch(_tracer, inner)
            elif isinstance(inner, bool | str | Enum):
                self._stored = holder
        return target

    def store_global(self) -> None:
        self.touch(sys._getframe(1).f_globals)

    def remove(self, target: T) -> T:
        """Hear that an object is given to a call that may remove it from the model."""
        tracer = _tracer
        if tracer and self._tracer is tracer and (owner := tracer.watcher.find_owner(target)):
            order = len(tracer.trace.changes)
            tracer.trace.removals[owner] = Change(owner, "", None, None, self.execution(), order)
        return self.touch(target)

    def execution(self) -> Execution:
        """Describe the current statement, with the calls and the conditions that led to it."""
        stack, activation = [self], self._parent
        while activation is not None and activation not in stack:
            stack.insert(0, activation)
            activation = activation._parent
        conditions = [
            decision
            for each in stack
            if each._site is not None and (each is self or not each._site.is_driver)
            for decision in filter(None, map(each._latest.get, each._site.guards))
        ]
        while len(stack) > 1 and stack[-1]._site and stack[-1]._site.is_setter:
            stack.pop()
        *callers, own = stack
        site = own._site
        execution = Execution(
            site,
            tuple(map(own._operands.get, site.operands, _NEVER_EVALUATED)) if site else (),
            own._inputs(site) if site else (),
            tuple(conditions),
            tuple(each._site for each in callers if each._site),
            tuple(each._number for each in stack),
            tuple(each._rounds for each in stack),
            self._by,
        )
        # A payment may be made by a small function, whose caller then fails to pass it on.
        for each in stack[-2:]:
            each._following = execution.following
        return execution

    def _join(self, tracer: Tracer, *, has_caller: bool = True) -> None:
        """Become the innermost activation of this thread, on being called or resumed."""
        self._running = running = tracer.running[threading.get_ident()]
        parent = self._parent = running[0] if has_caller and running[0] is not self else None
        if self._tracer is not tracer:
            self._tracer, self._touched, self._following = tracer, [], None
        running[0], own = self, tracer.watcher.owners.get(self._first)
        outer, by = (parent._actor, parent._by) if parent else (None, None)
        self._actor: Owner | None = own or outer if self._is_method else outer or own
        self._by: Owner | None = by or self._actor
        self._is_muted: bool = bool(
            parent and parent._site and (parent._is_muted or parent._site.is_measurement)
        )

    def _watch(self, tracer: Tracer, holder: Holder | None) -> None:
        if holder is not None and holder.toucher is not self:
            tracer.catch_up(holder)
            self._touched.append((holder, holder.toucher))
            holder.toucher = self

    def _end_statement(self, tracer: Tracer) -> None:
        """Attribute to the current statement the changes in the objects that it has touched."""
        site, found = self._site, []
        while self._touched:
            holder, earlier = self._touched.pop()
            holder.toucher = earlier
            found += tracer.check(holder)
        if found:
            tracer.add(found, self.execution())
        elif self._stored is not None and site is not None and site.attribute:
            self._note_unchanged(tracer, self._stored, site.attribute)
        self._stored = None
        if site is not None and site.has_effects:
            if self._actor is None:
                tracer.sweep(self, site)
            tracer.latest_effect = site

    def _note_unchanged(self, tracer: Tracer, holder: Holder, name: str) -> None:
        """Keep an assignment that changed nothing, since it may explain a later condition."""
        value, trace = holder.values.get(name), tracer.trace
        for owner, prefix in holder.places[:1]:
            if not prefix:
                change = Change(owner, name, value, value, self.execution(), len(trace.changes))
                trace.unchanged_switches.append(change)

    def _evaluation(self, site: Site, result: Any) -> Evaluation:
        operands = tuple(map(self._operands.pop, site.operands, _NEVER_EVALUATED))
        return Evaluation(site, operands, result, self._inputs(site))

    def _inputs(self, site: Site) -> tuple[Evaluation, ...]:
        call = self._calling_statement() if site.reads_parameter else None
        return (*filter(None, (*map(self._variables.get, site.variables), call)), *self._inner)

    def _calling_statement(self) -> Evaluation | None:
        """Return the line that gave this function its arguments, with where those came from."""
        if self._call is None and (parent := self._parent) and (site := parent._site):
            self._call = Evaluation(site, (), NOT_EVALUATED, parent._inputs(site))
        return self._call


def _objects_behind(target: Any) -> Iterable[Any]:
    """Return an object, with any others that change when it does."""
    if type(target) is np.ndarray:
        return target, target.base
    if type(target).__module__ == "agentpy.sequences":
        # Assigning an attribute of AgentPy's sequences assigns it in each agent.
        agents = vars(target).get("_source", target)
        return agents if isinstance(agents, list) else ()
    return (target,)


vars(builtins)[ENTER_FUNCTION] = Activation

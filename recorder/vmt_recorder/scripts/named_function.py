"""Taking each call of a function that the user has named for one step."""

import inspect
import re
import threading
from collections.abc import Callable, Collection
from typing import Any

from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.objects import Variables, has_agents
from vmt_recorder.scripts.finder import (
    Call,
    Definition,
    ModelFinder,
    RunListener,
    is_inside_recorded_step,
)
from vmt_recorder.scripts.variables import CallVariables, PopulationTracker


class NamedFunctionFinder(ModelFinder):
    """Finds the model of `--every FUNCTION`: a method's object, or the variables in reach."""

    def __init__(self, listener: RunListener, function: str, title: str) -> None:
        """`function` is `name`, `Class.name` or `module.name`. `title` names a run of variables."""
        super().__init__(listener)
        function = function.removesuffix("()")
        if not all(part.isidentifier() for part in function.replace("-", "_").split(".")):
            raise RecordingError(
                "--every takes the name of a function, such as trade, Market.clear or "
                f"model.trade, not {function!r}."
            )
        self._owner, _, self._name = function.rpartition(".")
        self._title = title
        self._variables: Variables | None = None
        self._population = PopulationTracker({})
        self._threads_in_call: set[int] = set()
        self._classes_without_agents: set[type] = set()
        self.is_suspendable = False
        """Whether the function is a generator or a coroutine, whose return is not its end."""

    @property
    def names(self) -> Collection[str]:
        return (self._name,)

    def searches_library(self, module: str, read_source: Callable[[], bytes]) -> bool:
        if not self._owner:
            return False
        class_statement = rf"class {re.escape(self._owner.rpartition('.')[2])}\b".encode()
        return _ends_with(module, self._owner) or bool(re.search(class_statement, read_source()))

    def wants(self, definition: Definition) -> bool:
        # Any method may be the one that the named class inherits.
        return definition.class_name is not None or _ends_with(definition.module, self._owner)

    def _handle(self, call: Call) -> Any:
        thread, receiver = threading.get_ident(), call.receiver
        is_nested = thread in self._threads_in_call or id(receiver) in self._models
        if is_nested or not self._is_named(call) or is_inside_recorded_step():
            self._dismiss_in_time(call.watched)
            return call.proceed()
        call.watched.is_step = True
        if receiver is not None and self._is_model(call):
            self._hand_over(receiver, self._name)
            return call.proceed_through_recorder()
        function = call.watched.function
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            self.is_suspendable = True
            self._stop_watching(call.watched)
            return call.proceed()
        self._threads_in_call.add(thread)
        try:
            return self._step_variables(call)
        finally:
            self._threads_in_call.discard(thread)

    def _is_named(self, call: Call) -> bool:
        definition = call.watched.definition
        if definition.class_name is None:
            return True
        if not self._owner:
            # A plain function of that name is meant, and not the methods that share it.
            return all(each.definition.class_name for each in self.watched)
        owners = [f"{definition.module}.{definition.class_name}"]
        owners += [f"{cls.__module__}.{cls.__name__}" for cls in call.receiver.__class__.__mro__]
        return any(_ends_with(owner, self._owner) for owner in owners)

    def _is_model(self, call: Call) -> bool:
        cls = call.receiver.__class__
        if cls in self._classes_without_agents or not call.is_outermost_override:
            return False
        if not has_agents(call.receiver):
            self._classes_without_agents.add(cls)
            return False
        return True

    def _step_variables(self, call: Call) -> Any:
        """Make the call, and then record the variables around it as a frame."""
        in_reach = CallVariables(call)
        before = in_reach.before
        if self._variables is None or self._population.was_replaced(before):
            self._variables, self._population = Variables(self._title), PopulationTracker(before)
            self._variables.update(before)
            self._hand_over(self._variables)
        result = call.proceed()
        after = in_reach.after(result)
        self._population.remember(after)
        self._variables.update(after)
        self._variables.step()
        return result


def _ends_with(dotted_name: str, ending: str) -> bool:
    return not ending or f".{dotted_name}".endswith(f".{ending}")

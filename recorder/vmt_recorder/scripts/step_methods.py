"""Finding the models whose step methods a script calls."""

import gc
import re
from collections import Counter, deque
from collections.abc import Callable, Collection
from itertools import chain
from typing import Any

from vmt_recorder.hosts.objects import STEP_METHOD_NAMES, find_step_method, has_agents
from vmt_recorder.scripts.finder import (
    Call,
    Definition,
    ModelFinder,
    RunListener,
    is_inside_recorded_step,
)

_MESA_SIMULATORS = "mesa.experimental.devs.simulator"
_FRAMEWORK_METHODS = {
    "mesa.model": ("_wrapped_step", "_advance_time"),
    _MESA_SIMULATORS: ("run_until",),
    "agentpy.model": ("sim_step",),
    "simpy.core": ("run", "step"),
}
"""The methods, by module, through which a framework's time passes."""

_USER_METHODS = (*STEP_METHOD_NAMES, "reset")
_MODEL_CLASS = r"\w*(Model|Economy|Simulation|Simulator|Sim|World|Coordinator)\b"
_MIN_AGENTS_IN_TUPLE = 5
"""A shorter tuple is more likely to be a loop's, as in `for model in (baseline, reform)`."""


class StepMethodFinder(ModelFinder):
    """Takes an object for a model if it has agents, and its step is not part of another's.

    A method that turns out to be an agent's is watched no longer, so it runs at full speed.
    """

    def __init__(self, listener: RunListener) -> None:
        super().__init__(listener)
        self.agent_methods: dict[str, None] = {}
        """The methods of agents, such as `Firm.step`, that the script called outside any model."""
        self.other_methods: dict[str, None] = {}
        """The methods that the script called on objects which have agents and another step."""
        self.methods_without_agents: Counter[str] = Counter()
        """The number of calls of each method on an object that had no agents."""
        self.missed_calls: dict[str, int] = {}
        """Those of them whose object became a model later, when it had agents."""
        self._model_classes: set[type] = set()
        self._steps: set[tuple[type, str]] = set()
        """The class and the step method's name of each model."""

    @property
    def names(self) -> Collection[str]:
        return {*_USER_METHODS, *chain.from_iterable(_FRAMEWORK_METHODS.values())}

    def searches_library(self, module: str, read_source: Callable[[], bytes]) -> bool:
        if module in _FRAMEWORK_METHODS:
            return True
        source = read_source()
        return b"def step(" in source and bool(re.search(f"class {_MODEL_CLASS}".encode(), source))

    def wants(self, definition: Definition) -> bool:
        if definition.class_name is None:
            return False
        if definition.module in _FRAMEWORK_METHODS:
            return definition.name in _FRAMEWORK_METHODS[definition.module]
        if definition.is_user_code:
            return definition.name in _USER_METHODS
        return definition.name == "step" and _is_named_as_model(definition.class_name)

    def _handle(self, call: Call) -> Any:
        definition, model = call.watched.definition, call.receiver
        if definition.name == "reset":
            return self._handle_reset(call)
        if definition.module == _MESA_SIMULATORS:
            model = model.model
        is_framework = definition.module in _FRAMEWORK_METHODS
        if model is None or id(model) in self._models or is_inside_recorded_step():
            if not is_framework and (model.__class__, definition.name) not in self._steps:
                self._dismiss(call.watched)
            return call.proceed()
        if not (is_framework or self._is_model(call)):
            return call.proceed()
        if not self._model_classes:
            # What the script called while it built the model may yet be called in its loop.
            self.agent_methods.clear()
            for watched in self.watched:
                self._start_watching(watched)
        call.watched.is_step = True
        self._steps.add((model.__class__, definition.name))
        self._model_classes.add(model.__class__)
        self._hand_over(model)
        return call.proceed_through_recorder()

    def _handle_reset(self, call: Call) -> Any:
        """End the run of a model that the script resets, so that two runs never share a file."""
        if call.receiver.__class__ not in self._model_classes:
            self._dismiss_in_time(call.watched)
        elif not is_inside_recorded_step():
            self._take_back(call.receiver)
        return call.proceed()

    def _is_model(self, call: Call) -> bool:
        """Return whether a call is a model's step. If not, note why, and stop watching it."""
        candidate, name = call.receiver, call.watched.definition.name
        cls = candidate.__class__
        if not call.is_outermost_override:
            self._dismiss_in_time(call.watched)
            return False
        label, is_step = f"{cls.__name__}.{name}", find_step_method(candidate) == name
        is_named, earlier_calls = (
            _is_named_as_model(cls.__name__),
            self.methods_without_agents[label],
        )
        # Too many things that are not simulations have an `update`, such as a `DemandModel`.
        if is_step and (cls in self._model_classes or (is_named and name != "update")):
            return True
        if not (earlier_calls or is_named) and _has_peers(candidate, name):
            self.agent_methods[label] = None
        elif not has_agents(candidate):
            # Its agents may be about to be born.
            self.methods_without_agents[label] += 1
            self._dismiss_in_time(call.watched)
            return False
        elif is_step:
            if earlier_calls:
                self.missed_calls[label] = earlier_calls
            return True
        else:
            self.other_methods[label] = None
        self._dismiss(call.watched)
        return False


def _is_named_as_model(class_name: str) -> bool:
    return bool(re.fullmatch(_MODEL_CLASS, class_name))


def _has_peers(candidate: Any, method: str) -> bool:
    """Return whether `candidate` is kept in a collection of objects that all have `method`.

    A firm that holds its workers looks like a model, except that it is one of many.
    """
    for holder in gc.get_referrers(candidate):
        if isinstance(holder, dict):
            groups: list[Collection[Any]] = [holder.keys(), holder.values()]
        else:
            groups = [holder] if isinstance(holder, list | tuple | set | deque) else []
        fewest = _MIN_AGENTS_IN_TUPLE if isinstance(holder, tuple) else 2
        for members in groups:
            if len(members) >= fewest and all(hasattr(type(each), method) for each in members):
                return True
    return False

"""Intercepting the passing of time in a Mesa model. One tick, with its events, is one step."""

import gc
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from vmt_recorder.hosts.interception import Interceptor, Undo, intercept
from vmt_recorder.hosts.saved_methods import intercept_all_calls

_MAX_EMPTY_TICKS = 100


class MesaClock:
    """Follows a Mesa model's time, which is kept by the model (Mesa 3.5+) or by a simulator."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._model_keeps_time = hasattr(model, "_advance_time")
        self._timekeeper = model if self._model_keeps_time else _find_simulator(model)

    def steps_taken(self) -> int | None:
        steps: int | None = getattr(self._model, "steps", None)
        if self._timekeeper is None:
            return steps
        return max(steps or 0, math.floor(self._timekeeper.time))

    @property
    def is_mid_tick(self) -> bool:
        """Whether the model's time is between two whole ticks."""
        return self._timekeeper is not None and self._timekeeper.time % 1 != 0

    def attach(self, interceptor: Interceptor) -> Undo:
        """Route each tick through `interceptor`, until the returned function is called."""

        def advance_by_ticks(method: Callable[..., Any], args: Any, kwargs: Any) -> None:
            self._advance([*args, *kwargs.values()][0], method, interceptor)

        if self._model_keeps_time:
            return intercept(self._model, "_advance_time", advance_by_ticks)
        # `step` ends up in `_user_step`, after Mesa has counted it.
        inner = "_user_step" if hasattr(self._model, "_user_step") else "step"
        undo = ExitStack()
        undo.callback(intercept_all_calls(self._model, inner, interceptor))
        if self._timekeeper is not None:
            undo.callback(intercept(self._timekeeper, "run_until", advance_by_ticks))
        return undo.close

    def _advance(self, until: float, advance: Callable[..., Any], interceptor: Interceptor) -> None:
        """Advance the model's time to `until`, calling `interceptor` once for each tick."""
        while (tick := self._next_tick(until)) < until:
            interceptor(advance, (tick,), {})
        if tick == until and math.isfinite(until):
            interceptor(advance, (until,), {})
        else:
            advance(until)

    def _next_tick(self, until: float) -> float:
        """Return the time at which the next recorded step ends."""
        # A long wait for an event is one step, or a model timed in seconds would take far too many.
        timekeeper = self._timekeeper
        tick: int = math.floor(timekeeper.time) + 1
        queue = timekeeper._event_list if self._model_keeps_time else timekeeper.event_list
        next_event = min(queue._events[0].time, until) if queue._events else until
        if next_event <= tick + _MAX_EMPTY_TICKS:
            return tick
        if math.isinf(next_event):
            return math.inf
        return math.floor(next_event) if next_event == until else math.ceil(next_event) - 1


def _find_simulator(model: Any) -> Any:
    """Find the Mesa simulator that runs `model`, even if the model has no reference to it."""
    if (devs := sys.modules.get("mesa.experimental.devs.simulator")) is None:
        return None
    classes = [devs.Simulator]
    for cls in classes:
        classes += cls.__subclasses__()
    # Every instance refers to its class.
    for candidates in (vars(model).values, lambda: gc.get_referrers(*classes)):
        for each in candidates():
            if type(each) in classes and getattr(each, "model", None) is model:
                return each
    return None

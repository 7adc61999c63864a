"""Where a Mesa model's time passes. A step is one tick, with the events scheduled in it."""

import gc
import math
import sys
from collections.abc import Callable
from typing import Any

from vmt_recorder.hosts.interception import Detour, Undo, intercept
from vmt_recorder.hosts.saved_methods import intercept_step

_MOST_EMPTY_TICKS = 100


class Clock:
    """From Mesa 3.5 a model keeps its own time. Before, a simulator may keep it."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._own_time = hasattr(model, "_advance_time")
        self._keeper = model if self._own_time else _simulator_of(model)

    def steps_taken(self) -> int | None:
        steps: int | None = getattr(self._model, "steps", None)
        return steps if self._keeper is None else max(steps or 0, math.floor(self._keeper.time))

    @property
    def mid_tick(self) -> bool:
        """Whether a part of the coming tick has passed already."""
        return self._keeper is not None and self._keeper.time % 1 != 0

    def attach(self, detour: Detour) -> Undo:
        def by_ticks(method: Callable[..., Any], args: tuple[Any, ...], kwargs: Any) -> None:
            self._advance([*args, *kwargs.values()][0], method, detour)

        if self._own_time:
            return intercept(self._model, "_advance_time", by_ticks)
        # `step` ends up in `_user_step`, after Mesa has counted it.
        inner = "_user_step" if hasattr(self._model, "_user_step") else "step"
        undos = [intercept_step(self._model, inner, detour)]
        if self._keeper is not None:
            undos.append(intercept(self._keeper, "run_until", by_ticks))

        def undo() -> None:
            for each in undos:
                each()

        return undo

    def _advance(self, until: float, advance: Callable[..., Any], detour: Detour) -> None:
        """Do what `advance(until)` does, a tick at a time."""
        while (tick := self._next_tick(until)) < until:
            detour(advance, (tick,), {})
        if tick == until and math.isfinite(until):
            detour(advance, (until,), {})
        else:
            advance(until)

    def _next_tick(self, until: float) -> float:
        """A long wait for the next event is one step, or time in seconds would never end."""
        keeper = self._keeper
        tick: int = math.floor(keeper.time) + 1
        waiting = (keeper._event_list if self._own_time else keeper.event_list)._events
        busy_from = min(waiting[0].time, until) if waiting else until
        if busy_from <= tick + _MOST_EMPTY_TICKS:
            return tick
        if math.isinf(busy_from):
            return math.inf
        return math.floor(busy_from) if busy_from == until else math.ceil(busy_from) - 1


def _simulator_of(model: Any) -> Any:
    """A simulator knows its model, but the model need not know it."""
    if (devs := sys.modules.get("mesa.experimental.devs.simulator")) is None:
        return None
    for candidates in (vars(model).values, gc.get_objects):
        objects = list(candidates())
        kinds = {kind for kind in set(map(type, objects)) if issubclass(kind, devs.Simulator)}
        for each in objects if kinds else ():
            if type(each) in kinds and getattr(each, "model", None) is model:
                return each
    return None

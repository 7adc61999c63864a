"""Where a SimPy simulation keeps its clock, resources and entities. One event is one step."""

from collections.abc import Callable, Mapping
from typing import Any

from vmt_recorder.hosts.interception import Interceptor, Undo
from vmt_recorder.hosts.objects.groups import AgentGroup
from vmt_recorder.hosts.objects.inspection import Shape, inherits_from, shape_of, stored_values
from vmt_recorder.hosts.objects.model import ModelCopier, ReadingOptions


def _is_simpy(value: Any, class_name: str) -> bool:
    return inherits_from(type(value), class_name, "simpy")


def find_environment(host: Any) -> Any:
    """Return the SimPy environment that `host` is or holds, or None."""
    candidates = host, *stored_values(host).values()
    return next((each for each in candidates if _is_simpy(each, "Environment")), None)


class SimPyCopier(ModelCopier):
    """Copies a SimPy environment, or a model that holds one.

    An environment refers to nothing but its pending events. So a bare one is searched through the
    arguments of the processes that are waiting to start, whose `self` objects are its agents.
    """

    def __init__(self, model: Any, options: ReadingOptions) -> None:
        super().__init__(model, options)
        self._environment = find_environment(model)
        self._arguments: dict[str, Any] = {}
        self._owners: list[Any] = []
        self._first_event: Any = None

    def stored_values(self) -> Mapping[str, Any]:
        if self.model is not self._environment:
            return super().stored_values()
        if self._first_event is None or not self._first_event.processed:
            self._read_process_arguments()
        return self._arguments

    def public_values(self) -> Mapping[str, Any]:
        is_bare = self.model is self._environment
        values = self.stored_values() if is_bare else super().public_values()
        return {**values, "now": self._environment.now}

    def find_groups(self) -> list[AgentGroup]:
        groups = super().find_groups()
        return [*groups, AgentGroup("its processes", self._owners)] if self._owners else groups

    def expand(self, value: Any) -> Mapping[str, Any] | None:
        if _is_simpy(value, "Resource"):
            return {"queue": len(value.queue), "users": value.count}
        if _is_simpy(value, "Container"):
            return {"level": value.level}
        if _is_simpy(value, "Store"):
            return {"items": len(value.items), "queue": len(value.get_queue)}
        is_plumbing = _is_simpy(value, "Environment") or _is_simpy(value, "Event")
        return {} if is_plumbing else super().expand(value)

    def step_owner(self, step_method: str) -> Any:
        return self.model if hasattr(type(self.model), step_method) else self._environment

    def attach(self, step_method: str, interceptor: Interceptor) -> Undo:
        def step_to_the_end(method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
            """Record the event that ends `run(until=…)` as a step, although it raises."""
            stops: list[Exception] = []

            def step(*args: Any, **kwargs: Any) -> Any:
                try:
                    return method(*args, **kwargs)
                except Exception as error:
                    if not _is_simpy(error, "StopSimulation"):
                        raise
                    return stops.append(error)

            result = interceptor(step, args, kwargs)
            if stops:
                raise stops.pop()
            return result

        return super().attach(step_method, step_to_the_end)

    def _read_process_arguments(self) -> None:
        """Note the objects that the waiting processes were given, by their parameters' names."""
        self._arguments, owners = {}, {}
        events = [entry[-1] for entry in sorted(self._environment._queue, key=lambda e: e[:3])]
        self._first_event = events[0] if events else None
        for event in events:
            for callback in event.callbacks or ():
                generator = getattr(getattr(callback, "__self__", None), "_generator", None)
                frame = getattr(generator, "gi_frame", None)
                for name, value in frame.f_locals.items() if frame is not None else ():
                    if name == "self":
                        owners[id(value)] = value
                    elif shape_of(type(value)) is not Shape.SCALAR:
                        self._arguments.setdefault(name, value)
        self._owners = list(owners.values())
        if len(self._owners) == 1:
            # The only object with a process is the model itself, rather than an agent.
            self._arguments = {**stored_values(self._owners.pop()), **self._arguments}

"""Where a SimPy simulation keeps its clock, resources and entities. One event is one step."""

from collections.abc import Callable, Mapping
from itertools import chain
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
    """Finds the agents of a SimPy simulation and copies their values after each step.

    An environment refers to nothing but its pending events, so it is searched through the arguments
    of its processes. An object that only one of several such processes is given is an agent.
    """

    def __init__(self, model: Any, options: ReadingOptions) -> None:
        super().__init__(model, options)
        self._environment = find_environment(model)
        self._shared: dict[str, Any] = {}
        """What the first processes were given, apart from their agents, by parameter name."""
        self._residents: list[Any] = []
        self._visitors: dict[Any, list[Any]] = {}
        """The agents of each process that began later. They leave when it ends."""
        self._first_event: Any = None
        self._owner: Any = None

    def stored_values(self) -> Mapping[str, Any]:
        if self.model is not self._environment:
            return super().stored_values()
        if not self._has_begun:
            self._read_first_processes()
        return (
            self._shared if self._owner is None else {**self._shared, **stored_values(self._owner)}
        )

    def public_values(self) -> Mapping[str, Any]:
        is_bare = self.model is self._environment
        values = self.stored_values() if is_bare else super().public_values()
        return {**values, "now": self._environment.now}

    def find_groups(self) -> list[AgentGroup]:
        groups = super().find_groups()
        if self.model is not self._environment:
            return groups
        if self._has_begun:
            self._update_visitors()
        agents = [*self._residents, *chain.from_iterable(self._visitors.values())]
        return [*groups, AgentGroup("its processes", agents)] if agents else groups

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

    @property
    def _has_begun(self) -> bool:
        return self._first_event is not None and self._first_event.processed

    def _read_first_processes(self) -> None:
        """Sort the objects that the waiting processes were given into agents and shared parts."""
        events = [entry[-1] for entry in sorted(self._environment._queue, key=lambda e: e[:3])]
        self._first_event = events[0] if events else None
        given: dict[str, dict[int, Any]] = {}
        for process in chain.from_iterable(map(_waiting_processes, events)):
            for name, value in _arguments(process).items():
                given.setdefault(name, {})[id(value)] = value
        self._shared, self._residents, self._owner = {}, [], None
        for name, objects in given.items():
            first, *others = values = list(objects.values())
            if others and shape_of(type(first)) is Shape.OBJECT:
                self._residents += values
            elif others:
                self._shared |= {f"{name}[{n}]": value for n, value in enumerate(values)}
            elif name == "self":
                # The only object with a process is the model itself, rather than an agent.
                self._owner = first
            else:
                self._shared[name] = first

    def _update_visitors(self) -> None:
        """Add the agents of a process that is about to start, and drop those of finished ones."""
        self._visitors = {each: held for each, held in self._visitors.items() if each.is_alive}
        queue, parts = self._environment._queue, self.own_values.parts
        if queue and _is_simpy(queue[0][-1], "Initialize"):
            for process in _waiting_processes(queue[0][-1]):
                values = _arguments(process).values()
                objects = (each for each in values if shape_of(type(each)) is Shape.OBJECT)
                own = [
                    each for each in objects if id(each) not in parts and each is not self._owner
                ]
                self._visitors[process] = own


def _waiting_processes(event: Any) -> list[Any]:
    owners = (getattr(callback, "__self__", None) for callback in event.callbacks or ())
    return [owner for owner in owners if _is_simpy(owner, "Process")]


def _arguments(process: Any) -> dict[str, Any]:
    """Return the variables of a process's generator that are not plain numbers or text."""
    frame = getattr(process._generator, "gi_frame", None)
    variables = frame.f_locals.items() if frame is not None else ()
    return {name: value for name, value in variables if shape_of(type(value)) is not Shape.SCALAR}

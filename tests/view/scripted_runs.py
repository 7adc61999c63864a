"""Recordings of economies with no space, whose agents are given as a function of the step."""

from vmt_recorder import HostAdapter, PlaybackAgentState, record


class Script:
    def __init__(self):
        self.steps = 0

    def step(self):
        self.steps += 1


def agent(id, kind=None, links=None, **values):
    states = {name: value for name, value in values.items() if isinstance(value, str)}
    numbers = {k: v for k, v in values.items() if k not in states and v is not None}
    return PlaybackAgentState(id, kind=kind, attributes=numbers, states=states, links=links or {})


def record_economy(stem, steps, agents_at, values_at=lambda step: {}, metrics=(), **options):
    class Adapter(HostAdapter):
        def agents(self):
            return agents_at(self.host.steps)

        def model_values(self):
            return values_at(self.host.steps)

    script = Script()
    with record(script, stem, adapter=Adapter(script), **options) as observer:
        for name, measure in dict(metrics).items():
            observer.register_metric(name, measure)
        for _ in range(steps):
            script.step()
    return stem

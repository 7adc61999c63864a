"""Building and stepping a simulation for a fork, either to be changed or as a control run."""

from vmt_recorder.analysis.replay import built_by
from vmt_recorder.capture.observer import host_of
from vmt_recorder.forks.plan import Simulator
from vmt_recorder.hosts.choosing import reader_for


class Future:
    """A simulation built afresh, and the number of steps that it has taken."""

    def __init__(self, simulator: Simulator) -> None:
        built, self.step_function = built_by(simulator.factory)
        self.simulation = host_of(built)
        self._reader = reader_for(self.simulation, simulator.adapter)
        self.step = self._reader.steps_taken() or 0

    def take_step(self) -> None:
        # Looked up each time, because recording detours the method.
        (self.step_function or getattr(self.simulation, self._reader.step_method))()
        self.step = max(self.step + 1, self._reader.steps_taken() or 0)

    def run_to(self, step: int) -> None:
        while self.step < step:
            self.take_step()

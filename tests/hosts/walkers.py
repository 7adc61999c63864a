"""The least simulation there is, and an adapter that fails on request."""

from vmt_recorder import HostAdapter, PlaybackAgentState
from vmt_recorder.run.reader import open_reader


class Walker:
    """One agent that goes a cell to the right and gains a coin's worth of utility in each step."""

    def __init__(self, steps=0, blind=()):
        self.steps, self.blind, self.coins = steps, blind, 10

    def step(self, count=1):
        self.steps += count


class WalkerAdapter(HostAdapter):
    def agents(self):
        walker = self.host
        if walker.steps in walker.blind:
            raise LookupError("the walker is out of sight")
        utility = walker.coins + walker.steps
        return [PlaybackAgentState(1, walker.steps, 0, {"coins": walker.coins}, utility=utility)]

    def trades(self):
        return ()


class CountingAdapter(WalkerAdapter):
    def steps_taken(self):
        return self.host.steps


def places(stem):
    with open_reader(stem) as run:
        return {frame.step: frame.agents[0].x for frame in run.playback}


def omissions(stem):
    with open_reader(stem) as run:
        return run.omissions

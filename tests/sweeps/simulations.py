"""Small simulations whose outcomes can be worked out by hand. Worker processes import this."""

import csv
import os

from vmt_recorder import HostAdapter, PlaybackAgentState, TradeRecord


class Swaps:
    """Two agents. Each step adds `gain` to their utility; step N trades 1 apple for N fish."""

    def __init__(self, seed, gain=1, fail_at=None, crash_seed=None, stuck_seed=None, **_):
        self.seed, self.gain, self.steps = seed, gain, 0
        self.fail_at, self.crash_seed, self.stuck = fail_at, crash_seed, stuck_seed == seed

    def step(self):
        if self.seed == self.crash_seed:
            os._exit(1)
        if self.steps + 1 == self.fail_at:
            raise ZeroDivisionError("no fish left")
        self.steps += 1


class SwapsAdapter(HostAdapter):
    def agents(self):
        host = self.host
        utility = host.seed + host.gain * (0 if host.stuck else host.steps)
        target = (5, 5) if host.stuck else None
        return [PlaybackAgentState(n, n, 0, utility=utility, target=target) for n in (0, 1)]

    def trades(self):
        if self.host.steps and not self.host.stuck:
            yield TradeRecord(
                self.host.steps, 0, 1, "apples", "fish", 0, 1, 0, 1, 1, self.host.steps
            )

    def metadata(self):
        return {"goods": ["apples", "fish"]}


def table_in(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def stamps(folder):
    """When each run's `.vmtplay` was written."""
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.vmtplay")}

"""A cheap imitation of the bundled economy's agents, for runs too large to simulate."""

from pathlib import Path

import numpy as np

from vmt_recorder import record
from vmt_recorder.hosts.reader import HostReader
from vmt_recorder.model.columns import AgentColumns, ResourceColumns
from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.values import Categorical

GOODS = ("apples", "fish")


class Crowd:
    """Agents walk to a cell nearby, collect a unit there and pick the next, as foragers do."""

    def __init__(self, agents: int) -> None:
        self.rng = rng = np.random.default_rng(0)
        self.side = side = round((9 * agents) ** 0.5)
        self.homes = rng.integers(0, side, (2, agents)).astype(float)
        self.places, self.targets = self.homes.copy(), self.homes.copy()
        self.goods = np.ones((2, agents))
        self.alpha = rng.integers(20, 80, agents) / 100
        self.arrived = np.zeros(agents, bool)
        self.cells = rng.choice(3, side * side, p=(0.75, 0.125, 0.125))

    def step(self) -> None:
        gap = self.targets - self.places
        along_x = np.abs(gap[0]) >= np.abs(gap[1])
        self.places = self.places + np.sign(gap) * (along_x, ~along_x)
        self.arrived = (self.places == self.targets).all(axis=0)
        rows = np.flatnonzero(self.arrived)
        self.goods[self.rng.integers(0, 2, len(rows)), rows] += 1
        near = self.places[:, rows] + self.rng.integers(-3, 4, (2, len(rows)))
        self.targets[:, rows] = near.clip(0, self.side - 1)
        taken, grown = self.rng.integers(0, len(self.cells), (2, 2 * len(rows)))
        self.cells[taken], self.cells[grown] = self.cells[grown], self.cells[taken]


class CrowdReader(HostReader):
    def steps_taken(self) -> None:
        return None

    def phase(self) -> None:
        return None

    def traced_functions(self) -> tuple[()]:
        return ()

    def metadata(self) -> dict[str, object]:
        side = self.host.side
        return {"scenario_name": "crowd", "grid_width": side, "grid_height": side, "goods": GOODS}

    def copy_agents(self, level: object) -> PackedTable:
        crowd, count = self.host, len(self.host.alpha)
        (x, y), (target_x, target_y), goods = crowd.places, crowd.targets, crowd.goods
        return AgentColumns.from_columns(
            np.arange(count),
            x=x,
            y=y,
            home_x=crowd.homes[0],
            home_y=crowd.homes[1],
            target_x=target_x,
            target_y=target_y,
            carrying=dict(zip(GOODS, goods, strict=True)),
            utility=goods[0] ** crowd.alpha * goods[1] ** (1 - crowd.alpha),
            family=Categorical.constant("cobb_douglas", count),
            parameters={"alpha": crowd.alpha},
            action=Categorical(crowd.arrived.astype(np.int64), ("move", "collect")),
            intent=Categorical.constant("forage", count),
        ).copy()

    def copy_resources(self) -> PackedTable:
        cells = np.flatnonzero(self.host.cells)
        y, x = np.divmod(cells.astype(float), self.host.side)
        return ResourceColumns(
            x, y, Categorical(self.host.cells[cells] - 1, GOODS), np.ones(len(cells))
        ).copy()


def record_crowd(stem: Path, agents: int, steps: int, level: str = "ECONOMIC") -> None:
    with record(Crowd(agents), stem, adapter=CrowdReader, level=level) as crowd:
        for _ in range(steps):
            crowd.step()

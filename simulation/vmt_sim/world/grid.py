"""The grid and the resources that grow on it."""

from collections.abc import Collection
from dataclasses import dataclass

from vmt_sim.scenario.changes import Settings
from vmt_sim.scenario.model import Region, Scenario
from vmt_sim.world.chance import RandomSource, pick
from vmt_sim.world.sight import Layer

# A seed that finds no empty cell in this many tries is lost, so a crowded patch costs little.
_SOWING_TRIES = 8


@dataclass(slots=True)
class Resource:
    """One unit of a good, lying on a cell."""

    x: int
    y: int
    resource_type: str
    remaining_quantity: int = 1


@dataclass(slots=True)
class _Patch:
    good_index: int
    columns: range
    rows: range
    capacity: int = 0
    stock: int = 0

    @property
    def missing(self) -> int:
        return max(self.capacity - self.stock, 0)


def cells_between(fractions: tuple[float, float], size: int) -> range:
    """Turn fractions of a side into its columns or rows: always at least one."""
    start = min(round(fractions[0] * size), size - 1)
    return range(start, max(round(fractions[1] * size), start + 1))


class Grid:
    """A bounded grid. A cell holds at most one resource, and any number of agents."""

    def __init__(self, scenario: Scenario, rng: RandomSource, *, max_sight: int) -> None:
        self.width = scenario.width
        self.height = scenario.height
        self.layer = Layer(self.width, self.height, max_sight=max_sight)
        """Holds 1 where the first good lies, and 2 where the second does."""
        self.harvested = 0
        self._goods = scenario.goods
        self._is_logistic = scenario.growth == "logistic"
        self._resources: dict[tuple[int, int], Resource] = {}
        self._grown_by: dict[tuple[int, int], _Patch] = {}
        self._patches: list[_Patch] = []
        self._share_of_density = 1 if scenario.regions else 0.5
        everywhere = [] if scenario.auction else [Region(good=good) for good in scenario.goods]
        for region in scenario.regions or everywhere:
            cells = cells_between(region.x, self.width), cells_between(region.y, self.height)
            self._patches.append(_Patch(scenario.good_index(region.good), *cells))
        self.obey(scenario)
        for patch in self._patches:
            self._fill(patch, rng)

    def obey(self, settings: Settings) -> None:
        """Grow by these settings from now on. A lower density removes nothing that has grown."""
        self._regrowth, density = settings.regrowth, settings.density * self._share_of_density
        for patch in self._patches:
            patch.capacity = round(density * len(patch.columns) * len(patch.rows))

    @property
    def resources(self) -> Collection[Resource]:
        """The resources now on the grid, oldest first."""
        return self._resources.values()

    def take(self, x: int, y: int) -> Resource | None:
        """Remove and return the resource on a cell, if there is one."""
        resource = self._resources.pop((x, y), None)
        if resource is not None:
            self._grown_by.pop((x, y)).stock -= 1
            self.harvested += 1
            self.layer.cells[self.layer.cell_number(x, y)] = 0
        return resource

    def regrow(self, rng: RandomSource) -> None:
        """Grow back a share of what each region lacks, on random empty cells.

        Under logistic growth, that share shrinks with the stock that is left to breed.
        """
        for patch in self._patches:
            if not patch.missing:
                continue
            rate = self._regrowth * (patch.stock / patch.capacity if self._is_logistic else 1)
            for _ in range(int(patch.missing * rate + rng.random())):
                for _ in range(_SOWING_TRIES):
                    cell = pick(rng, patch.columns), pick(rng, patch.rows)
                    if cell not in self._resources:
                        self._plant(patch, cell)
                        break

    def shortfalls(self) -> list[int]:
        """Give the number of resources that each region has yet to grow back."""
        return [patch.missing for patch in self._patches]

    def _fill(self, patch: _Patch, rng: RandomSource) -> None:
        if not patch.missing:
            return
        empty = [(x, y) for y in patch.rows for x in patch.columns if (x, y) not in self._resources]
        while patch.missing and empty:
            index = pick(rng, range(len(empty)))
            empty[index], empty[-1] = empty[-1], empty[index]
            self._plant(patch, empty.pop())

    def _plant(self, patch: _Patch, cell: tuple[int, int]) -> None:
        x, y = cell
        self._resources[cell] = Resource(x, y, self._goods[patch.good_index])
        self._grown_by[cell] = patch
        self.layer.cells[self.layer.cell_number(x, y)] = patch.good_index + 1
        patch.stock += 1

"""The grid and the resources that grow on it."""

from collections.abc import Collection
from dataclasses import dataclass

from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.model import ResourceRegion, Scenario
from vmt_sim.world.random_draws import RandomSource, random_choice
from vmt_sim.world.sight import CellIndex

# Regrowth gives up on a unit after this many occupied cells, so a crowded region stays cheap.
_MAX_PLANTING_ATTEMPTS = 8

Cell = tuple[int, int]


@dataclass(slots=True)
class Resource:
    """One unit of a good that lies on a grid cell."""

    x: int
    y: int
    resource_type: str
    remaining_quantity: int = 1


@dataclass(slots=True)
class _GrowingRegion:
    """A rectangle of cells where one good grows, with its current and maximum stock."""

    good_index: int
    columns: range
    rows: range
    capacity: int = 0
    stock: int = 0

    @property
    def shortfall(self) -> int:
        """The number of resources by which the region is below its capacity."""
        return max(self.capacity - self.stock, 0)


def cell_range(fractions: tuple[float, float], size: int) -> range:
    """Convert two fractions of a grid side to a range of at least one column or row."""
    start = min(round(fractions[0] * size), size - 1)
    return range(start, max(round(fractions[1] * size), start + 1))


class ResourceGrid:
    """A bounded grid. A cell holds at most one resource, and any number of agents."""

    def __init__(self, scenario: Scenario, rng: RandomSource, *, max_sight: int) -> None:
        self.width = scenario.width
        self.height = scenario.height
        self.cell_index = CellIndex(self.width, self.height, max_sight=max_sight)
        """Holds 1 for a cell with the first good, and 2 for a cell with the second."""
        self.harvested = 0
        self._goods = scenario.goods
        self._is_logistic = scenario.growth == "logistic"
        self._resources: dict[Cell, Resource] = {}
        self._region_by_cell: dict[Cell, _GrowingRegion] = {}
        self._share_of_density = 1 if scenario.regions else 0.5
        regions = scenario.regions or [ResourceRegion(good=good) for good in scenario.goods]
        self._regions: list[_GrowingRegion] = []
        for each in regions if scenario.has_foraging else ():
            cells = cell_range(each.x, self.width), cell_range(each.y, self.height)
            self._regions.append(_GrowingRegion(scenario.good_index(each.good), *cells))
        self.apply_settings(scenario)
        for region in self._regions:
            self._fill_to_capacity(region, rng)

    def apply_settings(self, settings: EconomySettings) -> None:
        """Set the regrowth rate and the regions' capacities. A lower density removes nothing."""
        self._regrowth, density = settings.regrowth, settings.density * self._share_of_density
        for region in self._regions:
            region.capacity = round(density * len(region.columns) * len(region.rows))

    @property
    def resources(self) -> Collection[Resource]:
        """The resources now on the grid, oldest first."""
        return self._resources.values()

    def take(self, x: int, y: int) -> Resource | None:
        """Remove and return the resource on a cell, if there is one."""
        resource = self._resources.pop((x, y), None)
        if resource is not None:
            self._region_by_cell.pop((x, y)).stock -= 1
            self.harvested += 1
            self.cell_index.cells[self.cell_index.index_of(x, y)] = 0
        return resource

    def regrow(self, rng: RandomSource) -> None:
        """Regrow a fraction of each region's missing resources on random empty cells.

        Under logistic growth, the fraction is proportional to the region's remaining stock.
        """
        for region in self._regions:
            if not region.shortfall:
                continue
            rate = self._regrowth * (region.stock / region.capacity if self._is_logistic else 1)
            for _ in range(int(region.shortfall * rate + rng.random())):
                for _ in range(_MAX_PLANTING_ATTEMPTS):
                    cell = random_choice(rng, region.columns), random_choice(rng, region.rows)
                    if cell not in self._resources:
                        self._add_resource(region, cell)
                        break

    def fullness(self, good_index: int) -> float:
        """Return a good's stock as a share of what its regions can hold, and at most 1."""
        regions = [region for region in self._regions if region.good_index == good_index]
        stock, capacity = sum(r.stock for r in regions), sum(r.capacity for r in regions)
        return stock / max(capacity, stock, 1)

    def shortfalls(self) -> list[int]:
        """Return how many resources each region is below its capacity."""
        return [region.shortfall for region in self._regions]

    def _fill_to_capacity(self, region: _GrowingRegion, rng: RandomSource) -> None:
        if not region.shortfall:
            return
        empty = [
            (x, y) for y in region.rows for x in region.columns if (x, y) not in self._resources
        ]
        while region.shortfall and empty:
            index = random_choice(rng, range(len(empty)))
            empty[index], empty[-1] = empty[-1], empty[index]
            self._add_resource(region, empty.pop())

    def _add_resource(self, region: _GrowingRegion, cell: Cell) -> None:
        x, y = cell
        self._resources[cell] = Resource(x, y, self._goods[region.good_index])
        self._region_by_cell[cell] = region
        self.cell_index.cells[self.cell_index.index_of(x, y)] = region.good_index + 1
        region.stock += 1

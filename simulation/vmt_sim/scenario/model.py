"""Everything that a scenario can say, with its defaults and limits."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from vmt_assets.checked_toml import Table, blaming, fold_keys, unknown
from vmt_sim.scenario.values import (
    Alpha,
    Code,
    Family,
    Fraction,
    Name,
    Range,
    Real,
    Rho,
    Sentence,
    Sight,
    Units,
    Whole,
)

MAX_SIDE = 1000
MAX_STEPS = 1_000_000_000
# CES utility is raised to 1/rho, which overflows as rho nears 0.
MIN_RHO_SIZE = 0.05


class ScenarioError(ValueError):
    """A scenario cannot be used. The message names the file, the key and the cause."""


class Region(Table):
    """A rectangle where one good grows, in fractions of the grid's width and height."""

    good: Name
    x: Range[Fraction] = (0.0, 1.0)
    y: Range[Fraction] = (0.0, 1.0)


class Group(Table):
    """A kind of agent. Each member draws its own value from every range."""

    name: Name
    share: Real = Field(default=1.0, ge=0, le=1_000_000)
    preferences: Family = "cobb_douglas"
    alpha: Range[Alpha] = (0.2, 0.8)
    rho: Range[Rho] | None = None
    sight: Sight | None = None
    harvests: tuple[Name, ...] | None = None
    endowment: dict[str, Range[Units]] = Field(default_factory=dict)
    home_x: Range[Fraction] = (0.0, 1.0)
    home_y: Range[Fraction] = (0.0, 1.0)

    @field_validator("harvests", mode="before")
    @classmethod
    def _one_or_many(cls, goods: object) -> object:
        return (goods,) if isinstance(goods, str) else goods

    @field_validator("endowment", mode="before")
    @classmethod
    def _goods_in_any_case(cls, endowment: object) -> object:
        return fold_keys(endowment) if isinstance(endowment, Mapping) else endowment

    @model_validator(mode="after")
    def _rho_suits_the_preferences(self) -> Self:
        if self.rho is None:
            if self.preferences == "ces":
                raise ValueError("ces preferences need rho; add it, such as rho = 0.5.")
        elif self.preferences != "ces":
            raise ValueError(f"rho is for ces preferences, not {self.preferences}; remove it.")
        elif self.rho[0] < MIN_RHO_SIZE and self.rho[1] > -MIN_RHO_SIZE:
            raise ValueError(
                f"rho should stay {MIN_RHO_SIZE} or more from 0; for 0, use cobb_douglas."
            )
        return self


class Phase(Table):
    """What agents may do from step `start` until the next phase."""

    name: Name
    start: Whole = Field(default=1, ge=0, le=MAX_STEPS)
    forage: bool = True
    trade: bool = True


class Scenario(Table):
    """All that decides a run. Equal scenarios give equal runs."""

    scenario_name: Name = "custom"
    code: Code = "SIM"
    title: Name = "Custom economy"
    description: Sentence = ""
    seed: Whole = Field(default=1, ge=0, le=2**63 - 1)
    steps: Whole = Field(default=1000, ge=0, le=MAX_STEPS)
    width: Whole = Field(ge=2, le=MAX_SIDE)
    height: Whole = Field(ge=2, le=MAX_SIDE)
    agents: Whole = Field(ge=1, le=200_000)
    goods: tuple[Name, Name] = ("apples", "fish")
    density: Fraction = 0.25
    regrowth: Fraction = 0.05
    sight: Sight = 8
    load_limit: Units = Field(default=10, ge=1)
    trade_limit: Whole = Field(default=3, ge=1, le=20)
    regions: tuple[Region, ...] = Field(default=(), max_length=100)
    groups: tuple[Group, ...] = Field(default=(Group(name="agents"),), min_length=1, max_length=100)
    phases: tuple[Phase, ...] = Field(default=(), max_length=1000)

    def to_dict(self) -> dict[str, Any]:
        """Give plain data, fit for JSON, from which `from_dict` rebuilds this scenario."""
        return self.model_dump(mode="json", exclude_none=True)

    @classmethod
    def from_dict(cls, data: Mapping[str, object]) -> Self:
        """Rebuild a scenario without reading any file. Raises `ScenarioError`."""
        with blaming("scenario", ScenarioError):
            return cls.checked(data)

    def good_index(self, name: str) -> int:
        """Give 0 for the first good and 1 for the second, named in any case."""
        return [good.lower() for good in self.goods].index(name.lower())

    @field_validator("goods", mode="before")
    @classmethod
    def _two_goods(cls, goods: object) -> object:
        if not isinstance(goods, list | tuple) or len(goods) != 2:
            raise ValueError('should be two names, such as ["apples", "fish"].')
        return goods

    @field_validator("groups")
    @classmethod
    def _someone_has_a_share(cls, groups: tuple[Group, ...]) -> tuple[Group, ...]:
        if not any(group.share for group in groups):
            raise ValueError("every share is 0; give at least one group a share.")
        return groups

    @field_validator("phases")
    @classmethod
    def _phases_in_order(cls, phases: tuple[Phase, ...]) -> tuple[Phase, ...]:
        if phases and phases[0].start > 1:
            raise ValueError(f"the first should have start = 1, not {phases[0].start}.")
        for earlier, later in pairwise(phases):
            if later.start <= (step := max(earlier.start, 1)):
                raise ValueError(
                    f"{later.name!r} should start after {earlier.name!r} (step {step}), "
                    f"not at {later.start}."
                )
        return phases

    @model_validator(mode="after")
    def _goods_are_known(self) -> Self:
        known = [good.lower() for good in self.goods]
        if known[0] == known[1]:
            raise ValueError(f"goods: both are called {known[0]!r}; give two different names.")
        for key, good in self._mentions_of_goods():
            if good.lower() not in known:
                raise ValueError(f"{key}: {unknown('good', good, known)}")
        return self

    def _mentions_of_goods(self) -> Iterator[tuple[str, str]]:
        for index, region in enumerate(self.regions):
            yield f"regions.{index}.good", region.good
        for index, group in enumerate(self.groups):
            yield from ((f"groups.{index}.harvests", good) for good in group.harvests or ())
            yield from ((f"groups.{index}.endowment", good) for good in group.endowment)

"""Everything that a scenario can say, with its defaults and limits."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from vmt_assets.checked_toml import Table, blaming, fold_keys, unknown
from vmt_sim.scenario.changes import Change, Gift, Settings
from vmt_sim.scenario.values import (
    MAX_STEPS,
    Alpha,
    Code,
    Description,
    Family,
    Fraction,
    Name,
    Price,
    Range,
    Real,
    Rho,
    Sight,
    Units,
    Whole,
    one_of,
)

MAX_SIDE = 1000
MAX_TRADERS_A_SIDE = 10_000
# CES utility is raised to 1/rho, which overflows as rho nears 0.
MIN_RHO_SIZE = 0.05

_ONLY_IN_AN_AUCTION = ("value_shift", "cost_shift")
_NOT_IN_AN_AUCTION = (
    *("quota", "density", "regrowth", "sight", "trade_limit", "forage"),
    *("exchange", "growth", "load_limit", "regions", "groups"),
)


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


class Auction(Table):
    """A double auction, with a buyer for each value and a seller for each cost."""

    values: tuple[Price, ...] = Field(max_length=MAX_TRADERS_A_SIDE)
    costs: tuple[Price, ...] = Field(max_length=MAX_TRADERS_A_SIDE)
    traders: Annotated[
        Name, one_of("traders", "learning", "zero_intelligence", "unconstrained")
    ] = "learning"
    day: Whole = Field(default=20, ge=2, le=1000)

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        for key, side in (("values", "buyers"), ("costs", "sellers")):
            if not getattr(self, key):
                raise ValueError(f"the market has no {side}; list at least one under {key}.")
        return self


class Scenario(Settings):
    """All that decides a run. Equal scenarios give equal runs."""

    advice: ClassVar = {"subsidy": "a subsidy is a tax below zero, such as tax = -40"}

    scenario_name: Name = "custom"
    code: Code = "SIM"
    title: Name = "Custom economy"
    description: Description = ""
    seed: Whole = Field(default=1, ge=0, le=2**63 - 1)
    steps: Whole = Field(default=1000, ge=0, le=MAX_STEPS)
    width: Whole = Field(ge=2, le=MAX_SIDE)
    height: Whole = Field(ge=2, le=MAX_SIDE)
    agents: Whole = Field(default=0, ge=1, le=200_000)
    goods: tuple[Name, Name] = ("apples", "fish")
    load_limit: Units = Field(default=10, ge=1)
    growth: Annotated[Name, one_of("growth", "linear", "logistic")] | None = None
    exchange: Annotated[Name, one_of("exchange", "barter", "auctioneer")] | None = None
    auction: Auction | None = None
    regions: tuple[Region, ...] = Field(default=(), max_length=100)
    groups: tuple[Group, ...] = Field(default=(Group(name="agents"),), min_length=1, max_length=100)
    phases: tuple[Phase, ...] = Field(default=(), max_length=1000)
    changes: tuple[Change, ...] = Field(default=(), max_length=1000)

    def to_dict(self) -> dict[str, Any]:
        """Give plain data, fit for JSON, from which `from_dict` rebuilds this scenario."""
        unused = {*_NOT_IN_AN_AUCTION, "agents"} if self.auction else set()
        unused |= set() if self.changes else {"changes"}
        return self.model_dump(mode="json", by_alias=True, exclude=unused, exclude_none=True)

    @classmethod
    def from_dict(cls, data: Mapping[str, object]) -> Self:
        """Rebuild a scenario without reading any file. Raises `ScenarioError`."""
        with blaming("scenario", ScenarioError):
            return cls.checked(data)

    def good_index(self, name: str) -> int:
        """Give 0 for the first good and 1 for the second, named in any case."""
        return [good.lower() for good in self.goods].index(name.lower())

    @property
    def changeable(self) -> list[str]:
        """The keys that a change may set in this economy."""
        unfit = {*(_NOT_IN_AN_AUCTION if self.auction else _ONLY_IN_AN_AUCTION)}
        unfit |= {"trade_limit"} if self.exchange == "auctioneer" else set()
        return [key for key in Settings.model_fields if key not in unfit]

    def settings_by_step(self) -> dict[int, Settings]:
        """Give the settings at the start, under 0, and then from each step that has a change."""
        latest = Settings.model_construct(**{k: getattr(self, k) for k in Settings.model_fields})
        by_step = {0: latest}
        for change in sorted(self.changes, key=lambda change: change.step):
            by_step[change.step] = latest = change.applied_to(latest)
        return by_step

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

    @model_validator(mode="after")
    def _has_agents(self) -> Self:
        if self.auction is None and not self.agents:
            raise ValueError("agents: is missing; add it.")
        if self.auction is not None:
            count = len(self.auction.values) + len(self.auction.costs)
            if self.agents not in (0, count):
                raise ValueError(
                    f"agents: an auction has one for each value and cost, {count:,} in all; "
                    "change those, and leave this out."
                )
            vars(self)["agents"] = count
        return self

    @model_validator(mode="after")
    def _keys_apply(self) -> Self:
        unfit = _NOT_IN_AN_AUCTION if self.auction else _ONLY_IN_AN_AUCTION
        found = [key for key in unfit if key in self.model_fields_set]
        for index, change in enumerate(self.changes):
            found += (f"changes.{index}.set.{k}" for k in change.set if k not in self.changeable)
        if found:
            economy = "an auction" if self.auction else f"an economy with {self._exchange_title}"
            raise ValueError(
                f"{found[0]}: does not apply to {economy}, whose settings are "
                f"{', '.join(self.changeable)}."
            )
        return self

    @model_validator(mode="after")
    def _changes_can_be_made(self) -> Self:
        for index, change in enumerate(self.changes):
            if change.step > self.steps:
                raise ValueError(
                    f"changes.{index}.step: {change.step:,} is after the last step, "
                    f"{self.steps:,}; take more steps, or move or remove the change."
                )
            if change.give is not None:
                with blaming(f"changes.{index}.give", ValueError):
                    self._check_gift(change.give)
        for step, settings in self.settings_by_step().items():
            floor, ceiling = settings.price_floor, settings.price_ceiling
            if floor is not None and ceiling is not None and floor > ceiling:
                when = f" from step {step:,}" if step else ""
                raise ValueError(
                    f"price_floor: {floor:g} is above the price_ceiling of {ceiling:g}{when}; "
                    'move one, or lift it with "none".'
                )
        return self

    @property
    def _exchange_title(self) -> str:
        return "an auctioneer" if self.exchange == "auctioneer" else "barter"

    def _check_gift(self, gift: Gift) -> None:
        if self.auction:
            raise ValueError("does not apply to an auction, where only values and costs decide.")
        names = [group.name for group in self.groups]
        for party in (gift.to, gift.giver):
            if isinstance(party, str) and party.casefold() not in map(str.casefold, names):
                raise ValueError(unknown("group", party, names))
            if isinstance(party, int) and not 0 <= party < self.agents:
                raise ValueError(f"there is no agent {party}; ids run from 0 to {self.agents - 1}.")

    def _mentions_of_goods(self) -> Iterator[tuple[str, str]]:
        for index, region in enumerate(self.regions):
            yield f"regions.{index}.good", region.good
        for index, group in enumerate(self.groups):
            yield from ((f"groups.{index}.harvests", good) for good in group.harvests or ())
            yield from ((f"groups.{index}.endowment", good) for good in group.endowment)
        for index, change in enumerate(self.changes):
            if change.give is not None:
                yield f"changes.{index}.give.good", change.give.good

"""The schema of a scenario, with its defaults and limits."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from vmt_assets.checked_toml import TomlTable, describe_unknown, prefix_errors
from vmt_sim.scenario.auction import Auction
from vmt_sim.scenario.changes import FORAGING, EconomySettings, Gift, OnlyIn, ScheduledChange
from vmt_sim.scenario.values import (
    MAX_STEPS,
    CesExponent,
    Description,
    Endowment,
    Fraction,
    GoodNames,
    GoodPair,
    Integer,
    Name,
    Number,
    PreferenceFamily,
    PreferenceWeight,
    Productivity,
    Quantity,
    Range,
    ScenarioCode,
    SightRadius,
    choice_validator,
)

MAX_GRID_SIDE = 1000
# CES utility is raised to 1/rho, which overflows as rho nears 0.
MIN_ABS_RHO = 0.05

_Growth = Annotated[Name, choice_validator("growth", "linear", "logistic")]
_Mechanism = Annotated[Name, choice_validator("exchange", "barter", "auctioneer")]
_NOT_FOR_PRODUCERS = ("sight", "harvests", "endowment")


class ScenarioError(ValueError):
    """An invalid or unreadable scenario. The message names the file, the key and the cause."""


class ResourceRegion(TomlTable):
    """A rectangle where one good grows, in fractions of the grid's width and height."""

    good: Name
    x: Range[Fraction] = (0.0, 1.0)
    y: Range[Fraction] = (0.0, 1.0)


class AgentGroup(TomlTable):
    """A group of agents. Each member draws its own parameters from the group's ranges."""

    name: Name
    share: Number = Field(default=1.0, ge=0, le=1_000_000)
    preferences: PreferenceFamily = "cobb_douglas"
    alpha: Range[PreferenceWeight] = (0.2, 0.8)
    rho: Range[CesExponent] | None = None
    sight: SightRadius | None = None
    harvests: GoodNames | None = None
    endowment: Endowment = Field(default_factory=dict)
    productivity: Productivity | None = None
    home_x: Range[Fraction] = (0.0, 1.0)
    home_y: Range[Fraction] = (0.0, 1.0)

    @model_validator(mode="after")
    def _validate_productivity(self) -> Self:
        if self.productivity is not None and not any(self.productivity.values()):
            raise ValueError("productivity: the group can make nothing; give a good more than 0.")
        for key in _NOT_FOR_PRODUCERS if self.productivity else ():
            if getattr(self, key) not in (None, {}):
                raise ValueError(f"{key} does not apply to a group with productivity; remove it.")
        return self

    @model_validator(mode="after")
    def _validate_rho(self) -> Self:
        """Check that the exponent `rho` is given for CES preferences only, and is not near 0."""
        if self.rho is None:
            if self.preferences == "ces":
                raise ValueError("ces preferences need rho; add it, such as rho = 0.5.")
        elif self.preferences != "ces":
            raise ValueError(f"rho is for ces preferences, not {self.preferences}; remove it.")
        elif self.rho[0] < MIN_ABS_RHO and self.rho[1] > -MIN_ABS_RHO:
            raise ValueError(
                f"rho should stay {MIN_ABS_RHO} or more from 0; for 0, use cobb_douglas."
            )
        return self


class ScenarioPhase(TomlTable):
    """A period, from step `start` to the next phase, in which foraging and trade are on or off."""

    name: Name
    start: Integer = Field(default=1, ge=0, le=MAX_STEPS)
    forage: bool = True
    trade: bool = True


class Scenario(EconomySettings):
    """The complete configuration of a simulation. Equal scenarios give identical runs."""

    key_hints: ClassVar = {"subsidy": "a subsidy is a tax below zero, such as tax = -40"}

    scenario_name: Name = "custom"
    code: ScenarioCode = "SIM"
    title: Name = "Custom economy"
    description: Description = ""
    seed: Integer = Field(default=1, ge=0, le=2**63 - 1)
    steps: Integer = Field(default=1000, ge=0, le=MAX_STEPS)
    width: Integer = Field(ge=2, le=MAX_GRID_SIDE)
    height: Integer = Field(ge=2, le=MAX_GRID_SIDE)
    agents: Integer = Field(default=0, ge=1, le=200_000)
    goods: GoodPair = ("apples", "fish")
    load_limit: Annotated[Quantity, FORAGING] = Field(default=10, ge=1)
    growth: Annotated[_Growth | None, FORAGING] = None
    exchange: Annotated[_Mechanism | None, FORAGING] = None
    auction: Auction | None = None
    regions: Annotated[tuple[ResourceRegion, ...], FORAGING] = Field(default=(), max_length=100)
    groups: Annotated[tuple[AgentGroup, ...], OnlyIn({"foraging", "production"})] = Field(
        default=(AgentGroup(name="agents"),), min_length=1, max_length=100
    )
    phases: tuple[ScenarioPhase, ...] = Field(default=(), max_length=1000)
    changes: tuple[ScheduledChange, ...] = Field(default=(), max_length=1000)

    def to_dict(self) -> dict[str, Any]:
        """Return the scenario as JSON-compatible data that `from_dict` accepts."""
        unused = {*self._inapplicable_keys(), *(["agents"] if self.auction else [])}
        unused |= set() if self.changes else {"changes"}
        return self.model_dump(mode="json", by_alias=True, exclude=unused, exclude_none=True)

    @classmethod
    def from_dict(cls, data: Mapping[str, object]) -> Self:
        """Build a scenario from plain data, or raise `ScenarioError` if the data are invalid."""
        with prefix_errors("scenario", ScenarioError):
            return cls.parse(data)

    def good_index(self, name: str) -> int:
        """Return 0 if `name` is the first good and 1 if it is the second, ignoring case."""
        return [good.lower() for good in self.goods].index(name.lower())

    @property
    def has_production(self) -> bool:
        return any(group.productivity for group in self.groups)

    @property
    def has_foraging(self) -> bool:
        return not (self.auction or self.has_production)

    @property
    def allows_gifts(self) -> bool:
        """Whether changes may hand out goods. Traders and producers start each day afresh."""
        return self.has_foraging

    @property
    def changeable_keys(self) -> list[str]:
        """The setting keys that a scheduled change may set in this scenario."""
        excluded = set(self._inapplicable_keys())
        excluded |= {"trade_limit"} if self.exchange == "auctioneer" else set()
        return [key for key in EconomySettings.model_fields if key not in excluded]

    def ever_sets(self, key: str) -> bool:
        """Return whether a setting has a value at any step."""
        return any(getattr(each, key) is not None for each in self.settings_by_step().values())

    def _inapplicable_keys(self) -> list[str]:
        """Return the keys that are marked as being for other kinds of economy than this."""
        kind = "auction" if self.auction else "production" if self.has_production else "foraging"
        kinds = {kind, "commons"} if self.has_foraging and self.growth == "logistic" else {kind}
        return [
            key
            for key, field in type(self).model_fields.items()
            if any(isinstance(mark, OnlyIn) and not mark & kinds for mark in field.metadata)
        ]

    def settings_by_step(self) -> dict[int, EconomySettings]:
        """Return the initial settings (key 0), and the settings from each step with a change."""
        # Unless extra keys are allowed, pydantic ignores those that are not settings.
        latest = EconomySettings.model_construct(**vars(self))
        by_step = {0: latest}
        for change in sorted(self.changes, key=lambda change: change.step):
            by_step[change.step] = latest = change.apply_to(latest)
        return by_step

    @field_validator("groups")
    @classmethod
    def _require_positive_share(cls, groups: tuple[AgentGroup, ...]) -> tuple[AgentGroup, ...]:
        if not any(group.share for group in groups):
            raise ValueError("every share is 0; give at least one group a share.")
        return groups

    @field_validator("phases")
    @classmethod
    def _validate_phase_order(cls, phases: tuple[ScenarioPhase, ...]) -> tuple[ScenarioPhase, ...]:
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
    def _validate_good_names(self) -> Self:
        known = [good.lower() for good in self.goods]
        if known[0] == known[1]:
            raise ValueError(f"goods: both are called {known[0]!r}; give two different names.")
        for key, good in self._good_references():
            if good.lower() not in known:
                raise ValueError(f"{key}: {describe_unknown('good', good, known)}")
        return self

    @model_validator(mode="after")
    def _validate_agent_count(self) -> Self:
        if self.auction:
            count = len(self.auction.buyers) + len(self.auction.sellers)
            if self.agents not in (0, count):
                raise ValueError(
                    f"agents: an auction has one for each value and cost, {count:,} in all; "
                    "change those, and leave this out."
                )
            vars(self)["agents"] = count
        elif not self.agents:
            raise ValueError("agents: is missing; add it.")
        return self

    @model_validator(mode="after")
    def _reject_inapplicable_keys(self) -> Self:
        """Reject any setting that this scenario's exchange mechanism does not use."""
        found = [key for key in self._inapplicable_keys() if key in self.model_fields_set]
        changeable = self.changeable_keys
        for index, change in enumerate(self.changes):
            found += (f"changes.{index}.set.{key}" for key in change.set if key not in changeable)
        if found:
            mechanism = "an auctioneer" if self.exchange == "auctioneer" else "barter"
            mechanism = "production" if self.has_production else mechanism
            economy = "an auction" if self.auction else f"an economy with {mechanism}"
            if self.has_foraging and found[0].endswith(("effort", "catch_tax")):
                raise ValueError(f'{found[0]}: applies to a commons; add growth = "logistic".')
            raise ValueError(
                f"{found[0]}: does not apply to {economy}, whose settings are "
                f"{', '.join(changeable)}."
            )
        return self

    @model_validator(mode="after")
    def _validate_production(self) -> Self:
        if not self.has_production:
            return self
        for index, group in enumerate(self.groups):
            if not group.productivity:
                raise ValueError(f"groups.{index}.productivity: is missing; give every group one.")
        if len({group.name for group in self.groups}) < len(self.groups):
            raise ValueError("groups: two with productivity have the same name; rename one.")
        for good in self.goods:
            if not any((group.productivity or {}).get(good.lower()) for group in self.groups):
                raise ValueError(f"groups: no productivity is given for {good}; add some.")
        return self

    @model_validator(mode="after")
    def _validate_changes(self) -> Self:
        """Check each scheduled change's step and gift, and that the settings go together."""
        for index, change in enumerate(self.changes):
            if change.step > self.steps:
                raise ValueError(
                    f"changes.{index}.step: {change.step:,} is after the last step, "
                    f"{self.steps:,}; take more steps, or move or remove the change."
                )
            if change.give is not None:
                with prefix_errors(f"changes.{index}.give", ValueError):
                    self._validate_gift(change.give)
        for step, settings in self.settings_by_step().items():
            floor, ceiling = settings.price_floor, settings.price_ceiling
            when = f" from step {step:,}" if step else ""
            if self.auction:
                self.auction.check_settings(settings, when)
            if floor is not None and ceiling is not None and floor > ceiling:
                raise ValueError(
                    f"price_floor: {floor:g} is above the price_ceiling of {ceiling:g}{when}; "
                    'move one, or lift it with "none".'
                )
        return self

    def _validate_gift(self, gift: Gift) -> None:
        if self.auction:
            raise ValueError("does not apply to an auction, where only values and costs decide.")
        if self.has_production:
            raise ValueError("does not apply to producers, who start each day with nothing.")
        names = [group.name for group in self.groups]
        for party in (gift.to, gift.giver):
            if isinstance(party, str) and party.casefold() not in map(str.casefold, names):
                raise ValueError(describe_unknown("group", party, names))
            if isinstance(party, int) and not 0 <= party < self.agents:
                raise ValueError(f"there is no agent {party}; ids run from 0 to {self.agents - 1}.")

    def _good_references(self) -> Iterator[tuple[str, str]]:
        """Yield (dotted key, good name) for every place where the scenario names a good."""
        for index, region in enumerate(self.regions):
            yield f"regions.{index}.good", region.good
        for index, group in enumerate(self.groups):
            yield from ((f"groups.{index}.harvests", good) for good in group.harvests or ())
            yield from ((f"groups.{index}.endowment", good) for good in group.endowment)
            yield from ((f"groups.{index}.productivity", good) for good in group.productivity or ())
        for index, change in enumerate(self.changes):
            if change.give is not None:
                yield f"changes.{index}.give.good", change.give.good

"""The schema of a scenario's scheduled changes: new settings and gifts."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from vmt_assets.checked_toml import TomlTable, lowercase_keys
from vmt_sim.scenario.values import (
    MAX_STEPS,
    Fraction,
    Integer,
    Name,
    Number,
    Price,
    Quantity,
    SightRadius,
    SignedPrice,
    choice_validator,
)

REMOVED_SETTING = "none"


def _parse_none(value: object) -> object:
    """Return None for the word "none", which removes a setting, and any other value unchanged."""
    return None if isinstance(value, str) and value.strip().lower() == REMOVED_SETTING else value


def _validate_group_or_id(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("should be a group's name in quotes, or an agent's id.")
    return value


OptionalLimit = Annotated[Price | None, BeforeValidator(_parse_none)]
OptionalSignedPrice = Annotated[SignedPrice | None, BeforeValidator(_parse_none)]
OptionalSwitch = Annotated[bool | None, BeforeValidator(_parse_none)]
GroupOrAgentId = Annotated[str | int, BeforeValidator(_validate_group_or_id)]
Slope = Annotated[Annotated[Number, Field(gt=0, le=100)] | None, BeforeValidator(_parse_none)]
Payer = Annotated[
    Annotated[Name, choice_validator("side", "sellers", "buyers")] | None,
    BeforeValidator(_parse_none),
]


class OnlyIn(frozenset[str]):
    """Marks a key with the kinds of economy that it applies to. Without it, it applies to all."""


AUCTION, FORAGING, COMMONS = OnlyIn({"auction"}), OnlyIn({"foraging"}), OnlyIn({"commons"})
_WITH_POLICIES = OnlyIn(AUCTION | FORAGING)


class EconomySettings(TomlTable):
    """The settings that a scenario starts with, and that a scheduled change can replace."""

    tax: Annotated[OptionalSignedPrice, _WITH_POLICIES] = None
    price_ceiling: Annotated[OptionalLimit, _WITH_POLICIES] = None
    price_floor: Annotated[OptionalLimit, _WITH_POLICIES] = None
    tax_on: Annotated[Payer, AUCTION] = None
    value_shift: Annotated[OptionalSignedPrice, AUCTION] = None
    cost_shift: Annotated[OptionalSignedPrice, AUCTION] = None
    demand_slope: Annotated[Slope, AUCTION] = None
    supply_slope: Annotated[Slope, AUCTION] = None
    external_cost: Annotated[OptionalSignedPrice, AUCTION] = None
    world_price: Annotated[OptionalLimit, AUCTION] = None
    tariff: Annotated[OptionalLimit, AUCTION] = None
    monopoly: Annotated[OptionalSwitch, AUCTION] = None
    quota: Annotated[OptionalLimit, FORAGING] = None
    effort: Annotated[OptionalLimit, COMMONS] = None
    catch_tax: Annotated[Fraction | None, BeforeValidator(_parse_none), COMMONS] = None
    density: Annotated[Fraction, FORAGING] = 0.25
    regrowth: Annotated[Fraction, FORAGING] = 0.05
    sight: Annotated[SightRadius, FORAGING] = 8
    trade_limit: Annotated[Integer, FORAGING] = Field(default=3, ge=1, le=20)
    trade: OptionalSwitch = None
    forage: Annotated[OptionalSwitch, FORAGING] = None


class Gift(TomlTable):
    """A gift of `units` to each receiver, paid by the givers or else from outside the economy."""

    to: GroupOrAgentId
    giver: GroupOrAgentId | None = Field(default=None, alias="from")
    good: Name
    units: Quantity = Field(ge=1)


class ScheduledChange(TomlTable):
    """New settings, a gift or both, applied just before the agents take step `step`."""

    step: Integer = Field(le=MAX_STEPS)
    name: Name | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    give: Gift | None = None

    @field_validator("step")
    @classmethod
    def _validate_step(cls, step: int) -> int:
        if step < 1:
            raise ValueError(f"the first step is 1, not {step}; write step = 1.")
        return step

    @field_validator("set")
    @classmethod
    def _validate_settings(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Validate the known settings. The scenario reports unknown keys, with the valid ones."""
        settings = lowercase_keys(given)
        known = {key: settings[key] for key in settings if key in EconomySettings.model_fields}
        checked = settings | EconomySettings.parse(known).model_dump(exclude_unset=True)
        return {key: REMOVED_SETTING if value is None else value for key, value in checked.items()}

    @model_validator(mode="after")
    def _require_settings_or_gift(self) -> Self:
        if not (self.set or self.give):
            raise ValueError("changes nothing; add set = { … } or give = { … }.")
        return self

    def apply_to(self, settings: EconomySettings) -> EconomySettings:
        new = {key: None if value == REMOVED_SETTING else value for key, value in self.set.items()}
        return settings.model_copy(update=new)

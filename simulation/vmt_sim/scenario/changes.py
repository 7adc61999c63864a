"""The schema of a scenario's scheduled changes: new settings and gifts."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from vmt_assets.checked_toml import TomlTable, lowercase_keys
from vmt_sim.scenario.values import (
    MAX_STEPS,
    Fraction,
    Integer,
    Name,
    Price,
    Quantity,
    SightRadius,
    SignedPrice,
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


class EconomySettings(TomlTable):
    """The settings that a scenario starts with, and that a scheduled change can replace."""

    tax: OptionalSignedPrice = None
    price_ceiling: OptionalLimit = None
    price_floor: OptionalLimit = None
    value_shift: OptionalSignedPrice = None
    cost_shift: OptionalSignedPrice = None
    quota: OptionalLimit = None
    density: Fraction = 0.25
    regrowth: Fraction = 0.05
    sight: SightRadius = 8
    trade_limit: Integer = Field(default=3, ge=1, le=20)
    trade: OptionalSwitch = None
    forage: OptionalSwitch = None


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

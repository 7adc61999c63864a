"""What can change in mid-run: the settings that a change may set, and gifts."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from vmt_assets.checked_toml import Table, fold_keys
from vmt_sim.scenario.values import MAX_STEPS, Amount, Fraction, Name, Price, Sight, Units, Whole

LIFTED = "none"


def _unless_lifted(value: object) -> object:
    return None if isinstance(value, str) and value.strip().lower() == LIFTED else value


def _group_or_id(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError("should be a group's name in quotes, or an agent's id.")
    return value


Limit = Annotated[Price | None, BeforeValidator(_unless_lifted)]
LiftableAmount = Annotated[Amount | None, BeforeValidator(_unless_lifted)]
Switch = Annotated[bool | None, BeforeValidator(_unless_lifted)]
TradeLimit = Annotated[Whole, Field(ge=1, le=20)]
Party = Annotated[str | int, BeforeValidator(_group_or_id)]


class Settings(Table):
    """The keys that may stand both in a change's `set` and at the top of a scenario."""

    tax: LiftableAmount = None
    price_ceiling: Limit = None
    price_floor: Limit = None
    value_shift: LiftableAmount = None
    cost_shift: LiftableAmount = None
    quota: Limit = None
    density: Fraction = 0.25
    regrowth: Fraction = 0.05
    sight: Sight = 8
    trade_limit: TradeLimit = 3
    trade: Switch = None
    forage: Switch = None


class Gift(Table):
    """Each receiver gets `units`. The givers share the cost; with none, it comes from outside."""

    to: Party
    giver: Party | None = Field(default=None, alias="from")
    good: Name
    units: Units = Field(ge=1)


class Change(Table):
    """New settings, a gift or both, just before the agents take step `step`."""

    step: Whole = Field(le=MAX_STEPS)
    name: Name | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    give: Gift | None = None

    @field_validator("step")
    @classmethod
    def _not_before_the_first(cls, step: int) -> int:
        if step < 1:
            raise ValueError(f"the first step is 1, not {step}; write step = 1.")
        return step

    @field_validator("set")
    @classmethod
    def _known_settings(cls, given: dict[str, Any]) -> dict[str, Any]:
        """An unknown key is left to the scenario, which can say what applies to its economy."""
        folded = fold_keys(given)
        known = {key: value for key, value in folded.items() if key in Settings.model_fields}
        checked = folded | Settings.checked(known).model_dump(exclude_unset=True)
        return {key: LIFTED if value is None else value for key, value in checked.items()}

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.set or self.give):
            raise ValueError("changes nothing; add set = { … } or give = { … }.")
        return self

    def applied_to(self, settings: Settings) -> Settings:
        """Give the settings as they are after this change."""
        new = {key: None if value == LIFTED else value for key, value in self.set.items()}
        return settings.model_copy(update=new)

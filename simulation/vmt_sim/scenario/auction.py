"""The schema of a scenario's double auction, and the settings that it cannot combine."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from vmt_assets.checked_toml import TomlTable
from vmt_sim.scenario.changes import EconomySettings
from vmt_sim.scenario.values import Integer, Name, Price, choice_validator

MAX_UNITS_PER_SIDE = 10_000
MAX_UNITS_PER_TRADER = 50

_NOT_WITH_WORLD_PRICE = ("monopoly", "tax", "external_cost", "price_ceiling", "price_floor")


_ONE_LIMIT, _LIMITS = TypeAdapter[float](Price), TypeAdapter(tuple[Price, ...])


def _parse_limits(value: object) -> object:
    if not isinstance(value, list | tuple):
        return _ONE_LIMIT.validate_python(value)
    if not 0 < len(value) <= MAX_UNITS_PER_TRADER:
        raise ValueError(f"a trader has 1 to {MAX_UNITS_PER_TRADER} units, not {len(value)}.")
    return _LIMITS.validate_python(value)


TraderLimits = Annotated[float | tuple[float, ...], BeforeValidator(_parse_limits)]
"""One trader's value or cost, or one for each of its units."""


def _units_of(traders: tuple[TraderLimits, ...] | None) -> tuple[tuple[float, ...], ...]:
    return tuple(each if isinstance(each, tuple) else (each,) for each in traders or ())


class StraightCurve(TomlTable):
    """Traders with one unit each, whose limits are evenly spaced from `first` to `last`."""

    first: Price
    last: Price
    units: Integer = Field(ge=1, le=MAX_UNITS_PER_SIDE)

    def limits(self) -> tuple[tuple[float, ...], ...]:
        spacing = (self.last - self.first) / max(self.units - 1, 1)
        return tuple((round(self.first + n * spacing, 9),) for n in range(self.units))


class MarketWords(TomlTable):
    """A lecturer's own words for the parts of a market, such as "wage" for its price."""

    price: Name | None = None
    buyers: Name | None = None
    sellers: Name | None = None
    unit: Name | None = None
    glut: Name | None = None
    shortage: Name | None = None


class Auction(TomlTable):
    """A double auction. Each side is either a list of traders or a straight curve."""

    values: tuple[TraderLimits, ...] | None = Field(default=None, max_length=MAX_UNITS_PER_SIDE)
    costs: tuple[TraderLimits, ...] | None = Field(default=None, max_length=MAX_UNITS_PER_SIDE)
    demand: StraightCurve | None = None
    supply: StraightCurve | None = None
    traders: Annotated[
        Name, choice_validator("traders", "learning", "zero_intelligence", "unconstrained")
    ] = "learning"
    day: Integer = Field(default=20, ge=2, le=1000)
    words: MarketWords | None = None

    @property
    def buyers(self) -> tuple[tuple[float, ...], ...]:
        """Each buyer's values."""
        return self.demand.limits() if self.demand else _units_of(self.values)

    @property
    def sellers(self) -> tuple[tuple[float, ...], ...]:
        """Each seller's costs."""
        return self.supply.limits() if self.supply else _units_of(self.costs)

    @property
    def kinds(self) -> tuple[str, str]:
        """What the buyers and the sellers are called."""
        buyers, sellers = (self.words.buyers, self.words.sellers) if self.words else (None, None)
        return buyers or "buyers", sellers or "sellers"

    @model_validator(mode="after")
    def _validate_sides(self) -> Self:
        for side, key, curve in (("buyers", "values", "demand"), ("sellers", "costs", "supply")):
            if getattr(self, key) is not None and getattr(self, curve):
                raise ValueError(f"{key} and {curve} both describe the {side}; remove one.")
            if not (traders := getattr(self, side)):
                raise ValueError(
                    f"the market has no {side}; list at least one under {key}, or give {curve}."
                )
            if sum(map(len, traders)) > MAX_UNITS_PER_SIDE:
                raise ValueError(f"{key} has more than {MAX_UNITS_PER_SIDE:,} units; list fewer.")
        if self.kinds[0].casefold() == self.kinds[1].casefold():
            raise ValueError(f"words: buyers and sellers are both {self.kinds[0]!r}; rename one.")
        return self

    @model_validator(mode="after")
    def _validate_curve_directions(self) -> Self:
        if self.demand and self.demand.first < self.demand.last:
            raise ValueError(
                "demand slopes down, so first is its highest value; swap it with last."
            )
        if self.supply and self.supply.first > self.supply.last:
            raise ValueError("supply slopes up, so first is its lowest cost; swap it with last.")
        return self

    def check_settings(self, settings: EconomySettings, when: str) -> None:
        """Raise `ValueError` for settings that are not modelled together. `when` names the step."""
        has_world = settings.world_price is not None
        if settings.tariff and not has_world:
            raise ValueError(f"tariff: there is no world_price{when} to import at; add one.")
        for key in _NOT_WITH_WORLD_PRICE if has_world else ():
            value = getattr(settings, key)
            if value or (value is not None and key.startswith("price_")):
                raise ValueError(
                    f"{key}: is not modelled together with a world_price{when}; "
                    'lift one with "none".'
                )
        if self.traders != "learning" and (has_world or settings.monopoly):
            key = "world_price" if has_world else "monopoly"
            raise ValueError(f'{key}: needs traders = "learning", not "{self.traders}".')

"""The validated value types of a scenario's keys."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from vmt_assets.checked_toml import choice_parser, lowercase_keys
from vmt_sim.economics.preferences import PREFERENCE_FAMILIES

MAX_STEPS = 1_000_000_000
MAX_PRICE = 1_000_000

_Bound = TypeVar("_Bound", bound=float)


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}.")
    return value


def _parse_range(value: object) -> object:
    if not isinstance(value, list | tuple):
        return (value, value)
    if len(value) != 2:
        raise ValueError("should be one number, or a range written [lowest, highest].")
    return value


def _require_ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"runs backwards; write [{bounds[1]}, {bounds[0]}].")
    return bounds


def _require_two_goods(goods: object) -> object:
    if not isinstance(goods, list | tuple) or len(goods) != 2:
        raise ValueError('should be two names, such as ["apples", "fish"].')
    return goods


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _parse_scenario_code(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,8}", text):
        raise ValueError("should be 1 to 8 letters (A to Z) or digits, as it goes in file names.")
    return text.upper()


def _separators_to_underscores(text: str) -> str:
    return re.sub(r"[-–\s]", "_", text)


def _parse_preference_family(text: str) -> str:
    """Return the standard name of a kind of utility function, such as "cobb_douglas"."""
    name = _separators_to_underscores(text.lower())
    find = choice_parser("preferences", PREFERENCE_FAMILIES)
    return "perfect_complements" if name == "leontief" else find(name)


def choice_validator(noun: str, *choices: str) -> AfterValidator:
    """Return a validator that accepts one of `choices`, ignoring case and word separators."""
    find = choice_parser(noun, choices)
    return AfterValidator(lambda text: find(_separators_to_underscores(text)))


Integer = Annotated[int, BeforeValidator(_reject_bool)]
Number = Annotated[float, BeforeValidator(_reject_bool)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Range = Annotated[
    tuple[_Bound, _Bound], BeforeValidator(_parse_range), AfterValidator(_require_ascending)
]
Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_collapse_whitespace)]
Description = Annotated[str, Field(max_length=500), AfterValidator(_collapse_whitespace)]
ScenarioCode = Annotated[str, AfterValidator(_parse_scenario_code)]
PreferenceFamily = Annotated[Name, AfterValidator(_parse_preference_family)]
SightRadius = Annotated[Integer, Field(ge=0, le=100)]
Quantity = Annotated[Integer, Field(ge=0, le=1_000_000)]
Price = Annotated[Number, Field(ge=0, le=MAX_PRICE)]
SignedPrice = Annotated[Number, Field(ge=-MAX_PRICE, le=MAX_PRICE)]
PreferenceWeight = Annotated[Number, Field(ge=0.01, le=0.99)]
CesExponent = Annotated[Number, Field(ge=-5, le=1)]
GoodPair = Annotated[tuple[Name, Name], BeforeValidator(_require_two_goods)]
GoodNames = Annotated[
    tuple[Name, ...], BeforeValidator(lambda goods: (goods,) if isinstance(goods, str) else goods)
]
Endowment = Annotated[dict[str, Range[Quantity]], BeforeValidator(lowercase_keys)]
Productivity = Annotated[dict[str, Price], BeforeValidator(lowercase_keys)]

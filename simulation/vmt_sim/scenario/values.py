"""The kinds of value that a scenario's keys take."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from vmt_assets.checked_toml import among, unknown
from vmt_sim.economics.preferences import FAMILIES

MAX_STEPS = 1_000_000_000
MAX_PRICE = 1_000_000

_Bound = TypeVar("_Bound", bound=float)


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}.")
    return value


def _as_range(value: object) -> object:
    if not isinstance(value, list | tuple):
        return (value, value)
    if len(value) != 2:
        raise ValueError("should be one number, or a range written [lowest, highest].")
    return value


def _ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"runs backwards; write [{bounds[1]}, {bounds[0]}].")
    return bounds


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _code(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{1,8}", text):
        raise ValueError("should be 1 to 8 letters (A to Z) or digits, as it goes in file names.")
    return text.upper()


def _underscored(text: str) -> str:
    return re.sub(r"[-–\s]", "_", text)


def _family(text: str) -> str:
    name = _underscored(text.lower())
    name = {"leontief": "perfect_complements"}.get(name, name)
    if name not in FAMILIES:
        raise ValueError(unknown("preferences", name, FAMILIES))
    return name


def one_of(what: str, *choices: str) -> AfterValidator:
    """Accept one of some words in any case, with spaces or hyphens for underscores."""
    find = among(what, choices)
    return AfterValidator(lambda text: find(_underscored(text)))


Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Real = Annotated[float, BeforeValidator(_not_a_switch)]
Fraction = Annotated[Real, Field(ge=0, le=1)]
Range = Annotated[tuple[_Bound, _Bound], BeforeValidator(_as_range), AfterValidator(_ascending)]
Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_one_line)]
Description = Annotated[str, Field(max_length=500), AfterValidator(_one_line)]
Code = Annotated[str, AfterValidator(_code)]
Family = Annotated[Name, AfterValidator(_family)]
Sight = Annotated[Whole, Field(ge=0, le=100)]
Units = Annotated[Whole, Field(ge=0, le=1_000_000)]
Price = Annotated[Real, Field(ge=0, le=MAX_PRICE)]
Amount = Annotated[Real, Field(ge=-MAX_PRICE, le=MAX_PRICE)]
Alpha = Annotated[Real, Field(ge=0.01, le=0.99)]
Rho = Annotated[Real, Field(ge=-5, le=1)]

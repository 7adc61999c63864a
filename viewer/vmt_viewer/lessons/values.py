"""The kinds of value that a lesson file's keys take."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field

from vmt_assets.checked_toml import choice_parser
from vmt_view.catalogue import DIAGRAMS
from vmt_view.formulas import FORMULA, check_formula
from vmt_view.side_panel import panel_names
from vmt_view.state.view import OVERLAYS

TRADERS = "traders"
SELECTION = "selection"
NONE = "none"

_MOST_LINES = 3


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def _step_or_name(value: object) -> int | str:
    if type(value) is int or (isinstance(value, str) and len(value) <= 200):
        return value
    raise ValueError('should be a step or a name, such as 150 or "first trade".')


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _agents(value: object) -> object:
    if isinstance(value, str):
        return () if choice_parser("selection", (TRADERS, NONE))(value) == NONE else TRADERS
    ids = _listed(value)
    if len(ids) > 2 or any(type(each) is not int for each in ids) or len(set(ids)) < len(ids):
        raise ValueError('should be an agent’s id, two ids such as [3, 8], "traders" or "none".')
    return tuple(ids)


def _pair(value: object, otherwise: str = "two numbers, such as [12, 7]") -> object:
    pair = value if isinstance(value, list) else []
    if len(pair) != 2 or any(type(n) not in (int, float) or not abs(n) < 1e300 for n in pair):
        raise ValueError(f"should be {otherwise}.")
    return tuple(pair)


def _spot(value: object) -> object:
    if isinstance(value, str) and folded(value) == SELECTION:
        return SELECTION
    return _pair(value, 'a place such as [12, 7], or "selection"')


def _overlays(value: object) -> frozenset[str]:
    return frozenset(map(choice_parser("overlay", (*OVERLAYS, NONE)), _listed(value))) - {NONE}


def _panel(value: object) -> str:
    tabs = {each.title.casefold(): f"that tab is {name!r}" for name, each in DIAGRAMS.items()}
    return choice_parser("panel", panel_names(), tabs)(value)


def _lit(value: object) -> object:
    if any(type(each) not in (int, str) for each in _listed(value)):
        raise ValueError("should be a layer, a group or an agent’s id, or a list of those.")
    return [folded(each) if isinstance(each, str) else each for each in _listed(value)]


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", normalize("NFC", text)).strip()


def _lines(text: str) -> str:
    """More lines than a caption has room for were only broken to suit the editor."""
    lines = list(filter(None, map(_one_line, text.split("\n"))))
    return ("\n" if len(lines) <= _MOST_LINES else " ").join(lines)


def _sound_maths(text: str) -> str:
    for source in FORMULA.findall(text):
        check_formula(source)
    return text


def _equation(value: object) -> object:
    """As it is typed: with or without the signs that set maths apart elsewhere."""
    if not isinstance(value, str) or len(value) > 200:
        return value
    # A line break at its start may be the beginning of "\neq" in double quotes.
    source = value.rstrip("\n").strip(" ")
    if wrapped := re.fullmatch(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$+([^$]*)\$+", source, re.S):
        source = "".join(filter(None, wrapped.groups())).strip(" ")
    if source:
        check_formula(source)
    return source


def _dotted(table: Mapping[str, Any], start: str = "") -> dict[str, Any]:
    """TOML reads `auction.day = 5` as a table in a table, and a scenario takes it as one key."""
    keys: dict[str, Any] = {}
    for key, value in table.items():
        keys |= (
            _dotted(value, f"{start}{key}.") if isinstance(value, dict) else {start + key: value}
        )
    return keys


Place = Annotated[int | str, BeforeValidator(_step_or_name)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(folded)]
Words = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Title = Annotated[
    str, Field(max_length=200), AfterValidator(_sound_maths), AfterValidator(_one_line)
]
Caption = Annotated[
    str, Field(max_length=200), AfterValidator(_sound_maths), AfterValidator(_lines)
]
Equation = Annotated[str, Field(max_length=200), BeforeValidator(_equation)]
Speech = Annotated[str, Field(max_length=2000), AfterValidator(_one_line)]
Speeches = Annotated[tuple[Speech, ...], Field(max_length=2), BeforeValidator(_listed)]
FileName = Annotated[str, Field(min_length=1, max_length=1000)]
FileNames = Annotated[tuple[FileName, ...], Field(max_length=2), BeforeValidator(_listed)]
Agents = Annotated[tuple[int, ...] | Literal["traders"], BeforeValidator(_agents)]
Coordinates = Annotated[tuple[float, float], BeforeValidator(lambda value: _pair(value))]
Spot = Annotated[tuple[float, float] | Literal["selection"], BeforeValidator(_spot)]
Overlays = Annotated[frozenset[str], BeforeValidator(_overlays)]
Layers = Annotated[tuple[Name, ...], Field(max_length=50), BeforeValidator(_listed)]
Lit = Annotated[tuple[int | str, ...], Field(max_length=200), BeforeValidator(_lit)]
PanelName = Annotated[str, BeforeValidator(_panel)]
Settings = Annotated[dict[str, Any], AfterValidator(lambda table: _dotted(table))]
OneOrMore = BeforeValidator(_listed)

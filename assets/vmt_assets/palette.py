"""Which colour and shape stand for which good and which group of agent.

The colours are Okabe and Ito's, which stay apart under every common colour blindness. Shapes
differ wherever colours do.
"""

from dataclasses import dataclass

ORANGE = "#e69f00"
SKY = "#56b4e9"
GREEN = "#009e73"
YELLOW = "#f0e442"
BLUE = "#0072b2"
VERMILLION = "#d55e00"
PURPLE = "#cc79a7"
GREY = "#a3adba"


@dataclass(frozen=True, slots=True)
class Look:
    """A colour, and the name of the sprite to tint with it."""

    colour: str
    sprite: str


_AGENT_COLOURS = (YELLOW, GREEN, PURPLE, ORANGE, GREY, BLUE, SKY)
_AGENT_SHAPES = ("round", "diamond", "square", "hexagon", "shield")
_FAMILIES = ("cobb_douglas", "perfect_substitutes", "perfect_complements", "ces")
_GOOD_COLOURS = (VERMILLION, SKY, GREEN, PURPLE, ORANGE, BLUE, GREY)
_GOOD_SHAPES = ("gem", "drop", "leaf", "block")
_PICTURED_GOODS = {"apple": "apple", "apples": "apple", "fish": "fish", "grass": "leaf"}


def agent_look(rank: int) -> Look:
    """The look of the `rank`-th group of agent in a run, counted from 0."""
    shape = _AGENT_SHAPES[rank % len(_AGENT_SHAPES)]
    return Look(_AGENT_COLOURS[rank % len(_AGENT_COLOURS)], f"agent-{shape}")


FAMILY_LOOKS = {family: agent_look(rank) for rank, family in enumerate(_FAMILIES)}
"""A preference family looks the same in every run."""


def good_look(good: str, rank: int) -> Look:
    """The look of the `rank`-th good of a run. A good that has a picture of its own gets it."""
    shape = _PICTURED_GOODS.get(good.lower(), _GOOD_SHAPES[rank % len(_GOOD_SHAPES)])
    return Look(_GOOD_COLOURS[rank % len(_GOOD_COLOURS)], f"good-{shape}")


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved `share` of the way to `other`."""
    pairs = zip(rgb(colour), rgb(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()

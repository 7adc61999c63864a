"""Which colour and shape stand for which good and which group of agent.

The colours, but for grey and claret, are Okabe and Ito's, which were chosen for colour-blind
readers. Shapes differ wherever colours do.
"""

import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

ORANGE = "#e69f00"
SKY = "#56b4e9"
GREEN = "#009e73"
YELLOW = "#f0e442"
BLUE = "#0072b2"
VERMILLION = "#d55e00"
PURPLE = "#cc79a7"
GREY = "#a3adba"
CLARET = "#b83290"

RAMP = ("#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
"""Viridis, without the darkest quarter, which would be lost on a dark ground."""
SIGNED_RAMP = (BLUE, SKY, "#d3cfc4", ORANGE, VERMILLION)
BELOW, ABOVE = "#7a4a1f", "#ff9be0"
"""For numbers beyond the ends of a ramp."""
UNKNOWN, OTHER, NEUTRAL = "#777c85", "#ffffff", "#dfe4ea"
"""For no value, for one that has no colour of its own, and for a shape or a size in a key."""


@dataclass(frozen=True, slots=True)
class Look:
    """A colour, and the name of the sprite to tint with it."""

    colour: str
    sprite: str


_AGENT_COLOURS = (YELLOW, GREEN, PURPLE, ORANGE, GREY, BLUE, SKY)
_STATE_COLOURS = (SKY, VERMILLION, YELLOW, GREEN, PURPLE, BLUE, ORANGE)
_AGENT_SHAPES = ("round", "diamond", "square", "hexagon", "shield")
_FAMILIES = ("cobb_douglas", "perfect_substitutes", "perfect_complements", "ces")
_GOOD_COLOURS = (VERMILLION, SKY, GREEN, CLARET, ORANGE, BLUE, GREY)
_ALIKE = ({VERMILLION, ORANGE}, {SKY, GREEN}, {GREEN, BLUE}, {CLARET, BLUE})
"""The pairs of those colours that some colour-blind readers can hardly tell apart."""
_PLAIN_TOKENS = ("circle", "square", "triangle", "diamond", "bar")
# Of two goods that want one colour, the one that is higher here gets it.
_KNOWN_GOODS = {
    name: (colour, shape)
    for names, colour, shape in (
        ("apples apple", VERMILLION, "apple"),
        ("fish", SKY, "fish"),
        ("good1", VERMILLION, "circle"),
        ("good2", SKY, "square"),
        ("grass", GREEN, "grass"),
        ("water", BLUE, "drop"),
        ("wine", CLARET, "wine"),
        ("bread", ORANGE, "bread"),
        ("spice spices", VERMILLION, "spice"),
        ("sugar", SKY, "sugar"),
        ("grain wheat", ORANGE, "grain"),
        ("wood timber", VERMILLION, "wood"),
        ("cloth", BLUE, "cloth"),
        ("coins coin money gold", ORANGE, "coins"),
        ("gems gem diamonds diamond", GREY, "gem"),
    )
    for name in names.split()
}


def agent_look(rank: int) -> Look:
    """The look of the `rank`-th group of agent in a run, counted from 0."""
    shape = _AGENT_SHAPES[rank % len(_AGENT_SHAPES)]
    return Look(_AGENT_COLOURS[rank % len(_AGENT_COLOURS)], f"agent-{shape}")


def state_look(rank: int) -> Look:
    """The look of the `rank`-th value of a state. A second round of colours is darker."""
    turn, place = divmod(rank, len(_STATE_COLOURS))
    return Look(mix(_STATE_COLOURS[place], "#000000", 0.45 * (turn % 2)), agent_look(rank).sprite)


FAMILY_LOOKS = {family: agent_look(rank) for rank, family in enumerate(_FAMILIES)}
"""A preference family looks the same in every run."""


def good_looks(goods: Iterable[str]) -> dict[str, Look]:
    """The looks of a run's goods, which depend on their names and not on their order."""
    ranks = {name: rank for rank, name in enumerate(_KNOWN_GOODS)}
    looks: dict[str, Look] = {}
    used: set[Look] = set()
    for good in sorted(goods, key=lambda good: (ranks.get(good.lower(), len(ranks)), good)):
        looks[good] = good_look(good, used)
        used.add(looks[good])
    return looks


def good_look(good: str, beside: Collection[Look]) -> Look:
    """A good's own colour, and its picture or a plain token.

    It takes another colour or token only to stay distinct from the looks `beside` it.
    """
    number = zlib.crc32(good.lower().encode(errors="replace"))
    colour, shape = _KNOWN_GOODS.get(good.lower()) or (
        _GOOD_COLOURS[number % len(_GOOD_COLOURS)],
        _PLAIN_TOKENS[number % len(_PLAIN_TOKENS)],
    )
    colours, sprites = {look.colour for look in beside}, {look.sprite for look in beside}

    def likeness(choice: str) -> tuple[bool, bool]:
        return choice in colours, any({choice, other} in _ALIKE for other in colours)

    choices = [f"good-{each}" for each in (shape, *_PLAIN_TOKENS)]
    sprite = min(choices, key=lambda choice: choice in sprites)
    return Look(min((colour, *_GOOD_COLOURS), key=likeness), sprite)


def opposite(colour: str) -> str:
    """A cool colour for a warm one, and a warm one for any other."""
    return SKY if colour in (VERMILLION, ORANGE, CLARET) else VERMILLION


def ramp(stops: Sequence[str], count: int) -> list[str]:
    """So many colours, in even steps through the stops."""
    places = (divmod(n * (len(stops) - 1), count - 1) for n in range(count - 1))
    return [*(mix(stops[n], stops[n + 1], rest / (count - 1)) for n, rest in places), stops[-1]]


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved `share` of the way to `other`."""
    pairs = zip(rgb(colour), rgb(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()

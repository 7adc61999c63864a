"""The colours and shapes that represent goods and groups of agents.

Except for grey and claret, the colours are Okabe and Ito's palette for colour-blind readers.
Symbols that differ in colour also differ in shape.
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

SEQUENTIAL_RAMP = ("#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725")
"""Viridis without its darkest quarter, which would be invisible on a dark background."""
DIVERGING_RAMP = (BLUE, SKY, "#d3cfc4", ORANGE, VERMILLION)
BELOW_RANGE_COLOR, ABOVE_RANGE_COLOR = "#7a4a1f", "#ff9be0"
"""The colours of values below and above the range of a colour scale."""
UNKNOWN_COLOR, OTHER_COLOR, NEUTRAL_COLOR = "#777c85", "#ffffff", "#dfe4ea"
"""The colours of a missing value, of the "other" category, and of legend shapes and sizes."""


@dataclass(frozen=True, slots=True)
class Look:
    """How an agent or a good is drawn: a colour, and the name of the sprite to tint with it."""

    color: str
    sprite: str


_AGENT_COLORS = (YELLOW, GREEN, PURPLE, ORANGE, GREY, BLUE, SKY)
_STATE_COLORS = (SKY, VERMILLION, YELLOW, GREEN, PURPLE, BLUE, ORANGE)
_AGENT_SHAPES = ("round", "diamond", "square", "hexagon", "shield")
_PREFERENCE_FAMILIES = ("cobb_douglas", "perfect_substitutes", "perfect_complements", "ces")
_GOOD_COLORS = (VERMILLION, SKY, GREEN, CLARET, ORANGE, BLUE, GREY)
_CONFUSABLE_COLORS = ({VERMILLION, ORANGE}, {SKY, GREEN}, {GREEN, BLUE}, {CLARET, BLUE})
"""The pairs of colours that some colour-blind readers can hardly tell apart."""
_GENERIC_SHAPES = ("circle", "square", "triangle", "diamond", "bar")
# If two goods have the same preferred colour, the one listed first gets it.
_KNOWN_GOODS = {
    name: (color, shape)
    for names, color, shape in (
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
        ("coins coin money gold dollars euros pounds", ORANGE, "coins"),
        ("steel iron", GREY, "bar"),
        ("coal", GREY, "diamond"),
        ("petrol gasoline oil", BLUE, "drop"),
        ("labour labor", SKY, "circle"),
        ("gems gem diamonds diamond", GREY, "gem"),
    )
    for name in names.split()
}


def agent_look(index: int) -> Look:
    """Return the colour and sprite for the `index`th group of agents."""
    shape = _AGENT_SHAPES[index % len(_AGENT_SHAPES)]
    return Look(_AGENT_COLORS[index % len(_AGENT_COLORS)], f"agent-{shape}")


def state_look(index: int) -> Look:
    """Return the colour and sprite for the `index`th value of an agent state, such as "infected".

    When the colours run out, they are used again in a darker shade.
    """
    cycle, position = divmod(index, len(_STATE_COLORS))
    color = mix_colors(_STATE_COLORS[position], "#000000", 0.45 * (cycle % 2))
    return Look(color, agent_look(index).sprite)


FAMILY_LOOKS = {family: agent_look(index) for index, family in enumerate(_PREFERENCE_FAMILIES)}
"""The colour and sprite of each preference family, which are the same in every run."""


def good_looks(goods: Iterable[str]) -> dict[str, Look]:
    """Return the colour and sprite of each good. They depend on the names, not on the order."""
    ranks = {name: index for index, name in enumerate(_KNOWN_GOODS)}
    looks: dict[str, Look] = {}
    used: set[Look] = set()
    for good in sorted(goods, key=lambda good: (ranks.get(good.lower(), len(ranks)), good)):
        looks[good] = good_look(good, used)
        used.add(looks[good])
    return looks


def good_look(good: str, used_looks: Collection[Look]) -> Look:
    """Return a good's usual colour and sprite, or others if those clash with other goods'."""
    name_hash = zlib.crc32(good.lower().encode(errors="replace"))
    color, shape = _KNOWN_GOODS.get(good.lower()) or (
        _GOOD_COLORS[name_hash % len(_GOOD_COLORS)],
        _GENERIC_SHAPES[name_hash % len(_GENERIC_SHAPES)],
    )
    colors, sprites = {look.color for look in used_looks}, {look.sprite for look in used_looks}

    def color_conflicts(choice: str) -> tuple[bool, bool]:
        return choice in colors, any({choice, other} in _CONFUSABLE_COLORS for other in colors)

    choices = [f"good-{each}" for each in (shape, *_GENERIC_SHAPES)]
    sprite = min(choices, key=lambda choice: choice in sprites)
    return Look(min((color, *_GOOD_COLORS), key=color_conflicts), sprite)


def contrasting_color(color: str) -> str:
    """Return a cool colour if `color` is warm, and a warm colour otherwise."""
    return SKY if color in (VERMILLION, ORANGE, CLARET) else VERMILLION


def interpolate_colors(stops: Sequence[str], count: int) -> list[str]:
    """Return `count` colours, evenly interpolated through the colours in `stops`."""
    positions = (divmod(n * (len(stops) - 1), count - 1) for n in range(count - 1))
    colors = [mix_colors(stops[n], stops[n + 1], rest / (count - 1)) for n, rest in positions]
    return [*colors, stops[-1]]


def hex_to_rgb(color: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(color[1:])
    return red, green, blue


def mix_colors(color: str, other: str, share: float) -> str:
    """Interpolate between two colours: `share` 0 gives `color`, and 1 gives `other`."""
    pairs = zip(hex_to_rgb(color), hex_to_rgb(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def contrast_ratio(color: str, other: str) -> float:
    """Return the contrast of two colours as WCAG defines it, from 1 for none to 21."""
    darker, lighter = sorted(map(_luminance, (color, other)))
    return (lighter + 0.05) / (darker + 0.05)


def legible_color(color: str, background: str) -> str:
    """Return `color`, made darker or lighter if text in it could not be read on `background`."""
    end = max("#000000", "#ffffff", key=lambda each: contrast_ratio(each, background))
    shades = (mix_colors(color, end, level / 20) for level in range(20))
    return next((each for each in shades if contrast_ratio(each, background) >= 4.5), end)


def _luminance(color: str) -> float:
    red, green, blue = (
        level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4
        for level in (each / 255 for each in hex_to_rgb(color))
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue

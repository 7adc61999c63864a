"""The dark and light colour themes, with colours written as `#rrggbb`."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Theme:
    """The interface colours of a theme. Goods and agents have the same colours in every theme.

    `first` and `second` distinguish two agents; `first` and `accent` distinguish a run and its
    fork.
    """

    name: str
    background: str
    panel: str
    raised: str
    ground: str
    grid: str
    line: str
    text: str
    muted: str
    accent: str
    gain: str
    warning: str
    first: str
    second: str


DARK = Theme(
    name="dark",
    background="#10141b",
    panel="#181e28",
    raised="#252e3c",
    ground="#1b2430",
    grid="#232e3c",
    line="#364254",
    text="#edf1f6",
    muted="#9ba8b9",
    accent="#56b4e9",
    gain="#3ed0a2",
    warning="#ff9354",
    first="#f2b53a",
    second="#e39ac4",
)
LIGHT = Theme(
    name="light",
    background="#e9edf2",
    panel="#ffffff",
    raised="#edf1f5",
    ground="#fbfaf6",
    grid="#ebe9e1",
    line="#c6ced8",
    text="#17202c",
    muted="#566375",
    accent="#0072b2",
    gain="#007a59",
    warning="#b84a00",
    first="#a66300",
    second="#a8437f",
)
THEMES = {theme.name: theme for theme in (DARK, LIGHT)}

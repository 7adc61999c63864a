"""Each way of colouring and sizing agents, worked out here so that a page only looks it up."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from vmt_assets.sprites import sprite_names, sprite_svg
from vmt_assets.themes import THEMES
from vmt_explorer.content.plain import Json, numbers
from vmt_recorder.model.columns import FrameColumns
from vmt_recorder.model.values import Ints
from vmt_view import key
from vmt_view.coats import coats_of
from vmt_view.encoding import Style
from vmt_view.looks import Looks
from vmt_view.signs import calls_of
from vmt_view.world_rules import RULES

MOST_CHOICES = 24
_FIRST_LETTER = 40
"""A level goes as the letter with its number plus this. One letter an agent is short in JSON."""


class LooksData:
    """The first of the `colours` and of the `sizes` are the usual ones, and have no name."""

    def __init__(self, looks: Looks) -> None:
        self.looks = looks
        self.colours = [looks, *(looks.by(name) for name in self._few(looks.colour_choices))]
        self.sizes = [looks, *(looks.by(None, name) for name in self._few(looks.size_choices))]

    def outline(self) -> Json:
        looks, nobody = self.looks, self.looks.walkers.agents.take(slice(0))
        sprites = [name for name in sprite_names() if name.startswith(("agent-", "dart"))]
        every = [*sprites, *(name for name in sprite_names() if name.startswith("good-"))]
        return {
            "colours": [
                {
                    "name": each.color_by,
                    "styles": list(map(_style, each.styles(nobody).names)),
                    "layers": [layer.name for layer in each.shown_layers],
                    "key": _entries(key.colour_key(each)),
                }
                for each in self.colours
            ],
            "sizes": [
                {
                    "name": each.size_by,
                    "builds": [build._asdict() for build in each.builds(nobody).names],
                    "key": _entries(key.size_key(each)),
                }
                for each in self.sizes
            ],
            "left_out": len(looks.colour_choices) - len(self.colours) + 1,
            "layers": [
                {
                    "name": name,
                    "styles": list(map(_style, each.drawn)),
                    "elsewhere": each.bare_level,
                }
                for name, each in looks.layers.items()
            ],
            "sprites": {name: _tintable(name) for name in every},
            "hollow_sprites": {name: _tintable(name, hollow=True) for name in sprites},
            "first_letter": _FIRST_LETTER,
            "has_darts": looks.has_darts,
            "has_calls": bool(looks.calls),
            "laid_out": looks.laid_out,
            "crowd": looks.crowd,
            "zones": [zone._asdict() | {"style": _style(zone.style)} for zone in looks.zones],
        }

    def of_frame(self, frame: FrameColumns, place_digits: int) -> Json:
        looks, agents = self.looks, frame.agents
        is_few = len(agents) <= RULES.labels.most_names
        layers = coats_of(looks, frame)[looks.ground is not None :]
        return {
            "colours": [_letters(each.styles(agents).codes) for each in self.colours],
            "sizes": [_letters(each.builds(agents).codes) for each in self.sizes],
            "rare_colours": [_entries(key.rare_colours(each, frame)) for each in self.colours],
            "rare_sizes": [_entries(key.rare_sizes(each, frame)) for each in self.sizes],
            "layers": [_letters(coat.levels) for coat in layers],
            "calls": [call._asdict() for call in calls_of(agents, looks.calls if is_few else ())],
            "heading": numbers(agents.heading, place_digits) if looks.has_headings else None,
        }

    def _few(self, names: list[str]) -> list[str]:
        """In their own order. Where there are too many, those in which agents differ come first."""
        telling = {feature.name for feature in self.looks.varying}
        kept = sorted(names, key=lambda name: name not in telling)[:MOST_CHOICES]
        return [name for name in names if name in kept]


def _letters(levels: Ints) -> str:
    return (levels + _FIRST_LETTER).astype(np.dtype("<u4")).tobytes().decode("utf-32-le")


def _tintable(name: str, *, hollow: bool = False) -> str:
    return sprite_svg(name, size=128, tint="currentColor", hollow=hollow)


def _style(style: Style) -> Json:
    return style._asdict() | {"flat": {name: style.flat(theme) for name, theme in THEMES.items()}}


def _entries(entries: Iterable[key.Entry]) -> list[Json]:
    return [
        asdict(each) | {"styles": list(map(_style, each.styles))}
        if isinstance(each, key.Bar)
        else {"text": each.text, "style": each.style and _style(each.style), **each.build._asdict()}
        for each in entries
    ]

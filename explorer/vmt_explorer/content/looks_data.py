"""Every choice of agent colour and size, precomputed so that a page only looks values up."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np

from vmt_assets.sprites import EXPRESSIONS, sprite_names, sprite_svg, with_expression
from vmt_assets.themes import THEMES
from vmt_explorer.content.json_values import Json, column_to_json
from vmt_explorer.content.overlays import legend_symbols
from vmt_recorder.model import FrameColumns, Ints
from vmt_view import key
from vmt_view.cell_layers import cell_layers
from vmt_view.encoding import Style
from vmt_view.frame_table import FrameTable
from vmt_view.looks import Looks
from vmt_view.world_rules import RULES
from vmt_view.zones_and_quotes import Zone, agent_quotes

MAX_CHOICES = 24
_LEVEL_CHARACTER_OFFSET = 40
"""A level is sent as the character with code `level + 40`, since one per agent is compact JSON."""


class AppearanceTables:
    """The ways in which a web page can colour and size agents. The first of each is the default."""

    def __init__(self, looks: Looks) -> None:
        self.looks = looks
        color_names, size_names = map(
            self._limit_choices, (looks.color_choices, looks.size_choices)
        )
        self.colors = [looks, *(looks.with_encoding(name) for name in color_names)]
        self.sizes = [looks, *(looks.with_encoding(None, name) for name in size_names)]

    def outline(self) -> Json:
        """Return the styles, legends and sprites that stay the same throughout the run."""
        looks, no_agents = self.looks, self.looks.walkers.agents.take(slice(0))
        agent_sprites = [name for name in sprite_names() if name.startswith(("agent-", "dart"))]
        expressions = EXPRESSIONS if looks.face_rules else EXPRESSIONS[:1]
        agent_sprites = [with_expression(name, e) for name in agent_sprites for e in expressions]
        all_sprites = [
            "home",
            *agent_sprites,
            *(name for name in sprite_names() if name.startswith("good-")),
        ]
        return {
            "colors": [
                {
                    "name": each.color_by,
                    "styles": list(map(_style_to_json, each.faces(no_agents).names)),
                    "layers": [layer.name for layer in each.shown_layers],
                    "key": _legend_to_json(key.color_entries(each)),
                }
                for each in self.colors
            ],
            "sizes": [
                {
                    "name": each.size_by,
                    "builds": [build._asdict() for build in each.agent_sizes(no_agents).names],
                    "key": _legend_to_json(key.size_entries(each)),
                }
                for each in self.sizes
            ],
            "left_out": len(looks.color_choices) - len(self.colors) + 1,
            "layers": [
                {
                    "name": name,
                    "styles": list(map(_style_to_json, each.styles)),
                    "elsewhere": each.empty_cell_level,
                }
                for name, each in looks.layers.items()
            ],
            "sprites": {name: _tintable_svg(name) for name in all_sprites},
            "hollow_sprites": {name: _tintable_svg(name, hollow=True) for name in agent_sprites},
            "first_letter": _LEVEL_CHARACTER_OFFSET,
            "has_darts": looks.has_darts,
            "has_calls": bool(looks.quote_names),
            "laid_out": looks.laid_out,
            "ground_lags": bool(looks.groups) and not looks.has_edges,
            "symbols": legend_symbols(looks),
            "crowd": looks.walker_count,
            "has_gains_in_money": looks.has_gains_in_money,
            "has_faces": bool(looks.face_rules),
            "zones": list(map(_zone_to_json, looks.zones)),
        }

    def frame_levels(self, frames: list[FrameColumns], position_digits: int) -> list[Json]:
        """Return, for each frame, each agent's index into every table of colours and of sizes."""
        table = FrameTable(frames)
        everyone = replace(frames[0], agents=table.agents)
        colors = [_encode_levels(each.faces(table.agents).codes) for each in self.colors]
        sizes = [_encode_levels(each.agent_sizes(table.agents).codes) for each in self.sizes]
        # Rare values are looked for in each frame only if the frames together have any.
        are_rare = [
            each.shown_layers or key.frame_color_entries(each, everyone) for each in self.colors
        ]
        are_odd = [key.frame_size_entries(each, everyone) for each in self.sizes]
        return [
            {
                "colors": [text[start : start + len(frame.agents)] for text in colors],
                "sizes": [text[start : start + len(frame.agents)] for text in sizes],
                "rare_colors": [
                    _legend_to_json(key.frame_color_entries(each, frame)) if is_rare else []
                    for each, is_rare in zip(self.colors, are_rare, strict=True)
                ],
                "rare_sizes": [
                    _legend_to_json(key.frame_size_entries(each, frame)) if is_odd else []
                    for each, is_odd in zip(self.sizes, are_odd, strict=True)
                ],
                **self._layers_and_calls(frame, position_digits),
            }
            for frame, start in zip(frames, table.starts.tolist(), strict=True)
        ]

    def _layers_and_calls(self, frame: FrameColumns, position_digits: int) -> Json:
        looks, agents = self.looks, frame.agents
        is_few = len(agents) <= RULES.labels.max_names
        quotes = agent_quotes(agents, looks.quote_names if is_few else ())
        headings = column_to_json(agents.heading, position_digits) if looks.has_headings else None
        layers = cell_layers(looks, frame)[looks.tile_channel is not None :]
        return {
            "layers": [_encode_levels(layer.levels) for layer in layers],
            "calls": [quote._asdict() for quote in quotes],
            "heading": headings,
        }

    def _limit_choices(self, names: list[str]) -> list[str]:
        """Keep at most `MAX_CHOICES` attribute names, preferring those in which agents differ."""
        varying = {each.name: n for n, each in enumerate(self.looks.varying_features)}
        kept = sorted(names, key=lambda name: varying.get(name, len(varying)))[:MAX_CHOICES]
        return [name for name in names if name in kept]


def _encode_levels(levels: Ints) -> str:
    """Pack an array of small integers into a string, with one character for each."""
    return (levels + _LEVEL_CHARACTER_OFFSET).astype(np.dtype("<u4")).tobytes().decode("utf-32-le")


def _tintable_svg(name: str, *, hollow: bool = False) -> str:
    """Return the named sprite as SVG that takes its colour from the surrounding CSS."""
    return sprite_svg(name, size=128, tint="currentColor", hollow=hollow)


def _style_to_json(style: Style) -> Json:
    flat = {name: style.flat_color(theme) for name, theme in THEMES.items()}
    return {"color": style.color, "sprite": style.sprite, "opacity": style.opacity, "flat": flat}


def _zone_to_json(zone: Zone) -> Json:
    scenery = [
        {"corners": np.round(corners, 3).tolist(), "style": _style_to_json(style)}
        for corners, style in zone.scenery
    ]
    return zone._asdict() | {"style": _style_to_json(zone.style), "scenery": scenery}


def _legend_to_json(entries: Iterable[key.LegendEntry]) -> list[Json]:
    return [
        asdict(each) | {"styles": list(map(_style_to_json, each.styles))}
        if isinstance(each, key.ColorBar)
        else {
            "text": each.text,
            "style": each.style and _style_to_json(each.style),
            **each.size._asdict(),
        }
        for each in entries
    ]

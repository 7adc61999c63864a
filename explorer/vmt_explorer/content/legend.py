"""The looks of agents and goods, numbered for the front end."""

from collections.abc import Sequence

from vmt_assets.palette import Look
from vmt_assets.sprites import sprite_svg
from vmt_assets.themes import THEMES
from vmt_view.looks import Looks
from vmt_view.world_rules import dot_colour

MOST_LOOKS = 200
_THE_REST = "all others"
_SPRITE_PIXELS = 128


class Legend:
    """Numbers the groups and goods of some frames: those in `looks`, then any others as they come.

    Past `MOST_LOOKS` of either, the rest share one entry.
    """

    def __init__(self, looks: Looks) -> None:
        self.looks = looks
        self._groups = {group: rank for rank, group in enumerate(looks.groups[:MOST_LOOKS])}
        goods: Sequence[str | None] = looks.goods[:MOST_LOOKS]
        self._goods = {good: rank for rank, good in enumerate(goods)}

    def group(self, name: str | None) -> int:
        return _rank(self._groups, name)

    def good(self, name: str | None) -> int:
        return _rank(self._goods, name)

    def entries(self) -> dict[str, object]:
        looks = self.looks
        full = {name: layer.scale.axis.end for name, layer in looks.layers.items()}
        return {
            "sorts": [
                _group_entry(looks.title(group), looks.look(group)) for group in self._groups
            ],
            "goods": [
                _entry(good or "resource", looks.good(good)) | {"full": full.get(good or "")}
                for good in self._goods
            ],
        }


def _rank(ranks: dict[str | None, int], name: str | None) -> int:
    listed = name in ranks or len(ranks) < MOST_LOOKS
    return ranks.setdefault(name if listed else _THE_REST, len(ranks))


def _group_entry(title: str, look: Look) -> dict[str, object]:
    dots = {name: dot_colour(theme, look.colour) for name, theme in THEMES.items()}
    return _entry(title, look) | {"dots": dots}


def _entry(title: str, look: Look) -> dict[str, object]:
    svg = sprite_svg(look.sprite, size=_SPRITE_PIXELS, tint=look.colour)
    return {"title": title, "colour": look.colour, "svg": svg}

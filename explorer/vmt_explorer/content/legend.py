"""The sprites and colours of agent groups and goods, indexed for the front end."""

from collections.abc import Sequence

from vmt_assets.palette import Look
from vmt_assets.sprites import sprite_svg
from vmt_view.looks import Looks

MAX_LOOKS = 200
_OVERFLOW_TITLE = "all others"
_SPRITE_PIXELS = 128


class LegendIndex:
    """Numbers a run's agent groups and goods, so that JSON can refer to their legend entries.

    Those in `looks` come first, then any new ones. All beyond `MAX_LOOKS` share one entry.
    """

    def __init__(self, looks: Looks) -> None:
        self.looks = looks
        self._groups = {group: index for index, group in enumerate(looks.groups[:MAX_LOOKS])}
        goods: Sequence[str | None] = looks.goods[:MAX_LOOKS]
        self._goods = {good: index for index, good in enumerate(goods)}

    def group_index(self, name: str | None) -> int:
        return _index_of(self._groups, name)

    def good_index(self, name: str | None) -> int:
        return _index_of(self._goods, name)

    def to_json(self) -> dict[str, object]:
        looks = self.looks
        return {
            "sorts": [
                _legend_entry(looks.group_title(group), looks.group_look(group))
                for group in self._groups
            ],
            "goods": [
                _legend_entry(good or "resource", looks.good_look(good)) for good in self._goods
            ],
        }


def _index_of(indices: dict[str | None, int], name: str | None) -> int:
    """Return the index of `name`, adding it if new. Names beyond `MAX_LOOKS` share one index."""
    listed = name in indices or len(indices) < MAX_LOOKS
    return indices.setdefault(name if listed else _OVERFLOW_TITLE, len(indices))


def _legend_entry(title: str, look: Look) -> dict[str, object]:
    """Return the title, colour and SVG sprite of one agent group or good, as JSON."""
    svg = sprite_svg(look.sprite, size=_SPRITE_PIXELS, tint=look.color)
    return {"title": title, "color": look.color, "svg": svg}

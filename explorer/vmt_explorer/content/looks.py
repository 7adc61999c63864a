"""The looks of agents and goods, which whoever opens the run decides."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from vmt_assets.palette import Look
from vmt_assets.sprites import sprite_svg
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.values import Texts
from vmt_recorder.model.world import World

MOST_LOOKS = 200
_THE_REST = "all others"
_SPRITE_PIXELS = 128


class Cast(Protocol):
    """Sorts agents for drawing. `fields` gives the full amount of each good that shades cells."""

    @property
    def sorts(self) -> Sequence[str | None]: ...

    @property
    def goods(self) -> Sequence[str]: ...

    @property
    def fields(self) -> Mapping[str, float]: ...

    def sorts_of(self, agents: AgentColumns) -> Texts: ...

    def look(self, sort: str | None) -> Look: ...

    def title(self, sort: str | None) -> str: ...

    def good(self, name: str | None) -> Look: ...


Casting = Callable[[World, Sequence[FrameColumns]], Cast]
"""Finds the cast of a run from a few of its frames."""


class Legend:
    """Numbers the sorts and goods of some frames: first those of the cast, then latecomers.

    Past `MOST_LOOKS` of either, the rest share one entry.
    """

    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        self._sorts = {sort: rank for rank, sort in enumerate(cast.sorts[:MOST_LOOKS])}
        goods: Sequence[str | None] = cast.goods[:MOST_LOOKS]
        self._goods = {good: rank for rank, good in enumerate(goods)}

    def sort(self, name: str | None) -> int:
        return _rank(self._sorts, name)

    def good(self, name: str | None) -> int:
        return _rank(self._goods, name)

    def entries(self) -> dict[str, object]:
        cast = self.cast
        return {
            "sorts": [_entry(cast.title(sort), cast.look(sort)) for sort in self._sorts],
            "goods": [
                _entry(good or "resource", cast.good(good)) | {"full": cast.fields.get(good or "")}
                for good in self._goods
            ],
        }


def _rank(ranks: dict[str | None, int], name: str | None) -> int:
    listed = name in ranks or len(ranks) < MOST_LOOKS
    return ranks.setdefault(name if listed else _THE_REST, len(ranks))


def _entry(title: str, look: Look) -> dict[str, object]:
    svg = sprite_svg(look.sprite, size=_SPRITE_PIXELS, tint=look.colour)
    return {"title": title, "colour": look.colour, "svg": svg}

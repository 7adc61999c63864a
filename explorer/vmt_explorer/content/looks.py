"""The looks of agents and goods, which whoever opens the run decides."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from vmt_assets.palette import Look
from vmt_assets.sprites import sprite_svg
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.values import Texts
from vmt_recorder.model.world import World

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
    """Numbers the sorts and goods of some frames: first those of the cast, then latecomers."""

    def __init__(self, cast: Cast) -> None:
        self.cast = cast
        self._sorts = {sort: rank for rank, sort in enumerate(cast.sorts)}
        self._goods: dict[str | None, int] = {good: rank for rank, good in enumerate(cast.goods)}

    def sort(self, name: str | None) -> int:
        return self._sorts.setdefault(name, len(self._sorts))

    def good(self, name: str | None) -> int:
        return self._goods.setdefault(name, len(self._goods))

    def entries(self) -> dict[str, object]:
        cast = self.cast
        return {
            "sorts": [_entry(cast.title(sort), cast.look(sort)) for sort in self._sorts],
            "goods": [
                _entry(good or "resource", cast.good(good)) | {"full": cast.fields.get(good or "")}
                for good in self._goods
            ],
        }


def _entry(title: str, look: Look) -> dict[str, object]:
    svg = sprite_svg(look.sprite, size=_SPRITE_PIXELS, tint=look.colour)
    return {"title": title, "colour": look.colour, "svg": svg}

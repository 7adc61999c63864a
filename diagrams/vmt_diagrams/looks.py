"""How the agents and goods of one run look."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vmt_assets.palette import FAMILY_LOOKS, Look, agent_look, good_look, good_looks
from vmt_recorder.model.columns import AgentColumns, FrameColumns
from vmt_recorder.model.preferences import family_title
from vmt_recorder.model.values import NO_AGENT, Texts
from vmt_recorder.model.world import World


@dataclass(frozen=True, slots=True, eq=False)
class Looks:
    """Agents are told apart by preference family or, where all have the same, by kind.

    A resource that covers the ground, as a Mesa property layer does, shades its cells instead of
    standing on them. `ground_cover` names each of those, with the amount that gives a full shade.
    """

    by_family: bool
    groups: tuple[str | None, ...]
    goods: tuple[str, ...]
    good_looks: dict[str, Look]
    ground_cover: dict[str, float]
    has_homes: bool
    has_targets: bool
    has_partners: bool
    has_holdings: bool
    has_preferences: bool
    population: int

    @classmethod
    def of(cls, world: World, frames: Sequence[FrameColumns]) -> Self:
        """The looks of a run, judged from a few of its frames."""
        agents = [frame.agents for frame in frames]
        families, kinds = names_in(a.family for a in agents), names_in(a.kind for a in agents)
        by_family = len(families) > 1 or (len(kinds) <= 1 and any(families))
        resources = [str(name) for name in names_in(frame.resources.type for frame in frames)]
        goods = tuple(dict.fromkeys([*world.goods, *resources]))
        return cls(
            by_family,
            tuple(families if by_family else kinds),
            goods,
            good_looks(goods),
            _ground_cover(world, frames, resources),
            has_homes=any(np.isfinite(a.home_x).any() for a in agents),
            has_targets=any(np.isfinite(a.target_x).any() for a in agents),
            has_partners=any((a.partner != NO_AGENT).any() for a in agents) or any(families),
            has_holdings=len(world.goods) > 1 and any(a.carrying or a.stored for a in agents),
            has_preferences=len(world.goods) == 2 and any(f in FAMILY_LOOKS for f in families),
            population=max(map(len, agents), default=0),
        )

    def groups_of(self, agents: AgentColumns) -> Texts:
        return agents.family if self.by_family else agents.kind

    def look(self, group: str | None) -> Look:
        if not self.by_family:
            return agent_look(_rank(group, self.groups))
        others = [name for name in self.groups if name not in FAMILY_LOOKS]
        return FAMILY_LOOKS.get(group or "") or agent_look(len(FAMILY_LOOKS) + _rank(group, others))

    def title(self, group: str | None) -> str:
        if group is None:
            return "agents" if len(self.groups) <= 1 else "others"
        return family_title(group) if self.by_family else group

    def good(self, name: str | None) -> Look:
        return self.good_looks.get(name or "") or good_look(name or "", self.good_looks.values())


def names_in(columns: Iterable[Texts]) -> list[str | None]:
    """The values that some row really has, in order."""
    used = {
        column.names[code]
        for column in columns
        for code in np.flatnonzero(np.bincount(column.codes)).tolist()
    }
    return sorted(used, key=lambda name: (name is None, name or ""))


def _rank(name: str | None, known: Sequence[str | None]) -> int:
    # A group that was in no sampled frame goes by its name, so that it looks the same every time.
    return known.index(name) if name in known else len(known) + zlib.crc32(f"{name}".encode()) % 5


def _ground_cover(
    world: World, frames: Sequence[FrameColumns], names: list[str]
) -> dict[str, float]:
    fullest: dict[str, float] = {}
    cells = world.width * world.height
    for name in names:
        found = [f.resources.quantity[f.resources.type.equals(name)] for f in frames]
        amounts = np.concatenate(found)
        amounts = amounts[np.isfinite(amounts)]
        cover = max(map(len, found)) / cells
        if len(amounts) and (cover > 0.9 or (cover > 0.3 and (amounts != 1).any())):
            fullest[name] = max(float(amounts.max()), 0.0) or 1.0
    return fullest

"""The picture of a run with no space: agents in groups, by kind and by their main link."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import AgentColumns, Categorical, FrameColumns, Ints, World
from vmt_view.arrangement.base import (
    ArrangedFrame,
    Arrangement,
    Panel,
    Rectangle,
    Size,
    with_places,
)
from vmt_view.arrangement.floor_plan import MAX_PITCH, divide
from vmt_view.arrangement.groups import (
    Group,
    HubGroup,
    KindGroup,
    Layout,
    Roles,
    Seating,
    UnlinkedGroup,
)
from vmt_view.features import commonest_texts
from vmt_view.links import MainLink, RunLinks

_MAX_KINDS = 36
_TOKEN_FILL = 0.94
"""An agent's width, as a fraction of the distance between neighbours."""


class _Plan(NamedTuple):
    """The usual pitch, and the panel and layout of each group that has any seats, by its index."""

    pitch: float
    parts: dict[int, tuple[Rectangle, Layout]]


class Grouping(Arrangement):
    """Places agents in groups whose panels fill `size`, and which suit the sampled frames.

    A frame's places depend only on that frame and on the samples, so seeking shows what playing
    does. A frame with more agents than there are seats gets a plan with more.
    """

    is_invented = True

    def __init__(
        self, groups: "Groups", links: RunLinks, moneys: tuple[str, ...], size: Size
    ) -> None:
        super().__init__(World(*size, continuous=True), links, moneys)
        self._groups, self._size, self._plan_for = groups, size, lru_cache(8)(self._make_plan)
        self._pitch = self._plan_for(tuple(group.capacity for group in groups.all)).pitch
        self.token_width = self._pitch * _TOKEN_FILL
        self._latest: tuple[list[bytes], ArrangedFrame] | None = None

    def describe_left_out(self, frame: FrameColumns) -> str:
        return ""

    def arrange(self, frame: FrameColumns) -> ArrangedFrame:
        roles = _find_roles(frame.agents, self.links.main)
        rows = [group.rows(roles) for group in self._groups.all]
        key = [each.tobytes() for each in (frame.agents.id, roles.hub_rows, *rows)]
        key.append(repr(frame.agents.label.take(roles.is_hub).tolist()).encode())
        # In most steps of most models nobody is born, dies or changes its link.
        if (latest := self._latest) is None or latest[0] != key:
            latest = self._latest = key, self._seat_groups(frame, roles, rows)
        old = latest[1]
        moved = with_places(frame, old.agents.x, old.agents.y)
        return replace(
            moved,
            scales=old.scales,
            center_rows=old.center_rows,
            panels=old.panels,
            clusters=old.clusters,
        )

    def _seat_groups(self, frame: FrameColumns, roles: Roles, rows: list[Ints]) -> ArrangedFrame:
        groups, count, panels = self._groups.all, len(frame.agents), []
        wanted = (group.seats_wanted(len(each)) for group, each in zip(groups, rows, strict=True))
        plan = self._plan_for(tuple(map(_grown, (group.capacity for group in groups), wanted)))
        seating = Seating(np.zeros((count, 2)), np.zeros(count), np.arange(count))
        for index, (area, layout) in plan.parts.items():
            panels.append(Panel(area, groups[index].heading(roles, len(rows[index]))))
            if len(rows[index]):
                groups[index].seat(roles, rows[index], layout, seating)
        return replace(
            with_places(frame, *seating.places.T.copy()),
            scales=(seating.pitches / self._pitch).round(2),
            center_rows=seating.center_rows,
            panels=tuple(panels),
            clusters=tuple(seating.clusters),
        )

    def _make_plan(self, capacities: tuple[int, ...]) -> _Plan:
        """Divide the world among the groups, given the number of seats that each is to have."""
        groups = self._groups.all
        needs = {n: groups[n].need(count) for n, count in enumerate(capacities) if count}
        panels = dict(zip(needs, divide([*needs.values()], self._size), strict=True))
        pitch = min((needs[n].pitch_in(panels[n]) for n in needs), default=MAX_PITCH)
        if 0 in needs and isinstance(groups[0], HubGroup):
            pitch = groups[0].lay_out(capacities[0], panels[0], pitch).pitch
        return _Plan(
            pitch,
            {n: (panels[n], groups[n].lay_out(capacities[n], panels[n], pitch)) for n in needs},
        )


class Groups:
    """The groups into which a run's agents fall. Every agent of every frame is in exactly one."""

    def __init__(self, tables: Sequence[AgentColumns], links: RunLinks) -> None:
        link, samples = links.main, [_find_roles(agents, links.main) for agents in tables]
        self.all, linking = list[Group](), link.member_kinds if link else ()
        if link:
            self.all.append(HubGroup(link, samples))
            self.all += [UnlinkedGroup(kind, link, samples) for kind in linking]
        plain = _commonest_kinds(samples, other_than=linking)
        near = None if link else links.commonest
        self.all += [KindGroup(kind, samples, near) for kind in plain]
        self.all.append(KindGroup(None, samples, near, other_than=(*linking, *plain)))


def _commonest_kinds(
    samples: Sequence[Roles], other_than: Sequence[str | None]
) -> list[str | None]:
    """Return the kinds that get a panel each, the commonest first, up to a limit."""
    kinds = Categorical.join([each.agents.kind.take(each.is_loose) for each in samples])
    counts = commonest_texts(kinds)
    found = [kind for kind in counts if kind not in other_than]
    too_rare = counts[found[_MAX_KINDS]] if len(found) > _MAX_KINDS else 0
    return [kind for kind in found if counts[kind] > too_rare]


def _find_roles(agents: AgentColumns, link: MainLink | None) -> Roles:
    """Return which agents are hubs, and which hub each of the others stands around."""
    is_hub, hub_rows = np.zeros(len(agents), np.bool_), np.full(len(agents), -1)
    if link is not None:
        members, hubs = link.pairs(agents)
        hub_rows[members[::-1]], is_hub[hubs] = hubs[::-1], True
        if not link.is_within_kind:
            is_hub |= agents.kind.equals(*link.hub_kinds)
        hub_rows[is_hub] = -1
    return Roles(agents, is_hub, hub_rows)


def _grown(capacity: int, wanted: int) -> int:
    """Return `capacity`, grown in large steps until it is enough, so that few plans are needed."""
    while capacity < wanted:
        capacity += capacity // 2 + 1
    return capacity

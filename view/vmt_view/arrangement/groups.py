"""The groups of a picture with no space: hubs with their members, the unlinked, and each kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vmt_recorder.model import AgentColumns, Floats, Ints, Mask
from vmt_recorder.wording import capitalize_first, plural, split_name
from vmt_view.arrangement.base import Cluster, Rectangle
from vmt_view.arrangement.floor_plan import Need, grid_cells, inside, pack_clusters
from vmt_view.arrangement.seats import SeatTable, ring_radius, seat_in_rings, seat_near_linked
from vmt_view.features import distinct_texts
from vmt_view.links import MainLink, link_rows

_HUB_SCALE, _INNER_RADIUS = 2.4, 1.8
"""The width of a hub (an agent, such as a firm, that is drawn with its members around it), and the
radius of its first ring of members. Both are in pitches: distances between neighbouring agents."""
_SPACING, _LINKED_SPACING = 1.15, 1.9
"""The least distance between seats on a grid, in pitches. Links need room between agents."""
_RIM = 0.65
"""The distance from a cluster's outermost seats to its edge, in pitches."""
_LONE_PITCH = 16
"""The pitch to which a small group is enlarged beside a crowd, so that it is not lost."""


class Roles(NamedTuple):
    """A frame's agents, with a mask of the hubs and the row of each member's hub, or else −1."""

    agents: AgentColumns
    is_hub: Mask
    hub_rows: Ints

    @property
    def is_loose(self) -> Mask:
        """A mask of the agents that are in no cluster."""
        return ~self.is_hub & (self.hub_rows < 0)


@dataclass(slots=True)
class Seating:
    """Each agent's place and pitch, and the clusters, as the groups of one frame fill them in."""

    places: Floats
    pitches: Floats
    center_rows: Ints
    """The row of the agent at the centre of each agent's cluster, or else its own row."""
    clusters: list[Cluster] = field(default_factory=list)


class Layout(NamedTuple):
    """A group's pitch, and a row for each of its seats that begins with an x and a y."""

    pitch: float
    cells: Floats


class Group(ABC):
    """Some of a run's agents, which share a panel. `capacity` seats suffice for the samples."""

    capacity: int

    @abstractmethod
    def rows(self, roles: Roles) -> Ints:
        """Return the rows of the group's agents or, if it consists of clusters, of their hubs."""

    @abstractmethod
    def heading(self, roles: Roles, count: int) -> str: ...

    @abstractmethod
    def need(self, capacity: int) -> Need: ...

    @abstractmethod
    def lay_out(self, capacity: int, panel: Rectangle, usual_pitch: float) -> Layout: ...

    @abstractmethod
    def seat(self, roles: Roles, rows: Ints, layout: Layout, seating: Seating) -> None:
        """Write the places of the agents in `rows`, and of their members, into `seating`."""

    def seats_wanted(self, count: int) -> int:
        """Return how many seats a frame needs in which the group has `count` rows."""
        return count


class KindGroup(Group):
    """The agents of one `kind` on a grid or, with `other_than`, those of all remaining kinds.

    Agents that the link `near` joins in the samples get seats that are close together.
    """

    def __init__(
        self,
        kind: str | None,
        samples: Sequence[Roles],
        near: str | None,
        other_than: Sequence[str | None] | None = None,
    ) -> None:
        self._kind, self._other_than = kind, other_than
        self._title = "Other agents" if other_than else _kind_title(kind, samples[-1].agents)
        self._seats = SeatTable([each.agents.id[self.rows(each)] for each in samples])
        self.capacity = self._seats.count
        self._linked_seats = np.zeros((2, 0), np.int64)
        if near is not None and self.capacity:
            roles, seats = samples[-1], np.full(len(samples[-1].agents), -1)
            rows = self.rows(roles)
            seats[rows] = self._seats.assign(roles.agents.id[rows], self.capacity)
            pairs = seats[np.array(link_rows(roles.agents, near))]
            self._linked_seats = pairs[:, (pairs >= 0).all(axis=0)]

    def rows(self, roles: Roles) -> Ints:
        kinds, others = roles.agents.kind, self._other_than
        is_ours = kinds.equals(self._kind) if others is None else ~kinds.equals(*others)
        return np.flatnonzero(is_ours & roles.is_loose)

    def heading(self, roles: Roles, count: int) -> str:
        if self.capacity == count == 1 and self._kind:
            return capitalize_first(self._kind)
        return f"{self._title} ({count:,})"

    def need(self, capacity: int) -> Need:
        side = _LINKED_SPACING if self._linked_seats.size else _SPACING
        return Need(capacity, side, 1, _heading_width(f"{self._title} ({capacity:,})"))

    def lay_out(self, capacity: int, panel: Rectangle, usual_pitch: float) -> Layout:
        is_enlarged = 1.5 * usual_pitch < _LONE_PITCH <= self.need(capacity).pitch_in(panel)
        pitch = _LONE_PITCH if is_enlarged else usual_pitch
        cells = grid_cells(capacity, inside(panel), 3 * pitch)
        if self._linked_seats.size:
            cells = seat_near_linked(cells, *self._linked_seats)
        return Layout(pitch, cells)

    def seat(self, roles: Roles, rows: Ints, layout: Layout, seating: Seating) -> None:
        seats = self._seats.assign(roles.agents.id[rows], len(layout.cells))
        seating.places[rows], seating.pitches[rows] = layout.cells[seats], layout.pitch


class UnlinkedGroup(Group):
    """The agents of a `kind` that could have the main link but do not, such as the unemployed.

    Its room suits their usual number. More of them are drawn smaller, so that nothing else moves.
    """

    def __init__(self, kind: str | None, link: MainLink, samples: Sequence[Roles]) -> None:
        self._kind, kinds = kind, capitalize_first(plural(kind))
        if link.is_reversed:
            self._title = f"Other {plural(kind)}"
        elif len(link.member_kinds) > 1:
            self._title = f"{kinds}, no {link.name}"
        else:
            self._title = f"No {link.name}"
        counts = [len(self.rows(each)) for each in samples]
        self.capacity = math.ceil(max(float(np.median(counts)), max(counts) / 4))

    def rows(self, roles: Roles) -> Ints:
        return np.flatnonzero(roles.agents.kind.equals(self._kind) & roles.is_loose)

    def heading(self, roles: Roles, count: int) -> str:
        return f"{self._title} ({count:,})"

    def seats_wanted(self, count: int) -> int:
        return min(count, 1)

    def need(self, capacity: int) -> Need:
        side = 2 * (ring_radius(0, capacity) + _RIM)
        return Need(1, side, side, _heading_width(f"{self._title} ({capacity * 4:,})"))

    def lay_out(self, capacity: int, panel: Rectangle, usual_pitch: float) -> Layout:
        left, top, width, height = inside(panel)
        cell = left + width / 2, top + height / 2, min(width, height) / 2
        return Layout(usual_pitch, np.array([cell]))

    def seat(self, roles: Roles, rows: Ints, layout: Layout, seating: Seating) -> None:
        radii, angles = seat_in_rings(roles.agents.id[rows], np.zeros(len(rows), np.int64), 0)
        pitch = min(layout.pitch, layout.cells[0, 2] / (radii.max() + _RIM))
        seating.places[rows] = layout.cells[0, :2] + _offsets(radii * pitch, angles)
        seating.pitches[rows], seating.center_rows[rows] = pitch, rows[radii.argmin()]


class HubGroup(Group):
    """The agents that the main link leads to, such as firms, each with its members around it."""

    def __init__(self, link: MainLink, samples: Sequence[Roles]) -> None:
        self._link = link
        self._seats = SeatTable([each.agents.id[each.is_hub] for each in samples])
        self.capacity = self._seats.count
        counts = np.zeros((len(samples), self.capacity))
        for row, (agents, is_hub, hub_rows) in zip(counts, samples, strict=True):
            members = np.bincount(hub_rows[hub_rows >= 0], minlength=len(agents))
            row[self._seats.assign(agents.id[is_hub], self.capacity)] = members[is_hub]
        # A cluster that outgrows its room for a while is drawn smaller.
        most = counts.max(axis=0)
        usual = np.clip(2 * np.quantile(counts, 0.9, axis=0), most / 2, most)
        self._inner_radius = _INNER_RADIUS + math.sqrt(np.median(usual)) // 8
        radii = [ring_radius(self._inner_radius, math.ceil(each * 1.1)) for each in usual.tolist()]
        self._sides = 2 * (np.array(radii) + _RIM + 0.15)
        if np.mean(self._sides**2) > 0.5 * self._sides.max() ** 2:
            self._sides[:] = self._sides.max()

    def rows(self, roles: Roles) -> Ints:
        return np.flatnonzero(roles.is_hub)

    def heading(self, roles: Roles, count: int) -> str:
        link, members = self._link, int((roles.hub_rows >= 0).sum())
        hubs = capitalize_first(_plural_of_kinds(link.hub_kinds))
        if link.is_reversed:
            return f"{hubs} ({count:,}), each with its {link.name} ({members:,})"
        if link.is_within_kind:
            return f"{hubs} ({members:,}), each around its {link.name} ({count:,})"
        kinds = _plural_of_kinds(link.member_kinds)
        return f"{hubs} ({count:,}) and {kinds} ({members:,}), by {link.name}"

    def need(self, capacity: int) -> Need:
        sides = self._sides_for(capacity)
        return Need(capacity, math.sqrt(np.mean(sides**2)) * 1.08, sides.max() * 1.08, 280)

    def lay_out(self, capacity: int, panel: Rectangle, usual_pitch: float) -> Layout:
        sides = self._sides_for(capacity)
        pitch, cells = pack_clusters(sides, inside(panel))
        return Layout(min(pitch, usual_pitch), np.column_stack((cells, sides * pitch / 2)))

    def seat(self, roles: Roles, rows: Ints, layout: Layout, seating: Seating) -> None:
        agents, members = roles.agents, np.flatnonzero(roles.hub_rows >= 0)
        cells = layout.cells[self._seats.assign(agents.id[rows], len(layout.cells))]
        clusters = np.searchsorted(rows, roles.hub_rows[members])
        radii, angles = seat_in_rings(agents.id[members], clusters, self._inner_radius)
        reach = np.full(len(rows), self._inner_radius)
        np.maximum.at(reach, clusters, radii)
        pitches = np.minimum(layout.pitch, cells[:, 4] / (reach + _RIM))
        seating.places[rows] = cells[:, :2]
        seating.places[members] = cells[clusters, :2] + _offsets(radii * pitches[clusters], angles)
        seating.pitches[rows] = pitches * (_HUB_SCALE + 2 * (self._inner_radius - _INNER_RADIUS))
        seating.pitches[members], seating.center_rows[members] = pitches[clusters], rows[clusters]
        counts, hubs = np.bincount(clusters, minlength=len(rows)).tolist(), agents.take(rows)
        names = zip(hubs.label.tolist(), hubs.kind.tolist(), hubs.id.tolist(), counts, strict=True)
        for (x, y, width, height, _), radius, (label, kind, agent_id, count) in zip(
            cells.tolist(), ((reach + _RIM) * pitches).tolist(), names, strict=True
        ):
            name = label or f"{capitalize_first(kind or 'agent')} {agent_id}"
            forms = f"{name} ({count:,})", name, label or str(agent_id)
            seating.clusters.append(Cluster(x, y, radius, forms, (width, height)))

    def _sides_for(self, capacity: int) -> Floats:
        """Return the width in pitches of each of `capacity` clusters."""
        extra = np.full(capacity - len(self._sides), np.sort(self._sides)[len(self._sides) // 2])
        return np.concatenate((self._sides, extra))


def _offsets(radii: Floats, angles: Floats) -> Floats:
    return np.column_stack((radii * np.sin(angles), -radii * np.cos(angles)))


def _kind_title(kind: str | None, agents: AgentColumns) -> str:
    """Return a kind in the plural, unless it is a variant of a noun, as TraderZIP is of Trader."""
    first, *rest = split_name(kind or "agent")
    relatives = [name for name in distinct_texts([agents.kind]) if name and name.startswith(first)]
    return capitalize_first(kind if kind and rest and len(relatives) > 1 else plural(kind))


def _plural_of_kinds(kinds: Sequence[str | None]) -> str:
    return plural(kinds[0] if len(kinds) == 1 else None)


def _heading_width(heading: str) -> float:
    """Return about how many design pixels a panel needs for its heading, up to a limit."""
    return min(22 + 6.8 * len(heading), 190)

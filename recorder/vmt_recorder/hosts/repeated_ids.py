"""Renumbering agents that share an id, so that each has a unique id for its whole life."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from vmt_recorder.model.copies import PackedTable, select_fields
from vmt_recorder.model.links import decode_links, encode_links
from vmt_recorder.model.values import Categorical, pack_ids, unpack_ids

REPEATED_ID_OFFSET = 1_000_000

Kind = str | None


class IdAllocator:
    """Assigns the ids that agents have in the recording, and never assigns an id twice."""

    def __init__(self) -> None:
        self._used: set[int] = set()
        self._latest: dict[int, int] = {}

    def allocate(self, host_id: int, reserved: Collection[int]) -> int:
        """Return `host_id` if it is unused, or else a higher id that is not in `reserved`."""
        chosen = host_id
        if host_id in self._used:
            chosen = self._latest.get(host_id, host_id)
            while chosen in self._used or chosen in reserved:
                chosen += REPEATED_ID_OFFSET
            self._latest[host_id] = chosen
        self._used.add(chosen)
        return chosen


class IdRenumberer:
    """Renumbers a host's agents, starting at the first frame in which an id is reused.

    An id is reused if two living agents share it, or if a dead agent's id returns with a new kind.
    """

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report_omission = report
        self._tracker: _IdentityTracker | None = None
        self._last_frame: PackedTable = {"id": b""}
        """The agents of the latest frame, with the host's own ids."""
        self._latest_ids = b""
        self._departed: dict[int, Kind] = {}
        """The last kind of each agent that has left, by id. Kept only until renumbering starts."""

    @property
    def is_active(self) -> bool:
        """Whether a reused id has been seen, so that agents are now being renumbered."""
        return self._tracker is not None

    def may_need_renumbering(self, agents: PackedTable) -> bool:
        """Return whether any id might be reused, so that the agents' kinds must be read too."""
        if self.is_active or agents["id"] == self._last_frame["id"]:
            return self.is_active
        ids = unpack_ids(agents["id"])
        return len(set(ids)) < len(ids) or not self._departed.keys().isdisjoint(ids)

    def renumber(self, agents: PackedTable) -> PackedTable:
        """Return the next frame's agents with unique ids. `agents` must include their kinds."""
        previous, self._last_frame = self._last_frame, agents
        if self._tracker is None:
            if agents["id"] == previous["id"] or not self._detect_reused_id(previous, agents):
                return agents
            self._tracker = _IdentityTracker()
            self._tracker.assign_ids(list(self._departed), list(self._departed.values()))
            self._tracker.assign_ids(*_ids_and_kinds(previous))
        if (current := _ids_and_kinds(agents)) != _ids_and_kinds(previous):
            self._latest_ids = pack_ids(self._tracker.assign_ids(*current))
            if self._tracker.is_ambiguous:
                self._report_omission(
                    "Agents of one kind share an id, and their number changed. Nothing says which "
                    "is which, so they are recorded as new agents. Give each an id of its own."
                )
        if self._tracker.changed_ids:
            self._report_omission(
                f"Agents have the same id: each repeat is recorded with {REPEATED_ID_OFFSET:,} "
                "added. While an id is shared, reasons, partners and links to it are left out."
            )
        agents = agents | {"id": self._latest_ids}
        if "partner" in agents:
            agents["partner"] = pack_ids(map(self.recorded_id, unpack_ids(agents["partner"])))
        for name in select_fields(("links",), agents):
            agents[name] = list(map(self._renumber_links, agents[name]))
        return agents

    def _renumber_links(self, text: str | None) -> str | None:
        targets = map(self.recorded_id, decode_links(text))
        return encode_links(each for each in targets if each is not None)

    def _detect_reused_id(self, previous: PackedTable, agents: PackedTable) -> bool:
        ids = unpack_ids(agents["id"])
        if len(living := set(ids)) < len(ids):
            return True
        if "kind" not in agents and "kind" not in previous:
            return False
        if returned := living & self._departed.keys():
            kind_of = dict(zip(*_ids_and_kinds(agents), strict=True))
            if any(kind_of[host_id] != self._departed[host_id] for host_id in returned):
                return True
            for host_id in returned:
                del self._departed[host_id]
        last = zip(*_ids_and_kinds(previous), strict=True)
        self._departed |= {host_id: kind for host_id, kind in last if host_id not in living}
        return False

    def recorded_id(self, host_id: int) -> int | None:
        """Translate a host's id to the recorded id, or None if several agents now share it."""
        return host_id if self._tracker is None else self._tracker.changed_ids.get(host_id, host_id)


def _ids_and_kinds(agents: PackedTable) -> tuple[list[int], list[Kind]]:
    ids = unpack_ids(agents["id"])
    kinds = agents.get("kind", [None] * len(ids))
    return ids, kinds.tolist() if isinstance(kinds, Categorical) else list(kinds)


class _Identity(NamedTuple):
    """An agent's kind, and the unique id that it has in the recording."""

    kind: Kind
    recorded_id: int


class _IdentityTracker:
    """Follows agents from frame to frame by their id and their kind.

    An agent may change its kind between frames, except between two kinds that have shared an id,
    such as wolves and sheep that are each numbered from 1. Agents with the same id and kind are
    told apart by their order. If their number changes, they are all treated as new agents.
    """

    def __init__(self) -> None:
        self.is_ambiguous = False
        """Whether some agents in the latest frame could not be told apart, and got new ids."""
        self.changed_ids: dict[int, int | None] = {}
        """Maps a host's id to the recorded id where they differ, or to None if it is shared."""
        self._allocator = IdAllocator()
        self._holders: dict[int, list[_Identity]] = {}
        """For each host id, the agents that had it when it was last seen."""
        self._living: Collection[int] = ()
        self._clashing_kinds: set[tuple[Kind, Kind]] = set()

    def assign_ids(self, ids: Sequence[int], kinds: Sequence[Kind]) -> list[int]:
        """Return a unique id for each agent of the next frame, given the host's ids and kinds."""
        kinds_by_id: dict[int, list[Kind]] = defaultdict(list)
        for host_id, kind in zip(ids, kinds, strict=True):
            kinds_by_id[host_id].append(kind)
        for sharing in (set(held) for held in kinds_by_id.values() if len(held) > 1):
            self._clashing_kinds.update((a, b) for a in sharing for b in sharing if a != b)
        self.changed_ids, self.is_ambiguous = {}, False
        for host_id, held in kinds_by_id.items():
            holders = self._holders.get(host_id, [])
            if [holder.kind for holder in holders] != held:
                holders = self._holders[host_id] = self._match_holders(host_id, held, kinds_by_id)
            if len(holders) > 1 or holders[0].recorded_id != host_id:
                self.changed_ids[host_id] = holders[0].recorded_id if len(holders) == 1 else None
        self._living = kinds_by_id.keys()
        remaining = {host_id: iter(self._holders[host_id]) for host_id in kinds_by_id}
        return [next(remaining[host_id]).recorded_id for host_id in ids]

    def _match_holders(
        self, host_id: int, kinds: list[Kind], reserved: Collection[int]
    ) -> list[_Identity]:
        """Match the agents that now share `host_id` to the previous holders of that id."""
        previous = self._holders.get(host_id, [])
        continued: dict[Kind, list[int]] = defaultdict(list)
        for holder in previous:
            continued[holder.kind].append(holder.recorded_id)
        for kind in set(kinds):
            if len(continued[kind]) not in (0, kinds.count(kind)):
                continued[kind], self.is_ambiguous = [], True
        gone = [holder for holder in previous if holder.kind not in kinds]
        new = [kind for kind in kinds if all(holder.kind != kind for holder in previous)]
        may_have_changed = host_id in self._living and len(gone) == len(new) == 1
        if may_have_changed and (gone[0].kind, new[0]) not in self._clashing_kinds:
            continued[new[0]] = [gone[0].recorded_id]
        matched = []
        for kind in kinds:
            ids = continued[kind] or [self._allocator.allocate(host_id, reserved)]
            matched.append(_Identity(kind, ids.pop(0)))
        return matched

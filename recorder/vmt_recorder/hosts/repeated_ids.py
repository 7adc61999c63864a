"""Giving agents that share an id one each, which they keep for as long as they live."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from vmt_recorder.model.copies import Copy
from vmt_recorder.model.values import Coded, packed_ids, unpacked_ids

ADDED_TO_A_REPEAT = 1_000_000

Kind = str | None


class RecordedIds:
    """Assigns the ids that agents have in the recording, and never the same id twice."""

    def __init__(self) -> None:
        self._used: set[int] = set()
        self._latest: dict[int, int] = {}

    def new(self, given: int, reserved: Collection[int]) -> int:
        """The agent's own id if that is unused, and otherwise a higher one that is not reserved."""
        chosen = given
        if given in self._used:
            chosen = self._latest.get(given, given)
            while chosen in self._used or chosen in reserved:
                chosen += ADDED_TO_A_REPEAT
            self._latest[given] = chosen
        self._used.add(chosen)
        return chosen


class RepeatedIds:
    """Renumbers a host's agents, from the first frame in which an id stands for a second agent.

    That is so if two living agents share an id, or if a dead agent's id returns with another kind.
    """

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._lives: _Lives | None = None
        self._latest: Copy = {"id": b""}
        """The latest frame as it was given."""
        self._latest_ids = b""
        self._departed: dict[int, Kind] = {}
        """Until renumbering starts, the last kind of each agent that has left."""

    @property
    def are_renumbered(self) -> bool:
        return self._lives is not None

    def may_need_renumbering(self, agents: Copy) -> bool:
        """Whether the agents' kinds are needed to tell who they are."""
        if self.are_renumbered or agents["id"] == self._latest["id"]:
            return self.are_renumbered
        ids = unpacked_ids(agents["id"])
        return len(set(ids)) < len(ids) or not self._departed.keys().isdisjoint(ids)

    def renumbered(self, agents: Copy) -> Copy:
        """The agents of the next frame under their recorded ids. They must have their `kind`."""
        previous, self._latest = self._latest, agents
        if self._lives is None:
            if agents["id"] == previous["id"] or not self._finds_second_agent(previous, agents):
                return agents
            self._lives = _Lives()
            self._lives.number(list(self._departed), list(self._departed.values()))
            self._lives.number(*_ids_and_kinds(previous))
        if _ids_and_kinds(previous) != _ids_and_kinds(agents):
            self._latest_ids = packed_ids(self._lives.number(*_ids_and_kinds(agents)))
            if self._lives.lost_track:
                self._report(
                    "Agents of one kind share an id, and their number changed. Nothing says which "
                    "is which, so they are recorded as new agents. Give each an id of its own."
                )
        if self._lives.references:
            self._report(
                f"Agents have the same id: each repeat is recorded with {ADDED_TO_A_REPEAT:,} "
                "added. While an id is shared, reasons and partners that name it are left out."
            )
        agents = agents | {"id": self._latest_ids}
        if "partner" in agents:
            agents["partner"] = packed_ids(map(self.recorded, unpacked_ids(agents["partner"])))
        return agents

    def _finds_second_agent(self, previous: Copy, agents: Copy) -> bool:
        ids = unpacked_ids(agents["id"])
        if len(living := set(ids)) < len(ids):
            return True
        if "kind" not in agents and "kind" not in previous:
            return False
        if returned := living & self._departed.keys():
            kind_of = dict(zip(*_ids_and_kinds(agents), strict=True))
            if any(kind_of[given] != self._departed[given] for given in returned):
                return True
            for given in returned:
                del self._departed[given]
        earlier = zip(*_ids_and_kinds(previous), strict=True)
        self._departed |= {given: kind for given, kind in earlier if given not in living}
        return False

    def recorded(self, given: int) -> int | None:
        """The agent that an id refers to in the latest frame; None if several have that id."""
        return given if self._lives is None else self._lives.references.get(given, given)


def _ids_and_kinds(agents: Copy) -> tuple[list[int], list[Kind]]:
    ids = unpacked_ids(agents["id"])
    kinds = agents.get("kind", [None] * len(ids))
    return ids, kinds.tolist() if isinstance(kinds, Coded) else list(kinds)


class _Life(NamedTuple):
    kind: Kind
    recorded_id: int


class _Lives:
    """Follows agents from frame to frame by their id and their kind.

    Kinds that have been seen to share an id, such as wolves and sheep that are each numbered from
    1, never pass a life from one to the other. Between other kinds, an agent that lives on from
    one frame to the next may change its kind.
    Agents of one id and one kind are told apart by their order. If their number changes, nothing
    says which is which, so their lives end and new ones begin.
    """

    def __init__(self) -> None:
        self.lost_track = False
        """Whether the latest frame ended lives because the agents could not be told apart."""
        self.references: dict[int, int | None] = {}
        """Maps a model's id to the recorded id where they differ, or to None if it is shared."""
        self._ids = RecordedIds()
        self._lives: dict[int, list[_Life]] = {}
        """For each given id, the agents that had it when it was last seen."""
        self._living: Collection[int] = ()
        self._clashing_kinds: set[tuple[Kind, Kind]] = set()

    def number(self, ids: Sequence[int], kinds: Sequence[Kind]) -> list[int]:
        """Take the model's ids and kinds for the next frame, and return a unique id for each."""
        holders: dict[int, list[Kind]] = defaultdict(list)
        for given, kind in zip(ids, kinds, strict=True):
            holders[given].append(kind)
        for sharing in (set(held) for held in holders.values() if len(held) > 1):
            self._clashing_kinds.update((a, b) for a in sharing for b in sharing if a != b)
        self.references, self.lost_track = {}, False
        for given, held in holders.items():
            lives = self._lives.get(given, [])
            if [life.kind for life in lives] != held:
                lives = self._lives[given] = self._follow(given, lives, held, holders)
            if len(lives) > 1 or lives[0].recorded_id != given:
                self.references[given] = lives[0].recorded_id if len(lives) == 1 else None
        self._living = holders.keys()
        in_turn = {given: iter(self._lives[given]) for given in holders}
        return [next(in_turn[given]).recorded_id for given in ids]

    def _follow(
        self, given: int, earlier: list[_Life], kinds: list[Kind], reserved: Collection[int]
    ) -> list[_Life]:
        """The lives of the agents that now have this id, whose kinds are not as they were."""
        continued: dict[Kind, list[int]] = defaultdict(list)
        for life in earlier:
            continued[life.kind].append(life.recorded_id)
        for kind in set(kinds):
            if len(continued[kind]) not in (0, kinds.count(kind)):
                continued[kind], self.lost_track = [], True
        gone = [life for life in earlier if life.kind not in kinds]
        new = [kind for kind in kinds if all(life.kind != kind for life in earlier)]
        may_have_changed = given in self._living and len(gone) == len(new) == 1
        if may_have_changed and (gone[0].kind, new[0]) not in self._clashing_kinds:
            continued[new[0]] = [gone[0].recorded_id]
        return [
            _Life(
                kind, continued[kind].pop(0) if continued[kind] else self._ids.new(given, reserved)
            )
            for kind in kinds
        ]

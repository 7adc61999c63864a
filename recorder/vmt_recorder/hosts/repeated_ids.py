"""Giving agents that share an id one each, which they keep for as long as they live."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from vmt_recorder.model.copies import Copy
from vmt_recorder.model.values import Coded, packed_ids, unpacked_ids

ADDED_TO_A_REPEAT = 1_000_000

Kind = str | None


class RecordedIds:
    """Hands out the ids under which agents are recorded. None is handed out twice."""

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
    """Renumbers a host's agents from the first frame in which an id repeats."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._lives: _Lives | None = None
        self._ids_without_repeats = b""
        self._latest: Copy | None = None
        """The latest frame as it was given."""
        self._latest_ids = b""

    @property
    def are_renumbered(self) -> bool:
        return self._lives is not None

    def need_renumbering(self, agents: Copy) -> bool:
        if self._lives is None and agents["id"] != self._ids_without_repeats:
            given = unpacked_ids(agents["id"])
            if len(set(given)) < len(given):
                return True
            self._ids_without_repeats = agents["id"]
        return self.are_renumbered

    def renumbered(self, agents: Copy) -> Copy:
        """The agents of the next frame under their recorded ids. They must have their `kind`."""
        previous, self._latest = self._latest, agents
        if not self.need_renumbering(agents):
            return agents
        if self._lives is None:
            self._lives = _Lives()
            if previous is not None:
                self._lives.number(*_ids_and_kinds(previous))
        if previous is None or _ids_and_kinds(previous) != _ids_and_kinds(agents):
            self._lives.lost_track = False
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
    1, never pass a life from one to the other. Between other kinds, an agent may change its kind.
    Agents of one id and one kind are told apart by their order. If their number changes, nothing
    says which is which, so their lives end and new ones begin.
    """

    def __init__(self) -> None:
        self.lost_track = False
        """Whether lives have had to be ended because the agents could not be told apart."""
        self.references: dict[int, int | None] = {}
        """The recorded id of each id that differs from it; None where several agents have it."""
        self._ids = RecordedIds()
        self._lives: dict[int, list[_Life]] = {}
        """For each given id, the agents that had it when it was last seen."""
        self._clashing_kinds: set[tuple[Kind, Kind]] = set()

    def number(self, ids: Sequence[int], kinds: Sequence[Kind]) -> list[int]:
        """Return the recorded id of each agent of the next frame."""
        holders: dict[int, list[Kind]] = defaultdict(list)
        for given, kind in zip(ids, kinds, strict=True):
            holders[given].append(kind)
        for sharing in (set(held) for held in holders.values() if len(held) > 1):
            self._clashing_kinds.update((a, b) for a in sharing for b in sharing if a != b)
        self.references = {}
        for given, held in holders.items():
            lives = self._lives.get(given, [])
            if [life.kind for life in lives] != held:
                lives = self._lives[given] = self._follow(given, lives, held, holders)
            if len(lives) > 1 or lives[0].recorded_id != given:
                self.references[given] = lives[0].recorded_id if len(lives) == 1 else None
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
        if len(gone) == len(new) == 1 and (gone[0].kind, new[0]) not in self._clashing_kinds:
            continued[new[0]] = [gone[0].recorded_id]
        return [
            _Life(
                kind, continued[kind].pop(0) if continued[kind] else self._ids.new(given, reserved)
            )
            for kind in kinds
        ]

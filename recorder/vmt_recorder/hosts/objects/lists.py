"""Telling what a list of numbers is for, from how its length changes during a run."""

from enum import Enum, auto

from vmt_recorder.hosts.objects.discovery import is_log_name


class ListUse(Enum):
    VECTOR = auto()
    """It has always had the same length, as a list with an amount for each good has."""
    TIME_SERIES = auto()
    """It has only ever grown, by one entry at a time."""
    OTHER = auto()


class ListUses:
    """Follows the lengths of a model's lists, by name."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[int, ListUse]] = {}
        self._unwatched: set[str] = set()

    def note_skipped_frames(self) -> None:
        """Take any growth since the latest frame to have been one entry at a time."""
        self._unwatched = set(self._known)

    def update(self, name: str, length: int) -> ListUse:
        """Note a list's length in the latest frame, and return its use so far."""
        if name not in self._known:
            use = ListUse.TIME_SERIES if length == 0 or is_log_name(name) else ListUse.VECTOR
        else:
            before, use = self._known[name]
            if length != before:
                grew = length == before + 1 or (length > before and name in self._unwatched)
                use = ListUse.TIME_SERIES if grew and use is not ListUse.OTHER else ListUse.OTHER
            self._unwatched.discard(name)
        self._known[name] = length, use
        return use

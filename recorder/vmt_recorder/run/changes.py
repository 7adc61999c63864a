"""Which of an agent's states and attributes a step changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.wording import listed, number, told_apart

_MOST_TOLD = 3


@dataclass(frozen=True, slots=True)
class Change:
    """A state is text and an attribute a number. None where the agent had no such value."""

    name: str
    before: str | float | None
    after: str | float | None

    @property
    def is_state(self) -> bool:
        return isinstance(self.before, str) or isinstance(self.after, str)

    @property
    def shown(self) -> tuple[str, str]:
        """The values before and after, with enough digits to differ; a dash for None."""
        before, after = self.before, self.after
        if isinstance(before, int | float) and isinstance(after, int | float):
            return told_apart(before, after)
        return _shown(before), _shown(after)


@dataclass(frozen=True, slots=True)
class Value:
    """A state or an attribute in words: "3", or "2 → 3" if the step changed it."""

    name: str
    is_state: bool
    text: str
    changed: bool


def values_of(agent: PlaybackAgentState, changes: Sequence[Change]) -> list[Value]:
    changed = {(each.name, each.is_state): " → ".join(each.shown) for each in changes}
    found = []
    for is_state, values in ((True, agent.states), (False, agent.attributes)):
        for name, value in values.items():
            change = changed.get((name, is_state))
            found.append(Value(name, is_state, change or _shown(value), change is not None))
    return found


def _shown(value: str | float | None) -> str:
    return (value or "“”") if isinstance(value, str) else number(value)


def changes_between(was: PlaybackAgentState, now: PlaybackAgentState) -> list[Change]:
    """States first, then attributes."""
    return [*_differing(was.states, now.states), *_differing(was.attributes, now.attributes)]


def _differing(was: Mapping[str, str | float], now: Mapping[str, str | float]) -> Iterator[Change]:
    for name in {**now, **was}:
        before, after = was.get(name), now.get(name)
        both_nan = before != before and after != after
        if before != after and not both_nan:
            yield Change(name, before, after)


def describe_changes(changes: Sequence[Change]) -> Iterator[str]:
    """Sentences. Of many states, or many attributes, only the names are given."""
    for noun, is_state in (("states", True), ("attributes", False)):
        some = [change for change in changes if change.is_state == is_state]
        if len(some) > _MOST_TOLD:
            yield f"Its {noun} {listed([change.name for change in some])} changed."
        else:
            yield from map(_told, some)


def _told(change: Change) -> str:
    # A boolean is recorded as 0 or 1, and its name is seldom a noun: "happy", "is_alive".
    is_flag = {change.before, change.after} == {0, 1}
    subject, (before, after) = f"Its {'value for ' * is_flag}{change.name}", change.shown
    if change.before is None:
        return f"{subject} was set to {after}."
    if change.after is None:
        return f"{subject}, which was {before}, is gone."
    return f"{subject} went from {before} to {after}."

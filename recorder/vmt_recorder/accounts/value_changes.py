"""Find and describe the changes that a step made to an agent's states and attributes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from vmt_recorder.model.frames import PlaybackAgentState
from vmt_recorder.wording import format_count, format_distinctly, format_number, join_words

NOTHING_CHANGED = "Nothing recorded about it changed."

_MAX_SENTENCES = 3
_MAX_CHANGES_DESCRIBED = 6


@dataclass(frozen=True, slots=True)
class ValueChange:
    """A change to a state (text) or an attribute (a number). None means that it was not set."""

    name: str
    before: str | float | None
    after: str | float | None

    @property
    def is_state(self) -> bool:
        """Whether the value is a state (text) rather than an attribute (a number)."""
        return isinstance(self.before, str) or isinstance(self.after, str)

    @property
    def formatted(self) -> tuple[str, str]:
        """The values before and after as text, with enough digits to tell them apart."""
        before, after = self.before, self.after
        if isinstance(before, int | float) and isinstance(after, int | float):
            return format_distinctly(before, after)
        return _format_value(before), _format_value(after)


@dataclass(frozen=True, slots=True)
class FormattedValue:
    """A state or an attribute as display text: "3", or "2 → 3" if the step changed it."""

    name: str
    is_state: bool
    text: str
    changed: bool


def format_values(agent: PlaybackAgentState, changes: list[ValueChange]) -> list[FormattedValue]:
    """Format all of an agent's states and attributes, marking those that changed."""
    changed = {(each.name, each.is_state): " → ".join(each.formatted) for each in changes}
    formatted = []
    for is_state, values in ((True, agent.states), (False, agent.attributes)):
        for name, value in values.items():
            text = changed.get((name, is_state)) or _format_value(value)
            formatted.append(FormattedValue(name, is_state, text, (name, is_state) in changed))
    return formatted


def _format_value(value: str | float | None) -> str:
    return (value or "“”") if isinstance(value, str) else format_number(value)


def changes_between(was: PlaybackAgentState, now: PlaybackAgentState) -> list[ValueChange]:
    """List the states, then the attributes, that differ between two records of one agent."""
    changes = []
    for old, new in ((was.states, now.states), (was.attributes, now.attributes)):
        for name in {**new, **old}:
            if _differ(before := old.get(name), after := new.get(name)):
                changes.append(ValueChange(name, before, after))
    return changes


def holding_changes(was: PlaybackAgentState, now: PlaybackAgentState) -> list[ValueChange]:
    """List the goods of which an agent holds another amount, carried and stored together."""
    before, after = Counter(was.carrying_inventory), Counter(now.carrying_inventory)
    before.update(was.home_inventory)
    after.update(now.home_inventory)
    changes = (ValueChange(good, before[good], after[good]) for good in {**after, **before})
    return [change for change in changes if _differ(change.before, change.after)]


def is_unchanged(
    was: PlaybackAgentState | None, now: PlaybackAgentState, changes: list[ValueChange] | None
) -> bool:
    """Return whether an agent is known to be as it was, apart from its action and intent."""
    ignored = {name: getattr(now, name) for name in ("states", "attributes", "action", "intent")}
    return changes == [] and was is not None and now == replace(was, **ignored)


def describe_quiet_step(
    was: PlaybackAgentState | None, now: PlaybackAgentState, changes: list[ValueChange] | None
) -> str:
    """Return what to say of an agent with no place, when no action or change has been named."""
    if changes is None or was is None:
        return "What changed in this step is not known."
    # Any position was the recorder's own, so a change of it does not count.
    is_same = is_unchanged(replace(was, x=now.x, y=now.y), now, changes)
    return NOTHING_CHANGED if is_same else "It took no recorded action."


def _differ(before: object, after: object) -> bool:
    both_nan = before != before and after != after
    return before != after and not both_nan


def describe_changes(changes: Sequence[ValueChange]) -> Iterator[str]:
    """Yield a sentence for each change or, if there are many, one for the first few together."""
    if len(changes) <= _MAX_SENTENCES:
        yield from map(_describe_change, changes)
        return
    (first, *others), rest = changes[:_MAX_CHANGES_DESCRIBED], changes[_MAX_CHANGES_DESCRIBED:]
    phrases = [f"Its {first.name} went {_from_and_to(first)}"]
    phrases += (f"{change.name} {_from_and_to(change)}" for change in others)
    yield f"{join_words(phrases)}."
    if rest:
        yield f"{format_count(len(rest), 'more value')} changed."


def _from_and_to(change: ValueChange) -> str:
    values = change.before, change.after
    texts = (
        "none" if v is None else text for v, text in zip(values, change.formatted, strict=True)
    )
    return "from {} to {}".format(*texts)


def _describe_change(change: ValueChange) -> str:
    # A boolean is recorded as 0 or 1, and its name is seldom a noun: "happy", "is_alive".
    is_flag = {change.before, change.after} == {0, 1}
    subject = f"Its value for {change.name}" if is_flag else f"Its {change.name}"
    before, after = change.formatted
    if change.before is None:
        return f"{subject} was set to {after}."
    if change.after is None:
        return f"{subject}, which was {before}, is gone."
    return f"{subject} went from {before} to {after}."

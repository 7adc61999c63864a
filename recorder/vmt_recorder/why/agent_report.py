"""The report on one agent's step: what changed it, what it changed, and what it decided."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vmt_recorder.hosts.objects.discovery import MONEY_NAME
from vmt_recorder.hosts.objects.spaces import POSITION_NAMES
from vmt_recorder.why.balance import amount_of, group_by, is_direct_payment, line_of, total_of
from vmt_recorder.why.entries import EntryWriter
from vmt_recorder.why.report import Entry, Section
from vmt_recorder.why.trace import Change, Tally
from vmt_recorder.why.values import Members, Owner, are_same
from vmt_recorder.wording import format_number

OTHERS, CONDITIONS, TESTED = "(others)", "(conditions)", "(tested)"
"""The keys of the sections that are not about one of the agent's own values."""
_MAX_ENTRIES = 20


def agent_sections(writer: EntryWriter, agent: int, value: str | None) -> list[Section]:
    """Return the sections on an agent. With a `value`, list each change to that one alone."""
    report = _AgentReport(writer, agent)
    if value is not None:
        return [each for each in report.value_sections(fold=False) if each.key == value]
    sections = [*report.life_sections(), *report.value_sections(fold=True), report.others_section()]
    return [each for each in (*sections, *report.condition_sections(sections)) if each.entries]


def make_section(key: str, title: str, entries: Sequence[Entry]) -> Section:
    return Section(key, title, tuple(entries[:_MAX_ENTRIES]), len(entries[_MAX_ENTRIES:]))


class _AgentReport:
    def __init__(self, writer: EntryWriter, agent: int) -> None:
        self._writer, self._agent = writer, agent
        self._step, self._phrases = writer.step, writer.phrases
        own = self._step.changes_by_agent.get(agent, [])
        # A framework gives a newborn its id and its place.
        is_newborn = agent not in self._step.before.id
        self._own = [each for each in own if each.execution.is_exact or not is_newborn]

    def life_sections(self) -> Iterator[Section]:
        step = self._step
        for owner in (each for each in step.trace.final_values if each.number == self._agent):
            is_born = self._agent in step.after.id
            event = step.birth_of(owner) if is_born else step.removal_of(owner)
            entry = self._writer.entry([event], [self._describe_author([event])])
            yield Section("(life)", "It was born" if is_born else "It left the model", (entry,))

    def value_sections(self, *, fold: bool) -> list[Section]:
        """Return a section for each changed value: links, states and places before amounts."""
        sections = []
        for changes in sorted(group_by(self._own, lambda each: each.name), key=self._rank):
            name, before, after = changes[0].name, changes[0].before, changes[-1].after
            outcome = self._phrases.transition(before, after, name)
            outcome = "changed, and changed back" if are_same(before, after) else outcome
            lines = group_by(changes, self._line_and_author) if fold else [[c] for c in changes]
            entries = [self._own_entry(each) for each in lines[: _MAX_ENTRIES + 1]]
            if len(entries) == 1 and entries[0].amount is None:
                entries = [replace(entries[0], change="")]
            section = make_section(name, f"{name}: {outcome}", entries)
            sections.append(replace(section, omitted=len(lines[_MAX_ENTRIES:])))
        return sections

    def others_section(self) -> Section:
        made = self._step.changes_by_author.get(self._agent, [])
        entries = []
        for changes in group_by((c for c in made if c.owner.number != self._agent), line_of):
            whose = self._phrases.agents(each.owner for each in changes)
            entries.append(self._writer.entry(changes, [f"{changes[0].name} of {whose}"]))
        return make_section(OTHERS, "What it changed in others", entries)

    def condition_sections(self, earlier: Sequence[Section]) -> Iterator[Section]:
        """Yield the conditions that led to none of the `earlier` sections' changes."""
        trace, entries = self._step.trace, [e for section in earlier for e in section.entries]
        shown = {line for each in entries for line in each.conditions}
        titles = f"Its {'other ' if entries else ''}conditions", "Conditions on it in others’ code"
        sources = trace.decisions, trace.decisions_about
        for key, title, tallies in zip((CONDITIONS, TESTED), titles, sources, strict=True):
            pairs = (pair for by_owner in tallies.values() for pair in by_owner.items())
            own = (tally for owner, tally in pairs if owner and owner.number == self._agent)
            found = [self._tally_entry(each, names_actor=key == TESTED) for each in own]
            # The conditions of a function such as `chance(0.3)` are shown where it is called.
            inner = {line.place for each in found for line in each.inputs}
            new = [each for each in found if each.line and each.line.place not in inner]
            yield make_section(key, title, [e for e in new if e.remark or e.line not in shown])

    def _tally_entry(self, tally: Tally, *, names_actor: bool) -> Entry:
        """Return a condition's outcome or, if it ran several times, their counts and the rarer."""
        (no, yes), (failed, held) = tally.counts, tally.examples
        example = (held if yes <= no else failed) or held or failed
        assert example is not None
        remarks = [f"{no + yes:,} times: {yes:,} yes, {no:,} no"] if no + yes > 1 else []
        if names_actor and example.actor is not None:
            remarks.append(
                f"{'this one ' if remarks else ''}by {self._phrases.agent(example.actor)}"
            )
        inputs = tuple(self._phrases.decided_in_calls(example))
        return Entry("", self._phrases.evaluation(example), "; ".join(remarks), inputs=inputs)

    def _rank(self, changes: list[Change]) -> tuple[bool, ...]:
        first, last = changes[0], changes[-1]
        is_recorded = first.name in self._step.recorded_names or first.name in ("cell", "pos")
        is_amount = amount_of(last) is not None
        is_list = isinstance(last.after, Members | bool)
        is_minor = is_amount and not MONEY_NAME.search(first.name)
        is_unexplained = not (is_recorded and last.execution.calls)
        return is_unexplained, are_same(first.before, last.after), is_minor, is_amount, is_list

    def _line_and_author(self, change: Change) -> object:
        by = change.execution.by
        return line_of(change), by is not None and by.number == self._agent

    def _own_entry(self, changes: list[Change]) -> Entry:
        times = f"{len(changes):,} times, one shown" if len(changes) > 1 else ""
        remarks = times, self._describe_author(changes), self._describe_counterpart(changes)
        return self._writer.entry(changes, remarks)

    def _describe_author(self, changes: Sequence[Change]) -> str:
        authors = [by for c in changes if (by := c.execution.by) and by.number != self._agent]
        return f"run by {self._phrases.agents(authors)}" if authors else ""

    def _describe_counterpart(self, changes: list[Change]) -> str:
        """Say who gained what the agent lost, or lost what it gained, if the value is passed on."""
        name = changes[0].name
        if amount_of(changes[0]) is None or not self._is_transferred(name):
            return ""
        transfers, total = self._step.balance(name).transfers, total_of(changes)
        verb = "gained" if total < 0 else "lost"
        groups = {id(transfers[each]): transfers[each] for each in changes if each in transfers}
        if not groups:
            return f"nobody {verb} exactly that"
        if left := total_of(each for each in changes if each not in transfers):
            return f"nobody {verb} {format_number(abs(left))} of it"
        if not all(map(is_direct_payment, groups.values())):
            return ""
        others = [c for group in groups.values() for c in group if (amount_of(c) or 0) * total < 0]
        others = [each for each in others if each.owner.number != self._agent or each.name != name]
        if not MONEY_NAME.search(name):
            # A count of what has been sold mirrors a stock, but does not receive it.
            others = [each for each in others if each.name == name or each.owner.is_model]
        return f"{describe_holders(self._writer, others, name)} {verb} it" if others else ""

    def _is_transferred(self, name: str) -> bool:
        return name not in POSITION_NAMES and self._step.balance(name).is_passed_on


def describe_holders(writer: EntryWriter, changes: Sequence[Change], name: str) -> str:
    """Name the agents that these changes are to, and any values other than `name` among them."""
    agents: list[Owner] = [c.owner for c in changes if c.name == name and not c.owner.is_model]
    others = (c for c in changes if c.name != name or c.owner.is_model)
    phrases = [writer.phrases.agents(agents)] if agents else []
    for group in group_by(others, lambda each: (each.name, each.owner.is_model)):
        owners = writer.phrases.agents(each.owner for each in group)
        phrases.append(f"the {group[0].name} of {owners}")
    return " and ".join(phrases)

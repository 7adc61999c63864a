"""The report on one value over all agents: each line's total, with the likely faults first."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vmt_recorder.model.values import is_absent
from vmt_recorder.why.agent_report import describe_holders, make_section
from vmt_recorder.why.balance import Balance, amount_of, group_by, line_of, total_of
from vmt_recorder.why.entries import EntryWriter, TracedStep, size_of
from vmt_recorder.why.report import CodeLine, Entry, Section
from vmt_recorder.why.trace import MAX_ASSIGNMENTS_SHOWN, Change
from vmt_recorder.why.values import is_number
from vmt_recorder.wording import format_count, format_distinctly, format_number, format_total

_NEW_LINE = "did not run in the step before"
_OTHER_VALUE = "balanced by"
_RARE_SHARE = 0.25
_MAX_LINES_IN_OVERVIEW = 3


def value_sections(writer: EntryWriter, name: str) -> list[Section]:
    """Return the lines that changed a value of the agents or, failing that, of the model."""
    step = writer.step
    changes = step.changes_of(name)
    own = [each for each in step.changes if each.name == name and each.owner.is_model]
    sections: list[Section] = []
    if changes and all(amount_of(each) is not None for each in changes):
        sections += _amount_sections(writer, name, changes)
    elif changes:
        title = f"{name} changed in {format_count(len({c.owner for c in changes}), 'agent')}"
        sections.append(make_section(name, title, _plain_entries(writer, changes)))
    if own:
        outcome = writer.phrases.transition(own[0].before, own[-1].after, name)
        title = f"The model’s {name}: {outcome}"
        sections.append(make_section(f"model.{name}", title, _plain_entries(writer, own)))
    return sections


def non_finite_sections(writer: EntryWriter, name: str, agent: int | None) -> Iterator[Section]:
    """If `name` became infinite or NaN, yield a section with the lines that led up to that."""
    broken = [c for c in writer.step.changes if _is_finite(c.before) and not _is_finite(c.after)]
    own = [c for c in broken if c.name == name and agent in (None, c.owner.number)]
    if own:
        lines = group_by((each for each in broken if each.order <= own[0].order), line_of)
        entries = [_entry(writer, each[:1], each[0], f"its {each[0].name}") for each in lines]
        title = "Lines that made a number infinite or NaN, in order"
        yield make_section("(not finite)", title, entries)


def overview_sections(writer: EntryWriter) -> Iterator[Section]:
    """Yield a short section for each value that changed, with the lines that changed it most."""
    for changes in group_by(writer.step.changes, lambda each: (each.owner.is_model, each.name)):
        name, whose = changes[0].name, writer.phrases.agents(each.owner for each in changes)
        lines = sorted(group_by(changes, line_of), key=len, reverse=True)
        entries = [_without_details(writer.entry(line, ())) for line in lines]
        shown, rest = entries[:_MAX_LINES_IN_OVERVIEW], entries[_MAX_LINES_IN_OVERVIEW:]
        yield Section(name, f"{name}, of {whose}", tuple(shown), len(rest))


def variable_sections(writer: EntryWriter, name: str, agent: int | None) -> Iterator[Section]:
    """Yield the first assignments to a local variable, in one agent's code or in anyone's."""
    phrases, entries = writer.phrases, list[Entry]()
    for (variable, actor), assignments in writer.step.trace.assignments.items():
        if variable == name and (agent is None or (actor and actor.number == agent)):
            remark = f"run by {phrases.agent(actor)}" if actor and agent is None else ""
            for each in assignments if len(entries) <= MAX_ASSIGNMENTS_SHOWN else ():
                inputs = tuple(phrases.inputs(each.inputs))
                entries.append(Entry("", phrases.evaluation(each), remark, inputs=inputs))
    if entries:
        title = f"The local variable {name}" + (
            ", at first" if entries[MAX_ASSIGNMENTS_SHOWN:] else ""
        )
        yield Section(name, title, tuple(entries[:MAX_ASSIGNMENTS_SHOWN]))


def describe_total(step: TracedStep, name: str) -> str | None:
    """Say how the recorded total of a value over all agents changed, if it is a recorded number."""
    totals = _recorded_totals(step, name)
    if totals is None:
        return None
    change = format_total(totals[1] - totals[0], signed=True)
    if math.isclose(*totals, rel_tol=1e-12):
        return f"total {format_number(totals[1])}, unchanged"
    return f"total {' → '.join(format_distinctly(*totals))} ({change})"


def _recorded_totals(step: TracedStep, name: str) -> tuple[float, float] | None:
    columns = [(side.attributes | side.carrying).get(name) for side in (step.before, step.after)]
    if columns[0] is None or columns[1] is None:
        return None
    before, after = (float(np.sum(each[~is_absent(each)])) for each in columns if each is not None)
    return before, after


def _amount_sections(writer: EntryWriter, name: str, changes: list[Change]) -> Iterator[Section]:
    """Yield the lines that nothing balances, and then the others."""
    balance = writer.step.balance(name)
    if not balance.is_passed_on:
        entries = _unbalanced_entries(writer, changes, changes)
        yield make_section("(lines)", "Changes by line, few of which balance each other", entries)
        return
    if left := balance.unbalanced:
        title = f"Changes that nothing balances: {format_total(total_of(left), signed=True)} in all"
        yield make_section("(unbalanced)", title, _unbalanced_entries(writer, left, changes))
    balanced = [each for each in changes if each in balance.transfers]
    lines = sorted(group_by(balanced, line_of), key=lambda line: not _is_new(writer.step, line))
    entries = [_balanced_entry(writer, line, balance) for line in lines]
    entries.sort(key=lambda entry: _OTHER_VALUE not in entry.remark)
    yield from [make_section("(balanced)", "Changes that balance", entries)] if entries else ()


def _unbalanced_entries(
    writer: EntryWriter, left: list[Change], every: list[Change]
) -> list[Entry]:
    """Return an entry for each line, with new lines first and then the largest amounts."""
    counts = {line_of(line[0]): len(line) for line in group_by(every, line_of)}
    lines, entries = group_by(left, line_of), []
    lines.sort(key=lambda line: (not _is_new(writer.step, line), -abs(total_of(line))))
    for line in lines:
        count, example = counts.get(line_of(line[0]), 0), max(line, key=size_of)
        share = f"{len(line):,} of its {count:,} changes" if count > len(line) else ""
        if not (count or example.owner.is_model):
            share = f"a change to {example.name}"
        entry = _entry(writer, line, example, share)
        entries.append(replace(entry, following=tuple(_rare_branches(writer, example))))
    return entries


def _balanced_entry(writer: EntryWriter, line: list[Change], balance: Balance) -> Entry:
    """Return a line's total with no details, and any other value that balances it."""
    groups = {id(group := balance.transfers[each]): group for each in line}.values()
    name = line[0].name
    own = name.rpartition(".")[0] or name, line[0].owner.is_model
    outside = [
        c
        for g in groups
        for c in g
        if (c.name.rpartition(".")[0] or c.name, c.owner.is_model) != own
    ]
    remark = f"{_OTHER_VALUE} {describe_holders(writer, outside, name)}" if outside else ""
    return _without_details(_entry(writer, line, line[0], remark, is_brief=True))


def _without_details(entry: Entry) -> Entry:
    line = entry.line and replace(entry.line, values="")
    return replace(entry, line=line, conditions=(), inputs=())


def _plain_entries(writer: EntryWriter, changes: list[Change]) -> list[Entry]:
    lines = sorted(group_by(changes, line_of), key=lambda c: (not _is_new(writer.step, c), -len(c)))
    return [_entry(writer, line, line[0]) for line in lines]


def _entry(
    writer: EntryWriter,
    line: Sequence[Change],
    example: Change,
    remark: str = "",
    *,
    is_brief: bool = False,
) -> Entry:
    """Return a line's entry, saying whom it changed and which agent the details are of."""
    step, phrases, owners = writer.step, writer.phrases, [each.owner for each in line]
    remarks = [
        phrases.agents(owners) if not example.owner.is_model else f"the model’s {example.name}",
        remark,
    ]
    if example.owner in step.trace.final_values and None in (example.before, example.after):
        is_born = example.owner.number in step.after.id
        remarks.append("born with it" if is_born else "left the model with it")
    remarks.append(_NEW_LINE if _is_new(step, line) else "")
    if len(line) > 1 and not is_brief and not example.owner.is_model:
        outcome = phrases.transition(example.before, example.after, example.name)
        remarks.append(f"shown for {phrases.agent(example.owner)}, {outcome}")
    by = example.execution.by
    if by is not None and by is not example.owner and not is_brief:
        remarks.append(f"run by {phrases.agent(by)}")
    return writer.entry(line, remarks, example)


def _rare_branches(writer: EntryWriter, change: Change) -> Iterator[CodeLine]:
    """Yield the conditions just after a change that seldom came out as they did there."""
    tallies = writer.step.trace.decisions
    for decision in change.execution.following:
        counts = [each.counts for each in tallies[decision.site].values()]
        if sum(each[decision.result] for each in counts) <= _RARE_SHARE * sum(map(sum, counts)):
            yield writer.phrases.evaluation(decision)


def _is_new(step: TracedStep, line: Sequence[Change]) -> bool:
    """Return whether a line, or the line that called it, did not run in the step before."""
    execution = line[0].execution
    # The loop that calls a step may have begun its line before the trace did.
    sites = [each for each in (execution.site, *execution.callers[-1:]) if each]
    sites = sites[:1] + [each for each in sites[1:] if not each.is_driver]
    return step.previous is not None and not step.previous.sites_run.issuperset(sites)


def _is_finite(copy: object) -> bool:
    value = copy[0] if isinstance(copy, tuple) and len(copy) == 1 else copy
    return not (is_number(value) and isinstance(value, float)) or math.isfinite(value)

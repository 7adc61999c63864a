"""An explanation by the code that ran, as data that a terminal and the window both show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

CHECKED = "checked against the recording"


@dataclass(frozen=True, slots=True)
class CodeLine:
    """A line of the user's code. `values` says what it evaluated, as in "yes: 0.13 < 0.4"."""

    file: str
    line: int
    function: str
    code: str
    values: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Entry:
    """What one line did, once or several times.

    `change` is an amount such as "−3.50" or a new value, and is empty for a condition. `remark` says
    who ran the line and who gained. The other lines are of one execution, and are in order.
    """

    change: str
    line: CodeLine | None
    remark: str = ""
    amount: float | None = None
    agents: tuple[int, ...] = ()
    """The ids of the agents that it changed."""
    caller: CodeLine | None = None
    conditions: tuple[CodeLine, ...] = ()
    inputs: tuple[CodeLine, ...] = ()
    """The lines that computed the values which it used."""
    following: tuple[CodeLine, ...] = ()
    """The conditions just after it that took their rarer branch."""


@dataclass(frozen=True, slots=True)
class Section:
    """The entries on one subject, such as a value. `key` names that subject at any step."""

    key: str
    title: str
    entries: tuple[Entry, ...]
    omitted: int = 0
    """How many more entries there are."""


@dataclass(frozen=True, slots=True)
class CodeReport:
    """The user's code that ran in a step. `agents` has the id of each agent that it names."""

    step: int
    heading: str
    sections: tuple[Section, ...]
    notes: tuple[str, ...] = ()
    agents: Mapping[str, int] = field(default_factory=dict)

    def text(self) -> str:
        lines = [f"{self.heading} ({CHECKED})"]
        for section in self.sections:
            lines += ["", section.title, *_entry_lines(section)]
            lines += [f"  and {section.omitted:,} more"] if section.omitted else []
        return "\n".join([*lines, *(f"\n{note}" for note in self.notes)])


def _entry_lines(section: Section) -> Iterator[str]:
    """Yield each entry's line, with the lines that led to it indented below."""
    width = min(max((len(each.change) for each in section.entries), default=0), 24)
    indent = " " * (width + 4 if width else 2)
    for entry in section.entries:
        change = f"  {entry.change:>{width}}  " if width else "  "
        if (line := entry.line) is None:
            yield f"{change}{entry.remark}"
            continue
        yield f"{change}{line.place} in {line.function}: {line.code}"
        yield from (f"{indent}  {each}" for each in (line.values, entry.remark) if each)
        if entry.caller is not None:
            yield f"{indent}  from    {entry.caller.place}: {entry.caller.code}"
        related = {"because": entry.conditions, "with": entry.inputs, "then": entry.following}
        for word, lines in related.items():
            for each in lines:
                values = f"    [{each.values}]" if each.values else ""
                yield f"{indent}  {word:7} {each.place}: {each.code}{values}"

"""An explanation by the code that ran, as data that a terminal and the window both show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

CHECKED = "checked against the recording"
_MAX_CHANGE_WIDTH = 14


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

    `change` is an amount such as "−3.50" or a new value, and is empty for a condition. `remark`
    says who ran the line and who gained. The other lines are of one execution, and are in order.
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

    @property
    def has_changes(self) -> bool:
        """Whether any section is about a value, whose key is not in brackets as the others' are."""
        return any(not section.key.startswith("(") for section in self.sections)

    def text(self) -> str:
        """Return the report for a terminal, in which no condition or input appears twice."""
        lines, seen = [f"{self.heading} ({CHECKED})"], set[CodeLine]()
        for section in self.sections:
            width = max((len(each.change) for each in section.entries), default=0)
            width = width if width <= _MAX_CHANGE_WIDTH else 0
            lines += ["", section.title]
            lines += (line for each in section.entries for line in _entry_lines(each, width, seen))
            lines += [f"  and {section.omitted:,} more"] if section.omitted else []
        return "\n".join([*lines, *(f"\n{note}" for note in self.notes)])


def _entry_lines(entry: Entry, width: int, seen: set[CodeLine]) -> Iterator[str]:
    """Yield an entry's line after its change, `width` wide, and below it what led to it."""
    start = f"  {entry.change:>{width}}  " if width or entry.change else "  "
    if (line := entry.line) is None:
        yield start + entry.remark
        return
    indent = " " * (width + 6 if width else 4)
    yield f"{start}{line.place} in {line.function}: {_with_values(line)}"
    yield from [indent + entry.remark] if entry.remark else ()
    if entry.caller is not None:
        yield f"{indent}from    {entry.caller.place}: {entry.caller.code}"
    new = [each for each in entry.conditions if each not in seen]
    if repeated := [f"line {each.line}" for each in entry.conditions if each in seen]:
        yield f"{indent}because as above, at {', '.join(repeated)}"
    inputs = [each for each in entry.inputs if each not in seen]
    seen.update(new, inputs)
    for word, lines in {"because": new, "with": inputs, "then": entry.following}.items():
        yield from (f"{indent}{word:7} {each.place}: {_with_values(each)}" for each in lines)


def _with_values(line: CodeLine) -> str:
    return f"{line.code}    [{line.values}]" if line.values else line.code

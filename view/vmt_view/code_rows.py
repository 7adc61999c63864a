"""Laying out the code that ran for the Agent tab: one section open, and the others folded."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from vmt_recorder.why import CodeLine, CodeReport, Entry, Section
from vmt_view.screen import SMALL, ScreenMetrics

Role = Literal["title", "file", "code", "change", "yes", "no", "value", "remark"]

GUTTER = 34
"""The width of the line numbers, in design pixels."""
TITLE_HEIGHT, LINE_HEIGHT, GAP_HEIGHT = 24, 17, 5
_MAX_FOLDED = 6
_MAX_WRAPPED_LINES = 3


@dataclass(frozen=True, slots=True)
class Row:
    """One line of the panel. A row with no text is a gap.

    `number` is a line number, and `beside` is text at the right in the role `beside_role`. Only a
    title has a `section`, which is the key of the section that it opens or folds.
    """

    role: Role
    text: str = ""
    number: int | None = None
    beside: str = ""
    beside_role: Role = "value"
    section: str | None = None
    is_open: bool = False

    @property
    def height(self) -> int:
        """The row's height in design pixels."""
        return TITLE_HEIGHT if self.role == "title" else LINE_HEIGHT if self.text else GAP_HEIGHT


def lay_out_report(
    report: CodeReport, chosen: str | None, metrics: ScreenMetrics, size: tuple[int, int]
) -> list[Row]:
    """Return the rows of a report for a panel of this size in pixels.

    The `chosen` section is shown whole. If there is none, the first is open and is cut to fit.
    """
    sections, width = report.sections, size[0] - metrics.px(GUTTER + 8)
    opened = next((each for each in sections if each.key == chosen), None)
    if opened is not None or chosen == "" or not sections:
        body = _SectionRows(metrics, width).of(opened.entries, None) if opened else []
        return [
            row
            for s in sections
            for row in (_title(s, s is opened), *(body if s is opened else ()))
        ]
    first, *folded = sections
    titles = [_title(each, is_open=False) for each in folded]
    room = size[1] / metrics.scale - TITLE_HEIGHT * (1 + min(len(folded), _MAX_FOLDED))
    body = _fit(first, _SectionRows(metrics, width), room)
    return [_title(first, is_open=True), *body, *titles]


def split_links(text: str, agents: Mapping[str, int]) -> list[tuple[str, int | None]]:
    """Split text into parts, each with the id of the agent that it names or else None."""
    if not (names := sorted((name for name in agents if name in text), key=len, reverse=True)):
        return [(text, None)]
    parts = re.split(rf"(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)", text)
    return [(part, agents[part] if index % 2 else None) for index, part in enumerate(parts) if part]


def _title(section: Section, is_open: bool) -> Row:
    name, _, outcome = section.title.partition(": ")
    count = len(section.entries) + section.omitted
    return Row("title", name, None, outcome or f"{count:,}", "value", section.key, is_open)


def _fit(section: Section, writer: "_SectionRows", room: float) -> list[Row]:
    """Return as much of a section as fits: first without outer conditions, then later entries."""
    entries = section.entries
    most = max(len(each.conditions) for each in entries)
    attempts = [(len(entries), kept) for kept in range(most, 0, -1)]
    for count, kept in [*attempts, *((count, 1) for count in range(len(entries), 0, -1))]:
        rows = writer.of(entries[:count], kept)
        if count < len(entries) or kept < most:
            rows.append(Row("remark", "Click the title to see all of it."))
        if sum(row.height for row in rows) <= room:
            break
    return rows


@dataclass(frozen=True, slots=True)
class _SectionRows:
    """Turns entries into rows of code that are at most `width` pixels wide."""

    metrics: ScreenMetrics
    width: int

    def of(self, entries: tuple[Entry, ...], conditions_kept: int | None) -> list[Row]:
        rows, file, seen = list[Row](), None, set[CodeLine]()
        for entry in entries:
            conditions = (
                entry.conditions[-conditions_kept:] if conditions_kept else entry.conditions
            )
            before = [each for each in (*conditions, entry.caller) if each and each not in seen]
            seen.update(before)
            rows.append(Row("code"))
            for line in filter(None, (*before, entry.line, *entry.inputs)):
                if line.file != file:
                    rows.append(Row("file", file := line.file))
                rows += self._line(line, entry if line is entry.line else None)
            rows += self._wrapped("remark", entry.remark)
        return [*rows, Row("code")]

    def _line(self, line: CodeLine, entry: Entry | None) -> Iterator[Row]:
        """Yield a line of code, with its values or its change beside it if they fit."""
        is_condition = re.match(r"(yes|no)\b", line.values)
        role: Role = "change" if entry and not is_condition else "code"
        outcome: Role = "value" if not is_condition else "yes" if is_condition[0] == "yes" else "no"
        beside = line.values
        if entry is not None and entry.change:
            beside = f"{entry.change}  ({line.values})" if line.values else entry.change
        needed = self.metrics.text_width(f"{line.code}       {beside}", SMALL, bold=True)
        if needed <= self.width:
            yield Row(role, line.code, line.line, beside, outcome)
            return
        first, *others = self._wrapped(role, line.code)
        yield from (Row(role, first.text, line.line), *others, *self._wrapped(outcome, beside))

    def _wrapped(self, role: Role, text: str) -> list[Row]:
        # Bold text, and code that is drawn in pieces, is a little wider than what is measured.
        width = self.width * (96 if role == "code" else 92) // 100
        return [
            Row(role, each) for each in self.metrics.wrap(text, width, SMALL, _MAX_WRAPPED_LINES)
        ]

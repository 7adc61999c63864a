"""The part of the Agent tab that shows which lines of the user's code ran, and with what values."""

import re
from collections.abc import Mapping

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.why import CHECKED, CodeReport
from vmt_view.code_rows import GUTTER, Role, Row, lay_out_report, split_links
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.screen import BODY, SMALL
from vmt_view.state.commands import OpenSection, Press, Show
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column

RUN_CODE, STOP_CODE = "run_code", "stop_code"
"""The names of the actions that start and cancel the replay of the user's code."""


def find_report(run: ViewedRun, view: ViewState, step: int, agent: int) -> CodeReport | str | None:
    """Return the report on an agent's step or the reason for none, or None if it is not ready."""
    is_wanted = run.code_reports.code and not view.clock.playing and step > run.first_step
    return run.code_reports.get(step, agent) if is_wanted else None


def draw_code_status(
    column: Column, run: ViewedRun, view: ViewState, step: int, problem: str | None
) -> None:
    """Draw what stands in for a report: the offer to run the script, progress, or a problem."""
    reports = run.code_reports
    if problem is not None:
        for paragraph in problem.splitlines():
            column.paragraph(paragraph, SMALL, column.canvas.theme.warning)
    elif not view.controls or step <= run.first_step:
        return
    elif reports.code is None or reports.is_stopped:
        if code := reports.code_or_offer:
            column.button("Show the code that ran", Press(RUN_CODE))
            column.footnote(f"This runs “{code.command}” again. Run only code that you trust.")
    elif view.clock.playing:
        column.footnote("Pause to see the code that ran.")
    else:
        percent = min(100 * reports.reached // step, 99)
        column.button(f"Running to step {step:,}: {percent}%  ·  Click to cancel", Press(STOP_CODE))


def draw_report(column: Column, report: CodeReport, view: ViewState) -> None:
    canvas, theme = column.canvas, column.canvas.theme
    row = column.row(22)
    tick = canvas.icon("icon-tick", (row.left + canvas.px(6), row.centery), 13, theme.gain)
    at = tick.right + canvas.px(4), row.centery
    canvas.text(f"The code that ran, {CHECKED}", at, SMALL, theme.gain, width=row.right - at[0])
    size = column.rect.width, column.room - view.scroll
    for each in lay_out_report(report, view.code_section, canvas.metrics, size):
        rect = column.row(each.height)
        if each.role == "title":
            # A section that was cut to fit opens whole, and one that is whole folds.
            command = OpenSection("" if view.code_section == each.section else each.section or "")
            _draw_title(canvas, rect, each, command, report.agents)
        else:
            _draw_code_row(canvas, rect, each, report.agents)
    for note in report.notes:
        column.footnote(note)


def _draw_title(
    canvas: Canvas, rect: Rect, row: Row, command: OpenSection, agents: Mapping[str, int]
) -> None:
    theme, card = canvas.theme, rect.inflate(canvas.unit, 0)
    if canvas.region(card, command):
        canvas.box(card, theme.raised)
    icon = "icon-minus" if row.is_open else "icon-plus"
    left = canvas.icon(icon, (rect.left + canvas.px(6), rect.centery), 12, theme.muted).right
    size = BODY if row.is_open else SMALL
    name_width = min(canvas.text_width(row.text, size, bold=row.is_open), rect.width * 2 // 5)
    room = rect.right - left - name_width - 2 * canvas.unit
    width = min(canvas.text_width(row.beside, size, bold=True), room)
    beside = Rect(rect.right - width, rect.top, width + 1, rect.height)
    _draw_linked(canvas, beside, row.beside, agents if row.is_open else {}, theme.text, size)
    at = left + canvas.px(4), rect.centery
    canvas.text(row.text, at, size, bold=row.is_open, width=beside.left - at[0] - canvas.unit)


def _draw_code_row(canvas: Canvas, rect: Rect, row: Row, agents: Mapping[str, int]) -> None:
    theme, gutter = canvas.theme, canvas.px(GUTTER)
    shade = mix_colors(theme.background, theme.accent, 0.16 if row.role == "change" else 0)
    canvas.fill(rect.inflate(canvas.unit, 0), shade)
    if row.number is not None:
        at = rect.left + gutter - canvas.unit, rect.centery
        canvas.text(str(row.number), at, SMALL, theme.muted, anchor="midright")
    colors: dict[Role, str] = {"yes": theme.gain, "no": theme.warning, "file": theme.muted}
    area = Rect(rect.left + gutter, rect.top, rect.width - gutter, rect.height)
    if row.beside:
        width = canvas.text_width(row.beside, SMALL, bold=True)
        beside = Rect(area.right - width - 1, area.top, width + 1, area.height)
        _draw_linked(canvas, beside, row.beside, agents, colors.get(row.beside_role, theme.text))
    if row.role in ("code", "change", "file"):
        # Drawn in one piece, the font would tuck the dot of `self.value` under the `f`.
        for part in re.split(r"(?<=\.)|(?=\.)", row.text):
            color, is_bold = colors.get(row.role), row.role == "change"
            area.left = (
                canvas.text(part, area, SMALL, color, bold=is_bold).right if part else area.left
            )
    elif row.text:
        color = colors.get(row.role, theme.text)
        _draw_linked(canvas, area, row.text, agents, color, bold=row.role != "remark")


def _draw_linked(
    canvas: Canvas,
    rect: Rect,
    text: str,
    agents: Mapping[str, int],
    color: str,
    size: int = SMALL,
    *,
    bold: bool = True,
) -> None:
    """Draw text in which a click on an agent's name selects it."""
    left = rect.left
    for part, agent in split_links(text, agents):
        width = min(canvas.text_width(part, size, bold=bold), rect.right - left)
        area, shown = Rect(left, rect.top, width, rect.height), color
        if agent is not None:
            is_hovered = canvas.region(area, Show(selection=(agent,)))
            shown = canvas.theme.text if is_hovered else canvas.theme.accent
        if width > 0:
            left = canvas.text(part, area, size, shown, bold=bold).right

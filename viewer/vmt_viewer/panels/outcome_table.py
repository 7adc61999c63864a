"""The table beside a lesson's picture that shows what a change did."""

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.wording import capitalize_first
from vmt_view.outcome_table import OutcomeRow, OutcomeTable
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.widgets import Column

BUTTONS_HEIGHT = 84
"""The design pixels under the table that are left free for the window's buttons."""
_HEADINGS = "As it was", "Changed"
_TEXT_SIZES = range(26, 7, -1)
_MARGIN, _GAP, _ARROW_WIDTH = 20, 22, 20
_MIN_SIZE = 400, 540


def table_canvas(canvas: Canvas, rect: Rect) -> Canvas:
    """Return a canvas that is scaled down, if need be, so that a table fits in `rect`."""
    scale = min(rect.width / _MIN_SIZE[0], rect.height / _MIN_SIZE[1])
    return canvas.magnified(min(scale / canvas.scale, 1))


def draw_outcome_table(canvas: Canvas, rect: Rect, table: OutcomeTable) -> None:
    """Draw the table in letters as large as fit, with its notes under it."""
    canvas, theme = table_canvas(canvas, rect), canvas.theme
    canvas.fill(rect, theme.background)
    canvas.stripe(rect, rect.left, 1, theme.line)
    canvas.region(rect, None)
    area = rect.inflate(-2 * canvas.px(_MARGIN), -canvas.px(BUTTONS_HEIGHT + 18))
    area.top = rect.top + canvas.px(8)
    notes = " ".join((f"{capitalize_first(table.basis)}.", *table.notes))
    lines = canvas.metrics.wrap(notes, area.width, 15, 5)
    room = area.height - len(lines) * canvas.line_height(15) - canvas.unit
    for size in _TEXT_SIZES:
        widths, height = _column_widths(canvas, table, size), canvas.px(size * 1.65)
        if sum(widths) <= area.width and height * (len(table.rows) + 1) <= room:
            break
    height = min(room // (len(table.rows) + 1), canvas.px(size * 2.4))
    column = Column(canvas, area)
    column.take((room - height * (len(table.rows) + 1)) // 2)
    _, *cells = _cells(column.take(height), widths)
    for heading, cell, color in zip(_HEADINGS, cells, (theme.muted, theme.accent), strict=True):
        at = cell.right - (canvas.px(_ARROW_WIDTH) if cell is cells[1] else 0), cell.centery
        canvas.text(heading, at, _heading_size(size), color, bold=True, anchor="midright")
    for row in table.rows:
        _draw_row(canvas, column.take(height), row, widths, size)
    column.take(canvas.unit)
    for line in lines:
        canvas.text(line, column.take(canvas.line_height(15)), 15, theme.muted)


def _heading_size(size: int) -> int:
    return size * 4 // 5


def _column_widths(canvas: Canvas, table: OutcomeTable, size: int) -> tuple[int, int, int]:
    """Return the widths that the titles and the two columns of values need at a text size."""
    titles = max((canvas.text_width(row.title, size) for row in table.rows), default=0)
    columns = [row.before for row in table.rows], [row.after for row in table.rows]
    before, after = (
        max(
            canvas.text_width(heading, _heading_size(size), bold=True),
            *(canvas.text_width(text, size, bold=True) for text in ("", *texts)),
        )
        + canvas.px(_GAP)
        for heading, texts in zip(_HEADINGS, columns, strict=True)
    )
    return titles, before, after + canvas.px(_ARROW_WIDTH)


def _cells(rect: Rect, widths: tuple[int, int, int]) -> tuple[Rect, Rect, Rect]:
    """Divide a row into the cells of its title and its two values. The title gets what is spare."""
    after = Rect(rect.right - widths[2], rect.top, widths[2], rect.height)
    before = Rect(after.left - widths[1], rect.top, widths[1], rect.height)
    return Rect(rect.topleft, (before.left - rect.left, rect.height)), before, after


def _draw_row(
    canvas: Canvas, rect: Rect, row: OutcomeRow, widths: tuple[int, int, int], size: int
) -> None:
    """Draw a row. A value that the change moved stands out, with an arrow up or down."""
    theme, (title, before, after) = canvas.theme, _cells(rect, widths)
    canvas.fill(Rect(rect.topleft, (rect.width, 1)), mix_colors(theme.background, theme.line, 0.8))
    canvas.text(row.title, title, size)
    canvas.text(row.before, before, size, anchor="midright")
    after.width -= canvas.px(_ARROW_WIDTH)
    color = theme.accent if row.direction else theme.text
    canvas.text(row.after, after, size, color, bold=bool(row.direction), anchor="midright")
    if row.direction:
        half, y = canvas.px(6), rect.centery
        x, rise = rect.right - half, row.direction * canvas.px(5)
        canvas.polygon([(x - half, y + rise), (x + half, y + rise), (x, y - rise)], color)

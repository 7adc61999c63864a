"""Laying out any diagram's drawing in the side panel: its charts, legends, cards and footnotes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from pygame import Rect

from vmt_view.comparison import RunComparison
from vmt_view.marks import (
    Area,
    Card,
    Chart,
    Drawing,
    Footnote,
    Mark,
    omission_footnotes,
    share_axes,
)
from vmt_view.plot_groups import SPREAD_LAYER
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_viewer.paint.charts import (
    LEGEND_ROW_HEIGHT,
    draw_chart,
    draw_legend,
    legend_rows,
    plot_area,
)
from vmt_viewer.paint.widgets import Column

_READING_SIZE = 30
_HEADING_HEIGHT = 29
_SMALL_CHART_HEIGHTS = 62, 136
"""The minimum and maximum height of a small chart with its axis."""
_AXIS_HEIGHT = 16
_MIN_CHARTS_ON_ONE_AXIS = 5
_TEXT_WIDTH = 250
_LIST_WIDTH, _LIST_ROW_HEIGHT = 190, 26
_FOOTNOTE_HEIGHT = 44
_PAIRED_CHART_SCALE = 0.85
_MIN_WIDE_COLUMN = 600


def draw_drawing(
    column: Column, drawing: Drawing, *, controls: bool, reserve: int = 0, grows: bool = False
) -> None:
    """Draw a drawing in the rest of the column, less `reserve` pixels.

    Buttons are drawn only with `controls`. A drawing that `grows` layer by layer has room kept for
    its legend, so that its chart does not move.
    """
    charts = drawing.charts
    if len(charts) == 1 and charts[0].shape != "small":
        column = _draw_large_chart(column, drawing, reserve, grows=grows)
    else:
        is_split = charts[2:] or (charts[1:] and charts[0].now is None)
        stacks = _split_column(column) if is_split else [column]
        count = math.ceil(len(charts) / len(stacks))
        reserve += _text_height(column, drawing.texts)
        for index, stack in enumerate(stacks):
            own = charts[index * count : (index + 1) * count]
            # Without controls nobody can scroll to the rest of a chart that is cut off.
            shown = own if controls else _charts_that_fit(stack, own, reserve)
            _draw_stack(stack, shown, reserve, count if len(shown) == len(own) else len(shown))
        column.y = max(stack.y for stack in stacks)
    for each in drawing.texts:
        if isinstance(each, Card):
            _draw_card(column, each)
        elif each.button and controls:
            column.row(4)
            column.button(*each.button)
        elif each.text:
            column.row(8)
            column.footnote(each.text)


def draw_for_each_run(
    column: Column, comparison: RunComparison, drawings: Sequence[Drawing | str], reserve: int
) -> None:
    """Draw a diagram once for each of two runs. A string says why a run has no drawing."""
    canvas, drawn = column.canvas, [each for each in drawings if isinstance(each, Drawing)]
    charts = share_axes([drawing.charts[0] for drawing in drawn])
    legend = [*{mark.label: mark for chart in charts for mark in chart.legend}.values()]
    small = Column(canvas.magnified(_PAIRED_CHART_SCALE), column.rect)
    rows = len(legend_rows(small.canvas, legend, column.rect.width))
    room = column.room - reserve - rows * small.canvas.px(LEGEND_ROW_HEIGHT) - canvas.px(6)
    room -= canvas.px(_FOOTNOTE_HEIGHT // 2) * len(omission_footnotes(drawn))
    halves = _split_column(column)
    height = max(room * len(halves) // 2 - canvas.px(_HEADING_HEIGHT), canvas.px(100))
    for run, drawing, half in zip(comparison.runs, drawings, (halves[0], halves[-1]), strict=True):
        name, color = comparison.name_of(run), comparison.run_color(run, canvas.theme)
        if isinstance(drawing, str):
            half.heading(name, title_color=color)
            half.paragraph(drawing)
            continue
        chart, cards = charts.pop(0), [each for each in drawing.texts if isinstance(each, Card)]
        if drawing.charts[1:]:
            half.heading(name, title_color=color)
            plain = [
                replace(c, marks=[replace(m, label="") for m in c.marks]) for c in drawing.charts
            ]
            _draw_stack(half, plain, half.room - height, len(plain))
            continue
        reading = f"{chart.title} {chart.reading}" if chart.title and chart.reading else ""
        if cards and not chart.far_axes:
            reading = f"{cards[-1].title}: {cards[-1].reading}"
        half.heading(name, reading, title_color=color)
        rect = half.take(height)
        if chart.shape == "wide":
            # The room that it keeps for the names of phases is not needed here.
            rect.union_ip(rect.move(0, -canvas.px(16)))
        else:
            rect = rect.inflate(min(height * 5 // 4 - rect.width, 0), 0)
        draw_chart(small.canvas, rect, chart)
    small.y = max(half.y for half in halves) + canvas.px(4)
    draw_legend(small, legend)
    column.y = small.y
    for text in omission_footnotes(drawn):
        column.row(8)
        column.footnote(text)


def _is_wide(column: Column) -> bool:
    """Return True if the column spans the picture, and has room for two charts side by side."""
    canvas = column.canvas
    return column.rect.width >= max(canvas.px(_MIN_WIDE_COLUMN), canvas.rect.width * 3 // 4)


def _split_column(column: Column) -> list[Column]:
    """Split the rest of a wide column in two. Return a narrow column as it is."""
    canvas, rect = column.canvas, column.rect
    if not _is_wide(column):
        return [column]
    left = Rect(rect.left, column.y, rect.width // 2 - 2 * canvas.unit, column.room)
    return [Column(canvas, left), Column(canvas, left.move(rect.width - left.width, 0))]


def _stack_legends(charts: Sequence[Chart]) -> list[list[Mark]]:
    """Return each small chart's legend, without the entries that a chart above it has."""
    legends, named = [], set()
    for chart in charts:
        # Other shading around a series explains itself, and here there is little room.
        marks = [m for m in chart.legend if m.layer == SPREAD_LAYER or not isinstance(m, Area)]
        legends.append([mark for mark in marks if mark.label not in named])
        named |= {mark.label for mark in marks}
    return legends


def _legends_height(column: Column, charts: Sequence[Chart]) -> int:
    rows = (legend_rows(column.canvas, each, column.rect.width) for each in _stack_legends(charts))
    return sum(map(len, rows)) * column.canvas.px(LEGEND_ROW_HEIGHT)


def _charts_that_fit(column: Column, charts: Sequence[Chart], reserve: int) -> Sequence[Chart]:
    """Return the first of many charts over time: as many as fit with their axis labelled once."""
    px = column.canvas.px
    each = px(_SMALL_CHART_HEIGHTS[0]) + px(_HEADING_HEIGHT) + 2 - px(_AXIS_HEIGHT)
    while len(charts) > _MIN_CHARTS_ON_ONE_AXIS and charts[0].now is not None:
        room = column.room - reserve - _legends_height(column, charts) - px(_AXIS_HEIGHT)
        if len(charts) * each <= room:
            break
        charts = charts[:-1]
    return charts


def _draw_stack(column: Column, charts: Sequence[Chart], reserve: int, slot_count: int) -> None:
    """Draw small charts one under another, sized as if there were `slot_count` of them."""
    canvas, legends = column.canvas, _stack_legends(charts)
    room = column.room - reserve - _legends_height(column, charts)
    min_height, max_height = map(canvas.px, _SMALL_CHART_HEIGHTS)
    if column.rect.width >= canvas.px(420) or slot_count != len(charts):
        max_height = room
    height = room // max(slot_count, 1) - canvas.px(_HEADING_HEIGHT) - 1
    # Many charts over time have the axis labelled once, unless it would be scrolled out of view.
    saved = canvas.px(_AXIS_HEIGHT)
    shared_height = height + saved * (slot_count - 1) // max(slot_count, 1)
    is_crowded = len(charts) >= _MIN_CHARTS_ON_ONE_AXIS and charts[0].now is not None
    shares_axis = is_crowded and shared_height >= min_height
    height = min(max(shared_height if shares_axis else height, min_height), max_height)
    bounds = Rect(column.rect.topleft, (column.rect.width, height))
    lefts = [plot_area(canvas, bounds, chart).left if shares_axis else 0 for chart in charts]
    for chart, marks, left in zip(charts, legends, lefts, strict=True):
        column.heading(chart.title, chart.reading)
        rect, indent = column.take(height), max(lefts) - left
        rect.update(rect.left + indent, rect.top, rect.width - indent, height)
        if shares_axis and chart is not charts[-1]:
            chart = replace(chart, x=replace(chart.x, title="", names=()))
            column.y -= saved
        draw_chart(canvas, rect, chart)
        draw_legend(column, marks)


def _draw_large_chart(column: Column, drawing: Drawing, reserve: int, *, grows: bool) -> Column:
    """Draw one large chart. Return the column for its text: beside the chart, if there is room."""
    canvas, whole, chart, texts = column.canvas, column.rect, drawing.charts[0], drawing.texts
    column.row(6)
    if chart.title:
        color = chart.marks[-1].color if chart.marks else None
        title_row = canvas.text_at_right(chart.reading, column.row(46), _READING_SIZE, color)
        canvas.text(chart.title, title_row, TITLE, bold=True)
    text_width = canvas.px(_TEXT_WIDTH if texts or not grows else _LIST_WIDTH)
    beside, room = text_width + 2 * canvas.unit, column.room - reserve
    side = min(whole.width - beside, room)
    has_room_beside = side >= min(canvas.px(330), room) and (_is_wide(column) or not grows)
    if chart.shape != "wide" and has_room_beside:
        # A box's sides measure different goods, so it may be wider than it is high.
        width = min(whole.width - beside, side * 3 // 2) if chart.far_axes else side
        left = whole.centerx - (width + beside) // 2
        square = Rect(left, column.y + (room - side) // 2, width, side)
        larger = canvas.magnified(min(max(side / canvas.px(380), 1), 1.2))
        draw_chart(larger, square, chart)
        left = square.right + 2 * canvas.unit
        column = Column(larger, Rect(left, square.top, text_width, side))
        if not texts:
            column.y += (side - len(chart.legend) * larger.px(_LIST_ROW_HEIGHT)) // 2
            for mark in chart.legend:
                draw_legend(Column(larger.magnified(1.15), column.row(_LIST_ROW_HEIGHT)), [mark])
            return column
    else:
        rows = len(legend_rows(canvas, chart.legend, whole.width))
        if grows:
            rows = max(rows, 1 if _is_wide(column) else 2)
        height = room - rows * canvas.px(LEGEND_ROW_HEIGHT) - _text_height(column, texts)
        height = max(height - canvas.px(6), min(canvas.px(220), room * 3 // 5))
        height = height if chart.shape == "wide" else min(height, whole.width)
        draw_chart(canvas, column.take(height), chart)
        column.row(4)
    draw_legend(column, chart.legend)
    return column


def _text_height(column: Column, texts: Sequence[Card | Footnote]) -> int:
    """Return the height to reserve for the text under a chart, the same at every step."""
    heights = (28 + 18 * len(t.lines) if isinstance(t, Card) else _FOOTNOTE_HEIGHT for t in texts)
    return sum(map(column.canvas.px, heights))


def _draw_card(column: Column, card: Card) -> None:
    """Draw a block of text that goes with a chart: a title, a value and lines of detail."""
    canvas, theme = column.canvas, column.canvas.theme
    narrow = column.rect.width < canvas.px(260)
    column.row(14 if narrow else 8)
    title = column.row(20)
    reading = column.row(22) if narrow else title
    rows = [column.row(18) for _ in card.lines]
    rect = title.unionall([reading, *rows]).inflate(canvas.unit, canvas.px(4))
    if card.click and canvas.region(rect, card.click, card.tip):
        canvas.box(rect, theme.raised)
    color = theme.gain if card.changed else theme.text
    if narrow:
        canvas.text(card.reading, reading, BODY, color, bold=True)
    else:
        title = canvas.text_at_right(card.reading, title, BODY, color, title.width)
    canvas.text(card.title, title, BODY, card.color, bold=True)
    for index, (line, row) in enumerate(zip(card.lines, rows, strict=True)):
        canvas.text(line, row, SMALL, theme.muted if index else None)

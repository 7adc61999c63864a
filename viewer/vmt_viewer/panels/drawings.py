"""Any diagram's drawing, laid out in the side panel: its charts, their legends and its words."""

from collections.abc import Sequence

from pygame import Rect

from vmt_diagrams.marks import Area, Card, Chart, Drawing, Remark, caveats_of, on_the_same_scales
from vmt_diagrams.pair import Pair
from vmt_viewer.paint.canvas import BODY, SMALL, TITLE, Anchor
from vmt_viewer.paint.charts import LEGEND_ROW, draw_chart, draw_legend, legend_rows
from vmt_viewer.paint.widgets import Column

_READING = 30
_HEADING = 29
_SMALL_CHART = 62, 136
"""The least and the greatest height of a small chart with its axis."""
_WORDS_WIDTH = 250
_REMARK = 44
_SHRINKING = 0.85


def draw_drawing(column: Column, drawing: Drawing, *, controls: bool, reserve: int = 0) -> None:
    """Take the rest of the column, but for `reserve` pixels. Without `controls`, no buttons."""
    charts = drawing.charts
    if len(charts) == 1 and charts[0].shape != "small":
        column = _large(column, charts[0], drawing.words, reserve)
    else:
        _stack(column, charts, reserve + _height_of(column, drawing.words))
    for words in drawing.words:
        if isinstance(words, Card):
            _card(column, words)
        elif words.button and controls:
            column.row(4)
            column.button(*words.button)
        elif words.text:
            column.row(8)
            column.remark(words.text)


def draw_each_future(
    column: Column, pair: Pair, drawings: Sequence[Drawing | str], reserve: int
) -> None:
    """A diagram of one moment for each run, one over the other. Text says why there is none."""
    canvas, drawn = column.canvas, [each for each in drawings if isinstance(each, Drawing)]
    charts = on_the_same_scales([drawing.charts[0] for drawing in drawn])
    legend = [*{mark.label: mark for chart in charts for mark in chart.legend}.values()]
    small = Column(canvas.magnified(_SHRINKING), column.rect)
    rows = len(legend_rows(small.canvas, legend, column.rect.width))
    room = column.room - reserve - rows * small.canvas.px(LEGEND_ROW) - canvas.px(6)
    height = max(room // 2 - canvas.px(_HEADING), canvas.px(100))
    for run, drawing in zip(pair.runs, drawings, strict=True):
        name, colour = pair.name_of(run), pair.colour_of(run, canvas.theme)
        if isinstance(drawing, str):
            column.heading(name, title_colour=colour)
            column.paragraph(drawing)
            continue
        chart, cards = charts.pop(0), [each for each in drawing.words if isinstance(each, Card)]
        reading = f"{chart.title} {chart.reading}" if chart.reading else ""
        if cards and not chart.far:
            reading = f"{cards[-1].title}: {cards[-1].reading}"
        column.heading(name, reading, title_colour=colour)
        rect = column.take(height)
        if chart.shape == "wide":
            # The room that it keeps for the names of phases is not needed here.
            rect.union_ip(rect.move(0, -canvas.px(16)))
        else:
            rect = rect.inflate(min(height * 5 // 4 - rect.width, 0), 0)
        draw_chart(small.canvas, rect, chart)
    small.y = column.y + canvas.px(4)
    draw_legend(small, legend)
    column.y = small.y
    for caveat in caveats_of(drawn):
        column.row(8)
        column.remark(caveat)


def _stack(column: Column, charts: Sequence[Chart], reserve: int) -> None:
    canvas, named = column.canvas, set()
    legends = []
    for chart in charts:
        # Shading around a series explains itself, and here there is little room.
        marks = [m for m in chart.legend if m.label not in named and not isinstance(m, Area)]
        named |= {mark.label for mark in marks}
        legends.append(marks)
    rows = sum(len(legend_rows(canvas, marks, column.rect.width)) for marks in legends)
    room = column.room - reserve - rows * canvas.px(LEGEND_ROW)
    least, most = map(canvas.px, _SMALL_CHART)
    height = min(max(room // max(len(charts), 1) - canvas.px(_HEADING) - 1, least), most)
    for chart, marks in zip(charts, legends, strict=True):
        column.heading(chart.title, chart.reading)
        draw_chart(canvas, column.take(height), chart)
        draw_legend(column, marks)


def _large(column: Column, chart: Chart, words: Sequence[Card | Remark], reserve: int) -> Column:
    """Returns the column for the words: beside the chart, and larger, if there is room."""
    canvas, whole = column.canvas, column.rect
    column.row(6)
    if chart.title:
        _heading(column, chart)
    side = min(whole.width - canvas.px(_WORDS_WIDTH) - 2 * canvas.unit, column.room - reserve)
    if words and chart.shape != "wide" and side >= canvas.px(330):
        square = Rect(whole.left, column.y + (column.room - reserve - side) // 2, side, side)
        draw_chart(canvas.magnified(1.2), square, chart)
        beside = Rect(0, square.top, canvas.px(_WORDS_WIDTH), side)
        beside.right = whole.right
        column = Column(canvas.magnified(1.2), beside)
    else:
        legend = len(legend_rows(canvas, chart.legend, whole.width)) * canvas.px(LEGEND_ROW)
        height = column.room - reserve - legend - _height_of(column, words) - canvas.px(6)
        height = max(height, canvas.px(220))
        height = height if chart.shape == "wide" else min(height, whole.width)
        draw_chart(canvas, column.take(height), chart)
        column.row(4)
    draw_legend(column, chart.legend)
    return column


def _heading(column: Column, chart: Chart) -> None:
    canvas, row = column.canvas, column.row(46)
    colour = chart.marks[-1].colour if chart.marks else None
    drawn = canvas.text(chart.reading, row.midright, _READING, colour, bold=True, anchor="midright")
    room = row.width - drawn.width - canvas.unit
    canvas.text(chart.title, row.midleft, TITLE, bold=True, width=room)


def _height_of(column: Column, words: Sequence[Card | Remark]) -> int:
    """The same from step to step, so that the chart above them keeps its size."""
    heights = (28 + 18 * len(each.lines) if isinstance(each, Card) else _REMARK for each in words)
    return sum(map(column.canvas.px, heights))


def _card(column: Column, card: Card) -> None:
    canvas, theme = column.canvas, column.canvas.theme
    narrow = column.rect.width < canvas.px(260)
    column.row(14 if narrow else 8)
    title = column.row(20)
    reading = column.row(22) if narrow else title
    rows = [column.row(18) for _ in card.lines]
    rect = title.unionall([reading, *rows]).inflate(canvas.unit, canvas.px(4))
    if card.click and canvas.region(rect, card.click, card.tip):
        canvas.box(rect, theme.raised)
    anchor: Anchor = "midleft" if narrow else "midright"
    at, colour = getattr(reading, anchor), theme.gain if card.changed else theme.text
    drawn = canvas.text(card.reading, at, BODY, colour, bold=True, anchor=anchor, width=title.width)
    room = title.width if narrow else title.width - drawn.width - canvas.unit
    canvas.text(card.title, title.midleft, BODY, card.colour, bold=True, width=room)
    for rank, (line, row) in enumerate(zip(card.lines, rows, strict=True)):
        canvas.text(line, row.midleft, SMALL, theme.muted if rank else None, width=row.width)

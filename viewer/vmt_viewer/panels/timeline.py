"""The timeline, with its activity strip, phases and markers, and the buttons under it."""

import math
from dataclasses import replace
from itertools import islice

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.conditions import Matches, consecutive_ranges
from vmt_recorder.model import StepRanges
from vmt_recorder.run import Marker, Overview, describe_step
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.plots import bar_strip, time_axis
from vmt_view.screen import BODY, SMALL
from vmt_view.state.actions import ACTIONS
from vmt_view.state.clock import Clock
from vmt_view.state.commands import Press, Scrub, Show
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.marks import fade_later_steps, paint_marks
from vmt_viewer.paint.sprites import disc
from vmt_viewer.paint.widgets import draw_action_button, draw_icon_button, draw_pill, pill_rect

_MAX_MARKERS = 200


def draw_timeline(canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState) -> None:
    theme, pad, run = canvas.theme, 2 * canvas.unit, runs.main
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.top, rect.width, 1), theme.line)
    names = Rect(rect.left + pad, rect.top + canvas.px(3), rect.width - 2 * pad, canvas.px(20))
    strip = Rect(names.left, names.bottom, names.width, canvas.px(26))
    axis = Scrub(strip.left, strip.right - 1, run.first_step, run.last_step)
    step = axis.step_at(canvas.pointer[0]) if canvas.pointer else 0
    hit_area = names.union(strip).inflate(pad, 0)
    hit_area.height += canvas.px(5)
    hovered = canvas.region(hit_area, axis, describe_step(run.shown_clock, step))
    _draw_activity_strip(canvas, strip, run, view.clock, axis)
    _draw_matches(canvas, strip, run.matches(view.where), axis)
    _draw_markers(canvas, names, strip, runs, axis)
    if hovered:
        canvas.stripe(strip, axis.x_of(step), canvas.px(1), theme.muted)
    x = axis.x_of(_fractional_step(run, view.clock))
    canvas.stripe(strip, x - canvas.px(1), canvas.px(2), theme.text)
    canvas.stamp(disc(2 * canvas.px(6), theme.text), (x, strip.bottom))
    row = Rect(strip.left, rect.bottom - canvas.px(39), strip.width, canvas.px(32))
    _draw_playback_buttons(canvas, row, run, view, _draw_tool_buttons(canvas, row, view))


def draw_progress(canvas: Canvas, rect: Rect, run: ViewedRun, clock: Clock) -> None:
    """Draw the thin progress bar that replaces the timeline in a picture without controls."""
    axis = Scrub(rect.left, rect.right, run.first_step, run.last_step)
    canvas.fill(rect, canvas.theme.raised)
    width = axis.x_of(_fractional_step(run, clock)) - rect.left
    canvas.stripe(rect, rect.left, width, canvas.theme.accent)


def _fractional_step(run: ViewedRun, clock: Clock) -> float:
    """Return the clock's position as a step number, with a fraction between two frames."""
    before, after = run.step_at(math.floor(clock.position)), run.step_at(clock.frame)
    return before + (after - before) * (clock.position % 1)


def _draw_activity_strip(
    canvas: Canvas, strip: Rect, run: ViewedRun, clock: Clock, axis: Scrub
) -> None:
    """Draw bars of trades or active agents over the run, its unrecorded steps and any loop."""
    theme, series = canvas.theme, Overview.for_run(run).series
    canvas.fill(strip, theme.raised)
    trace, color, now = series["trade_count"].trace, theme.accent, run.step_at(clock.frame)
    if Overview.for_run(run).first_trade_step is None:
        trace, color = series["active"].trace, mix_colors(theme.raised, theme.muted, 0.6)
    bars = bar_strip(trace, color, time_axis(run), max(strip.width // canvas.px(2.4), 1))
    paint_marks(canvas, strip, bars, theme.raised)
    fade_later_steps(canvas, strip, axis.x_of(now), theme.raised)
    track = Rect(strip.left, strip.bottom - canvas.px(1), strip.width, canvas.px(3))
    canvas.fill(track, theme.line)
    canvas.stripe(track, track.left, axis.x_of(now) - track.left, theme.accent)
    gaps = StepRanges(islice(run.coverage.gaps, _MAX_MARKERS))
    for first, last in gaps.within(0, axis.last_step):
        left, right = axis.x_of(first - 0.5), axis.x_of(last + 0.5)
        canvas.stripe(strip, left, right - left + 1, theme.panel)
        canvas.stripe(track, left, right - left + 1, theme.warning)
    if clock.loop:
        left = axis.x_of(run.step_at(clock.loop.first))
        right = axis.x_of(now if clock.loop.last is None else run.step_at(clock.loop.last))
        band = Rect(min(left, right), strip.top, abs(right - left) + 1, strip.height)
        canvas.tint(band, theme.gain, 60)
        for x in (left, right):
            canvas.stripe(strip, x, canvas.px(2), theme.gain)


def _draw_matches(canvas: Canvas, strip: Rect, matches: Matches | None, axis: Scrub) -> None:
    """Mark the steps that match a search along the top of the strip."""
    if matches and len(matches.steps):
        scale = (axis.right - axis.left) / max(axis.last_step - axis.first_step, 1)
        pixels = np.unique(((matches.steps - axis.first_step) * scale).round().astype(np.int64))
        for left, right in consecutive_ranges(pixels):
            mark = Rect(axis.left + left, strip.top, right - left + 1, canvas.px(7))
            canvas.fill(mark.inflate(2 * math.ceil(scale / 2), 0).clip(strip), canvas.theme.gain)


def _draw_markers(canvas: Canvas, names: Rect, strip: Rect, runs: RunSet, axis: Scrub) -> None:
    """Mark phases, changes, bookmarks and findings, and name each that has room before the next."""
    theme = canvas.theme
    marks = [(Marker(step, name), color) for step, name, color in runs.named_steps(theme)]
    found = sorted(runs.searches.markers, key=lambda marker: marker.is_fault)[-_MAX_MARKERS:]
    if runs.fork_comparison:
        found = [replace(each, name=runs.prefix_for(runs.main) + each.name) for each in found]
    for markers, normal_color in ((found, theme.muted), (runs.main.bookmarks.markers, theme.first)):
        for marker in markers[:_MAX_MARKERS]:
            color = theme.warning if marker.is_fault else normal_color
            if axis.first_step <= marker.step <= axis.last_step:
                marks.append((marker, color))
            if marker.last_step is not None:
                left, right = axis.x_of(marker.step), axis.x_of(marker.last_step)
                band = Rect(left, strip.top, right - left + 1, strip.height)
                canvas.tint(band, color, 70 if marker.is_fault else 30)
    by_pixel = sorted({axis.x_of(mark[0].step): mark for mark in marks}.items())
    for index, (x, (marker, color)) in enumerate(by_pixel):
        room = (by_pixel[index + 1][0] if index + 1 < len(by_pixel) else names.right) - x
        top = names.top + canvas.px(4)
        canvas.fill(Rect(x, top, canvas.px(1), strip.bottom - top), color)
        label = Rect(x - canvas.px(3), names.top, canvas.px(8), names.height)
        if room > canvas.px(36):
            at = x + canvas.px(5), names.centery
            label.union_ip(canvas.text(marker.name, at, SMALL, color, width=room - canvas.px(9)))
        show = Show(marker.step, None if marker.agent_id is None else (marker.agent_id,))
        canvas.region(label, show, marker.text or f"{marker.name}: step {marker.step:,}")


def _draw_playback_buttons(
    canvas: Canvas, row: Rect, run: ViewedRun, view: ViewState, right: int
) -> None:
    """Draw the playback buttons, and the step counter up to pixel `right`."""
    theme, gap, clock = canvas.theme, canvas.px(12), view.clock
    slot = Rect(row.left - canvas.px(4), row.top, canvas.px(31), row.height)

    def buttons(*specs: tuple[str, str]) -> None:
        for icon, action in specs:
            draw_icon_button(canvas, slot, icon, action, on=action == "loop" and bool(clock.loop))
            slot.x = slot.right

    buttons(("first", "first"), ("back", "back"))
    play = Rect(slot.left + canvas.px(3), row.top, canvas.px(46), row.height)
    hovered = canvas.region(play, Press("play"), ACTIONS["play"].tip)
    canvas.box(play, mix_colors(theme.accent, theme.text, 0.2 if hovered else 0), 8)
    canvas.icon("icon-pause" if clock.playing else "icon-play", play.center, 19, theme.panel)
    slot.x = play.right + canvas.px(3)
    buttons(("forward", "forward"), ("last", "last"))
    slot.x += gap
    buttons(("minus", "slower"))
    speed = Rect(slot.left, row.top, canvas.px(44), row.height)
    canvas.region(speed, Press("normal_speed"), ACTIONS["normal_speed"].tip)
    text = f"{'−' if clock.reverse and clock.playing else ''}{clock.speed:g}×"
    canvas.text(text, speed.center, BODY, bold=True, anchor="center")
    slot.x = speed.right
    buttons(("plus", "faster"))
    slot.x += gap
    buttons(("loop", "loop"), ("bookmark", "add_bookmark"))
    counter = Rect(slot.left + gap, row.top, right - slot.left - gap, row.height)
    _draw_step_counter(canvas, counter, run, view)


def _draw_step_counter(canvas: Canvas, area: Rect, run: ViewedRun, view: ViewState) -> None:
    theme, clock, last = canvas.theme, view.clock, f" / {run.last_step:,}"
    total = canvas.text(last, area.midright, BODY, theme.muted, anchor="midright")
    is_wide = area.width > canvas.px(330)
    step = f"{'Step ' if is_wide else ''}{run.step_at(clock.frame):,}"
    at = canvas.text(step, total.midleft, bold=True, anchor="midright")
    canvas.region(at.union(total), Press("go_to"), ACTIONS["go_to"].tip)
    left = area.right - 2 * total.width - canvas.px(44 if is_wide else 4)
    if run.growing:
        text = "Live" if clock.live else "Recording"
        badge = pill_rect(canvas, text, (left, area.centery), "midright").inflate(0, canvas.px(4))
        canvas.region(badge, Press("last"), f"Recording to {run.path}. Click to stay at its end.")
        draw_pill(canvas, badge, text, theme.panel, theme.warning)
        left = badge.left - canvas.unit
    button = Rect(area.left, area.top + canvas.px(2), canvas.px(88), area.height - canvas.px(4))
    has_events = view.selection or Overview.for_run(run).first_trade_step is not None
    if button.right <= left and has_events and not view.where:
        text = "Next event" if view.selection else "Next trade"
        draw_action_button(canvas, button, text, "next_event")


def _draw_tool_buttons(canvas: Canvas, row: Rect, view: ViewState) -> int:
    """Draw the buttons at the right of the timeline, and return their left edge."""
    slot = rect_at((canvas.px(31), row.height), topright=(row.right + canvas.px(4), row.top))
    tools = ("help", "help"), ("runs", "runs"), ("save", "video"), ("camera", "screenshot")
    looks = ("theme", "theme"), ("fit", "fit"), ("layers", "overlays"), ("palette", "looks")
    for icon, action in (*tools, *looks):
        draw_icon_button(canvas, slot, icon, action, on=action == "fit" and view.camera.zoom > 1)
        slot.right = slot.left
    size = canvas.px(76), row.height - canvas.px(4)
    button = rect_at(size, midright=(slot.right - canvas.unit, row.centery))
    draw_action_button(canvas, button, "What if?", "what_if")
    return button.left - 2 * canvas.unit

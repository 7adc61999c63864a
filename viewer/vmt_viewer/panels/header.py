"""The bar along the top: the run's title, and either its tabs or the present moment."""

from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.run import Overview, RunReader, describe_step
from vmt_recorder.wording import format_count
from vmt_view.catalogue import DIAGRAMS
from vmt_view.playback.caches import Moment
from vmt_view.playback.run_set import RunSet
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.commands import Show
from vmt_view.state.view import ViewState
from vmt_viewer.paint.canvas import Canvas, rect_at
from vmt_viewer.paint.widgets import draw_action_button, draw_pill, pill_rect
from vmt_viewer.panels.notices import all_tabs

_NOTICES_TAB = "Notices", "What the recording lacks, or the window leaves out"


def draw_header(
    canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState, moment: Moment | None
) -> None:
    theme, gap, run = canvas.theme, 2 * canvas.unit, runs.main
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.bottom - 1, rect.width, 1), theme.line)
    if view.controls:
        end = _draw_tabs(canvas, rect, runs, view) - canvas.unit, rect.centery
        button = rect_at((canvas.px(52), canvas.px(26)), midright=end)
        draw_action_button(canvas, button, "Find…", "find")
        right = button.left - gap
    else:
        at, step = (rect.right - gap, rect.centery), run.step_at(view.clock.frame)
        canvas.text(_describe_moment(run, view, step), at, TITLE, bold=True, anchor="midright")
        widest = f"{_describe_moment(run, view, run.last_step)}0"
        right = at[0] - canvas.text_width(widest, TITLE, bold=True) - gap
    phase = moment.frame.phase if moment and runs.fork_comparison is None else None
    words = (runs.compared is None and runs.titles[run]) or (phase.name if phase else "")
    name = canvas.metrics.wrap(words, canvas.px(170), SMALL, 1)
    badge = pill_rect(canvas, "".join(name), (0, rect.centery)).inflate(canvas.unit, canvas.px(4))
    room = right - gap - (badge.width + gap if name else 0)
    x = canvas.text(run.title, (gap, rect.centery), TITLE, bold=True, width=room).right + gap
    if name:
        badge.left = x
        draw_pill(canvas, badge, name[0], theme.accent, mix_colors(theme.panel, theme.accent, 0.16))
        x = badge.right + gap
    time = (
        view.controls
        and run.shown_clock
        and run.shown_clock.describe(run.step_at(view.clock.frame))
    )
    facts = ([time] if time and not words.startswith(time) else []) + _run_facts(runs, view, moment)
    while facts and canvas.text_width("  ·  ".join(facts)) > right - x:
        facts.pop()
    canvas.text("  ·  ".join(facts), (x, rect.centery + canvas.px(1)), BODY, theme.muted)


def _describe_moment(run: RunReader, view: ViewState, step: int) -> str:
    """Return the step and its time or, on a lesson's slide or in a market's days, only the time."""
    clock = run.shown_clock
    is_time_enough = clock and clock.title != "Time" and (view.staging or not run.clock)
    return (clock and is_time_enough and clock.describe(step)) or describe_step(clock, step)


def _run_facts(runs: RunSet, view: ViewState, moment: Moment | None) -> list[str]:
    """Return the facts that follow the run's title: its population and, with controls, its seed."""
    if view.staging:
        return []
    run, count = runs.main, None
    seed = run.metadata.get("seed") if view.controls else None
    if moment and not (runs.fork_comparison or runs.has_only_series):
        totals = Overview.for_run(run).series["agent_count"].trace
        count = len(moment.frame.agents) if run.has_agents else totals.exactly_at(moment.frame.step)
    facts = [] if count is None else [format_count(round(count), "agent")]
    return facts if seed is None else [*facts, f"seed {seed}"]


def _draw_tabs(canvas: Canvas, rect: Rect, runs: RunSet, view: ViewState) -> int:
    """Draw the side panel's tabs at the right, and return their left edge."""
    theme, right = canvas.theme, rect.right - canvas.unit
    for panel in reversed(all_tabs(runs, view)):
        diagram = DIAGRAMS.get(panel)
        title, tip = (diagram.title, diagram.about) if diagram else _NOTICES_TAB
        width = canvas.text_width(title, BODY, bold=True) + canvas.px(19)
        tab = Rect(right - width, rect.top, width, rect.height)
        hovered, is_current = canvas.region(tab, Show(panel=panel), tip), panel == view.panel
        color = theme.text if is_current or hovered else theme.muted
        canvas.text(title, tab.center, BODY, color, bold=is_current, anchor="center")
        if is_current:
            line = Rect(tab.left, tab.bottom - canvas.px(3), tab.width, canvas.px(3))
            canvas.fill(line.inflate(-canvas.unit, 0), theme.accent)
        right = tab.left
    return right

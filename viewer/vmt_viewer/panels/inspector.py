"""The side panel for one agent: what it did and why, what it holds, and its other options."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pygame import Rect

from vmt_assets.palette import mix_colors
from vmt_recorder.accounts import (
    NO_DECISION,
    Account,
    StepLink,
    WeighedOption,
    account_from_frame,
    agent_heading,
    describe_place,
    explain_absence,
)
from vmt_recorder.economics import describe_preferences
from vmt_recorder.model import OptionRecord, PlaybackAgentState
from vmt_recorder.why import CodeReport
from vmt_recorder.wording import format_number
from vmt_view.catalogue.inspector import feature_chart, plotted_feature, utility_chart
from vmt_view.comparison import RunComparison
from vmt_view.diagram import Subject
from vmt_view.features import Feature, features_of
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.screen import BODY, SMALL, TITLE
from vmt_view.state.actions import ACTIONS
from vmt_view.state.commands import Press, Show
from vmt_view.state.view import ViewState
from vmt_view.world.agents import agent_icons
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.paint.charts import draw_chart
from vmt_viewer.paint.sprites import icon_image
from vmt_viewer.paint.widgets import Column, draw_pill
from vmt_viewer.panels.agent_links import draw_link_lists
from vmt_viewer.panels.code import draw_code_status, draw_report, find_report

_MAX_ROWS = 24


def draw_inspector(
    column: Column, run: ViewedRun, other: ViewedRun, subject: Subject, view: ViewState
) -> OptionRecord | None:
    """Draw the selected agent's panel. Return the decision option under the pointer, if any.

    `other` is the compared run, which is read only beside a fork.
    """
    frame, agent_id = subject.frame, subject.agents[0]
    if subject.fork_comparison:
        _draw_run_tabs(column, subject, subject.fork_comparison)
    agent = draw_identity(column, subject)
    if agent is None:
        if _has_just_left(run, frame.step, agent_id):
            _draw_explanation(column, run, view, frame.step, agent_id, None)
        _draw_utility(column, subject, None)
        _draw_history(column, subject)
        return None
    account = run.accounts.get(frame.step, agent_id) or account_from_frame(run, frame, agent)
    top = column.y
    _draw_explanation(column, run, view, frame.step, agent_id, account)
    # Sentences vary in length; what follows them should not jump about during playback.
    column.y = max(column.y, top + column.canvas.px(76))
    if subject.fork_comparison:
        _draw_other_run(column, other, subject, subject.fork_comparison)
    _draw_utility(column, subject, account)
    _draw_holdings(column, subject, agent)
    plotted = _draw_history(column, subject)
    draw_link_lists(column, account.link_lists)
    _draw_values(column, subject, account, plotted)
    return _draw_options(column, account)


def draw_why(column: Column, run: ViewedRun, subject: Subject) -> None:
    """Draw one sentence on why the first selected agent acted as it did at this step."""
    agent_id = subject.agents[0]
    if account := run.accounts.get(subject.frame.step, agent_id):
        column.row(8)
        sentence = account.why or account.what or NO_DECISION
        run_name = f" ({subject.fork_comparison.name_of(run)})" if subject.fork_comparison else ""
        column.paragraph(f"{run.names.title(agent_id)}{run_name}: {sentence}", max_lines=2)


def draw_identity(column: Column, subject: Subject) -> PlaybackAgentState | None:
    """Draw an agent's icon, name and preferences. Return its state, or None if it is absent."""
    run, frame, agent_id = subject.run, subject.frame, subject.agents[0]
    canvas, agents = column.canvas, frame.agents
    column.row(6)
    row, agent, left = column.row(46), agents.state_of(agent_id), column.rect.left
    name = agent_heading(run, agent_id)
    if agent is None:
        absence = explain_absence(run, frame.step, agent_id)
        about, links = absence.text, absence.links
    else:
        size = np.array([canvas.px(20) * 2])
        [icon] = agent_icons(subject.looks, canvas.theme, agents.take(agents.id == agent_id), size)
        drawn = canvas.stamp(icon_image(icon), (left + size[0] / 2, row.centery))
        left, links, about = drawn.right + canvas.px(10), (), describe_preferences(agent) or ""
        detail, is_unique = agent.label or agent.kind, run.names.unique_name(agent_id)
        if detail and not is_unique and not name.casefold().startswith(f"{detail.casefold()} "):
            name = f"{name} · {detail}"
        if not about and (place := describe_place(run, agent)):
            about = f"At {place}"
        elif not about and agent.kind and agent.kind not in name:
            about = agent.kind
    middle = row.top + canvas.px(13) if about else row.centery
    canvas.text(name, (left, middle), TITLE, bold=True, width=row.right - left)
    at = left, row.top + canvas.px(35)
    canvas.text(about, at, SMALL, canvas.theme.muted, width=row.right - left)
    _draw_step_links(column, links)
    column.row(8)
    return agent


def _draw_run_tabs(column: Column, subject: Subject, comparison: RunComparison) -> None:
    """Draw two tabs that choose which run the text is about, in the colours of their charts."""
    canvas, theme = column.canvas, column.canvas.theme
    column.row(6)
    row = column.row(26)
    tab = Rect(row.topleft, (row.width // 2 - canvas.px(2), row.height))
    for run in comparison.runs:
        color, is_on = comparison.run_color(run, theme), run is subject.run
        if not is_on:
            canvas.region(tab, Press("other_side"), ACTIONS["other_side"].tip)
        fill = color if is_on else theme.raised
        draw_pill(canvas, tab, comparison.name_of(run), theme.panel if is_on else color, fill)
        tab.right = row.right


def _draw_other_run(
    column: Column, other: ViewedRun, subject: Subject, comparison: RunComparison
) -> None:
    """Draw what the agent does at this step in the other run."""
    frame, agent_id, step = subject.other_frame, subject.agents[0], subject.frame.step
    if frame is None or frame.step != step:
        sentence = f"Step {step:,} is not recorded."
    elif (agent := frame.agents.state_of(agent_id)) is None:
        sentence = explain_absence(other, step, agent_id).text
    else:
        account = other.accounts.get(step, agent_id) or account_from_frame(other, frame, agent)
        sentence = account.what or NO_DECISION
    top, color = column.y, comparison.run_color(other, column.canvas.theme)
    column.paragraph(f"{comparison.name_of(other)}: {sentence}", SMALL, color, max_lines=2)
    column.y = top + 2 * column.canvas.line_height(SMALL)


def _draw_step_links(column: Column, links: Sequence[StepLink]) -> None:
    """Draw rows of text that each jump to a step when clicked."""
    for link in links:
        row, canvas = column.row(22), column.canvas
        color = canvas.theme.text if canvas.region(row, Show(link.step)) else canvas.theme.accent
        canvas.text(link.text, row, SMALL, color, bold=True)


def _has_just_left(run: ViewedRun, step: int, agent_id: int) -> bool:
    before = run.frame_at(run.index_of(step) - 1)
    return before is not None and agent_id in before.agents.id


def _draw_explanation(
    column: Column, run: ViewedRun, view: ViewState, step: int, agent: int, account: Account | None
) -> None:
    """Draw the recording's account and the code that ran, which replaces one that adds nothing."""
    answer = find_report(run, view, step, agent)
    report = answer if isinstance(answer, CodeReport) else None
    if account and (account.why or account.details or not (report and report.has_changes)):
        # The notes on a missing reason no longer apply.
        _draw_account(column, replace(account, footnotes=[]) if report else account)
    if report is not None:
        draw_report(column, report, view)
    else:
        draw_code_status(column, run, view, step, answer if isinstance(answer, str) else None)


def _draw_account(column: Column, account: Account) -> None:
    """Draw the sentences that explain what an agent did at this step, and why."""
    column.paragraph(account.what or NO_DECISION, bold=True)
    if account.why:
        column.paragraph(account.why)
    for detail in account.details:
        column.row(4)
        column.paragraph(detail, SMALL)
    _draw_step_links(column, account.links)
    if account.omission:
        column.paragraph(account.omission, SMALL, column.canvas.theme.warning)
    for footnote in account.footnotes:
        column.footnote(footnote)


def _draw_utility(column: Column, subject: Subject, account: Account | None) -> None:
    """Draw the selected agent's utility, its change at this step, and its chart over time."""
    canvas, chart = column.canvas, utility_chart(subject)
    text, gain, color = account and account.utility, account and account.gain, None
    if not (text or chart):
        return
    if chart and subject.fork_comparison:
        text = chart.reading
    elif gain:
        text = f"{text}  ({gain})"
        color = canvas.theme.gain if gain.startswith("+") else canvas.theme.warning
    column.heading("Utility", text or format_number(None), color)
    if chart:
        draw_chart(canvas, column.row(72), chart)


def _draw_history(column: Column, subject: Subject) -> Feature | None:
    """Plot one of the agent's states or attributes over time, and return that feature."""
    feature = plotted_feature(subject)
    if feature and (chart := feature_chart(subject, feature)):
        column.heading(f"{feature.name} over time", chart.reading)
        rows = len(chart.y.names or ())
        draw_chart(column.canvas, column.row(max(72, 30 + 16 * rows)), chart)
    return feature


def _draw_values(
    column: Column, subject: Subject, account: Account, plotted: Feature | None
) -> None:
    """Draw a row for each of the agent's states and attributes. A click on a row plots it."""
    canvas, theme, agents = column.canvas, column.canvas.theme, subject.frame.agents
    features = features_of(agents.take(agents.id == account.agent.id)).values()
    names = {(each.source == "states", each.key): each.name for each in features if each.key}
    if values := account.values:
        column.heading(account.values_title)
    for value in values:
        row, name = column.row(22), names.get((value.is_state, value.name))
        card = row.inflate(canvas.unit, 0)
        hovered = name and canvas.region(card, Show(attribute=name), "Plot it over time")
        if hovered or (plotted and plotted.name == name):
            canvas.box(card, theme.raised)
        color = theme.accent if value.changed else theme.text
        canvas.text(
            value.name, canvas.text_at_right(value.text, row, BODY, color, row.width * 2 // 3)
        )


def _draw_holdings(column: Column, subject: Subject, agent: PlaybackAgentState) -> None:
    """Draw a bar for each good, with how much the agent carries and has stored at home."""
    canvas, theme = column.canvas, column.canvas.theme
    load, store = agent.carrying_inventory, agent.home_inventory
    goods = list(dict.fromkeys([*subject.run.world.goods, *load, *store]))[:_MAX_ROWS]
    if not goods or not (load or store or subject.looks.has_holdings):
        return
    stores = bool(store) or agent.home_x is not None
    column.heading("Holdings: load + store at home" if stores else "Holdings")
    maximum = _largest_finite([load.get(good, 0) + store.get(good, 0) for good in goods])
    for good in goods:
        row, look = column.row(21), subject.looks.good_look(good)
        carried, stored = load.get(good, 0), store.get(good, 0)
        canvas.icon(look.sprite, (row.left + canvas.px(8), row.centery), 16, look.color)
        canvas.text(good, (row.left + canvas.px(22), row.centery), SMALL, width=canvas.px(66))
        text = format_number(carried) + (f" + {format_number(stored)}" if stores else "")
        right = min(canvas.text_at_right(text, row, SMALL).right, row.right - canvas.px(66))
        left, pale = row.left + canvas.px(92), mix_colors(theme.panel, look.color, 0.5)
        bar = Rect(left, row.centery - canvas.px(4), right - left, canvas.px(8))
        _draw_bar(canvas, bar, (carried + stored) / maximum, pale)
        _draw_bar(canvas, bar, carried / maximum, look.color)


def _draw_options(column: Column, account: Account) -> OptionRecord | None:
    """Draw the options that the agent weighed, and return the one under the pointer."""
    if account.decision is None or not (account.options or account.no_options):
        return None
    shown, seen = account.options[:_MAX_ROWS], account.decision.alternatives_considered
    more = f": the best {len(shown)} of {seen:,.0f}" if shown and seen and seen > len(shown) else ""
    column.heading(f"Options weighed{more}", "Value" if shown else "", column.canvas.theme.muted)
    if account.no_options:
        column.footnote(account.no_options)
    maximum = _largest_finite([weighed.value for weighed in shown])
    hovered = [weighed.option for weighed in shown if _draw_option(column, weighed, maximum)]
    return hovered[0] if hovered else None


def _draw_option(column: Column, weighed: WeighedOption, maximum: float) -> bool:
    """Draw one option, with a bar for its value. Return True if the pointer is on it."""
    canvas, theme, option = column.canvas, column.canvas.theme, weighed.option
    verdict = canvas.metrics.wrap(weighed.verdict, column.rect.width, SMALL, 2)
    row = column.row(37 + 15 * len(verdict))
    card = row.inflate(canvas.unit, -canvas.px(2))
    partner = None if option.partner_id is None else Show(selection=(option.partner_id,))
    hovered = canvas.region(card, partner)
    if hovered or weighed.chosen:
        canvas.box(card, mix_colors(theme.raised, theme.accent, 0.2) if hovered else theme.raised)
    color = theme.gain if weighed.chosen else theme.muted
    ys = [row.top + canvas.px(offset) for offset in (11, 26, 41, 56)]
    first_line = Rect(row.left, ys[0], row.width, 0)
    first_line = canvas.text_at_right(format_number(option.value), first_line, BODY, color)
    canvas.text(weighed.title, first_line, SMALL, bold=True)
    bar = Rect(row.right - canvas.px(64), ys[1] - canvas.px(2), canvas.px(64), canvas.px(5))
    _draw_bar(canvas, bar, 1, theme.line)
    _draw_bar(canvas, bar, weighed.value / maximum, color)
    facts = f"Gain {format_number(option.gain)} at distance {format_number(option.distance)}"
    canvas.text(facts, (row.left, ys[1]), SMALL, theme.muted, width=row.width - bar.width)
    for line, y in zip(verdict, ys[2:], strict=False):
        canvas.text(line, (row.left, y), SMALL, color, width=row.width)
    return hovered


def _draw_bar(canvas: Canvas, track: Rect, fraction: float, color: str) -> None:
    """Draw a horizontal bar that fills `fraction` of the rectangle `track`."""
    if fraction > 0 and track.width > 0:
        width = max(round(track.width * min(fraction, 1)), 2)
        canvas.box(Rect(track.topleft, (width, track.height)), color, 2)


def _largest_finite(values: list[float]) -> float:
    """Return the largest positive finite value, or 1 if there is none."""
    return max((value for value in values if 0 < value < math.inf), default=1.0)

"""Lines under the agents: targets, partners, trails and the trade network."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.values import NO_AGENT, Coded, Floats, Ints
from vmt_view.state.view import ViewState
from vmt_view.world_rules import RULES
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.world.world_view import WorldView

_MOST_EDGES = 400


def target_colour(theme: Theme, intent: str | None) -> str:
    return str(getattr(theme, RULES.target_colours.get(intent or "", "gain")))


def draw_targets(canvas: Canvas, world_view: WorldView, selection: Sequence[int]) -> None:
    """An arrow to each agent's target. Those of the selection stand out."""
    theme, agents = canvas.theme, world_view.agents
    rows = _linked_rows(world_view, selection)
    chosen = np.isin(agents.id[rows], selection)
    quiet = RULES.quiet_in_a_crowd if len(rows) > RULES.crowd else RULES.quiet_intents
    wanted = chosen | ~agents.intent.take(rows).equals(*quiet)
    # A pair is joined by its link already.
    wanted &= agents.partner[rows] == NO_AGENT
    x, y = world_view.viewport.pixels(agents.target_x[rows], agents.target_y[rows])
    dx, dy = world_view.viewport.shortest(x - world_view.x[rows], y - world_view.y[rows])
    length, spare = np.hypot(dx, dy), min(world_view.viewport.cell, world_view.token) * 0.25
    calm = 0.4 if selection or len(rows) > RULES.crowd else 0.7
    for n in np.flatnonzero(wanted & (length > world_view.token * 0.6 + spare)).tolist():
        row, share = int(rows[n]), 1 - spare / length[n]
        colour = target_colour(theme, agents.intent[row])
        start = world_view.place(row)
        end = start[0] + dx[n] * share, start[1] + dy[n] * share
        colour = colour if chosen[n] else mix(theme.ground, colour, calm)
        canvas.arrow(start, end, colour, canvas.scale * (2.4 if chosen[n] else 1.5))


def draw_partners(canvas: Canvas, world_view: WorldView, selection: Sequence[int]) -> None:
    rows = _linked_rows(world_view, selection)
    rows = rows[world_view.agents.partner[rows] != NO_AGENT]
    if len(rows):
        others = world_view.agents.rows_of(world_view.agents.partner[rows])
        colour = mix(canvas.theme.ground, canvas.theme.second, 0.75)
        for row, other in zip(rows.tolist(), others.tolist(), strict=True):
            _join(
                canvas,
                world_view,
                (row, other),
                colour,
                min(canvas.scale * 3, world_view.token / 4),
            )


def draw_network(
    canvas: Canvas, world_view: WorldView, pairs: Ints, selection: Sequence[int]
) -> None:
    """A line between any two who have traded so far, the bolder the more often."""
    if not len(pairs):
        return
    ids, codes = np.unique(pairs, return_inverse=True)
    codes = codes.reshape(-1, 2)
    edges, counts = np.unique(codes[:, 0] * len(ids) + codes[:, 1], return_counts=True)
    ends = np.column_stack(np.divmod(edges, len(ids)))
    chosen = np.isin(ids, selection)[ends].any(axis=1)
    rows, theme, most = world_view.agents.rows_of(ids)[ends], canvas.theme, counts.max()
    for n in np.lexsort((counts, chosen))[-_MOST_EDGES:].tolist():
        weight = counts[n] / most
        strength = 1.0 if chosen[n] else (0.2 + 0.6 * weight) * (0.5 if selection else 1)
        colour = mix(theme.ground, theme.accent, strength)
        _join(canvas, world_view, rows[n].tolist(), colour, canvas.scale * (1 + 3 * weight))


def draw_trails(
    canvas: Canvas, world_view: WorldView, run: ViewedRun, moment: Moment, view: ViewState
) -> None:
    rows = _linked_rows(world_view, view.selection)
    if not len(rows):
        return
    ids, viewport, theme = world_view.agents.id[rows], world_view.viewport, canvas.theme
    places = [(world_view.x[rows], world_view.y[rows])]
    for back in range(1, min(RULES.trail_frames, run.frames_kept - 1, moment.index) + 1):
        frame = run.frame_at(moment.index - back)
        if frame is None or not len(frame.agents) or frame.step != moment.frame.step - back:
            break
        then = frame.agents.rows_of(ids)
        x = np.where(then < 0, np.nan, frame.agents.x[then])
        places.append(viewport.pixels(x, frame.agents.y[then]))
    styles = Coded.of(run.looks_in(view).styles(world_view.agents).take(rows).tolist())
    for age, (start, end) in reversed(list(enumerate(pairwise(places)))):
        fresh = 1 - age / RULES.trail_frames
        tints = [mix(style.colour, theme.muted, 0.3) for style in styles.names]
        colours = [mix(theme.ground, tint, 0.75 * fresh) for tint in tints]
        for n, (x0, y0, x1, y1) in _segments(world_view, start, end):
            canvas.stroke((x0, y0), (x1, y1), colours[styles.codes[n]], canvas.scale * (1 + fresh))


def _segments(
    world_view: WorldView, start: tuple[Floats, Floats], end: tuple[Floats, Floats]
) -> list[tuple[int, list[float]]]:
    dx, dy = world_view.viewport.shortest(end[0] - start[0], end[1] - start[1])
    table = np.column_stack((*start, start[0] + dx, start[1] + dy))
    moved = np.flatnonzero(np.hypot(dx, dy) > 1)
    return list(zip(moved.tolist(), table[moved].tolist(), strict=True))


def _linked_rows(world_view: WorldView, selection: Sequence[int]) -> Ints:
    """The agents in view or, where their lines would be a tangle, only the selected ones."""
    if not world_view.far and len(world_view.rows) <= RULES.most_linked_agents:
        return world_view.rows
    return np.array([row for row in map(world_view.row_of, selection) if row is not None], np.int64)


def _join(
    canvas: Canvas, world_view: WorldView, rows: Sequence[int], colour: str, width: float
) -> None:
    if min(rows) < 0:
        return
    start, end = world_view.pair(rows[0], rows[1])
    if math.isfinite(sum(end)):
        canvas.stroke(start, end, colour, width)

"""Lines under the agents: targets, partners, trails and the trade network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from vmt_assets.palette import mix
from vmt_assets.themes import Theme
from vmt_recorder.model.values import NO_AGENT, Floats, Ints
from vmt_viewer.data.viewed_run import Moment, ViewedRun
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.world.world_view import WorldView

_MOST_LINKED_AGENTS = 400
_CROWD = 60
_MOST_EDGES = 400
_TRAIL_FRAMES = 12


def target_colour(theme: Theme, intent: str | None) -> str:
    return {"seek_partner": theme.second, "go_home": theme.muted, "explore": theme.muted}.get(
        intent or "", theme.gain
    )


def draw_targets(canvas: Canvas, scene: WorldView, selection: Sequence[int]) -> None:
    """An arrow to each agent's target. Those of the selection stand out."""
    theme, agents = canvas.theme, scene.agents
    rows = _linked_rows(scene, selection)
    chosen = np.isin(agents.id[rows], selection)
    # Wandering says little and crosses the whole world; a pair is joined by its link already.
    quiet = ("explore", "go_home") if len(rows) > _CROWD else ("explore",)
    wanted = chosen | ~agents.intent.take(rows).equals(*quiet)
    wanted &= agents.partner[rows] == NO_AGENT
    x, y = scene.viewport.pixels(agents.target_x[rows], agents.target_y[rows])
    dx, dy = scene.viewport.shortest(x - scene.x[rows], y - scene.y[rows])
    length, spare = np.hypot(dx, dy), min(scene.viewport.cell, scene.token) * 0.25
    calm = 0.4 if selection or len(rows) > _CROWD else 0.7
    for n in np.flatnonzero(wanted & (length > scene.token * 0.6 + spare)).tolist():
        row, share = int(rows[n]), 1 - spare / length[n]
        colour = target_colour(theme, agents.intent[row])
        start = scene.place(row)
        end = start[0] + dx[n] * share, start[1] + dy[n] * share
        colour = colour if chosen[n] else mix(theme.ground, colour, calm)
        canvas.arrow(start, end, colour, canvas.scale * (2.4 if chosen[n] else 1.5))


def draw_partners(canvas: Canvas, scene: WorldView, selection: Sequence[int]) -> None:
    rows = _linked_rows(scene, selection)
    rows = rows[scene.agents.partner[rows] != NO_AGENT]
    if len(rows):
        others = scene.agents.rows_of(scene.agents.partner[rows])
        colour = mix(canvas.theme.ground, canvas.theme.second, 0.75)
        for row, other in zip(rows.tolist(), others.tolist(), strict=True):
            _join(canvas, scene, (row, other), colour, min(canvas.scale * 3, scene.token / 4))


def draw_network(canvas: Canvas, scene: WorldView, pairs: Ints, selection: Sequence[int]) -> None:
    """A line between any two who have traded so far, the bolder the more often."""
    if not len(pairs):
        return
    ids, codes = np.unique(pairs, return_inverse=True)
    codes = codes.reshape(-1, 2)
    edges, counts = np.unique(codes[:, 0] * len(ids) + codes[:, 1], return_counts=True)
    ends = np.column_stack(np.divmod(edges, len(ids)))
    chosen = np.isin(ids, selection)[ends].any(axis=1)
    rows, theme, most = scene.agents.rows_of(ids)[ends], canvas.theme, counts.max()
    for n in np.lexsort((counts, chosen))[-_MOST_EDGES:].tolist():
        weight = counts[n] / most
        strength = 1.0 if chosen[n] else (0.2 + 0.6 * weight) * (0.5 if selection else 1)
        colour = mix(theme.ground, theme.accent, strength)
        _join(canvas, scene, rows[n].tolist(), colour, canvas.scale * (1 + 3 * weight))


def draw_trails(
    canvas: Canvas, scene: WorldView, run: ViewedRun, moment: Moment, selection: Sequence[int]
) -> None:
    rows = _linked_rows(scene, selection)
    if not len(rows):
        return
    ids, viewport, theme = scene.agents.id[rows], scene.viewport, canvas.theme
    places = [(scene.x[rows], scene.y[rows])]
    for back in range(1, min(_TRAIL_FRAMES, run.frames_kept - 1, moment.index) + 1):
        frame = run.frame_at(moment.index - back)
        if frame is None or not len(frame.agents) or frame.step != moment.frame.step - back:
            break
        then = frame.agents.rows_of(ids)
        x = np.where(then < 0, np.nan, frame.agents.x[then])
        places.append(viewport.pixels(x, frame.agents.y[then]))
    groups = run.looks.groups_of(scene.agents).take(rows)
    for age, (start, end) in reversed(list(enumerate(pairwise(places)))):
        fresh = 1 - age / _TRAIL_FRAMES
        tints = [mix(run.looks.look(group).colour, theme.muted, 0.3) for group in groups.names]
        colours = [mix(theme.ground, tint, 0.75 * fresh) for tint in tints]
        for n, (x0, y0, x1, y1) in _segments(scene, start, end):
            canvas.stroke((x0, y0), (x1, y1), colours[groups.codes[n]], canvas.scale * (1 + fresh))


def _segments(
    scene: WorldView, start: tuple[Floats, Floats], end: tuple[Floats, Floats]
) -> list[tuple[int, list[float]]]:
    dx, dy = scene.viewport.shortest(end[0] - start[0], end[1] - start[1])
    table = np.column_stack((*start, start[0] + dx, start[1] + dy))
    moved = np.flatnonzero(np.hypot(dx, dy) > 1)
    return list(zip(moved.tolist(), table[moved].tolist(), strict=True))


def _linked_rows(scene: WorldView, selection: Sequence[int]) -> Ints:
    """The agents in view or, where their lines would be a tangle, only the selected ones."""
    if not scene.far and len(scene.rows) <= _MOST_LINKED_AGENTS:
        return scene.rows
    return np.array([row for row in map(scene.row_of, selection) if row is not None], np.int64)


def _join(canvas: Canvas, scene: WorldView, rows: Sequence[int], colour: str, width: float) -> None:
    if min(rows) < 0:
        return
    start, end = scene.place(rows[0]), scene.place(rows[1])
    dx, dy = scene.viewport.shortest(np.array(end[0] - start[0]), np.array(end[1] - start[1]))
    if np.isfinite(dx + dy):
        canvas.stroke(start, (start[0] + float(dx), start[1] + float(dy)), colour, width)

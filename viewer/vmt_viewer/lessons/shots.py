"""A lesson's picture at each instant, with its camera moves, growing diagrams and fades."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import pygame

from vmt_lessons.scenes import DISSOLVE_SECONDS, QUESTION_PAUSE_SECONDS, Scene
from vmt_view.reveal import Reveal
from vmt_view.state.clock import Clock
from vmt_view.state.staging import Staging
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.layout import fixed_camera
from vmt_viewer.lessons.notes import draw_notes
from vmt_viewer.lessons.slides import draw_image_slide, draw_title_card
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.picture import Picture, draw

_CAMERA_MOVE_SECONDS = 1.5
_NOTE_SECONDS = 0.4


@dataclass(frozen=True, slots=True)
class Shot:
    """One frame of a lesson: a scene, its view at that instant, and how many notes have appeared.

    During a dissolve, the `previous` shot is drawn over this one with `previous_opacity`.
    """

    scene: Scene
    view: ViewState
    note_count: float = 0
    previous: "Shot | None" = None
    previous_opacity: float = 0

    @classmethod
    def last_frame(cls, scene: Scene) -> Self:
        """Return the last frame of a scene."""
        return cls(scene, scene.final_view, len(scene.callouts))

    def paint(self, surface: pygame.Surface) -> Canvas:
        return self.draw(surface)[0]

    def draw(
        self, surface: pygame.Surface, pointer: tuple[int, int] | None = None
    ) -> tuple[Canvas, Picture | None]:
        """Draw the frame. Return its canvas and, unless it is a slide, its picture of the run."""
        scene, picture = self.scene, None
        if scene.card:
            canvas = draw_title_card(surface, scene.runs, self.view, scene.card)
        elif scene.image:
            canvas = draw_image_slide(surface, self.view, scene.image)
        else:
            picture = draw(surface, scene.runs, replace(self.view, pointer=pointer))
            canvas = picture.canvas
            if self.note_count:
                draw_notes(picture, scene, self.note_count)
        if self.previous:
            image = _render_cached(self.previous, surface.get_size())
            image.set_alpha(round(255 * self.previous_opacity))
            surface.blit(image, (0, 0))
        return canvas, picture


def shot_at(scene: Scene, seconds: float, previous: Shot | None, *, live: bool = False) -> Shot:
    """Return the frame `seconds` into a scene that follows the frame `previous`.

    In a `live` talk, a question shows no countdown.
    """
    duration = scene.seconds
    if seconds >= duration:
        return Shot.last_frame(scene)
    layer_count, note_count = _count_layers_and_notes(scene, seconds)
    staging = replace(scene.staging, reveal=replace(scene.view.reveal, progress=layer_count))
    if staging.asks and not live and (left := duration - seconds) < QUESTION_PAUSE_SECONDS:
        staging = replace(staging, time_left=left / QUESTION_PAUSE_SECONDS)
    playing = scene.play_seconds or duration
    clock = Clock.crossing(scene.first, scene.last, playing, seconds / playing)
    view = replace(scene.view, clock=clock, staging=staging)
    if seconds >= playing:
        view = replace(scene.final_view, staging=staging)
    if seconds < scene.words_start:
        view = replace(view, caption=scene.question, staging=replace(staging, asks=True))
    if previous is None:
        return Shot(scene, view, note_count)
    moved = _ease_in_out(seconds / min(_CAMERA_MOVE_SECONDS, duration))
    if moved < 1 and _needs_camera_move(previous, scene):
        start = fixed_camera(previous.scene.runs.views(previous.view)[0])
        end = fixed_camera(scene.runs.views(view)[0])
        view = replace(view, camera=_interpolate_camera(start, end, moved))
    opacity = 1 - _ease_in_out(seconds / min(DISSOLVE_SECONDS, duration))
    if opacity and _needs_dissolve(previous, scene):
        return Shot(scene, view, note_count, previous, opacity)
    return Shot(scene, view, note_count)


def transition_seconds(previous: Shot, scene: Scene) -> tuple[float, float]:
    """Return when a scene's dissolve ends, and when it no longer depends on the frame before it."""
    dissolve = DISSOLVE_SECONDS if _needs_dissolve(previous, scene) else 0
    return dissolve, max(
        dissolve, _CAMERA_MOVE_SECONDS if _needs_camera_move(previous, scene) else 0
    )


def _count_layers_and_notes(scene: Scene, seconds: float) -> tuple[float, float]:
    """Return how many new diagram layers and notes have appeared `seconds` into a scene."""
    (start, end), layers = scene.layer_times, len(scene.view.reveal.entering)
    layer_count = layers * (seconds - start) / (end - start) if layers else 0
    notes = len(scene.callouts)
    note_seconds = min(_NOTE_SECONDS, scene.seconds / 5 / max(notes, 1))
    note_count = (seconds - scene.notes_start) / note_seconds
    return min(max(layer_count, 0), layers), min(max(note_count, 0), notes)


def _needs_camera_move(previous: Shot, scene: Scene) -> bool:
    is_zoomed = max(previous.view.camera.zoom, scene.view.camera.zoom) > 1
    return is_zoomed and not previous.scene.is_slide


def _needs_dissolve(previous: Shot, scene: Scene) -> bool:
    """Return True if anything would appear or vanish abruptly at the start of a scene."""

    def content(each: Scene, view: ViewState, reveal: Reveal) -> object:
        staging = replace(view.staging or Staging(), reveal=reveal, asks=False, time_left=0)
        encoding = view.color_by, view.size_by, view.x, view.y
        return each.runs, each.card, each.image, view.panel, encoding, staging

    before = content(previous.scene, previous.view, previous.view.reveal.completed())
    reveal = scene.view.reveal
    after = content(scene, scene.view, reveal.completed().without(reveal.entering))
    return previous.note_count > 0 or previous.view.clock.position != scene.first or before != after


def _ease_in_out(fraction: float) -> float:
    return 1.0 if fraction > 1 - 1e-9 else fraction * fraction * (3 - 2 * fraction)


def _interpolate_camera(start: Camera, end: Camera, fraction: float) -> Camera:
    """Move each edge of the visible area linearly, so that a zoom never swings sideways."""

    def mix(one: float, other: float) -> float:
        return one + (other - one) * fraction

    start, end = (Camera() if camera.zoom == 1 else camera for camera in (start, end))
    return Camera(mix(start.x, end.x), mix(start.y, end.y), 1 / mix(1 / start.zoom, 1 / end.zoom))


@lru_cache(maxsize=1)
def _render_cached(shot: Shot, size: tuple[int, int]) -> pygame.Surface:
    surface = new_surface(size)
    shot.paint(surface)
    return surface

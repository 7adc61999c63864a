"""What a lesson shows at each instant: the clock, the camera, layers and notes, and dissolves."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import pygame

from vmt_view.playback.run_set import RunSet
from vmt_view.reveal import Reveal
from vmt_view.state.clock import Clock
from vmt_view.state.staging import Staging
from vmt_view.state.view import Camera, ViewState
from vmt_view.world.layout import fixed_camera
from vmt_viewer.lessons.notes import draw_notes
from vmt_viewer.lessons.scenes import PAUSE_SECONDS, Callout, Image, Scene, TitleCard
from vmt_viewer.lessons.slides import draw_card, draw_image
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.picture import Picture, draw

_MOVE_SECONDS = 1.5
_DISSOLVE_SECONDS = 0.4
_LAYER_SECONDS = 2
_NOTE_SECONDS = 0.4


@dataclass(frozen=True, slots=True)
class Shot:
    """A picture of a lesson. While `fading` is above 0, that much of `earlier` lies over it.

    So many of its `callouts` are `noted` so far, in the places that suit the view at `rest`.
    """

    runs: RunSet
    view: ViewState
    card: TitleCard | None = None
    image: Image | None = None
    callouts: tuple[Callout, ...] = ()
    noted: float = 0
    rest: ViewState | None = None
    earlier: "Shot | None" = None
    fading: float = 0.0

    @classmethod
    def ending(cls, scene: Scene) -> Self:
        """The picture on which a scene comes to rest."""
        view, callouts = scene.view.at(scene.last), scene.callouts
        return cls(scene.runs, view, scene.card, scene.image, callouts, len(callouts), view)

    def paint(self, surface: pygame.Surface) -> Canvas:
        return self.draw(surface)[0]

    def draw(
        self, surface: pygame.Surface, pointer: tuple[int, int] | None = None
    ) -> tuple[Canvas, Picture | None]:
        """There is no picture of the run under a card or an image."""
        picture = None
        if self.card:
            canvas = draw_card(surface, self.runs, self.view, self.card)
        elif self.image:
            canvas = draw_image(surface, self.view, self.image)
        else:
            picture = draw(surface, self.runs, replace(self.view, pointer=pointer))
            canvas = picture.canvas
            if self.noted and self.rest:
                draw_notes(picture, self.runs, self.rest, self.callouts, self.noted)
        if self.earlier:
            image = _painted(self.earlier, surface.get_size())
            image.set_alpha(round(255 * self.fading))
            surface.blit(image, (0, 0))
        return canvas, picture


def shot_of(scene: Scene, seconds: float, earlier: Shot | None, *, live: bool = False) -> Shot:
    """The picture so many seconds into a scene, when the picture before it was `earlier`.

    A question that is asked `live` shows no time running out.
    """
    shot, length = Shot.ending(scene), scene.seconds
    if seconds >= length:
        return shot
    staging, noted = _staging(scene, seconds)
    if scene.asks and not live and (left := length - seconds) < PAUSE_SECONDS:
        staging = replace(staging, time_left=left / PAUSE_SECONDS)
    clock = Clock.crossing(scene.first, scene.last, length, seconds / length)
    shot = replace(shot, view=replace(shot.view, clock=clock, staging=staging), noted=noted)
    if earlier is None:
        return shot
    moved, zooms = _smooth(seconds / min(_MOVE_SECONDS, length)), (earlier.view, shot.view)
    is_zoomed = any(view.camera.zoom > 1 for view in zooms)
    if moved < 1 and is_zoomed and not (earlier.card or earlier.image):
        start, end = (
            fixed_camera(earlier.runs.main, earlier.view),
            fixed_camera(shot.runs.main, shot.view),
        )
        shot = replace(shot, view=replace(shot.view, camera=_between(start, end, moved)))
    fading = 1 - _smooth(seconds / min(_DISSOLVE_SECONDS, length))
    if fading and _is_cut(earlier, scene):
        return replace(shot, earlier=earlier, fading=fading)
    return shot


def _staging(scene: Scene, seconds: float) -> tuple[Staging, float]:
    """With how many notes there are so far. Layers come after a dissolve, and notes after them."""
    staging, length = scene.view.staging or Staging(), scene.seconds
    layers, notes = len(staging.reveal.entering), len(scene.callouts)
    seconds -= min(_DISSOLVE_SECONDS, length / 10)
    each = min(_LAYER_SECONDS, length / 2 / max(layers, 1))
    progress = min(max(seconds / each, 0), layers)
    noted = (seconds - each * layers) / min(_NOTE_SECONDS, length / 5 / max(notes, 1))
    staging = replace(staging, reveal=replace(staging.reveal, progress=progress))
    return staging, min(max(noted, 0), notes)


def _is_cut(earlier: Shot, scene: Scene) -> bool:
    """Whether anything comes or goes at once."""

    def setting(shot: Shot, reveal: Reveal) -> object:
        view = shot.view
        staging = replace(view.staging or Staging(), reveal=reveal, asks=False, time_left=0)
        return shot.runs, shot.card, shot.image, view.panel, view.color_by, view.size_by, staging

    was, now = ((view.staging or Staging()).reveal for view in (earlier.view, scene.view))
    end, start = was.completed(), now.completed().without(now.entering)
    return (
        bool(earlier.noted)
        or earlier.view.clock.position != scene.first
        or setting(earlier, end) != setting(Shot.ending(scene), start)
    )


def _smooth(share: float) -> float:
    return 1.0 if share > 1 - 1e-9 else share * share * (3 - 2 * share)


def _between(start: Camera, end: Camera, share: float) -> Camera:
    """Each edge of what is seen moves straight to its goal, so a zoom never swings sideways."""

    def part(one: float, other: float) -> float:
        return one + (other - one) * share

    x0, y0, x1, y1 = (
        0.5 if camera.zoom == 1 else side
        for camera in (start, end)
        for side in (camera.x, camera.y)
    )
    return Camera(part(x0, x1), part(y0, y1), 1 / part(1 / start.zoom, 1 / end.zoom))


@lru_cache(maxsize=1)
def _painted(shot: Shot, size: tuple[int, int]) -> pygame.Surface:
    surface = new_surface(size)
    shot.paint(surface)
    return surface

"""What a lesson shows at each instant: the clock, the camera's move, and dissolves between cuts."""

from dataclasses import dataclass, replace
from functools import lru_cache

import pygame

from vmt_viewer.data.viewed_run import ViewedRun
from vmt_viewer.lessons.card import draw_card
from vmt_viewer.lessons.scenes import Card, Scene
from vmt_viewer.paint.canvas import Canvas, new_surface
from vmt_viewer.picture import draw
from vmt_viewer.state.clock import Clock
from vmt_viewer.state.view import Camera, ViewState
from vmt_viewer.world.stage import aimed_camera

_MOVE_SECONDS = 1.5
_DISSOLVE_SECONDS = 0.4


@dataclass(frozen=True, slots=True)
class Shot:
    """A picture of a lesson. While `fading` is above 0, that much of `earlier` lies over it."""

    run: ViewedRun
    view: ViewState
    card: Card | None = None
    earlier: "Shot | None" = None
    fading: float = 0.0

    def paint(self, surface: pygame.Surface) -> Canvas:
        if self.card:
            canvas = draw_card(surface, self.run, self.view, self.card)
        else:
            canvas = draw(surface, self.run, self.view).canvas
        if self.earlier:
            image = _painted(self.earlier, surface.get_size())
            image.set_alpha(round(255 * self.fading))
            surface.blit(image, (0, 0))
        return canvas


def shot_of(run: ViewedRun, scene: Scene, seconds: float, earlier: Shot | None) -> Shot:
    """The picture so many seconds into a scene, when the picture before it was `earlier`."""
    length = scene.end - scene.start
    view = scene.view.at(scene.last)
    if seconds < length:
        view = replace(
            view, clock=Clock.crossing(scene.first, scene.last, length, seconds / length)
        )
    if earlier is None:
        return Shot(run, view, scene.card)
    moved = _smooth(seconds / min(_MOVE_SECONDS, length))
    if moved < 1 and not earlier.card and earlier.view.camera.zoom * view.camera.zoom > 1:
        camera = _between(aimed_camera(run, earlier.view), aimed_camera(run, view), moved)
        view = replace(view, camera=camera)
    fading = 1 - _smooth(seconds / min(_DISSOLVE_SECONDS, length))
    if fading and _is_cut(earlier, scene):
        return Shot(run, view, scene.card, earlier, fading)
    return Shot(run, view, scene.card)


def _is_cut(earlier: Shot, scene: Scene) -> bool:
    looks = {(view.panel, view.color_by, view.size_by) for view in (earlier.view, scene.view)}
    return (earlier.card, earlier.view.clock.position) != (scene.card, scene.first) or len(
        looks
    ) > 1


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

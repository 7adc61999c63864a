"""What the mouse does to a run's picture: select, pan, zoom, scrub and scroll."""

import math
from typing import Any, Protocol

import pygame
from pygame import Rect

from vmt_view.playback.run_set import RunSet
from vmt_view.state.commands import Scrub
from vmt_view.state.view import ViewState
from vmt_view.world.viewport import Viewport
from vmt_viewer.picture import Picture

_DRAG_PIXELS = 5


class Steered(Protocol):
    """What the mouse needs of the player."""

    picture: Picture | None
    runs: RunSet
    view: ViewState

    def change(self, **changes: Any) -> None: ...
    def go_to(self, step: int, *, pause: bool) -> None: ...
    def select(self, selection: tuple[int, ...]) -> None: ...
    def zoom(self, notches: float, pointer: tuple[int, int], /) -> None: ...


class Mouse:
    """`grip` is what the left button holds: a time axis, the world as it was, or nothing."""

    def __init__(self, player: Steered) -> None:
        self._player = player
        self.grip: Scrub | Viewport | None = None
        self._pressed_at = (0, 0)
        self._dragged = False

    def handle(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        if event.type == pygame.MOUSEWHEEL:
            self._wheel(event.y, pointer)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self._press(pointer)
        elif event.type == pygame.MOUSEMOTION:
            self._move(pointer)
        else:
            if isinstance(self.grip, Viewport) and not self._dragged:
                self._click(pointer)
            self.grip = None

    def describe(self, pointer: tuple[int, int] | None) -> None:
        """Give the agent under the pointer a tooltip."""
        picture = self._player.picture
        world = picture.world_at(pointer) if pointer and picture else None
        if not (pointer and picture and world and self.grip is None):
            return
        if picture.layout.world.contains_point(pointer) and (ids := world.ids_at(pointer)):
            names = self._player.runs[picture.side_at(pointer)].names
            tip = f"{name} (agent {ids[0]})" if (name := names.own(ids[0])) else names.title(ids[0])
            many = f"{len(ids):,} agents. Each click selects the next."
            picture.canvas.region(Rect(pointer, (1, 1)), None, many if ids[1:] else tip)

    def _press(self, pointer: tuple[int, int]) -> None:
        picture = self._player.picture
        if picture is None:
            return
        region = picture.canvas.region_at(pointer)
        self._pressed_at, self._dragged, self.grip = pointer, False, None
        if region and isinstance(region.command, Scrub):
            self.grip = region.command
            self._move(pointer)
        elif (world := picture.world_at(pointer)) and picture.layout.world.contains_point(pointer):
            self.grip = world.viewport

    def _move(self, pointer: tuple[int, int]) -> None:
        if isinstance(self.grip, Scrub):
            self._player.go_to(self.grip.step_at(pointer[0]), pause=False)
        elif self.grip is not None:
            self._dragged |= math.dist(pointer, self._pressed_at) > _DRAG_PIXELS
            if self._dragged:
                dx, dy = pointer[0] - self._pressed_at[0], pointer[1] - self._pressed_at[1]
                self._player.change(camera=self.grip.panned_camera(dx, dy))

    def _click(self, pointer: tuple[int, int]) -> None:
        picture, selection = self._player.picture, self._player.view.selection
        world = picture and picture.world_at(pointer)
        ids = world.ids_at(pointer) if world else []
        self._player.change(side=picture.side_at(pointer) if picture else 0)
        kept = selection[:1] if pygame.key.get_mods() & pygame.KMOD_SHIFT else ()
        ids = [agent_id for agent_id in ids if agent_id not in kept]
        if selection and selection[-1] in ids:
            ids = ids[ids.index(selection[-1]) + 1 :] or ids
        self._player.select((*kept, *ids[:1]))

    def _wheel(self, notches: int, pointer: tuple[int, int]) -> None:
        picture, player = self._player.picture, self._player
        if picture and picture.panel and picture.panel.rect.collidepoint(pointer):
            scroll = player.view.scroll - notches * picture.canvas.px(40)
            player.change(scroll=min(max(scroll, 0), picture.panel.overflow))
        elif picture and picture.layout.world.contains_point(pointer):
            player.zoom(min(max(notches, -10), 10) * 0.6, pointer)

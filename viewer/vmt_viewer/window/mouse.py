"""Mouse input on a run's picture: selecting, panning, zooming, scrubbing and scrolling."""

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


class MouseTarget(Protocol):
    """The part of `Player` that mouse input uses."""

    picture: Picture | None
    runs: RunSet
    view: ViewState

    def change(self, **changes: Any) -> None:
        """Replace fields of the view state."""

    def go_to(self, step: int, *, pause: bool) -> None: ...
    def select(self, selection: tuple[int, ...]) -> None: ...
    def zoom(self, notches: float, pointer: tuple[int, int], /) -> None:
        """Zoom the map in by `notches` of the wheel, or out if negative, around `pointer`."""


class Mouse:
    """Handles mouse events. `dragged` is the time axis or the map being dragged, if any."""

    def __init__(self, player: MouseTarget) -> None:
        self._player = player
        self.dragged: Scrub | Viewport | None = None
        self._pressed_at = (0, 0)
        self._has_moved = False

    def handle(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        picture = self._player.picture
        if event.type == pygame.MOUSEMOTION:
            self._handle_move(pointer)
        elif event.type == pygame.MOUSEBUTTONUP:
            if picture and isinstance(self.dragged, Viewport) and not self._has_moved:
                self._handle_click(picture, pointer)
            self.dragged = None
        elif picture and event.type == pygame.MOUSEWHEEL:
            self._handle_wheel(picture, event.y, pointer)
        elif picture:
            self._handle_press(picture, pointer)

    def add_tooltip(self, pointer: tuple[int, int] | None) -> None:
        """Give the agent under the pointer a tooltip."""
        picture = self._player.picture
        world = picture.world_at(pointer) if pointer and picture else None
        if not (pointer and picture and world and self.dragged is None):
            return
        if picture.layout.world.contains_point(pointer) and (ids := world.ids_at(pointer)):
            names = self._player.runs[picture.side_at(pointer)].names
            name = names.unique_name(ids[0])
            tip = f"{name} (agent {ids[0]})" if name else names.title(ids[0])
            many = f"{len(ids):,} agents. Each click selects the next."
            picture.canvas.region(Rect(pointer, (1, 1)), None, many if ids[1:] else tip)

    def _handle_press(self, picture: Picture, pointer: tuple[int, int]) -> None:
        region = picture.canvas.region_at(pointer)
        self._pressed_at, self._has_moved, self.dragged = pointer, False, None
        if region and isinstance(region.command, Scrub):
            self.dragged = region.command
            self._handle_move(pointer)
        elif (world := picture.world_at(pointer)) and picture.layout.world.contains_point(pointer):
            self.dragged = world.viewport

    def _handle_move(self, pointer: tuple[int, int]) -> None:
        if isinstance(self.dragged, Scrub):
            self._player.go_to(self.dragged.step_at(pointer[0]), pause=False)
        elif self.dragged is not None:
            self._has_moved |= math.dist(pointer, self._pressed_at) > _DRAG_PIXELS
            if self._has_moved:
                dx, dy = pointer[0] - self._pressed_at[0], pointer[1] - self._pressed_at[1]
                self._player.change(camera=self.dragged.panned_camera(dx, dy))

    def _handle_click(self, picture: Picture, pointer: tuple[int, int]) -> None:
        world, selection = picture.world_at(pointer), self._player.view.selection
        ids = world.ids_at(pointer) if world else []
        self._player.change(side=picture.side_at(pointer))
        kept = selection[:1] if pygame.key.get_mods() & pygame.KMOD_SHIFT else ()
        ids = [agent_id for agent_id in ids if agent_id not in kept]
        if selection and selection[-1] in ids:
            ids = ids[ids.index(selection[-1]) + 1 :] or ids
        self._player.select((*kept, *ids[:1]))

    def _handle_wheel(self, picture: Picture, notches: int, pointer: tuple[int, int]) -> None:
        player = self._player
        if picture.panel and picture.panel.rect.collidepoint(pointer):
            scroll = player.view.scroll - notches * picture.canvas.px(40)
            player.change(scroll=min(max(scroll, 0), picture.panel.overflow))
        elif picture.layout.world.contains_point(pointer):
            player.zoom(min(max(notches, -10), 10) * 0.6, pointer)

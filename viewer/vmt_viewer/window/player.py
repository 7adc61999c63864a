"""The screen that plays a run: its view state, and what each action does to that state."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pygame

from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job
from vmt_recorder.run import find_next_event, no_event_message
from vmt_view.playback.run_set import RunSet
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.side_panel import current_panel, panel_for_selection
from vmt_view.state.commands import Command, OpenSection, Press, Scrub, SetEncoding, Show
from vmt_view.state.view import HEAT_MAPS, OVERLAYS, TEXT_SIZES, Camera, ViewState
from vmt_viewer.paint.canvas import Canvas
from vmt_viewer.panels.code import RUN_CODE, STOP_CODE
from vmt_viewer.panels.notices import all_tabs
from vmt_viewer.panels.search_bar import END_SEARCH
from vmt_viewer.picture import Picture, draw
from vmt_viewer.video.film import RunStill, Still
from vmt_viewer.window.finding import Finder
from vmt_viewer.window.keyboard import action_for
from vmt_viewer.window.marks import Marks
from vmt_viewer.window.mouse import Mouse
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_REFRESH_SECONDS = 0.25
_LOADING_SECONDS = 0.008
_ZOOM_STEP = 1.4
_NO_COMPARISON = "That is for two runs side by side: vmt-playback A --compare B."


class Player:
    """The screen that plays a `RunSet`. `view` decides the picture; `picture` is the last drawn."""

    def __init__(self, shell: Shell, runs: RunSet, view: ViewState) -> None:
        self.shell, self.runs, self.view = shell, runs, view
        self.picture: Picture | None = None
        self._mouse, self._finder, self._marks = Mouse(self), Finder(self), Marks(self)
        self._seconds_since_refresh = 0.0
        self._markers_drawn = runs.searches.markers
        self._actions = self._time_actions() | self._view_actions()

    @property
    def run(self) -> ViewedRun:
        """The main run, whose frames the clock counts."""
        return self.runs.main

    @property
    def still(self) -> Still:
        """The current picture, in a form that can be painted again for a screenshot."""
        return RunStill(self.runs, self.view)

    def paint(self, surface: pygame.Surface, pointer: tuple[int, int] | None) -> Canvas:
        self.picture = picture = draw(surface, self.runs, replace(self.view, pointer=pointer))
        self._mouse.add_tooltip(pointer)
        if picture.panel and self.view.scroll > picture.panel.overflow:
            self.change(scroll=picture.panel.overflow)
            return self.paint(surface, pointer)
        return picture.canvas

    def key(self, name: str) -> None:
        """Perform the action that the named key is bound to, if any."""
        if action := action_for(name):
            self.do(Press(action.name))

    def do(self, command: Command) -> None:
        """Carry out a command from a key or a click, such as an action or a jump to a step."""
        if isinstance(command, Press):
            self._actions[command.action]()
        elif isinstance(command, SetEncoding):
            self.change(**{command.channel: command.name})
            if command.channel in ("x", "y"):
                self.change(camera=Camera())
        elif isinstance(command, OpenSection):
            self.change(code_section=command.key)
        elif isinstance(command, Show):
            if command.step is not None:
                self.go_to(command.step)
            if command.selection is not None:
                self.select(command.selection)
            if command.panel is not None:
                self.change(panel=command.panel, scroll=0)
            if command.attribute is not None:
                self.change(attribute=command.attribute or None)

    def mouse(self, event: pygame.event.Event, pointer: tuple[int, int]) -> None:
        """Handle a mouse event that no button has handled."""
        self._mouse.handle(event, pointer)

    def tick(self, seconds: float) -> bool:
        """Advance playback and loading by `seconds`. Return True if the picture may differ."""
        runs, before = self.runs, self.view
        changed = self._announce_markers()
        self._seconds_since_refresh += seconds
        for run in runs:
            changed |= run.code_reports.poll() | (run.loader.busy or run.accounts.poll())
            run.loader.work(_LOADING_SECONDS if self.view.clock.playing else 4 * _LOADING_SECONDS)
        if self._seconds_since_refresh >= _REFRESH_SECONDS:
            self._seconds_since_refresh = 0
            changed |= self._refresh_runs()
        if not isinstance(self._mouse.dragged, Scrub):
            self._advance(seconds)
        return changed or self.view != before

    def close(self) -> None:
        self.runs.close()

    def play(self, runs: RunSet, view: ViewState) -> None:
        """Switch to this view, which may be of other runs."""
        self.runs, self.view = runs, view

    def change(self, **fields: Any) -> None:
        """Replace fields of the view state."""
        self.view = replace(self.view, **fields)

    def go_to(self, step: int, *, pause: bool = True) -> None:
        clock = self.view.clock.paused() if pause else self.view.clock
        self.change(clock=clock.seek(self.run.index_of(step), self.run.last_position))

    def select(self, selection: tuple[int, ...]) -> None:
        """Select agents, and bring up the side panel that suits them."""
        panel = panel_for_selection(self.runs, self.view, selection)
        self.change(selection=selection, panel=panel, scroll=0, code_section=None)

    def zoom(self, notches: float, fixed: tuple[int, int] | None = None) -> None:
        """Zoom the map in, or out if `notches` is negative, keeping the pixel `fixed` still."""
        if world := self.picture and self.picture.world_at(fixed or (-1, -1)):
            viewport, follow = world.viewport, self.view.camera.follow
            # Several notches may come between two pictures.
            factor = _ZOOM_STEP**notches * max(self.view.camera.zoom, 1) / viewport.zoom
            camera = viewport.zoomed_camera(factor, fixed or viewport.box.center)
            self.change(camera=replace(camera, follow=follow))

    def _announce_markers(self) -> bool:
        """Tell the user of any anomalies just found. Return True if there are new markers."""
        markers, known = self.runs.searches.markers, self._markers_drawn
        self._markers_drawn = markers
        news = [] if markers is known else [m.text for m in markers if m.text and m not in known]
        if news and self.view.controls:
            self.shell.say(
                f"{self.runs.prefix_for(self.run)}{' '.join(news[:2])} See the timeline."
            )
        return markers is not known

    def _refresh_runs(self) -> bool:
        """Read new steps of live runs, and search ended runs for events. True means redraw."""
        in_place = [run for run in self.runs if not run.replaced]
        changed = self.runs.refresh()
        for run in in_place:
            if run.replaced and not self.view.controls:
                self.shell.say(self.runs.prefix_for(run) + run.notices()[0])
        if not self.runs.growing:
            self.runs.searches.start()
        return changed

    def _advance(self, seconds: float) -> None:
        """Advance the clock. Beside a fork that is still being recorded, wait for its next step."""
        run = self.run
        awaited = self.runs if self.runs.fork_comparison else [run]
        growing = [each for each in awaited if each.growing]
        last = min((run.index_of(each.last_step) for each in growing), default=run.last_position)
        self.change(clock=self.view.clock.advanced(seconds, last, growing=bool(growing)))

    @property
    def _current_step(self) -> int:
        return self.run.step_at(self.view.clock.frame)

    def _time_actions(self) -> dict[str, Callable[[], None]]:
        """Return the handler of each action that plays, seeks or bookmarks, by its name."""
        return {
            "play": partial(self._play_or_pause, reverse=False),
            "reverse": partial(self._play_or_pause, reverse=True),
            "forward": partial(self._step_by, 1),
            "back": partial(self._step_by, -1),
            "forward_ten": partial(self._step_by, 10),
            "back_ten": partial(self._step_by, -10),
            "faster": lambda: self.change(clock=self.view.clock.with_speed_shifted(1)),
            "slower": lambda: self.change(clock=self.view.clock.with_speed_shifted(-1)),
            "normal_speed": lambda: self.change(clock=replace(self.view.clock, speed=1.0)),
            "loop": self._mark_loop,
            "first": lambda: self.go_to(self.run.first_step),
            "last": self._go_to_end,
            "go_to": lambda: self.shell.ask(Prompt("Go to step", self._go_to_typed_step)),
            "find": self._finder.ask,
            END_SEARCH: self._finder.clear,
            "next_event": partial(self._seek_event, backwards=False),
            "previous_event": partial(self._seek_event, backwards=True),
            "divergence": self._seek_divergence,
            "add_bookmark": self._marks.add_bookmark,
            "remove_bookmark": self._marks.remove_bookmark,
            "next_mark": partial(self._marks.seek, 1),
            "previous_mark": partial(self._marks.seek, -1),
        }

    def _view_actions(self) -> dict[str, Callable[[], None]]:
        """Return the handler of each action that changes what is shown, by its name."""
        return {
            "next_agent": partial(self._select_next_agent, 1),
            "previous_agent": partial(self._select_next_agent, -1),
            "deselect": self._deselect,
            RUN_CODE: self._run_code,
            STOP_CODE: lambda: self._focused_run.code_reports.stop(),
            "follow": self._toggle_camera_follow,
            "other_side": self._inspect_other_run,
            "zoom_in": partial(self.zoom, 1),
            "zoom_out": partial(self.zoom, -1),
            "fit": lambda: self.change(camera=Camera()),
            "pan_left": partial(self._pan, 1, 0),
            "pan_right": partial(self._pan, -1, 0),
            "pan_up": partial(self._pan, 0, 1),
            "pan_down": partial(self._pan, 0, -1),
            **{name: partial(self._toggle_overlay, name) for name in OVERLAYS},
            "heat": self._next_heat_map,
            "panel": self._next_panel,
            "present": self._toggle_controls,
            "larger_text": partial(self._change_text_size, 1),
            "smaller_text": partial(self._change_text_size, -1),
        }

    def _play_or_pause(self, *, reverse: bool) -> None:
        clock, run = self.view.clock, self.run
        if clock.playing and (clock.reverse or not reverse):
            clock = clock.paused()
        else:
            clock = clock.started(run.last_position, reverse=reverse, growing=run.growing)
        self.change(clock=clock)

    def _step_by(self, frames: int) -> None:
        self.change(clock=self.view.clock.stepped(frames, self.run.last_position))

    def _go_to_end(self) -> None:
        end, is_live = float(self.run.last_position), self.run.growing
        self.change(clock=replace(self.view.clock, position=end, live=is_live, playing=is_live))

    def _mark_loop(self) -> None:
        """Set the playback loop's start, then its end, then clear it, on successive calls."""
        self.change(clock=self.view.clock.with_loop_marked())
        loop = self.view.clock.loop
        if loop is None:
            self.shell.say("Loop cleared.")
        elif loop.last is None:
            self.shell.say("The loop starts here. Go to its end, and press L again.")
        else:
            first, last = self.run.step_at(loop.first), self.run.step_at(loop.last)
            self.shell.say(f"Looping steps {first:,} to {last:,}. L clears the loop.")

    def _go_to_typed_step(self, text: str) -> str | None:
        first, last = self.run.first_step, self.run.last_step
        digits = re.sub(r"[,_\s]", "", text)
        if not (digits.isdecimal() and first <= int(digits) <= last):
            return f"Type a step from {first:,} to {last:,}."
        self.go_to(int(digits))
        if skipped := self.run.missing_step_notice(int(digits)):
            self.shell.say(skipped)
        return None

    def _seek_event(self, *, backwards: bool) -> None:
        """Go to the next match, the selected agent's next event, or a trade, birth or death."""
        if self.view.where:
            self._finder.seek(backwards=backwards)
            return
        agent = self.view.agent

        def search() -> Job[None]:
            try:
                step = yield from find_next_event(
                    self.run, self._current_step, agent, backwards=backwards
                )
            except RecordingError as error:
                self.shell.say(str(error))
                return
            if step is not None:
                self.go_to(step)
            else:
                self.shell.say(no_event_message(self.run, agent, backwards=backwards))

        self.run.loader.start("event", search())
        self.run.loader.work(4 * _LOADING_SECONDS)

    def _seek_divergence(self) -> None:
        """Go to the first step at which the two compared runs differ."""
        searches = self.runs.searches

        def seek_when_found() -> Job[None]:
            while not searches.has_compared:
                time.sleep(0.001)
                yield
            if searches.divergence is None:
                self.shell.say(searches.problem or "The runs agree at every step that both hold.")
            else:
                self.go_to(searches.divergence)

        if self.runs.compared is None:
            self.shell.say(_NO_COMPARISON)
        else:
            searches.start()
            self.run.loader.start("event", seek_when_found())

    @property
    def _focused_run(self) -> ViewedRun:
        return self.runs[self.runs.focused_side(self.view)]

    def _run_code(self) -> None:
        """Run the script that is on offer, or go on after a replay was cancelled."""
        self.change(clock=self.view.clock.paused())
        try:
            self.runs.accept_offered_code(self._focused_run)
        except RecordingError as error:
            self.shell.say(str(error))

    def _inspect_other_run(self) -> None:
        if self.runs.compared is None:
            self.shell.say(_NO_COMPARISON)
        else:
            self.change(side=1 - self.view.side)

    def _select_next_agent(self, direction: int) -> None:
        frame, agent = self.run.frame_at(self.view.clock.frame), self.view.agent
        if frame is not None and len(frame.agents):
            matches = self.run.matches(self.view.where)
            found = matches.agents_at(frame.step) if matches else None
            ids = np.sort(frame.agents.id if found is None or not len(found) else found)[
                ::direction
            ]
            beyond = ids if agent is None else ids[ids > agent if direction > 0 else ids < agent]
            self.select((int(beyond[0] if len(beyond) else ids[0]),))

    def _deselect(self) -> None:
        if not self.view.selection:
            self._finder.clear()
            self.change(controls=True)
        if self.view.camera.follow:
            self._pan(0, 0)
        self.select(())

    def _toggle_camera_follow(self) -> None:
        camera = self.view.camera
        if camera.follow:
            self._pan(0, 0)
        elif self.view.selection:
            self.change(camera=replace(camera, follow=True, zoom=max(camera.zoom, 2)))
        else:
            self.shell.say("Select an agent first, and C will follow it.")

    def _pan(self, across: int, down: int) -> None:
        if self.picture and self.picture.world:
            viewport = self.picture.world.viewport
            reach = viewport.box.height / 10
            self.change(camera=viewport.panned_camera(across * reach, down * reach))

    def _toggle_overlay(self, overlay: str) -> None:
        self.change(overlays=self.view.overlays ^ {overlay})
        if overlay == "sight" and overlay in self.view.overlays and not self.view.selection:
            self.shell.say("Select an agent to see how far it sees.")
        elif overlay == "differences" and self.runs.fork_comparison is None:
            self.shell.say("These rings are for a run beside its fork. W makes one.")
        elif overlay == "links" and not self.runs.views(self.view)[0].arrangement.links.names:
            self.shell.say("The agents of this run have no links.")

    def _next_heat_map(self) -> None:
        if self.runs.views(self.view)[0].arrangement.is_invented:
            self.shell.say("A heat map needs the agents’ own positions, and these are not.")
            return
        overlays = self.view.overlays
        after = {"trade-map"} if "visits" in overlays else {"visits"}
        others = overlays - HEAT_MAPS
        self.change(overlays=others if "trade-map" in overlays else others | after)

    def _next_panel(self) -> None:
        panels = [*all_tabs(self.runs, replace(self.view, panel=None)), None]
        shown = current_panel(self.runs, self.view)
        index = panels.index(shown) if shown in panels else -1
        self.change(panel=panels[(index + 1) % len(panels)], scroll=0)

    def _change_text_size(self, notches: int) -> None:
        size = min(max(round(self.view.text_size + notches / 10, 2), TEXT_SIZES[0]), TEXT_SIZES[1])
        self.change(text_size=size)
        self.shell.say(f"Text size {size:g}")

    def _toggle_controls(self) -> None:
        self.change(controls=not self.view.controls)
        if not self.view.controls:
            self.shell.say("P brings the controls back.")

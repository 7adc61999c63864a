"""The window's bookmarks, and going from one mark of the timeline to the next."""

from functools import partial

from vmt_recorder.errors import RecordingError
from vmt_viewer.window.finding import PlayerInShell
from vmt_viewer.window.popups import Prompt


class Marks:
    """Edits the bookmarks of a player's run, and seeks its marks."""

    def __init__(self, player: PlayerInShell) -> None:
        self._player = player

    def seek(self, direction: int) -> None:
        """Go to the next (1) or previous (-1) bookmark, phase or other timeline marker."""
        player, runs = self._player, self._player.runs
        steps = [marker.step for marker in (*runs.main.bookmarks.markers, *runs.searches.markers)]
        steps += [step for step, _, _ in runs.named_steps(player.view.theme)]
        now, index_of = player.view.clock.frame, runs.main.index_of
        beyond = [step for step in steps if (index_of(step) - now) * direction > 0]
        if beyond:
            player.go_to(min(beyond, key=lambda step: step * direction), pause=True)
        else:
            when = "later" if direction > 0 else "earlier"
            player.shell.say(f"There is no {when} bookmark or phase.")

    def add_bookmark(self) -> None:
        player = self._player
        player.change(clock=player.view.clock.paused())
        step, name = self._current_bookmark()
        question = f"Name the bookmark at step {step:,}"
        player.shell.ask(Prompt(question, partial(self._set_bookmark, step), name or ""))

    def remove_bookmark(self) -> None:
        step, name = self._current_bookmark()
        if name is None:
            self._player.shell.say("There is no bookmark at this step.")
        else:
            self._set_bookmark(step, None)

    def _current_bookmark(self) -> tuple[int, str | None]:
        """Return the step that is shown, and the name of its bookmark if it has one."""
        run = self._player.runs.main
        step = run.step_at(self._player.view.clock.frame)
        return step, run.bookmarks.name_at(step)

    def _set_bookmark(self, step: int, name: str | None) -> None:
        run = self._player.runs.main
        try:
            run.require_in_place("The bookmark is not saved.")
            run.bookmarks.set_name(step, name)
        except RecordingError as error:
            self._player.shell.say(str(error))

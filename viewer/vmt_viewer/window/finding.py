"""The window's search box, and going from one match of its condition to the next."""

from typing import Protocol

from vmt_recorder.conditions import MAX_CONDITION_LENGTH, Matches
from vmt_recorder.errors import RecordingError
from vmt_recorder.progress import Job
from vmt_viewer.window.mouse import MouseTarget
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_HINT = 'Such as  money < 0 and kind == "Firm",  change(state)  or  sum(money) < 100'
_WAIT_SECONDS = 0.03


class PlayerInShell(MouseTarget, Protocol):
    """A player that can also show messages and ask questions."""

    shell: Shell


class Finder:
    """Sets a player's condition and seeks its matches, which load in the background."""

    def __init__(self, player: PlayerInShell) -> None:
        self._player = player

    def ask(self) -> None:
        """Open the search box, with the present condition in it."""
        text = self._player.view.where or ""
        prompt = Prompt("Find", self._accept, text, max_length=MAX_CONDITION_LENGTH, hint=_HINT)
        self._player.shell.ask(prompt)

    def clear(self) -> None:
        """Drop the condition, and stop any search for it."""
        player = self._player
        for run in player.runs if player.view.where else ():
            run.loader.cancel(run.matches(player.view.where))
        player.change(where=None)

    def seek(self, *, backwards: bool = False, from_start: bool = False) -> None:
        """Go to the next match, the previous one or the first, as soon as it has been found."""
        player, run = self._player, self._player.runs.main
        where, position = player.view.where, player.view.clock.frame
        now = -1 if from_start else run.step_at(position)

        def seek_when_found(matches: Matches) -> Job[None]:
            while matches in run.loader and (
                matches.loaded_through < now if backwards else matches.next_step(now) is None
            ):
                yield
            clock = player.view.clock
            # The user may have moved on while a long search ran.
            if player.view.where != where or not (clock.playing or clock.frame == position):
                return
            if (step := matches.next_step(now, backwards=backwards)) is not None:
                player.go_to(step, pause=True)
            elif not from_start:
                none = f"There is no {'earlier' if backwards else 'later'} match."
                player.shell.say(matches.problem or none)

        if matches := run.matches(where):
            run.loader.start("event", seek_when_found(matches))
            run.loader.work(_WAIT_SECONDS)

    def _accept(self, text: str) -> str | None:
        """Start a search, and return what is wrong with its condition if that is known at once."""
        self.clear()
        try:
            matches = self._player.runs.main.matches(text)
        except RecordingError as error:
            return str(error)
        if matches:
            self._player.change(where=text)
            self.seek(from_start=True)
            if matches.problem:
                self.clear()
        return matches.problem if matches else None

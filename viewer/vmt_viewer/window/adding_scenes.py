"""Adding the window's view to a lesson as a scene, after copying the lesson if it is shipped."""

from collections.abc import Callable
from pathlib import Path

from vmt_lessons import capturing
from vmt_lessons.copying import copy_paths, new_copy, unused_copy_stem
from vmt_lessons.course import shipped_lessons
from vmt_lessons.scenarios import ScenarioSource
from vmt_recorder.errors import RecordingError
from vmt_viewer.window.opening import PendingOpens
from vmt_viewer.window.player import Player
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.presenter import Presenter
from vmt_viewer.window.screen import Shell


class SceneAdder:
    """Asks for captions and adds scenes."""

    def __init__(
        self, shell: Shell, pending: PendingOpens, scenarios: ScenarioSource | None
    ) -> None:
        self._shell, self._pending, self._scenarios = shell, pending, scenarios

    def ask(self, player: Player, presenter: Presenter | None) -> None:
        """Ask for a caption, and add the view to the open lesson or else to one for its run."""
        runs, view, file = player.runs, player.view, presenter.lesson.file if presenter else None
        path = file.path if file else capturing.default_lesson_path(runs)

        def add_to(lesson: Path, caption: str) -> int:
            known = file.recordings.paths if file else {}
            return capturing.add_scene(lesson, runs, view, caption, known)

        def add(caption: str) -> None:
            self._shell.say(f"Added scene {add_to(path, caption)} to {path}")

        if presenter is None or path not in shipped_lessons().values():
            self._ask_for_caption(path, add)
        elif self._scenarios and not self._pending.waiting_for:
            self._ask_with_copy(self._scenarios.scenario_file(path.stem), add_to, player, presenter)

    def _ask_with_copy(
        self,
        scenario: Path,
        add_to: Callable[[Path, str], int],
        player: Player,
        presenter: Presenter,
    ) -> None:
        """Ask for a caption, add the scene to a new copy of a shipped lesson, and open the copy."""

        def add(caption: str) -> None:
            with new_copy(scenario, unused_copy_stem(scenario.stem)) as copy:
                number = add_to(copy, caption)
            # The copy opens on what the screen shows: a scene of the lesson, or else the new one.
            is_presenting = player is presenter and not presenter.exploring
            scene = presenter.lesson.scenes[presenter.index].number if is_presenting else number
            message = f"Added scene {number} to your own copy, which is now open: {copy.absolute()}"
            self._pending.open_lesson(copy, scene, message)

        context = "This lesson is built in, so the scene goes into a copy in the working folder."
        self._ask_for_caption(copy_paths(unused_copy_stem(scenario.stem))[1], add, context)

    def _ask_for_caption(self, lesson: Path, add: Callable[[str], None], context: str = "") -> None:
        def accept(caption: str) -> str | None:
            try:
                add(caption)
            except (RecordingError, ValueError) as error:
                return str(error)
            return None

        question = f"Caption of a new scene in {lesson.name}"
        self._shell.ask(Prompt(question, accept, max_length=200, context=context))

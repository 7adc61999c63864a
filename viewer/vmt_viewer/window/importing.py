"""Importing the tables that are dropped on the window or chosen on the start screen."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from vmt_recorder.errors import RecordingError
from vmt_recorder.run import RunFiles
from vmt_recorder.signatures import TABLE_SUFFIXES
from vmt_recorder.tables import ChoiceNeededError, ImportOptions
from vmt_view.state.view import ViewState
from vmt_viewer.window.popups import Prompt
from vmt_viewer.window.screen import Shell

_CLASS_TABLES = "traders", "trades"
_STOP_SECONDS = 0.5


class RunningImport(Protocol):
    """An import in the background. Once `finished`, it has `runs`, a `question` or an `error`."""

    @property
    def finished(self) -> bool: ...

    @property
    def runs(self) -> list[Path]:
        """The `.vmtplay` that was written and then, for a class's market, that of its robots."""

    @property
    def summary(self) -> str:
        """A sentence on what the files were read as."""

    @property
    def question(self) -> ChoiceNeededError | None: ...

    @property
    def error(self) -> str | None: ...

    def stop(self, seconds: float | None = None) -> None: ...


Importer = Callable[[Sequence[Path], ImportOptions], RunningImport]
"""A function that starts importing files into the folder of recordings."""


def is_importable(path: Path) -> bool:
    """Return whether a path is a table or a folder, which the window imports before playing."""
    return path.suffix.lower() in TABLE_SUFFIXES or path.is_dir()


class Imports:
    """Imports files in the background, asks what is needed to read them, and opens the run."""

    def __init__(self, window: Shell, importer: Importer | None) -> None:
        self._window, self._importer = window, importer
        self._running: RunningImport | None = None
        self._files: list[Path] = []
        self._options = ImportOptions()
        self._asked_for_table: Prompt | None = None

    @property
    def waiting_for(self) -> str | None:
        """A message on the import that is under way, or None."""
        return None if self._running is None else f"Importing {self._files[0].name}…"

    def start(self, files: Sequence[Path], open_prompt: Prompt | None) -> None:
        """Import files. While a class's other table is being asked for, they are the answer."""
        is_answer = open_prompt is not None and open_prompt is self._asked_for_table
        self._begin([*self._files, *files] if is_answer else list(files), ImportOptions())

    def poll(self) -> bool:
        """Act on the result of an import that has ended. Return True if there was one."""
        if (done := self._running) is None or not done.finished:
            return False
        self._running = None
        if done.question is not None:
            self._ask(done.question)
        elif done.runs:
            self._open(done)
        else:
            self._window.say(done.error or "")
        return True

    def close(self) -> None:
        if self._running is not None:
            self._running.stop(_STOP_SECONDS)
        self._running = None

    def _begin(self, files: list[Path], options: ImportOptions) -> None:
        self.close()
        if self._importer is None:
            self._window.say("Tables open in the program vmt-playback.")
        else:
            self._files, self._options = files, options
            self._running = self._importer(files, options)

    def _ask(self, question: ChoiceNeededError) -> None:
        def accept(answer: str) -> str | None:
            try:
                if question.option in _CLASS_TABLES and answer:
                    other = Path(answer.strip("\"'")).expanduser()
                    self._begin([*self._files, self._files[0].parent / other], self._options)
                else:
                    self._begin(self._files, self._options.with_answer(question.option, answer))
            except (RecordingError, RuntimeError) as error:
                return str(error)
            return None

        prompt = Prompt(question.question, accept, max_length=1000, context=question.cause)
        self._asked_for_table = prompt if question.option in _CLASS_TABLES else None
        self._window.ask(prompt)

    def _open(self, done: RunningImport) -> None:
        """Show the run that an import wrote, beside its robots if it has any."""
        run, *robots = done.runs
        try:
            beside = RunFiles.open(robots[0]) if robots else None
            self._window.open(RunFiles.open(run), lambda runs: ViewState(), beside)
            self._window.say(f"{done.summary} Saved as {run}.")
        except RecordingError as error:
            self._window.say(str(error))

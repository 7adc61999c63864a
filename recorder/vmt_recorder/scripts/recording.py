"""Recording the models that a script steps, and telling the user what became of them."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from vmt_recorder.capture.observer import (
    SimulationObserver,
    find_observer,
    observer_output,
    saved_files,
    unwrap_host,
)
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.saved_methods import intercept_function
from vmt_recorder.scripts.advice import describe_missed_steps, explain_no_model
from vmt_recorder.scripts.chance import fix_chance
from vmt_recorder.scripts.destinations import ScriptDestinations
from vmt_recorder.scripts.execution import run_as_main
from vmt_recorder.scripts.finder import ModelFinder
from vmt_recorder.scripts.loading import SourceLoader
from vmt_recorder.scripts.named_function import NamedFunctionFinder
from vmt_recorder.scripts.script import SCRIPT_KEY, Script
from vmt_recorder.scripts.step_methods import StepMethodFinder
from vmt_recorder.signatures import strip_run_suffix
from vmt_recorder.wording import describe_saved_recording, format_command

MAX_RUNS = 10


class ScriptRecorder:
    """Runs one script in this process, which it takes over, and records each model that it steps.

    The constructor raises `RecordingError` for whatever can be refused before the script runs.
    """

    def __init__(
        self, script: Script, stem: Path | None, *, level: str | None = None, force: bool = False
    ) -> None:
        _check_runnable(Path(script.path))
        self.destinations = ScriptDestinations(script, stem, level, force)
        self.on_recording: Callable[[SimulationObserver], None] = lambda observer: None
        """Receives each recording when it has its first frame."""
        self._script, self._description = script, script.describe()
        self._finder: ModelFinder = (
            StepMethodFinder(self)
            if script.every is None
            else NamedFunctionFinder(self, script.every, Path(script.path).stem)
        )
        self._loader = SourceLoader(self._finder)
        self._recordings: list[SimulationObserver] = []
        self._open: dict[int, tuple[SimulationObserver, int]] = {}
        """Each open recording and the number of its run, by the model's `id`."""
        self._run_count = 0
        self._undo = ExitStack()
        self._has_failed = self._records_itself = False
        self._pid, self._folder, self._stderr = os.getpid(), Path.cwd(), sys.stderr

    def run(self) -> None:
        """Run the script, and let its exception through. The recordings end with the process."""
        fix_chance(self._script.seed)
        self._give_way_to_own_recordings()
        # Registered before the script's exit handlers, this runs after them.
        atexit.register(self._finish)
        sys.meta_path.insert(0, self._loader)
        try:
            run_as_main(self._script, self._loader.compile_script)
        except BaseException as error:
            self._has_failed = not (isinstance(error, SystemExit) and not error.code)
            raise

    def begin_run(self, model: Any, step_method: str | None) -> None:
        """Start recording a model. A failure is reported, and never reaches the script."""
        self._run_count = number = self._run_count + 1
        if number > MAX_RUNS:
            self._finder.stop()
            return
        chosen = []

        def destination(_: object) -> Any:
            chosen.append(self.destinations.choose(number))
            return chosen[0]

        adapter = partial(ObjectAdapter, step_method=step_method) if step_method else None
        try:
            observer = start_recording(
                model, destination, adapter, about=self._metadata(number), quiet=number > 1
            )
        except RecordingError as error:
            for each in chosen:
                each.release_claim()
            self._say(f"Error: {error}")
            return
        self._recordings.append(observer)
        self._open[id(model)] = observer, number
        self.on_recording(observer)

    def end_run(self, model: Any) -> None:
        """Finish a model's recording, if it has an open one."""
        if id(model) in self._open:
            observer, number = self._open.pop(id(model))
            if observer.recording_enabled:
                # The script may have imported more of its modules since the first step.
                observer_output(observer).update_metadata(self._metadata(number))
            observer.recording_close()

    def _metadata(self, run_number: int | None) -> dict[str, Any]:
        sources = self._loader.source_hashes()
        return {SCRIPT_KEY: self._description | {"run_number": run_number, "sources": sources}}

    def _give_way_to_own_recordings(self) -> None:
        """Leave a model to a script that calls `record` itself, and store the seed there too."""

        def before_lookup(find: Callable[..., Any], args: Any, kwargs: Any) -> Any:
            model = unwrap_host(*args, *kwargs.values())
            self._finder.ignore(model)
            self.end_run(model)
            return find(*args, **kwargs)

        def start(start: Callable[..., Any], args: Any, kwargs: Any) -> Any:
            about = kwargs.get("about") or {}
            if SCRIPT_KEY not in about and self._pid == os.getpid():
                self._records_itself = True
                kwargs = kwargs | {"about": {**about, **self._metadata(None)}}
            return start(*args, **kwargs)

        for function, interceptor in ((find_observer, before_lookup), (start_recording, start)):
            self._undo.callback(intercept_function(cast(FunctionType, function), interceptor))

    def _finish(self) -> None:
        if self._pid != os.getpid():
            return
        self._finder.stop()
        self._undo.close()
        # The script's last words come first, also where both streams go to one file.
        with suppress(OSError, ValueError, AttributeError):
            sys.stdout.flush()
        for observer in self._recordings:
            self.end_run(observer.coordinator)
        saved = [path for observer in self._recordings for path in saved_files(observer)]
        for message in self._closing_messages(saved):
            self._say(message)

    def _closing_messages(self, saved: list[Path]) -> Iterator[str]:
        script, count = self._script, self._run_count
        for path in saved:
            yield describe_saved_recording(path).replace(str(path), str(self._shorten(path)), 1)
        if count > MAX_RUNS:
            yield (
                f"{script.name} made more than {MAX_RUNS} runs, and only the first "
                f"{MAX_RUNS} were recorded. To choose others, put `vmt_playback.record(model)` "
                "around their steps."
            )
        elif count > 1:
            yield f"{script.name} made {count} runs. They are recorded apart, in that order."
        if saved:
            yield from describe_missed_steps(self._finder)
        if self._records_itself:
            yield f"{script.name} records a model itself, which goes to the files that it names."
        elif not count and self._has_failed:
            yield f"Nothing was recorded: {script.name} stopped before the first step."
        elif not count:
            sources = self._loader.sources
            yield f"Nothing was recorded: {explain_no_model(script, self._finder, sources)}"
        if saved or self._records_itself:
            yield f"To repeat this run, add: --seed {script.seed}"
        if saved:
            yield f"To watch it: {format_command('vmt-playback', strip_run_suffix(self._shorten(saved[0])))}"

    def _shorten(self, path: Path) -> Path:
        return path.relative_to(self._folder) if path.is_relative_to(self._folder) else path

    def _say(self, message: str) -> None:
        """Print on the real stderr, which the script may have replaced or closed."""
        with suppress(OSError, ValueError):
            print(message, file=self._stderr, flush=True)


def _check_runnable(path: Path) -> None:
    if path.is_dir():
        raise RecordingError(f"{path} is a folder. Name the Python file that runs the model.")
    if path.suffix == ".ipynb":
        raise RecordingError(
            f"{path} is a notebook. Use `vmt_playback.record(model)` in it, or export a script."
        )
    with file_errors(path, "read"):
        path.open("rb").close()

"""Recording the models that a script steps, and telling the user what became of them."""

import atexit
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from vmt_recorder.capture.observer import (
    SimulationObserver,
    find_observer,
    observer_output,
    observer_reader,
    saved_files,
    unwrap_host,
)
from vmt_recorder.enabling import start_recording
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.hosts.object_adapter import ObjectAdapter
from vmt_recorder.hosts.saved_methods import intercept_function
from vmt_recorder.run.files import RunFiles
from vmt_recorder.run.reader import RunReader
from vmt_recorder.scripts.advice import describe_missed_steps, explain_no_model
from vmt_recorder.scripts.chance import fix_chance
from vmt_recorder.scripts.destinations import ScriptDestinations
from vmt_recorder.scripts.execution import run_as_main
from vmt_recorder.scripts.finder import ModelFinder, RunListener
from vmt_recorder.scripts.loading import SourceLoader
from vmt_recorder.scripts.named_function import NamedFunctionFinder
from vmt_recorder.scripts.script import SCRIPT_KEY, Script
from vmt_recorder.scripts.step_methods import StepMethodFinder
from vmt_recorder.signatures import strip_run_suffix
from vmt_recorder.wording import describe_saved_recording, format_command, format_count

MAX_RUNS = 10


class ScriptRecorder:
    """Runs one script in this process, which it takes over, and records each model that it steps.

    The constructor raises `RecordingError` for whatever can be refused before the script runs.
    """

    def __init__(
        self, script: Script, stem: Path | None, *, level: str | None = None, force: bool = False
    ) -> None:
        check_runnable(Path(script.path))
        self.destinations = ScriptDestinations(script, stem, level, force)
        self.on_recording: Callable[[SimulationObserver], None] = lambda observer: None
        """Receives each recording when it has its first frame."""
        self._script, self._description = script, script.describe()
        self._finder = create_finder(script, self)
        self._loader = SourceLoader(self._finder)
        self._recordings: list[SimulationObserver] = []
        self._open: dict[int, tuple[SimulationObserver, int]] = {}
        """Each open recording and the number of its run, by the model's `id`."""
        self._run_count, self._started = 0, time.monotonic()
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
        except (Exception, SystemExit) as error:
            self._has_failed = not isinstance(error, SystemExit) or bool(error.code)
            raise

    def begin_run(self, model: Any, step_method: str | None) -> None:
        """Start recording a model. A failure is reported, and never reaches the script."""
        if any(observer_reader(each).returns_new_model for each in self._recordings):
            # Each step would otherwise become a run of its own.
            self._finder.stop()
            return
        self._run_count = number = self._run_count + 1
        self._description["seconds_to_start"] = math.ceil(time.monotonic() - self._started)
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
        except (RecordingError, OSError) as error:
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
        runs = [files for observer in self._recordings if (files := saved_files(observer))]
        for message in (*self._list_files(runs), *self._advise(runs)):
            self._say(message)

    def _list_files(self, runs: list[list[Path]]) -> Iterator[str]:
        """Yield the lines that say what was saved, given the files of each run."""
        if len(runs) > 1:
            yield f"{self._script.name} made several runs. Each has its own .vmtplay and .vmtrec:"
            yield from (f"  {self._stem(files)}: {_summarize(files[0])}" for files in runs)
        elif runs:
            for path in runs[0]:
                yield describe_saved_recording(path).replace(str(path), str(self._shorten(path)), 1)
        if self._run_count > MAX_RUNS:
            yield (
                f"Only the first {MAX_RUNS} runs were recorded. To choose others, put "
                "`vmt_playback.record(model)` around their steps."
            )

    def _advise(self, runs: list[list[Path]]) -> Iterator[str]:
        """Yield the lines that say what was not recorded, and what the user can do next."""
        name = self._script.name
        if self._records_itself:
            yield f"{name} records a model itself, which goes to the files that it names."
        elif not runs:
            yield f"Nothing was recorded: {self._explain_no_recording()}"
        if runs or self._records_itself:
            yield from describe_missed_steps(self._finder)
            yield f"To repeat this run, add: --seed {self._script.seed}"
        if runs:
            yield f"To watch it: {format_command('vmt-playback', self._stem(runs[0]))}"

    def _explain_no_recording(self) -> str:
        if self._run_count:
            return "see the message above."
        if self._has_failed:
            return f"{self._script.name} stopped before the first step."
        return explain_no_model(self._script, self._finder, self._loader.sources)

    def _stem(self, files: list[Path]) -> Path:
        return strip_run_suffix(self._shorten(files[0]))

    def _shorten(self, path: Path) -> Path:
        return path.relative_to(self._folder) if path.is_relative_to(self._folder) else path

    def _say(self, message: str) -> None:
        """Print on the real stderr, which the script may have replaced or closed."""
        with suppress(OSError, ValueError):
            print(message, file=self._stderr, flush=True)


def _summarize(path: Path) -> str:
    """Return a run's model and length, which tell a warm-up from the run that matters."""
    with closing(RunFiles.open(path)) as files:
        run = RunReader(files)
        steps = format_count(run.last_step - run.first_step, "step")
        return f"{run.metadata.get('scenario_name')}, {steps}"


def create_finder(script: Script, listener: RunListener) -> ModelFinder:
    """Return the object that finds a script's models, and tells `listener` of each."""
    if script.every is None:
        return StepMethodFinder(listener)
    return NamedFunctionFinder(listener, script.every, Path(script.path).stem)


def check_runnable(path: Path) -> None:
    """Raise `RecordingError` unless `path` is a file that could be run as a script."""
    if path.is_dir():
        raise RecordingError(f"{path} is a folder. Name the Python file that runs the model.")
    if path.suffix == ".ipynb":
        raise RecordingError(
            f"{path} is a notebook. Use `vmt_playback.record(model)` in it, or export a script."
        )
    with file_errors(path, "read"):
        path.open("rb").close()

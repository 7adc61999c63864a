"""Finding or recording the runs that a lesson shows, and keeping them while it is open."""

import os
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path, PureWindowsPath

from vmt_assets.checked_toml import MAX_FILE_BYTES
from vmt_lessons.cache import Cache
from vmt_lessons.folder import LessonFolder, require_file
from vmt_lessons.parsing import LessonErrors
from vmt_lessons.positions import StepNames
from vmt_lessons.scenarios import LiveRecording, ScenarioSource
from vmt_lessons.schema import MAIN_RUN, RunTable, normalize_name
from vmt_recorder.child_process import ChildProcess
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.forks import ForkRequest, plan_fork, start_fork_process
from vmt_recorder.formats import is_being_recorded
from vmt_recorder.progress import Job
from vmt_recorder.run import read_forks
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_recorder.temporary_folders import scratch_folder
from vmt_view.playback.run_set import RunSet


class LessonRecordings:
    """Finds, records and opens a lesson's runs. `paths` has those that are ready, by name."""

    def __init__(
        self, lesson: Path, folder: LessonFolder, scenarios: ScenarioSource, cache: Cache
    ) -> None:
        self.paths: dict[str, Path] = {}
        self.outside_files: list[Path] = []
        """The recordings and scenario files that come from outside the lesson's folder."""
        self.hides_names = False
        """Whether the runs are opened without students' names, as for a shared page."""
        self._lesson, self._folder, self._scenarios = lesson, folder, scenarios
        self._cache = cache
        self._titles: dict[str, str | None] = {}
        self._recorded: dict[Hashable, Path] = {}
        self._open_runs: dict[Hashable, RunSet] = {}
        self._cleanup = ExitStack()

    @property
    def temporary(self) -> frozenset[Path]:
        """The runs that were recorded for this lesson, and are deleted when it closes."""
        return frozenset(self._recorded.values())

    @property
    def is_stale(self) -> bool:
        """Whether any open run has changed on disk."""
        return any(map(_is_stale, self._open_runs.values()))

    def prepare(self, tables: dict[str, RunTable], errors: LessonErrors) -> Job[None]:
        """Find or record the run that each TOML table describes, unless it is already recorded."""
        self.paths, self.outside_files = {}, []
        self._open_runs = {
            key: each for key, each in self._open_runs.items() if not _is_stale(each)
        }
        for name, table in tables.items():
            # With no title, the main run is "As it was", and a fork is called by its change.
            has_default_title = name == MAIN_RUN or table.at is not None
            self._titles[name] = table.title or (None if has_default_title else name)
            prefix = "" if name == MAIN_RUN else f"runs.{name}: "
            if table.recording is not None:
                with errors.catch(f"{prefix}recording"):
                    self.paths[name] = self._find_recording(table.recording)
            elif table.scenario is not None:
                with errors.catch(f"{prefix}scenario"):
                    self.paths[name] = yield from self._record_scenario(table.scenario, table)
            elif table.at is not None and MAIN_RUN in self.paths:
                with errors.catch(f"runs.{name}"):
                    self.paths[name] = yield from self._record_fork(table.at, table)

    def overridden_setting_warnings(self, tables: dict[str, RunTable]) -> Iterator[str]:
        """Yield a warning for each setting of the lesson's that a run's scenario later replaces."""
        for name, table in tables.items():
            run = self.open(name).main
            start = 0 if table.at is None else read_forks(run.metadata)[-1].step + 1
            for change, (key, value) in product(run.changes, table.set.items()):
                new_value = change.settings.get(normalize_name(key), value)
                if change.step > start and new_value != value:
                    yield (
                        f"The run {name} has {key} = {value} only until step {change.step - 1:,}, "
                        f"after which its scenario’s own [[changes]] make it {new_value}."
                    )

    def open(self, name: str, compare: str | None = None) -> RunSet:
        """Return the run with this name, and any run to compare it with, opened for viewing."""
        if compare is None:
            return self._open_cached(self.paths[name], None, self._titles[name])
        titles = self._titles[name], self._titles[compare]
        return self._open_cached(self.paths[name], self.paths[compare], *titles)

    def close(self) -> None:
        self._cleanup.close()

    def _open_cached(self, path: Path, compare: Path | None, *titles: str | None) -> RunSet:
        if (key := (path, compare, titles)) not in self._open_runs:
            runs = RunSet.open(path, compare=compare, titles=titles, hide_names=self.hides_names)
            self._open_runs[key] = self._cleanup.enter_context(runs)
        return self._open_runs[key]

    def _find_recording(self, recording: str) -> Path:
        # A stem stands for the files of both suffixes, and either may be a link.
        names = (recording + suffix for suffix in ("", PLAYBACK_SUFFIX, DEBUG_SUFFIX))
        given, *_ = map(self._folder.locate, names)
        path = self._open_cached(given, None, None).main.path
        if not self._folder.contains(path):
            self.outside_files.append(path)
        return path

    def _record_scenario(self, scenario: str, table: RunTable) -> Job[Path]:
        """Record a scenario with the table's settings, unless already done, and return the path."""
        settings = table.set | ({} if table.seed is None else {"seed": table.seed})
        path, text = self._folder.locate(scenario), b""
        # Anything with a folder in it is a file, and not the name of a shipped scenario.
        if scenario.lower().endswith(".toml") or PureWindowsPath(scenario).name != scenario:
            if not self._folder.contains(require_file(path)):
                self.outside_files.append(path)
            with file_errors(path, "read"), path.open("rb") as file:
                scenario, text = str(path.absolute()), file.read(MAX_FILE_BYTES + 1)

        def record(folder: Path) -> LiveRecording:
            return self._scenarios.record(scenario, settings, folder / self._lesson.stem)

        if (key := (scenario, text, repr(settings))) not in self._recorded:
            self._recorded[key] = yield from self._restore_or_record(record, key, self._lesson.stem)
        return self._recorded[key]

    def _record_fork(self, at: int | str, table: RunTable) -> Job[Path]:
        """Record a branch of the main run with the table's changes after `at`; return its path."""
        parent = self.open(MAIN_RUN).main
        step = parent.step_at(StepNames(parent).frame_index(at))
        change = step, repr((table.set, table.give))

        def record(folder: Path) -> ChildProcess:
            plan = plan_fork(parent, step, settings=table.set, gifts=table.give)
            process = start_fork_process()
            process.send_request(ForkRequest(plan, folder))
            return process

        if (key := (parent.path, parent.metadata.get("run_id"), change)) not in self._recorded:
            self._recorded[key] = yield from self._restore_or_record(record, parent, change)
        return self._recorded[key]

    def _restore_or_record(
        self, record: Callable[[Path], LiveRecording | ChildProcess], *inputs: object
    ) -> Job[Path]:
        """Return the path of a temporary run that is made from `inputs`, and from nothing else.

        Unless the cache has it, `record` is called to start recording it into a folder.
        """
        folder = self._cleanup.enter_context(scratch_folder("lesson"))
        variables = sorted(each for each in os.environ.items() if each[0].startswith("ECONSIM_"))
        if not (entry := self._cache.entry(inputs, variables)).restore(folder):
            yield from _wait_for(record(folder))
            entry.store(folder)
        return next(folder.glob(f"*{PLAYBACK_SUFFIX}"))


def _is_stale(runs: RunSet) -> bool:
    """Return True if a run's files were replaced, or its recording ended after it was opened."""
    return any(
        run.files.replaced or (run.growing and not is_being_recorded(run.path)) for run in runs
    )


def _wait_for(process: LiveRecording | ChildProcess) -> Job[None]:
    try:
        while not process.finished:
            time.sleep(0.005)
            yield
    finally:
        process.stop()
    if process.error:
        raise RecordingError(process.error)

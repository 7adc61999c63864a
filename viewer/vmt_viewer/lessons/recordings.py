"""The runs of a lesson: recorded or forked once, and kept for as long as the lesson is open."""

import time
from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path, PureWindowsPath

from vmt_assets.checked_toml import MAX_FILE_BYTES
from vmt_recorder.child_process import ChildProcess
from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.forks import ForkRequest, plan_fork, start_fork_process
from vmt_recorder.formats import is_being_recorded
from vmt_recorder.progress import Job
from vmt_recorder.run import read_forks
from vmt_recorder.signatures import DEBUG_SUFFIX, PLAYBACK_SUFFIX
from vmt_recorder.temporary_folders import scratch_folder
from vmt_view.playback.run_set import RunSet
from vmt_viewer.lessons.folder import LessonFolder, require_file
from vmt_viewer.lessons.places import Places
from vmt_viewer.lessons.reading import Faults, LessonScript
from vmt_viewer.lessons.script import MAIN, RunScript
from vmt_viewer.lessons.values import folded
from vmt_viewer.scenarios import LiveRecording, ScenarioSource


class Recordings:
    """`paths` has each run that the latest `prepare` could make ready, by its name."""

    def __init__(self, lesson: Path, folder: LessonFolder, scenarios: ScenarioSource) -> None:
        self.paths: dict[str, Path] = {}
        self.outside: list[Path] = []
        """The recordings and scenarios among those that come from outside the lesson's folder."""
        self._lesson, self._folder, self._scenarios = lesson, folder, scenarios
        self._titles: dict[str, str] = {}
        self._made: dict[Hashable, Path] = {}
        self._open: dict[Hashable, RunSet] = {}
        self._folders, self._files = ExitStack(), ExitStack()

    @property
    def temporary(self) -> frozenset[Path]:
        """The runs that were recorded for the occasion."""
        return frozenset(self._made.values())

    @property
    def stale(self) -> bool:
        return any(_is_stale(runs) for runs in self._open.values())

    def prepare(self, script: LessonScript, faults: Faults) -> Job[None]:
        self.paths, self.outside = {}, []
        # With no title, the main run is "As it was", and a fork is called by its change.
        self._titles = {
            name: run.title or name * (name != MAIN and run.at is None)
            for name, run in script.runs.items()
        }
        self._open = {key: runs for key, runs in self._open.items() if not _is_stale(runs)}
        for name, run in script.runs.items():
            key = "recording" if run.recording else "scenario" if run.scenario else ""
            place = key if name == MAIN else f"runs.{name}" + f": {key}" * bool(key)
            with faults.at(place):
                if run.recording is not None:
                    self.paths[name] = self._stored(run.recording)
                elif run.scenario is not None:
                    self.paths[name] = yield from self._recorded(run.scenario, run)
                elif MAIN in self.paths and run.at is not None:
                    self.paths[name] = yield from self._forked(run.at, run)

    def undone(self, script: LessonScript) -> Iterator[str]:
        """Sentences on what a run was `set` to, where its scenario goes on to set that again."""
        for name, run in script.runs.items():
            viewed = self.viewed(name).main
            start = 0 if run.at is None else read_forks(viewed.metadata)[-1].step + 1
            for change, (key, value) in product(viewed.changes, run.set.items()):
                if (
                    change.step > start
                    and (then := change.settings.get(folded(key), value)) != value
                ):
                    yield (
                        f"The run {name} has {key} = {value} only until step {change.step - 1:,}, "
                        f"after which its scenario’s own [[changes]] make it {then}."
                    )

    def viewed(self, name: str, compare: str | None = None) -> RunSet:
        names = [name] if compare is None else [name, compare]
        return self._opened(*((self.paths[each], self._titles[each]) for each in names))

    def close(self) -> None:
        self._files.close()
        self._folders.close()

    def _opened(self, *titled: tuple[Path, str]) -> RunSet:
        if titled not in self._open:
            paths = [path for path, _ in titled]
            compare, titles = paths[1] if paths[1:] else None, [each or None for _, each in titled]
            runs = RunSet.open(paths[0], compare=compare, titles=titles)
            self._open[titled] = self._files.enter_context(runs)
        return self._open[titled]

    def _stored(self, recording: str) -> Path:
        # A stem stands for the files of both suffixes, and either may be a link.
        names = (recording + suffix for suffix in ("", PLAYBACK_SUFFIX, DEBUG_SUFFIX))
        given, *_ = map(self._folder.locate, names)
        path = self._opened((given, "")).main.path
        self._note_if_outside(path)
        return path

    def _note_if_outside(self, path: Path) -> None:
        if not self._folder.contains(path):
            self.outside.append(path)

    def _recorded(self, scenario: str, run: RunScript) -> Job[Path]:
        settings, text = run.set | ({} if run.seed is None else {"seed": run.seed}), b""
        path = self._folder.locate(scenario)
        # Anything with a folder in it is a file, and not the name of a shipped scenario.
        if scenario.lower().endswith(".toml") or PureWindowsPath(scenario).name != scenario:
            self._note_if_outside(require_file(path))
            with file_errors(path, "read"), path.open("rb") as file:
                scenario, text = str(path.absolute()), file.read(MAX_FILE_BYTES + 1)
        if (key := (scenario, text, repr(settings))) not in self._made:
            stem = self._new_folder() / self._lesson.stem
            recording = self._scenarios.record(scenario, settings, stem)
            yield from _awaited(recording)
            assert recording.path is not None
            self._made[key] = recording.path
        return self._made[key]

    def _forked(self, at: int | str, run: RunScript) -> Job[Path]:
        parent = self.viewed(MAIN).main
        step = parent.step_at(Places(parent).position(at))
        key = parent.path, parent.metadata.get("run_id"), step, repr((run.set, run.give))
        if key not in self._made:
            plan, process = (
                plan_fork(parent, step, settings=run.set, gifts=run.give),
                start_fork_process(),
            )
            process.send_request(ForkRequest(plan, self._new_folder()))
            yield from _awaited(process)
            self._made[key] = Path(process.reports["path"])
        return self._made[key]

    def _new_folder(self) -> Path:
        return self._folders.enter_context(scratch_folder("lesson"))


def _is_stale(runs: RunSet) -> bool:
    """Whether it has been replaced, or was opened part of the way through being recorded."""
    finished = (each.growing and not is_being_recorded(each.path) for each in runs)
    return any(each.files.replaced for each in runs) or any(finished)


def _awaited(process: LiveRecording | ChildProcess) -> Job[None]:
    try:
        while not process.finished:
            time.sleep(0.005)
            yield
    finally:
        process.stop()
    if process.error:
        raise RecordingError(process.error)

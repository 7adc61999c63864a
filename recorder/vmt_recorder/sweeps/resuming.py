"""Checking, when a sweep resumes, that its earlier runs match the current model.

A fingerprint of the model decides how many finished runs are run again and compared: all of them
if it has changed, and otherwise a few, for the inputs that no fingerprint can see.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from vmt_recorder.analysis.comparison import RecordingComparator
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.sweeps.execution import OnResult, Workers
from vmt_recorder.sweeps.fingerprint import FILE_PREFIX, Fingerprint, fingerprint
from vmt_recorder.sweeps.folder import FORCE_ADVICE, SweepFolder
from vmt_recorder.sweeps.jobs import SweepJob
from vmt_recorder.sweeps.results import SweepRun
from vmt_recorder.sweeps.worker import JobResult
from vmt_recorder.wording import format_count, format_exact, join_words

_RUNS_PER_SAMPLED_RUN = 10
_TOLERANCE = 1e-9
_RECORDING_KEY = ""
"""The key, in place of a column name, for a difference between two runs' recordings."""


@dataclass(frozen=True, slots=True)
class SweptModel:
    """The model that a sweep runs. `roots` has the user's functions and values, by name.

    `rebuild_job` returns the job of an earlier run, or None if its setting cannot be recovered.
    """

    roots: Mapping[str, object]
    rebuild_job: Callable[[SweepRun], SweepJob | None]


class ModelChangeCheck:
    """Raises `RecordingError` if a sweep's table would mix runs of two versions of a model."""

    def __init__(self, model: SweptModel, folder: SweepFolder, workers: Workers) -> None:
        self._model, self._folder, self._workers = model, folder, workers
        self._fingerprint = self._take_fingerprint()
        folder.use_model(self._fingerprint)

    def check_earlier_runs(self, jobs: Sequence[SweepJob], save: OnResult) -> None:
        """Rerun and compare earlier runs. Each one that a changed model reproduces is saved."""
        folder = self._folder
        if difference := self._rerun_sample():
            cause = "An input may have changed, such as a data file."
            raise self._mismatch_error(difference, cause)
        earlier = folder.runs_of_other_models()
        to_check = [job for job in jobs if job.name in earlier]
        changed = folder.changed_parts([job.name for job in to_check], self._fingerprint)
        cause = (
            f"The model has changed since (in {join_words(changed)})."
            if changed
            else "The folder does not say which code made its runs."
        )

        def compare(job: SweepJob, result: JobResult) -> None:
            if found := _compare_runs(earlier[job.name], folder.stage_run(job, result)):
                raise self._mismatch_error(_describe_first_difference(job, found), cause)
            save(job, result)

        if to_check:
            print_to_stderr(
                f"Running {format_count(len(to_check), 'earlier run')} again as a check. {cause}"
            )
            self._workers.run(to_check, compare)
        if left_out := len(earlier) - len(to_check):
            print_to_stderr(
                f"The table leaves out {format_count(left_out, 'earlier run')} of what may "
                "be another "
                "model. Their files are kept: ask for their seeds and values to have them checked."
            )

    def add_inputs(self, inputs: Fingerprint) -> None:
        """Add the data files that a run has read to the model's fingerprint."""
        if new := {name: each for name, each in inputs.items() if name not in self._fingerprint}:
            self._fingerprint |= new
            self._folder.extend_model(new)

    def check_for_edits_during_sweep(self) -> None:
        """Check that the model was not edited in a way that reached only the later runs."""
        now = self._take_fingerprint()
        changed = [name for name in now if self._fingerprint.get(name, now[name]) != now[name]]
        # A worker keeps the code that it has loaded, but may read a file again for each run.
        edited = [n for n in changed if self._workers.restarted or n.startswith(FILE_PREFIX)]
        if edited:
            if difference := self._rerun_sample():
                self._folder.forget_model()
                raise self._mismatch_error(
                    difference, f"During the sweep, {join_words(edited)} changed."
                )
            # A file that has changed again is written by the runs themselves, such as a log.
            earlier, now = now, self._take_fingerprint()
            edited = [name for name in edited if now.get(name) == earlier[name]]
        self._folder.extend_model({name: now[name] for name in now if name not in edited})

    def _take_fingerprint(self) -> Fingerprint:
        # A worker may have imported a newer file than this process has, and its code is what runs.
        files = self._folder.input_files()
        return self._workers.call(partial(fingerprint, self._model.roots, files))

    def _rerun_sample(self) -> str | None:
        """Run a few finished runs again, and describe the first that reliably differs."""
        runs, differing = self._folder.runs(), {}

        def compare(job: SweepJob, result: JobResult) -> None:
            again = self._folder.stage_run(job, result)
            if found := _compare_runs(runs[job.name], again):
                differing[job.name] = job, found, self._folder.move_to_own_folder(again)

        finished = [run for run in runs.values() if not run.error]
        self._workers.run(self._sample_jobs(finished), compare)
        varying: set[str] = set()
        for job, found, again in differing.values():
            if found.keys() - varying:
                varying |= self._nondeterministic_columns(job, again)
            if _RECORDING_KEY in varying:
                print_to_stderr(
                    f"The run {job.name} differs each time, so the model does not follow its seed. "
                    "Earlier runs are kept because its code is the same, but cannot be checked."
                )
                return None
            if reproducible := {key: text for key, text in found.items() if key not in varying}:
                return _describe_first_difference(job, reproducible)
        return None

    def _sample_jobs(self, runs: Sequence[SweepRun]) -> list[SweepJob]:
        """Return the job of each setting's first run, skipping settings if there are many."""
        earliest = {repr(run.setting): run for run in reversed(runs)}
        jobs = list(filter(None, map(self._model.rebuild_job, reversed(earliest.values()))))
        max_jobs = max(len(runs) // _RUNS_PER_SAMPLED_RUN, 1)
        return jobs[:: math.ceil(len(jobs) / max_jobs) or 1]

    def _nondeterministic_columns(self, job: SweepJob, first: SweepRun) -> set[str]:
        """Return the columns, such as a timing, that differ each time that a job is run."""
        found: set[str] = set()

        def compare(job: SweepJob, result: JobResult) -> None:
            found.update(_compare_runs(first, self._folder.stage_run(job, result)))

        # A run may depend on its process, or on the runs that the process has done before.
        self._workers.run([job, job], compare, serially=True)
        return found

    def _mismatch_error(self, difference: str, cause: str) -> RecordingError:
        return RecordingError(
            f"{self._folder.path} holds runs of another model: {difference} {cause} {FORCE_ADVICE}"
        )


def _describe_first_difference(job: SweepJob, differences: Mapping[str, str]) -> str:
    return f"when {job.name} is run again, {next(iter(differences.values()))}."


def _compare_runs(old: SweepRun, new: SweepRun) -> dict[str, str]:
    """Describe how two runs of one job differ, by column."""
    if old.error or new.error or old.file is None or new.file is None:
        return {} if old.error == new.error else {_RECORDING_KEY: f"it fails with {new.error}"}
    found = {
        name: f"{name} is {format_exact(value)} in place of {format_exact(old.measures[name])}"
        for name, value in new.measures.items()
        if name in old.measures and not _values_match(old.measures[name], value)
    }
    comparison = RecordingComparator.compare(old.file, new.file, tolerance=_TOLERANCE)
    if first := comparison.first_difference:
        described = first.describe("the earlier run", "the new one")
        found[_RECORDING_KEY] = f"it differs at step {first.step:,} ({described})"
    elif comparison.steps[0] != comparison.steps[1]:
        found[_RECORDING_KEY] = "it has other steps"
    return found


def _values_match(old: object, new: object) -> bool:
    if isinstance(old, float) and math.isnan(old):
        return new is None
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=_TOLERANCE)
    return old == new

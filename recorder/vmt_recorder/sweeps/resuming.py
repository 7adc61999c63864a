"""Checking, when a sweep resumes, that its earlier runs match the current model.

Hashes of the model's code and data (its fingerprint) decide how many finished runs are run again
and compared: all of them if it has changed, and otherwise a few, for inputs that were not hashed.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from vmt_recorder.analysis.comparison import RecordingComparator
from vmt_recorder.analysis.comparison.model_values import value_name
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.model.omissions import is_version_1_2_or_later
from vmt_recorder.run.reader import open_reader
from vmt_recorder.sweeps.execution import FinishedJob, Workers
from vmt_recorder.sweeps.fingerprint import FILE_PREFIX, Fingerprint, fingerprint
from vmt_recorder.sweeps.folder import FORCE_ADVICE, SweepFolder
from vmt_recorder.sweeps.jobs import SweepJob, SweptModel
from vmt_recorder.sweeps.measures import BUILT_IN_COLUMNS, CONSTANTS_KEY, SweepRun
from vmt_recorder.wording import format_count, format_exact, join_words

Differences = dict[str, str]
"""A description of each way in which two runs of one job differ, by column name."""

_RUNS_PER_SAMPLED_RUN = 10
_TOLERANCE = 1e-9
_RECORDING_KEY = ""
"""The key, in place of a column name, for a difference between two runs' recordings."""


class ModelChangeCheck:
    """Raises `RecordingError` if a sweep's table would mix runs of two versions of a model."""

    def __init__(self, model: SweptModel, folder: SweepFolder, workers: Workers) -> None:
        self._model, self._folder, self._workers = model, folder, workers
        self._fingerprint = self._take_fingerprint()
        folder.use_model(self._fingerprint)

    def check_earlier_runs(self, jobs: Sequence[SweepJob]) -> Iterator[FinishedJob]:
        """Rerun and compare earlier runs. Yield each one that a changed model reproduces."""
        folder = self._folder
        if mismatch := self._rerun_sample():
            raise self._mismatch_error(*mismatch, "An input may have changed, such as a data file.")
        others = folder.runs(of_this_model=False)
        earlier = {name: run for name, run in others.items() if not run.error}
        to_check = [job for job in jobs if job.name in earlier]
        cause = "The folder does not say which code made its runs."
        if changed := folder.changed_parts([job.name for job in to_check], self._fingerprint):
            cause = f"The model has changed since (in {join_words(changed)})."
        if to_check:
            count = format_count(len(to_check), "earlier run")
            print_to_stderr(f"Running {count} again as a check. {cause}")
        for job, result in self._workers.run(to_check):
            if found := _compare_runs(earlier[job.name], folder.stage_run(job, result)):
                raise self._mismatch_error(job, found, cause)
            yield job, result
        if left_out := len(earlier) - len(to_check):
            print_to_stderr(
                f"The table leaves out {format_count(left_out, 'earlier run')} of what may be "
                "another model. Their files are kept: ask for their seeds and values to have them "
                "checked."
            )

    def add_inputs(self, inputs: Fingerprint) -> None:
        """Add the hashes of the data files that a run has read to those that identify the model."""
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
            if mismatch := self._rerun_sample():
                self._folder.forget_model()
                cause = f"During the sweep, {join_words(edited)} changed."
                raise self._mismatch_error(*mismatch, cause)
            # A file that has changed again is written by the runs themselves, such as a log.
            earlier, now = now, self._take_fingerprint()
            edited = [name for name in edited if now.get(name) == earlier[name]]
        self._folder.extend_model({name: now[name] for name in now if name not in edited})

    def _take_fingerprint(self) -> Fingerprint:
        """Return hashes of the model's code and data files, as a worker process sees them."""
        # A worker may have imported a newer file than this process has, and its code is what runs.
        files = self._folder.input_files()
        return self._workers.call(partial(fingerprint, self._model.roots, files))

    def _rerun_sample(self) -> tuple[SweepJob, Differences] | None:
        """Run a few finished runs again. Return the first job that reliably differs, and how."""
        folder, runs = self._folder, self._folder.runs()
        sample = self._sample_jobs([run for run in runs.values() if not run.error])
        reruns = [(job, folder.stage_run(job, result)) for job, result in self._workers.run(sample)]
        # Some columns, such as a timing, differ each time that a job is run.
        varying: set[str] = set()
        for job, rerun in reruns:
            found = _compare_runs(runs[job.name], rerun)
            if found.keys() - varying:
                # A run may depend on its process, or on the runs that the process has done before.
                for _, result in self._workers.run([job, job], serially=True):
                    varying.update(_compare_runs(rerun, folder.stage_run(job, result)))
            if _RECORDING_KEY in varying:
                print_to_stderr(
                    f"The run {job.name} differs each time, so the model does not follow its seed. "
                    "Earlier runs are kept because its code is the same, but cannot be checked."
                )
                return None
            if reproducible := {key: text for key, text in found.items() if key not in varying}:
                return job, reproducible
        return None

    def _sample_jobs(self, runs: Sequence[SweepRun]) -> list[SweepJob]:
        """Return a few jobs to rerun: the first for each combination of parameters, or fewer."""
        earliest = reversed({repr(run.setting): run for run in reversed(runs)}.values())
        jobs = [job for run in earliest if (job := self._model.rebuild_job(run.seed, run.setting))]
        max_jobs = max(len(runs) // _RUNS_PER_SAMPLED_RUN, 1)
        return jobs[:: math.ceil(len(jobs) / max_jobs) or 1]

    def _mismatch_error(self, job: SweepJob, found: Differences, cause: str) -> RecordingError:
        """Return the error that says that a job, run again, differed from its stored run."""
        return RecordingError(
            f"{self._folder.path} holds runs of another model: when {job.name} is run again, "
            f"{next(iter(found.values()))}. {cause} {FORCE_ADVICE}"
        )


def _compare_runs(old: SweepRun, new: SweepRun) -> Differences:
    """Describe each way in which two runs of one job differ, in measures or in recordings."""
    if old.error or new.error or old.file is None or new.file is None:
        return {} if old.error == new.error else {_RECORDING_KEY: f"it fails with {new.error}"}
    found, left_out = _compare_recordings(old.file, new.file)
    columns = {
        name: f"{name} is {format_exact(value)} in place of {format_exact(old.measures[name])}"
        for name, value in new.measures.items()
        if name in old.measures and not _values_match(old.measures[name], value)
    }
    return {name: text for name, text in columns.items() if name not in left_out} | found


def _compare_recordings(old: Path, new: Path) -> tuple[Differences, set[str]]:
    """Return how two recordings of one job differ, and the columns that cannot be compared.

    Each of the model's own values has its own key, so that one that never repeats hides no other.
    """
    found: Differences = {}
    excluded: list[str] = []
    with open_reader(old) as a, open_reader(new) as b:
        while True:
            comparison = RecordingComparator.compare(a, b, tolerance=_TOLERANCE, exclude=excluded)
            for each in comparison.differences:
                described = each.describe("the earlier run", "the new one")
                key = each.field if value_name(each) else _RECORDING_KEY
                found.setdefault(key, f"it differs at step {each.step:,} ({described})")
            if _RECORDING_KEY in found or not comparison.differences:
                break
            excluded += filter(None, map(value_name, comparison.differences))
        is_older = not is_version_1_2_or_later(a.metadata)
    if comparison.steps[0] != comparison.steps[1]:
        found.setdefault(_RECORDING_KEY, "it has other steps")
    if is_older:
        # An earlier release computed some of these in another way, such as the mean price.
        return found, set(BUILT_IN_COLUMNS)
    timings = set(comparison.not_compared).difference(excluded)
    return found, {CONSTANTS_KEY, *timings, *(f"mean.{name}" for name in timings)}


def _values_match(old: object, new: object) -> bool:
    if isinstance(old, float) and math.isnan(old):
        return new is None
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=_TOLERANCE)
    return old == new

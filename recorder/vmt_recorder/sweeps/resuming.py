"""Making sure that the runs which a sweep keeps are runs of the model as it is now.

A fingerprint of the model decides how many finished runs are run again and compared: all of them
if it has changed, and otherwise a few, for the inputs that no fingerprint can see.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from vmt_recorder.analysis.comparison import RecordingComparator
from vmt_recorder.errors import RecordingError, tell
from vmt_recorder.sweeps.execution import Keep, Workers
from vmt_recorder.sweeps.fingerprint import FILE_PREFIX, Fingerprint, fingerprint
from vmt_recorder.sweeps.folder import FORCE_ADVICE, SweepFolder
from vmt_recorder.sweeps.plan import Job
from vmt_recorder.sweeps.results import SweepRun
from vmt_recorder.sweeps.worker import Outcome
from vmt_recorder.wording import counted, in_full, listed

_RUNS_FOR_EACH_SAMPLE = 10
_ROUNDING = 1e-9
_RECORDING = ""
"""Among differences by column, the key for one between the recordings themselves."""


@dataclass(frozen=True, slots=True)
class Model:
    """The user's code that decides what a run gives, by name.

    `job_for` rebuilds the job of an earlier run, or returns None if its setting cannot be rebuilt.
    """

    roots: Mapping[str, object]
    job_for: Callable[[SweepRun], Job | None]


class ModelCheck:
    """Its methods raise `RecordingError` rather than let a table mix two models."""

    def __init__(self, model: Model, folder: SweepFolder, workers: Workers) -> None:
        self._model, self._folder, self._workers = model, folder, workers
        self._fingerprint = self._take_fingerprint()
        folder.use_model(self._fingerprint)

    def before(self, jobs: Sequence[Job], keep: Keep) -> None:
        """Check the earlier runs. Those of other code that give the same result go to `keep`."""
        folder = self._folder
        if difference := self._sample_difference():
            raise self._refusal(f"{difference} An input may have changed, such as a data file.")
        earlier = folder.runs_of_other_models()
        doubtful = [job for job in jobs if job.name in earlier]
        changed = folder.changed_parts([job.name for job in doubtful], self._fingerprint)
        cause = (
            f"The model has changed since (in {listed(changed)})."
            if changed
            else "The folder does not say which code made its runs."
        )

        def compare(job: Job, outcome: Outcome) -> None:
            found = _differences(earlier[job.name], folder.receive(job, outcome))
            if found:
                raise self._refusal(f"{_described(job, found)} {cause}")
            keep(job, outcome)

        if doubtful:
            tell(f"Running {counted(len(doubtful), 'earlier run')} again as a check. {cause}")
            self._workers.run(doubtful, compare)
        if left_out := len(earlier) - len(doubtful):
            tell(
                f"The table leaves out {counted(left_out, 'earlier run')} of what may be another "
                "model. Their files are kept: ask for their seeds and values to have them checked."
            )

    def add_inputs(self, inputs: Fingerprint) -> None:
        """Make the files that a run has read a part of the model."""
        if new := {name: each for name, each in inputs.items() if name not in self._fingerprint}:
            self._fingerprint |= new
            self._folder.extend_model(new)

    def after(self) -> None:
        """Check that the model was not edited in a way that reached only the later runs."""
        now = self._take_fingerprint()
        changed = [name for name in now if self._fingerprint.get(name, now[name]) != now[name]]
        # A worker keeps the code that it has loaded, but may read a file again for each run.
        edited = [n for n in changed if self._workers.restarted or n.startswith(FILE_PREFIX)]
        if edited:
            if difference := self._sample_difference():
                self._folder.forget_model()
                raise self._refusal(f"{difference} During the sweep, {listed(edited)} changed.")
            # What has changed once more is written by the runs themselves, as a log is.
            earlier, now = now, self._take_fingerprint()
            edited = [name for name in edited if now.get(name) == earlier[name]]
        self._folder.extend_model({name: now[name] for name in now if name not in edited})

    def _take_fingerprint(self) -> Fingerprint:
        # A worker may have imported a newer file than this process has, and its code is what runs.
        parts = (name for name in self._folder.known_parts() if name.startswith(FILE_PREFIX))
        files = sorted(name.removeprefix(FILE_PREFIX) for name in parts)
        return self._workers.call(partial(fingerprint, self._model.roots, files))

    def _sample_difference(self) -> str | None:
        """Run a few finished runs again, and describe the first that reliably differs."""
        runs, differing = self._folder.runs(), {}

        def compare(job: Job, outcome: Outcome) -> None:
            again = self._folder.receive(job, outcome)
            if found := _differences(runs[job.name], again):
                differing[job.name] = job, found, self._folder.set_aside(again)

        self._workers.run(self._sample([run for run in runs.values() if not run.error]), compare)
        unsteady: set[str] = set()
        for job, found, again in differing.values():
            if found.keys() - unsteady:
                unsteady |= self._unsteady(job, again)
            if _RECORDING in unsteady:
                tell(
                    f"The run {job.name} differs each time, so the model does not follow its seed. "
                    "Earlier runs are kept because its code is the same, but cannot be checked."
                )
                return None
            if steady := {key: text for key, text in found.items() if key not in unsteady}:
                return _described(job, steady)
        return None

    def _sample(self, runs: Sequence[SweepRun]) -> list[Job]:
        """Return the earliest run of each setting, or of an even spread of the settings."""
        earliest = {repr(run.setting): run for run in reversed(runs)}
        jobs = list(filter(None, map(self._model.job_for, reversed(earliest.values()))))
        most = max(len(runs) // _RUNS_FOR_EACH_SAMPLE, 1)
        return jobs[:: math.ceil(len(jobs) / most) or 1]

    def _unsteady(self, job: Job, first: SweepRun) -> set[str]:
        """Return what differs between new runs of one job, as a timing does."""
        found: set[str] = set()

        def compare(job: Job, outcome: Outcome) -> None:
            found.update(_differences(first, self._folder.receive(job, outcome)))

        # A run may depend on its process, or on the runs that the process has done before.
        self._workers.run_alone([job, job], compare)
        return found

    def _refusal(self, reason: str) -> RecordingError:
        return RecordingError(
            f"{self._folder.path} holds runs of another model: {reason} {FORCE_ADVICE}"
        )


def _described(job: Job, differences: Mapping[str, str]) -> str:
    return f"when {job.name} is run again, {next(iter(differences.values()))}."


def _differences(old: SweepRun, new: SweepRun) -> dict[str, str]:
    """Describe how two runs of one job differ, by column."""
    if old.error or new.error or old.file is None or new.file is None:
        return {} if old.error == new.error else {_RECORDING: f"it fails with {new.error}"}
    found = {
        name: f"{name} is {in_full(value)} in place of {in_full(old.measures[name])}"
        for name, value in new.measures.items()
        if name in old.measures and not _alike(old.measures[name], value)
    }
    comparison = RecordingComparator.compare(old.file, new.file, tolerance=_ROUNDING)
    if first := comparison.first_difference:
        described = first.describe("the earlier run", "the new one")
        found[_RECORDING] = f"it differs at step {first.step:,} ({described})"
    elif comparison.steps[0] != comparison.steps[1]:
        found[_RECORDING] = "it has other steps"
    return found


def _alike(old: object, new: object) -> bool:
    if isinstance(old, float) and math.isnan(old):
        return new is None
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=_ROUNDING)
    return old == new

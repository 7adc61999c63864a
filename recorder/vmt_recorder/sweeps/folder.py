"""A sweep's folder: its recordings, and the ledger of finished runs that lets it resume."""

import json
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.schema import is_busy
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.replacing import is_taken, put_in_place
from vmt_recorder.signatures import PLAYBACK_SUFFIX
from vmt_recorder.sweeps.fingerprint import Fingerprint
from vmt_recorder.sweeps.plan import Job, cell, label
from vmt_recorder.sweeps.results import SweepRun
from vmt_recorder.sweeps.worker import SUFFIXES, Outcome

_LEDGER = ".sweep.db"
FORCE_ADVICE = "Choose another folder, or start again with --force (in Python, force=True)."
# The exclusive lock keeps a second sweep out, and the system drops it if this one is killed.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS sweep (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, note TEXT);
CREATE TABLE IF NOT EXISTS models (number INTEGER PRIMARY KEY AUTOINCREMENT, digests TEXT);
COMMIT;
"""


class SweepFolder:
    """A run is noted before its files move into place, and is finished only when both are there.

    Each note has the number of the model that made the run. The ledger holds the digests that each
    part of that model has had. Runs of the bundled economy's command have no model.
    """

    def __init__(self, path: Path, ledger: sqlite3.Connection) -> None:
        self.path, self.table, self.scratch = path, path / "results.csv", path / ".incoming"
        self.failures: list[tuple[Job, Outcome]] = []
        """The runs that have failed while `is_replacing`."""
        self._ledger = ledger
        self._identity: dict[str, str] = {}
        self._obsolete: list[Path] = []
        self._model: int | None = None

    @property
    def is_replacing(self) -> bool:
        """Whether the old results still stand, to be deleted when the first new run finishes."""
        return bool(self._obsolete)

    def claim(self, identity: Mapping[str, Any], jobs: Sequence[Job], *, force: bool) -> None:
        """Refuse to mix two sweeps, or to replace a file that this one did not write."""
        self._identity = wanted = {key: label(value) for key, value in identity.items()}
        # Ledgers without fingerprints knew the factory by name.
        held = dict(self._ledger.execute("SELECT * FROM sweep WHERE key != 'factory'"))
        noted = self._notes()
        planned = [path for job in jobs if job.name not in noted for path in self._files(job.name)]
        earlier = [path for name in noted for path in self._files(name)]
        if force:
            self._obsolete = [path for path in (*planned, *earlier, self.table) if path.is_file()]
        elif held != wanted and any(map(is_taken, earlier)):
            key = next(key for key in wanted | held if held.get(key) != wanted.get(key))
            raise RecordingError(
                f"{self.path} holds another sweep: its {key} is {str(held.get(key))[:200]}, "
                f"not {str(wanted.get(key))[:200]}. {FORCE_ADVICE}"
            )
        elif taken := next(filter(is_taken, planned if held else [*planned, self.table]), None):
            raise RecordingError(
                f"{taken} already exists, and is not from this sweep. {FORCE_ADVICE}"
            )
        if (force or held != wanted) and not self.is_replacing:
            self._start_again()

    def use_model(self, fingerprint: Fingerprint) -> None:
        """From now on, keep and list the runs of this model."""
        used = Counter(note.get("model") for note in self._notes().values())
        same = (n for n, known in self._models().items() if not _changes(known, fingerprint))
        self._model = max(same, key=used.__getitem__, default=None)
        with self._ledger:
            if self._model is None or self.is_replacing:
                added = self._ledger.execute("INSERT INTO models VALUES (NULL, '{}')")
                self._model = added.lastrowid
            self.extend_model(fingerprint)

    def extend_model(self, fingerprint: Fingerprint) -> None:
        """Count these digests too as those of the present model."""
        known = self._models()[self._model or 0]
        known |= {name: sorted({*known.get(name, ()), each}) for name, each in fingerprint.items()}
        with self._ledger:
            self._ledger.execute(
                "REPLACE INTO models VALUES (?, ?)", (self._model, json.dumps(known))
            )

    def known_parts(self) -> set[str]:
        """Return the name of every part that any of the folder's models has had."""
        return {name for parts in self._models().values() for name in parts}

    def forget_model(self) -> None:
        """Make the present model's runs count as runs of unknown code."""
        with self._ledger:
            self._ledger.execute("DELETE FROM models WHERE number = ?", (self._model,))

    def changed_parts(self, names: Sequence[str], fingerprint: Fingerprint) -> list[str]:
        """Return the parts in which the models of these runs differ from this fingerprint."""
        models, notes = self._models(), self._notes()
        used = {notes[name].get("model") for name in names} & models.keys()
        return sorted({part for number in used for part in _changes(models[number], fingerprint)})

    def runs(self) -> dict[str, SweepRun]:
        """Return the present model's runs that failed, or finished and have their files whole."""
        return self._runs(of_this_model=True)

    def runs_of_other_models(self) -> dict[str, SweepRun]:
        """Return the finished runs that other code made, or unknown code."""
        return {name: run for name, run in self._runs(of_this_model=False).items() if not run.error}

    def receive(self, job: Job, outcome: Outcome) -> SweepRun:
        """Return a run whose files are in the scratch folder, without keeping it."""
        for suffix, file in outcome.files.items():
            if isinstance(file, bytes):
                (self.scratch / f"{job.name}{suffix}").write_bytes(file)
        has_file = PLAYBACK_SUFFIX in outcome.files
        playback = self.scratch / f"{job.name}{PLAYBACK_SUFFIX}" if has_file else None
        setting = {key: cell(value, key) for key, value in job.setting.items()}
        return SweepRun(setting, job.seed, outcome.measures, outcome.error, playback)

    def set_aside(self, run: SweepRun) -> SweepRun:
        """Move a received run's files to where another run of its job will not replace them."""
        if run.file is None:
            return run
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for path in filter(Path.is_file, map(run.file.with_suffix, SUFFIXES)):
            path.replace(folder / path.name)
        return replace(run, file=folder / run.file.name)

    def keep(self, job: Job, outcome: Outcome) -> None:
        """Note a run, and move its files into place."""
        if self.is_replacing and outcome.error:
            self.failures.append((job, outcome))
            return
        run = self.receive(job, outcome)
        if self.is_replacing:
            self._start_again()
            while self.failures:
                self.keep(*self.failures.pop())
        files = self._files(job.name)
        arrived = {path: self.scratch / path.name for path in files if path.suffix in outcome.files}
        note = {
            "setting": run.setting,
            "seed": run.seed,
            "measures": run.measures,
            "error": run.error,
            "sizes": {path.suffix: _size(draft) for path, draft in arrived.items()},
            "model": self._model,
        }
        with InterruptsDeferred():
            with self._ledger:
                self._ledger.execute(
                    "REPLACE INTO runs VALUES (?, ?)", (job.name, json.dumps(note))
                )
            put_in_place(arrived, obsolete=files)

    def _start_again(self) -> None:
        """Delete the obsolete files and clear the ledger, or else change neither."""
        with InterruptsDeferred(), self._ledger:
            self._ledger.execute("DELETE FROM runs")
            self._ledger.execute("DELETE FROM models WHERE number IS NOT ?", (self._model,))
            self._ledger.execute("DELETE FROM sweep")
            self._ledger.executemany("INSERT INTO sweep VALUES (?, ?)", self._identity.items())
            put_in_place({}, obsolete=self._obsolete)
            self._obsolete = []

    def _runs(self, *, of_this_model: bool) -> dict[str, SweepRun]:
        runs: dict[str, SweepRun] = {}
        is_known = self._model is None or self._model in self._models()
        for name, note in () if self.is_replacing else self._notes().items():
            if of_this_model != (is_known and note.get("model") == self._model):
                continue
            sizes = {path.suffix: _size(path) for path in self._files(name)}
            if note["error"] or sizes == note["sizes"]:
                file = self.path / f"{name}{PLAYBACK_SUFFIX}" if sizes[PLAYBACK_SUFFIX] else None
                runs[name] = SweepRun(
                    note["setting"], note["seed"], note["measures"], note["error"], file
                )
        return runs

    def _notes(self) -> dict[str, Any]:
        rows = self._ledger.execute("SELECT name, note FROM runs ORDER BY rowid")
        # The folder may be a stranger's, and --force deletes what its ledger names.
        return {name: json.loads(note) for name, note in rows if Path(name).name == name}

    def _models(self) -> dict[int, dict[str, list[str]]]:
        return {n: json.loads(text) for n, text in self._ledger.execute("SELECT * FROM models")}

    def _files(self, name: str) -> list[Path]:
        return [self.path / f"{name}{suffix}" for suffix in SUFFIXES]


def _changes(known: Mapping[str, list[str]], fingerprint: Fingerprint) -> list[str]:
    """A part that only one of the two has is no change: it belongs to another varied value."""
    return [name for name, each in fingerprint.items() if each not in known.get(name, [each])]


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


@contextmanager
def open_folder(path: Path) -> Iterator[SweepFolder]:
    """Hold the folder for one sweep."""
    with file_errors(path, "write to the folder"), _ledger_errors(path):
        path.mkdir(parents=True, exist_ok=True)
        (path / _LEDGER).touch()
        with closing(sqlite3.connect(path / _LEDGER, timeout=0)) as ledger:
            ledger.executescript(_SET_UP)
            folder = SweepFolder(path, ledger)
            # A sweep that was killed may have left runs of another model there.
            shutil.rmtree(folder.scratch, ignore_errors=True)
            folder.scratch.mkdir(exist_ok=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder.scratch, ignore_errors=True)


@contextmanager
def _ledger_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if is_busy(error):
            raise RecordingError(f"Another sweep is running in {path}. Wait for it.") from error
        raise RecordingError(
            f"Cannot use {path / _LEDGER}, the list of finished runs: {error}. "
            "If it is damaged, delete it and start again with --force."
        ) from error

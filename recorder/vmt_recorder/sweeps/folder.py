"""A sweep's folder: its recordings, and the database of finished runs that lets it resume."""

import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.schema import is_busy
from vmt_recorder.interrupts import InterruptsDeferred
from vmt_recorder.replacing import is_nonempty_file, move_into_place
from vmt_recorder.signatures import PLAYBACK_SUFFIX
from vmt_recorder.sweeps.fingerprint import FILE_PREFIX, Fingerprint
from vmt_recorder.sweeps.jobs import SweepJob, table_value, value_label
from vmt_recorder.sweeps.measures import SweepRun, fill_in_constants
from vmt_recorder.sweeps.results import TABLE_NAME, write_table
from vmt_recorder.sweeps.worker import RECORDING_SUFFIXES, JobResult

_DATABASE_NAME = ".sweep.db"
_RUN_FIELDS = "setting", "seed", "measures", "error"
"""The fields of a `SweepRun` that the database stores."""
FORCE_ADVICE = "Choose another folder, or start again with --force (in Python, force=True)."
# The exclusive lock keeps a second sweep out, and the system drops it if this one is killed.
_CREATE_TABLES_SQL = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS sweep (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, note TEXT);
CREATE TABLE IF NOT EXISTS models (number INTEGER PRIMARY KEY AUTOINCREMENT, digests TEXT);
COMMIT;
"""


class SweepFolder:
    """The folder in which a sweep stores its recordings, its table and its list of runs.

    A run is listed before its files move into place, and is finished only when both are there.
    Each entry has the id of the model that made the run, and the database holds every digest that
    each part of that model has had. Runs made by `vmt sweep` have no model.
    """

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self.table, self.scratch = path, path / TABLE_NAME, path / ".incoming"
        self.failures: list[tuple[SweepJob, JobResult]] = []
        """The runs that have failed while `is_replacing`."""
        self._database = database
        self._identity: dict[str, str] = {}
        self._obsolete: list[Path] = []
        self._model_id: int | None = None

    @property
    def is_replacing(self) -> bool:
        """Whether old results remain, which will be deleted when the first new run succeeds."""
        return bool(self._obsolete)

    def claim(self, identity: Mapping[str, Any], jobs: Sequence[SweepJob], *, force: bool) -> None:
        """Reserve the folder for the sweep whose fixed options are `identity`.

        Unless forced, raise if it holds a sweep with other options, or files that are in the way.
        """
        self._identity = requested = {key: value_label(value) for key, value in identity.items()}
        # Folders from before fingerprints identify the factory by its name, which is ignored.
        stored = dict(self._database.execute("SELECT * FROM sweep WHERE key != 'factory'"))
        entries = self._run_entries()
        new_names = [job.name for job in jobs if job.name not in entries]
        planned = [path for name in new_names for path in self._run_paths(name)]
        earlier = [path for name in entries for path in self._run_paths(name)]
        if force:
            self._obsolete = [path for path in (*planned, *earlier, self.table) if path.is_file()]
        elif stored != requested and any(map(is_nonempty_file, earlier)):
            key = next(key for key in requested | stored if stored.get(key) != requested.get(key))
            raise RecordingError(
                f"{self.path} holds another sweep: its {key} is {str(stored.get(key))[:200]}, "
                f"not {str(requested.get(key))[:200]}. {FORCE_ADVICE}"
            )
        else:
            for path in filter(is_nonempty_file, planned if stored else [*planned, self.table]):
                raise RecordingError(
                    f"{path} already exists, and is not from this sweep. {FORCE_ADVICE}"
                )
        if (force or stored != requested) and not self.is_replacing:
            self._delete_old_results()

    def use_model(self, fingerprint: Fingerprint) -> None:
        """Select the version of the user's code that has these hashes, adding it if it is new."""
        used = Counter(entry.get("model") for entry in self._run_entries().values())
        models = self._load_models().items()
        same = (number for number, known in models if not _differing_parts(known, fingerprint))
        self._model_id = max(same, key=used.__getitem__, default=None)
        with self._database:
            if self._model_id is None or self.is_replacing:
                added = self._database.execute("INSERT INTO models VALUES (NULL, '{}')")
                self._model_id = added.lastrowid
            self.extend_model(fingerprint)

    def extend_model(self, fingerprint: Fingerprint) -> None:
        """Accept these hashes of code and data as part of the simulation's current version."""
        known = self._load_models()[self._model_id or 0]
        known |= {name: sorted({*known.get(name, ()), each}) for name, each in fingerprint.items()}
        with self._database:
            self._database.execute(
                "REPLACE INTO models VALUES (?, ?)", (self._model_id, json.dumps(known))
            )

    def input_files(self) -> list[str]:
        """Return the name of every data or source file that the folder's runs have depended on."""
        parts = {name for model in self._load_models().values() for name in model}
        return sorted(p.removeprefix(FILE_PREFIX) for p in parts if p.startswith(FILE_PREFIX))

    def forget_model(self) -> None:
        """Delete the stored hashes of the current code, so that its runs must be checked again."""
        with self._database:
            self._database.execute("DELETE FROM models WHERE number = ?", (self._model_id,))

    def changed_parts(self, names: Sequence[str], fingerprint: Fingerprint) -> list[str]:
        """Return the names of the code and data that have changed since the named runs."""
        models, entries = self._load_models(), self._run_entries()
        used = [models[n] for n in {entries[name].get("model") for name in names} if n in models]
        return sorted({part for known in used for part in _differing_parts(known, fingerprint)})

    def runs(self, *, of_this_model: bool = True) -> dict[str, SweepRun]:
        """Return by name the failed or intact runs made by the current code, or by other code."""
        runs: dict[str, SweepRun] = {}
        is_known = self._model_id is None or self._model_id in self._load_models()
        for name, entry in () if self.is_replacing else self._run_entries().items():
            if of_this_model != (is_known and entry.get("model") == self._model_id):
                continue
            sizes = {path.suffix: _file_size(path) for path in self._run_paths(name)}
            if entry["error"] or sizes == entry["sizes"]:
                file = self.path / f"{name}{PLAYBACK_SUFFIX}" if sizes[PLAYBACK_SUFFIX] else None
                runs[name] = SweepRun(**{key: entry[key] for key in _RUN_FIELDS}, file=file)
        fill_in_constants(run.measures for run in runs.values())
        return runs

    def unfinished_jobs(self, jobs: Sequence[SweepJob]) -> list[SweepJob]:
        """Return the jobs for which the current model has no successful run."""
        finished = {name for name, run in self.runs().items() if not run.error}
        return [job for job in jobs if job.name not in finished]

    def write_table(self, jobs: Sequence[SweepJob]) -> list[SweepRun]:
        """Write a row for each job's run, then for any earlier runs. Return the runs of `jobs`."""
        with InterruptsDeferred():
            stored = self.runs()
            requested = [stored.pop(job.name) for job in jobs if job.name in stored]
            write_table([*requested, *stored.values()], self.table, self.scratch)
        return requested

    def stage_run(self, job: SweepJob, result: JobResult) -> SweepRun:
        """Put a job's files in the scratch folder and return its table row, not yet saved."""
        for name, content in result.contents.items():
            (self.scratch / name).write_bytes(content)
        setting = {key: table_value(value, key) for key, value in job.setting.items()}
        playback = self.scratch / f"{result.stem}{PLAYBACK_SUFFIX}"
        return SweepRun(setting, job.seed, result.measures, result.error, playback)

    def save_run(self, job: SweepJob, result: JobResult) -> None:
        """List a job's run in the database, and move its files into the sweep's folder."""
        if self.is_replacing and result.error:
            self.failures.append((job, result))
            return
        run = self.stage_run(job, result)
        if self.is_replacing:
            self._delete_old_results()
            while self.failures:
                self.save_run(*self.failures.pop())
        files = self._run_paths(job.name)
        drafts = {path: self.scratch / f"{result.stem}{path.suffix}" for path in files}
        arrived = {path: draft for path, draft in drafts.items() if draft.is_file()}
        sizes = {path.suffix: _file_size(draft) for path, draft in arrived.items()}
        entry = {key: getattr(run, key) for key in _RUN_FIELDS}
        entry |= {"sizes": sizes, "model": self._model_id}
        with InterruptsDeferred():
            with self._database:
                self._database.execute(
                    "REPLACE INTO runs VALUES (?, ?)", (job.name, json.dumps(entry))
                )
            move_into_place(arrived, obsolete=files)

    def _delete_old_results(self) -> None:
        """Delete the obsolete files and clear the database. If either fails, undo both."""
        with InterruptsDeferred(), self._database:
            self._database.execute("DELETE FROM runs")
            self._database.execute("DELETE FROM models WHERE number IS NOT ?", (self._model_id,))
            self._database.execute("DELETE FROM sweep")
            self._database.executemany("INSERT INTO sweep VALUES (?, ?)", self._identity.items())
            move_into_place({}, obsolete=self._obsolete)
            self._obsolete = []

    def _run_entries(self) -> dict[str, Any]:
        """Return what the database stores about each run, by the run's name."""
        rows = self._database.execute("SELECT name, note FROM runs ORDER BY rowid")
        # The folder may be untrusted, and --force deletes the files that its database names.
        return {name: json.loads(entry) for name, entry in rows if Path(name).name == name}

    def _load_models(self) -> dict[int, dict[str, list[str]]]:
        """Return, by id, each version of the user's code: the accepted hashes of its parts."""
        return {n: json.loads(text) for n, text in self._database.execute("SELECT * FROM models")}

    def _run_paths(self, name: str) -> list[Path]:
        return [self.path / f"{name}{suffix}" for suffix in RECORDING_SUFFIXES]


def _differing_parts(known: Mapping[str, list[str]], fingerprint: Fingerprint) -> list[str]:
    """Return the names of the code and data whose hash is not among those `known` for them."""
    # A part that is in only one of the two has not changed: it belongs to another varied value.
    return [name for name, each in fingerprint.items() if each not in known.get(name, [each])]


def _file_size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


@contextmanager
def lock_folder(path: Path) -> Iterator[SweepFolder]:
    """Create or open a sweep's folder, and lock it against other sweeps."""
    try:
        with file_errors(path, "write to the folder"), ExitStack() as cleanup:
            path.mkdir(parents=True, exist_ok=True)
            (path / _DATABASE_NAME).touch()
            database = sqlite3.connect(path / _DATABASE_NAME, timeout=0)
            cleanup.callback(database.close)
            database.executescript(_CREATE_TABLES_SQL)
            folder = SweepFolder(path, database)
            # A sweep that was killed may have left files there.
            shutil.rmtree(folder.scratch, ignore_errors=True)
            folder.scratch.mkdir(exist_ok=True)
            cleanup.callback(shutil.rmtree, folder.scratch, ignore_errors=True)
            yield folder
    except sqlite3.Error as error:
        if is_busy(error):
            raise RecordingError(f"Another sweep is running in {path}. Wait for it.") from error
        raise RecordingError(
            f"Cannot use {path / _DATABASE_NAME}, the list of finished runs: {error}. "
            "If it is damaged, delete it and start again with --force."
        ) from error

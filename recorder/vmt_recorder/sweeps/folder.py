"""A sweep's folder: its recordings, and the ledger of finished runs that lets it resume."""

import json
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from vmt_recorder.errors import RecordingError, file_errors
from vmt_recorder.formats.vmtrec.schema import is_busy
from vmt_recorder.model.values import plain
from vmt_recorder.replacing import is_taken, put_in_place
from vmt_recorder.signatures import PLAYBACK_SUFFIX
from vmt_recorder.sweeps.plan import Job, label
from vmt_recorder.sweeps.results import SweepRun
from vmt_recorder.sweeps.worker import SUFFIXES, Outcome

_LEDGER = ".sweep.db"
_FORCE = "Choose another folder, or start again with --force (in Python, force=True)."
# The exclusive lock keeps a second sweep out, and the system drops it if this one is killed.
_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS sweep (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS runs (name TEXT PRIMARY KEY, note TEXT);
COMMIT;
"""


class SweepFolder:
    """A run is noted before its files move into place, and is finished only when both are there."""

    def __init__(self, path: Path, ledger: sqlite3.Connection) -> None:
        self.table = path / "results.csv"
        self.scratch = path / ".incoming"
        self._path, self._ledger = path, ledger

    def claim(self, identity: Mapping[str, Any], jobs: Sequence[Job], *, force: bool) -> None:
        """Refuse to mix two sweeps, or to replace a file that this one did not write."""
        wanted = {key: label(value) for key, value in identity.items()}
        held, noted = dict(self._ledger.execute("SELECT * FROM sweep")), self._notes()
        planned = [path for job in jobs if job.name not in noted for path in self._files(job.name)]
        if force:
            earlier = [path for name in noted for path in self._files(name)]
            put_in_place({}, obsolete=[*planned, *earlier, self.table])
        elif held != wanted and any(is_taken(p) for name in noted for p in self._files(name)):
            key = next(key for key in wanted | held if held.get(key) != wanted.get(key))
            raise RecordingError(
                f"{self._path} holds another sweep: its {key} is {str(held.get(key))[:200]}, "
                f"not {str(wanted.get(key))[:200]}. {_FORCE}"
            )
        elif taken := next(filter(is_taken, planned if held else [*planned, self.table]), None):
            raise RecordingError(f"{taken} already exists, and is not from this sweep. {_FORCE}")
        with self._ledger:
            if force or held != wanted:
                self._ledger.execute("DELETE FROM runs")
                self._ledger.execute("DELETE FROM sweep")
                self._ledger.executemany("INSERT INTO sweep VALUES (?, ?)", wanted.items())

    def runs(self) -> dict[str, SweepRun]:
        """By name: every run that failed, or that finished and still has its files whole."""
        runs = {}
        for name, note in self._notes().items():
            sizes = {path.suffix: _size(path) for path in self._files(name)}
            if note["error"] or sizes == note["sizes"]:
                file = self._path / f"{name}{PLAYBACK_SUFFIX}" if sizes[PLAYBACK_SUFFIX] else None
                runs[name] = SweepRun(
                    note["setting"], note["seed"], note["measures"], note["error"], file
                )
        return runs

    def keep(self, job: Job, outcome: Outcome) -> None:
        arrived = {}
        for path in self._files(job.name):
            if isinstance(file := outcome.files.get(path.suffix), bytes):
                (self.scratch / path.name).write_bytes(file)
            if file is not None:
                arrived[path] = self.scratch / path.name
        note = {
            "setting": {key: _cell(value) for key, value in job.setting.items()},
            "seed": job.seed,
            "measures": outcome.measures,
            "error": outcome.error,
            "sizes": {path.suffix: _size(draft) for path, draft in arrived.items()},
        }
        with self._ledger:
            self._ledger.execute("REPLACE INTO runs VALUES (?, ?)", (job.name, json.dumps(note)))
        put_in_place(arrived, obsolete=self._files(job.name))

    def _notes(self) -> dict[str, Any]:
        rows = self._ledger.execute("SELECT name, note FROM runs")
        # The folder may be a stranger's, and --force deletes what its ledger names.
        return {name: json.loads(note) for name, note in rows if Path(name).name == name}

    def _files(self, name: str) -> list[Path]:
        return [self._path / f"{name}{suffix}" for suffix in SUFFIXES]


def _cell(value: object) -> str | float:
    return simple if isinstance(simple := plain(value), int | float) else label(value)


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
